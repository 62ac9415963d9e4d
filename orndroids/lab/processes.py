"""Worker processes that start without running the user's script again.

A worker imports this before numba, so it imports nothing of ours.
"""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType


class _Process(SpawnProcess):
    def start(self) -> None:
        """Hide the main module, which a child would run, main guard or not."""
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main


class _Context(SpawnContext):
    """Spawned, since a forked child dies if its parent has run a threaded kernel."""

    Process = _Process


def new_process() -> Executor:
    """One process, which starts when it is first given work."""
    return ProcessPoolExecutor(1, _Context(), _init_process)


def _init_process() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("NUMBA_NUM_THREADS", "1")  # The other cores have runs of their own.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
