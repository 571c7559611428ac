"""Checks a compiled form against the plain methods, on the rounds that are really played."""

import copy
import dis
import random
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.bytecode import is_users, stores
from ..compiled.diagnosis import brief
from ..compiled.from_numpy.forms import Misfit, ScalarForm
from ..compiled.from_numpy.objects import generator_words
from ..compiled.from_numpy.translation import methods_reached
from ..compiled.from_numpy.unlike import Unlike
from ..compiled.lanes import WIDTH
from ..compiled.memory import Slot
from ..core.players import Player
from ..core.view import View
from ..errors import PlayerError
from .copies import clone
from .seated import Seated

_REMEDY = "change that, or remove compiled = True"
# A checked move takes some 30 microseconds, so a whole match of this length takes about a second,
_LONGEST_FOLLOWED = 20_000
_OPENING = 1000  # and this opening of a longer one a few percent of ten million compiled rounds.
# Between two checks at most so many losses are played, which takes over 20 times as long as one.
_LOSSES_BETWEEN_CHECKS = 2**22
_OVERHEAD = 8  # a round costs about as much as so many more experts
_RAMP = 16  # before that, the gaps are this fraction of the rounds so far
# Far above the last bits of exp, a power or a sum, and far below a visible change in a loss.
_ROUNDING, _ROUNDING_32, _CANCELLATION = 1e-8, 1e-4, 1e-12


def refusal(
    seat: Seated, cause: str, name: str = "", move: str = "", place: str = ""
) -> PlayerError:
    """The error for a cause that lies with an attribute or a move."""
    place = place or _place_of(seat, name, move)
    return PlayerError(f"{seat} cannot be compiled: {cause} ({place}); {_REMEDY}")


def reworded(seat: Seated, move: str, error: Exception, when: str = "") -> PlayerError:
    """The error for what compiled code, or the compiler, has raised."""
    cause = str(error) if isinstance(error, Unlike) else brief(error)
    if ", line " not in cause:
        cause += f" ({_place_of(seat, '', move)})"
    return PlayerError(f"{seat} cannot be compiled: in {move}{when}, {cause}; {_REMEDY}")


def _place_of(seat: Seated, name: str, move: str) -> str:
    """Where an attribute is set, or else where the move ends."""
    owner = type(seat.player)
    for method in [*seat.moves.values(), "start", "__init__"]:
        if place := dict(stores(methods_reached(owner, method).values())).get(name):
            return place
    code = getattr(owner, seat.moves.get(move, move) or next(iter(seat.moves.values()))).__code__
    return f"{code.co_filename}, line {max(it or 0 for _, it in dis.findlinestarts(code))}"


class _LaneFields(dict[str, Any]):
    lane: int

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(name).values[..., self.lane]


class Shadow:
    """A copy of the player that makes a lane's move in Python, just before compiled code does.

    It goes on from its own attributes for as long as it sees every change of the lane's. Only
    the last bits of its floats are taken from the lane, so that those cannot add up.
    """

    def __init__(self, seat: Seated, form: ScalarForm, own: dict[str, Any], when: str = ""):
        self.seat, self.form, self.own, self.when = seat, form, own, when
        self._slots = [own[name] for name in (*form.state, "rng") if name in own]
        narrow = any(it.dtype == np.float32 for it in form.state.values())
        self._rounding = _ROUNDING_32 if narrow else _ROUNDING
        self._lane, self._left = -1, [b""]

    def load(self, player: Player, lane: int) -> None:
        try:
            self.form.load(self.own, player, lane)
        except Misfit as misfit:
            raise refusal(self.seat, *misfit.args) from None

    def follow(self, player: Player, lane: int) -> None:
        """Go on from a player that the lane has just loaded."""
        self._python, self._lane, self._left = clone(player), lane, self._state(lane)

    def _state(self, lane: int) -> list[bytes]:
        return [slot.values[:, lane].tobytes() for slot in self._slots]

    def _from_lane(self, lane: int) -> Player:
        python: Player = copy.copy(self.seat.player)
        self.form.unload(self.own, python, lane)
        return python

    def play(self, move: str, slots: Mapping[str, Slot], lane: int) -> None:
        if lane != self._lane or self._state(lane) != self._left:
            self._python, self._left = self._from_lane(lane), self._state(lane)
        fields = _LaneFields(slots)
        self._lane = fields.lane = lane
        self._move, self._view = move, View(self.seat.game, fields)
        try:
            with np.errstate(all="ignore"):
                self._answer = getattr(self._python, self.seat.moves[move])(self._view)
        except Exception as error:
            self.seat.require_told(error)
            cause = f"{self._moment} raised {brief(error)} in Python"
            raise refusal(self.seat, cause, move=move, place=_raised_at(error)) from error

    @property
    def _moment(self) -> str:
        return f"in round {self._view.round + 1}{self.when}, {self._move}"

    def compare(self, out: Slot | None) -> None:
        """Fail the player unless compiled code has just done what Python did."""
        form, own, lane, python = self.form, self.own, self._lane, self._python
        if out is not None and not self._is_same_move(out.values[:, lane]):
            raise self._differs("its move", "")
        for name in form.attributes:
            value, cells = getattr(python, name, None), form.cells(own, name, lane)
            # A traced form has no None, and never tests for it.
            if form.checked and (value is None) != (form.link(own, name, lane) < 0):
                raise self._differs(f"self.{name}", name)
            if value is not None and not self._settle(name, value, cells):
                raise self._differs(f"self.{name}", name)
        if form.draws and generator_words(python.rng) != own["rng"].typed[lane].tolist():
            raise self._differs("self.rng", "")
        self._left = self._state(lane)

    def _is_same_move(self, ours: NDArray[Any]) -> bool:
        try:
            theirs = np.asarray(self._answer, float).ravel()
        except (TypeError, ValueError):
            return False
        if theirs.shape != ours.shape:
            return False
        if theirs.tobytes() == ours.tobytes():
            return True
        with np.errstate(all="ignore"):
            if self._move == "weigh":
                ours, theirs = _as_ratios(ours), _as_ratios(theirs)
            close = abs(ours - theirs).max() <= self._rounding
        return bool(close or np.array_equal(ours, theirs, equal_nan=True))

    def _settle(self, name: str, value: Any, ours: NDArray[Any]) -> bool:
        """Whether an attribute agrees. If so, Python's takes the last bits of ours."""
        theirs = np.asarray(value)
        if theirs.shape != ours.shape or theirs.dtype.kind not in "fiub":
            return False
        if theirs.dtype == ours.dtype and theirs.tobytes() == ours.tobytes():
            return True
        if theirs.dtype.kind != "f":
            return bool((theirs == ours).all())
        with np.errstate(all="ignore"):
            gaps, sizes = abs(ours - theirs), abs(theirs)
            close = (gaps <= self._rounding * sizes) & (gaps < np.inf)
            if not close.all():
                # It may be a small difference between numbers as large as the totals.
                slack = _CANCELLATION * sizes[np.isfinite(sizes)].max(initial=self._view.round + 1)
                if not (close | np.isclose(ours, theirs, 0.0, slack, equal_nan=True)).all():
                    return False
        if not theirs.ndim and close:
            setattr(self._python, name, ours.copy() if theirs is value else type(value)(ours))
        elif theirs is value and theirs.flags.writeable:
            np.copyto(theirs, ours, "same_kind", close)
        return True

    def _differs(self, what: str, name: str) -> PlayerError:
        cause = f"{self._moment} leaves {what} otherwise than it is in Python"
        return refusal(self.seat, cause, name, self._move, self._line_that_set(name))

    def _line_that_set(self, name: str) -> str:
        """Play the move again in Python, to find the last line that changed an attribute.

        Without a name, that is the line that returned the move.
        """
        for slot, state in zip(self._slots, self._left, strict=True):
            slot.values[:, self._lane] = np.frombuffer(state)
        python, line, found = self._from_lane(self._lane), "", ""
        held = copy.copy(getattr(python, name, None))

        def note(frame: Any, event: str, argument: Any) -> Any:
            nonlocal line, found, held
            if not is_users(sys.modules.get(frame.f_globals.get("__name__"), type(python))):
                return None
            now = getattr(python, name, None)
            if not name or not np.array_equal(now, held):  # type: ignore[arg-type]
                found, held = line, copy.copy(now)
            line = f"{frame.f_code.co_filename}, line {frame.f_lineno}"
            return note

        tracer = sys.gettrace()
        sys.settrace(note)
        try:
            with suppress(Exception), np.errstate(all="ignore"):
                getattr(python, self.seat.moves[self._move])(self._view)
        finally:
            sys.settrace(tracer)
        return found if name else line


def _as_ratios(weights: NDArray[Any]) -> NDArray[Any]:
    """Only these matter, and all zeros mean uniform."""
    largest = abs(weights).max()
    return weights / largest if largest else np.ones_like(weights)


def _raised_at(error: BaseException) -> str:
    place, entry = "", error.__traceback__
    while entry:
        module = sys.modules.get(entry.tb_frame.f_globals.get("__name__", ""))
        if module is None or is_users(module):
            place = f"{entry.tb_frame.f_code.co_filename}, line {entry.tb_lineno}"
        entry = entry.tb_next
    return place


class MoveAudit:
    """Chooses the rounds and the lanes in which a move is checked. It counts work, not time, so
    the same matches are always checked alike."""

    def __init__(self, shadow: Shadow, move: str, slots: dict[str, Slot], out: Slot | None):
        self.shadow, self.move, self.slots, self.out = shadow, move, slots, out
        seat = shadow.seat
        work = max(seat.memory.lanes, WIDTH) * (seat.game.experts + _OVERHEAD)
        self._widest_gap = max(_LOSSES_BETWEEN_CHECKS // work, _RAMP)
        self._dice = random.Random(0)  # even gaps would miss what a player does periodically
        self.unwatched = self._runs = self._following = 0
        self._checking = False

    def follow_match(self) -> None:
        seat = self.shadow.seat
        horizon = seat.game.rounds or _OPENING
        self.unwatched, self._following = 0, horizon if horizon <= _LONGEST_FOLLOWED else _OPENING
        self.shadow.follow(seat.copies[0], 0)

    def before(self) -> None:
        rounds, horizon = self.slots["round"].values, self.shadow.seat.horizon
        lane = 0
        if not self._following or rounds[0] >= horizon:
            playing = np.flatnonzero(rounds < horizon)
            lane = int(playing[self._dice.randrange(len(playing))]) if len(playing) else -1
        self._checking = lane >= 0
        if self._checking:
            self.shadow.play(self.move, self.slots, lane)

    def after(self) -> None:
        if self._checking:
            self.shadow.compare(self.out)
        if self._following:
            self._following -= 1
        else:
            self.unwatched = self._dice.randint(0, 2 * min(self._runs // _RAMP, self._widest_gap))
        self._runs += self.unwatched + 1
