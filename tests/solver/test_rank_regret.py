from fractions import Fraction

import pytest
from brute_force import rank_regret_by_paths
from hypothesis import given
from hypothesis import strategies as st
from solved_games import RANK_REGRET

from mwu_arena.errors import InputError
from mwu_arena.lab import rank_regret, solve


@pytest.mark.parametrize(("experts", "rounds", "ranks", "expected"), RANK_REGRET)
def test_known_values(experts, rounds, ranks, expected):
    value = float(Fraction(expected))
    assert rank_regret(experts, rounds, ranks) == pytest.approx(value, abs=1e-9)
    exact = rank_regret(experts, rounds, ranks, fractions=True)
    assert exact == (Fraction(expected) if isinstance(expected, str) else pytest.approx(value))


@given(st.integers(1, 12), st.integers(0, 8), st.data())
def test_agrees_with_playing_out_every_coin_sequence(experts, rounds, data):
    ranks = data.draw(st.sets(st.integers(1, experts)))
    expected = rank_regret_by_paths(experts, rounds, ranks)
    assert rank_regret(experts, rounds, ranks, fractions=True) == expected
    assert rank_regret(experts, rounds, ranks) == pytest.approx(float(expected), abs=1e-12)


def test_the_default_is_the_comb():
    assert rank_regret(5, 5, fractions=True) == Fraction(49, 32)


@pytest.mark.parametrize("rounds", [254, 255, 256, 1200])
def test_the_comb_is_optimal_for_two_experts(rounds):
    assert rank_regret(2, rounds) == pytest.approx(solve(2, rounds=rounds).value, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((3, 5, [4]), "no rank 4"),
        ((3, 5, [0]), "a rank must be"),
        ((0, 5), "experts must be"),
        ((3, -1), "rounds must be"),
        ((3, 10**9), "fewer rounds"),
        ((10**12, 3), "fewer experts"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        rank_regret(*arguments)
