"""Bandit feedback and delay: what a learner is told, by every route, and the learners for them."""

import math
import sys

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from roster_tools import Fixed, sweep
from scipy.optimize import brentq
from scipy.special import softmax

from mwu_arena import (
    Adversary,
    CannotPlay,
    CheckFailed,
    InputError,
    Learner,
    Online,
    check_learner,
    load,
    play,
    run,
)
from mwu_arena.core.state import FIELDS
from mwu_arena.envs import LearnerPolicy, PolicyLearner

BANDIT = {"game": "losses", "feedback": "bandit"}
N, T = 3, 20


def rows_of(seed, rounds=T, experts=N):
    return np.random.default_rng(seed).integers(9, size=(rounds, experts)) / 8


def play_rows(learner, rows, **settings):
    return play(learner, Fixed(rows, "unit"), *rows.shape[::-1], **{"game": "losses"} | settings)


def exp3(t, estimates, pulls, sums):
    return softmax(-math.sqrt(2 * math.log(N) / (N * 200)) * estimates)


def tsallis(t, estimates, pulls, sums):
    def chances(x):
        return 4 / (2 / math.sqrt(t) * (estimates - x)) ** 2

    least = estimates.min()
    return chances(brentq(lambda x: chances(x).sum() - 1, least - 1e4, least - 0.5, xtol=1e-14))


def ucb(t, estimates, pulls, sums):
    pairs = zip(sums, pulls, strict=True)
    return np.eye(N)[
        np.argmin([s / k - math.sqrt(2 * math.log(t) / k) if k else -9 for s, k in pairs])
    ]


@pytest.mark.heavy
@pytest.mark.parametrize("delay", [0, 4])
@pytest.mark.parametrize(
    ("name", "rule"), [("exp3", exp3), ("exp3-ix", exp3), ("tsallis-inf", tsallis), ("ucb", ucb)]
)
def test_a_bandit_learner_matches_its_formula(name, rule, delay):
    rows = rows_of(0, 200)
    match = play_rows(name, rows, feedback="bandit", delay=delay)
    offset = math.sqrt(2 * math.log(N) / (N * 200)) / 2 * (name == "exp3-ix")
    estimates, pulls, sums = np.zeros((3, N))
    for t in range(200):
        assert match.weights[t] == pytest.approx(rule(t + 1, estimates, pulls, sums), abs=1e-10)
        if t >= delay:
            drawn = match.draw[t - delay]
            loss = rows[t - delay, drawn]
            estimates[drawn] += loss / (match.weights[t - delay, drawn] + offset)
            pulls[drawn] += 1
            sums[drawn] += loss


class Nosy(Learner):
    """Its weights depend on every number that its view gives it."""

    def start(self, game):
        self.seen = 0.0

    def learn(self, game):
        self.seen = self.seen / 2 + sum(np.sum(getattr(game, name, 0) * 1.7) for name in FIELDS)

    def weigh(self, game):
        self.learn(game)
        return 1.1 + np.sin(self.seen * np.arange(game.experts))


def untold_changed(rows, draws, feedback, delay, now):
    """Other losses wherever the learner has not been told them before round `now`."""
    told = np.arange(len(rows))[:, None] < now - delay
    if feedback == "bandit":
        told = told & (np.asarray(draws)[:, None] == np.arange(N))
    return np.where(told, rows, rows < 0.5)


def through_play(rows, **told):
    match = play_rows(Nosy, rows, **told)
    return match.draw, list(match.weights)


def through_online(rows, **told):
    online, draws, seen = Online(Nosy, N, T, game="losses", **told), [], []
    for row in rows:
        draws.append(online.predict())
        seen.append(online.announcement)
        online.update(row)
    return draws, seen


def through_env(rows, copies=None, **told):
    size = {"adversary": Fixed(rows, "unit"), "experts": N, "rounds": T, "action": "discrete"}
    id = "mwu_arena/Losses-v0"
    env = (
        gymnasium.make_vec(id, copies, **size, **told)
        if copies
        else gymnasium.make(id, **size, **told)
    )
    draws = np.random.default_rng(0).integers(N, size=T)
    return draws, [env.reset(seed=0), *(env.step([it] * copies if copies else it) for it in draws)]


def through_vector_env(rows, **told):
    return through_env(rows, 2, **told)


@pytest.mark.heavy
@pytest.mark.parametrize("route", [through_play, through_online, through_env, through_vector_env])
@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    told=st.sampled_from([("bandit", 0), ("bandit", 3), ("full", 1), ("full", 7), ("full", 99)]),
    now=st.integers(0, T - 1),
)
def test_a_loss_that_was_not_told_changes_nothing(route, seed, told, now):
    rows, (feedback, delay) = rows_of(seed), told
    draws, seen = route(rows, feedback=feedback, delay=delay)
    other = untold_changed(rows, draws, feedback, delay, now)
    np.testing.assert_equal(
        route(other, feedback=feedback, delay=delay)[1][: now + 1], seen[: now + 1]
    )


@pytest.mark.parametrize("route", [through_play, through_online, through_env])
def test_a_loss_that_was_told_arrives_on_time(route):
    rows, other = rows_of(0), rows_of(0)
    other[2] = other[2] < 0.5
    seen, changed = (route(it, feedback="bandit", delay=3)[1] for it in (rows, other))
    assert [repr(a) == repr(b) for a, b in zip(seen, changed, strict=True)].index(
        False
    ) == 2 + 3 + 1


@pytest.mark.heavy
def test_check_learner_catches_a_learner_that_goes_round_its_view():
    class Peeks(Learner):
        def weigh(self, game):
            return np.exp(-sys._getframe(1).f_locals["seat"].record["totals"].values[:, 0])

    with pytest.raises(CheckFailed, match="only what it is told"):
        check_learner(Peeks, experts=3)


class ReadsTotals(Learner):
    def weigh(self, game):
        return 0.9**game.totals


FORMS = [type("Form", (ReadsTotals,), {it: True}) for it in ("plain", "compiled", "batched")]


@pytest.mark.parametrize("learner", ["hedge", "ml-poly", "weighted-majority", *FORMS])
def test_a_learner_that_needs_more_is_skipped_with_the_reason(learner):
    with pytest.raises(CannotPlay, match=r"reads game\.(totals|losses).*bandit"):
        play(learner, "random", 3, 5, **BANDIT)


@pytest.mark.heavy
@pytest.mark.parametrize("game", ["advice", "losses"])
@pytest.mark.parametrize(
    "learner",
    sweep(["hedge", "weighted-majority", "fixed-share", *FORMS], ["hedge", "fixed-share"]),
)
def test_with_a_delay_the_weights_are_those_of_so_many_rounds_earlier(learner, game):
    prompt = play(learner, "random", N, 40, game=game)
    for delay in (1, 6, 40, 1000):
        late = play(learner, "random", N, 40, game=game, delay=delay)
        assert (late.weights == prompt.weights[(np.arange(40) - delay).clip(0)]).all()
        assert late.bound is None


@pytest.mark.heavy
def test_a_what_if_knows_the_delay():
    answers = []

    class Asks(Adversary):
        def punish(self, game):
            row = rows_of(1)[game.round]
            answers.extend([game.what_if([row])] if game.round < T - 1 else [])
            return row

    match = play("fixed-share", Asks, N, T, game="losses", delay=2)
    assert np.array(answers) == pytest.approx(match.weights[1:])


@pytest.mark.heavy
@pytest.mark.parametrize(("learner", "feedback"), [("exp3", "bandit"), ("fixed-share", "full")])
@pytest.mark.parametrize("delay", [0, 2])
def test_envs_and_the_online_api_play_the_match_of_play(learner, feedback, delay):
    told, size = {"feedback": feedback, "delay": delay}, {"experts": N, "rounds": T}
    match = play(learner, "punish-favourite", game="losses", **size, **told)
    env = gymnasium.make("mwu_arena/Losses-v0", adversary="punish-favourite", **size, **told)
    policy, (observation, _), rewards = LearnerPolicy(learner, env), env.reset(seed=0), []
    online = Online(learner, game="losses", **size, **told)
    for draw, row in zip(match.draw, match.losses, strict=True):
        observation, reward, _, _, info = env.step(policy(observation))
        rewards.append(reward)
        assert online.predict() == draw
        online.update(row[draw] if feedback == "bandit" else row)
    assert info["regret"] == pytest.approx(match.regret)
    assert -sum(rewards) == pytest.approx(
        match.realized_loss if feedback == "bandit" else match.regret
    )
    assert online.realized_loss == match.realized_loss
    if feedback == "bandit":
        assert isinstance(env.action_space, gymnasium.spaces.Discrete)
        with pytest.raises(InputError, match="every expert's loss"):
            _ = online.regret


@pytest.mark.heavy
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("batched", [False, True])
def test_a_bandit_policy_plays_in_the_arena_as_in_its_env(batched):
    from gymnasium.utils.env_checker import check_env

    def shift_on_loss(seen):
        return (seen[..., :N].argmax(axis=-1) + (seen[..., N] > 0)) % N

    settings = {"feedback": "bandit", "delay": 1, "experts": N, "rounds": T}
    env = gymnasium.make("mwu_arena/Losses-v0", adversary="random", **settings)
    check_env(env.unwrapped, skip_render_check=True)
    observation, _ = env.reset(seed=0)
    for _ in range(T):
        observation, *_, info = env.step(shift_on_loss(observation))
    learner = PolicyLearner(shift_on_loss, batched=batched)
    assert info["regret"] == play(learner, "random", game="losses", **settings).regret


def test_ucb_loses_every_round():
    (match,) = run("ucb", "punish-favourite", experts=8, rounds=1000, **BANDIT).matches
    assert match.loss == 1000 >= 8 * match.best_expert_loss


class AllButTheLightest(Adversary):
    losses, compiled = "binary", True

    def punish(self, game):
        return np.arange(game.experts) != game.weights.argmin()


@pytest.mark.heavy
def test_the_bandit_tournament():
    results = run(feedback="bandit")
    verdicts = {it.learner: it for it in results.verdicts}
    assert (verdicts["ucb"].verdict, verdicts["exp3-ix"].verdict) == ("exceeds-2x", "near-best")
    assert verdicts["exp3"].regret_at_most is None and not results.broken_bounds
    assert results.match("exp3", "random").bound and not results.match("exp3", "splitter").bound
    assert f"B={2 * math.sqrt(8 * 10**4 * math.log(8)):.1f}" in str(results)


@pytest.mark.heavy
def test_the_mean_regrets_are_those_of_an_independent_simulation():
    pool = {"lightest": AllButTheLightest, "misleading": "misleading-majority"}
    results = run(["exp3", "exp3-ix"], pool, repeats=256, **BANDIT)
    for match, expected in zip(results.matches, [571, 314, 559, 342], strict=True):
        low, high = match.intervals["regret"]
        assert abs(match.regret - expected) < high - low


@pytest.mark.heavy
def test_a_folder_keeps_its_feedback(tmp_path):
    settings = {"experts": N, "rounds": 200, "repeats": 1, "out": tmp_path} | BANDIT
    results = run("exp3", "random", delay=2, **settings)
    assert results.verdicts[0].verdict == "near-best"
    assert load(tmp_path).transcript("exp3", "random").loss == pytest.approx(
        results.matches[0].loss
    )
    with pytest.raises(InputError, match="delay=2, not 0"):
        run("exp3", "random", **settings)
    assert (
        run("exp3", "random", experts=N, rounds=87, delay=2, **BANDIT).verdicts[0].verdict
        == "too-short"
    )
