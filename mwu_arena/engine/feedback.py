"""From the truth to what a learner is told: only its own loss, or late, or both."""

from collections.abc import Callable
from dataclasses import replace

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.state import FIELDS, State, withheld
from ..errors import InputError
from ..kernels import Column, Number, kernel, simd, where
from . import rules
from .record import Record
from .seats import Seat

_OF_A_ROUND = ("outcome", "losses", "draw", "paid", "suffered")
_OF_ITS_MOVE = ("awake", "weights", "advice", "announcement")  # at once, and again in `learn`
_MOST_WAITING = 2**26  # numbers in one match, which take 512 MB

Ask = Callable[[Record, Slot], list[Step]]  # has the learner move from a record into a slot


@kernel
def _hold_column(game: State, column: Column, queue: Column, late: Column) -> None:
    size, length = len(column), len(queue)
    newest = int(game.round) * size % length
    oldest = (newest + size) % length
    for i in range(size):
        queue[newest + i] = column[i]
        late[i] = queue[oldest + i]


@kernel
def _hold_number(game: State, number: Number, queue: Column, late: Column) -> None:
    queue[int(game.round) % len(queue)] = number
    late.value = queue[(int(game.round) + 1) % len(queue)]


@simd
def _date(game: State, delayed: State) -> None:
    """The round that is told now. Until there is one, the match seems over to `learn`."""
    due = (game.round >= game.delay) & (game.round < game.rounds)
    delayed.round = where(due, game.round - game.delay, game.rounds)


class Feedback:
    """`observed` is the record that a learner plays from, and `delayed` the one it learns from.

    With no delay both are the record given, so full and bandit feedback cost nothing. Another kind
    of feedback, such as `blocks.FrozenWeights`, overrides the methods that give the round steps.
    """

    def __init__(self, seat: Seat) -> None:
        self.seat, self._source = seat, seat.record
        game, memory = seat.game, seat.memory
        self.observed = self.delayed = replace(seat.record, withheld=frozenset(seat.withheld))
        self.slots: list[Slot] = []  # its own
        self._holds: list[Step] = []
        self._apart = bool(game.delay or (game.is_bandit and seat.reports_totals))
        if not self._apart:
            return
        self._length, first = min(game.delay, self._source.horizon) + 1, len(memory.slots)
        if self._length * game.experts > _MOST_WAITING:
            raise InputError(
                f"delay x experts must be at most {_MOST_WAITING}; use a shorter delay"
            )
        blank = Record.blank(game, memory)
        late = [name for name, it in FIELDS.items() if it.feedback or name == "draw"]
        self.observed = self.observed.replace(**{name: blank[name] for name in late})
        self.delayed = self.observed.replace(
            **{name: blank[name] for name in (*_OF_ITS_MOVE, "round")}
        )
        read = filter(seat.profile.may_read, _OF_ITS_MOVE) if "learn" in seat.moves else ()
        self._holds = [self._hold(it) for it in (*_OF_A_ROUND, *read) if it not in withheld(game)]
        self._counted = self.observed.replace(round=memory.slot())  # `tally` ends a round
        self.slots = memory.slots[first:]

    def _hold(self, name: str) -> Step:
        source, late = self._source[name], self.delayed[name]
        rows = len(source.values) if FIELDS[name].rows else 1
        queue = self._source.memory.slot(rows=rows * self._length)
        target: Value | dict[str, Value] = late if FIELDS[name].rows else {"value": late}
        hold = _hold_column if FIELDS[name].rows else _hold_number
        return Step(hold, [self._source.fields, ReadOnly(source), queue, target])

    @property
    def is_late(self) -> bool:
        """Whether the weights may lag behind the losses, which no learner's bound allows for."""
        return self.seat.game.delay > 0

    def begin_round(self) -> list[Step]:
        return []

    def enter_block(self, number: int) -> None:
        """Stand in for `begin_round`, in a round that is not one of the match's."""

    def find_lead(self) -> list[Step]:
        if self._apart and not self.observed.withheld:
            return [Step(rules.find_lead, [self.observed.fields])]
        return []

    def weigh(self, ask: Ask, out: Slot) -> list[Step]:
        """The steps that write this round's weights to `out`."""
        return ask(self.observed, out)

    def in_force(self, scores: Slot) -> tuple[list[Step], Slot]:
        """The scores behind those weights: the steps that work them out, and their slot."""
        return [], scores

    def learn(self) -> list[Step]:
        """Pass on the round that is due, let the learner learn, and add to its own totals."""
        seat, view = self.seat, self.delayed.view(self.seat.game.name == "advice")
        learning = seat.steps("learn", view) if "learn" in seat.moves else []
        if not self._apart:
            return learning
        return [
            *self._holds,
            Step(_date, [self._source.fields, self.delayed.fields]),
            *(replace(step, clock=self.delayed["round"]) for step in learning),
            Step(rules.tally, [self._counted.fields]),
        ]
