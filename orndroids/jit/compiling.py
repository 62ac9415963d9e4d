"""The decorators that compile our functions with numba, on first use.

Some undocumented options and parts of numba make compiling, launching and kernels faster. Each is
tried before use: if a numba lacks or changes one, it is left out, which costs only speed.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import Any

import numba
import numpy as np

from orndroids.jit import workers
from orndroids.jit.cache import kernel_cache
from orndroids.jit.shortcuts import SHORTCUTS

_Options = dict[str, bool]

# Kernels allocate nothing, so they go without reference counts (_nrt), which are atomic and slow.
_KERNEL_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_INLINE_OPTIONS = _KERNEL_OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
_SUBROUTINE_OPTIONS = _INLINE_OPTIONS | {"forceinline": False}

# The options that each of our functions is given when it is compiled, if they work.
_optional: dict[Any, _Options] = {}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls, and cache it on disk.

    It releases the GIL, so that threads can share its rows.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    _optional[compiled] = _KERNEL_OPTIONS
    with suppress(Exception):  # Also raised when no folder is writable.
        compiled._cache = kernel_cache(function, _needs_no_runtime)
        compiled.compile = partial(workers.load_or_compile, compiled)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper, which only compiled code may call. It is copied into each caller."""
    compiled = numba.njit(error_model="numpy")(function)
    _optional[compiled] = _INLINE_OPTIONS
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a helper that is too large to be copied into each caller."""
    compiled = inline(function)
    _optional[compiled] = _SUBROUTINE_OPTIONS
    return compiled


def kernels() -> list[Any]:
    """The kernels of all the modules that have been imported."""
    return [compiled for compiled, options in _optional.items() if options is _KERNEL_OPTIONS]


@cache
def _working() -> list[Any]:
    """The names of the options, and the shortcuts, that work with this numba."""
    with suppress(Exception):
        from numba.core.registry import cpu_target

        # numba sets itself up only once, so a shortcut that failed during that would ruin it.
        cpu_target.target_context.refresh()
        cpu_target.typing_context.refresh()
    candidates = [*_INLINE_OPTIONS, *SHORTCUTS]
    if _trial_passes(candidates):
        return candidates
    working: list[Any] = []
    for candidate in candidates:
        if _trial_passes([*working, candidate]):
            working.append(candidate)
    return working


def _trial_passes(chosen: list[Any]) -> bool:
    """Whether a small kernel compiles with some options and shortcuts, and gives the answer."""
    try:
        with ExitStack() as stack:
            _enter_shortcuts(stack, chosen)
            second = numba.njit(**_only(chosen, _INLINE_OPTIONS))(lambda row: row[1])
            trial = numba.njit(**_only(chosen, _KERNEL_OPTIONS))(lambda rows: second(rows[1]))
            return bool(trial(np.eye(2)) == 1)
    except Exception:
        return False


def _only(chosen: list[Any], options: _Options) -> _Options:
    return {name: value for name, value in options.items() if name in chosen}


def _enter_shortcuts(stack: ExitStack, chosen: Iterable[Any]) -> None:
    for shortcut in SHORTCUTS:
        if shortcut in chosen:
            stack.enter_context(shortcut())


def _needs_no_runtime() -> bool:
    """Whether kernels are compiled without reference counts."""
    return _is_listening and "_nrt" in _working()


def _listen() -> bool:
    """Apply the options and shortcuts only when compiling begins, since trying them takes time."""
    with suppress(Exception):
        from numba.core import event

        class CompileListener(event.Listener):
            def __init__(self) -> None:
                self._under_way: list[ExitStack] = []  # A helper is compiled within its caller.

            def on_start(self, start: Any) -> None:
                stack = ExitStack()
                self._under_way.append(stack)
                with suppress(Exception):
                    compiled = start.data["dispatcher"]
                    options = _optional[compiled]
                    compiled.targetoptions |= _only(_working(), options)
                    if options is _KERNEL_OPTIONS:
                        stack.enter_context(workers.announced())
                        _enter_shortcuts(stack, _working())

            def on_end(self, end: Any) -> None:
                if self._under_way:
                    self._under_way.pop().close()

        event.register("numba:compile", CompileListener())
        return True
    return False


_is_listening = _listen()
