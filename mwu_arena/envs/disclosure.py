"""What an agent in the learner's seat chooses to show its adversary."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..compiled.program import Step
from ..core.players import Floats
from ..engine.record import Record
from ..engine.referee import TOLERANCE
from ..engine.seats.base import Seat, put
from ..errors import InputError
from .honesty import Honesty

Weights = ArrayLike | Callable[[Floats], ArrayLike]
ROUNDING = 1e-11  # a vector whose sum is this near to 1 keeps every bit, and so its ties
_FIX = (
    "draw each action from the distribution that you disclose, and disclose nothing for greedy ones"
)


class Disclosure:
    """Holds a disclosure for one step. Its steps put it in the record, over the defaults."""

    def __init__(self, seat: Seat, discrete: bool, copies: int | None) -> None:
        self.seat, self.discrete = seat, discrete
        self.batch = () if copies is None else (copies,)
        self.before_reply = Step(python=self._show_all, optional=True)
        self.before_advice = Step(python=self._show_next_weights, optional=True)
        self.before_draw = Step(python=self._restore, optional=True)
        self.honesty: Honesty | None = None  # once the seat knows its game
        self.clear()

    def clear(self) -> None:
        self.given = False
        self.actual: Floats | None = None  # the announcement, if another is shown in its place
        self.shown: dict[str, Floats] = {}
        self.weigh: Callable[[Floats], ArrayLike] | None = None

    def set(self, announcement: ArrayLike | None, weights: Weights | None) -> None:
        if announcement is not None and not self.discrete:
            raise InputError("the action is the announcement; disclose only weights")
        weigh = weights if callable(weights) else None
        if weigh and self.seat.game.is_bandit:
            raise InputError("a bandit is not told the totals; disclose the weights themselves")
        given = {"announcement": announcement, "weights": self._ask(weigh) if weigh else weights}
        shown = {name: self._read(name, it) for name, it in given.items() if it is not None}
        if self.seat.game.name == "losses" and self.discrete and len(shown) == 1:
            shown = dict.fromkeys(given, *shown.values())  # both are over the experts
        self.given, self.shown, self.weigh = bool(shown), shown, weigh

    def require_drawn(self, actions: Floats, truth: Record) -> None:
        """Refuse discrete actions that contradict what was disclosed, before they are played."""
        shown = self.shown.get("announcement") if self.actual is None else self.actual
        if shown is None or self.honesty is None:
            return
        playing = self._playing
        actions = np.where(playing, actions, 0)
        if not ((actions >= 0) & (actions < len(shown)) & (actions % 1 == 0)).all():
            return  # the step refuses them
        shown = np.where(shown.any(axis=0), shown, 1.0)  # all zeros mean uniform
        chances = shown / shown.max(axis=0)
        chances /= chances.sum(axis=0)
        of_actions = chances[actions.astype(int), np.arange(len(actions))]
        for lane in np.flatnonzero(playing & (of_actions == 0)):
            whose = f"action of copy {lane}" if self.batch else "action"
            raise InputError(f"{whose}: {actions[lane]:.0f} was disclosed with chance 0; {_FIX}")
        if self.honesty.is_refuted(chances, actions, self.seat.record, truth):
            self.honesty.forget()
            raise InputError(
                f"honest draws from the disclosures would almost never give these actions; {_FIX}"
            )

    @property
    def _playing(self) -> NDArray[np.bool_]:
        return self.seat.record["round"].values < self.seat.game.horizon

    def _ask(self, weigh: Callable[[Floats], ArrayLike]) -> ArrayLike:
        return weigh(self.seat.record["totals"].values.T.reshape(*self.batch, -1).copy())

    def _read(self, name: str, values: object) -> Floats:
        """Checked values with the lanes last. A lane whose episode is over may hold anything."""
        rows = len(self.seat.record[name].values)
        given = np.empty((*self.batch, rows))
        try:
            put(given, values)
        except ValueError as error:
            raise InputError(f"disclosed {name}: got {error}") from None
        columns = given.reshape(-1, rows).T
        legal = (np.isfinite(columns) & (columns >= 0)).all(axis=0)
        if (self._playing & ~legal).any():
            raise InputError(f"disclosed {name}: each entry must be finite and not negative")
        columns = np.where(legal, columns, 1 / rows)
        sums = columns[:, self._playing].sum(axis=0) if name == "announcement" else 1
        if np.any(abs(sums - 1) > TOLERANCE):
            raise InputError("disclosed announcement: the probabilities must sum to 1")
        return columns

    def _show(self, name: str, columns: Floats) -> None:
        over_experts = name == "weights" or self.seat.game.name == "losses"
        allowed = self.seat.record["awake"].values == 1 if over_experts else True
        columns = columns * allowed
        with np.errstate(over="ignore", invalid="ignore"):
            as_given = abs(columns.sum(axis=0) - 1) <= ROUNDING
            scaled = np.where(columns.any(axis=0), columns / columns.max(axis=0), allowed)
            shown = np.where(as_given, columns, scaled / scaled.sum(axis=0))
        self.seat.record[name].values[...] = shown

    def _show_all(self) -> None:
        for name, columns in self.shown.items():
            self._show(name, columns)

    def _restore(self) -> None:
        if self.actual is not None:
            self._show("announcement", self.actual)

    def _show_next_weights(self) -> None:
        if self.weigh:
            self._show("weights", self._read("weights", self._ask(self.weigh)))
        elif "weights" in self.shown:
            self._show("weights", self.shown["weights"])
