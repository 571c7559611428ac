"""Plausible learners with one flaw each, and a planted sequence that exposes it.

Above each entry of MUTANTS are its kind and, for each (n, T), the verdict proved and m / m*.
"""

import numpy as np
from mutant_tools import (
    Advised,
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

from mwu_arena import Adversary, Learner


class DropsOutliers(Tuned):
    """Takes a round in which over 70% of the experts err for label noise, and drops it."""

    def learn(self, game):
        if game.losses.mean() <= 0.7:
            self.scores += game.losses


class EarlyStopping(Multiplicative):
    """Stops training once its weights have hardly moved between two checkpoints."""

    def start(self, game):
        super().start(game)
        self.checkpoint, self.converged = self.weights.copy(), False

    def learn(self, game):
        if self.converged:
            return
        super().learn(game)
        if (game.round + 1) % (game.rounds // 40 + 1) == 0:
            self.converged = bool(np.abs(self.weights - self.checkpoint).max() < 1e-4)
            self.checkpoint = self.weights.copy()


class BatchOverwritten(Tuned):
    """Sums a minibatch of 16 with = in place of +=, so only its last round counts."""

    def learn(self, game):
        self.batch = game.losses
        if (game.round + 1) % 16 == 0:
            self.scores += 16 * self.batch


class SkipsRepeats(Tuned):
    """Takes a row of losses that equals the one before for a duplicate, and drops it."""

    def start(self, game):
        super().start(game)
        self.previous = None

    def learn(self, game):
        losses = game.losses.tolist()
        if losses != self.previous:
            self.scores += game.losses
        self.previous = losses


class RewardsActiveOnly(Tuned):
    """Saves work by crediting right answers only to experts with a weight above 1e-4."""

    def learn(self, game):
        self.scores -= (1 - game.losses) * (self.weigh(game) > 1e-4)


class LastNeverCharged(Tuned):
    """Its update loop stops one short, so the last expert is never charged."""

    def learn(self, game):
        losses = game.losses
        for i in range(game.experts - 1):
            self.scores[i] += losses[i]


class KeyedByScore(Tuned):
    """Keeps the experts in a dict keyed by score, so of tied experts only the last has weight."""

    def weigh(self, game):
        by_score = {score: i for i, score in enumerate(self.scores.tolist())}
        weights = np.zeros(game.experts)
        weights[list(by_score.values())] = soft(self.rate * np.array(list(by_score)))
        return weights


class ClassBalanced(Tuned):
    """Weights each mistake by the inverse frequency of the outcome."""

    games = ("advice",)

    def start(self, game):
        super().start(game)
        self.counts = dict.fromkeys(range(game.symbols), 1)

    def learn(self, game):
        self.counts[int(game.outcome)] += 1
        share = self.counts[int(game.outcome)] / sum(self.counts.values())
        self.scores += game.losses / (game.symbols * share)


class FalsyOutcome(Tuned):
    """Tests `if outcome` where `is not None` was meant, so outcome 0 teaches it nothing."""

    games = ("advice",)

    def learn(self, game):
        if game.outcome:
            self.scores += game.advice != game.outcome


class Decisive(Tuned):
    """Announces a symbol for certain once it has 65% of the weight."""

    games = ("advice",)

    def announce(self, game):
        forecast = np.bincount(game.advice, self.weigh(game), game.symbols)
        return 1.0 * (forecast >= 0.65) if forecast.max() >= 0.65 else forecast


class UpsetsCertainty(Adversary):
    """Two even camps; 0 comes true unless the learner is sure of it."""

    def advise(self, game):
        return np.arange(game.experts) % 2

    def reveal(self, game):
        return int(game.announcement[0] > 0.99)


class ClippedGradient(Multiplicative):
    """Clips each loss at 0.2, to be robust to outliers."""

    def learn(self, game):
        self.weights = self.weights * (1 - 2 * self.rate * np.clip(game.losses, -0.2, 0.2))
        self.weights /= self.weights.sum()


class IgnoresGains(Tuned):
    """Updates only the experts whose loss is positive, so gains count for nothing."""

    def learn(self, game):
        for i, loss in enumerate(game.losses):
            if loss > 0:
                self.scores[i] += loss


class SquaredLoss(Tuned):
    """Squares what is already a loss."""

    def learn(self, game):
        self.scores += game.losses**2


class Sigmoid(Tuned):
    """Uses a sigmoid of the gap to the mean, so all who beat the mean weigh the same."""

    def weigh(self, game):
        return 1 - np.tanh(self.rate * (self.scores - self.scores.mean()) / 2)


class InversePower(Learner):
    """Polynomial weights on the total loss, not on the regret."""

    def weigh(self, game):
        return ((1 + game.best) / (1 + game.totals)) ** (2 * np.log(game.experts))


class ClipAndRescale(Multiplicative):
    """Gradient descent that clips and rescales in place of projecting onto the simplex."""

    def learn(self, game):
        step = np.sqrt(2 / (game.experts * game.rounds))
        self.weights = np.maximum(self.weights - step * game.losses, 0)
        self.weights /= self.weights.sum()


class HalvesCounts(Tuned):
    """Halves all counts when one passes sqrt(T), so a bad expert shortens its memory."""

    def learn(self, game):
        self.scores += game.losses
        if self.scores.max() > np.sqrt(game.rounds):
            self.scores /= 2


class ByteCounters(Tuned):
    """Keeps the gaps to the leader in int8, where they wrap round."""

    def start(self, game):
        super().start(game)
        self.scores = np.zeros(game.experts, np.int8)

    def learn(self, game):
        self.scores += (game.losses > 0.5).astype(np.int8)
        self.scores -= max(self.scores.min(), 0)


class WholePercentages(Multiplicative):
    """Stores its weights rounded to two decimals, which swallows small updates."""

    def learn(self, game):
        super().learn(game)
        self.weights = np.array([round(weight, 2) for weight in self.weights.tolist()])


class AddsTwo(Tuned):
    """The doubling trick with `length += 2` in place of `length *= 2`."""

    def start(self, game):
        super().start(game)
        self.length = self.left = 2

    def weigh(self, game):
        return soft(np.sqrt(8 * np.log(game.experts) / self.length) * self.scores)

    def learn(self, game):
        self.scores += game.losses
        self.left -= 1
        if self.left == 0:
            self.length += 2
            self.left, self.scores = self.length, np.zeros(game.experts)


class CosineAnnealed(Tuned):
    """Anneals its rate to zero along a cosine."""

    def weigh(self, game):
        return soft(self.rate * (1 + np.cos(np.pi * game.round / game.rounds)) / 2 * self.scores)


class MissingRoot(Learner):
    """Anytime Hedge whose rate falls as 1/t, not as 1/sqrt(t)."""

    def weigh(self, game):
        return soft(np.sqrt(8 * np.log(game.experts)) / (game.round + 1) * game.totals)


MUTANTS = [
    # rounds
    # (8, 10000): exceeds-2x, 8750 / 0
    # (4, 4000): exceeds-2x, 3000 / 0
    # (16, 6000): exceeds-2x, 5625 / 0
    Mutant(DropsOutliers, "advice", first_is_perfect, "exceeds-2x"),
    # rounds
    # (8, 10000): exceeds-2x, 8312 / 0
    # (4, 4000): exceeds-2x, 2850 / 0
    # (16, 6000): exceeds-2x, 5344 / 0
    Mutant(
        EarlyStopping,
        "advice",
        lambda n, rounds: switch(rounds // 20, row(n, 0), only(n, 0)),
        "exceeds-2x",
    ),
    # rounds
    # (8, 10000): exceeds-2x, 9371 / 625
    # (4, 4000): exceeds-2x, 3742 / 250
    # (16, 6000): exceeds-2x, 5625 / 375
    Mutant(
        BatchOverwritten,
        "advice",
        lambda n, rounds: Posted(lambda t: only(n, 1) if t % 16 == 15 else only(n, 0)),
        "exceeds-2x",
    ),
    # rounds
    # (8, 10000): exceeds-2x, 8477 / 1500
    # (4, 4000): exceeds-2x, 3356 / 600
    # (16, 6000): exceeds-2x, 5092 / 900
    Mutant(
        SkipsRepeats,
        "advice",
        lambda n, rounds: Posted(lambda t: only(n, 0) if t % 20 < 17 else row(n, 0, 1, t % 2)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 9051 / 1000
    # (4, 4000): exceeds-2x, 3627 / 400
    # (16, 6000): exceeds-2x, 5446 / 600
    Mutant(
        RewardsActiveOnly,
        "advice",
        lambda n, rounds: switch(rounds // 10, only(n, 1), only(n, 0)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 9545 / 1000
    # (4, 4000): exceeds-2x, 3766 / 400
    # (16, 6000): exceeds-2x, 5594 / 600
    Mutant(
        LastNeverCharged,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 10 == 0, last=1)),
        "exceeds-2x",
    ),
    # experts
    # (8, 10000): exceeds-2x, 5714 / 1250
    # (4, 4000): exceeds-2x, 2539 / 1000
    # (16, 6000): exceeds-2x, 3273 / 375
    Mutant(
        KeyedByScore,
        "advice",
        lambda n, rounds: Posted(lambda t: np.arange(n) == n - 1 - t % n),
        "exceeds-2x",
    ),
    # outcomes
    # (8, 10000): exceeds-2x, 5980 / 1000
    # (4, 4000): exceeds-2x, 2365 / 400
    # (16, 6000): exceeds-2x, 3592 / 600
    Mutant(
        ClassBalanced,
        "advice",
        lambda n, rounds: Advised(lambda t: row(n, t % 10 < 7, 0), lambda t: t % 10 == 0),
        "exceeds-2x",
    ),
    # outcomes
    # (8, 10000): exceeds-2x, 8750 / 0
    # (4, 4000): exceeds-2x, 3000 / 0
    # (16, 6000): exceeds-2x, 5625 / 0
    Mutant(
        FalsyOutcome,
        "advice",
        lambda n, rounds: Advised(lambda t: row(n, 1, 0), lambda t: 0),
        "exceeds-2x",
    ),
    # outcomes
    # (8, 10000): between, 6754 / 4992
    # (4, 4000): between, 2715 / 1994
    # (16, 6000): between, 4055 / 2995
    Mutant(Decisive, "advice", lambda n, rounds: UpsetsCertainty(), "between"),
    # sizes
    # (8, 10000): exceeds-2x, 3977 / 1200
    # (4, 4000): exceeds-2x, 1561 / 480
    # (16, 6000): exceeds-2x, 2392 / 720
    Mutant(
        ClippedGradient,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, t % 5 < 2, 0.12), "unit"),
        "exceeds-2x",
    ),
    # sizes
    # (8, 10000): exceeds-2x, 4375 / 0
    # (4, 4000): exceeds-2x, 1500 / 0
    # (16, 6000): exceeds-2x, 2812 / 0
    Mutant(
        IgnoresGains,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, 0, -1), "signed"),
        "exceeds-2x",
    ),
    # sizes
    # (8, 10000): between, 4495 / 3000
    # (4, 4000): between, 1792 / 1200
    # (16, 6000): between, 2699 / 1800
    Mutant(
        SquaredLoss,
        "losses",
        lambda n, rounds: Posted(lambda t: row(n, 0.45, t % 10 < 3), "unit"),
        "between",
    ),
    # shape
    # (8, 10000): exceeds-2x, 2843 / 0
    # (4, 4000): exceeds-2x, 887 / 0
    # (16, 6000): exceeds-2x, 1854 / 0
    Mutant(
        Sigmoid,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 3 == 0, 0, last=1)),
        "exceeds-2x",
    ),
    # shape
    # (8, 10000): between, 3917 / 3000
    # (4, 4000): between, 1541 / 1200
    # (16, 6000): between, 2371 / 1800
    Mutant(
        InversePower,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 10 < 5, t % 10 < 3)),
        "between",
    ),
    # shape
    # (8, 10000): exceeds-2x, 9034 / 1000
    # (4, 4000): exceeds-2x, 3619 / 400
    # (16, 6000): exceeds-2x, 5426 / 600
    Mutant(
        ClipAndRescale,
        "advice",
        lambda n, rounds: switch(rounds // 10, only(n, 1), only(n, 0)),
        "exceeds-2x",
    ),
    # numerics
    # (8, 10000): exceeds-2x, 3266 / 1000
    # (4, 4000): exceeds-2x, 1155 / 400
    # (16, 6000): exceeds-2x, 2127 / 600
    Mutant(
        HalvesCounts,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 10 < 4, t % 10 < 1, last=1)),
        "exceeds-2x",
    ),
    # numerics
    # (8, 10000): exceeds-2x, 6850 / 0
    # (4, 4000): exceeds-2x, 2298 / 0
    # (16, 6000): exceeds-2x, 4023 / 0
    Mutant(ByteCounters, "advice", first_is_perfect, "exceeds-2x"),
    # numerics
    # (8, 10000): exceeds-2x, 4800 / 0
    # (4, 4000): exceeds-2x, 2000 / 0
    # (16, 6000): exceeds-2x, 3000 / 0
    Mutant(
        WholePercentages,
        "advice",
        lambda n, rounds: Posted(lambda t: np.arange(n) >= n // 2),
        "exceeds-2x",
    ),
    # schedules
    # (8, 10000): between, 528 / 0
    # (4, 4000): between, 223 / 0
    # (16, 6000): between, 415 / 0
    Mutant(AddsTwo, "advice", first_is_perfect, "between"),
    # schedules
    # (8, 10000): exceeds-2x, 1551 / 0
    # (4, 4000): exceeds-2x, 543 / 0
    # (16, 6000): exceeds-2x, 1065 / 0
    Mutant(
        CosineAnnealed,
        "advice",
        lambda n, rounds: switch(0.8 * rounds, row(n, 0), only(n, 0)),
        "exceeds-2x",
    ),
    # schedules
    # (8, 10000): exceeds-2x, 1791 / 0
    # (4, 4000): exceeds-2x, 567 / 0
    # (16, 6000): exceeds-2x, 1234 / 0
    Mutant(
        MissingRoot,
        "advice",
        lambda n, rounds: Posted(lambda t: row(n, t % 4 == 0, 0)),
        "exceeds-2x",
    ),
]
