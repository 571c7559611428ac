import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mwu_arena import kernels as k
from mwu_arena.compiled.memory import Memory
from mwu_arena.compiled.program import Program, Step


def apply(kernel, columns, rows):
    """Run a kernel on an array of (row, lane), and return `rows` rows of output."""
    memory = Memory(columns.shape[1])
    source, out = memory.slot(rows=len(columns)), memory.slot(rows=rows)
    source.values[...] = columns
    Program([Step(kernel, [source, out])], memory.slot(), 1).run()
    return out.values


@k.simd
def exp_and_log(x, out):
    out[0], out[1] = k.exp(x[0]), k.log(x[1])


def test_exp_and_log_are_within_two_units_in_the_last_place():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-690, 700, 20000), rng.uniform(-1, 1, 20000)])
    y = np.exp(x)
    exps, logs = apply(exp_and_log, np.array([x, y]), 2)
    np.testing.assert_array_max_ulp(exps, [math.exp(it) for it in x], 2)
    np.testing.assert_array_max_ulp(logs, [math.log(it) for it in y], 2)


@k.simd
def fade(x, out):
    out[0] = k.fading(x[0], x[1])


def test_fading_is_the_exponential_of_minus_the_product():
    rates, gaps = np.random.default_rng(0).uniform(0, [[2], [30]], (2, 20000))
    (faded,) = apply(fade, np.array([rates, gaps]), 1)
    assert (abs(faded / np.exp(-rates * gaps) - 1) <= 2**-51 * (1 + rates * gaps)).all()
    (edges,) = apply(fade, np.array([[1e308, 1e308, 1, 1e-320], [0, 1e-9, 1e12, 5]]), 1)
    assert edges.tolist() == [1, 0, 0, 1]


def test_exp_and_log_at_the_edges():
    exps, logs = apply(exp_and_log, np.array([[0, -1e4, -np.inf, -1e300], [1, 1, 1, 1]]), 2)
    assert exps.tolist() == [1, 0, 0, 0]
    assert logs.tolist() == [0, 0, 0, 0]


@k.simd
def reductions(x, out):
    out[0], out[1], out[2] = k.total(x), k.dot(x, x), k.smallest(x)
    out[3] = k.first(x, k.largest(x))
    out[4] = k.at(x, out[3])


@given(st.integers(1, 70), st.integers(0, 1000))
def test_reductions_are_right_and_the_same_bits_alone_or_in_lanes(n, seed):
    x = np.random.default_rng(seed).normal(size=(n, 11)).round(1)
    together = apply(reductions, x, 5)
    expected = [x.sum(0), (x * x).sum(0), x.min(0), x.argmax(0), x.max(0)]
    np.testing.assert_allclose(together, expected, atol=1e-12)
    assert apply(reductions, x[:, 9:10], 5)[:, 0].tolist() == together[:, 9].tolist()


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=40))
def test_argsort_is_stable(keys):
    order = np.empty(len(keys))
    k.argsort(np.array(keys, float), order)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()


def test_a_draw_never_lands_on_probability_zero():
    assert k.sample(np.array([0.0, 0.5, 0.5 - 1e-12, 0.0]), 1 - 2**-53) == 2
    assert k.sample(np.array([0.0, 0.5, 0.5, 0.0]), 0.0) == 1


@k.simd
def coins(x, out):
    out[0], out[1] = k.coin(x[0], x[1], 0), k.coin(x[0], x[1], 1)
    out[2], out[3] = k.coin(x[0], x[1] + 1.0, 0), k.coin(x[0] + 1.0, x[1], 0)


def test_coins_are_uniform_and_independent_across_index_round_and_key():
    count = 100_000
    flips = apply(coins, np.array([np.full(count, 7.0), 2 * np.arange(count)]), 4)
    assert min(stats.kstest(row, "uniform").pvalue for row in flips) > 1e-3
    assert abs(np.corrcoef(flips) - np.eye(4)).max() < 4 / math.sqrt(count)


@pytest.mark.heavy
def test_an_edit_to_a_helper_in_another_file_is_not_served_from_the_cache(tmp_path):
    (tmp_path / "main.py").write_text(
        "from mwu_arena.compiled.jit import compiled\nfrom other import step\n"
        "@compiled\ndef twice(x):\n    return step(step(x))\nprint(twice(0))"
    )
    answers = []
    for size in (1, 50):
        (tmp_path / "other.py").write_text(
            f"from mwu_arena.kernels import helper\n@helper\ndef step(x):\n    return x + {size}"
        )
        answers.append(int(subprocess.check_output([sys.executable, "main.py"], cwd=tmp_path)))
    assert answers == [2, 100]
