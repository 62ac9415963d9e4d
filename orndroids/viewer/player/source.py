"""What a Player plays: the `FrameSource`, the state that it gives, and the commands it takes."""

import logging
import sysconfig
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from orndroids.base.errors import OrndroidsError
from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode, Room
from orndroids.scene.inputs import scene_inputs
from orndroids.scene.plugins import plugin_error
from orndroids.viewer.player.readings import MeasureLog

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.simulation import Inspection

FAILURES = Exception, SystemExit  # Users' code may raise anything, and the window must survive it.


Commands = dict[str, Callable[..., None]]
Send = Callable[..., None]
"""`send(name, *arguments)`, such as `send("edit", {"numB": 50})`."""

_Method = TypeVar("_Method", bound=Callable[..., None])


def command(method: _Method) -> _Method:
    """Mark a method as a command: a call by name, with plain arguments, that any input may send."""
    method.is_command = True  # type: ignore[attr-defined]
    return method


def command_names(kind: type) -> list[str]:
    """The names of a class's commands."""
    return [name for name in dir(kind) if hasattr(getattr(kind, name), "is_command")]


def commands_of(*owners: object) -> Commands:
    """The commands of some objects, by name."""
    return {name: getattr(owner, name) for owner in owners for name in command_names(type(owner))}


def message_of(error: BaseException) -> str:
    """The text to show for a failure, with the last line of the user's code in its traceback."""
    if message := plugin_error(error):
        return message
    if isinstance(error, OrndroidsError | OSError):
        return str(error)
    package = str(Path(__file__).parents[2])
    libraries = package, sysconfig.get_path("purelib"), sysconfig.get_path("stdlib")
    calls = traceback.extract_tb(error.__traceback__)
    users_calls = [call for call in calls if not call.filename.startswith(libraries)]
    last = users_calls[-1] if users_calls else calls[-1]
    return f"{last.filename}, line {last.lineno}, in {last.name}: {type(error).__name__}: {error}"


class Pane(NamedTuple):
    """One of two flocks that are shown side by side."""

    lines: tuple[str, ...]  # its name, and then its captions
    frame: Frame
    lag: float

    @property
    def label(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True, eq=False, kw_only=True)
class SourceState:
    """All that a source tells the displays. The defaults are right for a recording."""

    name: str
    frame: Frame  # in any order of rows, and the same object for as long as nothing changes
    room: Room
    measures: MeasureLog
    lag: float = 0.0  # simulated seconds by which the picture trails the frame
    span: tuple[float, float] = (0.0, 0.0)  # the first and last times that "seek" can reach
    problem: str = ""  # an error that stays on the screen until it is fixed

    # Of a simulation.
    scene: "Scene | None" = None
    solo: str | None = None  # the rule that alone steers, whatever the scene says
    rules: frozenset[str] = frozenset()  # those that steer any Orn at this instant
    inspection: "Inspection | None" = None
    tick_seconds: float = 0.0  # real time that a tick takes, smoothed
    reads_cursor: bool = False  # whether "hover" can make any difference
    files: tuple[Path, ...] = ()  # the user's own scene files
    save_path: Path | None = None  # None: "save" writes a new file

    # Of a show.
    cuts: int = 0  # goes up whenever it starts a scene
    camera: CameraMode | None = None  # the one that it wants for this scene
    status: tuple[str, ...] = ()  # words for the title bar

    # Of two sources side by side.
    panes: tuple[Pane, ...] = ()  # One of them has `frame`.


class FrameSource(ABC):
    """Frames along a timeline, in simulated seconds. Only its Player calls it.

    `state` is up to date after `refresh`. It is replaced and never changed, so that another
    thread can go on reading an earlier one.
    """

    is_tracks = False  # Whether it plays real animals, which have no look of their own.
    previews: Sequence[Frame] = ()  # Black frames to draw first, so that shaders are compiled.

    def __init__(self, name: str, frame: Frame, room: Room) -> None:
        measures = MeasureLog().recorded(frame)
        self.state = SourceState(name=name, frame=frame, room=room, measures=measures)

    def update_state(self, **changes: Any) -> None:
        """Replace `state` with one in which these fields differ."""
        self.state = replace(self.state, **changes)

    @property
    def frame(self) -> Frame:
        return self.state.frame

    @frame.setter
    def frame(self, frame: Frame) -> None:
        self.update_state(frame=frame)

    @property
    @abstractmethod
    def time(self) -> float:
        """The time that the picture shows."""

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
        """Jump to the nearest time within `state.span`."""

    def refresh(self, watched: int | None, paused: bool) -> None:  # noqa: B027
        """Bring `state` up to date. `watched` is the id of the Orn to inspect."""

    def inputs(self) -> list[Path]:
        """The model files and pictures that it reads, which no output may replace."""
        return scene_inputs(self.state.scene) if self.state.scene else []

    def commands(self) -> Commands:
        """What it can be told to do, by name."""
        return commands_of(self)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        """Apply a remote `edit`. If it breaks the flight, undo it and call `undone(reason)`."""
        self.commands()["edit"](changes)

    def poll_files(self) -> bool:
        """Apply any new save of the files that are played, and return whether there was one."""
        return False

    def close(self) -> None:  # noqa: B027
        """Keep any unsaved work, since the source will not be played again."""

    def recover(self) -> bool:
        """After a failure, go back to plugin code that worked. False if there is none."""
        return False

    def report(self, error: BaseException) -> None:
        """Log an error, and keep it as `state.problem` until it is fixed."""
        self.update_state(problem=message_of(error))
        logging.getLogger("orndroids").error("%s", self.state.problem)
