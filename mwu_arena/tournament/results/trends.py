"""What matches show together: rankings, and how regret grows with the horizon."""

from collections.abc import Iterable
from math import inf, log
from statistics import fmean, linear_regression
from typing import NamedTuple

from .summary import Match, grouped
from .verdicts import Verdict


class LearnerRank(NamedTuple):
    learner: str
    experts: int
    rounds: int
    matches: int
    worst_regret: float
    adversary: str  # who caused it
    sampled: bool


class AdversaryRank(NamedTuple):
    adversary: str
    experts: int
    rounds: int
    matches: int
    damage: float


class Growth(NamedTuple):
    learner: str
    adversary: str
    experts: int
    exponent: float | None
    interval: None = None  # a fit to lower bounds has none


def rank_learners(matches: Iterable[Match], verdicts: Iterable[Verdict]) -> list[LearnerRank]:
    """At each size, the learners with all their matches, from the least worst regret to the most.

    A sample counts for no more than the proven limit.
    """
    judged, ranks = {(it.learner, it.experts, it.rounds): it for it in verdicts}, []
    for key, own in grouped(matches, lambda it: (it.learner, it.experts, it.rounds)).items():
        verdict = judged[key]
        if verdict.verdict == "incomplete":
            continue
        worst = max(own, key=lambda match: match.unit_regret)
        most = inf if verdict.regret_at_most is None else verdict.regret_at_most
        regret = min(worst.unit_regret, most)
        ranks.append(LearnerRank(*key, len(own), regret, worst.adversary, worst.sampled))
    return sorted(ranks, key=lambda it: (it.experts, it.rounds, it.worst_regret))


def rank_adversaries(matches: Iterable[Match]) -> list[AdversaryRank]:
    """At each size, the adversaries by damage: the mean regret of the learners that they met."""
    groups = grouped(matches, lambda it: (it.adversary, it.experts, it.rounds))
    ranks = [
        AdversaryRank(*key, len(own), fmean(match.unit_regret for match in own))
        for key, own in groups.items()
    ]
    return sorted(ranks, key=lambda it: (it.experts, it.rounds, -it.damage))


def growth(matches: Iterable[Match]) -> list[Growth]:
    """For each pair and n in a sweep of T, the least-squares slope of log regret on log T.

    A regret that is not positive has no logarithm, and gives None.
    """
    groups = grouped(matches, lambda it: (it.learner, it.adversary, it.experts))
    return [_fitted(sweep) for sweep in groups.values() if len(sweep) > 1]


def _fitted(sweep: list[Match]) -> Growth:
    exponent = None
    if all(match.regret > 0 for match in sweep):
        rounds, regrets = [log(it.rounds) for it in sweep], [log(it.unit_regret) for it in sweep]
        exponent = linear_regression(rounds, regrets).slope
    return Growth(sweep[0].learner, sweep[0].adversary, sweep[0].experts, exponent)
