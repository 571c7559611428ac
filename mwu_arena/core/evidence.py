"""What a result rests on, and the one rule that says whether it is `exact` or `proved`."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self


class Proof(Enum):
    """What shows that nothing is worse than a result."""

    THEOREM = "a theorem"
    CLOSED_GRAPH = "a closed graph"
    """Every move was played from every state that the game can reach."""


class Doubt(Enum):
    """What leaves a result unproved, whatever else speaks for it."""

    STOPPING_RULE = "a search that was stopped"
    SAMPLE = "a sample"
    INFERRED_TRAITS = "traits that only tests suggest"
    COINS = "announcements that depend on coins"
    REPLAY_DIFFERED = "a replay that differed"


@dataclass(frozen=True)
class Evidence:
    """The grounds of a result. With none, it is only the worst that was found."""

    proof: Proof | None = None
    doubts: frozenset[Doubt] = frozenset()
    declared_traits: tuple[str, ...] = ()
    """A plug-in's own promises that the proof uses. They passed tests, and are shown with it."""

    @property
    def is_conclusive(self) -> bool:
        """Whether the result may be called `exact` or `proved`. If not, it is "at least"."""
        return self.proof is not None and not self.doubts

    def despite(self, doubt: Doubt, applies: bool = True) -> Self:
        """The same grounds, with one more doubt if that applies."""
        return replace(self, doubts=self.doubts | {doubt}) if applies else self
