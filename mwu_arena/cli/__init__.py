"""The command line. Each command is a module with `add_arguments(parser)` and `execute(args)`.

Start with `main` here, and then `run`. `output` prints results, and `witnesses` saves sequences.
The modules import the library inside `execute`, so that `--help` is instant.
"""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from types import FrameType
from typing import NoReturn

from .. import __version__
from ..errors import InputError, PlayerError, unknown
from .output import tell

COMMANDS = {
    "run": "play a tournament and give each learner a verdict",
    "replay": "play learners against a table of real advice, forecasts or losses",
    "solve": "compute the minimax value of a game",
    "exploit": "find a learner's worst case",
    "verify": "check a certificate in exact arithmetic",
    "report": "write the HTML report of a stored tournament",
    "list": "show the learners and adversaries, or explain one",
}
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _parse(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="mwu-arena", description="Prediction with expert advice.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        if name in words[:1]:
            module = import_module(f".{name}", __name__)
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON document")
            command.set_defaults(execute=module.execute)
    if words and not words[0].startswith("-") and words[0] not in COMMANDS:
        raise unknown("command", words[0], COMMANDS)
    return parser.parse_args(words or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 0 when done, 1 if a player or a proof fails, 2 on bad input and 130 on Ctrl-C."""
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        # Commands print to `args.stdout`; whatever a plug-in prints must not mix with it.
        args.stdout = sys.stdout
        with redirect_stdout(sys.stderr):
            return int(args.execute(args) or 0)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        return _fail(error, 2)
    except PlayerError as error:
        sys.stderr.write(error.own_traceback())
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def script() -> NoReturn:
    """`main` as a program. After Ctrl-C it does not wait for a thread that is still compiling."""
    # The results get a descriptor of their own, which no plug-in's child process inherits.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    status = main()
    if status == 130:
        os._exit(status)
    gc.freeze()  # spares Python a last collection over all that Numba loaded
    sys.exit(status)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, except in the compiler or an import, which it can crash."""
    while frame:
        if frame.f_globals.get("__name__", "").startswith(("numba.", "llvmlite.", "importlib.")):
            os.write(2, _SHOW_CURSOR * os.isatty(2) + b"mwu-arena: interrupted\n")
            os._exit(130)
        frame = frame.f_back
    raise KeyboardInterrupt


def _fail(cause: object, status: int) -> int:
    tell(f"mwu-arena: {' '.join(str(cause).splitlines())}")
    return status
