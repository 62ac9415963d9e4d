"""A trajectory as a frame source, played in a loop."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from orndroids.base.frame import Frame
from orndroids.base.look import Room
from orndroids.base.settings import normalise_key
from orndroids.formats.tracks.presentation import Presentation
from orndroids.formats.trajectory import Trajectory
from orndroids.scene.inputs import check_models, files_named_in, recording_inputs
from orndroids.viewer.player.source import FrameSource, command


class RecordedSource(FrameSource):
    """Plays a trajectory. Only its look and its room can be changed.

    Real tracks that are flat are laid level, unless `keep_up`.
    """

    def __init__(self, trajectory: Trajectory, keep_up: bool = False) -> None:
        self.is_tracks = trajectory.metadata.is_tracks
        self._presented = Presentation(trajectory, keep_up) if self.is_tracks else lambda it: it
        super().__init__(trajectory.path.name, self._presented(trajectory[0]), Room())
        self.trajectory = trajectory
        self._time = self.span[0]
        self._look: dict[str, Any] = {}  # The user's changes, which outrank the timeline's.

    def inputs(self) -> list[Path]:
        look = self.frame.stage.look.model_dump()
        return recording_inputs(self.trajectory) + files_named_in(look)

    @property
    def time(self) -> float:
        return self._time

    @property
    def span(self) -> tuple[float, float]:
        return float(self.trajectory.times[0]), float(self.trajectory.times[-1])

    def run_to(self, time: float) -> None:
        self._time = min(max(float(time), self.span[0]), self.span[1])
        if self._time != self.frame.time:
            self.frame = self._with_look(self._presented(self.trajectory.at(self._time)))
            self.measures = self.measures.recorded(self.frame)
        self.problem = ""

    def play(self, seconds: float) -> None:
        first, last = self.span
        self.run_to(first if self._time == last else self._time + seconds)

    def step(self) -> None:
        times = self.trajectory.times
        self.run_to(times[times.searchsorted(self._time, "right") % len(times)])

    def seek(self, time: float) -> None:
        self.run_to(time)

    def copy(self) -> "RecordedSource":
        """Another that plays on from here, whose changes leave this one alone."""
        other = copy(self)
        other._look = dict(self._look)
        return other

    @command
    def restart(self) -> None:
        """Go back to the first frame."""
        self.run_to(self.span[0])

    @command
    def edit(self, changes: dict[str, Any]) -> None:
        """Change `look.*` and `room.*` settings, by their dotted keys."""
        look, room = {}, {normalise_key(key): value for key, value in self.room}
        for key, value in changes.items():
            if normalise_key(key).startswith("room."):
                room[normalise_key(key).partition(".")[2]] = value
            else:
                look[key] = value
        checked, keys = self.frame.stage.look.changed(look), set(map(normalise_key, look))
        check_models(replace(self.frame.stage, look=checked), since=self.frame.stage)
        self.room = Room(**room)
        self._look |= {key: value for key, value in checked if normalise_key(f"look.{key}") in keys}
        self.frame = self._with_look(self.frame)

    def _with_look(self, frame: Frame) -> Frame:
        if not self._look:
            return frame
        stage = frame.stage
        tracks = (t for t in stage.timeline.tracks if t.key.removeprefix("look.") not in self._look)
        timeline = replace(stage.timeline, tracks=tuple(tracks))
        look = stage.look.model_copy(update=self._look)
        return replace(frame, stage=replace(stage, look=look, timeline=timeline))
