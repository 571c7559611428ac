"""Where `exploit` is not exact, it still reaches what theorems say can be forced."""

import math

import numpy as np
import pytest

from mwu_arena import Learner, exploit, load, play, run, solve
from mwu_arena.core.game import Game
from mwu_arena.roster.registry import make_learner
from mwu_arena.search.attack.exhaustive import worst_sequences
from mwu_arena.search.attack.target import Target
from mwu_arena.search.exact.open_ended import endless_target
from mwu_arena.search.solved_play import solved_sequences


def replayed(spec, found, game="advice"):
    return play(spec, found.adversary, found.experts, found.rounds, game=game)


@pytest.mark.parametrize(
    ("spec", "game", "experts", "budget", "value"),
    [
        ("weighted-majority:eta=0.5", "advice", 8, 2, 8),
        ("hedge:eta=1", "advice", 8, 2, 281 / 64),
        ("hedge:eta=1", "losses", 4, 1, 8803 / 3456),
    ],
)
def test_the_solved_game_forces_its_value(spec, game, experts, budget, value):
    target = endless_target(make_learner(spec), spec, Game(game, experts))
    scripts = solved_sequences(target, budget, None, 1000, 1.0)
    matches = [play(spec, it, experts, len(it.posted), game=game) for it in scripts]
    assert all(it.best_expert_loss <= budget for it in matches)
    assert max(it.loss for it in matches) >= value - 1e-9


def test_a_budget_reaches_the_value_of_the_game():
    """The learner's bound, the largest q with 2**q <= 16 (q + 1), is 7 as well."""
    spec, shares = "binomial-weights:budget=1", []
    found = exploit(spec, 16, budget=1, seconds=0.1, progress=lambda done, _: shares.append(done))
    match = replayed(spec, found)
    assert (found.value, match.loss, found.exact) == (7, 7, False)
    assert match.best_expert_loss <= 1
    assert shares == sorted(shares) and shares[-2] < shares[-1] == 1


@pytest.mark.heavy
def test_a_pause_lowers_an_anytime_rate():
    """Two wrong experts outvote a right one until they are ln 2 / rate behind."""
    spec = "anytime-hedge:decide=vote"
    found = exploit(spec, 3, budget=0, seconds=0.1)
    match = replayed(spec, found)
    assert found.value >= math.log(2) / (2 * math.sqrt(math.log(3) / 10_000))
    assert (match.loss, match.best_expert_loss) == (found.value, 0)


@pytest.mark.heavy
def test_too_many_moves_give_a_lower_bound_within_a_budget():
    halving = exploit("halving-restart", 32, budget=1, seconds=0.1)
    assert (halving.value, halving.exact) == (6 + 5, False)  # its bound is tight


@pytest.mark.exhaustive
def test_too_many_moves_give_a_lower_bound_on_a_ratio_or_a_stopped_game():
    leader = exploit("follow-the-leader", 24, ratio=True, seconds=1)
    assert leader.value == pytest.approx(sum(1 / k for k in range(1, 25))) and not leader.exact
    stopped = exploit("hedge:eta=1", 24, stop=0.5, seconds=0.1)
    assert stopped.value >= solve(4, stop=0.5).value and not stopped.exact


@pytest.mark.exhaustive
def test_a_claim_that_fails_only_in_a_long_game_is_broken():
    """Following the leader costs 3/2 for each loss of the better of two experts."""
    test = exploit("follow-the-leader", 2, 5000, claim=lambda m, n, T: m + 400, seconds=0.01)
    match = replayed("follow-the-leader", test)
    assert test.broken and not test.exact
    assert match.loss == test.loss > match.best_expert_loss + 400


class Memoryless(Learner):
    memoryless = True

    def weigh(self, game):
        return 0.5 ** (game.totals - game.best)


class Undeclared(Learner):
    def weigh(self, game):
        return 0.5 ** (game.totals - game.best)


def worst_regret_of_two(rounds):
    """Backward induction over the gap, for weights 0.5**gap."""
    gaps, values = np.arange(rounds + 2), np.zeros(rounds + 2)
    behind = 0.5**gaps / (1 + 0.5**gaps)
    for _ in range(rounds):
        widens = behind + np.append(values[1:], 0)
        narrows = np.append(0, values[:-1] - behind[1:])
        values = np.maximum(values, np.maximum(widens, narrows))
    return values[0]


@pytest.mark.heavy
def test_a_run_names_the_trait_on_which_its_limit_rests(tmp_path):
    run(Memoryless, "attack", experts=2, rounds=200, repeats=1, out=tmp_path)
    results = load(tmp_path)
    (declared,) = results.verdicts
    assert declared.regret_at_most == pytest.approx(worst_regret_of_two(200))
    assert (declared.evidence, declared.as_dict()["declared_traits"]) == ("proved", ("memoryless",))
    assert "memoryless as declared" in " ".join(str(results).split())


def test_a_trait_that_is_not_declared_gives_no_limit():
    target = Target(Undeclared(), Game("advice", 2, 1000), lambda _: None, 1.0, 1)
    assert not list(worst_sequences(target))


@pytest.mark.heavy
def test_within_a_budget_the_others_also_lose_one_at_a_time():
    weights, loss = np.ones(12), 0.0
    for loser in list(range(1, 12)) * 40:
        loss += weights[loser] / weights.sum()
        weights[loser] *= np.exp(-0.5)
    assert exploit("hedge:eta=0.5", 12, budget=0, seconds=0.1).value >= loss - 1e-6
