// A network's policy and saliency over sample positions.

unpack("data").then(({ game, samples }) => {
  for (const { frame: replay, seat, value, policy, saliency } of samples) {
    const boards = [html("div", { class: "board" }), html("div", { class: "board" })];
    const ply = replay.actions.length, [frame] = framesOf(game, replay);
    const [left, right] = boards.map((host) => drawBoard(host, game, replay, { frame, ply, viewer: seat }));
    const ranked = [...policy.entries()].filter(([, share]) => share >= 0.01).sort((a, b) => b[1] - a[1]);
    for (const [action, share] of ranked) {
      const box = left.spots.get(action);
      if (!left.mark(box, { class: "heat", opacity: 0.15 + 0.7 * share / ranked[0][1] })) continue;
      left.text(Math.round(100 * share), box.x + box.width / 2, box.y + box.height / 2, box.width * 0.5, { class: "percent" });
    }
    saliency.forEach((sway, cell) => right.mark(right.cells.get(cell), { class: "heat", opacity: 0.85 * sway }));
    const favourites = ranked.slice(0, 3).map(([action, share]) => `${game.actions[action]} ${percent(share)}`);
    byId("samples").append(html("section", {},
      html("h2", {}, `Move ${ply + 1}`, html("small", {}, `${game.seats[seat]} expects to score ${percent(value)}`)),
      html("div", { class: "pair" }, ...boards),
      html("p", { class: "muted" }, favourites.join(" · "))));
  }
});
