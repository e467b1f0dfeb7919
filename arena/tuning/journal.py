"""A tuning's folder: what is being tuned, and a line for each duel, so that it can resume."""

from pathlib import Path

import msgspec

from arena.tuning.plan import FORMAT_VERSION, Plan
from arena.tuning.space import Values
from gamekit.errors import InputError
from gamekit.files import write_atomically

PLAN_FILE, DUELS_FILE, PLOT_FILE = "tuning.json", "duels.jsonl", "tuning.png"


class Duel(msgspec.Struct, omit_defaults=True):
    """One set of games from one start, in which each side plays once for each team."""

    first: Values
    second: Values | None
    """None for the plan's fixed opponent, and in the final match for the starting values."""
    share: float = 0.0
    """The first side's share of the results."""
    forfeits: int = 0
    checks: int | None = None
    """None in the search. In a final match, the number of duels whose outcome it checks."""


class _Stamp(msgspec.Struct):
    format: int


class Journal:
    """The plan and the duels in a folder, new or resumed. The caller holds the folder's lock."""

    def __init__(self, folder: Path, plan: Plan, *, keep_seed: bool) -> None:
        self._path, self.plan = folder / DUELS_FILE, plan
        self.duels: list[Duel] = []
        has_plan = (folder / PLAN_FILE).exists()
        if has_plan and self._path.exists():
            try:
                self._resume(folder, keep_seed)
            except msgspec.DecodeError as error:
                raise InputError(f"the tuning in {folder} is damaged: {error}.") from None
        elif not has_plan and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{folder} holds other files. Give --out a new folder.")
        else:
            write_atomically(folder / PLAN_FILE, msgspec.json.encode(plan))

    def _resume(self, folder: Path, keep_seed: bool) -> None:
        text = (folder / PLAN_FILE).read_bytes()
        if msgspec.json.decode(text, type=_Stamp).format > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer Arena. Upgrade to open it.")
        stored = msgspec.json.decode(text, type=Plan)
        if keep_seed:
            self.plan.seed = stored.seed
        if changed := [
            words
            for name, words in _IN_WORDS.items()
            if getattr(stored, name) != getattr(self.plan, name)
        ]:
            raise InputError(
                f"{folder} holds a tuning that differs in {changed[0]}. "
                "Give the same settings to resume it, or another --out."
            )
        whole, end, torn = self._path.read_bytes().rpartition(b"\n")
        self.duels = msgspec.json.Decoder(Duel).decode_lines(whole)
        if torn:  # the machine stopped within a line
            write_atomically(self._path, whole + end)

    def add(self, duel: Duel) -> None:
        with self._path.open("ab") as file:
            file.write(msgspec.json.encode(duel) + b"\n")
        self.duels.append(duel)


_IN_WORDS = {
    "game": "the game",
    "space": "the entrant or its ranges",
    "tuned": "the entrant's code or clock",
    "start": "the starting values",
    "against": "the opponent",
    "opening_plies": "the opening plies",
    "seed": "the seed",
}
