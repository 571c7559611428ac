"""Made-up games that show whether a policy draws, and whether it keeps state out of our reach."""

import copy
import inspect
import math
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...core.game import Game
from ...core.view import View
from ...engine.seats.batched import BatchView
from ...inspection.copies import clone
from ...inspection.describing import described
from ...inspection.generators import seeded, watch
from ...inspection.outside_state import SharedState
from ...inspection.reach import Reach
from ...inspection.trial_game import trial_game
from ..wrappers import copy_without_envs
from .modules import Module

# A few rounds show whether anything changes. If so, many show whether that changes an action.
_FEW_ROUNDS, _MANY_ROUNDS = 8, 1000
_GROWTH = 1.5  # of the calls made, from one look at a playing policy to the next
_OUT_OF_REACH = (
    "its actions depend on other matches, so it keeps state where they share it, as in a closure, "
    "a global or a batched object; pass state=INITIAL and write policy(observation, state) -> "
    "(action, state)"
)


def views(player: Any, game: Game, rounds: int, match: int = 0) -> Iterator[Any]:
    """What a player sees in each round of one of two made-up matches."""
    move = "weigh" if hasattr(player, "weigh") else "advise" if game.name == "advice" else "punish"
    seat: Any = SimpleNamespace(game=game, moves={move: move}, withheld=set())
    for _, fields in trial_game(seat, 2, rounds):
        own = {name: it[match : match + 1] for name, it in fields.items()}
        if player.batched:
            yield BatchView(game, own.__getitem__, 1)
        else:
            yield View(game, {name: it[0] for name, it in own.items()})


def understudy(player: Any) -> Any:
    """A copy of a started player whose calls leave no trace in the user's own objects."""
    twin = copy.copy(player)
    twin.rng, twin._known = np.random.default_rng(0), replace(player._known, watch=StateWatch())
    if isinstance(player._policy, Module):
        twin._policy = copy.copy(player._policy)
        twin._policy.module, twin._policy.generators = copy_without_envs(
            (player._policy.module, player._policy.generators)
        )
    else:
        twin._policy = copy_without_envs(player._policy)
    return twin


def samples_in_trial(player: Any, game: Game) -> bool:
    """Whether a started player's policy draws. It is refused if its matches disturb each other."""
    twin = understudy(player)
    generators = Reach(twin).generators
    with suppress(_Failed), seeded(0, generators):
        before, has_drawn = _digest(twin), watch(generators)
        playing = _in_a_match(twin)
        for view in views(twin, game, _FEW_ROUNDS):
            _answer(playing, view)
        samples = has_drawn()
        if _digest(twin) != before:
            _require_separate_matches(player, game)
        return samples
    return False


class _Failed(Exception):
    """The policy raised. A real match will say so, with its round."""


def _answer(player: Any, view: Any) -> Any:
    try:
        return np.array(player._act(view), float)
    except Exception as error:
        raise _Failed from error


def _in_a_match(player: Any) -> Any:
    """Batched matches share the policy itself, and others each have a copy of an object."""
    twin: Any = clone(player)
    if player.batched:
        twin._policy = player._policy
    return twin


def _digest(player: Any) -> bytes:
    with suppress(Exception):
        return described(player._policy)[0]
    return secrets.token_bytes()  # what cannot be compared may have changed


def _require_separate_matches(player: Any, game: Game) -> None:
    """A match must go the same by itself, after another, and by turns with another."""

    def actions(before: int, beside: int) -> Iterator[Any]:
        twin = understudy(player)
        generators, other = Reach(twin).generators, _in_a_match(twin)
        for view in views(twin, game, before, 1):
            _answer(other, view)
        one, other = _in_a_match(twin), _in_a_match(twin)
        others = chain(views(twin, game, beside, 1), iter(lambda: None, 0))
        for view, others_view in zip(views(twin, game, _MANY_ROUNDS), others, strict=False):
            if others_view:
                _answer(other, others_view)
            with seeded(int(np.ravel(view.round)[0]), generators):
                answer = _answer(one, view)
            yield answer

    games = zip(actions(0, 0), actions(_FEW_ROUNDS, _MANY_ROUNDS), strict=True)
    for alone, beside in games:
        if _differ(alone, beside):
            raise SharedState(_OUT_OF_REACH)


def _differ(one: Any, other: Any) -> bool:
    return bool(one.shape != other.shape or not np.allclose(one, other, equal_nan=True))


class StateWatch:
    """State may first change in a position that no trial reached, so play is watched as well."""

    def __init__(self) -> None:
        self._calls, self._due, self._is_refused = 0, math.inf, False

    def begin(self, player: Any, game: Game) -> None:
        """Before each match. An object that is copied for each may change as it likes."""
        if self._is_refused:
            raise SharedState(_OUT_OF_REACH)
        if self._due == math.inf and (player.batched or inspect.isfunction(player._policy)):
            self._player, self._game, self._digest = copy.copy(player), game, _digest(player)
            self._at_first, self._due = understudy(player), _FEW_ROUNDS

    def count_a_call(self) -> None:
        self._calls += 1
        if self._calls < self._due:
            return
        self._due *= _GROWTH
        if (digest := _digest(self._player)) != self._digest:
            self._digest = digest
            with suppress(_Failed):
                answers = map(self._answers, (self._at_first, self._player))
                self._is_refused = any(map(_differ, *answers))
        if self._is_refused:
            raise SharedState(_OUT_OF_REACH)

    def _answers(self, player: Any) -> list[Any]:
        """From round 2 on, since a policy may clear its state in round 1."""
        twin = understudy(player)
        with seeded(0, Reach(twin).generators):
            return [_answer(twin, it) for it in [*views(twin, self._game, _FEW_ROUNDS)][1:]]
