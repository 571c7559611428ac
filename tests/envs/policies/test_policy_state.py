"""A policy is judged with its own memory, and as it stood when it was handed over."""

import numpy as np
import pytest
from episodes import episode, make, make_vec

from mwu_arena import InputError, exploit, play, run
from mwu_arena.envs import BestResponse, PolicyAdversary, PolicyLearner
from mwu_arena.envs.two_player import TwoPlayerEnv

SIZE = {"experts": 2, "rounds": 9}


def fading(seen, state):
    """Trusts the experts by a fading mean of their gaps. It takes one match or a batch."""
    mean = 0.5 * state["mean"] + seen[..., :2]
    return 0.5 - 3 * mean, {"mean": mean, "steps": state["steps"] + 0.5}


FIRST = {"mean": np.zeros(2, np.float32), "steps": 0}


def stateful(policy, state):
    def act(seen):
        nonlocal state
        action, state = policy(seen, state)
        return action

    return act


@pytest.mark.parametrize("batched", [False, True])
def test_a_policy_with_state_plays_as_in_its_env_and_has_an_exact_worst_case(batched):
    learner = PolicyLearner(fading, game="losses", state=FIRST, batched=batched)
    env = make("Losses", adversary="random", **SIZE)
    info = episode(env, stateful(fading, FIRST))[-1][4]
    assert play(learner, "random", **SIZE).loss == pytest.approx(info["loss"])

    def regret(losses):
        act, totals, loss = stateful(fading, FIRST), np.zeros(2), 0.0
        for played, row in enumerate(losses):
            gaps = totals - totals.min()
            scores = act(np.append(gaps / (gaps + 2), 1 - played / 4))
            first = np.clip((1 + scores[0] - scores[1]) / 2, 0, 1)  # projected on the simplex
            loss, totals = loss + first * row[0] + (1 - first) * row[1], totals + row
        return loss - totals.min()

    worst = max(regret(np.reshape(it, (4, 2))) for it in np.ndindex((2,) * 8))
    found = exploit(learner, 2, 4, grid=1)
    assert found.exact and found.value == pytest.approx(worst, abs=1e-6)


def in_a_closure():
    state = FIRST

    def act(seen):
        nonlocal state
        action, state = fading(seen, FIRST if np.all(seen[..., -1] == 1) else state)
        return action

    return act


class InAnObject:
    state = FIRST

    def __call__(self, seen):
        action, self.state = fading(seen, self.state)
        return action


def switches_late():
    calls = []

    def act(seen):
        calls.append(1)
        return int(len(calls) > 300)

    return act


def gives_up_at_a_wide_gap():
    has_given_up = [False]

    def act(seen):
        has_given_up[0] |= seen[:2].max() > 0.6
        return -seen[:2] * (not has_given_up[0])

    return act


@pytest.mark.parametrize(
    "policy", [in_a_closure, switches_late, gives_up_at_a_wide_gap, InAnObject]
)
def test_state_out_of_reach_is_refused(policy):
    learner = PolicyLearner(policy(), game="losses", batched=policy is InAnObject)
    with pytest.raises(InputError, match="state=INITIAL"):
        play(learner, "random:error=[0,1]", 2, 400)


RATES = np.array([3.0, 3.0])


class Agent:
    def act(self, seen):
        return -RATES * seen[:2]


class Heir(Agent):
    def __call__(self, seen):
        return super().act(seen)


@pytest.mark.parametrize("policy", [Agent().act, Heir(), lambda seen: Agent().act(seen)])
def test_weights_that_a_method_refers_to_are_copied(policy):
    learner = PolicyLearner(policy, game="losses")
    before = play(learner, "two-experts", **SIZE).loss
    RATES[:] *= -1
    assert play(learner, "two-experts", **SIZE).loss == before
    assert play(PolicyLearner(policy, game="losses"), "two-experts", **SIZE).loss != before


@pytest.mark.heavy
def test_a_worker_plays_the_weights_that_were_trained_in_a_module(tmp_path, monkeypatch):
    (tmp_path / "my_agent.py").write_text("rate = [0.0]\ndef act(seen): return -rate[0] * seen[:2]")
    monkeypatch.syspath_prepend(tmp_path)
    import my_agent

    my_agent.rate[0] = 2.0
    learner = PolicyLearner(lambda seen: my_agent.act(seen), game="losses")
    (match,) = run(learner, "two-experts", repeats=1, **SIZE).matches
    env = make("Losses", adversary="two-experts", **SIZE)
    assert match.loss == pytest.approx(episode(env, my_agent.act)[-1][4]["loss"])


@pytest.mark.parametrize(
    ("settings", "action"),
    [({"game": "losses", "losses": "signed"}, [-0.5, 1]), ({"action": "discrete"}, [0, 1, 1, 0])],
)
def test_an_adversary_reads_its_actions_as_its_env_does(settings, action):
    env = make("Adversary", learner="hedge", **settings, **SIZE)
    match = play("hedge", PolicyAdversary(lambda seen: action, env=env), **SIZE)
    assert match.loss == pytest.approx(episode(env, lambda seen: action)[-1][4]["loss"])


def test_an_objects_state_and_a_cache_are_no_fault():
    cache = {}

    def cached(seen):
        return cache.setdefault(seen.tobytes(), -seen[:2])

    def loss(policy, **options):
        return play(PolicyLearner(policy, game="losses", **options), "random", **SIZE).loss

    assert loss(InAnObject()) == loss(fading, state=FIRST)
    assert loss(cached) == loss(lambda seen: -seen[:2])


def test_a_function_is_copied_with_its_weights_but_not_its_log():
    weights, log = {"rate": np.array([3.0])}, [np.zeros(1)]

    def scores(seen):
        return -weights["rate"] * seen[:2]

    def policy(seen):
        log.append(seen)
        return scores(seen)

    learner = PolicyLearner(policy, game="losses")
    before = play(learner, "two-experts", **SIZE).loss
    weights["rate"] *= -1
    assert play(learner, "two-experts", **SIZE).loss == before
    assert len(log) == 1 + 2 * SIZE["rounds"]
    assert play(PolicyLearner(policy, game="losses"), "two-experts", **SIZE).loss != before


@pytest.mark.heavy
def test_best_response_keeps_the_policy_that_its_history_lists_in_a_sync_env():
    class Trained:
        rate = 0.0

    envs = make_vec("Losses", 2, vectorization_mode="sync", **SIZE)
    agent, trainer = Trained(), BestResponse(envs, keep=1, share=1, grid=1)
    for agent.rate in (1.0, -1.0):
        found = trainer.challenge(PolicyLearner(lambda seen: -agent.rate * seen[:2]))
    assert trainer.history[0] < trainer.history[1]
    assert exploit(trainer.best, game="losses", grid=1, **SIZE).value == trainer.history[0]
    info = episode(envs, lambda seen: seen[:, :2])[-1][4]
    assert info["regret"] == pytest.approx([found.value] * 2)


def test_greedy_plays_a_functions_likeliest_choice():
    learner = PolicyLearner(lambda seen: [0.4, 0.6], game="losses", greedy=True)
    assert play(learner, "random", **SIZE).announcement.tolist() == [[0, 1]] * SIZE["rounds"]


@pytest.mark.heavy
def test_a_policy_names_the_game_of_its_tournament():
    learner = PolicyLearner(lambda seen: -seen[:2], game="losses")
    results = run([learner, "hedge"], "two-experts", repeats=1, workers=1, **SIZE)
    assert (results.study.game, len(results.matches)) == ("losses", 2)


@pytest.mark.parametrize("batched", [False, pytest.param(True, marks=pytest.mark.heavy)])
def test_an_adversary_from_the_two_player_env_plays_as_it_does_there(batched):
    duel = TwoPlayerEnv("advice", experts=3, rounds=15)
    sizes = {it: duel.observation_space(it).shape[0] for it in duel.possible_agents}
    coins = np.random.default_rng(2)
    ours, theirs = coins.normal(size=(sizes["learner_0"], 2)), coins.normal(size=(13, 4))
    agents = {
        "learner_0": lambda seen: seen @ ours / 4,
        "adversary_0": lambda seen: np.sin(3 * seen @ theirs),
    }
    duel.reset(seed=0)
    while not duel.last()[2]:
        duel.step(agents[duel.agent_selection](duel.last()[0]))
    adversary = PolicyAdversary(agents["adversary_0"], batched=batched)
    match = play(PolicyLearner(agents["learner_0"]), adversary, 3, 15)
    assert match.regret == pytest.approx(duel.last()[4]["regret"])


def test_a_layout_that_was_kept_follows_a_new_horizon():
    env = make("Losses", adversary="punish-favourite", **SIZE)
    layout = env.unwrapped.layout
    env.reset(options={"rounds": 100})
    seen = env.step([1, 0])[0]
    assert layout.rounds_left(seen) == 99 and layout.gaps(seen) == pytest.approx([1, 0])
