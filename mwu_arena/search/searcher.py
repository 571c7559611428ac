"""Picks the search that fits the time, and confirms what it finds by replaying it."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..compiled.bytecode import is_built_in
from ..compiled.lanes import WIDTH
from ..engine.stepper import Stepper
from ..players import Floats
from .expansion import Expander, SearchTarget, Unforeseen
from .graph import TooLarge
from .longest_path import ROUND_SECONDS, Goal, Path, Search
from .moves import Moves, all_moves, ranked_moves
from .script import Script
from .traits import TRAITS, shown_traits
from .witness import Witness

COINS_NOTE = "; the announcements depend on coins, so the value holds for seed 0 alone"
STATE_NOTE = "; the replay differed, so the learner keeps state outside itself, as in a closure"
_BYTES_PER_SECOND, _FEWEST_BYTES, _MOST_BYTES = 4e7, 1.2e9, 4e9
_BEAM_SHARE = 0.25  # of the time: a wider beam gains little
_NARROWEST, _WIDE_ENOUGH = 4, 64
_LANE_BYTES = 2**19  # of states in the lanes, so that a round stays in the cache
_QUIET_SECONDS = 0.02  # seconds, at most, between reports of progress
_COIN_REPEATS = 200


class Searcher:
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
        self.every, self._signed = all_moves(target.game, grid, signed), signed
        self.levels = np.arange(-grid * signed, grid + 1) / grid
        self._caveat: str | None = None
        self.share, self._done = 1.0, 0.0
        self._hidden_state = False  # its lanes disturb each other
        self.covered = 0  # the rounds that the last search went through
        sample = Expander(target, 1)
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

    def test_traits(self) -> None:
        """Stop using a plug-in's traits that are false. The first call does the work."""
        target = self.target
        if self._caveat is not None or is_built_in(type(target.learner)):
            return
        claimed, self._caveat = target.traits or set(), ""
        if "relative" in claimed:
            target.traits = claimed.intersection(shown_traits(target, self.levels))
            useful = claimed if "memoryless" in claimed else {"relative"}
            if false := [it for it in TRAITS if it in useful - target.traits]:
                self._caveat = f"; its trait {false[0]} is false"

    def _confirmed(self, search: Callable[[], tuple[Path, Moves, str]], goal: Goal) -> Witness:
        target = self.target
        self.test_traits()
        while True:
            try:
                path, moves, beam = search()
                posted, outcomes = self._spell_out(path, moves)
            except Unforeseen:
                continue
            regrets, loss = self._replay(posted, outcomes, goal.survival)
            rounding = 1e-6 if target.learner.batched else 1e-13  # a network's depends on its batch
            confirmed = math.isclose(regrets[0], path.regret, abs_tol=1e-9 + rounding * len(posted))
            confirmed &= not self._hidden_state
            if confirmed or target.random or not target.exact_sums:
                break
            target.exact_sums = False  # merge on nothing but equal states

        self.covered = path.covered
        unpruned = "exhaustive search" if moves.complete else "search of a restricted set of moves"
        method = (beam if path.pruned else unpruned) + (self._caveat or "")
        if target.random:
            method += COINS_NOTE
        elif not confirmed:
            method += STATE_NOTE
        game = target.game
        script = Script.of(posted, outcomes if game.name == "advice" else None)
        script.losses = target.losses
        return Witness(
            value=float(regrets[0]),
            exact=moves.complete and confirmed and not (path.pruned or target.random),
            learner=self.label,
            game=game.name,
            experts=game.experts,
            rounds=len(posted),
            loss=loss,
            best_expert_loss=float(script.expert_losses.cumsum(axis=0)[-1].min()),
            moves=moves.name,
            method=method,
            states=path.states,
            mean_regret=float(regrets.mean()) if target.random else None,
            standard_error=standard_error(regrets) if target.random else None,
            player=target.learner,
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
            if self.progress:
                self.progress(self._done, 1.0)

        return Search(expander, moves, goal, seconds, memory_for(seconds), report, width).run()

    def _spell_out(self, path: Path, moves: Moves) -> tuple[Floats, Floats]:
        """The path's advice or losses for each expert, a row for each round, and its outcomes."""
        posted, outcomes = moves.posted.T[path.moves], moves.outcomes[path.moves]
        expander = Expander(self.target, 2)
        state = expander.start
        for played, row in enumerate(posted):
            ranks = expander.ranks(state, moves)
            if ranks is None:
                break
            row[:] = row[ranks[:, 0]]
            state, _ = expander.play(state, row[:, None], outcomes[played : played + 1])
        return posted, outcomes

    def _replay(self, posted: Floats, outcomes: Floats, survival: float) -> tuple[Floats, float]:
        """The regrets of fresh learners, each with its own coins, and the loss of the first."""
        target = self.target
        lanes = 1 if target.random or self._hidden_state else WIDTH
        stepper = Stepper(target.game, target.learner, lanes, target.losses)
        with stepper.arena.seeded(0, 0):
            regrets, varied = self._regrets(stepper, 0, posted, outcomes, survival)
        profile = stepper.arena.learner.profile
        if not target.random and (varied or profile.draws_its_own):
            target.random = profile.may_be_random
            self._hidden_state = not target.random
            return self._replay(posted, outcomes, survival)
        if target.random:
            others = self._regrets(target.stepper(_COIN_REPEATS - 1), 1, posted, outcomes, survival)
            regrets = np.append(regrets, others[0])
        return regrets, float(stepper.arena["loss"][0])

    def _regrets(
        self, stepper: Stepper, first_repeat: int, posted: Floats, outcomes: Floats, survival: float
    ) -> tuple[Floats, bool]:
        """Each lane's regret, and whether their announcements differed."""
        target, lanes = self.target, stepper.arena.lanes
        stepper.reset(0, first_repeat + np.arange(lanes))
        arena, varied = stepper.arena, False
        stopped, chance = np.zeros(lanes), survival  # the regret of the games that have stopped
        for row, outcome in zip(posted, outcomes, strict=True):
            stepper.posted.values[:], stepper.truth.values[:] = row[:, None], outcome
            stepper.predict.run()
            varied |= bool(
                np.ptp(arena["announcement"], axis=1).max() > 1e-5 * target.learner.batched
            )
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


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / math.sqrt(len(values)))
