"""One figure for each learner over all the sizes of a study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import geometric_mean
from typing import NamedTuple

from ...core.ladder import allowance
from ..study import Study
from .summary import Match, Size, grouped
from .verdicts import Verdict

_ROUNDING = 1e-9  # in each round; a smaller regret is 0


class SizeScore(NamedTuple):
    """The worst regret found at one size, over B/sqrt(8), which is tuned Hedge's bound."""

    value: float
    sampled: bool


@dataclass(frozen=True)
class Score:
    """`by_size` has the sizes at which the learner can be compared with the others. `value` is
    their geometric mean. Unless that takes in every size, it is None and `obstacle` says why."""

    learner: str
    by_size: dict[Size, SizeScore]
    value: float | None
    obstacle: str | None

    @property
    def sampled(self) -> bool:
        return any(it.sampled for it in self.by_size.values())


def scored_sizes(matches: Iterable[Match]) -> list[Size]:
    """Those at which something was played, but for n = 1, where B is 0."""
    return sorted({(it.experts, it.rounds) for it in matches if it.experts > 1})


def scores(study: Study, matches: Sequence[Match], verdicts: Iterable[Verdict]) -> list[Score]:
    """Every learner's, from the best to the worst, and then those that have none."""
    judged = {(it.learner, it.experts, it.rounds): it for it in verdicts}
    own = grouped(matches, lambda it: (it.learner, it.experts, it.rounds))
    sized = grouped(matches, lambda it: (it.experts, it.rounds))
    pools = {size: {it.adversary for it in sized[size]} for size in scored_sizes(matches)}
    found = []
    for learner in study.learners:
        by_size, obstacles = {}, []
        for size, pool in pools.items():
            verdict = judged.get((learner, *size))
            if verdict and verdict.verdict == "incomplete":
                obstacles.append("matches are missing")
            elif verdict is None or len(own[learner, *size]) < len(pool):
                obstacles.append("matches that others played were skipped")
            else:
                by_size[size] = _size_score(verdict, study)
        # Every learner's worst case is positive, and one 0 would wipe out the other sizes.
        if any(it.value == 0 for it in by_size.values()):
            obstacles.append("no positive regret was found at some size")
        if not pools:
            obstacles.append("no match with two experts or more was played")
        value = None if obstacles else geometric_mean(it.value for it in by_size.values())
        found.append(Score(learner, by_size, value, obstacles[0] if obstacles else None))
    return sorted(found, key=lambda it: (it.value is None, it.value or 0))


def _size_score(verdict: Verdict, study: Study) -> SizeScore:
    """A sample counts for no more than the proven limit."""
    certain, sample = verdict.regret_at_least or 0.0, verdict.regret_sampled or 0.0
    if verdict.regret_at_most is not None:
        sample = min(sample, verdict.regret_at_most)
    regret = max(certain, sample)
    if regret <= _ROUNDING * verdict.rounds:
        regret = 0.0
    unit = allowance(study.game_of(verdict.experts, verdict.rounds)) / sqrt(8)
    return SizeScore(regret / unit, sample > certain)
