"""Functions of numbers that work alike on one match's float and on a register of matches."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from .jit import helper
from .lanes import FLOATS, MASK, WIDTH, WORDS, choose, define, llvm, select

# In a kernel: a float, or in a SIMD kernel one float for each of several matches.
Number = Any


def where(condition: Any, yes: Number, no: Number) -> Number:
    """`yes if condition else no`, match by match."""
    return yes if condition else no


def anywhere(condition: Any) -> bool:
    """Whether the condition holds in any of the matches. A SIMD kernel may branch on this."""
    return bool(condition)


def floor(x: Number) -> Number:
    """The largest whole number at most x, as a float."""
    return np.floor(x)


def _fma(a: Number, b: Number, c: Number) -> Number:
    return a * b + c


def bits_of(x: Number) -> Any:
    return np.float64(x).view(np.uint64)


def _from_bits(word: Any) -> Number:
    return np.uint64(word).view(np.float64)


def any_lane(builder: Any, mask: Any) -> Any:
    wide = isinstance(mask.type, ir.VectorType)
    return llvm("vector.reduce.or", ir.IntType(1))(builder, mask) if wide else mask


def _viewed_as(element: Any) -> Any:
    return lambda builder, value: builder.bitcast(
        value, ir.VectorType(element, WIDTH) if isinstance(value.type, ir.VectorType) else element
    )


define(where, (MASK, FLOATS, FLOATS), FLOATS, select, new=True)
define(anywhere, (MASK,), types.boolean, any_lane, new=True)
define(floor, (FLOATS,), FLOATS, llvm("floor"), new=True)
define(_fma, (FLOATS, FLOATS, FLOATS), FLOATS, llvm("fma"), new=True)
define(bits_of, (FLOATS,), WORDS, _viewed_as(ir.IntType(64)), new=True)
define(_from_bits, (WORDS,), FLOATS, _viewed_as(ir.DoubleType()), new=True)


def minimum(a: Number, b: Number) -> Number:
    """The smaller of two numbers; b if either is NaN."""
    return a if a < b else b


def maximum(a: Number, b: Number) -> Number:
    """The larger of two numbers; b if either is NaN."""
    return a if a > b else b


define(minimum, (FLOATS, FLOATS), FLOATS, choose("<"), new=True)
define(maximum, (FLOATS, FLOATS), FLOATS, choose(">"), new=True)

_LN2_HIGH = float.fromhex("0x1.62e42feep-1")  # short, so that multiples of it are exact
_LN2_LOW = 1.9082149292705877e-10
_TO_INTEGER = 2.0**52  # adding it leaves a whole number in a float's low bits
_BIASED = _TO_INTEGER + 1023
_MANTISSA = np.uint64(52)
_LOG2_E = 1 / math.log(2.0)
# (2**r - 1) / r for |r| <= 1/2: its Taylor series, economised to degree 10.
_EXP2 = (
    0.6931471805599453,
    0.240226506959101,
    0.05550410866482163,
    0.009618129107606887,
    0.0013333558146406469,
    0.00015403530441738847,
    1.5252733841558449e-05,
    1.3215442586429446e-06,
    1.0178057086967843e-07,
    7.0725862145606216e-09,
    4.4558180309131894e-10,
)
_LOG = tuple(2 / (2 * power + 1) for power in range(11))


@helper
def _power_of_two(biased: Number, r: Number) -> Number:
    """2**(k + r), where `biased` is the whole number k plus _BIASED; 0 for k below -995."""
    c, r2 = _EXP2, r * r
    even = _fma(_fma(_fma(_fma(_fma(c[10], r2, c[8]), r2, c[6]), r2, c[4]), r2, c[2]), r2, c[0])
    odd = _fma(_fma(_fma(_fma(c[9], r2, c[7]), r2, c[5]), r2, c[3]), r2, c[1])
    power = _fma(_fma(odd, r, even), r, 1.0) * _from_bits(bits_of(biased) << _MANTISSA)
    return where(biased < _BIASED - 995, 0.0, power)


@helper
def exp(x: Number) -> Number:
    """e**x to two units in the last place; 0 below -690. libm's does not vectorise."""
    biased = _fma(minimum(x, 709.0), _LOG2_E, _BIASED)
    k = biased - _BIASED
    return _power_of_two(biased, _fma(k, -_LN2_LOW, _fma(k, -_LN2_HIGH, x)) * _LOG2_E)


@helper
def two_to_the(a: Number, b: Number) -> Number:
    """2**(a b), for a product below 1023; 0 below -995."""
    biased = _fma(a, b, _BIASED)
    return _power_of_two(biased, _fma(a, b, _BIASED - biased))


@helper
def fading(rate: Number, gap: Number) -> Number:
    """exp(-rate * gap) for rate and gap of at least 0, a fifth faster than `exp`."""
    return two_to_the(gap, minimum(rate, 1e300) * -_LOG2_E)


@helper
def log(x: Number) -> Number:
    """The natural logarithm of a positive, normal x, to about two units in the last place."""
    biased = bits_of(x * math.sqrt(2.0)) >> _MANTISSA
    k = _from_bits(biased + bits_of(_TO_INTEGER)) - _BIASED
    m = x / _from_bits(biased << _MANTISSA)
    s = (m - 1.0) / (m + 1.0)
    c, s2 = _LOG, s * s
    s4 = s2 * s2
    even = _fma(_fma(_fma(_fma(c[10], s4, c[8]), s4, c[6]), s4, c[4]), s4, c[2])
    odd = _fma(_fma(_fma(_fma(c[9], s4, c[7]), s4, c[5]), s4, c[3]), s4, c[1])
    return _fma(k, _LN2_HIGH, _fma(k, _LN2_LOW, _fma(s * s2, _fma(even, s2, odd), 2.0 * s)))


_ROUND_STEP, _INDEX_STEP = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD1342543DE82EF95)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@helper
def scramble(word: Any) -> Any:
    """SplitMix64's output function: a bijection of 64-bit words that looks random."""
    word = (word ^ (word >> np.uint64(30))) * _MIX_1
    word = (word ^ (word >> np.uint64(27))) * _MIX_2
    return word ^ (word >> np.uint64(31))


@helper
def coin(key: Number, round: Number, index: int) -> Number:
    """Number `index` of a seat's random numbers for a round, uniform on [0, 1).

    It is a pure function, so no result depends on the order of the draws. Round -1 is free for
    choices made once per match.
    """
    counter = bits_of(key) + bits_of(round + 1.5 * _TO_INTEGER) * _ROUND_STEP
    word = scramble(counter + np.uint64(index) * _INDEX_STEP)
    return _from_bits((word >> np.uint64(12)) + bits_of(1.0)) - 1.0
