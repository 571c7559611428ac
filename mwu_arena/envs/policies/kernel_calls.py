"""Runs an environment's own kernels on arrays, for a policy that plays many matches at once."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ...compiled.memory import Memory
from ...compiled.program import Program, Step
from ...core.players import Floats

Arguments = tuple[dict[str, Any] | Floats, ...]  # fields by name, or one array


@lru_cache(maxsize=256)
def _program(kernel: Callable[..., Any], lanes: int, forms: tuple[Any, ...]) -> Any:
    memory = Memory(lanes)

    def held(form: Any) -> Any:
        return form if isinstance(form, int) else memory.slot(np.zeros(form))

    slots = [{name: held(form) for name, form in fields} for fields in forms]
    return Program([Step(kernel, [it.get("", it) for it in slots])], memory.slot(), 1), slots


def on_batch(kernel: Callable[..., Any], arguments: Arguments) -> Floats:
    """Run a kernel on arrays whose first axis is the matches, and give its last argument."""
    named = [it if isinstance(it, dict) else {"": it} for it in arguments]
    forms = tuple(
        tuple((name, it if isinstance(it, int) else it.shape[1:]) for name, it in fields.items())
        for fields in named
    )
    matches = len(named[-1][""])
    program, slots = _program(kernel, 1 << (matches - 1).bit_length(), forms)
    for fields, held in zip(named, slots, strict=True):
        for name, values in fields.items():
            if not isinstance(values, int):
                held[name].values[..., :matches] = values.T
    program.run()
    return np.array(slots[-1][""].values[:, :matches].T, order="C")
