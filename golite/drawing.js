// A wooden board. Once the game is over, a square marks each empty point that counts for a side.
drawings.golite = (pen, { size, points, columns, state, actions, area, result }) => {
  const gap = 48, edge = 52, far = edge + gap * (size - 1), ink = "#4a3416", COLOURS = ["#17181c", "#f8f7f2"];
  const centre = (action) => [edge + gap * (action % size), far - gap * Math.floor(action / size)];
  pen.size(far + edge, far + edge);
  pen.add("rect", { width: far + edge, height: far + edge, rx: 10, fill: "light-dark(#e4bc72, #c79f58)" });
  for (let i = 0; i < size; i++) {
    const at = edge + gap * i;
    pen.add("path", { d: `M${edge} ${at}H${far}M${at} ${edge}V${far}`, stroke: ink, "stroke-width": 1.2 });
    pen.text(columns[i], at, far + 38, 11 + size / 2, { fill: ink });
    pen.text(size - i, 15, at, 11 + size / 2, { fill: ink });
  }
  const line = size > 11 ? 3 : 2, stars = size < 7 ? [] : [line, size - 1 - line, ...(size > 13 && size % 2 ? [size >> 1] : [])];
  for (const row of stars) for (const col of stars) pen.add("circle", { cx: edge + gap * col, cy: edge + gap * row, r: 4, fill: ink });
  points.forEach((point, action) => {
    const [cx, cy] = centre(action), seat = state.colour[point] - 1;
    const box = { x: cx - gap / 2, y: cy - gap / 2, width: gap, height: gap };
    pen.spots.set(action, { ...box, rx: gap / 2 });
    pen.cells.set(action, box);
    if (seat < 2) {
      pen.add("circle", { cx: cx + 1.5, cy: cy + 2, r: 22.5, fill: "#0004" });
      pen.add("circle", { class: "stone", cx, cy, r: 22.5, fill: COLOURS[seat] });
      if (action === actions.at(-1)) pen.add("circle", { cx, cy, r: 10, fill: "none", stroke: COLOURS[1 - seat], "stroke-width": 3 });
    } else if (area?.[action] >= 0) {
      pen.add("rect", { class: "area", x: cx - 8, y: cy - 8, width: 16, height: 16, rx: 2, fill: COLOURS[area[action]] });
    }
  });
  const headline = result ?? (actions.at(-1) === size * size ? "pass" : "");
  pen.text(headline === "0" ? "Draw" : headline, (far + edge) / 2, 16, 14 + size / 2, { fill: ink, "font-weight": 700 });
};
