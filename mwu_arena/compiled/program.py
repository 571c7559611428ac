"""The one match loop: it calls a list of steps, round after round."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba import types
from numpy.typing import NDArray

from ..errors import InputError
from .bytecode import is_built_in, names_reached
from .caching import cached
from .entry import Variant, call, store
from .fields import ENTRY, LANES, ArgumentSpec, word_at
from .jit import compiled
from .memory import ArraySlot, Slot, padded
from .spare_cores import addresses_of

_TILE = 256  # lanes whose columns stay in the processor's cache from one kernel to the next


class ReadOnly(NamedTuple):
    """A slot that a kernel may read but not write."""

    slot: Slot


Value = Slot | ReadOnly | int | NDArray[Any]


class Audit(Protocol):
    """Looks at some of the runs of a step, from Python. The others cost nothing."""

    unwatched: int  # how many runs may pass before the next that it looks at

    def before(self) -> None: ...
    def after(self) -> None: ...
    def follow_match(self) -> None:
        """A match begins whose result matters most."""


@dataclass(frozen=True)
class Step:
    """A kernel with its arguments, a Python function, or both.

    With both, the function runs only after the kernel has returned True in some lane: that is how
    rare slow paths and error messages stay out of compiled code.
    """

    kernel: Callable[..., Any] | None = None
    arguments: list[Value | Mapping[str, Value]] = field(default_factory=list)
    python: Callable[[], None] | None = None
    blame: Callable[[Exception], Exception] | None = None  # words an exception of the kernel
    checked: bool = False  # whether the kernel needs bounds checks
    optional: bool = False  # whether a program has it only on request
    clock: Slot | None = None  # a round of its own, by which the step skips lanes that are over
    audit: Audit | None = None


@compiled
def _execute(table: int, size: int, done: int, goal: int) -> int:
    """Run steps `done` to `goal` of the cycle. Stop early at a step that needs Python."""
    position = done % size
    while done < goal:
        store(table + 16 * size, position)
        code = word_at(table, 2 * position)
        if code == 0 or call(code, word_at(table, 2 * position + 1)):
            break
        done += 1
        position = 0 if position + 1 == size else position + 1
    return done


@cache
def _executor() -> Any:
    """The loop's own entry point, which skips Numba's dispatch on argument types."""
    return cached(_execute, self_contained=True).compile((types.int64,) * 4)


def _layout(value: Value) -> tuple[ArgumentSpec, list[int]]:
    """What compiled code knows about an argument, and its words in the header."""
    if isinstance(value, int):
        return ArgumentSpec("constant", is_two=value == 2), [int(value)]
    if isinstance(value, np.ndarray):
        kind = ArgumentSpec("table", value.flags.writeable, value.dtype.name, value.ndim)
        return kind, [value.ctypes.data, *value.shape]
    if isinstance(value, ArraySlot):
        return ArgumentSpec("block"), [value.address, 8 * len(value.values)]
    slot = value.slot if isinstance(value, ReadOnly) else value
    rows = slot.storage.shape[:-1]
    kind = ArgumentSpec(
        "column" if rows else "number", slot is value, slot.dtype.name, is_two=rows == (2,)
    )
    return kind, [slot.address, *rows]


def _used(kernel: Callable[..., Any], argument: Value | Mapping[str, Value]) -> Mapping[str, Value]:
    """An argument's fields, less those that a kernel never names: fewer variants to compile."""
    if not isinstance(argument, Mapping):
        return {"": argument}
    names = names_reached(kernel) if is_built_in(kernel) else argument
    return {name: argument[name] for name in sorted(argument) if name in names}


class Program:
    """Steps, compiled and ready to run on all lanes. It copies and pickles with its slots."""

    def __init__(self, steps: Iterable[Step], round: Slot, rounds: int) -> None:
        self._steps = list(steps)
        self._clock: dict[str, Value] = {"round": ReadOnly(round), "rounds": rounds}
        self._lanes = round.lanes
        self._address = 0

    def __getstate__(self) -> dict[str, Any]:
        kept = ("_steps", "_clock", "_lanes")
        return {name: vars(self)[name] for name in kept} | {"_address": 0}

    def run(self, times: int = 1) -> None:
        """Run all the steps, `times` times over."""
        if not self._address:
            self._link()
        if not self._audits:
            self._run(0, times * self._size)
            return
        while times:
            unwatched = min(times, *[audit.unwatched for _, audit in self._audits])
            for _, audit in self._audits:
                audit.unwatched -= unwatched
            if unwatched:
                self._run(0, unwatched * self._size)
            else:
                self._run_watched()
            times -= unwatched or 1

    def _run_watched(self) -> None:
        done = 0
        for position, audit in self._audits:
            if audit.unwatched:
                audit.unwatched -= 1
                continue
            self._run(done, position)
            audit.before()
            self._run(position, done := position + 1)
            audit.after()
        self._run(done, self._size)

    def _run(self, done: int, goal: int) -> None:
        size = self._size
        while True:
            try:
                done = self._execute(self._address, size, done, goal)
            except Exception as error:
                raise _blamed(self._calls[self._table[-1]][0], error) from error
            if done == goal:
                return
            self._calls[done % size][0].python()
            done += 1

    def runs_when_finished(self) -> bool:
        """Whether all the steps also run in a lane whose match is over."""
        self.run(0)
        return self._in_registers

    def _link(self) -> None:
        laid_out = [(step, *self._lay_out(step)) for step in self._steps]
        variants = [variant for _, variant, _ in laid_out if variant]
        self._in_registers = all(it and it.runs_in_registers for _, it, _ in laid_out)
        addresses = addresses_of(variants)
        linked = [(step, _code(step, addresses), headers) for step, _, headers in laid_out]
        self._calls: list[tuple[Any, int, NDArray[np.int64]]] = []  # a step, its code and header
        for _, steps in groupby(linked, lambda it: _is_tiled(it[0])):
            group = list(steps)
            for index in range(len(group[0][2])):
                self._calls += [(step, code, headers[index]) for step, code, headers in group]
        self._size = len(self._calls)
        self._audits = [(at, it.audit) for at, (it, *_) in enumerate(self._calls) if it.audit]
        words = [word for _, code, header in self._calls for word in (code, header.ctypes.data)]
        self._table = np.array([*words, 0], np.int64)  # the last word tells the step in progress
        self._execute = _executor()
        self._address = self._table.ctypes.data

    def _lay_out(self, step: Step) -> tuple[Variant | None, NDArray[np.int64]]:
        """What to compile for a step, and a header for each tile of lanes."""
        if step.kernel is None:
            return None, np.zeros((1, 1), np.int64)
        tile = _TILE if _is_tiled(step) else self._lanes
        header, parameters, strides = [0, 8 * padded(self._lanes)], [], {}
        clock = self._clock | ({"round": ReadOnly(step.clock)} if step.clock else {})
        for values in [clock, *(_used(step.kernel, it) for it in step.arguments)]:
            layouts = {name: _layout(value) for name, value in values.items()}
            parameters.append(tuple((name, kind) for name, (kind, _) in layouts.items()))
            for kind, words in layouts.values():
                if kind.kind in ("number", "column", "block"):
                    strides[len(header)] = words[1] if kind.kind == "block" else 8
                header += words + [0] * (ENTRY - len(words))
        firsts = np.arange(0, self._lanes, tile)
        headers = np.array([header] * len(firsts), np.int64)
        headers[:, LANES] = np.minimum(self._lanes - firsts, tile)
        headers[:, list(strides)] += np.outer(firsts, list(strides.values()))
        alone, skips = self._lanes == 1, bool(step.clock)
        return Variant(step.kernel, tuple(parameters), alone, step.checked, skips), headers


def _is_tiled(step: Step) -> bool:
    """Kernels that never need Python run tile by tile; any other step sees all lanes at once."""
    return not (step.python or step.audit)


def _code(step: Step, addresses: Iterator[int]) -> int:
    try:
        return next(addresses) if step.kernel else 0
    except InputError:
        raise
    except Exception as error:
        raise _blamed(step, error) from error


def _blamed(step: Step, error: Exception) -> Exception:
    if step.blame is None:
        raise error
    return step.blame(error)
