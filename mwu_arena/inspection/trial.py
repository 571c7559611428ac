"""Compiles a player's plain methods, and accepts only code that plays a trial game as they do."""

import dis
import sys
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ..compiled.bytecode import stores
from ..compiled.diagnosis import brief
from ..compiled.from_numpy.forms import Fields, ScalarForm, TracedForm
from ..compiled.from_numpy.semantics import Attributes
from ..compiled.from_numpy.terms import Untraceable
from ..compiled.from_numpy.tracing import as_simd_kernels, traced
from ..compiled.from_numpy.translation import (
    as_kernel,
    digests,
    is_constant,
    methods_reached,
    names_used,
    sharing,
)
from ..compiled.from_numpy.unlike import TooNarrow, link_of
from ..compiled.memory import Memory
from ..compiled.program import Program, ReadOnly, Value
from ..core.players import Player
from ..core.state import FIELDS, SETTINGS
from ..core.view import View
from ..errors import PlayerError
from .audit import Shadow, refusal, reworded
from .seated import Seated
from .trial_game import trial_game

_NUMBERS = (int, float, np.number, np.bool_, np.ndarray)
_passed: dict[Any, ScalarForm] = {}


class Trial:
    """`reads` has the names that each move uses, and `tables` the player's read-only arrays."""

    def __init__(self, seat: Seated) -> None:
        self.seat, self.owner, player = seat, type(seat.player), seat.player
        self.methods = {move: methods_reached(self.owner, it) for move, it in seat.moves.items()}
        self.reads = {
            (move, name) for move, it in self.methods.items() for name in names_used(*it.values())
        }
        self.names = sorted({name for _, name in self.reads})
        held = {name: getattr(player, name) for name in self.names if hasattr(player, name)}
        self.tables = {
            k: it for k, it in held.items() if isinstance(it, np.ndarray) and not it.flags.writeable
        }
        self.constants = {
            k: it for k, it in held.items() if is_constant(it) and not isinstance(it, _NUMBERS)
        }
        self.functions = [it for own in self.methods.values() for it in own.values()]
        self.rebound = dict(stores(self.functions))  # the place, for each attribute
        self._require_plain_data(held)
        settings = {name: np.asarray(getattr(seat.game, name)) for name in SETTINGS}
        self.settings = {name: it for name, it in settings.items() if it.dtype != object}

    def _require_plain_data(self, held: dict[str, Any]) -> None:
        for name, value in held.items():
            if isinstance(value, dict | list | set) and name in vars(self.seat.player):
                kind = type(value).__name__
                cause = f"self.{name} is a {kind}, and compiled code keeps only numbers and arrays"
                raise refusal(self.seat, cause, name)
            fixed = name in self.tables or self.constants.get(name) is not None
            if fixed and name in self.rebound:
                cause = f"a move sets self.{name}, which must then be a number or a writable array"
                raise refusal(self.seat, cause, name)

    def form(self) -> ScalarForm:
        """The fastest form that passes. It is kept until anything that went into it changes."""
        seat, numbers = self.seat, self._numbers(self.seat.player)
        shapes: list[Any] = [
            [(name, np.asarray(it).dtype, np.shape(it)) for name, it in arrays.items()]
            for arrays in (numbers, self.tables)
        ]
        code = digests(self.functions)
        shapes += [[type(it) for it in numbers.values()], sorted(sharing(numbers))]
        key = self.owner, seat.game, repr([shapes, self.constants, seat.moves, seat.votes, code])
        if key not in _passed:
            self._play_in_python()
            form = self._widened_to_fit()
            # What Numba takes has no effects beyond arithmetic, so a trace may capture all of it.
            with suppress(Exception):
                form = self._compared(self._traced())
            _passed[key] = form
        return _passed[key]

    def _widened_to_fit(self) -> ScalarForm:
        """The scalar form. Numba sees every branch, and so the types of late rounds too."""
        while True:
            try:
                return self._compared(self._scalar())
            except PlayerError as error:
                if not isinstance(narrow := error.__cause__, TooNarrow):
                    raise
                like = self.state[narrow.attribute]
                if narrow.is_array and narrow.attribute not in self.unseen:
                    raise
                dtype = narrow.dtype if narrow.is_array else np.result_type(like, narrow.dtype)
                shape = (self.seat.game.experts,) if narrow.is_array else ()
                if (shape, dtype) == (like.shape, like.dtype):
                    raise
                self.state[narrow.attribute] = np.zeros(shape, dtype)
                self.types[narrow.attribute].add(dtype.type)

    def _numbers(self, player: Player) -> dict[str, Any]:
        held = {name: getattr(player, name, None) for name in self.names if name not in self.tables}
        return {name: it for name, it in held.items() if isinstance(it, _NUMBERS)}

    def _play_in_python(self) -> None:
        """Note what each move sees, and the types that each attribute takes."""
        seat, python = self.seat, self.seat.started(1)
        self.state: Fields = {}
        self.types: dict[str, set[type]] = {}
        self.views: dict[str, Fields] = {}
        self.sizes: dict[str, int] = {}
        self.shared_at_first = sharing(self._numbers(python))
        unset = {name for name in self.rebound if getattr(python, name, None) is None}
        self._widen(self._numbers(python))
        for move, fields in trial_game(seat, 1):
            view = {name: values[0, ...] for name, values in fields.items()}
            try:
                answer = getattr(python, seat.moves[move])(View(seat.game, view))
            except Exception as error:
                seat.require_told(error)
                cause = f"in a trial game: {move} raised {brief(error)}"
                raise PlayerError(f"{seat}, {cause}") from error
            self._widen(self._numbers(python))
            self.sizes[move] = 0 if move == "learn" else np.size(answer)
            self.views[move] = {name: it for name, it in view.items() if (move, name) in self.reads}
        self.unseen = {it for it in unset - self.state.keys() if getattr(python, it, None) is None}
        self._widen(dict.fromkeys(sorted(self.unseen), np.int64(0)))  # until Numba knows better
        self.optional = sorted(self.state.keys() & (unset | _beside_none(self.functions)))
        self.fixed = {name: it for name, it in self.constants.items() if name not in self.state}

    def _widen(self, numbers: dict[str, Any]) -> None:
        for name, value in numbers.items():
            like = self.state.get(name, np.asarray(value))
            dtype = np.result_type(like, np.asarray(value))
            if like.shape != np.shape(value) or dtype.kind not in "fiub":
                raise refusal(
                    self.seat,
                    f"self.{name} must keep its shape, and hold numbers of up to 64 bits",
                    name,
                )
            self.state[name] = np.zeros(like.shape, dtype)
            self.types.setdefault(name, set()).add(type(value))

    @property
    def _native(self) -> tuple[str, ...]:
        """The attributes and fields that only ever hold Python's own numbers."""
        own = (name for name, it in self.types.items() if it <= {bool, int, float})
        return (*own, *SETTINGS, *(name for name, it in FIELDS.items() if not it.rows))

    def _scalar(self) -> ScalarForm:
        arrays = [name for name, like in self.state.items() if like.ndim]
        may_share = len(arrays) > 1 and (self.shared_at_first or self.rebound.keys() & arrays)
        linked = sorted({*self.optional, *(arrays if may_share else ())})
        state = self.state | {link_of(name): np.zeros((), np.int64) for name in linked}
        kernels, fixed = {}, self.fixed | self.tables
        attributes = Attributes(tuple(self.optional), self._native)
        for move, name in self.seat.moves.items():
            view, writes = self.views[move] | self.settings, move != "learn"
            kernels[move] = as_kernel(self.owner, name, state, fixed, view, writes, attributes)
        return ScalarForm(state, self.views, kernels, "rng" in self.names, self._native, self.fixed)

    def _traced(self) -> TracedForm:
        game, moves = self.seat.game, self.seat.moves
        if _beside_none(self.functions) & self.state.keys():
            raise Untraceable("an attribute may be None")
        horizon = {k: it for k, it in self.settings.items() if k == "rounds"}  # one kernel for any
        trace = partial(
            traced,
            self.owner,
            state=self.state,
            constants=self.fixed,
            settings={name: it.item() for name, it in self.settings.items()},
            indices={"draw": game.options, "outcome": game.symbols},
            # Elsewhere a tie between sums of powers may decide a move.
            quick_powers="weigh" in moves and not (self.seat.votes or "announce" in moves),
            native=self._native,
        )
        tracings = {
            move: trace(name, view=self.views[move] | horizon, size=self.sizes[move])
            for move, name in moves.items()
        }
        mutated = frozenset(name for it in tracings.values() for name in it.mutated)
        if mutated & self.shared_at_first.union(*(it.aliased for it in tracings.values())):
            raise Untraceable("two attributes are one array")
        kernels = as_simd_kernels(tracings)
        return TracedForm(self.state, self.views, kernels, False, self._native, self.fixed, mutated)

    def _compared(self, form: ScalarForm) -> ScalarForm:
        memory, programs = Memory(2 if isinstance(form, TracedForm) else 1), {}  # 2 take SIMD code
        own = form.allocate(memory) | self.tables
        shadow, python = Shadow(self.seat, form, own, " of a trial game"), self.seat.started(1)
        for lane in range(memory.lanes):
            shadow.load(python, lane)
        shadow.follow(python, 0)
        for move, fields in trial_game(self.seat, 1):
            if move not in programs:
                slots = {name: memory.slot(it[0]) for name, it in fields.items()}
                out = None if move == "learn" else memory.slot(rows=self.sizes[move])
                sees: dict[str, Value] = {name: ReadOnly(it) for name, it in slots.items()}
                sees |= {name: int(it) for name, it in self.settings.items()}
                sees["rounds"] = horizon = self.seat.game.rounds or sys.maxsize
                slots["round"].storage[memory.lanes :] = horizon  # padding never plays
                step = form.step(move, own, sees, out, partial(reworded, self.seat, move))
                programs[move] = Program([step], memory.slot(), 1), slots, out
            program, slots, out = programs[move]
            for name, values in fields.items():
                slots[name].values[...] = values.T
            shadow.play(move, slots, 0)
            program.run()
            shadow.compare(out)
        return form


def _beside_none(functions: list[Any]) -> set[str]:
    """The attributes that are tested for None, or set to it."""
    names = set()
    for function in functions:
        steps = list(dis.get_instructions(function))
        for (first, second), (_, third) in pairwise(pairwise(steps)):
            if first.opname == "LOAD_ATTR" and ("NONE" in second.opname or third.opname == "IS_OP"):
                names.add(first.argval)
            if (
                first.opname == "LOAD_CONST"
                and first.argval is None
                and third.opname == "STORE_ATTR"
            ):
                names.add(third.argval)
    return names
