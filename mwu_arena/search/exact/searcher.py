"""Picks the search that fits the time, and confirms what it finds by replaying it."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ...compiled.lanes import WIDTH
from ...core.evidence import Doubt, Evidence
from ...core.players import Floats
from ...engine.seats import as_written, cost_of
from ...engine.stepper import Stepper
from ..script import Script
from ..witness import Witness
from .expansion import Expander, MergeKeyChanged, SearchTarget
from .graph import TooLarge
from .longest_path import ROUND_SECONDS, Goal, LongestPath, Path
from .moves import Moves, all_moves, ranked_moves
from .traits import drop_false_traits, evidence_of, traits_in_words, with_inferred_traits

COINS_NOTE = "; the announcements depend on coins, so the value holds for seed 0 alone"
STATE_NOTE = "; the replay differed, so the learner keeps state in a closure, a global or a view"
_BYTES_PER_SECOND, _FEWEST_BYTES, _MOST_BYTES = 4e7, 1.2e9, 4e9
_BEAM_SHARE = 0.25  # of the time: a wider beam gains little
_NARROWEST, _WIDE_ENOUGH = 4, 64
_LANE_BYTES = 2**19  # of states in the lanes, so that a round stays in the cache
_QUIET_SECONDS = 0.02  # seconds, at most, between reports of progress
_COIN_REPEATS = 200
_FEWEST_REPEATS, _PLAIN_ROUNDS = 16, 200_000  # for the plain methods of a compiled learner


class WorstCaseSearch:
    """Searches one learner's games. Progress climbs to a `share` of the whole job."""

    def __init__(
        self,
        target: SearchTarget,
        label: str,
        grid: int,
        signed: bool,
        progress: Callable[[float, float], object] | None,
    ) -> None:
        self.target, self.label, self.progress = target, label, progress
        self.every, self._grid, self._signed = all_moves(target.game, grid, signed), grid, signed
        self.levels = np.arange(-grid * signed, grid + 1) / grid
        self.caveat, self._tested_to = "", 0
        self.share, self._done = 1.0, 0.0
        self._hidden_state = False  # its lanes disturb each other
        self.covered = 0  # the rounds that the last search went through
        self._measure()

    def _measure(self) -> None:
        sample = Expander(self.target, 1)
        self._lane_seconds, self._state_bytes = sample.lane_seconds, sample.state_bytes

    @cached_property
    def few(self) -> Moves:
        return ranked_moves(self.target.game, self._signed)

    def beam_seconds(self, rounds: int) -> float:
        """What so many rounds of the narrowest beam cost."""
        moves = 8 + 2 * self.target.game.experts.bit_length()  # about as many as `few`
        return rounds * (ROUND_SECONDS + 2 * _NARROWEST * moves * self._lane_seconds)

    def exhaust(self, seconds: float, goal: Goal | None = None) -> Witness | None:
        """The worst sequence, if all can be covered in about this time."""
        goal, every = goal or Goal(self.target.game.horizon), self.every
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
        return WorstCaseSearch(guess, self.label, self._grid, self._signed, self.progress)

    def report(self, share: float) -> None:
        if self.progress:
            self.progress(share, 1.0)

    def _confirmed(self, search: Callable[[], tuple[Path, Moves, str]], goal: Goal) -> Witness:
        target = self.target
        self.test_traits(goal.rounds)
        while True:
            try:
                path, moves, beam = search()
                expander = Expander(target, 2)
                script = self._spell_out(expander, path, moves)
            except MergeKeyChanged:
                continue
            regrets, loss = self.replay(script, goal.survival)
            if expander.is_outdated():
                continue
            confirmed = self.agrees(regrets[0], path.regret, len(script.posted))
            if confirmed or target.random:
                break
            if (written := as_written(target.learner)) is not target.learner:
                target.learner = written
                self.caveat += "; its compiled form played otherwise, and was not used"
                self._measure()
            elif target.exact_sums:
                target.exact_sums = False  # merge on nothing but equal states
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
        return self.witness(script, regrets, loss, evidence, moves, method, path.states)

    def agrees(self, replayed: float, searched: float, rounds: int) -> bool:
        """Whether a replay gave the figure that a search expected."""
        rounding = max(cost_of(self.target.learner).rounding, 1e-13)  # sums round in any case
        close = math.isclose(replayed, searched, abs_tol=1e-9 + rounding * rounds)
        return close and not self._hidden_state

    def witness(
        self,
        script: Script,
        regrets: Floats,
        loss: float,
        evidence: Evidence,
        moves: Moves,
        method: str,
        states: int,
    ) -> Witness:
        """A sequence with the figures of its `replay`."""
        target, game = self.target, self.target.game
        method += traits_in_words(evidence) + self.caveat
        if target.random:
            method += COINS_NOTE
        elif Doubt.REPLAY_DIFFERED in evidence.doubts:
            method += STATE_NOTE
        return Witness(
            value=float(regrets[0]),
            exact=evidence.is_conclusive,
            learner=self.label,
            game=game.name,
            experts=game.experts,
            rounds=len(script.posted),
            loss=loss,
            best_expert_loss=float(script.expert_losses.cumsum(axis=0)[-1].min()),
            moves=moves.name,
            method=method,
            states=states,
            mean_regret=float(regrets.mean()) if target.random else None,
            standard_error=standard_error(regrets) if target.random else None,
            player=as_written(target.learner),
            adversary=script,
            symbols=game.symbols,
        )

    def _beam(self, seconds: float, goal: Goal) -> tuple[Path, Moves, str]:
        rounds = goal.rounds
        lanes = min(
            _BEAM_SHARE * seconds / rounds / self._lane_seconds,
            memory_for(seconds) / (4 * self._state_bytes + 200 + rounds),
        )
        moves = self.few
        if self.every and len(self.every) <= max(lanes / _WIDE_ENOUGH, len(moves)):
            moves = self.every
        width = max(int(lanes / len(moves)), _NARROWEST)
        return self._run(moves, width, goal, seconds), moves, f"beam search of width {width}"

    def _run(self, moves: Moves, width: int | None, goal: Goal, seconds: float) -> Path:
        target, start = self.target, self._done
        wanted = [_LANE_BYTES / self._state_bytes, _QUIET_SECONDS / self._lane_seconds, 4096]
        lanes = max(int(min(*wanted, len(moves) * (width or math.inf))), 2)
        expander = Expander(target, lanes)

        def report(share: float) -> None:
            self._done = start + share * (self.share - start)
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

    def replay(self, script: Script, survival: float = 1.0) -> tuple[Floats, float]:
        """The regrets of fresh learners, each with its own coins, and the loss of the first.

        They are the user's own code, whatever form of it was searched.
        """
        target, written = self.target, self.target.for_replay(len(script.posted))
        lanes = 1 if target.random or self._hidden_state else WIDTH
        stepper = Stepper(written.game, written.learner, lanes, target.losses)
        target.watch(stepper.arena.learner)
        with stepper.arena.seeded(0, 0):
            regrets, varied = self._regrets(stepper, 0, script, survival)
        profile = stepper.arena.learner.profile
        if not target.random and (varied or profile.draws_its_own):
            target.random = profile.may_be_random
            self._hidden_state = not target.random
            return self.replay(script, survival)
        if target.random:
            repeats = _COIN_REPEATS
            if written.learner is not target.learner:
                repeats = min(repeats, max(_PLAIN_ROUNDS // len(script.posted), _FEWEST_REPEATS))
            others, _ = self._regrets(written.stepper(repeats - 1), 1, script, survival)
            regrets = np.append(regrets, others)
        return regrets, float(stepper.arena["loss"][0])

    def _regrets(
        self, stepper: Stepper, first_repeat: int, script: Script, survival: float
    ) -> tuple[Floats, bool]:
        """Each lane's regret, and whether their announcements differed."""
        target, lanes, posted = self.target, stepper.arena.lanes, script.posted
        outcomes = np.zeros(len(posted)) if script.outcomes is None else script.outcomes
        stepper.reset(0, first_repeat + np.arange(lanes))
        arena, varied = stepper.arena, False
        rounding = 10 * cost_of(target.learner).rounding  # at its worst, over all the rounds
        stopped, chance = np.zeros(lanes), survival  # the regret of the games that have stopped
        for row, outcome in zip(posted, outcomes, strict=True):
            stepper.posted.values[:], stepper.truth.values[:] = row[:, None], outcome
            stepper.predict.run()
            varied |= bool(np.ptp(arena["announcement"], axis=1).max() > rounding)
            stepper.update.run()
            if survival < 1:
                stopped, chance = (
                    stopped + chance * (1 - survival) * arena["regret"],
                    chance * survival,
                )
        return stopped + chance * arena["regret"], varied


def memory_for(seconds: float) -> float:
    """The bytes that a search of this length may use."""
    return min(max(_BYTES_PER_SECOND * seconds, _FEWEST_BYTES), _MOST_BYTES)


def standard_error(regrets: Floats) -> float:
    """If all agree, it is that of a sample in which one had no regret, as a rare one may."""
    spread = regrets.std(ddof=1) / math.sqrt(len(regrets))
    return float(spread if np.ptp(regrets) else abs(regrets[0]) / len(regrets))
