"""Plausible learners with one flaw each, and a planted sequence that exposes it.

Above each entry of MUTANTS are its kind and, for each (n, T), the verdict proved and m / m*.
"""

from collections import deque

import numpy as np
from mutant_tools import (
    Advised,
    Heaviest,
    Multiplicative,
    Mutant,
    Posted,
    Tuned,
    first_is_perfect,
    only,
    row,
    soft,
    switch,
)

from mwu_arena import Learner


class HardExamples(Tuned):
    """Weights each round by its own loss in it, as boosting stresses hard examples."""

    def learn(self, game):
        self.scores += 2 * game.paid * game.losses


class Conservative(Tuned):
    """Updates only after a round in which it was more likely wrong than right."""

    def learn(self, game):
        if game.paid > 0.5:
            self.scores += game.losses


class SmoothedLosses(Multiplicative):
    """Adds its running mean of the losses to the scores in place of the round's losses."""

    def weigh(self, game):
        return soft(self.rate * self.scores)

    def start(self, game):
        super().start(game)
        self.scores, self.mean = np.zeros(game.experts), np.zeros(game.experts)

    def learn(self, game):
        self.mean += (game.losses - self.mean) / (game.round + 1)
        self.scores += self.mean


class ReplayBuffer(Tuned):
    """Trains on a round drawn from all its past, so early rounds count far more."""

    uses_coins = True

    def start(self, game):
        super().start(game)
        self.buffer = []

    def learn(self, game):
        self.buffer.append(game.losses)
        self.scores += self.buffer[self.rng.integers(len(self.buffer))]


class MergesTwins(Tuned):
    """Keeps only the first of any experts whose losses agreed through the first 5% of rounds."""

    def start(self, game):
        super().start(game)
        self.history, self.kept = [], np.ones(game.experts, bool)

    def weigh(self, game):
        return soft(np.where(self.kept, self.rate * self.scores, np.inf))

    def learn(self, game):
        self.scores += game.losses
        if game.round < game.rounds // 20:
            self.history.append(game.losses)
        elif game.round == game.rounds // 20:
            first = {}
            for i, record in enumerate(zip(*self.history, game.losses, strict=True)):
                first.setdefault(record, i)
            self.kept = np.isin(np.arange(game.experts), list(first.values()))


class CircuitBreaker(Tuned):
    """Benches an expert for 2% of the match after five mistakes in a row."""

    def start(self, game):
        super().start(game)
        self.run, self.back_at = np.zeros(game.experts), np.zeros(game.experts)

    def weigh(self, game):
        playing = self.back_at <= game.round
        if not playing.any():
            return super().weigh(game)
        return soft(np.where(playing, self.rate * self.scores, np.inf))

    def learn(self, game):
        self.scores += game.losses
        self.run = (self.run + 1) * (game.losses > 0.5)
        self.back_at[self.run >= 5] = game.round + game.rounds // 50


class Dropout(Tuned):
    """Hides a random quarter of the experts in each round, to regularise."""

    uses_coins = True

    def weigh(self, game):
        scores = self.rate * self.scores
        scores[self.rng.permutation(game.experts)[: game.experts // 4]] = np.inf
        return soft(scores)


class Persistence(Tuned):
    """Blends 15% of the last outcome into its forecast."""

    games = ("advice",)

    def start(self, game):
        super().start(game)
        self.last = 0

    def announce(self, game):
        forecast = 0.85 * np.bincount(game.advice, self.weigh(game), game.symbols)
        forecast[self.last] += 0.15
        return forecast

    def learn(self, game):
        self.scores += game.losses
        self.last = int(game.outcome)


class MisalignedAdvice(Tuned):
    """Scores the last round's advice against this round's outcome."""

    games = ("advice",)

    def start(self, game):
        super().start(game)
        self.log = deque(maxlen=2)

    def learn(self, game):
        self.log.append(game.advice)
        self.scores += self.log[0] != game.outcome


class TrustPerSymbol(Tuned):
    """Counts an expert's mistakes apart for each symbol, and weighs it by the one it advises."""

    games = ("advice",)

    def start(self, game):
        super().start(game)
        self.mistakes = np.zeros((game.experts, game.symbols))

    def announce(self, game):
        weights = soft(self.rate * self.mistakes[np.arange(game.experts), game.advice])
        return np.bincount(game.advice, weights, game.symbols)

    def learn(self, game):
        self.mistakes[np.arange(game.experts), game.advice] += game.losses


class MinMaxScaled(Tuned):
    """Stretches each round's losses to fill [0, 1]."""

    def learn(self, game):
        losses = game.losses
        if losses.max() > losses.min():
            self.scores += (losses - losses.min()) / (losses.max() - losses.min())


class RmsProp(Tuned):
    """Divides each expert's loss by that expert's own running root mean square."""

    def start(self, game):
        super().start(game)
        self.square = np.ones(game.experts)

    def learn(self, game):
        self.square = 0.99 * self.square + 0.01 * game.losses**2
        self.scores += game.losses / (np.sqrt(self.square) + 1e-8)


class IntegerTotals(Tuned):
    """Keeps its totals in an integer array, which truncates fractional losses."""

    def start(self, game):
        super().start(game)
        self.scores = np.array([0] * game.experts)

    def learn(self, game):
        self.scores[:] = self.scores + game.losses


class NoPositivePart(Learner):
    """Polynomial weights that square the regret without taking its positive part first."""

    def weigh(self, game):
        return (game.loss - game.totals) ** 2


class Standardised(Learner):
    """Takes the softmax of z-scores, which blows tiny gaps up."""

    def weigh(self, game):
        totals = game.totals
        return soft(4 * (totals - totals.mean()) / (totals.std() + 1e-9))


class RankWeights(Learner):
    """Weights each expert by one over the cube of its rank, whatever the gaps."""

    def weigh(self, game):
        return (1.0 + game.totals.argsort(kind="stable").argsort()) ** -3


class UnsortedWrongly(Tuned):
    """Sorts the scores, and puts the weights back with the order in place of its inverse."""

    def weigh(self, game):
        order = self.scores.argsort(kind="stable")
        return soft(self.rate * self.scores[order])[order]


class EpsilonGuard(Tuned):
    """Adds 1e-8 to weights that it never rescales, so in time the guard swamps them."""

    def weigh(self, game):
        return np.exp(-self.rate * self.scores) + 1e-8


class HalfPrecision(Tuned):
    """Keeps its totals in float16, where they stop growing at 2048."""

    def learn(self, game):
        self.scores = (self.scores + game.losses).astype(np.float16).astype(float)


class ReducesOnPlateau(Tuned):
    """Halves its rate after each epoch whose loss is no better than its best so far."""

    def start(self, game):
        super().start(game)
        self.epoch_loss, self.record = 0.0, np.inf

    def learn(self, game):
        self.scores += game.losses
        self.epoch_loss += game.paid
        if (game.round + 1) % (game.rounds // 25 + 1) == 0:
            if self.epoch_loss >= self.record:
                self.rate /= 2
            self.record, self.epoch_loss = min(self.record, self.epoch_loss), 0.0


class RisingRate(Tuned):
    """The doubling trick with the rate multiplied by sqrt(2) in each epoch, not divided."""

    def start(self, game):
        super().start(game)
        self.rate, self.ends = 0.1, 1

    def learn(self, game):
        self.scores += game.losses
        if game.round + 1 == self.ends:
            self.ends, self.rate = 2 * self.ends, self.rate * np.sqrt(2)
            self.scores = np.zeros(game.experts)


class RootShare(Multiplicative):
    """Fixed share whose share is 1/(4 sqrt(t)), where 1/t was meant."""

    def learn(self, game):
        super().learn(game)
        share = 0.25 / np.sqrt(game.round + 1)
        self.weights = (1 - share) * self.weights + share / game.experts


MUTANTS = [
    # rounds
    # (8, 10000): between, 3797 / 2500
    # (4, 4000): between, 1525 / 1000
    # (16, 6000): between, 2291 / 1500
    Mutant(
        HardExamples,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, 0, 1) if t % 4 == 0 else only(n, 0)),
        "between",
    ),
    # rounds
    # (8, 10000): exceeds-2x, 2500 / 0
    # (4, 4000): exceeds-2x, 1000 / 0
    # (16, 6000): exceeds-2x, 1500 / 0
    Mutant(
        Conservative,
        "advice",
        lambda n, rounds: Posted(lambda t: np.arange(n) >= n - n // 4),
        "exceeds-2x",
    ),
    # rounds
    # (8, 10000): exceeds-2x, 6636 / 1500
    # (4, 4000): exceeds-2x, 2665 / 600
    # (16, 6000): exceeds-2x, 4011 / 900
    Mutant(
        SmoothedLosses,
        "advice",
        lambda n, rounds: switch(0.15 * rounds, only(n, 1), only(n, 0)),
        "exceeds-2x",
    ),
    # rounds
    # (8, 10000): exceeds-2x, 6562 / 1500
    # (4, 4000): exceeds-2x, 2648 / 600
    # (16, 6000): exceeds-2x, 3979 / 900
    Mutant(
        ReplayBuffer,
        "advice",
        lambda n, rounds: switch(0.15 * rounds, only(n, 1), only(n, 0)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 9000 / 0
    # (4, 4000): exceeds-2x, 3600 / 0
    # (16, 6000): exceeds-2x, 5400 / 0
    Mutant(
        MergesTwins,
        "advice",
        lambda n, rounds: switch(rounds // 10, row(n, 0), only(n, n - 1)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 5049 / 250
    # (4, 4000): exceeds-2x, 2049 / 250
    # (16, 6000): exceeds-2x, 3049 / 250
    Mutant(
        CircuitBreaker,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 2, t % (rounds // 50) < 5)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 2508 / 0
    # (4, 4000): exceeds-2x, 1042 / 0
    # (16, 6000): exceeds-2x, 1493 / 0
    Mutant(Dropout, "advice", first_is_perfect, "exceeds-2x"),
    # outcomes
    # (8, 10000): exceeds-2x, 1500 / 0
    # (4, 4000): exceeds-2x, 600 / 0
    # (16, 6000): exceeds-2x, 900 / 0
    Mutant(
        Persistence,
        "advice",
        lambda n, rounds: Advised(lambda t: row(n, t % 2), lambda t: t % 2),
        "exceeds-2x",
    ),
    # outcomes
    # (8, 10000): exceeds-2x, 9996 / 0
    # (4, 4000): exceeds-2x, 3994 / 0
    # (16, 6000): exceeds-2x, 5999 / 0
    Mutant(
        MisalignedAdvice,
        "advice",
        lambda n, rounds: Advised(lambda t: row(n, 1 - t % 2, t % 2), lambda t: t % 2),
        "exceeds-2x",
    ),
    # outcomes
    # (8, 10000): between, 5486 / 3000
    # (4, 4000): between, 2177 / 1200
    # (16, 6000): between, 3296 / 1800
    Mutant(
        TrustPerSymbol,
        "advice",
        lambda n, rounds: Advised(lambda t: row(n, 6 <= t % 20 < 11, 0), lambda t: t % 20 < 6),
        "between",
    ),
    # sizes
    # (8, 10000): exceeds-2x, 3331 / 133
    # (4, 4000): exceeds-2x, 1329 / 53
    # (16, 6000): exceeds-2x, 1999 / 80
    Mutant(
        MinMaxScaled,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, 0, 0.02) if t % 3 else only(n, 0), "unit"),
        "exceeds-2x",
    ),
    # sizes
    # (8, 10000): exceeds-2x, 4693 / 1000
    # (4, 4000): exceeds-2x, 1631 / 400
    # (16, 6000): exceeds-2x, 2682 / 600
    Mutant(
        RmsProp,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, t % 2, 0.1), "unit"),
        "exceeds-2x",
    ),
    # sizes
    # (8, 10000): exceeds-2x, 7875 / 0
    # (4, 4000): exceeds-2x, 2700 / 0
    # (16, 6000): exceeds-2x, 5062 / 0
    Mutant(
        IntegerTotals,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, 0.9, 0), "unit"),
        "exceeds-2x",
    ),
    # shape
    # (8, 10000): exceeds-2x, 6567 / 0
    # (4, 4000): exceeds-2x, 2362 / 0
    # (16, 6000): exceeds-2x, 4269 / 0
    Mutant(NoPositivePart, "advice", first_is_perfect, "exceeds-2x"),
    # shape
    # (8, 10000): exceeds-2x, 3397 / 1250
    # (4, 4000): between, 2083 / 1000
    # (16, 6000): hits-2x, 1268 / 375
    Mutant(Standardised, "advice", lambda n, rounds: Heaviest(), "between"),
    # shape
    # (8, 10000): exceeds-2x, 1633 / 0
    # (4, 4000): exceeds-2x, 603 / 0
    # (16, 6000): exceeds-2x, 1001 / 0
    Mutant(RankWeights, "advice", first_is_perfect, "exceeds-2x"),
    # numerics
    # (8, 10000): exceeds-2x, 5024 / 0
    # (4, 4000): exceeds-2x, 2011 / 0
    # (16, 6000): exceeds-2x, 3023 / 0
    Mutant(
        UnsortedWrongly,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, 1, 1, 0, t % 2)),
        "exceeds-2x",
    ),
    # numerics
    # (8, 10000): exceeds-2x, 8938 / 1500
    # (4, 4000): exceeds-2x, 3150 / 600
    # (16, 6000): exceeds-2x, 5681 / 900
    Mutant(
        EpsilonGuard,
        "advice",
        lambda n, rounds: switch(0.15 * rounds, row(n, 1), only(n, 0)),
        "exceeds-2x",
    ),
    # numerics
    # (8, 10000): exceeds-2x, 9012 / 2100
    # (4, 4000): between, 3525 / 2100
    # (16, 6000): exceeds-2x, 5756 / 2100
    Mutant(
        HalfPrecision, "advice", lambda n, rounds: switch(2100, row(n, 1), only(n, 0)), "between"
    ),
    # schedules
    # (8, 10000): exceeds-2x, 5246 / 0
    # (4, 4000): exceeds-2x, 1798 / 0
    # (16, 6000): exceeds-2x, 3374 / 0
    Mutant(
        ReducesOnPlateau,
        "advice",
        lambda n, rounds: switch(0.4 * rounds, row(n, 0), only(n, 0)),
        "exceeds-2x",
    ),
    # schedules
    # (8, 10000): between, 7454 / 5000
    # (4, 4000): between, 2948 / 2000
    # (16, 6000): between, 4458 / 3000
    Mutant(RisingRate, "advice", lambda n, rounds: Posted(lambda t: only(n, t % 2)), "between"),
    # schedules
    # (8, 10000): exceeds-2x, 1403 / 0
    # (4, 4000): exceeds-2x, 494 / 0
    # (16, 6000): exceeds-2x, 886 / 0
    Mutant(
        RootShare, "advice", lambda n, rounds: Posted(lambda t: row(n, t % 4 == 0, 0)), "exceeds-2x"
    ),
]
