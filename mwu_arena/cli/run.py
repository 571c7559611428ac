"""`mwu-arena run`."""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.game import FEEDBACKS, GAMES, SIGHTS
from .output import DETAILS_HELP, MAX_CALLS_HELP, MEASURE_HELP, progress_bar, show, tell

if TYPE_CHECKING:
    from ..tournament.results.summary import Absence

_SLOW_SECONDS = 2  # a quicker run would gain less from compiling than that costs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A SPEC is name, name:key=value,key=value, file.py:Name or module:Name; `all` takes the "
        "whole roster, which `mwu-arena list` shows."
    )
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE.toml", help="a study; flags replace its settings")
    add("-l", "--learner", dest="learners", action="append", metavar="SPEC", help="repeatable")
    add("-a", "--adversary", dest="adversaries", action="append", metavar="SPEC", help="repeatable")
    add("--game", choices=GAMES, help="default: advice")
    add("--experts", type=int, action="append", metavar="N", help="repeatable; default: 8")
    add("--rounds", type=int, action="append", metavar="T", help="repeatable; default: 10000")
    add("--symbols", type=int, metavar="K", help="default: 2")
    add("--repeats", type=int, metavar="R", help="default: 16")
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--sight", choices=SIGHTS, help="what the adversary sees; default: state")
    add("--feedback", choices=FEEDBACKS, help="what the learner is told; default: full")
    add("--delay", type=int, metavar="D", help="how many rounds late it is told; default: 0")
    add("--measure", dest="measures", action="append", metavar="SPEC", help=MEASURE_HELP)
    add("--max-calls", type=int, metavar="N", help=MAX_CALLS_HELP)
    add("--workers", type=int, metavar="W", help="default: every core")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="for attack's search, or a plug-in's repeat",
    )
    add("--out", metavar="DIR", help="keep the results and a report here, and resume from them")
    add("--witness", type=Path, metavar="FILE.csv|DIR", help="save each verdict's sequence")
    add("--details", action="store_true", help=DETAILS_HELP)
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")


def execute(args: argparse.Namespace) -> int:
    settings = {k: v for k, v in vars(args).items() if k not in ("json", "execute", "stdout")}
    witness, details = settings.pop("witness"), settings.pop("details")
    with progress_bar("playing") as progress, warnings.catch_warnings():
        progress(0, 1)
        from ..tournament.runner import FindingWarning, run
        from .witnesses import check_place, save_witnesses

        warnings.simplefilter("ignore", FindingWarning)  # they are printed in full below
        if witness is not None:
            settings["on_start"] = partial(check_place, witness, args.out)
        start = time.monotonic()
        results = run(**settings, progress=progress, on_failure=partial(_tell_failure, set()))
        slow = time.monotonic() - start > _SLOW_SECONDS
    if args.json:
        show(args, results.as_dict(), str)
        if results.failures or results.broken_bounds:
            from ..tournament.results.wording import findings

            tell("\n".join(findings(results)))
    else:
        show(args, None, results.details if details else results.__repr__)
    if slow and not results.calls and (plain := _plain_players(results)):
        tell(f"hint: `compiled = True` in the class may make {plain} much faster")
    if args.out is not None:
        from ..report import write_report

        tell(f"report: {write_report(results, args.out)}")
    if witness is not None:
        save_witnesses(results, witness)
    return 1 if results.failures else 0


def _plain_players(results: Any) -> str:
    from ..engine.seats import is_compiled

    roles = {"learner": results.study.learners, "adversary": results.study.adversaries}
    players = {label: results.player(role, label) for role in roles for label in roles[role]}
    return " and ".join(k for k, it in players.items() if not (is_compiled(it) or it.batched))


def _tell_failure(printed: set[str], failure: "Absence") -> None:
    """Print each reason and each traceback once."""
    if failure.reason not in printed:
        if failure.traceback and failure.traceback not in printed:
            tell(failure.traceback.rstrip())
        tell(f"failed: {failure.learner} against {failure.adversary}: {failure.reason}")
        printed |= {failure.reason, failure.traceback}
