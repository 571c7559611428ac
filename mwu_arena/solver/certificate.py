"""Solves a game and writes its certificate: a strategy for each side, in whole numbers.

The learner needs a row for every state. The adversary needs one only where its own play leads, and
stops in states that are too unlikely to matter. The claim allows for that and for all rounding.
"""

import math
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ..core.players import Floats
from ..errors import InputError
from ..output.certificates import Proved, rounded_down, rounded_up, write_certificate
from ..output.files import CERTIFICATE, FilePath
from .anytime import PRICE_ERROR, fair_price
from .plan import UNSEEN, Plan, widest_gap
from .rank import merged
from .size import all_moves, cost, layer_states, require_fit
from .strategies import Text, as_text, best_advice, best_mixtures, list_states
from .sweep import Progress, all_layers, counter, fill_layers, fill_table, part_of
from .table import Ints, Table, blank_table, layer_start, opening_value, values_of

_UNIT = 2**43  # The denominator: near the floats' own rounding, and leaving values up to a million.
_CHECKING_SECONDS = 600  # A learner's table that takes longer to check is left out.
_MOVE_SECONDS = {"losses": 4e-6, "advice": 8e-6}  # What the checker spends on a move, roughly.
_MOST_NUMBERS = 3 * 10**8  # In the adversary's rows, which then take about a gigabyte.
_KEPT_BYTES = 5 * 10**8  # Of a larger table some layers are kept, and the rest solved again.
_EXACT_SECONDS = 0.3  # A game that is this quick in fractions gets an exact claim unasked.
_MOST_DIGITS = 10**9  # Of an exact certificate.
_UNLIKELY = 1e-16  # The chance of a state in which the adversary stops. Millions are not seen.


def solve_and_certify(
    plan: Plan, path: FilePath, progress: Progress | None
) -> tuple[Plan, Table, Proved, Plan]:
    """The game's plan, a table with its value, what is proved, and the plan of that table."""
    if plan.stop:
        raise InputError("a certificate needs rounds or a budget; leave out stop, or certificate")
    CERTIFICATE.check(path)
    proof, both_sides = _plan_of_the_proof(plan)
    if plan.anytime:
        plan, table = fair_price(plan, part_of(progress, 0, 0.6))
        # At a price that is higher by all the rounding, the game is surely worth less than 0.
        margin = plan.error + PRICE_ERROR + (plan.rounds + 1) * (_slack(proof) + 1) / _UNIT
        upper = rounded_up(plan.price + margin if both_sides else plan.price)
        proof, progress = replace(proof, price=float(upper)), part_of(progress, 0.6, 1)
    solved, weights = _solved(proof, both_sides, progress)
    unit = _common_denominator(solved, weights) if proof.fractions else _UNIT
    rounding = Fraction(_longest(proof) * (_slack(proof) + 1) + 1, unit)
    lower = Fraction(opening_value(solved))
    sides, given_up = _strategies(proof, solved, weights, unit, both_sides)
    if not plan.anytime:
        upper = lower if proof.fractions else rounded_up(lower + rounding)
    if not proof.fractions:
        lower -= rounding + Fraction(given_up)
        if plan.anytime:  # a lower price adds at least as much to the game's worth
            lower = upper + min(lower, Fraction(0))
        lower = max(rounded_down(lower), Fraction(0))
    why = "the learner's side is left out, since it would take over ten minutes to check"
    if plan.error > UNSEEN:
        why = "a game in which experts are dropped gives no upper bound"
    proved = Proved(str(path), lower, upper if both_sides else None, "" if both_sides else why)
    write_certificate(proved, {"game": _statement(plan), "denominator": unit}, sides)
    if plan.anytime:
        return plan, table, proved, plan
    if proof.fractions != plan.fractions:
        return plan, fill_table(plan), proved, plan
    return plan, solved, proved, proof


def _statement(plan: Plan) -> dict[str, Any]:
    kind = "budget" if plan.budget else "anytime" if plan.anytime else "rounds"
    limit = {"budget": plan.out_at - 1} if plan.budget else {"rounds": plan.rounds}
    game = {"name": plan.game, "kind": kind, "experts": plan.experts, "symbols": plan.symbols}
    return game | limit | {"deterministic": plan.deterministic}


def _plan_of_the_proof(plan: Plan) -> tuple[Plan, bool]:
    """The table from which the strategies are read, and whether the learner's is written."""
    whole = replace(plan, keep=True, out_at=plan.out_at if plan.budget else plan.rounds)
    exact = replace(whole, fractions=True)
    states = cost(whole).states
    both_sides = plan.error <= UNSEEN and _checking_seconds(whole) <= _CHECKING_SECONDS
    if plan.fractions and _longest(plan) * _digits_a_round(plan) > min(
        _MOST_DIGITS / states, sys.int_info.default_max_str_digits
    ):
        raise InputError("an exact certificate of this game is too large; leave out fractions")
    if plan.fractions or (not plan.anytime and cost(exact).seconds <= _EXACT_SECONDS):
        whole = exact
    if both_sides:
        require_fit(whole)
        return whole, True
    if _lists_all(whole):
        if not cost(whole).fits or states * 2 * plan.experts > _MOST_NUMBERS:
            raise InputError(
                f"a certificate of this game needs about {states:.2g} rows, which is too many; "
                "use a shorter game or fewer experts"
            )
        return whole, False
    out_at = min(plan.out_at, widest_gap(plan.experts, plan.rounds))
    proof = replace(plan, out_at=out_at, keep=True)
    if cost(proof).bytes > _KEPT_BYTES:
        proof = replace(proof, keep=False, stride=math.isqrt(plan.rounds) + 1)
    require_fit(proof)
    return proof, False


def _lists_all(plan: Plan) -> bool:
    """Whether the adversary may stop nowhere: the claim is exact, or the chances are not known."""
    return plan.budget or plan.deterministic or plan.fractions


def _digits_a_round(plan: Plan) -> float:
    """Roughly what a round adds to the common denominator."""
    return 1.0 if plan.game == "advice" and plan.camps == 2 else plan.experts / 2


def _checking_seconds(plan: Plan) -> float:
    moves, symbols = float(all_moves(plan)), min(plan.symbols, plan.experts)
    if symbols > 2:  # each group is shared out among more camps, and each camp is an outcome
        groups = min(plan.experts, plan.cap(plan.widest) + 1)
        size = -(-plan.experts // groups)
        ways = math.log(math.comb(size + symbols - 1, size)) - math.log(size + 1)
        moves *= symbols / 2 * math.exp(min(groups * ways, 100))
    return moves * _MOVE_SECONDS[plan.game] * max(plan.experts / 5, 1)


def _longest(plan: Plan) -> int:
    """The most rounds in which some state changes."""
    return plan.experts * plan.out_at if plan.budget else plan.rounds


def _slack(plan: Plan) -> int:
    """The units that a round's rounding may cost: of the potentials, the weights and the floats."""
    if plan.fractions:
        return 0
    largest = plan.out_at if plan.budget or plan.deterministic else math.sqrt(plan.rounds)
    floats = 16 * math.ulp(largest * math.log2(2 * plan.experts)) * _UNIT
    return 3 + math.ceil(floats) + (plan.experts if plan.game == "losses" else 0)


def _solved(
    plan: Plan, both_sides: bool, progress: Progress | None
) -> tuple[Table, dict[int, Table]]:
    """The table and, if the learner needs them, each layer's weights."""
    if not (both_sides and plan.game == "losses"):
        return fill_table(plan, progress), {}
    table, cap, weights = blank_table(plan), plan.cap(plan.widest), {}
    layer = np.zeros((layer_states(plan, cap), min(plan.experts, cap + 1)), table.dtype)
    for left in fill_layers(plan, table, all_layers(plan), counter(plan, progress), layer):
        used = layer[: layer_states(plan, plan.cap(left)) - plan.budget]
        weights[left] = used.copy()
        used[:] = 0
    table.flags.writeable = False
    return table, weights


def _common_denominator(table: Table, weights: dict[int, Table]) -> int:
    numbers = [table, *(it.ravel() for it in weights.values())]
    return math.lcm(*{Fraction(it).denominator for part in numbers for it in part})


def _states(plan: Plan, table: Table, left: int) -> tuple[Ints, Ints]:
    """A layer's states in falling order, and the number of each one's groups."""
    count = layer_states(plan, plan.cap(left)) - plan.budget
    states, groups = np.empty((count, plan.experts), np.int64), np.empty(count, np.int64)
    _for(plan, list_states)(table, left, states, groups)
    return states, groups


def _for(plan: Plan, kernel: Any) -> Any:
    """Uncompiled, a kernel computes with Fractions."""
    return kernel.py_func if plan.fractions else kernel


def _strategies(
    plan: Plan, table: Table, weights: dict[int, Table], unit: int, both_sides: bool
) -> tuple[dict[str, list[Text]], float]:
    """Each side's texts, and what the adversary gives up. The two are worked out side by side."""
    pool = ThreadPoolExecutor(1)
    try:
        layers = all_layers(plan) if both_sides else ()
        learner = pool.map(partial(_learner, plan, table, weights, unit), layers)
        adversary, given_up = _adversary(plan, table)
        return {"adversary": adversary, "learner": list(learner)}, given_up
    finally:
        pool.shutdown(cancel_futures=True)


def _learner(plan: Plan, table: Table, weights: dict[int, Table], unit: int, left: int) -> Text:
    """A layer's text. A potential is the value, plus the slack of all the rounds still to come."""
    states, groups = _states(plan, table, left)
    values = table[layer_start(table, left) :][: len(states)]
    numbers = np.column_stack([values, weights[left]]) if weights else values[:, None]
    if plan.fractions:
        rows = np.frompyfunc(int, 1, 1)(numbers[::-1] * unit)
    else:
        rows = np.empty(numbers.shape, np.int64)
        np.multiply(numbers[::-1], unit, out=rows, casting="unsafe")
        rows[:, 0] += _slack(plan) * ((plan.out_at - states).sum(axis=1) if plan.budget else left)
    if plan.anytime and left == plan.rounds:  # the claim is that the game is worth at most 0
        rows[0, 0] = max(rows[0, 0], 0)
    return as_text(rows, 1 + groups if weights else np.ones_like(groups))


def _adversary(plan: Plan, table: Table) -> tuple[list[Text], float]:
    """Its text for each round, the last first, and what it gives up by stopping early."""
    if plan.budget:
        return [_round(plan, table, 0, _states(plan, table, 0)[0])[0]], 0.0
    opening = opening_value(table)
    if plan.stride:
        table.flags.writeable = True
    states, chances = np.zeros((1, plan.experts), np.int64), np.ones(1)
    texts: list[Text] = []
    given_up, room = 0.0, float(_MOST_NUMBERS)
    for left in range(plan.rounds, 0, -1):
        if plan.stride and left % plan.stride == 0:  # solve the next block again from its start
            for _ in fill_layers(plan, table, range(left - plan.stride + 1, left)):
                pass
        if not len(states):
            texts.append(b'""')
            continue
        text, losses, odds = _round(plan, table, left, states)
        texts.append(text)
        numbers_a_row = len(text) / 2 / len(states)
        room -= len(text) / 2
        parents, moves = np.nonzero(odds)
        after = np.sort(states[parents] + losses[parents, moves], axis=1)
        chances = (chances / odds.sum(axis=1))[parents] * odds[parents, moves]
        states, chances = merged(np.minimum(after - after[:, :1], left - 1), chances)
        if plan.fractions:
            continue
        gains = values_of(table, left - 1, states) + plan.price * math.sqrt(plan.rounds - left + 1)
        goes_on = gains > 0
        if not _lists_all(plan):
            goes_on &= chances > _least_chance(chances[goes_on], 3 * room / left / numbers_a_row)
        given_up += float(chances[~goes_on] @ gains[~goes_on])
        states, chances = states[goes_on], chances[goes_on]
    if plan.stride:  # the blocks were written over the top layer
        table[layer_start(table, plan.rounds)] = opening
    return texts[::-1], max(given_up, 0.0)


def _least_chance(chances: Floats, most: float) -> float:
    """The chance that a state must exceed, so that no more than the `most` do."""
    if len(chances) <= max(most, 1):
        return _UNLIKELY
    return max(float(np.sort(chances)[-1 - max(int(most), 1)]), _UNLIKELY)


def _round(plan: Plan, table: Table, left: int, states: Ints) -> tuple[Text, Ints, Ints]:
    """The text of these states, and the losses and the odds of each one's moves."""
    count, n = states.shape
    if plan.game == "advice":
        advice = np.empty_like(states)
        tie = 0 if plan.fractions else 1 / _UNIT
        _for(plan, best_advice)(table, left, states, plan.camps, tie, advice)
        rows, lengths = np.hstack([states, advice]), np.full(count, 2 * n)
        losses = (advice[:, None] != np.arange(plan.camps)[:, None]).astype(np.int64)
        odds = 1 - losses.min(axis=2)  # each symbol that is advised is as likely as the next
    else:
        moves = np.zeros((count, min(n, plan.cap(left) + 1), 1 + n), np.int64)
        _for(plan, best_mixtures)(table, left, states, moves)
        odds, losses = moves[:, :, 0], moves[:, :, 1:]
        odds //= np.gcd.reduce(odds, axis=1, keepdims=True)
        rows = np.hstack([states, moves.reshape(count, -1)])
        lengths = n + (1 + n) * np.count_nonzero(odds, axis=1)
    return as_text(rows.astype(object) if plan.fractions else rows, lengths), losses, odds
