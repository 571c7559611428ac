"""What a batched player holds: the attributes that are kept for each match, and the rest."""

import math
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiled.memory import Slot

Lanes = NDArray[np.intp]
Shape = tuple[int, ...]
WITHOUT_VALUES = ("as started", "unset", "None", "alias", "text")
_KINDS = (*WITHOUT_VALUES, "python", "scalar", "numpy", "torch", "jax")
_DTYPES = [np.dtype(it) for it in "?bBhHiIqQefd"]
_DIGIT = 2**10  # above a form's kind and dtype, and leaving a float 23 bits for its index


class Form(NamedTuple):
    """What sort of value an attribute now has. A slot holds it as one number."""

    kind: str
    dtype: np.dtype[Any] = _DTYPES[0]
    per_match: bool = False  # whether its first axis is the matches
    which: int = 0  # the index of its shape, its text, or the attribute whose very array it is

    @property
    def number(self) -> float:
        kind, dtype = _KINDS.index(self.kind), _DTYPES.index(self.dtype)
        return kind + _DIGIT * (dtype + _DIGIT * (self.per_match + _DIGIT * self.which))


@cache
def form_of(number: float) -> Form:
    kind, dtype, per_match = (int(number) // _DIGIT**it % _DIGIT for it in range(3))
    index = int(number) // _DIGIT**3
    return Form(_KINDS[kind], _DTYPES[dtype], bool(per_match), index)


def kind_of(value: Any) -> str | None:
    """The kind of a number or an array of numbers that a slot can hold, or else None."""
    if type(value) in (bool, int, float):
        return "python" if type(value) is float or abs(value) < 2**63 else None
    if type(value) is np.ndarray or isinstance(value, np.generic):
        kind = "scalar" if isinstance(value, np.generic) else "numpy"
        return kind if value.dtype in _DTYPES else None
    library = type(value).__module__.partition(".")[0].removesuffix("lib")
    if library not in ("torch", "jax") or not hasattr(value, "__array__"):
        return None
    try:
        return library if np.asarray(value).dtype in _DTYPES else None
    except (TypeError, RuntimeError):  # it has gradients, or lies on another device
        return None


@dataclass
class Attribute:
    """Something on `self` that the moves may change. Each entry takes a word of `values`."""

    form: Slot
    values: Slot
    shapes: list[Shape]  # those that it can have, in one match

    def _words(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        return self.values.values if dtype.kind == "f" else self.values.values.view(np.int64)

    def save(self, form: Form, array: NDArray[Any], lanes: Lanes) -> None:
        rows = array.reshape(len(lanes) if form.per_match else 1, -1).T
        # A number fills its column, so that a search sees no difference between the experts.
        self._words(form.dtype)[: len(rows) if len(rows) != 1 else None, lanes] = rows

    def load(self, form: Form, lanes: Lanes) -> Any:
        shape = self.shapes[form.which]
        rows = self._words(form.dtype)[: math.prod(shape)]
        rows = rows.take(lanes, axis=1).T if form.per_match else rows[:, lanes[0]]
        array = rows.astype(form.dtype, order="C").reshape((*rows.shape[:-1], *shape))
        if form.kind == "torch":
            return sys.modules["torch"].as_tensor(array)
        if form.kind == "jax":
            return sys.modules["jax"].numpy.asarray(array)
        if form.kind == "numpy":
            return array
        return array.item() if form.kind == "python" else array[()]


class Watch:
    """Notices a change anywhere inside some values, such as a model or a list."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        # The parts are kept, so that no new object takes the `id` of one.
        self._parts = {name: _parts(value) for name, value in values.items()}
        self._probes = [
            (name, probe, part, probe(part))
            for name, parts in self._parts.items()
            for part in parts
            if (probe := _probe_for(part))
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Watch, ({name: parts[0] for name, parts in self._parts.items()},)

    def changed(self) -> str | None:
        """The name of a value that has changed."""
        return next((name for name, probe, it, was in self._probes if probe(it) != was), None)


def _contents(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return (*value, *value.values())
    if isinstance(value, list | tuple | set | deque):
        return value
    if isinstance(value, type | ModuleType | FunctionType) or hasattr(value, "__array__"):
        return ()
    names = (*getattr(type(value), "__slots__", ()), "__dict__", "__self__")
    return [getattr(value, name) for name in names if hasattr(value, name)]


def _parts(value: Any) -> list[Any]:
    parts, seen = [value], {id(value)}
    for part in parts:
        for inner in _contents(part):
            if id(inner) not in seen:
                seen.add(id(inner))
                parts.append(inner)
    return parts


def _probe_for(part: Any) -> Callable[[Any], Any] | None:
    if isinstance(part, np.ndarray):
        return (lambda it: zlib.crc32(it.tobytes())) if part.flags.writeable else None
    if "torch" in sys.modules and isinstance(part, sys.modules["torch"].Tensor):
        # It counts its changes in place, unless it was made in inference mode.
        return lambda it: (it.is_inference() or it._version, it.data_ptr())
    if isinstance(part, dict | list | set | deque) or hasattr(part, "__slots__"):
        return lambda it: [*map(id, _contents(it))]
    return None
