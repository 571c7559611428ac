"""A policy's state: numbers and arrays of any library, perhaps in tuples, lists and dicts."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def leaves(state: Any) -> list[Any]:
    """Its numbers and arrays, in order. None has none."""
    if isinstance(state, dict | tuple | list):
        parts = state.values() if isinstance(state, dict) else state
        return [leaf for part in parts for leaf in leaves(part)]
    return [] if state is None else [state]


def rebuilt(like: Any, new: Iterator[Any]) -> Any:
    """A state of the same make, with other leaves."""
    if isinstance(like, dict):
        return type(like)((key, rebuilt(part, new)) for key, part in like.items())
    if isinstance(like, tuple | list):
        parts = [rebuilt(part, new) for part in like]
        return getattr(type(like), "_make", type(like))(parts)
    return None if like is None else next(new)


def mapped(function: Callable[[Any], Any], state: Any) -> Any:
    return rebuilt(state, map(function, leaves(state)))


def in_rows(state: Any, matches: int) -> Any:
    """One match's state, with a new first axis along which it is repeated."""
    if isinstance(state, list) and all(isinstance(it, int | float) for it in state):
        state = np.array(state)

    def repeated(leaf: Any) -> Any:
        library = type(leaf).__module__.partition(".")[0]
        if library == "torch":
            return leaf.expand(matches, *leaf.shape).clone()
        arrays = sys.modules["jax"].numpy if library.startswith("jax") else np
        return arrays.repeat(arrays.asarray(leaf)[None], matches, axis=0)

    return mapped(repeated, state)
