"""What matches show together: rankings, and how regret grows with the horizon."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf, log
from operator import attrgetter
from statistics import fmean
from typing import Any, TypeVar

from .summary import Match
from .verdicts import Verdict

Key = TypeVar("Key")
Rows = list[dict[str, Any]]


def grouped(matches: Iterable[Match], key: Callable[[Match], Key]) -> dict[Key, list[Match]]:
    groups = defaultdict(list)
    for match in matches:
        groups[key(match)].append(match)
    return dict(groups)


def rank_learners(matches: Iterable[Match], verdicts: Iterable[Verdict]) -> Rows:
    """At each size, the learners with all their matches, from the least worst regret to the most.

    A sample counts for no more than the proven limit.
    """
    judged, rows = {(it.learner, it.experts, it.rounds): it for it in verdicts}, []
    for row, own in _entrants("learner", matches):
        verdict = judged[row["learner"], row["experts"], row["rounds"]]
        if verdict.verdict == "incomplete":
            continue
        worst = max(own, key=lambda match: match.unit_regret)
        most = inf if verdict.regret_at_most is None else verdict.regret_at_most
        row |= {"worst_regret": min(worst.unit_regret, most), "adversary": worst.adversary}
        rows.append(row | {"sampled": worst.sampled})
    return sorted(rows, key=lambda row: (row["experts"], row["rounds"], row["worst_regret"]))


def rank_adversaries(matches: Iterable[Match]) -> Rows:
    """At each size, the adversaries by damage: the mean regret of the learners that they met."""
    rows = [
        row | {"damage": fmean(match.unit_regret for match in own)}
        for row, own in _entrants("adversary", matches)
    ]
    return sorted(rows, key=lambda row: (row["experts"], row["rounds"], -row["damage"]))


def _entrants(role: str, matches: Iterable[Match]) -> Iterator[tuple[dict[str, Any], list[Match]]]:
    """For each player and size, the start of its row and its matches."""
    groups = grouped(matches, attrgetter(role, "experts", "rounds"))
    for (label, n, rounds), own in groups.items():
        yield {role: label, "experts": n, "rounds": rounds, "matches": len(own)}, own


def growth(matches: Iterable[Match]) -> Rows:
    """For each pair and n in a sweep of T, the least-squares slope of log regret on log T.

    Its interval spans the slopes that the regrets' own intervals allow. A regret that is not
    positive has no logarithm, and gives None.
    """
    groups = grouped(matches, lambda it: (it.learner, it.adversary, it.experts))
    return [
        {"learner": learner, "adversary": adversary, "experts": n} | _exponent(sweep)
        for (learner, adversary, n), sweep in groups.items()
        if len(sweep) > 1
    ]


def _exponent(sweep: list[Match]) -> dict[str, Any]:
    centre = fmean(log(match.rounds) for match in sweep)
    offsets = [log(match.rounds) - centre for match in sweep]

    def slope(regrets: list[float]) -> float | None:
        if min(regrets) <= 0:
            return None
        rise = sum(x * log(regret) for x, regret in zip(offsets, regrets, strict=True))
        return rise / sum(x * x for x in offsets)

    bands = [match.intervals.get("regret") or (0.0, 0.0) for match in sweep]
    low, high = (
        slope([band[(x > 0) == steep] for x, band in zip(offsets, bands, strict=True)])
        for steep in (False, True)
    )
    interval = None if low is None or high is None else (low, high)
    return {"exponent": slope([match.regret for match in sweep]), "interval": interval}
