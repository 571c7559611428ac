import math
from itertools import product

import numpy as np
import pytest
from roster_tools import play_rows, sweep

from mwu_arena import Game, make_adversary, make_learner, play
from mwu_arena.engine.batch import play_repeats

# Regret on the four cases at T = 1000, from an independent floating-point implementation.
FLIPFLOP_DATA = {
    "follow-the-leader": [499.75, 0.5, 0.5, 0.5],
    "hedge:eta=1": [122.5868718707, 75.488452596, 2.0354449601, 1.2520387781],
    "hedge": [9.5478611779, 10.2410437399, 13.5047351669, 11.764268276],
    "anytime-hedge": [12.8866927241, 13.0424434638, 14.409286054, 7.1198056537],
    "adahedge": [13.1703420409, 13.3840767977, 14.6599755021, 1.4723137466],
    "flipflop": [31.6728357067, 0.5, 0.5, 0.5],
    "adanormalhedge": [18.5356144929, 1.5587121076, 0.6600758014, 0.6269289998],
    "squint": [9.7249288047, 5.5593416721, 4.2963264562, 4.6157124705],
    "regret-matching": [16.0677506789, 0.5, 0.5, 0.5],
    "regret-matching:plus=true": [15.9499668075, 16.0677506789, 23.138544395, 30.1396993594],
    "gradient-descent": [11.4191595476, 12.135618528, 16.3181728763, 16.3075461516],
    "mwu": [3.5816517517, 4.3203369725, 10.406509584, 22.2486370779],
}
# Expected regret at each of HORIZONS, by (n, ranks), from an exact recursion.
HORIZONS = [1, 2, 3, 5, 10, 100]
RANK = {
    (2, (1,)): [0.5, 0.5, 0.75, 0.9375, 1.23046875, 3.9794618694],
    (3, (1, 3)): [0.5, 0.75, 0.875, 1.15625, 1.6728515625, 5.3149127587],
    (4, (1, 3)): [0.5, 1.0, 1.0, 1.375, 1.94921875, 6.2614681055],
    (5, (1, 3, 5)): [0.5, 1.0, 1.125, 1.53125, 2.1484375, 6.8610321003],
    (5, (1, 3)): [0.5, 1.0, 1.125, 1.5625, 2.16796875, 6.9132076109],
}


@pytest.mark.parametrize(
    "learner", sweep(FLIPFLOP_DATA, ["follow-the-leader", "hedge:eta=1", "hedge"])
)
def test_flipflop_data(learner):
    cases = [f"flipflop-data:case={case}" for case in (1, 2, 3, 4)]
    regrets = [play(learner, case, 2, 1000, game="losses").regret for case in cases]
    assert regrets == pytest.approx(FLIPFLOP_DATA[learner], abs=1e-9)


@pytest.mark.parametrize("experts, ranks", sweep(RANK, [(3, (1, 3))]))
def test_rank(experts, ranks):
    comb = list(ranks) == list(range(1, experts + 1, 2))
    adversary = make_adversary("rank" if comb else f"rank:ranks={list(ranks)}")
    for rounds, expected in zip(HORIZONS, RANK[experts, ranks], strict=True):
        game = Game("advice", experts, rounds)
        blocks = play_repeats(game, make_learner("hedge"), adversary, 0, range(25_600))
        regrets = np.concatenate([block.regret for block in blocks])
        error = regrets.std() / math.sqrt(len(regrets))
        assert regrets.mean() == pytest.approx(expected, abs=4 * error + 1e-9)
        assert error < 0.005 * expected


def minimax(rounds):
    return rounds * math.comb(rounds - 1, (rounds - 1) // 2) / 2**rounds


@pytest.mark.parametrize("rounds", [1, 2, 3, 4, 5])
def test_covers_worst_sequence_gives_the_minimax_regret(rounds):
    moves = [(0, 0), (0, 1), (1, 0)] + [(0.5, 0), (0, 0.25)] * (rounds < 4)
    matches = [play_rows("cover", rows, "unit") for rows in product(moves, repeat=rounds)]
    assert max(match.regret for match in matches) == pytest.approx(minimax(rounds), abs=1e-14)


@pytest.mark.parametrize("rounds", [10, 49, 50, 51, 1001, 20_000])
@pytest.mark.parametrize("adversary", ["two-experts", "rank", "turncoat"])
def test_cover_has_the_same_regret_whenever_the_experts_always_differ(adversary, rounds):
    match = play("cover", adversary, 2, rounds)
    assert match.regret == pytest.approx(minimax(rounds), rel=1e-10)
    assert match.bound - match.best_expert_loss == pytest.approx(minimax(rounds), rel=1e-12)


@pytest.mark.parametrize("experts", [2, 4, 16])
def test_loop_then_line_nearly_attains_hedges_bound(experts):
    regret = play("hedge", "loop-then-line", experts, 10_000).regret
    assert 0.98 <= regret / math.sqrt(10_000 * math.log(experts) / 2) <= 1


def test_fixed_share_keeps_its_bound_against_a_changing_expert():
    rows = 1 - np.repeat(np.eye(4), 500, axis=0)  # three switches, and no loss
    cost = math.log(4) + 3 * math.log(4 / (3 / 2000)) - 1996 * math.log(1 - 3 / 2000)
    bound = math.sqrt(cost * 2000 / 2)
    assert play_rows("fixed-share", rows).loss <= bound < play_rows("hedge", rows).loss


LOG = math.log(4)


@pytest.mark.parametrize(
    "learner, regret",
    [
        ("anytime-hedge", math.sqrt(900 * LOG)),
        ("adahedge", math.sqrt(900 * LOG) + 4 / 3 * LOG + 2),
        ("flipflop", 5.6366 * (math.sqrt(900 * LOG) / 2 + 2 / 3 * LOG + 1) + 1),
        ("regret-matching", 60),
        ("gradient-descent", 30),
        ("fixed-share:eta=0.1,alpha=0.01", (LOG - 899 * math.log(0.99)) / 0.1 + 0.1 * 900 / 8),
    ],
)
def test_bounds_are_the_stated_formulas(learner, regret):
    match = play(learner, "random", 4, 900)
    assert match.bound - match.best_expert_loss == pytest.approx(regret, rel=1e-5)


def test_second_order_bounds_are_the_stated_formulas():
    match = play("adanormalhedge", "random", 4, 900, game="losses")
    sizes = abs(match.paid[:, None] - match.losses).sum(axis=0)
    regrets = np.sqrt(3 * sizes * math.log(4 * (2 + math.log(901))))
    assert match.bound == pytest.approx((match.totals + regrets).min())
    match = play("squint", "random", 4, 900, game="losses")
    squares = ((match.paid[:, None] - match.losses) ** 2).sum(axis=0)
    regrets = 3 * np.sqrt(squares / 2 * math.log(1 + 4 * (1 + math.log(900)) / math.log(2)))
    assert match.bound == pytest.approx((match.totals + regrets).min())


@pytest.mark.parametrize("learner", sweep(["squint", "adanormalhedge", "cover"], ["cover"]))
def test_bounds_for_the_unit_interval_do_not_apply_to_signed_losses(learner):
    assert play(learner, "signed", 2, 50, game="losses").bound is None
