import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from roster_tools import sweep

from mwu_arena import Adversary, Game, InputError, Online, PlayerError, play, run
from mwu_arena.engine.batch import play_repeats
from mwu_arena.roster.registry import make_adversary, make_learner


@pytest.mark.parametrize("game", ["advice", "losses"])
@pytest.mark.parametrize("n", sweep([2, 7, 43], [7, 43]))
@pytest.mark.parametrize(
    "pair", [("hedge", "correlated"), ("weighted-majority:eta=0.5", "splitter"), ("mwu", "random")]
)
def test_a_repeat_has_the_same_bits_alone_or_beside_others(pair, n, game):
    players = make_learner(pair[0]), make_adversary(pair[1])
    (block,) = play_repeats(Game(game, n, 200), *players, 5, range(3, 14), [77, 200])
    for lane in (0, 10):
        alone = play(*pair, n, 200, game=game, seed=5, repeat=3 + lane)
        assert block.loss[lane] == alone.loss
        assert block.realized_loss[lane] == alone.realized_loss == alone.suffered.sum()
        assert block.best_expert_loss[lane] == alone.best_expert_loss == alone.losses.sum(0).min()
        early = alone.paid[:77].sum() - alone.losses[:77].sum(0).min()
        curve = [block.curve[it][lane] for it in (77, 200)]
        assert curve == pytest.approx([early, alone.regret])


@pytest.mark.parametrize("game", ["advice", "losses"])
def test_draws_follow_the_announcement(game):
    match = play("hedge:eta=1", "random", 3, 50_000, game=game, symbols=3)
    counts = np.bincount(match.draw, minlength=3)
    assert counts == pytest.approx(match.announcement.sum(0), abs=4 * 0.5 * 50_000**0.5)
    assert (match.announcement[np.arange(50_000), match.draw] > 0).all()


def test_all_learners_meet_the_same_random_experts():
    first, second = (play(learner, "random", 8, 50) for learner in ("majority", "hedge"))
    assert (first.advice == second.advice).all()
    assert (first.advice != play("hedge", "random", 8, 50, seed=1).advice).any()


@pytest.mark.parametrize("game", ["advice", "losses"])
def test_with_the_draw_in_sight_the_loss_is_realized_and_has_no_bound(game):
    match = play("hedge", "two-experts", 4, 200, game=game, sight="draw")
    assert (match.loss, match.realized_loss, match.bound) == (200, 200, None)
    assert play("weighted-majority", "two-experts", 4, 200, sight="draw").bound is not None


@pytest.mark.parametrize("game", ["advice", "losses"])
@pytest.mark.parametrize("learner", ["hedge", "mwu", "weighted-majority", "halving-restart"])
def test_the_online_api_gives_the_transcript_of_the_engine(learner, game):
    match = play(learner, "correlated", 5, 120, game=game, seed=9)
    online = Online(learner, 5, 120, game=game, seed=9)
    for t in range(120):
        assert online.weights.tolist() == match.weights[t].tolist()
        assert online.predict(match.advice[t] if game == "advice" else None) == match.draw[t]
        assert online.announcement.tolist() == match.announcement[t].tolist()
        online.update(match.outcome[t] if game == "advice" else match.losses[t])
        if t == 60:
            online = pickle.loads(pickle.dumps(copy.deepcopy(online)))
    assert (online.loss, online.realized_loss) == (match.loss, match.realized_loss)
    assert online.regret == match.regret
    with pytest.raises(InputError, match="all 120 rounds"):
        online.predict(match.losses[0] if game == "advice" else None)


def test_online_weights_after_the_last_round_include_it_or_are_refused():
    learners = [Online(spec, 2, 1, game="losses") for spec in ("mwu:eta=0.5", "cover")]
    for learner in learners:
        learner.update([1, 0])
    assert learners[0].weights == pytest.approx([1 / 3, 2 / 3])
    with pytest.raises(InputError, match="no weights after the last round"):
        _ = learners[1].weights


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        ([0, np.nan], "NaN at index 1"),
        ([1.5, 0], r"1.5 at index 0.*\[-1, 1\]"),
        ([0, 0, 0], r"shape \(3,\)"),
        (0.5, r"shape \(\)"),
        (["0", "1"], "not numbers"),
    ],
)
def test_bad_losses_are_refused_and_change_nothing(losses, cause):
    online = Online("hedge:eta=1", 2, game="losses")
    with pytest.raises(InputError, match=cause):
        online.update(losses)
    online.update([0, 1])
    assert (online.loss, online.totals.tolist()) == (0.5, [0, 1])


def test_the_online_api_refuses_bad_symbols_and_calls_out_of_turn():
    online = Online("majority", 3)
    with pytest.raises(InputError, match="call predict"):
        online.update(1)
    with pytest.raises(InputError, match="2 at index 1; each entry must be a symbol from 0 to 1"):
        online.predict([0, 2, 1])
    assert online.predict([0, 1, 1]) == 1
    with pytest.raises(InputError, match=r"outcome: got 0\.5"):
        online.update(0.5)
    online.update(0)
    assert online.loss == 1
    with pytest.raises(InputError, match="horizon"):
        Online("hedge", 3)


class Constant(Adversary):
    value: float = 0.0

    def punish(self, game):
        return np.full(game.experts, self.value if game.round == 2 else 0.0)


def test_an_adversary_out_of_range_is_named_with_the_round():
    with pytest.raises(PlayerError, match=r"Constant:value=2\.0, round 3: punish gave 2"):
        play("hedge", Constant(value=2), game="losses")


@pytest.mark.heavy
def test_ten_million_rounds_take_constant_memory_and_keep_finite_weights():
    run("mwu:eta=0.5", "misleading-majority", experts=2, rounds=10, repeats=1)
    tracemalloc.start()
    (match,) = run("mwu:eta=0.5", "misleading-majority", experts=2, rounds=10**7, repeats=1).matches
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6
    assert sorted(weight for _, weight in match.weights[-1]) == [0, 1]
    assert match.loss == pytest.approx(sum(1 / (1 + 2**t) for t in range(99)))


@pytest.mark.parametrize(
    ("n", "rounds"), sweep([(1, 1), (1, 50), (8, 1), (100_000, 2)], [(1, 1), (1, 50), (8, 1)])
)
def test_extreme_sizes_play(n, rounds):
    results = run(experts=n, rounds=rounds, repeats=1)
    assert len(results.matches) == 8 * 7
    assert {verdict.verdict for verdict in results.verdicts} == {"too-short"}
    assert not results.broken_bounds
    assert all(0 <= match.loss <= rounds for match in results.matches)


def test_a_transcript_too_large_is_refused():
    with pytest.raises(InputError, match="GiB"):
        play("hedge", "random", 1000, 10**9)
