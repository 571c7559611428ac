"""The rule that turns a learner's matches into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...core.evidence import Doubt
from ...core.game import Game
from ...core.ladder import LADDER, allowance, is_too_short
from ...search.bounds import Limit
from .summary import Match


@dataclass(frozen=True)
class Verdict:
    """A learner's verdict at one size: one of LADDER, "too-short" or "incomplete".

    `match` is the witness. `could_be` lists the other verdicts that its matches' confidence
    intervals and the proofs allow. An "incomplete" verdict has matches missing. `at_least` is then
    what the rest show for certain. `at_most` is the worst verdict that no proof rules out.

    `evidence` is "proved" if the verdict is certain and no adversary can push it higher, and
    otherwise "attacked" or "pool", as `attack` played or not. The worst-case regret lies between
    `regret_at_least` and `regret_at_most`, which is None without a proof. Matches that depend on
    the learner's coins bound nothing; the largest of their mean regrets is `regret_sampled`.
    `declared_traits` are the plug-in's own promises on which the proof rests.
    """

    learner: str
    experts: int
    rounds: int
    verdict: str
    match: Match | None = field(repr=False)
    could_be: tuple[str, ...] = ()
    at_least: str | None = None
    evidence: str = "pool"
    regret_at_least: float | None = None
    regret_at_most: float | None = None
    regret_sampled: float | None = None
    at_most: str = LADDER[-1]
    declared_traits: tuple[str, ...] = ()

    @property
    def witness(self) -> str | None:
        return self.match.adversary if self.match else None

    @property
    def proviso(self) -> str:
        """What to tell a reader, if there are `declared_traits`."""
        return (
            f"What is proved of {self.learner} holds given that it is "
            f"{' and '.join(self.declared_traits)} as declared, which tests did not refute."
        )

    def as_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "match"}
        return plain | {"witness": self.witness, "borderline": bool(self.could_be)}


def judge(
    matches: Sequence[Match],
    limit: Limit | None = None,
    game: Game | None = None,
    complete: bool = True,
) -> Verdict:
    """The verdict on one learner's matches at one size. By default the feedback is full."""
    game = game or Game(experts=matches[0].experts, rounds=matches[0].rounds)
    slack, limit = allowance(game), limit or Limit()
    # A match that is not sampled is a mean over sequences, and some adversary plays just those.
    certain = [match for match in matches if not match.sampled]
    # Where nobody loses the regret is 0. What passes the limit is rounding.
    least = max([0.0, *(match.most_regret_found for match in certain)])
    verdict = Verdict(
        matches[0].learner,
        game.experts,
        game.horizon,
        "too-short",
        max(matches, key=lambda match: match.unit_regret),
        evidence="attacked" if any(match.plan for match in matches) else "pool",
        regret_at_least=least if limit.regret is None else min(least, limit.regret),
        regret_at_most=limit.regret,
        regret_sampled=max((it.unit_regret for it in matches if it.sampled), default=None),
        declared_traits=limit.evidence.declared_traits,
    )
    if is_too_short(game):
        return verdict if complete else replace(verdict, verdict="incomplete", at_least="too-short")

    def highest(among: Sequence[Match], end: int | None = None) -> int:
        return min(max((it.standing(slack, end)[0] for it in among), default=0), limit.rung)

    place, floor = highest(matches), highest(certain)
    witness = max(matches, key=lambda match: match.standing(slack))
    verdict = replace(verdict, verdict=LADDER[place], match=witness, at_most=LADDER[limit.rung])
    if not complete:
        return replace(verdict, verdict="incomplete", at_least=LADDER[floor])
    if place == limit.rung and limit.evidence.despite(Doubt.SAMPLE, floor < place).is_conclusive:
        return replace(verdict, evidence="proved")
    allowed = range(highest(matches, 0), highest(matches, 1) + 1)
    return replace(verdict, could_be=tuple(LADDER[it] for it in allowed if it != place))
