"""When two histories leave a learner in the same position, so that a search may merge them."""

from dataclasses import dataclass
from typing import get_args

from ...core.state import FIELDS, Phase
from ...engine.seats import Seat
from ...inspection.profile import Reads

_ORDER = get_args(Phase)
_TOTALS = ("totals", "best", "lead")
_SUMS_OVER_EXPERTS = ("weights", "announcement", "paid", "loss")


def _is_stale(move: str, name: str) -> bool:
    """Whether a move sees a field as the last round left it."""
    return name in FIELDS and FIELDS[name].settled_in in _ORDER[_ORDER.index(move) : -1]


@dataclass(frozen=True)
class MergeKey:
    """What two states must share, beyond the gaps between the totals, to be merged."""

    totals: bool
    round: bool
    own: bool
    """The learner's own state, and the `remembered` fields."""
    order: bool
    """Which expert is which."""
    remembered: tuple[str, ...]
    """The fields that carry something from one round into the next."""
    traits: tuple[str, ...]
    """Those on which it leaves something out."""


def merge_key(
    seat: Seat, reads: Reads, exact_sums: bool, traits: frozenset[str], inferred: bool = False
) -> MergeKey:
    """By default, all that the learner can see or hold; less as its traits allow.

    What a plug-in is seen to read counts for more than what it declares. Traits that were
    `inferred` prove nothing in any case, and are used as they stand.
    """
    if not exact_sums:
        traits = frozenset()
    names = {name for _, name in reads}
    stale = {name for move, name in reads if _is_stale(move, name)}
    remembered = tuple(sorted(stale | (names & {"loss"})))
    reads_the_past = "round" in names or bool(remembered)
    memoryless = "memoryless" in traits and (seat.trusted or inferred or not reads_the_past)
    alike = "symmetric" in traits and _plays_alike_renumbered(seat, names, memoryless, remembered)
    relative = "relative" in traits and not names.isdisjoint(_TOTALS)
    used = {"relative": relative and not memoryless, "memoryless": memoryless, "symmetric": alike}
    return MergeKey(
        totals=not ("relative" in traits or (exact_sums and names.isdisjoint(_TOTALS))),
        round=not memoryless and "round" in names,
        own=not memoryless,
        order=not alike,
        remembered=remembered,
        traits=tuple(name for name, is_used in used.items() if is_used),
    )


def _plays_alike_renumbered(
    seat: Seat, names: set[str], memoryless: bool, remembered: tuple[str, ...]
) -> bool:
    if seat.game.name == "losses" and seat.votes:  # its ties go by index
        return False
    if not seat.trusted:  # the trait speaks of weights alone, and not of how state is laid out
        return memoryless and "announce" not in seat.moves
    # A sum's rounding depends on the experts' order, and state that keeps it can amplify that.
    return memoryless or (not remembered and names.isdisjoint(_SUMS_OVER_EXPERTS))
