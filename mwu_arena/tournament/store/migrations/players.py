"""Recognises the players that earlier formats stored, and has them play as they did then."""

import hashlib
import json
from contextlib import suppress
from functools import partial
from typing import Any

from ....core.players import Player
from ....errors import InputError
from ....inspection.profile import Coins, with_coins
from ....search.attack.adversary import Attack
from ...running.units import Unit
from ...tally import Tally
from ..database import Store
from ..first_homes import FIRST_HOMES
from ..identity import description, fingerprint
from ..records import tally_from_json
from .coins import coins_as_stored
from .earlier_tables import read_as_stored, row_by_row
from .formats import FORMAT_1_PREFIX, FORMAT_2_PREFIX

_FORMAT_1_HOMES = FIRST_HOMES | {"mwu_arena.solver.players": "mwu_arena.lab.players"}


class MigratingStore(Store):
    """A store in which any player may date from an earlier format."""

    def player(self, role: str, given: Any) -> Any:
        label = given[0] if isinstance(given, tuple) else given
        return self._as_stored(role, label, row_by_row(super().player(role, given)))

    def _resume_player(self, role: str, label: str, player: Player) -> None:
        super()._resume_player(role, label, player)
        stored = self._player_row(role, label).fingerprint
        if self._coins_as_stored(role, label, player) is not Coins.PRIVATE:
            how = "seen" if stored.startswith(FORMAT_1_PREFIX) else "known"
            self._set_aside(role, label, f"{label} (coins {how})")
        elif isinstance(player, Attack) and stored.startswith(FORMAT_2_PREFIX):
            self._set_aside(role, label, f"{label} (earlier)")  # today's finds more

    def _set_aside(self, role: str, label: str, renamed: str) -> None:
        """Keep a player's matches under another label, apart from its new ones."""
        db, listed = self._db, "learners" if role == "learner" else "adversaries"
        db.execute(
            "UPDATE players SET label = ? WHERE role = ? AND label = ?", (renamed, role, label)
        )
        for table in ("units", "troubles"):
            db.execute(f"UPDATE {table} SET {role} = ? WHERE {role} = ?", (renamed, label))
        for number, text in db.execute("SELECT number, json FROM studies").fetchall():
            study = json.loads(text)
            study[listed] = [renamed if it == label else it for it in study[listed]]
            row = json.dumps(study, sort_keys=True), number
            db.execute("UPDATE studies SET json = ? WHERE number = ?", row)

    def _is_same_player(self, role: str, label: str, player: Player) -> bool:
        # Both formats digested the state of each global generator that the code names.
        stored = self._player_row(role, label).fingerprint
        if stored.startswith((FORMAT_1_PREFIX, FORMAT_2_PREFIX)):
            player = getattr(player, "as_first_stored", lambda: player)()
        if stored.startswith(FORMAT_1_PREFIX):
            pickled, _ = description(player, with_streams=True, homes=_FORMAT_1_HOMES)
            if stored != FORMAT_1_PREFIX + hashlib.sha256(pickled).hexdigest():
                return False
            # Format 1 overlooked the files that methods import, so only play can vouch for them.
            _, imported_later = description(player)
            return not imported_later or self._plays_as_stored(role, label, player)
        if stored.startswith(FORMAT_2_PREFIX):
            digests = (fingerprint(player, with_streams) for with_streams in (False, True))
            return stored.removeprefix(FORMAT_2_PREFIX) in digests
        return super()._is_same_player(role, label, player)

    def _rebuilt(self, role: str, label: str) -> Any:
        build = partial(super()._rebuilt, role, label)
        return read_as_stored(build, partial(self._is_same_player, role, label))

    def _coins_as_stored(self, role: str, label: str, player: Player) -> Coins:
        query = "SELECT experts, rounds FROM units WHERE learner = ?"
        size = self._db.execute(query, [label]).fetchone()
        if role != "learner" or not size:
            return Coins.PRIVATE
        studies, last = self.studies()
        game = studies[last - 1].game_of(*size)
        return coins_as_stored(self._player_row(role, label).fingerprint, player, game)

    def _as_stored(self, role: str, label: str, player: Player) -> Any:
        coins = self._coins_as_stored(role, label, player)
        return player if coins is Coins.PRIVATE else with_coins(player, coins)

    def _plays_as_stored(self, role: str, label: str, player: Player) -> bool:
        """Whether a player repeats a stored unit against each opponent that can be rebuilt."""
        other = "adversary" if role == "learner" else "learner"
        studies, last = self.studies()
        study = studies[last - 1]
        query = f"SELECT {other}, experts, rounds, start, stop, tally, min(stop) FROM units"
        for name, *size, start, stop, tally, _ in self._db.execute(
            f"{query} WHERE {role} = ? GROUP BY 1, 2, 3", [label]
        ).fetchall():
            with suppress(InputError):
                seats = {
                    role: self._as_stored(role, label, player),
                    other: self._rebuilt(other, name),
                }
                unit = Unit(
                    study.game_of(*size), **seats, seed=study.seed, repeats=range(start, stop)
                )
                again, stored = unit.play(lambda rounds: None), tally_from_json(tally)
                if not isinstance(again, Tally):
                    return False
                if (again.loss, again.curve) != (stored.loss, stored.curve):
                    return False
        return True
