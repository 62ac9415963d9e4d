"""Slow work off the main thread, so that the window answers while a tick or a compile runs.

Only one thread ever works at a time: the caller waits for each job, and merely keeps the window
alive meanwhile. Nothing else about the viewer is concurrent.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")
HEARTBEAT = 0.1  # seconds


class Abandoned(Exception):
    """The user closed the window during a job."""


class Worker:
    """Runs one job at a time. `meanwhile` gets the seconds waited, and may raise Abandoned."""

    def __init__(self, meanwhile: Callable[[float], None]) -> None:
        self._meanwhile = meanwhile
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._latest: Future[Any] | None = None
        self._thread = threading.Thread(target=self._serve, name="orndroids", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether an abandoned job is still running."""
        return self._latest is not None and not self._latest.done()

    def run(self, job: Callable[[], Result]) -> Result:
        """The job's result, or its exception."""
        started = time.perf_counter()
        future: Future[Result] = Future()
        self._latest = future
        self._jobs.put((job, future))
        while not wait([future], HEARTBEAT).done:
            self._meanwhile(time.perf_counter() - started)
        return future.result()

    def finish(self) -> None:
        """Wait for any job to end, and end the thread."""
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while order := self._jobs.get():
            job, future = order
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
