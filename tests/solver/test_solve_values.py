import json
import math
from fractions import Fraction
from itertools import product

import brute_force
import pytest
import solved_games as known
from roster_tools import sweep

from mwu_arena.lab import solve

LOSSES, ADVICE = {"game": "losses"}, {"game": "advice"}
DETERMINISTIC = {"game": "advice", "deterministic": True}
GAMES = [LOSSES, ADVICE, DETERMINISTIC]


@pytest.mark.parametrize(
    ("experts", "arguments", "expected"),
    [
        (experts, {**game, end: length}, expected)
        for rows, game, end in [
            (known.HORIZON_LOSSES, LOSSES, "rounds"),
            (known.HORIZON_ADVICE, ADVICE, "rounds"),
            (known.HORIZON_ADVICE_DETERMINISTIC, DETERMINISTIC, "rounds"),
            (known.BUDGET_LOSSES, LOSSES, "budget"),
            (known.BUDGET_ADVICE, ADVICE, "budget"),
            (known.BUDGET_ADVICE_DETERMINISTIC, DETERMINISTIC, "budget"),
        ]
        for experts, length, expected in rows
    ],
    ids=str,
)
def test_known_values(experts, arguments, expected):
    solution = solve(experts, **arguments)
    assert solution.value == pytest.approx(float(Fraction(expected)), abs=1e-9)
    assert (solution.exact, solution.error, solution.fraction) == (True, 0, None)
    if isinstance(expected, str):
        assert solve(experts, fractions=True, **arguments).fraction == Fraction(expected)


@pytest.mark.parametrize(("experts", "stop", "expected"), known.GEOMETRIC_LOSSES)
@pytest.mark.parametrize("error", [1e-1, 1e-3, 1e-7, 1e-10])
def test_known_geometric_values_are_within_the_stated_error(experts, stop, expected, error):
    solution = solve(experts, game="losses", stop=stop, error=error)
    assert abs(solution.value - expected) <= solution.error <= error
    assert not solution.exact


@pytest.mark.parametrize("stop", [1, 0.9, 0.3, 0.02, 0.001])
def test_two_experts_on_a_geometric_horizon_are_a_random_walk(stop):
    # The solution of V(g) = (1 - stop) (V(g - 1) + V(g + 1)) / 2, V(0) = (1 - stop) (V(1) + 1/2).
    root = math.sqrt(1 - (1 - stop) ** 2)
    at_zero, decay = (1 - stop) / (2 * root), (1 - stop) / (1 + root)
    solution = solve(2, game="losses", stop=stop)
    for gap in (0, 1, 5, 40, 10**6):
        assert abs(solution.value_at([gap, 0]) - at_zero * decay**gap) <= solution.error <= 1e-6


@pytest.mark.parametrize("game", ["losses", "advice"])
def test_a_coarse_geometric_solve_is_within_its_error_of_a_fine_one(game):
    coarse, fine = (solve(5, game=game, stop=0.4, error=error) for error in (1e-2, 1e-8))
    for totals in ([0] * 5, [0, 1, 2, 3, 4], [0, 0, 6, 6, 6], [0, 5, 5, 5, 30]):
        assert abs(fine.value_at(totals) - coarse.value_at(totals)) <= coarse.error + fine.error


@pytest.mark.parametrize("game", GAMES, ids=str)
@pytest.mark.parametrize(
    ("experts", "rounds"),
    sweep([(1, 4), (2, 7), (3, 6), (4, 4), (5, 3), (7, 2)], [(1, 4), (2, 7), (4, 4)]),
)
def test_a_horizon_agrees_with_brute_force(game, experts, rounds):
    expected = brute_force.horizon(totals=(0,) * experts, left=rounds, **game)
    assert solve(experts, rounds=rounds, **game).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("game", GAMES, ids=str)
@pytest.mark.parametrize(("experts", "budget"), [(1, 0), (1, 3), (2, 5), (3, 3), (5, 1), (7, 0)])
def test_a_budget_agrees_with_brute_force(game, experts, budget):
    expected = brute_force.budgeted(totals=(0,) * experts, budget=budget, **game)
    assert solve(experts, budget=budget, **game).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_every_state_agrees_with_brute_force_even_out_of_reach(game):
    by_horizon, by_budget = solve(3, rounds=2, **game), solve(3, budget=3, **game)
    for totals in product(range(5), repeat=3):
        for left in range(4):
            expected = brute_force.horizon(totals=totals, left=left, **game) + min(totals)
            assert by_horizon.value_at(totals, left) == pytest.approx(expected, abs=1e-9)
        if min(totals) <= 3:
            expected = brute_force.budgeted(totals=totals, budget=3, **game)
            assert by_budget.value_at(totals) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("gap", "left"), [(0, 40000), (3, 39999), (150, 39000), (7, 20)])
def test_states_of_a_long_game_follow_covers_formula(gap, left):
    # With two experts the value is E max(S - gap, 0) for a walk S of `left` steps of +1 or -1.
    from scipy.stats import binom

    ups = list(range((left + gap) // 2 + 1, left + 1))
    expected = binom.pmf(ups, left, 0.5) @ [2 * up - left - gap for up in ups]
    solution = solve(2, rounds=100)
    assert solution.value_at([gap + 5, 5], left) == pytest.approx(expected, abs=1e-9)


def test_many_experts():
    assert solve(300, game="losses", rounds=1).value == pytest.approx(1 - 1 / 300, abs=1e-12)
    harmonic = sum(Fraction(1, count) for count in range(2, 101))
    assert solve(100, game="losses", budget=0, fractions=True).fraction == harmonic
    assert solve(1024, budget=0).value == 5
    assert solve(1000, budget=0, deterministic=True).value == 9
    assert solve(32, rounds=5).value == 2.5


@pytest.mark.parametrize(("experts", "end"), [(7, {"rounds": 9}), (20, {"budget": 1})], ids=str)
def test_floats_agree_with_fractions(experts, end):
    exact = solve(experts, game="losses", fractions=True, **end).fraction
    assert solve(experts, game="losses", **end).value == pytest.approx(float(exact), abs=1e-12)


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_games_with_nothing_to_lose(game):
    assert solve(4, rounds=0, **game).value == 0
    assert solve(4, rounds=0, fractions=True, **game).fraction == 0
    assert solve(1, rounds=50, **game).value == 0
    assert solve(1, budget=0, fractions=True, **game).fraction == 0


def test_the_summary_is_strict_json():
    summary = solve(3, game="losses", rounds=2, fractions=True).as_dict()
    assert json.loads(json.dumps(summary, allow_nan=False)) == {
        "value": 5 / 6,
        "exact": True,
        "error": 0,
        "fraction": "5/6",
        "game": "losses",
        "deterministic": False,
        "experts": 3,
        "symbols": 2,
        "rounds": 2,
        "budget": None,
        "stop": None,
        "anytime": False,
        "states": 5,
    }
