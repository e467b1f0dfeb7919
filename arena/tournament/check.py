"""Trying a bot in a few games against `random`, before it is entered anywhere."""

import contextlib
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.bots.gtp_seat import clock_warning
from arena.bots.launch import Hosting
from arena.bots.submissions.downloads import OneOrManyError
from arena.bots.submissions.naming import team_names
from arena.catalog import load_game
from arena.config.config import Config
from arena.config.entrants import Entrant, resolve_entrants
from arena.play.seeds import fresh_seed
from arena.play.sets import MatchGame, short_match
from arena.stats.tally import Totals, totals_of
from arena.temporary import temporary_folder
from arena.tournament.executors import GameExecutor, open_executor
from arena.tournament.fixture import Fixture
from arena.tournament.hosting import hosting_for, hosting_in
from gamekit.errors import InputError
from gamekit.game import Game
from gamekit.records import FAULTS, Exit, GameRecord

GAMES = 4
_OPPONENT = Entrant(name="random", spec="random")


class Check(NamedTuple):
    entrant: Entrant
    totals: Totals
    faults: list[tuple[Exit, GameRecord]]

    @property
    def passed(self) -> bool:
        return not self.faults


def check_config(config: Config) -> Check:
    """Check the config's one entrant, on the terms that the config sets."""
    game = load_game(config.game, Path(config.folder))
    with temporary_folder() as copies:
        entrant = only_entrant(config, game, copies)
        if entrant.is_human:
            raise InputError(
                f"only a bot can be checked. To play: arena play {game.spec} human mcts"
            )
        return check_bot(game.spec, entrant, copies, hosting_for(config), config.games or GAMES)


def only_entrant(config: Config, game: Game, copies: Path) -> Entrant:
    """The config's one entrant. A folder that could be one bot or many is taken as one."""

    def entrants(*specs: str) -> list[Entrant]:
        match = msgspec.structs.replace(config, agents=[*specs, f"opponent={_OPPONENT.spec}"])
        return resolve_entrants(match, game, copies, left_out={})[:-1]

    spec = config.agents[0]
    try:
        entrant, *others = entrants(*config.agents)
    except OneOrManyError:
        entrant, *others = entrants(f"{team_names([config.path(spec)])[0]}={spec}")
    if others:
        raise InputError(
            f'{spec} holds several bots. Check one at a time, as in "{spec}/{entrant.name}".'
        )
    return entrant


def check_bot(
    spec: str,
    entrant: Entrant,
    copies: Path,
    hosting: Hosting,
    games: int = GAMES,
    shared: GameExecutor | None = None,
) -> Check:
    """Play an entrant against `random`. Many checks can use one `shared` executor's workers."""
    game = load_game(spec)
    game.load_all()
    hosting = hosting_in(copies, hosting, [entrant])
    check = Check(entrant, Totals(), [])

    def submit(each: MatchGame) -> tuple[int, Future[GameRecord]]:
        teams = [entrant if team == each.team else _OPPONENT for team in range(game.sides)]
        fixture = Fixture(each.id, spec, teams, each.start, each.seed, hosting)
        return each.team, executor.submit(fixture)

    with contextlib.nullcontext(shared) if shared else open_executor(None, None) as executor:
        executor.check([entrant], hosting)
        match = short_match(game, games, fresh_seed())
        pending = [submit(next(match))]
        # A bot that fails as it starts would fail again, after as long a wait, in every game.
        if not any(gone.at_start for gone in pending[0][1].result().exits):
            pending += map(submit, match)
        for team, future in pending:
            record = future.result()
            check.totals.add(totals_of(game, record, team))
            own = (gone for gone in record.exits if game.teams[gone.seat] == team)
            check.faults.extend([(gone, record) for gone in own if gone.kind in FAULTS][:1])
    return check


def describe_check(result: Check) -> str:
    totals, shown = result.totals, set()
    mean = totals.mean_cpu * 1000
    lines = [
        f"{result.entrant.name}: {totals.games} game{'s' * (totals.games != 1)} against random, "
        f"mean score {totals.score / totals.games:.0%}",
        f"Moves: {totals.moves} legal, {totals.forfeits.get('illegal', 0)} illegal",
        f"Time: {mean:.1f} ms a move, at most {totals.slowest * 1000:.1f} ms; "
        f"the clock is {result.entrant.clock or 'off'}",
    ]
    if (bot := result.entrant.bot) and bot.file:
        player = f"{bot.search} with the heuristic" if bot.search else bot.player
        lines.insert(1, f"Player: {player + ' in ' if player else ''}{bot.file}")
    if bot and bot.kind == "gtp" and result.entrant.clock:
        lines += filter(None, [clock_warning(result.entrant.name, result.entrant.clock)])
    if totals.uses_agents:
        lines.append(
            "It uses Arena's own agents, solvers, nets or books, which leagues and gradings refuse "
            "by default."
        )
    for gone, record in result.faults:
        lines.append(f"\nGame {record.id}: forfeited after {gone.ply} plies ({gone.kind}).")
        if gone.kind not in shown:
            shown.add(gone.kind)
            log = record.logs[gone.seat].rstrip()
            lines.append(gone.reason)
            if log not in gone.reason:
                lines.append(f"It printed:\n{log}")
    lines.append("Passed." if result.passed else f"\nFailed: {len(result.faults)} forfeited.")
    return "\n".join(lines)
