// The board with each piece's trail.
drawings.isolation = (pen, { rows, cols, piece, state, actions, movers }) => {
  const side = 56, margin = 24, CHANCE = -2;
  const box = (cell) => ({ x: margin + side * (cell % cols) + 2, y: side * Math.floor(cell / cols) + 2, width: side - 4, height: side - 4 });
  const centre = (cell) => [box(cell).x + side / 2 - 2, box(cell).y + side / 2 - 2];
  pen.size(margin + side * cols, side * rows + margin);
  for (let cell = 0; cell < rows * cols; cell++) {
    const isDark = (Math.floor(cell / cols) + (cell % cols)) % 2;
    pen.mark(box(cell), { fill: isDark ? "var(--line)" : "var(--page)" });
    pen.spots.set(cell, box(cell));
    pen.cells.set(cell, box(cell));
  }
  for (let row = 0; row < rows; row++) pen.text(row + 1, 10, side * (row + 0.5), 14, { class: "label" });
  for (let col = 0; col < cols; col++) pen.text(String.fromCharCode(97 + col), margin + side * (col + 0.5), side * rows + 12, 14, { class: "label" });

  // A slide that may slip is only aimed; chance then says where it lands.
  const trails = Array.from(state.cells, () => []);
  actions.forEach((cell, ply) => {
    if (movers[ply] === CHANCE) trails[movers[ply - 1]].pop();
    trails[movers[ply] === CHANCE ? movers[ply - 1] : movers[ply]].push(cell);
  });
  trails.forEach((trail, seat) => {
    if (trail.at(-1) !== state.cells[seat]) trail.pop();
    for (const cell of trail) pen.mark(box(cell), { class: `seat-${seat}`, fill: "color-mix(in srgb, var(--seat) 30%, var(--card))" });
  });
  trails.forEach((trail, seat) => {
    const colour = { class: `seat-${seat}`, stroke: "var(--seat)", "stroke-width": 3, "stroke-linecap": "round" };
    trail.slice(1).forEach((cell, i) => pen.add("path", {
      ...colour, d: `M${centre(trail[i])}L${centre(cell)}`, opacity: Math.max(0.95 - 0.14 * (trail.length - i - 2), 0.22),
    }));
    for (const cell of trail) pen.add("path", { ...colour, d: `M${centre(cell)}h0`, "stroke-width": 9 });
  });
  state.cells.forEach((cell, seat) => {
    if (cell >= rows * cols) return;
    const [cx, cy] = centre(cell), isOut = !((state.playing >> seat) & 1);
    pen.add("circle", { class: `seat-${seat}`, cx, cy, r: 22, fill: "var(--seat)" });
    pen.text(isOut ? "✕" : piece === "queen" ? "♛" : "♞", cx, cy, isOut ? 24 : 32, { fill: "var(--card)" });
  });
};
