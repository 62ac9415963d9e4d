"""What a Player plays: a simulation or a recording."""

import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from orndroids.core.frame import Frame
from orndroids.core.room import Room
from orndroids.playback.commands import Commands, commands_of
from orndroids.playback.measure_log import MeasureLog

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.simulation import Inspection


class FrameSource(ABC):
    """Frames along a timeline. Times are simulated seconds. Only its Player calls it."""

    # A recording has none of these.
    scene: "Scene | None" = None
    inspection: "Inspection | None" = None
    tick_seconds = 0.0
    reads_cursor = False
    files: tuple[Path, ...] = ()
    save_path: Path | None = None

    def __init__(self, name: str, frame: Frame, room: Room) -> None:
        self.name, self.frame, self.room = name, frame, room
        self.lag = 0.0
        self.problem = ""
        self.measures = MeasureLog().recorded(frame)

    @property
    @abstractmethod
    def time(self) -> float:
        """The time that the picture shows."""

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The first and last times that `seek` can reach."""

    @abstractmethod
    def run_to(self, time: float) -> None:
        """Go on to exactly this time, however long that takes."""

    @abstractmethod
    def play(self, seconds: float) -> None:
        """Go on by `seconds`, or by less where the machine cannot keep up."""

    @abstractmethod
    def step(self) -> None:
        """Go one frame on."""

    @abstractmethod
    def seek(self, time: float) -> None:
        """Jump to the nearest time within `span`."""

    def commands(self) -> Commands:
        """What it can be told to do, by name."""
        return commands_of(self)

    def refresh(self, watched: int | None, paused: bool) -> None:  # noqa: B027
        """Bring `frame` and all that describes it up to date."""

    def poll_file(self) -> None:  # noqa: B027
        """Take up any change to the file that is played."""

    def report(self, error: Exception) -> None:
        """Log an error, and keep it as `problem` until it is fixed."""
        self.problem = str(error)
        logging.getLogger("orndroids").error("%s", error)
