"""Plays many strategies against one learner. Common openings are played once, and a strategy that
cannot catch up with the best is dropped."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, cast

import numpy as np

from ...compiled.program import Step, Value
from ...core.game import Game
from ...core.ladder import allowance, place
from ...core.players import Floats, Learner
from ...core.state import State
from ...engine.arena import Arena
from ...engine.batch import Pace
from ...engine.measures import Measure
from ...engine.record import Record
from ...engine.seats import cost_of, has_kernels
from ...engine.snapshot import Snapshot, Snapshots
from ...kernels import helper, simd, where
from .segments import NOBODY_LOSES, Phased, Segment, Segments, encoded


class Aim(IntEnum):
    """What a strategy aims at."""

    VERDICT = 0  # the highest rung, and then regret
    REGRET = 1
    EXCESS = 2  # m - 2m*, with m* over B


SEED = 2**64  # no tournament that judges a strategy has these coins
_MOST_LAPS = 24  # a hopeless strategy is dropped after one or two, at 4% of a match each
_LAP_LOSSES, _LAP_ROUNDS = 8000, 20  # in kernels and in Python, as long as a snapshot takes
_MOST_CELLS = 2**15  # experts x lanes, so that a field stays in the cache
_MOST_BYTES = 2**28  # of snapshots kept
_encoded = lru_cache(4096)(encoded)
_place = helper(place)


@simd
def _note_peaks(game: State, peaks: Any) -> None:
    slack, excess = peaks.slack, game.regret - game.best
    rung = _place(game.best, game.regret, excess, slack)
    scores = (
        4.0 * game.rounds * rung + game.regret,
        game.regret,
        where(game.best > slack, excess, -4.0 * game.rounds),
    )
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
    """A match at the end of a lap."""

    snapshots: list[Snapshot]  # of the whole batch that it was played in
    lane: int
    regrets: Floats  # to each expert
    scores: list[float]
    rounds: list[float]  # when they were reached


class StrategyEvaluator:
    """`results` has each strategy's scores, and `work` counts the rounds played."""

    def __init__(
        self,
        learner: Learner,
        game: Game,
        losses: str,
        on_progress: Callable[[int], None],
        coins_seen: bool = False,
    ) -> None:
        adversary, self._peaks = Phased((Segment(0, NOBODY_LOSES),), losses), _Peaks()
        cost = cost_of(learner)
        lanes = min(max(_MOST_CELLS // (game.experts * (game.delay + 1)), 1), cost.lanes)
        self.arena = arena = Arena(
            game, learner, adversary, lanes, measures=[self._peaks], can_start_again=not coins_seen
        )
        self._program, self._pace, self._on_progress = arena.program(), Pace(), on_progress
        arena.reset([SEED], 0)
        self.generation = min(lanes, cost.candidates)
        self.is_noisy = coins_seen or arena.learner.profile.may_be_random or game.sight == "draw"
        self.is_noisy |= game.is_bandit and not learner.deterministic
        self._peaks.earliest.values[:] = game.horizon if self.is_noisy else 0  # a peak is luck
        self._phases = arena.adversary.slots["phases"]
        slots = [slot for slot in arena.memory.slots if slot is not self._phases]
        learner_seat, *others = arena.round.learners
        self._snapshots = [Snapshots(slots, learner_seat.plain_copies)]
        self._snapshots += [Snapshots([arena.truth["round"]], it.plain_copies) for it in others]
        # A lap must outlast the bookkeeping between two laps.
        shortest = _LAP_LOSSES // (game.experts + 2) if has_kernels(learner) else _LAP_ROUNDS
        laps = min(game.horizon // max(shortest, 1) + 1, _MOST_LAPS)
        self._ends = sorted({-(-game.horizon * lap // laps) for lap in range(laps + 1)})
        self._kept: dict[tuple[int, Segments], Checkpoint] = {(0, ()): self._saved(1)[0]}
        self._spare_bytes = _MOST_BYTES
        self.results: dict[Segments, Checkpoint] = {}
        self.best, self.work = [-np.inf] * len(Aim), 0

    def _saved(self, count: int) -> list[Checkpoint]:
        arena, peaks = self.arena, self._peaks
        snapshots = [it.save(slice(count)) for it in self._snapshots]
        regrets = (arena["loss"] - arena["totals"]).T
        scores, rounds = peaks.scores.values.T.tolist(), peaks.rounds.values.T.tolist()
        return [Checkpoint(snapshots, i, regrets[i], scores[i], rounds[i]) for i in range(count)]

    def run(self, strategies: Iterable[Segments], to_the_end: bool = False) -> None:
        """Play the strategies that are new, and add them to `results`."""
        running = {it: [self._kept[0, ()]] for it in strategies if it not in self.results}
        for start, end in zip(self._ends, self._ends[1:], strict=False):
            openings = {it: tuple(phase for phase in it if phase.start < end) for it in running}
            laps = {it: self._kept.get((end, it)) for it in openings.values()}
            new = {
                opening: running[it][-1] for it, opening in openings.items() if not laps[opening]
            }
            laps |= self._play(new, start, end)
            for strategy, opening in openings.items():
                self.results[strategy] = lap = cast(Checkpoint, laps[opening])
                running[strategy].append(lap)
            if not to_the_end:
                running = {
                    it: past for it, past in running.items() if self._may_beat_best(it, past)
                }

    def _play(
        self, origins: dict[Segments, Checkpoint], start: int, end: int
    ) -> dict[Segments, Checkpoint]:
        arena, pending = self.arena, list(origins)
        played: dict[Segments, Checkpoint] = {}
        for first in range(0, len(pending), arena.lanes):
            batch = pending[first : first + arena.lanes]
            for part, snapshots in enumerate(self._snapshots):
                sources = [(origins[it].snapshots[part], origins[it].lane) for it in batch]
                snapshots.load(Snapshot.gathered(sources))
            self._phases.values[:, : len(batch)] = np.transpose([_encoded(it) for it in batch])
            arena["round"][len(batch) :] = arena.game.horizon  # the spare lanes sit out
            with arena.seeded(SEED, start):
                for rounds in self._pace.run(self._program, end - start):
                    self._on_progress(rounds * len(batch))
            self.work += (end - start) * len(batch)
            laps = self._saved(len(batch))
            played |= zip(batch, laps, strict=True)
            self.best = np.max([self.best, *(it.scores for it in laps)], axis=0).tolist()
            self._spare_bytes -= laps[0].snapshots[0].numbers.nbytes
        if self._spare_bytes > 0:
            self._kept |= {(end, opening): lap for opening, lap in played.items()}
        return played

    def _may_beat_best(self, strategy: Segments, past: list[Checkpoint]) -> bool:
        """Whether it would set a record if it went on as in its latest laps."""
        last, ends, now = strategy[-1], self._ends, len(past) - 1
        since = bisect_right(ends, ends[now] - 2 * (last.up + last.down)) - 1
        if since < 0 or ends[since] < last.start:
            return True
        pace = (ends[-1] - ends[now]) / (ends[now] - ends[since])
        regret = past[now].regrets * (1 + pace) - past[since].regrets * pace
        return bool(regret.max() > 0.9 * self.best[Aim.REGRET])
