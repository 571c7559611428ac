"""Makes machine code only of the functions that are run.

Numba optimises every function and translates it to machine code, although a caller takes only its
IR and optimises that again. That was half of the wait. Here a function stays IR until somebody
needs its address, so a kernel is optimised once, with all its helpers in it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite.binding import create_new_module_pass_manager, parse_assembly
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler_lock import global_compiler_lock

_ENVIRONMENT = "_ZN08NumbaEnv"  # starts the name of the global that holds a function's objects
# These are private. A Numba that lacks one compiles in its own way.
_OF_LIBRARY = (
    "_optimize_functions",
    "_optimize_final_module",
    "_finalize_final_module",
    "_ensure_finalized",
    "_get_compiled_object",
)
_OF_CODEGEN = ("_library_class", "_engine", "_data_layout", "_pass_builder")


class _LazyLibrary(JITCodeLibrary):
    """The code of one function, and of all that it calls."""

    _is_deferred = False
    _needs_address = False

    def add_ir_module(self, module: Any) -> None:
        text = cgutils.normalize_ir_text(str(module))
        # Python's objects and mutually recursive functions are found by address, and not linked.
        has_objects = text.count(_ENVIRONMENT) > 1  # once is its declaration
        self._needs_address |= has_objects or RuntimeLinker.PREFIX in text
        parsed = parse_assembly(text)
        parsed.verify()
        self.add_llvm_module(parsed)

    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the IR, which each caller copies."""
        module.data_layout = self._codegen._data_layout
        passes = create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        self._is_deferred = True

    def _finalize_final_module(self) -> None:
        if not self._is_deferred:  # it comes from the disk cache
            super()._finalize_final_module()
            return
        self._finalized = True
        if self._needs_address:
            self._translate()

    @global_compiler_lock
    def _translate(self) -> None:
        self._ensure_finalized()
        if self._is_deferred:
            self._is_deferred, self._shared_module = False, None
            super()._optimize_final_module()
            super()._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> Any:
        self._ensure_finalized()
        if any(it.name == name for it in self.get_defined_functions()):
            self._translate()
        return super().get_pointer_to_function(name)

    @property
    def has_dynamic_globals(self) -> Any:
        self._translate()
        return super().has_dynamic_globals

    def _get_compiled_object(self) -> Any:
        self._translate()
        return super()._get_compiled_object()


@contextmanager
def linking_lazily(codegen: Any) -> Iterator[None]:
    """For all that is compiled meanwhile, Numba's own functions too. Hold the compiler's lock."""

    def set_env(name: str, environment: Any) -> None:
        if codegen._engine.is_symbol_defined(name):
            type(codegen).set_env(codegen, name, environment)

    is_known = all(hasattr(JITCodeLibrary, it) for it in _OF_LIBRARY) and all(
        hasattr(codegen, it) for it in _OF_CODEGEN
    )
    if "_library_class" in vars(codegen) or not is_known:
        yield
        return
    codegen._library_class, codegen.set_env = _LazyLibrary, set_env
    try:
        yield
    finally:
        del codegen._library_class, codegen.set_env
