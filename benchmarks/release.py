"""The releases, from the repository's history."""

import shutil
import subprocess
import tarfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
FIRST, SECOND = "94b827c", "8ec1e73"


def unpack_release(folder: Path, commit: str = FIRST) -> str:
    """A folder for PYTHONPATH, with entry points of its own that hide the installed ones."""
    subprocess.run(["git", "archive", "-o", f"{folder}.tar", commit], cwd=ROOT, check=True)
    with tarfile.open(f"{folder}.tar") as archive:
        archive.extractall(folder, filter="data")
    shutil.move(folder / "adversaries", folder / "mwu_arena")
    (metadata := folder / "mwu_arena-0.1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: mwu-arena\nVersion: 0.1.0")
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    lines = [f"{k} = {it}" for k, it in project["entry-points"]["mwu_arena.players"].items()]
    (metadata / "entry_points.txt").write_text("\n".join(["[mwu_arena.players]", *lines]))
    return str(folder)
