"""Copies of a player that share nothing which play can change."""

import copy
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.players import Player
from ..errors import InputError
from .generators import global_generators, is_generator, reseed

_UNCHANGING = {int, float, bool, str, type(None), np.float64, np.int64, np.bool_}
_OWN_COPYING = {"__deepcopy__", "__slots__", "__getnewargs__", "__reduce__", "__reduce_ex__"}
_OWN_COPYING |= {"__getstate__", "__setstate__", "__new__"}


def clone(
    player: Player, coins: np.random.Generator | None = None, shared: Iterable[Any] = ()
) -> Player:
    """A deep copy that shares the read-only arrays, the global generators and what is `shared`.

    Given `coins`, each random generator in the copy, however deep it lies, gets a new seed.
    """
    arrays = (value for value in vars(player).values() if isinstance(value, np.ndarray))
    read_only = (it for it in arrays if not it.flags.writeable)
    copies = {id(it): it for it in (*shared, *read_only, *global_generators().values())}
    if "_meter" in vars(player):  # a costly learner's model and its connections
        copies |= vars(player)["_meter"].states.shared
    try:
        return _clone(player, coins, copies)
    except TypeError as error:  # such as a lock in a client
        raise InputError(
            f"{player.label} cannot be copied, as each match and search needs ({error}); keep that "
            "in a global, or give max_calls"
        ) from None


def _clone(player: Player, coins: np.random.Generator | None, copies: dict[int, Any]) -> Player:
    if coins is None:
        return _deep_copy(player, copies)
    if isinstance(player.rng, np.random.Generator):
        copies[id(player.rng)] = coins
    kept = set(copies)
    twin = copy.deepcopy(player, copies)
    for original, value in copies.items():
        if original not in kept and is_generator(value):
            bits = 53 if isinstance(value, np.random.Generator) else 32
            reseed(value, int(coins.integers(2**bits)))
    return twin


def _deep_copy(player: Player, copies: dict[int, Any]) -> Player:
    """`copy.deepcopy`, but quick for what players mostly hold. A search spends its time here."""
    kind: Any = type(player)
    if not _is_ordinary(kind):
        return copy.deepcopy(player, copies)
    twin: Player = kind.__new__(kind)
    copies[id(player)] = twin
    for name, value in vars(player).items():
        if type(value) not in _UNCHANGING:
            if id(value) not in copies and _is_flat(value):
                copies[id(value)] = copy.copy(value)
            value = copy.deepcopy(value, copies)
        vars(twin)[name] = value
    return twin


@lru_cache(64)
def _is_ordinary(kind: type) -> bool:
    """Whether a copy is just a new object with copies of the attributes."""
    return all(_OWN_COPYING.isdisjoint(vars(it)) for it in kind.__mro__[:-1])


def _is_flat(value: Any) -> bool:
    """Whether it is a list of what never changes, such as the rounds that a learner was shown."""
    return type(value) in (list, deque) and all(
        type(it) in _UNCHANGING or (type(it) is np.ndarray and not it.flags.writeable)
        for it in value
    )
