"""Plays one round through the engine from many states at once: a lane is a state and a move."""

import hashlib
import pickle
import secrets
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from ...compiled.jit import compiled
from ...compiled.scalars import bits_of, scramble
from ...core.players import Floats, Player
from ...engine.seats.cost import PLAIN, cost_of
from ...engine.snapshot import Snapshot, Snapshots
from ...inspection.copies import clone
from .moves import Moves
from .target import SearchTarget

Indices = NDArray[np.integer]
Digests = NDArray[np.uint64]  # two rows: 128 bits for each state

SEARCH_SEED = 1  # a witness is judged under other coins than those it was found with


class MergeKeyChanged(Exception):
    """A plain learner read a field that the merging so far took no account of."""


def best_of(states: Snapshot) -> Floats:
    """A state's numbers are the best total, the totals, the round, and then the rest."""
    return states.numbers[0, :]


class Expander:
    """Loads states into the engine's lanes, plays a round, and reads the next states back."""

    def __init__(self, target: SearchTarget, lanes: int) -> None:
        self.target, self.lanes = target, lanes
        self._stepper = target.stepper(lanes)
        self._arena = arena = self._stepper.arena
        self._seat = seat = arena.learner
        self._round = arena.program()
        arena.watch()
        arena.reset([SEARCH_SEED], 0)
        target.findings.note_declared_traits(seat.profile)
        self.key = target.merge_key(seat)
        self._known_reads = len(target.findings.reads)

        fields = [arena.truth[name] for name in ("best", "totals", "round", *self.key.remembered)]
        self._snapshots = Snapshots([*fields, *seat.slots.values()], seat.plain_copies)
        _, totals, _, *own = (range(it.start, it.stop) for it in self._snapshots.rows)
        keyed = own if self.key.own else []
        self._columns = np.array([totals, *(it for it in keyed if len(it) == len(totals))])
        self._scalars = np.array([row for it in keyed if len(it) != len(totals) for row in it], int)

        self._rows = dict(zip(seat.slots, self._snapshots.rows[len(fields) :], strict=True))
        self.start = self._snapshots.save(slice(1))
        self.state_bytes = self.start.numbers.nbytes
        # Rough costs on one core. A search plans with these, not the clock, so that it repeats.
        self.lane_seconds = 2e-8 + 5e-9 * len(self.start.numbers)
        self._coins = []  # all copies of a plain learner share them
        if seat.plain_copies:
            first = seat.copies[0]
            self._coins = [first.rng, *seat.starter.held_generators(first)]
            twin = vars(clone(first, shared=self._coins))
            self._shared = {name: it for name, it in vars(first).items() if twin.get(name) is it}
            size = len(self._pickled(first))
            self.state_bytes += 1000 + size
            call_seconds = PLAIN.lane_seconds + 2e-8 * size
            if any(map(callable, self._shared.values())):  # it is taken to be a trained model
                call_seconds += 1e-4
            self.lane_seconds += call_seconds
        elif not seat.compiled:
            self.lane_seconds += cost_of(target.learner).lane_seconds
        elif any(
            getattr(getattr(seat.player, it), "kernel", "") != "simd" for it in seat.moves.values()
        ):
            self.lane_seconds *= 8

    def gaps(self, states: Snapshot) -> Floats:
        return self.totals(states) - best_of(states)

    def totals(self, states: Snapshot) -> Floats:
        """A view."""
        return states.numbers[1 : 1 + self.target.game.experts]

    def own(self, states: Snapshot, name: str) -> Floats:
        """A view of one of the learner's arrays."""
        return states.numbers[self._rows[name]]

    def scores(self, states: Snapshot) -> Floats | None:
        """A view of the scores in whose differences alone a built-in learner's weights lie."""
        shiftable = self._seat.trusted and "scores" in self._rows and self._seat.player.decay()
        return self.own(states, "scores") if shiftable else None

    def ties(self, states: Snapshot, ranks: Indices) -> Indices:
        """For each state, a bit for each rank whose expert is just like the next one's."""
        ordered = np.take_along_axis(states.numbers[self._columns], ranks.argsort(axis=0)[None], 1)
        alike = (ordered[:, 1:] == ordered[:, :-1]).all(axis=0)
        return np.asarray(2 ** np.arange(len(alike)) @ alike)

    def ranks(self, states: Snapshot, moves: Moves) -> Indices | None:
        """Each expert's row in the moves, for each state; None where that is its own number."""
        if moves.complete and self.key.order:
            return None
        keys = [*states.numbers[self._columns[1:]], self.gaps(states)]
        return np.lexsort(keys, axis=0).argsort(axis=0)

    def play(self, states: Snapshot, posted: Floats, outcomes: Floats) -> tuple[Snapshot, Floats]:
        """The states after a round, and the learner's loss in it. It overwrites no state."""
        arena, count = self._arena, len(states)
        self._snapshots.load(states, shared=self._coins)
        arena["round"][count:] = arena.truth.horizon  # the spare lanes sit out
        self._stepper.posted.values[:, :count] = posted
        self._stepper.truth.values[0, :count] = outcomes
        self._round.run()
        self._review(count)
        return self._snapshots.save(slice(count)), arena["paid"][:count]

    def announcements(self, count: int) -> Floats:
        """A copy of those of the last round, with a row for each lane that played."""
        return np.array(self._arena["announcement"][:, :count].T)

    def renumber(self, states: Snapshot) -> None:
        """Put each state's experts in the order of their totals. Tied ones keep their order."""
        order = self.totals(states).argsort(axis=0, kind="stable")
        for rows in self._columns:
            states.numbers[rows] = np.take_along_axis(states.numbers[rows], order, 0)

    def is_outdated(self) -> bool:
        """Whether the learner has since read something that `key` leaves out."""
        return self.target.merge_key(self._seat) != self.key

    def _review(self, count: int) -> None:
        findings = self.target.findings
        if len(findings.reads) > self._known_reads:
            self._known_reads = len(findings.reads)
            if self.is_outdated():
                raise MergeKeyChanged
        self._arena.review()
        findings.note_own_draws(self._seat.profile)
        findings.note_announcements(self._seat.profile, self._arena["announcement"][:, :count])

    def digests(self, states: Snapshot, totals: bool = False, ordered: bool = False) -> Digests:
        """Equal for states that may merge. With `totals`, those must share the best total too;
        and if `ordered`, the numbering of the experts."""
        digests = np.zeros((2, len(states)), np.uint64)
        if states.players.size and self.key.own:
            hashes = (hashlib.blake2b(self._pickled(it), digest_size=16) for it in states.players)
            held = b"".join(it.digest() for it in hashes)
            digests[:] = np.frombuffer(held, np.uint64).reshape(-1, 2).T
        relative = not (totals or self.key.totals)
        _digest(
            states.numbers,
            self._columns,
            self._scalars,
            relative,
            self.key.order or ordered,
            digests,
        )
        return digests

    def _pickled(self, player: Player) -> bytes:
        """Bytes that are equal only for plain learners in the same state."""
        state: Any = object.__getstate__(player)
        held = state[0] | state[1] if isinstance(state, tuple) else state  # a tuple with __slots__
        own = {name: it for name, it in held.items() if self._shared.get(name, held) is not it}
        for dumps in (pickle.dumps, cloudpickle.dumps):  # the first is faster, the second abler
            try:
                return bytes(dumps(own))
            except (pickle.PicklingError, TypeError, AttributeError):
                continue
        return secrets.token_bytes(16)  # a state that cannot be compared is like no other


_SALTS = (np.uint64(0x243F6A8885A308D3), np.uint64(0xA4093822299F31D0))  # digits of pi


@compiled
def _digest(
    numbers: Floats, columns: Indices, scalars: Indices, relative: bool, order: bool, out: Digests
) -> None:
    """Add up a hash of each expert's numbers: without the experts' own, the sum ignores order."""
    count = numbers.shape[1]
    hashes = np.empty(count, np.uint64)
    for half in range(2):
        digests = out[half]
        for expert in range(columns.shape[1]):
            totals = numbers[columns[0, expert]]
            salt = scramble(_SALTS[half] + np.uint64(expert * order))
            for i in range(count):
                hashes[i] = scramble(salt ^ bits_of(totals[i] - numbers[0, i] * relative))
            for row in columns[1:, expert]:
                for i in range(count):
                    hashes[i] = scramble(hashes[i] ^ bits_of(numbers[row, i]))
            for i in range(count):
                digests[i] += hashes[i]
        for row in scalars:
            for i in range(count):
                digests[i] = scramble(digests[i] ^ bits_of(numbers[row, i]))
