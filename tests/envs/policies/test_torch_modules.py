"""A torch module is a policy as it stands."""

import pickle

import pytest
from episodes import episode, make

from mwu_arena import InputError, play, run
from mwu_arena.envs import PolicyLearner
from mwu_arena.tournament.store.identity import fingerprint

pytestmark = pytest.mark.heavy
SIZE = {"experts": 2, "rounds": 9}


@pytest.fixture(scope="module")
def torch():
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    return torch


def module_of(torch, forward, **parts):
    module = type("Policy", (torch.nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        setattr(module, name, part)
    return module


def loss_in_env(act):
    return episode(make("Losses", adversary="punish-favourite", **SIZE), act)[-1][4]["loss"]


def loss_in_play(learner):
    return play(learner, "punish-favourite", game="losses", **SIZE).loss


def test_it_is_copied_without_dropout_and_fingerprinted_by_its_weights(torch):
    net = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(), torch.nn.Linear(8, 2))
    learner = PolicyLearner(net)
    assert net.training
    expected = loss_in_env(lambda seen: net.eval()(torch.from_numpy(seen)).detach().numpy())
    for policy in (lambda it: it, lambda it: lambda seen: it(torch.from_numpy(seen))):
        prints = [
            fingerprint(PolicyLearner(policy(it))) for it in (net, pickle.loads(pickle.dumps(net)))
        ]
        net[2].bias.data[0] += 1
        assert prints[0] == prints[1] != fingerprint(PolicyLearner(policy(net)))
    assert loss_in_play(learner) == pytest.approx(expected, abs=1e-5)


def test_a_recurrent_module_gets_its_state_and_one_that_hides_it_is_refused(torch):
    def forward(self, seen, state):
        state = self.cell(seen, state)
        return torch.distributions.Categorical(logits=9 * state[0]), state

    net, memory = module_of(torch, forward, cell=torch.nn.LSTMCell(3, 2)), [None]

    def act(seen):
        chances, memory[0] = net(torch.from_numpy(seen)[None], memory[0])
        return chances.probs[0].detach().numpy()

    expected = loss_in_env(act)
    for state in (None, (torch.zeros(2), torch.zeros(2))):
        assert loss_in_play(PolicyLearner(net, state=state)) == pytest.approx(expected, abs=1e-5)

    def hiding(self, seen):
        self.state = self.cell(seen, self.state)
        return self.state[0]

    with pytest.raises(InputError, match="state=INITIAL"):
        loss_in_play(PolicyLearner(module_of(torch, hiding, cell=net.cell, state=None)))


def test_its_samples_follow_the_seed_of_each_repeat_and_are_private(torch, tmp_path):
    def forward(self, seen):
        return torch.distributions.Categorical(logits=0 * seen[:, :2]).sample()

    learner = PolicyLearner(module_of(torch, forward), game="losses")
    size = {"experts": 2, "rounds": 40, "workers": 1, "out": tmp_path}
    results = run(learner, "punish-favourite", repeats=6, **size)
    losses = [results.transcript("Policy", "punish-favourite", repeat=it).loss for it in range(6)]
    assert results.matches[0].loss == pytest.approx(sum(losses) / 6)
    assert len(set(losses)) > 1 and max(losses) < 35  # seen, it would lose all 40
