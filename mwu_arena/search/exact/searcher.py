"""Picks the search that fits the time, and confirms what it finds by replaying it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ...core.evidence import Doubt, Evidence
from ...engine.seats import as_written, cost_of
from ..script import Script
from ..witness import Origin, Replay, Witness
from .expansion import Expander, MergeKeyChanged
from .graph import TooLarge
from .longest_path import ROUND_SECONDS, Goal, LongestPath, Path
from .moves import Moves, all_moves, least_loss, ranked_moves
from .replay import replay
from .target import SearchTarget
from .traits import drop_false_traits, evidence_of, traits_in_words, with_inferred_traits

DEFAULT_SECONDS = 30.0
PATIENCE_SECONDS = 600  # nobody waits longer for the narrowest beam, unless they gave more time
# A longer search may hold more states: from what the default 30 s get, to what a laptop can spare.
_BYTES_PER_SECOND, _FEWEST_BYTES, _MOST_BYTES = 4e7, 1.2e9, 4e9
_BEAM_SHARE = 0.25  # of the time: a wider beam gains little
_BEAM_STEP = 8  # times the work of the last beam, so that all the narrower ones add a seventh
_MOST_EXPERTS_IN_A_BEAM = 10**5  # its list of moves then takes tens of megabytes
_NARROWEST = 4  # a state for each guess by which a beam ranks them
_WIDE_ENOUGH = 64  # a narrower beam does better to try few moves from more states
_LANE_BYTES = 2**19  # of states in the lanes, so that a round stays in the cache
_MOST_LANES = 4096  # by then the cost of a call is spread thin
_QUIET_SECONDS = 0.02  # seconds, at most, between reports of progress


class WorstCaseSearch:
    """Searches one learner's games."""

    def __init__(
        self,
        target: SearchTarget,
        label: str,
        grid: int,
        signed: bool,
        progress: Callable[[float, float], object] | None,
    ) -> None:
        self.target, self.label, self.progress = target, label, progress
        self.grid, self.signed = grid, signed
        self.all_moves = all_moves(target.game, grid, signed)
        self.levels = np.arange(grid * least_loss(signed), grid + 1) / grid
        self.caveat, self._tested_to = "", 0
        self._share, self._done = 1.0, 0.0
        self.covered = 0  # the rounds that the last search went through
        self._measure()

    def _measure(self) -> None:
        sample = Expander(self.target, 1)
        self._lane_seconds, self._state_bytes = sample.lane_seconds, sample.state_bytes

    @cached_property
    def few_moves(self) -> Moves:
        return ranked_moves(self.target.game, self.signed)

    def beam_seconds(self, rounds: int) -> float:
        """What so many rounds of the narrowest beam cost."""
        moves = 8 + 2 * self.target.game.experts.bit_length()  # about as many as `few_moves`
        return rounds * (ROUND_SECONDS + 2 * _NARROWEST * moves * self._lane_seconds)

    def exhaust(self, seconds: float, goal: Goal | None = None) -> Witness | None:
        """The worst sequence, if all can be covered in about this time."""
        goal, every = goal or Goal(self.target.game.horizon), self.all_moves
        if not every or (goal.rounds * ROUND_SECONDS > seconds and not goal.is_met):
            return None
        try:
            return self._confirmed(lambda: (self._run(every, None, goal, seconds), every, ""), goal)
        except TooLarge:
            return None

    def beam(self, seconds: float, goal: Goal | None = None) -> Witness:
        """The worst sequence that a beam search finds in about this time."""
        goal = goal or Goal(self.target.game.horizon)
        return self._confirmed(partial(self._beam, seconds, goal), goal)

    def set_horizon(self, rounds: int, share: float) -> None:
        """Go on to a game of this length, in which progress climbs to a share of the whole job."""
        self.target, self._share = self.target.with_horizon(rounds), share

    def ignore_traits(self) -> None:
        self.target = self.target.without_traits()

    def test_traits(self, rounds: int) -> None:
        """Stop using a plug-in's traits that are false in a game of this length."""
        if rounds != self._tested_to and not self.target.inferred:
            self._tested_to = rounds
            self.caveat += drop_false_traits(self.target, self.levels, rounds)

    def on_inferred_traits(self, reach: int) -> "WorstCaseSearch | None":
        """One that merges more states, and so finds more in the time but proves nothing."""
        guess = with_inferred_traits(self.target, self.levels, reach)
        if not guess:
            return None
        return WorstCaseSearch(guess, self.label, self.grid, self.signed, self.progress)

    def report(self, share: float) -> None:
        if self.progress:
            self.progress(share, 1.0)

    def _confirmed(self, search: Callable[[], tuple[Path, Moves, str]], goal: Goal) -> Witness:
        self.test_traits(goal.rounds)
        while True:
            target = self.target
            try:
                path, moves, beam = search()
                expander = Expander(target, 2)
                script = self._spell_out(expander, path, moves)
            except MergeKeyChanged:
                continue
            played = replay(target, script, goal.survival)
            if expander.is_outdated():
                continue
            confirmed = self.agrees(played.regret, path.regret, len(script.posted))
            if confirmed or target.findings.random:
                break
            if (written := as_written(target.learner)) is not target.learner:
                self.target = replace(target, learner=written)
                self.caveat += "; its compiled form played otherwise, and was not used"
                self._measure()
            elif target.exact_sums:
                self.target = replace(target, exact_sums=False)  # merge on nothing but equal states
            else:
                break

        self.covered = path.covered
        evidence = evidence_of(expander, closed=moves.complete and not path.pruned)
        evidence = evidence.despite(Doubt.REPLAY_DIFFERED, not confirmed)
        evidence = evidence.despite(Doubt.STOPPING_RULE, goal.open_ended)
        method = "exhaustive search" if moves.complete else "search of a restricted set of moves"
        if goal.open_ended:
            method += f" of every length up to {path.covered}"
        method = beam if path.pruned else method
        return self.witness(script, played, evidence, moves.name, method, path.states)

    def agrees(self, replayed: float, searched: float, rounds: int) -> bool:
        """Whether a replay gave the figure that a search expected."""
        rounding = max(cost_of(self.target.learner).rounding, 1e-13)  # sums round in any case
        close = math.isclose(replayed, searched, abs_tol=1e-9 + rounding * rounds)
        return close and not self.target.findings.hidden_state

    def witness(
        self,
        script: Script,
        played: Replay,
        evidence: Evidence,
        moves: str,
        method: str,
        states: int,
    ) -> Witness:
        """A sequence that this search found, with the figures of its replay."""
        written = self.target.for_replay(len(script.posted))
        method += traits_in_words(evidence) + self.caveat
        origin = Origin(moves, method, states, evidence)
        return Witness.build(written.game, self.label, written.learner, script, played, origin)

    def affords_a_beam(self, rounds: int, seconds: float) -> bool:
        experts = self.target.game.experts
        return experts <= _MOST_EXPERTS_IN_A_BEAM and self.beam_seconds(rounds) < seconds

    def _beam(self, seconds: float, goal: Goal) -> tuple[Path, Moves, str]:
        """A wider beam can find less, so every narrower one of a fixed series is run too."""
        steps = math.floor(math.log(seconds / DEFAULT_SECONDS, _BEAM_STEP) + 1e-9)
        beams = [self._beam_for(DEFAULT_SECONDS * _BEAM_STEP**steps, goal.rounds)]
        while beams[-1][1] > _NARROWEST:
            steps -= 1
            beams.append(self._beam_for(DEFAULT_SECONDS * _BEAM_STEP**steps, goal.rounds))
        found = []
        for tries_all, width in dict.fromkeys(beams):
            moves = self.all_moves if tries_all and self.all_moves else self.few_moves
            path = self._run(moves, width, goal, seconds)
            if moves.complete and not path.pruned:
                return path, moves, ""
            found.append((path, moves, f"beam search of width {width}"))
        return max(found, key=lambda it: it[0].score)

    def _beam_for(self, seconds: float, rounds: int) -> tuple[bool, int]:
        """Whether it tries all moves, and its width."""
        lanes = min(
            _BEAM_SHARE * seconds / rounds / self._lane_seconds,
            memory_for(seconds) / (4 * self._state_bytes + 200 + rounds),
        )
        moves = self.few_moves
        if self.all_moves and len(self.all_moves) <= max(lanes / _WIDE_ENOUGH, len(moves)):
            moves = self.all_moves
        return moves.complete, max(int(lanes / len(moves)), _NARROWEST)

    def _run(self, moves: Moves, width: int | None, goal: Goal, seconds: float) -> Path:
        target, start = self.target, self._done
        wanted = [_LANE_BYTES / self._state_bytes, _QUIET_SECONDS / self._lane_seconds, _MOST_LANES]
        lanes = max(int(min(*wanted, len(moves) * (width or math.inf))), 2)
        expander = Expander(target, lanes)

        def report(share: float) -> None:
            self._done = start + share * (self._share - start)
            self.report(self._done)

        return LongestPath(expander, moves, goal, seconds, memory_for(seconds), report, width).run()

    def _spell_out(self, expander: Expander, path: Path, moves: Moves) -> Script:
        """The path's advice or losses for each expert, and its outcomes."""
        posted, outcomes = moves.posted.T[path.moves], moves.outcomes[path.moves]
        state = expander.start
        for played, row in enumerate(posted):
            ranks = expander.ranks(state, moves)
            if ranks is None:
                break
            row[:] = row[ranks[:, 0]]
            state, _ = expander.play(state, row[:, None], outcomes[played : played + 1])
        script = Script.of(posted, outcomes if self.target.game.name == "advice" else None)
        script.losses = self.target.losses
        return script


def memory_for(seconds: float) -> float:
    """The bytes that a search of this length may use."""
    return min(max(_BYTES_PER_SECOND * seconds, _FEWEST_BYTES), _MOST_BYTES)
