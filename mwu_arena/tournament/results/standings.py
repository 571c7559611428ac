"""What a study's matches show: verdicts, rankings, and the optimum to compare them with."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from ...solver.solution import estimate, solve
from ..study import Study
from . import trends
from .proofs import built_in_learner, limit
from .scores import Score, scores
from .summary import Absence, Match, grouped
from .verdicts import Verdict, judge

_QUICK_SOLVE_SECONDS = 0.3  # nobody asked for the minimax value, so nobody should wait for it


@dataclass
class Standings:
    """`absent` lists the matches that have no result, with reasons."""

    study: Study
    matches: list[Match]
    absent: list[Absence]
    specs: dict[str, str | None] = field(default_factory=dict, compare=False, kw_only=True)
    """By a learner's label, how to build it again."""
    calls: dict[str, int] = field(default_factory=dict, kw_only=True)
    """With `max_calls`, by a plug-in learner's label, the moves that it was asked for."""

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each learner and size. A learner whose matches were all skipped has none."""
        played = grouped(self.matches, lambda it: (it.experts, it.rounds, it.learner))
        lacking = {(it.experts, it.rounds, it.learner) for it in self.failures}
        verdicts = []
        for key in product(self.study.experts, self.study.rounds, self.study.learners):
            if key in played:
                game = self.study.game_of(*key[:2])
                proven = limit(built_in_learner(self.specs.get(key[2])), game, played[key])
                verdicts.append(judge(played[key], proven, game, complete=key not in lacking))
            elif key in lacking:
                verdicts.append(Verdict(key[2], key[0], key[1], "incomplete", None))
        return verdicts

    @cached_property
    def scores(self) -> list[Score]:
        """One for each learner, from the best to the worst, and then those that have none."""
        return scores(self.study, self.matches, self.verdicts)

    @property
    def skipped(self) -> list[Absence]:
        """The pairs that cannot play."""
        return [absence for absence in self.absent if absence.status == "skipped"]

    @property
    def failures(self) -> list[Absence]:
        """The matches that should have a result and have none: failed, or not finished."""
        return [absence for absence in self.absent if absence.status != "skipped"]

    @property
    def broken_bounds(self) -> list[Match]:
        return [
            match
            for match in self.matches
            if match.bound_broken or any(match.measure_bounds_broken.values())
        ]

    @cached_property
    def minimax(self) -> dict[tuple[int, int], float]:
        """The minimax regret for losses in [0, 1], at each (n, T) that is quick to solve."""
        study = self.study
        solvable = study.game == "advice" or study.sight == "state"
        solvable &= study.game_of(1, 1).tells_all
        values = {}
        for n, rounds in product(study.experts, study.rounds) if solvable else ():
            game: Any = {"game": study.game, "rounds": rounds}
            game["deterministic"] = study.sight == "draw"
            game["symbols"] = study.symbols if study.game == "advice" else 2
            size = estimate(n, **game)
            if size.fits and size.seconds <= _QUICK_SOLVE_SECONDS:
                values[n, rounds] = solve(n, **game).value
        return values

    def minimax_of(self, match: Match) -> float | None:
        """The minimax regret in a match's own units, where it is known."""
        value = self.minimax.get((match.experts, match.rounds))
        return 2 * value if value is not None and match.signed else value

    def learner_ranking(self) -> list[dict[str, Any]]:
        """At each size, the learners by worst-case regret. One with a match missing is left out.

        `score` is for the whole study, so a learner has the same one at every size.
        """
        values = {it.learner: it.value for it in self.scores}
        ranks = trends.rank_learners(self.matches, self.verdicts)
        return [it._asdict() | {"score": values[it.learner]} for it in ranks]

    def adversary_ranking(self) -> list[dict[str, Any]]:
        """The adversaries by the mean regret that they caused."""
        return [it._asdict() for it in trends.rank_adversaries(self.matches)]

    def growth(self) -> list[dict[str, Any]]:
        """The exponent a in regret ~ T**a, for each pair in a sweep of T."""
        return [it._asdict() for it in trends.growth(self.matches)]
