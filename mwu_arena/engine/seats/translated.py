"""The seat of a player with `compiled = True`: its plain methods run as kernels."""

import copy
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...compiled.bytecode import stores
from ...compiled.diagnosis import brief
from ...compiled.memory import Block, Memory, Slot
from ...compiled.objects import generator_words
from ...compiled.program import Program, ReadOnly, Step, Value
from ...compiled.tracing import as_simd_kernel
from ...compiled.translation import as_kernel, digests, is_constant, methods_reached, names_used
from ...errors import PlayerError
from ...game import Game
from ...players import Floats, Player
from ...state import SETTINGS
from ...view import View
from .base import PlayerSeat, drew
from .rehearsal import Fields, rehearsal

_NUMBERS = (int, float, np.number, np.bool_, np.ndarray)
_REMEDY = "change that, or remove compiled = True"


class _Translation(NamedTuple):
    state: dict[str, NDArray[Any]]  # zeros in the shape and type of each attribute
    views: dict[str, Fields]  # an example of what each move sees
    kernels: dict[str, Any]
    traced: bool = False  # SIMD kernels, which keep each attribute as a column of floats


_translations: dict[Any, _Translation] = {}  # those that passed their comparison


def _held(home: Slot, like: NDArray[Any], lane: int) -> NDArray[Any]:
    cells = home.typed[lane] if isinstance(home, Block) else home.values[:, lane]
    return np.array(cells, like.dtype).reshape(like.shape)


def _step(
    translation: _Translation, move: str, own: Any, sees: Any, out: Slot | None, blame: Any
) -> Step:
    arguments: list[Any] = [own, sees, *[out] * (move != "learn")]
    return Step(translation.kernels[move], arguments, blame=blame, checked=not translation.traced)


class TranslatedSeat(PlayerSeat):
    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        player, owner = self.player, type(self.player)
        self.methods = {move: methods_reached(owner, it) for move, it in self.moves.items()}
        self.reads = {
            (move, name) for move, it in self.methods.items() for name in names_used(*it.values())
        }
        self.copies, self.drew_in_start = [player] * memory.lanes, drew(player, 0)
        held = {name: getattr(player, name, None) for _, name in sorted(self.reads)}
        self.tables = {
            k: it for k, it in held.items() if isinstance(it, np.ndarray) and not it.flags.writeable
        }
        self.constants = {
            k: it
            for k, it in held.items()
            if hasattr(player, k) and is_constant(it) and not isinstance(it, _NUMBERS)
        }
        numbers = {k: it for k, it in held.items() if isinstance(it, _NUMBERS)}
        forms = [(k, np.asarray(it).dtype, np.shape(it)) for k, it in numbers.items()]
        code = digests(it for own in self.methods.values() for it in own.values())
        key = (
            owner,
            game,
            repr([forms, [*self.tables], self.constants, self.moves, self.votes, code]),
        )
        if key not in _translations:
            _translations[key] = self._translated()
        self.translation = _translations[key]
        self.own = self._allocate(self.translation, memory)
        self.slots = {k: it for k, it in self.own.items() if k in (*self.translation.state, "rng")}

    def _allocate(self, translation: _Translation, memory: Memory) -> dict[str, Any]:
        arrays = dict(translation.state)
        if translation.traced:
            return {name: memory.slot(rows=like.size) for name, like in arrays.items()}
        for view in translation.views.values():
            for name, like in view.items():
                if like.ndim and like.size > np.size(arrays.get(f"game_{name}", ())):
                    arrays[f"game_{name}"] = np.zeros_like(like)
        arrays |= {"rng": np.zeros(6, np.uint64)} if self.may_read("rng") else {}
        return {name: memory.block(like) for name, like in arrays.items()} | self.tables

    def _load(
        self, own: dict[str, Any], names: Mapping[str, Any], player: Player, lane: int
    ) -> None:
        for name in names:
            if (value := getattr(player, name, None)) is None:
                continue
            if isinstance(own[name], Block):
                own[name].typed[lane] = value
            else:
                own[name].values[:, lane] = np.ravel(value)
        if "rng" in own:
            own["rng"].typed[lane] = generator_words(player.rng)

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        super().reset(keys, lanes)
        for lane in lanes.tolist():
            self._load(self.own, self.translation.state, self.copies[lane], lane)

    def players(self) -> list[Player]:
        for lane, player in enumerate(self.copies):
            for name, like in self.translation.state.items():
                value = _held(self.own[name], like, lane)
                setattr(player, name, value if like.ndim else value.item())
        return self.copies

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        return [_step(self.translation, move, self.own, sees, out, partial(self.raised, move))]

    def _translated(self) -> _Translation:
        """Play a short game in Python, compile for the types that it shows, and play it again."""
        python, rounds = self.started(1), []
        state: dict[str, NDArray[Any]] = {}
        self._widen(state, python)
        for move, fields in rehearsal(self, 1):
            view = {name: values[0, ...] for name, values in fields.items()}
            try:
                answer = getattr(python, self.moves[move])(View(self.game, view))
            except Exception as error:
                self.require_told(error)
                raise PlayerError(
                    f"{self}, in a trial game: {move} raised {brief(error)}"
                ) from error
            after = copy.deepcopy((np.ravel(answer), self._widen(state, python)))
            rounds.append((move, view, *after))
        settings = {name: np.asarray(getattr(self.game, name)) for name in SETTINGS}
        settings = {name: it for name, it in settings.items() if it.dtype != object}
        views = {
            move: {k: it for k, it in view.items() if (move, k) in self.reads}
            for move, view, *_ in rounds
        }
        fixed = {k: it for k, it in self.constants.items() if k not in state}
        kernels = {
            move: as_kernel(
                type(python),
                name,
                state,
                fixed | self.tables,
                views[move] | settings,
                move != "learn",
            )
            for move, name in self.moves.items()
        }
        translation = _Translation(state, views, kernels)
        self._compare(translation, rounds, settings)
        # Numba has taken the methods, so they do nothing but arithmetic, which a trace may capture.
        with suppress(Exception):
            traced = self._traced(translation, fixed, rounds, settings)
            self._compare(traced, rounds, settings)
            return traced
        return translation

    def _traced(
        self, scalar: _Translation, fixed: dict[str, Any], rounds: list[Any], settings: Fields
    ) -> _Translation:
        sizes = {move: len(answer) * (move != "learn") for move, _, answer, _ in rounds}
        horizon = {k: it for k, it in settings.items() if k == "rounds"}  # one kernel for any
        trace = partial(
            as_simd_kernel,
            state=scalar.state,
            constants=fixed,
            settings={name: it.item() for name, it in settings.items()},
            indices={"draw": self.game.options, "outcome": self.game.symbols},
            # Elsewhere a tie between sums of powers may decide a move.
            quick_powers="weigh" in self.moves and not (self.votes or "announce" in self.moves),
        )
        kernels = {
            move: trace(type(self.player), it, view=scalar.views[move] | horizon, size=sizes[move])
            for move, it in self.moves.items()
        }
        return scalar._replace(kernels=kernels, traced=True)

    def _widen(self, state: dict[str, NDArray[Any]], player: Player) -> dict[str, Any]:
        """Make `state` fit the numbers that the player now holds, and give those."""
        held: dict[str, Any] = {name: getattr(player, name, None) for _, name in sorted(self.reads)}
        held = {
            k: it for k, it in held.items() if isinstance(it, _NUMBERS) and k not in self.tables
        }
        for name, value in held.items():
            like = state.get(name, np.asarray(value))
            if like.shape != np.shape(value) or like.dtype.kind not in "fiub":
                raise self._unlike(f"self.{name} must keep its shape, and hold numbers", name)
            state[name] = np.zeros(like.shape, np.result_type(like, np.asarray(value)))
        return held

    def _compare(self, translation: _Translation, rounds: list[Any], settings: Fields) -> None:
        memory, programs = Memory(2 if translation.traced else 1), {}  # two lanes take SIMD code
        own = self._allocate(translation, memory)
        self._load(own, translation.state, self.started(1), 0)
        for move, view, answer, held in rounds:
            if move not in programs:
                slots = {name: memory.slot(it) for name, it in view.items()}
                out = memory.slot(rows=len(answer))
                sees: dict[str, Value] = {name: ReadOnly(it) for name, it in slots.items()}
                sees |= {name: int(it) for name, it in settings.items()}
                step = _step(translation, move, own, sees, out, partial(self._uncompiled, move))
                programs[move] = Program([step], memory.slot(), 1), slots, out
            program, slots, out = programs[move]
            for name, values in view.items():
                slots[name].values[..., 0] = values
            program.run()
            results = {k: (_held(own[k], translation.state[k], 0), it) for k, it in held.items()}
            results |= {} if move == "learn" else {move: (out.values[:, 0], answer)}
            for name, (ours, theirs) in results.items():
                rounding = (
                    1e-4
                    if any(it.dtype == np.float32 for it in translation.state.values())
                    else 1e-8
                )
                if not np.allclose(
                    ours, np.asarray(theirs, float), rounding, 1e-12, equal_nan=True
                ):
                    what = "its move" if name == move else f"self.{name}"
                    cause = f"after {move} in round {view['round'] + 1} of a trial game, {what}"
                    raise self._unlike(f"{cause} is not what it is in Python", name, move)

    def _unlike(self, cause: str, name: str, move: str | None = None) -> PlayerError:
        methods = [it for own in self.methods.values() for it in own.values()]
        code = (self.methods[move][self.moves[move]] if move else methods[0]).__code__
        last = max(line or 0 for *_, line in code.co_lines())
        place = dict(stores(methods)).get(name, f"{code.co_filename}, line {last}")
        return PlayerError(f"{self} cannot be compiled: {cause} ({place}); {_REMEDY}")

    def _uncompiled(self, move: str, error: Exception) -> Exception:
        cause = f"in {move}, {brief(error)}"
        if attribute := re.match(r"self\.(\w+) is no float", str(error)):
            return self._unlike(cause, attribute[1], move)
        return PlayerError(f"{self} cannot be compiled: {cause}; {_REMEDY}")
