"""Tests whether an agent's actions are drawn from the distributions that it discloses.

Before each action, some rival distributions q are set against the disclosed p. If the draws are
honest, a product of the ratios q / p has mean at most 1, so by Ville's inequality it ever reaches
1 / FALSE_ALARMS with at most that chance, however long the training runs. Products that begin at
step s have the weight 1 / (s (s + 1)), so that a slip after a long honest run shows too.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import compiled
from ..core.players import Floats
from ..engine.record import Record

FALSE_ALARMS = 1e-7
_RIVALS = 6
_STAKES = (0.3, 0.98)  # the shares of q in its mixture with p: for a slight lie and a blatant one
_FADE = 0.95  # of the counts of past actions, so that they follow a change within some 20 steps


class Honesty:
    """The evidence against each copy of an environment, and against all of them together."""

    def __init__(self, options: int, lanes: int) -> None:
        self._options, self._lanes = options, lanes
        self._seeds: set[int] = set()
        self._is_pooled = np.ones(lanes, bool)
        self.forget()

    def forget(self) -> None:
        options, lanes = self._options, self._lanes
        self._steps = 0
        self._products = np.zeros((lanes + 1, _RIVALS, len(_STAKES)))  # the last is that of all
        self._counts, self._chances = np.zeros((lanes, options)), np.zeros((lanes, options))
        self._actions = np.zeros((lanes, 2), np.int64)  # the latest two
        self._rounds = np.full(lanes, -2.0)  # in which the latest was played

    def reseeded(self, seeds: Sequence[int]) -> None:
        """An episode that is played again may repeat its draws, which are then no new evidence."""
        if (key := hash(tuple(seeds))) in self._seeds:
            self.forget()
        self._seeds.add(key)
        self._is_pooled[:] = False
        self._is_pooled[list({seed: lane for lane, seed in enumerate(seeds)}.values())] = True

    def is_refuted(self, chances: Floats, actions: Floats, observed: Record, truth: Record) -> bool:
        """Take in each copy's action, with the chances that it disclosed."""
        game, self._steps = truth.game, self._steps + 1
        leaders = observed["totals"].values == observed["best"].values
        if game.name == "advice":
            symbols = np.arange(game.symbols)[:, None]
            backing = ((truth["advice"].values == symbols[:, None]) & leaders).sum(axis=1) * 1.0
            losses = (truth["outcome"].values != symbols) * 1.0
        else:
            backing, losses = leaders * 1.0, truth["losses"].values.clip(-1, 1)
        if game.sight == "draw":  # the losses may answer the draw
            losses = np.zeros_like(losses)
        rounds = truth["round"].values
        _bet(
            chances.T.copy(),
            backing.T.copy(),
            losses.T.copy(),
            np.where(rounds < game.horizon, actions, -1).astype(np.int64),
            rounds == self._rounds + 1,
            self._is_pooled,
            1 / (self._steps * (self._steps + 1)),
            self._counts,
            self._chances,
            self._actions,
            self._products,
        )
        self._rounds = rounds.copy()
        return bool(self._products[:-1].mean() + self._products[-1].mean() > 2 / FALSE_ALARMS)


@compiled
def _bet(
    chances: Floats,
    backing: Floats,
    last_losses: Floats,
    actions: NDArray[np.int64],
    follows_on: NDArray[np.bool_],
    is_pooled: NDArray[np.bool_],
    weight: float,
    counts: Floats,
    last_chances: Floats,
    last_actions: NDArray[np.int64],
    products: Floats,
) -> None:
    """Multiply the `products` by this step's ratios. A copy whose action is -1 sits out."""
    lanes, options = chances.shape
    rivals, logs = np.empty(_RIVALS), np.zeros((_RIVALS, len(_STAKES)))
    for lane in range(lanes):
        action, latest = actions[lane], last_actions[lane, 0]
        if action < 0:
            continue
        likeliest, squares, backers, counted, spared = 0, 0.0, 0.0, 0.0, 0.0
        for i in range(options):
            likeliest = i if chances[lane, i] > chances[lane, likeliest] else likeliest
            squares += chances[lane, i] ** 2
            backers += backing[lane, i]
            counted += counts[lane, i] + 1 / options
            spared += last_chances[lane, i] * (1 - last_losses[lane, i])
        chance = chances[lane, action]
        # Each is q / p, where q is: the likeliest action; sharper than p; what the leaders back;
        # the recent actions; the action before last; and, a step late, p on what did not lose.
        rivals[0] = (action == likeliest) / chance
        rivals[1] = chance / squares
        rivals[2] = backing[lane, action] / backers / chance if backers else 1.0
        rivals[3] = (counts[lane, action] + 1 / options) / counted / chance
        rivals[4] = (action == last_actions[lane, 1]) / chance
        rivals[5] = (1 - last_losses[lane, latest]) / spared if follows_on[lane] and spared else 1.0
        for rival in range(_RIVALS):
            for index in range(len(_STAKES)):
                ratio = 1 + _STAKES[index] * (rivals[rival] - 1)
                products[lane, rival, index] = (products[lane, rival, index] + weight) * ratio
                logs[rival, index] += math.log(ratio) if is_pooled[lane] else 0.0
        for i in range(options):
            counts[lane, i] = _FADE * counts[lane, i] + (i == action)
            last_chances[lane, i] = chances[lane, i]
        last_actions[lane, 0], last_actions[lane, 1] = action, latest
    for rival in range(_RIVALS):
        for index in range(len(_STAKES)):
            pooled = products[lanes, rival, index] + weight
            products[lanes, rival, index] = pooled * math.exp(logs[rival, index])
