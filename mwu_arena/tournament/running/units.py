"""Work units: some repeats of one match. Every kind of worker plays them the same way."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...compiled.bytecode import is_built_in
from ...compiled.lanes import WIDTH
from ...core.comparators import Comparator
from ...core.game import Game
from ...core.plan import Plan
from ...core.players import Adversary, Learner, Player
from ...engine.batch import block_size, play_repeats
from ...engine.figures import RepeatFigures
from ...engine.seats import cost_of, is_compiled
from ...errors import CannotPlay, InputError, PlayerError
from ...search.attack.target import usual_rounds
from ..tally import Tally, checkpoints, count
from .progress import OnProgress, OutOfTime, SearchClock

_UNIT_SECONDS = 0.5  # about the most that a crash should lose


class Failure(NamedTuple):
    """Why a match has no result. `status` is "skipped", "refused" (bad input) or "failed"."""

    status: str
    reason: str
    traceback: str = ""


@dataclass(frozen=True)
class Unit:
    game: Game
    learner: Learner
    adversary: Adversary
    seed: int
    repeats: range
    plan: Plan | None = None  # the adversary's, if an earlier unit has made it
    measures: tuple[Comparator, ...] = ()

    def portion(self, shares: int) -> int:
        """How many repeats to a unit: whole blocks, in at least `shares` units where possible."""
        block = block_size(self.game, self.learner, self.adversary, self.measures)
        in_python = cost_of(self.learner).call_seconds + cost_of(self.adversary).call_seconds
        per_round = 1e-9 * (self.game.experts + 2) + in_python
        if not in_python and block > WIDTH:  # a smaller block beats an idle worker
            block = min(block, WIDTH * math.ceil(len(self.repeats) / shares / WIDTH))
        most = min(
            _UNIT_SECONDS / (per_round * self.game.horizon + 1e-6), len(self.repeats) / shares
        )
        return block * max(1, int(most // block))

    def calls_for(self, repeats: int) -> float:
        """About how many rounds the learner is asked for, in so many repeats and their search."""
        is_shared = self.adversary.deterministic and not self.learner.uses_coins
        played = self.game.horizon * (min(repeats, 1) if is_shared else repeats)
        if not (self.needs_plan and repeats):
            return played
        return played + usual_rounds(self.learner, self.game, getattr(self.adversary, "budget", 1))

    @property
    def plug_ins(self) -> list[Player]:
        """The players that are not our own kernels, which can neither hang nor hold the GIL."""
        players = (self.learner, *self.adversary.as_players())
        return [it for it in players if not (is_built_in(type(it)) and is_compiled(it))]

    @property
    def needs_plan(self) -> bool:
        return self.plan is None and type(self.adversary).plan_against is not Adversary.plan_against

    def blocks(self, on_progress: OnProgress) -> Iterator[RepeatFigures]:
        players, stops = (self.learner, self.adversary), checkpoints(self.game.horizon)
        return play_repeats(
            self.game, *players, self.seed, self.repeats, stops, on_progress, self.measures
        )

    def play(
        self,
        on_progress: OnProgress,
        time_limit: float | None = None,
        tally: Callable[["Unit", OnProgress], Tally] | None = None,
    ) -> Tally | Failure:
        """Make the adversary's plan if need be, and then count the repeats, perhaps by `tally`.

        The `time_limit` is for the plan.
        """
        try:
            clock, made = SearchClock(on_progress, time_limit), None
            if self.plan is None:
                made = self.adversary.plan_against(self.learner, self.game, clock)
            plan = self.plan or made
            unit = replace(self, adversary=plan.strategy.adversary()) if plan else self
            counted = tally(unit, on_progress) if tally else count(unit.blocks(on_progress))
            return replace(counted, plan=made)
        except OutOfTime as error:
            return Failure("failed", str(error))
        except CannotPlay as error:
            return Failure("skipped", str(error))
        except InputError as error:
            return Failure("refused", str(error))
        except PlayerError as error:
            return Failure("failed", str(error), error.own_traceback())
