// Stepping through one game.

class Viewer {
  constructor() {
    const steps = {
      first: () => this.go(0),
      back: () => this.go(this.ply - 1),
      on: () => this.go(this.ply + 1),
      last: () => this.go(Infinity),
      play: () => this.playOrPause(),
    };
    const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "on", End: "last", " ": "play" };
    for (const button of document.querySelectorAll("[data-step]")) button.onclick = steps[button.dataset.step];
    byId("slider").oninput = (event) => this.go(+event.target.value);
    byId("whose").onchange = () => this.go(this.ply);
    document.addEventListener("keydown", (event) => {
      if (!this.replay || !keys[event.key] || !this.takes(event)) return;
      event.preventDefault();
      steps[keys[event.key]]();
    });
  }

  // Whether a key is meant for the viewer. One that would scroll the page or work a control is not.
  takes({ key, target, altKey, ctrlKey, metaKey }) {
    if (altKey || ctrlKey || metaKey || target.matches("select, input:not(#slider)")) return false;
    if (key === " " && target.matches("button, summary")) return false;
    return byId("viewer").contains(target) || key.startsWith("Arrow") || (key === "Home" && !scrollY);
  }

  reveal() {
    byId("viewer").focus({ preventScroll: true });
    byId("viewer").scrollIntoView({ behavior: "smooth" });
  }

  close() {
    this.pause();
    this.replay = null;
    byId("viewer").hidden = true;
  }

  // `view` is the seat whose cards alone are shown, if any. `onmove` hears of each later step.
  open(game, replay, ply, view = "") {
    Object.assign(this, { game, replay, frames: framesOf(game, replay) });
    this.verdicts = new Map(replay.verdicts.map((verdict) => [verdict.ply, verdict]));
    byId("viewer").hidden = false;
    byId("game-title").textContent = `Game ${replay.id}`;
    byId("slider").max = replay.actions.length;
    byId("whose").hidden = !game.hidden;
    byId("whose").replaceChildren(
      new Option("All hands", ""), ...game.seats.map((name, seat) => new Option(`${name}'s view`, seat, false, game.hidden && `${seat}` === view)));
    this.listPlayers();
    this.listMoves();
    this.drawGraph();
    this.go(ply);
  }

  colourOf(seat) {
    return seat < 0 ? "" : `seat-${this.game.teams[seat] % 4}`;
  }

  // A game in play may have no result yet.
  player(seat) {
    const { game, replay } = this, result = replay.points[seat] ?? replay.scores[seat];
    return html("p", {}, html("i", { class: `dot ${this.colourOf(seat)}` }), replay.seats[seat],
      html("small", {}, game.seats[seat]), html("b", {}, result === undefined ? "" : figure(result)));
  }

  // How many moves the graph has room for.
  get span() {
    return Math.max(this.replay.actions.length, 1);
  }

  moveTitle(number) {
    return `Move ${number} of ${this.replay.actions.length}`;
  }

  listPlayers() {
    const { game, replay } = this;
    byId("players").replaceChildren(...replay.seats.map((_, seat) => this.player(seat)));
    const exits = replay.exits.map(({ seat, kind, ply }) =>
      `${replay.seats[seat]} ${kind === "resign" ? "resigned" : `forfeited (${kind})`} at move ${ply + 1}.`);
    byId("summary").replaceChildren(
      ...(game.by_deal ? [html("p", { class: "muted" }, "The same cards are played at two tables, with the sides swapped. The two count together.")] : []),
      ...exits.map((line) => html("p", { class: "notice bad" }, line)),
      ...replay.summary.map((line, i) => html("p", { class: "notice" }, line, " ",
        ...(i in replay.losing_plies ? [this.jump("Show", replay.losing_plies[i] + 1, "link")] : []))));
    const section = (title, text) => text ? [html("details", {}, html("summary", {}, title), html("pre", {}, text))] : [];
    byId("output").replaceChildren(
      ...replay.exits.flatMap(({ seat, reason }) => section(`The error of ${replay.seats[seat]}`, reason)),
      ...replay.replaced.flatMap(({ seat, ply, reason }) => section(`Why move ${ply + 1} of ${replay.seats[seat]} was replaced`, reason)),
      ...replay.logs.flatMap((log, seat) => section(`What ${replay.seats[seat]} printed`, log)));
  }

  jump(text, ply, classes) {
    return Object.assign(html("button", { class: classes }, text), { onclick: () => this.go(ply) });
  }

  listMoves() {
    const { game, replay } = this, titles = new Map(replay.chapters.map(({ ply, title }) => [ply, title]));
    this.moves = replay.actions.map((action, ply) => {
      const mark = replay.losing_plies.includes(ply) ? "??" : ply in replay.remarks ? "?" : "";
      const classes = `${this.colourOf(replay.movers[ply])} ${mark && "mistake"}`;
      return this.jump(`${ply + 1}. ${game.faces[action]}${mark}`, ply + 1, classes);
    });
    byId("moves-legend").hidden = !Object.keys(replay.remarks).length;
    byId("moves").classList.toggle("chapters", titles.size > 0);
    byId("moves").replaceChildren(...this.moves.flatMap((move, ply) => titles.has(ply) ? [html("h4", {}, titles.get(ply)), move] : [move]));
  }

  // With two sides, every line is the first side's chance, so that they can be compared.
  drawGraph() {
    const { game, replay } = this, isDuel = Math.max(...game.teams) === 1;
    const x = (this.x = (ply) => 36 + (378 * ply) / this.span);
    const point = (ply, seat, value) => {
      const share = isDuel && game.teams[seat] ? 1 - value : value;
      return `${x(ply)},${108 - 100 * Math.min(Math.max(share, 0), 1)}`;
    };
    const lines = new Map();
    const extend = (classes, at) => lines.set(classes, [...(lines.get(classes) ?? []), at]);
    replay.notes.forEach(({ value }, ply) => {
      if (typeof value === "number") extend(`${this.colourOf(replay.movers[ply])} of-${replay.movers[ply]}`, point(ply + 1, replay.movers[ply], value));
    });
    const judged = Math.max(...game.teams) < 2 ? replay.verdicts : [];
    for (const { ply, seat, played } of judged) extend("judge", point(ply + 1, seat, played));
    this.cursor = svg("path", { class: "cursor" });
    const chart = svg("svg", { class: "chart", viewBox: "0 0 420 116", role: "img", "aria-label": "Evaluations" },
      ...[0, 0.5, 1].flatMap((share) => [
        svg("path", { class: "grid", d: `M36 ${108 - 100 * share}H414` }),
        svg("text", { x: 31, y: 112 - 100 * share, "text-anchor": "end" }, percent(share))]),
      ...[...lines].map(([classes, points]) =>
        svg("g", { class: classes }, svg("polyline", { class: "line", points: points.join(" ") }))),
      ...judged.filter(({ better }) => better !== null).map(({ ply, seat, played }) =>
        svg("path", { class: "point", d: `M${point(ply + 1, seat, played)}h0` })),
      this.cursor);
    chart.onclick = ({ offsetX }) =>
      this.go(Math.round((((420 * offsetX) / chart.clientWidth - 36) / 378) * replay.actions.length));
    const whose = isDuel ? `${replay.seats[0]}'s expected score` : "Its own expected score";
    const legend = `${whose}, as each agent saw it${judged.length ? "; dashed, the analysis, with a dot at each mistake" : ""}`;
    byId("graph").replaceChildren(...(lines.size ? [html("small", {}, legend), chart] : []));
  }

  go(wanted, { keepPlaying = false } = {}) {
    const { game, replay } = this, whose = byId("whose").value;
    const ply = (this.ply = Math.min(Math.max(wanted, 0), replay.actions.length));
    if (!keepPlaying || ply === replay.actions.length) this.pause();
    const viewer = whose === "" ? null : +whose;
    const pen = drawBoard(byId("board"), game, replay, { frame: this.frames[ply], ply, viewer });
    this.markMistake(pen, ply - 1);
    byId("slider").value = ply;
    this.cursor.setAttribute("d", `M${this.x(ply)} 4V112`);
    byId("caption").replaceChildren(...this.caption(ply - 1));
    const moves = byId("moves"), current = this.moves[ply - 1];
    moves.querySelector(".current")?.classList.remove("current");
    current?.classList.add("current");
    moves.scrollTop = (current?.offsetTop ?? 0) - moves.clientHeight / 2;
    this.onmove?.();
  }

  // Each mark has a white casing, so that it stands out on any board. The legend names both moves,
  // which is all the mark that a bid or a pass can have.
  markMistake(pen, ply) {
    const { game, replay } = this;
    byId("legend").replaceChildren();
    byId("legend").hidden = !Object.keys(replay.remarks).length;
    if (!(ply in replay.remarks)) return;
    const { better } = this.verdicts.get(ply), spot = pen.spots.get(better), glyph = game.glyphs[better];
    const marks = [["blamed", "played", replay.actions[ply], pen.spots.get(replay.actions[ply])], ["better", "better", better, spot]];
    if (spot && glyph) {  // on a corner, since its cell may hold the digit that was played
      const side = spot.width * 0.56;
      marks[1][3] = { x: spot.x + spot.width - 0.6 * side, y: spot.y - 0.4 * side, width: side, height: side, rx: 4 };
    }
    for (const [kind, word, action, box] of marks) {
      const isFilled = kind === "better" && glyph;
      pen.mark(box, { class: `casing ${isFilled ? "filled" : ""}` });
      pen.mark(box, { class: `spot ${kind} ${isFilled ? "fine" : ""}` });
      if (box && isFilled) pen.text(glyph, box.x + box.width / 2, box.y + box.height / 2, box.height * 0.75, { class: "glyph" });
      byId("legend").append(html("span", { class: `key ${kind}-key` }, `${word}: ${game.faces[action]}`));
    }
  }

  caption(ply) {
    const { game, replay } = this;
    if (ply < 0) return [html("p", {}, html("b", {}, this.moveTitle(0)))];
    const mover = replay.seats[replay.movers[ply]] ?? "chance";
    const shown = (value) => typeof value === "number" ? value.toLocaleString("en") : typeof value === "string" ? value : JSON.stringify(value);
    const notes = Object.entries(replay.notes[ply] ?? {}).map(([name, value]) => `${name} ${shown(value)}`);
    const time = ply in replay.cpu ? [`${(1000 * replay.cpu[ply]).toFixed(1)} ms`] : [];
    const facts = ply < replay.opening_plies ? ["the opening"] : [...time, ...notes];
    return [
      html("p", {}, html("b", {}, this.moveTitle(ply + 1)), ` ${mover}: ${game.faces[replay.actions[ply]]}`),
      html("p", { class: "muted" }, facts.join(" · ")),
      html("p", { class: "notice bad" }, ...(ply in replay.remarks ? [replay.remarks[ply]] : [])),
    ];
  }

  playOrPause() {
    if (this.timer) return this.pause();
    if (this.ply === this.replay.actions.length) this.go(0);
    this.timer = setInterval(() => this.go(this.ply + 1, { keepPlaying: true }), 600);
    document.querySelector("[data-step=play]").textContent = "Pause";
  }

  pause() {
    this.timer = clearInterval(this.timer);
    document.querySelector("[data-step=play]").textContent = "Play";
  }
}
