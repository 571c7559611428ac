"""Where a search with a budget, a stop, a claim or a ratio is not exact, other sequences are tried.

More time only adds to them, so it never finds less.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from ..core.evidence import Doubt, Evidence
from .exact.claims import Claim, allowed, beyond_rounding, overshoot
from .exact.laps import play_laps
from .exact.open_ended import rounds_that_matter
from .exact.ratio import Ratio
from .exact.ratio_search import ratio_of_laps
from .exact.replay import replay
from .exact.searcher import WorstCaseSearch
from .exact.target import SearchTarget
from .pool import POOL_MOVES
from .script import Script
from .sequences import (
    Cut,
    Cutter,
    Named,
    Played,
    best_cuts,
    joined,
    longest,
    match_of,
    of_scripts,
    of_the_pool,
    rows_of,
)
from .solved_play import solved_sequences
from .witness import ClaimTest, Witness, worse_of

_SOLVING_SHARE = 0.25  # of the time, as for a beam
_SECONDS_FOR_TWO_LENGTHS = 10  # each takes an attack, which lasts a few seconds
_LONG_ROUNDS = 900  # in which slow flaws show, and too few for `attack` to compile plain methods
_PAUSES = (100, 1000, 10_000)  # rounds in which nobody loses, so that a rate falls or memory fades
_PASSES = 40  # losses for each expert, after which a rate of 1/2 leaves it no printed weight
_FINALISTS = 3  # the sequences that are tried again with pauses
_ROUNDING = 1e-9  # a sequence must gain more than this share to replace another
_LONGEST_PERIOD = 100  # two laps then fit into a quarter of _LONG_ROUNDS
_WEIGHTLESS = 1e-12  # a share of the weight that is below the printed digits


def within_budget(
    searcher: WorstCaseSearch, found: Witness | None, budget: int, seconds: float
) -> Witness:
    """The most loss up to the last round in which m* is within the budget."""
    target = searcher.target
    most = longest(target)

    def cut(played: Played) -> Cut:
        within = played.losses[: np.searchsorted(played.bests, budget, "right")]
        if not len(within):
            return Cut(-math.inf, 1)
        return Cut(float(within[-1]), 1 + int(np.searchsorted(within, within[-1] - 1e-13)))

    def using_it_up(one: Named) -> Named:
        spare = int(budget - one.script.expert_losses.sum(axis=0).min())
        all_lose = np.ones((min(max(spare, 1), most), target.game.experts))
        return one._replace(script=joined(one.script, target.script(all_lose)))

    # A sound learner's game is about this long, and `attack` aims at the length that it is given.
    short = min(3 * (budget + target.game.experts.bit_length()), most)
    pool = _attacked_at(searcher, short, max(short, min(_LONG_ROUNDS, most)), seconds)
    solved = solved_sequences(target, budget, None, most, _SOLVING_SHARE * seconds)
    # Each source is varied by itself, so that one that needs more time crowds out no other.
    starts = [it for _, it in best_cuts(pool, cut, _FINALISTS)]
    starts += [*_one_is_right(target), *(Named("the solved game", it) for it in solved)]
    varied = (using_it_up(it) for one in starts for it in _with_pauses(target, one))
    best = _best(searcher, of_scripts(searcher, varied), cut)
    return worse_of(found, replace(best, value=best.loss, objective="loss"))


def when_stopped(
    searcher: WorstCaseSearch, found: Witness | None, stop: float, seconds: float
) -> Witness:
    """The most expected regret, if nobody loses after the sequence has ended."""
    target = searcher.target
    rounds = math.ceil(min(rounds_that_matter(stop), longest(target)))

    def cut(played: Played) -> Cut:
        gains = np.diff(played.losses - played.bests, prepend=0.0)
        expected = np.cumsum(gains * (1 - stop) ** np.arange(1, len(gains) + 1))
        return Cut(float(expected.max()), 1 + int(expected.argmax()))

    pool = _attacked_at(searcher, rounds, math.ceil(min(1 / stop, rounds)), seconds)
    solved = solved_sequences(target, None, stop, rounds, _SOLVING_SHARE * seconds)
    others = of_scripts(searcher, (Named("the solved game", it) for it in solved))
    best = _best(searcher, chain(pool, others), cut, 1 - stop)
    return worse_of(found, replace(best, objective="expected regret"))


def at_any_time(searcher: WorstCaseSearch) -> Witness:
    """The opening with the most regret for the root of its length."""

    def cut(played: Played) -> Cut:
        scores = (played.losses - played.bests) / np.sqrt(np.arange(1, len(played.losses) + 1))
        return Cut(float(scores.max()), 1 + int(scores.argmax()))

    rounds = min(searcher.target.game.horizon, longest(searcher.target))
    return _best(searcher, of_the_pool(searcher, rounds), cut)


def against_claim(
    searcher: WorstCaseSearch, found: ClaimTest | None, claim: Claim, rounds: int, any_length: bool
) -> ClaimTest:
    """With `any_length` the learner ignores T, so each opening of a sequence is a game too."""
    experts, rounds = searcher.target.game.experts, min(rounds, longest(searcher.target))

    def cut(played: Played) -> Cut:
        nearest = Cut(-math.inf, rounds)
        for length in range(1 if any_length else rounds, rounds + 1):
            bound = allowed(claim, float(played.bests[length - 1]), experts, length)
            over = beyond_rounding(float(played.losses[length - 1]), bound)
            if over > 0 and not searcher.target.findings.random:
                return Cut(math.inf, length)
            if over > nearest.score:
                nearest = Cut(over, length)
        return nearest

    best = _best(searcher, of_the_pool(searcher, rounds), cut)
    over = overshoot(claim, best)
    searched_to = best.rounds if over > 0 else max(rounds, found.searched_to if found else 0)
    if found and over <= min(overshoot(claim, found) + _ROUNDING, 0):
        return replace(found, searched_to=searched_to)
    return ClaimTest(
        **vars(best.in_place_of(found) if found else best),
        broken=over > 0,
        allowed=allowed(claim, best.best_expert_loss, experts, best.rounds),
        searched_to=searched_to,
        exhaustive_to=found.exhaustive_to if found else 0,
    )


def for_ever(searcher: WorstCaseSearch, found: Ratio | None) -> Ratio | None:
    """The largest m/m* of a cycle that a sequence settles into, if the learner settles too."""
    target = searcher.target
    all_lose = target.script(np.ones((1, target.game.experts)), cycle=1)
    cycles = [(1.0, Named("rounds in which every expert loses", all_lose))]
    for played in of_the_pool(searcher, min(_LONG_ROUNDS, longest(target))):
        cycles += _cycles_in(target, played)
    for promise, (name, script) in sorted(cycles, key=lambda it: -it[0]):
        if found and promise <= found.value + _ROUNDING:
            break
        searcher.report(0.0)
        if not _only_the_weightless_fall_behind(target, script):
            continue
        laps = play_laps(target, script)
        is_steady = laps.first_change() is None and not target.findings.random
        if is_steady and (not found or laps.ratio() > found.value + _ROUNDING):
            method = f"a cycle of {name}, whose cost stayed the same in a long replay"
            found = ratio_of_laps(target, searcher.label, script, laps, POOL_MOVES, method)
    return found


def _attacked_at(
    searcher: WorstCaseSearch, rounds: int, other_rounds: int, seconds: float
) -> Iterator[Played]:
    yield from of_the_pool(searcher, rounds)
    if other_rounds != rounds and seconds >= _SECONDS_FOR_TWO_LENGTHS:
        yield from of_the_pool(searcher, other_rounds)


def _cycles_in(target: SearchTarget, played: Played) -> Iterator[tuple[float, Named]]:
    """The period of its third quarter, with its m/m*: the last may hold an attack's ending."""
    losses = played.script.expert_losses
    start, end = len(losses) // 2, 3 * len(losses) // 4
    for period in range(1, min(_LONGEST_PERIOD, (end - start) // 2) + 1):
        if np.array_equal(losses[start + period : end], losses[start : end - period]):
            if rise := losses[end - period : end].sum(axis=0).min():
                promise = (played.losses[end - 1] - played.losses[end - period - 1]) / rise
                for outcome in (1, 0) if target.game.name == "advice" else (1,):
                    script = target.script(losses[:end], outcome, period)
                    yield float(promise), Named(played.name, script)
            return


def _only_the_weightless_fall_behind(target: SearchTarget, script: Script) -> bool:
    """An expert that falls behind with weight left may be costly for long, yet not for ever."""
    in_a_lap = script.expert_losses[-script.cycle :].sum(axis=0)
    falling = in_a_lap > in_a_lap.min()
    if not falling.any():
        return True
    weights = match_of(target, script, len(script.posted), ["weights"]).weights[-script.cycle :]
    return bool((weights[:, falling].sum(axis=1) < _WEIGHTLESS * weights.sum(axis=1)).all())


def _one_is_right(target: SearchTarget) -> Iterator[Named]:
    """The longest sequences within any budget. Ties may go by the expert or by the symbol."""
    n, rounds = target.game.experts, min(_LONG_ROUNDS, longest(target))
    for right, outcome in ((n - 1, 1), (0, 0)):
        losses = np.tile(np.arange(n) != right, (rounds, 1)).astype(float)
        yield Named("one expert alone is right", target.script(losses, outcome))
    if n > 2:  # smaller steps take more from smooth weights
        losers = 1 + np.arange(min(max(rounds, _PASSES * n), longest(target))) % (n - 1)
        losses = (np.arange(n) == losers[:, None]).astype(float)
        yield Named("the others lose one at a time", target.script(losses, 0))


def _with_pauses(target: SearchTarget, one: Named) -> Iterator[Named]:
    """The sequence itself, after a pause, and with that pause shared out before its rounds."""
    yield one
    rounds = len(one.script.posted)
    for pause in _PAUSES:
        if pause > longest(target):
            return
        paused = joined(target.script(np.zeros((pause, target.game.experts))), one.script)
        yield Named(f"{one.name}, after a pause", paused)
        if 1 < rounds <= pause:
            order = np.zeros((rounds, 1 + pause // rounds), int)
            order[:, -1] = pause + np.arange(rounds)
            yield Named(f"{one.name}, with pauses", rows_of(paused, order.ravel()))


def _best(
    searcher: WorstCaseSearch, sequences: Iterator[Played], cut: Cutter, survival: float = 1.0
) -> Witness:
    """The best opening, with the figures of the learner's own code."""
    ((_, (name, script)),) = best_cuts(sequences, cut, 1)
    script.losses = searcher.target.losses
    played = replay(searcher.target, script, survival)
    evidence = Evidence().despite(Doubt.COINS, searcher.target.findings.random)
    evidence = evidence.despite(Doubt.REPLAY_DIFFERED, searcher.target.findings.hidden_state)
    return searcher.witness(script, played, evidence, POOL_MOVES, name, 0)
