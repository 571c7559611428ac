"""A player's plain methods as kernels, and where those keep its attributes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.memory import Memory, Slot
from ...compiled.objects import generator_words
from ...compiled.program import Step
from ...players import Player
from .rehearsal import Fields


@dataclass(frozen=True)
class ScalarForm:
    """Numba's translation. It plays one match at a time, and keeps each array as NumPy does."""

    state: Fields  # zeros in the shape and type of each attribute
    views: dict[str, Fields]  # an example of what each move sees
    kernels: dict[str, Any]
    draws: bool  # from `self.rng`
    checked = True  # with bounds checks

    def allocate(self, memory: Memory) -> dict[str, Slot]:
        arrays = dict(self.state)
        for view in self.views.values():
            for name, like in view.items():
                if like.ndim and like.size > np.size(arrays.get(f"game_{name}", ())):
                    arrays[f"game_{name}"] = np.zeros_like(like)
        arrays |= {"rng": np.zeros(6, np.uint64)} if self.draws else {}
        return {name: memory.block(like) for name, like in arrays.items()}

    def _cells(self, own: dict[str, Any], name: str, lane: int) -> NDArray[Any]:
        cells: NDArray[Any] = own[name].typed[lane, ...]
        return cells

    def load(self, own: dict[str, Any], player: Player, lane: int) -> None:
        for name in self.state:
            if (value := getattr(player, name, None)) is not None:
                self._cells(own, name, lane)[...] = value
        if self.draws:
            own["rng"].typed[lane] = generator_words(player.rng)

    def held(self, own: dict[str, Any], name: str, lane: int) -> NDArray[Any]:
        return self._cells(own, name, lane).astype(self.state[name].dtype)

    def step(self, move: str, own: Any, sees: Any, out: Slot | None, blame: Any) -> Step:
        arguments: list[Any] = [own, sees, *[out] * (move != "learn")]
        return Step(self.kernels[move], arguments, blame=blame, checked=self.checked)


class TracedForm(ScalarForm):
    """SIMD kernels, which keep each attribute as a column of floats and index by constants."""

    checked = False

    def allocate(self, memory: Memory) -> dict[str, Slot]:
        return {name: memory.slot(rows=like.size) for name, like in self.state.items()}

    def _cells(self, own: dict[str, Any], name: str, lane: int) -> NDArray[Any]:
        cells: NDArray[Any] = own[name].values[:, lane].reshape(self.state[name].shape)  # a view
        return cells
