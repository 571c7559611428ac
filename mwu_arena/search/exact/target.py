"""What a search is about, which never changes, and what it finds out about the learner."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...core.game import Game
from ...core.players import Floats, Learner
from ...engine.seats import Seat, as_written
from ...engine.stepper import Stepper
from ...inspection.profile import Coins, Profile, Reads, with_coins
from ..script import Script
from .merging import MergeKey, merge_key


@dataclass
class Findings:
    """What a learner's profiles show, over all the seats in which a search puts it.

    Only these methods change it.
    """

    reads: Reads = field(default_factory=set)
    random: bool = False
    """Whether its announcements were seen to depend on coins."""
    hidden_state: bool = False
    """Whether its copies disturb each other, as through a closure or a global."""
    traits: frozenset[str] | None = None
    """Those on which states may merge: at first the declared ones, and then those that passed."""

    def watch(self, profile: Profile) -> None:
        """Add all that the learner reads in this seat, now or later, to `reads`."""
        self.reads |= profile.reads
        profile.reads = self.reads

    def has_read(self, *fields: str) -> bool:
        return any(name in fields for _, name in self.reads)

    def note_declared_traits(self, profile: Profile) -> None:
        """Start from what the learner declares, unless the traits are settled already."""
        if self.traits is None:
            self.traits = profile.traits

    def note_passed_traits(self, passed: Iterable[str]) -> None:
        self.traits = (self.traits or frozenset()).intersection(passed)

    def note_own_draws(self, profile: Profile) -> None:
        self.random |= profile.draws_its_own

    def note_announcements(self, profile: Profile, announcements: Floats) -> None:
        """A learner that follows its draws is random, unless each of its choices is sure."""
        if not self.random and profile.follows_its_draws:
            self.random = bool(announcements.max(axis=0).min() < 1)

    def note_unsteady_replay(self, profile: Profile) -> None:
        """It drew, or its copies played one sequence differently. Only two things explain that."""
        self.random = profile.may_be_random
        self.hidden_state = not self.random


@dataclass(frozen=True)
class SearchTarget:
    """A learner in a game. Targets that `replace` makes from it share its findings."""

    game: Game
    learner: Learner
    losses: str
    exact_sums: bool = True
    """False for thirds or tenths: their sums round, so equal gaps need not look equal."""
    inferred: bool = False
    """Whether it merges on the traits that tests suggest, whatever the learner declares."""
    findings: Findings = field(default_factory=Findings)
    stops_early: bool = False
    """Whether a sequence is the opening of this game, and not a shorter game of its own."""

    @classmethod
    def on_grid(cls, game: Game, learner: Learner, grid: int, signed: bool) -> Self:
        """For losses that are multiples of 1/`grid`."""
        losses = "signed" if signed else "unit" if grid > 1 else "binary"
        return cls(game, learner, losses, exact_sums=grid.bit_count() == 1)

    def without_traits(self) -> Self:
        """The same target, whose states merge on no declared trait."""
        return self._merging_on(frozenset(), inferred=False)

    def assuming(self, traits: Iterable[str]) -> Self:
        """The same target, whose states merge on traits that tests suggest. That proves nothing."""
        return self._merging_on(frozenset(traits), inferred=True)

    def _merging_on(self, traits: frozenset[str], inferred: bool) -> Self:
        findings = Findings(self.findings.reads, self.findings.random, traits=traits)
        return replace(self, inferred=inferred, findings=findings)

    def with_horizon(self, rounds: int) -> Self:
        return replace(self, game=replace(self.game, rounds=rounds))

    def for_replay(self, rounds: int) -> Self:
        """The user's own code in a match of this length."""
        match = self if self.stops_early else self.with_horizon(rounds)
        return replace(match, learner=as_written(self.learner))

    def script(self, losses: Floats, outcome: int = 1, cycle: int = 0) -> Script:
        """A sequence of the experts' losses, which in `advice` has always this outcome."""
        if self.game.name == "advice":
            script = Script.of(abs(losses - outcome), np.full(len(losses), outcome), cycle)
        else:
            script = Script.of(losses, None, cycle)
        script.losses = self.losses
        return script

    def stepper(self, lanes: int) -> Stepper:
        stepper = Stepper(self.game, with_coins(self.learner, Coins.OTHER), lanes, self.losses)
        self.findings.watch(stepper.arena.learner.profile)
        return stepper

    def merge_key(self, seat: Seat) -> MergeKey:
        """For all that the learner has been seen to read so far."""
        traits = self.findings.traits or frozenset()
        return merge_key(seat, self.findings.reads, self.exact_sums, traits, self.inferred)
