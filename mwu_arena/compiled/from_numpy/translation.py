"""Wraps a plain NumPy method, unchanged, in a kernel.

The kernel binds an object `self` to the lane's blocks, calls the method, and copies back each
attribute that the method has rebound.
"""

import builtins
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ..bytecode import fingerprint, is_users, names_in, stores, users_code, users_functions
from ..jit import helper
from .objects import GENERATOR, Object, constructor, generator_at, pointer, release
from .semantics import Attributes, pipeline
from .unlike import Unlike, link_of

Arrays = Mapping[str, NDArray[Any]]
_CONSTANTS = (int, float, complex, str, type(None), np.generic)


def is_constant(value: Any) -> bool:
    return all(map(is_constant, value)) if type(value) is tuple else isinstance(value, _CONSTANTS)


def sharing(values: Mapping[str, Any]) -> set[str]:
    """The names of the arrays that share memory with another."""
    pairs = combinations((name for name, it in values.items() if np.ndim(it)), 2)
    return {it for a, b in pairs if np.shares_memory(values[a], values[b]) for it in (a, b)}


def methods_reached(owner: type, name: str) -> dict[str, Any]:
    """A method, and those of its class that it calls, directly or not."""
    methods, names = {}, [name]
    for name in names:
        method = inspect.getattr_static(owner, name, None)
        if inspect.isfunction(method) and is_users(method):
            methods[name] = method
            names += sorted(names_used(method).difference(names))
    return methods


def names_used(*functions: Any) -> set[str]:
    reached = (it for function in functions for it in users_code(function))
    return {name for it in reached if inspect.isfunction(it) for name in names_in(it.__code__)}


def rebuilt(
    value: Any, names: list[str], copies: dict[int, Any], finish: Callable[[Any], Any]
) -> Any:
    """A copy of the user's function or module, and of those that it uses.

    `copies` holds by `id` what stands in for what, and `finish` gets each new function.
    """
    if id(value) in copies:
        return copies[id(value)]
    if isinstance(value, ModuleType) and is_users(value):
        members = {
            it: vars(value)[it]
            for it in names
            if it in vars(value) and vars(value)[it] is not value
        }
        vars(module := ModuleType(value.__name__)).update(
            {k: rebuilt(it, names, copies, finish) for k, it in members.items()}
        )
        return module
    if not (inspect.isfunction(value) and is_users(value)):
        return value
    # Cached code imports the module of each function in it, and a plug-in's may have no name.
    scope, cells = {"__name__": __name__}, tuple(CellType() for _ in value.__closure__ or ())
    copy = copies[id(value)] = FunctionType(value.__code__, scope, None, value.__defaults__, cells)
    names = names_in(value.__code__)
    known = {k: it for k, it in vars(builtins).items() if id(it) in copies} | value.__globals__
    for name in sorted(known.keys() & set(names) - {"__name__"}):
        scope[name] = rebuilt(known[name], names, copies, finish)
    for cell, own in zip(cells, value.__closure__ or (), strict=True):
        cell.cell_contents = rebuilt(own.cell_contents, names, copies, finish)
    return finish(copy)


def digests(methods: Iterable[Any]) -> list[str]:
    """They change with the user's code behind these methods, and with the globals that it reads."""
    reached = (it for method in methods for it in users_code(method))
    return [fingerprint(it) for it in users_functions(reached)]


@helper
def _copy(source: Any, target: Any) -> None:
    if source.shape != target.shape:
        raise ValueError("an array has another shape than at first; compiled code needs it fixed")
    if source.ctypes.data != target.ctypes.data:
        for index, value in enumerate(source.flat):
            target.flat[index] = value


@helper
def _put(move: Any, out: Any) -> None:
    entries = np.asarray(move)
    if entries.size != len(out) or entries.ndim > 1:
        raise ValueError("the move has the wrong shape")
    for index, value in enumerate(entries.flat):
        out[index] = value


@helper
def _is_same(one: Any, other: Any) -> bool:
    return bool(one.ctypes.data == other.ctypes.data and one.shape == other.shape)


@helper
def _overlap(one: Any, other: Any) -> bool:
    start, other_start = one.ctypes.data, other.ctypes.data
    return bool(start < other_start + other.nbytes and other_start < start + one.nbytes)


def _options(attributes: Attributes) -> dict[str, Any]:
    return {"pipeline_class": pipeline(attributes)}


def _as_in_python(attributes: Attributes, function: Any) -> Any:
    vars(function)["jit_options"] = partial(_options, attributes)
    return helper(function)


def _aliasing(state: Arrays, places: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Lines that make one array of those that were one, and lines that note which are one now.

    `places` says where each attribute is rebound.
    """
    before, after, names = [], [], list(state)
    linked = [name for name in names if state[name].ndim and link_of(name) in state]
    for position, name in enumerate(linked):
        link = f"self.{link_of(name)}"
        after.append(f"{link} = min({link}, 0)")
        for other in (it for it in linked[:position] if state[it].dtype == state[name].dtype):
            pair, number = f"self.{name}, self.{other}", names.index(other) + 1
            both_set = f"{link} == 0 and self.{link_of(other)} >= 0"
            if state[other].shape == state[name].shape:
                before.append(f"if {link} == {number}: self.{name} = self.{other}")
                after.append(f"if {both_set} and _is_same({pair}): {link} = {number}")
            if place := places.get(name) or places.get(other):
                cause = f"self.{name} and self.{other} share a part of an array; copy it ({place})"
                after.append(f"if {both_set} and _overlap({pair}): raise Unlike({cause!r})")
    return before, after


def as_kernel(
    owner: type,
    name: str,
    state: Arrays,
    constants: Mapping[str, Any],
    view: Arrays,
    writes: bool,
    attributes: Attributes,
) -> Callable[..., Any]:
    """The kernel (own, game[, out]) for a method. `state` and `view` hold examples.

    `own` has a block for each of `state`, a block `game_NAME` for each array of `view`, a table for
    each array of `constants`, and perhaps the block `rng`.
    """
    methods = methods_reached(owner, name)
    places = dict(stores(methods.values()))
    names, rebound = names_used(*methods.values()), places.keys() & state
    # An array that this move does not name changes too, if it is one with an array that it does.
    linked = {key for key, like in state.items() if like.ndim and link_of(key) in state}
    if linked & names:
        names, rebound = names | linked, rebound | linked
    links = {link_of(key) for key in names} & state.keys()
    names, rebound = names | links, rebound | links
    joining, noting = _aliasing(state, places) if linked & names else ([], [])
    scope: dict[str, Any] = {"__name__": __name__, "np": np, "carray": numba.carray}
    scope |= {it.__name__: it for it in (pointer, release, generator_at, _copy, _put)}
    scope |= {it.__name__: it for it in (_is_same, _overlap, Unlike)}
    lines, kinds, seen = ["self, view = new_self(), new_view()"], {}, {}

    def array_in(block: str, like: NDArray[Any]) -> str:
        dtype = "bool_" if like.dtype == bool else like.dtype.name
        return f"carray(pointer(own.{block}), {like.shape or (1,)}, np.{dtype})"

    for key, like in ((key, it) for key, it in state.items() if key in names):
        kinds[key] = numba.typeof(np.zeros_like(like, order="C") if like.ndim else like[()])
        lines += [
            f"home_{key} = {array_in(key, like)}",
            f"self.{key} = home_{key}" if like.ndim else f"self.{key} = home_{key}[0]",
        ]
    for key, value in ((key, it) for key, it in constants.items() if key in names):
        kinds[key], is_table = numba.typeof(value), isinstance(value, np.ndarray)
        lines.append(f"self.{key} = own.{key}" if is_table else f"self.{key} = fixed_{key}")
        scope[f"fixed_{key}"] = None if is_table else value
    if "rng" in names:
        kinds["rng"] = GENERATOR
        lines.append("self.rng = generator_at(own.rng)")
    for key, like in ((key, it) for key, it in view.items() if key in names):
        seen[key] = numba.typeof(np.zeros_like(like) if like.ndim else like[()])
        if like.ndim:  # a copy, as in Python
            lines += [
                f"view.{key} = {array_in(f'game_{key}', like)}",
                f"_put(game.{key}, view.{key})",
            ]
        else:
            lines.append(f"view.{key} = {type(like.item()).__name__}(game.{key})")
    lines += [
        *joining,
        "_put(method(self, view), out)" if writes else "method(self, view)",
        *noting,
    ]
    arrays = sorted(key for key in rebound if state[key].ndim)
    if len(arrays) > 1:  # one may now be another's old array, which is about to be overwritten
        lines += [
            f"if not _is_same(self.{key}, home_{key}): self.{key} = self.{key}.copy()"
            for key in arrays
        ]
    lines += [f"_copy(self.{key}, home_{key})" for key in arrays]
    lines += [f"home_{key}[0] = self.{key}" for key in sorted(rebound - set(arrays))]
    lines.append("release(self), release(view)")

    copies: dict[int, Any] = {}
    finish = partial(_as_in_python, attributes)
    methods = {key: rebuilt(method, [], copies, finish) for key, method in methods.items()}
    # Messages in the compiled code name its lines.
    lines_of = [(it.__code__.co_filename, [*it.__code__.co_lines()]) for it in copies.values()]
    code = [fingerprint(it, attributes, lines_of) for it in methods.values()]
    kind = Object(f"self {code}", kinds)
    for key, method in methods.items():
        if key in names:
            kind.define(key, method)
    scope |= {"new_self": constructor(kind), "new_view": constructor(Object("game", seen))}
    scope |= {"method": methods[name], "TYPES": kind.name}
    parameters = "own, game, out" if writes else "own, game"
    head = f"def {name}({parameters}):\n    TYPES  # puts them into its fingerprint"
    exec(compile("\n    ".join([head, *lines]), __file__, "exec"), scope)
    kernel: Callable[..., Any] = scope[name]
    held = (it for method in copies.values() for it in method.__globals__.values())
    known = (ModuleType, np.ndarray, FunctionType, BuiltinFunctionType, np.ufunc)
    cacheable = all(is_constant(it) or isinstance(it, known) for it in held)
    vars(kernel).update(kernel="scalar", cacheable=cacheable)
    return kernel
