"""What `attack` does before its match: it tries each method, and keeps the worst that it finds."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiled.bytecode import is_built_in
from ...core.evidence import Proof
from ...core.game import Game
from ...core.ladder import allowance, highest_rung, rung
from ...core.players import Adversary, Floats, Learner
from ...engine.batch import play_repeats
from ...engine.seats import has_kernels
from ...errors import CannotPlay
from ...inspection.profile import Coins, CoinsSeen, searching, with_coins
from ...roster.registry import make_adversary
from ...solver.solution import estimate
from .. import script
from ..exact.expansion import SearchTarget
from ..exact.longest_path import ROUND_SECONDS, Goal
from ..exact.ratio import cycles_to_play
from ..exact.searcher import WorstCaseSearch
from . import strategies
from .evaluator import LADDER, REGRET, SEED, StrategyEvaluator
from .patterns import PhaseSearch

# A plan is JSON. It has `phases`, or `posted`, `outcomes` and `cycle`, or a `spec`; the same in
# `words`; and the most `regret` found. After an exhaustive search it has `regret_at_most`, the kind
# of `proof`, and perhaps the `highest_rung`.
Plan = dict[str, Any]
OnProgress = Callable[[int], None]

_EXACT_SECONDS, _SOLVE_SECONDS = 1.0, 0.3  # estimated from the work, not measured
_FEWEST_MATCHES, _MOST_MATCHES = 120, 1500
_PLAIN_ROUNDS, _COMPILED_LOSSES = 2e5, 2e7  # the work that a default budget allows
_NOISY_REPEATS = 4


def adversary_of(plan: Plan) -> Adversary:
    if "phases" in plan:
        return strategies.Phased(strategies.decoded(plan["phases"]), plan["losses"])
    if "posted" in plan:
        return script.Script.of(plan["posted"], plan["outcomes"], plan["cycle"])
    return make_adversary(plan["spec"])


def plan_of(sequence: script.Script, words: str) -> Plan:
    outcomes = None if sequence.outcomes is None else sequence.outcomes.tolist()
    rounds = {"posted": sequence.posted.tolist(), "outcomes": outcomes, "cycle": sequence.cycle}
    return rounds | {"words": words}


def plan_attack(
    learner: Learner, game: Game, on_progress: OnProgress, budget: float = 1.0, exact: bool = True
) -> Plan:
    """The plan that reaches the highest rung, and on it the widest margin."""
    with searching(learner) as stand_in:
        return _plan(stand_in, game, on_progress, budget, exact)


def _plan(
    learner: Learner, game: Game, on_progress: OnProgress, budget: float, exact: bool
) -> Plan:
    exact &= game.tells_all  # the searches of states know no other feedback
    plans, proof = _exhaustively(learner, game, on_progress, budget) if exact else ([], {})
    noisy, slack = False, allowance(game)
    if "highest_rung" not in proof:
        grid = 1 if game.name == "advice" else None
        found, noisy = candidates(learner, game, on_progress, budget, grid, solved=exact)
        plans += found
    standings, judged = {}, _NOISY_REPEATS * (4 if game.is_bandit and has_kernels(learner) else 1)
    for index, plan in enumerate(plans):
        with suppress(CannotPlay):
            repeats = range(1, 1 + (judged if noisy else 1))  # the race had repeat 0
            blocks = play_repeats(game, learner, adversary_of(plan), SEED, repeats, (), on_progress)
            figures = [it.figures for it in blocks]
            best, regret = (
                float(np.mean([it[name] for it in figures]))
                for name in ("best_expert_loss", "regret")
            )
            standings[index] = *rung(best, regret, regret - best, slack), regret
    most = {} if noisy else {"regret": max(regret for *_, regret in standings.values())}
    return plans[max(standings, key=standings.__getitem__)] | proof | most


def candidates(
    learner: Learner,
    game: Game,
    on_progress: OnProgress,
    budget: float,
    grid: int | None,
    signed: bool = False,
    solved: bool = True,
    coins_seen: bool = False,
) -> tuple[list[Plan], bool]:
    """The plans that need no exhaustive search, and whether coins blur their worth."""
    losses = "signed" if signed else "binary" if grid == 1 else "unit"
    try:
        race = StrategyEvaluator(
            with_coins(learner, Coins.OTHER), game, losses, on_progress, coins_seen
        )
    except CannotPlay:
        if losses == "binary" or grid:
            raise
        return candidates(learner, game, on_progress, budget, 1, signed, solved, coins_seen)
    work = _COMPILED_LOSSES / (game.experts + 2) if has_kernels(learner) else _PLAIN_ROUNDS
    matches = min(max(work / game.horizon, _FEWEST_MATCHES), _MOST_MATCHES)
    try:
        best = PhaseSearch(race, grid).run(
            budget * matches * game.horizon / len(race.arena.round.learners)
        )
    except CoinsSeen:
        return candidates(learner, game, on_progress, budget, grid, signed, solved, True)
    chosen = [best[LADDER], best[REGRET]]
    if race.is_noisy:  # the best may have been lucky, and a probe needs no luck
        chosen.append(
            (strategies.Segment(0, strategies.LossPattern(strategies.PROBE, 0, game.experts - 1)),)
        )
    plans: list[Plan] = [
        {"phases": it, "losses": losses, "words": strategies.in_words(it, game.horizon)}
        for it in dict.fromkeys(chosen)
    ]
    if race.best[REGRET] > allowance(game) and game.tells_all and not race.is_noisy:
        for cycle in cycles_to_play(learner, game, budget, on_progress):
            plans.append(plan_of(cycle, script.cycle_in_words(cycle)))
    plans += ({"spec": it, "words": f"as {it} does"} for it in _specs(learner, game, solved))
    return json.loads(json.dumps(plans)), race.is_noisy


def _specs(learner: Learner, game: Game, solved: bool) -> Iterator[str]:
    yield "splitter"
    votes = game.name == "advice" and (learner.deterministic or game.sight == "draw")
    if solved and game.horizon < 10**5:
        size = estimate(game.experts, game=game.name, rounds=game.horizon, deterministic=votes)
        if size.fits and size.seconds <= _SOLVE_SECONDS:
            yield "minimax:decide=vote" if votes else "minimax"


def _exhaustively(
    learner: Learner, game: Game, on_progress: OnProgress, budget: float
) -> tuple[list[Plan], Plan]:
    """The worst sequences of 0/1 losses if they are cheap to find, and what that proves."""
    seconds, slack = budget * _EXACT_SECONDS, allowance(game)
    shows_coins = game.sight == "draw" and (learner.uses_coins or not learner.is_one_hot(game))
    if game.horizon * ROUND_SECONDS > seconds or shows_coins:
        return [], {}
    most_regret: dict[float, float] = {}  # by m*

    def standing(rounds: int, bests: Floats, regrets: Floats) -> Floats:
        pairs = list(zip(bests.tolist(), regrets.tolist(), strict=True))
        for best, regret in pairs:
            most_regret[best] = max(most_regret.get(best, regret), regret)
        rungs = [rung(best, regret, regret - best, slack)[0] for best, regret in pairs]
        return regrets + np.multiply(rungs, 4.0 * game.horizon)

    # A plug-in's traits are claims, and a proof must not rest on them.
    target = SearchTarget(replace(game, sight="state"), learner, "binary")
    target.traits = None if is_built_in(type(learner)) else set()
    searcher = WorstCaseSearch(
        target, learner.label, 1, False, lambda *_: on_progress(game.horizon)
    )
    if not (worst := searcher.exhaust(seconds)) or not worst.exact:
        return [], {}
    found = [worst]
    proof: Plan = {"regret_at_most": worst.value, "proof": Proof.CLOSED_GRAPH.name}
    if worst.value <= slack:
        proof["highest_rung"] = 0
    elif highest := searcher.exhaust(seconds, Goal(game.horizon, standing)):
        found.append(highest)
        if highest.exact:
            proof["highest_rung"] = highest_rung(most_regret, slack)
    covers_all = game.name == "advice"
    return [plan_of(it.script, it.in_words()) for it in found], proof if covers_all else {}
