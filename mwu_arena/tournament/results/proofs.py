"""What no adversary can do: by a built-in learner's bound, or an exhaustive search."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...compiled.bytecode import is_built_in
from ...core.evidence import Doubt, Evidence, Proof
from ...core.game import Game
from ...core.ladder import allowance
from ...core.players import Learner
from ...errors import InputError
from ...roster.registry import make_learner, roster
from ...search.bounds import Limit, limit_of_bound
from .summary import Match

_ROUNDING = 1e-9


def limit(built_in: Learner | None, game: Game, matches: Sequence[Match]) -> Limit:
    """The limit for losses in [0, 1], and in [-1, 1] too if some of these matches had such."""
    limits = [_from_search(match, built_in is not None) for match in matches]
    if built_in:
        ranges = ["binary"] if game.name == "advice" else ["unit"]
        if any(match.signed for match in matches):
            ranges.append("signed")
        with suppress(InputError):
            by_range = [limit_of_bound(built_in, game, losses) for losses in ranges]
            regrets = [it.regret for it in by_range if it.regret is not None]
            if len(regrets) == len(ranges):
                limits.append(Limit(max(regrets), max(it.rung for it in by_range)))
    sound = [it for it in limits if it.evidence.is_conclusive and _holds(it, game, matches)]
    if not sound:
        return Limit()
    regret = min((it.regret for it in sound if it.regret is not None), default=None)
    lowest = min(sound, key=lambda it: it.rung)
    traits = dict.fromkeys(name for it in sound for name in it.evidence.declared_traits)
    return Limit(regret, lowest.rung, replace(lowest.evidence, declared_traits=tuple(traits)))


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
    evidence = Evidence(Proof.CLOSED_GRAPH, declared_traits=searched.declared_traits)
    evidence = evidence.despite(Doubt.COINS, match.sampled)
    evidence = evidence.despite(Doubt.INFERRED_TRAITS, not (is_ours or searched.proof))
    highest = Limit().rung if searched.rung is None else searched.rung
    return Limit(searched.regret, highest, evidence)
