"""Gives a copy of a player other random numbers than the player's own, whoever seeded them.

While such a copy runs, each way to seed a generator is replaced by one that mixes a salt into the
seed. The player itself always runs with the libraries as they are.
"""

import hashlib
import random
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, Self

import numpy as np

from .generators import global_generators, position, reseed
from .reach import Reach

_current: ContextVar["Reseeding | None"] = ContextVar("reseeding", default=None)
_replacing = threading.RLock()  # the libraries are shared by all threads


class Reseeding:
    """A context. With no `salt` it changes no seed, and only notes them in `seeds`."""

    def __init__(self, reach: Reach) -> None:
        self.salt: str | None = None
        self.seeds: set[bytes] = set()
        self._places: list[tuple[Any, str, Any]] = []
        salted = {}
        for owner, name, wrap in _ways_to_seed():
            original = vars(owner)[name]
            salted[id(original)] = _salted(original, wrap)
            self._places.append((owner, name, salted[id(original)]))
        for function in reach.functions:  # as after `from numpy.random import default_rng`
            scope = function.__globals__
            for name in scope.keys() & reach.names:
                if id(scope[name]) in salted:
                    self._places.append((_Scope(scope), name, salted[id(scope[name])]))
        self._entered: list[tuple[Any, list[Any]]] = []

    def __enter__(self) -> Self:
        _replacing.acquire()
        originals = [getattr(owner, name) for owner, name, _ in self._places]
        self._entered.append((_current.set(self), originals))
        for owner, name, salted in self._places:
            setattr(owner, name, salted)
        return self

    def __exit__(self, *error: object) -> None:
        token, originals = self._entered.pop()
        for (owner, name, _), original in zip(self._places, originals, strict=True):
            setattr(owner, name, original)
        _current.reset(token)
        _replacing.release()

    def mixed(self, stream: bytes) -> int | None:
        """Note a stream, and give the seed that is to replace its own."""
        digest = hashlib.blake2b(stream + str(self.salt).encode(), digest_size=7).digest()
        self.seeds.add(digest)
        return None if self.salt is None else int.from_bytes(digest)

    def stir(self, generator: Any) -> None:
        """Equal streams stay equal, since a player may count on that."""
        if (seed := self.mixed(position(generator))) is not None:
            token = _current.set(None)
            reseed(generator, seed)
            _current.reset(token)


class _Scope:
    """A function's globals as attributes."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.__dict__ = names


def _stirred(generator: Any) -> Any:
    if reseeding := _current.get():
        reseeding.stir(generator)
    return generator


def _returns_it(seeder: Any) -> Any:
    return wraps(seeder)(lambda *given, **named: _stirred(seeder(*given, **named)))


def _seeds_self(method: Any) -> Any:
    def seed(self: Any, *given: Any, **named: Any) -> Any:
        result = method(self, *given, **named)
        _stirred(self)
        return result

    return seed


@cache
def _seeds_global(library: str) -> Callable[[Any], Any]:
    def wrap(seeder: Any) -> Any:
        def seed(*given: Any, **named: Any) -> None:
            seeder(*given, **named)
            _stirred(global_generators()[library])

        return seed

    return wrap


def _subclass(kind: Any) -> Any:
    """To `isinstance` it is the class itself, since libraries ask that of what they are given."""
    seeders = ["manual_seed"] if hasattr(kind, "manual_seed") else ["__init__", "seed"]
    methods = {it: _seeds_self(getattr(kind, it)) for it in seeders if hasattr(kind, it)}
    like_it = {"__instancecheck__": lambda _, value: isinstance(value, kind)}
    return type("Salted", (type(kind),), like_it)(kind.__name__, (kind,), methods)


def _returns_a_key(maker: Any) -> Any:
    def key(*given: Any, **named: Any) -> Any:
        made, reseeding = maker(*given, **named), _current.get()
        seed = reseeding.mixed(repr((given, named)).encode()) if reseeding else None
        return made if seed is None else sys.modules["jax"].random.fold_in(made, seed % 2**31)

    return key


@cache
def _salted(original: Any, wrap: Callable[[Any], Any]) -> Any:
    return wrap(original)


def _ways_to_seed() -> list[tuple[Any, str, Callable[[Any], Any]]]:
    ways: list[tuple[Any, str, Callable[[Any], Any]]] = [
        (random, "seed", _seeds_global("random")),
        (random.Random, "seed", _seeds_self),  # its constructor calls this
        (np.random, "seed", _seeds_global("numpy")),
        (np.random, "default_rng", _returns_it),
        (np.random, "Generator", _subclass),
        (np.random, "RandomState", _subclass),
    ]
    if torch := sys.modules.get("torch"):
        ways += [(it, "manual_seed", _returns_it) for it in (torch, torch.random)]
        ways.append((torch, "Generator", _subclass))
    if jax := sys.modules.get("jax"):
        ways += [(jax.random, it, _returns_a_key) for it in ("key", "PRNGKey")]
    return ways
