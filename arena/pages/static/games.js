// The list of games, and the address, which always names what is on screen.
//
// A source reads a file or a site. `list(entrants, skip)` gives `{total, games}`: the games after
// the first `skip`, or as many as it likes, of a list that has at least all of those entrants'.
// `game(id)` gives `{game, replay}`.

const GAMES_A_PAGE = 500;
const FILTERS = ["first", "second", "result", "ending"];
// Browsers stop a page that rewrites its address much more often, as a held arrow key would.
const MOST_REWRITES = 80, REWRITE_MILLISECONDS = 10_000;

function resultOf({ seats, scores }, name) {
  if (seats.length === 1) return scores[0] === 1 ? "won" : "lost";
  const own = name || seats[0], others = scores.filter((_, seat) => seats[seat] !== own);
  const lead = scores[seats.indexOf(own)] - Math.max(...others);
  return lead > 0 ? "won" : lead < 0 ? "lost" : "drawn";
}

function isWanted(game, { first, second, result, ending }) {
  const names = [first, second].filter(Boolean), plays = (name) => game.seats.includes(name);
  // Entrants who meet on a puzzle have a game each.
  const isSolo = game.seats.length === 1 && names.length > 0;
  const isForfeit = !["rules", "resign"].includes(game.ending);
  return (isSolo ? names.some(plays) : names.every(plays))
    && (!result || resultOf(game, first) === result)
    && (!ending || (ending === "forfeit") === isForfeit);
}

class GameList {
  constructor(source) {
    Object.assign(this, { source, viewer: new Viewer(), games: [], most: GAMES_A_PAGE, rewrites: [], ticket: 0 });
    for (const name of FILTERS) byId(name).onchange = () => this.pick();
    byId("results").addEventListener("click", ({ target }) => {
      const { first, second = "" } = target.closest("[data-first]")?.dataset ?? {};
      if (first === undefined) return;
      this.setFilters({ first, second });
      this.pick().then(() => byId("games").scrollIntoView({ behavior: "smooth" }));
    });
    for (const link of document.querySelectorAll('nav a[href^="#"]')) {
      link.onclick = (event) => { event.preventDefault(); byId(link.hash.slice(1)).scrollIntoView({ behavior: "smooth" }); };
    }
    byId("find").onsubmit = (event) => { event.preventDefault(); this.visit(byId("game-number").value.trim()); };
    byId("more").onclick = () => { this.most += GAMES_A_PAGE; this.refresh(); };
    byId("copy-link").hidden = false;
    byId("copy-link").onclick = () => this.copyLink();
    window.addEventListener("popstate", () => this.follow());
  }

  get filters() {
    return Object.fromEntries(FILTERS.map((name) => [name, byId(name).value]));
  }

  // Returns what it could not set, such as an entrant that the run does not have.
  setFilters(wanted) {
    this.listEntrants();
    return FILTERS.flatMap((name) => {
      byId(name).value = wanted[name] ?? "";
      if (byId(name).selectedIndex >= 0) return [];
      byId(name).value = "";
      return [wanted[name]];
    });
  }

  get address() {
    const { replay, ply } = this.viewer, view = byId("whose").value;
    const parts = Object.entries({ ...(replay && { game: replay.id, move: ply, view }), ...this.filters });
    return `#${new URLSearchParams(parts.filter(([, value]) => value !== ""))}`;
  }

  rewriteAddress() {
    clearTimeout(this.postponed);
    this.rewrites = this.rewrites.filter((time) => time > Date.now() - REWRITE_MILLISECONDS);
    if (this.rewrites.length >= MOST_REWRITES) {
      this.postponed = setTimeout(() => this.rewriteAddress(), 200);
    } else if (this.address !== location.hash) {
      this.rewrites.push(Date.now());
      history.replaceState(null, "", this.address);
    }
  }

  addToHistory() {
    if (this.address !== location.hash) history.pushState(null, "", this.address);
  }

  async copyLink() {
    const link = new URL(this.address, location).href;
    try {
      await navigator.clipboard.writeText(link);
      byId("copied").textContent = "Copied.";
    } catch {
      byId("copied").textContent = link;  // only a secure page has the clipboard
      getSelection().selectAllChildren(byId("copied"));
    }
  }

  // Show what the address names, as in #game=7&move=14.
  async follow() {
    clearTimeout(this.postponed);
    const { game, move = "0", view = "", ...filters } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const [unknown] = this.setFilters(filters);
    await this.refresh();
    if (game === undefined) await this.openFirst(Infinity);
    else if (await this.open(game, Math.trunc(move) || 0, view)) {
      const plies = this.viewer.replay.actions.length;
      if (!/^\d+$/.test(move) || +move > plies) this.tell(`Game ${game} has no move ${move}: they run from 0 to ${plies}.`);
      else this.viewer.reveal();
    }
    if (unknown !== undefined) this.tell(`The address asks for "${unknown}", which is not among the choices.`);
    if (byId("list-message").textContent) byId("games").scrollIntoView();
  }

  async pick() {
    this.most = GAMES_A_PAGE;
    await this.refresh();
    await this.openFirst(0);
    this.addToHistory();
  }

  async visit(id) {
    if (!(await this.open(id, 0))) return;
    this.addToHistory();
    this.viewer.reveal();
  }

  async openFirst(ply) {
    this.tell("");
    if (this.games.length) await this.open(this.games[0].id, ply);
    else this.viewer.close();
  }

  async open(id, ply, view = "") {
    clearTimeout(this.postponed);
    this.viewer.onmove = null;
    try {
      if (!/^\d{1,15}$/.test(id)) throw new Error(`"${id}" is not the number of a game.`);
      const { game, replay } = await this.source.game(+id);
      this.viewer.open(game, replay, ply, view);
      this.viewer.onmove = () => { byId("copied").textContent = ""; this.rewriteAddress(); };
      this.tell("");
    } catch (error) {
      this.viewer.close();
      this.tell(error.message);
    }
    this.markCurrent();
    return Boolean(this.viewer.replay);
  }

  tell(text) {
    byId("list-message").textContent = capitalised(text);
    byId("copied").textContent = "";
  }

  listEntrants() {
    const names = [...document.querySelectorAll("#standings [data-name]")].map((row) => row.dataset.name).sort();
    if (JSON.stringify(names) === JSON.stringify(this.names)) return;
    this.names = names;
    for (const choice of [byId("first"), byId("second")]) {
      const chosen = choice.value;
      choice.replaceChildren(new Option("anyone", ""), ...names.map((name) => new Option(name, name, false, name === chosen)));
    }
  }

  async refresh() {
    this.listEntrants();
    const { filters } = this, ticket = ++this.ticket, entrants = [filters.first, filters.second].filter(Boolean);
    let found = [], seen = 0, total = Infinity;
    while (seen < total && found.length <= this.most) {
      const batch = await this.source.list(entrants, seen);
      found = found.concat(batch.games.filter((game) => isWanted(game, filters)));
      seen += batch.games.length;
      total = batch.games.length ? batch.total : seen;
    }
    if (ticket !== this.ticket) return;
    this.games = found.slice(0, this.most);
    const count = (number) => number.toLocaleString("en"), isCut = found.length > this.most;
    const all = seen >= total ? count(found.length) : found.length === seen ? count(total) : "more";
    byId("game-count").textContent = isCut ? `${count(this.most)} of ${all}` : all;
    const focused = document.activeElement.closest("#game-list a")?.dataset.id;
    byId("game-list").replaceChildren(...this.games.map((game) => this.line(game)));
    byId("game-list").querySelector(`[data-id="${focused}"]`)?.focus({ preventScroll: true });
    if (!isCut && document.activeElement === byId("more")) byId("game-list").lastChild.focus();
    byId("more").hidden = !isCut;
    byId("no-games").hidden = found.length > 0;
    this.markCurrent();
  }

  line({ id, seats, scores, points, ending }) {
    const sides = seats.map((_, seat) => seat).filter((seat) => seats.indexOf(seats[seat]) === seat);
    const link = html("a", { href: `#game=${id}`, "data-id": id },
      html("span", { class: "muted" }, id), html("span", { class: "players" }, sides.map((seat) => seats[seat]).join(" v ")),
      html("span", { class: "muted" }, ending === "rules" ? "" : ending),
      html("b", {}, sides.map((seat) => figure(points[seat] ?? scores[seat])).join("–")));
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.visit(id);
    };
    return link;
  }

  markCurrent() {
    for (const link of byId("game-list").children) link.classList.toggle("current", +link.dataset.id === this.viewer.replay?.id);
  }
}
