"""A tournament's results."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import __version__
from ...engine.match import Transcript, play
from ...errors import InputError, names_typos, require_keywords, unknown
from ...output import files
from . import export, wording
from .standings import Standings
from .summary import Match

if TYPE_CHECKING:
    from pandas import DataFrame

    from ...search.witness import Witness


@dataclass
class Results(Standings):
    """`print` it for the table."""

    player: Callable[[str, Any], Any] = field(compare=False)  # (role, label) -> the player
    others: dict[int, "Results"] = field(default_factory=dict, compare=False)
    """After `load`, the folder's other studies, by number."""

    @names_typos
    def match(
        self, learner: str, adversary: str, experts: int | None = None, rounds: int | None = None
    ) -> Match:
        """One match. In a sweep, say which size. It may belong to one of the `others`."""
        pair = learner, adversary
        for results in [self, *reversed(self.others.values())]:
            found = [
                it
                for it in results.matches
                if (it.learner, it.adversary) == pair
                and experts in (None, it.experts)
                and rounds in (None, it.rounds)
            ]
            if len(found) == 1:
                return found[0]
            if found:
                break
        study = self.study
        for role, label, known in [
            ("learner", learner, study.learners),
            ("adversary", adversary, study.adversaries),
        ]:
            if label not in known:
                raise unknown(role, label, known)
        sizes = f"experts in {study.experts} and rounds in {study.rounds}"
        raise InputError(f"{len(found)} played matches fit; choose one with {sizes}")

    def transcript(
        self, learner: Any, adversary: Any, *, repeat: int = 0, keep: Any = None, **size: int
    ) -> Transcript:
        """Play one repeat of a match again, round by round. `size` is as for `match`.

        Give labels. For stored results of a player that had no spec, give (label, object).
        """
        require_keywords(size, also=["experts", "rounds", "repeat", "keep"])
        labels = [it[0] if isinstance(it, tuple) else it for it in (learner, adversary)]
        match, study = self.match(labels[0], labels[1], **size), self.study
        if repeat not in range(match.repeats):
            raise InputError(f"repeat must be from 0 to {match.repeats - 1}, not {repeat!r}")
        players = self.player("learner", learner), self._opponent(adversary, match)
        names = ("game", "symbols", "sight", "seed", "feedback", "delay", "measures")
        rules = {name: getattr(study, name) for name in names}
        return play(*players, match.experts, match.rounds, repeat=repeat, keep=keep, **rules)

    def _opponent(self, adversary: Any, match: Match) -> Any:
        player = self.player("adversary", adversary)
        return match.plan.strategy.adversary() if match.plan else player

    def witness(
        self, learner: Any, adversary: Any = None, *, repeat: int = 0, **size: int
    ) -> "Witness":
        """One repeat of a match as a sequence to read, plot or save. By default it is the match
        that decides the learner's verdict. The arguments are as for `transcript`."""
        from ...search.witness import Witness, sequence_fields

        require_keywords(size, also=["experts", "rounds", "repeat"])
        label = learner[0] if isinstance(learner, tuple) else learner
        if adversary is None:
            verdicts = (it for it in self.verdicts if size.items() <= vars(it).items())
            decisive = [it.witness for it in verdicts if it.learner == label and it.witness]
            if len(decisive) != 1:
                raise InputError(f"{len(decisive)} verdicts fit {label!r}; give experts and rounds")
            (adversary,) = decisive
        keep = sequence_fields(self.study.game)
        match = self.transcript(learner, adversary, repeat=repeat, keep=keep, **size)
        name = adversary[0] if isinstance(adversary, tuple) else adversary
        found = Witness.of(match, label, self.player("learner", learner), name)
        if found.sampled and (
            found.player.is_metered  # to find out would cost calls
            or play(found.player, found, **found.settings, keep=[]).loss != match.loss
        ):
            # It shares a global generator with its double or its adversary, who must draw again.
            opponent = self._opponent(adversary, self.match(label, name, **size))
            return replace(found, adversary=opponent)
        return found

    def as_dict(self) -> dict[str, Any]:
        """What `mwu-arena run --json` prints."""
        return {
            "study": self.study.as_dict(),
            "matches": [it.as_dict() | {"minimax": self.minimax_of(it)} for it in self.matches],
            "verdicts": [verdict.as_dict() for verdict in self.verdicts],
            "skipped": [asdict(absence) for absence in self.skipped],
            "failures": [asdict(absence) for absence in self.failures],
            "learner_ranking": self.learner_ranking(),
            "adversary_ranking": self.adversary_ranking(),
            "growth": self.growth(),
            "calls": self.calls,
            "version": __version__,
        }

    def frame(self) -> "DataFrame":
        """A row for each match, in the game's own units. `status` says which were played."""
        return export.frame(self)

    def curves(self) -> "DataFrame":
        """A row for each checkpoint of each played match: the regret so far, and its interval."""
        return export.curves(self)

    def to_csv(self, path: str | Path) -> None:
        """Write `frame()`. Text that a spreadsheet would run as a formula gets a leading '."""
        files.MATCHES.write(path, export.as_csv(self))

    def to_latex(self) -> str:
        """The verdicts, as a booktabs table for each size."""
        return export.as_latex(self)

    def details(self) -> str:
        """What `--details` prints: with several sizes, the tables of each as well."""
        return wording.as_text(self, self.others, details=True)

    def _repr_html_(self) -> str:
        return export.as_html(self)

    def __repr__(self) -> str:
        return wording.as_text(self, self.others)
