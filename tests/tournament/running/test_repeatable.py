"""A tournament's numbers follow from the seed, and are possible, or else the match fails."""

import random
from typing import ClassVar

import numpy as np
import pytest

from mwu_arena import Adversary, Learner, Online, PlayerError, play, run

pytestmark = pytest.mark.filterwarnings("ignore:a match failed")


class ListOnTheClass(Learner):
    past: ClassVar = []

    def weigh(self, game):
        scores = sum(self.past, np.zeros(game.experts))
        return 0.9 ** (scores - scores.min())

    def learn(self, game):
        self.past.append(game.losses)


class LeaksLate(Learner):
    matches = 0

    def start(self, game):
        LeaksLate.matches += 1

    def weigh(self, game):
        return np.arange(game.experts) + 1 + LeaksLate.matches * (game.round > 90)


class Unseeded(Learner):
    def weigh(self, game):
        return np.random.default_rng().random(game.experts)


class Memoises(Learner):
    powers: ClassVar = {}

    def weigh(self, game):
        return [self.powers.setdefault(gap, 0.9**gap) for gap in game.totals - game.best]


class GlobalCoins(Learner):
    def weigh(self, game):
        return np.random.random(game.experts) + random.random()


def test_state_outside_the_seat_fails_the_plug_in_unless_it_is_harmless():
    leaking = [ListOnTheClass, LeaksLate, Unseeded]
    size = {"experts": 3, "rounds": 100, "repeats": 2, "workers": 1}
    results = run([*leaking, Memoises, GlobalCoins], "random", **size)
    assert [it.learner for it in results.failures] == [it.__name__ for it in leaking]
    assert all("otherwise when it was played again" in it.reason for it in results.failures)
    assert [it.verdict for it in results.verdicts[:3]] == ["incomplete"] * 3
    np.random.seed(1)
    losses = [results.transcript("GlobalCoins", "random", repeat=it).loss for it in (0, 1)]
    assert sum(losses) / 2 == results.match("GlobalCoins", "random").loss
    assert np.random.random() == np.random.RandomState(1).random()  # the caller's stream is kept


@pytest.mark.parametrize("decide", ["sample", "vote"])
@pytest.mark.parametrize(
    ("learner", "adversary"),
    [("fixed-share:alpha=1e-310,eta=800", "two-experts"), ("mwu:eta=1e-310", "signed")],
)
def test_weights_that_leave_the_floats_fail_the_match(learner, adversary, decide):
    results = run(f"{learner},decide={decide}", adversary, game="losses", rounds=200)
    assert not results.matches and results.verdicts[0].verdict == "incomplete"
    assert "left the range of floats" in results.failures[0].reason


def test_they_fail_the_online_api_too():
    learner = Online("mwu:eta=1e-310", 3, game="losses")
    with pytest.raises(PlayerError, match="round 2: weigh raised FloatingPointError"):
        learner.update([0.5, 0, 0])


class Vast(Adversary):
    losses = "unbounded"

    def punish(self, game):
        return np.full(game.experts, 1e308)


def test_a_total_that_overflows_fails_the_match():
    with pytest.raises(PlayerError, match="the loss came to inf, which is not possible"):
        play("follow-the-leader", Vast, 3, 2, game="losses")
