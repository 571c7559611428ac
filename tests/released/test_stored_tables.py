"""A stored study of a table plays as it did, though today's reading differs or refuses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from release import FIRST, SECOND

from mwu_arena import InputError, load, run
from mwu_arena.data import Table
from mwu_arena.tournament.store.migrations.earlier_tables import earlier_reading

CELLS = ["0.25,0.5", "1,0", "0,0.75", "0.5,1"]
KEYS = {
    "misordered": ["0,25", "0,5", "0,75", "1"],
    "unclear": ["Jan 30", "Jan 31", "Feb 1", "Feb 2"],
    "equal": ["2", "2", "1", "1"],
}
STUDY = {"learners": "hedge", "experts": 2, "rounds": 4, "game": "losses", "workers": 1}
UNKEYED = ["table:path=interval.csv,loss=given"]
KEYED = [f"table:path={name}.csv,loss=given,round=key" for name in KEYS]
WRITE = """
import json, sys, mwu_arena
study = json.loads(sys.argv[1])
mwu_arena.run(**study, repeats=1, out="kept")
played = (mwu_arena.load("kept").transcript("hedge", it) for it in study["adversaries"])
print(json.dumps([it.losses.tolist() for it in played]))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("interval.csv").write_text("\n".join(["ann,ann-lo", *CELLS]))
    for name, keys in KEYS.items():
        rows = (f'"{key}",{cells}' for key, cells in zip(keys, CELLS, strict=True))
        Path(f"{name}.csv").write_text("\n".join(["key,ann,bob", *rows]))


def transcripts(labels):
    return [load("kept").transcript("hedge", it).losses.tolist() for it in labels]


@pytest.mark.exhaustive
@pytest.mark.parametrize(("commit", "specs"), [(FIRST, UNKEYED), (SECOND, UNKEYED + KEYED)])
def test_a_released_study(release, commit, specs):
    command = [sys.executable, "-c", WRITE, json.dumps(STUDY | {"adversaries": specs})]
    env = os.environ | {"PYTHONPATH": str(release(commit))}
    stored = json.loads(subprocess.check_output(command, env=env))
    assert transcripts(specs) == stored
    results = run(**STUDY, adversaries=specs, repeats=2, out="kept")
    assert [it.repeats for it in results.matches] == [2] * len(specs)
    assert transcripts(specs) == stored


@pytest.mark.heavy
def test_old_tables_keep_their_reading_and_new_ones_get_todays():
    def equal():
        return Table.of("equal.csv", loss="given", round="key")

    old = {spec: spec for spec in KEYED}
    with earlier_reading():
        run(**STUDY, adversaries=old | {"object": equal()}, repeats=1, out="kept")
    adversaries = old | {"object": equal(), "new": KEYED[0]}
    results = run(**STUDY, adversaries=adversaries, repeats=2, out="kept")
    assert [it.repeats for it in results.matches] == [2] * 5
    played = transcripts([*KEYED, ("object", equal()), "new"])
    rows = [json.loads(f"[{it}]") for it in CELLS]
    orders = [[1, 0, 2, 3], [2, 3, 0, 1], [2, 3, 0, 1], [2, 3, 0, 1], [0, 1, 2, 3]]
    assert played == [[rows[at] for at in order] for order in orders]
    with pytest.raises(InputError, match="extends the name"):
        run(**STUDY, adversaries=KEYED + UNKEYED, out="kept")
