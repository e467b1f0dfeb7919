// A report holds its games in chunks, and unpacks one when it is asked for.

unpack("data").then(({ game, index }) => {
  const games = index.flatMap((lines, chunk) => lines.map((line) => ({ ...line, chunk }))).sort((a, b) => a.id - b.id);
  new GameList({
    async list(entrants) {
      const found = games.filter(({ seats }) => entrants.every((name) => seats.includes(name)));
      return { total: found.length, games: found };
    },
    async game(id) {
      const line = games.find((line) => line.id === id);
      if (!line) throw new Error(`game ${id} is not in this report`);
      return { game, replay: (await unpack(`chunk-${line.chunk}`)).find((replay) => replay.id === id) };
    },
  }).start();
});
