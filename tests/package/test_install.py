"""The package as a stranger gets it: from a wheel or from git, read-only, and with no extras."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Root ignores file modes unless it gives up this capability.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
MAKE_ENV = "import gymnasium as g; print(g.make('mwu_arena:mwu_arena/Advice-v0').reset()[0].ndim)"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# The test of the dependencies' floors installs on 3.11 too.
@pytest.mark.parametrize(
    "version",
    [
        pytest.param("3.11", marks=pytest.mark.exhaustive),
        pytest.param("3.13", marks=pytest.mark.heavy),
    ],
)
def test_an_installed_copy_plays_and_makes_an_env(version, tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)  # it would hide the fallback
    python = shutil.which(f"python{version}") or pytest.skip(f"no python{version} on the PATH")
    clone, venv = tmp_path / "clone", tmp_path / "venv"
    output("git", "clone", ROOT, clone)
    output(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, clone)
    (wheel,) = tmp_path.glob("*.whl")
    shipped = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert shipped >= {"py.typed", "LICENSE", "page.html"}

    output(python, "-m", "venv", venv, env=os.environ | {"PYENV_VERSION": version})
    pip = [venv / "bin" / "pip", "install", "--no-compile"]
    for source in [[wheel], ["--force-reinstall", "--no-deps", f"git+{clone.as_uri()}"]]:
        output(*pip, *source)
        (package,) = venv.glob("lib/*/site-packages/mwu_arena")
        home = {"cwd": tmp_path, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}}
        command = [*OBEYING_MODES, venv / "bin" / "mwu-arena", "run"]
        output("chmod", "-R", "a-w", package)
        try:
            verdicts = json.loads(output(*command, "--json", **home))["verdicts"]
            made = output(*OBEYING_MODES, venv / "bin" / "python", "-c", MAKE_ENV, **home)
            no_dask = subprocess.run(
                [*command, "--scheduler", "tcp://127.0.0.1:1"], capture_output=True, **home
            )
        finally:
            output("chmod", "-R", "u+w", package)
        assert {it["learner"]: it["verdict"] for it in verdicts}["weighted-majority"] == "hits-2x"
        assert made == "1\n"
        assert no_dask.returncode == 2 and b'pip install ".[dask]"' in no_dask.stderr
        assert not list(package.rglob("*.nbi")) and list((tmp_path / "cache").rglob("*.nbi"))
