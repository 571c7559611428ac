"""`mwu-arena replay`."""

import argparse
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..errors import InDoubt, InputError
from .output import MEASURE_HELP, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A row is a round and a column is an expert. An empty cell is a sleeping expert."
    )
    add = parser.add_argument
    add("source", metavar="FILE", help="CSV or TSV, gzipped or not, Parquet, or a workbook")
    add("--outcome", metavar="COLUMN", help="default: `outcome`; none in a matrix of losses")
    add("--truth", metavar="FILE", help="holds the outcome; joined on --round, or row by row")
    add("--expert", action="append", metavar="PATTERN", help="these are the experts; repeatable")
    add("--round", action="append", metavar="COLUMN", help="key to sort and group by; repeatable")
    add("--together", action="append", metavar="COLUMN", help="parts a round's rows; repeatable")
    add("--by", metavar="COLUMN", help="in a long table, who gave the advice")
    add("--value", metavar="COLUMN", help="in a long table, the advice")
    add("--repeated", choices=("last", "mean"), help="for two answers by one expert in one round")
    add("--abstain", action="append", metavar="SYMBOL", help="this is missing; repeatable")
    add("--no-header", action="store_true", help="the table and the truth have none; count columns")
    add("--block", type=int, default=1, metavar="N", help="weights stay fixed for N rows")
    add("--delay", type=int, default=0, metavar="D", help="outcomes arrive D rounds late")
    add("--ignore", action="append", metavar="COLUMN", help="not an expert; repeatable")
    add("--keep", action="append", metavar="COLUMN", help="an expert, however it looks; repeatable")
    add(
        "--loss",
        choices=("zero-one", "absolute", "square", "given", "gain"),
        help="zero-one for symbols, absolute or square for forecasts, given or gain for a matrix",
    )
    add("-l", "--learner", dest="learners", action="append", metavar="SPEC", help="repeatable")
    add("--gradient", action="store_true", help="learn on the gradient of a forecast's loss")
    add("--scale", type=float, metavar="X", help="the least divisor of the losses; default: 1")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where it is ambiguous")
    add("--measure", dest="measures", action="append", metavar="SPEC", help=MEASURE_HELP)
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--out", type=Path, metavar="FILE.csv", help="write each round's weights and predictions")


def execute(args: argparse.Namespace) -> None:
    from ..data import replay
    from ..output.files import ROUNDS

    for path in map(os.path.expanduser, filter(None, [args.source, args.truth])):
        if args.out and args.out.exists() and os.path.exists(path) and args.out.samefile(path):
            raise InputError(f"--out would overwrite the table {path}; name another file")
    if args.out:
        ROUNDS.check(args.out)
    settings = {
        k: v for k, v in vars(args).items() if k not in ("json", "execute", "stdout", "out")
    }
    try:
        results = replay(**settings, record=args.out is not None)
    except InDoubt as doubt:  # its commands have blanks for the roles, and lack the other flags
        raise InDoubt(_with_other_flags(str(doubt), args)) from None
    if args.out:
        results.write(args.out)
    show(args, results.as_dict(), results.__repr__)


def _with_other_flags(message: str, args: argparse.Namespace) -> str:
    wide, long = "--expert COLUMN --expert COLUMN`", "--round COLUMN --by COLUMN --value COLUMN`"
    rounds = [] if args.by else [_flag("round", it) for it in args.round or ()]
    together = [_flag("together", it) for it in args.together or ()]
    rounds += together if rounds else []
    repeated = [_flag("repeated", args.repeated)] if args.repeated else []
    repeated += together
    flags = {wide: [*_other_flags(args), *rounds], long: [*_other_flags(args), *repeated]}
    return re.sub("|".join(flags), lambda it: " ".join([*flags[it[0]], it[0]]), message)


def _other_flags(args: argparse.Namespace) -> Iterator[str]:
    lists = {"learner": args.learners, "measure": args.measures}
    for name, values in (lists | {"abstain": args.abstain, "ignore": args.ignore}).items():
        yield from (_flag(name, it) for it in values or ())
    defaults = dict.fromkeys(["outcome", "truth", "loss", "decimal", "scale", "out"])
    for name, default in (defaults | {"block": 1, "delay": 0, "seed": 0}).items():
        if (value := vars(args)[name]) != default:
            yield _flag(name, value)
    switches = {"--no-header": args.no_header, "--gradient": args.gradient, "--json": args.json}
    yield from (flag for flag, is_on in switches.items() if is_on)


def _flag(name: str, value: object) -> str:
    text = str(value)
    return shlex.join([f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text])
