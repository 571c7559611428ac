"""`mwu-arena solve`."""

import argparse
from typing import TYPE_CHECKING, Any

from ..core.game import GAMES
from ..errors import InputError
from .output import progress_bar, show

if TYPE_CHECKING:
    from ..lab import Solution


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
    add("--error", type=float, metavar="E", help="with --stop: the error allowed; default: 1e-7")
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
    settings = {name: vars(args)[name] for name in names if vars(args)[name] is not None}
    with progress_bar("solving") as progress:
        solution = solve(args.experts, **settings, progress=progress)
    document = solution.as_dict()
    if args.totals is not None:
        document["state"] = _state(solution, args)
    show(args, document, lambda: _text(document))


def _state(solution: "Solution", args: argparse.Namespace) -> dict[str, Any]:
    at = (args.totals, args.rounds if args.left is None else args.left)
    state = {"totals": at[0], "rounds_left": at[1], "value": solution.value_at(*at)}
    if at[1] == 0 or (args.symbols or 2) > 2:
        return state
    if args.game == "losses":
        chances, rows = solution.adversary_mixture(*at)
        mixture = zip(chances.tolist(), rows.tolist(), strict=True)
        return state | {
            "weights": solution.learner_weights(*at).tolist(),
            "mixture": [{"chance": chance, "losses": row} for chance, row in mixture],
        }
    advice = args.advice or solution.adversary_advice(*at).tolist()
    chance = solution.learner_chance(*at, advice=advice)
    outcome = solution.adversary_outcome(*at, advice=advice, chance=chance)
    return state | {"advice": advice, "chance_of_1": chance, "outcome": outcome}


def _text(game: dict[str, Any]) -> str:
    measure = "regret" if game["budget"] is None else "loss"
    end = next(name for name in ("rounds", "budget", "stop") if game[name] is not None)
    value = f"{game['value']:.12g}" + (f" = {game['fraction']}" if game["fraction"] else "")
    lines = [
        f"{'deterministic ' * game['deterministic']}{game['game']}, {game['experts']} experts, "
        f"{end} {game[end]} ({game['states']} states)",
        f"minimax {measure}: {value}" + ("" if game["exact"] else f", within {game['error']:.1e}"),
    ]
    state = game.get("state", {})
    if state:
        left = "" if state["rounds_left"] is None else f" with {state['rounds_left']} rounds left"
        lines.append(f"\nat totals {_row(state['totals'])}{left}")
        lines.append(f"{measure} to come: {state['value']:.12g}")
    if "weights" in state:
        lines.append(f"the learner's weights: {_row(state['weights'])}")
        lines.append("the adversary's losses:")
        lines += [f"  {_row(it['losses'])}  chance {it['chance']:.6g}" for it in state["mixture"]]
    if "advice" in state:
        lines.append(f"advice: {_row(state['advice'])}")
        lines.append(f"the learner predicts 1 with chance {state['chance_of_1']:.12g}")
        lines.append(f"the adversary's outcome: {state['outcome']}")
    return "\n".join(lines)


def _row(numbers: list[float]) -> str:
    return " ".join(f"{number:.6g}" for number in numbers)
