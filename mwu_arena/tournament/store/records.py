"""Tallies and plans as the JSON that the table `units` holds."""

import json
from typing import Any

from ...core.evidence import Proof
from ...core.plan import Plan, SearchedLimit, Strategy
from ...search.attack.schedules import Schedule, TeamMove
from ...search.attack.segments import decoded
from ...search.attack.strategies import BySpec, InRounds, InSegments
from ..tally import BoundedSum, Sum, Tally

_PLAIN = ("realized_loss", "best_expert_loss", "regret", "excess", "signed")
_CURVE = "regret@"


def _names(spec: str | None) -> list[str]:
    """Those of the parts of a BoundedSum: a measure's, or the loss's."""
    if spec is None:
        return ["loss", "bound", "bounded", "broken"]
    return [spec, f"bound of {spec}", f"bounded of {spec}", f"broken of {spec}"]


def tally_as_json(tally: Tally) -> str:
    named: dict[str, Sum] = {name: getattr(tally, name) for name in _PLAIN}
    for spec, parts in [(None, tally.loss), *tally.measures.items()]:
        named |= zip(_names(spec), parts, strict=True)
    named |= {f"{_CURVE}{rounds}": it for rounds, it in tally.curve.items()}
    if tally.over_bound is not None:
        named["over_bound"] = tally.over_bound
    return json.dumps(
        {
            "repeats": tally.repeats,
            "sums": {name: it.total for name, it in named.items()},
            "squares": {name: it.squares for name, it in named.items()},
            "weights": tally.weights,
            "plan": tally.plan and _plan_as_json(tally.plan),
            "sampled": tally.sampled,
        }
    )


def tally_from_json(text: str) -> Tally:
    stored = json.loads(text)
    named = {
        name: Sum(stored["repeats"], total, stored["squares"][name])
        for name, total in stored["sums"].items()
    }

    def bounded(spec: str | None) -> BoundedSum:
        return BoundedSum(*(named[name] for name in _names(spec)))

    specs = (it.removeprefix("bound of ") for it in named if it.startswith("bound of "))
    return Tally(
        bounded(None),
        realized_loss=named["realized_loss"],
        best_expert_loss=named["best_expert_loss"],
        regret=named["regret"],
        excess=named["excess"],
        signed=named["signed"],
        over_bound=named.get("over_bound"),
        curve={int(k.removeprefix(_CURVE)): it for k, it in named.items() if k.startswith(_CURVE)},
        measures={spec: bounded(spec) for spec in specs},
        weights=[[(expert, weight) for expert, weight in top] for top in stored["weights"]],
        plan=_plan_from_json(stored["plan"]) if stored.get("plan") else None,
        sampled=stored.get("sampled"),
    )


def _plan_as_json(plan: Plan) -> dict[str, Any]:
    stored = dict(vars(plan.strategy), words=plan.words)
    if isinstance(plan.strategy, InSegments):
        stored["phases"] = stored.pop("segments")
    stored["regret"] = plan.most_regret
    if limit := plan.limit:
        stored |= {"regret_at_most": limit.regret, "highest_rung": limit.rung}
        stored["proof"] = limit.proof and limit.proof.name
        stored["declared_traits"] = list(limit.declared_traits) or None
    return {name: it for name, it in stored.items() if it is not None}


def _plan_from_json(stored: dict[str, Any]) -> Plan:
    strategy: Strategy
    if "phases" in stored:
        strategy = InSegments(decoded(stored["phases"]), stored["losses"])
    elif "order" in stored:
        strategy = Schedule(
            sizes=tuple(stored["sizes"]),
            moves=tuple(TeamMove(tuple(losses), *rest) for losses, *rest in stored["moves"]),
            order=tuple(stored["order"]),
            losses=stored["losses"],
            stride=stored["stride"],
            loop=stored["loop"],
            endings=tuple((start, move) for start, move in stored["endings"]),
        )
    elif "posted" in stored:
        strategy = InRounds(stored["posted"], stored.get("outcomes"), stored["cycle"])
    else:
        strategy = BySpec(stored["spec"])
    limit = None
    if "regret_at_most" in stored:
        proof = Proof[stored["proof"]] if "proof" in stored else None
        traits = tuple(stored.get("declared_traits", ()))
        limit = SearchedLimit(stored["regret_at_most"], stored.get("highest_rung"), proof, traits)
    return Plan(strategy, stored["words"], stored.get("regret"), limit)
