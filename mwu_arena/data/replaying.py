"""Plays learners against a whole table, and reports in the data's own units."""

import copy
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..compiled.bytecode import is_built_in
from ..core.comparators import Comparator, comparators
from ..core.game import MAX_DELAY, whole_number
from ..core.ladder import LADDER, allowance, from_signed, is_too_short, rung
from ..core.players import Learner
from ..engine.arena import Arena
from ..engine.blocks import FrozenWeights
from ..engine.feedback import Feedback
from ..engine.forecasts import typical_error
from ..engine.machine import cores
from ..engine.measures import Log
from ..engine.own_units import OwnUnits
from ..engine.questions import Question, play_and_ask
from ..engine.regrets import Regret
from ..engine.seats import is_compiled
from ..errors import CannotPlay, InputError, require_keywords
from ..roster.entrants import DEFAULT_LEARNERS, entrants_of
from .baselines import compare
from .dataset import Dataset, is_gap
from .results import Replay, Score
from .table import Table

NUMERIC_LEARNERS = ("follow-the-leader", "hedge", "adahedge", "ml-poly")


def _questions(data: Dataset, block: int) -> Iterator[Question]:
    for place, row in zip(data.pending.places.tolist(), data.pending.values, strict=True):
        after, awake = int(data.places.searchsorted(place)), (~is_gap(row)).astype(float)
        yield Question(after, data.firsts[place] // block, awake, row if data.symbols else None)


def _score(
    table: Table, seed: int, record: bool, measures: Any, block: int, delay: int, learner: Learner
) -> dict[str, Any]:
    """The fields of this learner's Score."""
    data, table = table.data, copy.copy(table)
    table.row_by_row = True  # the feedback keeps such rows together
    in_range = data.kind == "losses" and max(map(abs, data.extremes)) <= table.scale
    if learner.scale_free and data.kind != "symbols" and not in_range:
        table.losses = "unbounded"
    log = Log(["weights", "draw", "paid"] if record else [])
    regrets = list(map(Regret, comparators(measures)))
    own = None
    if data.kind != "symbols":
        own = OwnUnits(data.values, data.outcomes, data.loss, table.scale, regrets)
    game = replace(data.game, delay=delay)
    blocks = data.firsts[data.places] // block if max(block, data.together) > 1 else None
    feedback = Feedback if blocks is None else partial(FrozenWeights, numbers=blocks)
    kept = [log, own] if own else [log, *regrets]
    arena = Arena(game, learner, table, measures=kept, feedback=feedback)
    answers = play_and_ask(arena, seed, _questions(data, block) if record else ())

    scored = own.record if own else arena.truth
    totals: dict[str, Any] = {name: values.item() for name, values in scored.figures().items()}
    peak = own.peak.values.item() if own else 1.0
    scaled = own and table.losses != "unbounded"
    divisor = arena.adversary.slots["divisor"].values.item() if scaled else 1.0

    def bound(measure: Comparator | None = None) -> float | None:
        """It is about the losses that the learner saw: the data's, if they had one fixed scale."""
        value = arena.bounds(measure).item() * divisor
        return value if peak == table.scale and not table.gradient and value == value else None

    best, regret = totals["best_expert_loss"] / peak, totals["regret"] / peak
    figures = best, regret, regret - best
    if data.kind == "losses" and data.extremes[0] < 0:
        figures = from_signed(*figures, data.rounds)
    lateness = delay if blocks is None else delay + int(np.bincount(blocks).max()) - 1
    late = replace(game, delay=min(lateness, MAX_DELAY))
    verdict = "too-short" if is_too_short(late) else LADDER[rung(*figures, allowance(late))[0]]
    totals["verdict"] = verdict if peak == table.scale else None
    totals["measures"] = {it.comparator.spec: it.values().item() for it in regrets}
    totals["measure_bounds"] = {it.comparator.spec: bound(it.comparator) for it in regrets}
    forecasts = own if data.kind == "forecasts" else None
    error = forecasts and typical_error(data.loss, forecasts.mean_loss.values.item(), data.rounds)
    if record:
        totals |= {"weights": log.rows["weights"], "paid": own.paid if own else log.rows["paid"]}
        totals["predictions"] = forecasts.means if forecasts else log.rows["draw"]
    totals |= {"best_expert": data.experts[int(scored["totals"].values.argmin())], "bound": bound()}
    final = arena.weights_after_the_end()
    totals |= {"final_weights": None if final is None else final[:, 0].tolist(), "error": error}
    totals["bound_claimed"] = not is_built_in(type(learner))
    return totals | {"divisor": divisor, "pending": answers}


def replay(
    source: Any,
    learners: Any = None,
    *,
    seed: int = 0,
    record: bool = False,
    measures: Any = None,
    block: int = 1,
    delay: int = 0,
    **options: Any,
) -> Replay:
    """Play each learner once through a file, data frame, array or Table.

    `options` say what the table means, as for `Table.of`. Weights stay fixed for `block` rows and
    for rows with an equal key. Outcomes arrive `delay` rounds late. With `record`, each row's
    weights and prediction are kept.
    """
    require_keywords(options, replay, also=Table.parameters())
    whole_number("seed", seed, 0)
    block = whole_number("block", block, 1, MAX_DELAY)
    comparators(measures)
    players = None if learners is None else entrants_of(Learner, learners, "")
    if players == {}:
        raise InputError("learners is empty; name at least one")
    if isinstance(source, Table) and (options or "data" not in vars(source)):
        raise InputError("a Table carries its own data and options; pass them to Table.of")
    table = source if isinstance(source, Table) else Table.of(source, **options)
    if table.relabel:
        raise InputError("replay reports the table's symbols; use relabel in a tournament or env")
    data = table.data
    defaults = DEFAULT_LEARNERS if data.kind == "symbols" else NUMERIC_LEARNERS
    players = players or entrants_of(Learner, defaults, "")
    # A plain-Python learner holds the GIL, and may not be safe in a thread beside another.
    threaded = all(is_compiled(it.player) for it in players.values())
    pool = ThreadPoolExecutor(cores() if threaded else 1)
    scores, skipped = {}, {}
    try:
        compared = pool.submit(compare, data)
        score = partial(_score, table, seed, record, measures, block, delay)
        jobs = {label: pool.submit(score, it.player) for label, it in players.items()}
        for label, job in jobs.items():
            try:
                scores[label] = Score(label, **job.result())
            except CannotPlay as reason:
                skipped[label] = str(reason)
        if not scores:
            raise CannotPlay(next(iter(skipped.values())))
        return Replay(data, scores, skipped, *compared.result(), table.gradient)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
