"""The promises that one position can be held to, and those of one whole game."""

import itertools
import math
import random
from array import array

import numpy as np

from gamekit.conformance.faults import Place
from gamekit.conformance.probes import ACTION_FACTS, MAX_PLIES, ROOM, SEAT_FACTS, Probes
from gamekit.errors import IllegalActionError
from gamekit.game import Game
from gamekit.jit import rng_from
from gamekit.rules import ON
from gamekit.seats import CHANCE, OVER
from gamekit.state import State

_SPARE_BYTES = 1 << 16
_ILLEGAL_ACTIONS_TRIED = 8


class Inspector:
    """Each method raises a `ConformanceError` at the first broken promise."""

    def __init__(self, game: Game, rng: random.Random) -> None:
        self.game, self.probes, self._rng = game, Probes(game.rules), rng
        self._room = np.zeros(ROOM, np.int16)
        self.planes_over_peak: set[int] = set()

    def follow(self, seed: int, actions: list[int]) -> list[Place]:
        """Check each position of a game that starts with `actions`, and goes on at random."""
        state, places = self.game.start(seed), []
        for ply in itertools.count():
            places.append(place := Place.of(state, seed))
            with place.blamed():
                self._check_seat(state, place)
                if state.is_over:
                    self._check_end(state, place)
                    break
                legal = self._check_actions(state, place)
                self._check_views(state, place)
                place.require(
                    state.data == place.data, "a method other than `apply` changes the state."
                )
                state.play(actions[ply] if ply < len(actions) else self._rng.choice(legal))
        return places

    def _check_seat(self, state: State, place: Place) -> None:
        game, plies = self.game, len(place.actions)
        place.require(
            CHANCE <= state.seat < game.seats,
            f"`seat` gives {state.seat}, which is none of the {game.seats} seats, OVER or CHANCE."
            + " Their field must be signed." * (state.seat in (255, 254)),
        )
        place.require(
            game.rules.chance or not state.is_chance, "`seat` gives CHANCE, so set `chance = True`."
        )
        place.require(plies or not state.is_over, "the game is over before its first action.")
        place.require(plies < MAX_PLIES, f"play has not ended after {MAX_PLIES:,} plies.")
        if game.features and state.is_over:
            place.require(
                plies <= game.features.max_plies,
                f"max_plies is too low: it is {game.features.max_plies}, but this takes {plies}.",
            )

    def _check_actions(self, state: State, place: Place) -> list[int]:
        game, name = self.game, self.game.action_name
        legal = self.probes.listed(state.data, False, self._room)
        place.require(
            len(legal) <= game.rules.max_legal,
            f"max_legal is too low: it is {game.rules.max_legal}, and `legal` lists {len(legal)}.",
        )
        place.require(legal, "`legal` lists no action, but the game is not over.")
        place.require(legal == sorted(set(legal)), f"`legal` is not in ascending order: {legal}.")
        place.require(
            legal[0] >= 0 and legal[-1] < game.action_count,
            f"`legal` lists {legal}, but only actions 0 to {game.action_count - 1} have names.",
        )
        facts = np.zeros(len(legal), ACTION_FACTS)
        self.probes.about_actions(state.data, array("h", legal), len(legal), facts)
        for action, (is_legal, may_end, priority, appeal, weight) in zip(
            legal, facts.tolist(), strict=True
        ):
            ends = self.probes.apply(state.data[:], action) == OVER
            if complaint := (
                (not is_legal and "`is_legal` refuses {}, which `legal` lists.")
                or (ends and not may_end and "`may_end` is false for {}, which ends the game.")
                or (priority >> 10 and f"`priority` of {{}} is {priority}, not 0 to 1023.")
                or (not 0 <= appeal < math.inf and f"`appeal` of {{}} is {appeal}.")
                or (not 0 <= weight < math.inf and f"`chance_weight` of {{}} is {weight}.")
            ):
                place.fail(complaint.format(name(action)))
        place.require(not state.is_chance or facts["weight"].any(), "every `chance_weight` is 0.")
        illegal = sorted(set(range(game.action_count)).difference(legal))
        for action in self._rng.sample(illegal, min(len(illegal), _ILLEGAL_ACTIONS_TRIED)):
            try:
                state.after(action)
            except IllegalActionError:
                continue
            place.fail(f"`is_legal` allows {name(action)}, which `legal` does not list.")
        self.probes.about_seats(state.data, seats := np.zeros(game.seats, SEAT_FACTS))
        for low, high, _ in seats.tolist():
            place.require(low <= high, f"`bounds` gives {low:g} to {high:g}, the higher first.")
        if not state.is_chance:
            self._check_advice(state, place, legal)
        return legal

    def _check_advice(self, state: State, place: Place, legal: list[int]) -> None:
        sensible = self.probes.listed(state.data, True, self._room)
        place.require(sensible and set(sensible) <= set(legal), f"`sensible` lists {sensible}.")
        action = self.probes.playout_action(state.data, rng_from(self._rng))
        place.require(action in legal, f"`playout_action` gives {action}, which is not legal.")
        for name, seat in itertools.product(self.game.heuristics, range(self.game.seats)):
            value = state.heuristic(seat, name)
            place.require(0 <= value <= 1, f"the {name} `heuristic` gives {value}, not 0 to 1.")

    def _check_views(self, state: State, place: Place) -> None:
        if state.is_chance:
            return
        turn = state.turn(seed=self._rng.getrandbits(64))
        world = turn.sample()
        place.require(turn.seat == state.seat, "`observe` changes the seat to move.")
        place.require(turn.legal == state.legal_actions(), "`observe` changes the legal actions.")
        place.require(world.legal_actions() == turn.legal, "`sample` changes the legal actions.")
        place.require(
            world.observed(state.seat) == turn.observed, "`sample` changes what the seat can see."
        )
        place.require(self.game.draw(turn.view), "`draw` gives no text.")
        self._check_planes(state, place, is_outcome=False)

    def _check_planes(self, state: State, place: Place, *, is_outcome: bool) -> None:
        if not (features := self.game.features):
            return
        name = "outcome_planes" if is_outcome else "planes"
        cells, count = features.rows * features.cols, getattr(features, name)
        for seat in range(self.game.seats):
            out = np.zeros(cells * count + _SPARE_BYTES, np.uint8)
            self.probes.planes(
                state.data[:] if is_outcome else state.observed(seat), seat, is_outcome, out
            )
            place.require(
                not out[cells * count :].any(),
                f"`{name}` writes past the {count} planes of {cells} cells that Features count.",
            )
            if not is_outcome:
                highest = out[: cells * count].reshape(cells, count).max(axis=0).tolist()
                self.planes_over_peak |= {
                    plane
                    for plane, value in enumerate(highest)
                    if value > features.peaks.get(plane, ON)
                }

    def _check_end(self, end: State, place: Place) -> None:
        scores = array("d", [math.nan]) * ROOM
        self.probes.scores(end.data, scores)
        self.check_scores(scores[: self.game.seats].tolist(), place, "`scores`")
        place.require(
            all(map(math.isnan, scores[self.game.seats : 64])), "`scores` writes too many."
        )
        self._check_planes(end, place, is_outcome=True)
        place.require(self.game.draw(end.view(0)), "`draw` gives no text.")
        self.game.closing_facts(end)

    def check_scores(self, scores: list[float], place: Place, source: str) -> None:
        place.require(
            all(0 <= score <= 1 for score in scores),
            f"{source} gives {scores}. Write each seat's score, from 0 for a loss to 1 for a win.",
        )
        by_team = set(zip(self.game.teams, scores, strict=True))
        place.require(len(by_team) == self.game.sides, f"{source} gives partners {scores}.")

    def check_course(self, places: list[Place]) -> None:
        """Playouts, replays and symmetries of a game whose positions have passed."""
        game, end = self.game, places[-1]
        for place in self._rng.sample(places[:-1], min(len(places) - 1, 10)):
            with place.blamed():
                scores = State(game, place.data).playouts(1, self._rng.getrandbits(64))
                self.check_scores(scores, place, "`playout`")
        setup = game.setup_of(game.start(end.seed))
        same = np.arange(game.action_count)
        self._replay(places, game.start(end.seed), same, "one seed gives two different games.")
        self._replay(places, game.start(end.seed, **setup), same, "`setup_of` gives another game.")
        for image in game.symmetries[1:]:
            self._replay(places, game.start(end.seed), image, "a symmetry changes the game.")
        if game.rules.has_secrets and not game.rules.hidden:
            self._check_harmless_secrets(places)

    def _replay(self, places: list[Place], twin: State, image: np.ndarray, complaint: str) -> None:
        for place, action in zip(places, places[-1].actions[-len(places) + 1 :], strict=False):
            legal = sorted(image[State(self.game, place.data).legal_actions()])
            place.require(legal == twin.legal_actions(), complaint)
            twin.play(image[action])
        scores = State(self.game, places[-1].data).scores()
        places[-1].require(twin.is_over and twin.scores() == scores, complaint)

    def _check_harmless_secrets(self, places: list[Place]) -> None:
        """Without `hidden`, searches trust one sampled world, so it must play as the true one."""
        first = self._rng.randrange(len(places) - 1)
        if (state := State(self.game, places[first].data)).seat >= 0:
            world = state.turn(seed=0).sample()
            complaint = "`observe` erases what bears on play, so set `hidden = True`."
            self._replay(places[first:], world, np.arange(self.game.action_count), complaint)
