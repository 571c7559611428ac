"""What a solve will cost, in closed form, and the refusal of one that costs too much."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import InputError
from .plan import Plan

MAX_SECONDS = 3600  # A longer job is more likely a slip than a wish.
MAX_FRACTION_SECONDS = 300  # Less, since floats solve the same game far sooner.
MAX_BYTES = 4 * 10**9  # What a laptop can spare.
MAX_EXPERTS = 4096  # With the time limit, this keeps the simplex's integers exact in a float.

_COUNTLESS = 10**100  # Counts stop here, so that their products still fit a float.
_ANYTIME_SWEEPS = 5  # About what the search for the price costs, in sweeps of the whole game.
_LAYER_SECONDS = 5e-6  # What a layer costs however few its states.


@dataclass(frozen=True)
class Estimate:
    """The size of a game. `seconds` is rough, for one core, and leaves out compiling."""

    states: int
    seconds: float
    bytes: int
    fits: bool
    """Whether `solve` accepts the game."""


def layer_states(plan: Plan, cap: int) -> int:
    """The number of states with no entry above `cap`."""
    return _choose(cap, plan.experts if plan.budget else plan.experts - 1)


def most_moves(plan: Plan) -> int:
    """The most moves at any state: a move says how many lose in each group of tied experts."""
    groups = min(plan.experts, plan.cap(plan.widest) + 1)
    size, larger = divmod(plan.experts, groups)
    return int((size + 2) ** larger * (size + 1) ** (groups - larger))


def all_moves(plan: Plan) -> int:
    """The moves of all the states together."""
    if plan.budget:
        return _choose(2 * plan.out_at, plan.experts)
    return _over_layers(plan, lambda cap: _choose(2 * cap + 1, plan.experts))


def cost(plan: Plan) -> Estimate:
    """The size of the table that `plan` describes."""
    n, cap = plan.experts, plan.cap(plan.widest)
    width = layer_states(plan, cap)
    if width == _COUNTLESS or plan.rounds >= _COUNTLESS:
        return Estimate(_COUNTLESS, float(_COUNTLESS), _COUNTLESS, fits=False)
    states = width if plan.budget else _over_layers(plan, lambda cap: _choose(cap, n))
    seconds = _seconds(plan, states, all_moves(plan)) + _LAYER_SECONDS * (plan.rounds + 1)
    seconds *= _ANYTIME_SWEEPS if plan.anytime else 1
    layers = plan.stride + plan.rounds // plan.stride if plan.stride else 2
    cells = (states if plan.keep or plan.budget else layers * width) + 4 * plan.rounds + n * cap
    memory = cells * (200 if plan.fractions else 8)
    limit = MAX_FRACTION_SECONDS if plan.fractions else MAX_SECONDS
    fits = n <= MAX_EXPERTS and seconds <= limit and memory <= MAX_BYTES
    return Estimate(states, seconds, memory, fits)


def require_fit(plan: Plan) -> Estimate:
    """The cost of `plan`, or an `InputError` with its size and the largest game that fits."""
    size = cost(plan)
    if size.fits:
        return size
    if plan.experts > MAX_EXPERTS:
        raise InputError(f"games are solved for up to {MAX_EXPERTS} experts; use fewer")
    described = (
        f"about {size.states:.2g} states, {size.seconds:.2g} s and {size.bytes / 1e9:.2g} GB"
        if size.states < _COUNTLESS
        else f"over {_COUNTLESS:.0e} states"
    )
    manner = " in fractions" if plan.fractions else ""
    raise InputError(f"this game is too large to solve{manner} ({described}); {_remedy(plan)}")


def _remedy(plan: Plan) -> str:
    if plan.stop:
        return "raise stop or error, or use fewer experts"

    def too_large(length: int) -> bool:
        if plan.budget:
            return not cost(replace(plan, out_at=length + 1)).fits
        out_at = length
        if plan.out_at < plan.rounds:  # the gaps that matter grow as the root of the length
            out_at = math.ceil(plan.out_at * math.sqrt(length / plan.rounds))
        return not cost(replace(plan, rounds=length, out_at=out_at)).fits

    largest = bisect_left(range(MAX_BYTES), True, key=too_large) - 1
    if largest < 0:
        return "use fewer experts"
    name = "budget" if plan.budget else "T"
    return f"with {plan.experts} experts the largest {name} that fits is {largest}"


def _seconds(plan: Plan, states: int, moves: int) -> float:
    n, needs_simplex = plan.experts, plan.game == "losses" and plan.experts > 2
    if plan.camps > 2:  # each move is also tried as a part of each larger one
        moves = int(moves * plan.camps * most_moves(plan) ** 0.6 * 2)
    if plan.fractions:
        longest_game = plan.rounds + n * plan.out_at if plan.budget else plan.rounds
        digits = 1 + longest_game / 1000
        return moves * digits * (3e-5 if needs_simplex else 6e-6)
    if needs_simplex:
        return 1e-9 * (states * 5 * n + moves * min(n, 10))
    state_work = states * 5 * n if n > 3 or plan.budget else 0
    return 1e-9 * (state_work + moves * min(n, 6) / 6)


def _over_layers(plan: Plan, up_to: Callable[[int], int]) -> int:
    """Sum a count over the layers, given `up_to(c)`, its sum over the caps 0 to c."""
    peak, top = plan.cap(plan.widest), plan.cap(plan.rounds)
    if up_to(peak) == _COUNTLESS:
        return _COUNTLESS
    # The caps climb by one from 0 to the peak, stay there, and fall by one to the top layer's.
    level = plan.rounds - peak - (peak - top)
    falling = up_to(peak - 1) - up_to(top - 1)
    return min(_COUNTLESS, up_to(peak) + level * (up_to(peak) - up_to(peak - 1)) + falling)


def _choose(cap: int, length: int) -> int:
    """The number of sorted tuples of this length over 0..cap, saturating at `_COUNTLESS`."""
    if cap < 0:
        return 0
    if min(cap, length) > 200:
        return _COUNTLESS
    return min(math.comb(cap + length, length), _COUNTLESS)
