"""Short loops of rounds with three roles, and with outcomes that are chosen and not tossed.

A target expert is nearly always right, a decoy leads, and the rest lose. That keeps m* small, as
the highest verdicts need. It reads no weights, so it serves learners with coins too.
"""

from collections.abc import Iterator
from itertools import product

from ...core.plan import Plan
from .patterns import PatternSearch, searched
from .segments import EXPERT, NOBODY_LOSES, PAIR, LossPattern, Segment, Segments
from .target import Target

_LONGEST_PERIOD = 10  # of what programmers do "every so many rounds"; changes find longer ones
_RATIOS = ((1, 1), (2, 1), (1, 2), (4, 1), (1, 4), (9, 1))
_SHARE = 0.5  # of a method's work, since most loops are dropped after one lap


def outcomes_and_roles(target: Target) -> Iterator[Plan]:
    if target.game.experts > 1:
        yield from searched(target, RoleSearch, _SHARE)


class RoleSearch(PatternSearch):
    def first_generations(self, default: float) -> Iterator[list[Segments]]:
        gift, decoy = LossPattern(EXPERT, 0), LossPattern(EXPERT, 1)
        both, push = LossPattern(PAIR, 0, 1), gift._replace(inverted=True)
        self.patterns += [Segment(0, it) for it in (decoy, both, push)]
        yield [(Segment(0, gift),), (Segment(0, decoy), Segment(self.root, gift))]
        in_advice = self.evaluator.arena.game.name == "advice"
        outcomes = list(product((0, 1), repeat=2)) if in_advice else []
        yield [
            self._loop(self.root, gift._replace(outcome=one), other._replace(outcome=two), *ratio)
            for (one, two), other, ratio in product(outcomes, (push, both), _RATIOS)
        ]
        for period in range(2, _LONGEST_PERIOD + 1):
            lead = self.root - self.root % period
            yield [
                self._loop(lead + offset, gift, both, up, period - up)
                for offset, up in product(range(period), {1, period - 1})
            ]

    def _loop(
        self, lead: int, gift: LossPattern, other: LossPattern, up: int, down: int
    ) -> Segments:
        """The decoy takes a lead, and then two patterns take turns."""
        if not 0 < lead < self.rounds:
            return (Segment(0, gift, other, up, down),)
        return Segment(0, LossPattern(EXPERT, 1)), Segment(lead, gift, other, up, down)

    def changed_move(self, move: LossPattern) -> LossPattern:
        coins, way = self.coins, self.coins.random()
        if way < 0.3 and self.evaluator.arena.game.name == "advice":
            return move._replace(outcome=coins.choice([-1, 0, 1]))
        if way < 0.5:
            return LossPattern(PAIR, 0, coins.randrange(1, self.n), outcome=move.outcome)
        if way < 0.6:
            return NOBODY_LOSES._replace(outcome=move.outcome)
        return super().changed_move(move)
