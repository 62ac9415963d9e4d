"""Running a Player beside the drawing, so that a slow tick or a compile never stops a window."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from orndroids.playback.player import Player


class PlayerThread:
    """Makes a Player on a thread of its own, and advances it there, one call at a time."""

    player: Player  # from when `idle` is first true

    def __init__(self, make: Callable[[], Player]) -> None:
        self._executor = ThreadPoolExecutor(1, "orndroids-player")
        self._job: Any = self._executor.submit(lambda: setattr(self, "player", make()))

    def idle(self, timeout: float | None) -> bool:
        """Wait up to `timeout` seconds for the last call to end. Its exception is raised here."""
        if done := bool(wait([self._job], timeout).done):
            self._job.result()
        return done

    def advance(self, seconds: float) -> None:
        """Start `player.advance`, and return at once."""
        self._job = self._executor.submit(self.player.advance, seconds)

    def close(self, timeout: float | None) -> bool:
        """Apply any commands that still wait, and end. False if that outlasts `timeout`."""
        if hasattr(self, "player"):
            self.advance(0)
        self._executor.shutdown(wait=False)
        return bool(wait([self._job], timeout).done)
