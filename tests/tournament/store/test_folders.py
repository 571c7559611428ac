"""A folder keeps every study that was run in it, and a refusal leaves it as it was."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mwu_arena import InputError, load, make_learner, run
from mwu_arena.cli import main
from mwu_arena.tournament.store.identity import fingerprint

SIZE = {"experts": 3, "rounds": 20, "repeats": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    "refused",
    [
        {"learners": "minimax", "experts": 50, "rounds": 5000},
        {"learners": "hedge", "adversaries": "random:error=[0.1,0.2]"},
        {"learners": "cover"},
    ],
)
def test_a_refused_run_changes_nothing_and_makes_no_folder(refused):
    run("hedge", "random", out="out", **SIZE)
    before = contents("out")
    for out in ("out", "new/deeper"):
        with pytest.raises(InputError):
            run(**{"adversaries": "random", "out": out} | SIZE | refused)
    assert contents("out") == before and not Path("new").exists()


def test_every_study_stays_reachable():
    first = run(["hedge", "cover"], "random", out="out", **SIZE)
    second = run("mwu", "random", out="out", **SIZE | {"rounds": 30})
    stored = load("out")
    assert (stored, stored.others, load("out", 1)) == (second, {1: first}, first)
    assert stored.match("hedge", "random") == first.matches[0]
    assert stored.transcript("hedge", "random").loss == first.transcript("hedge", "random").loss
    assert "Study 1 is in this folder too: hedge, cover" in str(stored)
    run(["hedge", "cover"], "random", out="out", **SIZE)
    assert (load("out"), load("out").others) == (first, {2: second})
    with pytest.raises(InputError, match="studies 1 to 2, not 3"):
        load("out", 3)


def test_a_folder_may_be_named_like_a_uri():
    assert run("hedge", "random", out="file:x", **SIZE) == load("file:x")


@pytest.mark.parametrize("share", [0.01, 0.3, 0.5, 0.9, 0.999])
def test_a_truncated_store_is_named_and_left_alone(share, capsys):
    run("hedge", "random", out="out", **SIZE)
    path = Path("out/results.sqlite")
    path.write_bytes(left := path.read_bytes()[: int(share * path.stat().st_size)])
    assert main(["report", "out"]) == 2
    assert "cannot use out/results.sqlite" in capsys.readouterr().err
    with pytest.raises(InputError, match="cannot use"):
        run("hedge", "random", out="out", **SIZE)
    assert path.read_bytes() == left


@pytest.mark.parametrize(
    "statement",
    [
        "import rates",
        "from rates import RATE",
        "import settings.inner.rates",
        "from settings.inner import rates",
        "import settings.relay",
        "__import__('rates')",
        "import importlib; importlib.import_module('ra' + self.name)",
    ],
)
def test_a_module_imported_inside_a_method_is_part_of_the_plug_in(statement):
    Path("settings/inner").mkdir(parents=True)
    Path("settings/relay.py").write_text("def later():\n from .inner import rates")
    Path("mine.py").write_text(
        f"import mwu_arena\nclass Mine(mwu_arena.Learner):\n def weigh(self, game):\n  {statement}"
    )
    used = Path("settings/inner/rates.py" if "settings" in statement else "rates.py")
    prints = []
    for rate, unrelated in [(1, 1), (1, 2), (2, 2)]:
        used.write_text(f"RATE = {rate}")
        Path("settings/unrelated.py").write_text(f"X = {unrelated}")
        prints.append(fingerprint(make_learner("mine.py:Mine")))
    assert prints[0] == prints[1] != prints[2]


def test_a_folder_of_release_0_1_0_loads_reports_resumes_and_gives_transcripts():
    Path("old").mkdir()
    with closing(sqlite3.connect("old/results.sqlite")) as db:
        db.executescript((Path(__file__).parents[2] / "released/folder_0_1_0.sql").read_text())
    before, size = contents("old"), {"experts": 3, "rounds": 4}
    stored, learners = load("old"), ["hedge", "minimax", "cover"]
    assert stored.others == {1: run("mwu", "splitter", repeats=2, **size)}
    for learner in learners[:2]:
        losses = [stored.transcript(learner, "random", repeat=it).loss for it in range(3)]
        assert sum(losses) / 3 == pytest.approx(stored.match(learner, "random").loss, rel=1e-15)
    assert contents("old") == before
    assert main(["report", "old", "--study", "1"]) == 0
    resumed = run(learners, "random", repeats=7, out="old", **size)
    assert resumed == run(learners, "random", repeats=7, **size) == load("old")
    assert load("old", 2) == stored
