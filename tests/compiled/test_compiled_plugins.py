"""A plug-in's kernel does what the same code does in Python, or is refused."""

import math

import numpy as np
import pytest

from mwu_arena import Game, InputError, Learner, PlayerError, make_adversary, play
from mwu_arena.engine.arena import Arena
from mwu_arena.kernels import at, dot, helper, kernel, project, simd
from mwu_arena.learners.counting import Halving


def weights_in(lanes, learner, rounds=3):
    """The last round's weights, a row for each repeat."""
    arena = Arena(Game("losses", 3, rounds), learner(), make_adversary("random"), lanes)
    arena.reset([0], range(lanes))
    arena.program().run(rounds)
    return arena["weights"].T


@helper
def overrun(column):
    column[len(column)] = 1.0


class Overruns(Learner):
    how: int = 0

    def start(self, game):
        self.short = np.ones(2)

    @kernel
    def weigh(self, game, weights):
        if self.how == 0:
            overrun(weights)
        elif self.how == 1:
            project(game.totals, self.short)
        elif self.how == 2:
            weights[0] = dot(game.totals, self.short)
        else:
            weights[0] = at(game.totals, 3.0)


class TooFewTrusted(Halving):
    def start(self, game):
        self.trusted = np.ones(1)


@pytest.mark.parametrize("learner", [*(Overruns(how=it) for it in range(4)), TooFewTrusted])
def test_nothing_reads_or_writes_outside_a_column(learner):
    with pytest.raises(PlayerError, match=r"round 1: weigh raised (Index|Value)Error"):
        play(learner, "random", 3, 5, game="losses")


class Gathers(Learner):
    def start(self, game):
        self.table = np.array([1.0, 2.0, 5.0])

    @simd
    def weigh(self, game, weights):
        weights[0], weights[1] = at(self.table, -1), at(self.table, game.round)


@pytest.mark.parametrize("lanes", [1, 3])
def test_at_counts_from_the_end_and_stops_there(lanes):
    assert (weights_in(lanes, Gathers) == [0.5, 0.5, 0]).all()
    with pytest.raises(PlayerError, match="round 4: weigh raised IndexError"):
        weights_in(lanes, Gathers, rounds=4)


class Typed(Learner):
    def start(self, game):
        self.counts, self.flags = np.array([-1, 0, 1]), np.array([True, False, False])
        self.small = np.array([250, 0, 0], np.uint8)

    @kernel
    def weigh(self, game, weights):
        for i in range(3):
            self.counts[i] += 1.75
            self.flags[i] += 2 * i
            self.small[i] = (self.small[i] << 1) & 255
            weights[i] = self.counts[i] + self.flags[i] + self.small[i] + (game.round == i)


@pytest.mark.parametrize("lanes", [1, 3])
def test_arrays_keep_their_type_and_each_move_starts_from_zeros(lanes):
    python, game, expected = Typed(), type("Game", (), {"round": 2}), np.zeros(3)
    python.start(game)
    for _ in range(3):
        python.weigh(game, expected)
    assert weights_in(lanes, Typed) == pytest.approx(np.tile(expected / expected.sum(), (lanes, 1)))


class WritesOne(Learner):
    def start(self, game):
        self.luck = self.rng.random(game.experts)

    @kernel
    def weigh(self, game, weights):
        weights[int(game.round)] = 1.0
        weights[0] += self.luck[0] + game.weights[1]


class PlainWritesOne(WritesOne):
    def weigh(self, game):
        WritesOne.weigh(self, game, weights := np.zeros(3))
        return weights


def test_the_move_and_a_random_start_are_those_of_plain_python():
    expected = weights_in(3, PlainWritesOne)
    assert len(set(expected[:, 0])) == 3 and (expected[:, 1] == 0).all()
    assert (weights_in(3, WritesOne) == expected).all()


def test_what_kernels_cannot_hold_is_refused():
    class Aliased(Gathers):
        def start(self, game):
            self.table = self.other = np.ones(3)

    class RandomInt(Overruns):
        def start(self, game):
            self.short, self.how = np.ones(2), int(self.rng.integers(2**40))

    with pytest.raises(InputError, match="are one array"):
        weights_in(1, Aliased)
    with pytest.raises(PlayerError, match=r"start drew self\.how at random"):
        weights_in(1, RandomInt)


@simd
def branches(self, game, weights):
    weights[0] = 1.0 if game.best > 0 else 2.0


@simd
def takes_max(self, game, weights):
    weights[0] = max(game.best, 1.0)


@simd
def calls_libm(self, game, weights):
    weights[0] = math.exp(game.best)


@simd
def calls_numpy(self, game, weights):
    weights[0] = np.sum(game.totals)


@pytest.mark.parametrize("lanes", [1, 16])
@pytest.mark.parametrize("weigh", [branches, takes_max, calls_libm, calls_numpy])
def test_what_simd_cannot_do_is_refused_at_any_size_with_the_line_and_the_fix(weigh, lanes):
    line = weigh.__code__.co_firstlineno + 2
    with pytest.raises(PlayerError, match=rf"plugins\.py, line {line}\).*mark it @kernel"):
        weights_in(lanes, type("Mine", (Learner,), {"weigh": weigh}))
