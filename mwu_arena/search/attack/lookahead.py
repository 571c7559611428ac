"""Tries moves of teams on copies of the learner, side by side."""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...core.players import Floats
from ...engine.snapshot import Snapshot, Snapshots
from ...engine.stepper import Stepper
from ...engine.what_if import position
from .evaluator import SEED
from .schedules import TeamMove, Teams
from .target import Target

_ITEMS_A_LANE, _CELLS_AN_ITEM = 200, 500  # that are copied in the time of a round, and of an item
_KEPT_MOVES = 1024  # far more than are in use at a time


class Lookahead:
    """A position is a match in which the learner has weighed, and waits for the round."""

    def __init__(self, target: Target, teams: Teams, lanes: int) -> None:
        self.target, self.lanes, game = target, lanes, target.game
        self._stepper = stepper = Stepper(game, target.learner, lanes, target.losses)
        self.arena = arena = stepper.arena
        self._round = arena.round.split_at("advise")[0].program()
        self._team = teams.of_each_expert()
        self._posted = lru_cache(_KEPT_MOVES)(lambda it: teams.posted(it, game, target.losses))
        stepper.reset(SEED)
        self._coins = [it.rng for it in arena.learner.plain_copies[:1]]  # unused, and slow to copy
        self._snapshots = (
            position(arena.seating)
            if game.tells_all
            else Snapshots(arena.memory.slots, arena.learner.plain_copies)
        )
        self.start = self._snapshots.save(slice(1))

    def play(self, positions: Snapshot, moves: Sequence[TeamMove], rounds: int) -> Floats:
        """Play a move for some rounds from each position, and give the learner's losses."""
        arena, count = self.arena, len(moves)
        self._snapshots.load(positions, shared=self._coins)
        arena["round"][count:] = arena.truth.horizon  # the spare lanes sit out
        self._stepper.posted.values[:, :count] = np.array([*map(self._posted, moves)]).T[self._team]
        self._stepper.truth.values[0, :count] = [it.outcome for it in moves]
        before = arena["loss"][:count].copy()
        self._round.run(rounds)
        self.target.count(rounds * count)
        paid: Floats = arena["loss"][:count] - before
        return (paid + rounds) / 2 if self.target.signed else paid

    def lane_cost(self) -> float:
        """What a lane now costs, if an ordinary one costs 1. A long history is slow to copy."""
        held = (it for one in self.arena.learner.plain_copies[:1] for it in vars(one).values())
        items = (
            it.size / _CELLS_AN_ITEM if isinstance(it, np.ndarray) else len(it)
            for it in held
            if isinstance(it, np.ndarray | list | deque | dict | set)
        )
        return 1 + float(sum(items)) / _ITEMS_A_LANE

    def positions(self, lanes: Sequence[int]) -> Snapshot:
        return self._snapshots.save(np.asarray(lanes, int))

    def trust(self, experts: Sequence[int]) -> Floats:
        """In each lane that was played, the chance that the learner follows an expert alone."""
        arena, lanes = self.arena, np.arange(len(experts))
        if "announce" not in arena.learner.moves:
            return np.asarray(arena["weights"][experts, lanes])
        self._stepper.posted.values[:] = 0.0
        self._stepper.posted.values[experts, lanes] = 1.0
        self._stepper.predict.run()
        return np.asarray(arena["announcement"][1, lanes])
