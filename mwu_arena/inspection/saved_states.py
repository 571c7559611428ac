"""A plain player's attributes as bytes, which can be compared and put back."""

import inspect
import io
import pickle
import sys
import zlib
from contextlib import suppress
from hashlib import blake2b
from types import ModuleType
from typing import Any

import numpy as np

from ..compiled.bytecode import is_built_in
from .describing import described
from .generators import library_of
from .source_files import is_users_code

_DIGEST = "_digest_of_state"
_NO_STATE = ("rng", "_meter", "_coins_are", _DIGEST)
_PLAIN = {int, float, bool, str, bytes, type(None), list, tuple, dict, set, np.float64}
_LARGE = 10**6  # numbers: a larger network is taken to be a trained model, and not state


class SavedStates:
    """Code, large models and connections are no state. They are only named, and are `shared`."""

    def __init__(self) -> None:
        self.shared: dict[int, Any] = {}
        self._pickles: dict[type, bool] = {}

    def share_models(self, player: Any) -> None:
        self._pickled(player, for_digest=False)

    def digest(self, player: Any) -> bytes:
        """Equal for players in the same state. It is kept on the player until the next `saved`."""
        if _DIGEST not in vars(player):
            vars(player)[_DIGEST] = blake2b(self._pickled(player, for_digest=True)).digest()
        return bytes(vars(player)[_DIGEST])

    def saved(self, player: Any) -> tuple[bytes, bytes | None]:
        """After a move: the new digest and, if that is another, the state."""
        before, digest = vars(player).pop(_DIGEST), self.digest(player)
        if digest == before:
            return digest, None
        return digest, zlib.compress(self._pickled(player, for_digest=False), 1)

    def restore(self, player: Any, digest: bytes, state: bytes | None) -> None:
        if state is None:
            return
        reader = _Reader(io.BytesIO(zlib.decompress(state)))
        reader.named = {**self.shared, "rng": player.rng, "self": player}
        attributes = reader.load()
        for name in _attributes(player).keys() - attributes.keys():
            delattr(player, name)
        for name, value in (attributes | {_DIGEST: digest}).items():
            object.__setattr__(player, name, value)

    def _pickled(self, player: Any, for_digest: bool) -> bytes:
        """Equal values give equal bytes only without pickle's memo, which a cycle needs."""
        for fast in (for_digest, False):
            with suppress(*([ValueError, RecursionError] if fast else [])):
                writer = _Writer(stream := io.BytesIO())
                writer.fast, writer.for_digest = fast, for_digest
                writer.states, writer.player = self, player
                writer.dump(dict(sorted(_attributes(player).items())))
                break
        return stream.getvalue()

    def is_shared(self, value: Any) -> bool:
        kind = type(value)
        if inspect.isfunction(value) or isinstance(value, type | ModuleType) or library_of(value):
            return True
        if isinstance(value, np.ndarray):
            return value.size > _LARGE and not value.flags.writeable
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module):
            return bool(sum(it.numel() for it in value.parameters()) > _LARGE)
        if is_built_in(kind):
            return hasattr(kind, "__deepcopy__")
        if is_users_code(kind) or inspect.ismethod(value):
            return False
        if kind not in self._pickles:
            self._pickles[kind] = False
            with suppress(Exception):
                self._pickles[kind] = bool(described(value)[0])
        return not self._pickles[kind]


def _attributes(player: Any) -> dict[str, Any]:
    state: Any = object.__getstate__(player) or {}
    held = (state[0] or {}) | state[1] if isinstance(state, tuple) else state  # with __slots__
    return {name: it for name, it in held.items() if name not in _NO_STATE}


class _Writer(pickle.Pickler):
    states: SavedStates
    player: Any
    for_digest: bool

    def persistent_id(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return None
        if value is self.player or value is vars(self.player).get("rng"):
            return "self" if value is self.player else "rng"
        if (
            self.for_digest
            and type(value).__module__.startswith("torch")
            and hasattr(value, "grad")
        ):
            return described(value)[0]
        if id(value) not in self.states.shared and not self.states.is_shared(value):
            return None
        self.states.shared[id(value)] = value
        if self.for_digest:  # each match may make its own, in `start`
            code = getattr(value, "__code__", None)
            return id(code or (value if isinstance(value, type | ModuleType) else type(value)))
        return id(value)


class _Reader(pickle.Unpickler):
    named: dict[Any, Any]

    def persistent_load(self, name: Any) -> Any:
        return self.named[name]
