"""Units packed for another process."""

import marshal
import pickle
import sys
from functools import lru_cache
from io import BytesIO
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from ...core.comparators import Comparator
from ...core.game import Game
from ...core.plan import Plan
from ...core.players import Player
from ...engine.seats.stopwatch import timing
from ...errors import InputError
from ...inspection.generators import global_generator, library_of
from ...inspection.source_files import is_users_file, users_modules
from ..tally import Tally
from .progress import OnProgress, Slow
from .repeatable import count_repeatably
from .units import Failure, Unit

# A player that was unpickled before has its kernels compiled already.
_unpickled = lru_cache(maxsize=32)(pickle.loads)


class PickledUnit(NamedTuple):
    """A unit with its players pickled, so that only the process that plays them runs their code."""

    game: Game
    learner: bytes
    adversary: bytes
    seed: int
    repeats: range
    plan: Plan | None
    measures: tuple[Comparator, ...]

    def play(self, on_progress: OnProgress, time_limit: float | None) -> Tally | Failure:
        players = _unpickled(self.learner), _unpickled(self.adversary)
        unit = Unit(self.game, *players, self.seed, self.repeats, self.plan, self.measures)
        with timing(lambda seconds: on_progress(Slow(seconds))):
            return unit.play(on_progress, time_limit, count_repeatably if unit.plug_ins else None)


def _is_shipped(module: str) -> bool:
    return module == "__main__" or module in cloudpickle.list_registry_pickle_by_value()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    """`lru_cache` pickles by name, and a script's or a plug-in file's names are not there."""
    return lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the file name from tracebacks
            return marshal.loads, (marshal.dumps(value),)
        if hasattr(type(value), "cache_clear") and _is_shipped(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if library := library_of(value):  # as behind `from numpy.random import choice`
            return global_generator, (library,)
        return super().reducer_override(value)


class Packer:
    """Pickles each player once; `with_files`, for machines that lack the user's own modules."""

    def __init__(self, with_files: bool) -> None:
        self._with_files = with_files
        self._done: dict[int, bytes] = {}

    def pack(self, unit: Unit) -> PickledUnit:
        for player in (unit.learner, unit.adversary):
            if id(player) not in self._done:
                self._done[id(player)] = self._pickled(player)
        players = self._done[id(unit.learner)], self._done[id(unit.adversary)]
        return PickledUnit(unit.game, *players, unit.seed, unit.repeats, unit.plan, unit.measures)

    def _pickled(self, player: Player) -> bytes:
        modules = list(filter(is_users_file, users_modules(player))) if self._with_files else []
        if "__mp_main__" in sys.modules:  # a spawned script, which no other process can import
            modules.append(sys.modules["__mp_main__"])
        registered = cloudpickle.list_registry_pickle_by_value()
        shipped = [module for module in modules if module.__name__ not in registered]
        for module in shipped:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(stream := BytesIO()).dump(player)
        except (pickle.PicklingError, TypeError) as error:
            cause = f"{player.label} does not pickle ({error})"
            raise InputError(f"{cause}; create such things in start()") from None
        finally:
            for module in shipped:
                cloudpickle.unregister_pickle_by_value(module)
        return stream.getvalue()
