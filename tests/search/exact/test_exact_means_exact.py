"""What `exploit` calls exact survives far longer play, for learners that change late too."""

import math
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import Game, InputError, Learner, exploit, play, solve
from mwu_arena.cli import main
from mwu_arena.envs.policies.learner import PolicyLearner
from mwu_arena.search.exact import searcher
from mwu_arena.search.exact.target import SearchTarget
from mwu_arena.search.exact.traits import drop_false_traits
from mwu_arena.search.script import Script


def gaps(game):
    return game.totals - game.best


class Late(Learner):
    def weigh(self, game):
        return np.exp(-(0.1 if game.round < 1000 else 3.0) * gaps(game))


class Floored(Learner):
    decide = "vote"

    def weigh(self, game):
        return np.maximum(0.5**game.totals, 1e-100)


def declaring(learner, *traits):
    return type(learner.__name__, (learner,), dict.fromkeys(traits, True))


@pytest.mark.parametrize("traits", [(), ("memoryless", "symmetric")])
@pytest.mark.parametrize(("learner", "n", "cause"), [(Late, 2, "round"), (Floored, 5, "totals")])
def test_a_ratio_is_refused_to_a_learner_that_changes_late(learner, n, cause, traits):
    with pytest.raises(InputError, match=f"depends on the {cause}"):
        exploit(declaring(learner, *traits), n, ratio=True, max_gap=4)


class Counts(Learner):
    memoryless = True

    def start(self, game):
        self.played = 0

    def weigh(self, game):
        return (0.5 if self.played < 60_000 else 0.25) ** gaps(game)

    def learn(self, game):
        self.played += 1


@pytest.mark.heavy
def test_the_long_replay_refutes_a_trait_that_passed_its_tests():
    # Weights b**gap have the ratio 1/2 + 1/(1 + b).
    with pytest.raises(InputError, match=r"1\.166666667 .* but .* at round (59999|6000\d)"):
        exploit(Counts, 2, ratio=True, max_gap=2)


def test_a_read_of_the_round_is_not_overruled_by_a_declaration():
    class Blinks(Learner):
        memoryless = True

        def weigh(self, game):
            blind = game.round == 7 and gaps(game).tolist() == [7, 0]
            return [1, 0] if blind else 0.1 ** gaps(game)

    class Plain(Blinks):
        memoryless = False

    found = exploit(Blinks, 2, 12, game="losses", grid=1)
    assert found.exact and "memoryless" not in found.method
    assert found.value == pytest.approx(exploit(Plain, 2, 12, game="losses", grid=1).value)
    assert found.value > 1.5


def test_a_declared_trait_is_tested_at_the_largest_totals_and_named():
    class Hedges(Learner):
        relative = True

        def weigh(self, game):
            return 0.5 ** gaps(game)

    class Tires(Learner):
        relative = True

        def weigh(self, game):
            return 0.5 ** (gaps(game) * (game.best < 95))

    assert "relative as declared" in exploit(Hedges, 2, 6).method
    for rounds, is_false in [(20, False), (100, True)]:
        target = SearchTarget(Game("losses", 2, rounds), Tires(), "binary")
        assert bool(drop_false_traits(target, np.arange(2.0), rounds)) == is_false


def test_fixed_share_forgets_and_so_loses_for_ever_within_a_budget_of_0():
    spec = "fixed-share:eta=1,alpha=0.05,decide=vote"
    found = exploit(spec, 3, budget=0)
    assert (found.value, found.exact) == (math.inf, True) and "unbounded" in str(found)
    match = play(spec, found.adversary, 3, 500 * found.adversary.cycle)
    assert match.best_expert_loss == 0 and match.loss == 500


def test_a_falling_rate_is_not_exact_within_a_budget():
    found = exploit("anytime-hedge:decide=vote", 3, budget=0, seconds=1)
    assert not found.exact and "at least" in str(found)
    # Once the rate 2 sqrt(ln 3 / t) is below ln 2 / gap, two experts outvote the third again.
    losses = np.zeros((1000, 3))
    losses[[0, 20, 60, 120, 200]] = [0, 1, 1]
    match = play("anytime-hedge:decide=vote", Script.of(losses), 3, 1000)
    assert match.best_expert_loss == 0 and match.loss == 5 <= found.value


class Forgives(Learner):
    """It distrusts only those who lost in the latest round in which any did."""

    def start(self, game):
        self.blamed = np.zeros(game.experts)

    def weigh(self, game):
        return 1 - self.blamed

    def learn(self, game):
        self.blamed = game.losses if game.losses.any() else self.blamed


@pytest.mark.heavy
def test_a_cycle_of_the_graph_makes_the_loss_unbounded():
    found = exploit(Forgives, 3, budget=0, game="losses", grid=1)
    assert (found.value, found.exact) == (math.inf, True) and found.states
    short, long = (play(Forgives, found.adversary, 3, it, game="losses") for it in (300, 3000))
    assert long.best_expert_loss == 0 and long.loss > 9 * short.loss > 0


def test_rounds_that_are_counted_in_a_closure_leave_a_budget_unproved():
    played = [0]

    class Remembers(Learner):
        def start(self, game):
            played[0], self.trusted = 0, np.ones(game.experts)

        def weigh(self, game):
            played[0] += 1
            return self.trusted if played[0] < 10_000 else np.array([1, 10])

        def learn(self, game):
            self.trusted = self.trusted * (game.losses == 0)

    class Mirrored(Remembers):
        def weigh(self, game):
            weights = super().weigh(game)
            return weights if played[0] < 10_000 else weights[::-1]

    # Whichever expert the witness punishes, one of the two comes to favour it.
    found = [exploit(it, 2, budget=0, seconds=1) for it in (Remembers, Mirrored)]
    assert not all(it.exact for it in found)


def test_a_policy_is_known_to_read_the_horizon():
    learner = PolicyLearner(lambda seen: [seen[-1], 1 - seen[-1]])  # the share of the time left
    with pytest.raises(InputError, match="number of rounds"):
        exploit(learner, 2, stop=0.5, game="losses")
    test = exploit(learner, 2, 4, game="losses", grid=1, claim=lambda m, n, t: m + 0.9)
    assert (test.broken, test.rounds, test.loss) == (True, 1, test.transcript().loss)


@pytest.mark.heavy
def test_the_figure_of_a_compiled_learner_comes_from_its_plain_methods(monkeypatch):
    class Halves(Learner):
        compiled = True

        def weigh(self, game):
            return 0.5 ** (game.totals - game.best)

    found = exploit(Halves, 2, 12)
    assert found.exact and "compiled as declared" in found.method
    assert found.value == pytest.approx(163 / 90) and not found.player.compiled

    agrees = searcher.WorstCaseSearch.agrees
    monkeypatch.setattr(
        searcher.WorstCaseSearch,
        "agrees",
        lambda it, *at: agrees(it, *at) and not it.target.learner.compiled,
    )
    found = exploit(Halves, 2, 6)
    assert found.exact and "was not used" in found.method and "as declared" not in found.method


@pytest.mark.parametrize(
    "line",
    [
        "exploit hedge:eta=1 --stop 1e-320",
        "exploit hedge:eta=1 --stop 1e-300 --seconds 1e308",
        f"exploit hedge:eta=1 --budget {10**400}",
        f"exploit hedge:eta=1 --ratio --max-gap {10**400}",
        "solve --stop 5e-324 --error 1e308",
        "solve --stop 0.5 --error 1e-320",
        f"solve --budget {10**400}",
    ],
    ids=lambda line: line[:45],
)
def test_a_number_beyond_reach_gets_one_line(line, capsys):
    assert main([*line.split(), "--experts", "2"]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("seconds", [5e-324, 1e308, 10**400], ids=["tiny", "huge", "no float"])
def test_any_positive_time_gives_an_answer(seconds):
    spec = "weighted-majority:eta=0.5"
    assert 0 <= exploit(spec, 2, ratio=True, seconds=seconds).value <= 2
    assert 0 < exploit(spec, 2, budget=1, seconds=seconds).value <= 3
    assert 0 < exploit(spec, 2, stop=0.5, seconds=seconds).value <= 1


def test_solve_refuses_numbers_that_no_float_holds():
    for given_as in (
        {"stop": 10**400},
        {"stop": Fraction(1, 10**400)},
        {"stop": 0.5, "error": 10**400},
    ):
        with pytest.raises(InputError):
            solve(2, **given_as)
    with pytest.raises(InputError):
        solve(10**400, stop=0.5)


# Learners written at random. Each has a rule, which a trigger may swap for a worse one.

RULES = {
    "halves": lambda self, game: 0.5 ** gaps(game),
    "leaders": lambda self, game: gaps(game) == 0,
    "trusted": lambda self, game: self.trusted,
}
TRIGGERS = {
    "never": lambda self, game, at: False,
    "round": lambda self, game, at: game.round >= at,
    "best": lambda self, game, at: game.best >= at,
    "loss": lambda self, game, at: game.loss >= at,
    "gap": lambda self, game, at: gaps(game).max() >= at,
    "counter": lambda self, game, at: self.played >= at,
}
TRAITS = [(), ("relative",), ("memoryless",)]


def written(rule, trigger, at, decide, traits):
    class Written(Learner):
        def start(self, game):
            self.trusted, self.played = np.ones(game.experts), 0

        def weigh(self, game):
            if TRIGGERS[trigger](self, game, at):
                return np.arange(game.experts) == 0
            return RULES[rule](self, game)

        def learn(self, game):
            self.played += trigger == "counter"
            if rule == "trusted":
                self.trusted = self.trusted * (game.losses == 0)
                self.trusted += not self.trusted.any()

    return declaring(Written, *traits)(decide=decide)


PLUG_INS = st.builds(
    written,
    st.sampled_from(list(RULES)),
    st.sampled_from(list(TRIGGERS)),
    st.sampled_from([5, 300, 4000]),
    st.sampled_from(["vote", "sample"]),
    st.sampled_from(TRAITS),
)
BUILT_INS = [
    "halving-restart",
    "follow-the-leader",
    "weighted-majority:eta=0.5",
    "weighted-majority:eta=0.1",
    "weighted-majority:eta=0.5,mistakes_only=true",
    "randomized-weighted-majority:eta=0.5",
    "hedge:eta=1",
]
BUILT_INS_WITH_NO_RATIO = [
    "optimistic-hedge:eta=1",
    "optimistic-hedge:eta=1,decide=vote",
    "binomial-weights:budget=1",
    "regret-matching",
    "ml-poly",
    "adanormalhedge",
]


def match_on(learner, losses):
    """Ties go to symbol 0, so the outcome is always 1."""
    script = Script.of(1 - losses, np.ones(len(losses)))
    return play(learner, script, losses.shape[1], len(losses), keep=["paid"])


def check_budget(learner, n, budget, rounds, seconds):
    """Whether it was exact. No far longer sequence within the budget may cost more."""
    found = exploit(learner, n, budget=budget, seconds=seconds)
    if found.value == math.inf:
        match = play(learner, found.adversary, n, rounds, keep=["paid"])
        assert match.best_expert_loss <= budget and match.paid[-rounds // 4 :].sum() > 0
    elif found.exact:
        replayed = found.transcript()
        assert replayed.loss == found.value and replayed.best_expert_loss <= budget
        coins = np.random.default_rng(0)
        for spared, busy in product((0, n - 1), (1, 0.01)):
            losses = (coins.random((rounds, n)) < busy * 0.7).astype(float)
            losses[:, spared] = 0
            losses[coins.choice(rounds, budget), spared] = 1
            assert match_on(learner, losses).loss <= found.value + 1e-9
        late = np.vstack([np.zeros((rounds, n)), found.losses])
        assert match_on(learner, late).loss <= found.value + 1e-9
    return found.exact


def check_ratio(learner, n, rounds, seconds):
    """Whether it was exact. Exact or not, the last laps of a long match give the value."""
    try:
        found = exploit(learner, n, ratio=True, max_gap=3, seconds=seconds)
    except InputError as refusal:
        assert "--rounds" in str(refusal)
        return False
    lap = len(found.cycle)
    rounds = len(found.prefix) + rounds // lap * lap
    paid = play(learner, found.adversary, n, rounds, keep=["paid"]).paid[-10 * lap :].sum()
    rise = 10 * np.sum(found.cycle, axis=0).min()
    assert paid > 0 if found.value == math.inf else paid / rise == pytest.approx(found.value)
    return found.exact


def check_stop(learner, n, stop, rounds, seconds):
    """Whether it was exact. Its witness gives the value, and no change to that gives more."""
    found = exploit(learner, n, stop=stop, seconds=seconds)

    def expected_regret(losses, match):
        gains = match.paid - np.diff(losses.cumsum(axis=0).min(axis=1), prepend=0)
        return gains @ (1 - stop) ** np.arange(1, len(gains) + 1)

    assert expected_regret(found.losses, found.transcript()) == pytest.approx(found.value)
    coins = np.random.default_rng(0)
    for kept in (0, 1, 2, 4, 8, found.rounds) if found.exact else ():
        losses = np.vstack([found.losses[:kept], coins.integers(2, size=(rounds, n))])
        assert expected_regret(losses, match_on(learner, losses)) <= found.value + 2e-9
    return found.exact


@pytest.mark.parametrize("spec", BUILT_INS)
def test_built_in_results_are_exact_and_survive(spec):
    assert check_budget(spec, 3, 1, 50_000, 5)
    assert check_ratio(spec, 3, 200_000, 5)
    assert check_stop(spec, 3, 0.7, 500, 5)


@pytest.mark.heavy
@pytest.mark.parametrize("spec", BUILT_INS_WITH_NO_RATIO)
def test_other_built_in_budgets_are_exact_and_survive(spec):
    assert check_budget(spec, 3, 0, 50_000, 5)


def survives(learner):
    check_budget(learner, 2, 1, 6000, 0.3)
    check_ratio(learner, 2, 30_000, 0.3)
    check_stop(learner, 2, 0.8, 100, 2)


@pytest.mark.heavy
@settings(max_examples=3)
@given(PLUG_INS)
def test_what_is_exact_for_a_plug_in_survives(learner):
    survives(learner)


@pytest.mark.exhaustive
@settings(max_examples=60)
@given(PLUG_INS)
def test_what_is_exact_for_many_plug_ins_survives(learner):
    survives(learner)


@pytest.mark.exhaustive
@pytest.mark.parametrize("trigger", TRIGGERS)
def test_an_exact_ratio_survives_a_change_after_the_long_replay(trigger):
    learner = written("halves", trigger, 150_000, "sample", ("relative",))
    try:
        found = exploit(learner, 2, ratio=True, max_gap=3, seconds=1)
    except InputError:
        found = None
    exact = bool(found and found.exact)
    assert exact == (trigger == "never") or trigger == "gap"
    if exact:
        assert check_ratio(learner, 2, 500_000, 1)


@pytest.mark.heavy
def test_a_plug_in_whose_graph_closes_is_exact_with_no_traits():
    learner = written("trusted", "never", 0, "vote", ())
    assert check_budget(learner, 3, 1, 2000, 30) and check_stop(learner, 2, 0.8, 100, 30)
    assert exploit(learner, 4, budget=1).value == 1 * 3 + 2  # the tight bound of halving-restart


@pytest.mark.parametrize("eta", ["1/2", "1/5", "1/10"])
@pytest.mark.parametrize(("n", "budget"), [(3, 1), (4, 0)])
def test_a_vote_within_a_budget_agrees_with_a_far_longer_search(eta, n, budget):
    """In fractions, with no ceiling but that no expert loses more than 24 times."""
    weights = [(1 - Fraction(eta)) ** total for total in range(25)]

    @cache
    def to_come(totals):
        most = 0
        for losses in list(product((0, 1), repeat=n))[1:]:
            after = tuple(sorted(a + b for a, b in zip(totals, losses, strict=True)))
            if after[0] <= budget and after[-1] < len(weights):
                lead = sum(weights[a] * (2 * b - 1) for a, b in zip(totals, losses, strict=True))
                most = max(most, (lead >= 0) + to_come(after))
        return most

    found = exploit(f"weighted-majority:eta={eta}", n, budget=budget)
    assert found.exact and found.value == to_come((0,) * n)
