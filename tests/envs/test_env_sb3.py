"""Stable-Baselines3 on the environments, and its models in the arena."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from episodes import ACTIONS, NAMES, episode, make, scripted

from mwu_arena import Adversary, CannotPlay, InputError, exploit, play, run
from mwu_arena.envs import PolicyLearner
from mwu_arena.roster.registry import roster

pytestmark = pytest.mark.heavy
SIZE = {"experts": 2, "rounds": 20}


@pytest.fixture(scope="module")
def sb3():
    import stable_baselines3.common.env_checker
    import torch

    torch.set_num_threads(1)
    return stable_baselines3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("action", ACTIONS)
def test_check_env_is_silent(sb3, action):
    envs = [make("Adversary", action=action, game=game) for game in ("advice", "losses")]
    for adversary in set(roster(Adversary)) - {"table", "witness"}:
        for name in ("Advice", "Losses"):
            try:
                envs.append(make(name, adversary=adversary, action=action, **SIZE))
            except CannotPlay:
                continue
    assert len(envs) > 20
    for env in envs:
        sb3.common.env_checker.check_env(env)


@pytest.mark.parametrize("name", NAMES)
def test_the_adapter_equals_subprocesses_under_spawn(sb3, name):
    from mwu_arena.envs.sb3 import SB3VecEnv

    id = f"mwu_arena:mwu_arena/{name}-v0"
    build = partial(gymnasium.make, id, rounds=3)
    theirs = sb3.common.vec_env.SubprocVecEnv([build] * 2, start_method="spawn")
    ours = SB3VecEnv(id, 2, rounds=3)
    try:
        assert ours.seed(4) == theirs.seed(4)
        np.testing.assert_equal(ours.reset(), theirs.reset())
        for actions in scripted(ours.env, 8):
            observations, rewards, ended, infos = theirs.step(actions)
            expected = (observations, rewards.astype(np.float32), ended, list(infos))
            np.testing.assert_equal(ours.step(actions), expected)
    finally:
        theirs.close()


def trained(sb3, algorithm, name, action):
    from mwu_arena.envs.sb3 import SB3VecEnv

    env = SB3VecEnv(f"mwu_arena/{name}-v0", 4, action=action, **SIZE)
    settings = {"n_steps": 32} if algorithm == "PPO" else {"buffer_size": 500}
    return getattr(sb3, algorithm)("MlpPolicy", env, seed=0, **settings).learn(128)


@pytest.mark.parametrize("name", ["Advice", "Losses"])
@pytest.mark.parametrize("algorithm", ["PPO", "SAC"])
def test_a_box_model_plays_in_the_arena_as_in_the_env(sb3, algorithm, name):
    model = trained(sb3, algorithm, name, "continuous")
    env = make(name, adversary="random", **SIZE)
    info = episode(env, lambda seen: model.predict(seen, deterministic=True)[0])[-1][4]
    match = play(PolicyLearner(model), "random", game=name.lower(), **SIZE)
    assert match.loss == pytest.approx(info["loss"], abs=1e-12)
    with pytest.raises(CannotPlay, match="trained on"):
        play(PolicyLearner(model), "random", 7, 5)


def test_a_categorical_model_announces_the_distribution_that_it_samples(sb3):
    import torch

    model = trained(sb3, "PPO", "Advice", "discrete")
    with torch.no_grad():
        model.policy.action_net.bias[0] += 1
    first, _ = make("Advice", adversary="two-experts", **SIZE).reset()
    samples = model.predict(np.tile(first, (20_000, 1)))[0]
    match = play(PolicyLearner(model), "two-experts", **SIZE)
    assert match.announcement[0, 1] == pytest.approx(samples.mean(), abs=0.015)
    assert not PolicyLearner(model).deterministic
    for learner in (
        PolicyLearner(model, greedy=True),
        PolicyLearner(trained(sb3, "DQN", "Advice", "discrete")),
    ):
        assert learner.deterministic
        assert play(learner, "two-experts", **SIZE).loss == 20


def test_a_model_gets_a_verdict_in_workers_and_its_run_resumes(sb3, tmp_path):
    model = trained(sb3, "PPO", "Advice", "discrete")
    for _ in range(2):
        learner = PolicyLearner(model, greedy=True)
        results = run(
            learner,
            ["two-experts", "random"],
            experts=2,
            rounds=200,
            repeats=2,
            workers=2,
            out=tmp_path,
        )
        assert [it.verdict for it in results.verdicts] in (["hits-2x"], ["exceeds-2x"])
    with pytest.raises(InputError):
        run(PolicyLearner(model), "two-experts", experts=2, rounds=200, repeats=2, out=tmp_path)
    assert exploit(learner, 2, 6).value >= 3


@pytest.mark.parametrize("script", ["train_learner.py", "train_adversary.py"])
def test_the_training_examples_run(script, tmp_path):
    command = [sys.executable, Path(__file__).parents[2] / "examples" / script, "--steps", "100"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "PPO" in done.stdout
