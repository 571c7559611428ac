"""The interfaces that RL libraries rely on."""

import copy
import json
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from episodes import ACTIONS, NAMES, Napper, episode, make, make_vec, scripted
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env

from mwu_arena import Adversary, CannotPlay, InputError, PlayerError
from mwu_arena.roster.registry import roster

strict = pytest.mark.filterwarnings("error")


@strict
@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("name", NAMES)
def test_check_env_is_silent(name, action):
    check_env(make(name, action=action))


@strict
@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Advice", {"adversary": Napper(), "symbols": 3}),
        ("Losses", {"adversary": Napper(), "sight": "draw"}),
        ("Losses", {"experts": 1, "rounds": 1}),
        ("Adversary", {"game": "losses", "learner": "hedge"}),
        ("Adversary", {"symbols": 4, "sight": "draw"}),
    ],
)
def test_other_settings_pass_and_stay_in_their_spaces(name, settings, action):
    env = make(name, action=action, **settings)
    check_env(env, skip_render_check=True)
    steps = episode(env, lambda _: env.action_space.sample())
    assert len(steps) == env.game.rounds
    assert all(step[0] in env.observation_space for step in steps)


@strict
@pytest.mark.heavy
@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize(
    "adversary", sorted(set(roster(Adversary)) - {"table", "witness", "attack"})
)
def test_check_env_is_silent_for_every_adversary(adversary, action):
    checked = 0
    for name in ("Advice", "Losses"):
        for experts in (2, 4):
            try:
                env = make(name, adversary=adversary, action=action, experts=experts, rounds=12)
            except CannotPlay:
                continue
            check_env(env, skip_render_check=True)
            checked += 1
    assert checked


@pytest.mark.parametrize(
    "script",
    [
        "import mwu_arena, sys; assert not {'gymnasium', 'numpy'} & set(sys.modules);"
        "import importlib.util; importlib.util.find_spec('gymnasium');"
        "import gymnasium; gymnasium.spec('mwu_arena/Losses-v0')",
        "import gymnasium; gymnasium.make('mwu_arena:mwu_arena/Advice-v0').reset()",
    ],
)
def test_import_registers_in_either_order(script):
    done = subprocess.run([sys.executable, "-Werror", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_spec_survives_json_and_has_no_time_limit():
    env = make("Advice", adversary="random:error=0.3", rounds=5)
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(episode(again, lambda _: [1, 0]), episode(env, lambda _: [1, 0]))
    assert json.loads(env.spec.to_json())["max_episode_steps"] is None


@pytest.mark.parametrize("name", NAMES)
def test_types_are_python_types_and_fixed(name):
    env = make(name, rounds=3)
    _, first = env.reset(seed=0)
    steps = [env.step(action) for action in scripted(env, 3)]
    assert [(step[2], step[3]) for step in steps] == [(False, False)] * 2 + [(True, False)]
    for _, reward, terminated, _, info in steps:
        assert (type(reward), type(terminated)) == (float, bool)
        assert list(info) == list(first)
        assert {type(value) for value in [*info.values(), *first.values()]} == {float}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    "build",
    [
        partial(make, "Advice", adversary="random", action="discrete"),
        partial(make, "Losses", adversary=Napper()),
        partial(make, "Adversary"),
        partial(make_vec, "Advice", 3, adversary="random"),
    ],
)
def test_a_copy_made_in_mid_episode_carries_on_identically(build, clone):
    env = build(rounds=8)
    actions = scripted(env, 8)
    env.reset(seed=5)
    for action in actions[:3]:
        env.step(action)

    def carry_on(env):
        return [*map(env.step, actions[3:]), env.reset(), *map(env.step, actions)]

    twin = clone(env)
    np.testing.assert_equal(carry_on(env), carry_on(twin))


@pytest.mark.parametrize(
    ("name", "action", "bad", "words"),
    [
        ("Advice", "continuous", [np.nan, 1], "NaN.*finite"),
        ("Advice", "continuous", [np.inf, 1], "inf.*finite"),
        ("Advice", "continuous", [0.2, 0.3, 0.5], r"shape \(3,\), not shape \(2,\)"),
        ("Advice", "continuous", 1, "shape"),
        ("Advice", "continuous", ["0", "1"], "not numbers"),
        ("Advice", "discrete", 2, "from 0 to 1"),
        ("Advice", "discrete", None, "not numbers"),
        ("Losses", "discrete", 0.5, "whole numbers from 0 to 7"),
        ("Losses", "discrete", [1, 0], "one number"),
        ("Losses", "continuous", [np.nan] * 8, "NaN"),
        ("Adversary", "continuous", [0] * 9 + [np.nan], "NaN"),
        ("Adversary", "discrete", [-1] * 10, "from 0 to 1"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(name, action, bad, words):
    opponent = {} if name == "Adversary" else {"adversary": Napper()}
    env = make(name, action=action, rounds=4, **opponent)
    actions = scripted(env, 4)
    env.reset(seed=1)
    expected = [env.step(action) for action in actions]
    env.reset(seed=1)
    for good, step in zip(actions, expected, strict=True):
        with pytest.raises(InputError, match=words):
            env.step(bad)
        np.testing.assert_equal(env.step(good), step)


def test_a_step_outside_an_episode_is_refused():
    env = make("Advice", rounds=2)
    with pytest.raises(InputError, match=r"no episode.*reset"):
        env.step([1, 0])
    first = episode(env, lambda _: [1, 0])
    with pytest.raises(InputError, match=r"over.*reset"):
        env.step([1, 0])
    np.testing.assert_equal(episode(env, lambda _: [1, 0]), first)


def test_an_adversary_that_fails_ends_the_episode():
    class Fragile(Adversary):
        def punish(self, game):
            return [1 / (game.round != 1), 0]

    env = make("Losses", adversary=Fragile(), experts=2)
    env.reset()
    env.step([1, 0])
    with pytest.raises(PlayerError, match=r"round 2.*ZeroDivisionError"):
        env.step([1, 0])
    with pytest.raises(InputError, match="reset"):
        env.step([1, 0])
    env.reset()
    assert env.step([1, 0])[4]["loss"] == 1


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("Advice", {"action": "discreet"}, "did you mean 'discrete'"),
        ("Advice", {"reward": "gain"}, "regret, loss"),
        ("Losses", {"adversary": "two-expert"}, "two-experts"),
        ("Losses", {"rounds": None}, "give rounds"),
        ("Advice", {"experts": 10**7, "symbols": 10**4}, "memory"),
        ("Adversary", {"losses": "signed"}, "game='losses'"),
    ],
)
def test_bad_settings_name_the_fix(name, settings, words):
    with pytest.raises(InputError, match=words):
        make(name, **settings)


def test_text_rendering_shows_the_weights_and_both_marks():
    env = make("Losses", experts=2, rounds=4, render_mode="ansi")
    episode(env, lambda _: [0.75, 0.25])
    title, m, best, doubled, first, _ = env.render().splitlines()
    assert title == "round 4 of 4, regret 3.00"
    assert [line.split()[::2] for line in (m, best, doubled)] == [
        ["m", "3.00"],
        ["m*", "0.00"],
        ["2m*", "0.00"],
    ]
    assert "weight 0.750, loss 4" in first


def test_disclosed_weights_are_still_shown_after_the_last_round():
    env = make("Advice", experts=2, rounds=1, render_mode="ansi")
    env.reset()
    env.disclose(weights=[1, 3])
    env.step([1, 0])
    assert "weight 0.750" in env.render().splitlines()[-1]


def test_pictures_follow_the_game():
    env = make_vec("Losses", 2, experts=2, render_mode="rgb_array")
    env.reset(seed=0)
    env.step([[1, 0], [0, 1]])
    one, other = env.render()
    assert (one.shape, one.dtype) == ((320, 640, 3), np.uint8)
    assert (one != other).any()
