"""What no adversary can do: by a built-in learner's bound, or an exhaustive search."""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.evidence import Doubt, Evidence, Proof
from ...core.game import Game
from ...core.ladder import LADDER, allowance, rung
from ...core.players import Learner
from ...engine.arena import Arena
from ...engine.seats import OutsideAdversary
from ...errors import InputError
from ...roster.registry import make_learner, roster
from .summary import Match

_ROUNDING = 1e-9


class Limit(NamedTuple):
    """The most regret and the highest rung that are possible, for losses mapped to [0, 1]."""

    regret: float | None = None
    rung: int = len(LADDER) - 1
    evidence: Evidence = Evidence(Proof.THEOREM)  # by default, that the ladder has a top


def limit(built_in: Learner | None, game: Game, matches: Sequence[Match]) -> Limit:
    """The limit for losses in [0, 1], and in [-1, 1] too if some of these matches had such."""
    limits = [_from_search(match, built_in is not None) for match in matches]
    if built_in:
        ranges = ["binary"] if game.name == "advice" else ["unit"]
        if any(match.signed for match in matches):
            ranges.append("signed")
        with suppress(InputError):
            by_range = [_from_bound(built_in, game, losses) for losses in ranges]
            regrets = [it.regret for it in by_range if it.regret is not None]
            if len(regrets) == len(ranges):
                limits.append(Limit(max(regrets), max(it.rung for it in by_range)))
    sound = [it for it in limits if it.evidence.is_conclusive and _holds(it, game, matches)]
    if not sound:
        return Limit()
    regret = min((it.regret for it in sound if it.regret is not None), default=None)
    return min(sound, key=lambda it: it.rung)._replace(regret=regret)


def built_in_learner(spec: str | None) -> Learner | None:
    """The learner of a spec, unless it is a plug-in, whose code is not run here."""
    known = roster(Learner).get((spec or "").strip().partition(":")[0])
    return make_learner(spec) if known and is_built_in(known) else None


def _holds(limit: Limit, game: Game, matches: Sequence[Match]) -> bool:
    """Whether no match gets past a limit, as one outside its assumptions may, with sleepers."""
    if limit.regret is None:
        return True
    slack, most = allowance(game), limit.regret + _ROUNDING * game.horizon
    for match in matches:
        # A bound on the mean lets a sample pass it, and is tested with the sample's error in mind.
        by_luck = match.sampled and match.bound is not None and not match.bound_broken
        if by_luck and limit.evidence.proof is Proof.THEOREM:
            continue
        if match.most_regret_found > most or match.standing(slack)[0] > limit.rung:
            return False
    return True


def _from_search(match: Match, is_ours: bool) -> Limit:
    if not (match.plan and (searched := match.plan.limit)):
        return Limit()
    evidence = Evidence(Proof.CLOSED_GRAPH).despite(Doubt.COINS, match.sampled)
    evidence = evidence.despite(Doubt.INFERRED_TRAITS, not (is_ours or searched.proof))
    highest = Limit().rung if searched.rung is None else searched.rung
    return Limit(searched.regret, highest, evidence)


def _from_bound(learner: Learner, game: Game, losses: str) -> Limit:
    if game.delay:
        return Limit()
    if game.sight == "draw" and (learner.uses_coins or not learner.is_one_hot(game)):
        return Limit()
    if learner.bound_if_oblivious:
        return Limit()
    arena = Arena(game, learner, OutsideAdversary(losses))
    rounds, slack, signed = game.horizon, allowance(game), losses == "signed"

    def most_loss(best: float) -> float:
        total = np.array([2 * best - rounds if signed else best], float)
        # A bound that depends on the sizes of the losses is largest where each is 1.
        final = {"best": total, "totals": total[None], "sizes": np.full((1, 1), float(rounds))}
        bound = arena.learner.player.bounds(arena.game, final)[0]
        return float(np.fmin((bound + rounds) / 2 if signed else bound, rounds))

    # Each bound is affine in m* until it reaches T, so the extremes lie at these values of m*.
    steps = 1 if losses == "binary" else 2**20
    kink = bisect_left(range(rounds * steps), True, key=lambda it: most_loss(it / steps) >= rounds)
    corners = {0, max(kink - 1, 0), kink, min(int(slack * steps) + 1, rounds * steps)}
    regrets = {it / steps: most_loss(it / steps) - it / steps for it in corners}
    if max(regrets.values()) >= rounds - 1 / steps:  # which says nothing
        return Limit()
    rungs = (rung(best, regret, regret - best, slack)[0] for best, regret in regrets.items())
    return Limit(max(regrets.values()), max(rungs))
