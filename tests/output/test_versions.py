"""Every export says which release wrote it, and its readers get the same numbers."""

import csv
import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mwu_arena import InputError, __version__, exploit, make_adversary, run
from mwu_arena.cli import main
from mwu_arena.data import replay
from mwu_arena.output.files import PICTURE
from mwu_arena.report.style import Chart


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("a,b,c,outcome\n0,1,1,1\n1,0,1,1\n")


@pytest.mark.parametrize(
    "line",
    [
        "run -l hedge -a random --experts 3 --rounds 5",
        "exploit hedge --experts 3 --rounds 2",
        "solve --experts 2 --rounds 3",
        "replay table.csv -l hedge",
    ],
)
def test_json_has_the_version(line, capsys):
    assert main([*line.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["version"] == __version__


def test_tables_have_the_version():
    results = run("hedge", "random", experts=3, rounds=5)
    replayed = replay("table.csv", "hedge", record=True)
    results.to_csv("matches.csv")
    replayed.write("rounds.csv")
    for name in ("matches.csv", "rounds.csv"):
        assert set(pd.read_csv(name).iloc[:, -1]) == {__version__}
    for frame in (results.frame(), results.curves(), replayed.frame()):
        assert frame.attrs["version"] == __version__
    assert f"\n% Written by mwu-arena {__version__}.\n" in results.to_latex()
    assert __version__ in results._repr_html_()


@pytest.mark.parametrize("name", ["plot.png", "plot.PDF", "plot.svg"])
def test_a_plot_has_the_version_and_may_be_replaced(name):
    Chart("", 1, 1).savefig(name)
    assert f"mwu-arena {__version__}".encode() in PICTURE.check(name).read_bytes()


def test_a_plot_still_takes_other_formats_and_the_users_metadata():
    Chart("", 1, 1).savefig(Path("plot.jpg"))
    Chart("", 1, 1).savefig(stream := io.BytesIO(), metadata={"Author": "Ada"})
    assert b"Ada" in stream.getvalue() and __version__.encode() in stream.getvalue()


def test_a_witness_is_a_bare_table_with_its_description_beside_it():
    found = exploit("hedge", 3, 2)
    found.save("w.csv")
    rows = np.column_stack([found.advice, found.outcomes]).tolist()
    assert pd.read_csv("w.csv").to_numpy().tolist() == rows
    assert np.loadtxt("w.csv", delimiter=",", skiprows=1).tolist() == rows
    records = csv.DictReader(Path("w.csv").read_text().splitlines())
    assert [list(map(int, it.values())) for it in records] == rows
    described = json.loads(Path("w.csv.json").read_text())
    assert (described["learner"], described["version"]) == ("hedge", __version__)
    assert described["value"] == found.value
    assert described["sha256"] == hashlib.sha256(Path("w.csv").read_bytes()).hexdigest()
    Path("w.csv.json").unlink()
    assert make_adversary("witness:path=w.csv").posted.tolist() == found.advice.tolist()


def test_a_description_replaces_no_file_of_another_kind():
    Path("w.csv.json").write_text('{"version": "mine"}')
    with pytest.raises(InputError, match=r"w\.csv\.json exists"):
        exploit("hedge", 3, 2).save("w.csv")
    assert not Path("w.csv").exists() and "mine" in Path("w.csv.json").read_text()
