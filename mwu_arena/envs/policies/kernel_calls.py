"""Runs an environment's own kernels on arrays, for a policy that plays many matches at once."""

from collections.abc import Callable, Mapping
from threading import local
from typing import Any

import numpy as np

from ...compiled.bytecode import names_reached
from ...compiled.memory import Memory
from ...compiled.program import Program, Step
from ...core.players import Floats

Argument = Mapping[str, Any] | Floats  # fields by name, or one array
_MOST_PROGRAMS = 256  # each size of game has some twenty
_of_thread = local()


class _Call:
    """A kernel on slots of its own. It is made for one set of settings and shapes."""

    def __init__(self, kernel: Callable[..., Any], arguments: tuple[Argument, ...], lanes: int):
        memory, slots = Memory(lanes), []
        self.inputs: list[tuple[int, str, Floats]] = []
        for index, argument in enumerate(arguments):
            fields: Any = dict(argument) if isinstance(argument, Mapping) else {"": argument}
            for name, values in fields.items():
                if not isinstance(values, int):
                    fields[name] = slot = memory.slot(np.zeros(values.shape[1:]))
                    if not name or name in names_reached(kernel):
                        self.inputs.append((index, name, slot.values.T))
            slots.append(fields.get("", fields))
        self.output = self.inputs[-1][2]
        self.program = Program([Step(kernel, slots)], memory.slot(), 1)


def on_batch(kernel: Callable[..., Any], arguments: tuple[Any, ...], kind: object) -> Floats:
    """Run a kernel on arrays whose first axis is the matches, and give its last argument.

    Calls of one `kind` must have the same whole numbers among their fields, and the same shapes.
    """
    matches, options = arguments[-1].shape
    lanes, calls = 1 << (matches - 1).bit_length(), vars(_of_thread).setdefault("calls", {})
    if (call := calls.get(key := (kernel, kind, lanes, options))) is None:
        if len(calls) > _MOST_PROGRAMS:
            calls.clear()
        call = calls[key] = _Call(kernel, arguments, lanes)
    for index, name, rows in call.inputs:
        rows[:matches] = arguments[index][name] if name else arguments[index]
    call.program.run()
    return np.array(call.output[:matches], order="C")
