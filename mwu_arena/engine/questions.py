"""Asks a learner, between the rounds of its match, for a move in a round that is never played."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compiled.bytecode import is_built_in
from ..compiled.program import Program
from ..core.players import Floats
from ..errors import PlayerError
from .arena import Arena
from .match import Pause, play_out
from .snapshot import Snapshots

Answer = tuple[Floats, int]  # the weights and the draw


class Question(NamedTuple):
    after: int  # so many rounds
    block: int
    awake: Floats
    advice: Floats | None


def play_and_ask(arena: Arena, seed: int, questions: Iterable[Question]) -> list[Answer | None]:
    """Play a lone match. Give the weights and the draw for each question, which changes nothing.

    An answer is None if the question comes after the horizon and the learner has no move there.
    """
    answers = []
    moves = arena.round.only("weigh", "announce", "draw").program(extra_rounds=1)

    def ask(question: Question) -> None:
        answers.append(_answer(arena, moves, question))

    play_out(arena, seed, pauses=(Pause(it.after, partial(ask, it)) for it in questions))
    return answers


def _answer(arena: Arena, moves: Program, question: Question) -> Answer | None:
    is_late = question.after == arena.game.horizon
    if is_late and _ends_at_the_horizon(arena):
        return None
    everything = Snapshots(arena.memory.slots)
    saved = everything.save(slice(1))
    _pose(arena, question)
    try:
        with ExitStack() as stack:
            for seat in arena.seating.learners:
                stack.enter_context(seat.questioned())
            moves.run()
        return _read_answer(arena, question.awake)
    except PlayerError:
        if is_late:
            return None
        raise
    finally:
        everything.load(saved)


def _ends_at_the_horizon(arena: Arena) -> bool:
    """Whether the learner is one of ours whose table or observation has no further round."""
    seat = arena.learner
    if not (is_built_in(type(seat.player)) and seat.player.needs_rounds):
        return False
    return "announce" in seat.moves or not arena.round.only("weigh").program().runs_when_finished()


def _pose(arena: Arena, question: Question) -> None:
    """Write what the phases `wake` and `advise` would have settled."""
    arena["awake"][:, 0] = question.awake if arena.game.sleepy else 1.0
    arena["advice"][:, 0] = 0.0 if question.advice is None else question.advice
    for feedback in arena.seating.feedbacks:
        feedback.enter_block(question.block)


def _read_answer(arena: Arena, awake: Floats) -> Answer | None:
    weights = arena["weights"][:, 0] * awake
    weights = weights if weights.any() else awake
    draw = int(arena["draw"][0])
    if arena.game.name == "losses" and not awake[draw]:
        draw = int(weights.argmax())
    return (weights / weights.sum(), draw) if np.isfinite(weights).all() else None
