"""Seats: one side of a batch of matches. The round treats every kind alike."""

import copy
from typing import TypeVar

from ...core.players import MOVES, Player
from ...errors import InputError
from .base import Seat
from .batched import BatchedSeat
from .compiled import CompiledSeat
from .mixed import MixedSeat
from .outside import OutsideAdversary
from .plain import PlainSeat

__all__ = [
    "OutsideAdversary",
    "Seat",
    "as_written",
    "has_kernels",
    "is_batched",
    "is_compiled",
    "seat_for",
]

AnyPlayer = TypeVar("AnyPlayer", bound=Player)


def has_kernels(player: Player) -> bool:
    """Whether a player's moves are written as kernels."""
    methods = (getattr(it, move, None) for it in player.as_players() for move in MOVES)
    return all(hasattr(method, "kernel") for method in methods if method)


def is_compiled(player: Player) -> bool:
    """Whether a player's moves run without Python."""
    return all(has_kernels(it) or it.compiled is True for it in player.as_players())


def is_batched(player: Player) -> bool:
    return any(it.batched is True for it in player.as_players())


def as_written(player: AnyPlayer) -> AnyPlayer:
    """A copy that plays its plain methods, if the player has `compiled = True`."""
    if player.compiled is not True or has_kernels(player):
        return player
    plain = copy.copy(player)
    vars(plain)["compiled"] = False
    return plain


def seat_for(role: str, player: Player | Seat) -> Seat:
    """The kind of seat that a player needs."""
    if isinstance(player, Seat):
        return player
    if player.as_players() != [player]:
        return MixedSeat(player, [seat_for(role, it) for it in player.as_players()])
    if has_kernels(player):
        return CompiledSeat(role, player)
    if player.compiled is True:
        if player.batched is True:
            raise InputError(f"{role} {player.label}: choose one of compiled and batched")
        from .translated import TranslatedSeat  # few runs need its part of Numba

        return TranslatedSeat(role, player)
    return (BatchedSeat if player.batched is True else PlainSeat)(role, player)
