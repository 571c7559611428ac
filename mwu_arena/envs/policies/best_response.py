"""Best-response training: a policy's worst cases become its opponents."""

import logging
from typing import Any

from ...core.game import whole_number
from ...core.players import Learner
from ...errors import InputError, names_typos
from ...roster.mixture import Mixed, opponents
from ...search.witness import Witness
from ...search.worst_case import exploit

logger = logging.getLogger(__name__)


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
        self.env = env.unwrapped
        if not self.env.game.tells_all:
            raise InputError(
                "the exact search needs full feedback with no delay; train against a list"
            )
        self.keep, self.share = whole_number("keep", keep, 1), share
        if not 0 < share <= 1:
            raise InputError(f"share must be above 0 and at most 1, not {share}")
        self.search: dict[str, Any] = {"seconds": seconds, "grid": grid}
        self.base = opponents(self.env.adversary)
        self.witnesses: list[Witness] = []
        self.history: list[float] = []
        self.best: Learner | None = None

    def challenge(self, learner: Learner) -> Witness:
        """Find a learner's worst case, and add it to the opponents from the next episode on.

        Give a snapshot of the policy, since it is kept if it is the best so far.
        """
        game = self.env.game
        found: Witness = exploit(
            learner, game.experts, game.rounds, game=game.name, symbols=game.symbols, **self.search
        )
        if found.value < min(self.history, default=float("inf")):
            self.best = learner
        self.history.append(found.value)
        logger.info("worst-case regret %.4f; the best is %.4f", found.value, min(self.history))
        self.witnesses = [*self.witnesses, found][-self.keep :]
        weights = [1 - self.share, *[self.share / len(self.witnesses)] * len(self.witnesses)]
        self.env.adversary = Mixed(adversaries=[self.base, *self.witnesses], weights=weights)
        return found
