"""Numba's compiler, less the work that a kernel does not need."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.typed_passes import IRLegalization, NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

from .linking import linking_lazily

# They free arrays, fuse expressions of arrays, and inline closures and comprehensions.
_NOT_FOR_KERNELS = (IRLegalization, NopythonRewrites, InlineClosureLikes)


class Pipeline(CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        with linking_lazily(self.state.targetctx.codegen()), _no_collections():
            return super().compile_extra(function)

    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        function = self.state.func_id
        has_closures = any(isinstance(it, CodeType) for it in function.code.co_consts)
        if not (self.state.flags.nrt or function.is_generator or has_closures):
            manager.passes = [it for it in manager.passes if it[0] not in _NOT_FOR_KERNELS]
            manager.finalize()
        return [manager]


@contextmanager
def _no_collections() -> Iterator[None]:
    """The compiler makes millions of objects, which the garbage collector would keep rescanning."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
