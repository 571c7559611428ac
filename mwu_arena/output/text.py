"""Figures, tables and cells as plain text."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

PAGE_WIDTH = 100  # fixed, so that the same results give the same text in any terminal
# What a terminal obeys, or what reorders the text around it.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str, keep: str = "\n\t") -> str:
    """Text that is safe to print: control characters are spelt out, but for those in `keep`."""
    return _CONTROLS.sub(lambda it: it[0] if it[0] in keep else ascii(it[0])[1:-1], text)


def number(value: float | None) -> str:
    """A figure for people: a whole number as it is, others to five digits or one decimal."""
    if value is None:
        return "-"
    if value == int(value) and abs(value) < 1e15:
        return str(int(value))
    return f"{value:.1f}" if 1000 <= abs(value) < 1e15 else f"{value:#.5g}"


def bound_cell(bound: float | None, claimed: bool, broken: bool = False) -> str:
    """A bound in a table. One that a plug-in gives for itself must not pass for a theorem."""
    if bound is None:
        return "n/a"
    marked = f"{number(bound)}!" if broken else number(bound)
    return f"{marked} (claimed)" if claimed else marked


def listing(names: Iterable[str]) -> str:
    """Each name once, as in "a, b and c"."""
    once = list(dict.fromkeys(names))
    return " and ".join(filter(None, [", ".join(once[:-1]), *once[-1:]]))


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet might run this text rather than show it."""
    return cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], left: int, above: Sequence[str] = ()
) -> str:
    """Columns that fit the page: `left` of text, folded if need be, and then figures.

    `above` is a line of headings over the header.
    """
    headings = [above, header] if above else [header]
    safe = [[visible(cell, keep="") for cell in row] for row in [*headings, *rows]]
    widths = [max(map(len, column)) for column in zip(*safe, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > PAGE_WIDTH and max(widths[:left]) > 12:
        widths[widths.index(max(widths[:left]))] -= 1
    safe.insert(len(headings), ["-" * width for width in widths])
    lines = []
    for row in safe:
        folded = [
            [cell[start : start + width] for start in range(0, len(cell), width)]
            for cell, width in zip(row, widths, strict=True)
        ]
        for parts in zip_longest(*folded, fillvalue=""):
            cells = enumerate(zip(parts, widths, strict=True))
            line = (part.ljust(it) if i < left else part.rjust(it) for i, (part, it) in cells)
            lines.append("  ".join(line).rstrip())
    return "\n".join(lines)
