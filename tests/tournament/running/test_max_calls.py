"""A costly learner is asked no more than it may be, and never the same thing twice."""

import json
import threading
import time
from collections import defaultdict

import numpy as np
import pytest
from every_sequence import worst_regret

from mwu_arena import InputError, Learner, exploit, load, play, run
from mwu_arena.cli import main
from mwu_arena.envs import PolicyLearner
from mwu_arena.errors import SlowLearnerWarning

ASKED = []


@pytest.fixture(autouse=True)
def nothing_asked():
    ASKED.clear()


class Leader(Learner):
    def weigh(self, game):
        ASKED.append(tuple(game.totals))
        return game.totals == game.totals.min()


class Remembers(Learner):
    """Like a language model, it is shown the whole history over a connection."""

    def start(self, game):
        self.history, self.connection = [], threading.Lock()

    def announce(self, game):
        ASKED.append((*self.history, tuple(game.advice)))
        totals = np.sum([np.zeros(game.experts), *self.history], axis=0)
        weights = 0.7**totals
        return np.bincount(game.advice, weights / weights.sum(), 2)

    def learn(self, game):
        self.history.append(tuple(game.losses))


class Tosses(Learner):
    def weigh(self, game):
        ASKED.append(None)
        noise = self.rng.random(game.experts) + np.random.random(game.experts)
        return np.arange(game.experts) == (game.totals + 4 * noise).argmin()


class InBatches(Learner):
    batched = True

    def weigh(self, game):
        ASKED.extend(map(tuple, game.totals))
        return game.totals == game.totals.min(axis=1, keepdims=True)


def leading(seen):
    ASKED.append(seen.tobytes())
    return (seen[:2] == 0) / (seen[:2] == 0).sum()


@pytest.mark.parametrize("game", ["advice", pytest.param("losses", marks=pytest.mark.heavy)])
def test_2000_calls_show_follow_the_leader_its_worst_case(game):
    # At a tie it loses 1/2, and then the leader loses 1: a regret of 1/2 in two rounds.
    results = run([Leader, "hedge"], experts=2, rounds=100, game=game, max_calls=2000)
    assert results.verdicts[0].regret_at_least >= 0.9 * 25
    assert results.calls == {"Leader": len(ASKED)} and len(set(ASKED)) == len(ASKED) <= 2000
    assert f"asked for {len(ASKED)} moves" in str(results)
    ASKED.clear()
    found = exploit(Leader, 2, 100, game=game, max_calls=2000)
    assert found.transcript().regret == found.value >= 0.9 * 25 and not found.exact
    assert found.calls == len(set(ASKED)) == len(ASKED) <= 2000


@pytest.mark.parametrize("limit", [80, 137, 500])
@pytest.mark.parametrize("learner", [Remembers, Tosses, InBatches, PolicyLearner(leading)])
def test_the_limit_holds_and_each_match_is_the_one_that_play_gives(learner, limit):
    game = "advice" if learner is Remembers else "losses"
    size = {"experts": 2, "rounds": [10, 30], "game": game, "repeats": 3}
    results = run({"it": learner}, ["two-experts", "random", "attack"], max_calls=limit, **size)
    for verdict in results.verdicts:
        results.witness("it", rounds=verdict.rounds)
    assert results.calls["it"] == len(ASKED) <= limit and not results.failures
    if learner in (Remembers, InBatches):  # the others see the horizon, or have coins
        assert max(map(ASKED.count, ASKED)) <= len(size["rounds"])
    for match in results.matches:
        adversary = match.plan.strategy.adversary() if match.plan else match.adversary
        losses = [
            play(learner, adversary, 2, match.rounds, game=game, repeat=it).loss
            for it in range(match.repeats)
        ]
        assert match.loss == pytest.approx(np.mean(losses), abs=1e-12)


def test_a_game_that_the_calls_cover_is_searched_exactly():
    found = exploit(Leader, 2, 5, game="losses", grid=1, max_calls=100)
    assert found.exact and found.calls <= 25  # one for each pair of totals
    assert found.value == worst_regret(Leader, 2, 5, "losses")


def test_a_stored_study_keeps_its_count_and_resumes_without_a_call(tmp_path):
    study = {"experts": 2, "rounds": 30, "max_calls": 200, "out": tmp_path}
    first = run(Remembers, **study)
    assert first.skipped and min(it.repeats for it in first.matches) < 16
    ASKED.clear()
    assert load(tmp_path) == first == run(Remembers, **study) and not ASKED
    with pytest.raises(InputError, match="max_calls=200, not None"):
        run(Remembers, **study | {"max_calls": None})


SHARED = defaultdict(float)


class Shares(Learner):
    def weigh(self, game):
        SHARED["mean"] = 0.5 * SHARED["mean"] + game.totals[0]
        return [1, 1 + SHARED["mean"]]


def test_what_cannot_be_kept_to_the_limit_is_refused():
    for call, cause in [
        (lambda: run(Leader, max_calls=2000), "10000 calls"),
        (lambda: run(Leader, max_calls=0), "at least 1"),
        (lambda: exploit(Leader, 2, ratio=True, max_calls=9), "goes with rounds"),
        (lambda: exploit(Shares, 2, 20, max_calls=200), "reads SHARED"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    assert not ASKED


@pytest.mark.heavy
def test_the_command_counts_every_call_with_its_witness_and_any_workers(tmp_path, capsys):
    (tmp_path / "model.py").write_text(
        "import mwu_arena\nclass Model(mwu_arena.Learner):\n def weigh(self, game):\n"
        f"  open({str(tmp_path / 'calls')!r}, 'a').write('.')\n  return 0.5**game.totals"
    )
    flags = f"--rounds 50 --max-calls 500 --workers 4 --json --witness {tmp_path}/w.csv".split()
    assert main(["run", "-l", f"{tmp_path}/model.py:Model", *flags]) == 0
    (calls,) = json.loads(capsys.readouterr().out)["calls"].values()
    assert calls == len((tmp_path / "calls").read_text()) <= 500


class Slow(Learner):
    def weigh(self, game):
        time.sleep(0.005)
        return 0.9**game.totals


@pytest.mark.heavy
@pytest.mark.filterwarnings("error::mwu_arena.errors.SlowLearnerWarning")
@pytest.mark.parametrize("job", [run, lambda learner: exploit(learner, 4, 100)])
def test_a_slow_learner_is_announced_early(job):
    with pytest.raises(SlowLearnerWarning, match=r"ms a round .* (hours|minutes).*--max-calls"):
        job(Slow)
