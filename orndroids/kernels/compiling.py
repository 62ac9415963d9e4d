"""Compiling kernels on first use, through a disk cache that can never stop a launch."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache

from orndroids.core import rng

# Kernels allocate nothing, so they go without reference counts, which are atomic and slow.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _sources_digest() -> str:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(rng.__file__)]
    return blake2b(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _NoCache(NullCache):
    """Stands in where nowhere is writable. It only says when compiling begins."""

    last_compiled = -math.inf  # Shared, so that kernels compiled in a row are announced once.

    def load_overload(self, signature: Any, context: Any) -> None:
        if time.monotonic() - _NoCache.last_compiled > 2:
            logging.getLogger("orndroids").info("Compiling for this processor. This happens once.")

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _NoCache.last_compiled = time.monotonic()


class _ForgivingCache(FunctionCache):
    """Goes stale when any kernel's file changes, and takes a damaged entry for a missing one."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return (*super()._index_key(signature, codegen), _sources_digest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method first loads numba's whole library, which these kernels never call.
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
        return _NoCache().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _NoCache().save_overload(signature, compiled)
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """A loop that Python calls. It releases the GIL, so that threads can share its rows."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _ForgivingCache(function)
    except (RuntimeError, OSError):
        compiled._cache = _NoCache()
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """A piece of a kernel, which only other compiled code can call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
