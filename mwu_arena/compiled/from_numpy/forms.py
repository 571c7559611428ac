"""A player's plain methods as kernels, and where those keep its attributes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.players import Player
from ..memory import Memory, Slot
from ..program import Audit, Step
from .objects import generator_from, generator_words
from .unlike import link_of

Fields = dict[str, NDArray[Any]]


class Misfit(Exception):
    """A started player does not fit the form. The arguments are the cause and the attribute."""


@dataclass(frozen=True)
class ScalarForm:
    """Numba's translation. It plays one match at a time, and keeps each array as NumPy does."""

    state: Fields  # zeros in the shape and type of each attribute
    views: dict[str, Fields]  # an example of what each move sees
    kernels: dict[str, Any]
    draws: bool  # from `self.rng`
    native: tuple[str, ...]  # the attributes that hold Python's own numbers
    constants: dict[str, Any]  # those that are compiled in
    mutated: frozenset[str] = frozenset()  # those known to change in place
    checked = True  # with bounds checks

    @cached_property
    def attributes(self) -> list[str]:
        """The state that is the player's own."""
        return [name for name in self.state if not name.startswith(link_of(""))]

    def allocate(self, memory: Memory) -> dict[str, Slot]:
        arrays = dict(self.state)
        for view in self.views.values():
            for name, like in view.items():
                if like.ndim and like.size > np.size(arrays.get(f"game_{name}", ())):
                    arrays[f"game_{name}"] = np.zeros_like(like)
        arrays |= {"rng": np.zeros(6, np.uint64)} if self.draws else {}
        return {name: memory.block(like) for name, like in arrays.items()}

    def cells(self, own: dict[str, Any], name: str, lane: int) -> NDArray[Any]:
        cells: NDArray[Any] = own[name].typed[lane, ...]
        return cells

    def load(self, own: dict[str, Any], player: Player, lane: int) -> None:
        """Put a started player into a lane."""
        tables = {name: it for name, it in own.items() if isinstance(it, np.ndarray)}
        for name, fixed in (self.constants | tables).items():
            value: Any = getattr(player, name, None)
            if value is not fixed and not (
                np.array_equal(value, fixed) if name in tables else value == fixed
            ):
                cause = f"start sets self.{name} otherwise from match to match"
                raise Misfit(f"{cause}, which only a number or a writable array may be", name)
        links, arrays = {}, {}
        for name in self.attributes:
            like, value = self.state[name], getattr(player, name, None)
            links[name] = -1 if value is None else 0
            if value is None and (link_of(name) in self.state or not self.checked):
                continue
            array = np.asarray(value)
            if array.shape != like.shape or not np.can_cast(array.dtype, like.dtype):
                raise Misfit(f"start gives self.{name} a type or shape that varies", name)
            self.cells(own, name, lane)[...] = array
            if like.ndim:
                arrays[name] = value
        for first, name in combinations(arrays, 2):
            if arrays[first] is arrays[name] and link_of(name) in self.state:
                links[name] = links[name] or self.attributes.index(first) + 1
            elif np.shares_memory(arrays[first], arrays[name]) and (
                self.checked or self.mutated & {first, name}
            ):
                raise Misfit(f"self.{first} and self.{name} share memory; copy it", name)
        for name in (it for it in links if link_of(it) in self.state):
            self.cells(own, link_of(name), lane)[...] = links[name]
        if self.draws:
            own["rng"].typed[lane] = generator_words(player.rng)

    def link(self, own: dict[str, Any], name: str, lane: int) -> int:
        """See `link_of`."""
        return int(self.cells(own, link_of(name), lane)) if link_of(name) in self.state else 0

    def unload(self, own: dict[str, Any], player: Player, lane: int) -> None:
        """Give a player the attributes and the coins that a lane holds."""
        for name in self.attributes:
            value: Any = self.cells(own, name, lane).astype(self.state[name].dtype)
            if link := self.link(own, name, lane):
                value = None if link < 0 else getattr(player, self.attributes[link - 1])
            elif not value.ndim:
                value = value.item() if name in self.native or value.dtype == int else value[()]
            setattr(player, name, value)
        if self.draws:
            player.rng = generator_from(own["rng"].typed[lane])

    def step(
        self,
        move: str,
        own: Any,
        sees: Any,
        out: Slot | None,
        blame: Any,
        audit: Audit | None = None,
    ) -> Step:
        arguments: list[Any] = [own, sees] if move == "learn" else [own, sees, out]
        return Step(self.kernels[move], arguments, blame=blame, checked=self.checked, audit=audit)


class TracedForm(ScalarForm):
    """SIMD kernels, which keep each attribute as a column of floats and index by constants."""

    checked = False

    def allocate(self, memory: Memory) -> dict[str, Slot]:
        return {name: memory.slot(rows=like.size) for name, like in self.state.items()}

    def cells(self, own: dict[str, Any], name: str, lane: int) -> NDArray[Any]:
        cells: NDArray[Any] = own[name].values[:, lane].reshape(self.state[name].shape)  # a view
        return cells
