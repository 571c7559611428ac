"""Sound learners to mutate, and helpers for the sequences that expose the mutants."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mwu_arena import Adversary, Learner, play

SIZES = ((8, 10000), (4, 4000), (16, 6000))
LADDER = ("near-best", "between", "hits-2x", "exceeds-2x")
MARGIN = 1.15


class Mutant(NamedTuple):
    """`planted(n, T)` is an adversary that proves `verdict`, or worse, at each of SIZES."""

    learner: type[Learner]
    game: str
    planted: Callable[[int, int], Adversary]
    verdict: str


def soft(scores):
    weights = np.exp(np.min(scores) - np.asarray(scores))
    return weights / weights.sum()


class Tuned(Learner):
    """Plain Hedge, which is sound."""

    def start(self, game):
        self.rate = np.sqrt(8 * np.log(game.experts) / game.rounds)
        self.scores = np.zeros(game.experts)

    def weigh(self, game):
        return soft(self.rate * self.scores)

    def learn(self, game):
        self.scores += game.losses


class Multiplicative(Learner):
    """Plain MWU, which is sound."""

    def start(self, game):
        self.rate = np.sqrt(2 * np.log(game.experts) / game.rounds)
        self.weights = np.full(game.experts, 1 / game.experts)

    def weigh(self, game):
        return self.weights

    def learn(self, game):
        self.weights = self.weights * (1 - self.rate * game.losses)
        self.weights /= self.weights.sum()


class Posted(Adversary):
    """Posts `losses_in(round)`."""

    def __init__(self, losses_in, losses="binary"):
        self.losses_in, self.losses = losses_in, losses

    def punish(self, game):
        return self.losses_in(game.round)


class Advised(Adversary):
    """Posts `advice_in(round)`, and reveals `outcome_in(round)`."""

    def __init__(self, advice_in, outcome_in):
        self.advice_in, self.outcome_in = advice_in, outcome_in

    def advise(self, game):
        return np.asarray(self.advice_in(game.round), int)

    def reveal(self, game):
        return int(self.outcome_in(game.round))


class Heaviest(Adversary):
    """Only the heaviest expert loses."""

    losses = "binary"

    def punish(self, game):
        return np.arange(game.experts) == game.weights.argmax()


def row(n, rest, *first, last=None):
    """A value for each expert: `first` from expert 0 on, then `rest`, and `last` if given."""
    values = np.full(n, float(rest))
    values[: len(first)] = first
    if last is not None:
        values[-1] = last
    return values


def only(n, *right):
    """Every expert loses but those named."""
    losses = np.ones(n)
    losses[list(right)] = 0
    return losses


def first_is_perfect(n, rounds):
    return Posted(lambda t: only(n, 0))


def switch(at, before, after):
    return Posted(lambda t: before if t < at else after)


def proved(mutant, n, rounds):
    """The verdict that the planted sequence proves with MARGIN to spare, then m and m*."""
    seeds = range(4 if mutant.learner.uses_coins else 1)
    sizes = {"game": mutant.game, "experts": n, "rounds": rounds}
    matches = [play(mutant.learner, mutant.planted(n, rounds), seed=s, **sizes) for s in seeds]
    loss, best = np.mean([(match.loss, match.best_expert_loss) for match in matches], axis=0)
    if mutant.planted(n, rounds).losses == "signed":
        loss, best = (loss + rounds) / 2, (best + rounds) / 2
    allowance = MARGIN * 2 * np.sqrt(rounds * np.log(n))
    if loss - 2 * best > 2 * allowance:
        return "exceeds-2x", loss, best
    if best > allowance and loss >= MARGIN * 2 * best:
        return "hits-2x", loss, best
    return "between" if loss - best > allowance else "near-best", loss, best
