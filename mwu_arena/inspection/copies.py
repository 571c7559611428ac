"""Copies of a player that share nothing which play can change."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core.players import Player
from .generators import global_generators, is_generator, reseed


def clone(
    player: Player, coins: np.random.Generator | None = None, shared: Iterable[Any] = ()
) -> Player:
    """A deep copy that shares the read-only arrays, the global generators and what is `shared`.

    Given `coins`, each random generator in the copy, however deep it lies, gets a new seed.
    """
    arrays = (value for value in vars(player).values() if isinstance(value, np.ndarray))
    read_only = (it for it in arrays if not it.flags.writeable)
    copies = {id(it): it for it in (*shared, *read_only, *global_generators().values())}
    if coins is None:
        return copy.deepcopy(player, copies)
    if isinstance(player.rng, np.random.Generator):
        copies[id(player.rng)] = coins
    kept = set(copies)
    twin = copy.deepcopy(player, copies)
    for original, value in copies.items():
        if original not in kept and is_generator(value):
            bits = 53 if isinstance(value, np.random.Generator) else 32
            reseed(value, int(coins.integers(2**bits)))
    return twin
