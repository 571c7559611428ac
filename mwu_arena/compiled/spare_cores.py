"""Compiles on other cores. Numba has one lock for a whole process, so this takes more processes.

They only fill the disk cache. Whoever needs a kernel still asks `address_of`, which compiles what
is not there, so a process that fails or never starts costs nothing but time.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba import config
from numba.core.compiler_lock import global_compiler_lock

from .entry import Variant, address_of, is_missing
from .jit import load_numbas_functions

_WORTH_A_PROCESS = 6  # kernels missing at once; a process takes as long to start as they to compile
_MOST_PROCESSES = 3  # each takes 200 MB, and a match has only a dozen kernels
_PATIENCE = 30  # seconds for one kernel, which takes a process about one
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Compilers:
    """Processes that take kernels from the end of a queue, while this one works from its start."""

    def __init__(self, count: int) -> None:
        self._unstarted = count
        self._processes: list[subprocess.Popen[bytes]] = []
        self._waiting: list[Variant] = []
        self._begun: set[Variant] = set()  # here or in another process
        self._taken: set[Variant] = set()  # those that another process is compiling now
        self._changed = threading.Condition()
        self._is_closed = False

    def addresses_of(self, variants: list[Variant]) -> Iterator[int]:
        if missing := [it for it in variants if is_missing(it)]:
            self._offer(missing)
        return (self._address_of(it) if it in missing else address_of(it) for it in variants)

    def _offer(self, missing: list[Variant]) -> None:
        # A tournament plays most kernels both ways: some matches need only one repeat.
        likely = [it._replace(alone=not it.alone) for it in missing]
        with self._changed:
            self._waiting = [*likely, *self._waiting, *missing]
            while len(missing) >= _WORTH_A_PROCESS and self._unstarted and not self._is_closed:
                self._unstarted -= 1
                with suppress(OSError):
                    self._start()
            self._changed.notify_all()

    def _address_of(self, variant: Variant) -> int:
        with global_compiler_lock:  # while another thread has it, a process may take the kernel
            with self._changed:
                self._begun.add(variant)
                is_taken = variant in self._taken
            if not is_taken:
                return address_of(variant)
        with self._changed:
            self._changed.wait_for(lambda: variant not in self._taken, _PATIENCE)
        return address_of(variant)

    def _start(self) -> None:
        # Its own session keeps Ctrl-C from it; it ends when its input closes.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env=os.environ | {"NUMBA_CACHE_DIR": config.CACHE_DIR, "OPENBLAS_NUM_THREADS": "1"},
        )
        self._processes.append(process)
        threading.Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: Any) -> None:
        with suppress(OSError), process.stdin, process.stdout:
            is_ready = process.stdout.read(1)
            while is_ready and (variant := self._take()):
                try:
                    # A kernel that was made at run time cannot be found by its name.
                    with suppress(pickle.PicklingError, AttributeError):
                        process.stdin.write(pickle.dumps(variant))
                        process.stdin.flush()
                        is_ready = process.stdout.read(1)
                finally:
                    with self._changed:
                        self._taken.remove(variant)
                        self._changed.notify_all()

    def _take(self) -> Variant | None:
        with self._changed:
            while not self._is_closed:
                if not self._waiting:
                    self._changed.wait()
                elif (variant := self._waiting.pop()) not in self._begun:
                    self._begun.add(variant)
                    self._taken.add(variant)
                    return variant
        return None

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for process in self._processes:
            process.kill()  # safe, since Numba renames each file into the cache once it is whole
            process.wait()


_compilers: list[_Compilers] = []


@contextmanager
def compiling_on(cores: int) -> Iterator[None]:
    """Let kernels be compiled on so many cores meanwhile, if enough are missing from the cache."""
    spare = min(cores, config.NUMBA_NUM_THREADS) - 1
    if not spare or hasattr(sys, "frozen"):  # there, `sys.executable` is the user's own program
        yield
        return
    _compilers.append(compilers := _Compilers(min(spare, _MOST_PROCESSES)))
    try:
        yield
    finally:
        _compilers.remove(compilers)
        compilers.close()


def addresses_of(variants: list[Variant]) -> Iterator[int]:
    """Each one's `address_of`, so that an error shows which failed."""
    newest = _compilers[-1:]
    return newest[0].addresses_of(variants) if newest else map(address_of, variants)


def serve() -> None:
    """The other process's side. It writes a byte whenever it is ready for a kernel."""
    replies = os.dup(1)
    os.dup2(2, 1)
    load_numbas_functions()
    while os.write(replies, b"."):
        variant = pickle.load(sys.stdin.buffer)
        with suppress(Exception):  # whoever needs the kernel meets the error too, and reports it
            address_of(variant)
