"""Replays against published figures and a plain NumPy reference."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from scipy.optimize import linprog

from mwu_arena import CannotPlay, InputError, Learner, play
from mwu_arena.cli import main
from mwu_arena.data import Table, replay
from mwu_arena.data.baselines import compare

SHARED = Path(__file__).parents[3] / "shared" / "data"
real = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data sets are not here")


def forecasts(seed, rounds=30, experts=3, gaps=0.0):
    """The outcome is the last column."""
    rng = np.random.default_rng(seed)
    table = rng.normal(60000, 900, (rounds, experts + 1)) + rng.normal(0, 3000, (rounds, 1))
    table[:, 1:-1][rng.random((rounds, experts - 1)) < gaps] = np.nan
    table[0, :-1] = 59000 + 700 * np.arange(experts)
    return table


@real
def test_bluebirds():
    learners = ["majority", "weighted-majority:eta=0.5", "randomized-weighted-majority:eta=0.5"]
    results = replay(SHARED / "bluebirds.csv", learners, outcome="truth", ignore="image")
    assert [results[it].loss for it in learners] == approx([26, 14, 19.047450632618], abs=1e-11)
    assert results["majority"].best_expert_loss == 12


@real
def test_pollsters():
    path = SHARED / "trump_approval.csv.gz"
    base = replay(path, "hedge", outcome="five_thirty_eight", loss="absolute").baselines
    published = [1.399370, 1.375674, 2.391391, 1.472604, 1.110551]
    assert list(base.experts.values()) == approx(published, abs=5e-7)
    assert base.plain_mean_error == approx(0.661948, abs=5e-7)


@real
def test_electricity():
    path = SHARED / "electric_load.csv"
    results = replay(path, "ml-poly", outcome="load", loss="square", gradient=True)
    base, score = results.baselines, results["ml-poly"]
    errors = [base.best_expert_error, base.plain_mean_error, base.best_mixture_error, score.error]
    assert errors == approx([1479.796, 1560.170, 1442.428, 1457.476], abs=5e-4)
    assert base.best_mixture_weights == approx([0.719, 0.201, 0.080], abs=5e-4)
    assert score.final_weights == approx([0.577, 0.423, 0], abs=5e-4)


@real
@pytest.mark.parametrize("name", ["bluebirds.csv", "trump_approval.csv.gz", "electric_load.csv"])
def test_a_forgotten_outcome_is_refused(name):
    with pytest.raises(InputError, match=r"no outcome column.*--outcome"):
        replay(SHARED / name)


@given(st.integers(0, 999), st.sampled_from([1, 2]), st.booleans(), st.sampled_from([0, 0.3]))
def test_hedge_matches_the_stated_rules(seed, power, gradient, gaps):
    table = forecasts(seed, gaps=gaps)
    seen, totals, paid, errors, divisor = np.zeros(3), np.zeros(3), 0.0, [], 1.0
    for *row, truth in table:
        awake, row = ~np.isnan(row), np.nan_to_num(row)
        weights = np.exp(-0.7 * seen) * awake / (np.exp(-0.7 * seen) @ awake)
        miss, losses = weights @ row - truth, abs(row - truth) ** power * awake
        slope = power * np.sign(miss) * abs(miss) ** (power - 1)
        shown = slope * (row - weights @ row) * awake if gradient else losses
        divisor = max(divisor, abs(shown).max())
        seen += np.where(awake, shown, weights @ shown) / divisor
        totals += np.where(awake, losses, weights @ losses)
        paid += weights @ losses
        errors.append(abs(miss) ** power)
    loss = ["absolute", "square"][power - 1]
    (score,) = replay(
        table, "hedge:eta=0.7", outcome=-1, loss=loss, gradient=gradient
    ).scores.values()
    expected = [paid, totals.min(), np.mean(errors) ** (1 / power)]
    assert [score.loss, score.best_expert_loss, score.error] == approx(expected, rel=1e-9)
    assert score.bound is None


@pytest.mark.parametrize("options", [{"loss": "square"}, {"loss": "square", "gradient": True}, {}])
def test_no_prediction_looks_ahead(options):
    table = forecasts(1) if options else forecasts(1).round() % 2
    changed = table.copy()
    changed[20, -1] = 1e9 if options else -3
    learners = ["hedge", "ml-poly", "weighted-majority"]
    before, after = (
        replay(it, learners, outcome=-1, record=True, **options).frame().query("row <= 21")
        for it in (table, changed)
    )
    kept = before.columns.drop(["outcome", "loss"])
    assert before[kept].equals(after[kept]) and not before.equals(after)


@pytest.mark.parametrize("table", [[[100, 102, 50]] * 2000, forecasts(2, 2000)])
def test_large_losses_leave_weights_finite(table):
    results = replay(table, ["hedge", "ml-poly"], outcome=-1, loss="square", record=True)
    for score in results.scores.values():
        assert score.weights.sum(axis=1) == approx(1) and score.weights.min() >= 0


def test_losses_in_range_are_played_unscaled_and_a_fixed_scale_keeps_the_bound():
    losses = np.random.default_rng(0).uniform(-1, 1, (50, 3))
    weights = np.exp(-0.5 * (losses.cumsum(axis=0) - losses))
    paid = ((weights * losses).sum(axis=1) / weights.sum(axis=1)).sum()
    bound = losses.sum(axis=0).min() + np.log(3) / 0.5 + 0.5 * 50 / 2
    for scale in (1, 40):
        score = replay(scale * losses, "hedge:eta=0.5", loss="given", scale=scale)["hedge:eta=0.5"]
        assert [score.loss, score.bound] == approx([scale * paid, scale * bound])


def test_gaps_are_not_free_rounds():
    table = {"steady": [1] * 9 + [0], "absent": [None] * 9 + [0], "outcome": [1] * 7 + [0, 0, 1]}
    score = replay(table, "majority", record=True)["majority"]
    assert (score.loss, score.best_expert_loss) == (3, 3)
    assert not score.weights[:9, 1].any()


@pytest.mark.parametrize("rounds", [3, 200, 12000])
def test_best_mixture_under_absolute_loss_is_the_linear_programs(rounds):
    table = forecasts(3, rounds, 4)
    table[:, 3] += 4000
    errors, slack = sparse.csr_array(table[:, :-1] - table[:, -1:]), sparse.eye_array(rounds)
    simplex = np.append(np.ones(4), np.zeros(2 * rounds))
    program = linprog(
        1 - simplex,
        A_eq=sparse.vstack([sparse.hstack([errors, slack, -slack]), simplex[None]]),
        b_eq=np.append(np.zeros(rounds), 1),
        method="highs-ipm",
    )
    _, base = compare(Table.of(table, -1, loss="absolute", expert="*").data)
    assert base.best_mixture_error == approx(program.fun / rounds, rel=1e-8, abs=1e-6)


@given(st.integers(0, 999), st.integers(1, 8), st.sampled_from([1, 1e6]))
def test_best_mixture_under_square_loss_has_no_better_direction(seed, rounds, wildness):
    table = forecasts(seed, rounds, 4)
    table[:, 1], table[:, 2] = table[:, 0], table[:, 2] * wildness
    weights = np.array(
        compare(Table.of(table, -1, loss="square", expert="*").data)[1].best_mixture_weights
    )
    errors = table[:, :-1] - table[:, -1:]
    towards = errors - (errors @ weights)[:, None]
    slopes = (errors @ weights) @ towards / (np.linalg.norm(towards, axis=0) + 1)
    assert weights.sum() == approx(1) and weights.min() >= 0 and slopes.min() > -1e-3


def test_windows_and_labels_are_drawn_per_repeat():
    advice = np.array([[0, 1], [1, 2], [2, 2], [0, 0], [1, 0]])
    rows = np.column_stack([advice, [0, 2, 1, 0, 0]])

    def episodes(rounds, **options):
        table = Table.of(rows, -1, **options)
        played = (play("majority", table, 2, rounds, symbols=3, repeat=it) for it in range(40))
        return {np.column_stack([it.advice, it.outcome]).tobytes() for it in played}

    assert episodes(3) == {rows[:3].tobytes()}
    assert episodes(3, window=True) == {rows[start : start + 3].tobytes() for start in range(3)}
    orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
    assert episodes(5, relabel=True) == {np.array(it)[rows].tobytes() for it in orders}


@pytest.fixture
def votes(tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text("a,b,c,truth\n=1+1,=1+1,x,x\nx,x,=1+1,x\nx,=1+1,=1+1,x\n")
    return path


def test_a_table_plays_in_tournaments_and_envs(votes):
    import gymnasium

    from mwu_arena import run

    spec = f"table:path={votes},outcome=truth"
    results = run(learners="majority", adversaries=[spec, "table"], experts=3, rounds=3, repeats=1)
    assert [(it.loss, it.best_expert_loss) for it in results.matches] == [(2, 1)]
    env = gymnasium.make(
        "mwu_arena:mwu_arena/Advice-v0", adversary=spec, experts=3, rounds=3, reward="loss"
    )
    env.reset(seed=0)
    assert [env.step(np.array([1, 0], np.float32))[1] for _ in range(3)] == [-1, -1, -1]
    with pytest.raises(CannotPlay, match="set experts to 3 and rounds to at most 3"):
        play("majority", spec)


def test_a_plain_learner_replays():
    class Second(Learner):
        def weigh(self, game):
            return [0, 1]

    assert replay([[5, 7], [300, 20]], Second, loss="given")["Second"].loss == 27


def test_command(votes, capsys):
    command = ["replay", str(votes), "--outcome", "truth", "-l", "majority"]
    assert main([*command, "-l", "cover", "--json", "--out", str(votes.with_stem("out"))]) == 0
    document = json.loads(capsys.readouterr().out)
    (match,), (verdict,) = document["matches"], document["verdicts"]
    assert (match["loss"], match["regret"], verdict["verdict"]) == (2, 1, "too-short")
    assert list(document["skipped"]) == ["cover"]
    with votes.with_stem("out").open() as written:
        assert [row["prediction"] for row in csv.DictReader(written)] == ["'=1+1", "x", "'=1+1"]
    assert main(command) == 0
    assert "Experts (3): a, b, c." in capsys.readouterr().out
    before = votes.read_text()
    assert main([*command, "--out", str(votes)]) == 2 and votes.read_text() == before


def test_the_registry_finds_it_without_loading_a_reader():
    code = "import sys, mwu_arena; mwu_arena.make_adversary('table'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mwu_arena.data.table" in modules and not {"duckdb", "pandas"} & set(modules)


def test_asking_about_a_row_with_no_outcome_changes_no_later_round():
    class Noisy(Learner):
        def weigh(self, game):
            return self.rng.random(game.experts) * np.exp(game.best - game.totals)

    rows = np.random.default_rng(0).random((30, 4))
    rows[[5, 17], -1] = np.nan
    options = {"outcome": -1, "loss": "square", "gradient": True}
    asked, unasked = (replay(rows, Noisy, **options, record=it)["Noisy"] for it in (True, False))
    assert asked.loss == unasked.loss
