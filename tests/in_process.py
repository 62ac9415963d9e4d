"""Running code in the test's own process, with what a new process would have had to itself.

Starting Python and loading the kernels takes seconds, which is longer than most commands do.
"""

import ctypes
import gc
import logging
import os
import signal
import sys
import tempfile
import warnings
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

import numpy as np

from orndroids import cli
from orndroids.base.registry import Registered

# Python, numba, Mesa, MPI and the window system read these only once in a process.
READ_ONCE = ("PYTHON", "LC_", "LANG", "NUMBA_", "MESA_", "GALLIUM_", "LIBGL_", "force_gl_")
READ_ONCE += ("OMPI_", "PMI_", "DISPLAY", "WAYLAND_")


def without_display():
    """The environment, less the variables that name a display."""
    return {name: value for name, value in os.environ.items() if "DISPLAY" not in name}


def run_command(arguments, folder, env=None):
    """`orndroids ARGUMENTS`, with the result that `subprocess.run` would give."""
    too_late = [name for name in env or {} if name.startswith(READ_ONCE)]
    assert not too_late, f"{too_late} would have no effect here: use the `process` fixture"
    words = ["orndroids", *map(str, arguments)]
    return run_function(cli.main, words, folder, env)


def run_function(main, words, folder, env=None):
    """Call a program's main function, with `words` as its `sys.argv`."""
    done = CompletedProcess(words, 0)
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.enter_context(patch.dict(os.environ, without_display() | (env or {}), clear=True))
        stack.enter_context(patch.object(sys, "argv", words))
        stack.enter_context(np.errstate(all="warn", under="ignore"))
        stack.enter_context(_captured(done, "stdout", 1, redirect_stdout))
        stack.enter_context(_captured(done, "stderr", 2, redirect_stderr))
        stack.enter_context(_printed_warnings())
        stack.enter_context(_own_logger())
        stack.enter_context(_own_signal_handlers())
        stack.enter_context(_own_collector())
        stack.enter_context(_own_plugins())
        stack.enter_context(_own_opengl_context())
        try:
            main()
        except SystemExit as stop:
            done.returncode = stop.code or 0
    return done


@contextmanager
def _captured(done, name, descriptor, redirect):
    """Keep what goes to a standard stream, from Python, from C and from child processes."""
    with tempfile.TemporaryFile() as kept:
        original = os.dup(descriptor)
        os.dup2(kept.fileno(), descriptor)
        try:
            with (
                open(descriptor, "w", encoding="utf-8", buffering=1, closefd=False) as stream,
                redirect(stream),
            ):
                yield
        finally:
            os.dup2(original, descriptor)
            os.close(original)
            kept.seek(0)
            setattr(done, name, kept.read().decode("utf-8").replace("\r\n", "\n"))


@contextmanager
def _printed_warnings():
    """Print the warnings that a user would see. Otherwise pytest would keep them."""

    def show(message, category, filename, line, *_):
        sys.stderr.write(warnings.formatwarning(message, category, filename, line))

    with warnings.catch_warnings(action="default"):
        for hidden in DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning:
            warnings.simplefilter("ignore", hidden)
        warnings.showwarning = show
        yield


@contextmanager
def _own_logger():
    logger = logging.getLogger("orndroids")
    level = logger.level
    with patch.object(logger, "handlers", []), patch.object(logger, "filters", []):
        try:
            yield
        finally:
            logger.setLevel(level)


@contextmanager
def _own_signal_handlers():
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)


@contextmanager
def _own_collector():
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        gc.unfreeze()
        gc.set_threshold(*thresholds)


@contextmanager
def _own_plugins():
    """Begin with only the built-in kinds, and forget the plugins and whatever they imported."""
    import orndroids.scene  # noqa: F401 (It defines every family of kinds.)

    path = list(sys.path)
    earlier = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_plugin(name)}
    with ExitStack() as stack:
        for family in Registered.__subclasses__():
            built_in = {name: kind for name, kind in family.kinds.items() if kind.is_built_in()}
            stack.enter_context(patch.dict(family.kinds, built_in, clear=True))
        _clear_caches()
        try:
            yield
        finally:
            added = [Path(folder) for folder in sys.path if folder not in path]
            for name, module in list(sys.modules.items()):
                if _is_plugin(name) or _lies_in(module, added):
                    del sys.modules[name]
            for folder in added:
                sys.path_importer_cache.pop(str(folder), None)
            sys.modules.update(earlier)
            sys.path[:] = path
            _clear_caches()


def _is_plugin(name):
    return name.startswith("orndroids_plugin_")


def _lies_in(module, folders):
    file = getattr(module, "__dict__", {}).get("__file__")
    return bool(file) and any(Path(file).is_relative_to(folder) for folder in folders)


def _clear_caches():
    """Forget the files that were read, and the notices that are given once. Kernels are kept."""
    for name, module in list(sys.modules.items()):
        if name.startswith("orndroids.") and ".kernels" not in name:
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear") and value.__module__ == name:
                    value.cache_clear()


@contextmanager
def _own_opengl_context():
    """A command leaves no context current, though the test may have been drawing in one."""
    egl = current = None
    if "moderngl" in sys.modules:
        with suppress(OSError):
            egl = ctypes.CDLL("libEGL.so.1")
    if egl:
        egl.eglGetCurrentDisplay.restype = egl.eglGetCurrentContext.restype = ctypes.c_void_p
        egl.eglMakeCurrent.argtypes = [ctypes.c_void_p] * 4
        display, current = egl.eglGetCurrentDisplay(), egl.eglGetCurrentContext()
    try:
        yield
    finally:
        if current:
            egl.eglMakeCurrent(display, None, None, current)
