"""A faulty plug-in gets one line with the player, the round and the cause."""

import math

import numpy as np
import pytest

from mwu_arena import Adversary, InputError, Learner, PlayerError, play
from mwu_arena.kernels import kernel, simd, where


def write_into(game):
    game.totals[0] = -5


def assign(game):
    game.weights = np.ones(3)


FAULTS = [
    (lambda game: 1 / 0, "raised ZeroDivisionError: division by zero"),
    (lambda game: [0, math.nan, 0], "gave NaN at index 1"),
    (lambda game: [0, 0, math.inf], "gave inf at index 2"),
    (lambda game: [-2, 0, 0], "gave -2 at index 0"),
    (lambda game: [0, 1], r"gave shape \(2,\), not shape \(3,\)"),
    (lambda game: 1, r"gave shape \(\), not shape \(3,\)"),
    (lambda game: None, "gave None, which is not numbers"),
    (write_into, "raised ValueError: .*read-only"),
    (assign, "raised AttributeError: .*weights"),
]


@pytest.mark.parametrize("game", ["advice", "losses"])
@pytest.mark.parametrize("fault, cause", FAULTS)
def test_plain_players(fault, cause, game):
    def move(self, game):
        return fault(game) if game.round == 4 else np.ones(3)

    learner = type("Mine", (Learner,), {"weigh": move})
    with pytest.raises(PlayerError, match=f"^learner Mine, round 5: weigh {cause}"):
        play(learner, "random", 3, 10, game=game)
    adversary = type("Mine", (Adversary,), {"punish": move})
    with pytest.raises(PlayerError, match=f"^adversary Mine, round 5: punish {cause}"):
        play("hedge", adversary, 3, 10, game=game)


class Faulty(Learner):
    fault: int = 0

    @kernel
    def weigh(self, game, weights):
        weights[:] = 1.0
        if game.round == 4:
            if self.fault == 1:
                raise ValueError("my own words")
            weights[1 if self.fault == 2 else game.experts] = math.nan


class NaNLosses(Adversary):
    @simd
    def punish(self, game, losses):
        for i in range(game.experts):
            losses[i] = where(game.round == 4, math.nan, 0.0)


class WritesColumn(Learner):
    @kernel
    def weigh(self, game, weights):
        game.totals[0] = -5


class WritesNumber(Adversary):
    @kernel
    def punish(self, game, losses):
        game.loss = 100.0


class Returns(Learner):
    @kernel
    def weigh(self, game, weights):
        return np.ones(game.experts)


class ReturnsTrue(Learner):
    @kernel
    def weigh(self, game, weights):
        return True


class NoOutput(Learner):
    @kernel
    def weigh(self, game):
        return np.ones(game.experts)


class Misspells(Learner):
    @kernel
    def weigh(self, game, weights):
        weights[0] = game.total[0]


@pytest.mark.parametrize(
    "player, message",
    [
        (Faulty(fault=1), "learner Faulty:fault=1, round 5: weigh raised ValueError: my own words"),
        (Faulty(fault=2), "learner Faulty:fault=2, round 5: weigh gave NaN at index 1"),
        (Faulty(fault=3), "learner Faulty:fault=3, round 5: weigh raised IndexError"),
        (NaNLosses(), "adversary NaNLosses, round 5: punish gave NaN at index 0"),
        (WritesColumn(), "learner WritesColumn, round 1: weigh raised .*readonly"),
        (WritesNumber(), "adversary WritesNumber, round 1: punish raised .*not to 'loss'"),
        (Returns(), "learner Returns, round 1: weigh .*returns nothing"),
        (ReturnsTrue(), "learner ReturnsTrue, round 1: weigh .*returns nothing"),
        (NoOutput(), r"learner NoOutput, round 1: weigh .*\(self, game, out\)"),
        (Misspells(), "learner Misspells, round 1: weigh raised .*'total'"),
    ],
)
def test_kernels(player, message):
    players = (player, "random") if isinstance(player, Learner) else ("hedge", player)
    with pytest.raises(PlayerError, match=f"^{message}") as caught:
        play(*players, 3, 10, game="losses")
    assert "\n" not in str(caught.value)


def test_the_players_own_traceback_is_at_hand():
    class Mine(Learner):
        def weigh(self, game):
            return np.ones(3)

        def learn(self, game):
            return {}["missing"]

    with pytest.raises(PlayerError, match="round 1: learn raised KeyError") as caught:
        play(Mine, "random", 3, 10)
    assert isinstance(caught.value.__cause__, KeyError)
    assert 'return {}["missing"]' in caught.value.own_traceback()


def test_illegal_advice_outcomes_and_announcements():
    class Advises(Adversary):
        symbol: int = 0
        truth: float = 0

        def advise(self, game):
            return [0, self.symbol]

        def reveal(self, game):
            return self.truth

    class Announces(Learner):
        def announce(self, game):
            return [0.5, 0.6]

    with pytest.raises(PlayerError, match="round 1: advise gave 2 at index 1"):
        play("hedge", Advises(symbol=2), 2, 5)
    with pytest.raises(PlayerError, match=r"round 1: reveal gave 0\.5; it must be a symbol"):
        play("hedge", Advises(truth=0.5), 2, 5)
    with pytest.raises(PlayerError, match=r"announce gave probabilities that sum to 1\.1"):
        play(Announces, "random", 2, 5)


def test_a_player_with_no_move_or_a_failing_start():
    class Broken(Learner):
        def start(self, game):
            raise RuntimeError("no")

        def weigh(self, game):
            return game.totals

    with pytest.raises(InputError, match="needs a method weigh"):
        play(type("Idle", (Learner,), {}), "random")
    with pytest.raises(PlayerError, match="Broken, before round 1: start raised RuntimeError: no"):
        play(Broken, "random")


@pytest.mark.parametrize("game", ["advice", "losses"])
def test_unlocking_the_views_arrays_changes_nothing(game):
    class Vandal(Adversary):
        vandalises: bool = False

        def punish(self, game):
            for name in ("totals", "weights", "announcement", "losses", "awake") * self.vandalises:
                values = getattr(game, name)
                values.setflags(write=True)
                values[:] = 7
            return self.rng.integers(2, size=game.experts)

    honest, vandal = (
        play("squint", Vandal(vandalises=it), 3, 30, game=game) for it in (False, True)
    )
    assert (honest.weights == vandal.weights).all()
    assert (honest.loss, honest.best_expert_loss) == (vandal.loss, vandal.best_expert_loss)


def test_weights_that_fade_away_are_refused_rather_than_read_as_uniform():
    class Fading(Learner):
        def weigh(self, game):
            return 0.5**game.totals

    with pytest.raises(PlayerError, match=r"round 1929: weigh gave weights of .* will underflow"):
        play(Fading, "two-experts", 2, 5000)  # 0.5**964 is the first power below 1e-290


def test_an_update_that_nothing_calls_is_refused():
    class Misnamed(Learner):
        def weigh(self, game):
            return np.ones(game.experts)

        def update(self, game):
            pass

    with pytest.raises(InputError, match="name it learn"):
        play(Misnamed, "random")
