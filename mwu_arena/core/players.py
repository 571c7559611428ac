"""The two protocols. A player's moves are plain methods over NumPy arrays, or kernels.

The engine plays each match on a fresh copy of the player and calls `start` on it first, so a
player keeps its state on `self`. A plain method returns its move; a kernel (see `kernels`)
writes it into one more argument. Both read the match from `game`, a `View`.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import CannotPlay, InputError, unknown
from .comparators import Comparator
from .game import GAMES, LOSS_RANGES, MAX_EXPERTS, Game
from .parameters import Parameter, annotated, checked, format_value
from .plan import Plan

Floats = NDArray[np.float64]
Decide = Literal["vote", "sample"]
MOVES = ("weigh", "announce", "learn", "wake", "punish", "advise", "reveal")


class Player:
    """What learners and adversaries share. Annotated class attributes are parameters."""

    name = ""  # for specs and tables; the class's name if empty
    source = ""  # where the rule comes from
    games: tuple[str, ...] = GAMES
    min_experts = 1
    max_experts = MAX_EXPERTS
    needs_rounds = False  # with default parameters, its play depends on the horizon
    compiled = False  # compile its plain NumPy methods as they stand
    batched = False  # its methods take and return many matches at once, on the first axis

    # A seat's private coins, set before `start`: `rng` for plain methods, `key` for kernels.
    rng: np.random.Generator
    key: Any

    def __init__(self, **values: Any) -> None:
        declared = self.parameters()
        for name, value in values.items():
            if name not in declared:
                raise unknown("parameter", name, declared)
            setattr(self, name, checked(name, value, declared[name].kind))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """What a spec may set: annotated attributes, and the arguments of one's own `__init__`."""
        owner: type = cls
        declared = {name: it for name, it in annotated(owner).items() if name not in _TRAITS}
        for name, it in list(inspect.signature(cls.__init__).parameters.items())[1:]:
            if it.kind not in (it.VAR_KEYWORD, it.VAR_POSITIONAL):
                declared[name] = Parameter(Any, None if it.default is it.empty else it.default)
        return declared

    @property
    def label(self) -> str:
        """The player's name in tables and errors, with the parameters that were set."""
        settings = [
            f"{name}={format_value(vars(self)[name])}"
            for name, declared in self.parameters().items()
            if isinstance(vars(self).get(name), int | float | str | list | tuple)
            and not np.array_equal(np.array(vars(self)[name], object), declared.default)
        ]
        name = vars(self).get("name") or vars(type(self)).get("name") or type(self).__name__
        return f"{name}:{','.join(settings)}" if settings else str(name)

    def admit(self, game: Game) -> None:
        """Raise CannotPlay unless the declared traits allow this game."""
        if game.name not in self.games:
            raise CannotPlay(f"it plays only the {self.games[0]} game")
        if not self.min_experts <= game.experts <= self.max_experts:
            low = game.experts < self.min_experts
            limit = f"at least {self.min_experts}" if low else f"at most {self.max_experts}"
            raise CannotPlay(f"it needs {limit} experts, not {game.experts}")

    def usual_settings(self) -> dict[str, str]:
        """The `game` and the `feedback` that it was made for, where a call may leave them out."""
        return {}

    @property
    def is_metered(self) -> bool:
        """Whether its moves are counted against a limit, so that none may be asked for a trial."""
        return "_meter" in vars(self)

    def as_players(self) -> list["Player"]:
        """The players whose code makes its moves: itself, unless it is a mixture."""
        return [self]

    def served_by(self, game: Game) -> dict[str, str | None]:
        """The moves that in this game are made by a method of another name, or by none."""
        return {}

    def methods_for(self, game: Game) -> dict[str, str]:
        """The name of the method for each move that it makes in this game."""
        names = {move: move for move in MOVES} | self.served_by(game)
        return {move: name for move, name in names.items() if name and getattr(self, name, None)}

    def start(self, game: Game) -> None:
        """Set up one match's state on `self`. Raise CannotPlay to skip a game that does not fit."""

    if TYPE_CHECKING:  # moves are optional, and their signatures differ by style

        def __getattr__(self, name: str) -> Any: ...


class Learner(Player):
    """A weight rule and a decision rule. It defines `weigh`, `announce` or both.

    - `weigh(game)`: a weight for each expert. Only ratios matter; all zeros mean uniform.
    - `announce(game)`: in `advice`, a probability for each symbol, in place of `decide`.
    - `learn(game)`: optional; called when `game.losses` is known, before it joins `game.totals`.
    """

    decide: Decide = "sample"
    scale_free = False  # multiplying all losses by a constant changes nothing
    memoryless = False  # its play depends only on the gaps between totals (and on the advice)
    relative = False  # it reads the totals only through the gaps between them
    symmetric = False  # renumbering the experts renumbers its weights
    uses_coins = False  # its announcements depend on its coins or on its past draws
    bound_in_mean = False  # its bound is on the mean over its coins, so a repeat may pass it
    bound_if_oblivious = False  # its bound needs losses that are fixed beforehand

    @property
    def deterministic(self) -> bool:
        """Whether each announcement is one-hot, and no coin went into it."""
        return self.is_one_hot(Game("advice")) and not self.uses_coins

    def is_one_hot(self, game: Game) -> bool:
        """Whether each announcement is sure to name one choice. `announce` overrules `decide`."""
        return self.decide == "vote" and not self.announces(game)

    def admit(self, game: Game) -> None:
        super().admit(game)
        checked("decide", self.decide, Decide)
        if not hasattr(self, "weigh"):
            if not hasattr(self, "announce"):
                raise InputError("a learner needs a method weigh(game) or announce(game)")
            if not self.announces(game):
                raise CannotPlay("it predicts symbols from advice, so plays only the advice game")
        if not hasattr(self, "learn") and _never_called(type(self), "update"):
            raise InputError("nothing calls its method update; name it learn(game)")
        if game.losses == "unbounded" and not self.scale_free:
            raise CannotPlay("it needs losses in [-1, 1]")

    def announces(self, game: Game) -> bool:
        """Whether it plays this game through `announce` rather than `decide`."""
        return game.name == "advice" and "announce" in self.methods_for(game)

    def decay(self) -> Fraction | None:
        """b, if the weights are b**score for `self.scores` (by default, the experts' totals).

        Votes then compare the true powers, which floats cannot hold.
        """
        return None

    def bound(self, game: Game, best: float) -> float | None:
        """The bound on `loss` if the best expert ends with `best`; None if none applies.

        A built-in learner's bounds are theorems. A plug-in's are shown as its claims.
        """
        return None

    def measure_bound(self, game: Game, measure: Comparator) -> float | None:
        """The bound on a measure, such as the shifting regret; None if none applies."""
        return None

    def ratio_bound(self, game: Game) -> float | None:
        """A proven limit on m / m* as m* grows, whatever the horizon, for losses in [0, 1]."""
        return None

    def bounds(self, game: Game, final: dict[str, Floats]) -> Floats:
        """Each repeat's bound or NaN, from the final `best`, `totals` and kernel state."""
        values, positions = np.unique(final["best"], return_inverse=True)
        return np.array([self.bound(game, best) for best in values.tolist()], float)[positions]


class Adversary(Player):
    """It defines `punish`, or `advise` and `reveal`; either style plays both games.

    - `punish(game)`: a loss in [-1, 1] for each expert. In `advice` each must be 0 or 1.
    - `advise(game)`: a symbol for each expert. `reveal(game)`: the outcome.
    - `wake(game)`: optional; 1 for each expert that takes part in this round, 0 for a sleeper.
    """

    oblivious = False  # it ignores the learner
    deterministic = False  # it uses no coins
    losses: str | None = None  # one of LOSS_RANGES; if None, anything in [-1, 1]

    def admit(self, game: Game) -> None:
        super().admit(game)
        if not (hasattr(self, "punish") or (hasattr(self, "advise") and hasattr(self, "reveal"))):
            raise InputError("an adversary needs punish(game), or advise(game) and reveal(game)")
        if self.losses not in (None, *LOSS_RANGES):
            raise unknown("value of the trait `losses`", self.losses, LOSS_RANGES)
        if game.name == "advice" and not self.advises(game) and self.losses not in (None, "binary"):
            raise CannotPlay("its losses are not all 0 or 1, so it plays only the losses game")

    def plan_against(
        self, learner: Learner, game: Game, on_progress: Callable[[float], object]
    ) -> Plan | None:
        """What it works out about a learner before their match; None if it needs none.

        `on_progress` hears of the share of that work that is done.
        """
        return None

    def prepared_for(self, learner: Learner, game: Game) -> "Adversary":
        plan = self.plan_against(learner, game, lambda share: None)
        return self if plan is None else plan.strategy.adversary()

    def advises(self, game: Game) -> bool:
        """Whether it plays this game through `advise` and `reveal` rather than `punish`."""
        moves = self.methods_for(game)
        return "advise" in moves and (game.name == "advice" or "punish" not in moves)

    def shape(self, game: Game) -> Game:
        """The game with what the learner may assume about this adversary filled in."""
        binary = game.name == "advice" or self.advises(game)
        losses = "binary" if binary else self.losses or "signed"
        sleepy = "wake" in self.methods_for(game)
        # A sleeper is charged the learner's expected loss, which is a fraction.
        return replace(
            game, losses="unit" if sleepy and losses == "binary" else losses, sleepy=sleepy
        )


def agreed_settings(players: Iterable[Player]) -> dict[str, str]:
    """Those of the players' `usual_settings` on which none disagrees."""
    pairs = {pair for it in players for pair in it.usual_settings().items()}
    names = [name for name, _ in pairs]
    return {name: value for name, value in pairs if names.count(name) == 1}


def _never_called(owner: type, method: str) -> bool:
    """Whether a class has a method that none of its code mentions."""
    members = inspect.getmembers_static(owner, inspect.isfunction) if hasattr(owner, method) else []
    return bool(members) and all(method not in it.__code__.co_names for _, it in members)


_TRAITS = {*vars(Player), *vars(Learner), *vars(Adversary)} - {"decide"}
