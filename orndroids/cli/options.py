"""The flags that several commands share, and opening what they name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from orndroids.formats.opening import is_trajectory
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.live_scene import SceneFile
from orndroids.viewer.player.side_by_side import SideBySide, look_changes
from orndroids.viewer.player.source import FrameSource

if TYPE_CHECKING:
    from orndroids.formats.trajectory import Trajectory
    from orndroids.scene import Scene
    from orndroids.viewer.player.recorded import RecordedSource


Output = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutput = Annotated[Path | None, Parameter(name=["--output", "-o"])]


@Parameter(name="*", group="Scene")
@dataclass(frozen=True, kw_only=True)
class SceneFlags:
    """Changes to the scene.

    Parameters
    ----------
    numB
        How many Orns.
    numTribes
        How many tribes.
    seed
        The seed of every random draw.
    set
        KEY=VALUE, such as cohesion.weight=2. Repeat it for more.
    plugin
        A Python file of your own behaviours and states, which is run. Repeat it for more.
    """

    numB: Annotated[str | None, Parameter(name="--numB", allow_leading_hyphen=True)] = None
    numTribes: Annotated[str | None, Parameter(name="--numTribes", allow_leading_hyphen=True)] = (
        None
    )
    seed: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    set: tuple[str, ...] = ()
    plugin: tuple[Path, ...] = ()

    def overrides(self) -> dict[str, Any]:
        """The flags as dotted keys and values."""
        from orndroids.scene import parse_assignment

        named = {"numB": self.numB, "numTribes": self.numTribes, "seed": self.seed}
        given = [f"{key}={value}" for key, value in named.items() if value is not None]
        return dict(map(parse_assignment, (*self.set, *given)))

    def run_plugins(self) -> None:
        """Run each plugin, once."""
        from orndroids.base.paths import followed
        from orndroids.scene import load_plugin

        for path in self.plugin:
            load_plugin(followed(path))

    def load(self, source: str | Path) -> "Scene":
        """Run the plugins, then read a preset or a file with the flags applied."""
        from orndroids.scene import load_scene

        self.run_plugins()
        return load_scene(source, **self.overrides())


NO_FLAGS = SceneFlags()
Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**12))]
Steps = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=10**12))]


@Parameter(name="*", group="Tracks")
@dataclass(frozen=True, kw_only=True)
class TrackFlags:
    """How to read real animals' tracks, and other programs' files.

    Parameters
    ----------
    columns
        Which column is which, by name or number, such as id=bird,time=t,x=east,y=north.
        part=NAME takes one body part, and not their mean. trial=VALUE takes one trial.
    up
        The axis of the data that points up: x, y, z, -x, -y or -z. Omitted: y, but flat tracks
        are shown level, from above.
    rate
        Frames per second, for a file that numbers its frames. It replaces the file's times.
    """

    columns: str | None = None
    up: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    rate: float | None = None

    def open(self, path: str | Path) -> "Trajectory":
        """Open a recording or tracks."""
        from orndroids.formats.opening import open_trajectory

        return open_trajectory(path, self.columns, "y" if self.up is None else self.up, self.rate)

    def play(self, path: str | Path, changes: dict[str, Any]) -> "RecordedSource":
        """Open a recording or tracks to be shown, with changes to the look and the room."""
        from orndroids.viewer.player.recorded import RecordedSource

        source = RecordedSource(self.open(path), keep_up=self.up is not None)
        source.edit(changes)
        return source


NO_TRACK_FLAGS = TrackFlags()


def open_pair(
    first: str, second: str, flags: SceneFlags, tracks: TrackFlags
) -> Callable[[], SideBySide]:
    """Read both now, and leave the slow start of a simulation for later."""
    changes = flags.overrides()
    if is_trajectory(first) != is_trajectory(second):  # The rest are for the scene.
        changes = look_changes(changes)

    def read(argument: str) -> Callable[[], FrameSource]:
        if is_trajectory(argument):
            recording = tracks.play(argument, changes)
            return lambda: recording
        scene = flags.load(argument)
        file = SceneFile.of(argument, scene)
        return lambda: LiveSource(Simulation(scene), Path(argument).name, file)

    left, right = read(first), read(second)
    return lambda: SideBySide(left(), right())
