"""The seat of a player with `batched = True`: one call in Python makes a move in many matches.

What the player changes on `self` is kept in slots between calls, so that any set of lanes can form
a batch and a search can save and load them.
"""

import copy
import sys
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from ...compiled.bytecode import mentions, stores, users_code
from ...compiled.diagnosis import brief
from ...compiled.memory import Block, Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...errors import PlayerError
from ...game import Game
from ...state import FIELDS, not_visible
from .base import PlayerSeat, put
from .rehearsal import rehearsal
from .starting import has_drawn

Lanes = NDArray[np.intp]


class BatchView:
    """The fields of a `View` with the matches on a first axis."""

    def __init__(self, game: Game, read: Callable[[str], NDArray[Any]], matches: int) -> None:
        self.experts, self.symbols, self.rounds = game.experts, game.symbols, game.rounds
        self.sleepy, self.delay, self.matches, self._read = game.sleepy, game.delay, matches, read

    def __getattr__(self, name: str) -> Any:
        try:
            return self._read(name).astype(FIELDS[name].kind, order="C")
        except KeyError:
            raise not_visible(name) from None


class BatchGenerator:
    """Draws row i of an array from match i's own generator, so no match depends on its batch."""

    def __init__(self, generators: list[np.random.Generator]) -> None:
        self._generators = generators

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._draw, getattr(np.random.Generator, name))

    def _draw(self, method: Callable[..., Any], *given: Any, size: Any = None, **named: Any) -> Any:
        if size is None and given:
            *given, size = given  # type: ignore[assignment]
        matches, *shape = np.atleast_1d(size)
        if matches != len(self._generators):
            raise ValueError("give self.rng a size whose first entry is the number of matches")
        return np.array(
            [method(it, *given, size=shape or None, **named) for it in self._generators]
        )


@dataclass
class _Attribute:
    """Something on `self` that the moves change."""

    values: Block
    is_set: Slot  # 0 while it is still as `start` left it
    per_match: bool  # whether its first axis is the matches
    library: str  # of its arrays


class BatchedSeat(PlayerSeat):
    compiled = False

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        player = self.player
        if has_drawn(player, 0):
            raise PlayerError(f"{self}: start serves all matches, so draw from self.rng in a move")
        code = users_code(type(player), ("start", "__init__"))
        self.copies = [player] * memory.lanes * mentions(code, {"rng"})  # for their generators
        self.as_started = dict(vars(player))
        # An axis is that of the matches if it follows their number.
        (few, changed), (many, _) = (self._rehearse(matches) for matches in (11, 13))
        self.state: dict[str, _Attribute] = {}
        for name in sorted(changed | (dict(stores(code)).keys() & few.keys())):
            try:
                array, other = np.asarray(few[name]), np.asarray(many[name])
                per_match = (array.shape[:1], other.shape[:1]) == ((11,), (13,))
                if (
                    array.dtype.kind not in "fiub"
                    or array.shape[per_match:] != other.shape[per_match:]
                    or isinstance(few[name], list)
                ):
                    raise ValueError
            except (ValueError, TypeError, RuntimeError):
                raise PlayerError(
                    f"{self}: its moves change self.{name}, which must be a number or an array "
                    "of fixed size, with any matches on its first axis"
                ) from None
            block = memory.block(np.zeros(array.shape[per_match:], array.dtype))
            library = type(few[name]).__module__.partition(".")[0]
            self.state[name] = _Attribute(block, memory.slot(), per_match, library)
            self.slots |= {name: block, f"{name} is set": self.state[name].is_set}
        for name, value in vars(player).items():
            if isinstance(value, np.ndarray) and name not in self.state:
                value.setflags(write=False)  # all matches share it

    def _rehearse(self, matches: int) -> tuple[dict[str, Any], set[str]]:
        """What a player holds after a short game, and the names of what that changed."""
        player = self.started(0)
        player.rng = BatchGenerator([np.random.default_rng(0)] * matches)
        before = _digests(player)
        for move, fields in rehearsal(self, matches):
            try:
                getattr(player, self.moves[move])(BatchView(self.game, fields.__getitem__, matches))
            except Exception as error:
                self.require_told(error)
                cause = f"{move} raised {brief(error)}"
                raise PlayerError(
                    f"{self}, in a trial game of {matches} matches: {cause}"
                ) from error
        return vars(player), {
            name for name, it in _digests(player).items() if before.get(name) != it
        }

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        slots = {name: it.slot for name, it in sees.items() if isinstance(it, ReadOnly)}
        play = partial(self._play, move, slots, out)
        if self.starter.reseeds:
            return [Step(python=partial(self.starter.reseeded, 0, play))]
        return [Step(python=play)]

    def _play(self, move: str, slots: dict[str, Slot], out: Slot | None) -> None:
        lanes = np.flatnonzero(slots["round"].values < self.record.horizon)
        if not self.state:
            if len(lanes):
                self._call(move, slots, out, lanes)
            return
        # Matches share a call if they agree on all the state that is not kept for each.
        common = [it.is_set.values[lanes] for it in self.state.values()]
        common += [
            row
            for it in self.state.values()
            if not it.per_match
            for row in it.values.values[:, lanes]
        ]
        words = np.array(common).view(np.uint64)
        if (words == words[:, :1]).all():
            batches = [lanes] if len(lanes) else []
        else:
            groups = np.unique(words, axis=1, return_inverse=True)[1].ravel()
            batches = [lanes[groups == group] for group in range(groups.max() + 1)]
        for batch in batches:
            self._call(move, slots, out, batch)

    def _call(self, move: str, slots: dict[str, Slot], out: Slot | None, lanes: Lanes) -> None:
        def read(name: str) -> NDArray[Any]:
            self.profile.reads.add((move, name))
            return slots[name].values.take(lanes, axis=-1).T

        player = self.player
        for name, it in self.state.items():
            if it.is_set.values[lanes[0]]:
                value = it.values.typed[lanes if it.per_match else lanes[:1]]
                setattr(player, name, _in_library(value if it.per_match else value[0], it.library))
            elif name in self.as_started:
                setattr(player, name, copy.deepcopy(self.as_started[name]))
            else:
                vars(player).pop(name, None)
        if self.copies:
            player.rng = BatchGenerator([self.copies[lane].rng for lane in lanes])
        try:
            answer = getattr(player, self.moves[move])(BatchView(self.game, read, len(lanes)))
            for name, it in self.state.items():
                if (value := vars(player).get(name)) is not None:
                    it.values.typed[lanes], it.is_set.values[lanes] = np.asarray(value), 1.0
        except (Exception, SystemExit) as error:
            raise self.raised(move, error, lanes[0]) from error
        if out is not None:
            moves = np.empty((len(lanes),) if move == "reveal" else (len(lanes), len(out.values)))
            try:
                put(moves, answer)
            except ValueError as error:
                raise self.illegal(move, str(error), lanes[0]) from None
            out.values[:, lanes] = moves.T

    def players(self) -> list[Any]:
        return []


def _digests(player: Any) -> dict[str, bytes]:
    """Of the numbers, arrays and containers. Other objects, such as models, are taken as fixed."""
    held = {
        k: np.asarray(it)
        if hasattr(it, "__array__") and not getattr(it, "requires_grad", False)
        else it
        for k, it in vars(player).items()
    }
    kinds = (int, float, np.ndarray, list, dict, set, deque)
    return {k: cloudpickle.dumps(it) for k, it in held.items() if isinstance(it, kinds)}


def _in_library(value: Any, library: str) -> Any:
    if library == "torch":
        return sys.modules["torch"].as_tensor(value)
    return sys.modules["jax"].numpy.asarray(value) if library.startswith("jax") else value
