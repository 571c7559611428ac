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


def shortened(commands):
    """`make` has tests of its own, and the large certificate takes a quarter of an hour."""
    commands = commands.replace("make run", "mwu-arena run").replace("make test", "")
    return commands.replace("--rounds 120000 --max-gap 420", "--rounds 1000 --max-gap 40")


def blocks(page, languages="python|sh"):
    return re.findall(rf"^```({languages})\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", by_speed(filter(blocks, PAGES)))
def test_the_blocks_of_a_page_run_in_order_and_print_what_it_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    steps = [
        code if language == "python" else f"_run(['bash', '-ec', {shortened(code)!r}], check=True)"
        for language, code in blocks(page)
    ]
    (tmp_path / "page.py").write_text("\n".join(["from subprocess import run as _run", *steps]))
    printed = " ".join(execute([sys.executable, "page.py"], tmp_path).split())
    shown = (re.split(r"\n|\.\.\.", text) for _, text in blocks(page, "text"))
    pieces = [" ".join(piece.split()) for text in shown for piece in text]
    assert [piece for piece in pieces if piece not in printed] == []


def test_the_manual_stays_short_and_has_no_block_that_is_not_run():
    texts = [page.read_text("utf-8") for page in PAGES]
    assert sum(len(text.split()) for text in texts) <= 20_000
    openings = {it for text in texts for it in re.findall(r"^```(\w*)", text, re.M)[::2]}
    assert openings <= {"python", "sh", "text", "toml"}


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
