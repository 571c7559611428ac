"""What the environments' tests share."""

import gymnasium
import numpy as np

import mwu_arena

NAMES = ("Advice", "Losses", "Adversary")
ACTIONS = ("continuous", "discrete")


def make(name, **settings):
    return gymnasium.make(f"mwu_arena/{name}-v0", **settings)


def make_vec(name, copies, **settings):
    return gymnasium.make_vec(f"mwu_arena/{name}-v0", copies, **settings)


def finish(env, observation, policy):
    """Every step's result, to the end of the episode."""
    steps = [env.step(policy(observation))]
    while not np.any(steps[-1][2]):
        steps.append(env.step(policy(steps[-1][0])))
    return steps


def episode(env, policy, seed=0):
    return finish(env, env.reset(seed=seed)[0], policy)


def scripted(env, count, seed=0):
    env.action_space.seed(seed)
    return [env.action_space.sample() for _ in range(count)]


class Napper(mwu_arena.Adversary):
    """Plain Python, with sleepers. It fails if it is asked for a move after the end."""

    losses = "binary"

    def wake(self, game):
        assert game.round < game.rounds
        awake = self.rng.random(game.experts) < 0.6
        awake[game.round % game.experts] = True
        return awake

    def punish(self, game):
        assert game.round < game.rounds
        return (game.weights > 1 / game.experts) ^ (self.rng.random(game.experts) < 0.3)
