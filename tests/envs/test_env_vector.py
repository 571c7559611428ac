"""The native vector environments, against Gymnasium's loop over single ones."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from episodes import NAMES, Napper, episode, make, make_vec, scripted
from gymnasium.vector import AutoresetMode

from mwu_arena import InputError

COPIES = 11  # more than one register, and not a whole number of them
CASES = [
    ("Advice", {"adversary": "random"}),
    ("Advice", {"adversary": Napper(), "action": "discrete"}),
    ("Losses", {"adversary": "two-experts", "action": "discrete"}),
    ("Losses", {"adversary": Napper()}),
    ("Adversary", {}),
]


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = [ours[key] for key in theirs], list(theirs.values())
    if isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_native_copies_equal_single_envs_also_out_of_step(name, settings, mode):
    settings = settings | {"rounds": 4, "experts": 3}
    native = make_vec(name, COPIES, autoreset_mode=mode, **settings)
    looped = make_vec(
        name, COPIES, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **settings
    )
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == looped.observation_space
    assert native.action_space == looped.action_space

    def reset(seed=None, mask=None):
        options = {} if mask is None else {"reset_mask": mask}
        assert_same(*(env.reset(seed=seed, options=dict(options)) for env in (native, looped)))

    reset(2**64 - 5)
    for index, actions in enumerate(scripted(native, 24)):
        step = native.step(actions)
        assert_same(step, looped.step(actions))
        if mode is AutoresetMode.DISABLED and step[2].any():
            reset(mask=step[2])
        if index in (10, 13):
            reset(3 if index == 10 else None, np.arange(COPIES) % 3 == index % 3)
    reset([None, *range(COPIES - 1)])


def test_hundreds_of_copies_equal_single_envs():
    copies = 533  # the engine plays so many in several tiles
    native, single = make_vec("Adversary", copies, rounds=6), make("Adversary", rounds=6)
    actions = scripted(native, 6)
    native.reset(seed=0)
    steps = [native.step(action) for action in actions]
    for lane in (0, 255, 256, 511, 512, 532):
        single.reset(seed=lane)
        for action, step in zip(actions, steps, strict=True):
            np.testing.assert_equal(single.step(action[lane])[:2], (step[0][lane], step[1][lane]))


def test_a_bad_action_in_one_copy_changes_no_copy():
    env = make_vec("Advice", COPIES, adversary="random", rounds=3)
    actions = scripted(env, 3)
    env.reset(seed=0)
    expected = [env.step(action) for action in actions]
    env.reset(seed=0)
    for good, step in zip(actions, expected, strict=True):
        bad = good.copy()
        bad[9, 1] = np.nan
        with pytest.raises(InputError, match=r"copy 9.*NaN"):
            env.step(bad)
        with pytest.raises(InputError, match=r"shape \(2,\), not shape \(11, 2\)"):
            env.step(good[0])
        assert_same(env.step(good), step)


def test_misuse_is_refused_and_leaves_the_env_usable():
    env = make_vec("Advice", 2, rounds=1, autoreset_mode="Disabled")
    actions, one = np.zeros((2, 2)), np.array([True, False])
    for call in (partial(env.step, actions), partial(env.reset, options={"reset_mask": one})):
        with pytest.raises(InputError, match="reset"):
            call()
    env.reset()
    env.step(actions)
    env.reset(options={"reset_mask": one})
    with pytest.raises(InputError, match="over"):
        env.step(actions)
    for bad in ({"seed": [1]}, {"seed": -1}, {"options": {"reset_mask": [0, 1]}}):
        with pytest.raises(InputError):
            env.reset(**bad)
    env.reset(options={"reset_mask": ~one})
    assert env.step(actions)[2].all()


def test_two_calls_share_no_memory():
    env = make_vec("Advice", 3, adversary="random")
    calls = [env.reset(seed=0), *map(env.step, scripted(env, 2))]
    first, *later = ([*call[:-1], *call[-1].values()] for call in calls)
    for one, other in [(first, later[0]), later]:
        assert not any(np.shares_memory(a, b) for a in one for b in other)


def test_vector_wrappers_count_episodes():
    native = make_vec("Advice", 3, adversary="random", rounds=5)
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(native)
    info = episode(env, lambda _: np.zeros((3, 2)))[-1][4]
    np.testing.assert_allclose(info["episode"]["r"], -info["regret"])


@pytest.mark.heavy
def test_async_envs_work_under_spawn():
    build = partial(gymnasium.make, "mwu_arena:mwu_arena/Advice-v0", adversary="random", rounds=4)
    spawned = gymnasium.vector.AsyncVectorEnv([build] * 2, context="spawn")
    native = make_vec("Advice", 2, adversary="random", rounds=4)
    try:
        assert_same(spawned.reset(seed=1), native.reset(seed=1))
        for actions in scripted(native, 10):
            assert_same(spawned.step(actions), native.step(actions))
    finally:
        spawned.close()


@pytest.mark.parametrize("name", NAMES)
def test_one_copy_with_no_settings_is_the_single_env(name):
    vector, single = make_vec(name, 1), make(name)
    action = scripted(single, 1)[0]
    batch, alone = episode(vector, lambda _: [action]), episode(single, lambda _: action)
    np.testing.assert_equal([(it[0][0], it[1][0]) for it in batch], [it[:2] for it in alone])


@pytest.mark.heavy
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_copies_sorted_by_their_opponent_play_as_they_do_in_order(mode):
    by_member, in_order = (make_vec("Losses", 1030, rounds=3, autoreset_mode=mode) for _ in "ab")
    in_order.keep_in_order()
    coins = np.random.default_rng(0)

    def both(call):
        np.testing.assert_equal(call(by_member), call(in_order))

    def steps(count):
        for actions in coins.normal(size=(count, 1030, 8)):
            both(lambda env, actions=actions: env.step(actions)[:4])

    both(lambda env: env.reset(seed=5))
    steps(6)
    both(lambda env: env.reset())
    assert by_member._grouping and not in_order._grouping
    steps(1)
    with pytest.raises(InputError, match="copy 1000"):
        by_member.step(np.where(np.arange(1030)[:, None] == 1000, np.nan, np.ones(8)))
    steps(4)
    both(lambda env: env.reset(options={"reset_mask": np.arange(1030) % 3 == 0}))
    steps(2)
    both(lambda env: env.reset())
    both(lambda env: env.disclose(weights=np.eye(8)[np.arange(1030) % 8]))
    steps(2)
