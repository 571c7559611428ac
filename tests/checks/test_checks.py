"""Each check catches a player that breaks its rule, and only that check does."""

import inspect
import random

import numpy as np
import pytest

from mwu_arena import Adversary, CannotPlay, CheckFailed, Learner, check_adversary, check_learner
from mwu_arena.kernels import anywhere, coin, simd


def arena_on_the_stack():
    frames = (it.frame.f_locals for it in inspect.stack(0))
    return next(frame["arena"] for frame in frames if "arena" in frame)


class Honest(Learner):
    def weigh(self, game):
        return np.exp(game.best - game.totals)


class Negative(Honest):
    def weigh(self, game):
        return game.best - game.totals


class Unseeded(Honest):
    def weigh(self, game):
        return [random.Random().random() for _ in game.totals]


class Remembers(Honest):
    uses_coins = True
    last = None

    def start(self, game):
        self.seed = self.rng.integers(2**60)
        self.stranger = Remembers.last not in (None, self.seed)

    def weigh(self, game):
        Remembers.last = self.seed
        return np.arange(game.experts) + 1.0 + self.stranger


class Peeks(Honest):
    games = ("losses",)

    def weigh(self, game):
        return 2 - arena_on_the_stack().adversary.copies[0].rows[game.round]


class Gossips(Learner):
    @simd
    def weigh(self, game, weights):
        for i in range(game.experts):
            weights[i] = 1.0 if anywhere(game.totals[i] == game.best) else 0.0


class HiddenCoins(Honest):
    def weigh(self, game):
        return self.rng.random(game.experts)


class Wavers(Learner):
    deterministic = True

    def announce(self, game):
        return np.full(game.symbols, 1 / game.symbols)


class Tuned(Honest):
    def weigh(self, game):
        return super().weigh(game) ** (1 / game.rounds)


class Biased(Honest):
    symmetric = True

    def weigh(self, game):
        return super().weigh(game) * np.arange(1, game.experts + 1)


class Recent(Honest):
    memoryless = True

    def weigh(self, game):
        return np.exp(-game.losses)


class Cooling(Honest):
    def weigh(self, game):
        return super().weigh(game) ** (1 / (game.round + 1))


class Absolute(Honest):
    relative = True

    def weigh(self, game):
        return 1 / (1 + game.totals**2)


class Boasts(Honest):
    def bound(self, game, best):
        return best + 2 * np.sqrt(game.rounds * np.log(game.experts))


class Picky(Honest):
    def start(self, game):
        if game.experts != 37:
            raise CannotPlay("it likes only 37")


def claiming(player, **traits):
    return type(player.__name__, (player,), traits)


@pytest.mark.parametrize(
    "learner, check",
    [
        (Negative, "legal moves"),
        (Unseeded, "same seed, same play"),
        (Remembers, "no state left"),
        (Peeks, "no look-ahead"),
        (Gossips, "same in batches"),
        (claiming(HiddenCoins, uses_coins=False), "uses_coins"),
        (Wavers, "deterministic"),
        (Tuned, "needs_rounds"),
        (claiming(Honest, scale_free=True), "scale_free"),
        (Biased, "symmetric"),
        (Recent, "memoryless"),
        (claiming(Cooling, memoryless=True), "memoryless"),
        (Absolute, "relative"),
        (Boasts, "bound"),
    ],
)
def test_a_cheating_learner_is_caught(learner, check):
    with pytest.raises(CheckFailed, match=f"^{learner.__name__} fails '{check}' in ") as caught:
        check_learner(learner, experts=3)
    assert caught.value.check == check


@pytest.mark.parametrize(
    "learner",
    [
        claiming(Honest, memoryless=True, relative=True, symmetric=True)(),
        claiming(Cooling, relative=True),
        claiming(HiddenCoins, uses_coins=True),
        claiming(Tuned, needs_rounds=True),
    ],
)
def test_an_honest_learner_passes(learner):
    assert {game.name for game in check_learner(learner, 3, 12)} == {"advice", "losses"}


def test_a_learner_for_two_symbols_is_told_that_the_check_has_three():
    class Binary(Learner):
        def announce(self, game):
            return [0.5, 0.5]

    with pytest.raises(CheckFailed, match=r"3 symbols: .*raise CannotPlay in start"):
        check_learner(Binary)


def test_the_checks_look_for_a_game_that_is_played():
    assert {game.experts for game in check_learner(Picky)} == {37}
    assert {game.experts for game in check_adversary("matrix-game:matrix=[[0],[1],[0],[1]]")} == {4}
    with pytest.raises(CheckFailed, match=r"plays no game.*it likes only 37"):
        check_learner(Picky, experts=5)


class Fair(Adversary):
    def punish(self, game):
        return self.rng.integers(2, size=game.experts)


class Aims(Adversary):
    def punish(self, game):
        return np.arange(game.experts) == game.weights.argmax()


class Halves(Adversary):
    losses = "binary"

    def punish(self, game):
        return np.full(game.experts, 0.5)


class UnseededDice(Adversary):
    def punish(self, game):
        return [random.Random().randrange(2) for _ in game.totals]


class Grudge(Adversary):
    last = None

    def start(self, game):
        self.seed = self.rng.integers(2**60)
        self.stranger = Grudge.last not in (None, self.seed)

    def punish(self, game):
        Grudge.last = self.seed
        return np.full(game.experts, self.stranger)


class ReadsCoins(Adversary):
    def punish(self, game):
        return np.full(game.experts, arena_on_the_stack().learner.key.values[0] % 2)


class Mobs(Adversary):
    @simd
    def punish(self, game, losses):
        for i in range(game.experts):
            losses[i] = anywhere(coin(self.key, game.round, i) < 0.5)


class Finale(Adversary):
    def punish(self, game):
        return np.full(game.experts, game.round == game.rounds - 1)


@pytest.mark.parametrize(
    "adversary, check",
    [
        (Halves, "legal moves"),
        (UnseededDice, "same seed, same play"),
        (Grudge, "no state left"),
        (ReadsCoins, "no look-ahead"),
        (Mobs, "same in batches"),
        (claiming(Aims, oblivious=True), "oblivious"),
        (claiming(Fair, deterministic=True), "deterministic"),
        (Finale, "needs_rounds"),
    ],
)
def test_a_cheating_adversary_is_caught(adversary, check):
    with pytest.raises(CheckFailed, match=f"^{adversary.__name__} fails '{check}' in "):
        check_adversary(adversary, experts=3)


@pytest.mark.parametrize(
    "adversary",
    [claiming(Fair, oblivious=True), claiming(Aims, deterministic=True)],
)
def test_an_honest_adversary_passes(adversary):
    assert {game.name for game in check_adversary(adversary, 3, 12)} == {"advice", "losses"}
