"""What a room shows: a simulation or a recording, paced in real time."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING

from orndroids.core.frame import Frame
from orndroids.core.look import Look
from orndroids.window import Pacer

if TYPE_CHECKING:  # Wall computers load neither.
    from orndroids.simulation import Simulation
    from orndroids.trajectory import Trajectory


class Show(ABC):
    """`frame` is replaced only when it changes. `blend` is how far to go to it from the last."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.blend = 1.0
        self.paused = False

    @abstractmethod
    def advance(self, seconds: float) -> None:
        """Let real time pass."""

    @abstractmethod
    def step(self) -> None:
        """Go one tick on."""

    @abstractmethod
    def scatter(self) -> None:
        """Begin again."""


class LiveShow(Show):
    """A simulation."""

    def __init__(self, sim: "Simulation") -> None:
        super().__init__(sim.frame())
        self._sim = sim
        self._pacer = Pacer()
        self._ticks = 0  # from the last frame to this
        # Compile now, and not while a window or a wall waits for a frame.
        start = sim.snapshot()
        sim.step()
        sim.restore(start)

    def advance(self, seconds: float) -> None:
        due = 0
        for _ in self._pacer.due(0 if self.paused else seconds, self._sim.scene.tick_rate):
            self._sim.step()
            due += 1
        if due:
            self.frame, self._ticks = self._sim.frame(), due
        blending = self._ticks and not self.paused
        self.blend = 1 - (1 - self._pacer.blend) / self._ticks if blending else 1.0

    def step(self) -> None:
        self._sim.step()
        self.frame, self._ticks = self._sim.frame(), 0

    def scatter(self) -> None:
        self._sim.scatter()
        self.frame, self._ticks = self._sim.frame(), 0


class RecordedShow(Show):
    """A trajectory, played round and round."""

    def __init__(self, trajectory: "Trajectory", look: Look) -> None:
        self._stage = replace(trajectory.stage, look=look)
        super().__init__(replace(trajectory[0], stage=self._stage))
        self._trajectory = trajectory
        self._time = self.frame.time

    def advance(self, seconds: float) -> None:
        if not self.paused:
            self._go_to(self._time + seconds)

    def step(self) -> None:
        times = self._trajectory.times
        self._go_to(times[times.searchsorted(self._time, "right") % len(times)])

    def scatter(self) -> None:
        self._go_to(self._trajectory.times[0])

    def _go_to(self, time: float) -> None:
        times = self._trajectory.times
        self._time = float(time if time <= times[-1] else times[0])
        self.frame = replace(self._trajectory.at(self._time), stage=self._stage)
