"""A plug-in plays alike in plain Python, with `compiled = True`, and with `batched = True`."""

import subprocess
import sys

import numpy as np
import pytest
from roster_tools import sweep

from mwu_arena import Adversary, Game, Learner, PlayerError, exploit, make_adversary, play, run
from mwu_arena.engine.batch import play_repeats

BASE = 0.9


def soft(scores, rate):
    return np.exp(-rate * (scores - scores.min()))


class Readme(Learner):
    def weigh(self, game):
        return 0.97 ** (game.totals - game.best)


class Stateful(Learner):
    rate: float = 0.4

    def start(self, game):
        self.new, self.old = np.zeros(game.experts), np.zeros(game.experts)
        self.recent, self.live = np.zeros((5, game.experts)), np.ones(game.experts, bool)
        self.calm, self.spent = 0, 0

    def scores(self, extra):
        return self.new + extra * self.old + self.recent.sum(axis=0)

    def weigh(self, game):
        return soft(self.scores(0.5), self.rate + self.calm / 50) * (0.1 + self.live)

    def learn(self, game):
        before = self.new
        self.new = BASE * self.new + game.losses
        self.old = before
        self.recent[game.round % 5] = game.losses
        self.live &= game.totals < game.best + 4
        self.calm = self.calm + 1 if game.paid < 0.51 else 0
        self.spent += game.paid

    def bound(self, game, best):
        return self.spent + 1


class Draws(Learner):
    def start(self, game):
        self.luck = self.rng.random(game.experts)

    def weigh(self, game):
        return (
            self.luck
            + self.rng.random(game.experts)
            + self.rng.integers(0, 5)
            + self.rng.normal() ** 2
        )


class Announces(Learner):
    def announce(self, game):
        share = game.advice.sum() / game.experts
        return [1 - share, share]


class Contrary(Adversary):
    def advise(self, game):
        return self.rng.integers(0, 2, game.experts)

    def reveal(self, game):
        return game.announcement.argmin()


def compiled(player):
    return type(player.__name__, (player,), {"compiled": True})


TOTALS = ("loss", "realized_loss", "best_expert_loss", "regret", "bound", "signed")


def figures(learner, adversary, game="advice"):
    blocks = [
        vars(it) for it in play_repeats(Game(game, 3, 80), learner(), adversary(), 4, range(3))
    ]
    return {name: np.concatenate([it[name] for it in blocks]) for name in TOTALS}


def assert_alike(one, other):
    for name, values in one.items():
        np.testing.assert_allclose(other[name], values, rtol=1e-10, err_msg=name)


@pytest.mark.parametrize("learner", sweep([Readme, Stateful, Draws, Announces], [Stateful]))
def test_a_compiled_learner_plays_as_in_python(learner):
    random = type(make_adversary("random"))
    assert_alike(figures(learner, random), figures(compiled(learner), random))


@pytest.mark.heavy
@pytest.mark.parametrize("game", ["advice", "losses"])
def test_a_compiled_adversary_plays_as_in_python(game):
    assert_alike(figures(Readme, Contrary, game), figures(Readme, compiled(Contrary), game))


@pytest.mark.heavy
def test_a_compiled_learner_is_searched_and_attacked_alike():
    for learner in (Readme, Stateful):
        plain, fast = (exploit(it, 3, 4) for it in (learner, compiled(learner)))
        assert fast.exact and fast.value == pytest.approx(plain.value)
    plain, fast = run({"plain": Readme, "fast": compiled(Readme)}, "attack", rounds=4000).matches
    assert fast.regret == pytest.approx(plain.regret)


class UsesADict(Readme):
    def weigh(self, game):
        weights = np.ones(game.experts)
        return weights * vars(self).get("scale", 1)


class GlobalCoins(Readme):
    def weigh(self, game):
        weights = np.ones(game.experts)
        return weights + np.random.random(game.experts)


class LateWord(Readme):
    count = 0

    def learn(self, game):
        if game.round > 999:
            self.count = "many"


@pytest.mark.parametrize("learner", sweep([UsesADict, GlobalCoins, LateWord], [UsesADict]))
def test_what_differs_or_does_not_compile_is_an_error_with_its_line(learner):
    method = vars(learner).get("weigh") or learner.learn
    line = method.__code__.co_firstlineno + 2
    with pytest.raises(PlayerError, match=rf"cannot be compiled.*forms\.py, line {line}\)"):
        play(compiled(learner), "random", 3, 2000)


@pytest.mark.heavy
def test_compiled_code_is_cached_until_its_source_changes(tmp_path):
    script = """
import numba.core.event, mwu_arena
with numba.core.event.install_recorder("numba:compile") as events:
    print(mwu_arena.play("mine.py:Mine", "turncoat", 3, 9).loss, len(events.buffer) > 0)
"""
    source = "import mwu_arena\nclass Mine(mwu_arena.Learner):\n compiled = True\n"
    source += " def weigh(self, game):\n  return {} ** game.totals"
    base, answers = (
        np.random.default_rng().uniform(0.5, 0.9),
        [],
    )  # so that no earlier run cached it
    for value in (base, base, base / 2):
        (tmp_path / "mine.py").write_text(source.format(value))
        answers.append(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
        )
    assert [it[1] for it in answers] == [b"True", b"False", b"True"]
    assert answers[0][0] == answers[1][0] != answers[2][0]


class Forgetful(Learner):
    def start(self, game):
        self.scores, self.seen = np.zeros(game.experts), 0

    def weigh(self, game):
        noise = self.rng.random(game.totals.shape) if self.uses_coins else 0
        return (
            np.exp(self.scores.min(axis=-1, keepdims=True) - self.scores + 0 * game.totals) + noise
        )

    def learn(self, game):
        self.seen += 1
        self.scores = (1 - 1 / (self.seen + 1)) * self.scores + game.losses


class Favourite(Adversary):
    def punish(self, game):
        return game.weights == game.weights.max(axis=-1, keepdims=True)


def batched(player, **traits):
    return type(player.__name__, (player,), {"batched": True} | traits)


@pytest.mark.heavy
@pytest.mark.parametrize("coins", [False, True])
def test_batched_players_play_as_one_match_at_a_time(coins):
    plain, random = (
        batched(Forgetful, batched=False, uses_coins=coins),
        type(make_adversary("random")),
    )
    assert_alike(figures(plain, random), figures(batched(Forgetful, uses_coins=coins), random))
    assert_alike(figures(plain, Favourite), figures(plain, batched(Favourite)))


@pytest.mark.heavy
def test_a_search_feeds_a_batched_learner_whole_batches():
    calls = []

    class Counted(Learner):
        batched = relative = True

        def weigh(self, game):
            calls.append(game.matches)
            return 0.97 ** (game.totals - game.best[:, None])

    found = exploit(Counted, 3, 12)
    assert found.exact and found.value == pytest.approx(exploit("mwu:eta=0.03", 3, 12).value)
    assert max(calls) > 500
    assert exploit(batched(Forgetful), 2, 4).value == pytest.approx(exploit(Forgetful, 2, 4).value)


def test_a_batched_formula_that_would_broadcast_wrongly_is_refused():
    with pytest.raises(PlayerError, match="trial game of 11 matches: weigh raised ValueError"):
        play(batched(Readme), "random", 3, 5)


@pytest.mark.parametrize("adversary", ["two-experts", "punish-favourite"])
def test_a_plain_learner_is_asked_once_for_all_repeats_unless_they_diverge(adversary):
    calls = []

    class Counted(Readme):
        watches_draws: bool = False

        def weigh(self, game):
            calls.append(game.round)
            return super().weigh(game) + (self.watches_draws and game.round > 20 and game.suffered)

    for watches in (False, True):
        calls.clear()
        players = Counted(watches_draws=watches), make_adversary(adversary)
        blocks = [vars(it) for it in play_repeats(Game("advice", 3, 50), *players, 0, range(9))]
        assert len(calls) > 9 * 50 if watches else len(calls) == 50
        for name in ("loss", "realized_loss"):
            alone = [getattr(play(*players, 3, 50, repeat=it), name) for it in range(9)]
            assert np.concatenate([it[name] for it in blocks]).tolist() == alone
