"""The report page, and the files that go with it."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from .. import __version__
from ..errors import names_typos
from ..output import files
from ..output.text import number
from ..tournament import Results
from ..tournament.results import export, trends, wording
from ..tournament.results.export import html_table
from ..tournament.results.summary import Size
from .plots import plot_heatmap, plot_regret, plot_verdicts, plot_weights
from .selection import size_of

PAGE, TABLE, LATEX = "report.html", "results.csv", "verdicts.tex"
# The page's plots stop here, to stay legible and quick. Its tables hold every player.
MOST_LEARNERS, MOST_ADVERSARIES = 48, 20


class _Section(NamedTuple):
    """What the page says of one size."""

    heading: str
    answer: list[str]
    verdicts: str
    rankings: list[str]


@names_typos
def write_report(
    results: Results, folder: str | Path, *, experts: int | None = None, rounds: int | None = None
) -> Path:
    """Write report.html, results.csv and verdicts.tex into a folder, and return the page's path.

    The page gives the verdicts at every size, and plots one: by default the largest.
    """
    outputs = {
        Path(folder, PAGE): (files.PAGE, _page(results, size_of(results, experts, rounds))),
        Path(folder, TABLE): (files.MATCHES, export.as_csv(results)),
        Path(folder, LATEX): (files.LATEX, export.as_latex(results)),
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:  # so that the three files describe one study
        for path, (kind, text) in outputs.items():
            drafts.enter_context(kind.draft(path)).write_bytes(text.encode())
    return Path(folder, PAGE)


def _page(results: Results, size: Size) -> str:
    header, growth = wording.growth_table(results)
    sections = {
        it: _Section(
            heading=export.size_heading(results.study, it),
            answer=wording.answer(verdicts, results.study.learners),
            verdicts=export.verdicts_html(verdicts) + export.measures_html(results, it),
            rankings=_rankings(results, it),
        )
        for it, verdicts in export.verdicts_by_size(results).items()
    }
    answers = {tuple(section.answer) for section in sections.values()}
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(
        study=results.study,
        settings={k: json.dumps(v, ensure_ascii=False) for k, v in vars(results.study).items()},
        version=__version__,
        findings=list(wording.findings(results)),
        scores=export.scores_html(results),
        lead=sections.pop(size, None),
        others=list(sections.values()),
        answers_differ=len(answers) > 1,
        plots=_plots(results, size),
        most_learners=MOST_LEARNERS,
        most_adversaries=MOST_ADVERSARIES,
        growth=html_table(header, growth, left=2) if growth else "",
    )


def _plots(results: Results, size: Size) -> dict[str, str]:
    played = {it.learner for it in results.matches if (it.experts, it.rounds) == size}
    if not played:
        return {}
    learners = results.study.learners
    if len(learners) > MOST_LEARNERS:
        learners = [learner for learner in learners if learner in played][:MOST_LEARNERS]
    chosen: dict[str, Any] = {"experts": size[0], "rounds": size[1], "learners": learners}
    adversaries = results.study.adversaries[:MOST_ADVERSARIES]
    figures: dict[str, Any] = {
        "verdicts": plot_verdicts(results, **chosen),
        "heatmap": plot_heatmap(results, adversaries=adversaries, **chosen),
        "regret": plot_regret(results, **chosen),
        "weights": plot_weights(results, **chosen),
    }
    return {name: figure._repr_html_() for name, figure in figures.items()}


def _rankings(results: Results, size: Size) -> list[str]:
    damage = [
        [rank.adversary, str(rank.matches), number(rank.damage)]
        for rank in trends.rank_adversaries(results.matches)
        if (rank.experts, rank.rounds) == size
    ]
    return [
        html_table(*wording.regret_table(results, size), left=2),
        html_table(["adversary", "matches", "damage"], damage, left=1),
    ]
