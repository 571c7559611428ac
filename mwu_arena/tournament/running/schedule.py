"""Shares a study's missing repeats out among workers, and gathers what they return."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ...core.comparators import comparators
from ...engine.seats.stopwatch import warn_of_a_wait
from ...errors import CannotPlay, InputError
from ..study import Entrants, Pairing, Study
from ..tally import Tally
from .progress import Report, Searched, Slow
from .units import Failure, Unit

Progress = Callable[[float, float], None]
_SEARCH_MATCHES = 200  # about what a search takes as long as
_NEARLY = 0.99


@dataclass
class MatchProgress:
    """How far one match has come."""

    tally: Tally = field(default_factory=Tally)
    missing: list[range] = field(default_factory=list)
    failure: Failure | None = None

    def add(self, result: Tally | Failure) -> None:
        if isinstance(result, Tally):
            self.tally += result
        else:
            self.failure = self.failure or result


@dataclass
class _Task:
    pairing: Pairing
    repeats: range
    search: int = 0  # what the search before it counts for, in rounds
    searched: float = 0.0  # the share of that
    played: int = 0  # rounds, over all its repeats
    slow: Slow | None = None

    @property
    def work(self) -> int:
        return self.search + self.pairing.rounds * len(self.repeats)

    @property
    def done(self) -> float:
        """It stays short of its work until it has ended, since it may still check its play."""
        return min(self.searched * self.search + self.played, _NEARLY * self.work)

    def on_progress(self, report: Report) -> None:
        if isinstance(report, Searched):
            self.searched = max(self.searched, report.share)
        elif isinstance(report, Slow):
            self.slow = report
        else:
            self.played += report


def whole_units(study: Study, entrants: Entrants) -> dict[Pairing, Unit | Failure]:
    """Each match as one unit, or why the players' traits rule it out."""
    units: dict[Pairing, Unit | Failure] = {}
    measures = tuple(comparators(study.measures))
    for pairing in study.pairings():
        seats = [("learner", pairing.learner), ("adversary", pairing.adversary)]
        learner, adversary = (entrants[seat].player for seat in seats)
        game = study.game_of(pairing.experts, pairing.rounds)
        units[pairing] = Unit(
            game, learner, adversary, study.seed, range(study.repeats), None, measures
        )
        for role, label in seats:
            try:
                entrants[role, label].player.admit(adversary.shape(game))
            except CannotPlay as error:
                units[pairing] = Failure("skipped", f"{role} {label}: {error}")
            except InputError as error:
                raise InputError(f"{role} {label}: {error}") from None
    return units


class Schedule:
    """Keeps the workers busy until every match is complete or has failed."""

    def __init__(
        self,
        units: dict[Pairing, Unit],
        matches: dict[Pairing, MatchProgress],
        workers: Any,
        store: Any,
    ) -> None:
        self.units, self.matches, self.workers, self.store = units, matches, workers, store
        self.running: dict[Future[Tally | Failure], _Task] = {}
        self.finished = 0
        self._slow: set[str] = set()  # the learners that have been announced
        tasks = {pairing: self._tasks(pairing) for pairing in units}
        # A plan is made by a match's first unit, early since it takes long. The other units wait.
        self.waiting = {it: tasks.pop(it) for it in units if self._unit(it).needs_plan}
        early, all_tasks = dict.fromkeys([*self._debuts(), *self.waiting]), tasks | self.waiting
        self.queue = deque([*(islice(all_tasks[it], 1) for it in early), *tasks.values()])

    def _debuts(self) -> list[Pairing]:
        """A match for each plug-in, to be begun before all else, so that a fault shows early."""
        first: dict[int, Pairing] = {}
        unplayed = [it for it in self.units if self.matches[it].missing]
        for pairing in sorted(unplayed, key=lambda it: (self._unit(it).needs_plan, it.rounds)):
            for player in self.units[pairing].plug_ins:
                first.setdefault(id(player), pairing)
        return list(dict.fromkeys(first.values()))

    def _tasks(self, pairing: Pairing) -> Iterator[_Task]:
        shares, match = math.ceil(self.workers.count / len(self.units)), self.matches[pairing]
        for gap in match.missing:
            size = replace(self.units[pairing], repeats=gap).portion(shares)
            for start in range(0, len(gap), size):
                if match.failure is None:
                    yield _Task(pairing, gap[start : start + size])

    def _next_tasks(self) -> Iterator[_Task]:
        while self.queue:
            if task := next(self.queue[0], None):
                yield task
            else:
                self.queue.popleft()

    def _unit(self, pairing: Pairing) -> Unit:
        return replace(self.units[pairing], plan=self.matches[pairing].tally.plan)

    def complete(self, progress: Progress | None) -> Iterator[Pairing]:
        """Play, and name a match each time that one of its units has ended and is stored."""
        gaps = ((it, gap) for it in self.units for gap in self.matches[it].missing)
        total = sum(pairing.rounds * len(gap) for pairing, gap in gaps)
        total += sum(_SEARCH_MATCHES * it.rounds for it in self.waiting if self.matches[it].missing)
        try:
            while True:
                room = max(2 * self.workers.count - len(self.running), 0)
                for task in islice(self._next_tasks(), room):
                    unit = replace(self._unit(task.pairing), repeats=task.repeats)
                    if task.pairing in self.waiting:
                        task.search = _SEARCH_MATCHES * task.pairing.rounds
                    self.running[self.workers.submit(unit, task.on_progress)] = task
                if not self.running:
                    return
                wait(self.running, timeout=0.1, return_when=FIRST_COMPLETED)
                self._announce_slow_learners()
                yield from self._gather()
                if progress:
                    progress(self.finished + sum(it.done for it in self.running.values()), total)
        except KeyboardInterrupt:
            self._gather()
            raise

    def _announce_slow_learners(self) -> None:
        for task in self.running.values():
            if task.slow and (label := task.pairing.learner) not in self._slow:
                self._slow.add(label)
                calls = [
                    self._unit(it).calls_for(sum(map(len, self.matches[it].missing)))
                    for it in self.units
                    if it.learner == label
                ]
                at_once = max(sum(calls) / self.workers.count, *calls)
                warn_of_a_wait(label, task.slow.seconds, sum(calls), at_once)

    def _gather(self) -> list[Pairing]:
        ended = []
        for future in [future for future in self.running if future.done()]:
            task = self.running.pop(future)
            ended.append(task.pairing)
            match, result = self.matches[task.pairing], self.workers.result(future)
            self.finished += task.work
            match.add(result)
            if isinstance(result, Failure):
                result = match.failure
            if task.pairing in self.waiting:
                self.queue.append(self.waiting.pop(task.pairing))
            if self.store:
                self.store.add(task.pairing, task.repeats, result)
        if self.store:
            self.store.commit()
        return ended
