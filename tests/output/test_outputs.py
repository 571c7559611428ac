"""Every output is written whole or not at all, and never over a file of another kind."""

import os
from pathlib import Path

import pytest

from mwu_arena import InputError, exploit, run
from mwu_arena.cli import main
from mwu_arena.data import replay
from mwu_arena.report import write_report

OTHERS = {"mine.py": "import mwu_arena\n", "__init__.py": "", "data.csv": "a,b\n0,1\n"}
OTHERS["results.sqlite"] = "SQLite format 3\0"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("a,b,c,outcome\n0,1,1,1\n1,0,1,1\n")


@pytest.fixture(params=["witness", "rounds", "matches"])
def write(request):
    if request.param == "witness":
        return exploit("hedge", 3, 2).save
    if request.param == "rounds":
        return replay("table.csv", "hedge", record=True).write
    return run("hedge", "random", experts=3, rounds=5).to_csv


def test_only_a_file_of_the_same_kind_is_replaced(write):
    for name, text in OTHERS.items():
        Path(name).write_text(text)
        with pytest.raises(InputError, match="left alone"):
            write(name)
        assert Path(name).read_text() == text
    for name in ("out.csv", "out.csv"):
        write(name)
        Path(name).chmod(0o600)
    write("out.csv")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


def test_a_failed_write_leaves_the_old_file_and_no_other(write, monkeypatch):
    Path("out.csv").touch()

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*out\.csv"):
        write("out.csv")
    assert sorted(os.listdir()) == ["out.csv", "table.csv"] and not Path("out.csv").read_text()


@pytest.mark.parametrize(
    "line", ["exploit hedge --experts 3 --rounds 2 --witness", "replay table.csv -l hedge --out"]
)
def test_the_commands_leave_a_source_file_alone(line):
    Path("mine.py").write_text("x = 1")
    assert main([*line.split(), "mine.py"]) == 2
    assert Path("mine.py").read_text() == "x = 1"


def test_a_report_writes_all_its_files_or_none():
    Path("verdicts.tex").write_text("my thesis")
    with pytest.raises(InputError, match="left alone"):
        write_report(run("hedge", "random", experts=3, rounds=5), ".")
    assert sorted(os.listdir()) == ["table.csv", "verdicts.tex"]
