import math
from decimal import Decimal
from functools import partial

import numba
import numpy as np
import pytest
import slow_learners as slow
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from roster_tools import Fixed, play_rows, sweep

from mwu_arena import Adversary, play
from mwu_arena.kernels import exp, log
from mwu_arena.learners.binomial import most_mistakes

REFERENCES = {
    "anytime-hedge": slow.anytime_hedge,
    "anytime-hedge:scale=0.7": partial(slow.anytime_hedge, scale=0.7),
    "adahedge": slow.adahedge,
    "flipflop": slow.flipflop,
    "adanormalhedge": slow.adanormalhedge,
    "squint": slow.squint,
    "ml-poly": slow.ml_poly,
    "regret-matching": slow.regret_matching,
    "regret-matching:plus=true": partial(slow.regret_matching, plus=True),
    "gradient-descent": slow.gradient_descent,
    "gradient-descent:eta=30": partial(slow.gradient_descent, eta=30),
    "fixed-share": slow.fixed_share,
    "fixed-share:eta=2,alpha=0.1": partial(slow.fixed_share, eta=2, alpha=0.1),
    "fixed-share:eta=2,alpha=0": partial(slow.fixed_share, eta=2, alpha=0),
    "cover": slow.cover,
    "harvey": slow.harvey,
}
FOR_TWO = {"cover", "harvey"}
SIZED = [(spec, n) for spec in REFERENCES for n in ([2] if spec in FOR_TWO else [2, 5, 37])]
SCALE_FREE = ["adahedge", "flipflop", "ml-poly", "regret-matching", "regret-matching:plus=true"]


def table(losses, experts, rounds=80):
    """Experts of unequal skill, whose order turns round half way."""
    coins = np.random.default_rng(experts).random((rounds, experts))
    coins[: rounds // 2] **= np.linspace(0.5, 2, experts)
    coins[rounds // 2 :] **= np.linspace(2, 0.5, experts)
    return {"binary": coins.round(), "unit": coins, "signed": 2 * coins - 1}[losses]


@pytest.mark.parametrize("losses", ["binary", "unit", "signed"])
@pytest.mark.parametrize(
    ("spec", "experts"),
    sweep(SIZED, [it for it in SIZED if it[1] == 5] + [("cover", 2), ("harvey", 2)]),
)
def test_weights_match_the_reference(spec, experts, losses):
    rows = table(losses, experts, 40 if experts == 37 else 80)
    expected = slow.weights_of(REFERENCES[spec], rows)
    assert play_rows(spec, rows, losses).weights == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("spec", sweep(REFERENCES, ["flipflop", "regret-matching"]))
@given(rows=arrays(int, (9, 3), elements=st.integers(-2, 4)))
def test_ties_and_repeats_match_the_reference(spec, rows):
    rows = rows[:, : 2 if spec in FOR_TWO else 3] / 4
    expected = slow.weights_of(REFERENCES[spec], rows)
    assert play_rows(spec, rows).weights == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("spec", sweep(REFERENCES, ["cover"]))
def test_a_vote_follows_the_same_weights(spec):
    rows = table("unit", 2)
    voting = play_rows(f"{spec}{',' if ':' in spec else ':'}decide=vote", rows, "unit")
    expected = slow.weights_of(REFERENCES[spec], rows)
    assert voting.weights == pytest.approx(expected, abs=1e-10)
    assert (voting.draw == expected.argmax(axis=1)).all()
    assert voting.bound is None


@pytest.mark.parametrize("spec", SCALE_FREE)
@pytest.mark.parametrize("scale", [1e-180, 1e9, 1e180])
def test_scale_free_learners_take_losses_of_any_size(spec, scale):
    rows = table("signed", 5)
    rows[50, 3] = -1e5  # an expert of no weight leaps into the lead
    match = play_rows(spec, scale * rows, "unbounded")
    assert match.weights == pytest.approx(slow.weights_of(REFERENCES[spec], rows), abs=1e-9)
    assert match.bound is None


class Sleepy(Fixed):
    def wake(self, game):
        return self.awake[game.round]


@pytest.mark.parametrize(
    "spec", sweep(sorted(set(REFERENCES) - FOR_TWO), ["gradient-descent:eta=30", "ml-poly"])
)
def test_sleepers_are_charged_the_learners_loss(spec):
    """The usual reduction: the same rule, on the completed losses, restricted to those awake."""
    rows, awake = table("unit", 5), np.random.default_rng(1).random((80, 5)) < 0.7
    awake[:, 0] = awake[0] = True
    adversary = Sleepy(rows, "unit")
    # At an infinite rate the reference has weight for the leader alone.
    adversary.awake, weights, charged = slow.with_sleepers(
        REFERENCES[spec], rows, awake, wake_leaders=spec == "flipflop"
    )
    match = play(spec, adversary, 5, 80, game="losses")
    assert match.weights == pytest.approx(weights, abs=1e-9)
    assert match.losses == pytest.approx(charged, abs=1e-9)


def test_experts_that_agree_gain_nothing_on_a_sleeper_from_rounding():
    adversary = Sleepy(np.zeros((2, 8)), "unit")
    adversary.awake = np.array([[0] + [1] * 7, [1] * 8])
    for loss in np.linspace(0.1, 0.9, 17):
        adversary.rows[0, 1:] = loss
        assert (play("ml-poly", adversary, 8, 2, game="losses").weights[1] == 1 / 8).all()


def test_squint_is_exact_for_tiny_and_for_long_histories():
    for rows in (1e-9 * table("unit", 3), 0.02 * table("unit", 3), np.tile([0, 1, 0.1], (600, 1))):
        expected = slow.weights_of(slow.squint, rows)
        assert play_rows("squint", rows).weights == pytest.approx(expected, rel=1e-10)


def test_equal_totals_tie_exactly_in_regret_matching():
    match = play_rows("regret-matching", table("binary", 6, 400), "binary")
    totals = match.losses.cumsum(axis=0)[:-1]
    for i in range(5):
        tied = totals[:, i] == totals[:, i + 1]
        assert (match.weights[1:][tied, i] == match.weights[1:][tied, i + 1]).all()


@pytest.mark.parametrize("experts", [1, 2, 3, 8, 23, 1000])
def test_binomial_bound_is_the_formula(experts):
    for budget in [*range(12), 60, 120]:
        assert most_mistakes(experts, budget) == slow.most_mistakes(experts, budget)


@pytest.mark.parametrize("adversary", ["splitter", "random", "two-experts", "random:error=0.1"])
@pytest.mark.parametrize(
    "experts, budget",
    sweep([(2, 0), (3, 1), (6, 3), (9, 10), (7, 40)], [(3, 1), (6, 3), (9, 10), (7, 40)]),
)
def test_binomial_weights_votes_as_whole_numbers_do(adversary, experts, budget):
    match = play(f"binomial-weights:budget={budget}", adversary, experts, 150)
    assert match.draw.tolist() == list(slow.binomial_votes(match.advice, match.outcome, budget))
    within = match.best_expert_loss <= budget
    assert match.bound == (slow.most_mistakes(experts, budget) if within else None)
    best_so_far = match.losses.cumsum(axis=0).min(axis=1)
    assert match.paid[best_so_far <= budget].sum() <= slow.most_mistakes(experts, budget)


class Posted(Adversary):
    def __init__(self, rounds):
        self.rounds = rounds

    def advise(self, game):
        return self.rounds[game.round][0]

    def reveal(self, game):
        return self.rounds[game.round][1]


@pytest.mark.parametrize("leader", [0, 1])
def test_huge_binomials_keep_a_tie_between_unequal_experts(leader):
    """C(q, j) = 2 C(q, j - 1) when q = 3j - 1."""
    budget = next(k for k in range(1500, 1600) if (3 * k - most_mistakes(3, k)) % 2 == 0)
    q = most_mistakes(3, budget)
    lost = (3 * budget - q) // 2
    # All are wrong for a while, and the learner with them. Then it errs with two of the three.
    rounds = [([0, 0, 0], 1)] * lost + [([0, 1, 1], 0), ([leader, 1 - leader, 1 - leader], 0)]
    match = play(f"binomial-weights:budget={budget}", Posted(rounds), 3, len(rounds))
    q, spare = q - int(match.paid[:-1].sum()), budget - lost
    assert math.comb(q, spare) == 2 * math.comb(q, spare - 1) > 10**400
    assert match.weights[-1, 0] == 2 * match.weights[-1, 1]
    assert match.draw[-1] == 0


def test_the_compiled_exp_and_log_are_within_two_units_in_the_last_place():
    both = numba.njit(lambda x, y: (exp(x), log(y)))
    for x in [*np.linspace(-680, 700, 139), *np.linspace(-1, 1, 101)]:
        y = math.exp(x)
        for found, true in zip(both(x, y), (Decimal(x).exp(), Decimal(y).ln()), strict=True):
            assert abs(Decimal(found) - true) <= 2 * math.ulp(true), x
