"""Times a learner's first moves, so that a long wait can be announced early."""

import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ...errors import SlowLearnerWarning
from ...output.text import visible

_SLOW_SECONDS = 3e-4  # for a round; plain NumPy takes a tenth of it
# The median of so many calls is free of a model's loading. Very slow ones need fewer.
_CALLS, _FEWEST_CALLS, _ENOUGH_SECONDS = 9, 3, 2.0
_LONG_WAIT = 30  # seconds; a shorter one needs no notice
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))

Move = Callable[[], None]


class _Stopwatch:
    def __init__(self, on_slow: Callable[[float], object]) -> None:
        self.on_slow, self.is_done = on_slow, False
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def note(self, move: str, seconds: float) -> None:
        own = self.seconds[move]
        own.append(seconds)
        if len(own) >= (_FEWEST_CALLS if sum(own) > _ENOUGH_SECONDS else _CALLS):
            self.is_done = True
            if (a_round := sum(map(statistics.median, self.seconds.values()))) > _SLOW_SECONDS:
                self.on_slow(a_round)


_running: ContextVar[_Stopwatch | None] = ContextVar("stopwatch", default=None)


@contextmanager
def timing(on_slow: Callable[[float], object]) -> Iterator[None]:
    """If a learner in this block proves slow, `on_slow` is told its seconds a round, once."""
    token = _running.set(_Stopwatch(on_slow))
    try:
        yield
    finally:
        _running.reset(token)


def timed(name: str, move: Move, matches: Callable[[], int]) -> Move:
    """A learner's move, which is made in as many `matches` as are under way."""
    watch = _running.get()
    if watch is None or watch.is_done:
        return move

    def with_a_watch() -> None:
        if watch.is_done:
            return move()
        start = time.perf_counter()
        move()
        if count := matches():
            watch.note(name, (time.perf_counter() - start) / count)
        return None

    return with_a_watch


def warn_of_a_wait(label: str, seconds: float, calls: float, in_a_row: float) -> None:
    """For a learner whose round takes `seconds`. No workers can share the calls `in_a_row`."""
    if (wait := seconds * in_a_row) < _LONG_WAIT:
        return
    unit, size = next(it for it in _UNITS if wait >= 2 * it[1])
    notice = (
        f"{label} takes {1000 * seconds:,.1f} ms a round and may be asked some "
        f"{float(f'{calls:.2g}'):,.0f} times, so this will take about {wait / size:.0f} {unit}; "
        "to limit that, stop and give --max-calls N (max_calls in Python)"
    )
    warnings.warn(visible(notice), SlowLearnerWarning, stacklevel=2)
