"""Imports run one way."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    {"errors", "output", "checker"},
    {"core"},
    {"compiled", "kernels"},
    {"inspection", "roster", "learners"},
    {"engine"},
    {"solver", "data", "checks", "catalogue"},
    {"search"},
    {"envs", "lab", "tournament"},
    {"report"},
    {"cli", "__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
LAYERS_WITHIN = {
    "compiled": [
        {"bytecode", "caching", "diagnosis", "lanes", "linking"},
        {"pipeline"},
        {"fields", "jit", "memory"},
        {"columns", "reductions", "scalars"},
        {"entry", "spare_cores", "program"},
        {"from_numpy"},
    ],
    "search": [
        {"script", "witness", "words", "bounds"},
        {"exact"},
        {"attack"},
        {"pool", "solved_play", "within_calls"},
        {"sequences"},
        {"lower_bounds"},
        {"anytime", "certificate"},
        {"worst_case"},
    ],
    "tournament": [
        {"rules_version", "study", "tally"},
        {"running"},
        {"store"},
        {"results"},
        {"runner"},
    ],
}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "mwu_arena").rglob("*.py"))
}


def imported_names(path, package):
    """The dotted names that a file imports: at the top, in a function, or for types alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def imports(path, package):
    """The top-level parts of mwu_arena that a file imports."""
    names = imported_names(path, package)
    return {name.split(".")[1] for name in names if name.startswith("mwu_arena.")} - {"__version__"}


def package_of(module):
    return ".".join(FILES[module].relative_to(ROOT).parts[:-1])


@pytest.mark.parametrize("module", FILES)
def test_no_module_imports_a_higher_layer_or_the_adversaries(module):
    used, part = imports(FILES[module], package_of(module)), [*module.split("."), "__init__"][1]
    assert "adversaries" not in used
    assert not {name for name in used if LEVEL[name] > LEVEL[part]}


@pytest.mark.parametrize("folder", LAYERS_WITHIN)
def test_imports_run_one_way_within_a_folder(folder):
    prefix = f"mwu_arena.{folder}."
    levels = {name: level for level, names in enumerate(LAYERS_WITHIN[folder]) for name in names}

    def level(name):
        return levels[name.split(".")[2]]

    upward = [
        (module, name)
        for module, path in FILES.items()
        for name in imported_names(path, package_of(module))
        if module.startswith(prefix) and name.startswith(prefix) and level(name) > level(module)
    ]
    assert upward == []


def test_there_are_no_import_circles():
    graph = {}
    for module, path in FILES.items():
        names = set(imported_names(path, package_of(module))) - {"mwu_arena.__version__"}
        graph[module] = {it if it in FILES else it.rpartition(".")[0] for it in names}
    assert "mwu_arena.engine.arena" in graph["mwu_arena.engine.stepper"]
    TopologicalSorter(graph).prepare()  # raises CycleError


def test_only_the_compiled_package_imports_numba():
    users = {
        module.split(".")[1]
        for module, path in FILES.items()
        for name in imported_names(path, package_of(module))
        if name.startswith(("numba", "llvmlite"))
    }
    assert users == {"compiled"}


@pytest.mark.heavy
def test_strict_mypy_catches_a_misspelt_field_in_a_kernel(tmp_path):
    (tmp_path / "kernel.py").write_text(
        "from mwu_arena.core.state import State\n"
        "def tally(game: State) -> None:\n    game.loss += game.piad\n    game.bets = game.best"
    )
    line = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "kernel.py"]
    errors = subprocess.run(line, cwd=ROOT, capture_output=True, text=True).stdout
    assert '"piad"' in errors and '"bets"' in errors and "Found 2 errors" in errors


def test_the_adversaries_use_only_the_plug_in_api():
    files = (ROOT / "adversaries").glob("*.py")
    used = {name for path in files for name in imports(path, "mwu_arena.adversaries")}
    assert used <= {"adversaries", "core", "errors", "kernels"}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mwu_arena", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--learner" in done.stdout
    assert "numpy" not in done.stderr
