"""What a policy needs to sit in either seat: the environment's own kernels, and its wrappers."""

from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...compiled.bytecode import users_code
from ...compiled.memory import Memory
from ...compiled.program import Program, Step
from ...core.game import GAMES, Game
from ...core.players import Floats, Player
from ...core.state import SETTINGS
from ...errors import InputError
from ..observations import Layout
from .networks import Network, Pipeline

Arguments = tuple[dict[str, Any] | Floats, ...]  # fields by name, or one array
_SHOWN = ("advice", "awake", "weights", "announcement")


@lru_cache(maxsize=256)
def _program(kernel: Callable[..., Any], lanes: int, forms: tuple[Any, ...]) -> Any:
    memory = Memory(lanes)

    def held(form: Any) -> Any:
        return form if isinstance(form, int) else memory.slot(np.zeros(form))

    slots = [{name: held(form) for name, form in fields} for fields in forms]
    return Program([Step(kernel, [it.get("", it) for it in slots])], memory.slot(), 1), slots


def _on_batch(kernel: Callable[..., Any], arguments: Arguments) -> Floats:
    """Run a kernel on arrays whose first axis is the matches, and give its last argument."""
    named = [it if isinstance(it, dict) else {"": it} for it in arguments]
    forms = tuple(
        tuple((name, it if isinstance(it, int) else it.shape[1:]) for name, it in fields.items())
        for fields in named
    )
    matches = len(named[-1][""])
    program, slots = _program(kernel, 1 << (matches - 1).bit_length(), forms)
    for fields, held in zip(named, slots, strict=True):
        for name, values in fields.items():
            if not isinstance(values, int):
                held[name].values[..., :matches] = values.T
    program.run()
    return np.array(slots[-1][""].values[:, :matches].T, order="C")


class PolicyPlayer(Player):
    """A model, or a function that is `batched`, is called once for many matches."""

    needs_rounds = True
    fingerprint: tuple[Any, ...]
    _policy: Any

    def _adopt(
        self, policy: Any, name: str | None, game: str | None, greedy: bool, batched: bool, env: Any
    ) -> Any:
        """Set what both seats share, and give the policy in the form that is called."""
        self.name = name or getattr(policy, "__name__", type(policy).__name__)
        self.games = GAMES if game is None else (Game(game).name,)
        if hasattr(policy, "predict") and hasattr(policy, "action_space"):
            env = getattr(policy, "env", None) if env is None else env
            policy, batched = Network(policy, greedy, Pipeline(env)), True
            self.fingerprint = (policy.digest, policy.categorical, self.games)
        elif not callable(policy):
            raise InputError(f"a policy is a function or an SB3 model, not {policy!r:.60}")
        elif env is not None:
            self._wrappers = Pipeline(env)
        if batched:
            self.batched = True
        return policy

    @property
    def label(self) -> str:
        return self.name

    def _prepare(self, layout: Layout, outputs: int) -> None:
        policy, self._size, self._starts = self._policy, layout.size, layout.starts
        past = ["totals", "best"] if "gaps" in layout.slices else ["draw", "suffered"]
        self._fields = ["round", *past, *(it for it in layout.slices if it in _SHOWN)]
        self._observe = layout.kernel
        self._pipeline = vars(self).get("_wrappers") or getattr(policy, "pipeline", None)
        self._frames_size = layout.size * (self._pipeline.frames - 1) if self._pipeline else 0
        self._memory_size = self._frames_size
        if isinstance(policy, Network):
            policy.require_fit(layout, outputs)
            self._memory_size += policy.state_size
        for it in users_code(policy) if getattr(self, "uses_coins", False) else ():
            if isinstance(it, np.random.Generator):  # so that its matches follow the seed
                it.bit_generator.state = type(it.bit_generator)(self.rng.integers(2**53)).state

    def _apply(self, kernel: Callable[..., Any], *arguments: Any) -> Floats:
        """A kernel's last argument once it has run. For one match, it runs as plain Python."""
        if self.batched:
            return _on_batch(kernel, arguments)
        kernel(*(SimpleNamespace(**it) if isinstance(it, dict) else it for it in arguments))
        return np.asarray(arguments[-1])

    def _zeros(self, game: Any, size: int) -> Floats:
        return np.zeros((game.matches, size) if self.batched else size)

    @staticmethod
    def _state(game: Any, *names: str) -> dict[str, Any]:
        return {name: getattr(game, name) for name in (*SETTINGS, *names)}

    def _act(self, game: Any) -> Any:
        """What the policy answers to the observation that the environment would give it."""
        fields = self._state(game, *self._fields)
        if self.batched:  # a kernel is compiled for every field that it names
            fields = dict.fromkeys(_SHOWN, self._zeros(game, game.experts)) | fields
        seen = self._apply(self._observe, fields, self._starts, self._zeros(game, self._size))
        seen = seen.astype(np.float32)
        if not self._pipeline:
            return self._policy(seen)
        batch, fresh = np.atleast_2d(seen), np.atleast_1d(fields["round"]) == 0
        memory = vars(self).get("_memory", np.zeros((len(batch), self._memory_size), np.float32))
        frames, state = memory[:, : self._frames_size], memory[:, self._frames_size :]
        batch = self._pipeline(batch, frames, fresh)
        if self._memory_size:
            self._memory = memory
        if isinstance(self._policy, Network):
            return self._policy(batch, state, fresh)
        return self._policy(batch if self.batched else batch[0])
