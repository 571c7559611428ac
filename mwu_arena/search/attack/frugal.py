"""The attack on a learner that may be asked only so often. The likeliest strategies go first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from ...core.plan import Plan
from ...engine.meter import OutOfCalls, meter_of
from .evaluator import Aim
from .judging import Judged, judged
from .patterns import PatternSearch, searched
from .segments import (
    BALANCED,
    CLASS,
    DUEL,
    EXPERT,
    HEAVIEST,
    LIGHTEST,
    PROBE,
    LossPattern,
    Segment,
    Segments,
)
from .target import Method, Target


class _OneAtATime(PatternSearch):
    """It plays each strategy before it begins the next, so that it can stop at any call."""

    def likeliest(self) -> Iterator[Segments]:
        """Those that punish an eager learner alternate with those that punish a slow one."""
        n, rounds, root = self.n, self.rounds, self.root
        one, other = LossPattern(EXPERT, 0), LossPattern(EXPERT, n - 1)
        yield (Segment(0, LossPattern(DUEL, 0, n - 1)),)
        yield (Segment(0, other),)
        if rounds > 3:
            yield Segment(0, one), Segment(rounds // 3, other)
        for move in [LossPattern(HEAVIEST, inverted=True), LossPattern(BALANCED, contrarian=True)]:
            yield (Segment(0, move),)
        yield (Segment(0, one, other, root, root),)
        for move in [LossPattern(CLASS, 0, 2, contrarian=True), LossPattern(LIGHTEST), one]:
            yield (Segment(0, move),)
        yield (Segment(0, LossPattern(PROBE, 0, n - 1)),)

    def first_generations(self, default: float) -> Iterator[list[Segments]]:
        meter = meter_of(self.evaluator.arena.learner.original)
        enough = meter.left / 2  # the rest is for changes to the best
        singles = ((it,) for it in self.patterns)
        yield from ([it] for it in self.likeliest())
        for strategy in chain(self.fractional(), singles, self.pairs()):
            if meter.left < enough or self.evaluator.work > default / 2:
                return
            yield [strategy]

    def run(self, default: float, budget: float) -> list[Segments]:
        evaluator = self.evaluator
        with suppress(OutOfCalls):
            for _ in self.course(default):
                if evaluator.work > default * budget:
                    break
        if evaluator.work < self.rounds:  # not one was played to its end
            return [next(self.likeliest())]
        ranked = self.ranked(evaluator.results)
        return [self.ended(ranked[aim][0], aim) for aim in (Aim.VERDICT, Aim.REGRET)]


def may_be_exhausted(target: Target) -> bool:
    """Whether the calls would cover each vector of totals, which is the least that it takes."""
    rounds, n = target.game.horizon, target.game.experts
    return n < 64 and rounds**n <= meter_of(target.learner).left


def likeliest_plans(target: Target, share: float = 1.0) -> list[Plan]:
    """The best for the verdict, then for regret. Some calls are kept for playing them."""
    meter = meter_of(target.learner)
    kept = meter.match_calls(target.learner, target.game)
    if meter.has_coins or target.learner.uses_coins:  # one match would be a poor sample
        kept = max(kept, int(meter.left // 2))
    with meter.allowing(share * (meter.left - kept)):
        return searched(target, _OneAtATime, 1.0)


def judged_within_calls(
    target: Target, plans: Iterable[Plan], methods: Iterable[Method]
) -> list[Judged]:
    """These plans, and those of further methods as far as the calls go beside one last match."""
    meter, found = meter_of(target.learner), []
    for plan in plans:
        with suppress(OutOfCalls):
            found += judged([plan], target)
    for method in methods:
        spare = meter.left - meter.match_calls(target.learner, target.game)
        with meter.allowing(spare), suppress(OutOfCalls):
            found += judged(list(method(target)), target) if spare > 0 else []
    return found
