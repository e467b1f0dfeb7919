// The list of games. A source has `list(entrants)` and `game(id)`, from a file or from a site.

const MOST_SHOWN = 500;

class GameList {
  constructor(source) {
    Object.assign(this, { source, viewer: new Viewer(), choices: [byId("first"), byId("second")] });
    for (const choice of this.choices) choice.onchange = () => this.pick();
    byId("results").onclick = ({ target }) => {
      if (target.dataset.first === undefined) return;
      this.choices[0].value = target.dataset.first;
      this.choices[1].value = target.dataset.second ?? "";
      this.pick().then(() => byId("games").scrollIntoView({ behavior: "smooth" }));
    };
    window.onhashchange = () => this.follow();
  }

  async start() {
    await this.refresh();
    if (!(await this.follow()) && this.games.length) await this.open(this.games[0].id, Infinity);
  }

  async pick() {
    await this.refresh();
    if (this.games.length) await this.open(this.games[0].id, 0);
  }

  // Open the game that the address names, as in #game=7&move=14.
  async follow() {
    const named = new URLSearchParams(location.hash.slice(1));
    if (!named.has("game")) return false;
    if (await this.open(+named.get("game"), +named.get("move") || 0)) byId("viewer").scrollIntoView({ behavior: "smooth" });
    return true;
  }

  async open(id, ply) {
    try {
      const { game, replay } = await this.source.game(id);
      this.viewer.open(game, replay, ply);
      this.markCurrent();
      return true;
    } catch (error) {
      byId("game-count").textContent = error.message;
      return false;
    }
  }

  async refresh() {
    const names = [...document.querySelectorAll("#standings [data-name]")].map((row) => row.dataset.name).sort();
    for (const choice of this.choices.filter((choice) => choice !== document.activeElement)) {
      const chosen = choice.value;
      choice.replaceChildren(new Option("anyone", ""), ...names.map((name) => new Option(name, name, false, name === chosen)));
    }
    const { total, games } = await this.source.list(this.choices.map(({ value }) => value).filter(Boolean));
    this.games = games.slice(0, MOST_SHOWN);
    const shown = this.games.length;
    byId("game-count").textContent = `${shown < total ? `${shown} of ` : ""}${total.toLocaleString("en")}`;
    byId("game-list").replaceChildren(...this.games.map((game) => this.line(game)));
    this.markCurrent();
  }

  line({ id, seats, scores, points, ending }) {
    const sides = seats.map((_, seat) => seat).filter((seat) => seats.indexOf(seats[seat]) === seat);
    const players = sides.map((seat) => seats[seat]).join(" v ");
    const link = html("a", { href: `#game=${id}`, "data-id": id, title: players },
      html("span", { class: "muted" }, id), html("span", { class: "players" }, players),
      html("span", { class: "muted" }, ending === "rules" ? "" : ending),
      html("b", {}, sides.map((seat) => figure(points[seat] ?? scores[seat])).join("–")));
    link.onclick = () => { if (link.hash === location.hash) this.follow(); };
    return link;
  }

  markCurrent() {
    for (const link of byId("game-list").children) link.classList.toggle("current", +link.dataset.id === this.viewer.replay?.id);
  }
}
