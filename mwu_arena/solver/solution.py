"""`solve`: the minimax value of a game, and optimal play from any state."""

from dataclasses import replace
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..compiled.jit import compiled
from ..core.game import whole_number
from ..core.players import Floats
from ..errors import InputError, names_typos
from ..output.certificates import Proved
from ..output.files import FilePath
from . import optimal_moves as moves
from .anytime import fair_price
from .certificate import solve_and_certify
from .plan import DEFAULT_ERROR, UNSEEN, Plan, make_plan
from .size import Estimate, cost, require_fit
from .sweep import Progress, fill_table
from .table import Ints, Table, opening_value

_QUICK_SECONDS = 0.5  # Too short to notice, so one question may solve every state.
_SPARE_BYTES = 5 * 10**8  # For a table that nobody asked to keep: an eighth of the limit.

_value = compiled(moves.state_value)
_weights = compiled(moves.learner_weights)
_mixture = compiled(moves.adversary_mixture)
_advice = compiled(moves.adversary_advice)
_chance = compiled(moves.learner_chance)
_outcome = compiled(moves.adversary_outcome)


@names_typos
def solve(
    experts: int,
    *,
    game: str = "advice",
    symbols: int = 2,
    rounds: int | None = None,
    budget: int | None = None,
    stop: float | None = None,
    anytime: bool = False,
    max_gap: int | None = None,
    deterministic: bool = False,
    fractions: bool = False,
    keep: bool = False,
    error: float = DEFAULT_ERROR,
    certificate: FilePath | None = None,
    progress: Progress | None = None,
) -> "Solution":
    """Solve `advice`, or `losses` with losses in [0, 1], by backward induction.

    Give exactly one way for the game to end:

    - `rounds`: a known horizon. The value is the minimax regret.
    - `budget`: no horizon, but some expert ends with a total of at most this. The value is the
      learner's minimax total loss.
    - `stop`: the game stops with this probability before every round, the first included. The
      value is the minimax regret, to within `error`.

    With `rounds` and `anytime`, the value is the least c for which some learner has a regret of at
    most c sqrt(t) in every round t. With `max_gap`, experts that far behind are dropped, which
    is quicker and gives a lower bound.

    `certificate` names a JSON file that gets the value with its proof, for `checker.py`.

    `deterministic` limits the learner to one-hot announcements in `advice`. `fractions` computes in
    exact arithmetic, for small games. `keep` holds on to every round's values, for
    `Solution.table`, in place of two rounds'. `progress(done, total)` is called with counts of
    states. A game that needs over about an hour (in fractions, five minutes) or 4 GB is refused.
    """
    plan = make_plan(
        experts,
        game,
        rounds,
        budget,
        stop,
        deterministic,
        fractions,
        keep,
        error,
        symbols,
        anytime,
        max_gap,
    )
    require_fit(plan)
    if certificate is not None:
        return Solution(*solve_and_certify(plan, certificate, progress))
    if plan.anytime:
        return Solution(*fair_price(plan, progress))
    return Solution(plan, fill_table(plan, progress))


@names_typos
def estimate(
    experts: int,
    *,
    game: str = "advice",
    symbols: int = 2,
    rounds: int | None = None,
    budget: int | None = None,
    stop: float | None = None,
    anytime: bool = False,
    max_gap: int | None = None,
    deterministic: bool = False,
    fractions: bool = False,
    keep: bool = False,
    error: float = DEFAULT_ERROR,
) -> Estimate:
    """What `solve` would cost with these arguments. It takes microseconds and compiles nothing."""
    return cost(
        make_plan(
            experts,
            game,
            rounds,
            budget,
            stop,
            deterministic,
            fractions,
            keep,
            error,
            symbols,
            anytime,
            max_gap,
        )
    )


class Solution:
    """A solved game.

    The methods take a state: the experts' whole-number `totals` so far, in any order, and, with a
    known horizon, `rounds_left`, this round included (by default, all of them). A state that the
    solve did not keep, or that play cannot reach, is solved when it is asked for. With a geometric
    horizon, values are within `error` at every state, and moves are best for those values.
    """

    def __init__(
        self, plan: Plan, table: Table, proved: Proved | None = None, held: Plan | None = None
    ) -> None:
        root = opening_value(table)
        self.value = plan.price if plan.anytime else float(root)
        """The minimax regret; with a budget, the minimax loss; or the anytime constant."""
        self.certificate = proved
        """The bounds that the certificate proves, if one was asked for."""
        self.fraction: Fraction | None = Fraction(root) if plan.fractions else None
        """The value in exact arithmetic, if `fractions` was asked for."""
        self.exact = not plan.stop and plan.error <= UNSEEN
        """Whether `value` is the true value, up to float rounding."""
        self.error = 0.0 if self.exact else plan.error
        """A guaranteed bound on the distance to the true value, 0 when `exact`."""
        self.states = cost(plan).states
        """The number of states solved."""
        self._plan = replace(plan, fractions=False)
        self._held = replace(held or plan, fractions=False), table.astype(np.float64, copy=False)
        self._held[1].flags.writeable = False

    def __repr__(self) -> str:
        return f"Solution({', '.join(f'{k}={v!r}' for k, v in self.as_dict().items())})"

    def as_dict(self) -> dict[str, Any]:
        """The game and its value, in types that JSON has."""
        plan = self._plan
        return {
            "value": self.value,
            "exact": self.exact,
            "error": self.error,
            "fraction": None if self.fraction is None else str(self.fraction),
            "game": plan.game,
            "deterministic": plan.deterministic,
            "experts": plan.experts,
            "symbols": plan.symbols,
            "rounds": None if plan.budget or plan.stop else plan.rounds,
            "budget": plan.out_at - 1 if plan.budget else None,
            "stop": plan.stop or None,
            "anytime": plan.anytime,
            "states": self.states,
        } | (self.certificate.as_dict() if self.certificate else {})

    @property
    def table(self) -> Floats:
        """Every reachable state's value in one flat read-only array, for `optimal_moves`.

        With a known horizon, this solves the game again unless `keep` was asked for.
        """
        plan, held = self._plan, self._held[0]
        if not (plan.budget or plan.stop or (held.keep and held.rounds >= plan.rounds)):
            self._hold(replace(plan, keep=True))
        return self._held[1]

    def value_at(self, totals: ArrayLike, rounds_left: int | None = None) -> float:
        """The regret still to come: the learner's further loss less the rise of the best total.

        With a budget, the learner's further loss. In the anytime game, the regret still to come
        less `value` times the root of the round in which the adversary stops.
        """
        return _value(*self._state(totals, rounds_left, None))

    def learner_weights(self, totals: ArrayLike, rounds_left: int | None = None) -> Floats:
        """`losses`: an optimal distribution over the experts."""
        weights = np.empty(self._plan.experts)
        _weights(*self._state(totals, rounds_left, "losses"), weights)
        return weights

    def adversary_mixture(
        self, totals: ArrayLike, rounds_left: int | None = None
    ) -> tuple[Floats, Ints]:
        """`losses`: chances, and the rows of 0/1 losses to draw with them.

        Every expert has the same chance of a loss, so every learner expects exactly the value.
        """
        return _mixture(*self._state(totals, rounds_left, "losses"))

    def adversary_advice(self, totals: ArrayLike, rounds_left: int | None = None) -> Ints:
        """`advice`: an optimal symbol, 0 or 1, for each expert to advise."""
        advice = np.empty(self._plan.experts, np.int64)
        _advice(*self._state(totals, rounds_left, "advice"), advice)
        return advice

    def learner_chance(
        self, totals: ArrayLike, rounds_left: int | None = None, *, advice: ArrayLike
    ) -> float:
        """`advice`: the optimal probability of predicting 1; 0 or 1 in the deterministic game."""
        symbols = self._per_expert("advice", advice, 1)
        return _chance(*self._state(totals, rounds_left, "advice"), symbols)

    def adversary_outcome(
        self, totals: ArrayLike, rounds_left: int | None = None, *, advice: ArrayLike, chance: float
    ) -> int:
        """`advice`: the worst outcome for a learner that predicts 1 with this `chance`."""
        symbols = self._per_expert("advice", advice, 1)
        if not isinstance(chance, Real) or not 0 <= chance <= 1:
            raise InputError(f"chance is a probability from 0 to 1, not {chance!r}")
        return _outcome(*self._state(totals, rounds_left, "advice"), symbols, float(chance))

    def _per_expert(self, name: str, given: ArrayLike, most: int) -> Ints:
        n = self._plan.experts
        problem = InputError(f"{name} must be {n} whole numbers from 0 to {most}, one per expert")
        try:
            values = np.asarray(given, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise problem from None
        if values.shape != (n,) or not np.all(values == values.round().clip(0, most)):
            raise problem
        return values.astype(np.int64)

    def _state(
        self, totals: ArrayLike, rounds_left: int | None, move_in: str | None
    ) -> tuple[Table, Ints, int]:
        """Check a state, and find a table that holds it."""
        plan = self._plan
        if move_in not in (None, plan.game):
            raise InputError(f"that is a move of {move_in}; solve with game={move_in!r}")
        if move_in and plan.symbols > 2:
            raise InputError("moves are given for two symbols; with more, ask for value_at")
        counts = self._per_expert("totals", totals, 10**15)
        if plan.budget and counts.min() >= plan.out_at:
            raise InputError(f"some expert's total must be within the budget of {plan.out_at - 1}")
        if plan.budget or plan.stop:
            if rounds_left is not None:
                raise InputError("this game has no known horizon; leave out rounds_left")
            return self._held[1], counts, 0
        left = plan.rounds if rounds_left is None else rounds_left
        left = whole_number("rounds_left", left, 1 if move_in else 0)
        if plan.anytime and left > plan.rounds:
            raise InputError(f"this game has {plan.rounds} rounds; lower rounds_left")
        spread = min(int(np.ptp(counts)), left)
        held = self._held[0]
        has_layer = left == held.rounds or (held.keep and left < held.rounds)
        if not has_layer or spread > held.cap(left):
            self._hold(self._plan_with(left, spread))
        return self._held[1], counts, left

    def _plan_with(self, left: int, spread: int) -> Plan:
        """The most useful affordable plan with this state: all states, its game's, or its own."""
        rounds = max(left, self._plan.rounds)
        everything = replace(self._plan, rounds=rounds, out_at=rounds, spread=rounds, keep=True)
        if cost(everything).seconds <= _QUICK_SECONDS:
            return everything
        reachable = replace(everything, spread=max(0, spread - (rounds - left)))
        size = cost(reachable)
        if size.fits and size.bytes <= _SPARE_BYTES:
            return reachable
        if self._plan.anytime:  # the price of stopping needs the rounds that came before
            return reachable
        return replace(self._plan, rounds=left, out_at=left, spread=spread, keep=False)

    def _hold(self, plan: Plan) -> None:
        self._held = plan, fill_table(plan)
