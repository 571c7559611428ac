"""`attack` finds flaws that nobody listed, keeps to its limits, and says truly what it plays."""

import math
import re
import time
import tracemalloc

import blind_learners as blind
import mutants_held_out
import mutants_tuning
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mutant_tools import LADDER, SIZES

from mwu_arena import Game, Learner, load, play, run
from mwu_arena.search.attack import segments
from mwu_arena.search.attack.judging import judged, worst_verdict
from mwu_arena.search.attack.leaks import leaks
from mwu_arena.search.attack.roles import outcomes_and_roles
from mwu_arena.search.attack.schedules import Schedule, TeamMove, Teams
from mwu_arena.search.attack.segments import LossPattern, Phased, Segment
from mwu_arena.search.attack.target import Target
from mwu_arena.search.attack.teams import teams_and_strides
from mwu_arena.search.attack.words import in_words
from mwu_arena.search.words import round_in_words


def attacked(learner, adversary="attack", **size):
    return run(learner, adversary, repeats=1, workers=1, **size)


def worst_of(method, learner, *size):
    target = Target(learner, Game("advice", *size), lambda share: None, 1.0, 1)
    return worst_verdict(judged(method(target), target))


@pytest.mark.parametrize("method", [leaks, outcomes_and_roles])
def test_rounds_that_are_held_out_are_given_away(method):
    class EveryOther(blind.Tuned):
        def learn(self, game):
            if game.round % 2:
                self.scores += game.losses

    found = worst_of(method, EveryOther(), 2, 300)
    # In each of the 150 rounds that it skips, even the uniform weights lose a half.
    assert LADDER[found.rung] == "exceeds-2x" and found.regret >= 75


def test_advice_is_spread_over_every_symbol():
    class CountsHeads(Learner):
        games = ("advice",)

        def announce(self, game):
            weights = 0.8 ** (game.totals - game.best)
            if len(set(game.advice.tolist())) == 3:
                weights = np.ones(game.experts)
            return np.bincount(game.advice.astype(int), weights, 3) / weights.sum()

    # Three experts who name three symbols cost it 2/3 in every round.
    assert worst_of(outcomes_and_roles, CountsHeads(), 3, 60, 3).regret >= 40 - 1e-9


def test_a_third_symbol_is_an_outcome_too():
    class SkipsTwos(blind.Tuned):
        def learn(self, game):
            if game.outcome != 2:
                self.scores += game.losses

    # If every outcome is 2, its weights stay uniform and lose a half.
    assert worst_of(outcomes_and_roles, SkipsTwos(), 2, 60, 3).regret >= 30


def test_teams_find_a_loop_in_a_bell_curve_and_none_in_hedge():
    class Bell(Learner):
        def weigh(self, game):
            return np.exp(-(((game.totals - game.best) / 3) ** 2))

    class Hedge(Learner):
        def weigh(self, game):
            return np.exp((game.best - game.totals) / 3)

    bound = 3 * math.log(3) + 1000 / 3 / 8  # Hedge's
    bell, hedge = (worst_of(teams_and_strides, it(), 3, 1000).regret for it in (Bell, Hedge))
    assert 0.9 * bound < hedge <= bound
    assert bell > 2 * math.sqrt(1000 * math.log(3))  # the allowance


@pytest.mark.parametrize(
    "learner",
    [
        pytest.param(it, marks=pytest.mark.heavy if it is blind.Gauss else pytest.mark.exhaustive)
        for it in blind.KNOWN
    ],
)
def test_a_blind_learner_gets_its_verdict_and_its_regret(learner):
    verdict, regret = blind.KNOWN[learner]
    (found,) = attacked(
        learner, game="losses" if learner is blind.RoundedLoss else "advice"
    ).verdicts
    assert LADDER.index(found.verdict) >= LADDER.index(verdict)
    assert found.regret_at_least >= 0.9 * regret


@pytest.mark.exhaustive
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("half", [mutants_tuning, mutants_held_out])
def test_nearly_all_mutants_get_the_verdict_of_their_planted_sequence(half, size):
    missed = []
    for it in half.MUTANTS:
        (found,) = attacked(it.learner, game=it.game, experts=size[0], rounds=size[1]).verdicts
        if LADDER.index(found.verdict) < LADDER.index(it.verdict):
            missed.append(it.learner.__name__)
    assert len(missed) <= 0.05 * len(half.MUTANTS), missed


@pytest.mark.heavy
def test_a_compiled_copy_that_plays_otherwise_is_dropped_in_silence(monkeypatch, recwarn):
    class Other(Learner):
        compiled = True

        def weigh(self, game):
            return 0.97 ** (game.totals - game.best)

    class Leader(Learner):
        def weigh(self, game):
            return game.totals == game.best

    monkeypatch.setattr("mwu_arena.search.attack.planning._compiled_copy", lambda target: Other())
    # Against Follow the Leader, two experts that take turns force a regret of T/4.
    assert play(Leader, "attack:exact=false,budget=0.1", 2, 400).regret >= 100
    assert not recwarn


def test_more_budget_never_finds_less():
    regrets = [
        play("adahedge", f"attack:budget={it},exact=false", 3, 60).regret for it in (0.05, 0.2, 1)
    ]
    assert regrets == sorted(regrets)


@pytest.mark.exhaustive
def test_against_coins_it_does_as_well_as_any_two_runs_of_one_expert():
    class Greedy(Learner):
        """A bandit rule that commits early."""

        batched = True

        def start(self, game):
            self.scores = np.zeros(game.experts)

        def weigh(self, game):
            scores = self.scores + np.zeros((game.matches, game.experts))
            return np.exp(scores.min(axis=1, keepdims=True) - scores) + 0.01

        def learn(self, game):
            drawn = game.draw[:, None] == np.arange(game.experts)
            self.scores = self.scores + drawn * (2 * game.suffered[:, None] - 1)

    size = {"experts": 2, "rounds": 50, "feedback": "bandit", "repeats": 512, "workers": 1}
    only = [TeamMove((0.0, 1.0)), TeamMove((1.0, 0.0))]
    runs = {
        str(cut): Schedule.of(Teams((1, 1)), only[:1] * cut + only[1:], "binary", 1, 1).adversary()
        for cut in range(2, 26, 4)
    }
    *fixed, default, more = run(
        Greedy, runs | {"1": "attack", "4": "attack:budget=4"}, **size
    ).matches
    low, high = default.intervals["regret"]
    assert default.regret >= max(it.regret for it in fixed) - (high - low)
    assert more.regret >= default.regret - (high - low)


def test_large_sets_of_experts_are_told_apart():
    experts = np.arange(40)
    assert round_in_words(1.0 * (experts < 20)) == "only experts 20 to 39 are right"
    assert round_in_words(experts % 2.0) == "only 20 experts (0, 2, 4, ...) are right"


@pytest.mark.heavy
def test_a_schedule_is_stored_and_replays(tmp_path):
    size = {"experts": 3, "rounds": 300, "out": tmp_path}
    results = attacked(blind.Holdout, "attack:exact=false", **size)
    (stored,) = load(tmp_path).matches
    assert stored == results.matches[0]
    again = load(tmp_path).transcript(("Holdout", blind.Holdout), "attack:exact=false")
    assert again.loss == stored.loss


@pytest.mark.filterwarnings("ignore:a match failed")
def test_the_time_limit_ends_the_search_and_progress_does_not_run_ahead():
    class Slow(Learner):
        def weigh(self, game):
            time.sleep(0.002)
            return 0.9 ** (game.totals - game.best)

    shares = []
    results = attacked(
        Slow, rounds=100, time_limit=1, progress=lambda done, total: shares.append(done / total)
    )
    assert "search passed the time limit of 1 s" in results.failures[0].reason
    assert shares == sorted(shares) and shares[-2] < 0.5 and shares[-1] == 1


@pytest.mark.heavy
def test_memory_does_not_grow_with_the_strategies_that_are_tried():
    tracemalloc.start()
    play("hedge", "attack", 200_000, 20, keep=[])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2**30


def test_words_name_what_is_played_and_no_more():
    def words(*parts, experts=8, rounds=100):
        return in_words(parts, Game("advice", experts, rounds))

    one, other = LossPattern(segments.EXPERT, 0), LossPattern(segments.EXPERT, 7)
    alone = "100 rounds in which only expert 0 is right"
    assert words(Segment(0, one, LossPattern(segments.DUEL, 0, 0), 1, 1)) == alone
    assert words(Segment(0, one), Segment(40, LossPattern(segments.FIRST, 1))) == alone
    assert words(Segment(0, LossPattern(segments.ROTATION, 0, 8), up=500)) == alone
    assert words(Segment(0, LossPattern(segments.FIRST, 8))) == "100 rounds in which nobody loses"
    assert words(Segment(0, one, other, 30, 900)) == (
        "30 rounds in which only expert 0 is right, then 70 rounds in which only expert 7 is right"
    )
    assert words(Segment(0, LossPattern(segments.FIRST, 3))).endswith("experts 0 to 2 are right")
    assert "(if any) are right" in words(Segment(0, LossPattern(segments.LIGHT)))
    everybody = Segment(0, segments.NOBODY_LOSES._replace(contrarian=True))
    assert words(everybody) == "100 rounds in which everybody loses"
    assert play("hedge", Phased((everybody,), "binary"), 8, 100).losses[1:].all()


@given(
    st.lists(st.sampled_from([(0.0, 1.0), (1.0, 0.0), (0.0, 0.0)]), min_size=1, max_size=9),
    st.integers(1, 4),
    st.integers(0, 30),
    st.data(),
)
def test_a_schedules_words_count_the_rounds_that_it_plays(steps, stride, last, data):
    loop = data.draw(st.integers(1, len(steps)))
    schedule = Schedule.of(Teams((1, 2)), [*map(TeamMove, steps)], "binary", stride, loop)
    schedule = schedule.ending_with(TeamMove((1.0, 1.0)), last, 50)
    losses = play("hedge", schedule.adversary(), 3, 50, game="losses").losses.tolist()
    kinds = {
        "only expert 0 is right": [0, 1, 1],
        "only expert 0 loses": [1, 0, 0],
        "nobody loses": [0, 0, 0],
        "everybody loses": [1, 1, 1],
    }
    for kind, row in kinds.items():
        told = re.findall(rf"(\d+) rounds? in which {kind}", schedule.in_words(50))
        assert sum(map(int, told)) == losses.count(row)
