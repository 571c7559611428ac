"""Train a recurrent bandit policy with REINFORCE, and get its verdict beside Exp3-IX's.

It needs PyTorch. Run it as: python examples/train_bandit.py --seed 0
"""

import argparse

import gymnasium
import numpy as np
import torch
from torch import nn

import mwu_arena
from mwu_arena.envs import PolicyLearner

GAME = {"experts": 2, "rounds": 50, "feedback": "bandit"}
COPIES, WIDTH = 64, 8
FIRST_STATE = torch.zeros(GAME["experts"]), torch.zeros(GAME["experts"], WIDTH)


class Waits(mwu_arena.Adversary):
    """Both experts lose `level` while the policy drifts, and from then on its favourite loses."""

    batched, losses = True, "unit"
    level: float = 0.0

    def punish(self, game):
        is_favourite = game.weights.argmax(axis=1)[:, None] == np.arange(game.experts)
        return np.where(game.round[:, None] < game.rounds // 2, self.level, is_favourite)


OPPONENTS = [
    *(f"turncoat:turn={turn}" for turn in (0, 0.2, 0.35)),
    *(Waits(level=level) for level in (0, 1)),
    "random:error=[0.5,1]",
]


class Policy(nn.Module):
    """Keeps a score and a memory for each expert. The memory sets how the score learns."""

    def __init__(self):
        super().__init__()
        self.cell, self.dials = nn.Linear(5 + WIDTH, WIDTH), nn.Linear(WIDTH, 2)

    def forward(self, observation, state):
        scores, memory = state
        drawn, loss, time_left = observation.split([len(scores[0]), 1, 1], dim=1)
        chances = scores.softmax(1)
        importance = drawn / (chances + 0.2)
        inputs = torch.stack(
            torch.broadcast_tensors(drawn, loss, time_left, chances, scores / 4), 2
        )
        memory = self.cell(torch.cat([inputs, memory], 2)).tanh()
        rate, baseline = self.dials(memory).sigmoid().unbind(2)
        scores = scores - (0.2 + 0.3 * rate) * importance * (loss - 0.2 * baseline)
        scores = scores - scores.mean(1, keepdim=True)
        return scores.softmax(1), (scores, memory)


def episodes(policy, envs):
    """For each round, opponent and copy, the log chance of the draw and its reward. And regrets."""
    observations = np.concatenate([env.reset()[0] for env in envs])
    state = [part.expand(len(observations), *part.shape) for part in FIRST_STATE]
    logs, rewards = [], []
    for _ in range(GAME["rounds"]):
        chances, state = policy(torch.from_numpy(observations), state)
        draws = torch.multinomial(chances, 1)
        logs.append(chances.gather(1, draws).log().view(len(envs), COPIES))
        steps = []
        for env, disclosed, drawn in zip(
            envs, chances.split(COPIES), draws.split(COPIES), strict=True
        ):
            env.disclose(disclosed.detach().numpy())
            steps.append(env.step(drawn[:, 0].numpy()))
        observations = np.concatenate([step[0] for step in steps])
        rewards.append([step[1] for step in steps])
    regrets = [step[4]["regret"].mean() for step in steps]
    return torch.stack(logs), torch.tensor(np.array(rewards)), torch.tensor(regrets)


def train(seed, updates):
    torch.manual_seed(seed)
    envs = [
        gymnasium.make_vec("mwu_arena/Losses-v0", COPIES, adversary=it, **GAME) for it in OPPONENTS
    ]
    for index, env in enumerate(envs):
        env.reset(seed=(seed * len(envs) + index) * COPIES)
    policy = Policy()
    optimizer = torch.optim.Adam(policy.parameters(), 0.005)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, updates)
    for _ in range(updates):
        logs, rewards, regrets = episodes(policy, envs)
        returns = rewards.flip(0).cumsum(0).flip(0)
        advantages = returns - returns.mean(2, keepdim=True)
        # The worst case is the aim, so the opponents that cause the most regret count the most.
        gain = regrets.softmax(0) @ (logs * advantages).sum(0).mean(1)
        optimizer.zero_grad()
        (-gain).backward()
        nn.utils.clip_grad_norm_(policy.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return policy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--updates", type=int, default=200)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    learner = PolicyLearner(
        train(arguments.seed, arguments.updates), "recurrent", state=FIRST_STATE
    )
    results = mwu_arena.run([learner, "exp3-ix"], repeats=2000, **GAME)
    print("learner    verdict    worst mean regret")
    for verdict in results.verdicts:
        print(f"{verdict.learner:10} {verdict.verdict:10} {verdict.regret_sampled:.2f}")


if __name__ == "__main__":
    main()
