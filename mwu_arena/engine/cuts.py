"""A declared round, and the pieces that tools cut from it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from ..compiled.program import Program, Step
from ..core.state import Phase
from .record import Record
from .seats import Seat


@dataclass(frozen=True)
class Round:
    """A round of a batch of matches, or some of its phases."""

    truth: Record
    learners: tuple[Seat, ...]  # the learner, and then its double if it has one
    phases: tuple[tuple[Phase, tuple[Step, ...]], ...]

    def split_at(self, *starts: Phase) -> list[Self]:
        """The pieces that begin at these phases. The last runs on into the next round."""
        cuts = [self.position(name) for name in starts]
        ends = [*cuts[1:], cuts[0] + len(self.phases)]
        twice = 2 * self.phases
        return [replace(self, phases=twice[cut:end]) for cut, end in zip(cuts, ends, strict=True)]

    def before(self, phase: Phase) -> Self:
        """The opening of the round, up to a phase."""
        return replace(self, phases=self.phases[: self.position(phase)])

    def only(self, *names: Phase) -> Self:
        """These phases. The caller writes the fields that the others would have settled."""
        return replace(self, phases=tuple(it for it in self.phases if it[0] in names))

    def position(self, phase: Phase) -> int:
        return [name for name, _ in self.phases].index(phase)

    @property
    def steps(self) -> list[Step]:
        return [step for _, steps in self.phases for step in steps]

    def program(
        self,
        first: Iterable[Step] = (),
        last: Iterable[Step] = (),
        optional: bool = False,
        extra_rounds: int = 0,
    ) -> Program:
        """The steps, ready to run, between a caller's own, until `extra_rounds` past the end."""
        steps = (it for it in self.steps if optional or not it.optional)
        rounds = self.truth.horizon + extra_rounds
        return Program([*first, *steps, *last], self.truth["round"], rounds)
