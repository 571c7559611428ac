"""Says in one line what is wrong with a player's code."""

import dis
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from numba.core.errors import NumbaError

# Numba nests a report for each call on the way down, and gives the place after the innermost.
_CAUSE = re.compile(r"^\s*(?:\w+Error: )?Failed in .*\n\s*(.*)|^\s*\w+Error: (.*)|>>> (.*)", re.M)
_PLACE = re.compile(r'^\s*File "(.*)", line (\d+):', re.M)
_LIBRARY = re.compile(r"\b(numba|mwu_arena.compiled)\b")
_LANES = re.compile(r"(bool|float64)x8")
_SIMD_FIX = (
    "; @simd plays eight matches at once, so use where, maximum, exp, total and the rest of "
    "mwu_arena.kernels, or mark it @kernel"
)


def brief(error: BaseException) -> str:
    """An exception on one line."""
    text = str(error).strip()
    if isinstance(error, NumbaError) and (place := _PLACE.search(text)):
        causes = ["".join(found) for found in _CAUSE.findall(text[: place.start()])] or [text]
        cause = causes[-1].splitlines()[0]
        cause = f"cannot compile {cause}" if f">>> {cause}" in text else cause
        place = next((it for it in _PLACE.finditer(text) if not _LIBRARY.search(it[1])), place)
        fix = _SIMD_FIX if _LANES.search(text) else ""
        text = f"{cause} ({place[1]}, line {place[2]}){fix}"
    return f"{type(error).__name__}: {''.join(text.splitlines()[:1])}".removesuffix(": ")


def misshapen(kernel: Callable[..., Any], writes: bool) -> str | None:
    """What is wrong with a kernel that is written like a plain method, if it is."""
    wanted = ("self", "game", "out")[: 2 + writes]
    code = kernel.__code__
    if code.co_argcount != len(wanted):
        return f"is a kernel, so it takes ({', '.join(wanted)})"
    for before, step in pairwise(dis.get_instructions(code)):
        value = step if step.opname == "RETURN_CONST" else before
        if step.opname.startswith("RETURN_") and not (
            "CONST" in value.opname and value.argval is None
        ):
            return "is a kernel, so it returns nothing and writes any move into its last argument"
    return None
