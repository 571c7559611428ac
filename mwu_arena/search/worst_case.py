"""`exploit`: the sequence on which a learner does worst, or the shortest that breaks a claim."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Annotated, Any, TypeVar

from ..compiled.bytecode import is_built_in
from ..core.game import MAX_ROUNDS, Game, whole_number
from ..core.parameters import checked
from ..core.players import Learner
from ..engine.meter import checked_max_calls, is_costly
from ..engine.seats import cost_of
from ..engine.seats.stopwatch import timing, warn_of_a_wait
from ..errors import CannotPlay, InputError, names_typos
from ..inspection.deep_copies import deep_copy
from ..inspection.profile import searching
from ..output.files import FilePath
from ..roster.registry import label_of, make_learner
from . import lower_bounds
from .anytime import worst_at_any_time
from .attack.target import usual_rounds
from .certificate import Question, certify, require_room
from .exact.budget import worst_within_budget
from .exact.claims import Claim, check_claim
from .exact.open_ended import endless_target, worst_when_stopped
from .exact.ratio import Ratio
from .exact.ratio_search import worst_ratio
from .exact.searcher import DEFAULT_SECONDS, WorstCaseSearch
from .exact.target import SearchTarget
from .exact.traits import ignores_horizon
from .pool import worst_of_attack_and_pool
from .within_calls import worst_within_calls
from .witness import ClaimTest, Witness, worse_of

_CHANCE = Annotated[float, "(0, 1]"]
_LEAST_SECONDS, _MOST_SECONDS = 1e-6, 1e6  # beyond these, a plan's arithmetic leaves the floats
_OFF_GRID_SECONDS = 100.0  # ten times attack's own budget; the result on the grid is exact already
_MAX_GRID = 10**6  # far beyond any grid whose moves can be listed
_SEARCH_SHARE = 0.8  # of the progress that is left, for a search that others may follow
_NEARLY_DONE = 0.99  # which is never shown as 100%
Progress = Callable[[float, float], object]
Result = TypeVar("Result", Witness, Ratio)


class MonotoneProgress:
    """Reports the share that is done. It never falls, and is 1 only at the end.

    A search whose own share falls is taken to be a new one, and gets most of what is left.
    """

    def __init__(self, progress: Progress | None) -> None:
        self.progress = progress
        self._done = self._before = self._share = 0.0

    def __call__(self, done: float, total: float = 1.0) -> None:
        if done / total < self._share:
            self._before = self._done
        self._share = done / total
        left = _NEARLY_DONE - self._before
        self._done = max(self._done, self._before + _SEARCH_SHARE * self._share * left)
        if self.progress:
            self.progress(self._done, 1.0)

    def finish(self) -> None:
        if self.progress:
            self.progress(1.0, 1.0)


@names_typos
def exploit(
    spec: Any,
    experts: int,
    rounds: int | None = None,
    *,
    game: str | None = None,
    symbols: int = 2,
    budget: int | None = None,
    stop: float | None = None,
    ratio: bool = False,
    anytime: bool = False,
    max_gap: int | None = None,
    grid: int | None = None,
    signed: bool = False,
    claim: Claim | None = None,
    certificate: FilePath | None = None,
    seconds: float = DEFAULT_SECONDS,
    max_calls: int | None = None,
    progress: Progress | None = None,
) -> Any:
    """The `Witness` of exactly `rounds` rounds that gives a learner the most regret.

    The search is exhaustive where that takes about `seconds` or less. Otherwise the result is the
    worst that `attack`, the other built-in adversaries and a beam search find: a lower bound, and
    not `exact`. The time is estimated, never measured, so the same call gives the same result.

    In `losses`, the losses are the multiples of 1/`grid` in [0, 1], or with `signed` in [-1, 1].
    With no `grid`, it covers the halves or else 0 and 1, and `attack` tries other fractions.

    `claim(best, experts, rounds)` is a bound on the learner's loss, or None where it claims
    nothing. With a claim, the result is a `ClaimTest`: the shortest sequence that breaks it.

    With `anytime`, the value is the most regret/sqrt(t) in any round t up to `rounds`.

    `certificate` names a JSON file that gets the result with its proof, for `checker.py`.

    In place of `rounds`, a learner that ignores the horizon can be given a `budget` (the most loss
    while some expert loses at most that), a chance to `stop` before each round (the most expected
    regret), or `ratio=True` (a `Ratio`: the largest limit of m/m*, with gaps up to `max_gap`).

    With `max_calls`, a plug-in is asked for at most that many moves, and `calls` has the count.
    The `game` is by default the one that a policy was made for, or else `advice`.
    """
    learner, report = make_learner(spec), MonotoneProgress(progress)
    label = label_of(spec, learner)
    if game is None:
        game = learner.usual_settings().get("game", "advice")
    if sum(end is not None for end in (rounds, budget, stop, ratio or None)) != 1:
        raise InputError("say how the game ends: give one of rounds, budget, stop and ratio")
    if (max_gap is not None and not ratio) or (rounds is None and (claim or signed)):
        raise InputError("max_gap goes with ratio, and claim and signed go with rounds")
    if anytime and (rounds is None or claim is not None):
        raise InputError("anytime goes with rounds, and with no claim")
    if certificate is not None and claim is not None:
        raise InputError("a certificate cannot state a claim in Python; leave one of them out")
    if symbols != 2 and game == "losses":
        raise InputError("the losses game has no symbols; leave them out")
    settings = Game(game, experts, rounds, symbols)
    if certificate is not None:
        require_room(certificate, settings)
    grid = None if grid is None else whole_number("grid", grid, 1, _MAX_GRID)
    if game == "advice":
        if grid not in (None, 1) or signed:
            raise InputError("the advice game has only 0/1 losses; for grid or signed, play losses")
        grid = 1
    if not isinstance(seconds, Real) or not 0 < seconds < math.inf:
        raise InputError(f"seconds must be a positive number, not {seconds!r}")
    seconds = float(min(max(seconds, _LEAST_SECONDS), _MOST_SECONDS))
    if claim is not None and not callable(claim):
        raise InputError(f"claim must be a function of (m*, n, T), not {claim!r}")
    max_calls = checked_max_calls(max_calls) if is_costly(learner) else None
    if max_calls and (rounds is None or claim or anytime or certificate is not None):
        raise InputError(
            "max_calls goes with rounds alone, as the other searches cannot stop early"
        )

    def endless(grid: int) -> WorstCaseSearch:
        target = endless_target(learner, label, settings, grid)
        return WorstCaseSearch(target, label, grid, False, report)

    def open_ended(
        search: Callable[..., Witness | None],
        others: Callable[..., Witness],
        end: float,
        grid: int,
        seconds: float,
    ) -> Witness:
        searcher = endless(grid)
        found = search(searcher, end, seconds)
        if found and (found.exact or found.value == math.inf):
            return found
        return others(searcher, found, end, seconds)

    def for_ever(grid: int, seconds: float) -> Ratio:
        found = worst_ratio(learner, label, settings, max_gap, report, grid, seconds)
        if not (found and (found.exact or found.value >= (found.at_most or math.inf))):
            found = lower_bounds.for_ever(endless(grid), found)
        if not found:
            raise InputError(
                f"no state of {label} came back within the time allowed, so no cycle was found; "
                "raise --seconds, use fewer experts, or give --rounds in place of --ratio"
            )
        return found

    search: Callable[[int, float], Any] | None = None
    if ratio:
        max_gap = None if max_gap is None else whole_number("max_gap", max_gap, 1, MAX_ROUNDS)
        search = for_ever
    elif budget is not None:
        budget = whole_number("budget", budget, 0, MAX_ROUNDS)
        search = partial(open_ended, worst_within_budget, lower_bounds.within_budget, budget)
    elif stop is not None:
        chance = checked("stop", stop, _CHANCE)
        search = partial(open_ended, worst_when_stopped, lower_bounds.when_stopped, chance)
    fresh = deep_copy(learner) if _holds_a_closure(learner) else None
    with searching(learner), timing(partial(_warn_if_long, learner, label, settings, seconds)):
        if max_calls:
            searched = settings, grid, bool(signed), seconds
            found = worst_within_calls(learner, label, *searched, max_calls, report)
        elif search:
            found = _on_halves_too(search, grid, seconds)
        elif anytime:
            found = worst_at_any_time(learner, label, settings, grid, bool(signed), seconds, report)
        else:
            found = _in_rounds(learner, label, settings, grid, bool(signed), claim, seconds, report)
        if fresh and isinstance(found, Witness):
            found.require_own_state(fresh)
        if certificate is not None:
            asked = Question(settings, grid, bool(signed), bool(anytime), budget, stop, max_gap)
            found = replace(found, certificate=certify(certificate, found, learner, asked, seconds))
    report.finish()
    return found


def _holds_a_closure(learner: Learner) -> bool:
    """All its copies share that. A policy has been tried for such state already."""
    closures = (getattr(it, "__closure__", None) for it in vars(learner).values())
    return any(closures) and not is_built_in(type(learner))


def _warn_if_long(learner: Learner, label: str, game: Game, seconds: float, a_round: float) -> None:
    """The searches plan for a quick learner. A tiny game has fewer sequences to try."""
    calls = seconds / cost_of(learner).lane_seconds
    if game.rounds:
        calls += usual_rounds(learner, game, 1.0)
        if game.name == "advice" and (bits := (game.experts + 1) * game.rounds) < 64:
            calls = min(calls, 2.0 * game.symbols**bits)
    warn_of_a_wait(label, a_round, calls, calls)


def _with_claim(claim: Claim, searcher: WorstCaseSearch, seconds: float) -> ClaimTest:
    learner, game = searcher.target.learner, searcher.target.game
    any_length = ignores_horizon(learner, game)
    found = check_claim(claim, searcher, seconds, any_length)
    if found and (found.exact or found.broken):
        return found
    return lower_bounds.against_claim(searcher, found, claim, game.horizon, any_length)


def _in_rounds(
    learner: Learner,
    label: str,
    settings: Game,
    grid: int | None,
    signed: bool,
    claim: Claim | None,
    seconds: float,
    report: MonotoneProgress,
) -> Witness:
    def searcher_on(grid: int) -> WorstCaseSearch:
        target = SearchTarget.on_grid(settings, learner, grid, signed)
        return WorstCaseSearch(target, label, grid, signed, report)

    if claim is not None:
        return _with_claim(claim, searcher_on(grid or 2), seconds)
    found = None
    if grid is None:
        with suppress(CannotPlay):  # it takes only 0/1 losses
            found = searcher_on(2).exhaust(seconds / 4)
    if not found:
        searcher = searcher_on(grid or 1)
        found = searcher.exhaust(seconds)
        if not found and searcher.affords_a_beam(settings.horizon, seconds):
            found = searcher.beam(seconds)
    if found and found.exact and grid:
        return found
    if found and found.exact:  # only the fractions off the grid are left to try
        seconds = min(seconds, _OFF_GRID_SECONDS)
    other = worst_of_attack_and_pool(learner, label, settings, grid, signed, seconds, report)
    return worse_of(found, other)


def _on_halves_too(
    search: Callable[[int, float], Result], grid: int | None, seconds: float
) -> Result:
    """With no grid, the halves are preferred if their search is as complete, or finds more."""
    found = search(grid or 1, seconds)
    if grid is None and found.value < math.inf:
        with suppress(InputError):  # the halves may be too many, or the learner may refuse them
            halves = search(2, seconds / 4)
            if (halves.exact and _is_as_wide(halves, found)) or halves.value > found.value + 1e-9:
                return halves
    return found


def _is_as_wide(one: Witness | Ratio, other: Witness | Ratio) -> bool:
    """Only the search for a ratio caps the gaps."""
    if isinstance(one, Ratio) and isinstance(other, Ratio):
        return one.max_gap == other.max_gap
    return True
