"""Running a tournament from its config to its standings."""

import contextlib
import itertools
import logging
import time
from pathlib import Path

import msgspec

import arena
from arena.bots.launch import Hosting
from arena.catalog import keep_game, load_game
from arena.config.config import Config
from arena.config.settings import Settings, differences, resolve_settings
from arena.store import Store
from arena.temporary import temporary_folder
from arena.tournament.executors import GameExecutor, HumanExecutor, open_executor
from arena.tournament.feed import on_air
from arena.tournament.hosting import hosting_for, hosting_in, keep_copies
from arena.tournament.pairings import stages
from arena.tournament.scheduler import Scheduler
from arena.tournament.stages import play_stages, starts_of
from arena.tournament.standings import Standings, compute_standings
from gamekit.errors import InputError
from gamekit.records import GameRecord


class Progress:
    """Hears how a tournament is going. Subclass it: these methods do nothing."""

    def started(self, settings: Settings, folder: Path) -> None:
        """All is checked and compiled."""

    def opened(self, folder: Path) -> None:
        """Called in place of `started` for games that form no tournament, such as a tuning's."""

    def say(self, line: str) -> None:
        """News for whoever is watching."""

    def planned(self, games: int, stored: int) -> None:
        """A stage adds `games` to the run, of which an earlier run has played `stored`."""

    def finished(self, record: GameRecord) -> None:
        """A game has been stored."""


def run_tournament(config: Config, progress: Progress | None = None) -> Standings:
    """Play what is missing of a tournament. A fault in `config` raises before any game."""
    with open_executor(config.workers, config.cluster) as executor:
        return play_on(executor, config, progress or Progress())


def play_on(executor: GameExecutor, config: Config, progress: Progress) -> Standings:
    """As `run_tournament`, on an executor that is already open."""
    for key in ("deadline", "search"):
        if getattr(config, key):
            raise InputError(f"a {key} belongs to a league: see `arena league create`.")
    with temporary_folder() as copies:
        settings = resolve_settings(config, copies)
        game = load_game(settings.game)
        # A format or an opening that does not suit is refused before the folder is made.
        stages(settings, game.sides)
        next(starts_of(settings, stage=0))
        hosting = hosting_for(config)
        executor.check(settings.entrants, hosting)
        folder = config.path(config.out) if config.out else new_folder(game.name)
        hosting = hosting_in(folder, hosting, settings.entrants)
        with Store(folder, write=True) as store:
            _begin_or_resume(store, settings, keep_seed=config.seed is None)
            keep_game(settings.game, folder)
            keep_copies(settings.entrants, copies, folder)
            return _play_out(store, settings, executor, hosting, progress)


def resume_run(folder: Path, config: Config, progress: Progress) -> Standings:
    """Play what a stored run lacks. Of `config`, only the workers and the hosting are used."""
    with (
        open_executor(config.workers, config.cluster) as executor,
        Store(folder, write=True) as store,
    ):
        settings = store.settings()
        load_game(settings.game).load_all()
        hosting = hosting_for(msgspec.structs.replace(config, allow_agents=settings.allow_agents))
        executor.check(settings.entrants, hosting)
        hosting = hosting_in(folder, hosting, settings.entrants)
        return _play_out(store, settings, executor, hosting, progress)


def _play_out(
    store: Store, settings: Settings, executor: GameExecutor, hosting: Hosting, progress: Progress
) -> Standings:
    with store.transaction():
        store.put("hosting", {"python": hosting.python, "memory": hosting.memory})
    progress.started(settings, store.folder)
    if any(entrant.is_human for entrant in settings.entrants):
        executor = HumanExecutor(executor)
    with on_air(store.folder) as feed:
        scheduler = Scheduler(store, settings, executor, hosting, progress.finished, feed)
        play_stages(store, settings, scheduler, progress.planned)
    return compute_standings(store)


def new_folder(game: str) -> Path:
    stem = f"{game}-{time.strftime('%Y%m%d-%H%M%S')}"
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder


def refuse_a_grading(store: Store) -> None:
    if store.get("grading", object) is not None:
        raise InputError(
            f"{store.folder} is part of a grading. To play a team's games afresh, add "
            "--again TEAM to arena grade."
        )


def _begin_or_resume(store: Store, settings: Settings, *, keep_seed: bool) -> None:
    refuse_a_grading(store)
    if store.is_league():
        raise InputError(f"{store.folder} is a league. Use `arena league play`, or another --out.")
    if stored := store.get("settings", Settings):
        if keep_seed:
            settings.seed = stored.seed
        releases = _keep_releases(stored, settings)
        if changes := list(differences(stored, settings)):
            raise InputError(
                f"{store.folder} holds a different run: {'; '.join(changes)}. "
                "Give the same settings to resume it, or another --out."
            )
        for release in releases:
            logging.getLogger("arena").warning(
                f"Arena {release} began this run. Its built-in agents go on as they are in "
                f"{arena.__version__}, in which they may be stronger."
            )
    with store.transaction():
        store.put("settings", settings)


def _keep_releases(stored: Settings, asked: Settings) -> set[str]:
    """Give each built-in agent the version that it was entered with, so that the run can go on.

    Return those versions that are not this Arena's.
    """
    before = {(each.name, each.spec): each.version for each in stored.entrants}
    releases = set()
    for number, each in enumerate(asked.entrants):
        if each.follows_arena:
            releases.add(release := before.get((each.name, each.spec), each.version))
            asked.entrants[number] = msgspec.structs.replace(each, version=release)
    return releases - {arena.__version__}
