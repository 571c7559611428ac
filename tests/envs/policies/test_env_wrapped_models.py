"""A model is judged as it was trained: with its state, normalisers, frames and disclosure."""

import gymnasium
import numpy as np
import pytest
from episodes import episode, make

from mwu_arena import CannotPlay, InputError, exploit, play, run
from mwu_arena.envs import PolicyAdversary, PolicyLearner

pytestmark = pytest.mark.heavy
SIZE = {"experts": 2, "rounds": 8}
ID = "mwu_arena/Losses-v0"


@pytest.fixture(scope="module")
def sb3():
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    return stable_baselines3


def native(copies=1, **settings):
    from mwu_arena.envs.sb3 import SB3VecEnv

    return SB3VecEnv(ID, copies, **{"adversary": "random"} | SIZE | settings)


def wrapped(sb3, kind):
    vec, wrappers = sb3.common.vec_env, gymnasium.wrappers
    single = make("Losses", adversary="random", **SIZE)
    return {
        "recurrent": native,
        "VecNormalize": lambda: vec.VecNormalize(native()),
        "rewards only": lambda: vec.VecNormalize(native(), norm_obs=False),
        "VecFrameStack": lambda: vec.VecNormalize(vec.VecFrameStack(native(), 3)),
        "NormalizeObservation": lambda: vec.DummyVecEnv(
            [lambda: wrappers.NormalizeObservation(single)]
        ),
        "FrameStackObservation": lambda: vec.DummyVecEnv(
            [lambda: wrappers.FrameStackObservation(single, 2)]
        ),
    }[kind]()


KINDS = ["VecNormalize", "VecFrameStack", "NormalizeObservation", "FrameStackObservation"]


@pytest.mark.parametrize("kind", [*KINDS, "recurrent", "rewards only"])
def test_play_equals_a_rollout_in_the_wrapped_env_or_is_refused(sb3, kind, tmp_path):
    from sb3_contrib import RecurrentPPO

    env = wrapped(sb3, kind)
    algorithm, policy = (
        (RecurrentPPO, "MlpLstmPolicy") if kind == "recurrent" else (sb3.PPO, "MlpPolicy")
    )
    model = algorithm(policy, env, n_steps=20, batch_size=20, n_epochs=1, seed=0).learn(40)
    model.policy.action_net.weight.data *= 50  # so that what it sees matters
    env.training = False
    if kind == "NormalizeObservation":
        env.envs[0].update_running_mean = False
    env.seed(5)
    observation, state = env.reset(), None
    for _ in range(SIZE["rounds"]):
        action, state = model.predict(observation, state, deterministic=True)
        observation, _, _, (info,) = env.step(action)

    def loss(learner):
        return play(learner, "random", game="losses", seed=5, **SIZE).loss

    assert loss(PolicyLearner(model)) == pytest.approx(info["loss"], abs=1e-5)
    model.save(tmp_path / "model")
    loaded = algorithm.load(tmp_path / "model")
    assert loss(PolicyLearner(loaded, env=env)) == pytest.approx(info["loss"], abs=1e-5)
    if kind in KINDS:
        with pytest.raises(InputError, match="env="):
            loss(PolicyLearner(loaded))
    else:
        assert loss(PolicyLearner(loaded)) == pytest.approx(info["loss"], abs=1e-5)
    found = exploit(PolicyLearner(model), game="losses", grid=1, **SIZE)
    assert found.exact
    assert play(PolicyLearner(model), found, game="losses", **SIZE).regret == pytest.approx(
        found.value, abs=1e-5
    )


def test_rescaled_actions_are_followed_and_without_their_env_refused(sb3):
    env = make("Losses", adversary="random", **SIZE)
    env = gymnasium.wrappers.RescaleAction(env, np.float32(0), np.float32(5))
    model = sb3.PPO("MlpPolicy", env, seed=0)
    model.policy.action_net.weight.data *= 500
    info = episode(env, lambda seen: model.predict(seen, deterministic=True)[0])[-1][4]
    assert play(PolicyLearner(model), "random", **SIZE).loss == pytest.approx(info["loss"])
    model.env = None
    with pytest.raises(InputError, match=r"rescaled.*env="):
        PolicyLearner(model)


def test_a_model_trained_as_a_bandit_plays_as_in_its_env(sb3):
    env = make("Losses", adversary="random", feedback="bandit", **SIZE)
    model = sb3.PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0).learn(16)
    info = episode(env, lambda seen: model.predict(seen, deterministic=True)[0])[-1][4]
    learner = PolicyLearner(model, greedy=True)
    assert play(learner, "random", feedback="bandit", **SIZE).loss == info["loss"]
    with pytest.raises(CannotPlay, match="bandit feedback"):
        play(learner, "random", **SIZE)
    (match,) = run(learner, "random", repeats=1, max_calls=100, **SIZE).matches
    assert match.loss == info["loss"]


def test_a_model_that_acts_through_masks_is_refused(sb3):
    from sb3_contrib import MaskablePPO

    with pytest.raises(InputError, match="masks"):
        PolicyLearner(MaskablePPO("MlpPolicy", make("Losses", action="discrete", **SIZE)))


def test_copying_a_monitored_env_leaves_its_log_alone(sb3, tmp_path):
    env = sb3.common.monitor.Monitor(make("Losses", **SIZE), str(tmp_path / "log"))
    PolicyLearner(lambda seen: seen[:2], env=env)
    episode(env, lambda seen: seen[:2])
    assert len((tmp_path / "log.monitor.csv").read_text().splitlines()) == 3  # two are its header


@pytest.mark.parametrize("kind", ["native", "single"])
def test_the_callbacks_disclose_and_add_best_responses(sb3, kind):
    from mwu_arena.envs.callbacks import BestResponseCallback, DiscloseCallback

    settings = {"adversary": "punish-favourite", "action": "discrete"}
    env = native(2, **settings) if kind == "native" else make("Losses", **settings, **SIZE)
    model = sb3.PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, seed=0)
    losses, trainer = [], BestResponseCallback(every=32, grid=1)

    class Watch(sb3.common.callbacks.BaseCallback):
        def _on_step(self):
            losses.append(self.locals["infos"][0]["loss"])
            return True

    model.learn(96, callback=[DiscloseCallback(), trainer, Watch()])
    assert losses[7] == pytest.approx(4, abs=0.1)  # nearly uniform; unseen, it would lose all 8
    assert len(trainer.history) == 3
    assert exploit(trainer.best, game="losses", grid=1, **SIZE).value == min(trainer.history)
    assert len(model.env.get_attr("adversary")[0].members) == 4


def test_the_adapter_changes_all_copies_or_refuses(sb3):
    env = native(2)
    with pytest.raises(InputError, match="indices"):
        env.set_attr("adversary", "splitter", indices=0)
    env.set_attr("adversary", "random:error=1")
    env.set_options({"rounds": 1})
    env.reset()
    *_, ended, infos = env.step(np.zeros((2, 2)))
    assert ended.all() and [info["loss"] for info in infos] == [1, 1]


@pytest.mark.parametrize("action", ["continuous", "discrete"])
def test_a_trained_adversary_plays_in_tournaments_as_in_its_env(sb3, action):
    env = make("Adversary", learner="hedge", action=action, **SIZE)
    model = sb3.PPO("MlpPolicy", env, n_steps=32, batch_size=32, seed=0).learn(32)
    info = episode(env, lambda seen: model.predict(seen, deterministic=True)[0])[-1][4]
    (match,) = run("hedge", PolicyAdversary(model), repeats=3, **SIZE).matches
    assert match.regret == pytest.approx(info["regret"])
