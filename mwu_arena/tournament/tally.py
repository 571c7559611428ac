"""Sums over repeats. They are exact, so no result depends on how the repeats were shared out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from ..core.players import Floats
from ..engine.batch import RepeatFigures
from ..errors import PlayerError

CHECKPOINTS = 32
CONFIDENCE = 0.95
_DIGIT_BITS, _FRACTION_DIGITS = 30, 4
_ONE = 1 << (_DIGIT_BITS * _FRACTION_DIGITS)
_BLOCKS_AT_ONCE = 16
_LARGEST = 1e100  # of a figure, so that sums of squares do not overflow

Interval = tuple[float, float]


def checkpoints(rounds: int) -> list[int]:
    """The rounds after which the regret curve is sampled. The last is the horizon."""
    return sorted({-(-rounds * step // CHECKPOINTS) for step in range(1, CHECKPOINTS + 1)})


@dataclass
class Tally:
    """The sum of each figure and of its square, in units of 2**-120, and repeat 0's weights."""

    repeats: int = 0
    sums: dict[str, int] = field(default_factory=dict)
    squares: dict[str, int] = field(default_factory=dict)
    weights: list[list[tuple[int, float]]] = field(default_factory=list)
    plan: dict[str, Any] | None = None  # what the adversary worked out before the match
    sampled: bool | None = None  # as `Arena.is_sampled`; None in folders that did not record it

    def __add__(self, other: "Tally") -> "Tally":
        if not (self.repeats and other.repeats):
            return self if self.repeats else other
        return Tally(
            self.repeats + other.repeats,
            {name: it + other.sums[name] for name, it in self.sums.items() if name in other.sums},
            {
                name: it + other.squares[name]
                for name, it in self.squares.items()
                if name in other.sums
            },
            self.weights or other.weights,
            self.plan or other.plan,
            max((it for it in (self.sampled, other.sampled) if it is not None), default=None),
        )

    def mean(self, name: str) -> float:
        return self.sums[name] / (self.repeats * _ONE)

    def interval(self, name: str) -> Interval | None:
        """Student's confidence interval for the mean; None after a single repeat."""
        n = self.repeats
        if n == 1:
            return None
        spread = n * self.squares[name] * _ONE - self.sums[name] ** 2
        variance_of_mean = Fraction(max(spread, 0), n * n * (n - 1) * _ONE**2)
        half_width = _student(n - 1) * math.sqrt(variance_of_mean)
        return self.mean(name) - half_width, self.mean(name) + half_width


@cache
def _student(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))


def count(blocks: Iterable[RepeatFigures]) -> Tally:
    """Add up blocks of repeats, a few at a time."""
    tally, stream = Tally(), iter(blocks)
    while some := list(islice(stream, _BLOCKS_AT_ONCE)):
        figures = [_summable(block.figures) for block in some]
        values = np.hstack([list(it.values()) for it in figures])
        if not (abs(values) < _LARGEST).all():
            raise PlayerError(f"a total is not finite, or over {_LARGEST:g}; scale the losses down")
        # Halves of 26 bits have exact products, so equal repeats give a variance of exactly 0.
        scaled = values * (2**27 + 1)
        high = scaled - (scaled - values)
        low = values - high
        squares = _exact_sums(np.hstack([high * high, 2 * high * low, low * low]))
        named = (dict(zip(figures[0], it, strict=True)) for it in (_exact_sums(values), squares))
        sampled = any(np.any(block.figures.get("sampled")) for block in some)
        tally += Tally(values.shape[1], next(named), next(named), some[0].weights, sampled=sampled)
    return tally


def _summable(figures: dict[str, Floats]) -> dict[str, Any]:
    """The engine's figures, with each bound, which may be missing, split into three."""
    summable: dict[str, Any] = figures | {
        "excess": figures["loss"] - 2 * figures["best_expert_loss"]
    }
    summable.pop("sampled", None)
    for name in (it for it in figures if it.split()[0] == "bound"):
        of = name.removeprefix("bound")  # nothing, or " of SPEC"
        bounded = abs(figures[name]) < _LARGEST  # and so not NaN
        bound = summable[name] = np.where(bounded, figures[name], 0.0)
        above = figures[of.removeprefix(" of ") or "loss"] > bound + 1e-9 * (1 + abs(bound))
        summable[f"bounded{of}"] = bounded
        summable[f"broken{of}"] = bounded & above & ("over_bound" not in figures)
    return summable


def _exact_sums(rows: Floats) -> list[int]:
    """Each row's sum in fixed point, digit by digit: sums of 30-bit digits do not round."""
    sums = [0] * len(rows)
    top = math.frexp(float(abs(rows).max()))[1] // _DIGIT_BITS
    for place in range(top, -_FRACTION_DIGITS - 1, -1):
        unit = 2.0 ** (_DIGIT_BITS * place)
        digits = np.trunc(rows / unit)
        rows = rows - digits * unit
        totals = digits.sum(axis=1).astype(np.int64).tolist()
        sums = [(done << _DIGIT_BITS) + total for done, total in zip(sums, totals, strict=True)]
    return sums
