"""Any learner inside your own loop."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.game import Game, whole_number
from ..core.players import Floats, Learner
from ..core.state import withheld
from ..errors import InputError, names_typos
from ..roster.registry import make_learner
from .stepper import Stepper


def _total(field: str, meaning: str) -> Any:
    return property(lambda online: float(online._known(field)[0]), doc=meaning)


class Online:
    """A learner to call once per round: `predict(advice)`, then `update(outcome)`.

    In the `losses` game the calls are `predict()` and `update(losses)`. Give `rounds` to a learner
    that is tuned to the horizon. With `feedback="bandit"`, `update` takes the loss of the expert
    that `predict` chose. With `delay`, the learner hears of it that many rounds later.

    Bad input raises InputError and changes nothing.
    """

    loss: float = _total("loss", "The expected loss so far.")
    realized_loss: float = _total("realized_loss", "The loss of the predictions made so far.")
    best_expert_loss: float = _total("best", "The least of `totals`.")
    regret: float = _total("regret", "`loss` less `best_expert_loss`.")

    @names_typos
    def __init__(
        self,
        learner: str | Learner,
        experts: int,
        rounds: int | None = None,
        *,
        game: str = "advice",
        symbols: int = 2,
        feedback: str = "full",
        delay: int = 0,
        seed: int = 0,
    ) -> None:
        self.game = Game(game, experts, rounds, symbols, feedback=feedback, delay=delay)
        self._bandit, self._knows_all = self.game.is_bandit, True
        self._stepper = Stepper(self.game, make_learner(learner))
        self._stepper.reset(whole_number("seed", seed, 0))
        self._arena = arena = self._stepper.arena
        self._draw, self._play = arena.truth["draw"], self._stepper.adversary.play
        # A draw from the weights waits for no input, so the call that weighs makes it too.
        self._draws_ahead = arena.truth["announcement"] is arena.truth["weights"]
        self._update = self._stepper.update
        if self._draws_ahead:
            self._update = arena.round.split_at("reply")[0].program()
            self._stepper.predict.run()
        self._in_advice = game == "advice"
        self._predicted = False
        self._left = rounds or -1

    def predict(self, advice: ArrayLike | None = None) -> int:
        """The learner's prediction: a symbol, or in `losses` an expert. See also `announcement`."""
        if self._left == 0:
            raise InputError(f"all {self.game.rounds} rounds are played; start with more rounds")
        if self._in_advice:
            self._predicted = False
            self._play(self._stepper.predict, "advice", advice)
        elif advice is not None:
            raise InputError("the losses game has no advice: call predict() with no argument")
        elif not self._draws_ahead:
            self._stepper.predict.run()
        self._predicted = True
        return int(self._draw.values.item())

    def update(self, outcome: ArrayLike) -> None:
        """End the round with the true symbol, or in `losses` with each expert's loss."""
        own_loss = self._bandit and (
            type(outcome) is float or np.isscalar(outcome) or getattr(outcome, "shape", None) == ()
        )
        if not self._predicted:
            if own_loss:
                raise InputError("call predict() before update(loss)")
            if self._in_advice:
                raise InputError("call predict(advice) before update(outcome)")
            self.predict()
        if own_loss:
            self._play(self._update, "loss", outcome)
            self._knows_all = False
        else:
            self._play(self._update, "outcome" if self._in_advice else "losses", outcome)
        self._predicted = False
        self._left -= 1

    def _known(self, name: str) -> Floats:
        if not self._knows_all and name in withheld(self.game):
            raise InputError(
                f"{name} needs every expert's loss; read realized_loss, or give them all"
            )
        return self._arena[name]

    def _column(self, name: str) -> Floats:
        return np.array(self._known(name)[:, 0])

    @property
    def announcement(self) -> Floats:
        """The distribution that the last prediction was drawn from."""
        return self._column("announcement")

    @property
    def weights(self) -> Floats:
        """The experts' weights for the coming prediction. They sum to 1."""
        if self._left == 0 and self._arena.weights_after_the_end() is None:
            raise InputError("this learner has no weights after the last round; give more rounds")
        return self._column("weights")

    @property
    def totals(self) -> Floats:
        """Each expert's loss so far."""
        return self._column("totals")
