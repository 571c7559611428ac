"""Trained models in batches, beside one call for each round or state."""

from collections.abc import Iterator

import gymnasium
import torch
from stable_baselines3 import PPO
from timing import Row, best_time

import mwu_arena
from mwu_arena.envs import PolicyLearner

SEARCHED_MATCHES = 120  # the least that `attack` plays against a plain learner


def model_for(name: str, **settings) -> PPO:
    env = gymnasium.make(f"mwu_arena/{name}-v0", **settings)
    return PPO("MlpPolicy", env, n_steps=256, seed=0).learn(256)


def one_predict(model: PPO) -> float:
    observation = model.observation_space.sample()
    return (
        best_time(lambda: [model.predict(observation, deterministic=True) for _ in range(2000)])
        / 2000
    )


def measure() -> Iterator[Row]:
    torch.set_num_threads(1)
    layers = torch.nn.Linear(17, 64), torch.nn.Tanh(), torch.nn.Linear(64, 2)
    network = torch.nn.Sequential(*layers).requires_grad_(False)
    one_by_one = PolicyLearner(lambda seen: network(torch.from_numpy(seen)))
    ours = best_time(lambda: mwu_arena.run(PolicyLearner(network)), 2)
    peer = best_time(lambda: mwu_arena.run(one_by_one), 1)
    yield Row("a torch module in a default tournament", ours, "one call a round", peer, 15)

    model = model_for("Advice")
    learner, done = PolicyLearner(model), []
    ours = best_time(lambda: done.append(mwu_arena.run(learner)), 2)
    matches = sum(it.repeats for it in done[0].matches) + SEARCHED_MATCHES
    peer = matches * done[0].matches[0].rounds * one_predict(model)
    yield Row("PPO in a default tournament", ours, "a predict a round", peer, 15)

    model = model_for("Losses", experts=3, rounds=40)
    found = []

    def search() -> None:
        found.append(mwu_arena.exploit(PolicyLearner(model), 3, 40, game="losses", grid=1))

    ours = best_time(search)
    if not found[0].exact:
        raise AssertionError(f"the search was not exact: {found[0]}")
    peer = found[0].states * one_predict(model)
    yield Row("exploit of PPO, n=3, T=40", ours, "a predict a state", peer, 10)
