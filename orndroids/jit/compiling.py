"""Compiling kernels on first use, with a disk cache.

Some of numba's undocumented parts make launches and kernels faster. Each is optional: if a numba
lacks or changes one, it is left out, and that costs only speed.
"""

import logging
import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np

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
def _toolkit_digest() -> str:
    """Of the files that decide how any kernel is compiled."""
    files = Path(__file__), Path(__file__).with_name("simd.py")
    return blake2b(b"".join(path.read_bytes() for path in files)).hexdigest()


@cache
def _code_digest(function: Any) -> str:
    """Of all that is compiled into a function: its code, its constants and what it calls.

    Comments, docstrings and line numbers do not count, so editing those compiles nothing again.
    """
    scope, facts = function.__globals__, [repr(function.__defaults__)]
    codes = [function.__code__]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        constants = [each for each in code.co_consts if not isinstance(each, CodeType)]
        constants = [None if each is function.__doc__ else each for each in constants]
        facts.append(repr((code.co_code, code.co_names, constants)))
        values = [scope.get(name) for name in code.co_names]
        modules = [each for each in values if isinstance(each, ModuleType)]
        values += [vars(module).get(name) for module in modules for name in code.co_names]
        for value in values:
            if hasattr(value, "py_func") and value.py_func is not function:
                facts.append(_code_digest(value.py_func))
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                facts.append(repr(value))
    # A named tuple's fields are compiled as places in it.
    classes = (value for value in scope.values() if isinstance(value, type))
    facts += sorted(repr(kind._fields) for kind in classes if hasattr(kind, "_fields"))
    return blake2b("".join(facts).encode()).hexdigest()


@cache
def _cache_class() -> type:
    from numba.core.caching import FunctionCache, IndexDataCacheFile

    class KernelCache(FunctionCache):
        """Goes stale when anything that the kernel is made of changes. Any failure is a miss."""

        standalone = True  # Whether entries are those that need nothing of numba's runtime.

        def _index_key(self, signature: Any, codegen: Any) -> Any:
            # numba would stamp the index with the kernel's own file alone, and name it by its line.
            function = self._py_func
            name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
            stamp = _code_digest(function), _toolkit_digest()
            self._cache_file = IndexDataCacheFile(self._cache_path, name, stamp)
            return super()._index_key(signature, codegen), self.standalone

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
