"""Numba's disk cache, made harmless: code that cannot be stored or read back is just compiled."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Cache(FunctionCache):
    self_contained = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if self.self_contained and hasattr(self, "_load_overload"):
                # The public method first imports all that compiling needs, which takes 0.2 s.
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def lacks(self, signature: Any, context: Any) -> bool:
        try:
            key = self._index_key(signature, context.codegen())
            return key not in self._cache_file._load_index()
        except Exception:  # loading repairs a damaged index
            return False

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that cannot be replaced
            super().save_overload(signature, result)


def cached(dispatcher: Any, self_contained: bool = False) -> Any:
    """Cache a function on disk. A `self_contained` one calls only libm and Numba's runtime."""
    with suppress(RuntimeError, OSError):  # no folder is writable
        if hasattr(dispatcher, "_cache"):
            dispatcher._cache = _Cache(dispatcher.py_func)
            dispatcher._cache.self_contained = self_contained
        else:
            dispatcher.enable_caching()
    return dispatcher


def lacks(dispatcher: Any, signature: Any) -> bool:
    """Whether a function has a disk cache, and this code is known not to be in it."""
    cache = getattr(dispatcher, "_cache", None)
    if not isinstance(cache, _Cache) or dispatcher.overloads:
        return False
    return cache.lacks(signature, dispatcher.targetctx)
