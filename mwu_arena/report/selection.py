"""Which part of a study a plot shows."""

from collections.abc import Sequence

from ..errors import InputError, unknown
from ..tournament import Match, Results, Verdict
from ..tournament.results.summary import Absence

Labels = str | Sequence[str] | None


def labels(role: str, chosen: Labels, known: list[str]) -> list[str]:
    """The chosen labels, in the order given, or else all that are known."""
    if chosen is None:
        return known
    names = [chosen] if isinstance(chosen, str) else list(dict.fromkeys(chosen))
    if not names:
        raise InputError(f"name at least one {role}")
    for name in names:
        if name not in known:
            raise unknown(role, name, known)
    return names


def size_of(results: Results, experts: int | None, rounds: int | None) -> tuple[int, int]:
    """The size asked for. What is left open is the largest that gives verdicts, T first."""
    study = results.study
    if experts not in (None, *study.experts) or rounds not in (None, *study.rounds):
        sizes = f"experts in {study.experts} and rounds in {study.rounds}"
        raise InputError(f"the study has no such size; choose one with {sizes}")
    fitting = [
        (it.match is not None, it.verdict != "too-short", it.rounds, it.experts)
        for it in results.verdicts
        if experts in (None, it.experts) and rounds in (None, it.rounds)
    ]
    if not fitting:
        return experts or max(study.experts), rounds or max(study.rounds)
    *_, longest, most = max(fitting)
    return most, longest


class Selection:
    """Some learners' played matches at one size, and their verdicts that have a witness."""

    def __init__(
        self, results: Results, experts: int | None, rounds: int | None, learners: Labels
    ) -> None:
        self.size = self.experts, self.rounds = size_of(results, experts, rounds)
        self.learners = labels("learner", learners, results.study.learners)
        self.adversaries = results.study.adversaries
        self.matches = {(it.learner, it.adversary): it for it in results.matches if self._has(it)}
        self.absent = {(it.learner, it.adversary): it for it in results.absent if self._has(it)}
        judged = {it.learner: it for it in results.verdicts if self._has(it) and it.match}
        self.verdicts = [judged[learner] for learner in self.learners if learner in judged]
        self.witnesses = [it.match for it in self.verdicts if it.match]
        self.title = f"n = {self.experts}, T = {self.rounds}"
        if not self.matches:
            raise InputError(f"none of these matches has a result at {self.title}; nothing to plot")
        if any(match.signed for match in self.matches.values()):
            self.title += "; signed losses mapped to [0, 1]"

    def _has(self, item: Match | Absence | Verdict) -> bool:
        return (item.experts, item.rounds) == self.size and item.learner in self.learners

    def against(self, adversary: str | None) -> list[Match]:
        """Each learner's match against an adversary, or else its witness."""
        if adversary is None:
            return self.witnesses
        labels("adversary", adversary, self.adversaries)
        found = [it for learner in self.learners if (it := self.matches.get((learner, adversary)))]
        if not found:
            raise InputError(f"no match against {adversary} has a result at {self.title}")
        return found
