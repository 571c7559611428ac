"""A claimed bound on a learner's loss, as a function of (m*, n, T)."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Real

import numpy as np

from ...core.evidence import Evidence, Proof
from ...core.players import Floats
from ...errors import InputError
from ..witness import ClaimTest, Witness
from .longest_path import Goal
from .searcher import PATIENCE_SECONDS, WorstCaseSearch

Claim = Callable[[float, int, int], float | None]

TOLERANCE = 1e-9  # so that rounding never breaks a tight bound
_STANDARD_ERRORS = 4  # so that luck breaks a true claim about once in 30,000 tries
_MOST_ROUNDS = 10**6  # beyond which the other adversaries, too, take more than minutes
_NO_CLAIM = 1e300  # finite, so that it can be subtracted from any value


def allowed(claim: Claim, best: float, experts: int, rounds: int) -> float | None:
    """The claimed bound, or None where the claim says nothing."""
    arguments = (int(best) if best == int(best) else best, experts, rounds)
    try:
        bound = claim(*arguments)
    except Exception as error:
        raise InputError(f"the claim raised {error!r} at (m*, n, T) = {arguments}") from error
    if bound is None:
        return None
    if isinstance(bound, bool) or not isinstance(bound, Real) or not float(bound) > -math.inf:
        raise InputError(
            f"the claim gave {bound!r:.40} at (m*, n, T) = {arguments}; "
            "it must return a bound on the learner's loss, or None"
        )
    return float(bound) if math.isfinite(bound) else None


def excess(claim: Claim, experts: int, rounds: int, bests: Floats, regrets: Floats) -> Floats:
    """How far each loss is above the claim."""
    distinct, places = np.unique(bests, return_inverse=True)
    bounds = np.array([allowed(claim, best, experts, rounds) for best in distinct.tolist()], float)
    allowances: Floats = np.nan_to_num(bounds - distinct, nan=_NO_CLAIM)
    return regrets - allowances[places]


def beyond_rounding(loss: float, bound: float | None) -> float:
    """How far a loss is above a bound, less what rounding may explain."""
    return -math.inf if bound is None else loss - bound - TOLERANCE * max(1.0, abs(loss))


def overshoot(claim: Claim, witness: Witness) -> float:
    """How far the loss surely exceeds the claim: positive only if the witness breaks it."""
    bound = allowed(claim, witness.best_expert_loss, witness.experts, witness.rounds)
    loss = witness.loss
    if witness.mean_regret is not None and witness.standard_error is not None:
        doubt = _STANDARD_ERRORS * witness.standard_error
        loss = witness.best_expert_loss + witness.mean_regret - doubt
    return beyond_rounding(loss, bound)


def check_claim(
    claim: Claim, searcher: WorstCaseSearch, seconds: float, any_length: bool
) -> ClaimTest | None:
    """With `any_length` the learner ignores T, and one search covers all that the time reaches.
    Any other length gets a search of its own, against a learner that is tuned to it."""
    game, states, exhaustive_to = searcher.target.game, 0, 0
    score = partial(excess, claim, game.experts)
    nearest, most_over = None, -np.inf
    searcher.test_traits(game.horizon)
    if any_length:
        goal = Goal(game.horizon, score, is_met=lambda _, __, top: top > TOLERANCE * game.horizon)
        if (found := searcher.exhaust(seconds, goal)) and found.exact:
            nearest, most_over = found, overshoot(claim, found)
            states, exhaustive_to = found.states, searcher.covered
    witness, length = nearest, exhaustive_to
    lengths = range(length + 1, game.horizon + 1 if most_over <= 0 else 0)

    def fitting(limit: float) -> range:
        def is_too_long(length: int) -> bool:
            return not searcher.affords_a_beam(length * (length + 1) // 2, limit)

        return lengths[: bisect_left(lengths, True, key=is_too_long)]

    # The longest are left to other adversaries. Their one match covers every length only if the
    # learner ignores T, so any other learner is worth a longer wait.
    if fitting(seconds if any_length else PATIENCE_SECONDS) != lengths:
        if game.horizon > _MOST_ROUNDS:
            raise InputError(
                f"this claim is too large to search; the largest T that fits is {_MOST_ROUNDS}"
            )
        lengths = fitting(seconds)
    for length in lengths:
        searcher.set_horizon(length, share=(length / game.horizon) ** 2)
        # The longest searches cost the most by far, so each may take more than an equal share.
        share = seconds * min(1.0, 3 / game.horizon)
        goal = Goal(length, score)
        exact = searcher.exhaust(share, goal) if exhaustive_to == length - 1 else None
        witness = exact or searcher.beam(share, goal)
        states += witness.states
        if witness.exact:
            exhaustive_to += 1
        over = overshoot(claim, witness)
        if nearest is None or over > most_over:
            nearest, most_over = witness, over
        if over > 0:
            break
    if not (nearest and witness):
        return None
    overall = replace(nearest, moves=witness.moves, method=witness.method, states=states)
    is_settled = exhaustive_to == (length if most_over > 0 else game.horizon)
    evidence = Evidence(Proof.CLOSED_GRAPH if is_settled else None)
    return ClaimTest(
        **vars(replace(overall, exact=evidence.is_conclusive, evidence=evidence)),
        broken=bool(most_over > 0),
        allowed=allowed(claim, nearest.best_expert_loss, game.experts, nearest.rounds),
        searched_to=length,
        exhaustive_to=exhaustive_to,
    )
