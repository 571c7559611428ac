"""Follows the names in a function's bytecode to all the code and constants that it reaches."""

import dis
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

# Intrinsics have no bytecode to follow, so the files that define them count as a whole.
_INTRINSICS = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_LIBRARIES = ("builtins", "math", "numpy", "mwu_arena")  # they read no field behind our back


def is_built_in(code: Any) -> bool:
    """Whether a function or class is this package's own."""
    return str(code.__module__).startswith("mwu_arena.")


def package_of(code: Any) -> str:
    """Of a module, function or class."""
    return str(code.__name__ if inspect.ismodule(code) else code.__module__).partition(".")[0]


def is_users(code: Any) -> bool:
    """Whether a module, function or class is from none of the libraries that we know."""
    known = (*sys.stdlib_module_names, *_LIBRARIES, "numba", "scipy", "torch", "jax")
    return package_of(code) not in known


def is_installed(file: str) -> bool:
    """Whether a file came with a package, rather than being one that the user edits."""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def fingerprint(function: Callable[..., Any], *extras: object) -> str:
    """A digest of a function and of all the code and constants that it reaches.

    Numba's cache notices edits to the function's own file only, but names its files after the
    function: with this digest in the name, an edit anywhere is a miss.
    """
    digest = hashlib.sha256(_INTRINSICS + repr(extras).encode())
    for part in _parts(function, set()):
        digest.update(part)
    return digest.hexdigest()[:16]


def names_in(code: CodeType) -> list[str]:
    """The global and attribute names that some code mentions."""
    inner = (names_in(const) for const in code.co_consts if isinstance(const, CodeType))
    return sorted(set(code.co_names).union(*inner))


def _parts(value: Any, seen: set[int]) -> Iterator[bytes]:
    value = getattr(value, "py_func", value)
    if isinstance(value, CodeType):
        yield value.co_code + repr(value.co_names).encode()
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, int | float | complex | str | np.generic | None):
        yield repr(value).encode()
    elif hasattr(value, "__code__") and id(value) not in seen:
        seen.add(id(value))
        yield from _parts([value.__code__, value.__defaults__, _compiled_into(value)], seen)


def named_by(function: Any) -> list[Any]:
    """What a function's names refer to, among its globals, its closure and their modules."""
    names = names_in(function.__code__)
    reached = [function.__globals__.get(name) for name in names]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [item for item in reached if isinstance(item, ModuleType)]
    for module in modules:
        found = [vars(module).get(name) for name in names]
        modules += [it for it in found if isinstance(it, ModuleType) and it not in modules]
        reached += found
    return reached


def _compiled_into(function: Any) -> list[Any]:
    """The constants and the compiled functions that a function refers to."""
    return [it for it in named_by(function) if not callable(it) or _is_followed(it)]


def _is_followed(function: Any) -> bool:
    return hasattr(function, "py_func") or hasattr(function, "jitable")


def functions_reached(function: Callable[..., Any]) -> list[Any]:
    """A function, and the compiled functions that it calls, directly or not."""
    functions = [function]
    for caller in functions:
        called = (getattr(it, "py_func", it) for it in _compiled_into(caller) if callable(it))
        functions += [it for it in called if it not in functions]
    return functions


def values_reached(function: Callable[..., Any]) -> list[Any]:
    """All that `functions_reached` refer to."""
    return [value for it in functions_reached(function) for value in named_by(it)]


@cache
def names_reached(function: Callable[..., Any]) -> frozenset[str]:
    """The global and attribute names in `functions_reached`."""
    return frozenset(name for it in functions_reached(function) for name in names_in(it.__code__))


def names_all_it_reads(kernel: Callable[..., Any]) -> bool:
    """Whether `names_reached` is complete. A Numba overload, say, may run other code."""
    others = (it for it in values_reached(kernel) if callable(it) and not _is_followed(it))
    homes = {str(getattr(it, "__module__", "numpy")).partition(".")[0] for it in others}
    return homes.issubset(_LIBRARIES) and "getattr" not in names_reached(kernel)


def users_code(start: Any, skipped: tuple[str, ...] = ()) -> list[Any]:
    """A value, and all that the user's classes and functions among it refer to, at any remove.

    It follows names alone. `inspection.reach` also looks inside objects, as a hunt for coins must.
    """
    reached = [start]
    for value in reached:
        if inspect.isclass(value) and is_users(value):
            inner = [*value.__bases__, *(it for k, it in vars(value).items() if k not in skipped)]
        elif inspect.isfunction(value) and is_users(value):
            inner = named_by(value)
        else:
            inner = [getattr(value, name, None) for name in ("fget", "__func__")]
        reached += [it for it in inner if not any(it is seen for seen in reached)]
    return reached


def users_functions(values: Iterable[Any]) -> list[Any]:
    return [it for it in values if inspect.isfunction(it) and is_users(it)]


def mentions(values: Iterable[Any], names: set[str]) -> bool:
    """Whether one of the user's functions among some values uses one of these names."""
    return any(names.intersection(names_in(it.__code__)) for it in users_functions(values))


def stores(values: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Each attribute that the user's functions at or behind these values assign, and the place."""
    reached = (it for value in values for it in users_code(value))
    for code in (it.__code__ for it in users_functions(reached)):
        for step in (it for it in dis.get_instructions(code) if it.opname == "STORE_ATTR"):
            yield (
                step.argval,
                f"{code.co_filename}, line {step.positions and step.positions.lineno}",
            )
