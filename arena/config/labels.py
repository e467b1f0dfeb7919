"""The labels by which entrants are known in a run."""

import itertools
from collections import Counter

from arena.bots.submissions.naming import team_names
from gamekit.errors import InputError

MAX_LABEL = 200


def checked_label(label: str) -> str:
    if not label.isprintable() or not 0 < len(label) <= MAX_LABEL:
        raise InputError(
            f"{label!r:.60} cannot be a label, which is 1 to {MAX_LABEL} printable characters. "
            "Give the entrant one with LABEL=SPEC."
        )
    return label


def told_apart(labels: list[str], sources: list[str]) -> list[str]:
    """Distinguish equal labels by their folders, and then by number.

    `sources` has each entrant's path, which is empty for a built-in agent.

    >>> told_apart(["mcts", "bot", "mcts", "bot"], ["", "ada/bot.py", "", "bob/bot.py"])
    ['mcts#1', 'ada/bot', 'mcts#2', 'bob/bot']
    """
    names = labels[:]
    for name in [name for name, count in Counter(names).items() if count > 1]:
        twins = [i for i, other in enumerate(names) if other == name]
        paths = {i: sources[i] for i in twins if sources[i]}
        if len(set(paths.values())) > 1:
            for i, team in zip(paths, team_names(list(paths.values())), strict=True):
                names[i] = team if team.startswith(name) else f"{team}/{name}"
    taken, counts = set(names), Counter(names)
    for i, name in enumerate(names):
        if counts[name] > 1:
            numbered = (f"{name}#{number}" for number in itertools.count(1))
            names[i] = next(label for label in numbered if label not in taken)
            taken.add(names[i])
    return names
