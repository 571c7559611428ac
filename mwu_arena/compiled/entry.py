"""Turns a kernel into machine code with one fixed signature, and calls such code by address."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any

from numba import config, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic, register_jitable

from .bytecode import fingerprint, functions_reached, is_built_in, values_reached
from .caching import cached
from .fields import LANES, ArgumentSpec, Fields, at, reader, word_at
from .jit import INLINED, helper, jit
from .lanes import WIDTH
from .scalars import anywhere

Parameters = tuple[tuple[tuple[str, ArgumentSpec], ...], ...]

_SIGNATURE = types.boolean(types.int64)
# Each compiled copy of `_entry` has its own values of these.
body: Any
arguments: Any
STEP: int
ALWAYS: bool
_loaded: list[Any] = []  # keeps the machine code alive


@helper
def _flag(result: bool | None) -> bool:
    if result is None:
        return False
    return result


def _entry(header: int) -> bool:
    flagged = False
    for lane in range(0, word_at(header, LANES), STEP):  # noqa: F821
        given = arguments(header, lane)  # noqa: F821
        if ALWAYS or anywhere(given[0].round < given[0].rounds):  # noqa: F821
            flagged |= _flag(body(*given[1:]))  # noqa: F821
    return flagged


def runs_in_registers(kernel: Callable[..., Any], parameters: Parameters, checked: bool) -> bool:
    """Whether a kernel plays WIDTH lanes at once, finished ones included.

    A register holds only floats. A checked `at` would trip over what finished lanes hold.
    """
    columns = (it for fields in parameters for _, it in fields if it.kind == "column")
    gathers = checked and any(value is at for value in values_reached(kernel))
    floats = all(column.dtype == "float64" for column in columns)
    return vars(kernel)["kernel"] == "simd" and floats and not gathers


@cache
def address_of(
    kernel: Callable[..., Any], parameters: Parameters, alone: bool, checked: bool, skips: bool
) -> int:
    """Compile `header -> flagged`, which runs a kernel on every lane. The first parameter is the
    clock: a kernel that is not SIMD skips the lanes whose match is over. If it `skips`, a
    SIMD kernel leaves out each register in which all are over.

    With `checked`, it and all that it calls get bounds checks. A plug-in's kernel gets no disk
    cache, since we cannot see all that it depends on.
    """
    simd = runs_in_registers(kernel, parameters, checked)
    mode = "alone" if alone else "simd" if simd else "each"
    if simd and alone and not is_built_in(kernel):  # what fails with many repeats fails with one
        address_of(kernel, parameters, False, checked, skips)
    options = {"_nrt": checked, "boundscheck": checked}
    for function in functions_reached(kernel):
        if hasattr(function, "jitable"):
            helper(function)
    copy = FunctionType(
        kernel.__code__, kernel.__globals__, None, kernel.__defaults__, kernel.__closure__
    )
    scope = {
        "body": register_jitable(**INLINED, **options)(copy),
        "arguments": reader([Fields(dict(fields), mode) for fields in parameters]),
        "STEP": WIDTH if mode == "simd" else 1,
        "ALWAYS": simd and not skips,
    }
    entry = FunctionType(_entry.__code__, globals() | scope)
    entry.__qualname__ = (
        f"{kernel.__name__}_{fingerprint(kernel, parameters, mode, simd, checked, skips)}"
    )
    dispatcher = jit(entry, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    if is_built_in(kernel) and getattr(kernel, "cacheable", True):
        cached(dispatcher, self_contained=not checked)
    with _bounds_checks(checked):
        dispatcher.compile(_SIGNATURE)
    (result,) = dispatcher.overloads.values()
    _loaded.append(result)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@contextmanager
def _bounds_checks(checked: bool) -> Iterator[None]:
    """Helpers do not inherit the option `boundscheck`, but they obey Numba's global setting."""
    with global_compiler_lock:
        before, config.BOUNDSCHECK = config.BOUNDSCHECK, checked
        try:
            yield
        finally:
            config.BOUNDSCHECK = before


@intrinsic
def call(context: Any, address: Any, header: Any) -> Any:
    """Call the code at an address. What it raises, the caller raises."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (_SIGNATURE.return_type, _SIGNATURE.args)
        function = builder.inttoptr(values[0], convention.get_function_type(*shape).as_pointer())
        status, flagged = convention.call_function(builder, function, *shape, values[1:])
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return flagged

    return types.boolean(types.int64, types.int64), emit


@intrinsic
def store(context: Any, address: Any, word: Any) -> Any:
    """Write an int64 to an address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], builder.inttoptr(values[0], values[1].type.as_pointer()))

    return types.void(types.int64, types.int64), emit
