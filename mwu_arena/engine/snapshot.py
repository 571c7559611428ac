"""Saves, loads and clones the state of some lanes: for what-ifs, searches and environments."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiled.memory import Slot
from ..core.players import Floats, Player
from ..inspection.copies import clone

Lanes = slice | NDArray[np.integer]


@dataclass
class Snapshot:
    """A column of `numbers` for each match and, for a plain-Python seat, its player."""

    numbers: Floats
    players: NDArray[Any]

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    def __getitem__(self, chosen: NDArray[np.integer]) -> "Snapshot":
        players = self.players[chosen] if self.players.size else self.players
        return Snapshot(self.numbers.take(chosen, axis=1), players)

    @staticmethod
    def gathered(sources: list[tuple["Snapshot", int]]) -> "Snapshot":
        """One match from each of some snapshots."""
        numbers = np.array([it.numbers[:, index] for it, index in sources]).T
        players = [it.players[index] for it, index in sources if it.players.size]
        return Snapshot(numbers, np.array(players, object))

    @staticmethod
    def joined(parts: list["Snapshot"]) -> "Snapshot":
        numbers = np.concatenate([part.numbers for part in parts], axis=1)
        return Snapshot(numbers, np.concatenate([part.players for part in parts]))


class Snapshots:
    """Moves some slots and a seat's list of players to and from snapshots. `rows` locates slots."""

    def __init__(self, slots: Iterable[Slot], players: list[Player] | None = None) -> None:
        self._slots = [np.atleast_2d(slot.values) for slot in slots]
        self._players = players or []
        ends = np.cumsum([len(values) for values in self._slots]).tolist()
        self.rows = [slice(end - len(it), end) for it, end in zip(self._slots, ends, strict=True)]

    def save(self, lanes: Lanes) -> Snapshot:
        """The lanes as they stand. Their players are not copied, so must not play on."""
        numbers = np.concatenate([values[:, lanes] for values in self._slots])
        players = np.array(self._players, object)
        return Snapshot(numbers, players[lanes] if players.size else players)

    def load(self, snapshot: Snapshot, lanes: Lanes | None = None, **cloning: Any) -> None:
        """Put a snapshot into these lanes, or else the first ones. Its players are cloned."""
        for values, rows in zip(self._slots, self.rows, strict=True):
            values[:, slice(len(snapshot)) if lanes is None else lanes] = snapshot.numbers[rows]
        self._players[: snapshot.players.size] = [clone(it, **cloning) for it in snapshot.players]
