import numpy as np
import pytest

from mwu_arena import CannotPlay, InputError, make_adversary, play


def losses_of(adversary, experts, rounds, learner="hedge"):
    return play(learner, adversary, experts, rounds, game="losses").losses


def test_turncoats_majority_is_right_and_then_wrong():
    expected = [[0, 0, 0, 1, 1]] * 2 + [[1, 1, 1, 0, 0]] * 6
    assert losses_of("turncoat", 5, 8).tolist() == expected
    assert losses_of("turncoat:turn=0.5", 2, 2).tolist() == [[0, 1], [1, 0]]


def test_switching_hands_the_lead_round():
    losses = losses_of("switching:period=2,noise=0,error=1", 3, 8)
    assert losses.argmin(axis=1).tolist() == [0, 0, 1, 1, 2, 2, 0, 0]
    rates = losses_of("switching", 5, 20_000).reshape(4, -1, 5).mean(axis=1)
    assert rates == pytest.approx(0.5 - 0.4 * np.eye(4, 5), abs=0.03)


@pytest.mark.parametrize("experts", [7, 300])
def test_rank_punishes_the_listed_ranks_or_the_rest(experts):
    losses = losses_of("rank:ranks=[1,4]", experts, 40)
    listed = np.isin(np.arange(experts), [0, 3])
    by_rank = [
        row[np.argsort(totals, kind="stable")]
        for row, totals in zip(losses, losses.cumsum(axis=0) - losses, strict=True)
    ]
    assert {tuple(row) for row in by_rank} == {tuple(listed), tuple(~listed)}


def test_loop_then_line():
    expected = [[1, 0, 1, 0], [0, 1, 0, 1]] * 2 + [[0, 1, 1, 1]] * 3
    assert losses_of("loop-then-line:line=3", 4, 7).tolist() == expected


def test_signed_fills_the_range_and_hurts_the_heavy():
    match = play("hedge", "signed", 4, 4000, game="losses")
    assert ((match.losses > 0) == (match.weights > 0.25)).all()
    assert np.histogram(match.losses, 20, (-1, 1))[0].min() > 400


def test_matrix_game_plays_the_best_response():
    matrix = np.random.default_rng(0).uniform(-1, 1, (4, 6))
    match = play("hedge", f"matrix-game:matrix={matrix.tolist()}", 4, 300, game="losses")
    assert (match.losses == matrix.T[(match.announcement @ matrix).argmax(axis=1)]).all()


def test_matrix_game_approaches_the_value():
    match = play("hedge", "matrix-game:matrix=[[1,0],[0,0.5]]", 2, 10_000, game="losses")
    assert 1 / 3 <= match.loss / 10_000 <= 1 / 3 + np.sqrt(np.log(2) / 20_000)
    assert match.bound - match.best_expert_loss == pytest.approx(np.sqrt(5000 * np.log(2)))


@pytest.mark.parametrize(
    "spec, experts, reason",
    [
        ("rank:ranks=[9]", 8, "no rank 9 among 8"),
        ("flipflop-data", 8, "at most 2 experts"),
        ("matrix-game:matrix=[[0,1],[1,0]]", 3, "2 rows for 3 experts"),
    ],
)
def test_a_game_that_does_not_fit_is_refused_with_its_reason(spec, experts, reason):
    with pytest.raises(CannotPlay, match=reason):
        losses_of(spec, experts, 10)


@pytest.mark.parametrize(
    "spec, cause",
    [
        ("matrix-game:matrix=[[0,1],[1]]", "differ in length"),
        ("matrix-game:matrix=[[0,2]]", r"in \[-1, 1\]"),
        ("flipflop-data:case=5", r"in \[1, 4\]"),
        ("switching:period=0", "period must be"),
    ],
)
def test_bad_parameters(spec, cause):
    with pytest.raises(InputError, match=cause):
        make_adversary(spec)
