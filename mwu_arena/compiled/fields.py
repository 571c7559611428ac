"""Teaches Numba to read a kernel's arguments, such as `game.totals`, from a header of addresses.

A header is an int64 array: the number of lanes, the bytes from one row of memory to the next,
and then ENTRY words for each field.
"""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from .lanes import FLOATS, WIDTH

LANES, STRIDE, FIRST_ENTRY = range(3)
ENTRY = 3  # an address or a constant, then up to two sizes
_WORD = ir.IntType(64)


class ArgumentSpec(NamedTuple):
    """The part of an argument that compiled code depends on."""

    # "constant" (an int); "number", "column" or "block" (an address), one per lane; or "table"
    kind: str
    writable: bool = False
    dtype: str = "float64"
    dimensions: int = 1
    is_two: bool = False  # a constant or a column's length; loops over two are worth unrolling


class Fields(types.Type):
    """Named fields of one lane ("alone" or "each") or of WIDTH lanes at once ("simd")."""

    def __init__(self, fields: dict[str, ArgumentSpec], mode: str) -> None:
        self.fields, self.mode = fields, mode
        self.number = FLOATS if mode == "simd" else types.float64
        digest = hashlib.sha256(repr((fields, mode)).encode()).hexdigest()[:12]
        super().__init__(f"Fields_{digest}")

    @property
    def as_argument(self) -> Any:
        """A lone field "" is passed bare."""
        return self.type_of("") if "" in self.fields else self

    def type_of(self, name: str) -> Any:
        kind, writable, dtype, dimensions, _ = self.fields[name]
        if kind == "table":
            return types.Array(from_dtype(np.dtype(dtype)), dimensions, "C", readonly=not writable)
        if kind == "column":
            item = self.number if dtype == "float64" else from_dtype(np.dtype(dtype))
            packed = self.mode == "alone" and np.dtype(dtype).itemsize == 8
            return types.Array(item, 1, "C" if packed else "A", readonly=not writable)
        return self.number if kind == "number" else types.int64


@register_model(Fields)
class _FieldsModel(models.StructModel):
    def __init__(self, manager: Any, kind: Fields) -> None:
        members = [(name, types.int64) for name in ("entries", "stride", "lane")]
        super().__init__(manager, kind, members)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = Fields

    def generic_resolve(self, owner: Fields, name: str) -> Any:
        return owner.type_of(name) if name in owner.fields else None


def _load(builder: Any, address: Any, kind: Any, *, fixed: bool) -> Any:
    value = builder.load(builder.inttoptr(address, kind.as_pointer()), typ=kind)
    if fixed:  # lets LLVM move the load out of loops that write to other fields
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def _entry(builder: Any, owner: Fields, value: Any, name: str) -> list[Any]:
    """A field's words, with the address of a number or column moved to the current lane."""
    entries, _, lane = (builder.extract_value(value, member) for member in range(3))
    start = list(owner.fields).index(name) * ENTRY
    offsets = (_WORD(8 * word) for word in range(start, start + ENTRY))
    words = [_load(builder, builder.add(entries, offset), _WORD, fixed=True) for offset in offsets]
    if owner.fields[name].kind in ("number", "column"):
        words[0] = builder.add(words[0], builder.mul(lane, _WORD(8)))
    if owner.fields[name].kind == "block":
        words[0] = builder.add(words[0], builder.mul(lane, words[1]))
    return words


@lower_getattr_generic(Fields)
def read_field(context: Any, builder: Any, owner: Fields, value: Any, name: str) -> Any:
    field, kind = owner.fields[name], owner.type_of(name)
    address, *sizes = _entry(builder, owner, value, name)
    if field.kind in ("constant", "block"):
        return _WORD(2) if field.is_two else address
    if field.is_two:
        sizes[0] = _WORD(2)
    if field.kind == "number":
        return _load(builder, address, context.get_value_type(kind), fixed=not field.writable)
    item = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    last_stride = item if kind.layout == "C" else builder.extract_value(value, 1)
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.inttoptr(address, array.data.type),
        shape=sizes[: kind.ndim],
        strides=[builder.mul(sizes[1], item), last_stride][-kind.ndim :],
        itemsize=item,
        meminfo=None,
    )
    return array._getvalue()


@lower_setattr_generic(Fields)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    owner, given = signature.args
    if owner.fields[name] != ArgumentSpec("number", writable=True):
        raise TypeError(f"a kernel can assign only to its own float attributes, not to {name!r}")
    number = context.cast(builder, arguments[1], given, owner.number)
    address = _entry(builder, owner, arguments[0], name)[0]
    builder.store(number, builder.inttoptr(address, number.type.as_pointer()))


@intrinsic
def word_at(context: Any, address: Any, index: Any) -> Any:
    """Entry `index` of the int64 array at an address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.add(values[0], builder.mul(values[1], _WORD(8)))
        return _load(builder, place, _WORD, fixed=True)

    return types.int64(types.int64, types.int64), emit


def arguments_at(
    context: Any, builder: Any, parameters: list[Fields], header: Any, lane: Any
) -> list[Any]:
    """Emit the reading of a kernel's arguments for a lane."""
    stride = _load(builder, builder.add(header, _WORD(8 * STRIDE)), _WORD, fixed=True)
    start, arguments = FIRST_ENTRY, []
    for owner in parameters:
        value = context.get_value_type(owner)(None)
        for index, member in enumerate([builder.add(header, _WORD(8 * start)), stride, lane]):
            value = builder.insert_value(value, member, index)
        is_bare = "" in owner.fields
        arguments.append(read_field(context, builder, owner, value, "") if is_bare else value)
        start += ENTRY * len(owner.fields)
    return arguments


def at(column: Any, index: Any) -> Any:
    """`column[int(index)]`, where each match has an index of its own."""
    return column[int(index)]


def _checked_at(column: Any, index: float) -> Any:
    if not -len(column) - 1 < index < len(column):
        raise IndexError("at was given an index outside the column")
    return column[int(index)]


@type_callable(at)
def _type_at(context: Any) -> Any:
    def typed(column: Any, index: Any) -> Any:
        return column.dtype(column, FLOATS if column.dtype == FLOATS else types.float64)

    return typed


@lower_builtin(at, types.Array, types.Any)
def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if context.enable_boundscheck and signature.return_type != FLOATS:
        return context.compile_internal(builder, _checked_at, signature, values)
    column = context.make_array(signature.args[0])(context, builder, values[0])
    size, stride = (builder.extract_value(part, 0) for part in (column.shape, column.strides))

    def read(index: Any, lane: int) -> Any:
        # Finished and padding lanes hold anything, and must not read outside the column.
        row = builder.fptosi(index, _WORD)
        inside = builder.and_(
            builder.fcmp_ordered(">=", index, index.type(0)),
            builder.fcmp_ordered("<", index, builder.sitofp(size, index.type)),
        )
        offset = builder.mul(builder.select(inside, row, _WORD(0)), stride)
        start = builder.add(builder.ptrtoint(column.data, _WORD), _WORD(8 * lane))
        return _load(builder, builder.add(start, offset), index.type, fixed=False)

    result = index = values[1]
    if signature.return_type != FLOATS:
        return read(index, 0)
    for lane in range(WIDTH):
        entry = read(builder.extract_element(index, _WORD(lane)), lane)
        result = builder.insert_element(result, entry, _WORD(lane))
    return result
