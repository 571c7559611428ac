"""The round, declared once: its phases, their order, and the steps of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, get_args

from ..compiled.memory import Memory, Slot
from ..compiled.program import Program, ReadOnly, Step, Value
from ..core.game import Game
from ..core.state import Phase
from ..errors import CannotPlay
from ..inspection.profile import Coins, with_coins
from . import rules, voting
from .blocks import FrozenWeights
from .feedback import Feedback
from .measures import Measure
from .record import Record
from .seats import Seat, seat_for
from .seats.mixed import MixedSeat, copy_where


@dataclass(frozen=True)
class Round:
    """A round of a batch of matches, or a run of its phases."""

    truth: Record
    learners: tuple[Seat, ...]  # the learner, and then its double if it has one
    feedbacks: tuple[Feedback, ...]  # one for each of those
    adversary: Seat
    bridge_key: Slot  # the coins that turn losses into advice
    phases: tuple[tuple[Phase, tuple[Step, ...]], ...]

    def split_at(self, *starts: Phase) -> list[Self]:
        """The pieces that begin at these phases. The last runs on into the next round."""
        cuts = [self.position(name) for name in starts]
        ends = [*cuts[1:], cuts[0] + len(self.phases)]
        twice = 2 * self.phases
        return [replace(self, phases=twice[cut:end]) for cut, end in zip(cuts, ends, strict=True)]

    def before(self, phase: Phase) -> Self:
        """The opening of the round, up to a phase."""
        return replace(self, phases=self.phases[: self.position(phase)])

    def position(self, phase: Phase) -> int:
        return [name for name, _ in self.phases].index(phase)

    def program(
        self, first: Iterable[Step] = (), last: Iterable[Step] = (), optional: bool = False
    ) -> Program:
        """The steps, ready to run, between a caller's own."""
        steps = (it for _, steps in self.phases for it in steps if optional or not it.optional)
        return Program([*first, *steps, *last], self.truth["round"], self.truth.horizon)


def declare_round(
    game: Game,
    learner: Seat,
    adversary: Seat,
    memory: Memory,
    measures: Sequence[Measure] = (),
    strict: bool = False,
    blocks: FrozenWeights | None = None,
    can_start_again: bool = False,
) -> Round:
    """Seat two sides and list their round. With `strict`, built-in moves are checked too.

    A caller that `can_start_again` does so on CoinsSeen, which spares most learners a double.
    """
    game = adversary.shape(game)
    adversary.sit(game, memory)
    learner.sit(game, memory)
    phases = _Phases(game, learner, adversary, memory, strict, blocks, can_start_again)
    advise, reply = phases.advise_and_reply()
    steps: dict[Phase, list[Step]] = {
        "wake": phases.wake() + ([blocks.enter(phases.truth)] if blocks else []),
        "weigh": [step for seat in phases.learners[::-1] for step in phases.weigh(seat)],
        "advise": advise,
        "announce": [step for seat in phases.learners[::-1] for step in phases.announce(seat)],
        "reply": reply,
        "draw": phases.draw(),
        "pay": phases.pay(),
        "learn": phases.learn(),
        "tally": [Step(rules.tally, [phases.fields])],
    }
    for measure in measures:
        steps["tally" if measure.after_tally else "pay"] += measure.steps(phases.truth)
    order = list(get_args(Phase))
    if game.sight == "draw" or adversary.outside:  # a caller has the prediction before it replies
        order.remove("draw")
        order.insert(order.index("reply"), "draw")
    listed = tuple((name, tuple(steps[name])) for name in order)
    return Round(
        phases.truth, phases.learners, phases.feedbacks, adversary, phases.bridge_key, listed
    )


class _Phases:
    """The steps of each phase, for one pair of seats."""

    def __init__(
        self,
        game: Game,
        learner: Seat,
        adversary: Seat,
        memory: Memory,
        strict: bool,
        blocks: FrozenWeights | None,
        can_start_again: bool,
    ) -> None:
        if blocks and "announce" in learner.moves:
            raise CannotPlay(f"{learner}: it predicts without weights that a block could fix")
        self.blocks = blocks
        self.game, self.learner, self.adversary, self.strict = game, learner, adversary, strict
        self.in_advice, self.slot = game.name == "advice", memory.slot
        decides = self.in_advice or learner.votes or learner.outside or game.sight == "draw"
        self.truth = truth = Record.blank(game, memory, follows_weights=not decides)
        learner.record = adversary.record = truth
        self.fields, self.bridge_key = truth.fields, memory.slot()
        self.learners: tuple[Seat, ...] = (learner,)
        watched = any(map(adversary.profile.may_read, ("weights", "announcement", "draw")))
        if game.sight == "state" and watched and learner.profile.needs_a_double(can_start_again):
            self.learners += (self._seat_a_double(),)
        self.feedbacks = tuple(map(Feedback, self.learners))
        for seat, feedback in zip(self.learners, self.feedbacks, strict=True):
            seat.record = feedback.told
            seat.raw_weights = (
                self.slot(rows=game.experts) if seat.votes else seat.record["weights"]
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

    def _ask(self, seat: Seat, move: str, sees: dict[str, Value], out: Slot) -> list[Step]:
        checked = self.strict or not seat.trusted
        return seat.steps(move, sees, out) + (
            [seat.check(move, self.fields, out)] if checked else []
        )

    def _for_sleepers(self, column: Slot, value: Slot | float) -> list[Step]:
        if not self.game.sleepy:
            return []
        slot = value if isinstance(value, Slot) else self.slot(value)
        return [Step(rules.for_sleepers, [self.fields, column, ReadOnly(slot)])]

    def wake(self) -> list[Step]:
        if not self.game.sleepy:
            return []
        seat = self.adversary
        steps = self._ask(seat, "wake", seat.record.view(False), self.truth["awake"])
        told = [step for feedback in self.feedbacks for step in feedback.on_waking()]
        return [*steps, Step(rules.find_lead, [self.fields]), *told]

    def weigh(self, seat: Seat) -> list[Step]:
        board, raw = seat.record.fields, seat.raw_weights
        if seat.outside and not self.in_advice:  # its action is a distribution over experts
            return seat.steps("weigh", board, raw if self._weights_are_read else None)
        steps = [Step(rules.follow_leaders, [board, raw])]
        if self.blocks:  # who will sleep later in the block is not known
            told = seat.record.replace(
                awake=self.slot(1.0, self.game.experts), lead=seat.record["best"]
            )
            fresh = self.slot(rows=self.game.experts)
            steps = self._ask(seat, "weigh", told.view(self.in_advice), fresh)
            steps.append(self.blocks.freeze(fresh, raw))
        elif "weigh" in seat.moves:
            steps = self._ask(seat, "weigh", seat.record.view(self.in_advice), raw)
        in_place, blame = raw is seat.record["weights"], partial(seat.raised, "weigh")
        normalise = Step(rules.normalise, [board, raw, in_place], blame=blame)
        steps += [*self._for_sleepers(raw, 0.0), normalise]
        if seat.outside:
            return steps * self._weights_are_read + seat.steps("weigh", board)
        return steps

    @property
    def _weights_are_read(self) -> bool:
        """An agent has no weights, and those shown for it are worked out only for a reader."""
        seat = self.adversary
        if self.in_advice and "punish" in seat.moves and seat.profile.may_read("announcement"):
            return True
        return seat.profile.may_read("weights") or self.learner.profile.may_read("weights")

    def announce(self, seat: Seat) -> list[Step]:
        told = seat.record
        weights, out = told["weights"], told["announcement"]
        if seat.outside:
            return seat.steps("announce", told.fields, out)
        if "announce" in seat.moves:
            return self._ask(seat, "announce", told.view(self.in_advice), out)
        if seat.votes:
            decay = seat.player.decay() if seat.compiled and not seat.copies else None
            keys = seat.slots.get("scores", told["totals"]) if decay else seat.raw_weights
            ballot = told.replace(draw=self.truth["draw"] if seat is self.learner else self.slot())
            if self.blocks and decay:
                frozen = self.slot(rows=self.game.experts)
                return [self.blocks.freeze(keys, frozen), voting.vote(ballot, frozen, decay)]
            return [voting.vote(ballot, keys, decay)]
        if self.in_advice:
            return [Step(rules.weights_to_symbols, [told.fields, weights, out])]
        return [] if out is weights else [Step(rules.copy, [weights, out])]

    def draw(self) -> list[Step]:
        seat = self.learner
        steps = [] if seat.votes else [Step(rules.draw, [self.fields, ReadOnly(seat.key)])]
        if "draw" in seat.moves:
            steps = seat.steps("draw", self.fields)
        return [*steps, Step(rules.commit, [self.fields])] if self.game.sight == "draw" else steps

    def advise_and_reply(self) -> tuple[list[Step], list[Step]]:
        """The adversary's steps before and after the announcement, with a bridge if needed.

        A mixture may post advice in some lanes and losses in others.
        """
        board, truth, seat, told = self.fields, self.truth, self.adversary, self.adversary.record
        advises, punishes = "advise" in seat.moves, "punish" in seat.moves
        # An outcome and losses that are fixed before the announcement are kept off the board until
        # then, if the learner could find them there.
        hidden = advises or (self.in_advice and "announce" in self.learner.moves)
        losses = self.slot(rows=self.game.experts) if hidden and punishes else truth["losses"]
        outcome, advise, reply = self.slot(rows=1), [], []
        if punishes and self.in_advice:
            sees = told.replace(announcement=told["weights"], losses=losses).view(False)
            advise += self._ask(seat, "punish", sees, losses)
            key = ReadOnly(self.bridge_key)
            advise.append(Step(rules.losses_to_advice, [board, losses, outcome, key, hidden]))
        elif punishes:
            reply += self._ask(seat, "punish", told.view(False), losses)
        if advises:
            heard = told["announcement"] if self.in_advice else self.slot(rows=self.game.symbols)
            sees = told.replace(announcement=heard).view(True)
            advise += self._ask(seat, "advise", sees, truth["advice"])
            if not self.in_advice:
                reply.append(Step(rules.weights_to_symbols, [board, told["announcement"], heard]))
            reply += self._ask(seat, "reveal", sees, outcome)
        if advises or self.in_advice:
            advise += self._for_sleepers(truth["advice"], -1.0)
            reply += [Step(rules.advice_to_losses, [board, outcome])] * hidden
        if isinstance(seat, MixedSeat) and advises and punishes and not self.in_advice:
            reply.append(Step(copy_where, [seat.punishes, losses, truth["losses"]]))
        return advise, reply

    def pay(self) -> list[Step]:
        pay = rules.pay_for_symbol if self.in_advice else rules.pay_for_expert
        charge = self._for_sleepers(self.truth["losses"], self.truth["paid"])
        return [Step(pay, [self.fields]), *charge]

    def learn(self) -> list[Step]:
        steps = [step for feedback in self.feedbacks for step in feedback.learn()]
        if self.adversary.record["draw"] is not self.truth["draw"]:
            steps.append(
                Step(rules.disclose_draw, [self.adversary.record.fields, self.truth["draw"]])
            )
        return steps
