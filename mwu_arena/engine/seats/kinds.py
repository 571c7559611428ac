"""Tells from a player which kind of seat it needs."""

import copy
from typing import TypeVar

from ...core.players import MOVES, Player

AnyPlayer = TypeVar("AnyPlayer", bound=Player)


def has_kernels(player: Player) -> bool:
    """Whether a player's moves are written as kernels."""
    methods = (getattr(it, move, None) for it in player.as_players() for move in MOVES)
    return all(hasattr(method, "kernel") for method in methods if method)


def is_compiled(player: Player) -> bool:
    """Whether a player's moves run without Python."""
    return all(has_kernels(it) or it.compiled is True for it in player.as_players())


def as_written(player: AnyPlayer) -> AnyPlayer:
    """A copy that plays its plain methods, if the player has `compiled = True`."""
    if player.compiled is not True or has_kernels(player):
        return player
    plain = copy.copy(player)
    vars(plain)["compiled"] = False
    return plain
