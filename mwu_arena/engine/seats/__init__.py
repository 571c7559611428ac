"""Seats: one side of a batch of matches. The round treats every kind alike.

Start with `base`, which says what every seat offers. Each kind has a file, `seat_for` picks one for
a player, and `cost` says what its moves cost.
"""

from ...core.players import Player
from ...errors import InputError
from .base import Seat
from .batched import BatchedSeat
from .compiled import CompiledSeat
from .cost import cost_of
from .kinds import as_written, has_kernels, is_compiled
from .metered import MeteredSeat
from .mixed import MixedSeat
from .outside import OutsideAdversary
from .plain import PlainSeat

__all__ = [
    "OutsideAdversary",
    "Seat",
    "as_written",
    "cost_of",
    "has_kernels",
    "is_compiled",
    "seat_for",
]


def seat_for(role: str, player: Player | Seat) -> Seat:
    """The kind of seat that a player needs."""
    if isinstance(player, Seat):
        return player
    if player.as_players() != [player]:
        return MixedSeat(player, [seat_for(role, it) for it in player.as_players()])
    if player.is_metered:
        return MeteredSeat(role, player)
    if has_kernels(player):
        return CompiledSeat(role, player)
    if player.compiled is True:
        if player.batched is True:
            raise InputError(f"{role} {player.label}: choose one of compiled and batched")
        from .translated import TranslatedSeat  # few runs need its part of Numba

        return TranslatedSeat(role, player)
    return (BatchedSeat if player.batched is True else PlainSeat)(role, player)
