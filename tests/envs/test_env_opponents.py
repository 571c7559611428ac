"""An environment cannot flatter a policy, and its opponents can change between episodes."""

import pickle

import numpy as np
import pytest
from episodes import episode, finish, make, make_vec
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import InputError, exploit, play
from mwu_arena.envs import BestResponse, LearnerPolicy, PolicyAdversary, PolicyLearner

LEARNERS_ENVS = ["Advice", "Losses"]


def linear_policy(env, seed, mode):
    """A random function of the observation: to a vector, to one choice, or to probabilities."""
    shape = env.unwrapped.game.options, env.observation_space.shape[0]
    matrix = np.random.default_rng(seed).normal(size=shape)

    def policy(observation):
        scores = matrix @ observation
        if mode == "discloses":
            return np.exp(scores) / np.exp(scores).sum()
        return scores.argmax() if mode == "discrete" else scores

    return policy


@pytest.mark.parametrize("name", LEARNERS_ENVS)
@pytest.mark.parametrize("mode", ["continuous", "discrete", "discloses"])
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), experts=st.integers(2, 4), rounds=st.integers(1, 25))
def test_the_regret_in_an_env_is_that_of_play(name, mode, seed, experts, rounds):
    action = "continuous" if mode == "continuous" else "discrete"
    env = make(name, experts=experts, rounds=rounds, action=action)
    policy, rng = linear_policy(env, seed, mode), np.random.default_rng(seed)

    def act(observation):
        answer = policy(observation)
        if mode != "discloses":
            return answer
        env.unwrapped.disclose(answer)
        return rng.choice(len(answer), p=answer)

    match = play(PolicyLearner(policy), "mixed", experts, rounds, game=name.lower(), seed=seed)
    assert episode(env, act, seed)[-1][4]["regret"] == pytest.approx(match.regret, abs=1e-9)


@pytest.mark.heavy
@pytest.mark.parametrize("name", LEARNERS_ENVS)
def test_by_default_hedge_beats_the_naive_policies(name):
    envs = make_vec(name, 400)
    layout, options = envs.layout, envs.game.options

    def trusting(weigh):
        def policy(observations):
            weights = weigh(layout.gaps(observations))
            weights = weights / weights.sum(axis=1, keepdims=True)
            if name == "Losses":
                return weights
            one = (weights * (layout.split(observations)["advice"] > 0)).sum(axis=1)
            return np.stack([1 - one, one], axis=1)

        return policy

    def regret(policy):
        return episode(envs, policy)[-1][4]["regret"].mean()

    tilt = np.linspace(-1e-3, 1e-3, options)
    naive = {
        "constant": lambda _: np.eye(options)[[0] * 400],
        "alternating": lambda seen: np.eye(options)[layout.rounds_left(seen) % 2],
        "uniform": lambda _: np.full((400, options), 1 / options),
        "nearly uniform": lambda _: np.full((400, options), 1 / options) + tilt,
        "nearly uniform, the other way": lambda _: np.full((400, options), 1 / options) - tilt,
        "leader": trusting(lambda gaps: np.eye(8)[gaps.argmin(axis=1)]),
        "leaders": trusting(lambda gaps: 1.0 * (gaps == 0)),
        "loser": trusting(lambda gaps: np.eye(8)[gaps.argmax(axis=1)]),
    }
    hedge = regret(trusting(lambda gaps: np.exp(-np.sqrt(8 * np.log(8) / 200) * gaps)))
    assert hedge <= np.sqrt(200 * np.log(8) / 2)
    assert [label for label, policy in naive.items() if regret(policy) <= hedge] == []


@pytest.mark.heavy
def test_each_episode_draws_its_adversary_by_weight_and_plays_its_match():
    weights = {"two-experts": 3, "punish-favourite": 1}
    envs = make_vec("Losses", 2000, adversary=weights, experts=3, rounds=9)
    first, second = (
        episode(envs, LearnerPolicy("hedge", envs), seed)[-1][4]["regret"] for seed in (0, None)
    )
    one, other = (play("hedge", name, 3, 9, game="losses").regret for name in weights)
    assert set(first) == {one, other} and one != other
    assert np.mean(first == one) == pytest.approx(0.75, abs=0.04)
    assert np.mean((first == one) & (second == one)) == pytest.approx(0.75**2, abs=0.04)


@pytest.mark.heavy
def test_settings_change_from_the_next_episode_and_the_repeats_go_on():
    env = make("Losses", adversary="two-experts", rounds=5)
    policy = LearnerPolicy("hedge", env)
    observation, _ = env.reset(seed=3)
    env.set_wrapper_attr("adversary", "random")
    expected = play("hedge", "two-experts", 8, 5, game="losses")
    assert finish(env, observation, policy)[-1][4]["regret"] == expected.regret
    steps = finish(env, env.reset(options={"rounds": 12})[0], policy)
    expected = play("hedge", "random", 8, 12, game="losses", seed=3, repeat=1)
    assert (len(steps), steps[-1][4]["regret"]) == (12, expected.regret)
    assert pickle.loads(pickle.dumps(env)).unwrapped.rounds == 12


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "sync"])
def test_set_attr_takes_effect_at_the_automatic_reset(mode):
    how = {"vectorization_mode" if mode == "sync" else "autoreset_mode": mode}
    envs = make_vec("Losses", 2, adversary="two-experts", experts=2, rounds=3, **how)
    envs.reset(seed=0)
    envs.set_attr("adversary", "random:error=1")
    envs.set_attr("rounds", 5)
    assert envs.get_attr("rounds") == (5, 5)
    for rounds, best in [(3, 1), (5, 5)]:
        steps = finish(envs, None, lambda _: np.full((2, 2), 0.5))
        assert len(steps) == rounds + (rounds == 5 and mode != "SameStep")
        info = steps[-1][4].get("final_info", steps[-1][4])
        assert (info["best_expert_loss"] == 5).all() == (best == 5)


def test_a_change_that_cannot_be_made_is_refused_and_changes_nothing():
    envs = make_vec("Advice", 2, rounds=4, max_episode_steps=6)
    envs.reset(seed=0)
    for change, cause in [
        (lambda: envs.set_attr("experts", 3), "make a new environment"),
        (lambda: envs.set_attr("adversary", "splitterr"), "splitter"),
        (lambda: envs.set_attr("adversary", ["random", "splitter"]), "dict of their weights"),
        (lambda: envs.set_attr("rounds", 7), "max_episode_steps"),
        (lambda: envs.reset(options={"round": 3}), "rounds"),
        (lambda: envs.reset(options={"rounds": 3, "reset_mask": np.arange(2) > 0}), "reset all"),
        (lambda: make_vec("Advice", 2, max_episode_steps=50), "rounds=50"),
    ]:
        with pytest.raises(InputError, match=cause):
            change()
    assert len(episode(envs, lambda _: np.zeros((2, 2)))) == 4


@pytest.mark.heavy
@pytest.mark.parametrize("name", LEARNERS_ENVS)
def test_best_responses_join_the_opponents_and_the_best_policy_is_kept(name):
    env = make(name, experts=2, rounds=6)
    trainer = BestResponse(env, keep=1, share=1)
    for learner in ("hedge", "follow-the-leader"):
        found = trainer.challenge(learner)
        assert found.value == exploit(learner, 2, 6, game=name.lower()).value
        info = episode(env, LearnerPolicy(learner, env))[-1][4]
        assert info["regret"] == pytest.approx(found.value)
    assert trainer.best == "hedge" and len(trainer.history) == 2


@pytest.mark.heavy
@pytest.mark.parametrize("game", ["advice", "losses"])
@pytest.mark.parametrize("batched", [False, True])
def test_a_policy_plays_as_an_adversary_as_it_does_in_its_env(game, batched):
    env = make("Adversary", learner="hedge", game=game, experts=3, rounds=20)
    matrix = np.random.default_rng(1).normal(
        size=(*env.observation_space.shape, *env.action_space.shape)
    )

    def policy(observation):
        return np.sin(9 * observation @ matrix)

    match = play("hedge", PolicyAdversary(policy, batched=batched), 3, 20, game=game)
    assert episode(env, policy)[-1][4]["regret"] == pytest.approx(match.regret)
