"""The four plots. Each shows some learners at one size."""

from math import ceil
from string import ascii_uppercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from ..core.ladder import allowance
from ..errors import names_typos
from ..tournament import Match, Results
from . import style
from .selection import Labels, Selection, labels
from .style import LINE, MUTED, WIDTH, Chart, brief, folded, in_house_style

# Shape repeats what colour says. Sizes differ, so that one mark on another leaves both in sight.
_VERDICTS = {
    "exceeds-2x": ("^", 9, style.VERMILION, "exceeds-2x: forced beyond 2m*"),
    "hits-2x": ("D", 7.5, style.ORANGE, "hits-2x: forced to 2m*"),
    "between": ("s", 7, style.PURPLE, "between: between m* and 2m*"),
    "near-best": ("o", 6.5, style.BLUE, "near-best: close to m*"),
    "too-short": ("P", 7, MUTED, "too-short: too short to tell"),
    "incomplete": ("X", 7, "black", "incomplete: matches are missing"),
}
_LEADER = {"arrowstyle": "-", "linewidth": 0.4, "patchA": None, "shrinkA": 5}
# Blue is close to m*, and orange is not.
_SHADES = ("#2b6ca3", "#86b9dc", "#d7e8f4", "#fddcae", "#f09a3e", "#9c4204")
_SHADE_ENDS = {"≤ 0": 0, "≤ B/4": 1 / 4, "≤ B": 1, "≤ 4B": 4, "≤ 16B": 16}
_BOUND = ("v", style.VERMILION, "proven bound - m* at the horizon")
_CLAIM = ("x", style.PURPLE, "claimed bound - m* at the horizon")
_MINIMAX = ("D", "black", "minimax regret")


@in_house_style
@names_typos
def plot_verdicts(
    results: Results,
    *,
    experts: int | None = None,
    rounds: int | None = None,
    learners: Labels = None,
) -> Figure:
    """m against m* in every match, marked by its learner's verdict. Witnesses are lettered."""
    shown = Selection(results, experts, rounds, learners)
    doubts = {it.learner: " (borderline)" if it.could_be else "" for it in shown.verdicts}
    names = {learner: folded(learner + doubt) for learner, doubt in doubts.items()}
    height = max(4.5, LINE * (12 + sum(len(it.splitlines()) for it in names.values())))
    figure = Chart(f"m against m* for each match; {shown.title}", height)
    axes = figure.add_axes((0.1, 1 - 4 / height, 0.46, 3.5 / height))
    best, loss = np.max([_point(it) for it in shown.matches.values()], axis=0)
    right = 1.12 * (max(best, loss / 2) or 1)
    top = 1.08 * max(loss, right)
    axes.set(xlim=(-0.04 * right, right), xlabel="m*, the best expert's loss")
    axes.set(ylim=(-0.04 * top, top), ylabel="m, the learner's loss")
    axes.locator_params(nbins=5)
    axes.plot([0, right], [0, right], color=MUTED, lw=0.9, label="m = m*")
    axes.plot([0, top / 2], [0, top], "--", color=MUTED, lw=0.9, label="m = 2m*")
    axes.text(1.015 * right, right, "m = m*", va="center")
    axes.text(top / 2, 1.015 * top, "m = 2m*", ha="center", va="bottom")

    letters, key = _letter(axes, shown), []
    for kind, (marker, size, color, label) in _VERDICTS.items():
        if own := [it.learner for it in shown.verdicts if it.verdict == kind]:
            small = np.transpose([_point(it) for it in shown.matches.values() if it.learner in own])
            large = np.transpose([_point(it) for it in shown.witnesses if it.learner in own])
            axes.plot(*small, marker, color=color, ms=3.5, mfc="none", mew=0.6)
            key += axes.plot(*large, marker, c=color, ms=size, mec="white", zorder=3, label=label)
            entries = sorted(f"{letters[learner]}   {names[learner]}" for learner in own)
            key += [Line2D([], [], ls="", label=it.replace("\n", "\n     ")) for it in entries]
    note = "Large marks: each learner's witness match.\nSmall marks: its other matches."
    axes.legend(handles=key, title=note, loc="upper left", bbox_to_anchor=(1.17, 1.05))
    return figure


def _point(match: Match) -> tuple[float, float]:
    return match.on_unit_scale(match.best_expert_loss), match.on_unit_scale(match.loss)


def _letter(axes: Axes, shown: Selection) -> dict[str, str]:
    """Letter each spot that holds witnesses, in the nearest free cell of a grid over the axes."""
    cells = np.mgrid[0.05:0.96:15j, 0.03:0.97:21j].reshape(2, -1).T
    lines = [np.linspace(0, np.asarray(it.get_xydata())[-1], 60) for it in axes.lines]
    ink = axes.transLimits.transform(np.vstack([*lines, *map(_point, shown.matches.values())]))
    crowded = np.linalg.norm(cells[:, None] - ink, axis=2).min(axis=1) < 0.05
    cost, letters = crowded.astype(float), {}
    spots: dict[tuple[float, ...], str] = {}
    for match in shown.witnesses:
        place = axes.transLimits.transform(_point(match))
        if (spot := tuple(np.round(place / 0.03))) not in spots:
            spots[spot] = f"{ascii_uppercase[len(spots) % 26]}{len(spots) // 26 or ''}"
            cell = np.argmin(cost + np.linalg.norm(cells - place, axis=1))
            cost[cell] = np.inf
            text = axes.annotate(spots[spot], _point(match), cells[cell], arrowprops=_LEADER)
            text.set(anncoords="axes fraction", ha="center", va="center")
        letters[match.learner] = spots[spot]
    return letters


@in_house_style
@names_typos
def plot_heatmap(
    results: Results,
    *,
    experts: int | None = None,
    rounds: int | None = None,
    learners: Labels = None,
    adversaries: Labels = None,
) -> Figure:
    """The regret m - m* of each match, shaded against the allowance B. Witnesses are outlined."""
    shown = Selection(results, experts, rounds, learners)
    columns = labels("adversary", adversaries, results.study.adversaries)
    names, slack = (
        [folded(it) for it in shown.learners],
        allowance(results.study.game_of(*shown.size)),
    )
    row = LINE * (max(len(it.splitlines()) for it in names) + 0.5)
    angle = 90 if len(columns) > 6 else 0
    headings = [folded(it, 20 if angle else 14) for it in columns]
    height = (1.9 if angle else 1.1) + len(names) * row
    broken = "; ! bound broken" if any(it.bound_broken for it in shown.matches.values()) else ""
    title = f"Regret m - m*; allowance B = {brief(slack)}; {shown.title}{broken}"
    figure = Chart(title, height, max(WIDTH, 2.4 + 0.6 * len(columns)), layout="constrained")
    axes = figure.add_subplot(frame_on=False, ylim=(len(names), 0))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.set_xticks(np.arange(0.5, len(columns)), headings, rotation=angle)
    axes.set_yticks(np.arange(0.5, len(names)), names)
    ends = [end * slack for end in _SHADE_ENDS.values()]
    shades = np.full((len(names), len(columns)), np.nan)
    for y, x in np.ndindex(shades.shape):
        if match := shown.matches.get(pair := (shown.learners[y], columns[x])):
            shades[y, x] = np.searchsorted(ends, match.unit_regret)
            text = brief(match.unit_regret)
            if match.bound_broken:
                text += "!"
        else:
            text = shown.absent[pair].status
        color = "white" if shades[y, x] in (0, len(ends)) else "black"
        axes.text(x + 0.5, y + 0.5, text, color=color, ha="center", va="center", in_layout=False)
        if match in shown.witnesses:
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, lw=1.3, zorder=2, clip_on=False))
    axes.pcolormesh(shades, cmap=ListedColormap(_SHADES), vmin=0, vmax=len(ends), ec="white")
    key = [*(Patch(color=shade) for shade in _SHADES), Patch(fill=False, lw=1.3)]
    meanings = [*_SHADE_ENDS, "more", "witness of the verdict"]
    figure.legend(key, meanings, loc="outside lower left", ncols=len(key))
    return figure


def _panels(title: str, matches: list[Match]) -> tuple[Chart, list[tuple[Axes, Match]]]:
    """A named panel over the rounds of each match. The grid is fixed, as fitting it is slow."""
    columns = 2 if len(matches) == 4 else min(3, len(matches))
    rows, tall = ceil(len(matches) / columns), 1.1 * (3 / columns) ** 0.8
    names = [f"{folded(it.learner)}\n{folded(f'against {it.adversary}')}" for it in matches]
    gap = LINE * (max(len(it.splitlines()) for it in names) + 3.2)
    height = 0.45 + rows * (gap + tall)
    figure = Chart(title, height)
    figure.subplots_adjust(
        left=0.08, right=0.92, bottom=0.3 / height, top=1 - (0.15 + gap) / height
    )
    grid = figure.add_gridspec(rows, columns, wspace=0.14 * columns, hspace=gap / tall)
    for index, (match, name) in enumerate(zip(matches, names, strict=True)):
        axes = figure.add_subplot(grid[index], xlim=(0, match.rounds))
        axes.set_title(name, loc="left", y=1, pad=14)
        axes.set_xticks([0, match.rounds], ["0", f"round {match.rounds}"], ha="right")
    return figure, list(zip(figure.axes, matches, strict=True))


@in_house_style
@names_typos
def plot_regret(
    results: Results,
    *,
    experts: int | None = None,
    rounds: int | None = None,
    learners: Labels = None,
    adversary: str | None = None,
) -> Figure:
    """Each learner's regret over the rounds of its witness match, or against one adversary."""
    shown = Selection(results, experts, rounds, learners)
    figure, panels = _panels(f"Regret so far; {shown.title}", shown.against(adversary))
    meaning = "mean and 95% interval" if results.study.repeats > 1 else "one repeat"
    for axes, match in panels:
        points = zip(match.curve, match.band, strict=True)
        rows = [(0, 0, 0), *((mean, *(band or (mean, mean))) for mean, band in points)]
        mean, lower, upper = np.transpose(rows) / (2 if match.signed else 1)
        axes.fill_between([0, *match.checkpoints], lower, upper, color=style.PALE, lw=0)
        axes.plot([0, *match.checkpoints], mean, color=style.BLUE, label=meaning)
        axes.update_datalim([(0, 0.1)])  # so that rounding noise stays flat
        _mark_levels(axes, match, results.minimax.get(shown.size))
        axes.locator_params("y", nbins=3, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(lambda value, _: brief(value))
        axes.grid(axis="y", lw=0.4)
    key = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(handles=key.values(), loc="upper left", ncols=3, borderaxespad=2)
    return figure


def _mark_levels(axes: Axes, match: Match, minimax: float | None) -> None:
    """Give the bound less m*, and the minimax regret, at the horizon, which is where they hold."""
    bound = None if match.bound is None else match.on_unit_scale(match.bound) - _point(match)[0]
    reach = 4 * max(*abs(axes.dataLim.intervaly), 1)  # a mark further off would flatten the curve
    mark, name = (_CLAIM, "claimed bound") if match.bound_claimed else (_BOUND, "bound")
    for level, (marker, color, meaning) in [(bound, mark), (minimax, _MINIMAX)]:
        if level is not None and abs(level) <= reach:
            axes.plot(match.rounds, level, marker, color=color, ms=4, clip_on=False, label=meaning)
    note = "no bound" if bound is None else f"{name} {brief(bound)}"
    note += " BROKEN" if match.bound_broken else ""
    note += "" if minimax is None else f", minimax {brief(minimax)}"
    color = style.VERMILION if match.bound_broken else MUTED
    axes.annotate(note, (0, 1), (0, 4), "axes fraction", "offset points", size=7, color=color)


@in_house_style
@names_typos
def plot_weights(
    results: Results,
    *,
    experts: int | None = None,
    rounds: int | None = None,
    learners: Labels = None,
    adversary: str | None = None,
) -> Figure:
    """The heaviest experts' weights in repeat 0 of each witness match, or against one adversary."""
    shown = Selection(results, experts, rounds, learners)
    title = f"Share of the weight in repeat 0; n = {shown.experts}, T = {shown.rounds}"
    note = "Each colour is one expert, and grey the rest. A step shows the checkpoint at its end."
    figure, panels = _panels(f"{title}\n{note}", shown.against(adversary))
    for axes, match in panels:
        steps = [dict(heaviest) for heaviest in [[], *match.weights]]
        shares = {expert: [it.get(expert, 0) for it in steps] for step in steps for expert in step}
        kept = sorted(sorted(shares, key=lambda it: -sum(shares[it]))[: len(style.CYCLE)])
        played, stack = [0, *match.checkpoints], [shares[expert] for expert in kept]
        areas = axes.stackplot(played, stack, colors=style.CYCLE, step="pre", ec="white", lw=0.3)
        axes.legend(areas, [str(it) for it in kept], loc=(1, 0), reverse=True, labelspacing=0.2)
        axes.set(ylim=(0, 1), yticks=(0, 1), facecolor="#e3e3e3")
    return figure
