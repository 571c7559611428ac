"""Compiles a player's plain methods, and accepts only code that plays a trial game as they do."""

import copy
import re
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...compiled.bytecode import stores
from ...compiled.diagnosis import brief
from ...compiled.memory import Memory
from ...compiled.program import Program, ReadOnly, Value
from ...compiled.tracing import as_simd_kernel
from ...compiled.translation import as_kernel, digests, is_constant, methods_reached, names_used
from ...errors import PlayerError
from ...players import Player
from ...state import SETTINGS
from ...view import View
from .base import PlayerSeat
from .forms import ScalarForm, TracedForm
from .rehearsal import Fields, rehearsal

_NUMBERS = (int, float, np.number, np.bool_, np.ndarray)
_REMEDY = "change that, or remove compiled = True"
_passed: dict[Any, ScalarForm] = {}


class Trial:
    """`reads` has the names that each move uses, and `tables` the player's read-only arrays."""

    def __init__(self, seat: PlayerSeat) -> None:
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
        settings = {name: np.asarray(getattr(seat.game, name)) for name in SETTINGS}
        self.settings = {name: it for name, it in settings.items() if it.dtype != object}

    def form(self) -> ScalarForm:
        """The fastest form that passes. It is kept until anything that went into it changes."""
        seat, numbers = self.seat, self._numbers(self.seat.player)
        shapes = [
            [(name, np.asarray(it).dtype, np.shape(it)) for name, it in arrays.items()]
            for arrays in (numbers, self.tables)
        ]
        code = digests(it for own in self.methods.values() for it in own.values())
        key = self.owner, seat.game, repr([shapes, self.constants, seat.moves, seat.votes, code])
        if key not in _passed:
            self._play_in_python()
            form = self._compared(self._scalar())
            # What Numba takes has no effects beyond arithmetic, so a trace may capture all of it.
            with suppress(Exception):
                form = self._compared(self._traced())
            _passed[key] = form
        return _passed[key]

    def _numbers(self, player: Player) -> dict[str, Any]:
        held = {name: getattr(player, name, None) for name in self.names if name not in self.tables}
        return {name: it for name, it in held.items() if isinstance(it, _NUMBERS)}

    def _play_in_python(self) -> None:
        """Note each move with what it saw and left behind, and the attributes' widest types."""
        seat, python = self.seat, self.seat.started(1)
        self.state: Fields = {}
        self.views: dict[str, Fields] = {}
        self.turns: list[tuple[str, Fields, Any, dict[str, Any]]] = []
        self._widen(self._numbers(python))
        for move, fields in rehearsal(seat, 1):
            view = {name: values[0, ...] for name, values in fields.items()}
            try:
                answer = getattr(python, seat.moves[move])(View(seat.game, view))
            except Exception as error:
                seat.require_told(error)
                cause = f"in a trial game: {move} raised {brief(error)}"
                raise PlayerError(f"{seat}, {cause}") from error
            self._widen(held := copy.deepcopy(self._numbers(python)))
            self.turns.append((move, view, np.ravel(answer).copy(), held))
            self.views[move] = {name: it for name, it in view.items() if (move, name) in self.reads}
        self.fixed = {name: it for name, it in self.constants.items() if name not in self.state}

    def _widen(self, numbers: dict[str, Any]) -> None:
        for name, value in numbers.items():
            like = self.state.get(name, np.asarray(value))
            if like.shape != np.shape(value) or like.dtype.kind not in "fiub":
                raise self._unlike(f"self.{name} must keep its shape, and hold numbers", name)
            self.state[name] = np.zeros(like.shape, np.result_type(like, np.asarray(value)))

    def _scalar(self) -> ScalarForm:
        kernels, fixed = {}, self.fixed | self.tables
        for move, name in self.seat.moves.items():
            view = self.views[move] | self.settings
            kernels[move] = as_kernel(self.owner, name, self.state, fixed, view, move != "learn")
        return ScalarForm(self.state, self.views, kernels, "rng" in self.names)

    def _traced(self) -> TracedForm:
        game, moves = self.seat.game, self.seat.moves
        sizes = {move: len(answer) * (move != "learn") for move, _, answer, _ in self.turns}
        horizon = {k: it for k, it in self.settings.items() if k == "rounds"}  # one kernel for any
        trace = partial(
            as_simd_kernel,
            self.owner,
            state=self.state,
            constants=self.fixed,
            settings={name: it.item() for name, it in self.settings.items()},
            indices={"draw": game.options, "outcome": game.symbols},
            # Elsewhere a tie between sums of powers may decide a move.
            quick_powers="weigh" in moves and not (self.seat.votes or "announce" in moves),
        )
        kernels = {
            move: trace(name, view=self.views[move] | horizon, size=sizes[move])
            for move, name in moves.items()
        }
        return TracedForm(self.state, self.views, kernels, draws=False)

    def _compared(self, form: ScalarForm) -> ScalarForm:
        memory, programs = Memory(2 if isinstance(form, TracedForm) else 1), {}  # 2 take SIMD code
        own = form.allocate(memory) | self.tables
        form.load(own, self.seat.started(1), 0)
        rounding = 1e-4 if any(it.dtype == np.float32 for it in self.state.values()) else 1e-8
        for move, view, answer, held in self.turns:
            if move not in programs:
                slots = {name: memory.slot(it) for name, it in view.items()}
                out = memory.slot(rows=len(answer))
                sees: dict[str, Value] = {name: ReadOnly(it) for name, it in slots.items()}
                sees |= {name: int(it) for name, it in self.settings.items()}
                step = form.step(move, own, sees, out, partial(self._uncompiled, move))
                programs[move] = Program([step], memory.slot(), 1), slots, out
            program, slots, out = programs[move]
            for name, values in view.items():
                slots[name].values[..., 0] = values
            program.run()
            results = {name: (form.held(own, name, 0), it) for name, it in held.items()}
            results |= {} if move == "learn" else {move: (out.values[:, 0], answer)}
            for name, (ours, theirs) in results.items():
                if not np.allclose(ours, np.asarray(theirs, float), rounding, 1e-12, True):
                    what = "its move" if name == move else f"self.{name}"
                    cause = f"after {move} in round {view['round'] + 1} of a trial game, {what}"
                    raise self._unlike(f"{cause} is not what it is in Python", name, move)
        return form

    def _unlike(self, cause: str, name: str, move: str | None = None) -> PlayerError:
        methods = [it for own in self.methods.values() for it in own.values()]
        code = (self.methods[move][self.seat.moves[move]] if move else methods[0]).__code__
        last = max(line or 0 for *_, line in code.co_lines())
        place = dict(stores(methods)).get(name, f"{code.co_filename}, line {last}")
        return PlayerError(f"{self.seat} cannot be compiled: {cause} ({place}); {_REMEDY}")

    def _uncompiled(self, move: str, error: Exception) -> Exception:
        cause = f"in {move}, {brief(error)}"
        if attribute := re.match(r"self\.(\w+) is no float", str(error)):
            return self._unlike(cause, attribute[1], move)
        return PlayerError(f"{self.seat} cannot be compiled: {cause}; {_REMEDY}")
