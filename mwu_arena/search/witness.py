"""What `exploit` returns: a sequence of rounds, and what the learner loses on it."""

import math
import textwrap
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import __version__
from ..core.evidence import Doubt, Evidence
from ..core.game import Game
from ..core.players import Adversary, Floats, Learner
from ..engine.match import Transcript, play
from ..errors import InputError
from ..output.certificates import Proved
from ..output.files import FilePath
from ..output.text import PAGE_WIDTH, visible
from .script import Script
from .words import in_words

_WORDED_LOSSES = 10**7  # a longer sequence is not played again just to be described
_SHOWN_LOSSES = 150  # a longer sequence belongs in a file
_SETTINGS = ("game", "experts", "rounds", "symbols", "sight", "feedback", "delay", "seed", "repeat")
_COINS_NOTE = "; the announcements depend on coins, so the value holds for seed 0 alone"
_STATE_NOTE = "; the replay differed, so the learner keeps state in a closure, a global or a view"


class Replay(NamedTuple):
    """The figures of the user's own code on a sequence."""

    regret: float
    loss: float
    best_expert_loss: float
    regrets: Floats | None = None
    """Those of many repeats, each with its own coins."""
    seed: int = 0
    repeat: int = 0
    sampled: bool = False


class Origin(NamedTuple):
    """How a sequence was found, and what shows that none is worse."""

    moves: str
    method: str
    states: int = 0
    evidence: Evidence = Evidence()


@dataclass(frozen=True, eq=False)
class Witness:
    """The worst sequence found. Its figures come from replaying it through the engine."""

    value: float
    """The regret of the learner's expected loss."""
    exact: bool
    """Whether no sequence of the searched `moves` is worse. If not, `value` is a lower bound."""
    learner: str
    game: str
    experts: int
    rounds: int
    loss: float
    best_expert_loss: float
    moves: str
    """The moves that were tried in each round."""
    method: str
    states: int
    mean_regret: float | None
    """If the announcements depend on coins, `value` is for seed 0 and this is the mean of many."""
    standard_error: float | None
    player: Learner = field(repr=False)
    adversary: Adversary = field(repr=False)
    """It plays the sequence, in `play`, a tournament or an environment."""
    symbols: int = field(default=2, kw_only=True)
    objective: str = field(default="regret", kw_only=True)
    """What `value` is: the loss with a budget, else the regret: expected, or over sqrt(t)."""
    sight: str = field(default="state", kw_only=True)
    feedback: str = field(default="full", kw_only=True)
    delay: int = field(default=0, kw_only=True)
    seed: int = field(default=0, kw_only=True)
    repeat: int = field(default=0, kw_only=True)
    sampled: bool = field(default=False, kw_only=True)
    """Whether `value` is one match's, and holds only for the learner's coins in that match."""
    calls: int | None = field(default=None, kw_only=True)
    """With `max_calls`, the moves that the learner was asked for."""
    evidence: Evidence = field(default=Evidence(), kw_only=True, repr=False)
    """What `exact` rests on."""
    stops_after: int | None = field(default=None, kw_only=True)
    """With `anytime`, the round t that gives `value`. `loss` is up to then."""
    certificate: Proved | None = field(default=None, kw_only=True, repr=False)

    @classmethod
    def build(
        cls,
        game: Game,
        label: str,
        player: Learner,
        adversary: Adversary,
        played: Replay,
        origin: Origin,
    ) -> Self:
        """Every witness is made here. The evidence decides on `exact`, the mean and the notes."""
        method, sample = origin.method, None
        if Doubt.COINS in origin.evidence.doubts:
            method, sample = method + _COINS_NOTE, played.regrets
        elif _shows_hidden_state(origin.evidence):
            method += _STATE_NOTE
        return cls(
            value=played.regret,
            exact=origin.evidence.is_conclusive,
            learner=label,
            game=game.name,
            experts=game.experts,
            rounds=game.horizon,
            loss=played.loss,
            best_expert_loss=played.best_expert_loss,
            moves=origin.moves,
            method=method,
            states=origin.states,
            mean_regret=None if sample is None else float(sample.mean()),
            standard_error=None if sample is None else _standard_error(sample),
            player=player,
            adversary=adversary,
            symbols=game.symbols,
            sight=game.sight,
            feedback=game.feedback,
            delay=game.delay,
            seed=played.seed,
            repeat=played.repeat,
            sampled=played.sampled,
            evidence=origin.evidence,
        )

    @classmethod
    def of(cls, match: Transcript, label: str, player: Learner, adversary: object) -> Self:
        """The sequence of a match that was played."""
        played = Replay(
            match.regret,
            match.loss,
            match.best_expert_loss,
            seed=match.seed,
            repeat=match.repeat,
            sampled=match.sampled,
        )
        origin = Origin("the adversary's own", f"a match against {adversary}")
        return cls.build(match.game, label, player, script_of(match), played, origin)

    def in_place_of(self, searched: "Witness") -> Self:
        """This one, with the count of states and any warning from a search that it beats."""
        note = _STATE_NOTE if _shows_hidden_state(searched.evidence) else ""
        return replace(self, method=self.method + note, states=searched.states)

    def require_own_state(self, fresh: Learner) -> None:
        """Refuse a result that state from other matches went into. `fresh` has played none."""
        if _STATE_NOTE not in self.method:
            return
        if not math.isclose(replace(self, player=fresh).transcript().loss, self.loss):
            raise InputError(
                f"{self.learner} keeps state that outlasts a match, as in a closure or a global, "
                "so its losses depend on the matches before; set its state up on self in start"
            )

    @property
    def mean_value(self) -> float:
        """`value`, or its mean over seeds if it depends on coins."""
        if self.mean_regret is None or self.value == math.inf:
            return self.value
        return self.mean_regret + (self.best_expert_loss if self.objective == "loss" else 0.0)

    @property
    def settings(self) -> dict[str, Any]:
        """Its game, as the keywords of `play`."""
        return {name: getattr(self, name) for name in _SETTINGS}

    def unusual_settings(self) -> str:
        """What sets its game apart from the default one, as in "sight=draw, delay=20"."""
        usual = {it.name: it.default for it in fields(self) if it.kw_only}
        changed = (name for name in _SETTINGS if name in usual and usual[name] != vars(self)[name])
        return ", ".join(f"{name}={vars(self)[name]}" for name in changed)

    @property
    def loss_range(self) -> str:
        """The range of the losses, as the learner was told it."""
        return self.adversary.shape(Game(self.game)).losses

    def transcript(self) -> Transcript:
        """The match again, in its own game and with its own coins."""
        return play(self.player, self.adversary, **self.settings)

    @cached_property
    def script(self) -> Script:
        if isinstance(self.adversary, Script) and len(self.adversary.posted) == self.rounds:
            return self.adversary
        keep = sequence_fields(self.game)
        return script_of(play(self.player, self.adversary, **self.settings, keep=keep))

    @property
    def losses(self) -> Floats:
        """A row for each round, with each expert's loss, or nan for a sleeper."""
        return self.script.expert_losses

    @property
    def outcomes(self) -> NDArray[np.int64] | None:
        """In `advice`, each round's true symbol."""
        return None if self.script.outcomes is None else self.script.outcomes.astype(np.int64)

    @property
    def advice(self) -> NDArray[np.int64] | None:
        """In `advice`, a row for each round, with each expert's symbol, or -1 for a sleeper."""
        if self.script.outcomes is None:
            return None
        return np.asarray(np.nan_to_num(self.script.posted, nan=-1), np.int64)

    def in_words(self) -> str:
        """The sequence, with its runs and periods folded. Experts count from 0."""
        return in_words(self.losses)

    def __str__(self) -> str:
        lines = [
            self._headline(),
            f"{self.learner} in {self.game}, {self.experts} experts, {self.rounds} rounds: "
            f"loss {self.loss:.12g}, best expert {self.best_expert_loss:.12g}",
        ]
        if self.stops_after not in (None, self.rounds):
            lines[-1] += f" after round {self.stops_after}"
        if unusual := self.unusual_settings():
            lines.append(f"played with: {unusual}")
        lines.append(f"moves: {self.moves}")
        lines.append(f"method: {self.method} ({self.states} states)")
        if self.calls is not None:
            lines.append(f"calls: {self.calls}")
        if self.experts * self.rounds <= _WORDED_LOSSES:
            lines.append(textwrap.fill(f"in words: {self.in_words()}", PAGE_WIDTH))
        if self.experts * self.rounds <= _SHOWN_LOSSES:
            lines.append(f"sequence: {' '.join(self.sequence())}")
        return visible("\n".join(lines))

    def _headline(self) -> str:
        if self.value == math.inf:
            doubt = "" if self.exact else ", as far as it was played (not exact)"
            return f"worst-case {self.objective}: unbounded{doubt}"
        if self.mean_regret is not None:
            return (
                f"{self.objective} {self.value:.12g} with seed 0, and {self.mean_value:.6g} ± "
                f"{self.standard_error:.2g} over seeds, on the worst sequence found (not exact)"
            )
        if self.sampled:
            return f"{self.objective} {self.value:.12g} with this match's coins (not exact)"
        if self.exact:
            return f"worst-case {self.objective}: {self.value:.12g} (exact) over {self.moves}"
        return f"worst-case {self.objective}: at least {self.value:.12g} (not exact)"

    def as_dict(self) -> dict[str, Any]:
        """All but the sequence, in types that JSON has."""
        words = self.in_words() if self.experts * self.rounds <= _WORDED_LOSSES else None
        return {it.name: getattr(self, it.name) for it in fields(self) if it.repr} | {
            "words": words,
            "loss_range": self.loss_range,
            "value": self.value if self.value < math.inf else None,
            "version": __version__,
        }

    def sequence(self) -> list[str]:
        """The rounds as text: `1100>1` is each expert's advice and then the outcome."""
        if self.advice is None or self.outcomes is None:
            return [",".join(f"{loss:g}" for loss in row) for row in self.losses.tolist()]
        rounds = zip(self.advice.tolist(), self.outcomes.tolist(), strict=True)
        return [
            f"{''.join(map(str, advice)).replace('-1', '-')}>{outcome}"
            for advice, outcome in rounds
        ]

    def save(self, path: FilePath) -> None:
        """Write the sequence as a CSV table that `replay` reads, and `as_dict()` beside it."""
        self.script.save(path, self.as_dict())


def worse_of(searched: Witness | None, other: Witness) -> Witness:
    """The one that is worse for the learner. If they differ by rounding, the first."""
    if not searched:
        return other
    if searched.mean_value >= other.mean_value - 1e-9 * max(1, abs(other.value)):
        return searched
    return other.in_place_of(searched)


def _shows_hidden_state(evidence: Evidence) -> bool:
    """Whether a replay differed, and coins do not explain it."""
    return Doubt.REPLAY_DIFFERED in evidence.doubts and Doubt.COINS not in evidence.doubts


def _standard_error(regrets: Floats) -> float:
    """If all agree, it is that of a sample in which one had no regret, as a rare one may."""
    spread = regrets.std(ddof=1) / math.sqrt(len(regrets))
    return float(spread if np.ptp(regrets) else abs(regrets[0]) / len(regrets))


def sequence_fields(game: str) -> list[str]:
    """What a transcript must record for `script_of`."""
    return ["advice", "outcome"] if game == "advice" else ["losses", "awake"]


def script_of(match: Transcript) -> Script:
    """The sequence that a match's adversary played."""
    game = match.game
    if game.name == "advice":
        script = Script.of(np.where(match.advice < 0, np.nan, match.advice), match.outcome)
    else:
        script = Script.of(
            np.where(match.awake, match.losses, np.nan) if game.sleepy else match.losses
        )
        script.losses = game.losses  # a learner may compute otherwise for another range
    script.sleepy = game.sleepy
    return script


@dataclass(frozen=True, eq=False)
class ClaimTest(Witness):
    """The first sequence that breaks a claim, or else the one that comes nearest.

    Here `exact` says that every length up to `searched_to` was searched exhaustively: a breaking
    sequence is then the shortest, and an unbroken claim is proved for these sizes and moves.
    """

    broken: bool
    allowed: float | None
    """The claimed bound on `loss` for this sequence."""
    searched_to: int
    exhaustive_to: int

    def _headline(self) -> str:
        allowed = "anything" if self.allowed is None else f"{self.allowed:.12g}"
        if self.broken:
            shortest = self.exhaustive_to >= self.rounds - 1
            return (
                f"the claim is false: it allows {allowed} on this sequence of {self.rounds} "
                f"rounds; {'no shorter one breaks it' if shortest else 'a shorter one may exist'}"
            )
        reach = "exhaustively" if self.exact else f"exhaustively up to {self.exhaustive_to}"
        return (
            f"no sequence of up to {self.searched_to} rounds was found to break the claim "
            f"(searched {reach}); on the nearest it allows {allowed}"
        )
