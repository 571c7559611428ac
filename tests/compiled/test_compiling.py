"""Kernels are compiled with less work, and in other processes, to the same effect."""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError

from mwu_arena.compiled import linking
from mwu_arena.compiled.memory import Memory
from mwu_arena.compiled.program import Program, Step
from mwu_arena.compiled.spare_cores import compiling_on
from mwu_arena.engine import rules
from mwu_arena.kernels import helper, kernel


def applied(function, number, checked=False):
    memory = Memory(1)
    out = memory.slot(number, rows=1)
    Program([Step(kernel(function), [out], checked=checked)], memory.slot(), 1).run()
    return out.values.item()


@pytest.mark.parametrize(("is_known", "translations"), [(True, 1), (False, 4)])
def test_only_the_whole_kernel_becomes_machine_code(monkeypatch, is_known, translations):
    inner = helper(lambda x: x + 1.0)
    outer = helper(lambda x: 2.0 * inner(x))

    def step(out):
        out[0] = outer(out[0])

    applied(lambda out: None, 0.0)  # the match loop and Numba's runtime are compiled by now
    translated, translate = [], JITCodeLibrary._finalize_specific
    monkeypatch.setattr(
        JITCodeLibrary, "_finalize_specific", lambda it: translated.append(translate(it))
    )
    if not is_known:
        monkeypatch.setattr(linking, "_OF_CODEGEN", ["_gone_from_this_numba"])
    assert applied(step, 3.0) == 8.0
    assert len(translated) == translations


@numba.njit
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


@numba.njit
def is_odd(n):
    return False if n == 0 else is_even(n - 1)


@helper
def says(x):
    print("it is", x)
    return x


def test_code_that_needs_an_address_still_has_one(capsys):
    def step(out):
        out[0] = says(out[0]) + is_even(int(out[0]))

    assert applied(step, 6.0, checked=True) == 7.0
    assert is_odd(7) and numba.njit(lambda x: says(x))(2.0) == 2.0
    assert capsys.readouterr().out == "it is 6.0\nit is 2.0\n"


def test_a_failure_leaves_numba_and_the_garbage_collector_as_they_were():
    with pytest.raises(TypingError, match="absent"):
        applied(lambda out: out.absent, 0.0)
    assert gc.isenabled()
    (result,) = numba.njit("float64(float64)")(lambda x: x + 1.0).overloads.values()
    assert type(result.library) is JITCodeLibrary


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    return tmp_path


def copies(lanes):
    """Run six variants of a built-in kernel that no match uses. Give what each has copied."""
    memory = Memory(lanes)
    sources = [memory.slot([1, 2, 3], dtype=it) for it in ("i1", "i2", "i4", "u1", "u2", "u4")]
    outs = [memory.slot(rows=3) for _ in sources]
    steps = [Step(rules.copy, list(it)) for it in zip(sources, outs, strict=True)]
    Program(steps, memory.slot(), 1).run()
    return np.array([it.values[:, -1] for it in outs]).tolist()


@pytest.mark.heavy
def test_another_process_compiles_while_the_compiler_is_busy(empty_cache):
    applied(lambda out: None, 0.0)
    recorder = event.install_recorder("numba:compile")
    with recorder as compiled, compiling_on(2), ThreadPoolExecutor(1) as thread:
        with global_compiler_lock:
            result, deadline = thread.submit(copies, 5), time.monotonic() + 300
            while len(list(empty_cache.rglob("*.nbc"))) < 6 and time.monotonic() < deadline:
                time.sleep(0.1)
        assert result.result() == [[1, 2, 3]] * 6
    assert compiled.buffer == []


def test_kernels_are_compiled_here_if_no_process_starts(empty_cache, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(empty_cache / "absent"))
    with compiling_on(2):
        assert copies(1) == [[1, 2, 3]] * 6
