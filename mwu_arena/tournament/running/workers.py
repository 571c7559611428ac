"""Where units run: on this machine's threads, or on a Dask cluster's."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from ...errors import InputError, missing_extra
from ..rules_version import RULES_VERSION
from ..tally import Tally
from .pickling import Packer, PickledUnit
from .progress import OnProgress, Report
from .sandbox import Sandbox
from .units import Failure, Unit

PATIENCE = 20  # seconds that a cluster may go without workers, or without answering
_local = threading.local()  # each worker thread has a sandbox of its own


class _Stopped(BaseException):
    pass


def _sandbox() -> Sandbox:
    sandbox: Sandbox = vars(_local).setdefault("sandbox", Sandbox())
    return sandbox


class Threads:
    """Built-in players run in threads, without the GIL; plug-ins in a process for each thread."""

    def __init__(self, count: int, time_limit: float | None) -> None:
        self.count, self._time_limit = count, time_limit
        self._sandboxes: list[Sandbox] = []
        self._pool = ThreadPoolExecutor(count, initializer=self._enrol)
        self._packer = Packer(with_files=False)
        self._stopping = False

    def _enrol(self) -> None:
        self._sandboxes.append(_sandbox())

    def submit(self, unit: Unit, on_progress: OnProgress) -> "Future[Tally | Failure]":
        def note_or_stop(report: Report) -> None:
            if self._stopping:
                raise _Stopped
            on_progress(report)

        if not unit.plug_ins:
            return self._pool.submit(unit.play, note_or_stop, self._time_limit)
        work = (self._packer.pack(unit), self._time_limit, note_or_stop)
        return self._pool.submit(lambda: _sandbox().play(*work))

    def result(self, future: "Future[Tally | Failure]") -> Tally | Failure:
        return future.result()

    def close(self) -> None:
        self._stopping = True
        self._pool.shutdown(wait=False, cancel_futures=True)
        for sandbox in self._sandboxes:
            sandbox.close()


def _on_cluster(
    pickled: PickledUnit, ours: bool, time_limit: float | None, rules: int
) -> Tally | Failure:
    if rules != RULES_VERSION:
        return Failure("failed", "a worker has another version of mwu_arena; install the same one")
    if ours:
        return pickled.play(lambda report: None, time_limit)
    return _sandbox().play(pickled, time_limit, lambda rounds: None)


class Cluster:
    """The same units on Dask workers. `scheduler` is an address, a cluster or a `Client`."""

    def __init__(self, scheduler: Any, time_limit: float | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("dask", "a scheduler") from None
        self._own = not isinstance(scheduler, Client)
        try:
            self._client = (
                Client(scheduler, timeout=10, set_as_default=False) if self._own else scheduler
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        self._time_limit, self._packer = time_limit, Packer(with_files=True)
        self._executor = self._client.get_executor(pure=False)
        self._last_staffed = time.monotonic()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask reports a lost connection in many ways
            raise InputError("the Dask scheduler is gone; with --out, a new run resumes") from error

    @property
    def count(self) -> int:
        """The cluster's threads now: workers may come and go."""
        with self._connected():
            threads: int = sum(self._client.sync(self._threads, callback_timeout=PATIENCE).values())
        if threads:
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > PATIENCE:
            raise InputError(f"the Dask cluster has had no workers for {PATIENCE} s; start some")
        return max(threads, 1)

    async def _threads(self) -> Any:
        return await self._client.nthreads(asynchronous=True)

    def submit(self, unit: Unit, on_progress: OnProgress) -> "Future[Tally | Failure]":
        work = (self._packer.pack(unit), not unit.plug_ins, self._time_limit, RULES_VERSION)
        with self._connected():
            future: Future[Tally | Failure] = self._executor.submit(_on_cluster, *work)
        return future

    def result(self, future: "Future[Tally | Failure]") -> Tally | Failure:
        try:
            return future.result()
        except Exception as error:  # say, it killed three workers in a row
            _ = self.count  # a lost scheduler is no fault of this match
            return Failure("failed", f"the cluster could not run it: {error!r}")

    def close(self) -> None:
        with suppress(InputError), self._connected():
            self._executor.shutdown(wait=False)
        if self._own:
            self._client.close(timeout=PATIENCE)
