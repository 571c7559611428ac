"""Checks a certificate of mwu-arena in exact arithmetic: python -I -S checker.py FILE.json

In `advice` each expert names a symbol, the learner announces a chance for each symbol, and to miss
the outcome costs 1. In `losses` it announces a chance for each expert, and then the losses are set.
The regret is its expected loss m less the experts' least total m*. Values count in 1/denominator.
"""

import json
import sys
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate, combinations_with_replacement, groupby, product
from math import inf, isqrt
from operator import add, mul, sub
from typing import Any

KINDS = {  # the field that limits each kind of game, and what is measured in it
    "rounds": ("rounds", "regret after {0} rounds"),
    "anytime": ("rounds", "regret/sqrt(t) over the rounds t from 1 to {0}"),
    "budget": ("budget", "loss (while some expert loses at most {0})"),
    "stop": ("rounds", "expected regret (with chance {1} of stopping before each round)"),
    "ratio": ("max_gap", "limit of m/m* (as m grows)"),
}


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def whole(number: Any, low: float = 0, high: float = inf) -> int:
    require(type(number) is int and low <= number <= high, "a number is not whole, or out of range")
    return int(number)


class Game:
    def __init__(self, file: Any) -> None:
        self.file, game, self.kind = file, file["game"], file["game"]["kind"]
        self.in_advice = {"advice": True, "losses": False}[game["name"]]
        self.limit = whole(game[KINDS[self.kind][0]], 1 if self.kind == "anytime" else 0)
        self.n, self.symbols = whole(game["experts"], 1), whole(game["symbols"], 2)
        self.unit, self.start = whole(file["denominator"], 1), (0,) * self.n
        self.one_hot = self.in_advice and game.get("deterministic") is True
        self.stay = 1 - Fraction(game["stop"].strip()) if self.kind == "stop" else Fraction(1)
        self.grid = whole(game.get("grid", 1), 1, 1 if self.in_advice else inf)
        self.low = -self.grid if game.get("signed") is True else 0
        self.levels = range(self.symbols) if self.in_advice else range(self.low, self.grid + 1)
        require(not self.low or self.kind in ("rounds", "anytime"), "these losses are not signed")
        require(self.kind != "stop" or 0 <= self.stay < 1, "stop is not a chance")

    def advance(self, state: Any, losses: Any, cap: float) -> tuple[list[Any], int]:
        """The next state, and the rise of m*. A state is the gaps, or with a budget the totals."""
        require(len(losses) == len(state) == self.n, "a move does not fit the number of experts")
        totals = list(map(add, state, losses))
        rise = 0 if self.kind == "budget" else min(totals)
        return [total - rise if total - rise < cap else cap for total in totals], rise


class Minimax(Game):
    """Backward induction over sorted states. Each side has a text of rows for each round, the last
    round first; with a budget, one text. An anytime adversary stops for a price of c * sqrt(t)."""

    def rounds(self, side: str) -> Any:
        known = self.kind in ("rounds", "anytime", "budget") and (self.low, self.grid) == (0, 1)
        require(known, "only a learner's table can be checked in this game")
        times = range(1 if self.kind == "budget" else self.limit)
        for t, text in zip(reversed(times), self.file[side], strict=True):
            yield t, [list(map(int, row.split())) for row in text.split(",") if row]

    def price(self, c: Fraction, t: int, up: int) -> int:
        return isqrt(int((c * self.unit) ** 2 * t)) + up if self.kind == "anytime" and c else 0

    def worth(self, later: Any, stop: int | None, t: int, state: Any, losses: Any) -> Any:
        """A gap counts up to the rounds left. A move that breaks the budget takes back its loss."""
        cap = self.limit + 1 if self.kind == "budget" else self.limit - t - 1
        gaps, rise = self.advance(state, losses, cap)
        after = tuple(sorted(gaps))
        return -self.unit if after[0] > self.limit else later.get(after, stop) - rise * self.unit

    def advised(self, advice: Any, worth: Any, up: int) -> Any:
        """The learner evens out the best outcomes among the symbols that were advised."""
        if len(set(advice)) == 1:  # it must follow them, or else they are made right, for free
            return self.unit + worth([1] * self.n)
        top = sorted([worth([it != y for it in advice]) for y in set(advice)], reverse=True)
        evened = [(k * (self.unit + up) + it) // (k + 1) for k, it in enumerate(accumulate(top))]
        return max(top[0], self.unit + top[1]) if self.one_hot else max(evened)

    def check_lower(self, claim: Any) -> bool:
        """A row is a state and then the advice, or the odds and the losses of each move. Tied
        experts are shuffled. In a state with no row, the adversary stops."""
        later: Any = {self.start: -self.price(claim, self.limit, 1)}
        for t, rows in self.rounds("adversary"):
            now, stop = dict[Any, int](), -self.price(claim, t + 1, 1)
            for row in rows:
                state, move = tuple(row[: self.n]), row[self.n :]
                worth = partial(self.worth, now if self.kind == "budget" else later, stop, t, state)
                if self.in_advice:
                    require(len(set(move)) <= self.symbols, "the advice has too many symbols")
                    now[state] = self.advised(move, worth, 0)
                    continue
                odds, total, lost = move[:: self.n + 1], 0, dict.fromkeys(state, 0)
                for k, chance in enumerate(odds):
                    losses = move[k * (self.n + 1) + 1 :][: self.n]
                    require(chance >= 0 and set(losses) <= {0, 1}, "bad odds or losses")
                    total += chance * worth(losses)
                    for gap, loss in zip(state, losses, strict=True):
                        lost[gap] += chance * loss * self.unit
                now[state] = (total + min(lost[it] // state.count(it) for it in lost)) // sum(odds)
            later = now
        return bool(later[self.start] >= (0 if self.kind == "anytime" else claim * self.unit))

    def check_upper(self, claim: Fraction) -> bool:
        """Every state has a row, in falling order: a potential that no round may exceed and, in
        `losses`, the learner's weight on each expert of each group of tied ones."""
        later, budget = {self.start: -self.price(claim, self.limit, 0)}, self.kind == "budget"
        levels = self.levels[: self.n] if self.in_advice else self.levels
        for t, rows in self.rounds("learner"):
            gaps = range(self.limit + 1 if budget else min(t, self.limit - t), -1, -1)
            falling = list(combinations_with_replacement(gaps, self.n if budget else self.n - 1))
            states = [x[::-1] for x in falling[1:]] if budget else [(0, *x[::-1]) for x in falling]
            now = {state: row[0] for state, row in zip(states, rows, strict=True)}
            require(min(now.values()) >= -self.price(claim, t, 0), "stopping beats a potential")
            for state, (potential, *weights) in zip(states, rows, strict=True):
                worth = partial(self.worth, now if budget else later, None, t, state)
                sizes = [len(list(tied)) for _, tied in groupby(state)]
                mass = sum(map(mul, weights, sizes))
                require(self.in_advice or (mass > 0 and min(weights) >= 0), "bad weights")
                for move in product(*(combinations_with_replacement(levels, it) for it in sizes)):
                    if self.in_advice:
                        holds = self.advised(sum(move, ()), worth, 1) <= potential
                    else:
                        paid = sum(map(mul, weights, map(sum, move))) * self.unit
                        holds = paid <= (potential - worth(sum(move, ()))) * mass
                    require(holds, "a round exceeds the learner's potential")
            later = now
        return later[self.start] <= (0 if self.kind == "anytime" else claim * self.unit)


class Table(Game):
    """One learner. A row of its table has what it `announces` for each advice, and the `next` row
    for each move: the advice and then the outcome, or the losses in units of 1/grid. If `ranked`,
    the experts are renumbered after each round, the leader first. A node is a row and a state."""

    def play(self, node: Any, move: Any) -> tuple[int, int, Any]:
        """The learner's loss and the rise of m*, in units of 1/(denominator grid), and a node."""
        require(all(whole(it, -inf) in self.levels for it in move), "a move is not in the game")
        row, advice = self.file["table"][whole(node[0])], move[:-1] if self.in_advice else []
        chances = [whole(it) for it in row["announces"][" ".join(map(str, advice))]]
        options = self.symbols if self.in_advice else self.n
        require(len(chances) == options and sum(chances) == self.unit, "chances do not sum to 1")
        losses = [it != move[-1] for it in advice] if self.in_advice else move
        paid = self.unit - chances[move[-1]] if self.in_advice else sum(map(mul, chances, losses))
        cap = self.limit * self.grid + 1 if self.kind == "budget" else inf
        state, rise = self.advance(node[1], losses, cap)
        state = sorted(state) if self.file["ranked"] is True else state
        return paid, rise * self.unit, (row["next"].get(" ".join(map(str, move))), tuple(state))

    def check_lower(self, claim: Any) -> Any:
        """Plays the witness: its prefix, and then any cycle over and over."""
        prefix, cycle = self.file["witness"]["prefix"], self.file["witness"]["cycle"]
        steps: list[Any] = [(0, 0, (0, self.start))]
        for move in prefix + cycle:
            steps.append(self.play(steps[-1][2], move))
        paid, rises, nodes = zip(*steps, strict=True)
        (row, state), (last_row, end), t = nodes[len(prefix)], nodes[-1], len(prefix)
        if cycle:
            require(row == last_row and (state == end or not self.file["ranked"]), "an open cycle")
            near = state == end and max(max(it[1]) for it in nodes) <= self.limit * self.grid
            require(near or self.file["upper"] is None, "the witness leaves the gaps allowed")
            lap = sum(paid[t + 1 :])
            rise = sum(rises[t + 1 :]) + min(map(sub, end, state)) * self.unit  # in the long run
            lasts = any(a == b <= self.limit * self.grid for a, b in zip(state, end, strict=True))
            return lap and {"ratio": not rise or lap >= claim * rise, "budget": lasts}[self.kind]
        value = sum((paid[k] - rises[k]) * self.stay**k for k in range(t + 1)) / self.unit
        if self.kind == "anytime":
            return 0 < t <= self.limit and value >= 0 and value**2 >= (claim * self.grid) ** 2 * t
        fits = {"rounds": t == self.limit, "budget": min(end) <= self.limit * self.grid, "stop": 1}
        return fits[self.kind] and value >= claim * self.grid

    def check_upper(self, claim: Fraction) -> Any:
        """Plays every move: for all the rounds, or until no new node keeps to the budget or gap."""
        moves = list(product(self.levels, repeat=self.n + self.in_advice))
        edges = cache(lambda node: {self.play(node, move) for move in moves})
        allowed, scale = claim * self.unit * self.grid, self.stay.denominator
        most: Any = {(0, self.start): 0}  # the regret with which a node is reached, times scale**t
        if self.kind in ("budget", "ratio"):
            potentials, seen, queue = list(map(whole, self.file["potentials"])), {*most}, [*most]
            for node in queue:
                for paid, rise, after in edges(node):
                    if (min if self.kind == "budget" else max)(after[1]) <= self.limit * self.grid:
                        fall = potentials[node[0]] - potentials[whole(after[0])]
                        excess = paid * claim.denominator - rise * claim.numerator
                        require(excess <= fall, "a round exceeds the fall of the potential")
                        queue += {after} - seen
                        seen.add(after)
            return self.kind == "ratio" or potentials[0] <= allowed * claim.denominator
        for t in range(1, self.limit + 1):
            before, most, weight = most, {}, self.stay.numerator**t
            for node, regret in before.items():
                for paid, rise, after in edges(node):
                    reached = regret * scale + (paid - rise) * weight
                    most[after] = max(reached, most.get(after, reached))
            if self.kind == "anytime" and max(*most.values(), 0) ** 2 > allowed**2 * t:
                return False
        if self.kind == "stop":  # each later round adds at most 1
            allowed -= self.unit * self.grid * self.stay ** (self.limit + 1) / (1 - self.stay)
        return self.kind == "anytime" or max(most.values()) <= allowed * scale**self.limit


def check(file: Any) -> str:
    """The sentence that a certificate proves. Any fault in it raises an exception."""
    game, bounds = Table(file) if "table" in file else Minimax(file), []
    for side, holds in {"lower": game.check_lower, "upper": game.check_upper}.items():
        if (text := file[side]) is not None:
            claim: Any = inf if (side, text) == ("lower", "infinity") else Fraction(text.strip())
            require((claim >= 0 or game.kind != "anytime") and holds(claim), f"`{side}` fails")
            digits = Decimal(claim.numerator) / claim.denominator if claim < inf else "infinity"
            shown = digits if claim == inf or (digits == claim and len(text) > 11) else claim
            bounds.append(f"at least {shown}" if side == "lower" else f"at most {shown}")
    require(bounds, "it claims nothing")
    if game.kind == "ratio" and file["upper"] is not None:
        bounds[-1] += f", if no expert ever falls more than {game.limit} behind"
    losses = f"losses from {game.low // game.grid} to 1 in steps of {Fraction(1, game.grid)}"
    losses = "losses of 0 or 1" if (game.low, game.grid) == (0, 1) else losses
    rules = f"{game.symbols} symbols" if game.in_advice else losses
    setting = f"In the {file['game']['name']} game with {game.n} experts and {rules}"
    who = "the best deterministic learner" if game.one_hot else "the best learner"
    who = f"{file['name']!a}, as a table of its announcements," if "table" in file else who
    measure = KINDS[game.kind][1].format(game.limit, 1 - game.stay)
    return f"{setting}, the worst-case {measure} of {who} is {', and '.join(bounds)}."


def verify(path: str) -> tuple[bool, str]:
    def unique(pairs: Any) -> Any:
        require(len(dict(pairs)) == len(pairs), "a key occurs twice")
        return dict(pairs)

    try:
        with open(path, encoding="utf-8") as stream:
            return True, check(json.load(stream, object_pairs_hook=unique))
    except Exception as fault:  # a missing row or field, or a wrong type, proves nothing either
        return False, f"Not proved: {fault if type(fault) is ValueError else ascii(fault)[:200]}"


if __name__ == "__main__":
    proved, sentence = verify(sys.argv[1]) if len(sys.argv) == 2 else (False, "Name one file.")
    print(sentence)
    sys.exit(0 if proved else 1)
