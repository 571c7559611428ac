"""What a unit reports while it runs, and the time limit on an adversary's search."""

import time
from collections.abc import Callable
from typing import NamedTuple

_QUIET_SECONDS = 0.05  # between two reports, which may go to another process
# A search reports many times a second. A longer silence is the compiler's, and does not count.
_LONGEST_COUNTED = 0.25


class Searched(NamedTuple):
    """The share that is done of the search before a match."""

    share: float


class Slow(NamedTuple):
    """What a round of a learner that has proved slow takes."""

    seconds: float


Report = int | Searched | Slow  # a number is the rounds played since the last
OnProgress = Callable[[Report], None]


class OutOfTime(BaseException):
    """No method of search may take it for a learner's fault and go on."""


class SearchClock:
    """Passes a search's progress on, and ends a search that takes longer than the limit."""

    def __init__(self, on_progress: OnProgress, limit: float | None) -> None:
        self._on_progress, self._limit = on_progress, limit
        self._seconds, self._last, self._reported = 0.0, time.monotonic(), -1.0

    def __call__(self, share: float) -> None:
        now = time.monotonic()
        self._seconds, self._last = self._seconds + min(now - self._last, _LONGEST_COUNTED), now
        if self._limit is not None and self._seconds > self._limit:
            raise OutOfTime(out_of_time(self._limit))
        if self._seconds - self._reported > _QUIET_SECONDS:
            self._reported = self._seconds
            self._on_progress(Searched(share))


def out_of_time(limit: float) -> str:
    return (
        f"attack's search passed the time limit of {limit:g} s; raise it, or lower attack's budget"
    )
