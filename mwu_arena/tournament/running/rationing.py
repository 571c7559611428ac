"""Plays a costly learner's matches within its limit on calls.

They are played one after another in this process, so that all share what it has answered and no
worker can pass the limit. Each size gets calls in proportion to its rounds, and passes on the rest.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ...core.ladder import allowance
from ...core.players import Learner
from ...engine.meter import OutOfCalls, meter_of
from ..study import Pairing
from ..tally import Tally
from .progress import OutOfTime, Report
from .schedule import MatchProgress
from .units import Failure, Unit

_POOL_SHARE = 1 / 3  # beside `attack`, which finds more with a call than a fixed adversary does
_SPENT = Failure("skipped", "max_calls left no room for it")


class Rationing:
    """For one learner, which is `metered`, among a study's units."""

    def __init__(
        self,
        label: str,
        learner: Learner,
        units: dict[Pairing, Unit],
        matches: dict[Pairing, MatchProgress],
        store: Any,
    ) -> None:
        self.units = {
            k: replace(it, learner=learner) for k, it in units.items() if k.learner == label
        }
        self.matches, self.meter, self.store = matches, meter_of(learner), store

    def complete(self, time_limit: float | None, report: Callable[[], None]) -> Iterator[Pairing]:
        """Play, and name a match each time that a repeat of it has ended and is stored."""
        self.time_limit, self.report = time_limit, report
        sizes = sorted({(it.rounds, it.experts) for it in self.units}, reverse=True)
        while sizes:
            rounds, _ = size = sizes.pop(0)
            share = rounds / sum([rounds, *(it for it, _ in sizes)])
            with self.meter.allowing(round(share * self.meter.left)):
                yield from self._first_repeats(
                    [it for it in self.units if (it.rounds, it.experts) == size]
                )
        yield from self._further_repeats()
        for pairing, match in self.matches.items():
            if pairing in self.units and not (match.tally.repeats or match.failure):
                self._note(pairing, range(0), _SPENT)
        self.meter.lift()

    def _cost(self, pairing: Pairing) -> int:
        return self.meter.match_calls(self.units[pairing].learner, self.units[pairing].game)

    def _first_repeats(self, pairings: list[Pairing]) -> Iterator[Pairing]:
        """Adversaries that answer the learner go first, since they do more harm."""
        unplayed = [it for it in pairings if not self.matches[it].tally.repeats]
        searches = [it for it in unplayed if self.units[it].needs_plan]
        pool = [it for it in unplayed if it not in searches]
        pool.sort(key=lambda it: self.units[it].adversary.oblivious)
        with self.meter.allowing(self.meter.left * (_POOL_SHARE if searches else 1)):
            yield from filter(self._play_next, pool)
        for index, pairing in enumerate(searches):
            with self.meter.allowing(self.meter.left / (len(searches) - index)):
                if self._play_next(pairing):
                    yield pairing

    def _further_repeats(self) -> Iterator[Pairing]:
        """Each match in turn, the most harmful first, for as long as any can go on."""

        def harm(pairing: Pairing) -> float:
            tally = self.matches[pairing].tally
            slack = allowance(self.units[pairing].game) or 1.0
            return tally.regret.mean / slack if tally.repeats else float("inf")

        going = list(self.units)
        while going:
            going = list(filter(self._play_next, sorted(going, key=harm, reverse=True)))
            yield from going

    def _play_next(self, pairing: Pairing) -> bool:
        """Whether one more repeat was played. Without the calls for all of it, it may use none."""
        match = self.matches[pairing]
        if match.failure or not match.missing:
            return False
        repeat, *rest = match.missing
        unit = replace(self.units[pairing], repeats=repeat[:1], plan=match.tally.plan)
        is_affordable = self.meter.left >= self._cost(pairing)
        if unit.needs_plan and not is_affordable:
            return False
        try:
            with self.meter.allowing(self.meter.left if is_affordable else 0):
                result = unit.play(self._clock(), self.time_limit)
        except OutOfCalls:
            return False
        match.missing = [it for it in (repeat[1:], *rest) if it]
        self._note(pairing, unit.repeats, result)
        return True

    def _clock(self) -> Callable[[Report], None]:
        """The time limit is looked at between rounds."""
        started = time.monotonic()

        def on_progress(news: Report) -> None:
            nonlocal started
            self.report()
            if not (isinstance(news, int) and news):
                started = time.monotonic()
            elif self.time_limit is not None and time.monotonic() - started > self.time_limit:
                raise OutOfTime(f"a repeat passed the time limit of {self.time_limit:g} s")

        return on_progress

    def _note(self, pairing: Pairing, repeats: range, result: Tally | Failure) -> None:
        self.matches[pairing].add(result)
        if self.store:
            self.store.add(pairing, repeats, result)
            self.store.note_calls(pairing.learner, self.meter.calls)
            self.store.commit()
