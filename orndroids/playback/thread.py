"""Running a Player beside the drawing, so that a slow tick or a compile never stops a window."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from orndroids.playback.player import Player

MOST_OWED = 0.1  # Seconds. Time beyond this is dropped rather than caught up.
# Between its kernels a tick waits this long for the GIL, many times. Python's own wait is 5 ms.
SWITCH_INTERVAL = 0.0002


@contextmanager
def sharing_the_gil() -> Iterator[None]:
    """Within the block, a thread that comes back from C soon has its turn."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class PlayerThread:
    """Makes a Player on a thread of its own, and advances it there, one call at a time."""

    player: Player  # from when `idle` is first true

    def __init__(self, make: Callable[[], Player]) -> None:
        self._executor = ThreadPoolExecutor(1, "orndroids-player")
        self._jobs: deque[Future[None]] = deque()
        self._jobs.append(self._executor.submit(lambda: setattr(self, "player", make())))
        self._lock = threading.Lock()
        self._owed: float | None = None  # the seconds of a call that waits for its turn

    def idle(self, timeout: float | None) -> bool:
        """Wait up to `timeout` seconds for all calls to end. Their exceptions are raised here."""
        wait(self._jobs, timeout)
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return not self._jobs

    def advance(self, seconds: float) -> None:
        """Start `player.advance`, and return at once.

        While one is under way, the seconds add up for the next, which follows it with no gap.
        """
        with self._lock:
            if self._owed is None:
                self._jobs.append(self._executor.submit(self._play_owed))
            self._owed = min((self._owed or 0.0) + seconds, MOST_OWED)

    def close(self, timeout: float | None) -> bool:
        """Apply any commands that still wait, and end. False if that outlasts `timeout`."""
        with self._lock:
            self._owed = self._owed and 0.0
        if hasattr(self, "player"):
            self.advance(0)
            self._jobs.append(self._executor.submit(self.player.close))
        self._executor.shutdown(wait=False)
        return not wait(self._jobs, timeout).not_done

    def _play_owed(self) -> None:
        with self._lock:
            seconds, self._owed = self._owed, None
        self.player.advance(seconds or 0.0)
