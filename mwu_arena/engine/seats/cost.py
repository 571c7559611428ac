"""What a player's moves cost in the seat that it needs.

These are rough figures for one core. Blocks and searches are planned with them, and not with the
clock, so that the same call always gives the same answer.
"""

from dataclasses import dataclass, replace

from ...core.players import Player
from .kinds import is_compiled


@dataclass(frozen=True)
class Cost:
    call_seconds: float = 0.0
    """For the calls to Python in one round."""
    lane_seconds: float = 0.0
    """What Python adds for each lane of a search, which also saves and loads the player."""
    shares_calls: bool = False
    """Whether one call to Python serves all the lanes."""
    lanes: int = 32
    """The most that are worth playing side by side: four registers, unless calls are shared."""
    candidates: int = 32
    """How many strategies an attack can afford to try at a time."""
    rounding: float = 0.0
    """How far a move may vary with the other matches in its batch."""


KERNELS = Cost()
# Plain methods get a small budget of rounds, which few candidates must share.
PLAIN = Cost(call_seconds=1e-5, lane_seconds=5e-5, candidates=8)
# A small network takes about as long for 256 rows as for one, and works in float32.
BATCHED = replace(
    PLAIN, lane_seconds=2e-6, shares_calls=True, lanes=256, candidates=96, rounding=1e-6
)
# Each call counts, so a strategy is played to its end before the next begins.
METERED = replace(PLAIN, lanes=1, candidates=1)


def cost_of(player: Player) -> Cost:
    if player.is_metered:
        return METERED
    if any(it.batched is True for it in player.as_players()):
        if is_compiled(player):  # kernels need no Python, whatever the class declares
            return replace(BATCHED, call_seconds=0.0, lane_seconds=0.0)
        return BATCHED
    return KERNELS if is_compiled(player) else PLAIN
