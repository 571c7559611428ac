"""Results built from given figures, so that the report's tests play nothing."""

from itertools import product

from mwu_arena.tournament import Match, Results
from mwu_arena.tournament.results.summary import Absence
from mwu_arena.tournament.study import Study
from mwu_arena.tournament.tally import checkpoints

AWKWARD = ["<script>alert(1)</script>", "=1+1", "a_b$", "_$x^$", "$\\alpha$", "long-" * 40]


def match(learner, adversary, best, loss, n=16, rounds=1000, repeats=4, **more):
    """A match whose regret grows evenly, with intervals of 1 on each side."""
    played = checkpoints(rounds)
    curve = [(loss - best) * it / rounds for it in played]
    band = [(it - 1, it + 1) if repeats > 1 else None for it in curve]
    weights = [[(expert, 1 / n) for expert in range(min(n, 8))]] * len(played)
    more = {"bound": loss + 10, "intervals": {"regret": band[-1]}} | more
    more |= {"checkpoints": played, "curve": curve, "band": band, "weights": weights}
    return Match(learner, adversary, n, rounds, repeats, loss, loss, best, loss - best, **more)


def results_of(matches, absent=()):
    learners, adversaries, experts, rounds = (
        list(dict.fromkeys(getattr(it, name) for it in [*matches, *absent]))
        for name in ("learner", "adversary", "experts", "rounds")
    )
    repeats = matches[0].repeats if matches else 4
    study = Study(learners, adversaries, "advice", experts, rounds, 3, repeats, 0, "state")
    return Results(study, list(matches), list(absent), None)


def crowd(learners, adversaries):
    """Many learners on the same spots, and many more close together."""
    spots = [(500, 1000), (0, 1000), *((480 - 9 * i, 510 + i) for i in range(13))]
    pairs = product(enumerate(learners), enumerate(adversaries))
    return results_of(
        [match(a, b, *(spots[i % 15] if j == 0 else (30 * j, 29 * j))) for (i, a), (j, b) in pairs]
    )


def troubled():
    return results_of(
        [match("a", "x", 0, 50, bound=40, bound_broken=3), match("b", "x", 300, 200)],
        [
            Absence("a", "y", 16, 1000, "skipped", "it cannot play"),
            Absence("b", "y", 16, 1000, "failed", "<script>boom"),
        ],
    )


def huge():
    """The widest figures: in ticks, notes and experts' numbers."""
    size = {"n": 10**6, "rounds": 10**6, "bound_broken": 1}
    results = results_of([match(it, "x", 900_000, 1000, **size) for it in "abc"])
    for it in results.matches:
        it.weights[:] = [[(999_990 + expert, 0.1) for expert in range(8)]] * len(it.weights)
    results.minimax = {(10**6, 10**6): 123_456}
    return results


CASES = {
    "four": crowd(list("abcd"), ["two-experts", "random"]),
    "thirty": crowd(
        [f"randomized-weighted-majority:eta=0.{i}" for i in range(30)],
        [f"misleading-majority:share=0.{i}" for i in range(15)],
    ),
    "awkward": crowd(AWKWARD, AWKWARD),
    "most": crowd(
        [f"{'W8=o'[i % 4] * 90}{i}" for i in range(48)],
        [f"{'o=8W'[i % 4] * 90}{i}" for i in range(20)],
    ),
    "scattered": results_of(
        [match(f"l{i}", "x", 400 + 16 * (i % 7), 700 + 30 * (i // 7)) for i in range(48)]
    ),
    "huge": huge(),
    "tiny": results_of([match("a", "x", 0, 0, n=1, rounds=1, repeats=1)]),
    "troubled": troubled(),
}
