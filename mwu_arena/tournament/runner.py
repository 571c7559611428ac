"""`run` plays a tournament; `load` opens a stored one."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..compiled.spare_cores import compiling_on
from ..core.game import whole_number
from ..core.parameters import Positive, checked
from ..engine.machine import cores
from ..engine.meter import Meter, is_costly, metered, require_affordable
from ..errors import CannotPlay, InputError, names_typos
from ..output.text import visible
from .results.proofs import built_in_learner
from .results.results import Results
from .results.summary import Absence, summarise
from .results.wording import whose_bound
from .running.rationing import Rationing
from .running.schedule import MatchProgress, Progress, Schedule, whole_units
from .running.units import Failure, Unit
from .running.workers import Cluster, Threads
from .store.database import Store
from .store.folder import opened
from .store.migrations.data_tables import resolve_study_to_resume
from .study import Pairing, Study

MAX_WORKERS = 1024  # each is a thread and may start a process, so more is surely a slip


class FindingWarning(UserWarning):
    """A match failed, or a bound was broken."""


@names_typos
def run(
    learners: Any = None,
    adversaries: Any = None,
    *,
    file: str | Path | None = None,
    game: str | None = None,
    experts: Any = None,
    rounds: Any = None,
    symbols: int | None = None,
    repeats: int | None = None,
    seed: int | None = None,
    sight: str | None = None,
    feedback: str | None = None,
    delay: int | None = None,
    measures: Any = None,
    max_calls: int | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    out: str | Path | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    on_start: Callable[[list[Pairing]], None] | None = None,
    on_failure: Callable[[Absence], None] | None = None,
) -> Results:
    """Play every learner against every adversary, at every size.

    Players are specs, classes or objects: one, a list, or a dict by label. `experts` and `rounds`
    take a number or a list. What is left out comes from the TOML `file`, or else is the default:
    the lecture notes' learners, seven adversaries, `advice`, n=8, T=10000, 16 repeats, seed 0.
    With `feedback="bandit"` it is the bandit learners, in `losses`.

    `out` is a folder that keeps the results and resumes from them. `scheduler` is a Dask address
    or Client. `time_limit` is the seconds that one repeat of a plug-in's match may take, or the
    search of `attack`. A plug-in that fails loses only its own matches: see `Results.failures`.

    With `max_calls`, each plug-in learner is asked for at most that many moves, in this process.
    Its matches may then have fewer repeats or be skipped, and `Results.calls` has the count.

    `on_start` is given the matches before any is played, and may raise. `on_failure` is given each
    failed match as soon as that is known; without it, each new reason is a warning.
    """
    given = {"learners": learners, "adversaries": adversaries, "game": game, "sight": sight}
    given |= {"experts": experts, "rounds": rounds, "symbols": symbols}
    given |= {"feedback": feedback, "delay": delay, "measures": measures}
    given |= {"repeats": repeats, "seed": seed, "max_calls": max_calls}
    study, entrants = resolve_study_to_resume(file, given, out)
    count = cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    time_limit = checked("time_limit", time_limit, Positive | None)
    planned = whole_units(study, entrants)
    units = {pairing: unit for pairing, unit in planned.items() if isinstance(unit, Unit)}
    matches = {
        pairing: MatchProgress(failure=it)
        if isinstance(it, Failure)
        else MatchProgress(missing=[it.repeats])
        for pairing, it in planned.items()
    }
    _require_a_match(matches)
    costly = _costly_learners(study, units)
    with ExitStack() as stack:
        pool = Threads(count, time_limit) if scheduler is None else Cluster(scheduler, time_limit)
        stack.enter_context(closing(pool))
        stack.enter_context(compiling_on(count))
        store = None
        if out is not None:
            store = stack.enter_context(opened(Path(out), writing=True))
            store.begin(study, entrants)
            for pairing, match in matches.items():
                if match.failure:
                    store.add(pairing, range(0), match.failure)
                else:
                    match.tally, match.missing = store.stored(pairing, study)
        if on_start:
            on_start(list(units))
        spent = store.calls() if store else {}
        meters = {it: Meter(study.max_calls or 0, spent.get(it, 0)) for it in costly}
        players = {seat: entrant.player for seat, entrant in entrants.items()}
        players |= {("learner", k): metered(players["learner", k], it) for k, it in meters.items()}
        free = {pairing: unit for pairing, unit in units.items() if pairing.learner not in costly}
        ended = chain(
            Schedule(free, matches, pool, store).complete(None if costly else progress),
            *(
                Rationing(label, players["learner", label], units, matches, store).complete(
                    time_limit, partial(_report_calls, progress, study, meters)
                )
                for label in costly
            ),
        )
        reasons = set()
        for failure in _failures(ended, matches):
            if on_failure:
                on_failure(failure)
            elif failure.reason not in reasons:
                reasons.add(failure.reason)
                _warn(f"a match failed: {failure.reason}")
        _require_a_match(matches)
        if store:
            store.commit(accepted=True)
    specs = {label: entrants["learner", label].spec for label in study.learners}
    calls = {label: meter.calls for label, meter in meters.items()}
    results = _results(study, matches, partial(_entered, players), specs, calls)
    for broken in {match.learner: match for match in results.broken_bounds}.values():
        _warn(f"{broken.learner} broke {whose_bound(broken)}")
    return results


def _costly_learners(study: Study, units: dict[Pairing, Unit]) -> list[str]:
    """The labels of those that `max_calls` is for."""
    if study.max_calls is None:
        return []
    costly = {it.learner: unit.learner for it, unit in units.items() if is_costly(unit.learner)}
    for label, learner in costly.items():
        games = {unit.game for it, unit in units.items() if it.learner == label}
        require_affordable(learner, label, games, study.max_calls)
    return list(costly)


def _report_calls(progress: Progress | None, study: Study, meters: dict[str, Meter]) -> None:
    if progress and study.max_calls:  # one more, since matches that ask nothing new may follow
        progress(sum(it.calls for it in meters.values()), study.max_calls * len(meters) + 1)


def _warn(finding: str) -> None:
    warnings.warn(visible(finding), FindingWarning, stacklevel=4)  # where `run` was called


def _failures(ended: Iterable[Pairing], matches: dict[Pairing, MatchProgress]) -> Iterator[Absence]:
    """Each failed match, once. Bad input waits until it is clear that the run is not refused."""
    known: set[Pairing] = set()
    held: list[Absence] = []
    goes_on = any(match.tally.repeats for match in matches.values())
    for pairing in ended:
        failure = matches[pairing].failure
        goes_on |= failure is None or failure.status == "failed"
        if failure and failure.status != "skipped" and pairing not in known:
            known.add(pairing)
            held.append(Absence(*pairing, "failed", failure.reason, failure.traceback))
        while goes_on and held:
            yield held.pop(0)


def _entered(players: dict[tuple[str, str], Any], role: str, given: Any) -> Any:
    return players[role, given[0] if isinstance(given, tuple) else given]


def _stored(folder: Path, role: str, given: Any) -> Any:
    with opened(folder, writing=False) as store:
        return store.player(role, given)


@names_typos
def load(folder: str | Path, study: int | None = None) -> Results:
    """The results of a study in a folder: by its number, from 1, or else the one last run.

    The others are in `Results.others`. Loading runs no player's code.
    """
    player = partial(_stored, Path(folder).resolve())
    with opened(Path(folder), writing=False) as store:
        (studies, last), specs = store.studies(), store.learner_specs()
        if study not in (None, *range(1, len(studies) + 1)):
            raise InputError(f"{folder} holds the studies 1 to {len(studies)}, not {study!r}")
        stored = {}
        for number, it in enumerate(studies, 1):
            matches = {pair: _progress(store, pair, it) for pair in it.pairings()}
            calls = {label: count for label, count in store.calls().items() if label in it.learners}
            stored[number] = _results(it, matches, player, specs, calls)
    return replace(stored.pop(study or last), others=stored)


def _progress(store: Store, pairing: Pairing, study: Study) -> MatchProgress:
    tally, missing = store.stored(pairing, study)
    # Another study of the same match may have failed in a repeat that this one does not have.
    return MatchProgress(tally, missing, store.failure(pairing) if missing else None)


def _require_a_match(matches: dict[Pairing, MatchProgress]) -> None:
    failures = [match.failure for match in matches.values()]
    first = failures[0]
    if first and all(it and it.status != "failed" for it in failures):
        raise (CannotPlay if first.status == "skipped" else InputError)(first.reason)


def _results(
    study: Study,
    matches: dict[Pairing, MatchProgress],
    player: Callable[[str, Any], Any],
    specs: dict[str, str | None],
    calls: dict[str, int],
) -> Results:
    played, absent = [], []
    built_ins = {label: built_in_learner(specs.get(label)) for label in study.learners}
    for pairing, match in matches.items():
        if failure := match.failure:
            status = "skipped" if failure.status == "skipped" else "failed"
            absent.append(Absence(*pairing, status, failure.reason, failure.traceback))
        elif match.tally.repeats < (1 if pairing.learner in calls else study.repeats):
            absent.append(
                Absence(*pairing, "unfinished", "the run stopped; run it again to resume")
            )
        else:
            played.append(summarise(pairing, match.tally, study, built_ins[pairing.learner]))
    return Results(study, played, absent, player, specs=specs, calls=calls)
