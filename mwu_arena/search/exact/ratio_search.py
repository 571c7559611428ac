"""Finds the largest limit of m/m*: the worst cycle in the graph of gaps, under ever wider caps."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.evidence import Evidence
from ...core.game import Game
from ...core.players import Floats, Learner
from ...errors import CannotPlay, InputError, PlayerError
from ..script import Script
from .cycles import CappedGraph, Effort, WorstCycle, proves, worst_cycle
from .expansion import Expander, MergeKeyChanged
from .laps import Laps, play_laps
from .moves import Moves, all_moves, ranked_moves
from .open_ended import endless_target
from .ratio import Ratio
from .target import SearchTarget
from .traits import drop_false_traits, evidence_of, traits_in_words, with_inferred_traits
from .unbounded import endless_loss

# The caps rise about geometrically, so the last graph is most of the work.
_GAPS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
_MOST_EXPERTS = 256  # a certificate of more, in which they take turns, may not fit in memory
_GROWTH = 1.5  # the next graph is taken to be at least this much larger than the last
_REACH = 2**36  # the totals and the round at which traits are tested; a match may be no longer
_PROVING_SHARE = 0.25  # of the time, for a graph that needs no inferred traits and may not close
_WIDENING_SHARE = 0.15  # of the time: wider caps add less and less to the ratio
_LARGEST_DENOMINATOR = 10**5  # of a round's loss; beyond it, any float is near some fraction
_CLOSE = 1e-9  # two ratios that differ by less differ by rounding
# `attack` searches before each match, so its graphs are small: a few seconds for plain methods.
_ATTACK_EDGES, _ATTACK_EXPERTS, _ATTACK_GAPS = 50_000, 8, _GAPS[:10]
_ATTACK_CELLS = 10**6  # of a cycle, which is stored with the plan


class _Certificate(NamedTuple):
    """A cycle, and the ratio that the user's own code has on it."""

    script: Script
    value: float
    fraction: Fraction | None = None


class _Coverage(NamedTuple):
    """What was searched for a worse cycle."""

    evidence: Evidence
    method: str
    max_gap: int | None = None
    states: int = 0
    potentials: Floats | None = None


def worst_ratio(
    learner: Learner,
    label: str,
    game: Game,
    max_gap: int | None,
    progress: Callable[[float], object],
    grid: int,
    seconds: float,
) -> Ratio | None:
    """With no `max_gap`, it widens the cap while the time lasts."""
    target = endless_target(learner, label, game, grid)
    if grid.bit_count() > 1:
        raise InputError("the ratio needs a grid that is a power of 2")
    moves = all_moves(target.game, grid, False) or ranked_moves(target.game, False)
    _require_no_coins(target, label)
    at_most = _slope_of_the_bound(target)
    if at_most is None and (endless := endless_loss(target)):
        method = "it loses for ever while one expert is always right"
        certificate = _Certificate(endless.script, math.inf)
        return _ratio(
            target, label, moves.name, certificate, _Coverage(endless.evidence, method), None
        )
    if game.experts > _MOST_EXPERTS:
        _expander(target, label, 1)  # which refuses a learner that has no limit
        return None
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
        return _proved_or_inferred(search, target, guess, seconds, max_gap)
    return search(target, seconds)


def ratio_of_laps(
    target: SearchTarget, label: str, script: Script, laps: Laps, moves: str, method: str
) -> Ratio:
    """The lower bound that a cycle from elsewhere gives."""
    certificate, coverage = _Certificate(script, *_value_of(laps)), _Coverage(Evidence(), method)
    return _ratio(target, label, moves, certificate, coverage, _slope_of_the_bound(target))


def _ratio(
    target: SearchTarget,
    label: str,
    moves: str,
    certificate: _Certificate,
    coverage: _Coverage,
    at_most: float | None,
) -> Ratio:
    return Ratio(
        value=certificate.value,
        fraction=certificate.fraction,
        exact=coverage.evidence.is_conclusive,
        at_most=at_most,
        max_gap=coverage.max_gap,
        learner=label,
        game=target.game.name,
        experts=target.game.experts,
        moves=moves,
        method=coverage.method,
        states=coverage.states,
        adversary=certificate.script,
        potentials=coverage.potentials,
    )


def _proved_or_inferred(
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
    if target.findings.random:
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
    best: Ratio | None = None
    work, edges = 0, effort.edges
    for gap in gaps:
        if best and (edges < _GROWTH * work or best.value >= (at_most or math.inf) - _CLOSE):
            break
        report = partial(_report_the_rest, progress, 1 - edges / effort.edges)
        graph = capped_graph(target, label, moves, gap, replace(effort, edges=edges), report)
        edges, work = edges - graph.work, graph.work
        worst = worst_cycle(graph)
        closed = bool(worst) and graph.complete
        if worst and worst.ratio < math.inf:
            closed &= proves(graph, worst)
        evidence = evidence_of(graph.expander, closed and moves.complete)
        method = f"{graph.count} states{traits_in_words(evidence)}; "
        method += "potentials hold on each of their edges" if closed else "the graph was cut short"
        method += "" if moves.complete else "; only some splits by rank were tried"
        coverage = _Coverage(evidence, method, gap, graph.count)
        if worst and (not best or worst.ratio > best.value + _CLOSE):
            certificate = _certificate(target, label, graph, worst)
            best = _ratio(target, label, moves.name, certificate, coverage, at_most)
        if not (best and worst and closed):
            break
        coverage = coverage._replace(potentials=worst.potentials)
        best = _ratio(target, label, moves.name, certificate, coverage, at_most)
    return best


def _report_the_rest(progress: Callable[[float], object], done: float, share: float) -> None:
    progress(done + share * (1 - done))


def _certificate(
    target: SearchTarget, label: str, graph: CappedGraph, worst: WorstCycle
) -> _Certificate:
    script = graph.script_of(graph.way_to(graph.sources[worst.cycle[0]]), worst.cycle)
    value, fraction = _value_of(play_laps(target, script, for_long=False))
    if not math.isclose(value, worst.ratio, rel_tol=_CLOSE):
        raise PlayerError(f"{label} played its worst cycle otherwise than in the search")
    return _Certificate(script, value, fraction)


def capped_graph(
    target: SearchTarget,
    label: str,
    moves: Moves,
    gap: int,
    effort: Effort,
    progress: Callable[[float], object],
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
            moves = cast(Moves, all_moves(target.game, 1, False))
            effort = Effort(budget * _ATTACK_EDGES)
            found = _widened(
                target,
                learner.label,
                moves,
                _ATTACK_GAPS,
                effort,
                lambda _: on_progress(game.horizon),
            )
        if found and found.adversary.posted.shape[0] * game.experts <= _ATTACK_CELLS:
            script, outcomes = found.adversary, found.adversary.outcomes
            wrong = np.ones(len(script.posted)) if outcomes is None else 1 - outcomes
            extra = np.tile(wrong[:, None], game.experts - experts)
            yield Script.of(np.hstack([script.posted, extra]), outcomes, script.cycle)
        if not found or found.value == math.inf:
            return
        experts = 3 if experts > 3 else 0  # few experts leave room for wide gaps
