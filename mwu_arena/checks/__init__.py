"""Tests that any learner or adversary should pass. The built-in ones pass them all.

Start with `learners`, which lists its checks by name. `adversaries` has the other side's, and
`common` plays the trials that both compare.
"""

from .adversaries import check_adversary
from .learners import check_learner

__all__ = ["check_adversary", "check_learner"]
