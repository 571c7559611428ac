"""What some repeats of a match came to."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.players import Floats
from .arena import Arena
from .measures import Curves, Heaviest
from .regrets import Regret


class Bounded(NamedTuple):
    """A figure and the learner's bound on it, which is NaN where none applies."""

    value: Floats
    bound: Floats


@dataclass(frozen=True)
class RepeatFigures:
    """Each array has an entry for each repeat."""

    loss: Floats
    realized_loss: Floats
    best_expert_loss: Floats
    regret: Floats
    bound: Floats
    signed: Floats
    sampled: bool = False
    """Whether the learner's coins went into `loss`."""
    bound_in_mean: bool = False
    measures: dict[str, Bounded] = field(default_factory=dict)
    """By spec."""
    curve: dict[int, Floats] = field(default_factory=dict)
    """The regret after each checkpoint's number of rounds."""
    weights: list[Heaviest] = field(default_factory=list)
    """Those of repeat 0 at each checkpoint."""


def figures_of(arena: Arena, curves: Curves | None = None) -> RepeatFigures:
    """Each lane's results so far."""
    regrets = (it for it in arena.measures if isinstance(it, Regret))
    return RepeatFigures(
        loss=arena["loss"].copy(),
        realized_loss=arena["realized_loss"].copy(),
        best_expert_loss=arena["best"].copy(),
        regret=arena["regret"].copy(),
        bound=arena.bounds(),
        signed=arena.signed(),
        sampled=arena.is_sampled(),
        bound_in_mean=arena.learner.player.bound_in_mean,
        measures={
            it.comparator.spec: Bounded(it.values(), arena.bounds(it.comparator)) for it in regrets
        },
        curve=curves.regrets() if curves else {},
        weights=curves.weights() if curves else [],
    )
