"""Where `run --witness` saves each verdict's sequence."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from ..engine.measures import MAX_LOGGED
from ..errors import InputError
from ..output.files import WITNESS
from ..search.script import Script
from ..search.witness import Witness
from ..tournament import Results, Verdict
from ..tournament.study import Pairing
from .output import tell

Subject = tuple[str, int, int]  # of a verdict: the learner, n and T


def _paths(place: Path, about: Iterable[Pairing | Verdict]) -> dict[Subject, Path]:
    """A lone verdict's goes to a file that ends in .csv, and otherwise each goes into a folder."""
    subjects = dict.fromkeys((it.learner, it.experts, it.rounds) for it in about)
    if len(subjects) == 1 and place.suffix == ".csv":
        return dict.fromkeys(subjects, place)
    paths = {}
    for number, (learner, n, rounds) in enumerate(subjects, 1):
        name = re.sub(r"[^\w.=-]+", "_", learner)[-80:]
        paths[learner, n, rounds] = place / f"{number}-{name}-n{n}-T{rounds}.csv"
    return paths


def check_place(place: Path, out: str | None, matches: list[Pairing]) -> None:
    """Refuse, before the run, what could not be saved after it."""
    if out is not None:
        from ..report.page import LATEX, PAGE, TABLE
        from ..tournament.store.folder import DATABASE

        if place.resolve() in (Path(out, it).resolve() for it in (LATEX, PAGE, TABLE, DATABASE)):
            raise InputError(f"--out writes {place} too; give --witness another name")
    for (_, n, rounds), path in _paths(place, matches).items():
        if 2 * n * rounds > MAX_LOGGED:  # a loss and a flag for each expert
            raise InputError(
                f"a witness of {n} experts and {rounds} rounds is too large for memory; "
                "use fewer rounds, or leave out --witness"
            )
        if path == place or place.is_dir():
            WITNESS.check(path)
            continue
        nearest = next(it for it in path.absolute().parents if os.path.lexists(it))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            raise InputError(
                f"cannot make the folder {place} for the witnesses, as {nearest} is no folder "
                "that you may write in; give --witness another name"
            )


def saved_spec(witness: Witness, path: Path) -> str:
    """The adversary that plays a saved witness."""
    setting = f",loss_range={witness.loss_range}" if witness.game == "losses" else ""
    return f"witness:path={path}{setting}"


def replay_command(witness: Witness, adversary: str) -> str:
    """The command that plays repeat 0 of a witness's own game against an adversary."""
    flags = [f"--{name}={it}" for name, it in witness.settings.items() if name != "repeat"]
    players = ["-l", witness.learner, "-a", adversary]
    return shlex.join(["mwu-arena", "run", *players, *flags, "--repeats=1"])


def save_witnesses(results: Results, place: Path) -> None:
    verdicts = [verdict for verdict in results.verdicts if verdict.witness]
    for verdict, path in zip(verdicts, _paths(place, verdicts).values(), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        witness = results.witness(verdict.learner, experts=verdict.experts, rounds=verdict.rounds)
        witness.save(path)
        is_enough = isinstance(witness.adversary, Script)  # see `Results.witness`
        adversary = saved_spec(witness, path) if is_enough else str(verdict.witness)
        tell(f"witness: {path}")
        tell(f"  regret {witness.value:.12g} again with: {replay_command(witness, adversary)}")
