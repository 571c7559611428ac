"""Learners with a flaw that no book of patterns lists, for n = 8 and T = 10000."""

import numpy as np
from flawed_learners import Tuned, soft

from mwu_arena import Learner


class Gauss(Learner):
    """A bell curve in place of the exponential."""

    def weigh(self, game):
        return np.exp(-(((game.totals - game.best) / 35) ** 2))


class Undersample(Tuned):
    """Skips a round whose outcome already makes up over 60% of those that it learnt from."""

    games = ("advice",)

    def start(self, game):
        super().start(game)
        self.seen = np.ones(game.symbols)

    def learn(self, game):
        if self.seen[game.outcome] <= 0.6 * self.seen.sum() + 10:
            self.seen[game.outcome] += 1
            self.scores += game.losses


class RoundedLoss(Tuned):
    """Keeps each loss to one decimal."""

    def learn(self, game):
        self.scores += np.round(game.losses, 1)


class Holdout(Tuned):
    """Keeps every tenth round for validation."""

    def learn(self, game):
        if game.round % 10 != 9:
            self.scores += game.losses


class Subsampled(Tuned):
    """Learns from every third round, and counts it three times."""

    def learn(self, game):
        if game.round % 3 == 0:
            self.scores += 3 * game.losses


class Bracket(Tuned):
    """Hedge within the pairs (0, 1), (2, 3), ..., and over the pairs' mean losses."""

    def weigh(self, game):
        index = np.arange(game.experts)
        own, partners = self.scores, self.scores[np.minimum(index ^ 1, game.experts - 1)]
        within = 1 / (1 + np.exp(np.clip(self.rate * (own - partners), -500, 500)))
        return soft((own + partners) / 2, self.rate) * within


# The verdict and the regret that a sequence made by hand, or a search of teams, shows.
KNOWN = {
    Gauss: ("between", 590),
    Undersample: ("exceeds-2x", 5956),
    RoundedLoss: ("between", 857),
    Holdout: ("exceeds-2x", 934),
    Subsampled: ("exceeds-2x", 6579),
    Bracket: ("exceeds-2x", 3960),
}
