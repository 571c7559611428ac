"""Teaches Numba the objects that a plain method meets: `self`, `game` and `self.rng`.

An object lives on the stack for one call. Its attributes are bound and rebound as in Python.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
)

_methods: dict[tuple[str, str], Callable[..., Any]] = {}  # by the type's name and their own


class Object(types.Type):
    def __init__(self, owner: str, attributes: dict[str, Any]) -> None:
        self.attributes = attributes
        digest = hashlib.sha256(repr((owner, attributes)).encode()).hexdigest()[:12]
        super().__init__(f"{owner.partition(' ')[0]}#{digest}")

    def define(self, name: str, method: Callable[..., Any]) -> None:
        _methods[self.name, name] = method
        _look_up_by_type(name)


@cache
def _look_up_by_type(name: str) -> None:
    def select(owner: Any, *arguments: Any) -> Any:
        method = _methods.get((owner.name, name))
        return method and (lambda owner, *arguments: method(owner, *arguments))

    select.__annotations__ = {}  # Numba wants its signature to be the lambda's
    overload_method(Object, name, jit_options={"error_model": "numpy"})(select)


register_model(Object)(models.OpaqueModel)


@infer_getattr
class _AttributeTypes(AttributeTemplate):
    key = Object

    def generic_resolve(self, owner: Object, name: str) -> Any:
        return owner.attributes.get(name)


def _layout(context: Any, owner: Object) -> Any:
    return ir.LiteralStructType([context.get_value_type(it) for it in owner.attributes.values()])


def _place(context: Any, builder: Any, owner: Object, value: Any, name: str) -> Any:
    pointer = builder.bitcast(value, _layout(context, owner).as_pointer())
    return cgutils.gep_inbounds(builder, pointer, 0, list(owner.attributes).index(name))


@lower_getattr_generic(Object)
def _read(context: Any, builder: Any, owner: Object, value: Any, name: str) -> Any:
    held = builder.load(_place(context, builder, owner, value, name))
    return impl_ret_borrowed(context, builder, owner.attributes[name], held)


@lower_setattr_generic(Object)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (owner, kind), (target, new) = signature.args, values
    place = _place(context, builder, owner, target, name)
    context.nrt.incref(builder, kind, new)
    context.nrt.decref(builder, kind, builder.load(place))
    builder.store(new, place)


def constructor(owner: Object) -> Any:
    """The intrinsic that makes an object of zeros, which lasts until its caller returns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = cgutils.alloca_once_value(builder, ir.Constant(_layout(context, owner), None))
        return builder.bitcast(place, cgutils.voidptr_t)

    return intrinsic(lambda context: (owner(), emit))


@intrinsic
def release(context: Any, owner: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for name, kind in owner.attributes.items():
            held = builder.load(_place(context, builder, owner, values[0], name))
            context.nrt.decref(builder, kind, held)

    return types.void(owner), emit


@intrinsic
def pointer(context: Any, address: Any) -> Any:
    return types.voidptr(types.int64), lambda _, builder, __, values: builder.inttoptr(
        values[0], cgutils.voidptr_t
    )


GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_I32, _I64, _I128 = map(ir.IntType, (32, 64, 128))


def _next_word(builder: Any, state: Any) -> Any:
    """NumPy's PCG64: a step of a 128-bit congruence, and its halves' XOR, rotated."""
    place = builder.inttoptr(state, _I128.as_pointer())
    increment = builder.load(builder.gep(place, [_I32(1)]), align=8)
    new = builder.add(builder.mul(builder.load(place, align=8), _I128(_PCG_MULTIPLIER)), increment)
    builder.store(new, place, align=8)
    word = builder.trunc(builder.xor(new, builder.lshr(new, _I128(64))), _I64)
    turn = builder.trunc(builder.lshr(new, _I128(122)), _I64)
    back = builder.and_(builder.neg(turn), _I64(63))
    return builder.or_(builder.lshr(word, turn), builder.shl(word, back))


def _next_half(builder: Any, state: Any) -> Any:
    """A word's low half, and at the next call its high half."""
    saved, half = (
        builder.inttoptr(builder.add(state, _I64(it)), _I64.as_pointer()) for it in (32, 40)
    )
    with builder.if_then(builder.icmp_unsigned("!=", builder.load(saved), _I64(0))):
        builder.store(_I64(0), saved)
        builder.ret(builder.trunc(builder.load(half), _I32))
    word = _next_word(builder, state)
    builder.store(_I64(1), saved)
    builder.store(builder.lshr(word, _I64(32)), half)
    return builder.trunc(word, _I32)


def _next_double(builder: Any, state: Any) -> Any:
    top = builder.uitofp(builder.lshr(_next_word(builder, state), _I64(11)), ir.DoubleType())
    return builder.fmul(top, ir.DoubleType()(2.0**-53))


def generator_words(generator: Any) -> list[int]:
    """A PCG64 generator's state, as `generator_at` reads it."""
    state = generator.bit_generator.state
    halves = (divmod(state["state"][it], 2**64)[::-1] for it in ("state", "inc"))
    return [*(word for pair in halves for word in pair), state["has_uint32"], state["uinteger"]]


def generator_from(words: Any) -> np.random.Generator:
    """The inverse of `generator_words`."""
    low, high, step_low, step_high, has_half, half = map(int, words)
    state: Any = {"state": high << 64 | low, "inc": step_high << 64 | step_low}
    bits = np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": state,
        "has_uint32": has_half,
        "uinteger": half,
    }
    return np.random.Generator(bits)


@intrinsic
def generator_at(context: Any, address: Any) -> Any:
    """A NumPy generator whose state lies in a lane, and so is saved and loaded with it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
        bits.state = values[0]
        for name, gives, body in [
            ("uint64", _I64, _next_word),
            ("uint32", _I32, _next_half),
            ("double", ir.DoubleType(), _next_double),
        ]:
            shape = ir.FunctionType(gives, [_I64])
            function = cgutils.get_or_insert_function(builder.module, shape, f"pcg64_{name}")
            if function.is_declaration:
                function.linkage, inner = "internal", ir.IRBuilder(function.append_basic_block())
                inner.ret(body(inner, function.args[0]))
            setattr(bits, f"fnptr_next_{name}", builder.ptrtoint(function, _I64))
        generator = context.make_helper(builder, GENERATOR)
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    return GENERATOR(types.int64), emit
