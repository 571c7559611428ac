"""Seats two sides at one match, and gives each the record that it may read."""

from collections.abc import Callable, Mapping

from ..compiled.memory import Memory, Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.game import Game
from ..inspection.profile import Coins, with_coins
from . import rules
from .feedback import Feedback
from .record import Record
from .seats import Seat, seat_for


class Seating:
    """The truth, the seats, and a feedback for each of the `learners`.

    Those are the learner, and then its double if it has one. A caller that `can_start_again` does
    so on CoinsSeen, which spares most learners a double. With `strict`, built-in moves are checked.
    """

    def __init__(
        self,
        game: Game,
        learner: Seat,
        adversary: Seat,
        memory: Memory,
        strict: bool = False,
        feedback: Callable[[Seat], Feedback] = Feedback,
        can_start_again: bool = False,
    ) -> None:
        self.game = game = adversary.shape(game)
        self.learner, self.adversary, self.strict = learner, adversary, strict
        self.in_advice = game.name == "advice"
        adversary.sit(game, memory)
        learner.sit(game, memory)

        decides = learner.votes or "announce" in learner.moves
        follows_weights = not (self.in_advice or decides or game.sight == "draw")
        self.truth = learner.record = adversary.record = Record.blank(game, memory, follows_weights)
        self.bridge_key = memory.slot()  # the coins that turn losses into advice

        self.learners: tuple[Seat, ...] = (learner,)
        watched = any(map(adversary.profile.may_read, ("weights", "announcement", "draw")))
        if game.sight == "state" and watched and learner.profile.needs_a_double(can_start_again):
            self.learners += (self._seat_a_double(),)
        self.feedbacks = tuple(map(feedback, self.learners))
        for seat, own in zip(self.learners, self.feedbacks, strict=True):
            seat.record = own.observed
            seat.raw_weights = (
                memory.slot(rows=game.experts) if seat.votes else seat.record["weights"]
            )

    def _seat_a_double(self) -> Seat:
        """Show the adversary a second copy of the learner, with the same past but its own coins."""
        player = self.learner.original
        if self.learner.profile.coins is not Coins.SAME_SEEDS:
            player = with_coins(player, Coins.OTHER)
        double = seat_for("learner", player)
        double.stream = "double"
        double.sit(self.game, self.truth.memory)
        own = Record.blank(self.game, self.truth.memory)
        double.record = self.truth.replace(weights=own["weights"], announcement=own["announcement"])
        self.adversary.record = double.record.replace(draw=own["draw"])  # a vote draws too early
        return double

    @property
    def weights_are_read(self) -> bool:
        """Whether either side may read the weights. A bridge shows them as the announcement."""
        seat = self.adversary
        if self.in_advice and "punish" in seat.moves and seat.profile.may_read("announcement"):
            return True
        return seat.profile.may_read("weights") or self.learner.profile.may_read("weights")

    def ask(self, seat: Seat, move: str, sees: Mapping[str, Value], out: Slot) -> list[Step]:
        """A seat's move, and the referee's check of it."""
        steps = seat.steps(move, sees, out)
        if self.strict or not seat.trusted:
            steps.append(seat.check(move, self.truth.fields, out))
        return steps

    def for_sleepers(self, column: Slot, value: Slot | float) -> list[Step]:
        """Overwrite the sleepers' entries, if the game has any."""
        if not self.game.sleepy:
            return []
        slot = value if isinstance(value, Slot) else self.truth.memory.slot(value)
        return [Step(rules.for_sleepers, [self.truth.fields, column, ReadOnly(slot)])]
