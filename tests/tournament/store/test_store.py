import json
import math
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from mwu_arena import InputError, Learner, load, run
from mwu_arena.tournament.running.units import Unit

SLOW = """
import time
from mwu_arena import Learner
from pause_setting import PAUSE

class Slow(Learner):
    def weigh(self, game):
        if game.round == 0:
            time.sleep(PAUSE)
        return self.rng.random(game.experts) * 0.9**game.totals
"""
SIZE = {"rounds": 60, "repeats": 24}
ADVERSARIES = ["random", "two-experts", "correlated", "splitter"]
ARGUMENTS = ["run", "-l", "hedge", "-l", "slow.py:Slow", "--rounds", "60", "--repeats", "24"]
ARGUMENTS += [word for name in ADVERSARIES for word in ("-a", name)] + ["--json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slow.py").write_text(SLOW)
    (tmp_path / "pause_setting.py").write_text("PAUSE = 0.02")
    return tmp_path


@contextmanager
def started(*words, **options):
    process = subprocess.Popen([sys.executable, "-m", *words], stdout=subprocess.PIPE, **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def finished(*more):
    done = subprocess.run(
        [sys.executable, "-m", "mwu_arena", *ARGUMENTS, *more], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def cache():
    return {}


@pytest.fixture
def expected(cache):
    if not cache:
        cache.update(finished("--workers", "1"))
    return cache


def units(learner="%"):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect("file:out/results.sqlite?mode=rw", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM units WHERE learner LIKE ?", [learner]).fetchone()[
            0
        ]
    return 0


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.heavy
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_keeps_its_work_and_resumes_to_the_same_results(stop, expected):
    def default_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    line = ["mwu_arena", *ARGUMENTS, "--out", "out", "--workers", "1"]
    with started(*line, preexec_fn=default_ctrl_c) as process:
        wait_for(lambda: units("slow%") > 1)  # a plug-in's first match comes before all others
        with pytest.raises(InputError, match="another run"):
            run("hedge", "random", out="out")
        process.send_signal(stop)
        assert process.wait(timeout=2) == (130 if stop == signal.SIGINT else -stop)
    partial = load("out")
    assert 5 <= len(partial.matches) < 8
    assert [it.verdict for it in partial.verdicts] == ["near-best", "incomplete"]
    assert finished("--out", "out", "--workers", "2") == expected


@pytest.mark.heavy
def test_a_dask_cluster_gives_the_same_results_even_if_it_loses_a_worker(
    expected, tmp_path_factory
):
    from distributed import Client

    elsewhere = tmp_path_factory.mktemp("cluster")  # the workers do not have the plug-in's files
    book = elsewhere / "scheduler.json"
    shared = ["--scheduler-file", str(book), "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", *shared, "--nthreads", "1", "--no-nanny"]
    with (
        started("dask", "scheduler", *shared, "--port", "0", cwd=elsewhere),
        started(*worker, cwd=elsewhere) as doomed,
        started(*worker, cwd=elsewhere),
    ):
        wait_for(lambda: book.exists() and book.read_text().endswith("}"))
        address = json.loads(book.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            assert run("hedge", "random", scheduler=client, **SIZE) == run(
                "hedge", "random", **SIZE
            )
        assert finished("--scheduler", address) == expected
        with started("mwu_arena", *ARGUMENTS, "--scheduler", address, "--out", "out") as process:
            wait_for(lambda: units("slow%") or process.poll() is not None)
            doomed.kill()
            assert units("slow%") < 4
            assert json.loads(process.communicate(timeout=90)[0]) == expected


def test_only_what_is_new_is_computed(monkeypatch):
    played, play = [], Unit.play

    def spy(unit, *arguments):
        played.extend((unit.learner.name, repeat) for repeat in unit.repeats)
        return play(unit, *arguments)

    def newly_played(learners, repeats):
        fresh = run(learners, "random", rounds=60, repeats=repeats)
        played.clear()
        assert (
            run(learners, "random", rounds=60, repeats=repeats, out="out") == fresh == load("out")
        )
        return sorted(played)

    monkeypatch.setattr(Unit, "play", spy)
    assert newly_played("hedge", 5) == [("hedge", r) for r in range(5)]
    assert newly_played("hedge", 5) == []
    assert newly_played(["hedge", "mwu"], 5) == [("mwu", r) for r in range(5)]
    assert newly_played("hedge", 9) == [("hedge", r) for r in range(5, 9)]
    assert newly_played("hedge", 7) == [("hedge", 5), ("hedge", 6)]
    assert newly_played("hedge", 9) == []


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"game": "losses"}, {"sight": "draw"}, {"symbols": 3}]
)
def test_changed_settings_do_not_mix(change):
    before = run("hedge", "random", out="out", **SIZE)
    with pytest.raises(InputError, match=f"holds results for {next(iter(change))}="):
        run("hedge", "random", out="out", **SIZE | change)
    assert load("out") == before


def test_changed_rules_do_not_mix_but_still_load(monkeypatch):
    before = run("hedge", "random", out="out", **SIZE)
    monkeypatch.setattr("mwu_arena.tournament.store.database.RULES_VERSION", 10**6)
    with pytest.raises(InputError, match="other rules"):
        run("hedge", "random", out="out", **SIZE)
    assert load("out") == before


@pytest.mark.heavy
def test_a_changed_plug_in_or_a_file_that_it_imports_does_not_mix(folder):
    line = [sys.executable, "-m", "mwu_arena", "run", "-l", "slow.py:Slow", "-a", "random"]
    line += ["--rounds", "5", "--repeats", "1", "--out", "out"]
    subprocess.run(line, check=True, capture_output=True)
    for name, old, new in [("slow.py", "0.9", "0.8"), ("pause_setting.py", "0.02", "0.003")]:
        source = (folder / name).read_text()
        (folder / name).write_text(source.replace(old, new))
        done = subprocess.run(line, capture_output=True, text=True)
        assert done.returncode == 2 and "source or settings changed" in done.stderr
        (folder / name).write_text(source)


def in_a_notebook(base):
    scope = {"__name__": "__main__", "Learner": Learner, "BASE": base}
    exec("class Mine(Learner):\n def weigh(self, game):\n  return BASE ** game.totals", scope)
    return scope["Mine"]()


def test_a_notebook_player_resumes_until_its_code_changes_and_replays_when_handed_back():
    before = run(in_a_notebook(0.5), "random", rounds=9, repeats=1, out="out")
    assert run(in_a_notebook(0.5), "random", rounds=9, repeats=1, out="out") == before
    with pytest.raises(InputError, match="changed"):
        run(in_a_notebook(0.6), "random", rounds=9, repeats=1, out="out")
    with pytest.raises(InputError, match="was an object"):
        load("out").transcript("Mine", "random")
    replayed = load("out").transcript(("Mine", in_a_notebook(0.5)), "random")
    assert replayed.loss == before.matches[0].loss


def test_a_stored_match_replays_round_by_round():
    run("hedge:eta=0.3", "correlated", rounds=60, repeats=3, seed=8, out="out")
    stored = load("out")
    repeats = [stored.transcript("hedge:eta=0.3", "correlated", repeat=r) for r in range(3)]
    assert sum(it.paid.sum() for it in repeats) / 3 == pytest.approx(stored.matches[0].loss)


@pytest.mark.parametrize("name", ["thesis.tex", "results.sqlite"])
def test_a_folder_holding_something_else_is_left_alone(folder, name):
    (folder / "out").mkdir()
    (folder / "out" / name).write_text("precious " * 200)
    with pytest.raises(InputError, match=r"other files|not a database"):
        run("hedge", "random", out="out", **SIZE)
    assert (folder / "out" / name).read_text() == "precious " * 200


def test_a_database_with_a_write_ahead_log_opens_and_resumes():
    run("hedge", "random", out="out", **SIZE)
    with closing(sqlite3.connect("out/results.sqlite")) as viewer:  # it keeps the log in use
        viewer.execute("PRAGMA journal_mode = WAL")
        viewer.execute("SELECT * FROM units").fetchall()
        grown = run(["hedge", "mwu"], ADVERSARIES, out="out", **SIZE)
        assert Path("out/results.sqlite-wal").stat().st_size
        assert load("out") == grown == run(["hedge", "mwu"], ADVERSARIES, out="out", **SIZE)


def test_a_newer_format_is_refused():
    run("hedge", "random", out="out", **SIZE)
    with closing(sqlite3.connect("out/results.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format version 99"):
        load("out")


@pytest.mark.heavy
def test_a_full_disk_corrupts_nothing(folder):
    fresh = run(**SIZE)
    run("hedge", "random", out="out", **SIZE)
    room = (folder / "out" / "results.sqlite").stat().st_size + 50_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    line = [sys.executable, "-m", "mwu_arena", "run", "--rounds", "60", "--repeats", "24"]
    done = subprocess.run([*line, "--out", "out"], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode == 2 and "committed before is kept" in done.stderr
    assert len(load("out", 1).matches) == 1 <= len(load("out").matches) < 48
    assert run(out="out", **SIZE) == fresh


def test_a_store_in_format_1_opens_whole(folder):
    with closing(sqlite3.connect(folder / "results.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format_1.sql").read_text())
    stored = load(folder)
    (match,) = stored.matches
    # With eta = 1/2 it follows the camp of two, which is wrong, and then meets a tie.
    assert (match.loss, match.best_expert_loss, match.repeats, match.curve) == (2, 0, 2, [1, 2])
    assert match.bound == pytest.approx(4 * math.log(3))
    assert match.weights[1] == [(0, 0.25), (1, 0.5), (2, 0.25)]
    assert [it.learner for it in stored.skipped] == ["cover"]
