import re
import threading

import pytest

from mwu_arena.errors import InputError
from mwu_arena.lab import estimate, solve


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"experts": 0, "rounds": 3}, "experts must be"),
        ({"experts": 2.5, "rounds": 3}, "experts must be"),
        ({"experts": 10**9, "rounds": 1}, "up to 4096 experts"),
        ({}, "exactly one"),
        ({"rounds": 3, "budget": 1}, "exactly one"),
        ({"rounds": -1}, "rounds must be"),
        ({"budget": True}, "budget must be"),
        ({"rounds": 3, "game": "loss"}, "did you mean 'losses'"),
        ({"rounds": 3, "game": "losses", "deterministic": True}, "advice game"),
        ({"stop": 0}, "probability"),
        ({"stop": float("nan")}, "probability"),
        ({"stop": 0.5, "fractions": True}, "irrational"),
        ({"stop": 0.5, "error": 0}, "rounding"),
        ({"experts": 9, "stop": 0.01}, "too large"),
        ({"experts": 4000, "rounds": 10**400}, "too large"),
        ({"rounds": 10**6, "fractions": True}, "in fractions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_games_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        solve(**{"experts": 3, **arguments})


@pytest.mark.parametrize(
    ("end", "ask", "cause"),
    [
        ("rounds", lambda game: game.value_at([0, 0]), "3 whole numbers"),
        ("rounds", lambda game: game.value_at([0, 0.5, 1]), "whole numbers"),
        ("rounds", lambda game: game.value_at([0, float("nan"), 1]), "whole numbers"),
        ("rounds", lambda game: game.value_at("abc"), "whole numbers"),
        ("rounds", lambda game: game.adversary_advice([0, 0, 0], 0), "at least 1"),
        ("rounds", lambda game: game.learner_weights([0, 0, 0]), "game='losses'"),
        ("rounds", lambda game: game.learner_chance([0, 0, 0], advice=[0, 1, 2]), "0 to 1"),
        ("rounds", lambda game: game.adversary_outcome([0] * 3, advice=[0] * 3, chance=2), "0 to"),
        ("budget", lambda game: game.value_at([3, 3, 4]), "within the budget of 2"),
        ("budget", lambda game: game.value_at([0, 0, 0], 5), "no known horizon"),
    ],
)
def test_bad_states_are_refused(end, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(solve(3, **{end: 2}))


@pytest.mark.parametrize("end", ["rounds", "budget"])
@pytest.mark.parametrize("experts", [2, 5, 12, 100])
def test_a_refusal_names_the_size_and_the_largest_game_that_fits(experts, end):
    with pytest.raises(InputError, match="states") as refusal:
        solve(experts, game="losses", **{end: 10**9})
    largest = int(re.search(r"that fits is (\d+)$", str(refusal.value))[1])
    assert estimate(experts, game="losses", **{end: largest}).fits
    assert not estimate(experts, game="losses", **{end: largest + 1}).fits


@pytest.mark.parametrize("end", [{"rounds": 40}, {"rounds": 7}, {"budget": 20}, {"stop": 0.3}])
def test_progress_climbs_to_the_estimated_states(end):
    calls = []
    solution = solve(4, game="losses", progress=lambda *call: calls.append(call), **end)
    states = estimate(4, game="losses", **end).states
    assert calls == sorted(set(calls))
    assert calls[-1] == (states, states) == (solution.states, solution.states)


def test_an_interrupt_ends_a_long_solve_and_its_threads():
    def interrupt(done, total):
        if done > 10**6:
            raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        solve(6, game="losses", rounds=150, progress=interrupt)
    assert threading.active_count() == threads
