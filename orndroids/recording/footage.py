"""What a film is made of: a flight, or a recording of one, at any time from its first picture."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from orndroids.core.frame import Frame
from orndroids.core.look import Look

if TYPE_CHECKING:
    from orndroids.simulation import Simulation
    from orndroids.trajectory import Trajectory

_TICKS_AT_ONCE = 30  # between reports of progress


class Footage(Protocol):
    """Times are the frames' own, in seconds, and never go back."""

    start: float  # of the first picture
    look: Look

    def at(self, time: float) -> Frame:
        """The first frame that is not before `time`."""


class Flight:
    """A simulation, flown on as far as it is asked. The first picture is after `steps` ticks.

    Those that are too early to leave a trail in it are flown at once, and reported to `advance`.
    """

    def __init__(
        self, sim: "Simulation", steps: int = 0, advance: Callable[[int], None] = lambda _: None
    ) -> None:
        self._sim = sim
        self._first_tick = sim.tick + steps
        self.start = sim.time + steps / sim.scene.tick_rate
        self.look = sim.scene.look
        while (ticks := min(self._ticks_to(self.start - self.look.trails), _TICKS_AT_ONCE)) > 0:
            sim.step(ticks)
            advance(ticks)

    def _ticks_to(self, time: float) -> int:
        ticks = math.ceil((time - self.start) * self._sim.scene.tick_rate - 1e-6)
        return self._first_tick + ticks - self._sim.tick

    def at(self, time: float) -> Frame:
        """Fly up to `time`."""
        if (ticks := self._ticks_to(time)) > 0:
            self._sim.step(ticks)
        return self._sim.frame()


class Replay:
    """A trajectory from its frame number `first`, in a look of one's choice."""

    def __init__(self, trajectory: "Trajectory", first: int, look: Look) -> None:
        self._trajectory = trajectory
        self._stage = replace(trajectory.stage, look=look)
        self.start = float(trajectory.times[first])
        self.look = look

    def at(self, time: float) -> Frame:
        """The flock at `time`, held still beyond the trajectory's ends."""
        return replace(self._trajectory.at(time), stage=self._stage)
