"""One learner, which follows a fair coin, with the coin spelt in many ways."""

import random
from functools import cache
from random import Random as Dice

import numpy as np
from numba import njit
from numpy.random import choice
from numpy.random import default_rng as make_dice
from scipy.stats import bernoulli, gumbel_r

from mwu_arena import Learner

SHARED = np.random.default_rng(3)


class Flips(Learner):
    def weigh(self, game):
        return np.arange(game.experts) == int(self.flip(game))


class Holder:
    def __init__(self, seed):
        self.inner = {"dice": Dice(seed)}

    def pull(self):
        return self.inner["dice"].randrange(2)


def spelt(name, flip, start=lambda self, game: None, **members):
    return type(name, (Flips,), {"flip": flip, "start": start, **members})


def keeps(make):
    return lambda self, game: setattr(self, "dice", make(game))


def from_table(self, game):
    return self.dice[game.round]


def seeds_numpy(self, game):
    np.random.seed(0)
    self.dice = np.random.randint(2, size=game.rounds)


def seeds_python(self, game):
    random.seed(game.round)
    return random.random() < 0.5


def imports_late(self, game):
    from numpy.random import RandomState

    return RandomState(game.round).randint(2)


def replaces_rng(self, game):
    self.rng = np.random.default_rng(7)


def made_with(self):
    self.dice = np.random.default_rng(7)


def integers(self, game):
    return self.dice.integers(2)


@cache
def noise(rounds):
    return np.random.default_rng(0).integers(2, size=rounds)


@njit
def jitted(round):
    np.random.seed(round)
    return np.random.randint(2)


SPELLINGS = [
    spelt("Cached", lambda self, game: noise(game.rounds)[game.round]),
    spelt("Jitted", lambda self, game: jitted(game.round)),
    spelt("Spawns", lambda self, game: self.dice.spawn(1)[0].integers(2), __init__=made_with),
    spelt("Imported", lambda self, game: choice(2)),
    spelt("Scipy", lambda self, game: np.argmax(gumbel_r.rvs(size=2))),
    spelt("Frozen", lambda self, game: self.dice.rvs(), dice=bernoulli(0.5)),
    spelt("ScipySeed", lambda self, game: bernoulli.rvs(0.5, random_state=game.round)),
    spelt("Stdlib", lambda self, game: random.choices([0, 1])[0]),
    spelt("OwnSeed", integers, keeps(lambda game: np.random.default_rng(7))),
    spelt("InInit", integers, __init__=made_with),
    spelt("AsRng", lambda self, game: self.rng.integers(2), replaces_rng),
    spelt("Nested", lambda self, game: self.dice.pull(), keeps(lambda game: Holder(42))),
    spelt("InAGlobal", lambda self, game: SHARED.integers(2)),
    spelt("Table", from_table, keeps(lambda game: make_dice(7).integers(2, size=game.rounds))),
    spelt("GlobalTable", from_table, seeds_numpy),
    spelt(
        "ByRound", lambda self, game: np.random.Generator(np.random.SFC64(game.round)).integers(2)
    ),
    spelt("GlobalByRound", seeds_python),
    spelt("ImportsLate", imports_late),
]


def jax_spellings():
    import jax

    def made_with_a_key(self):
        self.dice = jax.random.PRNGKey(0)

    def splits(self, game):
        self.dice, key = jax.random.split(self.dice)
        return jax.random.bernoulli(key)

    jitted = jax.jit(
        lambda round: jax.random.bernoulli(jax.random.fold_in(jax.random.key(0), round))
    )
    return [
        spelt("KeyInInit", splits, __init__=made_with_a_key),
        spelt("KeyInJit", lambda self, game: jitted(game.round)),
    ]


def torch_spellings():
    import torch

    def seeds(self, game):
        torch.manual_seed(0)
        self.dice = torch.randint(2, (game.rounds,))

    def tosses(self, game):
        return torch.distributions.Bernoulli(0.5).sample()

    def own(self, game):
        return torch.randint(2, (), generator=self.dice)

    return [
        spelt("TorchGlobal", tosses),
        spelt("TorchTable", from_table, seeds),
        spelt("TorchOwn", own, keeps(lambda game: torch.Generator().manual_seed(1))),
    ]
