"""The file of a certificate, which `checker.py` reads."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .. import __version__
from .files import CERTIFICATE

DECIMALS = 10**12  # a claim that is not exact is rounded outwards to these


@dataclass(frozen=True)
class Proved:
    """What a certificate claims. A side that it does not prove is None, and `why` says why."""

    path: str
    lower: Fraction | float
    """A float only if it is infinite."""
    upper: Fraction | None
    why: str = ""

    def as_dict(self) -> dict[str, Any]:
        return {
            "certificate": self.path,
            "lower": "infinity" if self.lower == math.inf else str(self.lower),
            "upper": None if self.upper is None else str(self.upper),
        }

    def __str__(self) -> str:
        upper = f"; {self.why}" if self.upper is None else f" and at most {_short(self.upper)}"
        return f"certificate: {self.path} proves at least {_short(self.lower)}{upper}"


def _short(claim: Fraction | float) -> str:
    if isinstance(claim, Fraction) and len(str(claim)) > 11 and not DECIMALS % claim.denominator:
        return f"{Decimal(claim.numerator) / claim.denominator:f}"
    return str(claim)


def rounded_down(value: Fraction | float) -> Fraction:
    return Fraction(math.floor(Fraction(value) * DECIMALS), DECIMALS)


def rounded_up(value: Fraction | float) -> Fraction:
    return -rounded_down(-value)


def write_certificate(
    proved: Proved, fields: Mapping[str, Any], lists: Mapping[str, Iterable[Any]]
) -> None:
    """The claim comes first. Each of the `lists` is given as its items, in JSON's bytes."""
    head = proved.as_dict() | {"certificate": "mwu-arena", "version": __version__, **fields}
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in head.items()]
    with CERTIFICATE.draft(proved.path) as draft, draft.open("wb") as stream:
        stream.write(("{" + ",\n".join(lines)).encode())
        for name, items in lists.items():
            stream.write(f',\n"{name}": ['.encode())
            for index, item in enumerate(items):
                stream.write(b",\n" if index else b"\n")
                stream.write(item)
            stream.write(b"]")
        stream.write(b"}\n")
