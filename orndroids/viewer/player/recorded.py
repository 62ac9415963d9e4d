"""A recording, or real animals' tracks, as a frame source that plays in a loop."""

from collections.abc import Mapping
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
from orndroids.scene.opening import Opener
from orndroids.viewer.player.source import FrameSource, command


class RecordedSource(FrameSource):
    """Plays a trajectory. Only its look and its room can be changed.

    Real tracks that are flat are laid level, unless `keep_up`.
    """

    def __init__(self, trajectory: Trajectory, keep_up: bool = False) -> None:
        self.trajectory = trajectory
        self.is_tracks = trajectory.metadata.is_tracks
        self.span = float(trajectory.times[0]), float(trajectory.times[-1])
        self._presentation = Presentation(trajectory, keep_up) if self.is_tracks else None
        self._time = self.span[0]
        self._look: dict[str, Any] = {}  # The user's changes, which override the timeline's.
        super().__init__(trajectory.path.name, self._presented(trajectory[0]), Room())
        self.update_state(span=self.span)

    @classmethod
    def of(cls, trajectory: Trajectory, opener: Opener) -> "RecordedSource":
        """The source of what an opener has opened, with the opener's changes applied."""
        source = cls(trajectory, keep_up=opener.up is not None)
        source.edit(opener.changes)
        return source

    def inputs(self) -> list[Path]:
        look = self.frame.stage.look.model_dump()
        return recording_inputs(self.trajectory) + files_named_in(look)

    @property
    def time(self) -> float:
        return self._time

    def run_to(self, time: float) -> None:
        first, last = self.span
        self._time = min(max(float(time), first), last)
        if self._time != self.frame.time:
            frame = self._with_look(self._presented(self.trajectory.at(self._time)))
            self.update_state(frame=frame, measures=self.state.measures.recorded(frame))
        self.update_state(problem="")

    def play(self, seconds: float) -> None:
        first, last = self.span
        self.run_to(first if self._time == last else self._time + seconds)

    def step(self) -> None:
        times = self.trajectory.times
        following = times.searchsorted(self._time, "right") % len(times)
        self.run_to(times[following])

    def seek(self, time: float) -> None:
        self.run_to(time)

    def copy(self) -> "RecordedSource":
        """An independent source that plays on from here."""
        return copy(self)

    @command
    def restart(self) -> None:
        """Go back to the first frame."""
        self.run_to(self.span[0])

    @command
    def edit(self, changes: Mapping[str, Any]) -> None:
        """Change `look.*` and `room.*` settings, by their dotted keys."""
        room = {normalise_key(key): value for key, value in self.state.room}
        look_changes = {}
        for key, value in changes.items():
            if normalise_key(key).startswith("room."):
                room[normalise_key(key).removeprefix("room.")] = value
            else:
                look_changes[key] = value  # `Look.changed` refuses any key that is not a look's.
        stage = self.frame.stage
        look = stage.look.changed(look_changes)
        check_models(replace(stage, look=look), since=stage)
        self.update_state(room=Room(**room))
        given = set(map(normalise_key, look_changes))
        changed = {key: value for key, value in look if normalise_key(f"look.{key}") in given}
        self._look = self._look | changed  # A new dict, since copies share the old one.
        self.frame = self._with_look(self.frame)

    def _presented(self, frame: Frame) -> Frame:
        return self._presentation(frame) if self._presentation else frame

    def _with_look(self, frame: Frame) -> Frame:
        """The frame with the user's look, and without the timeline's tracks for the same keys."""
        if not self._look:
            return frame
        stage = frame.stage
        overridden = {f"look.{key}" for key in self._look}
        tracks = tuple(track for track in stage.timeline.tracks if track.key not in overridden)
        timeline = replace(stage.timeline, tracks=tracks)
        look = stage.look.model_copy(update=self._look)
        return replace(frame, stage=replace(stage, look=look, timeline=timeline))
