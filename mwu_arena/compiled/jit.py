"""Numba's `njit` with the project's options."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, cast

import numba
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from ..errors import Function, InputError
from .bytecode import fingerprint
from .caching import cached
from .pipeline import Pipeline

INLINED = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
_registered: set[Any] = set()


def helper(function: Function) -> Function:
    """Let compiled code call a function, inlined. From Python it stays plain Python."""
    vars(function)["jitable"] = True  # travels with a pickled copy, which must be registered again
    if function not in _registered:
        options = {"pipeline_class": Pipeline} | vars(function).get("jit_options", dict)()
        _registered.add(register_jitable(**INLINED, **options)(function))
    return function


def allocating(move: Function) -> Function:
    """Let a built-in player's move create arrays. Its kernel may not, so it only calls the move."""
    vars(move)["jitable"] = True
    _registered.add(register_jitable(error_model="numpy", _nrt=True)(move))

    @wraps(move, updated=())
    def call(self: Any, game: Any, out: Any) -> None:
        move(self, game, out)

    return cast(Function, call)


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`. With compiling switched off, a function that says so when it is used."""
    if not numba.config.DISABLE_JIT:
        return numba.njit(function, pipeline_class=Pipeline, **options)

    def refuse(*arguments: Any) -> None:
        raise InputError("the engine is compiled by Numba and cannot run; unset NUMBA_DISABLE_JIT")

    vars(refuse).update(py_func=function, compile=refuse, enable_caching=lambda: None)
    return refuse


def load_numbas_functions() -> None:
    """Have Numba register its versions of NumPy's functions now, and not at its first compile."""
    cpu_target.target_context.refresh()


def bare_copy(function: Callable[..., Any]) -> FunctionType:
    """Without attributes such as `__wrapped__`, by which Numba would take its signature."""
    return FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )


def compiled(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    The helpers that it calls must be defined above it. It may itself be a helper, and stays one.
    """
    copy = bare_copy(function)
    copy.__qualname__ += "_" + fingerprint(function)
    return cast(Function, cached(jit(copy, error_model="numpy", nogil=True, no_cfunc_wrapper=True)))
