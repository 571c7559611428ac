"""Finds where a learner is blind, by trying moves on copies of it in every round.

Hedge charges a fixed price: for each loss that it suffers beside a target expert, the log odds of
the target rise by its rate. A flawed learner gives some losses away, or lets the odds be lowered
cheaply: in some rounds, for some experts, outcomes or sizes of loss. So each round plays the move
with the most of

    the learner's loss - price * the target's loss - stiffness * the target's odds.

The last term holds the odds low and steady, whatever the rate is. A price of 1 aims at regret, and
one of 2 at m - 2m*. The moves are a few plain ones, those that won lately, and changes to those.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ...core.ladder import allowance
from ...core.plan import Plan
from ...engine.snapshot import Snapshot
from .lookahead import Lookahead
from .schedules import Schedule, TeamMove, Teams
from .target import Target

_LONE_EXPERTS = 16  # up to this many, each expert is a team
_PRICES = (1.0, 2.0, 20.0)  # at the last the target never loses, so a leak must lower its odds
# In sqrt(T). A tuned learner then keeps some 3% on the target, so 97% of a gift is taken.
_STIFFNESS = 10.0
_TRIAL = 3  # in sqrt(T): the odds settle in the first half, and the second shows the leak
_ENDINGS = (1.5, 6.0)  # in sqrt(T): for a tuned rate and a slow one to find the target
_MARGIN = 1e-4  # by which a move must beat those before it, so that sequences stay plain
_LOOP = 10_080  # steps that repeat in a longer match; most short periods divide it
_LOOPS = (_LOOP, 2520, 840, 120, 60, 12, 1)  # for a search that was cut short
_PATIENCE = 1.5  # times the usual work, for a learner that is slow to copy
_LIGHTEST = 1e-6  # bounds the odds, so that a learner that follows one expert is not all or nothing
_MOST_CELLS = 2**22  # experts x lanes
_LEAST_BUDGET = 0.25  # one pass costs about this share of the default work


@dataclass
class _Seeker:
    """One way through the match: for a target team, at a price."""

    target: Target
    team: int
    expert: int
    price: float
    plain: list[TeamMove]
    width: int  # how many moves of each other kind it tries
    position: Snapshot
    coins: random.Random = field(default_factory=lambda: random.Random(0))
    recent: list[TeamMove] = field(default_factory=list)
    steps: list[TeamMove] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)

    def moves(self) -> list[TeamMove]:
        parents = [*self.plain, *self.recent, *self.recent]
        changed = (self._changed(self.coins.choice(parents)) for _ in range(self.width))
        return list(dict.fromkeys([*self.plain, *self.recent, *changed]))

    def play(self, move: TeamMove, gain: float) -> None:
        self.steps.append(move)
        self.gains.append(gain)
        if move not in self.plain:
            self.recent = list(dict.fromkeys([move, *self.recent]))[: self.width]

    @property
    def leak(self) -> float:
        """The mean gain of a step, once the odds have settled."""
        return float(np.mean(self.gains[len(self.gains) // 2 :]))

    def _changed(self, move: TeamMove) -> TeamMove:
        coins, game, losses = self.coins, self.target.game, list(move.losses)
        low, high, way = min(losses), max(losses), coins.random()
        if game.name == "advice" and way < 0.2:
            return move._replace(outcome=coins.randrange(game.symbols))
        if game.symbols > 2 and way < 0.3:
            return move._replace(scattered=not move.scattered)
        if self.target.grid != 1 and way < 0.6:
            return move._replace(losses=self._resized(losses))
        low, high = (low, high) if low < high else (0.0, 1.0)
        if way > 0.9:
            share = coins.random()
            losses = [high if coins.random() < share else low for _ in losses]
        else:
            for team in coins.choices(range(len(losses)), k=coins.choice([1, 1, 2])):
                losses[team] = low if losses[team] > low else high
        return move._replace(losses=tuple(losses))

    def _resized(self, losses: list[float]) -> tuple[float, ...]:
        """With one level of loss moved, with all shifted, or with two new levels."""
        coins, way = self.coins, self.coins.random()
        step = coins.choice([-1, 1]) * 2 ** -coins.uniform(0, 9)  # each order of magnitude alike
        if way < 0.5:
            level = coins.choice(losses)
            moved = [it + step if it == level else it for it in losses]
        elif way < 0.6:
            team = coins.randrange(len(losses))
            moved = [it + step if index == team else it for index, it in enumerate(losses)]
        elif way < 0.75:
            moved = [it + step for it in losses]
        else:
            own, level = losses[self.team], coins.random()
            moved = [level if it == own else level + step for it in losses]
        grid = self.target.grid or 1024  # sums of such fractions are exact
        return tuple(round(min(max(it, 0.0), 1.0) * grid) / grid for it in moved)


def leaks(target: Target) -> Iterator[Plan]:
    game = target.game
    if target.is_noisy or game.experts == 1 or target.budget < _LEAST_BUDGET:
        return  # with coins, a copy would show leaks that are only its luck
    # A longer stride shows what a learner takes in late, by batches or after a delay.
    longer = max(math.isqrt(game.horizon) // 4, 4 * (game.delay + 1))
    strides = [longer] if game.delay else [1, longer]
    if not target.has_cheap_lanes and target.budget < 2:
        strides = strides[:1]
    for stride in (it for it in strides if it < game.horizon):
        yield from _with_stride(target, stride)


def _teams(experts: int) -> Teams:
    """Among many experts, a few at each end and in the middle move alone."""
    if experts <= _LONE_EXPERTS:
        return Teams((1,) * experts)
    ends = sorted({*range(7), experts // 2, experts // 2 + 1, *range(experts - 3, experts + 1)})
    return Teams(tuple(end - start for start, end in pairwise(ends)))


def _plain_moves(target: Target, teams: int, team: int) -> list[TeamMove]:
    """Only the target is right, nobody loses, and only the target loses."""
    others = tuple(float(it != team) for it in range(teams))
    kinds = [others, (0.0,) * teams, tuple(1 - it for it in others)]
    outcomes = range(2 if target.game.name == "advice" else 1)
    moves = [TeamMove(losses, outcome) for losses in kinds for outcome in outcomes]
    if target.game.symbols > 2:
        moves += [TeamMove(others, target.game.symbols - 1), TeamMove(others, scattered=True)]
    return moves


def _with_stride(target: Target, stride: int) -> Iterator[Plan]:
    game, teams = target.game, _teams(target.game.experts)
    count, width = len(teams.sizes), 4 if target.has_cheap_lanes else 2
    firsts = np.cumsum([0, *teams.sizes]).tolist()
    by_interest = dict.fromkeys([0, count - 1, 1, count // 2, *range(count)])
    lone = [team for team in by_interest if teams.sizes[team] == 1]
    moves = len(_plain_moves(target, count, 0)) + 2 * width
    most = _MOST_CELLS // (game.experts * moves * len(_PRICES))
    lone = lone[: most if target.has_cheap_lanes else min(most, 4)]
    if not lone:
        return
    lookahead = Lookahead(target, teams, len(lone) * len(_PRICES) * moves)
    seekers = [
        _Seeker(
            target,
            team,
            firsts[team],
            price,
            _plain_moves(target, count, team),
            width,
            lookahead.start,
        )
        for price in _PRICES
        for team in lone
    ]
    steps, root = -(-game.horizon // stride), math.sqrt(game.horizon)
    trial = min(max(math.ceil(_TRIAL * root / stride), 40), steps, _LOOP)
    _advance(lookahead, seekers, trial, stride, math.inf)
    seekers = _most_promising(seekers, stride)
    left = min(steps, 2 * _LOOP) - trial
    _advance(lookahead, seekers, left, stride, _PATIENCE * left)
    for seeker in seekers:
        loop = next(it for it in _LOOPS if it <= max(len(seeker.steps) // 2, 1))
        schedule = Schedule.of(teams, seeker.steps, target.losses, stride, loop)
        for length in _ENDINGS:
            ended = schedule.ending_with(seeker.plain[0], math.ceil(length * root), game.horizon)
            yield Plan(ended, ended.in_words(game.horizon))


def _most_promising(seekers: list[_Seeker], stride: int) -> list[_Seeker]:
    """The best for regret, and the best at a higher price if that has shown a leak."""
    target = seekers[0].target
    for_regret, *for_verdict = (
        max((it for it in seekers if it.price == price), key=lambda it: round(it.leak, 3))
        for price in _PRICES
    )
    least = allowance(target.game) / 2 * stride / target.game.horizon
    leaking = sorted((it for it in for_verdict if it.leak > least), key=lambda it: -it.leak)
    if target.has_cheap_lanes:  # a flaw may also show only later
        return [for_regret, *(leaking or for_verdict[:1])]
    return [for_regret, *leaking[:1]]


def _advance(
    lookahead: Lookahead, seekers: list[_Seeker], steps: int, stride: int, work: float
) -> None:
    """Play some steps, or as many as the work of so many ordinary ones allows."""
    stiffness = _STIFFNESS * math.sqrt(lookahead.target.game.horizon)
    positions = Snapshot.joined([it.position for it in seekers])
    for _ in range(steps):
        options = [seeker.moves() for seeker in seekers]
        owners = [index for index, own in enumerate(options) for _ in own]
        moves = [move for own in options for move in own]
        paid = lookahead.play(positions[np.array(owners)], moves, stride).tolist()
        trusts = lookahead.trust([seekers[it].expert for it in owners]).tolist()
        lane, winners = 0, []
        for seeker, own in zip(seekers, options, strict=True):
            top = -math.inf
            for move in own:
                gain = paid[lane] - seeker.price * stride * move.losses[seeker.team]
                score = gain - stiffness * trusts[lane] / max(1 - trusts[lane], _LIGHTEST)
                if score > top + _MARGIN:
                    top, chosen = score, (lane, gain)
                lane += 1
            winners.append(chosen[0])
            seeker.play(moves[chosen[0]], chosen[1])
        positions = lookahead.positions(winners)
        if (work := work - lookahead.lane_cost()) < 0:
            break
    for index, seeker in enumerate(seekers):
        seeker.position = positions[np.array([index])]
