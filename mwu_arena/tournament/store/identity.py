"""What makes a player the same player: its code and its settings."""

import hashlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...compiled.bytecode import is_built_in
from ...core.players import Player
from ...errors import InputError
from ...inspection.describing import described
from ...inspection.source_files import imported_files, users_modules
from .first_homes import FIRST_HOMES, rehoming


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
        parts = type(player), _settings(player), [path.read_text("utf-8") for path in loaded]
        with rehoming(homes) as rehome:
            whole, codes = described(parts, with_streams, rehome)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        cause = f"{player.label} cannot be stored, as it does not pickle: {error}"
        raise InputError(cause) from None
    reached = {path.resolve() for path in imported_files(modules, codes)}
    return whole, sorted(reached - {path.resolve() for path in loaded})


def fingerprint(player: Player, with_streams: bool = False) -> str:
    """A digest of a player's settings and, for a plug-in, of its code and its source files.

    A player that holds something else that matters, or that cannot be pickled the same way
    twice, gives its own digest of its settings as `fingerprint`. `with_streams` is as for
    `described`.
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
