"""Sums and extremes over one match's experts.

A long column is reduced in WIDTH interleaved strands, so that no addition waits for the one before
and a lone match can use whole registers. Every layout has the same order, so the same bits.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from .lanes import FLOATS, WIDTH, choose, select
from .scalars import Number

# In a kernel: a one-dimensional array of Numbers.
Column = Any
_LONG = 16  # from two registers on, a column is worth reducing a register at a time


def total(x: Column) -> Number:
    return np.sum(x)


def smallest(x: Column) -> Number:
    return np.min(x)


def largest(x: Column) -> Number:
    return np.max(x)


def dot(x: Column, y: Column) -> Number:
    return np.dot(x, y)


def total_where(x: Column, labels: Column, label: Number) -> Number:
    """The sum of the entries that carry a label."""
    return np.sum(x, where=labels == label)


def smallest_where(x: Column, labels: Column, label: Number) -> Number:
    """The least of the entries that carry a label; infinity if none does."""
    return np.min(x, where=labels == label, initial=math.inf)


def add_and_find_smallest(x: Column, y: Column) -> Number:
    """Add y to x, and give the least of the new entries, in one pass."""
    return np.min(np.add(x, y, out=x))


def _entry(builder: Any, x: Any) -> Any:
    return x


def _labelled(neutral: float) -> Callable[..., Any]:
    return lambda builder, x, y, label: select(
        builder, builder.fcmp_ordered("==", y, label), x, _filled(x.type, neutral)
    )


def _sum_kept(builder: Any, x: Any, y: Any) -> Any:
    builder.store(new := builder.fadd(x, y), x.operands[0], align=1)  # where x was loaded from
    return new


def _define(
    function: Any, term: Callable[..., Any], join: Callable[..., Any], neutral: float
) -> None:
    """Compile `function` as the join of `term` over the entries of its one or two columns."""
    arity = function.__code__.co_argcount

    def typed(*given: Any) -> Any:
        columns = given[:2]
        if not all(isinstance(it, types.Array) and it.ndim == 1 for it in columns):
            return None
        number = FLOATS if any(it.dtype == FLOATS for it in columns) else types.float64
        return number(*columns, *[number] * (arity - len(columns)))

    typers = (lambda x: typed(x), lambda x, y: typed(x, y), lambda x, y, z: typed(x, y, z))
    type_callable(function)(lambda context: typers[arity - 1])
    lower_builtin(function, *[types.Any] * arity)(
        lambda *call: _Reduction(*call).emit(term, join, neutral)
    )


def _filled(kind: Any, value: float) -> Any:
    return ir.Constant(kind, [value] * WIDTH if isinstance(kind, ir.VectorType) else value)


class _Reduction:
    """Emits the loops of one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.number = context, builder, signature.return_type
        self.kinds, self.labels = signature.args[:2], values[2:]
        self.columns = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(self.kinds, values, strict=False)
        ]

    def operands(self, index: Any, number: Any) -> list[Any]:
        """Each column's entry at an index, or WIDTH entries if `number` is wider than they are."""
        context, builder, entries = self.context, self.builder, []
        for kind, column in zip(self.kinds, self.columns, strict=True):
            place = cgutils.get_item_pointer(context, builder, kind, column, [index])
            stored = kind.dtype if number == self.number else number
            shape = context.get_data_type(stored)
            entry = builder.load(builder.bitcast(place, shape.as_pointer()), align=1, typ=shape)
            entry = context.data_model_manager[stored].from_data(builder, entry)
            entries.append(context.cast(builder, entry, stored, number))
        return entries + [context.cast(builder, it, self.number, number) for it in self.labels]

    def emit(self, term: Any, join: Any, neutral: float) -> Any:
        builder = self.builder
        size = builder.extract_value(self.columns[0].shape, 0)
        word = size.type
        if self.context.enable_boundscheck:
            other = builder.extract_value(self.columns[-1].shape, 0)
            illegal = builder.icmp_signed("!=", size, other)
            if math.isinf(neutral) and not self.labels:  # an extreme of nothing
                illegal = builder.icmp_signed("==", size, word(0))
            with builder.if_then(illegal, likely=False):
                cause = ("a column is empty, or two differ in length",)
                self.context.call_conv.return_user_exc(builder, ValueError, cause)

        def accumulate(number: Any, sums: list[Any], start: Any, stop: Any, step: int) -> None:
            with cgutils.for_range_slice(builder, start, stop, word(step)) as (index, _):
                for offset, place in enumerate(sums):
                    entries = self.operands(builder.add(index, word(offset)), number)
                    builder.store(
                        join(builder, term(builder, *entries), builder.load(place)), place
                    )

        def fresh(number: Any) -> Any:
            start = _filled(self.context.get_value_type(number), neutral)
            return cgutils.alloca_once_value(builder, start)

        result = fresh(self.number)
        is_long = builder.icmp_signed(">=", size, word(_LONG))
        bulk = builder.select(is_long, builder.and_(size, word(-WIDTH)), word(0))
        with builder.if_then(is_long):
            if self.number == FLOATS and math.isinf(neutral):  # any order; few fit AVX2's registers
                places = [fresh(FLOATS) for _ in range(4)]
                accumulate(FLOATS, places, word(0), bulk, 4)
                strands = [builder.load(place) for place in places]
            elif all(kind.layout == "C" and kind.dtype == types.float64 for kind in self.kinds):
                register = fresh(FLOATS)
                accumulate(FLOATS, [register], word(0), bulk, WIDTH)
                strands = [
                    builder.extract_element(builder.load(register), word(i)) for i in range(WIDTH)
                ]
            else:
                places = [fresh(self.number) for _ in range(WIDTH)]
                accumulate(self.number, places, word(0), bulk, WIDTH)
                strands = [builder.load(place) for place in places]
            # Even and odd experts meet last, so two camps of equal weights get equal sums.
            camps = [reduce(lambda a, b: join(builder, a, b), strands[i::2]) for i in range(2)]
            builder.store(join(builder, *camps), result)
        accumulate(self.number, [result], bulk, size, 1)
        return builder.load(result)


_define(total, _entry, ir.IRBuilder.fadd, 0.0)
_define(dot, ir.IRBuilder.fmul, ir.IRBuilder.fadd, 0.0)
_define(total_where, _labelled(0.0), ir.IRBuilder.fadd, 0.0)
_define(smallest, _entry, choose("<"), math.inf)
_define(smallest_where, _labelled(math.inf), choose("<"), math.inf)
_define(add_and_find_smallest, _sum_kept, choose("<"), math.inf)
_define(largest, _entry, choose(">"), -math.inf)
