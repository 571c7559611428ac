"""Deep copies that also take in what code refers to, such as a network in a closure or a global."""

import copy
import copyreg
import gc
import inspect
import logging
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from types import (
    CellType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np

from ..compiled.bytecode import is_built_in, names_in
from .generators import global_generators, is_generator
from .outside_state import is_only_written
from .source_files import ModuleAsItWas, is_users_code, is_users_file

StandIns = Callable[[Any], Any]
"""Gives what stands in the copy for a part of the original, or NotImplemented to have it copied."""

_UNCHANGING = (int, float, complex, str, bytes, type(None), np.generic)
_CONTAINERS = (list, tuple, dict, set, frozenset)


def deep_copy(
    value: Any,
    stand_in: StandIns = lambda part: NotImplemented,
    for_resource: StandIns = lambda part: part,
) -> Any:
    """`for_resource` replaces what cannot be copied, such as an open file.

    A user's class is copied only if it reaches arrays, and of a module only what the code names.
    """
    memo: dict[int, Any] = {id(it): it for it in global_generators().values()}
    by_hand, pending, seen = [], [value], set(memo)
    for part in pending:
        if isinstance(part, _UNCHANGING) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ModuleType) or (isinstance(part, type) and not _has_weights(part)):
            memo[id(part)] = part
        elif (other := stand_in(part)) is not NotImplemented:
            memo[id(part)] = other
        elif isinstance(part, FunctionType | type | MethodType) or _is_wrapper(part):
            by_hand.append(part)
            pending += _referents(part)
            cells = part.__closure__ if isinstance(part, FunctionType) else None
            memo |= {id(it): it for it in cells or () if stand_in(it) is it}
        elif _is_tensor(part) and not part.is_leaf:  # PyTorch refuses to copy these
            memo[id(part)] = part.detach().clone()
        elif hasattr(type(part), "__deepcopy__") or isinstance(part, logging.Logger):
            continue
        elif "__wrapped__" in _attributes(part):  # compiled, as by JAX or Numba
            memo[id(part)] = part
        elif _is_resource(part):
            memo[id(part)] = part if callable(part) else for_resource(part)
        else:
            pending += _referents(part)
    _copy_by_hand(by_hand, memo)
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


def is_bare_env(value: Any) -> bool:
    """Whether it is an environment, perhaps of many copies, and no wrapper."""
    wraps = not _attributes(value).keys().isdisjoint(("env", "venv"))
    return hasattr(type(value), "unwrapped") and not wraps


def _referents(value: Any) -> list[Any]:
    """What it holds or, for the user's own code, what that names."""
    if isinstance(value, FunctionType):
        return list(_bindings(value).values())
    if isinstance(value, type):
        return [*value.__bases__, *_members(value).values()] if is_users_code(value) else []
    if _is_wrapper(value):
        return list(_of_wrapper(value).values())
    return [] if isinstance(value, ModuleType) else [type(value), *gc.get_referents(value)]


def _has_weights(value: Any) -> bool:
    """Whether it has arrays at any depth, or floats that are not an object's settings."""
    pending, seen = [(value, True)], set()
    for part, floats_count in pending:
        if isinstance(part, float) and floats_count:
            return True
        if isinstance(part, _UNCHANGING) or id(part) in seen or is_generator(part):
            continue
        if hasattr(type(part), "__array__"):
            return True
        seen.add(id(part))
        is_plain = floats_count and isinstance(part, (*_CONTAINERS, FunctionType))
        pending += [(it, is_plain) for it in _referents(part)]
    return False


def _attributes(value: Any) -> dict[str, Any]:
    """Read without running any of the object's own code."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def _is_wrapper(value: Any) -> bool:
    """An environment's wrapper is copied by its attributes: some leave `venv` out of a pickle."""
    is_ours = is_built_in(type(value)) and is_bare_env(value)
    return hasattr(type(value), "unwrapped") and not is_ours


def _of_wrapper(wrapper: Any) -> dict[str, Any]:
    """Its attributes, apart from Stable-Baselines3's list of the members of the class."""
    return {name: it for name, it in vars(wrapper).items() if name != "class_attributes"}


def _members(kind: type) -> dict[str, Any]:
    """Those that its author wrote."""
    own = {k: it for k, it in vars(kind).items() if k[:2] != "__" or inspect.isfunction(it)}
    own.pop("_abc_impl", None)
    return {name: it for name, it in own.items() if not isinstance(it, MemberDescriptorType)}


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _is_resource(value: Any) -> bool:
    """A copy of an object that closes something when it is deleted would close the original's."""
    if isinstance(value, _CONTAINERS) or type(value) in copyreg.dispatch_table:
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


def _named_in(scope: dict[str, Any], function: FunctionType) -> dict[str, Any]:
    names = names_in(function.__code__) if is_users_code(function) else []
    return {name: scope[name] for name in names if name in scope}


def _bindings(function: FunctionType) -> dict[str, Any]:
    """What a function's names refer to, also in the user's modules. Not a library's globals."""
    if not (is_users_code(function) or "<locals>" in function.__qualname__):
        return {}
    defaults = chain(function.__defaults__ or (), (function.__kwdefaults__ or {}).values())
    found = {f"default {index}": it for index, it in enumerate(defaults)}
    found |= _named_in(function.__globals__, function)
    found |= {name: it.cell_contents for name, it in _cells(function)}
    modules = [it for it in found.values() if _is_users_module(it)]
    for module in modules:
        named = _named_in(vars(module), function)
        modules += [it for it in named.values() if _is_users_module(it) and it not in modules]
        found |= {f"{module.__name__}.{name}": it for name, it in named.items()}
    return found


def _is_users_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and is_users_file(value)


def _copy_by_hand(originals: list[Any], memo: dict[int, Any]) -> None:
    """Code, which `copy.deepcopy` would share, and wrappers. They may refer to each other."""
    functions = [it for it in originals if isinstance(it, FunctionType) and _bindings(it)]
    classes = sorted((it for it in originals if isinstance(it, type)), key=lambda it: len(it.mro()))
    wrappers = list(filter(_is_wrapper, originals))
    memo |= {id(it): _empty_twin(it, memo) for it in functions}
    for kind in classes:
        bases = tuple(memo.get(id(it), it) for it in kind.__bases__)
        made = (MemberDescriptorType, GetSetDescriptorType)  # a new class gets its own
        members = {k: it for k, it in vars(kind).items() if not isinstance(it, made)}
        memo[id(kind)] = type(kind)(kind.__name__, bases, members)
    memo |= {id(it): object.__new__(type(it)) for it in wrappers}
    for method in (it for it in originals if isinstance(it, MethodType)):
        function = memo.get(id(method.__func__), method.__func__)
        memo[id(method)] = MethodType(function, copy.deepcopy(method.__self__, memo))
    for kind in classes:
        for name, member in _members(kind).items():
            setattr(memo[id(kind)], name, copy.deepcopy(member, memo))
    for wrapper in wrappers:
        own = {name: copy.deepcopy(it, memo) for name, it in _of_wrapper(wrapper).items()}
        vars(memo[id(wrapper)]).update(vars(wrapper) | own)
    for function in functions:
        _fill(memo[id(function)], function, memo)


def _empty_twin(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    names = function.__globals__
    if is_users_code(function):
        names = memo.setdefault(id(names), dict(names))
    cells = [memo.setdefault(id(it), CellType()) for it in function.__closure__ or ()]
    twin = FunctionType(function.__code__, names, function.__name__, None, tuple(cells))
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    vars(twin).update(vars(function))
    return twin


def _fill(twin: FunctionType, original: FunctionType, memo: dict[int, Any]) -> None:
    def copied(value: Any, outer: tuple[Any, ...] = ()) -> Any:
        if not _is_users_module(value) or value in outer:
            return copy.deepcopy(value, memo)
        module = memo.setdefault(-id(value), ModuleAsItWas(value))
        named = _named_in(vars(value), original)
        vars(module).update({name: copied(it, (*outer, value)) for name, it in named.items()})
        return module

    twin.__defaults__ = copy.deepcopy(original.__defaults__, memo)
    twin.__kwdefaults__ = copy.deepcopy(original.__kwdefaults__, memo)
    for name, value in _named_in(original.__globals__, original).items():
        twin.__globals__[name] = copied(value)
    for _, cell in _cells(original):
        if memo[id(cell)] is not cell:
            memo[id(cell)].cell_contents = copied(cell.cell_contents)
