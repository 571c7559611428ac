"""Turns a plain method into a SIMD kernel, by running it on terms in place of numbers.

The kernel has a line for each operation on each entry. It allocates nothing, and takes both sides
of each branch.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bytecode import stores
from ..scalars import anywhere, floor, maximum, minimum, where
from . import libm
from .terms import (
    Term,
    Trace,
    Untraceable,
    choice,
    current,
    line,
    literal,
    require_exact,
    truth,
    widened,
)
from .traced import Branch, Traced, lifted, stand_ins
from .translation import Arrays, methods_reached, names_used, rebuilt, sharing
from .unlike import Unlike

_MOST_RUNS = 64  # of the method, to follow its branches
_SOURCE = re.compile(r"\bv\d+\b|own\.\w+")
_DECISION = re.compile(r"floor|[<>]|==|!= (?!.*m(?:ax|in)imum)")  # extremes only test for NaN


@dataclass
class Tracing:
    """What a method does, on all its paths."""

    head: str
    trace: Trace
    results: dict[str, Term]  # for each entry that it writes
    aliased: set[str]  # the arrays that it may leave sharing memory with another
    mutated: set[str]  # the arrays that it may change in place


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


def traced(
    owner: type,
    name: str,
    state: Arrays,
    constants: Mapping[str, Any],
    view: Arrays,
    settings: Mapping[str, Any],
    indices: Mapping[str, int],
    size: int,
    quick_powers: bool,
    native: Collection[str] = (),
) -> Tracing:
    """Follow a method whose move has `size` entries, or none. `native` names Python's own numbers.

    `state` and `view` hold examples, and `own` has a column of floats for each of `state`.
    `indices` says which fields of the view are below what. It raises whatever the method does.
    """
    reached, copies = methods_reached(owner, name), stand_ins()
    methods = {key: rebuilt(it, [], copies, lambda copy: copy) for key, it in reached.items()}
    names = names_used(*reached.values())
    state = {key: like for key, like in state.items() if key in names}
    targets = [f"own.{key}[{index}]" for key, like in state.items() for index in range(like.size)]
    targets += [f"out[{index}]" for index in range(size)]

    aliased: set[str] = set()
    mutated: set[str] = set()
    places = dict(stores(reached.values()))

    def run() -> list[Term]:
        player, game = type("Player", (), methods)(), SimpleNamespace(**settings)
        vars(player).update(constants)
        for key, like in state.items():
            setattr(player, key, _read(f"own.{key}[{{}}]", like))
        for key, like in view.items():
            template = f"game.{key}[{{}}]" if like.ndim else f"1.0 * game.{key}"
            setattr(game, key, _read(template, like, indices.get(key, math.inf)))
        for key, value in (*vars(player).items(), *vars(game).items()):
            if isinstance(value, Traced):
                value.native = key in native
        cells = {key: getattr(player, key).cells for key, like in state.items() if like.ndim}
        before = {key: it.copy() for key, it in cells.items()}
        move, results = getattr(player, name)(game), []
        mutated.update(key for key, it in cells.items() if (it != before[key]).any())
        aliased.update(sharing({key: lifted(getattr(player, key)).cells for key in cells}))
        for key, like in state.items():
            if (held := lifted(getattr(player, key))).shape != like.shape:
                raise Untraceable("an array changes its shape")
            results += [widened(it, like.dtype.kind) for it in held.cells.flat]
            if key in places and not like.ndim:
                require_exact(held.cells.item(), places[key])
        if size and lifted(move).ndim > 1:
            raise Untraceable("the move has the wrong shape")
        return [widened(it, "f") for it in (*results, *(lifted(move).cells.flat if size else ()))]

    token = current.set(trace := Trace(quick_powers))
    try:
        results = _on_every_path(run)
    finally:
        current.reset(token)
    head = f"{name}(own, game, out)" if size else f"{name}(own, game)"
    return Tracing(head, trace, dict(zip(targets, results, strict=True)), aliased, mutated)


def _deciding(tracings: Mapping[str, Tracing]) -> set[tuple[str, str]]:
    """The variables of each move that reach a comparison or a rounding, be it in a later round."""
    sources: dict[tuple[str, str], list[tuple[str, str]]] = {}
    reached = []
    for move, it in tracings.items():
        lines = [(variable, expression) for expression, variable in it.trace.lines.items()]
        lines += [(target.partition("[")[0], term.code) for target, term in it.results.items()]
        for target, expression in lines:
            node, *read = (
                ("" if name.startswith("own") else move, name)
                for name in (target, *_SOURCE.findall(expression))
            )
            sources.setdefault(node, []).extend(read)
            if _DECISION.search(expression):
                reached.append(node)
    deciding = set(reached)
    while reached:
        new = set(sources.get(reached.pop(), ())) - deciding
        deciding |= new
        reached += new
    return deciding


def as_simd_kernels(tracings: Mapping[str, Tracing]) -> dict[str, Callable[..., Any]]:
    """The kernel (own, game[, out]) for each move. Where last bits may decide, it keeps them."""
    deciding, kernels = _deciding(tracings), {}
    for move, it in tracings.items():
        trace = it.trace
        careful = {name: text for name, text in trace.careful.items() if (move, name) in deciding}
        lines = [f"{name} = {careful.get(name, text)}" for text, name in trace.lines.items()]
        lines += [
            f"if anywhere({condition} & (game.round < game.rounds)): raise Unlike({cause!r})"
            for condition, cause in trace.refusals.items()
        ]
        changed = (pair for pair in it.results.items() if trace.lines.get(pair[0]) != pair[1].code)
        lines += [f"{target} = {term.code}" for target, term in changed]
        scope: dict[str, Any] = {"__name__": __name__, "inf": math.inf, "nan": math.nan}
        scope |= {"math": math, "libm": libm, "TRUE": True, "FALSE": False}
        scope |= {f.__name__: f for f in (anywhere, floor, maximum, minimum, where, Unlike)}
        exec(compile("\n    ".join([f"def {it.head}:", *lines, "return"]), __file__, "exec"), scope)
        kernels[move] = scope[it.head.partition("(")[0]]
        vars(kernels[move])["kernel"] = "simd"
    return kernels
