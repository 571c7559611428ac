from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwu_arena import Learner, play

DETERMINISTIC = ["majority", "halving", "halving-restart", "weighted-majority"]
DETERMINISTIC += ["weighted-majority:mistakes_only=true", "follow-the-leader:decide=vote"]


@pytest.mark.parametrize(("game", "n"), list(product(["advice", "losses"], [2, 5, 8])))
@pytest.mark.parametrize("learner", DETERMINISTIC)
def test_two_experts_makes_a_deterministic_learner_wrong_in_every_round(learner, game, n):
    match = play(learner, "two-experts", n, 1001, game=game)
    assert match.loss == match.realized_loss == 1001 >= 2 * match.best_expert_loss


@pytest.mark.parametrize("n", [2, 8, 38])
def test_two_experts_holds_the_ratio_at_seven_sixths(n):
    match = play("randomized-weighted-majority:eta=0.5", "two-experts", n, 1000)
    assert match.loss / match.best_expert_loss == pytest.approx(7 / 6)
    assert (match.announcement[::2] == 0.5).all()


class FairCoin(Learner):
    def announce(self, game):
        return [0.5, 0.5]


def test_two_experts_sides_with_the_camp_ahead_on_an_even_announcement():
    assert play(FairCoin, "two-experts", 4, 100).regret == 50


@pytest.mark.parametrize("symbols", [2, 5])
def test_majority_is_misled_in_every_round(symbols):
    assert play("majority", "misleading-majority", 8, 500, symbols=symbols).regret == 500


def test_the_hidden_expert_changes_with_the_repeat_and_slips_as_often_as_stated():
    spec = "misleading-majority:noise=0.1"
    totals = np.array([play("hedge", spec, 4, 1000, repeat=r, keep=()).totals for r in range(40)])
    assert set(totals.argmin(axis=1)) == {0, 1, 2, 3}
    assert totals.min(axis=1).mean() == pytest.approx(100, abs=6)
    assert (np.sort(totals)[:, 1:] == 1000).all()


def test_random_experts_have_their_rates_and_are_independent():
    losses = play("hedge", "random:error=[0.1,0.5,0.9]", 3, 100_000).losses
    assert losses.mean(axis=0) == pytest.approx([0.1, 0.5, 0.9], abs=0.007)
    assert np.corrcoef(losses.T) == pytest.approx(np.eye(3), abs=0.015)


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_correlated_experts_have_the_stated_rate_and_correlation(correlation):
    spec = f"correlated:groups=2,error=[0.2,0.4],correlation={correlation}"
    losses = play("hedge", spec, 6, 100_000).losses
    group = np.arange(6) % 2
    expected = np.where(np.eye(6), 1, correlation * (group[:, None] == group))
    assert losses.mean(axis=0) == pytest.approx([0.2, 0.4] * 3, abs=0.007)
    assert np.corrcoef(losses.T) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("n", [1, 2, 5, 200])
def test_punish_favourite_hits_the_first_heaviest_expert_alone(n):
    match = play("hedge", "punish-favourite", n, 450, game="losses")
    assert (match.losses == np.eye(n)[np.arange(450) % n]).all()


class Fixed(Learner):
    def __init__(self, weights):
        self.fixed = weights

    def weigh(self, game):
        return self.fixed


@given(st.lists(st.integers(1, 20), min_size=1, max_size=14))
def test_the_splitter_finds_the_evenest_split_or_beyond_ten_experts_a_close_one(weights):
    sides = play(Fixed(weights), "splitter", len(weights), 1).advice[0]
    imbalance = abs((2 * sides - 1) @ weights)
    if len(weights) <= 10:
        assert (
            imbalance == abs(np.array(list(product([-1, 1], repeat=len(weights)))) @ weights).min()
        )
    else:
        assert imbalance <= max(weights)


@pytest.mark.parametrize("weights", [[1, 0, 0], [0, 0, 1], [0] * 11 + [1]])
def test_the_splitter_sets_weightless_experts_against_a_lone_heavy_one(weights):
    assert play(Fixed(weights), "splitter", len(weights), 1).losses[0].tolist() == weights


@pytest.mark.parametrize("adversary", ["random", "punish-favourite", "two-experts", "splitter"])
def test_the_bridges_keep_the_losses_the_same_in_both_games(adversary):
    advice, losses = (play("hedge", adversary, 5, 300, game=it) for it in ("advice", "losses"))
    assert (advice.losses == losses.losses).all()
    assert (advice.losses == (advice.advice != advice.outcome[:, None])).all()
    assert advice.paid == pytest.approx(losses.paid)


def test_the_bridge_draws_the_outcome_and_the_wrong_symbol_uniformly():
    match = play("hedge", "punish-favourite", 1, 60_000, symbols=3)
    counts = np.bincount(3 * match.outcome + match.advice[:, 0], minlength=9).reshape(3, 3)
    assert counts == pytest.approx(10_000 * (1 - np.eye(3)), abs=400)
