"""The regrets that `--measure` names: against comparators other than the best single expert."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Any

from ..errors import InputError, unknown
from .parameters import checked, parse_value

_PARAMETERS: dict[str, dict[str, Any]] = {
    "shifting": {"switches": Annotated[int, "[0, inf)"]},
    "interval": {},
    "swap": {},
    "quantile": {"share": Annotated[float, "(0, 1]"]},
}


@dataclass(frozen=True)
class Comparator:
    """`switches` belongs to `shifting`, and `share` to `quantile`."""

    spec: str
    name: str
    switches: int = 0
    share: float = 0.0

    def rank(self, experts: int) -> int:
        """ceil(share x n), for the share as it is written: 0.1 x 30 is 3."""
        return math.ceil(Fraction(self.share).limit_denominator(10**12) * experts) or 1


def comparators(specs: Any) -> list[Comparator]:
    """From one spec, several, or None."""
    listed = [] if specs is None else specs if isinstance(specs, list | tuple | set) else [specs]
    return list(dict.fromkeys(map(_parsed, listed)))


def _parsed(spec: Any) -> Comparator:
    if not isinstance(spec, str):
        raise InputError(f"a measure is a spec such as 'shifting:switches=3', not {spec!r:.60}")
    name, _, setting = spec.strip().partition(":")
    if name not in _PARAMETERS:
        raise unknown("measure", name, _PARAMETERS)
    kinds, (key, _, text) = _PARAMETERS[name], map(str.strip, setting.partition("="))
    given = [key] if key else []
    if given != list(kinds):
        form = ":".join([name, *(f"{it}=NUMBER" for it in kinds)])
        raise InputError(f"the measure {spec!r} must be written {form}")
    values = {it: checked(it, parse_value(text), kind) for it, kind in kinds.items()}
    return Comparator(spec, name, **values)
