"""Slow references that use no symmetry: a state is the experts' totals, as they stand."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import linprog


def plus(totals, losses):
    return tuple(int(total + loss) for total, loss in zip(totals, losses, strict=True))


def wrong(advice, outcome):
    return [int(symbol != outcome) for symbol in advice]


def best_weights_value(vectors, worths):
    """min over distributions p of max over the vectors of p·vector + worth."""
    n = len(vectors[0])
    return linprog(
        c=[0] * n + [1],
        A_ub=np.column_stack((vectors, -np.ones(len(vectors)))),
        b_ub=-np.array(worths),
        A_eq=[[1] * n + [0]],
        b_eq=[1],
        bounds=[(0, 1)] * n + [(None, None)],
    ).fun


def best_announcement_value(if_zero, if_one, deterministic):
    """min over q of max(q + if_zero, 1 - q + if_one): at an end, or where the lines cross."""
    crossing = (1 + if_one - if_zero) / 2
    chances = [0, 1] if deterministic or not 0 < crossing < 1 else [0, 1, crossing]
    return min(max(q + if_zero, 1 - q + if_one) for q in chances)


@cache
def horizon(game, totals, left, deterministic=False):
    """The learner's further loss less the final best total."""
    if left == 0:
        return -min(totals)

    def worth(losses):
        return horizon(game, plus(totals, losses), left - 1, deterministic)

    vectors = list(product((0, 1), repeat=len(totals)))
    if game == "losses":
        return best_weights_value(vectors, [worth(losses) for losses in vectors])
    return max(
        best_announcement_value(worth(wrong(advice, 0)), worth(wrong(advice, 1)), deterministic)
        for advice in vectors
    )


@cache
def budgeted(game, totals, budget, deterministic=False):
    """The learner's further loss.

    A round that costs no expert within the budget can be repeated for ever, so the learner must
    lose nothing in it: it ignores the other experts and follows unanimous advice.
    """
    totals = tuple(total for total in totals if total <= budget)

    def worth(losses):
        after = plus(totals, losses)
        return budgeted(game, after, budget, deterministic) if min(after) <= budget else -np.inf

    vectors = list(product((0, 1), repeat=len(totals)))
    if game == "losses":
        legal = [losses for losses in vectors[1:] if worth(losses) > -np.inf]
        return best_weights_value(legal, [worth(losses) for losses in legal]) if legal else 0
    splits = (
        best_announcement_value(worth(wrong(advice, 0)), worth(wrong(advice, 1)), deterministic)
        for advice in vectors[1:-1]
    )
    return max(0, 1 + worth(vectors[-1]), *splits)


def rank_regret_by_paths(experts, rounds, ranks):
    """Play out every sequence of coins."""
    best_totals = 0
    for coins in product((False, True), repeat=rounds):
        totals = [0] * experts
        for coin in coins:
            for rank, expert in enumerate(sorted(range(experts), key=totals.__getitem__), 1):
                totals[expert] += (rank in ranks) == coin
        best_totals += min(totals)
    return Fraction(rounds, 2) - Fraction(best_totals, 2**rounds)
