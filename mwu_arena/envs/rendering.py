"""A match as text or as a picture: the weights, and m against m* and 2m*."""

import numpy as np
from numpy.typing import NDArray

from ..engine.arena import Arena

_MOST_LINES = 16  # of experts, so that a frame fits 24 rows
_BAR = 30  # characters, so that a line fits 80 columns


def _title(arena: Arena, lane: int) -> str:
    regret = arena["regret"][lane]
    return f"round {arena['round'][lane]:.0f} of {arena.game.rounds}, regret {regret:.2f}"


def _losses(arena: Arena, lane: int) -> dict[str, float]:
    best = float(arena["best"][lane])
    return {"m": float(arena["loss"][lane]), "m*": best, "2m*": 2 * best}


def as_text(arena: Arena, lane: int) -> str:
    weights, totals = arena["weights"][:, lane], arena["totals"][:, lane]
    losses = _losses(arena, lane)
    longest = max(1.0, *losses.values())
    lines = [_title(arena, lane)]
    lines += [f"{name:>9} {_bar(loss / longest)} {loss:.2f}" for name, loss in losses.items()]
    heaviest = np.sort(np.argsort(-weights, kind="stable")[:_MOST_LINES])
    lines += [
        f"expert {i:2} {_bar(weights[i])} weight {weights[i]:.3f}, loss {totals[i]:g}"
        for i in heaviest
    ]
    if len(weights) > _MOST_LINES:
        lines.append(f"and {len(weights) - _MOST_LINES} experts that weigh no more than these")
    return "\n".join(lines)


def _bar(share: float) -> str:
    return ("#" * round(_BAR * share) if share > 0 else "").ljust(_BAR, ".")


def as_picture(arena: Arena, lane: int) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6.4, 3.2), dpi=100)
    canvas = FigureCanvasAgg(figure)
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    figure.subplots_adjust(left=0.1, right=0.97, bottom=0.16, wspace=0.32)
    figure.suptitle(_title(arena, lane))

    weights = arena["weights"][:, lane]
    left.stairs(weights, np.arange(len(weights) + 1) - 0.5, fill=True, color="#0072B2")
    left.set(xlabel="expert", ylabel="weight", ylim=(0, 1))
    left.xaxis.set_major_locator(MaxNLocator(integer=True))

    losses = _losses(arena, lane)
    bars = right.bar(list(losses), list(losses.values()), color=["#D55E00", "#009E73", "#999999"])
    right.bar_label(bars, fmt="%.1f")
    top = 1.1 * max(arena.game.horizon, *losses.values())
    right.set(ylabel="total loss", ylim=(1.2 * min(0, *losses.values()), top))
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3].copy()  # type: ignore[no-untyped-call]


RENDERERS = {"ansi": as_text, "rgb_array": as_picture}
