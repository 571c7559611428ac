"""Numba's pipeline, changed so that a plain method does what Python does, or is refused.

Numba's own whole numbers wrap around, its sort orders ties in its own way, its `np.random` has
another stream, and it cuts what is assigned to an attribute to fit.
"""

import operator
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, compiler, ir, ir_utils, lowering, typed_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import overload, register_jitable
from numba.np.numpy_support import as_dtype

from .unlike import DIVIDES_BY_ZERO, INVERTS_A_BOOL, TooNarrow, Unlike, link_of, placed

_OVERFLOWS = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_ROUNDINGS = (operator.floordiv, operator.mod)
_TOO_LARGE = "a whole number passes 64 bits"
_NOT_ALIKE = {
    np.argpartition: "argpartition orders its result otherwise than in NumPy",
    hasattr: "hasattr is answered once for all rounds",
    isinstance: "isinstance is answered once for all rounds",
}


@dataclass(frozen=True)
class Attributes:
    """What the pipeline must know about the attributes of `self` and `game`."""

    optional: tuple[str, ...]  # may be None or unset
    native: tuple[str, ...]  # hold Python's own numbers, not NumPy's


def pipeline(attributes: Attributes) -> type:
    class Pipeline(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            self.state.attributes = attributes
            manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            manager.add_pass_after(_Rewrite, IRProcessing)
            manager.add_pass_after(_RefuseTypes, typed_passes.NopythonTypeInference)
            manager.passes = [
                (_Lowering if it is typed_passes.NativeLowering else it, text)
                for it, text in manager.passes
            ]
            manager.finalize()
            return [manager]

    return Pipeline


def _at(cause: str, place: ir.Loc) -> str:
    return placed(cause, place.filename, place.line)


def _statements(function: Any) -> Iterator[Any]:
    return (it for block in function.blocks.values() for it in block.body)


def _operation(statement: Any) -> str:
    return statement.value.op if _part(statement, "value", ir.Expr) else ""


def _part(node: Any, name: str, kind: type = object) -> Any:
    """A part of a statement or an expression, or None if it has no such part."""
    with suppress(AttributeError, KeyError):  # an expression raises the second
        return it if isinstance(it := getattr(node, name), kind) else None
    return None


def _numpys_argsort(values: Any) -> Any:
    return np.argsort(values)


@register_jitable
def _argsort(values: Any) -> Any:
    """The order of ties depends on the processor, so NumPy itself is asked for it."""
    order = np.argsort(values)
    for i in range(1, len(order)):
        if not values[order[i - 1]] < values[order[i]]:
            with numba.objmode(tied="intp[::1]"):
                tied = _numpys_argsort(values)
            order[:] = tied
            break
    return order


@register_jitable
def _stable_argsort(values: Any) -> Any:
    return np.argsort(values, kind="mergesort")


def _detached(value: Any) -> Any:
    """NumPy's `a[1:] += a[:-1]` reads the entries as they were."""
    return value.copy() if isinstance(value, np.ndarray) else value


@overload(_detached)
def _compile_detached(value):  # type: ignore[no-untyped-def]  # Numba compares the signatures
    return (lambda value: value.copy()) if isinstance(value, types.Array) else (lambda value: value)


class _Rewriter:
    """Rewrites a function's statements before they have types."""

    def __init__(self, function: Any, optional: tuple[str, ...]) -> None:
        self.function, self.optional = function, optional

    def run(self) -> None:
        for block in self.function.blocks.values():
            self.body: list[Any] = []
            for statement in block.body:
                self.scope, self.place = block.scope, statement.loc
                self._rewrite(statement)
            block.body = self.body
        self.function._definitions = ir_utils.build_definitions(self.function.blocks)

    def _definition(self, variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, self.function, variable)

    def _known(self, value: Any) -> Any:
        """The constant or global that an expression stands for, or else the expression."""
        value = self._definition(value) if isinstance(value, ir.Var) else value
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return value.value
        if getattr(value, "op", "") == "getattr":
            owner = self._known(value.value)
            if isinstance(owner, type(np)):
                return getattr(owner, value.attr, value)
        return ir.UNDEFINED if value is None else value

    def _is_optional(self, value: Any) -> bool:
        if getattr(value, "op", "") != "getattr" or value.attr not in self.optional:
            return False
        return bool(_part(self._definition(value.value), "index") == 0)  # of the argument `self`

    def _tested_for_none(self, statement: Any) -> Any:
        test = _part(statement, "value")
        if _operation(statement) == "binop" and test.fn in (operator.is_, operator.is_not):
            reads = self.function._definitions[test.lhs.name]
            if self._known(test.rhs) is None and all(map(self._is_optional, reads)):
                return test.lhs
        return None

    def _new(self, value: Any) -> ir.Var:
        variable = self.scope.redefine("$rewritten", self.place)
        self.body.append(ir.Assign(value, variable, self.place))
        return variable

    def _constant(self, value: Any) -> ir.Var:
        return self._new(ir.Const(value, self.place))

    def _call(self, function: Callable[..., Any], argument: ir.Var) -> ir.Expr:
        callee = self._new(ir.Global(function.__name__, function, self.place))
        return ir.Expr.call(callee, [argument], (), self.place)

    def _link(self, read: ir.Expr) -> ir.Var:
        return self._new(ir.Expr.getattr(read.value, link_of(read.attr), self.place))

    def _rewrite(self, statement: Any) -> None:
        value, operation = _part(statement, "value"), _operation(statement)
        if isinstance(statement, ir.SetAttr) and statement.attr in self.optional:
            is_none = self._known(value) is None
            link = self._constant(-1 if is_none else 0)
            self.body.append(
                ir.SetAttr(statement.target, link_of(statement.attr), link, self.place)
            )
            if is_none:
                return
        elif tested := self._tested_for_none(statement):
            test = operator.lt if value.fn is operator.is_ else operator.ge
            link = self._link(self._definition(tested))
            statement.value = ir.Expr.binop(test, link, self._constant(0), self.place)
            if tested.is_temp:  # nothing else uses what was read
                self.body = [it for it in self.body if _part(it, "target") != tested]
        elif operation == "inplace_binop":
            if _part(self._definition(value.rhs), "op") in ("getitem", "static_getitem"):
                value.rhs = self._new(self._call(_detached, value.rhs))
        elif operation == "binop" and value.fn is operator.pow and self._may_be_fraction(value):
            as_float = ir.Expr.binop(operator.mul, value.rhs, self._constant(1.0), self.place)
            value.rhs = self._new(as_float)
        elif operation == "call":
            self._rewrite_call(statement)
        self.body.append(statement)

    def _may_be_fraction(self, power: ir.Expr) -> bool:
        """Python's `2 ** -k` is a float."""
        exponent = self._known(power.rhs)
        negated = _part(exponent, "fn") is operator.neg
        negative = negated or (isinstance(exponent, int) and exponent < 0)
        return negative and not isinstance(self._known(power.lhs), float)

    def _rewrite_call(self, statement: Any) -> None:
        call, callee = statement.value, self._known(statement.value.func)
        owner, home = _part(callee, "__self__"), str(_part(callee, "__module__"))
        if isinstance(owner, random.Random | np.random.RandomState) or "numpy.random" in home:
            cause = "it draws from a global generator, and compiled code has only self.rng"
            raise Unlike(_at(cause, self.place))
        for function, cause in _NOT_ALIKE.items():
            if callee is function:
                raise Unlike(_at(cause, self.place))
        if (callee is sorted or _part(callee, "attr") == "sort") and "key" in dict(call.kws):
            cause = "a sort by a key orders ties otherwise than in Python; use np.argsort"
            raise Unlike(_at(cause, self.place))
        if callee is np.argsort or _part(callee, "attr") == "argsort":
            values, *rest = call.args if callee is np.argsort else [callee.value, *call.args]
            options = {name: self._known(it) for name, it in call.kws}
            stable = options in ({"kind": "stable"}, {"kind": "mergesort"}, {"stable": True})
            if rest or not (stable or options in ({}, {"kind": "quicksort"}, {"axis": -1})):
                raise Unlike(_at("argsort takes only kind='stable' here", self.place))
            statement.value = self._call(_stable_argsort if stable else _argsort, values)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Rewrite(FunctionPass):
    _name = "mwu_arena_rewrite"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        _Rewriter(state.func_ir, state.attributes.optional).run()
        return True


def _is_narrow(kind: Any) -> bool:
    entry = getattr(kind, "dtype", kind)
    return isinstance(entry, types.Number) and entry not in (types.int64, types.float64)


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseTypes(FunctionPass):
    _name = "mwu_arena_refuse_types"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for statement in _statements(state.func_ir):
            kinds = {
                it.name: types.unliteral(state.typemap.get(it.name)) for it in statement.list_vars()
            }
            if isinstance(statement, ir.SetAttr):
                self._require_fit(
                    statement, kinds[statement.target.name], kinds[statement.value.name]
                )
            elif _operation(statement) in ("binop", "inplace_binop"):
                pair = kinds[statement.value.lhs.name], kinds[statement.value.rhs.name]
                self._require_same_precision(statement, pair)
            elif _operation(statement) == "getiter" and isinstance(
                kinds[statement.value.value.name], types.Set
            ):
                raise Unlike(_at("a set has another order than in Python", statement.loc))
        return False

    @staticmethod
    def _require_fit(statement: Any, owner: Any, given: Any) -> None:
        held = getattr(owner, "attributes", {}).get(statement.attr)
        if not isinstance(held, types.Number | types.Boolean):
            return
        cause = _at(f"self.{statement.attr} changes its type", statement.loc)
        entry, is_array = getattr(given, "dtype", given), isinstance(given, types.Array)
        if not isinstance(entry, types.Integer | types.Float | types.Boolean):
            raise Unlike(cause)
        if is_array or not np.can_cast(as_dtype(entry), as_dtype(held)):
            raise TooNarrow(cause, statement.attr, as_dtype(entry), is_array)

    @staticmethod
    def _require_same_precision(statement: Any, pair: tuple[Any, Any]) -> None:
        """NumPy keeps a narrow type beside a number of Python's, and Numba widens it."""
        for one, other in (pair, pair[::-1]):
            if _is_narrow(one) and isinstance(other, types.Number):
                entry = getattr(one, "dtype", one)
                if entry != other or isinstance(entry, types.Integer):
                    cause = f"{entry} is rounded otherwise than in NumPy, unlike float64 and int64"
                    raise Unlike(_at(cause, statement.loc))


def _power_is_whole(base: int, exponent: int) -> bool:
    return bool(exponent >= 0)


def _power_fits(base: int, exponent: int) -> bool:
    return bool(abs(float(base)) ** float(exponent) < 2.0**63)


def _shift_fits(value: int, places: int) -> bool:
    return bool(0 <= places < 64 and (value << places) >> places == value)


class _GuardedLower(lowering.Lower):
    """Stops the match where an operation on two numbers would not give what it gives in Python."""

    attributes: Attributes

    def _refuse_if(self, condition: Any, cause: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, Unlike, (_at(cause, self.loc),))

    def _is_native(self, value: Any, seen: tuple[str, ...] = ()) -> bool:
        """Whether Python would surely hold one of its own numbers here, and not one of NumPy's."""
        if isinstance(value, ir.Var):
            values = self._definitions[value.name] if value.name not in seen else []
            return all(self._is_native(it, (*seen, value.name)) for it in values)
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return type(value.value) in (bool, int, float)
        operation = getattr(value, "op", "")
        if operation == "getattr":
            return value.attr in self.attributes.native
        if operation == "call":
            callee = getattr(self.typeof(value.func.name), "typing_key", None)
            return callee in (int, float, bool, len) or getattr(callee, "__module__", "") == "math"
        arithmetic = operation in ("binop", "inplace_binop", "unary")
        return arithmetic and all(self._is_native(it, seen) for it in value.list_vars())

    def _may_decide(self, power: Any) -> bool:
        """Whether a result reaches a comparison, a rounding or an attribute."""
        statements = list(_statements(self.func_ir))
        reached = [it.target.name for it in statements if getattr(it, "value", None) is power]
        for name in reached:
            for user in (it for it in statements if name in (v.name for v in it.list_vars())):
                if isinstance(user, ir.Return):
                    if self.func_ir.func_id.func_name != "weigh":
                        return True
                elif not isinstance(user, ir.Assign | ir.Del):
                    return True
                elif isinstance(user, ir.Assign) and user.target.name not in reached:
                    kind = self.typeof(user.target.name)
                    whole = isinstance(getattr(kind, "dtype", kind), types.Integer | types.Boolean)
                    callee = self.fndesc.typemap.get(_part(_part(user.value, "func"), "name"))
                    rounds = getattr(callee, "typing_key", None) in (np.floor, np.ceil, np.rint)
                    if whole or rounds or _part(user.value, "fn") in _ROUNDINGS:
                        return True
                    reached.append(user.target.name)
        return False

    def pre_lower(self) -> None:
        super().pre_lower()
        self._definitions = ir_utils.build_definitions(self.func_ir.blocks)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "unary" and expression.fn is operator.invert:
            is_bool = isinstance(self.typeof(expression.value.name), types.Boolean)
            if is_bool and self._is_native(expression.value):
                raise Unlike(_at(INVERTS_A_BOOL, self.loc))
        if expression.op == "getattr" and expression.attr in self.attributes.optional:
            self._require_set(expression.value, expression.attr)
        return super().lower_expr(result, expression)

    def _require_set(self, owner: ir.Var, name: str) -> None:
        kind, link = self.typeof(owner.name), link_of(name)
        if link in getattr(kind, "attributes", ()):
            read = self.context.get_getattr(kind, link)
            value = read(self.context, self.builder, kind, self.loadvar(owner.name), link)
            unset = self.builder.icmp_signed("<", value, value.type(0))
            self._refuse_if(unset, f"self.{name} is used while it is None or unset")

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        operands = expression.lhs, expression.rhs
        kinds = [types.unliteral(self.typeof(it.name)) for it in operands]
        if not all(isinstance(it, types.Number | types.Boolean) for it in kinds):
            return super().lower_binop(result, expression, operation)
        native = all(map(self._is_native, operands))
        whole = not any(isinstance(it, types.Float) for it in kinds)
        common = types.int64 if whole else types.float64
        values = [
            self.context.cast(self.builder, self.loadvar(it.name), self.typeof(it.name), common)
            for it in operands
        ]
        plain = _part(expression, "immutable_fn") or operation
        if plain is operator.add and not native and kinds == [types.boolean] * 2:
            self._refuse_if(
                self.builder.trunc(self.builder.and_(*values), llvm.IntType(1)),
                "True + True is True in NumPy and 2 in Python; use int() or |",
            )
        if plain in _DIVISIONS and (native or (whole and plain is not operator.truediv)):
            compare = self.builder.icmp_signed if whole else self.builder.fcmp_ordered
            self._refuse_if(compare("==", values[1], values[1].type(0)), DIVIDES_BY_ZERO)
        if whole:
            self._guard_whole(plain, values)
        elif plain is operator.pow and kinds[1] != types.float64 and self._may_decide(expression):
            # Numba would multiply again and again, and round each time.
            power = self.context.get_function(operator.pow, common(common, common))
            return self.context.cast(self.builder, power(self.builder, values), common, result)
        return super().lower_binop(result, expression, operation)

    def _guard_whole(self, operation: Any, values: list[Any]) -> None:
        def require(test: Callable[..., bool], cause: str) -> None:
            signature = types.boolean(types.int64, types.int64)
            holds = self.context.compile_internal(self.builder, test, signature, values)
            self._refuse_if(self.builder.not_(holds), cause)

        if operation in _OVERFLOWS:
            pair = getattr(self.builder, f"{_OVERFLOWS[operation]}_with_overflow")(*values)
            self._refuse_if(self.builder.extract_value(pair, 1), _TOO_LARGE)
        elif operation is operator.pow:
            require(_power_is_whole, "a whole number has a negative power; make it a float")
            require(_power_fits, _TOO_LARGE)
        elif operation is operator.lshift:
            require(_shift_fits, _TOO_LARGE)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "mwu_arena_lowering"

    def run_pass(self, state: Any) -> Any:
        self._attributes = state.attributes
        return super().run_pass(state)

    @property
    def lowering_class(self) -> type:
        return type("Lower", (_GuardedLower,), {"attributes": self._attributes})
