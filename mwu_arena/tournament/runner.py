"""`run` plays a tournament; `load` opens a stored one."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.game import whole_number
from ..core.parameters import Positive, checked
from ..engine.machine import cores
from ..errors import CannotPlay, InputError, names_typos
from ..output.text import visible
from .results.proofs import built_in_learner
from .results.results import Results
from .results.summary import Absence, summarise
from .results.wording import whose_bound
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

    `on_start` is given the matches before any is played, and may raise. `on_failure` is given each
    failed match as soon as that is known; without it, each new reason is a warning.
    """
    given = {"learners": learners, "adversaries": adversaries, "game": game, "sight": sight}
    given |= {"experts": experts, "rounds": rounds, "symbols": symbols}
    given |= {"feedback": feedback, "delay": delay, "measures": measures}
    given |= {"repeats": repeats, "seed": seed}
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
    with ExitStack() as stack:
        pool = Threads(count, time_limit) if scheduler is None else Cluster(scheduler, time_limit)
        stack.enter_context(closing(pool))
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
        reasons = set()
        for failure in _failures(Schedule(units, matches, pool, store).complete(progress), matches):
            if on_failure:
                on_failure(failure)
            elif failure.reason not in reasons:
                reasons.add(failure.reason)
                _warn(f"a match failed: {failure.reason}")
        _require_a_match(matches)
        if store:
            store.commit(accepted=True)
    players = {seat: entrant.player for seat, entrant in entrants.items()}
    specs = {label: entrants["learner", label].spec for label in study.learners}
    results = _results(study, matches, partial(_entered, players), specs)
    for broken in {match.learner: match for match in results.broken_bounds}.values():
        _warn(f"{broken.learner} broke {whose_bound(broken)}")
    return results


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
        stored = {
            number: _results(
                it, {pair: _progress(store, pair, it) for pair in it.pairings()}, player, specs
            )
            for number, it in enumerate(studies, 1)
        }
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
) -> Results:
    played, absent = [], []
    built_ins = {label: built_in_learner(specs.get(label)) for label in study.learners}
    for pairing, match in matches.items():
        if failure := match.failure:
            status = "skipped" if failure.status == "skipped" else "failed"
            absent.append(Absence(*pairing, status, failure.reason, failure.traceback))
        elif match.tally.repeats < study.repeats:
            absent.append(
                Absence(*pairing, "unfinished", "the run stopped; run it again to resume")
            )
        else:
            played.append(summarise(pairing, match.tally, study, built_ins[pairing.learner]))
    return Results(study, played, absent, player, specs=specs)
