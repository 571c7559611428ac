"""What a player sees of a match."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from .game import Game
from .state import State, not_visible


class View(State):
    """The fields of one match that a player may see, read-only."""

    __slots__ = ("_simulate",)

    def __init__(
        self, game: Game, fields: Mapping[str, Any], simulate: Callable[..., Any] | None = None
    ) -> None:
        self._game, self._fields, self._simulate = game, fields, simulate

    def what_if(self, rounds: Sequence[Any] = (), advice: ArrayLike | None = None) -> Any:
        """What would the learner announce after these rounds, the current one being the first?

        A round is a loss for each expert or, in `advice`, a pair (advice, outcome). The answer is
        the learner's announcement for `advice` if that is given or the game is `losses`, and
        otherwise its weights. A copy of the learner answers, with coins of its own.
        """
        if self._simulate is None:
            raise not_visible("what_if")
        return self._simulate(rounds, advice)
