"""Players' parameters: declared by annotations, written in specs, checked once."""

import inspect
import math
import re
from fractions import Fraction
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np

from ..errors import InputError

Probability = Annotated[float, "[0, 1]"]
Positive = Annotated[float, "(0, inf)"]
Count = Annotated[int, "[1, inf)"]


class Parameter(NamedTuple):
    kind: Any
    default: Any


@cache
def annotated(owner: type) -> dict[str, Parameter]:
    """The public class attributes that have both an annotation and a default."""
    kinds: dict[str, Any] = {}
    for base in reversed(owner.__mro__):
        try:
            kinds |= inspect.get_annotations(base, eval_str=True)
        except NameError:  # a name that only a type checker imports
            kinds |= dict.fromkeys(inspect.get_annotations(base), Any)
    return {
        name: Parameter(kind, getattr(owner, name))
        for name, kind in kinds.items()
        if hasattr(owner, name) and name[0] != "_" and ClassVar not in (kind, get_origin(kind))
    }


def describe(kind: Any) -> str:
    """The values that an annotation allows, in words."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return f"{describe(parts[0])} in {parts[1]}"
    if origin in (Union, UnionType):
        return " or ".join(describe(part) for part in parts if part is not NoneType)
    if origin is Literal:
        return " or ".join(map(str, parts))
    if origin is list:
        return f"a list like [a,b], each {describe(parts[0])}"
    words = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
    return words.get(kind, "anything")


def checked(name: str, value: Any, kind: Any) -> Any:
    """`value` converted to the annotated type, or an error that says what is allowed."""
    try:
        return _convert(value, kind)
    except (ValueError, OverflowError):
        raise InputError(f"{name} must be {describe(kind)}, not {value!r}") from None


def _convert(value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for part in parts[:-1]:
            try:
                return _convert(value, part)
            except ValueError:
                continue
        return _convert(value, parts[-1])
    if origin is Annotated:
        value = _convert(value, parts[0])
        legal = _inside(value, parts[1])
    elif origin is list:
        items = value if isinstance(value, list | tuple | np.ndarray) else [value]
        value = [_convert(item, parts[0]) for item in items]
        legal = bool(value)
    elif origin is Literal:
        legal = value in parts
    elif kind in (float, int):
        legal = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        legal = legal and (kind is float or value == int(value))
        value = kind(value) if legal else value
    else:
        legal = kind not in (bool, str, NoneType) or isinstance(value, kind)
    if not legal:
        raise ValueError
    return value


def _inside(value: float, interval: object) -> bool:
    parts = re.fullmatch(r"([\[(])(.+),(.+)([\])])", str(interval))
    if parts is None:  # another library's annotation
        return True
    low, high = float(parts[2]), float(parts[3])
    at_closed_end = (parts[1] == "[" and value == low) or (parts[4] == "]" and value == high)
    return low < value < high or at_closed_end


def split_commas(text: str) -> list[str]:
    """The parts between commas that are outside brackets."""
    parts, depth = [""], 0
    for character in text:
        if character == "[":
            depth += 1
        elif character == "]":
            depth -= 1
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def parse_value(text: str) -> Any:
    """A spec's value: 3, 0.5, 1/3, true, none, a list in brackets, or else a word."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(part) for part in split_commas(text[1:-1]) if part.strip()]
    for number in (int, float, lambda ratio: float(Fraction(ratio))):
        try:
            return number(text)
        except (ValueError, ZeroDivisionError):
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def format_value(value: Any) -> str:
    """The text that `parse_value` reads back."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(format_value, value))}]"
    return str(value).lower() if isinstance(value, bool | None) else str(value)
