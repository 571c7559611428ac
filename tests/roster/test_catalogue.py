import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mwu_arena import Adversary, Learner
from mwu_arena.catalogue import page
from mwu_arena.cli import main
from mwu_arena.roster.registry import roster


def listed(capsys, *words):
    assert main(["list", *words]) == 0
    return capsys.readouterr().out


def test_the_docs_page_is_current():
    stored = (Path(__file__).parents[2] / "docs" / "players.md").read_text(encoding="utf-8")
    assert stored == page() + "\n", "run: python -m mwu_arena.catalogue > docs/players.md"


def test_every_player_is_listed_with_a_rule_and_a_source(capsys):
    document, text = json.loads(listed(capsys, "--json")), listed(capsys)
    assert max(map(len, text.splitlines())) <= 100
    for title, role in [("learners", Learner), ("adversaries", Adversary)]:
        assert [entry["name"] for entry in document[title]] == sorted(roster(role))
        for entry in document[title]:
            assert entry["summary"] and entry["source"]
            assert f"\n  {entry['name']} " in text


def test_one_player_is_explained(capsys):
    text = listed(capsys, "binomial-weights")
    assert "2**q <= n C(q, <= k)" in text
    assert "deterministic, advice game only" in text
    assert "a whole number in [0, 1000000]; default 10" in text
    assert "hedge" not in text
    (entry,) = json.loads(listed(capsys, "flipflop-data", "--json"))["adversaries"]
    assert entry["traits"]["max_experts"] == 2
    assert entry["traits"]["oblivious"] is True
    assert [(it["name"], it["default"]) for it in entry["parameters"]] == [("case", 1)]


@pytest.mark.parametrize("name", ["hegde", "Hedge"])
def test_an_unknown_name_gets_the_nearest(name, capsys):
    assert main(["list", name]) == 2
    assert "did you mean 'hedge'?" in capsys.readouterr().err


def test_a_new_file_joins_the_roster_and_listing_compiles_nothing(tmp_path):
    (tmp_path / "newcomer.py").write_text(
        "from ..core.players import Learner\nclass New(Learner):\n    'A rule.'\n    name = 'new'\n"
    )
    script = f"""
import numba.core.dispatcher
numba.core.dispatcher.Dispatcher.compile = None
import mwu_arena.cli, mwu_arena.learners
mwu_arena.learners.__path__.append({str(tmp_path)!r})
mwu_arena.cli.main(["list", "--json"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert "new" in [entry["name"] for entry in json.loads(done.stdout)["learners"]]


def test_a_console_without_the_letters_of_a_source_still_gets_the_entry():
    command = [sys.executable, "-m", "mwu_arena", "list", "mwu"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"Theorem 3" in subprocess.check_output(command, env=environment)
