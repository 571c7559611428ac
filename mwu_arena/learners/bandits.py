"""Learners that use only their own draw and its loss, and so can play under bandit feedback."""

import math

import numpy as np

from ..core.game import Game
from ..core.parameters import Positive
from ..core.players import Decide, Learner
from ..core.view import View
from ..kernels import Column, anywhere, at, first, log, maximum, one_hot, simd, smallest, where
from .common import least, log_experts, soft_min

_NEWTON_STEPS = 50  # only a safeguard: the steps converge quadratically, and stop when they have


class Estimating(Learner):
    """`estimates` sums l / (p + `offset`) over the rounds in which an expert was drawn."""

    games = ("losses",)
    uses_coins = bound_in_mean = bound_if_oblivious = True

    def start(self, game: Game) -> None:
        self.estimates, self.offset = np.zeros(game.experts), 0.0

    @simd
    def learn(self, game: View) -> None:
        estimate = game.suffered / (at(game.weights, game.draw) + self.offset)
        for i in range(game.experts):
            self.estimates[i] += where(game.draw == i, estimate, 0.0)

    def regret_bound(self, game: Game) -> float:
        raise NotImplementedError

    def bound(self, game: Game, best: float) -> float | None:
        applies = self.decide == "sample" and game.losses_within("unit")
        return best + self.regret_bound(game) if applies else None


class Exp3(Estimating):
    """p ~ exp(-eta E), where E sums l / p over the rounds in which the expert was drawn.

    Unless given, eta = sqrt(2 ln n / (n T)). For losses in [0, 1] that are fixed beforehand, the
    mean regret is at most ln n / eta + eta n T / 2, which is sqrt(2 n T ln n) when tuned.
    """

    name = "exp3"
    source = "Auer, Cesa-Bianchi, Freund and Schapire (2002)"
    needs_rounds = True
    eta: Positive | None = None

    def start(self, game: Game) -> None:
        super().start(game)
        self.rate = self.eta or math.sqrt(2 * log_experts(game) / (game.experts * game.horizon))

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        soft_min(self.estimates, least(game, self.estimates), self.rate, weights)

    def regret_bound(self, game: Game) -> float:
        return math.log(game.experts) / self.rate + self.rate * game.experts * game.horizon / 2


class Exp3IX(Exp3):
    """Exp3 with the estimates l / (p + eta / 2), which stay small.

    Unless given, eta = sqrt(2 ln n / (n T)). For losses in [0, 1] and any adversary, the mean
    regret is at most 2 ln n / eta + eta n T, which is 2 sqrt(2 n T ln n) when tuned.
    """

    name = "exp3-ix"
    source = "Neu (2015)"
    bound_if_oblivious = False

    def start(self, game: Game) -> None:
        super().start(game)
        self.offset = self.rate / 2

    def regret_bound(self, game: Game) -> float:
        # Half is Exp3's. The bias adds eta n T / 2, and since exp(eta (E - L)) has mean at most 1
        # for each expert, the largest E - L has mean at most ln n / eta.
        return 2 * super().regret_bound(game)


class TsallisInf(Estimating):
    """p = 4 / (eta (E - x))**2 with eta = 2 / sqrt(t), where x normalises and E is as in Exp3.

    For losses in [0, 1] that are fixed beforehand, the mean regret is at most 4 sqrt(n T).
    """

    name = "tsallis-inf"
    source = "Zimmert and Seldin (2021)"

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        # Newton's method on sum(p)**-0.5, which is concave in -x, rises to 1 from any start below.
        t, lowest = game.round + 1.0, smallest(self.estimates)
        distance = math.sqrt(t)  # from x to the least estimate
        for _ in range(_NEWTON_STEPS):
            mass = slope = 0.0
            for i in range(game.experts):
                inverse = 1.0 / (self.estimates[i] - lowest + distance)
                weights[i] = t * inverse * inverse
                mass += weights[i]
                slope += weights[i] * inverse
            too_heavy = mass > 1.0 + 1e-12
            if not anywhere(too_heavy):
                break
            distance += where(too_heavy, mass * (math.sqrt(mass) - 1.0) / slope, 0.0)

    def regret_bound(self, game: Game) -> float:
        return 4 * math.sqrt(game.experts * game.horizon)


class UCB(Learner):
    """Follows the least mean loss minus sqrt(2 ln t / pulls), after trying each expert once.

    It is for random losses, and has no bound here: an adversary makes it lose in every round.
    """

    name = "ucb"
    source = "Auer, Cesa-Bianchi and Fischer (2002)"
    games = ("losses",)
    decide: Decide = "vote"

    def start(self, game: Game) -> None:
        self.pulls, self.sums = np.zeros(game.experts), np.zeros(game.experts)

    @simd
    def weigh(self, game: View, weights: Column) -> None:
        twice_log = 2.0 * log(game.round + 1.0)
        for i in range(game.experts):
            pulls = maximum(self.pulls[i], 1.0)
            index = self.sums[i] / pulls - math.sqrt(twice_log / pulls)
            index = where(self.pulls[i] == 0.0, -math.inf, index)
            weights[i] = where(game.awake[i] == 1.0, index, math.inf)
        one_hot(first(weights, smallest(weights)), weights)

    @simd
    def learn(self, game: View) -> None:
        for i in range(game.experts):
            self.pulls[i] += where(game.draw == i, 1.0, 0.0)
            self.sums[i] += where(game.draw == i, game.suffered, 0.0)
