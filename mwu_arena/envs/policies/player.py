"""What a policy needs to sit in either seat: its observations, its wrappers and its state."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from ...compiled.bytecode import users_code
from ...core.game import GAMES, Game
from ...core.players import Floats, Player
from ...core.state import SETTINGS
from ...errors import CannotPlay, InputError
from ...inspection.deep_copies import with_own_weights
from ..observations import Layout
from .following import follow
from .kernel_calls import on_batch
from .modules import Module, as_numbers, is_torch
from .networks import Network
from .pipeline import Array, Pipeline
from .states import in_rows, leaves, mapped, rebuilt
from .trial import StateWatch, samples_in_trial

_SHOWN = ("advice", "awake", "weights", "announcement")


class Missing(Enum):
    """None is a common first state, so it cannot stand for none."""

    STATE = "no state"


@dataclass
class _Known:
    """What all the copies of a player share, and its fingerprint leaves out."""

    layouts: list[Layout] = field(default_factory=list)
    """Those of the environment that it came with."""
    of_adversary: dict[str, str] = field(default_factory=dict)
    samples: dict[tuple[str, int, int], bool] = field(default_factory=dict)
    """For each kind of game in which it has passed its trial, whether it drew there."""
    takes_two_turns: dict[tuple[int, int], bool] = field(default_factory=dict)
    like_a_state: Any = None
    """How the leaves of a batch's state are put together."""
    as_given: Any = None
    """The user's own function, which earlier formats digested in place of a copy."""
    watch: StateWatch = field(default_factory=StateWatch)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"as_given": None, "watch": StateWatch()}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class PolicyPlayer(Player):
    """A model, or a function that is `batched`, is called once for many matches."""

    needs_rounds = True
    # Stored fingerprints digest the instance, so these stay on the class unless they differ.
    _wrappers: Pipeline | None = None
    _first_state: Any = Missing.STATE
    _by_row = False  # whether a module is called for each match apart
    _policy: Any

    def _adopt(
        self, policy: Any, name: str | None, game: str | None, greedy: bool, batched: bool, env: Any
    ) -> Any:
        """Set what both seats share, and give a snapshot of the policy."""
        self.name = name or getattr(policy, "__name__", type(policy).__name__)
        self.games = GAMES if game is None else (Game(game).name,)
        self._known = _Known()
        is_sb3 = hasattr(policy, "predict") and hasattr(policy, "action_space")
        if not (is_sb3 or callable(policy)):
            raise InputError(
                f"a policy is a function, a torch module or an SB3 model, not {policy!r:.60}"
            )
        env = getattr(policy, "env", None) if is_sb3 and env is None else env
        if env is not None:
            self._wrappers, self._known.layouts, self._known.of_adversary = follow(env)
        if is_sb3:
            policy, batched = Network(policy, greedy, self._wrappers or Pipeline()), True
        elif is_torch(policy, "nn.Module"):
            self._class_of_module = type(policy)  # by which its files and its coins are found
            policy, batched = Module(policy), True
        else:
            self._known.as_given, policy = policy, with_own_weights(policy)
        if batched:
            self.batched = True
        return policy

    def _begin_with(self, state: Any) -> None:
        if state is not Missing.STATE:
            if isinstance(self._policy, Network):
                raise InputError("an SB3 model brings its own state; leave out state=")
            # In a tuple, it is not taken for an array that the matches change.
            self._first_state = (with_own_weights(_detached(state)),)

    def fingerprint(self) -> Any:
        settings = {name: it for name, it in vars(self).items() if name != "_known"}
        if isinstance(self._policy, Module):
            settings["_policy"] = self._policy.digest
        if not isinstance(self._policy, Network):
            return settings
        settled = self._policy.digest, self._policy.categorical, self.games
        return (*settled, self._losses_given) if "_losses_given" in settings else settled

    def as_first_stored(self) -> Self:
        """A copy with the fingerprint that it had in formats 1 and 2."""
        twin = copy.copy(self)
        if self._known.as_given is not None:
            twin._policy = self._known.as_given
        return twin

    @property
    def label(self) -> str:
        return self.name

    def usual_settings(self) -> dict[str, str]:
        if len(self.games) == 1 and not self._known.layouts:
            return {"game": self.games[0]}
        games = [it.game for it in self._known.layouts[:1]]
        return {k: v for it in games for k, v in [("game", it.name), ("feedback", it.feedback)]}

    def _look_at(self, layout: Layout) -> None:
        self._size, self._starts, self._observe = layout.size, layout.starts, layout.kernel
        past = ["totals", "best"] if "gaps" in layout.slices else ["draw", "suffered"]
        self._settings = {name: getattr(layout.game, name) for name in SETTINGS}
        self._kind = repr([layout.game, layout.starts, vars(self).get("_reading")])
        self._fields = ["round", *past, *(it for it in layout.slices if it in _SHOWN)]

    def _prepare(self, layout: Layout, outputs: int) -> None:
        policy = self._policy
        self._look_at(layout)
        self._require_fit(layout)
        if isinstance(policy, Network):
            policy.require_fit(layout, outputs)
            return
        declared = getattr(self, "uses_coins", False)
        self._by_row = isinstance(policy, Module) and (declared or bool(policy.generators))
        kind = layout.game.name, layout.size, layout.game.horizon
        if kind not in self._known.samples and not self.is_metered:
            self._known.samples[kind] = samples_in_trial(self, layout.game)
        if not self.is_metered:
            self._known.watch.begin(self, layout.game)
        if self.batched and (self._by_row or self._known.samples.get(kind)):
            self.uses_coins, self._by_row = True, isinstance(policy, Module)
        for it in users_code(policy) if declared else ():
            if isinstance(it, np.random.Generator):  # so that its matches follow the seed
                it.bit_generator.state = type(it.bit_generator)(self.rng.integers(2**53)).state

    def _require_fit(self, layout: Layout) -> None:
        """The observations must mean what they did in the environment that it came with."""
        if not (self._wrappers and (known := self._known.layouts)):
            return
        wrappers, game = self._wrappers, known[0].game
        if all([*it.slices] != [*layout.slices] for it in known):
            had, has = (", ".join(it.slices) for it in (known[0], layout))
            raise CannotPlay(
                f"its environment shows {had}, in {game.name} with {game.feedback} feedback, and "
                f"this game shows {has}"
            )
        is_sized = wrappers.normalises or wrappers.methods or len(wrappers.shape) > 1
        if is_sized and layout.slices != known[0].slices:
            raise CannotPlay(f"its wrappers are for {game.experts} experts, {game.symbols} symbols")
        if any(it.reads_the_game for it in wrappers.methods) and layout.game.rounds != game.rounds:
            raise CannotPlay(f"its wrappers read the settings of a game of {game.rounds} rounds")

    def _apply(self, kernel: Callable[..., Any], *arguments: Any) -> Floats:
        """A kernel's last argument once it has run. For one match, it runs as plain Python."""
        if self.batched:
            return on_batch(kernel, arguments, self._kind)
        kernel(*(SimpleNamespace(**it) if isinstance(it, dict) else it for it in arguments))
        return np.asarray(arguments[-1])

    def _zeros(self, game: Any, size: int) -> Floats:
        return np.zeros((game.matches, size) if self.batched else size)

    def _state(self, game: Any, *names: str) -> dict[str, Any]:
        return self._settings | {name: getattr(game, name) for name in names}

    def _observation(self, game: Any) -> Array:
        """What the environment would show, under all its wrappers."""
        fields = self._state(game, *self._fields)
        if self.batched:  # a kernel is compiled for every field that it names
            fields = dict.fromkeys(_SHOWN, self._zeros(game, game.experts)) | fields
        seen = self._apply(self._observe, fields, self._starts, self._zeros(game, self._size))
        return seen.astype(np.float32)

    def _act(self, game: Any, seen: Array | None = None) -> Any:
        """The policy's answer in this round."""
        seen, wrappers = self._observation(game) if seen is None else seen, self._wrappers
        if wrappers and (wrappers.stages or len(wrappers.shape) != 1):
            fresh, past = np.atleast_1d(game.round) == 0, vars(self).get("_frames")
            batch, frames = wrappers.observed(np.atleast_2d(seen), past, fresh)
            seen = batch if self.batched else batch[0]
            if frames.size:
                self._frames = frames
        if isinstance(network := self._policy, Network):
            cells = vars(self).get("_cells", np.zeros((len(seen), network.state_size), np.float32))
            if network.state_size:
                self._cells = cells
            return network(seen, cells)
        self._known.watch.count_a_call()
        if self._first_state is Missing.STATE:
            answer = self._call(seen)
        else:
            answer = self._call(seen, self._recall(len(seen)))
            if not (isinstance(answer, tuple) and len(answer) == 2):
                raise ValueError("with state=, the policy must return (action, state)")
            answer, state = answer
            self._remember(_detached(state))
        return as_numbers(answer, likeliest=not hasattr(self, "weigh"))

    def _call(self, seen: Array, *state: Any) -> Any:
        if self._by_row:
            return self._policy.row_by_row(self.rng.integers(2**32, size=len(seen)), seen, *state)
        return self._policy(seen, *state)

    def _recall(self, matches: int) -> Any:
        held, (first,) = vars(self), self._first_state
        if not self.batched:
            return held.get("_carried", first)
        if "_leaves" not in held:
            return in_rows(first, matches)
        return rebuilt(self._known.like_a_state, (held[f"_leaf{i}"] for i in range(self._leaves)))

    def _remember(self, state: Any) -> None:
        """A batch's arrays become attributes, which its seat keeps apart for each match."""
        if not self.batched:
            self._carried = state
            return
        like, arrays = mapped(lambda leaf: 0, state), leaves(state)
        if arrays and self._known.like_a_state not in (None, like):
            raise ValueError("a batch's state must have the same parts in every round")
        if arrays:
            self._known.like_a_state, self._leaves = like, len(arrays)
            vars(self).update({f"_leaf{i}": it for i, it in enumerate(arrays)})


def _detached(state: Any) -> Any:
    """Without gradients, which cannot be copied and would hold on to every round."""
    if any(is_torch(it, "Tensor") and it.requires_grad for it in leaves(state)):
        return mapped(lambda it: it.detach() if is_torch(it, "Tensor") else it, state)
    return state
