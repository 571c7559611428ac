"""NumPy's functions of floats for a register of matches, right for any argument.

The quick forms in `scalars` serve the usual arguments, and the C library the rest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

from .. import scalars
from ..jit import helper
from ..lanes import FLOATS, WIDTH, define
from ..scalars import Number, anywhere, two_to_the, where


def _from_c(name: str, like: np.ufunc) -> Callable[..., Number]:
    """A function of the C library, which is called once for each lane."""

    def function(*numbers: Number) -> Number:
        return like(*numbers)

    def emit(builder: Any, *values: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * like.nin)
        callee = get_or_insert_function(builder.module, shape, name)
        callee.attributes.add("nobuiltin")  # LLVM's rewriting might differ with the lanes
        result = values[0]
        if not isinstance(result.type, ir.VectorType):
            return builder.call(callee, values)
        for lane in map(ir.IntType(32), range(WIDTH)):
            entry = builder.call(callee, [builder.extract_element(it, lane) for it in values])
            result = builder.insert_element(result, entry, lane)
        return result

    define(function, (FLOATS,) * like.nin, FLOATS, emit, new=True)
    return function


c_exp, c_log, pow = _from_c("exp", np.exp), _from_c("log", np.log), _from_c("pow", np.power)
expm1, log1p = _from_c("expm1", np.expm1), _from_c("log1p", np.log1p)
tanh = _from_c("tanh", np.tanh)


@helper
def exp(x: Number) -> Number:
    usual = (abs(x) < 680.0) | (x < -746.0)
    return where(usual, scalars.exp(x), c_exp(x)) if anywhere(~usual) else scalars.exp(x)


@helper
def log(x: Number) -> Number:
    usual = (x > 1e-300) & (x < 1e300)
    return where(usual, scalars.log(x), c_log(x)) if anywhere(~usual) else scalars.log(x)


@helper
def quick_pow(base: Number, exponent: Number, log2_base: Number) -> Number:
    """Within 1e-13 of `pow`, and exact for whole powers of 2, 4 and their inverses."""
    size, result = exponent * log2_base, two_to_the(exponent, log2_base)
    usual = (abs(size) < 990.0) | ((size < -1080.0) & (base > 0.0))
    return where(usual, result, pow(base, exponent)) if anywhere(~usual) else result
