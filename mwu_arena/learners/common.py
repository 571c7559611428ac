"""What several weight rules share."""

import math
from typing import Any

from ..core.game import Game
from ..core.view import View
from ..kernels import Column, Number, anywhere, dot, fading, helper, smallest, smallest_where, where

ASSADI = "Assadi, lecture 18 (2023)"
MADRY = "Mądry, 6.S978 lecture 9 (2015)"


def log_experts(game: Game) -> float:
    """ln n for tuning a rate. One expert needs no rate, but must not get 0."""
    return math.log(max(game.experts, 2))


def loss_width(game: Game) -> int:
    """The most that two bounded losses can differ by."""
    return 1 if game.losses_within("unit") else 2


@helper
def least(game: View, scores: Column) -> Number:
    """The lowest score of an expert that is awake."""
    return smallest_where(scores, game.awake, 1.0) if game.sleepy else smallest(scores)


@helper
def soft_min(scores: Column, lowest: Number, rate: Number, weights: Column) -> None:
    """weights = exp(-rate * scores), up to a factor.

    Computed afresh from the scores, so equal scores tie exactly and no expert is lost to underflow.
    """
    if len(scores) == 2:  # the leader's exponential, which is 1, would be half the work
        behind = fading(rate, abs(scores[0] - scores[1]))
        for i in range(2):
            weights[i] = where(scores[i] == lowest, 1.0, behind)
        return
    if len(scores) >= 16 and not anywhere(scores[-1] != scores[-2]):
        # An adversary without coins leaves long runs of equal scores, which need one exponential.
        score = scores[0]  # held apart, since `weights` may be `scores` itself
        weight = fading(rate, score - lowest)
        for i in range(len(scores)):
            if anywhere(scores[i] != score):
                score = scores[i]
                weight = fading(rate, score - lowest)
            weights[i] = weight
        return
    for i in range(len(scores)):
        weights[i] = fading(rate, scores[i] - lowest)


@helper
def mean_loss(game: View) -> Number:
    """p·l for the learner's weights. Under a vote this is not what it paid."""
    if not game.sleepy:
        return dot(game.weights, game.losses)
    # Exact when all who are awake agree, lest rounding give them a regret that sleepers lack.
    lowest, excess = least(game, game.losses), 0.0
    for i in range(game.experts):
        excess += game.weights[i] * (game.losses[i] - lowest)
    return lowest + excess


@helper
def regret_to(game: View, i: int, mean: Number) -> Number:
    """r = p·l - l for one expert, or 0 if it sleeps."""
    regret = mean - game.losses[i]
    return where(game.awake[i] == 1.0, regret, 0.0) if game.sleepy else regret


@helper
def strays(losses: Column, mean: Number, limit: Number) -> Any:
    """Whether some loss is further than `limit` from `mean`."""
    found = abs(mean - losses[0]) > limit
    for i in range(len(losses)):
        found |= abs(mean - losses[i]) > limit
    return found
