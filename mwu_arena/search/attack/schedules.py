"""A fixed sequence in which the experts move in teams, and the adversary that plays it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...core.game import Game
from ...core.players import Adversary, Floats
from ...core.view import View
from ...kernels import Column, helper, kernel, shared
from ..words import counted, round_in_words

_NAMED_MOVES = 3  # more make a sentence that nobody reads


class TeamMove(NamedTuple):
    """A loss from 0 to 1 for each team. In `advice`, those who lose name the next symbol."""

    losses: tuple[float, ...]
    outcome: int = 0
    scattered: bool = False  # the teams that lose name all the wrong symbols by turns


@dataclass(frozen=True)
class Teams:
    """Each is a run of experts, and has this many."""

    sizes: tuple[int, ...]

    def of_each_expert(self) -> Any:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def posted(self, move: TeamMove, game: Game, losses: str) -> Floats:
        """What each team posts: its advice, or its loss in the game's range."""
        lost = np.array(move.losses, float)
        if game.name == "advice":
            turns = np.cumsum(lost) % (game.symbols - 1) if move.scattered else 0
            return np.asarray((move.outcome + lost * (1 + turns)) % game.symbols)
        return 2 * lost - 1 if losses == "signed" else lost


@dataclass(frozen=True)
class Schedule:
    """Step i plays `moves[order[i]]` for `stride` rounds. The last `loop` steps repeat for ever.

    Each of the `endings` is a round and a move, which takes over from that round on.
    """

    sizes: tuple[int, ...]
    moves: tuple[TeamMove, ...]
    order: tuple[int, ...]
    losses: str
    stride: int = 1
    loop: int = 1
    endings: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, teams: Teams, steps: list[TeamMove], losses: str, stride: int, loop: int) -> Self:
        numbers = {move: number for number, move in enumerate(dict.fromkeys(steps))}
        order = tuple(numbers[move] for move in steps)
        return cls(teams.sizes, tuple(numbers), order, losses, stride, loop)

    def adversary(self) -> Adversary:
        return Scheduled(self)

    def ending_with(self, move: TeamMove, rounds: int, horizon: int) -> Self:
        """With so many last rounds of a move. The earlier endings come that much sooner."""
        moves = self.moves if move in self.moves else (*self.moves, move)
        earlier = ((max(start - rounds, 0), it) for start, it in self.endings)
        last = max(horizon - rounds, 0), moves.index(move)
        return replace(self, moves=moves, endings=(*earlier, last))

    def in_words(self, horizon: int) -> str:
        """How often each kind of round comes. Their order follows no short rule."""
        starts = [start for start, _ in self.endings]
        counts: Counter[str] = Counter()
        words = {number: self._move_in_words(number) for number in set(self.order)}
        for number, rounds in self._rounds_of_each_move(min([horizon, *starts])).items():
            counts[words[number]] += rounds
        kinds = [(it, rounds) for it, rounds in counts.most_common(_NAMED_MOVES) if rounds]
        parts = [f"{counted(rounds)} in which {it}" for it, rounds in kinds]
        if others := counts.total() - sum(rounds for _, rounds in kinds):
            parts.append(f"{others} of other kinds")
        clauses = [f"a mix of {', '.join(parts[:-1])} and {parts[-1]}"] if parts[1:] else parts
        for (start, number), end in zip(self.endings, [*starts[1:], horizon], strict=False):
            if end > start:
                clauses.append(f"{counted(end - start)} in which {self._move_in_words(number)}")
        return ", then ".join(clauses)

    def _move_in_words(self, number: int) -> str:
        move = self.moves[number]
        lost = np.array(move.losses)[Teams(self.sizes).of_each_expert()]
        words = round_in_words(2 * lost - 1 if self.losses == "signed" else lost)
        return words + (" (the losers disagree)" if move.scattered and sum(move.losses) > 1 else "")

    def _rounds_of_each_move(self, rounds: int) -> Counter[int]:
        opening = len(self.order) - self.loop
        laps = max(rounds // self.stride - opening, 0) // self.loop
        counts = Counter(self.order[opening:])
        counts = Counter({number: it * laps * self.stride for number, it in counts.items()})
        left = rounds - counts.total()
        for number in self.order:
            counts[number] += (played := min(self.stride, left))
            left -= played
        return counts


@helper
def _move_now(self: Any, game: View) -> int:
    step, steps = int(game.round) // self.stride, len(self.order)
    if step >= steps:
        step = steps - self.loop + (step - steps) % self.loop
    number = self.order[step]
    for i in range(len(self.endings)):
        if game.round >= self.endings[i, 0]:
            number = self.endings[i, 1]
    return int(number)


class Scheduled(Adversary):
    """Plays a `Schedule`."""

    oblivious = deterministic = True

    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.losses = schedule, schedule.losses

    @property
    def label(self) -> str:
        return "attack"

    def __deepcopy__(self, memo: Any) -> "Scheduled":
        return Scheduled(self.schedule)  # which never changes, and is long

    def start(self, game: Game) -> None:
        schedule, teams = self.schedule, Teams(self.schedule.sizes)
        self.posted = shared([teams.posted(it, game, schedule.losses) for it in schedule.moves])
        self.outcomes = shared([it.outcome for it in schedule.moves], float)
        self.team, self.order = shared(teams.of_each_expert(), int), shared(schedule.order, int)
        self.endings = shared(np.reshape(schedule.endings, (-1, 2)), int)
        self.stride, self.loop = schedule.stride, schedule.loop

    @kernel
    def punish(self, game: View, out: Column) -> None:
        row = self.posted[_move_now(self, game)]
        for i in range(game.experts):
            out[i] = row[self.team[i]]

    advise = punish

    @kernel
    def reveal(self, game: View, outcome: Column) -> None:
        outcome[0] = self.outcomes[_move_now(self, game)]
