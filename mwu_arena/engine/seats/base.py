"""What every seat offers, and what the seats of players share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.diagnosis import brief
from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...core.game import Game
from ...core.players import Floats, Player
from ...core.state import NotVisible, withheld
from ...errors import CannotPlay, IllegalMove, InputError, PlayerError
from ...inspection.copies import clone
from ...inspection.outside_state import SharedState
from ...inspection.profile import Coins, Knowledge, Profile, declared_traits
from ...inspection.starting import Starter, has_drawn
from .. import referee, rules
from ..record import Record, horizon_of
from .stopwatch import timed


class Seat:
    """One side of every lane's match. `sit` is called once, and then `steps` for each move."""

    compiled = True  # it never calls a player's Python
    trusted = False  # its moves need no check in play
    votes = False
    replies_after_draw = False  # as an adversary, it has the prediction before it replies
    reports_totals = False  # as a learner, it passes its totals on, so it needs its own
    losses: str | None = None  # the range that an adversary declares
    original: Any = None  # the player, if it has one
    player: Any = None  # a started copy of it
    simulate: Callable[..., Floats] | None = None  # answers its what-ifs
    starter: Starter  # of those copies
    record: Record  # what it is told of the match
    raw_weights: Slot  # as a learner gave them; a vote compares these, before any rounding

    def __init__(self, role: str, label: str) -> None:
        self.role, self.label = role, label
        self.stream = role  # the name of its random numbers
        self.moves: dict[str, str] = {}  # the method for each move that it makes
        self.slots: dict[str, Slot] = {}  # its state, apart from its coins
        self.copies: list[Player] = []  # a player for each lane, if it needs one
        self.profile = Profile()

    def __str__(self) -> str:
        return f"{self.role} {self.label}"

    def shape(self, game: Game) -> Game:
        """The game with what the learner may assume about this adversary filled in."""
        raise NotImplementedError

    def sit(self, game: Game, memory: Memory) -> None:
        self.game, self.memory, self.key = game, memory, memory.slot()
        self.horizon = horizon_of(game)  # from this round on, its Python is not called

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        self.key.values[lanes] = keys

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        """The steps that make a move into `out`, from the fields that it `sees`."""
        raise NotImplementedError

    def weighing(self, steps: list[Step], are_read: bool) -> list[Step]:
        """A learner's part of the phase `weigh`, given the rules' steps for its weights."""
        return steps

    def decay(self) -> Fraction | None:
        """b, if a learner's weights are b**score for scores that a vote can read in a slot."""
        decay: Fraction | None = self.player.decay() if self.compiled and not self.copies else None
        return decay

    def post_losses(self, losses: Slot, out: Slot) -> Step:
        """The step that copies an adversary's losses, in the lanes in which it punishes."""
        return Step(rules.copy, [losses, out])

    @contextmanager
    def questioned(self) -> Iterator[None]:
        """Within this block, clones make its plain moves, and also in the round after the last."""
        playing = self.plain_copies[:]
        self.plain_copies[:] = map(clone, playing)
        self.horizon += 1
        try:
            yield
        finally:
            self.horizon -= 1
            self.plain_copies[:] = playing

    @property
    def plain_copies(self) -> list[Player]:
        """The players that hold state which is not in `slots`."""
        return [] if self.compiled else self.copies

    def players(self) -> list[Player]:
        """Each lane's player as it now stands, or none if `player` stands for all."""
        return self.copies

    @property
    def outside_generators(self) -> list[Any]:
        """The generators of its own that outlast a match, and so must be seeded for each."""
        return []

    def review(self, drew_outside: bool) -> None:
        """Bring the profile up to date. `drew_outside` says that some shared generator was used."""

    def check(self, move: str, fields: Mapping[str, Value], out: Slot) -> Step:
        """The step that refuses an illegal move."""
        low, high, whole, _ = referee.limits(move, self.game, self.losses)
        faults = self.memory.slot()
        limits: dict[str, Value] = {"whole": whole, "faults": faults}
        limits |= {"low": ReadOnly(self.memory.slot(low)), "high": ReadOnly(self.memory.slot(high))}
        kernel = referee.CHECKS.get(move, referee.check_entries)
        return Step(kernel, [fields, out, limits], partial(self._refuse, move, out, faults))

    def _refuse(self, move: str, out: Slot, faults: Slot) -> None:
        lane = int(faults.values.argmax())
        values = out.values[:, lane]
        cause = referee.explain(move, values, self.game, self.losses)
        if move == "punish" and not self.losses and (abs(values) <= 1).all():
            raise CannotPlay(f"{self._place(lane)}: punish gave {cause} in the advice game")
        raise self.illegal(move, cause, lane)

    def _place(self, lane: int) -> str:
        return f"{self}, round {int(self.record['round'].values[lane]) + 1}"

    def illegal(self, move: str, entry: str, lane: int) -> Exception:
        error = IllegalMove(f"{self._place(lane)}: {move} gave {entry}{self._hint}")
        error.role, error.entry = self.role, entry
        return error

    def raised(self, move: str, error: BaseException, lane: int = 0) -> Exception:
        self.require_told(error)
        if isinstance(error, SharedState):
            return InputError(f"{self}: {error}")
        return PlayerError(f"{self._place(lane)}: {move} raised {brief(error)}{self._hint}")

    @property
    def _hint(self) -> str:
        if self.profile.coins is Coins.OTHER and self.profile.keeps_outside >= Knowledge.NAMED:
            return (
                "; but this was a copy, and all copies share its closure, so keep its state on self"
            )
        return ""

    @property
    def withheld(self) -> set[str]:
        return withheld(self.game) if self.role == "learner" else set()

    def require_told(self, read: BaseException | Iterable[str]) -> None:
        """Skip a learner that needs more than it is told, by the fields read or by its error."""
        if isinstance(read, BaseException):
            read = [str(read.name)] if isinstance(read, NotVisible) else []
        for name in sorted(self.withheld.intersection(read), reverse=True):
            if not self.game.is_bandit:
                raise CannotPlay(
                    f"{self}: it reads game.draw without the advice or the outcome, but in the "
                    "advice game the draw is a symbol and not an expert; use --feedback bandit, or "
                    "--game losses"
                )
            raise CannotPlay(
                f"{self}: it reads game.{name}, and under bandit feedback it is told only "
                "game.draw and game.suffered"
            )


class PlayerSeat(Seat):
    """The seat of a `Learner` or an `Adversary`."""

    def __init__(self, role: str, player: Any) -> None:
        super().__init__(role, player.label)
        self.original = player
        self.losses = player.losses if role == "adversary" else None

    def shape(self, game: Game) -> Game:
        shaped: Game = self.original.shape(game)
        return shaped

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        self.starter = Starter(self.original, game, self.stream)
        self.profile = self.starter.profile
        player = self.player = self._starting(self.starter.first)
        self.moves = player.methods_for(game)
        if len({hasattr(getattr(player, it), "kernel") for it in self.moves.values()}) > 1:
            raise InputError(f"{self}: its moves must be all kernels or all plain methods")
        if self.role == "adversary":
            unused = ["punish"] if player.advises(game) else ["advise", "reveal"]
        else:
            unused = [] if player.announces(game) else ["announce"]
            self.votes = player.decide == "vote" and not player.announces(game)
        self.moves = {move: name for move, name in self.moves.items() if move not in unused}
        self.profile.votes, self.profile.traits = self.votes, declared_traits(player, self.moves)

    @property
    def withheld(self) -> set[str]:
        """A drawn symbol means nothing by itself, so a learner must be taking it for an expert."""
        profile, in_advice = self.profile, self.role == "learner" and self.game.name == "advice"
        alone = "draw" in profile.names and profile.names.isdisjoint(("advice", "outcome"))
        mistakes_it = in_advice and alone and "announce" not in self.moves
        if mistakes_it and profile.coins in (Coins.PRIVATE, Coins.OTHER):
            return {"draw"}
        return super().withheld

    @property
    def outside_generators(self) -> list[Any]:
        return self.starter.outside_generators

    def review(self, drew_outside: bool) -> None:
        if not self.compiled and self.profile.draws in (Knowledge.UNKNOWN, Knowledge.NAMED):
            keys = map(int, self.key.values.tolist())
            if drew_outside or any(map(has_drawn, self.copies, keys)):
                self.profile.saw_it_draw()

    def in_python(
        self, move: str, play: Callable[[], None], calls: Callable[[], int] | None = None
    ) -> Step:
        """The step for a move, which makes so many `calls`: by default, one for each match."""
        if self.role != "learner" or self.original.is_metered:
            return Step(python=play)
        return Step(python=timed(move, play, calls or self._matches_under_way))

    def _matches_under_way(self) -> int:
        return int((self.record["round"].values < self.horizon).sum())

    def started(self, key: int) -> Any:
        """A copy that is ready for round 1."""
        return self._starting(partial(self.starter.apart, key))

    def _starting(self, start: Callable[[], Any]) -> Any:
        try:
            return start()
        except InputError as error:
            raise type(error)(f"{self}: {error}") from error
        except Exception as error:
            raise PlayerError(f"{self}, before round 1: start raised {brief(error)}") from error

    def reset(self, keys: Floats, lanes: NDArray[np.int64]) -> None:
        super().reset(keys, lanes)
        for lane, key in zip(lanes.tolist(), keys.tolist(), strict=True) if self.copies else ():
            self.copies[lane] = self.started(int(key))


def put(target: Floats, value: Any) -> None:
    """Copy a move into its slot, without broadcasting or reading text as numbers."""
    if type(value) is not np.ndarray:
        try:
            value = np.asarray(value)
        except (ValueError, TypeError, RuntimeError):
            raise ValueError(f"a {type(value).__name__} that is not an array of numbers") from None
    if value.dtype.kind not in "fiub":
        raise ValueError(f"{value.tolist()!r:.60}, which is not numbers")
    if value.shape != target.shape:
        wanted = f"shape {target.shape}" if target.shape else "one number"
        raise ValueError(f"shape {value.shape}, not {wanted}")
    target[...] = value
