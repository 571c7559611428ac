"""The largest limit of m/m* that an adversary can force on a learner, with a certificate."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, cast

import numpy as np

from ..compiled.bytecode import is_built_in
from ..engine.arena import Arena
from ..engine.measures import Log
from ..engine.seats import OutsideAdversary
from ..errors import CannotPlay, InputError, PlayerError
from ..files import FilePath
from ..game import Game
from ..match import play_out
from ..players import Learner
from ..text import PAGE_WIDTH
from .cycles import CappedGraph, proves, worst_cycle
from .expansion import Expander, SearchTarget, Unforeseen
from .moves import Moves, all_moves
from .script import Script, cycle_in_words
from .traits import ignores_horizon, shown_traits
from .unbounded import endless_loss

_GAPS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_MOST_EDGES = 2.5e7  # which take about 1.6 GB
_WIDENING_SHARE = 0.15  # of the time allowed
_ATTACK_EDGES, _ATTACK_EXPERTS = 50_000, 8
_LARGEST_DENOMINATOR = 10**5  # of a round's loss; beyond it, any float is near some fraction
_CLOSE = 1e-9


@dataclass(frozen=True, eq=False)
class Ratio:
    """`prefix` and then `cycle` for ever drive m/m* to `value`, which may be infinite."""

    value: float
    fraction: Fraction | None
    """The value, if every loss of the learner in the cycle is a fraction."""
    exact: bool
    """Whether no sequence of `moves` that keeps every gap within `max_gap` is worse."""
    at_most: float | None
    """What a built-in learner's bound proves, for all gaps."""
    max_gap: int | None
    learner: str
    game: str
    experts: int
    moves: str
    method: str
    states: int
    adversary: Script = field(repr=False)
    """It plays the certificate for any number of rounds."""
    potentials: Any = field(repr=False, default=None)
    """The proof of `exact`: a number for each state of the search."""

    @property
    def prefix(self) -> Any:
        """A row for each round, with each expert's loss."""
        return self.adversary.expert_losses[: -self.adversary.cycle].tolist()

    @property
    def cycle(self) -> Any:
        return self.adversary.expert_losses[-self.adversary.cycle :].tolist()

    def save(self, path: FilePath) -> None:
        """Write the certificate, which the adversary `witness:path=FILE` plays."""
        self.adversary.save(path)

    def as_dict(self) -> dict[str, Any]:
        """In `advice`, `outcomes` has the true symbol of each round of `prefix` and `cycle`."""
        plain = {it.name: getattr(self, it.name) for it in fields(self) if it.repr}
        unbounded, outcomes = self.value == math.inf, self.adversary.outcomes
        return plain | {
            "value": None if unbounded else self.value,
            "fraction": self.fraction and str(self.fraction),
            "unbounded": unbounded,
            "prefix": self.prefix,
            "cycle": self.cycle,
            "outcomes": None if outcomes is None else outcomes.astype(int).tolist(),
        }

    def __str__(self) -> str:
        value = f"{self.value:.12g}"
        if self.fraction and self.fraction.denominator > 1:
            value = f"{self.fraction} = {value}"
        if self.value == math.inf:
            headline = "unbounded" if self.exact else "unbounded, as far as it was played"
        elif self.exact:
            headline = f"{value} (exact) over {self.moves}, with gaps up to {self.max_gap}"
        else:
            headline = f"at least {value} (not exact)"
        lines = [
            f"limit of m/m*: {headline}",
            f"{self.learner} in {self.game}, {self.experts} experts",
        ]
        if self.at_most is not None:
            lines.append(f"its bound allows at most {self.at_most:.12g}, at any gap")
        lines += [f"method: {self.method}", f"in words: {cycle_in_words(self.adversary)}"]
        return "\n".join([lines[0], *(textwrap.fill(line, PAGE_WIDTH) for line in lines[1:])])


def endless_target(learner: Learner, label: str, game: Game, grid: int = 1) -> SearchTarget:
    """A learner in a game with no horizon. A plug-in's traits are found out by testing."""
    game, losses = replace(game, rounds=None), "unit" if grid > 1 else "binary"
    seat = Arena(replace(game, rounds=100), learner, OutsideAdversary(losses)).learner
    if not ignores_horizon(learner, game):
        unset = [name for name in learner.parameters() if getattr(learner, name, 0) is None]
        fix = f"set {' and '.join(unset)}" if unset else "give --rounds in place of this"
        raise CannotPlay(f"{label} depends on the number of rounds; {fix}")
    target = SearchTarget(game, learner, losses, random=seat.profile.may_be_random)
    target.exact_sums = grid.bit_count() == 1
    if not (seat.trusted or target.random):
        target.traits = set(shown_traits(target, np.arange(grid + 1) / grid))
    return target


def worst_ratio(
    learner: Learner,
    label: str,
    game: Game,
    max_gap: int | None,
    progress: Callable[[float], object],
    grid: int,
    seconds: float,
) -> Ratio:
    """With no `max_gap`, it widens the cap while the time lasts."""
    target = endless_target(learner, label, game, grid)
    moves = all_moves(target.game, grid, False)
    if moves is None or grid.bit_count() > 1:
        raise InputError(
            "the ratio needs at most 19 experts, and a small grid that is a power of 2"
        )
    expander = _expander(target, label, 1)
    at_most = _slope_of_the_bound(target)
    about: dict[str, Any] = {
        "learner": label,
        "game": game.name,
        "experts": game.experts,
        "moves": moves.name,
    }
    if at_most is None and (endless := endless_loss(target)):
        method = "it loses for ever while one expert is always right"
        return Ratio(
            math.inf,
            None,
            endless.certain,
            None,
            None,
            **about,
            method=method,
            states=0,
            adversary=endless.script,
        )
    share = 1.0 if max_gap else _WIDENING_SHARE
    edges = min(share * seconds / (2 * expander.lane_seconds), _MOST_EDGES)
    found = _widened(
        target, label, moves, [max_gap] if max_gap else _GAPS, edges, progress, at_most
    )
    if found is None:
        raise InputError(
            f"no state of {label} came back within the time allowed, so no cycle was found; raise "
            "--seconds, use fewer experts, or give --rounds in place of --ratio"
        )
    return found


def _expander(target: SearchTarget, label: str, lanes: int) -> Expander:
    expander = Expander(target, lanes)
    if target.random:
        raise CannotPlay(
            f"{label} depends on its coins or draws; give --rounds in place of --ratio"
        )
    if expander.key.round or expander.key.totals:
        cause = "the round" if expander.key.round else "the totals, and not only on their gaps"
        raise CannotPlay(f"{label} depends on {cause}; fix its rate, or give --rounds instead")
    return expander


def _slope_of_the_bound(target: SearchTarget) -> float | None:
    seat = target.stepper(1).arena.learner
    return seat.player.ratio_bound(seat.game) if is_built_in(type(target.learner)) else None


def _widened(
    target: SearchTarget,
    label: str,
    moves: Moves,
    gaps: Sequence[int],
    edges: float,
    progress: Callable[[float], object],
    at_most: float | None = None,
) -> Ratio | None:
    """The worst cycle within each cap in turn, while a number of edges lasts."""
    best, work, total = None, 0, edges
    for gap in gaps:
        if best and (edges < 1.5 * work or best.value >= (at_most or math.inf) - _CLOSE):
            break
        spent = 1 - edges / total
        graph = capped_graph(
            target,
            label,
            moves,
            gap,
            edges,
            lambda share, done=spent: progress(done + share * (1 - done)),
        )
        edges, work = edges - graph.work, graph.work
        worst = worst_cycle(graph)
        exact = bool(worst) and graph.complete
        if worst and worst.ratio < math.inf:
            exact &= proves(graph, worst)
        tested = (
            ""
            if is_built_in(type(target.learner))
            else ", on traits that passed tests" * bool(target.traits)
        )
        method = f"{graph.count} states{tested}; "
        method += "potentials hold on each of their edges" if exact else "the graph was cut short"
        proof: dict[str, Any] = {
            "exact": exact,
            "max_gap": gap,
            "method": method,
            "states": graph.count,
        }
        if worst and (not best or worst.ratio > best.value + _CLOSE):
            script = graph.script_of(worst.cycle)
            value, fraction = _played(target, script)
            if not math.isclose(value, worst.ratio, rel_tol=_CLOSE):
                raise PlayerError(f"{label} played its worst cycle otherwise than in the search")
            game = target.game
            best = Ratio(
                value,
                fraction,
                at_most=at_most,
                learner=label,
                game=game.name,
                experts=game.experts,
                moves=moves.name,
                adversary=script,
                **proof,
            )
        if not (best and worst and exact):
            break
        best = replace(best, **proof, potentials=worst.potentials)
    return best


def capped_graph(
    target: SearchTarget, label: str, moves: Moves, gap: int, edges: float, progress: Any
) -> CappedGraph:
    while True:
        with suppress(Unforeseen):
            expander = _expander(target, label, int(min(max(edges / 100, 64), 2048)))
            # A vote's ties go to symbol 0, so with no state outcome 1 is never better for it.
            simple = not (expander.key.own or target.learner.announces(target.game))
            order = np.argsort(-moves.outcomes, kind="stable")
            if simple and target.game.symbols == 2:
                order = order[moves.outcomes[order] == moves.outcomes.max()]
            tried = replace(
                moves, posted=moves.posted.take(order, axis=1), outcomes=moves.outcomes[order]
            )
            graph = CappedGraph(expander, tried, gap, edges, progress)
            _expander(target, label, 1)  # it may have shown only now what it depends on
            return graph


def _played(target: SearchTarget, script: Script) -> tuple[float, Fraction | None]:
    """The ratio in the engine's own play of a certificate's cycle, the second time round."""
    log, rounds = Log(["paid", "losses"]), len(script.posted) + script.cycle
    play_out(Arena(replace(target.game, rounds=rounds), target.learner, script, measures=[log]), 0)
    paid = log.rows["paid"][-script.cycle :]
    rise = log.rows["losses"][-script.cycle :].sum(axis=0).min()
    if not rise:
        return math.inf if paid.sum() > 0 else math.nan, None
    fractions = [Fraction(it).limit_denominator(_LARGEST_DENOMINATOR) for it in paid.tolist()]
    if np.allclose(np.array(fractions, float), paid, rtol=2e-15, atol=0):
        fraction = sum(fractions, Fraction()) / Fraction(rise)
        return float(fraction), fraction
    return float(paid.sum() / rise), None


def cycles_to_play(
    learner: Learner, game: Game, budget: float, on_progress: Callable[[int], None]
) -> Iterator[Script]:
    """Cheap worst cycles for n experts or fewer. Those that a cycle leaves out always lose."""
    experts = min(game.experts, _ATTACK_EXPERTS)
    while experts >= 2:
        found = None
        with suppress(InputError, PlayerError):
            target = endless_target(
                learner, learner.label, replace(game, experts=experts, symbols=2, sight="state")
            )
            moves, edges = cast(Moves, all_moves(target.game, 1, False)), budget * _ATTACK_EDGES
            found = _widened(
                target, learner.label, moves, _GAPS[:10], edges, lambda _: on_progress(game.horizon)
            )
        if found and found.adversary.posted.shape[0] * game.experts <= 10**6:
            script, outcomes = found.adversary, found.adversary.outcomes
            wrong = np.ones(len(script.posted)) if outcomes is None else 1 - outcomes
            extra = np.tile(wrong[:, None], game.experts - experts)
            yield Script.of(np.hstack([script.posted, extra]), outcomes, script.cycle)
        if not found or found.value == math.inf:
            return
        experts = 3 if experts > 3 else 0  # few experts leave room for wide gaps
