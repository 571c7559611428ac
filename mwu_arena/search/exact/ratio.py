"""What `exploit` returns for the largest limit of m/m*: the value, and a cycle that forces it."""

import math
import textwrap
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

from ... import __version__
from ...output.certificates import Proved
from ...output.files import FilePath
from ...output.text import PAGE_WIDTH
from ..script import Script
from ..words import cycle_in_words


@dataclass(frozen=True, eq=False)
class Ratio:
    """`prefix` and then `cycle` for ever drive m/m* to `value`, which may be infinite."""

    value: float
    fraction: Fraction | None
    """The value, if every loss of the learner in the cycle is a fraction."""
    exact: bool
    """Whether no sequence of `moves` that keeps every gap within `max_gap` is worse."""
    at_most: float | None
    """What a built-in learner's bound proves, for all gaps."""
    max_gap: int | None
    learner: str
    game: str
    experts: int
    moves: str
    method: str
    states: int
    adversary: Script = field(repr=False)
    """It plays the prefix and the cycle for any number of rounds."""
    potentials: Any = field(repr=False, default=None)
    """The proof of `exact`: a number for each state of the search."""
    certificate: Proved | None = field(repr=False, default=None)

    @property
    def prefix(self) -> Any:
        """A row for each round, with each expert's loss."""
        return self.adversary.expert_losses[: -self.adversary.cycle].tolist()

    @property
    def cycle(self) -> Any:
        return self.adversary.expert_losses[-self.adversary.cycle :].tolist()

    def save(self, path: FilePath) -> None:
        """Write the sequence, which the adversary `witness:path=FILE` plays."""
        self.adversary.save(path, self.as_dict())

    def as_dict(self) -> dict[str, Any]:
        """In `advice`, `outcomes` has the true symbol of each round of `prefix` and `cycle`."""
        plain = {it.name: getattr(self, it.name) for it in fields(self) if it.repr}
        unbounded, outcomes = self.value == math.inf, self.adversary.outcomes
        return plain | {
            "value": None if unbounded else self.value,
            "fraction": self.fraction and str(self.fraction),
            "unbounded": unbounded,
            "prefix": self.prefix,
            "cycle": self.cycle,
            "outcomes": None if outcomes is None else outcomes.astype(int).tolist(),
            "version": __version__,
        }

    def __str__(self) -> str:
        value = f"{self.value:.12g}"
        if self.fraction and self.fraction.denominator > 1:
            value = f"{self.fraction} = {value}"
        if self.value == math.inf:
            headline = "unbounded" if self.exact else "unbounded, as far as it was played"
        elif self.exact:
            headline = f"{value} (exact) over {self.moves}, with gaps up to {self.max_gap}"
        else:
            headline = f"at least {value} (not exact)"
        lines = [
            f"limit of m/m*: {headline}",
            f"{self.learner} in {self.game}, {self.experts} experts",
        ]
        if self.at_most is not None:
            lines.append(f"its bound allows at most {self.at_most:.12g}, at any gap")
        lines += [f"method: {self.method}", f"in words: {cycle_in_words(self.adversary)}"]
        return "\n".join([lines[0], *(textwrap.fill(line, PAGE_WIDTH) for line in lines[1:])])
