"""Arrays of terms, which a plain method takes for NumPy's. Whatever they lack raises an error."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .terms import (
    Term,
    Untraceable,
    applied,
    choice,
    current,
    in_numpys_order,
    literal,
    refuse_if,
    truth,
    widened,
    widest,
    with_careful_form,
)
from .unlike import DIVIDES_BY_ZERO, INVERTS_A_BOOL

# Python's operators, which give one of its own numbers for two of them.
_OPERATORS: set[np.ufunc] = {np.add, np.subtract, np.multiply, np.divide, np.floor_divide}
_OPERATORS |= {np.negative, np.absolute, np.less, np.less_equal, np.greater, np.greater_equal}
_OPERATORS |= {np.equal, np.not_equal, np.remainder, np.power}


class Branch(BaseException):
    """The method has branched on the term `args[0]`, which this path has not yet decided."""


def _each(function: Callable[..., Term], *arrays: Any) -> "Traced":
    return Traced(np.frompyfunc(function, len(arrays), 1)(*(lifted(it).cells for it in arrays)))


def _is_native(value: Any) -> bool:
    return value.native if isinstance(value, Traced) else type(value) in (bool, int, float)


def _as_native(value: "Traced", native: bool = True) -> "Traced":
    value.native = native
    return value


def lifted(value: Any) -> "Traced":
    """A number, an array or a list of either, as terms of one kind."""
    if isinstance(value, Traced):
        return value
    if not isinstance(value, list | tuple):
        array = np.asarray(value)
        return Traced(np.reshape(np.array([*map(literal, array.flat)]), array.shape))
    cells = np.array([lifted(it).cells[()] for it in value], object)
    return _each(partial(widened, kind=widest(*cells.flat)), Traced(cells))


class Traced(NDArrayOperatorsMixin):
    """NumPy itself indexes, broadcasts and reduces the `cells`, an array of objects."""

    native = False  # whether it is one of Python's own numbers

    def __init__(self, cells: Any) -> None:
        self.cells = np.asarray(cells, object)
        self.shape, self.size, self.ndim = self.cells.shape, self.cells.size, self.cells.ndim

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise Untraceable("its values are needed")

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator["Traced"]:
        return map(Traced, self.cells)

    def __bool__(self) -> bool:
        condition, decided = truth(self.cells.item()), current.get().decided
        if condition not in decided:
            raise Branch(condition)
        return decided[condition]

    def _marked(self, index: "Traced") -> "Traced":
        if self.ndim != 1 or index.ndim or index.cells.item().below > len(self):
            raise Untraceable("an index may be out of range")
        return lifted(np.arange(len(self)) == index)

    def _is_masked_by(self, index: "Traced") -> bool:
        return index.shape == self.shape != () and widest(*index.cells.flat) == "b"

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, Traced):
            return Traced(self.cells[index])
        if self._is_masked_by(index):
            return _Selection(self.copy(), index.copy())
        chosen = self[0]
        for marked, entry in zip(self._marked(index), self, strict=True):
            chosen = _where(marked, entry, chosen)
        return chosen

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, Traced):
            mask = index if self._is_masked_by(index) else self._marked(index)
            index, value = ..., _where(mask, _spread(value, mask), self)
        kind = widest(*self.cells.flat)
        self.cells[index] = _each(partial(widened, kind=kind), value).cells[()]

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> "Traced":
        if method != "__call__" or options:
            raise Untraceable(f"{ufunc.__name__}.{method}")
        result = _dot(*inputs) if ufunc is np.matmul else _each(partial(applied, ufunc), *inputs)
        if all(map(_is_native, inputs)):
            last, result.native = lifted(inputs[-1]).cells.item(), ufunc in _OPERATORS
            if ufunc is np.divide and not last.constant:
                refuse_if(f"{widened(last, 'f').code} == 0.0", DIVIDES_BY_ZERO)
            if ufunc is np.invert:
                raise Untraceable(INVERTS_A_BOOL)
        if out is None or not out[0].ndim:  # `+=` leaves a number as it was
            return result
        out[0][...] = result
        return lifted(out[0])

    def _reduced(self, ufunc: np.ufunc, axis: int | None) -> "Traced":
        """Bools are summed and multiplied as whole numbers."""
        cells = (self + 0 if ufunc in (np.add, np.multiply) else self).cells
        join = np.frompyfunc(partial(applied, ufunc), 2, 1)
        return Traced(join.reduce(cells.ravel()) if axis is None else join.reduce(cells, axis))

    def sum(self, axis: int | None = None) -> "Traced":
        total, codes = self._reduced(np.add, axis), [it.code for it in self.cells.flat]
        if not total.ndim and widest(*self.cells.flat) == "f" and 8 <= self.size <= 128:
            with_careful_form(total.cells.item(), in_numpys_order(codes))
        return total

    def prod(self, axis: int | None = None) -> "Traced":
        return self._reduced(np.multiply, axis)

    def min(self) -> "Traced":
        return self._reduced(np.minimum, None)

    def max(self) -> "Traced":
        return self._reduced(np.maximum, None)

    def any(self) -> "Traced":
        return _each(truth, self)._reduced(np.logical_or, None)

    def all(self) -> "Traced":
        return _each(truth, self)._reduced(np.logical_and, None)

    def mean(self) -> "Traced":
        return lifted(self.sum() / self.size)

    def _first(self, extreme: "Traced") -> "Traced":
        found, index = ((self == extreme) | (self != self)).cells.ravel(), literal(0)
        for place in reversed(range(self.size)):
            index = choice(found[place], literal(place), index)
        return Traced(replace(index, below=self.size))

    def argmin(self) -> "Traced":
        return self._first(self.min())

    def argmax(self) -> "Traced":
        return self._first(self.max())

    def dot(self, other: Any) -> "Traced":
        return _dot(self, other)

    def copy(self) -> "Traced":
        return Traced(self.cells.copy())

    def astype(self, dtype: Any) -> "Traced":
        kind = literal(np.zeros((), dtype)).kind
        return _each(truth if kind == "b" else partial(widened, kind=kind), self)


class _Selection(NDArrayOperatorsMixin):
    """`whole[mask]`. Its length is not known, so it keeps an entry for each of the whole's."""

    def __init__(self, whole: Traced, mask: Traced) -> None:
        self.whole, self.mask = whole, mask

    def __bool__(self) -> bool:
        raise Untraceable("its length is needed")

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None
    ) -> "_Selection":
        if method != "__call__" or ufunc.signature:
            raise Untraceable(f"{ufunc.__name__}.{method}")
        result = ufunc(*(_spread(it, self.mask) for it in inputs))
        if out is None:
            return _Selection(result, self.mask)
        out[0].whole[...] = result
        return _Selection(out[0].whole, self.mask)

    def sum(self) -> Traced:
        return _where(self.mask, self.whole, 0).sum()


def _spread(value: Any, mask: Traced) -> Traced:
    """A number, or what the same mask has selected, with its entries in their places."""
    if isinstance(value, _Selection) and np.array_equal(value.mask.cells, mask.cells):
        return value.whole
    if lifted(value).ndim:
        raise Untraceable("its length is needed")
    return lifted(value)


def _where(condition: Any, yes: Any, no: Any) -> Traced:
    return _each(choice, condition, yes, no)


def _dot(left: Any, right: Any) -> Traced:
    left, right = lifted(left), lifted(right)
    if right.ndim == 2 and left.ndim == 1:
        left, right = Traced(right.cells.T), left
    if right.ndim != 1 or left.shape[-1:] != right.shape:
        raise Untraceable("a product of matrices")
    return lifted(left * right).sum(-1)


def _is_traced(value: Any) -> bool:
    is_list = isinstance(value, list | tuple)
    return any(map(_is_traced, value)) if is_list else isinstance(value, Traced)


def _on_terms(original: Any, substitute: Callable[..., Any]) -> Callable[..., Any]:
    def either(*arguments: Any, **options: Any) -> Any:
        return (substitute if _is_traced(arguments) else original)(*arguments, **options)

    if isinstance(original, type):
        vars(either)["dtype"] = np.dtype(original)  # it may be named as an array's type
    return either


def _method(name: str) -> Callable[..., Any]:
    return lambda array, *rest, **options: getattr(lifted(array), name)(*rest, **options)


def _filled(maker: Callable[..., Any]) -> Callable[..., Any]:
    """A new array is traced from the start, since terms may be written into it."""

    def example(value: Any) -> Any:
        if not isinstance(value, Traced):
            return value
        return np.zeros(value.shape, {"b": bool, "f": float}.get(widest(*value.cells.flat), int))

    return lambda first, *rest, **options: lifted(maker(example(first), *rest, **options))


def stand_ins() -> dict[int, Any]:
    """What a traced method calls in place of some functions and modules, by their `id`."""
    reductions = ("sum", "prod", "min", "max", "any", "all", "mean", "argmin", "argmax", "copy")
    on_terms: dict[Any, Callable[..., Any]] = {getattr(np, it): _method(it) for it in reductions}
    on_terms |= {getattr(math, it): getattr(np, it) for it in ("sqrt", "exp", "log1p", "expm1")}
    on_terms |= {
        math.log: lambda x: np.log(x),  # a second argument would be NumPy's `out`
        np.where: _where,
        np.dot: _dot,
        np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
        np.array: _method("copy"),
        np.asarray: lambda x: lifted(x) if lifted(x).ndim else x.copy(),
        float: lambda x: _as_native(x.astype(float)),
        max: lambda a, b: _as_native(_where(b > a, b, a), _is_native(a) and _is_native(b)),
        min: lambda a, b: _as_native(_where(b < a, b, a), _is_native(a) and _is_native(b)),
    }
    others: dict[int, Any] = {id(it): _on_terms(it, other) for it, other in on_terms.items()}
    others |= {id(it): _filled(it) for it in (np.zeros, np.ones, np.zeros_like, np.ones_like)}
    others |= {id(np.empty): others[id(np.zeros)]}
    for module in (np, math):
        members = {name: others.get(id(it), it) for name, it in vars(module).items()}
        others[id(module)] = SimpleNamespace(**members)
    return others
