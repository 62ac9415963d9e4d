"""Splitting a kernel's rows among threads.

Each row's result depends on no other's, so it is the same however the rows are split. Plain
threads compile faster than `prange`, cost a small flock nothing, and are safe to call from many.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

import numba

GRAIN = 4096  # The fewest ordinary rows that are worth waking a thread for.


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process id, since a forked child inherits no threads."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "orndroids")


def thread_count() -> int:
    """All the cores, unless NUMBA_NUM_THREADS or `numba.set_num_threads` says otherwise."""
    return int(numba.get_num_threads())


@contextmanager
def one_thread() -> Iterator[None]:
    """Within this, the calling thread shares out no work, unless NUMBA_NUM_THREADS is set."""
    before = thread_count()
    if "NUMBA_NUM_THREADS" not in os.environ:
        numba.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(before)


def parallel_for(
    work: Callable[..., Any], rows: int, *arguments: Any, grain: int = GRAIN, chunks: int = 2
) -> list[Any]:
    """The results of `work(start, stop, *arguments)` over all rows, in no particular order.

    The rows are cut into `chunks` for each of up to `thread_count()` threads, which take them as
    they free up. Chunks get smaller, so that the threads end together. Uneven work needs more.
    """
    if rows < 2 * grain or thread_count() == 1:
        return [work(0, rows, *arguments)]
    return _share_out(work, rows, arguments, min(thread_count(), rows // grain), chunks)


def _share_out(
    work: Callable[..., Any], rows: int, arguments: tuple, threads: int, chunks: int
) -> list[Any]:
    """Kept apart, since making its closure's cells would slow every call for a small flock."""
    pieces = threads * chunks
    ends = {rows - rows * left**2 // pieces**2 for left in range(pieces + 1)}
    waiting = iter(list(pairwise(sorted(ends))))  # Threads can share a list's iterator.
    results = []

    def take_chunks() -> None:
        for start, stop in waiting:
            results.append(work(start, stop, *arguments))

    others = [_pool(os.getpid()).submit(take_chunks) for _ in range(threads - 1)]
    try:
        take_chunks()
    finally:
        for other in others:
            if not other.cancel():
                other.result()
    return results
