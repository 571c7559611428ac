"""The style and the Figure that every plot shares."""

import io
import os
import textwrap
import warnings
from base64 import b64encode
from html import escape
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from ..output.files import CREATOR
from ..tournament.results.export import printable

WIDTH, LINE = 7.5, 0.16  # in inches: a figure, and a line of text
MUTED, PALE = "#555555", "#b5d7ec"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, YELLOW = "#0072b2", "#56b4e9", "#009e73", "#f0e442"
ORANGE, VERMILION, PURPLE = "#e69f00", "#d55e00", "#cc79a7"
CYCLE = (SKY, ORANGE, GREEN, YELLOW, PURPLE, PALE, VERMILION, "#f7d9a0")

_FORMATS_WITH_METADATA = ("png", "pdf", "svg", "svgz", "ps", "eps")
_STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.handlelength": 1,
    "legend.handletextpad": 0.4,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "mwu-arena",  # the same results give the same page
}
# A decorator that runs a function under our settings, whatever the user's own.
in_house_style = matplotlib.style.context(["default", _STYLE])


class Chart(Figure):
    """A titled Figure that embeds its fonts when saved, and shows in a notebook without pyplot."""

    def __init__(self, title: str, height: float, width: float = WIDTH, **options: Any) -> None:
        super().__init__((width, height), **options)
        top = None if self.get_layout_engine() else 1 - 0.08 / height
        self.suptitle(title, x=0.01, y=top, ha="left", size=8, color=MUTED)

    @in_house_style
    def savefig(self, fname: Any, **options: Any) -> None:
        """As in Matplotlib, with our version as the `Creator` where the format has one."""
        name = os.fspath(fname) if isinstance(fname, str | os.PathLike) else ""
        kind = options.get("format") or os.path.splitext(name)[1][1:] or "png"
        if kind.lower() in _FORMATS_WITH_METADATA:
            creator = f"{CREATOR}, with Matplotlib {matplotlib.__version__}"
            options["metadata"] = {"Creator": creator} | (options.get("metadata") or {})
        super().savefig(fname, **options)

    def _repr_html_(self) -> str:
        svg = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has more fonts
            self.savefig(svg, format="svg", metadata={"Date": None})
        return (
            f'<img alt="{escape(self.get_suptitle())}" style="max-width:100%" '
            f'width="{self.get_figwidth() * 122:.0f}" '
            f'src="data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}">'
        )


def folded(label: str, letters: int = 31) -> str:
    """A label on up to three lines of so many letters. One too long for them loses its middle."""
    label = printable(label)
    wide = sum(char.isupper() or char in "mw@%#&+=<>^~" or not char.isascii() for char in label)
    letters = round(letters / (1 + wide / max(len(label), 1)))  # a wide letter counts twice
    lines = textwrap.wrap(label, letters)
    if len(lines) > 3:
        lines[2:] = ["…" + label[2 - letters :]]
    return "\n".join(lines)


def brief(value: float) -> str:
    """A figure in at most seven characters, or a few more if it is astronomical."""
    if abs(value) >= 1e9:
        return f"{value:.2g}"
    if abs(value) >= 999_999.5:
        return f"{value / 1e6:.4g}M"
    return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 3) + 0:.3g}"
