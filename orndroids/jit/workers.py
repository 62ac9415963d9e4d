"""Compiling on several cores, with worker processes that fill the disk cache.

numba compiles one function at a time in a process. So when a kernel is missing, workers run the
same job as this process with every kernel skipped, which shows them the kernels and argument types
that it needs. They compile those from the last to the first, while this process goes on from the
first. A lock file for each entry keeps any two processes from compiling the same one.

Workers only save time: whatever they fail to compile, this process does. Each is a new interpreter,
which runs none of the user's code and ends when this process does, however that ends.
"""

import atexit
import gc
import json
import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

_MOST_WORKERS = 3  # The largest kernel takes a third of the time, so more would gain nothing.
_LONGEST_WAIT = 30.0  # Seconds to wait for another process to compile a kernel.
_NICENESS = 10  # At the lowest priority, drawing in software would leave a worker no time at all.

KernelCall = tuple[Any, tuple]  # A kernel, and the numba types of its arguments.
Argument = Callable[[], Any]  # Makes the argument of a job, of values that JSON can hold.


class _Process:
    """What this process is doing about compiling."""

    role: Literal["main", "worker", "background"] = "main"
    expected: tuple[str, Argument] | None = None
    skipped: list[KernelCall] | None = None  # Within `dry_run`, the calls so far.
    compiled_at = -math.inf  # When it last compiled a kernel, or waited for one.


# In the main process.


def expect(job: str, argument: Argument) -> None:
    """Have workers start on a job if a kernel turns out to be missing from the cache.

    A job is a function of one argument, named as "module:function". It replaces any earlier one.
    """
    _Process.expected = job, argument


def has_compiled() -> bool:
    """Whether this process has needed any kernel that was not in the cache."""
    return _Process.compiled_at > -math.inf


def start(job: str, argument: Argument) -> bool:
    """Start a job on the spare cores. False if workers for this cache are running already."""
    import numba

    spare_cores = numba.config.NUMBA_NUM_THREADS - 1
    return _start(job, argument, "worker", min(spare_cores, _MOST_WORKERS))


def start_in_background(job: str, argument: Argument) -> bool:
    """Start a job in one worker of low priority, unless this cache has such a worker already."""
    return _start(job, argument, "background", 1)


def load_or_compile(kernel: Any, signature: tuple) -> Any:
    """Stands in for a kernel's `compile`, which numba calls for each new set of argument types."""
    if _Process.skipped is not None:
        return _skip(kernel, signature, _Process.skipped)
    with ExitStack() as stack:
        with suppress(Exception):
            # Nobody should have to wait for a process of low priority, so that takes no locks.
            if _Process.role == "main" and _is_missing(kernel, signature):
                stack.enter_context(announced())
                if _Process.expected and start(*_Process.expected):
                    _Process.expected = None
                stack.enter_context(_claimed(kernel, signature, _LONGEST_WAIT))
        return type(kernel).compile(kernel, signature)


@contextmanager
def announced() -> Iterator[None]:
    """Tell the user that kernels are being compiled, once for all that follow one another."""
    if time.monotonic() - _Process.compiled_at > 2:
        logging.getLogger("orndroids").info(
            "Compiling what this scene needs. It is kept for next time."
        )
    _Process.compiled_at = math.inf
    try:
        yield
    finally:
        _Process.compiled_at = time.monotonic()


def _is_missing(kernel: Any, signature: tuple) -> bool:
    if signature in kernel.overloads:
        return False
    return not kernel._cache.has(signature, kernel.targetctx.codegen())


@contextmanager
def _claimed(kernel: Any, signature: tuple, timeout: float) -> Iterator[None]:
    """Hold the lock on a cache entry. The system frees it if this process is killed."""
    from filelock import FileLock
    from numba.core.compiler_lock import global_compiler_lock

    entry = kernel._cache.entry(signature, kernel.targetctx.codegen())
    # numba's lock comes first, as it does when one kernel calls another, or threads could deadlock.
    with global_compiler_lock, FileLock(f"{entry}.lock").acquire(timeout, poll_interval=0.02):
        yield


def _start(job: str, argument: Argument, role: str, count: int) -> bool:
    from filelock import FileLock

    from orndroids.jit.cache import shared_folder

    folder = shared_folder()
    # In a program that embeds Python, the executable is that program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    if _Process.role != "main" or folder is None or count < 1 or not is_python:
        return False
    # One set of workers serves all the processes of a sweep or an MPI job.
    lock = FileLock(folder / f"{role}.lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except OSError:
        return False
    workers = []
    with suppress(Exception):
        order = json.dumps([role, job, argument()]).encode() + b"\n"
        for _ in range(count):
            workers.append(_spawn(low_priority=role == "background"))
    if not workers:
        lock.release()
        return False
    threading.Thread(target=_supervise, args=(workers, order, lock), daemon=True).start()
    return True


def _spawn(low_priority: bool) -> subprocess.Popen:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
        if low_priority:
            flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS
    # It finds the modules that this process found, and -P keeps it from looking anywhere else.
    path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)  # noqa: PTH100
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as workers; workers.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
        creationflags=flags,
    )
    atexit.register(worker.kill)
    return worker


def _supervise(workers: list[subprocess.Popen], order: bytes, lock: Any) -> None:
    """Send each worker its order, and keep its input open until it ends."""
    with ExitStack() as stack:
        stack.callback(lock.release)
        for worker in workers:
            assert worker.stdin is not None
            stack.callback(atexit.unregister, worker.kill)
            stack.callback(worker.stdin.close)
            stack.callback(worker.wait)
            with suppress(OSError):
                worker.stdin.write(order)


# In a worker.


def serve() -> None:
    """A worker's whole life: read one job from standard input, and do it."""
    # On Windows, loading a library can hang while another thread is reading standard input.
    orders = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _Process.role, job, argument = json.loads(orders.readline())
    if _Process.role == "background" and sys.platform != "win32":
        os.nice(_NICENESS)

    def end_with_parent() -> None:
        orders.read()
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(400_000)  # Imports make many objects that last.
    try:
        resolve_name(job)(argument)
    finally:
        os._exit(0)


def compile_for(work: Callable[[], object]) -> None:
    """Compile the kernels that `work` calls, from the last, but none that another process has."""
    for kernel, signature in reversed(dry_run(work)):
        with suppress(Exception), _claimed(kernel, signature, timeout=0):
            if _is_missing(kernel, signature):
                type(kernel).compile(kernel, signature)


def dry_run(work: Callable[[], object]) -> list[KernelCall]:
    """The kernels that `work` calls before it ends or fails, found without running any.

    It is only for a process that has loaded none yet: those would run, on data that is not valid.
    """
    import numpy as np

    from orndroids.jit.shortcuts import replaced

    calls: list[KernelCall] = []
    with (
        replaced(_Process, "skipped", calls),
        replaced(np, "empty", np.zeros),  # What the kernels would have filled in.
        replaced(np, "empty_like", np.zeros_like),
        np.errstate(all="ignore"),
        suppress(Exception),
    ):
        work()
    return calls


def _skip(kernel: Any, signature: tuple, calls: list[KernelCall]) -> Callable[..., Any]:
    """Note a call, and return a stand-in for the kernel, which gives 1 if it gives anything."""
    if (kernel, signature) not in calls:
        calls.append((kernel, signature))
    returned = kernel.py_func.__annotations__.get("return")
    return lambda *arguments: returned(1) if returned in (bool, int, float) else None
