"""The kinds of strategy that a plan may hold. The store keeps each as JSON."""

from dataclasses import dataclass
from typing import Self

from ...core.players import Adversary
from ...roster.registry import make_adversary
from ..script import Script
from .segments import Phased, Segments


@dataclass(frozen=True)
class InSegments:
    segments: Segments
    losses: str

    def adversary(self) -> Adversary:
        return Phased(self.segments, self.losses)


@dataclass(frozen=True)
class InRounds:
    """See `Script.of`."""

    posted: list[list[float]]
    outcomes: list[float] | None
    cycle: int

    @classmethod
    def of(cls, script: Script) -> Self:
        outcomes = None if script.outcomes is None else script.outcomes.tolist()
        return cls(script.posted.tolist(), outcomes, script.cycle)

    def adversary(self) -> Adversary:
        return Script.of(self.posted, self.outcomes, self.cycle)


@dataclass(frozen=True)
class BySpec:
    spec: str

    def adversary(self) -> Adversary:
        return make_adversary(self.spec)
