"""What every installed player must do. A new learner need only be named in `BOUND_COVERS`."""

import numpy as np
import pytest
from roster_tools import Constant, assert_keeps_its_bound, has_bound, play_rows, sweep

from mwu_arena import (
    Adversary,
    CannotPlay,
    Game,
    Learner,
    check_adversary,
    check_learner,
    exploit,
    make_adversary,
    make_learner,
    play,
)
from mwu_arena.engine.arena import Arena
from mwu_arena.roster.registry import roster
from mwu_arena.search.script import Script

LEARNERS, ADVERSARIES = sorted(roster(Learner)), sorted(roster(Adversary))
MILLION = 10**6
FRACTIONAL = {"signed": "signed", "matrix-game": "signed", "flipflop-data": "unit"}
VARIANTS = ["regret-matching:plus=true", "fixed-share:alpha=0", "binomial-weights:budget=1"]


@pytest.fixture(scope="module")
def adversaries(tmp_path_factory):
    """A spec for each adversary: two need a file to read."""
    path = tmp_path_factory.mktemp("table") / "advice.csv"
    rows = np.random.default_rng(0).integers(2, size=(30, 3))
    np.savetxt(path, rows, "%d", ",", header="a,b,outcome", comments="")
    Script.of(rows[:, :2], rows[:, 2], cycle=7).save(path.with_name("witness.csv"))
    specs = {
        "table": f"table:path={path}",
        "witness": f"witness:path={path.with_name('witness.csv')}",
    }
    specs["attack"] = "attack:budget=0.01,exact=false"
    return {name: specs.get(name, name) for name in ADVERSARIES}


def one_size(role, name):
    """Each further size compiles the kernels again."""
    return {
        "experts": 2 if name in ("table", "witness") else min(3, roster(role)[name].max_experts)
    }


@pytest.mark.parametrize("name", sweep(LEARNERS, ["hedge"]))
def test_learner_passes_the_checks(name):
    assert check_learner(name, rounds=12, **one_size(Learner, name))


@pytest.mark.parametrize("name", sweep(ADVERSARIES, ["random"]))
def test_adversary_passes_the_checks(name, adversaries):
    assert check_adversary(adversaries[name], rounds=12, **one_size(Adversary, name))


@pytest.mark.exhaustive
@pytest.mark.parametrize("spec", [*LEARNERS, *VARIANTS])
def test_learner_passes_the_checks_at_every_size(spec):
    assert check_learner(spec)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ADVERSARIES)
def test_adversary_passes_the_checks_at_every_size(name, adversaries):
    assert check_adversary(adversaries[name])


def plays_or_says_why_not(learner, name, spec, game):
    """Whether the pair plays this game."""
    try:
        arena = Arena(game, make_learner(learner), make_adversary(spec), strict=True)
    except CannotPlay as refusal:
        assert str(refusal).startswith((f"learner {learner}: ", f"adversary {name}"))
        assert len(str(refusal).partition(": ")[2].split()) >= 4
        return False
    arena.reset([0], 0)
    arena.program().run(game.horizon)
    assert abs(arena["loss"][0]) <= game.horizon
    losses = arena.game.losses if name == "attack" else FRACTIONAL.get(name, "binary")
    assert_keeps_its_bound(learner, arena, losses)  # `attack` may choose fractions
    return True


@pytest.mark.parametrize(
    ("learner", "name", "game", "plays"),
    [
        ("hedge", "signed", "losses", True),
        ("squint", "signed", "losses", True),
        ("hedge", "signed", "advice", False),
        ("cover", "random", "losses", False),
    ],
)
def test_a_pair_plays_or_says_why_not(learner, name, game, plays):
    assert plays_or_says_why_not(learner, name, name, Game(game, 4, 5)) == plays


@pytest.mark.exhaustive
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_pair_plays_or_says_why_not(learner, adversaries):
    games = [Game(it, n, 30 if n == 2 else 5) for it in ("advice", "losses") for n in (2, 4)]
    met = {
        name
        for name, spec in adversaries.items()
        for game in games
        if plays_or_says_why_not(learner, name, spec, game)
    }
    # Only an adversary with fractional losses escapes a learner that needs advice.
    assert met >= set(adversaries) - (
        set() if "losses" in roster(Learner)[learner].games else set(FRACTIONAL)
    )


@pytest.mark.parametrize(
    "name",
    sweep(
        sorted(set(ADVERSARIES) - {"table", "witness", "minimax", "flipflop-data"}),
        ["random", "splitter"],
    ),
)
def test_defaults_play_eight_experts_for_any_horizon(name):
    for rounds in (1, 2, 3, 10, 1001):
        match = play("hedge", name, 8, rounds, game="losses")
        assert match.loss <= match.bound


def long_match(learner, early, late=None, turn=0, losses="binary"):
    """The arena after a million rounds, each of whose weights the referee has found finite."""
    player = make_learner(learner)
    experts = min(len(early), player.max_experts)
    adversary = Constant(early[:experts], (late or early)[:experts], turn, losses)
    game = Game("losses" if "losses" in player.games else "advice", experts, MILLION)
    arena = Arena(game, player, adversary, strict=True)
    arena.reset([0], 0)
    arena.program().run(MILLION)
    assert np.isfinite(arena["loss"][0])
    assert_keeps_its_bound(learner, arena, losses, slack=1e-4)  # a million roundings
    return arena


# A solved game of a million rounds would not fit in memory.
FOR_LONG_MATCHES = sweep(
    [*(name for name in LEARNERS if name != "minimax"), "fixed-share:alpha=0"], ["hedge"]
)


@pytest.mark.parametrize("learner", FOR_LONG_MATCHES)
def test_a_million_rounds_with_a_perfect_expert(learner):
    arena = long_match(learner, [1, 0, 1])
    assert learner == "majority" or arena["loss"][0] < 2000


# A bandit learner cannot know that losses are equal, or that an expert it avoids has improved.
TOLD_ALL = [
    it for it in FOR_LONG_MATCHES if it.values[0] not in ("exp3", "exp3-ix", "tsallis-inf", "ucb")
]


@pytest.mark.parametrize("learner", TOLD_ALL)
def test_a_million_rounds_of_equal_losses(learner):
    loss, kind = (0.3, "unit") if "losses" in make_learner(learner).games else (1, "binary")
    arena = long_match(learner, [loss] * 3, losses=kind)
    assert arena["loss"][0] == pytest.approx(loss * MILLION, rel=1e-9)
    assert np.ptp(arena["weights"]) == 0 or learner == "perturbed-leader"  # which draws its leader


@pytest.mark.parametrize("learner", TOLD_ALL)
def test_an_expert_far_behind_takes_the_lead_late(learner):
    arena = long_match(learner, [0, 1, 1], [1, 0, 1], turn=480_000)
    assert arena["totals"][:, 0].argmin() == 1
    assert learner in ("majority", "halving") or arena["weights"][1, 0] > 0.99


@pytest.mark.exhaustive
@pytest.mark.parametrize("learner", [*LEARNERS, *VARIANTS])
@pytest.mark.parametrize(
    "experts, rounds, grid", [(2, 1, 4), (2, 5, 2), (2, 60, 1), (3, 7, 1), (4, 40, 1)]
)
def test_the_worst_sequence_found_keeps_the_bound(learner, experts, rounds, grid):
    try:
        worst = exploit(learner, experts, rounds, game="losses", grid=grid, seconds=0.2)
    except CannotPlay as reason:
        pytest.skip(str(reason))
    match = play_rows(learner, worst.losses)
    assert match.regret == pytest.approx(worst.value)
    losses = "binary" if np.isin(worst.losses, (0, 1)).all() else "unit"
    assert (match.bound is not None) == has_bound(learner, "losses", losses, match.best_expert_loss)
    loss = match.loss
    if match.bound is not None and make_learner(learner).bound_in_mean:  # one repeat may pass it
        arena = Arena(match.game, make_learner(learner), Script.of(worst.losses, None), 2000)
        arena.reset([1], range(2000))
        arena.program().run(rounds)
        loss = arena["loss"].mean()
    assert match.bound is None or loss <= match.bound + 1e-9
