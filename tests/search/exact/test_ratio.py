"""The largest limit of m/m*, and its certificate."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from roster_tools import play_rows

from mwu_arena import InputError, Learner, PlayerError, exploit, play, run
from mwu_arena.cli import main

# From Bellman and Ford's method in fractions: the learner, n, the cap on gaps, and the ratio.
KNOWN = [
    ("weighted-majority:eta=0.5", 2, 6, "2"),
    ("weighted-majority:eta=0.5", 3, 3, "2"),
    ("weighted-majority:eta=0.5", 3, 6, "2"),
    ("weighted-majority:eta=0.5", 4, 3, "2"),
    ("weighted-majority:eta=0.5", 4, 6, "2"),
    ("weighted-majority:eta=0.5", 5, 4, "9/4"),
    ("weighted-majority:eta=0.5", 6, 3, "7/3"),
    ("randomized-weighted-majority:eta=0.5", 2, 6, "7/6"),
    ("randomized-weighted-majority:eta=0.5", 3, 3, "37/30"),
    ("randomized-weighted-majority:eta=0.5", 3, 6, "37/30"),
    ("randomized-weighted-majority:eta=0.5", 4, 3, "533/420"),
    ("randomized-weighted-majority:eta=0.5", 4, 6, "533/420"),
    ("randomized-weighted-majority:eta=0.5", 5, 4, "1627/1260"),
    ("randomized-weighted-majority:eta=0.5", 6, 3, "18107/13860"),
    ("weighted-majority:eta=0.1", 3, 3, "3/2"),
    ("weighted-majority:eta=0.1", 3, 6, "3/2"),
    ("follow-the-leader", 2, 6, "3/2"),
    ("follow-the-leader", 3, 3, "11/6"),
    ("follow-the-leader", 3, 6, "11/6"),
    ("follow-the-leader", 4, 3, "25/12"),
    ("follow-the-leader", 4, 6, "25/12"),
    ("follow-the-leader", 5, 4, "137/60"),
    ("follow-the-leader", 6, 3, "49/20"),
    ("weighted-majority:eta=0.5", 3, 7, "2"),
    ("weighted-majority:eta=0.5", 5, 7, "9/4"),
    ("weighted-majority:eta=0.5", 7, 3, "7/3"),
    ("weighted-majority:eta=0.5", 8, 3, "7/3"),
    ("weighted-majority:eta=0.5", 8, 4, "19/8"),
    ("weighted-majority:eta=0.1", 3, 7, "2"),
]


@pytest.mark.parametrize(("spec", "experts", "gap", "fraction"), KNOWN)
def test_known_ratios(spec, experts, gap, fraction):
    found = exploit(spec, experts, ratio=True, max_gap=gap)
    assert (found.fraction, found.exact, found.max_gap) == (Fraction(fraction), True, gap)


@pytest.mark.parametrize("n", [3, 4, 7])
def test_closed_forms(n):
    def ratio(spec):
        return exploit(spec, n, ratio=True, seconds=0.3)

    assert ratio("follow-the-leader").fraction == sum(Fraction(1, k + 1) for k in range(n))
    assert ratio("follow-the-leader:decide=vote").fraction == n.bit_length()
    twin = ratio("randomized-weighted-majority:eta=0.3")
    assert twin.fraction == sum(1 / (n - k * Fraction(3, 10)) for k in range(n))
    assert twin.at_most == pytest.approx(-math.log(0.7) / 0.3)


@pytest.mark.parametrize("n", [3, 4, pytest.param(8, marks=pytest.mark.heavy)])
def test_halving_with_restarts_meets_its_bound(n):
    found = exploit("halving-restart", n, ratio=True)
    assert found.fraction == found.at_most == n.bit_length()


def test_the_cap_widens_until_it_shows_the_lower_bound():
    found = exploit("weighted-majority:eta=0.1", 3, ratio=True, seconds=1)
    assert 2 <= found.value <= found.at_most and found.max_gap >= 7


def test_irrational_weights_give_no_fraction():
    found = exploit("hedge:eta=1", 3, ratio=True, max_gap=3)
    assert found.fraction is None
    assert found.value == pytest.approx(sum(1 / (3 - k * (1 - 1 / math.e)) for k in range(3)))


def test_in_losses_it_tries_halves_unless_told_not_to():
    assert (
        exploit("follow-the-leader", 3, game="losses", ratio=True, max_gap=2, grid=1).value
        == 11 / 6
    )
    assert exploit("follow-the-leader", 2, game="losses", ratio=True, max_gap=2).value == 2


def test_the_certificate_is_a_true_cycle_that_plays_for_any_horizon(tmp_path, capsys):
    spec, path = "weighted-majority:eta=0.5", tmp_path / "cycle.csv"
    line = f"exploit {spec} --experts 5 --ratio --max-gap 4 --json --witness {path}"
    assert main(line.split()) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["fraction"], found["at_most"]) == (
        "9/4",
        pytest.approx(math.log(2) / math.log(4 / 3)),
    )
    prefix, cycle = (np.reshape(found[it], (-1, 5)) for it in ("prefix", "cycle"))
    rise = cycle.sum(axis=0)
    assert (rise == rise[0]).all()
    match = play(spec, f"witness:path={path}", 5, len(prefix) + 40 * len(cycle))
    assert (match.losses == np.vstack([prefix, *[cycle] * 40])).all()
    assert match.paid[len(prefix) :].sum() == 9 / 4 * 40 * rise[0]


class FromTotals(Learner):
    def weigh(self, game):
        return 0.5 ** (game.totals - game.best)


class OwnWeights(Learner):
    def start(self, game):
        self.weights = np.ones(game.experts)

    def weigh(self, game):
        return self.weights

    def learn(self, game):
        self.weights *= 0.5**game.losses


class Restarts(OwnWeights):
    decide = "vote"

    def learn(self, game):
        self.weights *= game.losses == 0
        self.weights += not self.weights.any()


class Declares(FromTotals):
    relative = True


class Rescales(OwnWeights):
    def learn(self, game):
        super().learn(game)
        self.weights /= self.weights.max()


@pytest.mark.parametrize(
    ("twin", "experts", "gap", "fraction", "exact", "grounds"),
    [
        (FromTotals, 3, 3, "37/30", False, "traits that only tests suggest"),
        (Declares, 3, 3, "37/30", True, "relative as declared"),
        pytest.param(Rescales(decide="vote"), 3, 3, "2", True, "states;", marks=pytest.mark.heavy),
        (Restarts, 3, 2, "2", True, "states; potentials hold"),
    ],
)
def test_a_plain_twin_gives_the_same_answer(twin, experts, gap, fraction, exact, grounds):
    found = exploit(twin, experts, ratio=True, max_gap=gap)
    assert (found.fraction, found.exact, found.at_most) == (Fraction(fraction), exact, None)
    assert grounds in found.method


def test_weights_that_underflow_on_the_cycle_give_no_ratio():
    with pytest.raises(PlayerError, match="underflow"):
        exploit(OwnWeights(decide="vote"), 3, ratio=True, max_gap=2, seconds=1)


class Explores(FromTotals):
    def weigh(self, game):
        return super().weigh(game) + 0.01


@pytest.mark.parametrize("learner", ["majority", "halving", Explores])
def test_an_unbounded_ratio_comes_with_its_sequence(learner):
    found = exploit(learner, 3, ratio=True)
    assert (found.value, found.as_dict()["value"]) == (math.inf, None)
    assert found.exact == (learner is not Explores)  # which reads gaps that never come back
    match = play_rows(learner, found.prefix + 500 * found.cycle, "binary", "advice")
    assert match.best_expert_loss <= 1 and match.paid[-100:].sum() > 1


def test_a_slow_learner_is_not_taken_for_one_that_never_learns():
    class Slow(Learner):
        decide = "vote"

        def weigh(self, game):
            return (1 - 1e-7) ** (game.totals - game.best)

    assert exploit(Slow, 3, ratio=True, max_gap=2).value < math.inf


@pytest.mark.heavy
def test_nor_is_one_that_keeps_its_own_slow_weights():
    class Slow(OwnWeights):
        def learn(self, game):
            self.weights *= (1 - 1e-8) ** game.losses

    assert exploit(Slow, 3, budget=0, seconds=0.1).value < math.inf


class Tuned(Learner):
    def weigh(self, game):
        return np.exp((game.best - game.totals) / game.rounds)


@pytest.mark.parametrize(
    ("learner", "fix"),
    [
        ("hedge", "number of rounds; set eta"),
        (Tuned, "number of rounds"),
        ("anytime-hedge", "depends on the round"),
        ("perturbed-leader:eta=1", "coins"),
    ],
)
def test_others_are_told_what_to_fix(learner, fix):
    with pytest.raises(InputError, match=fix):
        exploit(learner, 3, ratio=True)


@pytest.mark.parametrize("experts", [8, 11])
def test_attack_plays_the_cycles_also_of_fewer_experts(experts):
    (verdict,) = run("weighted-majority:eta=0.5", experts=experts).verdicts
    assert verdict.verdict == "exceeds-2x" and verdict.match.ratio >= 2.37
