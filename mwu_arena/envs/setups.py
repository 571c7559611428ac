"""Each environment's keyword arguments, and the core that they describe."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.game import Game
from ..engine.arena import Arena
from ..errors import InputError, require_keywords
from ..roster.mixture import opponents
from ..roster.registry import make_learner
from .adversary_seat import AgentAdversary
from .core import Core
from .learner_seat import AgentLearner

SEATS = ("learner_0", "adversary_0")
_OF_EVERY_ENV = ["render_mode"]


def _shared(
    game: str = "advice",
    *,
    experts: int = 8,
    rounds: int = 200,
    symbols: int = 2,
    sight: str = "state",
    feedback: str = "full",
    delay: int = 0,
    action: Any = None,
    reward: str | None = None,
) -> tuple[Game, Any, str | None]:
    """The arguments that every environment takes."""
    played = Game(game, experts, rounds, symbols, sight, feedback=feedback, delay=delay)
    return played, action, reward


def _learners_action(game: Game, action: str | None) -> str:
    return action or ("discrete" if game.is_bandit else "continuous")


def named(
    setup: Callable[..., Core], players: Sequence[Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """All the arguments of a call to `setup` by name, with their defaults."""
    own, shared = (
        {name: it.default for name, it in found.items() if it.default is not it.empty}
        for found in (inspect.signature(setup).parameters, inspect.signature(_shared).parameters)
    )
    del shared["game"]
    return shared | own | dict(zip(own, players, strict=False)) | dict(given)


def learner_core(
    name: str, copies: int | None, rendered: bool, /, adversary: Any = "mixed", **shared: Any
) -> Core:
    """The agent is the learner."""
    require_keywords(shared, learner_core, _shared, also=_OF_EVERY_ENV)
    if "game" in shared:
        raise InputError("the environment's id names its game; leave out game")
    game, action, reward = _shared(name, **shared)
    seat = AgentLearner(_learners_action(game, action), copies, rendered)
    arena = Arena(game, seat, opponents(adversary), copies or 1)
    return Core(arena, seat.turns(), reward, copies, seat.disclosure)


def adversary_core(
    copies: int | None,
    rendered: bool,
    /,
    learner: Any = "weighted-majority",
    losses: str = "unit",
    **shared: Any,
) -> Core:
    """The agent is the adversary. It sees the weights, so they are there to be `rendered`."""
    require_keywords(shared, adversary_core, _shared, also=_OF_EVERY_ENV)
    game, action, reward = _shared(**shared)
    seat = AgentAdversary(action or "continuous", losses)
    arena = Arena(game, make_learner(learner), seat, copies or 1)
    return Core(arena, seat.turns(), reward, copies)


def two_player_core(name: str, losses: str = "unit", **shared: Any) -> Core:
    """Agents hold both seats."""
    require_keywords(shared, _shared, also=["losses", "render_mode"])
    game, action, reward = _shared(name, **shared)
    actions: Any = action if isinstance(action, Mapping) else dict.fromkeys(SEATS, action)
    if set(actions) != set(SEATS):
        raise InputError(f"action must be one kind, or a dict with the keys {' and '.join(SEATS)}")
    learner = AgentLearner(_learners_action(game, actions[SEATS[0]]), None, False)
    adversary = AgentAdversary(actions[SEATS[1]] or "continuous", losses, plans=False)
    arena = Arena(game, learner, adversary)
    turns = learner.turns() | adversary.turns()
    in_order = {phase: turns[phase] for phase in sorted(turns, key=arena.round.position)}
    return Core(arena, in_order, reward, None, learner.disclosure)
