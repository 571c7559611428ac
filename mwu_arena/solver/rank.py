"""The exact expected regret of an adversary that punishes experts by their rank."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..core.game import whole_number
from ..core.parameters import checked
from ..errors import InputError, names_typos

_MAX_ENTRIES = 2 * 10**9  # Of all rounds' states: a few minutes.
_MAX_LAYER_ENTRIES = 2 * 10**7  # Of one round's, which are doubled, sorted and copied in memory.
_NEGLIGIBLE = 1e-19  # A state's chance. _MAX_ENTRIES of these are below the printed digits.
_FINISHED = 1e-13  # What all later rounds can add to the regret, once they are left out.
_ENTRIES_PER_ROUND = 1000  # What a round costs however few its states.


@names_typos
def rank_regret(
    experts: int,
    rounds: int | None = None,
    ranks: Iterable[int] | None = None,
    fractions: bool = False,
    *,
    stop: float | None = None,
) -> float | Fraction:
    """The expected regret of every learner against the `rank` adversary, with no sampling.

    Each round the experts are ranked by their totals (1 is the leader), and a fair coin gives loss
    1 to the listed `ranks` or to the rest. The default is the odd ranks, the "comb". Every learner
    expects to lose `rounds / 2`. The distribution of the gaps behind the leader is carried forward
    over the states that occur. The result is a float, or with `fractions` a `Fraction`.

    In place of `rounds`, the game may `stop` with some chance before every round, as in `solve`.
    """
    if (rounds is None) == (stop is None):
        raise InputError("say how the game ends: give exactly one of rounds and stop")
    experts, survival = whole_number("experts", experts, 1), 1.0
    if stop is not None:
        if fractions:
            raise InputError("a geometric horizon has an irrational value; leave out fractions")
        stop = checked("stop", stop, Annotated[float, "(0, 1]"])
        survival = 1 - stop
        rounds = int(min(-math.log(_NEGLIGIBLE) / stop, _MAX_ENTRIES))
    rounds = whole_number("rounds", rounds, 0)
    _require_fit(experts, rounds, 0, 1, fractions, stop)
    listed = np.zeros(experts, bool)
    for rank in range(1, experts + 1, 2) if ranks is None else ranks:
        if whole_number("a rank", rank, 1) > experts:
            raise InputError(f"there is no rank {rank} among {experts} experts; use 1 to {experts}")
        listed[rank - 1] = True

    gaps = np.zeros((1, experts), np.min_scalar_type(rounds + 1))
    # Exact arithmetic counts paths, which is much faster than adding fractions.
    weights: NDArray[Any] = np.ones(1, object if fractions else np.float64)
    regret: float | Fraction = Fraction(0) if fractions else 0.0
    for played in range(rounds):
        _require_fit(experts, rounds, played, len(gaps), fractions, stop)
        gaps = np.concatenate((gaps + listed, gaps + ~listed))
        gaps.sort(axis=1)
        weights = np.tile(weights if fractions else weights * survival / 2, 2)
        rise = gaps[:, :1].copy()
        risen = weights[rise[:, 0] == 1].sum()
        if fractions:
            regret += Fraction(1, 2) - Fraction(risen, 2 << played)
        else:
            regret += float(0.5 if stop is None else weights.sum() / 2) - float(risen)
        # An expert further behind than the rounds left stays behind all who can still win.
        gaps, weights = merged(np.minimum(gaps - rise, rounds - played - 1), weights)
        if stop is not None:
            gaps, weights = gaps[weights > _NEGLIGIBLE], weights[weights > _NEGLIGIBLE]
            if weights.sum() < _FINISHED * stop:
                break
    return regret


def merged(gaps: NDArray[Any], weights: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct states, each with the total weight of its copies."""
    order = np.lexsort(gaps.T)
    gaps = gaps[order]
    firsts = np.flatnonzero(np.append(True, (gaps[1:] != gaps[:-1]).any(axis=1)))
    return gaps[firsts], np.add.reduceat(weights[order], firsts)


def _require_fit(
    experts: int, rounds: int, played: int, states: int, fractions: bool, stop: float | None
) -> None:
    """Refuse as early as possible: the states multiply until about half the rounds are played."""
    entries = states * (experts + (rounds // 200 if fractions else 0))  # Path counts grow long.
    ahead = max(rounds - 2 * played, 1)
    if entries > _MAX_LAYER_ENTRIES or (entries + _ENTRIES_PER_ROUND) * ahead > _MAX_ENTRIES:
        if stop is not None:
            raise InputError(
                f"stop={stop:g} with {experts} experts leaves too many states to follow exactly; "
                "raise stop, or use fewer experts"
            )
        raise InputError(
            f"{rounds} rounds with {experts} experts are too many to follow exactly "
            f"(over {states * ahead} states); use fewer rounds or fewer experts"
        )
