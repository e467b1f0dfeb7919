"""A run as one show that a whole room watches: a game at a time, move by move.

A move is shown as soon as it is made, unless the one before has not had its time on the screen. So
the show may fall behind the run, and its standings count only the games before the one on stage.
"""

import time
from collections.abc import Generator, Iterator

import msgspec

from arena.catalog import load_game
from arena.pages.rendering import render
from arena.pages.replays import Replay, camera_for
from arena.play.clocks import Clock
from arena.play.referee import positions
from arena.site.board import NoticeBoard
from arena.store import Store, open_run
from arena.tournament.bracket import Round, bracket
from arena.tournament.earlier import EarlierStandings, first_uncounted
from arena.tournament.feed import Moves, is_in_play, moves_so_far
from arena.tournament.standings import Standings, compute_standings
from gamekit.records import GameRecord

SECONDS_A_MOVE = 1.0
MOST_GAMES_BEHIND = 4
_MOVES_OF_PAUSE = 4  # after a game
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_TO_BE_STORED = 5

Course = GameRecord | Moves


class Scene(msgspec.Struct, kw_only=True):
    """All that is on the screen."""

    title: str
    news: str = ""
    is_live: bool = False
    """Whether the game on stage is still being played."""
    tables: str = ""
    """The standings and the bracket, as HTML."""
    replay: Replay | None = None
    """The game up to the move that is shown. Nothing later is in it."""
    mover: int = -1
    clocks: list[str] = []
    """[seat]"""


Cue = tuple[Scene, float]
"""A scene, and the seconds for which it stays."""


class Show:
    def __init__(self, board: NoticeBoard, pace: float, first: int | None = None) -> None:
        """Follow a run that is in play, or replay a finished one. `first` starts at that game."""
        self._board, self._folder, self._pace = board, board.folder, pace
        self._game_id, self._may_skip, self._is_following = first or 1, first is None, False
        self._settings = board.posted.results.settings
        self._game = load_game(self._settings.game)
        self._camera = camera_for(self._game)

    def cues(self) -> Iterator[Cue]:
        """The show's scenes, without end, since a run can be resumed.

        After an error, a new call goes on from the same game.
        """
        with open_run(self._folder) as store:
            self._earlier = EarlierStandings(store)
            while True:
                self._catch_up(store)
                course = yield from self._interval(store)
                if course is None or (yield from self._present(store, course)):
                    self._game_id += 1

    def _catch_up(self, store: Store) -> None:
        """Skip ahead if the show has fallen too far behind a run that it follows."""
        in_play = is_in_play(self._folder)
        self._is_following |= in_play and self._may_skip
        if self._is_following:
            front = first_uncounted(store)
            if front > self._game_id + MOST_GAMES_BEHIND:
                self._game_id = front if in_play else front - MOST_GAMES_BEHIND

    def _course(self, store: Store) -> Course | None:
        """The game on stage as far as it has gone, if anyone may see it."""
        # Even a card that is played openly would tell the other table who holds it.
        if self._game.rules.hidden and self._game_id not in self._board.posted.ids:
            return None
        moves = moves_so_far(self._folder, self._game_id)
        return moves or next(store.records([self._game_id], GameRecord), None)

    def _interval(self, store: Store) -> Generator[Cue, None, Course | None]:
        """Show the standings until the next game can be shown. None means that it is damaged."""
        seen = scene = None
        while True:
            is_counted = self._game_id in self._board.posted.ids
            if (course := self._course(store)) or (is_counted and store.has_game(self._game_id)):
                return course or self._course(store)
            # While it plays, the run changes all the time, and the show must not load the machine.
            now = is_in_play(self._folder) or (store.revision(),)
            if scene is None or now != seen:
                seen, scene = now, self._waiting(store, in_play=now is True)
            yield scene, _SECONDS_BETWEEN_LOOKS

    def _waiting(self, store: Store, *, in_play: bool) -> Scene:
        standings = self._earlier.before(self._game_id)
        tables = self._tables(standings, [])
        if not (in_play or standings.outstanding):
            leaders = " and ".join(row.name for row in standings.standings if row.place == 1)
            return Scene(title="Final standings", news=f"First place: {leaders}", tables=tables)
        if not in_play and compute_standings(store).outstanding:
            news = "The run has stopped. The show goes on when it is resumed."
        elif self._game.rules.hidden:
            news = "A deal is shown once it has been played at all of its tables."
        else:
            news = "Waiting for the first moves."
        return Scene(title=f"Next: game {self._game_id}", news=news, tables=tables)

    def _present(self, store: Store, first_seen: Course) -> Generator[Cue, None, bool]:
        """Show one game. Return whether it came to its end, which a stopped run's does not."""
        standings, names = self._earlier.before(self._game_id), first_seen.seats
        stage = Scene(title=self._title(standings, names), tables=self._tables(standings, names))
        ply, last_heard = first_seen.opening_plies - 1, time.monotonic()
        while True:
            if (course := self._course(store)) is None:
                if time.monotonic() > last_heard + _SECONDS_TO_BE_STORED:
                    return False
                yield stage, _SECONDS_BETWEEN_LOOKS
                continue
            last_heard, has_moved = time.monotonic(), ply < len(course.actions)
            ply = min(ply + 1, len(course.actions))  # after a host's fault, a game starts again
            stage = self._at(stage, course, ply)
            if isinstance(course, GameRecord) and ply == len(course.actions):
                break
            yield stage, self._pace if has_moved else _SECONDS_BETWEEN_LOOKS
        stage.tables = self._tables(self._earlier.before(self._game_id + 1), names)
        stage.news = self._outcome(course)
        yield stage, _MOVES_OF_PAUSE * self._pace
        return True

    def _at(self, stage: Scene, course: Course, ply: int) -> Scene:
        """The scene after `ply` moves of the game on stage."""
        is_latest = ply == len(course.actions)
        values = [{"value": each["value"]} if "value" in each else {} for each in course.notes]
        notes = [*values[:ply][:-1], *course.notes[:ply][-1:]]
        replay = Replay(
            id=self._game_id,
            seats=course.seats,
            start=course.start,
            actions=course.actions[:ply],
            movers=course.movers[:ply],
            exits=[gone for gone in course.exits if gone.ply <= ply],
            opening_plies=course.opening_plies,
            cpu=msgspec.Raw(msgspec.json.encode(course.cpu[:ply])),
            notes=msgspec.Raw(msgspec.json.encode(notes)),
        )
        *_, state = positions(self._game, replay)  # this checks each move; the camera does not
        mover, thinking, replay.points = state.seat, 0, self._game.points_of(state)
        if is_latest and isinstance(course, GameRecord):
            mover, replay.scores, replay.points = -1, course.scores, course.points
        elif is_latest and isinstance(course, Moves):
            thinking = int(max(time.time() - course.time, 0))
        clocks, timed = self._board.posted.results.clocks, range(course.opening_plies, ply)
        return msgspec.structs.replace(
            stage,
            is_live=isinstance(course, Moves),
            replay=self._camera.complete(replay, None, private=range(self._game.seats)),
            mover=mover,
            clocks=[
                clock_face(
                    clocks[name],
                    [course.cpu[each] for each in timed if course.movers[each] == seat],
                    thinking * (seat == mover),
                )
                for seat, name in enumerate(course.seats)
            ],
        )

    def _outcome(self, record: GameRecord) -> str:
        best = max(record.scores)
        winners = {record.seats[seat] for seat, own in enumerate(record.scores) if own == best}
        if self._game.results_by != "game" or self._game.sides == 1:
            return record.result()
        return f"{winners.pop()} wins" if len(winners) == 1 else "A draw"

    def _bracket(self, standings: Standings) -> list[Round]:
        is_knockout = self._settings.format == "knockout"
        return bracket(self._settings.names, standings) if is_knockout else []

    def _title(self, standings: Standings, names: list[str]) -> str:
        for each in self._bracket(standings):
            if any({first.name, second.name} == set(names) for first, second in each.matches):
                return f"{each.title}, game {self._game_id}"
        return f"Game {self._game_id}"

    def _tables(self, standings: Standings, playing: list[str]) -> str:
        rounds = self._bracket(standings)
        return render("stage_tables.html", standings=standings, bracket=rounds, playing=playing)


def clock_face(clock: Clock | None, spent: list[float], thinking: int) -> str:
    """What is left of a game's time; or the time for this move, or the last, and its limit.

    `spent` is the CPU time of a seat's moves so far. The present one has taken `thinking` seconds
    by the wall, which is all that can be known until it is made.

    >>> clock_face(Clock(90, 1), [10.5, 2], 3), clock_face(Clock(0.15), [0.1, 0.1234], 0)
    ('1:16.5', '123 / 150 ms')
    """
    if clock is None:
        return f"{thinking} s" if thinking else ""
    if clock.increment is None:
        used = min(thinking or (spent[-1] if spent else 0), clock.seconds)
        if clock.seconds < 1:
            return f"{1000 * used:.0f} / {1000 * clock.seconds:g} ms"
        return f"{used:.1f} / {clock.seconds:g} s"
    left = clock.seconds
    for seconds in spent:
        left = clock.after_move(left, seconds)
    minutes, tenths = divmod(round(10 * max(left - thinking, 0)), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
