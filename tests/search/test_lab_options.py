"""`budget`, `stop` and `symbols`, against recursions that know nothing of the searches."""

import math
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from mwu_arena import exploit, solve


def rounds_of(experts, symbols):
    """Each advice, with the losses under each outcome."""
    for advice in product(range(symbols), repeat=experts):
        yield advice, [tuple(int(it != outcome) for it in advice) for outcome in range(symbols)]


def moved(totals, losses):
    return tuple(sorted(a + b for a, b in zip(totals, losses, strict=True)))


def mixed_value(worths):
    """The least, over announcements p, of the largest 1 - p[y] + worths[y]."""
    k = len(worths)
    rows = np.column_stack([-np.eye(k), -np.ones(k)])
    bounds = [(0, 1)] * k + [(None, None)]
    return linprog([0] * k + [1], rows, -1 - np.array(worths), [[1] * k + [0]], [1], bounds).fun


def minimax_regret(experts, symbols, rounds, deterministic):
    value = cache(
        lambda worths: (
            min(max((y != guess) + it for y, it in enumerate(worths)) for guess in range(symbols))
            if deterministic
            else mixed_value(worths)
        )
    )

    @cache
    def to_come(totals, left):
        if not left:
            return -totals[0]
        worths = (
            [to_come(moved(totals, it), left - 1) for it in by_outcome]
            for _, by_outcome in rounds_of(experts, symbols)
        )
        return max(value(tuple(sorted(it))) for it in worths)

    return to_come((0,) * experts, rounds)


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize(
    ("experts", "symbols", "rounds"), [(3, 3, 3), (4, 3, 3), (4, 4, 2), (2, 3, 3)]
)
def test_solve_with_more_symbols(experts, symbols, rounds, deterministic):
    found = solve(
        experts, rounds=rounds, symbols=symbols, deterministic=deterministic, fractions=True
    )
    assert found.value == pytest.approx(minimax_regret(experts, symbols, rounds, deterministic))


@pytest.mark.heavy
def test_solve_with_more_symbols_and_no_horizon():
    value = cache(mixed_value)
    splits = {tuple(sorted(by_outcome)) for _, by_outcome in rounds_of(3, 3)}

    @cache
    def within(totals):  # with a budget of 1; a round in which nobody loses gains nothing
        if totals[0] > 1:
            return -1  # which takes back the loss, so that breaking the budget never pays
        options = (
            [tuple(min(it, 2) for it in moved(totals, one)) for one in split] for split in splits
        )
        mixed = (value(tuple(sorted(map(within, it)))) for it in options if totals not in it)
        return max(1 + within(tuple(min(it + 1, 2) for it in totals)), *mixed, 0)

    @cache
    def stopped(gaps, left):
        def worth(losses):
            after = moved(gaps, losses)
            return stopped(tuple(it - after[0] for it in after), left - 1) - after[0]

        return left and 0.2 * max(value(tuple(sorted(map(worth, it)))) for it in splits)

    assert solve(3, symbols=3, budget=1).value == pytest.approx(within((0, 0, 0)))
    assert solve(3, symbols=3, stop=0.8).value == pytest.approx(stopped((0, 0, 0), 9), abs=1e-6)


def paid(totals, advice, outcome, symbols, votes):
    """By weighted majority with eta = 1/2, or by its randomized twin."""
    weights = [Fraction(1, 2**total) for total in totals]
    camps = [
        sum(w for w, it in zip(weights, advice, strict=True) if it == y) for y in range(symbols)
    ]
    return int(camps.index(max(camps)) != outcome) if votes else 1 - camps[outcome] / sum(weights)


def worst(experts, symbols, votes, rounds, survival=1, budget=None):
    """The most regret, counted survival**t in round t; or with a budget, the most loss."""

    @cache
    def steps(totals):
        found = {}
        for advice, by_outcome in rounds_of(experts, symbols):
            for outcome, losses in enumerate(by_outcome):
                after = moved(totals, losses)
                found[after] = max(
                    found.get(after, 0), float(paid(totals, advice, outcome, symbols, votes))
                )
        return found

    @cache
    def to_come(totals, left):
        if not left:
            return 0
        if budget is not None:
            return max(
                cost + to_come(it, left - 1)
                for it, cost in steps(totals).items()
                if it[0] <= budget
            )
        return survival * max(
            cost - it[0] + to_come(tuple(t - it[0] for t in it), left - 1)
            for it, cost in steps(totals).items()
        )

    return to_come((0,) * experts, rounds)


SPECS = {"weighted-majority:eta=0.5": True, "randomized-weighted-majority:eta=0.5": False}


@pytest.mark.parametrize(("spec", "votes"), SPECS.items())
def test_exploit_with_more_symbols(spec, votes):
    found = exploit(spec, 3, 6, symbols=3)
    assert found.exact and found.value == pytest.approx(worst(3, 3, votes, 6))
    assert found.transcript().regret == found.value


@pytest.mark.parametrize(("spec", "votes"), SPECS.items())
@pytest.mark.parametrize("budget", [0, 2])
def test_exploit_with_a_budget(spec, votes, budget):
    found = exploit(spec, 3, budget=budget)
    assert found.exact and found.best_expert_loss <= budget
    assert found.value == pytest.approx(worst(3, 2, votes, 56, budget=budget), abs=1e-7)


def test_a_budget_shows_the_tight_bounds_of_halving_and_where_they_end():
    assert exploit("halving-restart", 4, budget=2).value == 2 * 3 + 2
    assert exploit("halving", 5, budget=0).value == 2
    assert exploit("halving", 5, budget=1).value == math.inf


@pytest.mark.parametrize(("spec", "votes"), SPECS.items())
def test_exploit_with_a_chance_of_stopping(spec, votes):
    found = exploit(spec, 3, stop=0.4)
    assert found.exact and found.value == pytest.approx(worst(3, 2, votes, 36, 0.6), abs=1e-7)


def test_a_claim_about_a_learner_that_ignores_the_horizon_takes_one_search():
    test = exploit("halving-restart", 2, 60, claim=lambda m, n, t: 2 * m + 1, seconds=1)
    assert (test.broken, test.exhaustive_to) == (False, 60) and test.states < 60**2 * 2
