"""`exploit` for a learner that may be asked only so often."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..core.game import Game
from ..core.players import Learner
from ..engine.batch import play_repeats
from ..engine.meter import Meter, OutOfCalls, metered, require_affordable
from ..errors import InputError
from ..inspection.profile import Coins, with_coins
from .attack.frugal import judged_within_calls, likeliest_plans, may_be_exhausted
from .attack.judging import most_regret
from .attack.planning import METHODS_FOR_FLAWS
from .attack.target import Target
from .exact.searcher import WorstCaseSearch
from .exact.target import SearchTarget
from .witness import Origin, Replay, Witness, worse_of


def worst_within_calls(
    learner: Learner,
    label: str,
    game: Game,
    grid: int | None,
    signed: bool,
    seconds: float,
    max_calls: int,
    report: Callable[[float], object],
) -> Witness:
    """The worst of `attack`'s likeliest strategies, or of all sequences if the calls cover them."""
    require_affordable(learner, label, [game], max_calls)
    player = metered(learner, meter := Meter(max_calls))
    target = Target(with_coins(player, Coins.OTHER), game, report, 1.0, grid, signed)
    tries_all, exhausted = may_be_exhausted(target), None
    plans = likeliest_plans(target, 0.5 if tries_all else 1.0)
    plan = plans[-1]
    if not target.is_noisy and (found := judged_within_calls(target, plans, [])):
        kept = meter.match_calls(player, game)
        if tries_all:
            with meter.allowing(meter.left - kept), suppress(OutOfCalls):
                on_grid = SearchTarget.on_grid(game, player, grid or 1, signed)
                search = WorstCaseSearch(on_grid, label, grid or 1, signed, None)
                exhausted = search.exhaust(seconds)
        if not (exhausted and exhausted.exact):
            found += judged_within_calls(target, [], METHODS_FOR_FLAWS)
        plan = most_regret(found).plan
    adversary = plan.strategy.adversary()
    try:
        (match,) = play_repeats(game, player, adversary, 0, range(1))
    except OutOfCalls:
        raise InputError(
            f"{label} draws coins, so a match and its double take up to "
            f"{meter.match_calls(player, game)} calls; raise max_calls, or lower rounds"
        ) from None
    regret, loss, best = (it.item() for it in (match.regret, match.loss, match.best_expert_loss))
    played = Replay(regret, loss, best, sampled=match.sampled)
    origin = Origin("those of attack", "the adversary attack")
    worst = worse_of(exhausted, Witness.build(game, label, player, adversary, played, origin))
    meter.lift()
    return replace(worst, calls=meter.calls)
