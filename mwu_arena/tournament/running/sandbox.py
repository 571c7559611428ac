"""A process for plug-ins, so that one that exits, crashes or hangs fails only its own matches.

It is no defence against hostile code. The two sides exchange pickles over the child's standard
input and output: units go in; reports of progress, and then a result, come out.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import partial
from typing import IO, Any

from ..tally import Tally
from .pickling import PickledUnit
from .progress import OnProgress, Searched, Slow, out_of_time
from .units import Failure

_SET_UP_SECONDS = 30  # allowed on top of the time limit, for imports and compiling
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def _forward(stream: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """Pass on each message, and then None when the other side is gone."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), stream:
        while True:
            inbox.put(pickle.load(stream))
    inbox.put(None)


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


class Sandbox:
    """One child process, started when it is first needed and again after it dies."""

    def __init__(self) -> None:
        self._process: Any = None

    def play(
        self, pickled: PickledUnit, time_limit: float | None, on_progress: OnProgress
    ) -> Tally | Failure:
        """Play a unit. `time_limit` is in seconds for each repeat."""
        try:
            return self._watch(pickled, time_limit, on_progress)
        except BaseException:
            self.close()
            raise

    def _watch(
        self, pickled: PickledUnit, limit: float | None, on_progress: OnProgress
    ) -> Tally | Failure:
        rounds = pickled.game.horizon
        if self._process is None:
            self._start()
        with suppress(BrokenPipeError):  # its death shows in the inbox
            _send(self._process.stdin, (pickled, limit))
        since, played, repeats = time.monotonic() + _SET_UP_SECONDS, 0, -1
        searching = False
        while True:
            try:
                message = self._inbox.get(timeout=0.1)
            except queue.Empty:
                message = 0
            else:
                if message is None:
                    return Failure("failed", f"its process ended with status {self.close()}")
                if isinstance(message, Slow):
                    pass
                elif searching := isinstance(message, Searched):  # which keeps its own time
                    since = time.monotonic() + _SET_UP_SECONDS
                elif not isinstance(message, int):
                    return message  # type: ignore[no-any-return]
                elif (played := played + message) // rounds > repeats:
                    since, repeats = time.monotonic(), played // rounds
            on_progress(message)
            if limit is not None and time.monotonic() - since > limit:
                self.close()
                if searching:
                    return Failure("failed", out_of_time(limit))
                return Failure("failed", f"a repeat passed the time limit of {limit:g} s")

    def _start(self) -> None:
        # Its own session keeps Ctrl-C from it; it ends when its input closes.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            # The workers fill the cores, so a library's own threads would only fight each other.
            env={"OMP_NUM_THREADS": "1", **os.environ},
        )
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = (self._process.stdout, self._inbox)
        threading.Thread(target=_forward, args=pipe, daemon=True).start()

    def close(self) -> int | None:
        """End the process, and give its exit status."""
        process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(BrokenPipeError):
            process.stdin.close()
        return int(process.wait())


def serve() -> None:
    """The child's side."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a plug-in prints goes to stderr
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        _forward(requests, inbox)
        os._exit(0)  # even if a plug-in is stuck in a loop

    threading.Thread(target=listen, daemon=True).start()
    while (request := inbox.get()) is not None:
        pickled, limit = request
        try:
            result = pickled.play(partial(_send, replies), limit)
        except Exception as error:
            result = Failure(
                "failed", f"a worker could not run it: {error!r}", traceback.format_exc()
            )
        sys.stdout.flush()
        _send(replies, result)
