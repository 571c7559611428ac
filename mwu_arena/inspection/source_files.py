"""Finds the user's own Python files that a plug-in depends on."""

import dis
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..compiled.bytecode import is_installed
from ..core.players import Player

SCRIPTS = ("__main__", "__mp_main__")  # the second is a script's name in a spawned process
_IMPORTERS = {"__import__", "import_module", "spec_from_file_location", "run_path", "run_module"}


class ModuleAsItWas:
    """Has copies of some of a module's names, also in a process that imports the module afresh."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # as pickle asks for, before there is a module
            raise AttributeError(name)
        return getattr(self._module, name)


def module_of(value: Any) -> ModuleType | None:
    if isinstance(value, ModuleType):
        return value
    return sys.modules.get(getattr(value, "__module__", None) or "")


def _is_editable(module: str, file: str) -> bool:
    package = module.partition(".")[0]
    ours = package == "mwu_arena" or package in sys.stdlib_module_names
    return file.endswith(".py") and not (is_installed(file) or ours)


def is_users_file(module: ModuleType | None) -> bool:
    """Whether a module is a user's own Python file, rather than installed code."""
    return module is not None and _is_editable(module.__name__, vars(module).get("__file__") or "")


def is_users_code(value: Any) -> bool:
    """Whether a function or class is from a script, a notebook or a user's own file."""
    return value.__module__ in (*SCRIPTS, None) or is_users_file(module_of(value))


def users_modules(player: Player) -> list[ModuleType]:
    """The modules that define a plug-in, and the user's own modules that these refer to."""
    homes = (module_of(base) for it in player.as_players() for base in type(it).__mro__[:-1])
    found = [it for it in homes if it and not it.__name__.startswith(("mwu_arena.", "builtins"))]
    found += filter(None, [it for it in map(module_of, vars(player).values()) if is_users_file(it)])
    found = list(dict.fromkeys(found))
    for module in found:
        for other in map(module_of, list(vars(module).values())):
            if other and is_users_file(other) and other not in found:
                found.append(other)
    return [module for module in found if module.__name__ not in SCRIPTS]


def imported_files(modules: Iterable[ModuleType], codes: Iterable[CodeType]) -> set[Path]:
    """The user's files that these modules and this code import, at any time and at any remove."""
    pending = [(code, "") for code in codes]
    files = {Path(it.__file__ or ""): it.__package__ or "" for it in modules if is_users_file(it)}
    seen: set[Path] = set()
    while pending or files:
        if not pending:
            path, package = files.popitem()
            seen.add(path)
            pending.append((_compiled(path), package))
        code, package = pending.pop()
        pending += [(it, package) for it in code.co_consts if isinstance(it, CodeType)]
        found = dict(pair for name in _imports(code, package) for pair in _locate(name))
        if _IMPORTERS.intersection(code.co_names):  # it computes a name, which may be any neighbour
            found |= dict.fromkeys(Path(code.co_filename).resolve().parent.glob("*.py"), package)
        files |= {path: package for path, package in found.items() if path not in seen}
    return seen


def _compiled(path: Path) -> CodeType:
    try:
        return compile(path.read_bytes(), path, "exec")
    except (SyntaxError, ValueError):  # it cannot be imported, so it imports nothing
        return compile("", path, "exec")


def _imports(code: CodeType, package: str) -> Iterator[str]:
    """The dotted names in import statements, and the texts given to a function that imports."""
    steps = [it for it in dis.get_instructions(code) if it.opname != "EXTENDED_ARG"]
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            base = [package.rsplit(".", level.argval - 1)[0]] if level.argval else []
            for member in members.argval or [""]:
                yield ".".join(filter(None, [*base, step.argval, member]))
    if _IMPORTERS.intersection(code.co_names):
        yield from (it for it in code.co_consts if isinstance(it, str))


def _locate(name: str) -> Iterator[tuple[Path, str]]:
    """The user's files along a dotted name, each with its package. Nothing is imported."""
    parts, folders = name.split("."), None
    for end, part in enumerate(parts, 1):
        if (spec := PathFinder.find_spec(part, folders)) is None:
            return
        inner = [str(Path(it, part)) for it in folders or sys.path if Path(it, part).is_dir()]
        if _is_editable(name, spec.origin or ""):
            is_package = spec.submodule_search_locations is not None
            yield Path(spec.origin or "").resolve(), ".".join(parts[: end - 1 + is_package])
        if not (folders := inner):
            return
