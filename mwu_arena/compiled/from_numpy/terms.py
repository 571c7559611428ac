"""The numbers of a trace. An operation on them writes one line of a SIMD kernel."""

import inspect
import math
import os
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .unlike import placed

_MOST_LINES = 700  # beyond this, compiling takes longer than most matches
# Each kind holds those before it: a bool; a whole number that a float holds exactly; a product of
# whole numbers, which it may not; a float.
KINDS = "biwf"
_OWN_FOLDERS = tuple(os.path.dirname(it) + os.sep for it in (__file__, np.__file__))
_EXACT, _TOO_LARGE = 2.0**53, "a whole number passes 2**53"
_EXAMPLES = {"b": True, "i": 1, "w": 1, "f": 1.0}


class Untraceable(Exception):
    """The method does something that a kernel without branches cannot."""


@dataclass(frozen=True)
class Term:
    code: str  # a variable or a literal
    kind: str
    below: float = math.inf  # if finite, it is an index below this
    constant: float | None = None


@dataclass
class Trace:
    quick_powers: bool
    lines: dict[str, str] = field(default_factory=dict)  # the variable for each expression
    decided: dict[Term, bool] = field(default_factory=dict)  # the branches taken on this path
    # For a variable whose last bits are not NumPy's: a slower expression whose bits are.
    careful: dict[str, str] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)  # the cause, for each condition


current: ContextVar[Trace] = ContextVar("trace")


def line(template: str, kind: str, *operands: Term) -> Term:
    lines, expression = current.get().lines, template.format(*(it.code for it in operands))
    if len(lines) > _MOST_LINES:
        raise Untraceable("too long")
    return Term(lines.setdefault(expression, f"v{len(lines)}"), kind)


def with_careful_form(term: Term, expression: str) -> Term:
    current.get().careful[term.code] = expression
    return term


def users_line() -> tuple[str, int]:
    """The line of the method that is being traced."""
    frame: Any = inspect.currentframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def refuse_if(condition: str, cause: str, place: str | None = None) -> None:
    """Stop a match that takes the present path and meets the condition."""
    trace = current.get()
    path = [it.code if taken else f"~{it.code}" for it, taken in trace.decided.items()]
    text = f"{cause} ({place})" if place else placed(cause, *users_line())
    trace.refusals.setdefault(" & ".join([f"({condition})", *path]), text)


def require_exact(term: Term, place: str | None = None) -> None:
    if term.kind in "iw" and term.constant is None:
        refuse_if(f"abs({term.code}) >= {_EXACT}", _TOO_LARGE, place)


def literal(value: Any) -> Term:
    value = np.asarray(value)
    if value.dtype not in (bool, np.int64, np.float64) or (
        value.dtype == np.int64 and abs(value) > 2**40
    ):
        raise Untraceable(f"{value!r}")
    code = f"({float(value)!r})"
    if value.dtype == bool:
        code = "TRUE" if value else "FALSE"  # Python would fold ~True to -2
    return Term(code, value.dtype.kind, constant=float(value))


def widest(*terms: Term) -> str:
    return max((it.kind for it in terms), key=KINDS.index)


def widened(term: Term, kind: str) -> Term:
    """A term as an entry of an array of this kind. NumPy would cut one that does not fit."""
    if KINDS.index(term.kind) > KINDS.index(kind):
        raise Untraceable("a number is cut to fit")
    if term.kind == "b" and kind != "b":
        return line("where({}, 1.0, 0.0)", kind, term)
    return replace(term, kind=kind)


def truth(term: Term) -> Term:
    return term if term.kind == "b" else line("{} != 0.0", "b", term)


def choice(condition: Term, yes: Term, no: Term) -> Term:
    kind = widest(yes, no)
    if yes == no:
        return yes
    if kind == "b":
        return line("({0} & {1}) | (~{0} & {2})", kind, truth(condition), yes, no)
    return line("where({}, {}, {})", kind, truth(condition), widened(yes, kind), widened(no, kind))


_OF_NUMBERS: dict[np.ufunc, str] = {
    np.add: "{} + {}",
    np.subtract: "{} - {}",
    np.multiply: "{} * {}",
    np.divide: "{} / {}",
    np.negative: "-{}",
    np.absolute: "abs({})",
    np.square: "{0} * {0}",
    np.sqrt: "math.sqrt({})",
    np.floor: "floor({})",
    np.ceil: "-floor(-{})",
    np.exp: "libm.exp({})",
    np.log: "libm.log({})",
    np.expm1: "libm.expm1({})",
    np.log1p: "libm.log1p({})",
    np.tanh: "libm.tanh({})",
    np.maximum: "where({0} != {0}, {0}, maximum({0}, {1}))",
    np.minimum: "where({0} != {0}, {0}, minimum({0}, {1}))",
    np.floor_divide: "floor({} / {})",
    np.remainder: "{0} - {1} * floor({0} / {1})",
}
_COMPARISONS: dict[np.ufunc, str] = {
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
    np.equal: "==",
    np.not_equal: "!=",
}
_LOGICAL: dict[np.ufunc, str] = {
    np.logical_and: "{} & {}",
    np.logical_or: "{} | {}",
    np.logical_not: "~{}",
}
_OF_BOOLS: dict[np.ufunc, np.ufunc] = {
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.invert: np.logical_not,
}
_POWERS = {2: "{0} * {0}", 3: "{0} * {0} * {0}", 1: "{}", -1: "1.0 / {}", 0.5: "math.sqrt({})"}


def applied(ufunc: np.ufunc, *terms: Term) -> Term:
    """The result of one of NumPy's ufuncs."""
    if widest(*terms) == "b":
        ufunc = _OF_BOOLS.get(ufunc, ufunc)
    if ufunc in _LOGICAL:
        return line(_LOGICAL[ufunc], "b", *map(truth, terms))
    numbers = [widened(it, "f") for it in terms]
    if ufunc in _COMPARISONS:
        if widest(*terms) == "w":  # only a tie can be an effect of rounding
            left, right = (it.code for it in numbers)
            refuse_if(f"(abs({left}) >= {_EXACT}) & ({left} == {right})", _TOO_LARGE)
        return line(f"{{}} {_COMPARISONS[ufunc]} {{}}", "b", *numbers)
    if widest(*terms) == "b":  # True + True is 2 in Python, and True in NumPy
        raise Untraceable("arithmetic on bools alone")
    with np.errstate(all="ignore"):
        kind = ufunc(*(_EXAMPLES[it.kind] for it in terms)).dtype.kind
    if kind == "i":
        kind = "w" if ufunc in (np.multiply, np.square, np.power) else widest(*terms)
    if ufunc is np.power:
        return _power(kind, *numbers)
    divides = ufunc in (np.floor_divide, np.remainder)
    if ufunc not in _OF_NUMBERS or (divides and not (kind == "i" and (terms[1].constant or 0) > 0)):
        raise Untraceable(ufunc.__name__)
    if divides:
        require_exact(terms[0])
    result = line(_OF_NUMBERS[ufunc], kind, *numbers)
    if ufunc in (np.exp, np.log):
        return with_careful_form(result, f"libm.c_{ufunc.__name__}({numbers[0].code})")
    return replace(result, below=terms[1].constant or 0) if ufunc is np.remainder else result


def _power(kind: str, base: Term, exponent: Term) -> Term:
    careful = f"libm.pow({base.code}, {exponent.code})"
    if exponent.constant in _POWERS:
        result = line(_POWERS[exponent.constant], kind, base)
        return with_careful_form(result, careful) if exponent.constant == 3 else result
    if kind != "f" or not current.get().quick_powers:
        return line("libm.pow({}, {})", kind, base, exponent)
    log2_base = line(f"libm.log({{}}) * {1 / math.log(2)}", kind, base)
    result = line("libm.quick_pow({}, {}, {})", kind, base, exponent, log2_base)
    return with_careful_form(result, careful)


def in_numpys_order(codes: list[str]) -> str:
    """The sum of 8 to 128 numbers as NumPy adds them: in eight running sums, and then the rest."""
    whole = len(codes) // 8 * 8
    sums = [f"({' + '.join(codes[start:whole:8])})" for start in range(8)]
    return " + ".join(
        ["((({} + {}) + ({} + {})) + (({} + {}) + ({} + {})))".format(*sums), *codes[whole:]]
    )
