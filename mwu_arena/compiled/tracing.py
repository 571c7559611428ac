"""Turns a plain method into a SIMD kernel, by running it on terms in place of numbers.

The kernel has a line for each operation on each entry. It allocates nothing, and takes both sides
of each branch.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import libm
from .scalars import floor, maximum, minimum, where
from .terms import Term, Trace, Untraceable, choice, current, line, literal, truth, widened
from .traced import Branch, Traced, lifted, stand_ins
from .translation import Arrays, methods_reached, names_used, rebuilt

_MOST_RUNS = 64  # of the method, to follow its branches


def _read(template: str, like: NDArray[Any], below: float = math.inf) -> Traced:
    kind = literal(np.zeros((), like.dtype)).kind
    terms = [line(template.format(index), "f") for index in range(like.size)]
    typed = [truth(it) if kind == "b" else replace(it, kind=kind, below=below) for it in terms]
    return Traced(np.reshape(np.array(typed), like.shape))


def _on_every_path(run: Callable[[], list[Term]]) -> list[Term]:
    trace, runs = current.get(), count()

    def follow(decided: dict[Term, bool]) -> list[Term]:
        if next(runs) > _MOST_RUNS:
            raise Untraceable("too many branches")
        trace.decided = decided
        try:
            return run()
        except Branch as branch:
            (condition,) = branch.args
        yes, no = (follow(decided | {condition: taken}) for taken in (True, False))
        return [choice(condition, *pair) for pair in zip(yes, no, strict=True)]

    return follow({})


def as_simd_kernel(
    owner: type,
    name: str,
    state: Arrays,
    constants: Mapping[str, Any],
    view: Arrays,
    settings: Mapping[str, Any],
    indices: Mapping[str, int],
    size: int,
    quick_powers: bool,
) -> Callable[..., Any]:
    """The kernel (own, game[, out]) for a method whose move has `size` entries, or none.

    `state` and `view` hold examples, and `own` has a column of floats for each of `state`.
    `indices` says which fields of the view are below what. It raises whatever the method does.
    """
    reached, copies = methods_reached(owner, name), stand_ins()
    methods = {key: rebuilt(it, [], copies, lambda copy: copy) for key, it in reached.items()}
    names = names_used(*reached.values())
    state = {key: like for key, like in state.items() if key in names}
    targets = [f"own.{key}[{index}]" for key, like in state.items() for index in range(like.size)]
    targets += [f"out[{index}]" for index in range(size)]

    def run() -> list[Term]:
        player, game = type("Player", (), methods)(), SimpleNamespace(**settings)
        vars(player).update(constants)
        for key, like in state.items():
            setattr(player, key, _read(f"own.{key}[{{}}]", like))
        for key, like in view.items():
            template = f"game.{key}[{{}}]" if like.ndim else f"1.0 * game.{key}"
            setattr(game, key, _read(template, like, indices.get(key, math.inf)))
        move, results = getattr(player, name)(game), []
        for key, like in state.items():
            if (held := lifted(getattr(player, key))).shape != like.shape:
                raise Untraceable("an array changes its shape")
            results += [widened(it, like.dtype.kind) for it in held.cells.flat]
        if size and lifted(move).ndim > 1:
            raise Untraceable("the move has the wrong shape")
        return [widened(it, "f") for it in (*results, *(lifted(move).cells.flat if size else ()))]

    token = current.set(trace := Trace(quick_powers))
    try:
        results = _on_every_path(run)
    finally:
        current.reset(token)
    lines = [f"{variable} = {expression}" for expression, variable in trace.lines.items()]
    pairs = zip(targets, results, strict=True)
    lines += [f"{target} = {it.code}" for target, it in pairs if trace.lines.get(target) != it.code]
    scope: dict[str, Any] = {"__name__": __name__, "inf": math.inf, "nan": math.nan}
    scope |= {"math": math, "libm": libm, "TRUE": True, "FALSE": False}
    scope |= {it.__name__: it for it in (floor, maximum, minimum, where)}
    head = f"def {name}(own, game{', out' * bool(size)}):"
    exec(compile("\n    ".join([head, *lines, "return"]), __file__, "exec"), scope)
    kernel: Callable[..., Any] = scope[name]
    vars(kernel)["kernel"] = "simd"
    return kernel
