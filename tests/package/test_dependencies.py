"""What pyproject.toml declares is all that the source needs, and its floors are high enough."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SOURCES = ["mwu_arena", "adversaries"]
# The only files that may import from an extra.
EXTRAS = {
    "mwu_arena/envs/callbacks.py": "sb3",
    "mwu_arena/envs/policies/networks.py": "sb3",
    "mwu_arena/envs/sb3.py": "sb3",
    "mwu_arena/envs/two_player.py": "pettingzoo",
    "mwu_arena/tournament/running/workers.py": "dask",
}


def imported(path):
    """The top-level modules that a file imports, lazily or not."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def declared(lines):
    """The distributions named. `dask[distributed]` brings the one called after its extra."""
    requirements = map(Requirement, lines)
    return {canonicalize_name(name) for it in requirements for name in (it.name, *it.extras)}


def test_every_third_party_import_is_declared_and_every_dependency_imported():
    providers, used, undeclared = packages_distributions(), set(), []
    for path in (path for source in SOURCES for path in (ROOT / source).rglob("*.py")):
        name = path.relative_to(ROOT).as_posix()
        extra = PROJECT["optional-dependencies"].get(EXTRAS.get(name), [])
        allowed = declared([*PROJECT["dependencies"], *extra])
        for module in set(imported(path)) - sys.stdlib_module_names - {"mwu_arena"}:
            distributions = set(map(canonicalize_name, providers.get(module, [module])))
            used |= distributions
            if not distributions & allowed:
                undeclared.append(f"{name} imports {module}")
    assert undeclared == []
    assert declared(PROJECT["dependencies"]) - used == {"python-calamine"}  # pandas imports that


def at_floor(line):
    requirement = Requirement(line)
    floors = [it.version for it in requirement.specifier if it.operator == ">="]
    assert len(floors) == 1, f"{line} needs a floor"
    return f"{requirement.name}=={floors[0]}"


@pytest.mark.heavy
def test_it_works_with_every_dependency_at_its_floor(tmp_path):
    def output(*command):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # A copy, since building leaves files beside the source.
    copy, python = tmp_path / "copy", tmp_path / "venv" / "bin" / "python"
    for name in SOURCES:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ["pyproject.toml", PROJECT["readme"], *PROJECT["license-files"]]:
        shutil.copy(ROOT / name, copy)
    # The oldest releases have wheels only for the oldest Python.
    oldest = PROJECT["requires-python"].removeprefix(">=")
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    base = sys.executable if running == oldest else shutil.which(f"python{oldest}")
    output(base or pytest.skip(f"no python{oldest} on the PATH"), "-m", "venv", "venv")
    floors = map(at_floor, PROJECT["dependencies"])
    output(python, "-m", "pip", "install", "--no-compile", "--prefer-binary", copy, *floors)

    loaded = json.loads(output(python, Path(__file__).with_name("tour.py")).splitlines()[-1])
    assert declared(PROJECT["dependencies"]) - set(map(canonicalize_name, loaded)) == set()
