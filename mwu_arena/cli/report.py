"""`mwu-arena report`."""

import argparse

from .output import DETAILS_HELP, show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="a folder that `mwu-arena run --out` wrote")
    add("--study", type=int, metavar="NUMBER", help="in a folder of several; default: the last run")
    add("--experts", type=int, metavar="N", help="the n to plot in a sweep; default: the largest")
    add("--rounds", type=int, metavar="T", help="the T to plot in a sweep; default: the largest")
    add("--details", action="store_true", help=DETAILS_HELP)


def execute(args: argparse.Namespace) -> None:
    from ..report import write_report
    from ..tournament import load

    results = load(args.folder, args.study)
    page = write_report(results, args.folder, experts=args.experts, rounds=args.rounds)
    document = results.as_dict() | {"report": str(page)}
    document["other_studies"] = {
        number: it.study.as_dict() for number, it in results.others.items()
    }
    text = results.details if args.details else results.__repr__
    show(args, document, lambda: f"{text()}\n\nreport: {page}")
