"""Whole processes, in the surroundings that users have: old folders, caches, pools and clusters."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from release import FIRST, SECOND

from mwu_arena import InputError, load, run

pytestmark = pytest.mark.heavy
RUN = ["-m", "mwu_arena", "run", "-l", "hedge", "-a", "random", "--rounds", "9", "--json"]
PLUGINS = """
import os
import numpy as np
from mwu_arena import Learner
from mwu_arena.kernels import at, exp, simd

class Plain(Learner):
    def weigh(self, game):
        return self.rng.random(game.experts)

class Late(Learner):
    def weigh(self, game):
        import rates
        return rates.BASE ** game.totals

class Compiled(Learner):
    @simd
    def weigh(self, game, weights):
        for i in range(game.experts):
            weights[i] = exp(at(game.totals, 0) - game.totals[i])

class Noisy(Learner):
    def start(self, game):
        os.system("echo noise")

    def weigh(self, game):
        return np.ones(game.experts)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGINS)
    Path("rates.py").write_text("BASE = 0.5")


def python(*words, status=0, **variables):
    command, env = [sys.executable, *words], os.environ | variables
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def in_release(folder):
    """Variables that select a release. Its matches are short, so optimising would not pay."""
    return {"PYTHONPATH": str(folder), "NUMBA_OPT": "0"}


def test_a_folder_that_the_release_writes_resumes_with_every_kind_of_player(release):
    script = str(shutil.copy(Path(__file__).with_name("write_study.py"), "."))
    stored = json.loads(python(script, "2", "out", **in_release(release(FIRST))).splitlines()[-1])
    assert Path("out/results.sqlite").read_bytes()[60:64] == (1).to_bytes(4)
    assert json.loads(python(script, "replay", "out")) == stored
    fresh = python(script, "5", "fresh")
    for _ in ("in format 1", "in today's format"):
        Path("rates.py").write_text("BASE = 0.25")
        assert "before its source or settings changed" in python(script, "5", "out", status=1)
        Path("rates.py").write_text("BASE = 0.5")
        assert python(script, "5", "out") == fresh
    old, label = load("out", 2), "mine.py:Plain (coins seen)"
    losses = [old.transcript(label, "minimax", repeat=it).loss for it in (0, 1)]
    assert sum(losses) / 2 == old.match(label, "minimax").loss


def test_a_folder_of_the_second_release_keeps_its_matches_and_their_transcripts(release):
    script = str(shutil.copy(Path(__file__).with_name("write_study_with_coins.py"), "."))
    stored = json.loads(python(script, "2", "out", **in_release(release(SECOND))))
    assert Path("out/results.sqlite").read_bytes()[60:64] == (2).to_bytes(4)
    assert json.loads(python(script, "replay", "out")) == stored
    resumed, fresh = (json.loads(python(script, "3", it)) for it in ("out", "fresh"))
    assert resumed == fresh
    assert stored["own seed, punish-favourite"] == 2 * 60  # its adversary knew every draw
    assert resumed["own seed, punish-favourite"] < 3 * 40
    assert json.loads(python(script, "replay", "out")) == stored
    set_aside = [it for it in load("out", 1).study.learners if it.endswith(" (coins known)")]
    assert set_aside == ["own seed (coins known)"]
    assert load("out", 1).study.adversaries == ["punish-favourite", "attack:budget=0.05 (earlier)"]


def test_a_damaged_or_unwritable_cache_just_compiles(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    expected = python(*RUN, **cache)
    for pattern in ("*.nbc", "*.nbi"):
        files = list((tmp_path / "cache").rglob(pattern))
        assert files
        for file in files:
            os.truncate(file, 40)
        assert python(*RUN, **cache) == expected
    nowhere = {"NUMBA_CACHE_DIR": str(tmp_path / "mine.py" / "cache")}
    only_there = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    assert python(*RUN, **nowhere, **only_there) == expected


@pytest.mark.parametrize("line", ["run", "solve --experts 2 --rounds 2"])
def test_compiling_switched_off_is_named(line):
    error = python("-m", "mwu_arena", *line.split(), status=2, NUMBA_DISABLE_JIT="1")
    assert error.strip().endswith("unset NUMBA_DISABLE_JIT") and "Traceback" not in error


def test_what_a_plug_ins_child_prints_stays_out_of_the_json():
    line = "-m mwu_arena exploit mine.py:Noisy --experts 2 --rounds 2 --json"
    assert json.loads(python(*line.split()))["value"] == 1


def test_a_scripts_class_plays_inside_a_spawn_pool():
    Path("script.py").write_text(f"""{PLUGINS}
def loss(seed):
    import mwu_arena
    return mwu_arena.run(Plain, "random", rounds=9, repeats=1, out="out").matches[0].loss

if __name__ == "__main__":
    import multiprocessing
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(loss, [0]) == [loss(0)])
""")
    assert python("script.py") == "True\n"


def test_a_cluster_object_plays_and_an_empty_or_lost_one_is_named(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("mwu_arena.tournament.running.workers.PATIENCE", 2)
    local = {"processes": False, "dashboard_address": None, "host": "127.0.0.1", "protocol": "tcp"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        with pytest.raises(InputError, match="no workers"):
            run("hedge", "random", scheduler=cluster)
        cluster.scale(1)
        assert run("hedge", "random", scheduler=cluster) == run("hedge", "random")
        with pytest.raises(InputError, match="scheduler is gone"):
            run(scheduler=cluster.scheduler_address, progress=lambda *_: cluster.close())
