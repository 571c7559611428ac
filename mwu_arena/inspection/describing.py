"""A value and the user's code behind it, as bytes that tell whether either has changed."""

import inspect
import pickle
import sys
from collections.abc import Callable
from hashlib import sha256
from io import BytesIO
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..compiled.bytecode import names_in
from .generators import library_of
from .source_files import is_users_code

_Hook = Callable[[Any], None]


class _Describer(pickle.Pickler):
    """Pickles an object for hashing, with the user's functions and classes written out."""

    def __init__(self, stream: BytesIO, with_streams: bool, before_naming: _Hook | None) -> None:
        super().__init__(stream, protocol=4)
        self.with_streams, self.before_naming = with_streams, before_naming
        self.codes: list[CodeType] = []

    def reducer_override(self, value: Any) -> Any:
        value = getattr(value, "py_func", value) if callable(value) else value
        if isinstance(value, CodeType):
            self.codes.append(value)
            constants = [
                sorted(it, key=repr) if type(it) is frozenset else it for it in value.co_consts
            ]
            return tuple, (), (value.co_code, value.co_names, constants)
        if not self.with_streams and (library := library_of(value)):  # each match seeds it
            return str, (library,)
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            # Its own pickle holds a memory address.
            entries = value.detach().cpu().to_dense().flatten().contiguous()
            raw = entries.view(sys.modules["torch"].uint8).numpy()
            return str, (f"{value.dtype} {value.shape} {sha256(raw.data).hexdigest()}",)
        if isinstance(value, ModuleType):
            return str, (value.__name__,)
        if isinstance(value, property):
            return tuple, (), [value.fget]
        if isinstance(value, staticmethod | classmethod):
            return tuple, (), [value.__func__]
        if not isinstance(value, FunctionType | type):
            return NotImplemented
        if not is_users_code(value):
            if self.before_naming:
                self.before_naming(value)
            local = "<" in value.__qualname__
            return (str, (value.__qualname__,)) if local else NotImplemented
        if isinstance(value, type):
            own = {k: v for k, v in vars(value).items() if k[:2] != "__" or inspect.isfunction(v)}
            own.pop("_abc_impl", None)
            return tuple, (), (value.__bases__, own)
        used = [value.__globals__.get(name) for name in names_in(value.__code__)]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return tuple, (), (value.__code__, value.__defaults__, value.__kwdefaults__, used, cells)


def described(
    value: Any, with_streams: bool = False, before_naming: _Hook | None = None
) -> tuple[bytes, list[CodeType]]:
    """Bytes that change with a value and with the user's code that it reaches; and that code.

    `with_streams` adds the state of each global generator that the code names. A library's class or
    function is only named, after `before_naming` has been called with it.
    """
    describer = _Describer(stream := BytesIO(), with_streams, before_naming)
    describer.dump(value)
    return stream.getvalue(), describer.codes
