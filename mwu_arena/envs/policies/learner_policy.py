"""Any learner as the agent of an environment."""

from typing import Any

import numpy as np

from ...core.players import Floats
from ...engine.arena import Arena
from ...engine.seats import OutsideAdversary
from ...errors import InputError, names_typos
from ...roster.registry import make_learner
from ..base import OnCore


class LearnerPolicy:
    """`policy = LearnerPolicy("hedge", env)`, then `env.step(policy(observation))` in every round.

    The learner follows the environment's own fields, which are exact where an observation is
    rounded, and discloses its state. It has the coins that it would have in `play`, so it plays
    that match.
    """

    @names_typos
    def __init__(self, learner: Any, env: Any) -> None:
        inner = getattr(env, "unwrapped", env)
        if not isinstance(inner, OnCore) or inner.core.disclosure is None:
            raise InputError(
                "LearnerPolicy needs an env of mwu_arena with the learner's seat open; "
                "for several copies, use gymnasium.make_vec in its default mode"
            )
        inner.keep_in_order()
        self._env, self._learner = inner, make_learner(learner)
        self._discrete = inner.core.disclosure.discrete
        self._follow()

    def _follow(self) -> None:
        """Set up a twin of the environment's game, which a change of settings replaces."""
        inner = self._env
        self._core = inner.core
        lanes = inner.core.arena.lanes
        self._echo = echo = OutsideAdversary(inner.game.losses)
        echo.trusted = True  # it repeats moves that the environment has checked
        echo.profile.reads = {("reply", "weights")}  # so a learner with coins gets a double to show
        self._twin = twin = Arena(inner.game, self._learner, echo, lanes)
        self._opening = twin.round.before("advise").program()
        pieces = twin.round.split_at("advise", "draw", "reply")
        self._announce, self._draw, self._update = (piece.program() for piece in pieces)
        self._announced = np.zeros((inner.game.options, lanes))
        self._episodes = np.zeros(lanes, np.int64)
        self._undecided = np.zeros(lanes, bool)

    def __call__(self, observation: Any = None) -> Any:
        """The action for the environment's present round: a distribution, or a discrete draw."""
        if self._core is not self._env.core:
            self._follow()
        core = self._core
        if core.broken:
            raise InputError("no episode is under way; call reset() before the policy")
        self._catch_up()
        self._echo.posted.values[:] = core.arena["advice"]
        self._twin.run_only(self._announce, self._undecided)
        np.copyto(self._announced, self._twin["announcement"], where=self._undecided)
        self._twin.run_only(self._draw, self._undecided)
        self._undecided[:] = False
        # Copies that have ended ignore their actions, which must still be numbers.
        announcement = core.batched(np.where(core.over, 0.0, self._announced))
        weights = self._weights(announcement) if core.arena.game.is_bandit else self._weights
        self._env.disclose(announcement if self._discrete else None, weights)
        if len(self._twin.seating.learners) > 1 and core.disclosure:
            shown = self._twin.adversary.record["announcement"].values
            core.disclosure.shown["announcement"] = np.where(core.over, 1.0, shown)
            core.disclosure.actual = np.where(core.over, 1.0, self._announced)
        if not self._discrete:
            return announcement
        return core.batched(np.where(core.over, 0.0, self._twin["draw"])).astype(np.int64)[()]

    def _weights(self, totals: Floats) -> Floats:
        self._catch_up()
        return self._core.batched(self._twin.adversary.record["weights"].values)

    def _catch_up(self) -> None:
        """Start new episodes, learn from the round just played, and weigh for the coming one."""
        core, twin = self._core, self._twin
        fresh = core.episodes != self._episodes
        behind = core.arena["round"] - np.where(fresh, 0, twin["round"])
        if (behind > ~(fresh | self._undecided))[~core.over].any():
            raise InputError("this policy missed a round; call it in every round after reset()")
        if fresh.any():
            lanes = np.flatnonzero(fresh)
            twin.reset([core.seeds[lane] for lane in lanes], core.repeats[lanes], lanes)
            self._episodes = core.episodes.copy()
        played = (behind == 1) & ~core.over
        real, echo = core.arena, self._echo
        echo.posted.values[:], echo.truth.values[:] = real["losses"], real["outcome"]
        echo.awake.values[:] = real["awake"]
        np.copyto(twin["draw"], real["draw"], where=played)
        twin.run_only(self._update, played)
        twin.run_only(self._opening, fresh)
        self._undecided |= fresh | played
