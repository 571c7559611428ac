"""The random generators of Python, NumPy and PyTorch, handled alike."""

import pickle
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

# What the functions of `random` and `np.random` draw from. SciPy uses the second.
_OF_MODULES = {"random": random.random.__self__, "numpy": np.random.random.__self__}  # type: ignore[attr-defined]


def global_generators() -> dict[str, Any]:
    """The generator behind each loaded library's functions."""
    torch = sys.modules.get("torch")
    return _OF_MODULES | {"torch": torch.default_generator} if torch else _OF_MODULES


def global_generator(library: str) -> Any:
    __import__(library)
    return global_generators()[library]


def library_of(value: Any) -> str | None:
    """The library whose global generator this is, if it is one."""
    return next((name for name, it in global_generators().items() if it is value), None)


def is_generator(value: Any) -> bool:
    """Whether it has a stream that a seed decides."""
    kind, torch = type(value), global_generators().get("torch")
    if issubclass(kind, random.SystemRandom):
        return False
    kinds = (random.Random, RandomState, Generator)
    return issubclass(kind, kinds) or (torch is not None and issubclass(kind, type(torch)))


def state_of(generator: Any) -> Any:
    match generator:
        case random.Random():
            return generator.getstate()
        case RandomState():
            return generator.get_state(legacy=False)
        case Generator():
            return generator.bit_generator, generator.bit_generator.state
    return generator.get_state().numpy()


def restore(generator: Any, state: Any) -> None:
    match generator:
        case random.Random():
            generator.setstate(state)
        case RandomState():
            generator.set_state(state)
        case Generator():
            state[0].state = state[1]
            Generator.__init__(generator, state[0])
        case _:
            generator.set_state(sys.modules["torch"].from_numpy(state))


def position(generator: Any) -> bytes:
    """Bytes that are equal for generators that will give the same numbers."""
    if isinstance(generator, Generator):
        bits = generator.bit_generator
        return pickle.dumps((bits.state, getattr(bits.seed_seq, "n_children_spawned", 0)))
    return pickle.dumps(state_of(generator))


def reseed(generator: Any, key: int) -> None:
    match generator:
        case random.Random():
            generator.seed(key)
        case RandomState() if (kind := state_of(generator)["bit_generator"]) != "MT19937":
            restore(generator, RandomState(getattr(np.random, kind)(key)).get_state(legacy=False))
        case RandomState():  # for a long key, a third word parts its stream from `random`'s
            generator.seed(key if key < 2**32 else [*divmod(key, 2**32), 0])
        case Generator():  # with new bits, so that what it spawns is new too
            Generator.__init__(generator, type(generator.bit_generator)(key))
        case _:
            generator.manual_seed(key)


def watch(others: Iterable[Any] = ()) -> Callable[[], bool]:
    """A function that tells whether the global generators or some `others` were used since now."""
    generators = [*global_generators().values(), *others]
    unused = list(map(position, generators))
    return lambda: list(map(position, generators)) != unused


@contextmanager
def seeded(key: int, others: Iterable[Any] = ()) -> Iterator[None]:
    """Within this block the global generators and some `others` follow a key, and afterwards
    they are as they were."""
    keys = dict.fromkeys(global_generators().values(), key)
    keys |= {it: key + number for number, it in enumerate(others, 1)}
    before = [state_of(it) for it in keys]
    for generator, own_key in keys.items():
        reseed(generator, own_key)
    try:
        yield
    finally:
        for generator, state in zip(keys, before, strict=True):
            restore(generator, state)
