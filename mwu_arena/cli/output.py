"""How commands print: results on stdout, progress on stderr."""

import argparse
import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .. import __version__
from ..errors import SlowLearnerWarning
from ..output.text import visible

_QUIET_SECONDS = 0.5  # before progress shows, so that a quick job does not flash a bar

MEASURE_HELP = "shifting:switches=S, interval, swap or quantile:share=Q; repeatable"
DETAILS_HELP = "with several sizes, print the tables of each as well"
MAX_CALLS_HELP = "ask each plug-in learner for at most N moves, as for a language model"


def show(
    args: argparse.Namespace, document: Any, text: Callable[[], str], is_result: bool = True
) -> None:
    """Print strict JSON with `--json`, and otherwise text. A result's JSON names the version."""
    if args.json:
        version = {"version": __version__} if is_result else {}
        shown = json.dumps(document | version, allow_nan=False)
    else:
        shown = visible(text())
    print(shown, file=args.stdout, flush=True)


def tell(text: str) -> None:
    """Print a message beside the result."""
    print(visible(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    """A function to call with (done, total). A log file gets a line per tenth, not a bar."""
    start, tenths = time.monotonic(), -1
    bar: Any = None

    def report(done: float, total: float) -> None:
        nonlocal bar, tenths
        share = done / total if total else 1.0
        if not sys.stderr.isatty():
            if int(10 * share) > tenths and time.monotonic() - start > _QUIET_SECONDS:
                tenths = int(10 * share)
                print(f"{title}: {share:.0%}", file=sys.stderr, flush=True)
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True)
            bar.add_task(title, total=1.0)
            bar.start()
        bar.update(bar.task_ids[0], completed=share)

    show_warning = warnings.showwarning

    def show_plainly(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        if category is SlowLearnerWarning:
            tell(f"note: {message}")
        else:
            show_warning(message, category, *place, **more)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SlowLearnerWarning)
            warnings.showwarning = show_plainly
            yield report
    finally:
        if bar is not None:
            bar.stop()
