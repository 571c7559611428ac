"""`exploit` with `anytime`."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from mwu_arena import InputError, exploit, make_learner
from mwu_arena.tournament.store.identity import fingerprint


def largest_ratio(found):
    match = found.transcript()
    regrets = np.cumsum(match.paid) - match.losses.cumsum(axis=0).min(axis=1)
    return (regrets / np.sqrt(np.arange(1, len(regrets) + 1))).max()


@pytest.mark.parametrize(
    ("spec", "experts", "rounds", "value", "within"),
    [
        ("anytime-hedge", 2, 400, 0.7719971838226006, 1e-10),
        ("anytime-hedge", 3, 30, 0.8652901496109999, 1e-10),
        ("harvey", 2, 400, 0.643857, 1e-6),
    ],
)
def test_the_known_worst_cases(spec, experts, rounds, value, within):
    found = exploit(spec, experts, rounds, anytime=True)
    assert found.exact and found.value == pytest.approx(value, abs=within)
    assert found.rounds == found.stops_after
    assert largest_ratio(found) == pytest.approx(found.value)


@pytest.mark.heavy
def test_harvey_keeps_to_its_constant_for_2000_rounds():
    found = exploit("harvey", 2, 2000, anytime=True)
    assert found.exact and 0.643857 < found.value < 0.653465


def test_a_tuned_learner_keeps_its_horizon_when_it_is_stopped_early():
    rate, worst = math.sqrt(8 * math.log(3) / 4), 0.0
    for rows in product(list(product((0, 1), repeat=3)), repeat=4):
        totals = np.cumsum(rows, axis=0)
        paid = (softmax(-rate * (totals - rows), axis=1) * rows).sum(axis=1)
        worst = max(worst, *((paid.cumsum() - totals.min(axis=1)) / np.sqrt([1, 2, 3, 4])))
    found = exploit("hedge", 3, 4, anytime=True)
    assert found.exact and found.value == pytest.approx(worst) and found.rounds == 4
    assert largest_ratio(found) == pytest.approx(worst)


@pytest.mark.exhaustive
@pytest.mark.parametrize("spec", ["hedge", "adahedge", "perturbed-leader"])
def test_a_game_that_is_too_large_gives_a_lower_bound(spec):
    found = exploit(spec, 12, 200, anytime=True, seconds=0.5)
    assert not found.exact and largest_ratio(found) >= found.value - 1e-9
    assert found.mean_value > 0.5


def test_anytime_needs_rounds():
    with pytest.raises(InputError, match="anytime goes with rounds"):
        exploit("hedge:eta=1", 2, budget=1, anytime=True)


def test_the_default_scale_is_the_same_player():
    plain, spelt = make_learner("anytime-hedge"), make_learner("anytime-hedge:scale=2")
    assert spelt.label == plain.label == "anytime-hedge"
    assert fingerprint(spelt) == fingerprint(plain)
    assert fingerprint(make_learner("anytime-hedge:scale=1")) != fingerprint(plain)
