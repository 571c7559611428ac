"""`mwu-arena list`: the roster, or one player in full."""

import argparse

from .output import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a learner or adversary to explain")


def execute(args: argparse.Namespace) -> None:
    from ..catalogue import ROLES, catalogue, explanation, overview

    players = catalogue(args.name)

    def text() -> str:
        if args.name is None:
            return overview(players)
        return "\n\n".join(
            f"{ROLES[title].__name__} {entry['name']}\n\n{explanation(entry)}"
            for title, entries in players.items()
            for entry in entries
        )

    show(args, players, text, is_result=False)  # programs loop over its keys
