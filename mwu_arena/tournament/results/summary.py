"""One match, summed up over its repeats."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...core.game import Game
from ...core.ladder import from_signed, rung
from ...core.plan import Plan
from ...core.players import Learner
from ..study import Pairing, Study
from ..tally import Interval, Tally

_FALSE_ALARMS = 1e-3  # about as rare as a mean that is four standard errors off

Size = tuple[int, int]  # (experts, rounds)
Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True)
class Match:
    """Means over repeats, in the game's own units.

    `sampled` says that the learner's coins went into `loss`, so that the means are estimates.

    `bound` is the bound on `loss`, or None if its assumptions fail in some repeat. Bounds are
    proven, unless `bound_claimed` says that they are a plug-in's own. `bound_broken` counts the
    repeats above their own bound.

    `intervals` holds the confidence intervals of `loss`, `realized_loss`, `best_expert_loss`,
    `regret` and `excess` (loss - 2m*). `curve` is the regret after each of `checkpoints` rounds,
    and `band` its intervals. `weights` lists, at each checkpoint of repeat 0, the heaviest experts
    as (index, weight). `plan` is what `attack` found before the match.

    `measures`, `measure_bounds` and `measure_bounds_broken` are by spec, as are their `intervals`.
    """

    learner: str
    adversary: str
    experts: int
    rounds: int
    repeats: int
    loss: float
    realized_loss: float
    best_expert_loss: float
    regret: float
    bound: float | None
    bound_broken: int = 0
    signed: bool = False
    intervals: dict[str, Interval | None] = field(default_factory=dict, repr=False)
    checkpoints: list[int] = field(default_factory=list, repr=False)
    curve: list[float] = field(default_factory=list, repr=False)
    band: list[Interval | None] = field(default_factory=list, repr=False)
    weights: list[list[tuple[int, float]]] = field(default_factory=list, repr=False)
    plan: Plan | None = field(default=None, repr=False)
    measures: dict[str, float] = field(default_factory=dict)
    measure_bounds: dict[str, float | None] = field(default_factory=dict, repr=False)
    measure_bounds_broken: dict[str, int] = field(default_factory=dict, repr=False)
    sampled: bool = False
    bound_claimed: bool = False

    def on_unit_scale(self, total: float) -> float:
        """A total loss as it would be with signed losses mapped to [0, 1]."""
        return (total + self.rounds) / 2 if self.signed else total

    @property
    def unit_regret(self) -> float:
        """The regret with signed losses mapped to [0, 1]."""
        return self.regret / 2 if self.signed else self.regret

    @property
    def most_regret_found(self) -> float:
        """`unit_regret`, or more if `attack` found that and preferred a higher verdict."""
        if self.plan and self.plan.most_regret is not None:
            return max(self.plan.most_regret, self.unit_regret)
        return self.unit_regret

    def standing(self, slack: float, end: int | None = None) -> tuple[int, float]:
        """Its place on LADDER and its margin, at the means or at one end of the intervals."""
        figures = {"best_expert_loss": self.best_expert_loss, "regret": self.regret}
        figures["excess"] = self.loss - 2 * self.best_expert_loss
        if end is not None:
            figures |= {name: it[end] for name in figures if (it := self.intervals.get(name))}
        best, regret, excess = figures.values()
        if self.signed:
            best, regret, excess = from_signed(best, regret, excess, self.rounds)
        return rung(best, regret, excess, slack)

    @property
    def ratio(self) -> float | None:
        """m / m*, on the [0, 1] scale. None where m* is 0."""
        best = self.on_unit_scale(self.best_expert_loss)
        return self.on_unit_scale(self.loss) / best if best > 0 else None

    def as_dict(self) -> dict[str, Any]:
        """Everything but the curves."""
        curves = ("checkpoints", "curve", "band", "weights", "plan")
        derived = {"ratio": self.ratio, "words": self.plan and self.plan.words}
        return {k: v for k, v in vars(self).items() if k not in curves} | derived


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def summarise(pairing: Pairing, tally: Tally, study: Study, built_in: Learner | None) -> Match:
    """`built_in` is the learner, unless it is a plug-in."""
    game = study.game_of(pairing.experts, pairing.rounds)
    measures = {spec: tally.measures[spec] for spec in study.measures}
    estimates = {
        "loss": tally.loss.value,
        "realized_loss": tally.realized_loss,
        "best_expert_loss": tally.best_expert_loss,
        "regret": tally.regret,
        "excess": tally.excess,
    } | {spec: it.value for spec, it in measures.items()}
    return Match(
        *pairing,
        repeats=tally.repeats,
        loss=tally.loss.value.mean,
        realized_loss=tally.realized_loss.mean,
        best_expert_loss=tally.best_expert_loss.mean,
        regret=tally.regret.mean,
        bound=tally.loss.mean_bound,
        bound_broken=_repeats_over_the_bound(tally),
        signed=tally.signed.mean > 0,
        intervals={name: it.interval for name, it in estimates.items()},
        checkpoints=list(tally.curve),
        curve=[it.mean for it in tally.curve.values()],
        band=[it.interval for it in tally.curve.values()],
        weights=tally.weights,
        plan=tally.plan,
        measures={spec: it.value.mean for spec, it in measures.items()},
        measure_bounds={spec: it.mean_bound for spec, it in measures.items()},
        measure_bounds_broken={spec: it.times_broken for spec, it in measures.items()},
        sampled=_may_be_sampled(built_in, game) if tally.sampled is None else tally.sampled,
        bound_claimed=built_in is None,
    )


def _may_be_sampled(built_in: Learner | None, game: Game) -> bool:
    """For a stored match that does not say. Only a built-in learner's traits are known."""
    if built_in is None or built_in.uses_coins:
        return True
    return (game.sight == "draw" or game.is_bandit) and not built_in.is_one_hot(game)


def _repeats_over_the_bound(tally: Tally) -> int:
    """For a bound on the mean, all of them if it is passed by twice the interval's reach."""
    if tally.over_bound is None:
        return tally.loss.times_broken
    low, high = tally.over_bound.interval or (0.0, 0.0)
    doubt = (high - low) / 2
    if low == high:  # repeats that all agree say nothing of an outcome too rare to have come up
        rare = 1 - _FALSE_ALARMS ** (1 / tally.repeats)
        doubt = rare * tally.loss.value.mean
    return tally.repeats if low > doubt and tally.repeats >= 8 else 0


@dataclass(frozen=True)
class Absence:
    """A match with no result. `status` is "skipped", "failed" or "unfinished"."""

    learner: str
    adversary: str
    experts: int
    rounds: int
    status: str
    reason: str
    traceback: str = ""
