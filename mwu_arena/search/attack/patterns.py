"""Searches strategies: single patterns, then pairs of them, then changes to the best so far."""

import math
import random
from collections.abc import Collection, Iterator
from itertools import islice, product

from ...core.plan import Plan
from ...engine.seats import cost_of, has_kernels, is_compiled
from ...inspection.profile import CoinsSeen
from .evaluator import Aim, StrategyEvaluator
from .segments import (
    BALANCED,
    CLASS,
    COINS,
    DUEL,
    EXPERT,
    FIRST,
    HEAVIEST,
    LEADERS,
    LIGHT,
    LIGHTEST,
    MOST_PHASES,
    NOBODY_LOSES,
    PROBE,
    RAMP,
    ROTATION,
    LossPattern,
    Segment,
    Segments,
)
from .strategies import InSegments
from .target import Target
from .words import in_words

Ranked = dict[Aim, list[Segments]]

_SIZES = (1 / 2, 1 / 4, 3 / 4, 7 / 16, 1 / 16)  # sums of sixteenths are exact, so ties stay ties
_COMPILED_BONUS = (
    2  # times the work, for plain methods that were compiled; nothing is known of them
)
_FIRST_MARK = -3  # an eighth of the default work hardly covers the single patterns
_MOST_FRUITLESS = 40  # generations in a row
_JUDGED = (Aim.VERDICT, Aim.REGRET)
_PAIRS_SHARE = 0.6  # of the budget, spent by the end of the pairs
# The share of the regret that these must add to be used, so that a witness stays readable.
_FINE_LOSSES, _EXTRA_PHASE = 0.01, 0.002


def patterns(target: Target) -> Iterator[Plan]:
    yield from searched(target, PatternSearch, 1.0)
    if target.is_noisy:  # the best may have been lucky, and a probe needs no luck
        yield _plan((Segment(0, LossPattern(PROBE, 0, target.game.experts - 1)),), target)


def searched(
    target: Target, search: type["PatternSearch"], share: float, coins_seen: bool = False
) -> list[Plan]:
    """The best strategies that a search finds with a share of a method's work."""
    evaluator = StrategyEvaluator(target, coins_seen or target.is_noisy)
    rounds = share * target.default_rounds / len(evaluator.arena.round.learners)
    if not target.has_cheap_lanes:
        rounds /= math.sqrt(evaluator.repeats)  # the time for the repeats is half made up for
    is_compiled_python = is_compiled(target.learner) and not has_kernels(target.learner)
    budget = target.budget * (_COMPILED_BONUS if is_compiled_python else 1)
    try:
        found = search(evaluator, target.grid).run(rounds, budget)
    except CoinsSeen:
        return searched(target, search, share, coins_seen=True)
    target.is_noisy = evaluator.is_noisy
    target.most_regret = max(target.most_regret, evaluator.best[Aim.REGRET])
    return [_plan(it, target) for it in dict.fromkeys(found)]


def _plan(segments: Segments, target: Target) -> Plan:
    return Plan(InSegments(segments, target.losses), in_words(segments, target.game))


class PatternSearch:
    """Losses are multiples of 1/`grid`, or with `grid` None any fractions."""

    def __init__(self, evaluator: StrategyEvaluator, grid: int | None) -> None:
        self.evaluator, self.coins = evaluator, random.Random(0)
        game = evaluator.arena.game
        self.n, self.rounds = n, rounds = game.experts, game.horizon
        self.root = root = math.isqrt(rounds)
        self.sizes = [it for it in _SIZES if grid is None or (it * grid).is_integer()]
        self.ramps = [LossPattern(RAMP)] if grid is None or grid % n == 0 else []

        one, other = LossPattern(EXPERT, 0), LossPattern(EXPERT, n - 1)
        duel, favourite = LossPattern(DUEL, 0, n - 1), LossPattern(HEAVIEST, inverted=True)
        halves = LossPattern(CLASS, 0, 2, contrarian=True)
        self.openings = [
            Segment(0, LossPattern(CLASS, 0, 2), LossPattern(CLASS, 1, 2), 1, 1),
            Segment(0, one, other, 1, 1),
            *(Segment(0, it) for it in (one, NOBODY_LOSES, duel, LossPattern(COINS), favourite)),
            Segment(0, NOBODY_LOSES._replace(inverted=True)),
        ]
        self.endings = [
            *(Segment(0, it) for it in (other, duel, LossPattern(LIGHTEST), halves, favourite)),
            Segment(0, one, other, root, root),
        ]
        periods = {max(1, round(rounds ** (power / 7) / 2)) for power in range(1, 8)} | {2, root}
        moves = [
            one._replace(contrarian=True),
            LossPattern(BALANCED, contrarian=True),
            LossPattern(LIGHT),
        ]
        moves += [
            LossPattern(PROBE, 0, n - 1),
            LossPattern(LEADERS, inverted=True),
            LossPattern(FIRST, (n + 1) // 2),
        ]
        moves += [LossPattern(EXPERT, expert) for expert in sorted({i * n // 8 for i in range(8)})]
        self.patterns = [
            *self.openings,
            *self.endings,
            *(Segment(0, move) for move in moves),
            *(Segment(0, one, other, period, period) for period in sorted(periods)),
            *(Segment(0, *pair, 1, 1) for pair in [(NOBODY_LOSES, other), (other, NOBODY_LOSES)]),
            *(
                Segment(0, LossPattern(ROTATION, 0, n), up=it)
                for it in (1, root, max(rounds // n, 1))
            ),
        ]

    def run(self, default: float, budget: float) -> list[Segments]:
        """The best strategies after a multiple of the `default` number of rounds.

        The course of the search does not depend on the budget. It only notes its best each time
        that the work has doubled, so a larger budget has all that a smaller one has.
        """
        evaluator, noted = self.evaluator, []
        marks = [default * 2.0**it for it in range(_FIRST_MARK, math.floor(math.log2(budget)) + 1)]
        for ranked, is_over in self.course(default):
            if is_over or not marks or evaluator.work >= marks[0]:
                noted += [(ranked[aim][0], aim) for aim in _JUDGED]
                marks = [it for it in marks if it > evaluator.work]
            if is_over or not marks:
                break
        if not evaluator.is_noisy:  # the scores are then true, and need no judge
            scores = {it: evaluator.results[it].scores for it, _ in noted}
            noted = [(max(scores, key=lambda it: scores[it][aim]), aim) for aim in _JUDGED]
        return [self.ended(strategy, aim) for strategy, aim in noted]

    def course(self, default: float) -> Iterator[tuple[Ranked, bool]]:
        """The best strategies after each generation, and whether nothing is left to find."""
        evaluator, lanes = self.evaluator, self.evaluator.generation
        parents = self.ranked([])
        for generation in self.first_generations(default):
            evaluator.run(generation)
            yield (parents := self.ranked(evaluator.results)), False
        fruitless = 0  # changes that were tried before cost no work, so a tiny game ends by those
        while evaluator.best[Aim.REGRET] < self.rounds - 1 and fruitless < _MOST_FRUITLESS:
            before = evaluator.work
            evaluator.run(children := [self._changed(self._parent(parents)) for _ in range(lanes)])
            parents = self.ranked([*(it for aim in Aim for it in parents[aim]), *children])
            fruitless = 0 if evaluator.work - before > lanes * self.rounds / 20 else fruitless + 1
            yield parents, False
        yield parents, True

    def first_generations(self, default: float) -> Iterator[list[Segments]]:
        evaluator = self.evaluator
        evaluator.run([(it,) for it in (*self.openings, *self.endings[1:4])], to_the_end=True)
        pairs, size = self.pairs(), 6 * evaluator.generation
        singles = [*((it,) for it in self.patterns), *self.fractional()]
        if cost_of(evaluator.arena.learner.original).shares_calls:  # one match of calls serves both
            singles += islice(pairs, size)
        yield singles
        while evaluator.work < _PAIRS_SHARE * default and (batch := list(islice(pairs, size))):
            yield batch

    def fractional(self) -> Iterator[Segments]:
        """A round that breaks all ties, before a pattern; and patterns with smaller losses."""
        for move, ending in product(self.ramps, self.endings[1:5] if self.rounds > 1 else []):
            yield Segment(0, move), ending._replace(start=1)
        for size, ending in product(self.sizes[:4], self.endings[:2]):
            yield (ending._replace(move=ending.move._replace(size=size)),)

    def pairs(self) -> Iterator[Segments]:
        rounds, root = self.rounds, self.root
        cuts = [rounds - 2 * root, 4 * root, rounds // 8, rounds // 4, rounds // 2, 3 * rounds // 4]
        cuts = [it for it in dict.fromkeys([*cuts, root, 3 * rounds // 8]) if 0 < it < rounds]
        for ending, opening, cut in product(self.endings, self.openings, cuts):
            if ending != opening:
                yield opening, ending._replace(start=cut)

    def ranked(self, strategies: Collection[Segments]) -> Ranked:
        """For each aim, the best few with distinct scores."""
        ranked = {}
        for aim in Aim:
            by_score: dict[float, Segments] = {}
            for strategy in strategies:
                scores = self.evaluator.results[strategy].scores
                fine = any(self._is_fine(move) for it in strategy for move in (it.move, it.other))
                price = (_FINE_LOSSES if fine else 0.0) + len(strategy) * _EXTRA_PHASE
                score = scores[aim] - price * abs(scores[Aim.REGRET])
                by_score.setdefault(round(score, 6), strategy)
            ranked[aim] = [by_score[score] for score in sorted(by_score, reverse=True)[:12]]
        return ranked

    def _is_fine(self, move: LossPattern) -> bool:
        return move.size not in (1, 1 / 2) or (move.kind == RAMP and (self.n, move.size) != (2, 1))

    def _parent(self, ranked: Ranked) -> Segments:
        best = ranked[
            self.coins.choice([Aim.VERDICT, Aim.VERDICT, Aim.REGRET, Aim.REGRET, Aim.EXCESS])
        ]
        return best[int(len(best) * self.coins.random() ** 3)]

    def ended(self, strategy: Segments, aim: Aim) -> Segments:
        """The strategy up to its peak, and from there on no loss."""
        peak = int(self.evaluator.results[strategy].rounds[aim]) or self.rounds
        kept = tuple(phase for phase in strategy if phase.start < peak)
        return (*kept, Segment(peak, NOBODY_LOSES)) if peak < self.rounds else kept

    def _length(self, most: int) -> int:
        """From 1 to `most`, each order of magnitude alike."""
        return int((most + 1) ** self.coins.random())

    def _changed(self, strategy: Segments) -> Segments:
        coins, phases = self.coins, list(strategy)
        index = coins.randrange(len(phases))
        phase, way = phases[index], coins.random()
        if way < 0.3 and index:  # move a cut
            reach = min(phase.start, self.rounds - phase.start)
            step = coins.choice([self._length(reach), int(reach * coins.random())])
            phases[index] = phase._replace(start=phase.start + coins.choice([-step, step]))
        elif way < 0.45 and (phase.down or phase.move.kind == ROTATION):  # stretch a wave
            factor, both = 2 ** coins.gauss(0, 0.7), coins.random() < 0.6
            up, down = (round(it * factor + coins.uniform(-1, 1)) for it in (phase.up, phase.down))
            down = max(down, 1) if phase.down else 0
            phases[index] = phase._replace(up=max(up, 1), down=down if both else phase.down)
        elif way < 0.5 and phase.down:
            phases[index] = phase._replace(other=self.changed_move(phase.other))
        elif way < 0.55:
            phases[index] = phase._replace(move=self.changed_move(phase.move))
        elif way < 0.6:
            phases[index] = coins.choice(self.patterns)._replace(start=phase.start)
        elif way < 0.65 and index:  # this phase and the one before, by turns
            before = phases.pop(index - 1)
            up = phase.start - before.start
            phases[index - 1] = Segment(
                before.start, before.move, phase.move, up, coins.choice([up, 2 * up])
            )
        elif way < 0.7 and len(phases) > 1:
            del phases[index]
        else:
            phases += self._inserted(phase)
        by_start = {max(it.start, 0): it for it in phases if it.start < self.rounds} or {0: phase}
        starts = sorted(by_start)[:MOST_PHASES]
        phases = []
        for start, end in zip(starts, [*starts[1:], self.rounds], strict=True):
            phase = by_start[start]._replace(start=0 if start == starts[0] else start)
            never_turns = phase.down and phase.start + phase.up >= end
            phases.append(Segment(phase.start, phase.move) if never_turns else phase)
        return tuple(phases)

    def _inserted(self, phase: Segment) -> list[Segment]:
        """A new phase: just before the end, anywhere, or for a while at the start of this one."""
        coins, rounds = self.coins, self.rounds
        new, way = coins.choice(self.patterns), coins.random()
        if coins.random() < 0.5:
            move = self.changed_move(coins.choice([phase.move, new.move]))
            new = Segment(0, move) if way < 0.8 else phase._replace(other=move, down=phase.up)
        if way < 0.3:
            return [new._replace(start=rounds - self._length(min(8 * self.root, rounds)))]
        if way < 0.65:
            later = phase._replace(start=phase.start + self._length(rounds // 2))
            return [new._replace(start=phase.start), later]
        return [new._replace(start=coins.randrange(rounds))]

    def changed_move(self, move: LossPattern) -> LossPattern:
        coins, n = self.coins, self.n
        expert = coins.choice([0, n - 1, coins.randrange(n)])
        choices = [move._replace(inverted=not move.inverted), LossPattern(EXPERT, expert)]
        choices += [move._replace(contrarian=not move.contrarian), coins.choice(self.patterns).move]
        choices += [
            LossPattern(DUEL, expert, coins.randrange(n)),
            LossPattern(FIRST, expert + 1),
            NOBODY_LOSES,
        ]
        if self.sizes and move.kind != RAMP:
            choices.append(move._replace(size=coins.choice([1, *self.sizes])))
        return coins.choice(choices + self.ramps)
