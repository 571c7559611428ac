"""The seat of a learner whose calls are limited. A batched one is asked as a batch of one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...compiled.memory import Memory
from ...core.game import Game
from ...core.view import View
from ...inspection.profile import NAMES_OF_SEEDS
from .batched import BatchGenerator, BatchView
from .plain import PlainSeat

_HIDDEN_COINS = NAMES_OF_SEEDS | {"secrets", "urandom", "SystemRandom"}


class MeteredSeat(PlainSeat):
    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.meter = vars(self.original)["_meter"]
        self.profile.traits = frozenset()  # testing them would cost more calls than they save

    def started(self, key: int) -> Any:
        player = super().started(key)
        vars(self.original)["_meter"].states.share_models(player)
        return player

    def bound_move(self, player: Any, method: str) -> Callable[[View], Any]:
        move = next(move for move, name in self.moves.items() if name == method)
        ask = getattr(player, method)
        if player.batched is True:
            ask = partial(self._as_a_batch, player, ask)
        hides_coins = self.profile.uses_coins or not self.profile.names.isdisjoint(_HIDDEN_COINS)
        options = {"ask": ask, "generators": self.outside_generators, "hides_coins": hides_coins}
        return partial(self.meter.move, player, move, **options)

    def _as_a_batch(self, player: Any, method: Callable[[Any], Any], view: View) -> Any:
        coins, player.rng = player.rng, BatchGenerator([player.rng])
        try:
            rows = method(BatchView(self.game, lambda name: view._fields[name][None], 1))
        finally:
            player.rng = coins
        return rows if rows is None else np.asarray(rows)[0]
