"""Sums over repeats. They are exact, so no result depends on how the repeats were shared out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..core.plan import Plan
from ..core.players import Floats
from ..engine.figures import RepeatFigures
from ..engine.measures import Heaviest
from ..errors import PlayerError

CHECKPOINTS = 32  # enough for a smooth curve; stored tallies have this many
CONFIDENCE = 0.95
_DIGIT_BITS, _FRACTION_DIGITS = 30, 4  # a float adds 2**23 such digits without rounding
_ONE = 1 << (_DIGIT_BITS * _FRACTION_DIGITS)
_BLOCKS_AT_ONCE = 16  # exact sums cost the same for few repeats as for many
_ROUNDING = 1e-9  # relative; a tight bound must not be broken by the last bits
_LARGEST = 1e100  # of a figure, so that sums of squares do not overflow

Interval = tuple[float, float]


def checkpoints(rounds: int) -> list[int]:
    """The rounds after which the regret curve is sampled. The last is the horizon."""
    return sorted({-(-rounds * step // CHECKPOINTS) for step in range(1, CHECKPOINTS + 1)})


@dataclass(frozen=True)
class Sum:
    """The sum of a figure over some repeats, and that of its square, in units of 2**-120."""

    repeats: int = 0
    total: int = 0
    squares: int = 0

    def __add__(self, other: "Sum") -> "Sum":
        return Sum(
            self.repeats + other.repeats, self.total + other.total, self.squares + other.squares
        )

    @property
    def mean(self) -> float:
        return self.total / (self.repeats * _ONE)

    @property
    def interval(self) -> Interval | None:
        """Student's confidence interval for the mean; None after a single repeat."""
        n = self.repeats
        if n == 1:
            return None
        spread = n * self.squares * _ONE - self.total**2
        variance_of_mean = Fraction(max(spread, 0), n * n * (n - 1) * _ONE**2)
        half_width = _student(n - 1) * math.sqrt(variance_of_mean)
        return self.mean - half_width, self.mean + half_width


class BoundedSum(NamedTuple):
    """A figure with its bound. The last two count the repeats that have one, and that pass it."""

    value: Sum = Sum()
    bound: Sum = Sum()
    bounded: Sum = Sum()
    broken: Sum = Sum()

    def plus(self, other: "BoundedSum") -> "BoundedSum":
        return BoundedSum(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    @property
    def mean_bound(self) -> float | None:
        return self.bound.mean if self.bounded.mean == 1 else None

    @property
    def times_broken(self) -> int:
        return round(self.broken.mean * self.broken.repeats)


@dataclass(frozen=True)
class Tally:
    """The sums of `RepeatFigures`. `excess` is m - 2m*."""

    loss: BoundedSum = field(default_factory=BoundedSum)
    realized_loss: Sum = Sum()
    best_expert_loss: Sum = Sum()
    regret: Sum = Sum()
    excess: Sum = Sum()
    signed: Sum = Sum()
    over_bound: Sum | None = None
    """The loss less its bound, if that bound is on the mean."""
    curve: dict[int, Sum] = field(default_factory=dict)
    measures: dict[str, BoundedSum] = field(default_factory=dict)
    weights: list[Heaviest] = field(default_factory=list)
    plan: Plan | None = None
    sampled: bool | None = None
    """None in folders that did not record it."""

    @property
    def repeats(self) -> int:
        return self.regret.repeats

    def __add__(self, other: "Tally") -> "Tally":
        if not (self.repeats and other.repeats):
            return self if self.repeats else other
        shared = (spec for spec in self.measures if spec in other.measures)
        return Tally(
            self.loss.plus(other.loss),
            self.realized_loss + other.realized_loss,
            self.best_expert_loss + other.best_expert_loss,
            self.regret + other.regret,
            self.excess + other.excess,
            self.signed + other.signed,
            self.over_bound + other.over_bound if self.over_bound and other.over_bound else None,
            {rounds: it + other.curve[rounds] for rounds, it in self.curve.items()},
            {spec: self.measures[spec].plus(other.measures[spec]) for spec in shared},
            self.weights or other.weights,
            self.plan or other.plan,
            max((it for it in (self.sampled, other.sampled) if it is not None), default=None),
        )


@cache
def _student(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))


def count(blocks: Iterable[RepeatFigures]) -> Tally:
    """Add up blocks of repeats, a few at a time."""
    tally, stream = Tally(), iter(blocks)
    while some := list(islice(stream, _BLOCKS_AT_ONCE)):
        first = some[0]
        sums = iter(_sums(np.hstack([_rows(block) for block in some])))
        loss, *measures = [BoundedSum(*islice(sums, 4)) for _ in range(1 + len(first.measures))]
        realized_loss, best, regret, excess, signed, over_bound, *curve = sums
        tally += Tally(
            loss,
            realized_loss,
            best,
            regret,
            excess,
            signed,
            over_bound if first.bound_in_mean else None,
            dict(zip(first.curve, curve, strict=True)),
            dict(zip(first.measures, measures, strict=True)),
            first.weights,
            sampled=any(block.sampled for block in some),
        )
    return tally


def _rows(block: RepeatFigures) -> list[Any]:
    """Each figure in the order in which `count` takes its sum, since all are summed at once."""
    rows = []
    for value, bound in [(block.loss, block.bound), *block.measures.values()]:
        bounded = abs(bound) < _LARGEST  # and so not NaN
        bound = np.where(bounded, bound, 0.0)
        above = value > bound + _ROUNDING * (1 + abs(bound))
        rows += [value, bound, bounded, bounded & above & (not block.bound_in_mean)]
    excess = block.loss - 2 * block.best_expert_loss
    over_bound = np.nan_to_num(block.loss - block.bound) if block.bound_in_mean else 0 * excess
    rows += [block.realized_loss, block.best_expert_loss, block.regret, excess, block.signed]
    return [*rows, over_bound, *block.curve.values()]


def _sums(rows: Floats) -> list[Sum]:
    if not (abs(rows) < _LARGEST).all():
        raise PlayerError(f"a total is not finite, or over {_LARGEST:g}; scale the losses down")
    # Halves of 26 bits have exact products, so equal repeats give a variance of exactly 0.
    scaled = rows * (2**27 + 1)
    high = scaled - (scaled - rows)
    low = rows - high
    squares = _exact_sums(np.hstack([high * high, 2 * high * low, low * low]))
    return [Sum(rows.shape[1], *it) for it in zip(_exact_sums(rows), squares, strict=True)]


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
