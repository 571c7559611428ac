"""`attack` finds what is wrong with a learner, and a verdict says what stands behind it."""

import json
import math

import flawed_learners as flawed
import numpy as np
import pytest
from every_sequence import worst_regret

from mwu_arena import CannotPlay, Learner, exploit, load, play, run
from mwu_arena.cli import main
from mwu_arena.data import replay
from mwu_arena.report import plot_witness
from mwu_arena.roster.registry import roster
from mwu_arena.search.attack import planning as attack
from mwu_arena.search.words import in_words

GAMES = ("advice", "losses")


def test_the_default_tournament_proves_every_verdict():
    results = run()
    assert {it.evidence for it in results.verdicts} == {"proved"}
    hedge = next(it for it in results.verdicts if it.learner == "hedge")
    assert hedge.regret_at_most == pytest.approx(math.sqrt(10_000 * math.log(8) / 2))
    assert 0.99 * hedge.regret_at_most <= hedge.regret_at_least <= hedge.regret_at_most
    assert "At n=8 and T=10000" in str(results) and "it is proved" in str(results)


def heavy_or_exhaustive(cases, heavy):
    marks = pytest.mark
    return [
        pytest.param(it, marks=marks.heavy if it in heavy else marks.exhaustive) for it in cases
    ]


@pytest.mark.parametrize(
    "learner",
    heavy_or_exhaustive([*flawed.LISTED_REGRETS, *flawed.MORE], [flawed.Lazy]),
)
def test_a_flawed_learner_is_caught(learner):
    results = run(learner, "attack", repeats=1, workers=1)
    assert results.verdicts[0].verdict != "near-best"
    assert results.matches[0].regret >= 0.9 * flawed.LISTED_REGRETS.get(learner, 0)


@pytest.mark.parametrize(
    "learner", heavy_or_exhaustive([flawed.Tuned, flawed.Gumbel], [flawed.Tuned])
)
def test_a_sound_plug_in_is_near_best_but_not_proved(learner):
    (verdict,) = run(learner).verdicts
    assert (verdict.verdict, verdict.evidence) == ("near-best", "attacked")
    assert verdict.regret_at_most is None


@pytest.mark.exhaustive
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("size", [(2, 2000), (3, 200)])
@pytest.mark.parametrize(
    "name",
    sorted(
        it
        for it, own in roster(Learner).items()
        if own.relative or own.memoryless or not own.needs_rounds
    ),
)
def test_strategies_come_near_the_exact_worst_case(name, size, game):
    try:
        worst = exploit(name, *size, game=game, grid=1, seconds=8)
    except CannotPlay as reason:
        pytest.skip(str(reason))
    if not worst.exact:
        pytest.skip("it has no exact worst case at this size")
    assert play(name, "attack:exact=false", *size, game=game).regret >= 0.95 * worst.value


@pytest.mark.exhaustive
@pytest.mark.parametrize("game", GAMES)
def test_attack_breaks_no_bound_and_no_proof(game):
    size = {"experts": [2, 3, 8], "rounds": [30, 400], "game": game, "repeats": 8}
    results = run("all", "attack:budget=0.3", **size)
    assert not results.broken_bounds and not results.failures
    assert sum(match.bound is not None for match in results.matches) > 60
    bounded = {it.learner for it in results.matches if it.bound and it.bound < it.rounds}
    limited = {it.learner for it in results.verdicts if it.regret_at_most is not None}
    # Harvey's bound is for 0/1 losses, so it must not limit a game that allows fractions.
    assert bounded - limited == ({"harvey"} if game == "losses" else set())


def test_the_optimal_learner_ranks_above_hedge():
    results = run(["hedge", "minimax"], "attack", experts=2, rounds=100)
    assert [it["learner"] for it in results.learner_ranking()] == ["minimax", "hedge"]
    cover = 100 * math.comb(99, 49) / 2**100
    optimal = results.verdicts[1]
    assert (optimal.regret_at_least, optimal.regret_at_most) == pytest.approx((cover, cover))
    assert results.minimax[2, 100] == pytest.approx(cover) and "above it by" in str(results)


class Boasts(Learner):
    memoryless = True  # which is false, like its bound

    def weigh(self, game):
        return np.exp((game.best - game.totals) * (1 if game.round != 3 else -2))

    def bound(self, game, best):
        return best + 5


@pytest.mark.heavy
def test_a_plug_ins_claims_prove_nothing_but_an_exhaustive_search_does():
    size = {"experts": 2, "rounds": 12, "repeats": 1, "workers": 1}
    (listed,) = run(Boasts, "random", **size).verdicts
    assert (listed.evidence, listed.regret_at_most) == ("pool", None)
    (searched,) = run(Boasts, "attack", **size | {"rounds": 5}).verdicts
    assert searched.regret_at_most == pytest.approx(worst_regret(Boasts, 2, 5))
    assert run(Boasts, "attack", **size).verdicts[0].evidence == "proved"


@pytest.mark.parametrize("delay", [3, 17, 38])
def test_exploit_tests_traits_before_it_merges_on_them(delay):
    class Honest(Learner):
        def weigh(self, game):
            return np.exp((game.best - game.totals) * (0.3 if game.round != delay else -2))

    found = exploit(type("Lies", (Honest,), {"memoryless": True}), 2, 40)
    assert found.exact and "memoryless is false" in found.method
    assert found.value == pytest.approx(exploit(Honest, 2, 40).value)


def test_the_plan_is_stored_and_does_not_depend_on_the_workers(tmp_path, monkeypatch):
    size = {"experts": 5, "rounds": 4000, "out": tmp_path}
    first = run("hedge", "attack", repeats=3, workers=1, **size)
    fresh = run("hedge", "attack", repeats=300, workers=2, **size | {"out": None})
    monkeypatch.delattr(attack, "plan_attack")
    assert run("hedge", "attack", repeats=300, **size) == fresh == load(tmp_path)
    assert load(tmp_path).transcript("hedge", "attack").loss == first.matches[0].loss
    assert load(tmp_path).verdicts == fresh.verdicts


def test_a_witness_is_saved_read_back_and_drawn(tmp_path, capsys):
    line = "run -l follow-the-leader -a attack --experts 3 --rounds 99 --json --witness"
    assert main([*line.split(), str(path := tmp_path / "w.csv")]) == 0
    (match,) = json.loads(capsys.readouterr().out)["matches"]
    assert replay(path, "follow-the-leader")["follow-the-leader"].regret == match["regret"]
    assert play("follow-the-leader", f"witness:path={path}", 3, 99).regret == match["regret"]
    found = exploit("follow-the-leader", 3, 99)
    m, best, _ = plot_witness(found).axes[2].lines
    assert m.get_ydata()[-1] - best.get_ydata()[-1] == pytest.approx(found.value)


def test_runs_and_periods_are_folded():
    only = 1 - np.eye(8)
    assert in_words(only[[0] * 300 + [7] * 9700]) == (
        "300 rounds in which only expert 0 is right, "
        "then 9700 rounds in which only expert 7 is right"
    )
    assert in_words(np.vstack([np.zeros((1, 8)), *[only[1], only[1], 1 - only[2]] * 50])) == (
        "1 round in which nobody loses, then 50 times (2 rounds in which only expert 1 is right, "
        "then 1 round in which only expert 2 loses)"
    )


def test_exploit_tries_fractions_and_says_what_it_is_exact_over():
    # Half a loss breaks the tie at a cost of 1/4, and the leader then loses in every round.
    halves = exploit("follow-the-leader", 2, 100, game="losses")
    assert (
        str(halves)
        .splitlines()[0]
        .endswith("49.75 (exact) over all losses in [0, 1] that are multiples of 1/2")
    )
    whole = exploit("follow-the-leader", 2, 100, game="losses", grid=1)
    assert str(whole).splitlines()[0].endswith("25 (exact) over all 0/1 losses")


@pytest.mark.heavy
def test_exploit_is_never_weaker_than_a_tournament_at_any_size():
    found = exploit("adahedge", 4, 500, seconds=3)
    assert found.value >= max(
        it.regret for it in run("adahedge", "all", experts=4, rounds=500, repeats=1).matches
    )
    for experts, rounds in [(2, 10**6), (200_000, 3)]:
        found = exploit("majority", experts, rounds, seconds=1)
        assert found.value == rounds and found.losses.shape == (rounds, experts)
