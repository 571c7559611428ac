"""Learners as policies, and policies as learners."""

import copy

import cloudpickle
import numpy as np
import pytest
from episodes import ACTIONS, Napper, episode, finish, make, make_vec
from roster_tools import sweep

from mwu_arena import CannotPlay, InputError, Learner, PlayerError, exploit, play, run
from mwu_arena.envs import LearnerPolicy, PolicyLearner
from mwu_arena.roster.registry import roster

SIZE = {"experts": 5, "rounds": 40}


class Moody(Learner):
    """Plain Python, with state and coins."""

    uses_coins = True

    def start(self, game):
        self.moods = np.ones(game.experts)

    def weigh(self, game):
        return self.moods

    def learn(self, game):
        self.moods *= 1 - game.losses * self.rng.random() / 2 + game.suffered / 8


def assert_plays_the_engines_match(name, learner, adversary, action, **settings):
    match = play(learner, adversary, game=name.lower(), seed=9, **settings)
    env = make(name, adversary=adversary, action=action, **settings)
    policy = LearnerPolicy(learner, env)
    observation, _ = env.reset(seed=9)
    arena = env.core.arena
    for t in range(settings["rounds"]):
        if name == "Advice":
            assert arena["advice"][:, 0].tolist() == match.advice[t].tolist()
        observation, *_, info = env.step(policy(observation))
        assert (arena["draw"][0], arena["suffered"][0]) == (match.draw[t], match.suffered[t])
        assert arena["announcement"][:, 0].tolist() == match.announcement[t].tolist()
    assert info["loss"] == match.loss
    assert info["best_expert_loss"] == match.best_expert_loss


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("name", ["Advice", "Losses"])
@pytest.mark.parametrize("adversary", ["splitter", "punish-favourite", "random"])
@pytest.mark.parametrize("learner", ["hedge", "weighted-majority:mistakes_only=true", Moody()])
def test_a_learner_as_policy_plays_the_engines_match(learner, adversary, name, action):
    assert_plays_the_engines_match(name, learner, adversary, action, **SIZE)


@pytest.mark.parametrize("name", ["Advice", "Losses"])
@pytest.mark.parametrize("sight", ["state", "draw"])
def test_so_it_does_with_sleepers_and_three_symbols(name, sight):
    settings = SIZE | {"sight": sight, "symbols": 3}
    assert_plays_the_engines_match(name, "hedge", Napper(), "continuous", **settings)


@pytest.mark.heavy
@pytest.mark.parametrize("learner", sorted(roster(Learner)))
def test_so_does_every_built_in_learner(learner):
    played = 0
    # `reset` sets the first advice before uneven first weights can be disclosed.
    for name in ["Losses"] if learner == "perturbed-leader" else ["Advice", "Losses"]:
        for adversary in ("splitter", "punish-favourite", "correlated", "signed"):
            for experts, action in [(2, "discrete"), (2, "continuous"), (4, "continuous")]:
                try:
                    settings = {"experts": experts, "rounds": 25}
                    assert_plays_the_engines_match(name, learner, adversary, action, **settings)
                except CannotPlay:
                    continue
                played += 1
    assert played


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("action", sweep(ACTIONS, ["discrete"]))
def test_a_vector_env_plays_the_engines_repeats(action, mode):
    adversary = Napper() if action == "continuous" else "splitter"
    env = make_vec("Advice", 3, adversary=adversary, action=action, autoreset_mode=mode, **SIZE)
    policy = LearnerPolicy(Moody(), env)
    env.reset(seed=4)
    repeats, results = [0, 1, 0], 0
    for step in range(90):
        if step == 7:
            env.reset(options={"reset_mask": np.array([False, True, False])})
        _, _, ended, _, info = env.step(policy())
        for lane in np.flatnonzero(ended).tolist():
            match = play(Moody(), adversary, seed=4 + lane, repeat=repeats[lane], **SIZE)
            final = info.get("final_info", info)
            assert final["realized_loss"][lane] == match.realized_loss
            assert final["best_expert_loss"][lane] == match.best_expert_loss
            repeats[lane] += 1
            results += 1
    assert results == 6


def test_a_policy_is_copied_with_its_env_and_may_be_asked_twice():
    env = make("Advice", adversary="splitter", **SIZE)
    policy = LearnerPolicy(Moody(), env)
    env.reset(seed=0)
    for _ in range(5):
        assert (policy() == policy()).all()
        env.step(policy())
    twin, twins_policy = copy.deepcopy((env, policy))
    np.testing.assert_equal(finish(env, None, policy), finish(twin, None, twins_policy))


def test_a_policy_that_missed_a_round_says_so():
    env = make("Advice")
    policy = LearnerPolicy("hedge", env)
    for rounds_with_it in (0, 2):
        env.reset()
        for _ in range(rounds_with_it):
            env.step(policy())
        env.step([1, 0])
        with pytest.raises(InputError, match="missed a round"):
            policy()
    with pytest.raises(InputError, match="learner's seat"):
        LearnerPolicy("hedge", make("Adversary"))


@pytest.mark.parametrize("adversary", ["splitter", "random", Napper()])
@pytest.mark.parametrize(("name", "symbols"), [("Advice", 2), ("Advice", 3), ("Losses", 2)])
def test_a_function_meets_the_same_observations_as_a_learner(name, symbols, adversary):
    env = make(name, adversary=adversary, symbols=symbols, **SIZE)
    matrix = np.random.default_rng(0).normal(size=(env.game.options, env.layout.size))
    seen = []

    def policy(observation):
        seen.append(observation)
        return np.float32(matrix @ observation)

    info = episode(env, policy, seed=3)[-1][4]
    match = play(
        PolicyLearner(policy), adversary, game=name.lower(), symbols=symbols, seed=3, **SIZE
    )
    np.testing.assert_array_equal(np.array(seen[40:]), np.array(seen[:40]), strict=True)
    assert match.loss == pytest.approx(info["loss"], abs=1e-12)
    assert match.realized_loss == info["realized_loss"]


def test_a_function_that_returns_a_choice_is_always_wrong_against_two_experts():
    learner = PolicyLearner(lambda observation: int(observation[-1] > 0.5), "switcher")
    learner = cloudpickle.loads(cloudpickle.dumps(learner))
    assert play(learner, "two-experts", 2, 50).loss == 50
    assert (learner.label, learner.memoryless) == ("switcher", False)


@pytest.mark.parametrize("answer", [2, 0.5, [np.nan, 1], [1, 0, 0], "left"])
def test_a_policys_illegal_action_is_named(answer):
    with pytest.raises(PlayerError, match="learner odd, round 1"):
        play(PolicyLearner(lambda _: answer, "odd"), "random", 3, 5)


def follow_the_leaders(observation):
    leaders = observation[-3:-1] == 0
    weights = leaders / leaders.sum()
    return weights if len(observation) == 3 else np.bincount(observation[:2] > 0, weights, 2)


@pytest.mark.parametrize("game", sweep(["advice", "losses"], ["losses"]))
def test_a_policy_gets_the_verdict_and_the_worst_case_of_the_rule_that_it_follows(game):
    learners = {"policy": PolicyLearner(follow_the_leaders), "rule": "follow-the-leader"}
    results = run(learners, "two-experts", game=game, experts=2, rounds=300, repeats=2, workers=1)
    policy, rule = results.verdicts
    assert policy.verdict == rule.verdict != "near-best"
    worst = [exploit(learner, 2, 7, game=game, grid=1) for learner in learners.values()]
    assert worst[0].exact
    assert worst[0].value == worst[1].value


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["Advice", "Losses"])
def test_a_table_with_gaps_is_replayed_to_its_last_row(name, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c,y\n0,1,1,1\n,0,1,0\n1,1,,0\n0,,1,1\n1,0,0,1\n")
    table, size = f"table:path={tmp_path / 't.csv'},outcome=y", {"experts": 3, "rounds": 5}
    assert_plays_the_engines_match(name, "hedge", table, "continuous", **size)
    env = make_vec(name, 3, adversary=table, **size)
    info = episode(env, LearnerPolicy("hedge", env))[-1][4]
    assert info["loss"].tolist() == [play("hedge", table, game=name.lower(), **size).loss] * 3
    with pytest.raises(InputError, match="rounds to at most 5"):
        make(name, adversary=table, experts=3)
