"""Plays a range of repeats of one match, in blocks that fit the processor's cache."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..compiled.lanes import WIDTH
from ..compiled.program import Program
from ..core.comparators import Comparator
from ..core.game import Game
from ..core.players import Adversary, Learner, Player
from ..inspection.profile import CoinsSeen, Knowledge, Profile
from .arena import Arena
from .figures import RepeatFigures, figures_of
from .measures import Curves
from .regrets import Regret, rows_needed
from .seats import cost_of, is_compiled
from .seats.plain import Diverged, SharedSeat

_CELLS_IN_CACHE = 1024  # experts x lanes, so that a block's few columns stay in L1
_MOST_EXPERTS_IN_LANES = 2048  # beyond this one match fills the registers by itself
_MOST_CELLS = 2**18  # 2 MB in each field, about the size of L2
_MOST_REGISTERS = 16  # of lanes; by then the call of a step is a small part of its time
_STRETCH_SECONDS = 0.02  # between returns to Python, for progress and Ctrl-C


def block_size(
    game: Game, learner: Learner, adversary: Adversary, measures: Sequence[Comparator] = ()
) -> int:
    """How many repeats to play side by side."""
    players, rows = (learner, adversary), max(game.experts, game.options)
    rows += game.experts * min(game.delay, game.horizon)
    rows += sum(rows_needed(it, game.experts, game.horizon) for it in measures)
    for cost in map(cost_of, players):
        if cost.shares_calls:
            return min(max(_MOST_CELLS // rows, 1), cost.lanes)
    if game.experts > _MOST_EXPERTS_IN_LANES or rows > _MOST_CELLS:
        return 1
    if all(map(is_compiled, players)) or (adversary.deterministic and _may_share(players)):
        return WIDTH * min(max(_CELLS_IN_CACHE // (WIDTH * rows), 1), _MOST_REGISTERS)
    return 1


def _may_share(players: Sequence[Player]) -> bool:
    plain = [player for player in players if not is_compiled(player)]
    return bool(plain) and not any(
        cost_of(it).shares_calls
        or it.is_metered
        or it.as_players() != [it]
        or Profile.of(it).draws > Knowledge.UNKNOWN
        for it in plain
    )


def play_repeats(
    game: Game,
    learner: Learner,
    adversary: Adversary,
    seed: int,
    repeats: range,
    checkpoints: Sequence[int] = (),
    on_progress: Callable[[int], None] = lambda rounds: None,
    measures: Sequence[Comparator] = (),
) -> Iterator[RepeatFigures]:
    """Play the repeats. `on_progress` hears of the rounds played since, and may raise.

    A plain player without coins is asked once for a whole block, unless the repeats diverge.
    """
    players = learner, adversary.prepared_for(learner, game)
    size = min(block_size(game, *players, measures), len(repeats))
    shares, arena, pace = size > 1 and _may_share(players), None, Pace()
    coins_seen = False
    while repeats:
        numbers = repeats[:size]
        try:
            if arena is None or arena.lanes != len(numbers):
                curves = Curves(checkpoints)
                seats: list[Any] = [
                    SharedSeat(role, it) if shares and not is_compiled(it) else it
                    for role, it in zip(("learner", "adversary"), players, strict=True)
                ]
                arena = Arena(
                    game,
                    seats[0],
                    seats[1],
                    len(numbers),
                    measures=[curves, *map(Regret, measures)],
                    can_start_again=not coins_seen,
                )
                program = arena.program()
                program.run(0)  # compiles, so that the reports time the play alone
            with arena.match(seed, numbers):
                curves.begin(trace_weights=numbers[0] == 0)
                on_progress(0)
                for rounds in pace.run(program, game.horizon):
                    arena.review()
                    on_progress(rounds * (1 if shares else len(numbers)))
            block = figures_of(arena, curves)
        except (Diverged, CoinsSeen) as news:
            coins_seen |= isinstance(news, CoinsSeen)
            shares, size, arena = False, 1 if shares else size, None
            continue
        on_progress(game.horizon * (len(numbers) - 1) if shares else 0)
        repeats = repeats[size:]
        yield block


class Pace:
    """Runs a program in stretches of about _STRETCH_SECONDS seconds."""

    def __init__(self) -> None:
        self.stretch = 1

    def run(self, program: Program, rounds: int) -> Iterator[int]:
        while rounds:
            stretch, start = min(self.stretch, rounds), time.perf_counter()
            program.run(stretch)
            seconds = time.perf_counter() - start
            self.stretch = max(
                1, min(64 * self.stretch, int(stretch * _STRETCH_SECONDS / (seconds + 1e-9)))
            )
            rounds -= stretch
            yield stretch
