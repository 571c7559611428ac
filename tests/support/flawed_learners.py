"""Plausible learners, each with a flaw that a simple sequence exposes. `Tuned` is plain Hedge."""

import numpy as np

from mwu_arena import Learner


def soft(scores, rate):
    return np.exp(-rate * (scores - scores.min()))


class Tuned(Learner):
    def start(self, game):
        self.rate = np.sqrt(8 * np.log(game.experts) / game.rounds)
        self.scores = np.zeros(game.experts)
        self.live = np.ones(game.experts, bool)

    def weigh(self, game):
        return soft(np.where(self.live, self.scores, np.inf), self.rate)

    def learn(self, game):
        self.scores += game.losses


class Eliminate(Tuned):
    """Drops an expert for good once it trails by 3 sqrt(T)."""

    def learn(self, game):
        self.scores += game.losses
        self.live &= self.scores - self.scores[self.live].min() < 3 * np.sqrt(game.rounds)


class EvenRounds(Tuned):
    """Learns from every other round, to save time."""

    def learn(self, game):
        if game.round % 2 == 0:
            self.scores += game.losses


class BoldWhenEasy(Tuned):
    """Raises its rate for good after 1000 rounds in a row in which it lost almost nothing."""

    def start(self, game):
        super().start(game)
        self.calm = 0

    def learn(self, game):
        self.scores += game.losses
        self.calm = self.calm + 1 if game.paid < 0.01 else 0
        if self.calm == 1000:
            self.rate = 3.0


class Trend(Tuned):
    """Hedge that counts the last 150 rounds three times."""

    def start(self, game):
        super().start(game)
        self.recent = np.zeros((150, game.experts))

    def weigh(self, game):
        return soft(self.scores + 2 * self.recent.sum(axis=0), self.rate)

    def learn(self, game):
        self.scores += game.losses
        self.recent[game.round % 150] = game.losses


class FadingRate(Tuned):
    """Multiplies by exp(-l/sqrt(t)): the falling rate applied to each step, not to the total."""

    def weigh(self, game):
        return soft(self.scores, 1.0)

    def learn(self, game):
        self.scores += game.losses * np.sqrt(4 * np.log(game.experts) / (game.round + 1))


class Gumbel(Tuned):
    """Follow the perturbed leader, with fresh noise in each round."""

    uses_coins = True

    def weigh(self, game):
        noisy = self.rng.gumbel(size=game.experts) - self.rate * self.scores
        return noisy == noisy.max()


class Window(Tuned):
    """Remembers only the last 2000 rounds."""

    def start(self, game):
        super().start(game)
        self.past = np.zeros((2000, game.experts))

    def learn(self, game):
        self.scores += game.losses - self.past[game.round % 2000]
        self.past[game.round % 2000] = game.losses


class Discounted(Tuned):
    """Lets old losses fade."""

    def learn(self, game):
        self.scores = 0.998 * self.scores + game.losses


class Commits(Tuned):
    """Follows one expert for good once it has 99.9% of the weight."""

    def learn(self, game):
        self.scores += game.losses
        weights = soft(self.scores, self.rate)
        if self.live.all() and weights.max() > 0.999 * weights.sum():
            self.live = weights == weights.max()


class Lazy(Tuned):
    """Refreshes its weights every 200 rounds."""

    def weigh(self, game):
        if game.round % 200 == 0:
            self.weights = soft(self.scores, self.rate)
        return self.weights


class Explores(Tuned):
    """Keeps 5% of its weight uniform."""

    def weigh(self, game):
        weights = soft(self.scores, self.rate)
        return 0.95 * weights / weights.sum() + 0.05 / game.experts


class SinglePrecision(Tuned):
    """Multiplies float32 weights, which underflow for good."""

    def start(self, game):
        super().start(game)
        self.weights = np.ones(game.experts, np.float32)

    def weigh(self, game):
        return self.weights

    def learn(self, game):
        self.weights *= np.exp(-self.rate * game.losses).astype(np.float32)
        self.weights[self.weights < 1e-37] = 0
        self.weights /= self.weights.sum()


class TopThree(Tuned):
    """Spends no weight on any but the three leaders."""

    def weigh(self, game):
        kept = self.scores.argsort(kind="stable").argsort() < 3
        return soft(self.scores, 8 * self.rate) * kept


class Restarts(Tuned):
    """Starts afresh every 250 rounds."""

    def learn(self, game):
        self.scores = (self.scores + game.losses) * (game.round % 250 != 249)


class Streaks(Tuned):
    """Copies an expert that has been right 30 times running, until it errs 5 times."""

    def start(self, game):
        super().start(game)
        self.streaks, self.idol, self.patience = np.zeros(game.experts), 0, 0

    def weigh(self, game):
        return np.arange(game.experts) == self.idol if self.patience > 0 else super().weigh(game)

    def learn(self, game):
        self.scores += game.losses
        self.streaks = (self.streaks + 1) * (game.losses == 0)
        self.patience -= game.losses[self.idol]
        if self.streaks.max() >= 30:
            self.idol, self.patience = self.streaks.argmax(), 5


class LateSprint(Tuned):
    """Follows the leader in the last fifth of the match."""

    def weigh(self, game):
        return soft(self.scores, self.rate if game.round < 0.8 * game.rounds else 50.0)


LISTED_REGRETS = {
    Eliminate: 9751 - 300,
    EvenRounds: 5043 - 200,
    BoldWhenEasy: 6439 - 4432,
    Trend: 6903 - 5000,
    FadingRate: 7357 - 2500,
}
MORE = [Window, Discounted, Commits, Lazy, Explores, SinglePrecision, TopThree, Restarts]
MORE += [Streaks, LateSprint]
