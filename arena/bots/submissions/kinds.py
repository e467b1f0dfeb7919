"""The interfaces that a Python bot may be written for: Arena's own, and those of courses."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """All that finding, loading and timing a bot need to know of its interface."""

    title: str
    methods: tuple[str, ...]
    """The methods that a player defines. The first one identifies the kind."""
    adapter: str
    """As `module:function` in `adapters`: what turns such a player into `choose(turn)`."""
    plays: str = "every game"
    fits: Callable[[Any], bool] = lambda game: True
    may_be_class: bool = True
    may_be_module: bool = False
    files: tuple[str, ...] = ()
    """Where its course expects the player, best first."""
    classes: tuple[str, ...] = ()
    """What its course expects the player to be called, best first."""
    bases: tuple[str, ...] = ()
    """The course's abstract base classes."""
    samples: tuple[str, ...] = ()
    """The classes, files and folders of the course's own players, which students hand back in."""
    arguments: int = 0
    """How many arguments the course passes to the constructor."""
    library: str = ""
    """The package that the course gives its students."""
    stand_ins: str = ""
    """The folder in `adapters/standins` with our version of it, or with the parts that it lacks."""
    seconds: float | None = None
    """The course's time for a move, where that is not our default."""


def _has_two_knights(game: Any) -> bool:
    return game.name == "isolation" and (game.options.piece, game.seats) == ("knight", 2)


NATIVE = Kind(
    "a bot",
    ("choose",),
    "native:adapt",
    may_be_module=True,
    files=("bot.py",),
    classes=("Bot",),
)
HEURISTIC = Kind(
    "a heuristic",
    ("evaluate",),
    "",
    may_be_class=False,
    may_be_module=True,
    files=("heuristic.py",),
)
"""Plays through one of Arena's searches, and only where a submission has no other player."""
KINDS = (
    NATIVE,
    Kind(
        "a Udacity 11x9 bot",
        ("get_action",),
        "udacity_isolation:adapt_11x9",
        plays="isolation:rows=9,cols=11",
        fits=lambda game: _has_two_knights(game) and (game.rows, game.cols) == (9, 11),
        files=("my_custom_player.py",),
        classes=("CustomPlayer",),
        bases=("BasePlayer", "DataPlayer"),
        samples=("sample_players.py",),
        arguments=1,
        library="isolation",
        stand_ins="isolation11",
    ),
    Kind(
        "a Udacity Isolation bot",
        ("get_move",),
        "udacity_isolation:adapt_7x7",
        plays="isolation with two knights",
        fits=_has_two_knights,
        files=("game_agent.py", "competition_agent.py"),
        classes=("AlphaBetaPlayer", "CustomPlayer", "MinimaxPlayer"),
        samples=("sample_players.py",),
        library="isolation",
        stand_ins="isolation7",
    ),
    Kind(
        "a jass-kit agent",
        ("action_play_card", "action_trump"),
        "jass_kit:adapt",
        plays="jass",
        fits=lambda game: game.name == "jass",
        bases=("Agent",),
        samples=(
            "AgentRandomSchieber",
            "AgentByNetwork",
            "GameSim",
            "Round",
            "RoundSchieber",
            "RoundHeartsTeam",
        ),
        library="jass",
        seconds=10,
    ),
    Kind(
        "a jass-kit 1 player",
        ("play_card", "select_trump"),
        "jass_kit:adapt_version_1",
        plays="jass",
        fits=lambda game: game.name == "jass",
        bases=("Player",),
        samples=("RandomPlayerSchieber", "RandomPlayerHearts", "StdinPlayerSchieber"),
        library="jass",
        stand_ins="jass_kit1",
        seconds=10,
    ),
    Kind(
        "a Competitive Sudoku bot",
        ("compute_best_move",),
        "tue_sudoku:adapt",
        plays="sudoku-duel",
        fits=lambda game: game.name == "sudoku-duel",
        files=("sudokuai.py",),
        classes=("SudokuAI",),
        samples=("naive_player", "greedy_player", "random_player", "random_save_player"),
        library="competitive_sudoku",
        stand_ins="duel",
        seconds=0.5,
    ),
    Kind(
        "a Udacity Sudoku solution",
        ("solve",),
        "udacity_sudoku:adapt",
        plays="sudoku:diagonal=true",
        fits=lambda game: game.name == "sudoku" and game.size == 9,
        may_be_class=False,
        may_be_module=True,
        files=("solution.py",),
        library="utils",
        stand_ins="sudoku9",
    ),
    HEURISTIC,
)
ENTRY_FILES = tuple(name for kind in KINDS for name in kind.files)
SCRIPT = "run.sh"
"""Starts a bot in any other language."""


def misfit(kind: Kind, game: Any) -> str:
    """The message for a bot that was written for another game."""
    return f"this is {kind.title}, which plays {kind.plays}, not {game.spec}."
