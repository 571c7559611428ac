"""What makes a result the same result: the rules' version, and each player's code and settings."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...compiled.bytecode import is_built_in, names_in
from ...core.players import Player
from ...errors import InputError
from ...inspection.generators import library_of
from ...inspection.source_files import SCRIPTS, imported_files, is_users, module_of, users_modules
from .first_homes import FIRST_HOMES, rehoming

# Raise it with any change to a bit of a seeded result. tests/released/ fails until you do.
RULES_VERSION = 1


class _Describer(pickle.Pickler):
    """Pickles an object for hashing, with the user's functions and classes written out."""

    def __init__(self, stream: BytesIO, with_streams: bool, rehome: Callable[[Any], None]) -> None:
        super().__init__(stream, protocol=4)
        self.with_streams, self.rehome = with_streams, rehome
        self.codes: list[CodeType] = []

    def reducer_override(self, value: Any) -> Any:
        value = getattr(value, "py_func", value) if callable(value) else value
        if isinstance(value, CodeType):
            self.codes.append(value)
            constants = [
                sorted(it, key=repr) if type(it) is frozenset else it for it in value.co_consts
            ]
            return tuple, (), (value.co_code, value.co_names, constants)
        if not self.with_streams and (library := library_of(value)):  # each match seeds it
            return str, (library,)
        if isinstance(value, ModuleType):
            return str, (value.__name__,)
        if isinstance(value, property):
            return tuple, (), [value.fget]
        if isinstance(value, staticmethod | classmethod):
            return tuple, (), [value.__func__]
        if not isinstance(value, FunctionType | type):
            return NotImplemented
        if value.__module__ not in SCRIPTS and not is_users(module_of(value)):
            self.rehome(value)
            local = "<" in value.__qualname__
            return (str, (value.__qualname__,)) if local else NotImplemented
        if isinstance(value, type):
            own = {k: v for k, v in vars(value).items() if k[:2] != "__" or inspect.isfunction(v)}
            own.pop("_abc_impl", None)
            return tuple, (), (value.__bases__, own)
        used = [value.__globals__.get(name) for name in names_in(value.__code__)]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return tuple, (), (value.__code__, value.__defaults__, value.__kwdefaults__, used, cells)


def described(
    value: Any, with_streams: bool = False, homes: Mapping[str, str] = FIRST_HOMES
) -> tuple[bytes, list[CodeType]]:
    """Bytes that change with a value and with the user's code that it reaches; and that code."""
    with rehoming(homes) as rehome:
        describer = _Describer(stream := BytesIO(), with_streams, rehome)
        describer.dump(value)
    return stream.getvalue(), describer.codes


def _settings(player: Player) -> Any:
    own = getattr(player, "fingerprint", None)
    return vars(player) if own is None else own() if callable(own) else own


def description(
    player: Player, with_streams: bool = False, homes: Mapping[str, str] = FIRST_HOMES
) -> tuple[bytes, list[Path]]:
    """A player's class, settings and loaded files as bytes, and the files that it imports later."""
    modules = users_modules(player)
    loaded = [Path(file) for module in modules if (file := vars(module).get("__file__"))]
    try:
        whole, codes = described(
            (type(player), _settings(player), [path.read_text("utf-8") for path in loaded]),
            with_streams,
            homes,
        )
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        cause = f"{player.label} cannot be stored, as it does not pickle: {error}"
        raise InputError(cause) from None
    reached = {path.resolve() for path in imported_files(modules, codes)}
    return whole, sorted(reached - {path.resolve() for path in loaded})


def fingerprint(player: Player, with_streams: bool = False) -> str:
    """A digest of a player's settings and, for a plug-in, of its code and its source files.

    A player that holds something else that matters, or that cannot be pickled the same way
    twice, gives its own digest of its settings as `fingerprint`. Formats 1 and 2 made theirs
    `with_streams`: with the state of each global generator that the code names.
    """
    if player.as_players() != [player]:
        members = (fingerprint(it, with_streams) for it in player.as_players())
        parts = [repr([player.shares, *members]).encode()]
    elif is_built_in(type(player)) and vars(type(player)).get("name"):
        # RULES_VERSION stands for its code, wherever that lives.
        given = {name: getattr(player, name) for name in player.parameters()}
        set_here = {k: it for k, it in given.items() if it != getattr(type(player), k)}
        settings = _settings(player) if hasattr(player, "fingerprint") else sorted(set_here.items())
        parts = [repr((type(player).name, settings)).encode()]
    else:
        whole, later = description(player, with_streams)
        parts = [whole, *(hashlib.sha256(path.read_bytes()).digest() for path in later)]
    return hashlib.sha256(b"".join(parts)).hexdigest()
