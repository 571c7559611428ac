"""Teaches Numba a number that holds eight matches' values, and its arithmetic.

A SIMD kernel is compiled with `Lanes` in place of float64. Every operation here is the IEEE
operation lane by lane, so a match gives the same bits whether it is played alone or with others.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 8  # floats in an AVX-512 register, or in two of AVX2
_SCALARS = (types.Float, types.Integer, types.Boolean)


class Lanes(types.Type):
    """WIDTH scalars in one register. A plain scalar converts by repeating itself."""

    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"{scalar}x{WIDTH}")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        source = other.scalar if isinstance(other, Lanes) else other
        fits = isinstance(source, _SCALARS) and context.can_convert(source, self.scalar)
        widens = self.scalar != types.boolean or isinstance(source, types.Boolean)
        return Conversion.safe if fits and widens else None


FLOATS, MASK, WORDS = Lanes(types.float64), Lanes(types.boolean), Lanes(types.uint64)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.scalar).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def _repeat(context: Any, builder: Any, source: Any, target: Lanes, value: Any) -> Any:
    scalar = context.cast(builder, value, source, target.scalar)
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), None)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
    return builder.shuffle_vector(first, empty, zeros)


for _scalar in (*_SCALARS, types.IntegerLiteral, types.BooleanLiteral):
    lower_cast(_scalar, Lanes)(_repeat)


@lower_cast(MASK, FLOATS)
def _count(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    kind = context.get_value_type(FLOATS)
    return builder.select(value, kind([1.0] * WIDTH), kind([0.0] * WIDTH))  # AVX2 converts slowly


def define(
    function: Any,
    takes: tuple[Any, ...],
    gives: Any,
    emit: Callable[..., Any],
    *,
    new: bool = False,
) -> None:
    """Define `function` on lanes as `emit(builder, *arguments)`; if `new`, on scalars too."""

    def typed(*arguments: Any) -> Any:
        wide = any(isinstance(argument, Lanes) for argument in arguments)
        scalars = [getattr(argument, "scalar", argument) for argument in arguments]
        if not (wide or new) or not all(isinstance(scalar, _SCALARS) for scalar in scalars):
            return None
        if takes[0] in (MASK, WORDS) and not isinstance(scalars[0], type(takes[0].scalar)):
            return None
        if takes[0] == FLOATS and WORDS in arguments:
            return None
        kinds = (gives, *takes)
        result, *operands = kinds if wide else (getattr(kind, "scalar", kind) for kind in kinds)
        return result(*operands)

    typers = (lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
    type_callable(function)(lambda context: typers[len(takes) - 1])
    for operands in [takes, *([[kind.scalar for kind in takes]] if new else [])]:
        lower_builtin(function, *operands)(lambda _, builder, __, values: emit(builder, *values))


def llvm(name: str, gives: Any = None) -> Callable[..., Any]:
    """An emitter that calls the LLVM intrinsic `name`, overloaded on its first argument."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        element = getattr(kind, "element", kind)
        suffix = ("" if element is kind else f"v{WIDTH}") + element.intrinsic_name
        signature = ir.FunctionType(gives or kind, [value.type for value in values])
        function = get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
        return builder.call(function, values)

    return emit


def select(builder: Any, condition: Any, yes: Any, no: Any) -> Any:
    """A choice that stays free of branches: most conditions in a match are coin flips."""
    choice = builder.select(condition, yes, no)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


def choose(order: str) -> Callable[..., Any]:
    """An emitter of `a if a <order> b else b`."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(order, a, b), a, b)


def _instruction(name: str, *first: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*first, *values)


for _takes, _names in [
    (FLOATS, {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}),
    (MASK, {"and": "and_", "or": "or_", "xor": "xor"}),
    (WORDS, {"add": "add", "mul": "mul", "xor": "xor", "lshift": "shl", "rshift": "lshr"}),
]:
    for _name, _code in _names.items():
        for _operator in (f"__{_name}__", f"__i{_name}__"):
            define(getattr(operator, _operator), (_takes, _takes), _takes, _instruction(_code))
for _name, _code in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    define(getattr(operator, _name), (FLOATS, FLOATS), MASK, _instruction("fcmp_ordered", _code))
define(operator.ne, (FLOATS, FLOATS), MASK, _instruction("fcmp_unordered", "!="))
define(operator.neg, (FLOATS,), FLOATS, _instruction("fneg"))
define(operator.invert, (MASK,), MASK, _instruction("not_"))
define(abs, (FLOATS,), FLOATS, llvm("fabs"))
define(math.sqrt, (FLOATS,), FLOATS, llvm("sqrt"))
