// A report holds its games in chunks, and unpacks one when it is asked for.

unpack("data").then(({ game, index }) => {
  const games = index.flatMap((lines, chunk) => lines.map((line) => ({ ...line, chunk }))).sort((a, b) => a.id - b.id);
  new GameList({
    list: () => ({ total: games.length, games }),
    async game(id) {
      const line = games.find((line) => line.id === id);
      if (!line) throw new Error(`This report has no game ${id}.`);
      return { game, replay: (await unpack(`chunk-${line.chunk}`)).find((replay) => replay.id === id) };
    },
  }).follow();
});
