"""Finds players by name, and builds them from specs."""

import hashlib
import importlib
import inspect
import pkgutil
import re
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from ..core.parameters import checked, parse_value, split_commas
from ..core.players import Adversary, Learner, Player
from ..errors import InDoubt, InputError, PlayerError, names_typos, unknown

Role = TypeVar("Role", bound=Player)
ENTRY_POINTS = "mwu_arena.players"
PLUGIN_PREFIX = "mwu_arena_plugin_"  # of the module that a plug-in file is loaded as

_SPEC = re.compile(
    r"(?:(?P<place>[^=]+?\.py|[\w.]+):(?=[\w.]+(?::|$)))?(?P<name>[^:]+)(?::(?P<settings>.*))?",
    re.S,
)


def _classes_in(found: Any) -> list[type[Player]]:
    """A class itself, or the named players that a module or its submodules define."""
    if not isinstance(found, ModuleType):
        return [found]
    inner = pkgutil.iter_modules(getattr(found, "__path__", []), f"{found.__name__}.")
    modules = [found, *(importlib.import_module(module.name) for module in inner)]
    return [
        value
        for module in modules
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, Player)
        and value.__module__ == module.__name__
        and vars(value).get("name")
    ]


@cache
def _roster() -> list[tuple[str, type[Player]]]:
    """Every installed player, ours first, so that a stranger's cannot take one of our names."""
    points = entry_points(group=ENTRY_POINTS)
    roster = []
    for point in sorted(points, key=lambda it: (not it.module.startswith("mwu_arena."), it.name)):
        try:
            roster += [(vars(it).get("name") or point.name, it) for it in _classes_in(point.load())]
        except Exception as error:
            raise PlayerError(f"the installed plug-in {point.value} failed: {error!r}") from error
    return roster


def roster(role: type[Role]) -> dict[str, type[Role]]:
    """The installed learners or adversaries, by name."""
    found: dict[str, type[Role]] = {}
    for name, player in _roster():
        if issubclass(player, role):
            found.setdefault(name, player)
    return found


@names_typos
def make_learner(spec: Any) -> Learner:
    """A learner from a spec, a class or an object."""
    return make(Learner, spec)


@names_typos
def make_adversary(spec: Any) -> Adversary:
    """An adversary from a spec, a class or an object."""
    return make(Adversary, spec)


def make(role: type[Role], spec: Any) -> Role:
    """A player from `name`, `file.py:Name` or `module:Name`, each with an optional tail
    `:key=value,key=value`, or from a class or an object."""
    kind = role.__name__.lower()
    spec = getattr(spec, "adversary", spec) if role is Adversary else spec  # a witness has one
    found, settings = _resolve(role, spec) if isinstance(spec, str) else (spec, {})
    if isinstance(found, role) and not settings:
        return found
    if not (inspect.isclass(found) and issubclass(found, role)):
        raise InputError(f"{spec!r} is not usable as {kind}: subclass mwu_arena.{role.__name__}")
    declared = found.parameters()
    try:
        for name, value in settings.items():
            if name not in declared:
                raise unknown("parameter", name, declared)
            kept_as_text = declared[name].kind in (str, str | None)
            parsed = value.strip() if kept_as_text else parse_value(value)
            settings[name] = checked(name, parsed, declared[name].kind)
        # A class with an `__init__` of its own may not take the parameters that it inherits.
        takes = inspect.signature(found).parameters
        open_ended = any(it.kind == it.VAR_KEYWORD for it in takes.values())
        passed = {name: it for name, it in settings.items() if open_ended or name in takes}
        player = found(**passed)
    except InDoubt as doubt:
        raise InDoubt(f"{kind} {spec}: {doubt}. In a spec, each flag is a parameter") from None
    except InputError as error:
        raise InputError(f"{kind} {spec}: {error}") from None
    except Exception as error:
        raise PlayerError(f"{kind} {spec}: creating it raised {error!r}") from error
    vars(player).update({name: it for name, it in settings.items() if name not in passed})
    return player


def label_of(spec: Any, player: Player) -> str:
    """A spec as it was given, or an object's own label."""
    return spec if isinstance(spec, str) else player.label


def _resolve(role: type[Player], spec: str) -> tuple[Any, dict[str, Any]]:
    kind, known = role.__name__.lower(), roster(role)
    head, _, tail = spec.strip().partition(":")
    if head in known:
        return known[head], _settings(spec, tail)
    parts = _SPEC.fullmatch(spec.strip())
    if head.endswith(".py") and not (parts and parts["place"]):
        raise InputError(f"{kind} {spec}: name the class too, as in {head}:Name")
    if parts is None or not parts["place"]:
        raise unknown(kind, head, known)
    module = load_module(parts["place"])
    names = [name for name, value in vars(module).items() if _is_usable(value, role)]
    if not hasattr(module, parts["name"]):
        raise unknown(f"{kind} in {parts['place']}:", parts["name"], names)
    return getattr(module, parts["name"]), _settings(spec, parts["settings"] or "")


def _is_usable(value: Any, role: type[Player]) -> bool:
    return value is not role and issubclass(value if inspect.isclass(value) else type(value), role)


def _settings(spec: str, text: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for setting in filter(str.strip, split_commas(text)):
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{spec}: write {setting.strip()!r} as key=value; a list as key=[a,b]")
        name = name.strip().replace("-", "_")
        if name in settings:
            raise InputError(f"{spec}: {name} is set twice")
        settings[name] = value
    return settings


def load_module(place: str) -> ModuleType:
    """The user's `path/file.py` or `package.module`."""
    try:
        if place.endswith(".py"):
            path = Path(place).expanduser().resolve()
            if not path.is_file():
                raise InputError(f"no plug-in file {place}; check the path")
            return _load_file(path, path.read_bytes())
        if (here := str(Path.cwd())) not in sys.path:  # as `python -m` does, but last in line
            sys.path.append(here)
        return importlib.import_module(place)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise InputError(f"no module {place!r}; for a file, write path/file.py:Name") from None
        raise PlayerError(f"loading {place} raised {error!r}") from error


@cache
def _load_file(path: Path, source: bytes) -> ModuleType:
    """Run a file as a module of its own. Its classes pickle by value, so workers need no file."""
    import cloudpickle

    module = ModuleType(PLUGIN_PREFIX + hashlib.sha256(source).hexdigest()[:16])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:  # for its neighbours, as when it runs as a script
        sys.path.append(str(path.parent))
    exec(compile(source, path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)
    return module
