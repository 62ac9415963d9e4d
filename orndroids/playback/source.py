"""What a Player plays: a simulation or a recording."""

import logging
import sysconfig
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from orndroids.core.errors import OrndroidsError
from orndroids.core.frame import Frame
from orndroids.core.look import CameraMode
from orndroids.core.room import Room
from orndroids.playback.commands import Commands, command, commands_of
from orndroids.playback.measure_log import MeasureLog
from orndroids.scene.inputs import scene_inputs
from orndroids.scene.plugins import plugin_error

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.simulation import Inspection

FAILURES = Exception, SystemExit  # Users' code may raise anything, and a window outlives it.


def message_of(error: BaseException) -> str:
    """What to show of a failure: with the last line of the user's code that it passed, if any."""
    if placed := plugin_error(error):
        return placed
    if isinstance(error, OrndroidsError | OSError):
        return str(error)
    libraries = str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("purelib", "stdlib"))
    calls = traceback.extract_tb(error.__traceback__)
    last = ([call for call in calls if not call.filename.startswith(libraries)] or calls)[-1]
    return f"{last.filename}, line {last.lineno}, in {last.name}: {type(error).__name__}: {error}"


class Pane(NamedTuple):
    """One of two flocks that are shown side by side."""

    label: str
    frame: Frame
    lag: float


class FrameSource(ABC):
    """Frames along a timeline. Times are simulated seconds. Only its Player calls it."""

    is_tracks = False  # Whether it plays real animals, which have no look of their own.
    panes: tuple[Pane, ...] = ()

    # A recording has none of these.
    scene: "Scene | None" = None
    inspection: "Inspection | None" = None
    tick_seconds = 0.0
    reads_cursor = False
    solo: str | None = None
    rules: frozenset[str] = frozenset()
    globals: Mapping[str, float] = {}
    files: tuple[Path, ...] = ()
    save_path: Path | None = None

    # Only a show has these.
    cuts = 0
    camera: CameraMode | None = None
    status: tuple[str, ...] = ()
    previews: Sequence[Frame] = ()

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

    def inputs(self) -> list[Path]:
        """The models and pictures that it needs, which no output may replace."""
        return scene_inputs(self.scene) if self.scene else []

    def commands(self) -> Commands:
        """What it can be told to do, by name."""
        return commands_of(self)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        """As `edit`, for someone who must not stop the show. `undone` hears if it is taken back."""
        self.commands()["edit"](changes)

    def refresh(self, watched: int | None, paused: bool) -> None:  # noqa: B027
        """Bring `frame` and all that describes it up to date."""

    def poll_files(self) -> bool:
        """Take up any save of the files that are played, and say whether one was applied."""
        return False

    def close(self) -> None:  # noqa: B027
        """Keep any unsaved work, since it will be played no more."""

    def recover(self) -> bool:
        """After a failure, go back to code that worked. False if there is none."""
        return False

    def report(self, error: BaseException) -> None:
        """Log an error, and keep it as `problem` until it is fixed."""
        self.problem = message_of(error)
        logging.getLogger("orndroids").error("%s", self.problem)
