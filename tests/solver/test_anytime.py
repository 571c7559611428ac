"""The anytime game, and the rank adversary with a geometric horizon."""

import math
from functools import cache
from itertools import product

import pytest

from mwu_arena import InputError
from mwu_arena.lab import rank_regret, solve

KNOWN = [
    ("advice", 2, 10, 0.51595954223),
    ("advice", 2, 100, 0.56162952659),
    ("advice", 3, 3, 0.62132034356),
    ("advice", 3, 10, 0.66268565338),
    ("advice", 3, 30, 0.70230015076),
    ("losses", 3, 4, 0.66666666667),
    ("losses", 3, 10, 0.68976798376),
]


@pytest.mark.parametrize(("game", "experts", "rounds", "value"), KNOWN)
def test_the_known_constants(game, experts, rounds, value):
    solved = solve(experts, game=game, rounds=rounds, anytime=True)
    assert solved.exact and solved.value == pytest.approx(value, abs=1e-10)


def test_a_long_game_and_a_narrow_gap():
    whole = solve(2, rounds=1000, anytime=True)
    narrow = solve(2, rounds=1000, anytime=True, max_gap=3)
    assert whole.exact and whole.value == pytest.approx(0.587264, abs=1e-6)
    assert not narrow.exact and narrow.value < whole.value <= narrow.value + narrow.error


@pytest.mark.parametrize(("experts", "rounds"), [(2, 1), (2, 6), (3, 5), (4, 4)])
def test_the_deterministic_constant_is_the_minimax_of_the_largest_ratio(experts, rounds):
    @cache
    def worst(totals, loss, t):
        now = (loss - min(totals)) / math.sqrt(t) if t else -math.inf
        if t == rounds:
            return now

        def after(advice, guess, outcome):
            later = sorted(it + (said != outcome) for it, said in zip(totals, advice, strict=True))
            return worst(tuple(later), loss + (guess != outcome), t + 1)

        return max(
            now,
            *(
                min(max(after(advice, guess, y) for y in (0, 1)) for guess in (0, 1))
                for advice in product((0, 1), repeat=experts)
            ),
        )

    solved = solve(experts, rounds=rounds, anytime=True, deterministic=True)
    assert solved.value == pytest.approx(worst((0,) * experts, 0, 0), abs=1e-10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": 1, "anytime": True}, "give rounds"),
        ({"rounds": 0, "anytime": True}, "at least 1"),
        ({"rounds": 5, "anytime": True, "fractions": True}, "irrational"),
        ({"rounds": 5, "max_gap": 2}, "goes with anytime"),
        ({"rounds": 10**9, "anytime": True}, "too large"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        solve(3, **options)


@pytest.mark.parametrize("stop", [1, 0.5, 0.1])
def test_rank_regret_with_a_stop_has_the_closed_form_for_two_experts(stop):
    expected = (1 - stop) / (2 * math.sqrt(stop * (2 - stop)))
    assert rank_regret(2, stop=stop) == pytest.approx(expected, abs=1e-11)


def test_rank_regret_with_a_stop_is_the_mean_over_horizons():
    mean = sum(0.6 * 0.4**t * rank_regret(5, t, [1, 3]) for t in range(32))
    assert rank_regret(5, ranks=[1, 3], stop=0.6) == pytest.approx(mean, abs=1e-10)


@pytest.mark.parametrize(
    "options", [{}, {"rounds": 3, "stop": 0.5}, {"stop": 0}, {"stop": 1e-12}, {"stop": "x"}]
)
def test_rank_regret_refuses_a_bad_end(options):
    with pytest.raises(InputError):
        rank_regret(3, **options)
