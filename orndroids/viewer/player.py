"""What the viewer plays: a live flight or a recorded one."""

import logging
from abc import ABC, abstractmethod
from typing import Any

from orndroids.core.frame import Frame
from orndroids.viewer.gauges import Gauges

SLOWEST, FASTEST = 1 / 16, 8.0

log = logging.getLogger("orndroids")


class Player(ABC):
    """A source of frames with a timeline. Requests take effect in the next `advance`."""

    def __init__(self, name: str, frame: Frame) -> None:
        self.name = name
        self.frame = frame
        self.lag = 0.0  # Simulated seconds by which the picture should trail `frame`.
        self.paused = False
        self.speed = 1.0
        self.picked: int | None = None  # An Orn's id.
        self.problem = ""  # An error that stays on the screen until it is mended.
        self.gauges = Gauges()
        self.gauges.record(frame)

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The first and last times that `seek` can reach."""

    @abstractmethod
    def advance(self, seconds: float) -> None:
        """Let real time pass. `frame` is replaced only if something changed."""

    @abstractmethod
    def step(self) -> None:
        """Pause, one frame further on."""

    @abstractmethod
    def seek(self, seconds: float) -> None:
        """Go to a time."""

    @abstractmethod
    def edit(self, changes: dict[str, Any]) -> None:
        """Change settings, by their dotted keys."""

    def toggle_pause(self) -> None:
        """Pause, or go on."""
        self.paused = not self.paused

    def skip(self, seconds: float) -> None:
        """Go back or forward from the present."""
        self.seek(self.frame.time + seconds)

    def change_speed(self, factor: float) -> None:
        """Play faster or slower."""
        self.speed = min(max(self.speed * factor, SLOWEST), FASTEST)

    def complain(self, error: Exception) -> None:
        """Report a problem in the terminal, and keep it on the screen."""
        self.problem = str(error)
        log.error("%s", error)
