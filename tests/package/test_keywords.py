"""A mistyped keyword is answered with the nearest right one."""

from functools import partial

import gymnasium
import pytest

import mwu_arena
from mwu_arena import lab, report
from mwu_arena.data import replay
from mwu_arena.envs import PolicyLearner
from mwu_arena.envs.two_player import TwoPlayerEnv

NAMES = ["run", "play", "solve", "exploit", "Online", "check_learner", "check_adversary"]
TAKE_ROUNDS = [
    *(getattr(mwu_arena, name) for name in NAMES),
    *(getattr(report, name) for name in report.__all__ if name != "plot_witness"),
    *(lab.estimate, lab.rank_regret, TwoPlayerEnv),
    *(
        partial(make, f"mwu_arena/{name}-v0")
        for make in (gymnasium.make, gymnasium.make_vec)
        for name in ("Advice", "Losses", "Adversary")
    ),
]


@pytest.mark.parametrize(
    ("function", "keyword"),
    [
        *((it, "rounds") for it in TAKE_ROUNDS),
        (mwu_arena.load, "study"),
        (PolicyLearner, "greedy"),
        (partial(replay, "table.csv"), "record"),
        (partial(replay, "table.csv"), "outcome"),
    ],
)
def test_the_nearest_keyword_is_suggested(function, keyword):
    with pytest.raises(mwu_arena.InputError, match=f"did you mean '{keyword}'") as caught:
        function(**{keyword[:-1]: 1})
    assert isinstance(caught.value, TypeError)
