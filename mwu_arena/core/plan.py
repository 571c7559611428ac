"""What an adversary works out about a learner before their match."""

from dataclasses import dataclass
from typing import Any, Protocol

from .evidence import Proof


class Strategy(Protocol):
    """Plain data that says how to play."""

    def adversary(self) -> Any: ...


@dataclass(frozen=True)
class SearchedLimit:
    """What an exhaustive search showed that no adversary can pass."""

    regret: float
    rung: int | None = None
    proof: Proof | None = Proof.CLOSED_GRAPH
    """None in folders whose searches merged a plug-in's states on guesses."""
    declared_traits: tuple[str, ...] = ()
    """A plug-in's own promises that the search used, once they had passed their tests."""


@dataclass(frozen=True)
class Plan:
    strategy: Strategy
    words: str
    most_regret: float | None = None
    """Of all that was tried, unless coins blur it. A higher verdict may have less."""
    limit: SearchedLimit | None = None
