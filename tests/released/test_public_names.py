"""What the second release's manual named is still there, and has the same fingerprint."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest
from release import SECOND

pytestmark = pytest.mark.heavy


def documented_names(text):
    for module, names in re.findall(r"from (mwu_arena[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            yield f"{module}.{name}"
    yield from re.findall(r"\bmwu_arena(?:\.\w+)+", text)


def test_every_import_in_the_manual_and_the_examples_still_works(release):
    root = release(SECOND)
    files = [root / "README.md", *root.glob("docs/*.md"), *root.glob("examples/*.py")]
    names = {name for file in files for name in documented_names(file.read_text("utf-8"))}
    names.remove("mwu_arena.players")  # the group of entry points
    assert {"mwu_arena.kernels.simd", "mwu_arena.lab.estimate", "mwu_arena.run"} <= names
    for name in sorted(names):
        resolve_name(name)  # raises if it is gone


def fingerprints(folder, **variables):
    command = [sys.executable, Path(__file__).with_name("print_fingerprints.py")]
    return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | variables))


def test_a_plug_in_that_holds_any_public_name_keeps_its_fingerprint(release, tmp_path):
    then, now = fingerprints(tmp_path, PYTHONPATH=str(release(SECOND))), fingerprints(tmp_path)
    assert then["mwu_arena.Game"] != then["mwu_arena.View"]
    assert {name: now.get(name) for name in then} == then
