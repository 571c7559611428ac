"""Results as data frames, CSV, LaTeX and HTML. A player's label stays text in each of them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from ... import __version__
from ...core.ladder import allowance
from ...output.files import CREATOR
from ...output.text import is_formula, number
from ..study import Pairing, Study
from . import overview, wording
from .standings import Standings
from .summary import Size
from .verdicts import Verdict

if TYPE_CHECKING:
    from pandas import DataFrame

_ESTIMATES = ("loss", "realized_loss", "best_expert_loss", "regret")
_FLOATS = (
    *(name + end for name in _ESTIMATES for end in ("", "_low", "_high")),
    *("ratio", "bound", "minimax"),
)
_FLAGS = ("bound_claimed", "sampled")
_COLUMNS = (
    *(*Pairing._fields, "status", "repeats", *_FLOATS),
    *("bound_broken", "signed", "reason", *_FLAGS),
)
_CURVE_FLOATS = ("regret", "regret_low", "regret_high")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # or a command before them reads them
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LATEX_HEADINGS = {"m": "$m$", "m*": "$m^*$", "m/m*": "$m/m^*$"}


def printable(text: str) -> str:
    """Text on one line, with a space for each control character."""
    return "".join(char if char.isprintable() else " " for char in text)


def verdicts_by_size(results: Standings) -> dict[Size, list[Verdict]]:
    groups: dict[Size, list[Verdict]] = {}
    for verdict in results.verdicts:
        groups.setdefault((verdict.experts, verdict.rounds), []).append(verdict)
    return groups


def _measured(results: Standings) -> list[str]:
    """The columns that follow _COLUMNS."""
    ends = ("", "_low", "_high", "_bound")
    return [spec + end for spec in results.study.measures for end in ends]


def _columns(results: Standings) -> list[str]:
    return [*_COLUMNS, *_measured(results), "version"]


def _rows(results: Standings) -> Iterator[list[Any]]:
    """A row for each match of the study, with a result or not."""
    rows = {}
    for match in results.matches:
        row = match.as_dict() | {"status": "played", "minimax": results.minimax_of(match)}
        row |= match.measures | {f"{k}_bound": it for k, it in match.measure_bounds.items()}
        for name in (*_ESTIMATES, *match.measures):
            row[f"{name}_low"], row[f"{name}_high"] = match.intervals.get(name) or (None, None)
        rows[match.learner, match.adversary, match.experts, match.rounds] = row
    for it in results.absent:
        no_result = {"repeats": 0, "bound_broken": 0, "signed": False}
        no_result |= dict.fromkeys(_FLAGS, False)
        rows[it.learner, it.adversary, it.experts, it.rounds] = vars(it) | no_result
    columns = _columns(results)
    for pairing in results.study.pairings():
        row = rows[pairing] | {"version": __version__}
        yield [row.get(column) for column in columns]


def _frame(rows: list[list[Any]], columns: Sequence[str], floats: Sequence[str]) -> "DataFrame":
    from pandas import DataFrame

    made = DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(floats, float))
    made.attrs["version"] = __version__
    return made


def frame(results: Standings) -> "DataFrame":
    return _frame(list(_rows(results)), _columns(results), (*_FLOATS, *_measured(results)))


def curves(results: Standings) -> "DataFrame":
    rows = [
        [it.learner, it.adversary, it.experts, it.rounds, played, regret, *(band or (None, None))]
        for it in results.matches
        for played, regret, band in zip(it.checkpoints, it.curve, it.band, strict=True)
    ]
    return _frame(rows, (*Pairing._fields, "round", *_CURVE_FLOATS), _CURVE_FLOATS)


def _spreadsheet_cell(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and is_formula(value) else value


def as_csv(results: Standings) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_columns(results))
    writer.writerows(map(_spreadsheet_cell, row) for row in _rows(results))
    return stream.getvalue()


def _notes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    yield from wording.caveats(verdicts)
    yield from wording.bound_notes(verdicts)


def _latex(text: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", printable(text).translate(_LATEX))  # no ligatures


def as_latex(results: Standings) -> str:
    lines = [r"% Needs \usepackage{booktabs}.", f"% Written by {CREATOR}."]
    feedback = wording.feedback(results.study)
    for (n, rounds), verdicts in verdicts_by_size(results).items():
        header, rows = wording.verdict_table(verdicts)
        lines += [
            rf"\begin{{tabular}}{{{'llll'.ljust(len(header), 'r')}}}",
            rf"\multicolumn{{{len(header)}}}{{l}}{{{feedback}$n = {n}$, $T = {rounds}$}} \\",
            r"\toprule",
            " & ".join(_LATEX_HEADINGS.get(name, name) for name in header) + r" \\",
            r"\midrule",
            *(" & ".join(map(_latex, row)) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            *(rf"\par{{\footnotesize {_latex(note)}\par}}" for note in _notes(verdicts)),
            "",
        ]
    return "\n".join(lines)


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int) -> str:
    """A table with `left` columns of text, and then figures."""

    def line(tag: str, cells: Sequence[str]) -> str:
        styles = ["text-align:left"] * left + ["text-align:right;white-space:nowrap"] * len(cells)
        styled = zip(styles, map(escape, cells), strict=False)
        return "".join(f'<{tag} style="{style}">{cell}</{tag}>' for style, cell in styled)

    body = "".join(f"<tr>{line('td', row)}</tr>\n" for row in rows)
    return f"<table><thead><tr>{line('th', header)}</tr></thead><tbody>\n{body}</tbody></table>"


def size_heading(study: Study, size: Size) -> str:
    slack = number(allowance(study.game_of(*size)))
    return f"n = {size[0]}, T = {size[1]}, {wording.feedback(study)}allowance B = {slack}"


def measures_html(results: Standings, size: Size) -> str:
    return "".join(
        f"<p><b>{escape(spec)} regret</b></p>{html_table(header, rows, left=2)}"
        for spec, (header, rows) in wording.measure_tables(results, size).items()
    )


def _small_print(notes: Iterable[str]) -> str:
    return "".join(f"<p><small>{escape(note)}</small></p>" for note in notes)


def verdicts_html(verdicts: Sequence[Verdict]) -> str:
    """The table of the verdicts at one size, and its notes."""
    notes = _small_print([*_notes(verdicts), *wording.sequences(verdicts)])
    return html_table(*wording.verdict_table(verdicts), left=4) + notes


def scores_html(results: Standings) -> str:
    """The table of learners by sizes, and its notes, if there are several sizes."""
    if len(overview.sizes(results)) == 1:
        return ""
    notes = _small_print(overview.notes(results))
    return html_table(*overview.score_table(results), left=1) + notes


def as_html(results: Standings) -> str:
    """What a notebook shows. The classes keep MathJax from reading a label's $ as mathematics."""
    parts = [f"<p><strong>{escape(line)}</strong></p>" for line in wording.findings(results)]
    sections = []
    for size, verdicts in verdicts_by_size(results).items():
        answer = escape(" ".join(wording.answer(verdicts, results.study.learners)))
        sections += [f"<h4>{size_heading(results.study, size)}</h4><p>{answer}</p>"]
        sections += [verdicts_html(verdicts), measures_html(results, size)]
    if scores := scores_html(results):
        sections = [scores, "<details><summary>Details</summary>", *sections, "</details>"]
    body = "".join([*parts, *sections, _small_print([CREATOR])])
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
