// Drawing one position. Each game adds a function to `drawings`; see docs/new-game.md.
"use strict";

const drawings = {};
const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const figure = (number) => String(+number.toFixed(2));
const capitalised = (text) => text && text[0].toUpperCase() + text.slice(1);

// Children that are strings become text, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

function unpack(id) {
  const stream = new Response(bytesOf(byId(id).textContent)).body;
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
}

// The drawn bytes of each position of a replay.
function framesOf(game, replay) {
  const frames = [], shown = new Uint8Array(game.bytes);
  for (const change of new Int32Array(bytesOf(replay.changes).buffer)) {
    if (change < 0) frames.push(shown.slice());
    else shown[change >> 8] = change & 255;
  }
  return frames;
}

const ARRAYS = {
  b1: Uint8Array, u1: Uint8Array, i1: Int8Array, u2: Uint16Array, i2: Int16Array, u4: Uint32Array,
  i4: Int32Array, u8: BigUint64Array, i8: BigInt64Array, f4: Float32Array, f8: Float64Array,
};

function fieldsOf(game, frame) {
  return Object.fromEntries(Object.entries(game.fields).map(([name, { at, type, shape }]) => {
    const values = new ARRAYS[type](frame.slice(at).buffer, 0, shape.reduce((a, b) => a * b, 1));
    return [name, shape.length ? values : values[0]];
  }));
}

// Draw a position into `host`, and return the pen, which knows where each action and cell lies.
function drawBoard(host, game, replay, { frame, ply, viewer = null, legal = [] }) {
  const root = svg("svg", { role: "group", "aria-label": `The board after ${ply} moves` });
  const pen = {
    spots: new Map(),
    cells: new Map(),
    size: (width, height) => root.setAttribute("viewBox", `0 0 ${width} ${height}`),
    add: (tag, attributes, ...children) => root.appendChild(svg(tag, attributes, ...children)),
    text: (text, x, y, size, more = {}) => pen.add("text", { x, y, "font-size": size, ...more }, text),
    mark: (box, attributes) => box && pen.add("rect", { rx: 6, ...box, ...attributes }),
  };
  if (!game.facts) {
    host.replaceChildren(html("pre", {}, replay.texts.at(ply - replay.actions.length - 1)));
    return pen;
  }
  drawings[game.name](pen, {
    ...game.facts,
    ...(ply === replay.actions.length ? replay.closing : {}),
    game, viewer, legal,
    state: fieldsOf(game, frame),
    actions: replay.actions.slice(0, ply),
    movers: replay.movers.slice(0, ply),
  });
  host.replaceChildren(root);
  return pen;
}
