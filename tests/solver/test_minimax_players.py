import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from every_sequence import play_all
from roster_tools import sweep

from mwu_arena import CannotPlay, Game, Learner, exploit, make_adversary, make_learner, solve
from mwu_arena.engine.batch import play_repeats
from mwu_arena.roster.registry import roster
from mwu_arena.solver.players import solved_table

KINDS = [("advice", "sample"), ("advice", "vote"), ("losses", "sample")]
SIZES = [(1, 3), (2, 1), (2, 41), (3, 20), (4, 10), (6, 5)]


def match(learner, adversary, game):
    (block,) = play_repeats(game, make_learner(learner), make_adversary(adversary), 0, range(8))
    return block


@pytest.mark.parametrize(("game", "decide"), sweep(KINDS, [("losses", "sample")]))
@pytest.mark.parametrize(("experts", "rounds"), sweep(SIZES, [(3, 20), (4, 10), (6, 5)]))
def test_the_worst_case_of_the_learner_is_the_value(game, decide, experts, rounds):
    value = solve(experts, game=game, rounds=rounds, deterministic=decide == "vote").value
    spec = f"minimax:decide={decide}"
    found = exploit(spec, experts, rounds, game=game, grid=1)
    assert found.exact
    assert found.value == pytest.approx(value, abs=1e-9)
    block = match(spec, spec, Game(game, experts, rounds))
    np.testing.assert_allclose(block.regret, value, atol=1e-9)
    np.testing.assert_allclose(block.bound, block.loss, atol=1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize(("game", "decide"), KINDS)
def test_the_adversary_forces_the_value_on_every_learner(game, decide):
    played = 0
    for experts, rounds in [(2, 30), (3, 7), (5, 12)]:
        value = solve(experts, game=game, rounds=rounds, deterministic=decide == "vote").value
        # Against coins that it cannot see, it forces the value only in the mean.
        for name in roster(Learner).keys() - {"perturbed-leader"}:
            if decide == "vote" and not make_learner(name).deterministic:
                continue
            try:
                block = match(name, f"minimax:decide={decide}", Game(game, experts, rounds))
            except CannotPlay:
                continue
            played += 1
            assert (block.regret).min() >= value - 1e-9, name
    assert played >= 12


@pytest.mark.heavy
def test_the_learner_is_legal_without_a_bound_on_other_losses():
    arena = play_all("minimax", 3, 3, "losses", levels=(-1, 0.3, 1))
    assert np.isnan(arena.bounds()).all()
    assert arena["weights"].min() >= 0
    np.testing.assert_allclose(arena["weights"].sum(axis=0), 1)


@pytest.mark.heavy
def test_a_large_game_is_skipped_with_the_size_that_fits():
    with pytest.raises(CannotPlay, match=r"up to \d+ rounds") as refusal:
        match("minimax", "random", Game())
    most = int(str(refusal.value).split()[-2])
    with pytest.raises(CannotPlay, match=f"up to {most} rounds"):
        match("hedge", "minimax", Game(rounds=most + 1))
    assert solved_table(Game(rounds=most), "sample").size


@pytest.mark.parametrize(
    ("spec", "game"),
    [("minimax", Game("advice", 3, 5, symbols=3)), ("minimax:decide=vote", Game("losses", 3, 5))],
)
def test_an_unsolved_game_is_skipped(spec, game):
    with pytest.raises(CannotPlay, match="solved only"):
        match(spec, "random", game)


def test_threads_share_one_table():
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(solved_table, [Game("advice", 4, 57)] * 4, ["sample"] * 4))
    assert all(table is tables[0] for table in tables)


def test_the_registry_does_not_load_the_solver():
    code = (
        "import sys, mwu_arena; mwu_arena.make_learner('minimax');"
        "sys.exit('mwu_arena.solver.sweep' in sys.modules or 'scipy.optimize' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
