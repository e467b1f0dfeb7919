"""Telling, without running anything, which of a submission's files and classes plays."""

import ast
import difflib
import re
from collections.abc import Callable, Iterable
from typing import Any

from arena.bots.submissions.kinds import ENTRY_FILES, HEURISTIC, KINDS, NATIVE, misfit
from arena.bots.submissions.outline import UNKNOWN, last_name, outline
from arena.bots.submissions.players import Player, Sources, players_in
from arena.bots.submissions.services import served
from gamekit.errors import InputError, unknown

_SIDE_FOLDER = re.compile(r"(tests?|examples?|samples?|demos?|starter|templates?)", re.IGNORECASE)
_SIDE_FILE = re.compile(r"test_.*|.*_test|tests?|(example|sample)(_.*)?", re.IGNORECASE)
_PEEKS = re.compile(r"Cheating")
_SHELVED = re.compile(r"(?<![a-z])(old|backups?|bak|archived?|deprecated|copy|docs?)(?![a-z])")
_SPARRING = re.compile(r"^(agent|my)?_?(random|dummy|baseline|human|stdin)|hearts")
_HIDDEN = "?"
"""Stands for a served player whose class only running the service would show."""
_ASSIGNMENT = re.compile(r"team_?0*(\d+)[_/]A(\d+)(.*)", re.IGNORECASE)


class NoBotError(InputError):
    """A submission holds nothing that could play."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        """The message before any path is put in front of it."""


class SeveralBotsError(InputError):
    """A submission holds several players, and nothing in it says which is meant."""

    def __init__(self, message: str, choices: list[str] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or []
        """The options that name each, such as `file=a.py`."""


def entries_in(sources: Sources) -> list[Player]:
    """The players that a student may have meant to enter, for any game."""
    players = [player for player in players_in(sources) if not _is_aside(player)]
    if "bot.py" in sources and not any(player.file == "bot.py" for player in players):
        players.append(Player("bot.py", "", NATIVE, constructor=UNKNOWN))
    return _heuristics_last(players)


def _heuristics_last(players: list[Player]) -> list[Player]:
    return [player for player in players if player.kind is not HEURISTIC] or players


def find_heuristic(sources: Sources, file: str | None) -> Player:
    """The file with `evaluate`, whatever else the submission holds."""
    if file is not None and file not in sources:
        raise unknown("file", file, sources)
    found = [p for p in players_in(sources) if p.kind is HEURISTIC and file in (None, p.file)]
    if not found:
        raise NoBotError(f"{file or 'it'} defines no evaluate(state, seat).")
    best, *others = _narrowed([p for p in found if not _is_aside(p)] or found, sources)
    if others:
        raise _several([best, *others], found)
    return best


def find_player(sources: Sources, game: Any, file: str | None, name: str | None) -> Player:
    """The one that plays `game`. `file` and `name` are what the user said of it, if anything."""
    if file is not None and file not in sources:
        raise unknown("file", file, sources)
    is_lone_file = len(sources) == 1 and "/" not in next(iter(sources))
    if file is None and name is None and not is_lone_file:
        players = entries_in(sources)
    else:
        everyone = players_in(sources)
        players = [p for p in everyone if file in (None, p.file) and name in (None, p.name)]
        players = _heuristics_last([p for p in players if not _is_aside(p)] or players)
    if not players:
        return _unrecognised(sources, file, name)
    if not (fitting := [player for player in players if player.kind.fits(game)]):
        raise InputError(misfit(_narrowed(players, sources)[0].kind, game))
    best, *others = _narrowed(fitting, sources)
    if others:
        raise _several([best, *others], fitting)
    if any(map(_PEEKS.search, best.ancestors)):
        raise InputError(
            f"{best.name} is a cheating agent, which needs to see every hand. "
            "Enter one that plays from its observation."
        )
    return best


def _is_aside(player: Player) -> bool:
    """Whether it is a test, an example, one of the course's own players, or a cheating agent."""
    *folders, file = player.path.parts
    return bool(
        {player.name, file, *folders[-1:]} & {*player.kind.samples}
        or _in_side_folder(player.file)
        or _SIDE_FILE.fullmatch(player.path.stem)
        or any(map(_PEEKS.search, (player.name, *player.ancestors)))
    )


def _narrowed(players: list[Player], sources: Sources) -> list[Player]:
    """Keep the players that the student most likely meant. `docs/submissions.md` has the rules."""

    def keep_least(key: Callable[[Player], Any]) -> None:
        if len(players) > 1:
            keys = [key(player) for player in players]
            least = min(keys)
            players[:] = [p for p, each in zip(players, keys, strict=True) if each == least]

    def file_rank(player: Player) -> tuple[int, int]:
        is_expected = player.path.name in ("bot.py", *player.kind.files)
        place = len(player.path.parts), _place(player.path.name, ENTRY_FILES)
        return place if is_expected else (1 << 30, 0)

    players = players[:]
    favourites = _favourites_of_services(sources, {player.name for player in players})
    keep_least(lambda p: bool(_SHELVED.search(p.file.lower())))
    keep_least(lambda p: not p.is_complete)
    if _HIDDEN in favourites:  # the project has made its choice, so any guess could overrule it
        return players
    keep_least(lambda p: p.name not in favourites)
    if one_teams_assignments(str(player.path.parent) for player in players):
        keep_least(lambda p: _assignment_rank(str(p.path.parent)))

    keep_least(file_rank)
    if len({player.file for player in players}) == 1:
        keep_least(lambda p: (KINDS.index(p.kind), _place(p.name, ("", *p.kind.classes))))
    keep_least(lambda p: not {*p.ancestors} & {*p.kind.bases})
    keep_least(lambda p: bool(_SPARRING.search((p.name or p.path.stem).lower())))
    keep_least(lambda p: bool(p.constructor.required))
    extended = {name for player in players for name in player.ancestors}
    keep_least(lambda p: p.name in extended)
    imported = {n for p in players for n in outline(sources[p.file]).imported_names - {p.path.stem}}
    keep_least(lambda p: p.path.stem in imported)
    if len({(sources[player.file], player.name) for player in players}) == 1:  # copies of one file
        keep_least(lambda p: (len(p.path.parts), p.file))
    return players


def _place(name: str, names: tuple[str, ...]) -> int:
    return names.index(name) if name in names else 1 << 30


def served_players(sources: Sources) -> dict[str, str]:
    """The file that puts each class forward: a jass-kit service, or else a trial script."""
    return {last_name(call.func): file for file, call in _served_calls(sources)}


def _served_calls(sources: Sources) -> list[tuple[str, ast.Call]]:
    files = sorted(sources, key=_in_side_folder, reverse=True)
    calls = [(file, call) for file in files for call in served(sources[file])]
    by_services = [(file, call) for file, call in calls if b"add_player" in sources[file]]
    return by_services or [(file, call) for file, call in calls if not _in_side_folder(file)]


def _favourites_of_services(sources: Sources, names: set[str]) -> set[str]:
    """The last real player that each service serves."""
    by_file = {}
    for file, call in _served_calls(sources):
        name = last_name(call.func)
        if name in names and not _SPARRING.search(name.lower()):
            by_file[file] = name
        elif isinstance(call.func, ast.Name) and name.islower() and b"add_player" in sources[file]:
            by_file[file] = _HIDDEN
    own = {name for file, name in by_file.items() if not _in_side_folder(file)}
    return own or {*by_file.values()}  # students often edit the kit's example service


def _in_side_folder(file: str) -> bool:
    return any(map(_SIDE_FOLDER.fullmatch, file.split("/")[:-1]))


def one_teams_assignments(folders: Iterable[str]) -> bool:
    """Whether the folders hold one team's assignments, as `team07_A1` and `team07_A2` do."""
    return len({match[1] for name in folders if (match := _ASSIGNMENT.search(name))}) == 1


def _assignment_rank(folder: str) -> tuple[int, int, bool]:
    match = _ASSIGNMENT.search(folder)
    return (
        (0, -int(match[2][:9]), match[3] not in ("", "/final", "_final"))
        if match
        else (1, 0, False)
    )


def _unrecognised(sources: Sources, file: str | None, name: str | None) -> Player:
    """No player was recognised. Raise why, or return a guess if only loading the file can tell."""
    files = [file] if file else list(sources)
    if name is not None:
        names = {each: [*outline(sources[each]).classes] for each in files}
        files = [each for each in files if name in names[each]] or files
    if len(files) == 1 and (file or name or not players_in(sources)):
        found = outline(sources[files[0]])
        is_bound = (
            name in (*found.classes, *found.functions) if name else "choose" in found.functions
        )
        is_bound |= not name and files == ["bot.py"]
        if is_bound or not found.is_valid or "*" in found.functions:
            return Player(files[0], name or "", NATIVE, constructor=UNKNOWN)
    if name is not None:
        raise unknown("class", name, dict.fromkeys(p.name for p in players_in(sources) if p.name))
    if file is None and (aside := players_in(sources)):
        own = [each for each in aside if each.name not in each.kind.samples] or aside
        listed = ", ".join([*dict.fromkeys(each.file for each in own)][:8])
        raise NoBotError(
            f"it holds only examples, tests or cheating agents: {listed}. "
            "Move your own player out of their folders, or name it by adding :file=PATH"
        )
    subject = files[0] if len(files) == 1 else "its Python code"
    if near := misspelt_choose(sources[each] for each in files):
        raise NoBotError(f"{subject} defines no choose(turn). Is {near} meant to be choose?")
    raise NoBotError(
        f"{subject} defines no choose(turn), "
        "nor a class with that method or with a course's. `arena new` writes a bot to start from."
    )


def misspelt_choose(sources: Iterable[bytes]) -> str | None:
    """The name of a function or method that looks like a failed try at `choose(turn)`."""
    for found in map(outline, sources):
        methods = [method for each in found.classes.values() for method in each.methods.items()]
        for name, signature in [*found.functions.items(), *methods]:
            if name == "choose" or not (signature and signature.names):
                continue
            likeness = difflib.SequenceMatcher(a=name.lower(), b="choose").ratio()
            if likeness >= (0.5 if signature.names[0] == "turn" else 0.8):
                return name
    return None


def _several(players: list[Player], everyone: list[Player]) -> SeveralBotsError:
    files = list(dict.fromkeys(player.file for player in players))
    if len(files) == 1:
        names = [player.name for player in players]
        is_alone = all(player.file == files[0] for player in everyone)
        choices = [f"class={n}" if is_alone else f"file={files[0]},class={n}" for n in names]
        problem = f"{files[0]} has several players: {', '.join(names[:8])}"
    else:
        choices = [f"file={file}" for file in files]
        problem = f"several files in it could play: {', '.join(files[:8])}"
    return SeveralBotsError(
        f"{problem}. Name one by adding :{choices[0]} or hand in only that one.", choices
    )


def check_options(player: Player, options: Iterable[str], *, is_served: bool) -> None:
    """Refuse an option that the player does not take, and a call that would lack an argument."""
    given = {key.lower() for key in options}
    signatures = [player.constructor, *[player.method] * (player.kind is NATIVE)]
    names = [name for signature in signatures for name in signature.names]
    if not any(signature.takes_any for signature in signatures):
        for key in given - {name.lower() for name in names}:
            raise unknown("option", key, [*names, "file", "class"])
    missing = [name for name in player.constructor.required if name.lower() not in given]
    if missing and not is_served:
        raise InputError(
            f"{player.name} in {player.file} needs the argument {' and '.join(missing)}. "
            f"Give it a default in __init__, or add :{','.join(f'{n}=VALUE' for n in missing)}"
        )
