"""Shifting, interval, swap and quantile regret, and the learners that bound them."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from roster_tools import Fixed
from scipy.linalg import null_space
from scipy.special import softmax

from mwu_arena import InputError, load, play, run
from mwu_arena.data import replay
from mwu_arena.learners.tracking import FixedShare
from mwu_arena.report import write_report
from mwu_arena.tournament.runner import FindingWarning

SPECS = [
    *(f"shifting:switches={s}" for s in (0, 1, 2, 99)),
    "interval",
    "swap",
    "quantile:share=0.5",
]


def play_rows(learner, rows, measures=None):
    return play(learner, Fixed(rows), *rows.shape[::-1], game="losses", measures=measures)


def brute_force(rows, weights):
    (rounds, n), paid = rows.shape, (rows * weights).sum(axis=1)
    paths = list(product(range(n), repeat=rounds))
    costs = [(sum(a != b for a, b in pairwise(it)), rows[range(rounds), it].sum()) for it in paths]
    values = [paid.sum() - min(c for k, c in costs if k <= s) for s in (0, 1, 2, 99)]
    spans = product(range(rounds + 1), range(rounds + 1), range(n))
    values.append(max((paid - rows[:, i])[a:b].sum() for a, b, i in spans))
    swaps = product(range(n), repeat=n)
    values.append(max(paid.sum() - (weights * rows[:, it]).sum() for it in swaps))
    values.append(paid.sum() - sorted(rows.sum(axis=0))[math.ceil(n / 2) - 1])
    return dict(zip(SPECS, values, strict=True))


@pytest.mark.parametrize("learner", ["hedge:eta=1", "fixed-share:eta=1,alpha=0.2", "swap-hedge"])
@given(rows=arrays(int, (5, 3), elements=st.integers(-2, 4)))
def test_each_measure_equals_a_brute_force_and_keeps_its_bound(learner, rows):
    match = play_rows(learner, rows / 4, SPECS)
    assert match.measures == pytest.approx(brute_force(rows / 4, match.weights), abs=1e-12)
    bounds = {spec: it for spec, it in match.measure_bounds.items() if it is not None}
    assert bounds and all(match.measures[spec] <= it for spec, it in bounds.items())


@pytest.mark.heavy
def test_a_replay_measures_in_the_tables_own_units():
    rows = np.random.default_rng(0).random((5, 3)) * 40
    score = replay(rows, "adahedge", loss="given", measures=SPECS, record=True)["adahedge"]
    assert score.measures == pytest.approx(brute_force(rows, score.weights))


def test_a_share_is_taken_as_written():
    rows = np.arange(30)[None] / 30
    match = play_rows("hedge", rows, "quantile:share=0.1")
    assert match.measures["quantile:share=0.1"] == pytest.approx(match.loss - 2 / 30)


@pytest.mark.parametrize("spec", ["shift", "shifting", "swap:n=2", "quantile:share=0", 3])
def test_a_bad_measure_is_refused(spec):
    with pytest.raises(InputError):
        play("hedge", "random", measures=[spec])


@pytest.mark.heavy
def test_swap_hedge_and_optimistic_hedge_match_their_formulas():
    rows, copies = np.random.default_rng(1).random((60, 5)), np.zeros((5, 5))
    for weights, row in zip(play_rows("swap-hedge:eta=2", rows).weights, rows, strict=True):
        p = null_space((softmax(-2 * copies, axis=1) - np.eye(5)).T, 1e-12)[:, 0]
        assert weights == pytest.approx(p / p.sum(), abs=1e-10)
        copies += np.outer(p / p.sum(), row)
    scores = np.vstack([np.zeros(5), rows.cumsum(axis=0) + rows])[:-1]
    expected = softmax(-math.sqrt(2 * math.log(5) / 60) * scores, axis=1)
    assert play_rows("optimistic-hedge", rows).weights == pytest.approx(expected, abs=1e-10)


@pytest.mark.heavy
def test_fixed_share_tracks_a_switching_leader_and_hedge_does_not():
    spec = "shifting:switches=3"
    tracker, hedge = run(["fixed-share", "hedge"], "switching", measures=spec).matches
    assert 3 * tracker.measures[spec] < hedge.measures[spec]
    assert tracker.measures[spec] <= tracker.measure_bounds[spec] < hedge.measures[spec]
    assert hedge.measure_bounds[spec] is None


@pytest.mark.heavy
@pytest.mark.parametrize("rounds", [20_000, 80_000])
def test_swap_regret_is_linear_for_hedge_and_of_the_order_of_its_root_for_swap_hedge(rounds):
    # Expert 2 falls far behind while Hedge follows 1, and is best while Hedge follows 0.
    rows = np.repeat([[0.1, 0, 1], [0.5, 1, 0]], rounds // 2, axis=0)
    hedge, swap = (play_rows(it, rows, "swap").measures["swap"] for it in ("hedge", "swap-hedge"))
    assert hedge > rounds / 8 and swap <= math.sqrt(3 * rounds * math.log(3) / 2)


@pytest.mark.heavy
def test_measures_reach_every_output_and_a_folder_keeps_each_studys(tmp_path):
    settings = {"experts": 3, "rounds": 50, "repeats": 9, "out": tmp_path}
    studies = [run("hedge", "random", measures=it, **settings) for it in (None, "swap", "interval")]
    assert [load(tmp_path, k).matches for k in (1, 2, 3)] == [it.matches for it in studies]
    results = studies[1]
    each = [results.transcript("hedge", "random", repeat=k).measures["swap"] for k in range(9)]
    (row,), (frame,) = results.as_dict()["matches"], results.frame().to_dict("records")
    assert row["measures"]["swap"] == frame["swap"] == pytest.approx(np.mean(each))
    assert frame["swap_high"] - frame["swap"] == pytest.approx(
        2.306 * np.std(each, ddof=1) / 3, 1e-3
    )
    assert "swap regret" in str(results)
    assert "swap regret" in write_report(results, tmp_path).read_text()


class Boastful(FixedShare):
    def measure_bound(self, game, measure):
        return 0.1


@pytest.mark.heavy
def test_a_broken_bound_on_a_measure_is_reported():
    with pytest.warns(FindingWarning):
        results = run(Boastful, "random", rounds=50, repeats=2, measures="interval")
    assert "bound on interval in 2 of 2" in " ".join(str(results).split())
