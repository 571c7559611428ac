"""What the single, vector and two-player environments offer alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.game import Game, whole_number
from ..errors import InputError, names_typos, unknown
from .core import Core
from .disclosure import Weights
from .rendering import RENDERERS
from .setups import named

METADATA = {"render_modes": list(RENDERERS), "render_fps": 10}


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0)


def _setting(name: str) -> property:
    def read(env: "OnCore") -> Any:
        if name not in env._settings:
            raise AttributeError(f"this environment has no setting {name!r}")
        return env._settings[name]

    return property(read, lambda env, value: env._change({name: value}))


class OnCore:
    """`game` describes the match under way. A setting that is assigned holds from the next one."""

    core: Core
    game: Game
    render_mode: str | None
    adversary, learner, losses = map(_setting, ["adversary", "learner", "losses"])
    experts, rounds, symbols = map(_setting, ["experts", "rounds", "symbols"])
    sight, action, reward = map(_setting, ["sight", "action", "reward"])
    feedback, delay = map(_setting, ["feedback", "delay"])

    def _attach(
        self,
        setup: Callable[..., Core],
        players: Sequence[Any],
        settings: Mapping[str, Any],
        render_mode: str | None,
    ) -> None:
        if render_mode not in (None, *RENDERERS):
            raise unknown("render_mode", render_mode, RENDERERS)
        self.core = setup(*players, **settings)
        self.game, self.render_mode = self.core.arena.game, render_mode
        self._setup, self._settings = setup, named(setup, players, settings)
        self._coming: Core | None = None

    def _change(self, changes: Mapping[str, Any], now: bool = False) -> None:
        """Prepare the next episode's core, so that a bad setting is refused at once."""
        settings = self._settings | dict(changes)
        core = self._setup(**settings)
        if core.interface != self.core.interface:
            raise InputError(
                f"changing {', '.join(changes)} would change the observations or the actions; "
                "make a new environment"
            )
        if not now and np.ptp(self.core.arena["round"]):
            raise InputError("the copies are out of step; give the change in reset(options=...)")
        self._settings, self._coming = settings, core

    def _begin(
        self,
        seeds: Sequence[int | None] | None,
        changes: Mapping[str, Any] | None = None,
        lanes: NDArray[np.bool_] | None = None,
    ) -> None:
        """Start the next episode, in all copies or in those marked."""
        if changes or self._coming:
            if lanes is not None and not lanes.all():
                raise InputError("the copies share their settings; reset all of them to change one")
            if changes:
                self._change(changes, now=True)
            assert self._coming
            self._coming.follow(self.core)
            self.core, self.game, self._coming = self._coming, self._coming.arena.game, None
        self.core.reset(seeds, self, lanes)

    @names_typos
    def disclose(
        self, announcement: ArrayLike | None = None, weights: Weights | None = None
    ) -> None:
        """Show the adversary some of the learner's state, for the coming step only.

        `announcement` is the distribution that a discrete action is drawn from. `weights` are over
        the experts. In `advice` a step also sets the next round's advice, so `weights` may be a
        function of the experts' totals, which is asked again when the round has been added to them.
        """
        if self.core.disclosure is None:
            raise InputError("only an agent in the learner's seat has anything to disclose")
        if self.core.broken:
            raise InputError("no episode is under way; call reset() before disclose()")
        self.keep_in_order()
        self.core.disclosure.set(announcement, weights)

    def keep_in_order(self) -> None:
        """From now on, lane i of the core is copy i, for a caller that reads or writes the core."""

    def render(self) -> Any:
        return self._frame(0)

    def _frame(self, lane: int) -> Any:
        if self.render_mode is None:
            return None
        return RENDERERS[self.render_mode](self.core.arena, lane)
