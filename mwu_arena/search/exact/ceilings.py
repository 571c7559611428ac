"""Theorems on when the total of an expert beyond the budget stops mattering to a learner."""

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from ...engine.snapshot import Snapshot
from ...learners.binomial import BinomialWeights
from ...learners.counting import FollowTheLeader
from ...learners.polynomial import MLPoly, RegretMatching
from ...learners.potentials import AdaNormalHedge
from .expansion import Expander
from .target import SearchTarget

_TAIL = 1e-13  # what is left of a geometric series when it is cut off: below the printed digits


@dataclass(frozen=True)
class Ceiling:
    """A total at which a graph holds an expert, and that changes nothing for the learner."""

    total: float
    negligible: float = sys.float_info.min
    """A round that costs no more counts as free. By default, what underflow leaves behind."""

    def hold(self, expander: Expander, states: Snapshot) -> None:
        totals = expander.totals(states)
        np.minimum(totals, self.total, out=totals)

    def raised(self, most: float, replays: bool) -> "Ceiling | None":
        """A higher one, if this one was too low for the `most` loss in its graph to be true."""
        return None


class ExponentialCeiling(Ceiling):
    """For weights exp(-rate * score), where all at the ceiling are far lighter than the leader.

    An expert that is held weighs no less than in truth, and can be wrong in every round. So the
    graph's value is an upper bound, and it is the true one if its path replays to it.
    """

    def hold(self, expander: Expander, states: Snapshot) -> None:
        super().hold(expander, states)
        if (scores := expander.scores(states)) is not None:
            np.minimum(scores, self.total, out=scores)

    def raised(self, most: float, replays: bool) -> Ceiling | None:
        return None if replays else replace(self, total=2 * self.total)


@dataclass(frozen=True)
class RegretCeiling(Ceiling):
    """For a learner that gives no weight to an expert whose total is 1 or more above its own loss.

    An expert that far above the graph's value has lost its weight for good.
    """

    sums: tuple[str, ...] = ()
    """What else the learner keeps for each expert, and uses only for that expert's weight."""

    def hold(self, expander: Expander, states: Snapshot) -> None:
        super().hold(expander, states)
        held = expander.totals(states) == self.total
        expander.own(states, "regrets")[held] = -self.total
        for name in self.sums:
            expander.own(states, name)[held] = 0.0

    def raised(self, most: float, replays: bool) -> Ceiling | None:
        return None if self.total >= most + 1 else replace(self, total=math.ceil(most) + 1)


def proven_ceiling(target: SearchTarget, budget: int) -> Ceiling | None:
    """For a built-in learner whose weights follow the totals."""
    seat = target.stepper(1).arena.learner
    player = seat.player
    if not seat.trusted:
        return None
    if isinstance(player, FollowTheLeader):  # an expert beyond the budget never leads again
        return Ceiling(budget + 1)
    if isinstance(player, BinomialWeights):  # its limit is at most m* plus its own budget
        return Ceiling(budget + player.budget + 1)
    if not seat.votes:  # so its regrets are its loss less the totals
        if isinstance(player, RegretMatching) and not player.plus:
            return RegretCeiling(budget + 2)
        if isinstance(player, MLPoly):
            return RegretCeiling(budget + 2, sums=("squares",))
        if isinstance(player, AdaNormalHedge):
            return RegretCeiling(budget + 2, sums=("sizes",))
    if not (player.decay() and target.findings.has_read("totals")):
        return None
    # The leader's score is at most budget + 1. All at the ceiling have less than `share` of its
    # weight: too little to win a vote, or else to cost more than the tail of a geometric series.
    share = 1.0 if seat.votes else max(_TAIL * -math.expm1(-player.rate), sys.float_info.min)
    depth = (math.log(target.game.experts) - math.log(share)) / player.rate
    return ExponentialCeiling(budget + 2 + float(np.ceil(depth)), 0.0 if seat.votes else share)
