"""`mwu-arena verify`."""

import argparse

from ..checker import verify
from .output import show


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="FILE.json", help="from solve or exploit")


def execute(args: argparse.Namespace) -> int:
    with open(args.certificate, "rb"):  # a file that is not there is bad input, not a false claim
        holds, sentence = verify(args.certificate)
    show(args, {"holds": holds, "sentence": sentence}, lambda: sentence)
    return 0 if holds else 1
