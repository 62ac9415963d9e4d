"""One scene of a show, loaded and compiled ahead of its turn."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from orndroids.core.frame import Frame
from orndroids.core.settings import normalise_key
from orndroids.playback.cursor import WorldCursor
from orndroids.playback.live import LiveSource
from orndroids.playback.recorded import RecordedSource
from orndroids.playback.scene_file import SceneFile, file_stamp
from orndroids.playback.show_file import DURATION, ShowEntry
from orndroids.playback.source import FrameSource
from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from orndroids.simulation.rehearsal import rehearse
from orndroids.trajectory import is_trajectory

OpenRecording = Callable[[str, dict[str, Any]], RecordedSource]


class PreparedScene:
    """Keeps the start of a flight, to play from at every turn. `changes` outrank the entry's."""

    def __init__(
        self, entry: ShowEntry, changes: Mapping[str, Any], open_recording: OpenRecording
    ) -> None:
        self.entry, self.name = entry, Path(entry.scene).name
        self.length = DURATION  # Seconds to play for, unless the show says.
        self.previews: list[Frame] = []
        self._changes, self._open_recording = changes, open_recording
        self._start: Callable[[WorldCursor], FrameSource] | None = None
        self._stamp: object = None

    def open(self, cursor: WorldCursor) -> FrameSource:
        """The flight at its start. It is loaded the first time, and after its file has changed."""
        stamp = file_stamp(Path(self.entry.scene))
        if self._start is None or stamp != self._stamp:
            self._start = None
            self._start = self._recording() if is_trajectory(self.entry.scene) else self._scene()
            self._stamp = stamp
        return self._start(cursor)

    def _scene(self) -> Callable[[WorldCursor], FrameSource]:
        scene = load_scene(self.entry.scene, **{**self.entry.set, **self._changes})
        sim = Simulation(scene)
        sim.step(round(self.entry.start * scene.tick_rate))
        snapshot, self.previews = sim.snapshot(), rehearse(scene)

        def start(cursor: WorldCursor) -> FrameSource:
            sim.restore(snapshot)
            sim.watch(None)
            return LiveSource(sim, self.name, SceneFile.of(self.entry.scene, scene), cursor)

        return start

    def _recording(self) -> Callable[[WorldCursor], FrameSource]:
        # The command line's other keys are for the scenes that still fly.
        tables = "look.", "room."
        drawn = {k: v for k, v in self._changes.items() if normalise_key(k).startswith(tables)}
        recording = self._open_recording(self.entry.scene, self.entry.set | drawn)
        recording.run_to(recording.span[0] + self.entry.start)
        self.length = recording.span[1] - recording.time or DURATION
        self.previews = [recording.frame]
        return lambda cursor: recording.copy()
