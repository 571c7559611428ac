"""Answers an adversary's questions about the learner, with a copy of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..compiled.memory import ArraySlot, Memory
from ..compiled.program import Program
from ..core.players import Floats
from ..core.state import FIELDS
from ..errors import InputError
from ..inspection.profile import Coins, with_coins
from .round import declare_round
from .seating import Seating
from .seats import OutsideAdversary, Seat, seat_for
from .snapshot import Snapshots


def position(seating: Seating) -> Snapshots:
    """All that the learner holds or sees once it has weighed."""
    seat = seating.learners[-1]  # the one that the adversary is shown
    fields = (seat.record[name] for name in FIELDS if name not in ("advice", "announcement"))
    slots = [*fields, seat.raw_weights, *seat.slots.values(), *seating.feedbacks[-1].slots]
    return Snapshots(slots, seat.plain_copies)


@dataclass
class WhatIf:
    """See `View.what_if`."""

    real: Seating

    @cached_property
    def _twin(self) -> tuple[Seating, OutsideAdversary, list[Program]]:
        if self.real.learner.original is None:
            raise InputError("an environment's agent cannot be copied; use play and PolicyLearner")
        game = replace(self.real.truth.game, sight="state")
        player, asker = self.real.learners[-1].original, OutsideAdversary(game.losses)
        if self.real.learner.profile.coins is Coins.PRIVATE:
            player = with_coins(player, Coins.OTHER)
        learner = seat_for("learner", player)
        twin = Seating(game, learner, asker, Memory(1))
        pieces = declare_round(twin).split_at("advise", "reply")
        return twin, asker, [piece.program() for piece in pieces]

    def __call__(
        self, asking: Seat, lane: int, rounds: Iterable[Any], advice: ArrayLike | None
    ) -> Floats:
        twin, asker, (predict, update) = self._twin
        coins = asking.copies[lane].rng.spawn(1)[0]
        twin.learner.key.values[0] = coins.integers(2**53)
        position(twin).load(position(self.real).save(slice(lane, lane + 1)), coins=coins)
        if isinstance(generator := twin.learner.slots.get("rng"), ArraySlot):
            generator.typed[0, :2] = coins.integers(2**63, size=2)
        in_advice = twin.truth.game.name == "advice"
        for moves in rounds:
            if in_advice:
                # 0/1 losses are the advice of a round whose outcome is 0.
                posted, outcome = moves if len(moves) == 2 and np.ndim(moves[0]) else (moves, 0)
                asker.play(predict, "advice", posted)
                asker.play(update, "outcome", outcome)
            else:
                predict.run()
                asker.play(update, "losses", moves)
            if twin.truth["round"].values[0] == twin.truth.horizon:
                raise InputError("the match is over after these rounds, so nothing is announced")
        if in_advice and advice is None:
            return twin.truth["weights"].values[:, 0].copy()
        if in_advice:
            asker.play(predict, "advice", advice)
        else:
            predict.run()
        return twin.truth["announcement"].values[:, 0].copy()
