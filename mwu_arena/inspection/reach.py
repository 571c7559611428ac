"""What a player's code can get at: the names that it uses, and the objects behind them."""

import gc
import inspect
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ..compiled.bytecode import is_built_in, is_installed, is_users, named_by, package_of
from ..core.players import Player
from .copies import clone
from .generators import is_generator, library_of
from .source_files import ModuleAsItWas

_PLAIN_DATA = {int, float, bool, str, bytes, type(None), np.float64, np.ndarray}


class Reach:
    """`functions` and `classes` are the plug-in's own. `generators` has no library's global."""

    def __init__(self, player: Player) -> None:
        self._packages = {package_of(it) for it in type(player).__mro__}
        self.functions: list[FunctionType] = []
        self.generators: list[Any] = []
        self.names: set[str] = set()
        self.classes: list[type] = []
        pending, seen = [type(player), *_held(player)], {id(player)}
        for value in pending:
            if type(value) in _PLAIN_DATA or id(value) in seen:
                continue
            seen.add(id(value))
            if not is_generator(value):
                pending += self._behind(value)
            elif not library_of(value):
                self.generators.append(value)

    def _behind(self, value: Any) -> list[Any]:
        kind = type(value)
        is_class = issubclass(kind, type)
        if is_class and self._is_own(value):
            self.classes.append(value)
            made = vars(value).get("__init__") if issubclass(value, Player) else None  # before play
            return [*value.__bases__, *(it for it in vars(value).values() if it is not made)]
        if kind is FunctionType and is_users(value):
            self.names |= _words(value.__code__)
            if self._is_own(value):
                self.functions.append(value)
                return [*named_by(value), value.__defaults__, value.__kwdefaults__]
        if is_class or "function" in kind.__name__:
            home = str(getattr(value, "__module__", ""))
            if "random" in home and not home.startswith(("scipy", "mwu_arena")):
                self.names |= {*home.split("."), value.__name__}  # it may have been renamed
            return [getattr(value, name, None) for name in ("__wrapped__", "__self__")]
        if package_of(kind) == "numba":  # its compiler is not the user's
            return [getattr(value, "py_func", None)]
        if kind is ModuleAsItWas:
            return list(vars(value).values())
        if issubclass(kind, ModuleType) or (is_built_in(kind) and not issubclass(kind, Player)):
            return []
        return gc.get_referents(value)

    def _is_own(self, code: Any) -> bool:
        """An installed library is not followed. What it does with coins shows in its generators."""
        installed = is_installed(str(getattr(inspect.getmodule(code), "__file__", "")))
        return is_users(code) and (not installed or package_of(code) in self._packages)


def outside_generators(player: Player, reach: Reach) -> list[Any]:
    """Those that all its copies share, as in a global, on the class or in a closure."""
    if not reach.generators:
        return []
    of_a_copy = Reach(clone(player)).generators
    return [it for it in reach.generators if it in of_a_copy]


def _held(player: Player) -> Iterator[Any]:
    """Its attributes, those in `__slots__` too."""
    state: Any = object.__getstate__(player) or {}
    for attributes in state if isinstance(state, tuple) else [state]:
        yield from (attributes or {}).values()


@lru_cache(4096)
def _words(code: CodeType) -> frozenset[str]:
    """The names that some code uses, with its keywords and any that it has as text."""
    words, constants = set(code.co_names), list(code.co_consts)
    for constant in constants:
        if isinstance(constant, CodeType):
            words |= _words(constant)
        elif isinstance(constant, tuple | frozenset):
            constants += constant
        elif isinstance(constant, str):
            words.add(constant)
    return frozenset(words)
