import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roster_tools import sweep
from scipy import stats

from mwu_arena import Learner, play, run
from mwu_arena.engine.figures import RepeatFigures
from mwu_arena.tournament import Match
from mwu_arena.tournament.results.trends import growth
from mwu_arena.tournament.results.verdicts import judge
from mwu_arena.tournament.runner import FindingWarning
from mwu_arena.tournament.tally import count

B = 2 * math.sqrt(10_000 * math.log(8))


def match(loss, best, adversary="a", rounds=10_000, **more):
    return Match("l", adversary, 8, rounds, 4, loss, loss, best, loss - best, None, **more)


@pytest.mark.parametrize(
    ("loss", "best", "verdict"),
    [
        (2000 + 2 * B + 0.01, 1000, "exceeds-2x"),
        (2000 + 2 * B - 0.01, 1000, "hits-2x"),
        (2000, 1000, "hits-2x"),
        (1999.99, 1000, "between"),
        (2 * B, B - 1, "between"),
        (1000 + B + 0.01, 1000, "between"),
        (1000 + B - 0.01, 1000, "near-best"),
        (200, 0, "near-best"),
    ],
)
def test_the_rule_and_its_witness(loss, best, verdict):
    found = judge([match(0, 0, "harmless"), match(loss, best, "witness")])
    assert (found.verdict, found.witness) == (verdict, "witness")
    signed = match(2 * loss - 10_000, 2 * best - 10_000, signed=True)
    assert judge([signed]).verdict == verdict


def test_too_short_ends_just_above_sixteen_ln_n():
    assert judge([match(33, 0, rounds=33)]).verdict == "too-short"
    assert judge([match(34, 0, rounds=34)]).verdict == "exceeds-2x"


def test_an_interval_across_a_threshold_is_flagged():
    close = judge([match(5000 + B - 1, 5000, intervals={"regret": (B - 5, B + 3)})])
    clear = judge([match(5000 + B - 9, 5000, intervals={"regret": (B - 13, B - 5)})])
    assert (close.verdict, close.could_be, clear.could_be) == ("near-best", ("between",), ())


def test_the_default_tournament_gives_the_verdicts_that_the_theorems_predict():
    results = run()
    verdicts = {it.learner: it.verdict for it in results.verdicts}
    assert verdicts["majority"] == verdicts["halving-restart"] == "exceeds-2x"
    assert verdicts["weighted-majority"] == "hits-2x"
    assert {verdicts[it] for it in ("randomized-weighted-majority", "mwu", "hedge")} == {
        "near-best"
    }
    assert not any(it.could_be for it in results.verdicts)
    assert max(map(len, str(results).splitlines())) <= 100
    assert run("randomized-weighted-majority:eta=0.5").verdicts[0].verdict == "between"


def test_with_the_draw_in_sight_the_randomized_learners_are_forced_too():
    results = run(["randomized-weighted-majority", "mwu", "hedge"], sight="draw", rounds=2000)
    assert {it.verdict for it in results.verdicts} <= {"hits-2x", "exceeds-2x"}
    assert all(it.loss == it.realized_loss and it.bound is None for it in results.matches)


def test_means_and_intervals_agree_with_scipy_on_the_single_repeats():
    found = run("hedge", "random", experts=3, rounds=100, repeats=20, seed=4).matches[0]
    repeats = [play("hedge", "random", 3, 100, seed=4, repeat=r) for r in range(20)]
    for name in ("loss", "realized_loss", "best_expert_loss", "regret"):
        values = [getattr(repeat, name) for repeat in repeats]
        assert getattr(found, name) == pytest.approx(np.mean(values), rel=1e-14)
        assert found.intervals[name] == pytest.approx(
            stats.ttest_1samp(values, 0).confidence_interval()
        )
    assert (found.checkpoints[-1], found.curve[-1]) == (100, found.regret)
    assert dict(found.weights[-1]) == dict(enumerate(repeats[0].weights[-1]))


class Leaning(Learner):
    def weigh(self, game):
        return 0.9**game.totals


@pytest.mark.parametrize("n", sweep([3, 20], [20]))
@pytest.mark.parametrize("learner", ["hedge", "binomial-weights", Leaning])
def test_the_curves_of_one_repeat_are_its_transcript(learner, n):
    found = run(learner, "random", experts=n, rounds=70, repeats=1).matches[0]
    alone, stops = play(learner, "random", n, 70), np.array(found.checkpoints) - 1
    regrets = alone.paid.cumsum() - alone.losses.cumsum(axis=0).min(axis=1)
    assert found.curve == pytest.approx(regrets[stops])
    for traced, weights in zip(found.weights, alone.weights[stops], strict=True):
        assert all(weights[expert] == weight for expert, weight in traced)
        assert sorted(weight for _, weight in traced) == sorted(weights)[-8:]


def block_of(values):
    x = np.array(values)
    return RepeatFigures(x, x, 0 * x, x, bound=x, signed=0 * x)


@given(st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 6)), min_size=2), st.data())
def test_sums_are_exact_however_the_repeats_are_split(values, data):
    cut = data.draw(st.integers(1, len(values) - 1))
    whole = count([block_of(values)])
    assert count([block_of(values[cut:])]) + count([block_of(values[:cut])]) == whole
    assert whole.loss.value.mean == float(sum(map(Fraction, values)) / len(values))


def test_equal_repeats_have_an_interval_of_no_width():
    assert count([block_of([5050.1] * 7)]).loss.value.interval == (5050.1, 5050.1)


def test_growth_rankings_and_the_minimax_value():
    results = run(["hedge", "majority"], ["two-experts", "random"], experts=2, rounds=[100, 10_000])
    exponents = {(it["learner"], it["adversary"]): it["exponent"] for it in results.growth()}
    assert exponents["majority", "two-experts"] == pytest.approx(1)
    assert exponents["hedge", "two-experts"] == pytest.approx(0.5, abs=0.01)
    assert [it["learner"] for it in results.learner_ranking()] == ["hedge", "majority"] * 2
    assert [it["adversary"] for it in results.adversary_ranking()] == ["two-experts", "random"] * 2
    assert results.minimax[2, 100] == pytest.approx(100 * math.comb(99, 49) / 2**100)
    assert growth([match(1, 2, rounds=10), match(3, 2, rounds=20)])[0].exponent is None


class Boaster(Learner):
    def weigh(self, game):
        return np.ones(game.experts)

    def bound(self, game, best):
        return best + 1


def test_a_broken_bound_is_reported_loudly():
    with pytest.warns(FindingWarning, match="Boaster broke"):
        results = run(Boaster, "misleading-majority", rounds=50, repeats=3, workers=1)
    assert results.matches[0].bound_broken == 3
    assert "BOUND BROKEN: Boaster against misleading-majority" in str(results)
