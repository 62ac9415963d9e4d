"""From a name that a user gave to a source for the Player.

Files are read at once, so that an error comes before any window opens. Starting a simulation is
slow, so it is left to the function that is returned, which the Player's thread can call.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from orndroids.scene import Scene
from orndroids.scene.opening import Opener, changes_within
from orndroids.scene.show import Show
from orndroids.simulation import Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.live_scene import DEFAULT_FILE, SceneFile
from orndroids.viewer.player.side_by_side import SideBySide
from orndroids.viewer.player.source import FrameSource

if TYPE_CHECKING:
    from orndroids.formats.trajectory import Trajectory


def prepare_source(name: str, opener: Opener) -> Callable[[], FrameSource]:
    """Read a scene, a recording or a show."""
    return _prepared(opener.anything(name), name, opener)


def prepare_default(opener: Opener) -> Callable[[], FrameSource]:
    """Read ./orndroids.toml. If there is none, play the default scene and watch for that file."""
    if DEFAULT_FILE.exists():
        return _prepared(opener.scene(DEFAULT_FILE), DEFAULT_FILE, opener)
    scene, file = opener.scene("default"), SceneFile(DEFAULT_FILE)

    def start() -> FrameSource:
        print(  # Only now that there is a window, so that an earlier error is printed alone.
            f"This is the default scene. `orndroids init` writes ./{DEFAULT_FILE}: "
            "edit it, and each save is applied at once.",
            flush=True,
        )
        return LiveSource(Simulation(scene), "default", file)

    return start


def prepare_pair(first: str, second: str, opener: Opener) -> Callable[[], SideBySide]:
    """Read two scenes or recordings, to play side by side."""
    left, right = opener.scene_or_recording(first), opener.scene_or_recording(second)
    if isinstance(left, Scene) or isinstance(right, Scene):
        # The scene has taken all the changes, and a recording beside it takes only the look's.
        opener = replace(opener, changes=changes_within(opener.changes, "look"))
    start_left, start_right = _prepared(left, first, opener), _prepared(right, second, opener)
    return lambda: SideBySide(start_left(), start_right())


def _prepared(
    opened: "Scene | Trajectory | Show", name: str | Path, opener: Opener
) -> Callable[[], FrameSource]:
    """The usual launch is of a scene, so the other sources are imported only when needed."""
    if isinstance(opened, Scene):
        file = SceneFile.of(name, opened)
        return lambda: LiveSource(Simulation(opened), Path(name).name, file)
    if isinstance(opened, Show):
        from orndroids.viewer.player.show import ShowSource

        return lambda: ShowSource(opened, Path(name).name, opener)
    from orndroids.viewer.player.recorded import RecordedSource

    recording = RecordedSource.of(opened, opener)
    return lambda: recording
