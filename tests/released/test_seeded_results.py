"""No bit of a built-in player's seeded results changes unless RULES_VERSION does."""

import json

import pytest
from seeded_results import FILE, SETTINGS, VARIANTS, digest, key

from mwu_arena import Adversary, Learner
from mwu_arena.roster.registry import roster
from mwu_arena.tournament.rules_version import RULES_VERSION

RECORDED = json.loads(FILE.read_text())
LEARNERS = [*sorted(roster(Learner)), *VARIANTS]
ADVERSARIES = sorted(roster(Adversary).keys() - {"attack"})


def recorded(learner, setting):
    return RECORDED["digests"][key(learner, setting)]


def test_the_record_is_of_these_rules_and_of_the_whole_roster():
    assert RECORDED["rules"] == RULES_VERSION
    assert all(any(recorded(learner, it) for it in SETTINGS) for learner in LEARNERS)
    assert set().union(*RECORDED["digests"].values()) == set(ADVERSARIES)


def first_setting(learner, adversary):
    return next(it for it in SETTINGS if adversary in recorded(learner, it))


@pytest.mark.parametrize(
    "pair",
    [(it, "random") for it in LEARNERS] + [("hedge", it) for it in ADVERSARIES],
    ids="-".join,
)
def test_each_player_keeps_its_bits(pair):
    setting = first_setting(*pair)
    assert digest(*pair, *setting) == recorded(pair[0], setting)[pair[1]]


@pytest.mark.parametrize(
    "learner",
    [
        pytest.param(it, marks=pytest.mark.heavy if it == "adahedge" else pytest.mark.exhaustive)
        for it in LEARNERS
    ],
)
def test_every_pair_keeps_its_bits_in_every_setting(learner):
    for setting in SETTINGS:
        expected = recorded(learner, setting)
        assert {name: digest(learner, name, *setting) for name in expected} == expected
