"""Best-response training: a policy's worst cases become its opponents."""

import logging
import math
from typing import Any

from ...core.game import whole_number
from ...core.players import Learner
from ...errors import InputError, names_typos
from ...roster.mixture import Mixed, opponents
from ...search.witness import Witness
from ...search.worst_case import exploit
from ..copies import change, setting
from ..wrappers import copy_without_envs

logger = logging.getLogger(__name__)
_ROUNDING = 1e-5  # in a round, of a float32 network whose batch is another


class BestResponse:
    """Call `challenge` every so often while a policy trains in `env`, single or vector.

    The latest `keep` worst cases share `share` of the episodes, and the environment's own adversary
    plays the rest. `history` has each worst-case regret, and `best` is the learner with the least.
    """

    @names_typos
    def __init__(
        self,
        env: Any,
        *,
        keep: int = 8,
        share: float = 0.5,
        seconds: float = 5,
        grid: int | None = None,
    ) -> None:
        self.env = env
        if not setting(env, "game").tells_all:
            raise InputError(
                "the exact search needs full feedback with no delay; train against a list"
            )
        self.keep, self.share = whole_number("keep", keep, 1), share
        if not 0 < share <= 1:
            raise InputError(f"share must be above 0 and at most 1, not {share}")
        self.search: dict[str, Any] = {"seconds": seconds, "grid": grid}
        self.base = opponents(setting(env, "adversary"))
        self.witnesses: list[Witness] = []
        self.history: list[float] = []
        self._best: tuple[Learner, Witness] | None = None

    @property
    def best(self) -> Learner | None:
        """A copy of the learner that had the least worst-case regret, as it then stood."""
        if self._best is None:
            return None
        learner, found = self._best
        if not math.isclose(
            found.transcript().regret, found.value, abs_tol=_ROUNDING * found.rounds
        ):
            raise InputError(
                f"{found.learner} has changed since its challenge, as it reads weights that cannot "
                "be copied; challenge with a PolicyLearner of the network itself"
            )
        return learner

    def challenge(self, learner: Learner) -> Witness:
        """Find a learner's worst case, and add it to the opponents from the next episode on.

        The learner is copied, so its training may go on.
        """
        game = setting(self.env, "game")
        learner = copy_without_envs(learner)
        found: Witness = exploit(
            learner, game.experts, game.rounds, game=game.name, symbols=game.symbols, **self.search
        )
        if found.value < min(self.history, default=float("inf")):
            self._best = learner, found
        self.history.append(found.value)
        logger.info("worst-case regret %.4f; the best is %.4f", found.value, min(self.history))
        self.witnesses = [*self.witnesses, found][-self.keep :]
        weights = [1 - self.share, *[self.share / len(self.witnesses)] * len(self.witnesses)]
        members = [self.base, *(it.adversary for it in self.witnesses)]
        change(self.env, "adversary", Mixed(adversaries=members, weights=weights))
        return found
