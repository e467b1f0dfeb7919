// What the pages of a site share, and its standings. A team's token lasts as long as its tab.

// The site gave no answer of its own, as while it restarts. Any other error is its refusal.
class Unreachable extends Error {}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function credentials() {
  const token = sessionStorage.token ?? "";
  return /^\w+$/.test(token) ? { Authorization: `Bearer ${token}` } : {};
}

// The body of a good answer. Otherwise it throws the site's reason, or `Unreachable`.
function judged(status, body) {
  const isReached = status > 0 && status < 500;
  byId("connection").hidden = isReached;
  if (!isReached) throw new Unreachable("the site does not answer.");
  if (status < 300) return body;
  let reason = `the request was refused with status ${status}.`;
  try { reason = JSON.parse(body).error ?? reason; } catch { /* a proxy's own page */ }
  throw new Error(reason);
}

async function call(path, options = {}, form = "text") {
  let status = 0, body;
  try {
    const response = await fetch(path, { ...options, headers: credentials(), signal: AbortSignal.timeout(120_000) });
    body = await response[response.ok ? form : "text"]();
    status = response.status;
  } catch { /* the status stays 0 */ }
  return judged(status, body);
}
const ask = async (path, options) => JSON.parse(await call(path, options));

// Do `task`, again and again while the site cannot be reached.
async function persist(task) {
  for (;;) {
    try {
      return await task();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      await pause(1000);
    }
  }
}

function tell(text, isBad = false) {
  const sentence = capitalised(text);
  if (byId("message").textContent !== sentence) byId("message").textContent = sentence;
  byId("message").classList.toggle("bad", isBad);
}
const complain = (error) => tell(error.message, true);

// The nodes of markup that the server has made, with users' text escaped in it.
const parsed = (markup) => [...Object.assign(html("template"), { innerHTML: markup }).content.childNodes];

// Give `host` these children by changing only what differs, so that what the reader has opened,
// focused, selected or scrolled stays. `data-key`, `data-name` or `id` says which node is which.
function patch(host, nodes) {
  const keyOf = (node) => node.dataset?.key ?? node.dataset?.name ?? (node.id || undefined);
  const keyed = new Map([...host.children].map((node) => [keyOf(node), node]));
  nodes.forEach((node, place) => {
    const here = host.childNodes[place] ?? null, key = keyOf(node);
    const old = key === undefined ? here && keyOf(here) === undefined && here : keyed.get(key);
    if (old?.nodeName !== node.nodeName) return host.insertBefore(node, here);
    if (old !== here) host.insertBefore(old, here);
    if (!node.attributes) return old.nodeValue === node.nodeValue || (old.nodeValue = node.nodeValue);
    for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
      const value = node.getAttribute(name);
      if (name !== "open" && value !== old.getAttribute(name)) value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
    }
    patch(old, [...node.childNodes]);
  });
  while (host.childNodes.length > nodes.length) host.lastChild.remove();
}

async function showStandings() {
  const list = new GameList({
    list: (entrants, skip = 0) => persist(() => ask(`api/games?${new URLSearchParams([["skip", skip], ...entrants.map((name) => ["entrant", name])])}`))
      .then(({ total, games }) => ({ total, games: games.reverse() })),
    game: (id) => persist(() => ask(`api/games/${id}`)),
  });
  for (let shown = null; ; await pause(2000)) {
    try {
      const latest = await call("results");
      if (latest === shown) continue;
      patch(byId("results"), parsed(latest));
      const isInUse = shown !== null && (list.viewer.replay || location.hash);
      await (isInUse ? list.refresh() : list.follow());
      shown = latest;
    } catch (error) {
      console.warn(error);  // the next look tries again
    }
  }
}

if (byId("results")) showStandings();
