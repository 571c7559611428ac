"""Deep copies that also take in what functions refer to, such as a network in a closure."""

import copy
import copyreg
import gc
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ..compiled.bytecode import is_built_in, names_in
from .generators import global_generators, is_generator
from .outside_state import is_only_written
from .source_files import is_users_code

StandIns = Callable[[Any], Any]
"""Gives what stands in the copy for a part of the original, or NotImplemented to have it copied."""

_UNCHANGING = (int, float, complex, str, bytes, type(None), np.generic, type)
_CONTAINERS = (list, tuple, dict, set, frozenset)


def deep_copy(
    value: Any,
    stand_in: StandIns = lambda part: NotImplemented,
    for_resource: StandIns = lambda part: part,
) -> Any:
    """`for_resource` replaces what cannot be copied, such as an open file. Classes are shared."""
    memo: dict[int, Any] = {id(it): it for it in global_generators().values()}
    shells, pending, seen = [], [value], set(memo)
    for part in pending:
        if isinstance(part, _UNCHANGING) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ModuleType):
            memo[id(part)] = part
        elif (other := stand_in(part)) is not NotImplemented:
            memo[id(part)] = other
        elif inspect.isfunction(part):
            shells.append(part)
            pending += _bindings(part).values()
            kept = [it for it in part.__closure__ or () if stand_in(it) is it]
            memo |= {id(it): it for it in kept}
        elif _is_wrapper(part):
            shells.append(part)
            memo[id(part)] = object.__new__(type(part))
            if "class_attributes" in vars(part):  # Stable-Baselines3's list of the class's members
                seen.add(id(members := vars(part)["class_attributes"]))
                memo[id(members)] = members
            pending += vars(part).values()
        elif _is_tensor(part) and not part.is_leaf:  # PyTorch refuses to copy these
            memo[id(part)] = part.detach().clone()
        elif hasattr(type(part), "__deepcopy__") or isinstance(part, logging.Logger):
            continue
        elif "__wrapped__" in _attributes(part):  # compiled, as by JAX or Numba
            memo[id(part)] = part
        elif _is_resource(part):
            memo[id(part)] = part if callable(part) else for_resource(part)
        else:
            pending += gc.get_referents(part)
    functions = [it for it in shells if inspect.isfunction(it)]
    for function in functions:
        memo[id(function)] = _empty_twin(function, memo)
    for original in shells:
        _fill(memo[id(original)], original, memo)
    return copy.deepcopy(value, memo)


def with_own_weights(policy: Any) -> Any:
    """A copy that further training does not change. Logs, counters and generators stay shared."""

    def shared(part: Any) -> Any:
        if isinstance(part, CellType):
            return part if id(part) in logs else NotImplemented
        if inspect.isfunction(part):
            named = [*_bindings(part).items(), *_cells(part)]
            logs.update(id(it) for name, it in named if is_only_written(name, [part]))
        is_kept = id(part) in logs or is_generator(part) or not _has_weights(part)
        return part if is_kept or is_bare_env(part) else NotImplemented

    logs: set[int] = set()
    return deep_copy(policy, shared)


def _has_weights(value: Any) -> bool:
    """Whether it has arrays at any depth, or floats that are not an object's settings."""
    pending, seen = [(value, True)], set()
    for part, floats_count in pending:
        if isinstance(part, float) and floats_count:
            return True
        if isinstance(part, (*_UNCHANGING, ModuleType)) or id(part) in seen or is_generator(part):
            continue
        if hasattr(type(part), "__array__"):
            return True
        seen.add(id(part))
        if inspect.isfunction(part):
            pending += [(it, True) for it in _bindings(part).values()]
        else:
            plain = floats_count and isinstance(part, _CONTAINERS)
            pending += [(it, plain) for it in gc.get_referents(part)]
    return False


def _attributes(value: Any) -> dict[str, Any]:
    """Read without running any of the object's own code."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def is_bare_env(value: Any) -> bool:
    """Whether it is an environment, perhaps of many copies, and no wrapper."""
    return hasattr(type(value), "unwrapped") and _attributes(value).keys().isdisjoint(
        ("env", "venv")
    )


def _is_wrapper(value: Any) -> bool:
    """An environment's wrapper is copied by its attributes: some leave `venv` out of a pickle."""
    return hasattr(type(value), "unwrapped") and not (
        is_built_in(type(value)) and is_bare_env(value)
    )


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _is_resource(value: Any) -> bool:
    """A copy of an object that closes something when it is deleted would close the original's."""
    if isinstance(value, (*_CONTAINERS, MethodType)) or type(value) in copyreg.dispatch_table:
        return False
    try:
        value.__reduce_ex__(4)
    except Exception:
        return True
    return hasattr(type(value), "__del__")


def _cells(function: FunctionType) -> Iterator[tuple[str, CellType]]:
    """Those that hold something."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return (it for it in cells if it[1] != CellType())


def _named_globals(function: FunctionType) -> dict[str, Any]:
    names = names_in(function.__code__) if is_users_code(function) else []
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _bindings(function: FunctionType) -> dict[str, Any]:
    """What a function's names refer to. A library's globals are not followed."""
    if not (is_users_code(function) or "<locals>" in function.__qualname__):
        return {}
    defaults = chain(function.__defaults__ or (), (function.__kwdefaults__ or {}).values())
    found = {f"default {index}": it for index, it in enumerate(defaults)}
    return found | _named_globals(function) | {k: it.cell_contents for k, it in _cells(function)}


def _empty_twin(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    if not _bindings(function):
        return function
    names = function.__globals__
    if is_users_code(function):
        names = memo.setdefault(id(names), dict(names))
    cells = [memo.setdefault(id(it), CellType()) for it in function.__closure__ or ()]
    twin = FunctionType(function.__code__, names, function.__name__, None, tuple(cells))
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    vars(twin).update(vars(function))
    return twin


def _fill(twin: Any, original: Any, memo: dict[int, Any]) -> None:
    if not inspect.isfunction(original):
        vars(twin).update({k: copy.deepcopy(it, memo) for k, it in vars(original).items()})
    elif twin is not original:
        twin.__defaults__ = copy.deepcopy(original.__defaults__, memo)
        twin.__kwdefaults__ = copy.deepcopy(original.__kwdefaults__, memo)
        for name, value in _named_globals(original).items():
            twin.__globals__[name] = copy.deepcopy(value, memo)
        for _, cell in _cells(original):
            if memo[id(cell)] is not cell:
                memo[id(cell)].cell_contents = copy.deepcopy(cell.cell_contents, memo)
