"""Results as data frames, CSV, LaTeX and HTML. A player's label stays text in each of them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from ...core.ladder import allowance
from ...output.text import is_formula, number
from ..study import Pairing, Study
from . import wording
from .standings import Standings
from .verdicts import Verdict

if TYPE_CHECKING:
    from pandas import DataFrame


Size = tuple[int, int]  # (experts, rounds)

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
    for pairing in results.study.pairings():
        yield [rows[pairing].get(column) for column in (*_COLUMNS, *_measured(results))]


def _frame(rows: list[list[Any]], columns: Sequence[str], floats: Sequence[str]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(floats, float))


def frame(results: Standings) -> "DataFrame":
    measured = _measured(results)
    return _frame(list(_rows(results)), (*_COLUMNS, *measured), (*_FLOATS, *measured))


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
    writer.writerow([*_COLUMNS, *_measured(results)])
    writer.writerows(map(_spreadsheet_cell, row) for row in _rows(results))
    return stream.getvalue()


def _notes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    yield from wording.caveats(verdicts)
    yield from wording.bound_notes(verdicts)


def _latex(text: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", printable(text).translate(_LATEX))  # no ligatures


def as_latex(results: Standings) -> str:
    lines, feedback = [r"% Needs \usepackage{booktabs}."], wording.feedback(results.study)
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


def verdicts_html(verdicts: Sequence[Verdict]) -> str:
    """The table of the verdicts at one size, and its notes."""
    notes = (
        f"<p><small>{escape(note)}</small></p>"
        for note in [*_notes(verdicts), *wording.sequences(verdicts)]
    )
    return html_table(*wording.verdict_table(verdicts), left=4) + "".join(notes)


def as_html(results: Standings) -> str:
    """What a notebook shows. The classes keep MathJax from reading a label's $ as mathematics."""
    parts = [f"<p><strong>{escape(line)}</strong></p>" for line in wording.findings(results)]
    for size, verdicts in verdicts_by_size(results).items():
        answer = escape(" ".join(wording.answer(verdicts, results.study.learners)))
        parts += [f"<h4>{size_heading(results.study, size)}</h4><p>{answer}</p>"]
        parts += [verdicts_html(verdicts), measures_html(results, size)]
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
