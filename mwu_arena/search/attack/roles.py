"""Short loops of rounds with three roles, and with outcomes that are chosen and not tossed.

A target expert is nearly always right, a decoy leads, and the rest lose. That keeps m* small, as
the highest verdicts need. It reads no weights, so it serves learners with coins too.
"""

from collections.abc import Iterator
from itertools import product

from ...core.plan import Plan
from ...engine.seats import cost_of
from .patterns import PatternSearch, searched
from .schedules import Schedule, TeamMove, Teams
from .segments import EXPERT, NOBODY_LOSES, PAIR, LossPattern, Segment, Segments
from .target import Target

_LONGEST_PERIOD = 10  # of what programmers do "every so many rounds"; changes find longer ones
_RATIOS = ((1, 1), (2, 1), (1, 2), (4, 1), (1, 4), (9, 1))
_SHARE = 0.5  # of a method's work, since most loops are dropped after one lap


def outcomes_and_roles(target: Target) -> Iterator[Plan]:
    if target.game.experts > 1:
        yield from searched(target, RoleSearch, _SHARE)
    if min(target.game.experts, target.game.symbols) > 2:
        yield _scattered_advice(target)


def _scattered_advice(target: Target) -> Plan:
    """Expert 0 is always right, and the others share the wrong symbols out evenly."""
    others = target.game.experts - 1
    camps = min(others, target.game.symbols - 1)
    teams = Teams((1, *((others + camp) // camps for camp in range(camps))))
    move = TeamMove((0.0,) + (1.0,) * camps, scattered=True)
    schedule = Schedule.of(teams, [move], target.losses, stride=1, loop=1)
    return Plan(schedule, schedule.in_words(target.game.horizon))


class RoleSearch(PatternSearch):
    def first_generations(self, default: float) -> Iterator[list[Segments]]:
        gift, decoy = LossPattern(EXPERT, 0), LossPattern(EXPERT, 1)
        both, push = LossPattern(PAIR, 0, 1), gift._replace(inverted=True)
        self.patterns += [Segment(0, it) for it in (decoy, both, push)]
        yield [(Segment(0, gift),), (Segment(0, decoy), Segment(self.root, gift))]
        loops = self._loops(gift, both, push)
        if cost_of(self.evaluator.arena.learner.original).shares_calls:  # so all play at once
            yield [strategy for generation in loops for strategy in generation]
        else:
            yield from loops

    def _loops(
        self, gift: LossPattern, both: LossPattern, push: LossPattern
    ) -> Iterator[list[Segments]]:
        game = self.evaluator.arena.game
        symbols = sorted({0, 1, game.symbols - 1}) if game.name == "advice" else []
        outcomes = product(symbols, repeat=2)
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
        coins, way, game = self.coins, self.coins.random(), self.evaluator.arena.game
        if way < 0.3 and game.name == "advice":
            return move._replace(outcome=coins.randrange(-1, game.symbols))
        if way < 0.5:
            return LossPattern(PAIR, 0, coins.randrange(1, self.n), outcome=move.outcome)
        if way < 0.6:
            return NOBODY_LOSES._replace(outcome=move.outcome)
        return super().changed_move(move)
