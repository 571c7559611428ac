"""Gives a copy of a player other random numbers than the player's own, whoever seeded them.

While such a copy runs, each way to seed a generator is replaced by one that mixes a salt into the
seed. The player itself always runs with the libraries as they are.
"""

import hashlib
import inspect
import random
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import cache, lru_cache, wraps
from typing import Any, Self

import numpy as np

from ..compiled.jit import load_numbas_functions
from .generators import global_generators, position, reseed
from .reach import Reach

_current: ContextVar["Reseeding | None"] = ContextVar("reseeding", default=None)
_CACHED = 256  # results of a cached helper, which may be a table for each copy
_replacing = threading.RLock()  # the libraries are shared by all threads


class Reseeding:
    """A context. With no `salt` it changes no seed, and only notes them in `seeds`."""

    def __init__(self, reach: Reach) -> None:
        self.salt: str | None = None
        self.seeds: set[bytes] = set()
        self._places: list[tuple[Any, str, Any]] = []
        salted = {}
        for owner, name, wrap in _ways_to_seed("jax" in reach.names):
            original = vars(owner)[name]
            salted[id(original)] = _salted(original, wrap)
            self._places.append((owner, name, salted[id(original)]))
        scopes = {id(it.__globals__): _Scope(it.__globals__) for it in reach.functions}
        for owner in [*scopes.values(), *reach.classes]:
            for name in vars(owner).keys() & reach.names:
                value = vars(owner)[name]  # a seeder may have been imported by name
                if (other := salted.get(id(value)) or _apart(value)) is not None:
                    self._places.append((owner, name, other))
        self._uses_jax = "jax" in reach.names and "jax" in sys.modules
        self._entered: list[ExitStack] = []

    def __enter__(self) -> Self:
        self._entered.append(stack := ExitStack())
        stack.enter_context(_replacing)
        if self._uses_jax:  # what it compiled would have one salt for good
            stack.enter_context(sys.modules["jax"].disable_jit())
        originals = [vars(owner)[name] for owner, name, _ in self._places]
        stack.callback(self._put, originals)
        stack.callback(_current.reset, _current.set(self))
        self._put([other for *_, other in self._places])
        return self

    def __exit__(self, *error: object) -> None:
        self._entered.pop().close()

    def _put(self, values: list[Any]) -> None:
        for (owner, name, _), value in zip(self._places, values, strict=True):
            setattr(owner, name, value)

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


def _takes_a_key(sampler: Any) -> Any:
    """JAX has no generator to seed. A key may come from anywhere, so it is salted as it is used."""

    def sample(key: Any, *given: Any, **named: Any) -> Any:
        reseeding = _current.get()
        if reseeding and (seed := reseeding.mixed(b"jax")) is not None:
            key = sys.modules["jax"].random.fold_in(key, seed % 2**31)
        return sampler(key, *given, **named)

    return sample


@cache
def _jax_samplers(module: Any) -> list[str]:
    functions = inspect.getmembers(module, inspect.isfunction)
    keyed = (name for name, it in functions if [*inspect.signature(it).parameters][:1] == ["key"])
    return [it for it in keyed if it not in ("split", "fold_in", "clone")]


def _apart(value: Any) -> Any:
    """In place of a user's helper that would hide its draws: by a cache, or in compiled code."""
    if hasattr(type(value), "cache_clear"):
        with_salt = lru_cache(_CACHED)(lambda salt, *a, **k: value.__wrapped__(*a, **k))
        return lambda *a, **k: with_salt(getattr(_current.get(), "salt", None), *a, **k)
    if inspect.isfunction(plain := inspect.getattr_static(value, "py_func", None)):
        load_numbas_functions()  # or it would take the salted seeders for NumPy's
        return plain
    return None


@cache
def _salted(original: Any, wrap: Callable[[Any], Any]) -> Any:
    return wrap(original)


def _ways_to_seed(in_jax: bool) -> list[tuple[Any, str, Callable[[Any], Any]]]:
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
    if in_jax and (jax := sys.modules.get("jax")):
        ways += [(jax.random, it, _takes_a_key) for it in _jax_samplers(jax.random)]
    return ways
