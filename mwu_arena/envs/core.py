"""Episodes on the engine's lanes. The single, vector and two-player environments all run on it."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium.spaces import Space
from numpy.typing import NDArray

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step, Value
from ..core.players import Floats
from ..core.state import Phase, State
from ..engine.arena import Arena
from ..engine.record import TOTALS, Record
from ..engine.seats.base import put
from ..errors import InputError, unknown
from ..kernels import Column, anywhere, floor, simd, total, where
from .disclosure import Disclosure
from .observations import Layout

INFO = tuple(TOTALS)
REWARDS = ("regret", "loss")


class BadAction(InputError):
    """An action that was refused before it changed anything."""


class Agent:
    """A seat that is played from outside: its spaces, and the slots for its action and view.

    Actions are any finite numbers or, unless `choices` is 0, whole numbers below it.
    """

    def __init__(
        self, record: Record, layout: Layout, space: Space[Any], action: Slot, choices: int
    ) -> None:
        self.layout, self.space, self.action = layout, space, action
        self.observation = record.memory.slot(rows=layout.size)
        starts: dict[str, Value] = dict(layout.starts)
        self.observe = Step(layout.kernel, [record.fields, starts, self.observation])
        refuse = partial(_refuse, action, record["round"], record.horizon, choices)
        self.check = Step(_suspect, [ReadOnly(action), choices], refuse)


@simd
def _suspect(action: Column, choices: int) -> bool:
    """Whether `_refuse` must look at the action. A sum is finite only if all its terms are."""
    illegal = total(action) * 0.0 != 0.0
    if choices:
        for i in range(len(action)):
            entry = action[i]
            illegal |= (entry < 0.0) | (entry >= choices) | (entry != floor(entry))
    return anywhere(illegal)


def _refuse(action: Slot, round: Slot, rounds: int, choices: int) -> None:
    legal = np.isin(action.values, range(choices)) if choices else np.isfinite(action.values)
    for lane in np.flatnonzero(~legal.all(axis=0) & (round.values < rounds)):
        whose = f"action of copy {lane}" if action.lanes > 1 else "action"
        wanted = f"whole numbers from 0 to {choices - 1}" if choices else "finite numbers"
        shown = np.array2string(action.values[:, lane].squeeze(), threshold=12, max_line_width=999)
        raise BadAction(f"{whose}: got {shown.replace('nan', 'NaN')}; use {wanted}")


@simd
def _account(game: State, observed: State, pay: Any, ledger: Column) -> None:
    """Update INFO, and after it the learner's reward: minus its loss, or the fall in its regret.

    Both come from what the agent has been told. The last step tells it all the rest.
    """
    over = game.round >= game.rounds
    loss, best = where(over, game.loss, observed.loss), where(over, game.best, observed.best)
    realized = where(over, game.realized_loss, observed.realized_loss)
    cost = observed.suffered if pay.by_draw else observed.paid
    if pay.late:
        cost = where(over, realized - ledger[1] if pay.by_draw else loss - ledger[0], cost)
    ledger[4] = pay.by_regret * (best - ledger[2]) - cost
    ledger[0] = loss
    ledger[1] = realized
    ledger[2] = best
    ledger[3] = loss - best


class Core:
    """An arena's round, cut at each turn of an agent so that one run reaches the next turn.

    `turns` maps the phase that begins with an agent's action to that agent. `copies` is None for
    a single environment, whose arrays have no batch axis.
    """

    def __init__(
        self,
        arena: Arena,
        turns: dict[Phase, Agent],
        reward: str | None,
        copies: int | None,
        disclosure: Disclosure | None = None,
    ) -> None:
        observes_less = disclosure is not None and not arena.game.tells_all
        bandit = observes_less and arena.game.is_bandit
        reward = reward or ("loss" if bandit else "regret")
        if reward not in REWARDS:
            raise unknown("reward", reward, REWARDS)
        if bandit and reward == "regret":
            raise InputError("the regret would tell a bandit the other losses; use reward='loss'")
        self.withheld = [it for it in INFO if bandit and it != "realized_loss"]  # until the end
        self.arena, self.copies, self.disclosure = arena, copies, disclosure
        self.rounds = arena.game.horizon
        self.turns = list(turns.values())
        self.seeds: tuple[int, ...] = ()
        self.repeats = np.zeros(arena.lanes, np.int64)
        self.episodes = np.zeros(arena.lanes, np.int64)  # how often each lane has been reset
        self.left = 0  # rounds until some lane ends; 0 if one has, or nothing can be played
        self.broken = True

        self.ledger = arena.memory.slot(rows=len(INFO) + 1)
        # A reward must depend on the action, so a discrete one is paid by its draw.
        pay: dict[str, Value] = {"by_draw": bandit or bool(disclosure and disclosure.discrete)}
        pay |= {"by_regret": reward == "regret", "late": observes_less and arena.game.delay > 0}
        observed = arena.learner.record if observes_less else arena.truth
        report = [agent.observe for agent in dict.fromkeys(self.turns)]
        report.append(Step(_account, [arena.truth.fields, observed.fields, pay, self.ledger]))
        self._opening = arena.round.before(next(iter(turns))).program(last=report)
        # Each turn has a program without the steps that disclose, which need Python, and one with.
        self._moves = [
            [piece.program([agent.check], report, discloses) for discloses in (False, True)]
            for agent, piece in zip(self.turns, arena.round.split_at(*turns), strict=True)
        ]

    def __getstate__(self) -> dict[str, Any]:
        views = ("_targets", "observations", "accounts")  # these would be copied apart from slots
        return {name: value for name, value in vars(self).items() if name not in views}

    @property
    def interface(self) -> list[tuple[Any, ...]]:
        """What the agents rely on: the meaning of their observations, and their actions."""
        return [(self.arena.game.name, it.layout.slices, it.space) for it in self.turns]

    def follow(self, earlier: "Core") -> None:
        """Go on with another core's seeds, so that no episode is played twice."""
        self.seeds, self.repeats, self.episodes = earlier.seeds, earlier.repeats, earlier.episodes
        for agent, was in zip(self.turns, earlier.turns, strict=True):
            was.layout.game, agent.layout = agent.layout.game, was.layout  # a user may hold it
        if self.disclosure and earlier.disclosure:
            self.disclosure.honesty = earlier.disclosure.honesty

    def batched(self, values: Floats) -> Floats:
        """A view of a slot's values with the copies first, or without that axis."""
        return values[..., 0] if self.copies is None else values.T

    @cached_property
    def _targets(self) -> list[Floats]:
        shapes = ((agent.action.values, agent.space.shape) for agent in self.turns)
        return [self.batched(values if shape else values[0]) for values, shape in shapes]

    @cached_property
    def observations(self) -> list[Floats]:
        """A live view of what each turn's agent sees."""
        return [self.batched(agent.observation.values) for agent in self.turns]

    @cached_property
    def accounts(self) -> Floats:
        """A live view of INFO and the learner's reward, with the copies last."""
        return self.batched(self.ledger.values).T

    def observed(self, info: dict[str, Any]) -> dict[str, Any]:
        """A single episode's info, less what a bandit is not told before the end."""
        return {k: it for k, it in info.items() if not (self.left and k in self.withheld)}

    @property
    def over(self) -> NDArray[np.bool_]:
        return np.greater_equal(self.arena["round"], self.rounds)

    def reset(
        self,
        seeds: Sequence[int | None] | None,
        entropy: Any,
        lanes: NDArray[np.bool_] | None = None,
    ) -> None:
        """Start repeat 0 of each seed given, and elsewhere the next repeat of the last seed.

        A lane that never had a seed takes one from the `np_random` of `entropy`.
        """
        arena = self.arena
        if lanes is not None and lanes.all():
            lanes = None
        if lanes is not None and self.broken:
            raise InputError("reset all the copies before you reset some of them")
        if lanes is not None and arena.game.delay and "learn" in arena.learner.moves:
            raise InputError("copies of a learner with a delay stay in step; reset them all")
        chosen = slice(None) if lanes is None else np.flatnonzero(lanes)
        self.repeats[chosen] += 1
        self.episodes[chosen] += 1
        if seeds is not None or not self.seeds:
            self._reseed(seeds or [None] * arena.lanes, entropy, lanes)
        self.broken, self.left = True, 0
        if self.disclosure:
            self.disclosure.clear()
        if lanes is None or isinstance(chosen, slice):
            arena.reset(self.seeds, self.repeats)
            self._opening.run()
            self.left = self.rounds
        else:
            arena.reset([self.seeds[lane] for lane in chosen], self.repeats[chosen], chosen)
            arena.run_only(self._opening, lanes)
            self.left = self.rounds - int(arena["round"].max())
        self.broken = False

    def _reseed(
        self, seeds: Sequence[int | None], entropy: Any, lanes: NDArray[np.bool_] | None
    ) -> None:
        kept = list(self.seeds) or [0] * len(seeds)
        for lane, seed in enumerate(seeds):
            if seed is None and not self.seeds:
                seed = int(entropy.np_random.integers(2**63))
            if seed is not None and (lanes is None or lanes[lane]):
                kept[lane], self.repeats[lane] = seed, 0
        self.seeds = tuple(kept)
        if self.disclosure and self.disclosure.honesty:
            self.disclosure.honesty.reseeded(self.seeds)

    def step(self, action: Any, turn: int = -1, lanes: NDArray[np.bool_] | None = None) -> None:
        """Play an action, in all lanes or in those marked. Turn -1, the last, ends the round."""
        if not self.left and (self.broken or lanes is None):
            cause = "no episode is under way" if self.broken else "the episode is over"
            raise InputError(f"{cause}; call reset() before step()")
        try:
            put(self._targets[turn], action)
        except ValueError as error:
            raise BadAction(f"action: got {error}") from None
        discloses = self.disclosure is not None and self.disclosure.given
        if discloses and self.disclosure and self.turns[turn].space.shape == ():  # a draw
            self.disclosure.require_drawn(self.turns[turn].action.values[0], self.arena.truth)
        try:
            if lanes is None:
                self._moves[turn][discloses].run()
            else:
                self.arena.run_only(self._moves[turn][discloses], lanes)
        except BadAction:
            raise
        except BaseException:  # the round is half played
            self.broken, self.left = True, 0
            raise
        if turn == -1:
            if discloses and self.disclosure:
                self.disclosure.clear()
            self.left -= self.left > 0
