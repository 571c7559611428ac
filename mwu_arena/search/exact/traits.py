"""Tests the traits that a search would merge on, and says what they make of its evidence."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...compiled.bytecode import is_built_in, mentions, users_code
from ...core.evidence import Doubt, Evidence, Proof
from ...core.game import Game
from ...core.players import Floats, Learner
from ...engine.seats import as_written
from ...errors import InputError, PlayerError
from ...inspection.profile import TRAITS
from .expansion import Expander
from .target import SearchTarget

_HISTORIES = 12  # enough to range from equal experts to far apart, and cheap for plain methods
_BLOCK = 3  # rounds; the fewest in which two can swap while the first stays
_OPEN_ROUNDS = 200  # of a history with no horizon: the far shifts reach what lies beyond
_MOST_ROUNDS = 3000  # of any history, so that plain methods are tested in seconds
_NEAR = 3 * _HISTORIES  # the largest of the small shifts
_FIRST_ROUNDS = 4  # in which most uses of a missing horizon fail


def ignores_horizon(learner: Learner, game: Game) -> bool:
    """Whether a learner can play with no horizon, and no code of a plug-in's asks for it."""
    losses, outcomes = np.zeros((_FIRST_ROUNDS, game.experts, 1)), np.zeros((_FIRST_ROUNDS, 1))

    def play(rounds: int | None) -> None:
        _paid(SearchTarget(replace(game, rounds=rounds), learner, "binary"), losses, outcomes)

    play(game.rounds or _OPEN_ROUNDS)  # so that no other fault is blamed on the horizon
    try:
        play(None)
    except (InputError, PlayerError):
        return False
    held = [type(learner), *(it for one in vars(learner).values() for it in (one, type(one)))]
    code = [it for value in held for it in users_code(value, ("bound", "bounds"))]
    return not mentions(code, {"rounds", "horizon"})


def drop_false_traits(target: SearchTarget, levels: Floats, reach: int) -> str:
    """Test the traits that a plug-in declares, and give a note if one is false."""
    Expander(target, 1)  # which looks up the declared ones
    claimed = target.findings.traits or frozenset()
    if is_built_in(type(target.learner)) or "relative" not in claimed:
        return ""
    passed = shown_traits(target, levels, reach)
    target.findings.note_passed_traits(passed)
    useful = claimed if "memoryless" in claimed else {"relative"}
    false = [it for it in TRAITS if it in useful and it not in passed]
    return f"; its trait {false[0]} is false" if false else ""


def with_inferred_traits(target: SearchTarget, levels: Floats, reach: int) -> SearchTarget | None:
    """A plug-in with all the traits that tests suggest, if they merge more of its states."""
    if is_built_in(type(target.learner)) or target.findings.random:
        return None
    guess = target.assuming(shown_traits(target, levels, reach))
    return guess if Expander(guess, 1).key != Expander(target, 1).key else None


def evidence_of(expander: Expander, closed: bool) -> Evidence:
    """What a graph of these states shows. A built-in learner's traits are theorems."""
    target, promised = expander.target, expander.key.traits
    if is_built_in(type(target.learner)) or target.inferred:
        promised = ()
    if as_written(target.learner) is not target.learner:
        promised += ("compiled",)
    evidence = Evidence(Proof.CLOSED_GRAPH if closed else None, declared_traits=promised)
    inferred = target.inferred and bool(expander.key.traits)
    return evidence.despite(Doubt.INFERRED_TRAITS, inferred).despite(
        Doubt.COINS, target.findings.random
    )


def traits_in_words(evidence: Evidence) -> str:
    """A clause for a result's `method`."""
    if Doubt.INFERRED_TRAITS in evidence.doubts:
        only_doubt = evidence.proof and len(evidence.doubts) == 1
        advice = " (declare those that hold)" if only_doubt else ""
        return f", on {Doubt.INFERRED_TRAITS.value}{advice}"
    if not evidence.declared_traits:
        return ""
    return f", given that it is {' and '.join(evidence.declared_traits)} as declared"


def shown_traits(target: SearchTarget, levels: Floats, reach: int) -> list[str]:
    """Those of TRAITS that no pair of random histories with these losses refutes.

    The totals and the round are also moved on, by up to `reach`.
    """
    game = target.game
    longest = reach if game.rounds or reach <= _MOST_ROUNDS else _OPEN_ROUNDS
    coins, rounds = np.random.default_rng(0), min(longest or _OPEN_ROUNDS, _MOST_ROUNDS)
    # Experts' skills range from equal to far apart, and change half way.
    spread = np.linspace(0, 1, _HISTORIES)
    skills = 0.5 + spread * coins.uniform(-0.5, 0.5, (2, game.experts, _HISTORIES))
    skills[:, :, -1] = np.arange(game.experts) > 0  # the widest gaps that there can be
    wrong = (
        coins.random((rounds, game.experts, _HISTORIES)) < skills[2 * np.arange(rounds) // rounds]
    )
    losses = np.where(wrong, coins.choice(levels[1:], wrong.shape), levels[0])
    symbols = 2 if game.name == "advice" else 1
    outcomes = coins.integers(symbols, size=(rounds, _HISTORIES)).astype(float)
    paid = _paid(target, losses, outcomes)

    def differs(other: Floats, own: Floats = paid) -> bool:
        return not np.allclose(other, own, rtol=0, atol=1e-9)

    def differs_far_on(*names: str) -> bool:
        if reach <= _NEAR:
            return False
        shifts = np.geomspace(_NEAR, reach, _HISTORIES).round()
        try:
            with np.errstate(all="ignore"):
                return differs(_paid(target, losses, outcomes, dict.fromkeys(names, shifts)))
        except PlayerError:
            return True

    near = dict.fromkeys(("totals", "best"), 3 * np.arange(1, _HISTORIES + 1))
    if differs(_paid(target, losses, outcomes, near)) or differs_far_on("totals", "best"):
        return []
    if game.rounds is None and (
        differs_far_on("round") or differs_far_on("round", "totals", "best")
    ):
        return ["relative"]
    # The same gaps at the start of each block, but later and by another path.
    times, lanes = np.arange(rounds)[:, None], np.arange(_HISTORIES)
    for delay in {1, rounds // 2}:
        place = (times - lanes) % _BLOCK
        swappable = (times - place >= 0) & (times - place + _BLOCK <= rounds)
        order = np.where(swappable & (place > 0), times + _BLOCK - 2 * place, times)
        detour = np.roll(np.take_along_axis(losses, order[:, None], 0), delay, axis=0)
        detour[:delay] = levels[-1]
        later = _paid(target, detour, np.roll(outcomes, delay, axis=0))[delay:]
        comparable = place[: len(later)] == 0
        if differs(later[comparable], paid[: len(later)][comparable]):
            return ["relative"]
    orders = np.roll(np.arange(game.experts), 1), coins.permutation(game.experts)
    symmetric = not any(differs(_paid(target, losses[:, order], outcomes)) for order in orders)
    return list(TRAITS if symmetric else TRAITS[:2])


def _paid(
    target: SearchTarget, losses: Floats, outcomes: Floats, start: dict[str, Any] | None = None
) -> Floats:
    """The learner's loss in each round of each history, with some fields set at the `start`."""
    stepper = target.stepper(outcomes.shape[1])
    arena, paid = stepper.arena, np.empty(outcomes.shape)
    arena.reset([0], 0)
    for name, values in (start or {}).items():
        arena[name][:] = values
    program = arena.program()
    for row, outcome, out in zip(losses, outcomes, paid, strict=True):
        stepper.posted.values[:] = abs(row - outcome) if target.game.name == "advice" else row
        stepper.truth.values[:] = outcome
        program.run()
        out[:] = arena["paid"]
    return paid
