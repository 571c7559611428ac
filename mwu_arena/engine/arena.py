"""Allocates, resets and runs a batch of matches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled.memory import Memory, Slot
from ..compiled.program import Program
from ..core.comparators import Comparator
from ..core.game import LOSS_RANGES, Game
from ..core.players import Adversary, Floats, Learner
from ..errors import PlayerError
from ..inspection.generators import seeded, watch
from ..inspection.streams import stream_key, stream_keys
from .feedback import Feedback
from .measures import Measure
from .round import declare_round
from .seating import Seating
from .seats import Seat, seat_for
from .snapshot import Snapshots
from .what_if import WhatIf

_HUGE = np.finfo(float).max


class Arena:
    """`lanes` matches between the same players, each with its own coins.

    `arena["totals"]` is a field of the truth, with the lanes on its last axis.
    """

    def __init__(
        self,
        game: Game,
        learner: Learner | Seat,
        adversary: Adversary | Seat,
        lanes: int = 1,
        strict: bool = False,
        measures: Sequence[Measure] = (),
        feedback: Callable[[Seat], Feedback] = Feedback,
        can_start_again: bool = False,
    ) -> None:
        if isinstance(learner, Learner) and isinstance(adversary, Adversary):
            adversary = adversary.prepared_for(learner, game)
        self.lanes, self.memory, self.measures = lanes, Memory(lanes), measures
        self.learner, self.adversary = (
            seat_for("learner", learner),
            seat_for("adversary", adversary),
        )
        self.seating = seating = Seating(
            game, self.learner, self.adversary, self.memory, strict, feedback, can_start_again
        )
        self.round = declare_round(seating, measures)
        self.truth, self.game = seating.truth, seating.game
        self.adversary.simulate = WhatIf(seating)
        self._drew_outside: Callable[[], bool] | None = None

    def __getitem__(self, name: str) -> Floats:
        return self.truth.slots[name].values

    def program(self) -> Program:
        """One whole round, ready to run."""
        return self.round.program()

    def reset(
        self, seeds: Sequence[int], repeats: ArrayLike, lanes: ArrayLike | None = None
    ) -> None:
        """Start the given repeats afresh, in all lanes or in those listed.

        `seeds` holds one seed, or one for each lane that is reset.
        """
        chosen = np.arange(self.lanes) if lanes is None else np.asarray(lanes)
        numbers = np.broadcast_to(np.asarray(repeats, np.int64), chosen.shape)
        for slot in self.memory.slots:
            slot.storage[..., slice(None) if lanes is None else chosen] = slot.initial
        self.truth["round"].storage[self.lanes :] = self.truth.horizon  # padding never plays
        self.seating.bridge_key.values[chosen] = stream_keys("bridge", seeds, numbers)
        for seat in (*self.seating.learners, self.adversary):
            seat.reset(stream_keys(seat.stream, seeds, numbers), chosen)

    @contextmanager
    def match(self, seed: int, repeats: Sequence[int]) -> Iterator[None]:
        """Start these repeats for a block that plays them, and then check their totals."""
        with self.seeded(seed, repeats[0]):
            self.reset([seed], repeats)
            for step in self.round.steps:
                if step.audit and repeats[0] == 0:  # the repeat that witnesses and plots show
                    step.audit.follow_match()
            yield
        self.require_possible()

    @contextmanager
    def seeded(self, seed: int, repeat: int) -> Iterator[None]:
        """Within this block, the generators that outlast a match follow one match's seed."""
        if self.learner.compiled and self.adversary.compiled:
            yield
            return
        with seeded(stream_key("global", seed, repeat), self._outside_generators()):
            self.watch()
            try:
                yield
                self.review()
            finally:
                self._drew_outside = None

    def _outside_generators(self) -> list[Any]:
        return [*self.learner.outside_generators, *self.adversary.outside_generators]

    def watch(self) -> None:
        """From now on, `review` notes in the players' profiles whether they have drawn."""
        if not (self.learner.compiled and self.adversary.compiled):
            self._drew_outside = watch(self._outside_generators())

    def review(self) -> None:
        if self._drew_outside:
            drew_outside = self._drew_outside()
            self.learner.review(drew_outside)
            self.adversary.review(drew_outside)

    def run_only(self, program: Program, playing: NDArray[np.bool_]) -> None:
        """Run a program in the lanes marked as playing, and leave the others as they are."""
        if playing.all():
            program.run()
        elif playing.any():
            resting, everything = np.flatnonzero(~playing), Snapshots(self.memory.slots)
            saved = everything.save(resting)
            self["round"][resting] = self.truth.horizon
            try:
                program.run()
            finally:
                everything.load(saved, resting)

    def weights_after_the_end(self) -> Floats | None:
        """The weights for one round past the horizon, with every expert awake.

        None unless `weigh` is a SIMD kernel: no other is run in a finished match.
        """
        program = self.round.only("weigh").program()
        if not ("weigh" in self.learner.moves and program.runs_when_finished()):
            return None
        self["awake"][:] = 1.0
        for feedback in self.seating.feedbacks:
            feedback.enter_block(-1)  # a new one
        program.run()
        return self["weights"].copy() if np.isfinite(self["weights"]).all() else None

    def is_sampled(self) -> bool:
        """Whether the learner's coins go into `loss`, so that the same sequence may give another.

        The adversary's coins do not count: they only choose the sequence.
        """
        pays_for_draws = self.game.sight == "draw" and not self.learner.player.is_one_hot(self.game)
        return pays_for_draws or self.learner.profile.may_be_random

    def loss_ranges(self) -> NDArray[np.int64]:
        """Each lane's index in LOSS_RANGES: as declared, or else as seen so far."""
        if self.game.losses == "signed" and self.adversary.losses is None:
            return self["range_seen"].astype(np.int64)
        return np.full(self.lanes, LOSS_RANGES.index(self.game.losses))

    def signed(self) -> Floats:
        """1 for each lane whose losses are not confined to [0, 1]."""
        return (self.loss_ranges() >= LOSS_RANGES.index("signed")).astype(float)

    def require_possible(self) -> None:
        """Fail the match unless each total is one that its losses could add up to."""
        rounds = self["round"] * (1 + 1e-6)
        high = _HUGE if self.game.losses == "unbounded" else rounds
        low = np.where(self.signed(), -high, 0.0)
        for name in ("loss", "realized_loss", "totals"):
            if (impossible := self[name][~((low <= self[name]) & (self[name] <= high))]).size:
                raise PlayerError(
                    f"{self.learner} against {self.adversary}: the {name} came to "
                    f"{impossible[0]:g}, which is not possible in {self['round'][0]:.0f} rounds"
                )

    def bounds(self, measure: Comparator | None = None) -> Floats:
        """Each lane's bound on `loss` or on a measure, so far; NaN where none applies."""
        seat, bounds = self.learner, np.full(self.lanes, np.nan)
        if self.game.sleepy or (self.game.sight == "draw" and self.is_sampled()):
            return bounds
        oblivious = getattr(self.adversary.original, "oblivious", False)
        if self.seating.feedbacks[0].is_late or (seat.player.bound_if_oblivious and not oblivious):
            return bounds
        final = {name: slot.typed for name, slot in seat.slots.items() if type(slot) is Slot}
        final |= {"best": self["best"], "totals": self["totals"]}
        ranges = self.loss_ranges()
        players = seat.players()
        for index, player in enumerate(players or [seat.player]):
            own = np.arange(self.lanes) == index if players else True
            for kind in np.unique(ranges[own]):
                lanes = own & (ranges == kind)
                game = replace(self.game, losses=LOSS_RANGES[kind], rounds=int(self["round"][0]))
                state = {name: values[..., lanes] for name, values in final.items()}
                try:
                    bounds[lanes] = (
                        player.measure_bound(game, measure)
                        if measure
                        else player.bounds(game, state)
                    )
                except Exception as error:
                    raise seat.raised("bound", error, index) from error
        return np.where(np.isfinite(bounds), bounds, np.nan)
