"""Every example, and every command and snippet of the manual, runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = ("ratio_figure.py", "study_report.py", "train_bandit.py", "reports.md")  # a minute each


def by_speed(paths):
    marks = pytest.mark
    return [
        pytest.param(it, id=it.name, marks=marks.exhaustive if it.name in SLOW else marks.heavy)
        for it in paths
    ]


def execute(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("script", by_speed(sorted((ROOT / "examples").glob("*.py"))))
def test_an_example_runs_and_says_something(script, tmp_path):
    short = ["--steps", "2000"] if "--steps" in script.read_text("utf-8") else []
    assert execute([sys.executable, script, *short], tmp_path)


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", by_speed(filter(blocks, PAGES)))
def test_the_blocks_of_a_page_run_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    steps = [
        code if language == "python" else f"_run(['bash', '-ec', {code!r}], check=True)"
        for language, code in blocks(page)
    ]
    (tmp_path / "page.py").write_text("\n".join(["from subprocess import run as _run", *steps]))
    execute([sys.executable, "page.py"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
