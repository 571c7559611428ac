"""A certificate or a lower bound is true of the user's own learner, or says what it assumes."""

import numpy as np
import pytest

from mwu_arena import InputError, Learner, exploit
from mwu_arena.checker import verify

pytestmark = pytest.mark.heavy


class Narrow(Learner):
    memoryless = symmetric = True  # which is false in one state

    def weigh(self, game):
        gaps = game.totals - game.best
        return gaps == 4 if tuple(gaps) == (4, 0, 3) else np.exp(-gaps)


def test_a_small_table_does_without_declared_traits(tmp_path):
    with pytest.raises(InputError, match=r"not .*symmetric.* without them 2\.523"):
        exploit(Narrow, 3, 6, certificate=tmp_path / "c.json")


def test_a_table_that_rests_on_them_names_them(tmp_path):
    class Leader(Learner):
        memoryless = True

        def weigh(self, game):
            return game.totals == game.best

    exploit(Leader, 2, ratio=True, max_gap=2, certificate=tmp_path / "c.json")
    proved, sentence = verify(tmp_path / "c.json")
    assert proved and "if it is memoryless" in sentence and "at most 3/2" in sentence


def test_state_from_an_earlier_match_gives_no_lower_bound():
    class Outlasts(Learner):
        def __init__(self):
            last = np.zeros(2)
            self.last = lambda: last

        def weigh(self, game):
            return 1.25 - self.last()

        def learn(self, game):
            self.last()[:] = game.losses

    with pytest.raises(InputError, match="outlasts a match"):
        exploit(Outlasts, 2, 3, game="losses", grid=1, seconds=2)
