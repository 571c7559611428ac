"""Plays many strategies against one learner. Common openings are played once, and a strategy that
cannot catch up with the best is dropped."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from ...compiled.program import Step, Value
from ...core.ladder import allowance, place
from ...core.players import Floats
from ...core.state import State
from ...engine.arena import Arena
from ...engine.batch import Pace
from ...engine.measures import Measure
from ...engine.record import Record
from ...engine.seats import cost_of, is_compiled
from ...engine.snapshot import Snapshot, Snapshots
from ...kernels import Number, helper, simd, where
from .segments import NOBODY_LOSES, Phased, Segment, Segments, encoded
from .target import Target


class Aim(IntEnum):
    """What a strategy aims at."""

    VERDICT = 0  # the highest rung, and then regret
    REGRET = 1
    EXCESS = 2  # m - 2m*, with m* over B


SEED = 2**64  # no tournament that judges a strategy has these coins
_MOST_LAPS = 24  # a hopeless strategy is dropped after one or two, at 4% of a match each
_LAP_LOSSES, _LAP_ROUNDS = 8000, 20  # in kernels and in Python, as long as a snapshot takes
_MOST_CELLS = 2**15  # experts x lanes, so that a field stays in the cache
_SHORTEST_LAP = 8  # with very many experts, a snapshot takes as long as several rounds
_NEAR = 0.9  # of the record, which a strategy must be heading for
# The rounds that a strategy may play against coins, in Python and where lanes are cheap.
_NOISY_ROUNDS, _CHEAP_NOISY_ROUNDS, _MOST_REPEATS = 400, 3200, 32
_MOST_BYTES = 2**28  # of snapshots kept
_encoded = lru_cache(4096)(encoded)
_place = helper(place)


class Peaks(NamedTuple):
    """For each aim, a strategy's highest score and the round in which it had that."""

    scores: list[float]
    rounds: list[float]


@helper
def _scores(best: Number, regret: Number, slack: Number, rounds: int) -> tuple[Number, ...]:
    """One for each Aim. A rung is worth more than any regret."""
    excess = regret - best
    verdict = 4.0 * rounds * _place(best, regret, excess, slack) + regret
    return verdict, regret, where(best > slack, excess, -4.0 * rounds)


@simd
def _note_peaks(game: State, peaks: Any) -> None:
    scores = _scores(game.best, game.regret, peaks.slack, game.rounds)
    for aim in range(3):
        higher = (scores[aim] > peaks.scores[aim]) & (game.round >= peaks.earliest)
        peaks.scores[aim] = where(higher, scores[aim], peaks.scores[aim])
        peaks.rounds[aim] = where(higher, game.round, peaks.rounds[aim])


class _Peaks(Measure):
    """Each aim's highest score so far, and its round. Rounds with no loss would keep it."""

    after_tally = True

    def steps(self, truth: Record) -> list[Step]:
        game, slot = truth.game, truth.memory.slot
        self.scores, self.rounds = slot(-np.inf, len(Aim)), slot(rows=len(Aim))
        self.earliest = slot()
        fields: dict[str, Value] = dict(vars(self))
        fields["slack"] = slot(allowance(game))
        return [Step(_note_peaks, [truth.fields, fields])]


@dataclass
class Checkpoint:
    """A strategy's matches at the end of a lap."""

    snapshots: list[Snapshot]  # of the whole batch that they were played in
    first_lane: int
    regrets: Floats  # to each expert
    loss: float
    peaks: Peaks


class StrategyEvaluator:
    """`results` has each strategy's scores, and `work` counts the rounds played.

    Against a learner with coins each strategy plays several matches, as far as the budget allows.
    """

    def __init__(self, target: Target, coins_seen: bool) -> None:
        learner, game, self._count = target.learner, target.game, target.count
        adversary, self._peaks = Phased((Segment(0, NOBODY_LOSES),), target.losses), _Peaks()
        cost = cost_of(learner)
        lanes = min(max(_MOST_CELLS // (game.experts * (game.delay + 1)), 1), cost.lanes)
        self.arena = arena = Arena(
            game, learner, adversary, lanes, measures=[self._peaks], can_start_again=not coins_seen
        )
        self._program, self._pace = arena.program(), Pace()
        self.generation = min(lanes, cost.candidates)
        self.is_noisy = coins_seen or arena.learner.profile.may_be_random or game.sight == "draw"
        self.is_noisy |= game.is_bandit and not learner.deterministic
        self.repeats = _repeats(target, lanes) if self.is_noisy else 1
        arena.reset([SEED], np.arange(lanes) % self.repeats)
        self._peaks.earliest.values[:] = game.horizon if self.is_noisy else 0  # a peak is luck
        self._phases = arena.adversary.slots["phases"]
        slots = [slot for slot in arena.memory.slots if slot is not self._phases]
        learner_seat, *others = arena.round.learners
        self._snapshots = [Snapshots(slots, learner_seat.plain_copies)]
        self._snapshots += [Snapshots([arena.truth["round"]], it.plain_copies) for it in others]
        # A lap must outlast the bookkeeping between two laps.
        shortest = _LAP_LOSSES // (game.experts + 2) if is_compiled(learner) else _LAP_ROUNDS
        laps = min(game.horizon // max(shortest, _SHORTEST_LAP) + 1, _MOST_LAPS)
        self._ends = sorted({-(-game.horizon * lap // laps) for lap in range(laps + 1)})
        self._start = self._saved(1)[0]
        self._kept: dict[tuple[int, Segments], Checkpoint] = {}
        self._spare_bytes = _MOST_BYTES
        self._at_once = max(_MOST_BYTES // self._start.snapshots[0].numbers.nbytes, 1)
        self.results: dict[Segments, Peaks] = {}
        self.best, self.work = [-np.inf] * len(Aim), 0

    def _saved(self, count: int) -> list[Checkpoint]:
        arena, peaks, lanes = self.arena, self._peaks, count * self.repeats
        snapshots = [it.save(slice(lanes)) for it in self._snapshots]

        def means(values: Floats) -> Floats:
            by_strategy = values[..., :lanes].reshape(-1, count, self.repeats)
            return np.asarray(by_strategy.mean(axis=-1).T)

        regrets, losses = means(arena["loss"] - arena["totals"]), means(arena["loss"])[:, 0]
        scores, rounds = means(peaks.scores.values).tolist(), means(peaks.rounds.values).tolist()
        if self.repeats > 1:  # a verdict is on the means, and no mean of verdicts
            for own, best in zip(scores, means(arena["best"])[:, 0], strict=True):
                if np.isfinite(regret := own[Aim.REGRET]):
                    own[:] = _scores(best, regret, allowance(arena.game), arena.game.horizon)
        return [
            Checkpoint(
                snapshots, i * self.repeats, regrets[i], losses[i], Peaks(scores[i], rounds[i])
            )
            for i in range(count)
        ]

    def run(self, strategies: Iterable[Segments], to_the_end: bool = False) -> None:
        """Play the strategies that are new, and add them to `results`."""
        new = [it for it in dict.fromkeys(strategies) if it not in self.results]
        for first in range(0, len(new), self._at_once):
            self._run(new[first : first + self._at_once], to_the_end)

    def _run(self, strategies: list[Segments], to_the_end: bool) -> None:
        running = dict.fromkeys(strategies, self._start)
        pasts = {it: [(self._start.regrets, 0.0)] for it in strategies}
        for start, end in pairwise(self._ends):
            openings = {it: tuple(phase for phase in it if phase.start < end) for it in running}
            laps = {it: self._kept.get((end, it)) for it in openings.values()}
            new = {opening: running[it] for it, opening in openings.items() if not laps[opening]}
            laps |= self._play(new, start, end)
            for strategy, opening in openings.items():
                running[strategy] = lap = cast(Checkpoint, laps[opening])
                self.results[strategy] = lap.peaks
                pasts[strategy].append((lap.regrets, lap.loss))
            if not to_the_end:
                running = {k: it for k, it in running.items() if self._may_beat_best(k, pasts[k])}

    def _play(
        self, origins: dict[Segments, Checkpoint], start: int, end: int
    ) -> dict[Segments, Checkpoint]:
        arena, pending, repeats = self.arena, list(origins), self.repeats
        played: dict[Segments, Checkpoint] = {}
        for first in range(0, len(pending), arena.lanes // repeats):
            batch = pending[first : first + arena.lanes // repeats]
            lanes = len(batch) * repeats
            for part, snapshots in enumerate(self._snapshots):
                sources = [
                    (origins[it].snapshots[part], origins[it].first_lane + repeat)
                    for it in batch
                    for repeat in range(repeats)
                ]
                snapshots.load(Snapshot.gathered(sources))
            self._phases.values[:, :lanes] = np.repeat([*map(_encoded, batch)], repeats, axis=0).T
            arena["round"][lanes:] = arena.game.horizon  # the spare lanes sit out
            with arena.seeded(SEED, start):
                for rounds in self._pace.run(self._program, end - start):
                    self._count(rounds * lanes)
            self.work += (end - start) * len(batch)
            laps = self._saved(len(batch))
            played |= zip(batch, laps, strict=True)
            self.best = np.max([self.best, *(it.peaks.scores for it in laps)], axis=0).tolist()
            self._spare_bytes -= laps[0].snapshots[0].numbers.nbytes
        if self._spare_bytes > 0:
            self._kept |= {(end, opening): lap for opening, lap in played.items()}
        return played

    def _may_beat_best(self, strategy: Segments, past: list[tuple[Floats, float]]) -> bool:
        """Whether it would set a record if it went on as in its latest laps."""
        last, ends, now, game = strategy[-1], self._ends, len(past) - 1, self.arena.game
        since = bisect_right(ends, ends[now] - 2 * (last.up + last.down)) - 1
        if since < 0 or ends[since] < last.start:
            return True
        pace = (ends[-1] - ends[now]) / (ends[now] - ends[since])
        (regrets, loss), (earlier_regrets, earlier_loss) = past[now], past[since]
        regret = float((regrets * (1 + pace) - earlier_regrets * pace).max())
        best = loss * (1 + pace) - earlier_loss * pace - regret
        verdict = _scores(best, regret, allowance(game), game.horizon)[Aim.VERDICT]
        has_a_higher_rung = verdict > self.best[Aim.VERDICT] + 2 * game.horizon
        return bool(regret > _NEAR * self.best[Aim.REGRET] or has_a_higher_rung)


def _repeats(target: Target, lanes: int) -> int:
    """In a short game, luck is as large as the differences between strategies."""
    rounds = _CHEAP_NOISY_ROUNDS if target.has_cheap_lanes else _NOISY_ROUNDS
    return min(max(rounds // target.game.horizon, 1), lanes, _MOST_REPEATS)
