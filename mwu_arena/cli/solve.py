"""`mwu-arena solve`."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.game import GAMES
from ..errors import InputError
from .output import progress_bar, show

if TYPE_CHECKING:
    from ..lab import Solution


class _LossesMoves(NamedTuple):
    weights: list[float]
    mixture: list[tuple[float, list[float]]]  # the chance of each row of losses

    def as_dict(self) -> dict[str, Any]:
        mixture = [{"chance": chance, "losses": row} for chance, row in self.mixture]
        return {"weights": self.weights, "mixture": mixture}

    def lines(self) -> list[str]:
        return [
            f"the learner's weights: {_row(self.weights)}",
            "the adversary's losses:",
            *(f"  {_row(row)}  chance {chance:.6g}" for chance, row in self.mixture),
        ]


class _AdviceMoves(NamedTuple):
    advice: list[int]
    chance_of_1: float
    outcome: int

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()

    def lines(self) -> list[str]:
        return [
            f"advice: {_row(self.advice)}",
            f"the learner predicts 1 with chance {self.chance_of_1:.12g}",
            f"the adversary's outcome: {self.outcome}",
        ]


class _State(NamedTuple):
    totals: list[int]
    rounds_left: int | None
    value: float
    moves: _LossesMoves | _AdviceMoves | None

    def as_dict(self) -> dict[str, Any]:
        state = {"totals": self.totals, "rounds_left": self.rounds_left, "value": self.value}
        return state | self.moves.as_dict() if self.moves else state

    def lines(self, measure: str) -> list[str]:
        left = "" if self.rounds_left is None else f" with {self.rounds_left} rounds left"
        lines = [f"\nat totals {_row(self.totals)}{left}", f"{measure} to come: {self.value:.12g}"]
        return lines + self.moves.lines() if self.moves else lines


def whole_numbers(text: str) -> list[int]:
    return [int(part) for part in text.strip("[]() ").replace(",", " ").split()]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--game", choices=GAMES, default="advice", help="default: advice")
    add("--deterministic", action="store_true", help="in advice: only one-hot announcements")
    add("--experts", type=int, required=True, metavar="N")
    add("--symbols", type=int, metavar="K", help="in advice; default: 2")
    end = parser.add_mutually_exclusive_group(required=True).add_argument
    end("--rounds", type=int, metavar="T", help="a known horizon; the value is the regret")
    end("--budget", type=int, metavar="K", help="some expert loses at most K; the value is loss")
    end("--stop", type=float, metavar="D", help="the chance of stopping before each round")
    add("--anytime", action="store_true", help="with --rounds: the least regret/sqrt(t), t <= T")
    add("--max-gap", type=int, metavar="G", help="with --anytime: drop experts this far behind")
    add("--error", type=float, metavar="E", help="with --stop: the error allowed; default: 1e-7")
    add("--certificate", metavar="FILE.json", help="write the value with its proof, for verify")
    add("--fractions", action="store_true", help="compute in exact arithmetic; for small games")
    state = parser.add_argument_group("the value and both sides' moves at a state").add_argument
    state("--totals", type=whole_numbers, metavar="A,B,...", help="each expert's loss so far")
    state("--left", type=int, metavar="R", help="the rounds left, this one included; default: T")
    state("--advice", type=whole_numbers, metavar="0,1,...", help="default: the adversary's best")


def execute(args: argparse.Namespace) -> None:
    from ..lab import solve

    if args.error is not None and args.stop is None:
        raise InputError("--error belongs to --stop; the other games are solved exactly")
    if args.totals is None and (args.left is not None or args.advice is not None):
        raise InputError("--left and --advice describe a state; give its --totals too")
    if args.advice is not None and args.game == "losses":
        raise InputError("the losses game has no advice; leave out --advice")
    for name in ("totals", "advice"):
        if vars(args)[name] is not None and len(vars(args)[name]) != args.experts:
            raise InputError(f"--{name} needs {args.experts} numbers, one per expert")
    names = ("game", "rounds", "budget", "stop", "deterministic", "fractions", "error", "symbols")
    given = {name: vars(args)[name] for name in (*names, "anytime", "max_gap", "certificate")}
    settings = {name: it for name, it in given.items() if it is not None}
    with progress_bar("solving") as progress:
        solution = solve(args.experts, **settings, progress=progress)
    document, state = solution.as_dict(), None
    if args.totals is not None:
        at = (args.totals, args.rounds if args.left is None else args.left)
        state = _State(*at, solution.value_at(*at), _moves(solution, args, at))
        document["state"] = state.as_dict()
    proved = f"\n{solution.certificate}" if solution.certificate else ""
    show(args, document, lambda: _text(document, state) + proved)


def _moves(
    solution: "Solution", args: argparse.Namespace, at: tuple[list[int], int | None]
) -> _LossesMoves | _AdviceMoves | None:
    """None if the game is over, or has more than two symbols."""
    if at[1] == 0 or (args.symbols or 2) > 2:
        return None
    if args.game == "losses":
        chances, rows = solution.adversary_mixture(*at)
        mixture = list(zip(chances.tolist(), rows.tolist(), strict=True))
        return _LossesMoves(solution.learner_weights(*at).tolist(), mixture)
    advice = args.advice or solution.adversary_advice(*at).tolist()
    chance = solution.learner_chance(*at, advice=advice)
    outcome = solution.adversary_outcome(*at, advice=advice, chance=chance)
    return _AdviceMoves(advice, chance, outcome)


def _text(game: dict[str, Any], state: _State | None) -> str:
    measure = "regret" if game["budget"] is None else "loss"
    overall = "regret/sqrt(t)" if game["anytime"] else measure
    title = f"deterministic {game['game']}" if game["deterministic"] else game["game"]
    end = next(name for name in ("rounds", "budget", "stop") if game[name] is not None)
    value = f"{game['value']:.12g}" + (f" = {game['fraction']}" if game["fraction"] else "")
    if not game["exact"]:
        value = f"at least {value}" if game["anytime"] else f"{value}, within {game['error']:.1e}"
    lines = [
        f"{title}, {game['experts']} experts, {end} {game[end]} ({game['states']} states)",
        f"minimax {overall}: {value}",
    ]
    if state:
        lines += state.lines("regret, less the price of stopping," if game["anytime"] else measure)
    return "\n".join(lines)


def _row(numbers: Sequence[float]) -> str:
    return " ".join(f"{number:.6g}" for number in numbers)
