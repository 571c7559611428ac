"""Turns a kernel into machine code with one fixed signature, and calls such code by address."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

from numba import config, types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from .bytecode import fingerprint, functions_reached, is_built_in, values_reached
from .caching import cached, lacks
from .fields import LANES, ArgumentSpec, Fields, arguments_at, at, read_field, word_at
from .jit import INLINED, bare_copy, helper, jit
from .lanes import WIDTH
from .scalars import any_lane

Parameters = tuple[tuple[tuple[str, ArgumentSpec], ...], ...]

_SIGNATURE = types.boolean(types.int64)
loop: Any  # each compiled copy of `_entry` has its own
_loaded: list[Any] = []  # keeps the machine code alive


class Variant(NamedTuple):
    """A kernel, and all else that its machine code depends on."""

    kernel: Callable[..., Any]
    parameters: Parameters  # the first is the clock, by which lanes that are over are skipped
    alone: bool  # whether there is only one lane
    checked: bool  # whether it and all that it calls get bounds checks
    skips: bool  # whether even a SIMD kernel leaves out each register in which all are over

    @property
    def runs_in_registers(self) -> bool:
        """Whether it plays WIDTH lanes at once, finished ones included.

        A register holds only floats. A checked `at` would trip over what finished lanes hold.
        """
        columns = (it for fields in self.parameters for _, it in fields if it.kind == "column")
        gathers = self.checked and any(value is at for value in values_reached(self.kernel))
        floats = all(column.dtype == "float64" for column in columns)
        return vars(self.kernel)["kernel"] == "simd" and floats and not gathers

    @property
    def fields(self) -> list[Fields]:
        mode = "alone" if self.alone else "simd" if self.runs_in_registers else "each"
        return [Fields(dict(it), mode) for it in self.parameters]


@cache
def address_of(variant: Variant) -> int:
    """Compile `header -> flagged`, which runs a kernel on every lane."""
    dispatcher = _dispatcher(variant)
    with _bounds_checks(variant.checked):
        if variant.alone and not is_built_in(variant.kernel) and variant.runs_in_registers:
            # What fails with many repeats fails with one.
            _typed_body(variant._replace(alone=False))
        dispatcher.compile(_SIGNATURE)
        (result,) = dispatcher.overloads.values()
        _loaded.append(result)
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def is_missing(variant: Variant) -> bool:
    """Whether it is still to be compiled, and the disk cache would keep it."""
    return lacks(_dispatcher(variant), _SIGNATURE)


@cache
def _dispatcher(variant: Variant) -> Any:
    """A plug-in's kernel gets no disk cache, since we cannot see all that it depends on."""
    kernel = variant.kernel
    entry = FunctionType(_entry.__code__, globals() | {"loop": _loop(variant)})
    digest = fingerprint(kernel, variant.runs_in_registers, *variant[1:])
    entry.__qualname__ = f"{kernel.__name__}_{digest}"
    dispatcher = jit(entry, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    if is_built_in(kernel) and getattr(kernel, "cacheable", True):
        cached(dispatcher, self_contained=not variant.checked)
    return dispatcher


def _entry(header: int) -> Any:
    return loop(header, word_at(header, LANES))  # noqa: F821


def _loop(variant: Variant) -> Any:
    """The intrinsic (header, lanes) -> flagged. In Python it would double most kernels' wait."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        header, lanes = values
        body, fields = _typed_body(variant), variant.fields
        clock = fields[0]
        context.add_linking_libs([body.library])
        flagged = cgutils.alloca_once_value(builder, cgutils.false_bit)
        step = lanes.type(WIDTH if clock.mode == "simd" else 1)
        with cgutils.for_range_slice(builder, lanes.type(0), lanes, step) as (lane, _):
            time, *arguments = arguments_at(context, builder, fields, header, lane)
            is_playing = cgutils.true_bit
            if variant.skips or not variant.runs_in_registers:
                now, end = (read_field(context, builder, clock, time, it) for it in clock.fields)
                end = context.cast(builder, end, types.int64, clock.number)
                is_playing = any_lane(builder, builder.fcmp_ordered("<", now, end))
            with builder.if_then(is_playing):
                result = context.call_internal(builder, body.fndesc, body.signature, arguments)
                if (kind := body.signature.return_type) != types.none:
                    flag = context.is_true(builder, kind, result)
                    builder.store(builder.or_(builder.load(flagged), flag), flagged)
        return builder.load(flagged)

    def typed(context: Any, header: Any, lanes: Any) -> Any:
        _typed_body(variant)  # so that its errors are errors of typing
        return types.boolean(types.int64, types.int64), emit

    return intrinsic(typed)


def _typed_body(variant: Variant) -> Any:
    """The kernel itself as IR, for its types of arguments."""
    body = _body(variant.kernel, variant.checked)
    kinds = tuple(it.as_argument for it in variant.fields[1:])
    body.compile(kinds)
    return body.overloads[kinds]


@cache
def _body(kernel: Callable[..., Any], checked: bool) -> Any:
    for function in functions_reached(kernel):
        if hasattr(function, "jitable"):
            helper(function)
    # Numba compiles a helper again for a caller with other options, so these are a helper's.
    checks = {"boundscheck": True} if checked else {}
    return jit(bare_copy(kernel), **INLINED, **checks, no_cpython_wrapper=True, _nrt=checked)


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
