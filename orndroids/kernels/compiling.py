"""Compiling kernels on first use, with a disk cache.

Some of numba's undocumented parts make launches and kernels faster. Each is optional: if a numba
lacks or changes one, it is left out, and that costs only speed.
"""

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
import numpy as np

from orndroids.core import rng

Options = dict[str, bool]

# Kernels allocate nothing, so they go without reference counts (_nrt), which are atomic and slow.
_KERNEL_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_INLINE_OPTIONS = _KERNEL_OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_optional: dict[Any, Options] = {}  # For each of our functions, until it is first compiled.


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls. It releases the GIL, so that threads can share its rows."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    _optional[compiled] = _KERNEL_OPTIONS
    with suppress(Exception):  # Also raised when no folder is writable.
        compiled._cache = _cache_class()(function)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which only other compiled code may call."""
    compiled = numba.njit(error_model="numpy")(function)
    _optional[compiled] = _INLINE_OPTIONS
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """The same for a large part, which would be slow to compile if it were copied into each use."""
    compiled = inline(function)
    _optional[compiled] = _INLINE_OPTIONS | {"forceinline": False}
    return compiled


@cache
def _works(option: str) -> bool:
    """Whether a small kernel compiles with an option, and gives the right answer."""

    def trial(function: Callable[..., Any], options: Options) -> Any:
        return numba.njit(**{k: v for k, v in options.items() if k == option})(function)

    try:
        second = trial(lambda row: row[1], _INLINE_OPTIONS)
        return bool(trial(lambda rows: second(rows[1]), _KERNEL_OPTIONS)(np.eye(2)) == 1)
    except Exception:
        return False


@cache
def _sources_digest() -> str:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(rng.__file__)]
    return blake2b(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def _cache_class() -> type:
    from numba.core.caching import FunctionCache

    class KernelCache(FunctionCache):
        """Goes stale when any kernel's file changes, and treats any failure as a miss."""

        standalone = True  # Whether entries are those that need nothing of numba's runtime.

        def _index_key(self, *arguments: Any) -> Any:
            return super()._index_key(*arguments), _sources_digest(), self.standalone

        def load_overload(self, *arguments: Any, **named: Any) -> Any:
            self.standalone = True
            with suppress(Exception):  # The public method first loads that runtime, which is slow.
                if (loaded := self._load_overload(*arguments, **named)) is not None:
                    return loaded
            try:
                self.standalone = bool(_listening and _works("_nrt"))
                return super().load_overload(*arguments, **named)
            except Exception:  # Unpickling damaged bytes can raise anything.
                with suppress(Exception):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any, **named: Any) -> None:
            with suppress(Exception):
                super().save_overload(*arguments, **named)

    return KernelCache


def _listen() -> bool:
    """Add the options only when compiling begins, since trying them takes time."""
    with suppress(Exception):
        from numba.core import event

        class CompileListener(event.Listener):
            last_end = -math.inf  # Kernels that are compiled in a row are announced once.

            def on_start(self, start: Any) -> None:
                with suppress(Exception):
                    options = _optional[compiled := start.data["dispatcher"]]
                    if options is _KERNEL_OPTIONS and time.monotonic() - self.last_end > 2:
                        notice = "Compiling for this processor. This happens once."
                        logging.getLogger("orndroids").info(notice)
                    compiled.targetoptions |= {k: v for k, v in options.items() if _works(k)}

            def on_end(self, end: Any) -> None:
                with suppress(Exception):
                    if end.data["dispatcher"] in _optional:
                        self.last_end = time.monotonic()

        event.register("numba:compile", CompileListener())
        return True
    return False


_listening = _listen()
