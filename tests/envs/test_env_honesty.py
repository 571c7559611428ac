"""Actions that contradict a disclosure are refused, and honest draws are not."""

import numpy as np
import pytest
from episodes import episode, make, make_vec

from mwu_arena import InputError

DISCRETE = {"action": "discrete", "experts": 2, "rounds": 20}


def test_an_action_of_chance_0_is_refused_and_changes_nothing():
    env = make("Losses", **DISCRETE).unwrapped
    env.reset(seed=0)
    env.disclose([1, 0])
    with pytest.raises(InputError, match="chance 0"):
        env.step(1)
    assert env.layout.rounds_left(env.step(0)[0]) == 19


def leader(seen):
    return seen[..., -3:-1].argmin(axis=-1)


LIES = {
    "greedy under uniform": lambda seen: ([0.5, 0.5], leader(seen)),
    "greedy under its softmax": lambda seen: (np.roll([0.7, 0.3], leader(seen)), leader(seen)),
    "the unlikely one": lambda seen: (np.roll([0.1, 0.9], leader(seen)), leader(seen)),
    "by turns": lambda seen: ([0.5, 0.5], round(20 * seen[-1]) % 2),
}


@pytest.mark.parametrize("name", ["Advice", "Losses"])
@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_refused_within_ten_short_episodes_even_after_honest_ones(name, lie):
    env, coins = make(name, adversary="two-experts", **DISCRETE).unwrapped, np.random.default_rng(0)

    def acting(rule):
        def act(seen):
            chances, action = rule(seen)
            env.disclose(chances)
            return action

        return act

    for seed in range(10):
        episode(env, acting(lambda seen: ([0.5, 0.5], coins.integers(2))), seed)
    with pytest.raises(InputError, match="almost never"):
        for seed in range(10, 20):
            episode(env, acting(LIES[lie]), seed)


@pytest.mark.parametrize("mode", [None, "sync"])
def test_honest_copies_pass_and_greedy_ones_do_not(mode):
    copies, coins = 2 if mode else 64, np.random.default_rng(1)
    envs = make_vec("Losses", copies, vectorization_mode=mode, **DISCRETE)

    def honest(seen):
        first = coins.beta(0.3, 0.3, copies)
        envs.unwrapped.disclose(np.stack([first, 1 - first], axis=1))
        return 1 * (coins.random(copies) >= first)

    def greedy(seen):
        envs.unwrapped.disclose(np.full((copies, 2), 0.5))
        return leader(seen)

    for seed in range(30):
        info = episode(envs, honest, seed * copies)[-1][4]
    assert (info["loss"] % 1).all()  # it is the expected loss, so the disclosure was taken
    with pytest.raises(InputError, match="almost never"):
        for seed in range(10 if mode else 1):
            episode(envs, greedy, 9999 + seed)


def test_one_lucky_episode_that_is_played_again_and_again_is_no_evidence():
    env = make("Losses", **DISCRETE).unwrapped

    def act(seen):
        env.disclose([0.5, 0.5])
        return int(seen[-1] < 0.3)

    assert {episode(env, act, seed=3)[-1][4]["loss"] for _ in range(20)} == {
        episode(env, act, seed=3)[-1][4]["loss"]
    }
