"""Searches strategies: single patterns, then pairs of them, then changes to the best so far."""

import math
import random
from collections.abc import Collection, Iterator
from itertools import islice, product

from ...core.plan import Plan
from ...engine.seats import has_kernels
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
    in_words,
)
from .strategies import InSegments
from .target import Target

# The work of a default budget: about two seconds in Python, and a tenth of one in kernels,
_PLAIN_ROUNDS, _COMPILED_LOSSES = 2e5, 2e7
# but no less than the patterns and some pairs take, and no more than still finds anything.
_FEWEST_MATCHES, _MOST_MATCHES = 120, 1500
_SIZES = (1 / 2, 1 / 4, 3 / 4, 7 / 16, 1 / 16)  # sums of sixteenths are exact, so ties stay ties
_PAIRS_SHARE = 0.6  # of the budget, spent by the end of the pairs
# The share of the regret that these must add to be used, so that a witness stays readable.
_FINE_LOSSES, _EXTRA_PHASE = 0.01, 0.002


def patterns(target: Target, coins_seen: bool = False) -> Iterator[Plan]:
    """The best strategy for the verdict, and that for regret."""
    learner, game = target.learner, target.game
    evaluator = StrategyEvaluator(learner, game, target.losses, target.on_progress, coins_seen)
    work = _COMPILED_LOSSES / (game.experts + 2) if has_kernels(learner) else _PLAIN_ROUNDS
    matches = min(max(work / game.horizon, _FEWEST_MATCHES), _MOST_MATCHES)
    rounds = target.budget * matches * game.horizon / len(evaluator.arena.round.learners)
    try:
        best = PatternSearch(evaluator, target.grid).run(rounds)
    except CoinsSeen:
        yield from patterns(target, coins_seen=True)
        return
    target.is_noisy, target.most_regret = evaluator.is_noisy, evaluator.best[Aim.REGRET]
    chosen = [best[Aim.VERDICT], best[Aim.REGRET]]
    if evaluator.is_noisy:  # the best may have been lucky, and a probe needs no luck
        chosen.append((Segment(0, LossPattern(PROBE, 0, game.experts - 1)),))
    for segments in dict.fromkeys(chosen):
        yield Plan(InSegments(segments, target.losses), in_words(segments, game.horizon))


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

    def run(self, budget: float) -> dict[Aim, Segments]:
        """The best strategy for each aim, after about so many rounds of play."""
        evaluator, lanes = self.evaluator, self.evaluator.generation
        evaluator.run([(it,) for it in (*self.openings, *self.endings[1:4])], to_the_end=True)
        evaluator.run([*((it,) for it in self.patterns), *self._fractional()])
        pairs = self._pairs()
        while evaluator.work < _PAIRS_SHARE * budget and (batch := list(islice(pairs, 6 * lanes))):
            evaluator.run(batch)
        parents = self._ranked(evaluator.results)
        # Changes that were tried before cost no work, so a tiny game ends by their number.
        for _ in range(int(20 * budget / self.rounds / lanes)):
            if evaluator.work >= budget or evaluator.best[Aim.REGRET] >= self.rounds - 1:
                break
            evaluator.run(children := [self._changed(self._parent(parents)) for _ in range(lanes)])
            parents = self._ranked([*(it for aim in Aim for it in parents[aim]), *children])
        return {aim: self._ended(parents[aim][0], aim) for aim in Aim}

    def _fractional(self) -> Iterator[Segments]:
        """A round that breaks all ties, before a pattern; and patterns with smaller losses."""
        for move, ending in product(self.ramps, self.endings[1:5] if self.rounds > 1 else []):
            yield Segment(0, move), ending._replace(start=1)
        for size, ending in product(self.sizes[:4], self.endings[:2]):
            yield (ending._replace(move=ending.move._replace(size=size)),)

    def _pairs(self) -> Iterator[Segments]:
        rounds, root = self.rounds, self.root
        cuts = [rounds - 2 * root, 4 * root, rounds // 8, rounds // 4, rounds // 2, 3 * rounds // 4]
        cuts = [it for it in dict.fromkeys([*cuts, root, 3 * rounds // 8]) if 0 < it < rounds]
        for ending, opening, cut in product(self.endings, self.openings, cuts):
            if ending != opening:
                yield opening, ending._replace(start=cut)

    def _ranked(self, strategies: Collection[Segments]) -> dict[Aim, list[Segments]]:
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

    def _parent(self, ranked: dict[Aim, list[Segments]]) -> Segments:
        best = ranked[
            self.coins.choice([Aim.VERDICT, Aim.VERDICT, Aim.REGRET, Aim.REGRET, Aim.EXCESS])
        ]
        return best[int(len(best) * self.coins.random() ** 3)]

    def _ended(self, strategy: Segments, aim: Aim) -> Segments:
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
            phases[index] = phase._replace(other=self._changed_move(phase.other))
        elif way < 0.55:
            phases[index] = phase._replace(move=self._changed_move(phase.move))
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
            move = self._changed_move(coins.choice([phase.move, new.move]))
            new = Segment(0, move) if way < 0.8 else phase._replace(other=move, down=phase.up)
        if way < 0.3:
            return [new._replace(start=rounds - self._length(min(8 * self.root, rounds)))]
        if way < 0.65:
            later = phase._replace(start=phase.start + self._length(rounds // 2))
            return [new._replace(start=phase.start), later]
        return [new._replace(start=coins.randrange(rounds))]

    def _changed_move(self, move: LossPattern) -> LossPattern:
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
