"""Real time, cut into frames and into fixed ticks."""

import time
from collections.abc import Iterator

LONGEST_FRAME = 0.1  # Time beyond this was a stall, and is dropped rather than caught up.
TICK_BUDGET = 0.03  # Real seconds of ticks in a frame. Past it the flock slows, not the window.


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
        now = time.perf_counter()
        seconds, self._last = now - self._last, now
        self._mean += (seconds - self._mean) * min(1.0, 2 * seconds)
        return min(seconds, LONGEST_FRAME)


class Pacer:
    """Deals real time out as whole ticks, so that the flight never depends on the frame rate."""

    def __init__(self) -> None:
        self.blend = 0.0  # How far real time is into the next tick, from 0 to 1.

    def due(self, seconds: float, ticks_per_second: float) -> Iterator[int]:
        """Yield once for each tick to run now, with the number still due after it.

        Ticks that do not fit the frame's budget are not owed later.
        """
        whole, self.blend = divmod(self.blend + seconds * ticks_per_second, 1.0)
        deadline = time.perf_counter() + TICK_BUDGET
        for left in reversed(range(int(whole))):
            yield left
            if time.perf_counter() > deadline:
                return
