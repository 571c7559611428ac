"""One repeat of one match, round by round."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled.bytecode import is_built_in
from ..core.comparators import comparators
from ..core.game import Game, whole_number
from ..core.players import Floats, agreed_settings
from ..errors import names_typos, unknown
from ..inspection.profile import CoinsSeen
from ..roster.registry import make_adversary, make_learner
from .arena import Arena
from .batch import Pace
from .figures import figures_of
from .measures import Log
from .regrets import Regret

RECORDS = ("weights", "advice", "announcement", "outcome", "draw", "losses", "paid", "suffered")


@dataclass(frozen=True, repr=False)
class Transcript:
    """A match's totals and, as attributes with a row per round, the fields that were recorded.

    These are `weights`, `announcement`, `draw`, `losses`, `paid` (the expected loss) and `suffered`
    (the draw's loss), and in `advice` also `advice` and `outcome`. `awake` is recorded only on
    request.

    `sampled` says that the learner's coins went into `loss`, and `bound_claimed` that the bounds
    are a plug-in's own claims.
    """

    game: Game
    loss: float
    realized_loss: float
    best_expert_loss: float
    regret: float
    bound: float | None
    totals: NDArray[np.float64]
    records: dict[str, NDArray[Any]]
    measures: dict[str, float] = field(default_factory=dict)
    measure_bounds: dict[str, float | None] = field(default_factory=dict)
    seed: int = 0
    repeat: int = 0
    sampled: bool = False
    bound_claimed: bool = False

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in vars(self).get("records", ()):
            raise AttributeError(f"the transcript has no {name!r}")
        return self.records[name]

    def __repr__(self) -> str:
        return (
            f"<Transcript of {self.game.rounds} rounds: loss {self.loss:g}, best expert "
            f"{self.best_expert_loss:g}; records {', '.join(self.records)}>"
        )


class Pause(NamedTuple):
    after: int  # so many rounds
    do: Callable[[], None]


def play_out(arena: Arena, seed: int, repeat: int = 0, pauses: Iterable[Pause] = ()) -> None:
    """Play the match in an arena of one lane, with these pauses in order."""
    program, pace = arena.program(), Pace()

    def play_until(rounds: int) -> None:
        for _ in pace.run(program, rounds - int(arena["round"][0])):
            arena.review()

    with arena.match(seed, range(repeat, repeat + 1)):
        for pause in pauses:
            play_until(pause.after)
            pause.do()
        play_until(arena.game.horizon)


def _if_any(bound: Floats) -> float | None:
    return None if np.isnan(bound[0]) else bound.item()


@names_typos
def play(
    learner: Any,
    adversary: Any,
    experts: int = 8,
    rounds: int = 10_000,
    *,
    game: str | None = None,
    symbols: int = 2,
    sight: str = "state",
    feedback: str = "full",
    delay: int = 0,
    measures: Iterable[str] | None = None,
    seed: int = 0,
    repeat: int = 0,
    keep: Iterable[str] | None = None,
) -> Transcript:
    """Play one repeat of a match, exactly as a tournament with this seed does.

    `keep` names the fields to record; by default, all of them. `measures` names other regrets.
    The `game` is by default the one that a policy was made for, or else `advice`.
    """
    player, opponent = make_learner(learner), make_adversary(adversary)
    if game is None:
        game = agreed_settings([player, opponent]).get("game", "advice")
    settings = Game(game, experts, rounds, symbols, sight, feedback=feedback, delay=delay)
    known = [name for name in RECORDS if game == "advice" or name not in ("advice", "outcome")]
    names = known if keep is None else [keep] if isinstance(keep, str) else list(keep)
    for name in names:
        if name not in (*known, "awake"):
            raise unknown("transcript field", name, known)
    log, asked = Log(names), comparators(measures)
    players = player, opponent.prepared_for(player, settings)
    seed, repeat = whole_number("seed", seed, 0), whole_number("repeat", repeat, 0)
    for can_start_again in (True, False):
        kept = [log, *map(Regret, asked)]
        with suppress(CoinsSeen):
            arena = Arena(settings, *players, measures=kept, can_start_again=can_start_again)
            play_out(arena, seed, repeat)
            break
    figures = figures_of(arena)
    return Transcript(
        arena.game,
        loss=figures.loss.item(),
        realized_loss=figures.realized_loss.item(),
        best_expert_loss=figures.best_expert_loss.item(),
        regret=figures.regret.item(),
        bound=_if_any(figures.bound),
        totals=arena["totals"][:, 0].copy(),
        records=log.rows,
        measures={spec: it.value.item() for spec, it in figures.measures.items()},
        measure_bounds={spec: _if_any(it.bound) for spec, it in figures.measures.items()},
        seed=seed,
        repeat=repeat,
        sampled=figures.sampled,
        bound_claimed=not is_built_in(type(player)),
    )
