"""Counts the moves that a costly learner is asked for, and remembers its answers.

A question is the learner's state and the fields that it goes on to read, with its coins if it
draws any. So the answers form a tree, whose branches are the values of those fields.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np

from ..compiled.bytecode import is_built_in
from ..core.game import Game, whole_number
from ..core.players import Learner
from ..core.state import SETTINGS
from ..core.view import View
from ..errors import InputError
from ..inspection.generators import global_generators, position, restore, state_of
from ..inspection.outside_state import OutsideState, SharedState
from ..inspection.profile import Knowledge, Profile
from ..inspection.saved_states import SavedStates
from .seats.kinds import as_written, has_kernels

_ASKED = ("weigh", "announce")  # `learn` tells, and asks nothing


class OutOfCalls(BaseException):
    """No search may take it for a learner's fault and go on."""


class _Answer(NamedTuple):
    value: Any
    digest: bytes
    state: bytes | None  # the learner's after the move, if that changed it
    generators: dict[int, Any]  # the states of those that it drew from


class _Reading(dict[str, Any]):
    """The fields of a view, in the order in which they are first read."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self.fields = fields

    def __missing__(self, name: str) -> Any:
        self[name] = value = self.fields[name]
        return value


def _joined(*parts: bytes) -> bytes:
    return blake2b(b"".join(parts), digest_size=16).digest()


class Meter:
    """All the copies of one learner share it. `calls` never passes the limit."""

    def __init__(self, limit: int, calls: int = 0) -> None:
        self.calls, self.has_coins, self.states = calls, False, SavedStates()
        self._ceiling: float = limit
        self._tree: dict[bytes, str | _Answer] = {}  # the field to read next, or the answer
        self._outside: OutsideState | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def left(self) -> float:
        return max(self._ceiling - self.calls, 0)

    @contextmanager
    def allowing(self, calls: float) -> Iterator[None]:
        """Within this block, at most so many more."""
        ceiling, self._ceiling = self._ceiling, min(self._ceiling, self.calls + np.floor(calls))
        try:
            yield
        finally:
            self._ceiling = ceiling

    def lift(self) -> None:
        """End the limit. The matches that were played can be played again without a call."""
        self._ceiling = math.inf

    def match_calls(self, learner: Learner, game: Game) -> int:
        """The most that one match may take. A learner with coins has a double."""
        doubled = self.has_coins or Profile.of(learner).draws > Knowledge.UNKNOWN
        return game.horizon * _calls_a_round(learner, game) * (2 if doubled else 1)

    def move(
        self,
        player: Any,
        move: str,
        view: View,
        ask: Callable[[View], Any],
        generators: list[Any],
        hides_coins: bool,
    ) -> Any:
        """The answer of `ask`, which is called only with a new question.

        `generators` are the player's own that outlast a match. One that `hides_coins` draws in ways
        that no generator shows, and is asked afresh in each round of each repeat.
        """
        settings = repr([move, view._game.name, *(getattr(view, it) for it in SETTINGS)])
        root = _joined(settings.encode(), self.states.digest(player))
        answer = None if hides_coins else self._look_up(root, player, view)
        if answer is None:
            generators = [player.rng, *global_generators().values(), *generators]
            before = list(map(position, generators))
            stream = repr([view.round, vars(player).get("_coins_are")]).encode()
            with_coins = _joined(root, stream, *before)
            answer = self._look_up(with_coins, player, view) if self.has_coins else None
        if answer is not None:
            self.states.restore(player, answer.digest, answer.state)
            for index, state in answer.generators.items():
                _move_to(generators[index], state)
            return answer.value

        if move in _ASKED:
            if not self.left:
                raise OutOfCalls
            self.calls += 1
        read = _Reading(view._fields)
        value = copy.deepcopy(_as_array(ask(View(view._game, read))))
        moved = (index for index, it in enumerate(generators) if position(it) != before[index])
        drawn = {index: _place_of(generators[index]) for index in moved}
        self.has_coins |= bool(drawn or hides_coins)
        key = with_coins if drawn or hides_coins else root
        for name in read:
            self._tree[key], key = name, _joined(key, _value_of(name, player, view))
        self._tree[key] = _Answer(value, *self.states.saved(player), drawn)
        if move in _ASKED and (self._outside is None or self.calls.bit_count() == 1):
            self._require_no_outside_state(player)
        return value

    def _look_up(self, key: bytes, player: Learner, view: View) -> _Answer | None:
        while isinstance(entry := self._tree.get(key), str):
            key = _joined(key, _value_of(entry, player, view))
        return entry

    def _require_no_outside_state(self, player: Learner) -> None:
        """The first call may load a model. What changes after it would spoil the answers."""
        if self._outside is None:
            self._outside = OutsideState(player)
        elif name := self._outside.changed():
            raise SharedState(
                f"it changes and reads {name}, which all its copies share, so max_calls cannot "
                "tell which questions are new; keep that on self, or for a policy in state=, and "
                "leave the caching of answers to max_calls"
            )


def _calls_a_round(learner: Learner, game: Game) -> int:
    return ("weigh" in learner.methods_for(game)) + learner.announces(game)


def _as_array(value: Any) -> Any:
    """A tensor as an array. What is not numbers stays as it is, for the referee to name."""
    try:
        return value if value is None else np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return repr(value)


def _value_of(name: str, player: Learner, view: View) -> bytes:
    """A policy is shown only the gaps between the totals."""
    values = view._fields[name]
    if name in ("totals", "best") and is_built_in(type(player)) and player.relative:
        values = values - view._fields["best"]
    return bytes(values.tobytes())


def _place_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):  # the next match has an object of its own
        bits: Any = generator.bit_generator
        return bits.state, bits.seed_seq.n_children_spawned
    return state_of(generator)


def _move_to(generator: Any, place: Any) -> None:
    if isinstance(generator, np.random.Generator):
        bits: Any = generator.bit_generator
        bits.state, spawned = place
        bits.seed_seq.spawn(spawned - bits.seed_seq.n_children_spawned)
    else:
        restore(generator, place)


def is_costly(learner: Learner) -> bool:
    """Whether a limit on calls is for it: it is a plug-in or a policy, and none of the roster."""
    return not (is_built_in(type(learner)) and vars(type(learner)).get("name"))


def require_affordable(learner: Learner, label: str, games: Iterable[Game], max_calls: int) -> None:
    """Refuse a learner that cannot be metered, and a limit that is too low for one match."""
    if has_kernels(learner):
        raise InputError(
            f"the moves of {label} are kernels, whose calls cost nothing and cannot be counted; "
            "leave out max_calls"
        )
    if max_calls < (needed := sum(Meter(max_calls).match_calls(learner, it) for it in games)):
        raise InputError(
            f"{label} may need {needed} calls for one match at each size, and max_calls is "
            f"{max_calls}; raise it, or lower rounds until some twenty matches fit"
        )


def checked_max_calls(value: Any) -> int | None:
    return None if value is None else whole_number("max_calls", value, 1)


def metered(learner: Learner, meter: Meter) -> Learner:
    """A copy whose every move, in every match and search, goes through the meter."""
    marked = copy.copy(as_written(learner))
    vars(marked)["_meter"] = meter
    meter.states.share_models(marked)
    return marked


def meter_of(learner: Learner) -> Meter:
    meter: Meter = vars(learner)["_meter"]
    return meter
