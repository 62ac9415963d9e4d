"""The frame clock of a window's loop."""

import time

LONGEST_FRAME = 0.1  # Time beyond this was a stall, and is dropped rather than caught up.


class FrameClock:
    """Measures the frame rate, and caps it where the driver ignores vsync."""

    def __init__(self, most_per_second: float = 60.0) -> None:
        self._shortest = 1 / most_per_second
        self._last = time.perf_counter()
        self._mean = self._shortest

    @property
    def rate(self) -> float:
        """Frames a second, smoothed over about half a second."""
        return 1 / self._mean

    def wait(self) -> float:
        """Sleep out the frame, and return its seconds with any stall left out."""
        # Waking a little early leaves the timing to vsync, where there is one.
        time.sleep(max(0.0, self._last + 0.95 * self._shortest - time.perf_counter()))
        return self.count(time.perf_counter() - self._last)

    def count(self, seconds: float) -> float:
        """Note a frame that has just ended, and return its seconds with any stall left out."""
        self._last = time.perf_counter()
        self._mean += (seconds - self._mean) * min(1.0, 2 * seconds)
        return min(seconds, LONGEST_FRAME)
