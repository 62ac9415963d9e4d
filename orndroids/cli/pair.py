"""Opening two scenes, recordings or tracks to be shown side by side."""

from collections.abc import Callable
from pathlib import Path

from orndroids.cli.lab import TrackFlags
from orndroids.cli.options import SceneFlags
from orndroids.playback.live import LiveSource
from orndroids.playback.scene_file import SceneFile
from orndroids.playback.side_by_side import SideBySide, look_changes
from orndroids.playback.source import FrameSource
from orndroids.simulation import Simulation
from orndroids.trajectory import is_trajectory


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
