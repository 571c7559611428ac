"""Learners whose weights are all 0 or 1."""

import numpy as np

from ..core.game import Game
from ..core.players import Learner
from ..core.view import View
from ..kernels import Column, anywhere, largest, simd, where
from .common import ASSADI, MADRY


class Majority(Learner):
    """Follow the plurality of all experts, whatever their record.

    No bound: it can be wrong in every round while one expert is always right.
    """

    name = "majority"
    source = f"{MADRY}, section 3"
    decide = "vote"
    scale_free = memoryless = symmetric = True

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = 1.0


class FollowTheLeader(Learner):
    """Weigh the experts with the least total loss equally, and the others not at all.

    No bound: experts that take turns to lose give it regret linear in T.
    """

    name = "follow-the-leader"
    source = "folklore"
    scale_free = memoryless = symmetric = True

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = game.totals[i] == game.lead


class Halving(Learner):
    """Follow the plurality of the experts that have never lost, or of all when none is left.

    Bound, for a vote in `advice` while some expert is perfect: floor(log2 n) mistakes. Tight.
    """

    name = "halving"
    source = f"{ASSADI}, Algorithm 1"
    decide = "vote"
    scale_free = symmetric = True
    restarts = False

    def start(self, game: Game) -> None:
        self.trusted = np.ones(game.experts)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        for i in range(game.experts):
            weights[i] = self.trusted[i]

    @simd
    def learn(self, game: View) -> None:
        for i in range(game.experts):
            self.trusted[i] = where(game.losses[i] > 0.0, 0.0, self.trusted[i])
        if self.restarts:
            nobody = largest(self.trusted) == 0.0
            if anywhere(nobody):
                for i in range(game.experts):
                    self.trusted[i] = where(nobody, 1.0, self.trusted[i])

    def bound(self, game: Game, best: float) -> float | None:
        if game.name != "advice" or self.decide != "vote" or (best > 0 and not self.restarts):
            return None
        halvings = game.experts.bit_length() - 1
        return best * (halvings + 1) + halvings

    def ratio_bound(self, game: Game) -> float | None:
        bounded = self.restarts and game.name == "advice" and self.decide == "vote"
        return game.experts.bit_length() if bounded else None


class HalvingRestart(Halving):
    """Halving, but trust every expert again when none is left.

    Bound, for a vote in `advice`: m*(floor(log2 n) + 1) + floor(log2 n) mistakes. Tight. The
    source's (m* + 1) ceil(log2 n) forgets the mistake that empties the set.
    """

    name = "halving-restart"
    source = f"{ASSADI}, Algorithm 2"
    restarts = True
