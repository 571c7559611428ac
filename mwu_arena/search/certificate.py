"""The certificate of a learner's worst case. The learner enters it as a table of announcements.

The lower bound is the witness. If the result is exact, the table has every move from every state,
which gives the upper bound too. Otherwise it holds only the announcements along the witness.
"""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled.bytecode import is_built_in
from ..core.game import Game
from ..core.players import Floats, Learner
from ..engine.match import play
from ..engine.seats import as_written, cost_of
from ..errors import InputError
from ..output.certificates import DECIMALS, Proved, rounded_down, rounded_up, write_certificate
from ..output.files import CERTIFICATE, FilePath
from .exact.ceilings import Ceiling, ExponentialCeiling, proven_ceiling
from .exact.expansion import Expander, MergeKeyChanged
from .exact.graph import TooLarge
from .exact.moves import all_moves, least_loss
from .exact.open_ended import rounds_that_matter
from .exact.ratio import Ratio
from .exact.tabulation import NOWHERE, Bounds, Tabulated, tabulate
from .exact.target import SearchTarget
from .exact.traits import drop_false_traits
from .script import Script
from .witness import Witness

Whole = NDArray[Any]  # of Python's integers, or of int64 where they fit

_MOST_EDGES = 4 * 10**6  # about 100 MB of file, a gigabyte in the checker, and a minute
_MOST_CELLS = 2 * 10**7  # of a witness and its announcements: a few hundred MB
_FEW_EDGES = 3 * 10**5  # for a cap on the gaps that nobody asked for
_MOST_STEPS = 3 * 10**8  # edges times rounds: a few minutes in the checker
_SIMPLE, _MOST_SIMPLE = 10**5, 5000  # the denominator of a simple fraction, and how many are tried
_LONGEST_UNIT = 10**60  # of a table of simple fractions; beyond it, they are rounded
_AGREE = 1e-8  # what rounding the announcements can do to a value, and more
_ABOUT = (
    "The learner enters as a table of its announcements, rounded to multiples of 1/denominator. "
    "The claim is about that table: the checker does not run the learner's code."
)


class Question(NamedTuple):
    """What `exploit` was asked. With no horizon, budget or stop, it is the ratio."""

    game: Game
    grid: int | None
    signed: bool
    anytime: bool
    budget: int | None
    stop: float | None
    max_gap: int | None

    @property
    def kind(self) -> str:
        if self.game.rounds is not None:
            return "anytime" if self.anytime else "rounds"
        return "budget" if self.budget is not None else "ratio" if self.stop is None else "stop"

    @property
    def stay(self) -> Fraction:
        """The chance that play goes on. A stop of 0.1 means 1/10."""
        return 1 - Fraction(str(float(self.stop or 0)))


class _Line(NamedTuple):
    """The witness, and what the user's own code announces on it. The last `cycle` rounds repeat."""

    moves: Floats
    announcements: Floats
    cycle: int


@dataclass(frozen=True)
class _Proof:
    """All in whole numbers. Losses count in 1/grid, and announcements in 1/unit."""

    grid: int
    unit: int
    rows: Iterator[dict[str, Any]]
    moves: Whole
    said: Whole
    cycle: int
    ranked: bool = False
    upper: Fraction | None = None
    limit: int | None = None
    potentials: Sequence[int] = ()
    traits: tuple[str, ...] = ()
    """A plug-in's own promises, on which its table merged states."""


class _NoUpperBound(Exception):
    """Its text says why."""


def require_room(path: FilePath, game: Game) -> None:
    """Refuse, before any search, a file that may not be written or a witness that is too long."""
    CERTIFICATE.check(path)
    most = _MOST_CELLS // (game.experts + game.options)
    if (game.rounds or 1) > most:
        raise InputError(
            f"a certificate lists every round, and with {game.experts} experts at most {most} fit; "
            "use fewer rounds or experts, or leave it out"
        )


def certify(
    path: FilePath, found: Witness | Ratio, learner: Learner, asked: Question, seconds: float
) -> Proved:
    """Write the certificate."""
    line, why = _line(found, learner, asked), ""
    try:
        proof, lower = _both_sides(found, learner, asked, line, seconds)
    except _NoUpperBound as reason:
        proof, why = _witness_alone(asked, line), f"no upper bound, since {reason}"
        lower = _lower(asked, proof, line)
    if proof.unit == DECIMALS:
        lower, proof = _widened(asked, lower, proof)
    game = asked.game
    statement = {"name": game.name, "kind": asked.kind, "experts": game.experts}
    statement |= {"symbols": game.symbols, "grid": proof.grid, "signed": asked.signed}
    if asked.kind == "ratio":
        statement["max_gap"] = proof.limit or 0
    elif asked.kind == "budget":
        statement["budget"] = asked.budget
    else:
        statement["rounds"] = game.rounds or proof.limit or len(proof.moves)
    if asked.kind == "stop":
        statement["stop"] = str(1 - asked.stay)
    coins = isinstance(found, Witness) and found.mean_regret is not None
    name = found.learner + (" with the coins of seed 0" if coins else "")
    if proof.traits:
        name += f", if it is {' and '.join(proof.traits)} as it declares"
    moves, prefix = proof.moves.tolist(), len(proof.moves) - proof.cycle
    fields = {
        "game": statement,
        "name": name,
        "about": _ABOUT,
        "denominator": proof.unit,
        "ranked": proof.ranked,
        "witness": {"prefix": moves[:prefix], "cycle": moves[prefix:]},
        "potentials": list(proof.potentials),
    }
    proved = Proved(str(path), lower, proof.upper, why)
    rows = (json.dumps(row, separators=(",", ":")).encode() for row in proof.rows)
    write_certificate(proved, fields, {"table": rows})
    return proved


def _widened(asked: Question, lower: Fraction | float, proof: _Proof) -> tuple[Any, _Proof]:
    """Bounds that also hold for the announcements before they were rounded."""
    rounds = float(max(len(proof.moves), asked.game.rounds or proof.limit or 0))
    rounds = math.sqrt(rounds) if asked.anytime else proof.cycle or rounds
    margin = Fraction(math.ceil(rounds * asked.game.options), DECIMALS)
    if lower < math.inf:
        lower = rounded_down(max(lower - margin, min(lower, 0)))
    if proof.upper is None or asked.kind == "ratio":  # whose potentials have a margin already
        return lower, proof
    upper = rounded_up(proof.upper + margin)
    potentials = [it // proof.upper.denominator * upper.denominator for it in proof.potentials]
    return lower, replace(proof, upper=upper, potentials=potentials)


def _line(found: Witness | Ratio, learner: Learner, asked: Question) -> _Line:
    game, script, cycle = asked.game, found.adversary, 0
    if isinstance(script, Script) and (isinstance(found, Ratio) or found.value == math.inf):
        cycle = script.cycle  # a second lap is played, since the learner may settle in the first
        rounds = length = len(script.posted) + cycle
    else:
        assert isinstance(found, Witness)
        rounds, length = found.rounds, found.stops_after or found.rounds
    in_advice = game.name == "advice"
    keep = ["announcement", *(["advice", "outcome"] if in_advice else ["losses"])]
    match = play(
        as_written(learner),
        script,
        game.experts,
        rounds,
        game=game.name,
        symbols=game.symbols,
        keep=keep,
    )
    moves = np.column_stack([match.advice, match.outcome]) if in_advice else match.losses
    return _Line(np.asarray(moves[:length], float), match.announcement[:length], cycle)


def _simple(values: Floats, longest: int) -> tuple[Whole, int] | None:
    """Numerators and their denominator, if all are simple fractions up to the floats' rounding."""
    distinct, places = np.unique(values, return_inverse=True)
    fractions, unit = [], 1
    for value in distinct[:_MOST_SIMPLE].tolist():
        fractions.append(Fraction(value).limit_denominator(_SIMPLE))
        unit = math.lcm(unit, fractions[-1].denominator)
        if abs(fractions[-1] - value) > 2e-15 or unit > longest:
            return None
    if len(distinct) > _MOST_SIMPLE:
        return None
    numerators = np.array([int(it * unit) for it in fractions], object)
    return numerators[places].reshape(values.shape), unit


def _whole_chances(chances: Floats) -> tuple[Whole, int]:
    """The largest of each distribution takes up the rounding, so that all sum to the unit."""
    rounded = np.rint(chances * DECIMALS).astype(np.int64).astype(object), DECIMALS
    numbers, unit = _simple(chances, _LONGEST_UNIT) or rounded
    flat = numbers.reshape(-1, numbers.shape[-1])
    flat[np.arange(len(flat)), chances.argmax(axis=-1).ravel()] += unit - flat.sum(axis=1)
    return flat.reshape(chances.shape), unit


def _keys(moves: Whole) -> list[str]:
    return [" ".join(map(str, move)) for move in moves.tolist()]


def _witness_alone(asked: Question, line: _Line) -> _Proof:
    """A table with a row for each round."""
    rounded = np.rint(line.moves * DECIMALS).astype(np.int64).astype(object), DECIMALS
    moves, grid = _simple(line.moves, DECIMALS) or rounded
    said, unit = _whole_chances(line.announcements)
    advice = _keys(moves[:, :-1] if asked.game.name == "advice" else moves[:, :0])
    last = {len(moves): len(moves) - line.cycle if line.cycle else None}
    rows = (
        {"announces": {question: chances}, "next": {move: last.get(t, t)}}
        for t, question, chances, move in zip(count(1), advice, said.tolist(), _keys(moves))
    )
    return _Proof(grid, unit, rows, moves, said, line.cycle)


def _paid(asked: Question, moves: Whole, said: Whole, unit: int) -> Whole:
    """The learner's loss from each move. `said` has the announcement for each, on its last axes."""
    if asked.game.name == "losses":
        return np.asarray((said * moves).sum(axis=-1))
    return np.asarray(unit - said[..., np.arange(len(moves)), moves[:, -1].astype(int)])


def _expert_losses(asked: Question, moves: NDArray[Any]) -> NDArray[Any]:
    return moves if asked.game.name == "losses" else (moves[:, :-1] != moves[:, -1:]).astype(int)


def _lower(asked: Question, proof: _Proof, line: _Line) -> Fraction | float:
    """The witness's value against the table. `line` has it with the experts' own numbers."""
    unit = proof.unit * proof.grid
    paid = _paid(asked, proof.moves, proof.said, proof.unit)
    losses = np.rint(_expert_losses(asked, line.moves) * proof.grid).astype(np.int64).astype(object)
    if proof.cycle:
        rise = losses[-line.cycle :].sum(axis=0).min() * (proof.cycle // line.cycle)
        return Fraction(paid[-proof.cycle :].sum(), rise * proof.unit) if rise else math.inf
    if asked.kind == "budget":
        return Fraction(paid.sum(), unit)
    gains = paid - np.diff(losses.cumsum(axis=0).min(axis=1), prepend=0) * proof.unit
    if asked.kind == "stop":  # in floats, whose rounding is far below the margin
        expected = np.cumprod(np.full(len(gains), float(asked.stay))) * (gains / unit)
        return rounded_down(math.fsum(expected) - 1e-14 * len(gains) ** 1.5)
    regret = Fraction(gains.sum(), unit)
    if asked.kind == "anytime":
        return Fraction(math.isqrt(int((regret * DECIMALS) ** 2 / len(gains))), DECIMALS)
    return regret


def _both_sides(
    found: Witness | Ratio, learner: Learner, asked: Question, line: _Line, seconds: float
) -> tuple[_Proof, Fraction | float]:
    if found.value == math.inf:
        raise _NoUpperBound("the worst case is unbounded")
    if not found.exact:
        raise _NoUpperBound("the result is not exact")
    game = asked.game
    tried = {it: all_moves(game, it, asked.signed) for it in (asked.grid or 1, asked.grid or 2)}
    grid = next(it for it, moves in tried.items() if moves and moves.name == found.moves)
    table, limit, traits = _table(found, learner, asked, line, grid, seconds)
    said, unit = _whole_chances(table.announcements)
    moves = np.rint(table.moves * grid).astype(np.int64).astype(object)
    width = len(moves) // said.shape[1]  # the moves that follow one announcement
    path, cycle = _walk(table, asked, line, grid)
    rows, chosen = np.array(path).T
    tolerance = max(_AGREE, 10 * cost_of(learner).rounding)
    on_the_way = table.announcements[rows, chosen // width][: len(line.moves)]
    if not np.allclose(np.sort(on_the_way), np.sort(line.announcements), rtol=0, atol=tolerance):
        raise _NoUpperBound("the table differs from the learner's own code")
    listed = _rows(asked, moves, said, table)
    proof = _Proof(grid, unit, listed, moves[chosen], said[rows, chosen // width], cycle)
    lower = _lower(asked, proof, line)
    paid = _paid(asked, moves, np.repeat(said, width, axis=1), unit)
    rises = np.rint(table.rises * grid).astype(np.int64).astype(object) * unit
    potentials: list[int] = []
    if asked.kind in ("budget", "ratio"):
        upper, potentials = _by_potentials(asked, table, paid, rises, unit * grid, Fraction(lower))
    else:
        upper = _by_rounds(asked, table, paid - rises, unit * grid, limit)
    declared = found.evidence.declared_traits if isinstance(found, Witness) else ()
    if declared and upper > found.value + tolerance * (1 + limit):
        raise InputError(
            f"{found.learner} is not {' and '.join(declared)}, as it declares: with those traits "
            f"its worst case is {found.value:.6g}, and without them {float(upper):.6g}; remove them"
        )
    proof = replace(proof, ranked=table.ranked, upper=upper, limit=limit, potentials=potentials)
    return replace(proof, traits=traits), lower


def _table(
    found: Witness | Ratio,
    learner: Learner,
    asked: Question,
    line: _Line,
    grid: int,
    seconds: float,
) -> tuple[Tabulated, int, tuple[str, ...]]:
    """The learner's table; the rounds, budget or gap that it covers; and the traits it trusts.

    A small table does without a plug-in's traits, since a referee cannot check those.
    """
    target = SearchTarget.on_grid(asked.game, learner, grid, asked.signed)
    levels = np.arange(grid * least_loss(asked.signed), grid + 1) / grid
    rounds = asked.game.rounds or math.ceil(rounds_that_matter(asked.stop or 1))
    if asked.budget is not None and not target.stepper(1).arena.learner.trusted:
        target = target.without_traits()  # none says what an expert beyond the budget is worth
    else:
        drop_false_traits(target, levels, 2**36 if asked.kind == "ratio" else rounds)
    traits = () if is_built_in(type(learner)) else tuple(sorted(target.findings.traits or ()))

    def within(bounds: Bounds, most_edges: float, target: SearchTarget = target) -> Tabulated:
        most_edges = min(most_edges, 4 * seconds / Expander(target, 1).lane_seconds)
        while True:
            with suppress(MergeKeyChanged):
                expander = Expander(target, 512)
                if asked.budget is not None:
                    bounds = replace(bounds, ceiling=_ceiling(target, asked.budget, found.value))
                return tabulate(expander, levels, bounds, most_edges)

    try:
        if asked.budget is not None:
            return within(Bounds(budget=asked.budget), _MOST_EDGES), asked.budget, traits
        if not isinstance(found, Ratio):
            if traits:
                with suppress(TooLarge):
                    return within(Bounds(rounds), _FEW_EDGES, target.without_traits()), rounds, ()
            most_edges = min(_MOST_EDGES, 3 * _MOST_STEPS / rounds)
            return within(Bounds(rounds), most_edges), rounds, traits
        totals = _expert_losses(asked, line.moves).cumsum(axis=0)
        gap = asked.max_gap or max(math.ceil(np.ptp(totals, axis=1).max()), 1)
        table = within(Bounds(max_gap=gap), _MOST_EDGES)
    except TooLarge:
        raise _NoUpperBound("the learner's table is too large to write") from None
    # The search may have widened its cap beyond what is worth writing down.
    with suppress(TooLarge):
        while (wider := min(math.ceil(1.3 * gap), found.max_gap or gap)) > gap:
            table, gap = within(Bounds(max_gap=wider), _FEW_EDGES), wider
    return table, gap, traits


def _ceiling(target: SearchTarget, budget: int, most: float) -> Ceiling:
    """One that changes no announcement, beyond what is rounded off."""
    proven = proven_ceiling(target, budget)
    if isinstance(proven, ExponentialCeiling) and target.stepper(1).arena.learner.votes:
        raise _NoUpperBound("an expert beyond the budget can tip a vote, so no table is complete")
    if proven:
        return proven.raised(most, True) or proven
    return Ceiling(math.inf if target.findings.has_read("totals") else budget + 1)


def _walk(
    table: Tabulated, asked: Question, line: _Line, grid: int
) -> tuple[list[tuple[int, int]], int]:
    """The witness's rows and moves in the table, and the length of the cycle that closes there."""
    n, numbers = asked.game.experts, np.rint(table.moves * grid).astype(int)
    places = {tuple(move): index for index, move in enumerate(numbers.tolist())}
    moves, length = np.rint(line.moves * grid).astype(int), len(line.moves)
    losses = _expert_losses(asked, moves)
    order, totals, row = np.arange(n), np.zeros(n, int), 0
    path: list[tuple[int, int]] = []
    seen: dict[tuple[int, bytes], int] = {}
    for t in count():
        if t >= length and not line.cycle:
            break
        if t >= length and (t - length) % line.cycle == 0:
            if (key := (row, (totals[order] - totals.min()).tobytes())) in seen:
                return path, t - seen[key]
            seen[key] = t
        if row == NOWHERE:
            raise _NoUpperBound("the witness leaves the learner's table")
        at = t if t < length else length - line.cycle + (t - length) % line.cycle
        path.append((row, places[(*moves[at, order], *moves[at, n:])]))
        row, totals = int(table.targets[path[-1]]), totals + losses[at]
        if table.ranked:
            order = order[totals[order].argsort(kind="stable")]
    return path, 0


def _rows(asked: Question, moves: Whole, said: Whole, table: Tabulated) -> Iterator[dict[str, Any]]:
    in_advice, keys = asked.game.name == "advice", _keys(moves)
    questions = _keys(moves[:: asked.game.symbols, :-1]) if in_advice else [""]
    for chances, targets in zip(said, table.targets, strict=True):
        onward = zip(keys, targets.tolist(), strict=True)
        yield {
            "announces": dict(zip(questions, chances.tolist(), strict=True)),
            "next": {move: row for move, row in onward if row != NOWHERE},
        }


def _by_rounds(asked: Question, table: Tabulated, gains: Whole, unit: int, rounds: int) -> Fraction:
    """The table's worst case, from the most regret with which each row is reached."""
    if asked.kind == "stop":
        gains = (gains / unit).astype(float)
    elif 2 * unit * rounds < 2**63:
        gains = gains.astype(np.int64)
    rows, values, worst = np.zeros(1, int), np.zeros(1, gains.dtype), Fraction(0)
    for t in range(1, rounds + 1):
        weight = float(asked.stay) ** t if asked.kind == "stop" else 1
        reached = (values[:, None] + weight * gains[rows]).ravel()
        rows, places = np.unique(table.targets[rows].ravel(), return_inverse=True)
        values = np.full(len(rows), reached.min(), gains.dtype)
        np.maximum.at(values, places, reached)
        if asked.kind == "anytime":
            worst = max(worst, Fraction(max(int(values.max()), 0), unit) ** 2 / t)
    if asked.kind == "anytime":
        return Fraction(math.isqrt(math.ceil(worst * DECIMALS**2)) + 1, DECIMALS)
    if asked.kind == "rounds":
        return Fraction(int(values.max()), unit)
    later = asked.stay ** (rounds + 1) / (1 - asked.stay)
    return rounded_up(Fraction(float(values.max()) + 1e-14 * rounds**1.5) + later)


def _by_potentials(
    asked: Question, table: Tabulated, paid: Whole, rises: Whole, unit: int, lower: Fraction
) -> tuple[Fraction, list[int]]:
    """The upper bound, and potentials in units of 1/(unit times its denominator)."""
    if asked.kind == "budget":
        if (potentials := _most_to_come(table, paid)) is not None:
            upper = Fraction(potentials[0], unit)
            return upper, (potentials * upper.denominator).tolist()
    else:
        wider = rounded_up(lower + Fraction(_AGREE) / 20)
        for upper in (wider,) if unit % DECIMALS == 0 else (lower, wider):
            gains = paid * upper.denominator - rises * upper.numerator
            if (potentials := _most_to_come(table, gains)) is not None:
                return upper, potentials.tolist()
    raise _NoUpperBound("rounding the announcements made a worse cycle")


def _most_to_come(table: Tabulated, gains: Whole) -> Whole | None:
    """The most that a path from each row gains; None if a cycle does (Bellman and Ford)."""
    gains = np.where(table.targets == NOWHERE, 0, gains)
    rows = np.arange(len(gains))
    potentials, policy = np.zeros(len(gains) + 1, object), np.full(len(gains) + 1, NOWHERE)
    while True:  # the last entry, which NOWHERE picks, stays as it is
        worths = gains + potentials[table.targets]
        best = worths.argmax(axis=1)
        rising = rows[worths[rows, best] > potentials[:-1]]
        if not len(rising):
            return potentials[:-1]
        potentials[rising] = worths[rising, best[rising]]
        far = policy.copy()
        far[rising] = policy[rising] = table.targets[rising, best[rising]]
        for _ in range(len(far).bit_length()):
            far = far[far]
        if (far != NOWHERE).any():  # the edges that last raised the potentials form a cycle
            return None
