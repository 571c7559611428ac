"""What a plug-in keeps where its copies share it: in closures, in globals and on its classes."""

import dis
import gc
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from ..errors import InputError
from .describing import described
from .generators import is_generator
from .reach import Reach
from .source_files import is_users_code

_WRITERS = ("append", "extend", "add", "write")
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME", "LOAD_ATTR")
_DATA = (int, float, str, list, tuple, dict, set, deque)


class SharedState(InputError):
    """A player was refused for what it keeps there."""


def is_only_written(name: str, functions: Iterable[FunctionType]) -> bool:
    """Whether these functions use a name, and only as a log or a counter: to append, or in `+=`."""
    uses = [use for it in functions for use in _uses(name, it.__code__)]
    return bool(uses) and all(uses)


def _uses(name: str, code: CodeType) -> Iterator[bool]:
    """For each time that the code loads a name, whether it only writes to it."""
    steps = [it for it in dis.get_instructions(code) if it.opname != "EXTENDED_ARG"]
    counting = {_start(it) for it in steps if it.opname == "BINARY_OP" and it.argrepr == "+="}
    for step, following in pairwise(steps):
        if step.opname in _LOADS and step.argval == name:
            yield following.argval in _WRITERS or _start(step) in counting
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _uses(name, inner)


def _start(step: dis.Instruction) -> object:
    """Where its expression begins. That of `+=` is the beginning of its target."""
    return step.positions and (step.positions.lineno, step.positions.col_offset)


class OutsideState:
    """Digests of the plain data that a player's code reads by name, outside the player itself."""

    def __init__(self, player: Any) -> None:
        self._reach = Reach(player)
        self._digests = self._now()

    def changed(self) -> str | None:
        """A name whose value has changed since this was made, and is read."""
        now, functions = self._now(), self._reach.functions
        for name in (name for name, digest in self._digests.items() if now.get(name) != digest):
            if not all(use for it in functions for use in _uses(name, it.__code__)):
                return name
        return None

    def _now(self) -> dict[str, list[bytes]]:
        pending: list[tuple[str, Any]] = []
        for function in self._reach.functions:
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            pending += [(name, it) for name, cell in cells for it in gc.get_referents(cell)]
            pending += [it for it in function.__globals__.items() if it[0] in self._reach.names]
        for owner in self._reach.classes:
            pending += [it for it in vars(owner).items() if it[0] in self._reach.names]
        digests, seen = defaultdict(list), set()
        for name, value in pending:
            if isinstance(value, _DATA) or hasattr(type(value), "__array__"):
                with suppress(Exception):  # it may hold anything
                    digests[name].append(sha256(described(value)[0]).digest())
            elif is_users_code(type(value)) and not is_generator(value) and id(value) not in seen:
                seen.add(id(value))
                pending += getattr(value, "__dict__", {}).items()
        return dict(digests)
