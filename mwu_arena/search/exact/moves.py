"""The moves that a search tries in each round."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.game import Game
from ...core.players import Floats

_MOST_CELLS = 2**24  # 134 MB of floats, or all 0/1 losses of 19 experts
_MOST_EXPERTS = 24  # beyond it the cells are surely too many, and their number is a huge power


@dataclass(frozen=True)
class Moves:
    """A column of `posted` is one move's advice or losses. `outcomes` matter in `advice` alone."""

    name: str
    posted: Floats
    outcomes: Floats
    complete: bool
    """If not, a row stands for a rank, the leader first, rather than for an expert."""

    def __len__(self) -> int:
        return len(self.outcomes)


def least_loss(signed: bool) -> int:
    return -1 if signed else 0


def all_moves(game: Game, grid: int, signed: bool) -> Moves | None:
    """Every move with losses that are multiples of 1/grid, or None if they are too many to list."""
    n, low = game.experts, grid * least_loss(signed)
    in_advice = game.name == "advice"
    levels = game.symbols if in_advice else grid + 1 - low
    many_symbols = in_advice and levels > 2
    choices = n + 1 if many_symbols else n  # the outcome is then chosen like one more advice
    if n > _MOST_EXPERTS or n * levels**choices > _MOST_CELLS:
        return None
    if many_symbols:
        cells = np.indices((levels,) * (n + 1)).reshape(n + 1, -1).astype(float)
        return Moves("all advice and outcomes", cells[1:], cells[0], complete=True)
    losses = (np.indices((levels,) * n).reshape(n, -1) + low) / grid
    if game.name == "advice":
        name = "all advice and outcomes"
    elif levels == 2:
        name = "all 0/1 losses"
    else:
        name = f"all losses in [{least_loss(signed)}, 1] that are multiples of 1/{grid}"
    return _moves(game, name.removesuffix("/1"), losses, complete=True)


def ranked_moves(game: Game, signed: bool) -> Moves:
    """The splits that are known to hurt: combs, and the leaders against the rest."""
    n = game.experts
    rank = np.arange(n)
    sizes = {0, 1, 2, 3, n // 2, n - 1, *(2**power for power in range(n.bit_length()))}
    sides = [rank < size for size in sizes]
    sides += [rank % 2 == 0, np.isin(rank % 4, (0, 3)), np.isin(rank, (0, 2))]
    splits = {side.tobytes(): side for one in sides for side in (~one, one)}
    losses = np.column_stack([splits[key] for key in sorted(splits)])
    name = (
        f"{len(splits)} splits by rank (the top k for a few k, the odd ranks, ranks 1, 4, 5, 8..., "
        f"ranks 1 and 3, and their complements), with losses {least_loss(signed)} or 1"
    )
    return _moves(game, name, np.where(losses, 1.0, least_loss(signed)), complete=False)


def _moves(game: Game, name: str, losses: NDArray[np.floating], complete: bool) -> Moves:
    if game.name == "losses":
        return Moves(name, losses.astype(float), np.zeros(losses.shape[1]), complete)
    # A learner may favour a symbol, so each split is tried under both outcomes.
    outcomes = np.repeat([0.0, 1.0], losses.shape[1])
    return Moves(name, np.hstack((losses, 1.0 - losses)), outcomes, complete)
