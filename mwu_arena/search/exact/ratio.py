"""The largest limit of m/m* that an adversary can force on a learner, with a certificate."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Any, cast

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.game import Game
from ...core.players import Learner
from ...errors import CannotPlay, InputError, PlayerError
from ...output.files import FilePath
from ...output.text import PAGE_WIDTH
from ..script import Script, cycle_in_words
from .cycles import CappedGraph, Effort, proves, worst_cycle
from .expansion import Expander, MergeKeyChanged, SearchTarget
from .laps import Laps, play_laps
from .moves import Moves, all_moves
from .open_ended import endless_target
from .traits import drop_false_traits, evidence_of, traits_in_words, with_inferred_traits
from .unbounded import endless_loss

_GAPS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_REACH = 2**36  # the totals and the round at which traits are tested; a match may be no longer
_PROVING_SHARE = 0.25  # of the time, for a graph that needs no inferred traits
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
    _require_no_coins(target, label)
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
            endless.evidence.is_conclusive,
            None,
            None,
            **about,
            method=method,
            states=0,
            adversary=endless.script,
        )
    levels = np.arange(grid + 1) / grid
    caveat = drop_false_traits(target, levels, _REACH)

    def search(target: SearchTarget, seconds: float) -> Ratio | None:
        share, gaps = (1.0, [max_gap]) if max_gap else (_WIDENING_SHARE, list(_GAPS))
        while True:
            expander = _expander(target, label, 1)
            effort = Effort.of(share * seconds, expander)
            found = _widened(target, label, moves, gaps, effort, progress, at_most)
            if found:
                laps = play_laps(target, found.adversary)
                _require_no_coins(target, label)
                _require_steady(label, laps)
            if not expander.is_outdated():
                return found and replace(found, method=found.method + caveat)

    if guess := with_inferred_traits(target, levels, _REACH):
        found = _with_and_without(search, target, guess, seconds, max_gap)
    else:
        found = search(target, seconds)
    if found is None:
        raise InputError(
            f"no state of {label} came back within the time allowed, so no cycle was found; raise "
            "--seconds, use fewer experts, or give --rounds in place of --ratio"
        )
    return found


def _with_and_without(
    search: Callable[[SearchTarget, float], Ratio | None],
    target: SearchTarget,
    guess: SearchTarget,
    seconds: float,
    max_gap: int | None,
) -> Ratio | None:
    """A plug-in's ratio: exact if that needs no inferred traits, and they find no more."""
    proved = None
    with suppress(CannotPlay):  # it reads the round or the totals
        proved = search(target, _PROVING_SHARE * seconds)
    if not (proved and proved.exact):
        return search(guess, seconds) or proved
    if not max_gap:  # they allow a wider cap
        with suppress(CannotPlay):
            if (wider := search(guess, seconds)) and wider.value > proved.value + _CLOSE:
                return wider
    return proved


def _require_no_coins(target: SearchTarget, label: str) -> None:
    if target.random:
        raise CannotPlay(
            f"{label} depends on its coins or draws; give --rounds in place of --ratio"
        )


def _require_steady(label: str, laps: Laps) -> None:
    """A learner whose play of a cycle changes has no limit that a graph of gaps could show."""
    if (lap := laps.first_change()) is None:
        return
    raise CannotPlay(
        f"{label} has m/m* = {laps.ratio():.10g} on its worst cycle at first, but "
        f"{laps.ratio(lap):.10g} at round {laps.first_round + lap * laps.paid.shape[1]}: it "
        "changes with time, or its weights underflow; compute them from game.totals - game.best, "
        "or give --rounds instead"
    )


def _expander(target: SearchTarget, label: str, lanes: int) -> Expander:
    expander = Expander(target, lanes)
    _require_no_coins(target, label)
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
    effort: Effort,
    progress: Callable[[float], object],
    at_most: float | None = None,
) -> Ratio | None:
    """The worst cycle within each cap in turn, while the effort lasts."""
    best, work, edges = None, 0, effort.edges
    for gap in gaps:
        if best and (edges < 1.5 * work or best.value >= (at_most or math.inf) - _CLOSE):
            break
        spent = 1 - edges / effort.edges
        graph = capped_graph(
            target,
            label,
            moves,
            gap,
            replace(effort, edges=edges),
            lambda share, done=spent: progress(done + share * (1 - done)),
        )
        edges, work = edges - graph.work, graph.work
        worst = worst_cycle(graph)
        closed = bool(worst) and graph.complete
        if worst and worst.ratio < math.inf:
            closed &= proves(graph, worst)
        evidence = evidence_of(graph.expander, closed)
        method = f"{graph.count} states{traits_in_words(evidence)}; "
        method += "potentials hold on each of their edges" if closed else "the graph was cut short"
        proof: dict[str, Any] = {
            "exact": evidence.is_conclusive,
            "max_gap": gap,
            "method": method,
            "states": graph.count,
        }
        if worst and (not best or worst.ratio > best.value + _CLOSE):
            script = graph.script_of(graph.way_to(graph.sources[worst.cycle[0]]), worst.cycle)
            value, fraction = _value_of(play_laps(target, script, for_long=False))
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
        if not (best and worst and closed):
            break
        best = replace(best, **proof, potentials=worst.potentials)
    return best


def capped_graph(
    target: SearchTarget, label: str, moves: Moves, gap: int, effort: Effort, progress: Any
) -> CappedGraph:
    while True:
        with suppress(MergeKeyChanged):
            expander = _expander(target, label, effort.lanes)
            graph = CappedGraph(expander, moves, gap, effort, progress)
            _expander(target, label, 1)  # it may have shown only now what it depends on
            return graph


def _value_of(laps: Laps) -> tuple[float, Fraction | None]:
    paid = laps.paid[0]
    if not laps.rise:
        return laps.ratio(), None
    fractions = [Fraction(it).limit_denominator(_LARGEST_DENOMINATOR) for it in paid.tolist()]
    if np.allclose(np.array(fractions, float), paid, rtol=2e-15, atol=0):
        fraction = sum(fractions, Fraction()) / Fraction(laps.rise)
        return float(fraction), fraction
    return laps.ratio(), None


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
            target = with_inferred_traits(target, np.arange(2.0), 0) or target
            moves, edges = (
                cast(Moves, all_moves(target.game, 1, False)),
                Effort(budget * _ATTACK_EDGES),
            )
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
