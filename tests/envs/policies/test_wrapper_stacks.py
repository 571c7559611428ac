"""Under any stack of wrappers, `play` equals a rollout in that env, or the stack is refused."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from episodes import make, make_vec
from gymnasium import wrappers
from gymnasium.spaces import Box, Discrete
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import CannotPlay, InputError, play
from mwu_arena.envs import PolicyLearner
from mwu_arena.tournament.store.identity import fingerprint

SIZE = {"experts": 3, "rounds": 12}
SETTINGS = {"adversary": "punish-favourite", **SIZE}


class Squares(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = Box(-np.inf, np.inf, (2 * np.prod(env.observation_space.shape),))

    def observation(self, seen):
        return np.append(seen, seen**2)


class Reverses(gymnasium.ActionWrapper):
    def action(self, action):
        return action[::-1]


class Counts(gymnasium.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        return self.env.step(action)


class Smooths(gymnasium.ObservationWrapper):
    mean = 0.0

    def observation(self, seen):
        self.mean = 0.5 * self.mean + 0.5 * seen
        return self.mean


class DoublesLate(gymnasium.Wrapper):
    def step(self, action):
        seen, *rest = self.env.step(action)
        return seen * (2 if self.unwrapped.core.left == 1 else 1), *rest


class Sticks(gymnasium.Wrapper):
    last = None

    def step(self, action):
        played, self.last = action if self.last is None else self.last, action
        return self.env.step(played)


class Repeats(gymnasium.Wrapper):
    def step(self, action):
        result = self.env.step(action)
        return result if result[2] else self.env.step(action)


FOLLOWED = {
    "normalise": wrappers.NormalizeObservation,
    "stack": partial(wrappers.FrameStackObservation, stack_size=2),
    "stack on zeros": partial(wrappers.FrameStackObservation, stack_size=3, padding_type="zero"),
    "stack on a padding": lambda env: wrappers.FrameStackObservation(
        env, 2, padding_type=env.observation_space.high.clip(max=0.5)
    ),
    "flatten": wrappers.FlattenObservation,
    "clip": lambda env: wrappers.TransformObservation(
        env, lambda seen: np.clip(seen, -0.7, 0.7), env.observation_space
    ),
    "clip actions": wrappers.ClipAction,
    "rewards": wrappers.NormalizeReward,
    "statistics": lambda env: wrappers.RecordEpisodeStatistics(env, stats_key=str(id(env))),
    **{it.__name__: it for it in (Squares, Reverses, Counts)},
}
REFUSED = {it.__name__: it for it in (Smooths, DoublesLate, Sticks, Repeats)}
OUTSIDE = {
    "normalise": wrappers.vector.NormalizeObservation,
    "tanh": lambda envs: wrappers.vector.TransformObservation(envs, np.tanh),
    "clip actions": wrappers.vector.ClipAction,
}


def wrapped(names):
    env = make("Losses", **SETTINGS)
    for name in names:
        env = (FOLLOWED | REFUSED)[name](env)
    return env


def policy(seen):
    seen = np.asarray(seen, float)
    waves = np.sin(np.arange(3 * seen.size).reshape(3, *seen.shape))  # so the shape matters too
    return np.float32(1.5 * np.tanh((waves * seen).reshape(3, -1).sum(axis=1)))


def rollout(reset, step, act):
    seen = reset()
    for _ in range(SIZE["rounds"]):
        seen, info = step(act(seen))
    return info


def gymnasium_loss(env):
    """After some training, which moves the normalisers."""
    is_vector = isinstance(env, gymnasium.vector.VectorEnv)
    act = (lambda rows: np.array([*map(policy, rows)])) if is_vector else policy
    run = partial(rollout, lambda: env.reset(seed=0)[0], lambda it: env.step(it)[::4], act)
    run()
    learner = PolicyLearner(policy, env=env)
    layer = env
    while hasattr(layer, "env"):
        vars(layer)["_update_running_mean"], layer = False, layer.env
    if hasattr(type(layer), "call"):
        layer.call("freeze")
    return learner, np.ravel(run()["loss"])[0]


class Freezes(gymnasium.Wrapper):
    def freeze(self):
        layer = self
        while hasattr(layer, "env"):
            vars(layer)["_update_running_mean"], layer = False, layer.env


def assert_equal_or_refused(inner, loss_in_env):
    try:
        learner, loss = loss_in_env()
    except InputError as error:
        assert any(name in str(error) for name in inner if name in REFUSED), error
    else:
        assert not REFUSED.keys() & set(inner)
        assert play(learner, "punish-favourite", **SIZE).loss == pytest.approx(loss, abs=1e-4)


stacks = st.lists(st.sampled_from([*FOLLOWED, *FOLLOWED, *REFUSED]), max_size=4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["single", "sync", pytest.param("async", marks=pytest.mark.heavy)])
@settings(max_examples=10)
@given(inner=stacks, outer=st.lists(st.sampled_from([*OUTSIDE]), max_size=2))
def test_play_equals_a_rollout_or_the_stack_is_refused(kind, inner, outer):
    if "Repeats" in inner:  # its episodes are shorter than the rollout
        with pytest.raises(InputError, match="|".join(REFUSED)):
            PolicyLearner(policy, env=wrapped(inner))
        return
    if kind == "single":
        env = wrapped(inner)
    else:
        vector = getattr(gymnasium.vector, f"{kind.title()}VectorEnv")
        env = vector([lambda: Freezes(wrapped(inner))] * 2)
        for name in outer:
            env = OUTSIDE[name](env)
    try:
        assert_equal_or_refused(inner, partial(gymnasium_loss, env))
    finally:
        env.close()


@pytest.mark.heavy
@pytest.mark.filterwarnings("ignore")
@settings(max_examples=12)
@given(
    inner=stacks.filter(lambda it: "Repeats" not in it),
    outer=st.lists(st.sampled_from(["normalise", "stack", "monitor", "disclosing"]), max_size=3),
    in_processes=st.booleans(),
)
def test_so_it_does_in_the_envs_of_stable_baselines3(inner, outer, in_processes):
    from stable_baselines3.common import vec_env

    from mwu_arena.envs.callbacks import Disclosing

    copies = [lambda: Freezes(wrapped([*inner, "flatten"]))] * 2
    env = vec_env.SubprocVecEnv(copies, "fork") if in_processes else vec_env.DummyVecEnv(copies)
    layers = [env]
    for name in outer:
        wrap = {
            "normalise": vec_env.VecNormalize,
            "stack": partial(vec_env.VecFrameStack, n_stack=2),
            "monitor": vec_env.VecMonitor,
            "disclosing": partial(Disclosing, policy=None),
        }[name]
        layers.append(env := wrap(env))
        env.disclosing = False

    def loss_in_env():
        def act(rows):
            return np.array([*map(policy, rows)])

        run = partial(rollout, env.reset, lambda it: env.step(it)[::3], act)
        run()
        learner = PolicyLearner(policy, env=env)
        layers[0].env_method("freeze")
        for layer in layers:
            layer.training = False
        return learner, run()[0]["loss"]

    try:
        assert_equal_or_refused(inner, loss_in_env)
    finally:
        env.close()


@pytest.mark.heavy
def test_an_async_env_with_a_lambda_is_followed_and_goes_on():
    envs = gymnasium.vector.AsyncVectorEnv([lambda: wrapped(["clip", "clip actions"])])
    envs.reset(seed=0)
    PolicyLearner(policy, env=envs)
    assert envs.step(np.zeros((1, 3)))[0][0, -1] == pytest.approx(0.7)  # the time left, clipped
    envs.close()


def test_a_native_vector_env_is_followed_too():
    env = OUTSIDE["tanh"](OUTSIDE["normalise"](make_vec("Losses", 3, **SETTINGS)))
    learner, loss = gymnasium_loss(env)
    assert play(learner, "punish-favourite", **SIZE).loss == pytest.approx(loss, abs=1e-4)


class CapsWideGaps(gymnasium.Wrapper):
    """No short episode has such a gap."""

    def step(self, action):
        seen, *rest = self.env.step(action)
        return np.append(seen[:-1].clip(max=0.9), seen[-1]), *rest


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        (lambda: gymnasium.make("CartPole-v1"), "CartPoleEnv"),
        (lambda: Counts(DoublesLate(wrapped([]))), "DoublesLate .* in round 12 entry"),
        (lambda: CapsWideGaps(wrapped([])), "CapsWideGaps .* is 0.9,"),
        (lambda: wrappers.TimeLimit(wrapped([]), 5), "TimeLimit .* after 5 of 12"),
        (lambda: wrappers.TimeAwareObservation(wrappers.TimeLimit(wrapped([]), 12)), "TimeAware"),
    ],
)
def test_a_refusal_names_the_first_difference(env, cause):
    with pytest.raises(InputError, match=cause):
        PolicyLearner(policy, env=env())


def test_the_env_that_was_given_is_left_as_it_was():
    env = wrapped(["Counts", "normalise"])
    env.reset(seed=0)
    count = env.obs_rms.count
    PolicyLearner(policy, env=env)
    assert (env.env.steps, env.obs_rms.count, env.unwrapped.core.left) == (0, count, 12)


class InLosses(gymnasium.ObservationWrapper):
    def observation(self, seen):
        return np.append(self.unwrapped.layout.gaps(seen) / 12, seen[-1])


def test_wrappers_that_depend_on_the_size_play_no_other():
    for env, other in [(InLosses(wrapped([])), (3, 30)), (wrapped(["normalise"]), (4, 12))]:
        learner, loss = gymnasium_loss(env)
        assert play(learner, "punish-favourite", **SIZE).loss == pytest.approx(loss, abs=1e-4)
        with pytest.raises(CannotPlay, match="its wrappers"):
            play(learner, "random", *other)


def test_chances_over_wrapped_choices_are_those_of_the_experts_behind_them():
    env = make("Losses", action="discrete", **SETTINGS)
    env = wrappers.TransformAction(env, lambda choice: 2 - choice // 2, Discrete(4))
    match = play(PolicyLearner(lambda seen: [0.1, 0.2, 0.3, 0.4], env=env), "random", **SIZE)
    assert match.announcement[0] == pytest.approx([0, 0.7, 0.3])


def test_a_fingerprint_follows_the_wrappers_and_not_their_use():
    def digest(names, steps=0):
        env = wrapped(names)
        env.reset()
        for _ in range(steps):
            env.step(env.action_space.sample()), env.observation_space.sample(), env.spec
        return fingerprint(PolicyLearner(policy, env=env))

    assert digest(["clip", "Reverses"]) == digest(["clip", "Reverses"], 3) != digest(["clip"])


def test_an_unknown_keyword_is_refused_in_the_words_that_torchrl_looks_for():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make("Losses", frameskip=1)
