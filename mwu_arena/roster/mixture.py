"""The adversary `mixed`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from ..core.game import LOSS_RANGES, Game
from ..core.players import Adversary, Player
from ..errors import InputError
from .registry import label_of, make_adversary

# Each reacts to the learner or cannot be foreseen, so none rewards a policy for knowing it.
DEFAULT_MEMBERS = ("two-experts", "punish-favourite", "misleading-majority", "random")


class Mixed(Adversary):
    """Draws one of `adversaries` for each repeat or episode, by `weights` or else evenly.

    Unless given, they are two-experts, punish-favourite, misleading-majority and random.
    """

    name = "mixed"
    source = "a mixture"
    adversaries: list[Any] | None = None
    weights: list[Annotated[float, "[0, inf)"]] | None = None

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        given = self.adversaries or DEFAULT_MEMBERS
        weights = self.weights or [1.0] * len(given)
        if len(weights) != len(given) or not sum(weights):
            raise InputError(f"weights must list {len(given)} numbers that are not all 0")
        self.members: list[Adversary] = []
        self.shares: list[float] = []
        players = list(map(make_adversary, given))
        for member, weight in zip(players, weights, strict=True):
            if not weight:
                continue
            share = weight / sum(weights)
            if isinstance(member, Mixed):
                self.members += member.members
                self.shares += [share * it for it in member.shares]
            else:
                self.members.append(member)
                self.shares.append(share)
        for member in self.members:
            if type(member).plan_against is not Adversary.plan_against:
                raise InputError(
                    f"{member.label} cannot be part of a mixture, as it plans a whole match "
                    "against one learner; enter it as an adversary of its own"
                )
        self.names = list(map(label_of, given, players)) if self.adversaries else []
        self.oblivious = all(member.oblivious for member in self.members)
        self.needs_rounds = any(member.needs_rounds for member in self.members)
        declared = [member.losses for member in self.members if member.losses]
        self.losses = (
            max(declared, key=LOSS_RANGES.index) if len(declared) == len(self.members) else None
        )

    @property
    def label(self) -> str:
        settings = []
        if self.names:
            settings.append(f"adversaries=[{','.join(self.names)}]")
        if self.weights:
            settings.append(f"weights={self.weights}".replace(" ", ""))
        return f"mixed:{','.join(settings)}" if settings else "mixed"

    def as_players(self) -> list[Player]:
        return list(self.members)

    def admit(self, game: Game) -> None:
        for member in self.members:
            member.admit(game)

    def shape(self, game: Game) -> Game:
        shapes = [member.shape(game) for member in self.members]
        widest = max((it.losses for it in shapes), key=LOSS_RANGES.index)
        return replace(game, losses=widest, sleepy=any(it.sleepy for it in shapes))


def opponents(given: Any) -> Adversary:
    """One adversary, or the mixture of a list of them or of a dict of their weights."""
    if isinstance(given, Mapping):
        return Mixed(adversaries=list(given), weights=list(given.values()))
    if isinstance(given, list | tuple):
        return Mixed(adversaries=list(given))
    return make_adversary(given)
