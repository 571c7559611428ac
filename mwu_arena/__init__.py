"""Prediction with expert advice: tournaments, Gymnasium environments and exact game values.

Names load on first use, so that `mwu-arena --help` imports neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .roster import registration

if TYPE_CHECKING:
    from .checks import check_adversary as check_adversary
    from .checks import check_learner as check_learner
    from .core.game import Game as Game
    from .core.players import Adversary as Adversary
    from .core.players import Learner as Learner
    from .core.view import View as View
    from .engine.match import Transcript as Transcript
    from .engine.match import play as play
    from .engine.online import Online as Online
    from .errors import CannotPlay as CannotPlay
    from .errors import CheckFailed as CheckFailed
    from .errors import InputError as InputError
    from .errors import PlayerError as PlayerError
    from .lab import exploit as exploit
    from .lab import solve as solve
    from .roster.registry import make_adversary as make_adversary
    from .roster.registry import make_learner as make_learner
    from .tournament import Results as Results
    from .tournament import load as load
    from .tournament import run as run

__version__ = "0.3.0"

_HOMES = {
    "errors": ["CannotPlay", "CheckFailed", "InputError", "PlayerError"],
    "checks": ["check_adversary", "check_learner"],
    "core.game": ["Game"],
    "engine.match": ["Transcript", "play"],
    "engine.online": ["Online"],
    "core.players": ["Adversary", "Learner"],
    "roster.registry": ["make_adversary", "make_learner"],
    "search.worst_case": ["exploit"],
    "solver.solution": ["solve"],
    "tournament": ["Results", "load", "run"],
    "core.view": ["View"],
}
__all__ = [name for names in _HOMES.values() for name in names]

registration.register()


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
