"""A learner that the caller plays against, a round at a time."""

from numpy.typing import ArrayLike

from ..core.game import Game
from ..core.players import Learner
from .arena import Arena
from .seats import OutsideAdversary


class Stepper:
    """A round is `predict.run()`, which reads the advice in `posted`, and then `update.run()`,
    which reads the outcome in `truth`, or in `losses` the losses in `posted`.

    `update` ends with the next round's weights. `losses` narrows the range that is expected.
    """

    def __init__(self, game: Game, learner: Learner, lanes: int = 1, losses: str | None = None):
        self.adversary = adversary = OutsideAdversary(losses)
        self.arena = Arena(game, learner, adversary, lanes)
        self.posted, self.truth, round = adversary.posted, adversary.truth, self.arena.round
        self.opening = round.before("advise").program()
        self.predict, self.update = (it.program() for it in round.split_at("advise", "reply"))

    def reset(self, seed: int = 0, repeats: ArrayLike = 0) -> None:
        self.arena.reset([seed], repeats)
        self.opening.run()
