"""An analysis in words, for the terminal and the pages alike."""

from collections.abc import Iterator, Sequence

from arena.analysis.verdicts import Analysis, Verdict
from gamekit.game import Game
from gamekit.records import Exit

RESULTS = {0: "loses", 0.5: "draws", 1: "wins"}


def describe_mistake(game: Game, verdict: Verdict, action: int, names: Sequence[str] = ()) -> str:
    """A sentence such as "e6 loses; b3 wins." `names` replace the game's names for its actions."""
    assert verdict.better is not None
    played, better = ((names or game.action_names)[each] for each in (action, verdict.better))
    if _spoils_a_puzzle(game, verdict):
        return f"{played} leaves no solution; {better} is right."
    if game.points:
        loss = (verdict.best - verdict.played) * game.points
        basis = "with all hands open" if verdict.exact else "an estimate"
        return f"{played} gave up {loss:.0f} points; {better} was better ({basis})."
    basis = "" if verdict.exact else " (an estimate)"
    if verdict.exact and game.sides > 2:  # one who cannot win may still choose who does
        basis = " (as the solver would play on)"
    if verdict.exact and game.seats > 1 and {verdict.best, verdict.played} <= RESULTS.keys():
        return f"{played} {RESULTS[verdict.played]}; {better} {RESULTS[verdict.best]}{basis}."
    return f"{played} scores {verdict.played:.0%}; {better} scores {verdict.best:.0%}{basis}."


def _spoils_a_puzzle(game: Game, verdict: Verdict) -> bool:
    return game.seats == 1 and verdict.exact and (verdict.best, verdict.played) == (1, 0)


def summarise(
    game: Game,
    analysis: Analysis,
    actions: list[int],
    scores: list[float],
    exits: list[Exit],
    names: Sequence[str] = (),
) -> Iterator[str]:
    """A sentence for each side that lost by a mistake; else one, if the game was played out."""
    for verdict in analysis.verdicts:
        if verdict.ply in analysis.losing_plies:
            name, move = analysis.seats[verdict.seat], verdict.ply + 1
            threw_a_win = verdict.best > 0.5 >= verdict.played
            was = "was winning until" if threw_a_win else "went most wrong at"
            was = "first went wrong at" if _spoils_a_puzzle(game, verdict) else was
            mistake = describe_mistake(game, verdict, actions[verdict.ply], names)
            yield f"{name} {was} move {move}: {mistake}"
    if not analysis.losing_plies and not exits:
        is_exact = analysis.verdicts and all(verdict.exact for verdict in analysis.verdicts)
        if game.seats == 1:
            yield "Solved." if scores == [1] else "No move stands out as the one that went wrong."
        elif len(set(scores)) == 1:
            yield "Nobody lost."
        elif is_exact:
            yield "The loser had no better move at any point."
        else:
            yield "No move stands out as the one that lost."
