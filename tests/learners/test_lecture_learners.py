import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from exact_reference import announcements, rounds_of
from hypothesis import given, settings
from hypothesis import strategies as st
from roster_tools import has_bound, sweep

from mwu_arena import Adversary, Online, play, run


class Script(Adversary):
    def __init__(self, rounds):
        self.script = rounds

    def advise(self, game):
        return self.script[game.round][0]

    def reveal(self, game):
        return self.script[game.round][1]


class Losses(Adversary):
    def __init__(self, table):
        self.table = table

    def punish(self, game):
        return self.table[game.round]


def scripted(spec, rounds, **options):
    return play(spec, Script(rounds), len(rounds[0][0]), len(rounds), **options)


@st.composite
def sequences(draw, symbols=2, most_experts=9):
    n, symbol = draw(st.integers(1, most_experts)), st.integers(0, symbols - 1)
    one_round = st.tuples(st.lists(symbol, min_size=n, max_size=n), symbol)
    return draw(st.lists(one_round, min_size=1, max_size=30))


# Where the lecture notes are wrong.


def test_halving_restart_breaks_the_bound_in_the_notes():
    match = scripted("halving-restart", rounds_of("01>1 10>1 01>1"))
    assert (match.loss, match.best_expert_loss, match.bound) == (3, 1, 3)
    assert match.loss > (match.best_expert_loss + 1) * math.ceil(math.log2(2))


def test_weighted_majority_needs_twice_the_additive_term():
    match = scripted("weighted-majority:eta=0.5", rounds_of("1100>1 1010>1 1000>1"))
    assert (match.loss, match.best_expert_loss) == (3, 0)
    assert math.log(4) / 0.5 < match.loss <= match.bound == pytest.approx(2 * math.log(4) / 0.5)


def test_the_randomized_bound_in_the_notes_fails_for_eta_near_one():
    eta = 0.999
    match = play(f"randomized-weighted-majority:eta={eta}", "punish-favourite", 32, 320)
    assert (1 + eta) * match.best_expert_loss + math.log(32) / eta < match.loss <= match.bound


@pytest.mark.heavy
def test_updating_on_own_mistakes_only_breaks_the_randomized_bound():
    spec = "randomized-weighted-majority:eta=0.5,mistakes_only=true"
    (match,) = run(spec, "misleading-majority", experts=2, rounds=4, repeats=100_000).matches
    assert match.loss == pytest.approx(629 / 400, abs=0.004)  # five standard errors
    assert match.intervals["loss"][0] > 2 * math.log(2)
    assert match.bound is None


def test_the_tuned_rate_is_capped_so_weights_stay_positive():
    match = play("mwu", "punish-favourite", 8, 2, game="losses")
    assert match.weights[1] == pytest.approx(np.array([1, 2, 2, 2, 2, 2, 2, 2]) / 15)


@pytest.mark.parametrize("n", [2, 3, 7, 8, 9, 11, 100, 1024])
def test_the_splitter_drives_halving_to_its_bound(n):
    rounds = int(math.log2(n))
    match = play("halving", "splitter", n, rounds)
    assert (match.loss, match.best_expert_loss, match.bound) == (rounds, 0, rounds)


def test_halving_with_nobody_left_follows_the_majority_and_has_no_bound():
    match = scripted("halving", rounds_of("000>1 011>1 100>1"))
    assert (match.draw.tolist(), match.bound) == ([0, 1, 0], None)


# Exact ties.


@pytest.mark.parametrize("symbols", sweep([2, 3], [2]))
@pytest.mark.parametrize(
    "name", ["majority", "halving", "halving-restart", "follow-the-leader", "mwu"]
)
@given(data=st.data())
def test_learners_agree_with_the_rational_reference(name, symbols, data):
    rounds = data.draw(sequences(symbols))
    eta = Fraction(1, 4) if name == "mwu" else None
    match = scripted(f"{name}:eta=0.25" if eta else name, rounds, symbols=symbols)
    expected = np.array(list(announcements(name, rounds, symbols, eta)), float)
    np.testing.assert_allclose(match.announcement, expected, atol=1e-14)
    assert (match.bound is not None) == has_bound(name, "advice", "binary", match.best_expert_loss)
    assert match.bound is None or match.loss <= match.bound


ETAS = ["1/2", "1/3", "0.2", "0.05", "2/3", "0.999", "1e-6"]


@settings(max_examples=300)
@given(st.data(), st.sampled_from(ETAS), st.booleans(), st.integers(2, 3))
def test_weighted_votes_agree_with_the_rational_reference(data, eta, lazy, symbols):
    rounds = data.draw(sequences(symbols))
    match = scripted(f"weighted-majority:eta={eta},mistakes_only={lazy}", rounds, symbols=symbols)
    expected = announcements("weighted-majority", rounds, symbols, Fraction(eta), lazy)
    assert match.announcement.tolist() == list(expected)
    assert match.loss <= match.bound


@pytest.mark.parametrize(("eta", "n"), list(product(ETAS, [5, 9, 40])))
def test_votes_are_exact_against_an_adversary_that_hunts_for_ties(eta, n):
    match = play(f"weighted-majority:eta={eta}", "splitter", n, 150)
    rounds = list(zip(match.advice.tolist(), match.outcome.tolist(), strict=True))
    expected = announcements("weighted-majority", rounds, 2, Fraction(eta))
    assert match.announcement.tolist() == list(expected)


@pytest.mark.parametrize("spec", ["weighted-majority:eta=1e-6", "hedge:eta=1e-6,decide=vote"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_lead_far_below_rounding_still_decides(spec, side):
    # With C(6, j) experts j mistakes behind, the even j outweigh the odd by (1 - b)**6 = 1e-36.
    behind = np.repeat(range(7), [math.comb(6, j) for j in range(7)])
    rounds = [((behind > t).astype(int), 0) for t in range(6)]
    assert scripted(spec, [*rounds, ((behind + side) % 2, 0)]).draw[-1] == side


def test_experts_wrong_in_turn_cost_every_round():
    rounds = rounds_of("01>1 01>0") * 5000
    assert scripted("weighted-majority:eta=0.05", rounds).loss == 10_000


def test_an_expert_far_behind_breaks_a_tie_and_can_lead_again():
    learner = Online("weighted-majority:eta=0.5", 3)
    for advice, outcome in rounds_of("001>0") * 5000:
        learner.predict(advice)
        learner.update(outcome)
    assert (learner.predict([0, 1, 1]), learner.predict([0, 1, 0])) == (1, 0)
    votes = []
    for advice, outcome in rounds_of("001>1") * 5003:
        votes.append(learner.predict(advice))
        learner.update(outcome)
    assert votes == [0] * 5002 + [1]  # it must outweigh two, and a tie goes to 0


# Bounds.


@given(
    st.sampled_from(["hedge", "hedge:eta=3", "mwu", "mwu:eta=0.5", "randomized-weighted-majority"]),
    st.integers(1, 6),
    st.integers(1, 60),
    st.sampled_from([0, -1]),
    st.integers(0, 1000),
)
def test_bounds_hold_on_fractional_and_signed_losses(spec, n, rounds, low, seed):
    table = np.random.default_rng(seed).uniform(low, 1, (rounds, n))
    match = play(spec, Losses(table), n, rounds, game="losses")
    if spec.startswith("randomized") and table.min() < 0:
        assert match.bound is None
    else:
        assert match.loss <= match.bound + 1e-9


def test_mwu_follows_its_formula_and_reports_theorem_3():
    table = np.random.default_rng(1).uniform(-1, 1, (200, 5))
    match = play("mwu:eta=0.3", Losses(table), 5, 200, game="losses")
    weights = np.vstack([np.ones(5), np.cumprod(1 - 0.3 * table, axis=0)[:-1]])
    np.testing.assert_allclose(match.weights, weights / weights.sum(1, keepdims=True), rtol=1e-11)
    theorem = (table.sum(0) + 0.3 * abs(table).sum(0)).min() + math.log(5) / 0.3
    assert match.bound == pytest.approx(theorem)


@pytest.mark.heavy
@given(
    st.sampled_from(["weighted-majority", "randomized-weighted-majority", "mwu", "hedge"]),
    st.sampled_from([None, 0.01, 0.3, 0.5, 0.9]),
    st.sampled_from(["vote", "sample"]),
    st.sampled_from(["two-experts", "splitter", "punish-favourite", "random", "correlated"]),
    st.integers(1, 12),
    st.integers(1, 500),
)
@settings(max_examples=200)
def test_bounds_hold_against_adaptive_adversaries(name, eta, decide, adversary, n, rounds):
    eta = min(eta, 0.5) if eta and name == "mwu" else eta
    match = play(f"{name}:eta={eta},decide={decide}", adversary, n, rounds, keep=())
    assert match.loss <= match.bound + 1e-9
