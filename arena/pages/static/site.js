// The pages of a league's site. A team's token lasts as long as its tab.

async function call(path, options = {}) {
  const token = sessionStorage.token ?? "";
  const headers = /^\w+$/.test(token) ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { ...options, headers });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}
const ask = async (path, options) => (await call(path, options)).json();

function tell(text, isBad = false) {
  byId("message").textContent = text && text[0].toUpperCase() + text.slice(1);
  byId("message").classList.toggle("bad", isBad);
}
const complain = (error) => tell(error.message, true);

async function showStandings() {
  const list = new GameList({
    list: (entrants) => ask(`api/games?${new URLSearchParams(entrants.map((name) => ["entrant", name]))}`)
      .then(({ total, games }) => ({ total, games: games.reverse() })),
    game: (id) => ask(`api/games/${id}`),
  });
  await list.start();
  for (let shown = null; ; ) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    try {
      const latest = await (await call("results")).text();
      if (latest === shown) continue;
      byId("results").innerHTML = shown = latest;
      await (list.viewer.replay ? list.refresh() : list.start());
    } catch {
      continue;  // the site may be restarting
    }
  }
}

async function download(number) {
  const zip = await (await call(`api/team/source/${number}`)).blob();
  html("a", { href: URL.createObjectURL(zip), download: `version-${number}.zip` }).click();
}

async function showTeam() {
  byId("team").hidden = true;
  const { name, uploads, versions, faults } = await ask("api/team");
  const when = (time) => new Date(time).toLocaleString();
  const titled = (title, nodes) => (nodes.length ? [html("h3", {}, title), ...nodes] : []);
  byId("team").replaceChildren(
    html("h2", {}, name),
    ...titled("Uploads", uploads.map(({ file, received, status, report }, age) =>
      html("details", age ? {} : { open: "" }, html("summary", {}, `${file}, ${when(received)}: ${status}`),
        html("pre", {}, report || "Being checked…")))),
    ...titled("Versions", versions.reverse().map(({ number, submitted, active }) =>
      html("p", {}, `Number ${number}, ${when(submitted)}${active ? ", in play" : ""} `,
        Object.assign(html("button", { class: "link" }, "Download"), { onclick: () => download(number).catch(complain) })))),
    ...titled("Forfeits", faults.map(({ game, kind, reason }) =>
      html("details", {}, html("summary", {}, `Game ${game}: ${kind}`), html("pre", {}, reason),
        html("a", { href: `.#game=${game}` }, "See the game")))));
  byId("team").hidden = false;
  const status = uploads[0]?.status;
  if (status === "waiting") setTimeout(() => showTeam().catch(complain), 700);
  const outcomes = { waiting: "Checking your bot…", entered: "Your bot is entered.", refused: "Your last upload was refused." };
  tell(outcomes[status] ?? "", status === "refused");
}

function offerUpload() {
  const signIn = () => { sessionStorage.token = byId("token").value.trim(); };
  byId("token").value = sessionStorage.token ?? "";
  byId("token").onchange = () => { signIn(); showTeam().catch(complain); };
  byId("upload").onsubmit = (event) => {
    event.preventDefault();
    signIn();
    const [file] = byId("file").files, player = byId("player").value;
    const query = new URLSearchParams({ name: file.name, options: player && `class=${player}` });
    ask(`api/team/uploads?${query}`, { method: "POST", body: file }).then(showTeam).catch(complain);
  };
  if (sessionStorage.token) showTeam().catch(complain);
}

function offerGame() {
  let latest = 0;
  async function send(path, body, seat) {
    const ticket = ++latest;
    tell("Thinking…");
    byId("table").classList.add("busy");
    try {
      const answer = await ask(path, { method: "POST", body: JSON.stringify(body) });
      if (ticket === latest) showTable(answer, seat);
    } catch (error) {
      complain(error);
    }
    byId("table").classList.remove("busy");
  }

  function showTable({ key, game, frame: replay, legal }, seat) {
    const ply = replay.actions.length, [frame] = framesOf(game, replay);
    const pen = drawBoard(byId("board"), game, replay, { frame, ply, viewer: seat, legal });
    byId("calls").replaceChildren();
    for (const action of legal) {
      const name = game.actions[action], classes = `spot legal ${legal.length > 24 ? "quiet" : ""}`;
      const target = pen.mark(pen.spots.get(action), { class: classes, role: "button", tabindex: 0, "aria-label": name })
        ?? byId("calls").appendChild(html("button", { class: "legal" }, name));
      target.onclick = () => byId("table").matches(".busy") || send(`api/play/${key}`, action, seat);
      if (target instanceof SVGElement) target.onkeydown = (event) => event.key === "Enter" && target.onclick();
    }
    const replies = replay.actions.slice(replay.movers.lastIndexOf(seat) + 1).map((action) => game.actions[action]);
    const news = replies.length ? `Played: ${replies.join(", ")}. ` : "";
    tell(news + (legal.length ? `Your move, as ${game.seats[seat]}.` : outcome(replay, seat)));
  }

  function outcome({ scores, points }, seat) {
    if (scores.length === 1) return scores[0] === 1 ? "Solved!" : `Stuck, with ${percent(scores[0])} filled.`;
    const result = scores.every((score) => score === scores[seat]) ? "A draw" : scores[seat] === Math.max(...scores) ? "You win" : "You lose";
    return `${result}${points.length ? `, with ${points[seat]} points` : ""}.`;
  }

  const listSeats = () => byId("seat").replaceChildren(...Array.from(
    { length: +byId("game").selectedOptions[0].dataset.seats }, (_, seat) => new Option(`in seat ${seat + 1}`, seat)));
  const start = () => {
    const choice = { game: byId("game").value, agent: byId("agent").value, seat: +byId("seat").value };
    send("api/play", choice, choice.seat);
  };
  byId("game").onchange = listSeats;
  byId("new-game").onsubmit = (event) => { event.preventDefault(); start(); };
  listSeats();
  start();
}

if (byId("results")) showStandings();
if (byId("upload")) offerUpload();
if (byId("new-game")) offerGame();
