"""Asks a learner, between the rounds of its match, for a move in a round that is never played."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..compiled.bytecode import is_built_in
from ..compiled.program import Program
from ..core.players import Floats
from ..errors import PlayerError
from ..inspection.copies import clone
from . import rules
from .arena import Arena
from .batch import Pace
from .snapshot import Snapshots


class Question(NamedTuple):
    after: int  # so many rounds
    block: int
    awake: Floats
    advice: Floats | None


def play_and_ask(
    arena: Arena, seed: int, questions: Iterable[Question]
) -> list[tuple[Floats, int] | None]:
    """Play a lone match. Give the weights and the draw for each question, which changes nothing.

    An answer is None if the question comes after the horizon and the learner has no move there.
    """
    program, pace, answers = arena.program(), Pace(), []
    asking = None
    with arena.match(seed, range(1)):
        for question in [*questions, None]:
            until = question.after if question else arena.game.horizon
            for _ in pace.run(program, until - int(arena["round"][0])):
                pass
            if question:
                asking = asking or _moves(arena)
                answers.append(_ask(arena, asking, question))
    return answers


def _moves(arena: Arena) -> Program:
    """The learner's part of a round, with a clock that runs one round past the horizon."""
    phases = dict(arena.round.phases)
    steps = [it for it in phases["wake"] if it.kernel is rules.find_lead]
    steps += [*phases["weigh"], *phases["announce"], *phases["draw"]]
    return Program(steps, arena.truth["round"], arena.game.horizon + 1)


def _ask(arena: Arena, moves: Program, question: Question) -> tuple[Floats, int] | None:
    seat, game, late = arena.learner, arena.game, question.after == arena.game.horizon
    player = seat.player
    if late and is_built_in(type(player)) and player.needs_rounds:
        weighing = arena.round.split_at("weigh", "advise")[0].program()
        if "announce" in seat.moves or not weighing.runs_when_finished():
            return None  # its table or its observation ends at the horizon
    everything, record, playing = Snapshots(arena.memory.slots), seat.record, seat.plain_copies[:]
    saved, answer = everything.save(slice(1)), None
    seat.plain_copies[:] = map(clone, playing)
    seat.record = replace(record, game=replace(game, rounds=game.horizon + 1))
    arena["awake"][:, 0] = question.awake if game.sleepy else 1.0
    arena["advice"][:, 0] = 0.0 if question.advice is None else question.advice
    if arena.blocks:
        arena.blocks.current.values[:] = question.block
    with suppress(*[PlayerError] * late):
        moves.run()
        weights = arena["weights"][:, 0] * question.awake
        weights = weights if weights.any() else question.awake
        draw = int(arena["draw"][0])
        if game.name == "losses" and not question.awake[draw]:
            draw = int(weights.argmax())
        answer = (weights / weights.sum(), draw) if np.isfinite(weights).all() else None
    seat.record, seat.plain_copies[:] = record, playing
    everything.load(saved)
    return answer
