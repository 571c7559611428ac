"""Each side's move is checked against every reply. Together they prove the value at that state."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from brute_force import best_announcement_value, plus, wrong
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena.lab import solve
from mwu_arena.solver import optimal_moves as moves

solved = cache(solve)
TOLERANCE = 1e-10
STOP = 0.6


class Round:
    """One state of a solved game, with what each vector of losses is worth to the adversary."""

    def __init__(self, totals, end, length, **game):
        self.totals, self.budget = totals, length if end == "budget" else None
        self.solution = solved(len(totals), **{end: STOP if end == "stop" else length}, **game)
        self.state = (totals, length) if end == "rounds" else (totals,)
        self.value = self.solution.value_at(*self.state)
        self.tolerance = TOLERANCE + 5 * self.solution.error
        if end == "stop":
            self.value /= 1 - STOP  # A move is made only if the game has not stopped.
        self.vectors = list(product((0, 1), repeat=len(totals)))

    def worth(self, losses):
        after = plus(self.totals, losses)
        if self.budget is not None:
            return self.solution.value_at(after) if min(after) <= self.budget else -np.inf
        later = [left - 1 for left in self.state[1:]]
        return self.solution.value_at(after, *later) - (min(after) - min(self.totals))


@st.composite
def rounds(draw, **game):
    ends = ["rounds", "budget"] + ["stop"] * (not game.get("deterministic"))
    end = draw(st.sampled_from(ends))
    totals = draw(st.lists(st.integers(0, 5), min_size=1, max_size=4 if end == "stop" else 7))
    length = draw(st.integers(min(totals), 5) if end == "budget" else st.integers(1, 9))
    return Round(totals, end, length, **game)


@settings(max_examples=150)
@given(rounds(game="losses"))
def test_no_losses_beat_the_learners_weights(now):
    weights = now.solution.learner_weights(*now.state)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    worst = max(weights @ losses + now.worth(losses) for losses in now.vectors)
    assert worst == pytest.approx(now.value, abs=now.tolerance)


@settings(max_examples=150)
@given(rounds(game="losses"))
def test_the_adversarys_mixture_forces_the_value_on_every_expert(now):
    chances, losses = now.solution.adversary_mixture(*now.state)
    assert chances.min() > 0
    assert chances.sum() == pytest.approx(1, abs=1e-12)
    assert set(losses.flat) <= {0, 1}
    forced = chances @ losses + chances @ [now.worth(row) for row in losses]
    assert forced == pytest.approx(now.value, abs=now.tolerance)


@pytest.mark.parametrize("deterministic", [False, True])
@settings(max_examples=100)
@given(data=st.data())
def test_no_advice_and_outcome_beat_the_learners_chance(deterministic, data):
    now = data.draw(rounds(deterministic=deterministic))
    for advice in now.vectors:
        chance = now.solution.learner_chance(*now.state, advice=advice)
        assert chance in (0, 1) if deterministic else 0 <= chance <= 1
        for outcome in (0, 1):
            paid = abs(outcome - chance) + now.worth(wrong(advice, outcome))
            assert paid <= now.value + now.tolerance


@pytest.mark.parametrize("deterministic", [False, True])
@settings(max_examples=150)
@given(data=st.data())
def test_the_adversarys_advice_and_outcome_force_the_value(deterministic, data):
    now = data.draw(rounds(deterministic=deterministic))
    advice = now.solution.adversary_advice(*now.state)
    worths = [now.worth(wrong(advice, outcome)) for outcome in (0, 1)]
    assert best_announcement_value(*worths, deterministic) >= now.value - now.tolerance
    for chance in (0, 1) if deterministic else (0, 0.2, 0.5, 0.75, 1):
        outcome = now.solution.adversary_outcome(*now.state, advice=advice, chance=chance)
        assert abs(outcome - chance) + worths[outcome] >= now.value - now.tolerance


@pytest.mark.parametrize("deterministic", [False, True])
@pytest.mark.parametrize(("experts", "budget"), [(1, 3), (2, 4), (3, 2), (8, 2)])
def test_optimal_play_collects_the_value_of_a_budget(experts, budget, deterministic):
    solution = solve(experts, budget=budget, deterministic=deterministic)
    totals, loss = (0,) * experts, 0
    for _ in range(experts * (budget + 1)):
        advice = solution.adversary_advice(totals)
        chance = solution.learner_chance(totals, advice=advice)
        outcome = solution.adversary_outcome(totals, advice=advice, chance=chance)
        totals, loss = plus(totals, wrong(advice, outcome)), loss + abs(outcome - chance)
    assert min(totals) <= budget
    assert loss == pytest.approx(solution.value, abs=TOLERANCE)


@pytest.mark.parametrize("keep", [False, True])
def test_the_table_alone_plays_a_whole_game(keep):
    solution = solve(4, game="losses", rounds=7, keep=keep)
    table = solution.table
    assert (table.ndim, table.dtype, table.flags.writeable) == (1, np.float64, False)

    @cache
    def regret_of_following_expert_0(totals, left):
        if left == 0:
            return totals[0] - min(totals)
        chances, losses = moves.adversary_mixture(table, np.array(totals), left)
        return chances @ [regret_of_following_expert_0(plus(totals, v), left - 1) for v in losses]

    assert regret_of_following_expert_0((0,) * 4, 7) == pytest.approx(solution.value, abs=TOLERANCE)
