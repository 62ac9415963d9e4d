"""What a Player plays: a simulation or a recording."""

import logging
import sysconfig
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from orndroids.base.errors import OrndroidsError
from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode, Room
from orndroids.lab.measures import Measures
from orndroids.render.rows import counts, sample_of, take
from orndroids.scene.inputs import scene_inputs
from orndroids.scene.plugins import plugin_error

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.simulation import Inspection


# Commands: calls by name with plain arguments, which every kind of input sends.


Commands = dict[str, Callable[..., None]]
Send = Callable[..., None]
"""`send(name, *arguments)`, such as `send("edit", {"numB": 50})`."""

_Method = TypeVar("_Method", bound=Callable[..., None])


def command(method: _Method) -> _Method:
    """Mark a method as the command of the same name."""
    method.is_command = True  # type: ignore[attr-defined]
    return method


def commands_of(*owners: Any) -> Commands:
    """The marked methods of some objects, by name."""
    return {name: getattr(owner, name) for owner in owners for name in command_names(type(owner))}


def command_names(kind: type) -> list[str]:
    """The names of a class's marked methods."""
    return [name for name in dir(kind) if hasattr(getattr(kind, name), "is_command")]


# Measures over time, for the panel's plots.
#
# Recording only copies a sample of the flock. Nothing is measured until somebody looks.


INTERVAL, WINDOW = 0.25, 30.0  # simulated seconds
LONGEST_REGROUPING = 90.0
MOST_ORNS = 800
REGROUPED_POLARIZATION, REGROUPED_PURITY = 0.9, 0.95


class Reading:
    """One instant. A measure that has no meaning there is NaN, which plots as a gap."""

    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.populations = counts(frame.tribe, len(frame.stage.tribes))
        self._sample = take(frame, sample_of(frame, MOST_ORNS))

    @cached_property
    def polarization(self) -> float:
        """Within tribes, each counted by its size. One that has none is left out."""
        whole = Measures(self._sample)
        tribes = [whole.tribe(int(index)) for index in np.unique(self._sample.tribe)]
        known = [(t.polarization, t.count) for t in tribes if t.polarization is not None]
        values, counts = np.reshape(known, (-1, 2)).T
        return float(np.average(values, weights=counts)) if known else np.nan

    @cached_property
    def purity(self) -> float:
        """The share of Orns whose nearest neighbour is of their own tribe."""
        purity = Measures(self._sample).purity
        return np.nan if purity is None else purity

    @property
    def regrouped(self) -> bool:
        """Whether the tribes fly as one and apart."""
        aligned = self.polarization >= REGROUPED_POLARIZATION
        return aligned and not self.purity < REGROUPED_PURITY


@dataclass(frozen=True)
class MeasureLog:
    """The last half minute of readings, and those since the last scatter."""

    recent: tuple[Reading, ...] = ()
    scattered_at: float | None = None
    since_scatter: tuple[Reading, ...] = ()

    def scattered(self, time: float) -> "MeasureLog":
        """The log with the timing of the regrouping started again."""
        return MeasureLog(self.recent, time)

    def recorded(self, frame: Frame) -> "MeasureLog":
        """The log with a reading of the frame if one is due, and none from after it."""
        log, now = self, frame.time
        if log.scattered_at is not None and now < log.scattered_at:
            log = MeasureLog(log.recent)
        if log.recent and now < log.recent[-1].time:
            log = MeasureLog(
                _until(log.recent, now), log.scattered_at, _until(log.since_scatter, now)
            )
        if log.recent and now < log.recent[-1].time + INTERVAL - 1e-9:
            return log
        reading = Reading(frame)
        if log.scattered_at is not None and now <= log.scattered_at + LONGEST_REGROUPING:
            log = replace(log, since_scatter=(*log.since_scatter, reading))
        return replace(log, recent=(*log.recent[-round(WINDOW / INTERVAL) - 1 :], reading))

    def until(self, time: float) -> tuple[Reading, ...]:
        """The recent readings up to a time, of which there is always one."""
        return _until(self.recent, time) or self.recent[:1]

    def regrouping_seconds(self) -> float | None:
        """From the last scatter until the tribes had re-formed, if they have."""
        done = next((reading for reading in self.since_scatter if reading.regrouped), None)
        return None if done is None or self.scattered_at is None else done.time - self.scattered_at


def _until(readings: tuple[Reading, ...], time: float) -> tuple[Reading, ...]:
    return tuple(reading for reading in readings if reading.time <= time)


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
