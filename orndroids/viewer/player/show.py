"""A show as a frame source: scenes in turn, with fades, and none that can stop the rest."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame
from orndroids.base.settings import normalise_key
from orndroids.formats.opening import is_trajectory
from orndroids.scene import load_scene
from orndroids.scene.show import DURATION, Show, ShowEntry
from orndroids.simulation import Simulation
from orndroids.simulation.rehearsal import rehearse
from orndroids.viewer.player.live import LiveSource, WorldCursor
from orndroids.viewer.player.live_scene import SceneFile, file_stamp
from orndroids.viewer.player.player import DESCRIBED
from orndroids.viewer.player.recorded import RecordedSource
from orndroids.viewer.player.source import (
    FAILURES,
    Commands,
    FrameSource,
    command,
    command_names,
    commands_of,
    message_of,
)

# One scene of a show, loaded and compiled ahead of its turn.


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


RETRY = 5.0  # Seconds between tries, while no scene will play.

log = logging.getLogger("orndroids")


class ShowSource(FrameSource):
    """Prepares every scene at once, and raises InputError if none can be played.

    Its clock counts the seconds that it is asked to play, so a slow scene ends on time too.
    """

    # Of the scene that is playing. Times are on the clock, which starts again with each.
    _inner: FrameSource
    _failed: bool
    _clock: float
    _begins: float
    _ends: float
    _fade: float

    def __init__(
        self, show: Show, name: str, changes: Mapping[str, Any], open_recording: OpenRecording
    ) -> None:
        self._show, self._name, self._cursor = show, name, WorldCursor()
        self._scenes = [PreparedScene(entry, changes, open_recording) for entry in show.scenes]
        self._failures: dict[int, str] = {}  # By number, the last that was logged.
        self._number, self._cuts, self._paused = -1, 0, False
        self._unfaded: Frame | None = None
        opened = [number for number in range(len(self._scenes)) if self._open(number)]
        if not opened or not self._open(opened[0]):
            raise InputError(f"{name}: none of its scenes can be played. Fix those named above.")
        self._begins = -math.inf  # The first is seen at once, even if it starts paused.
        super().__init__(name, self._inner.frame, self._inner.room)
        scenes = (self._scenes[number] for number in opened)
        self.previews = [replace(f, brightness=0.0) for scene in scenes for f in scene.previews]

    def commands(self) -> Commands:
        passed = {name: partial(self._pass_on, name) for name in command_names(LiveSource)}
        return passed | commands_of(self._cursor) | {"next_scene": self.next_scene}

    @property
    def time(self) -> float:
        return self._inner.time

    @property
    def span(self) -> tuple[float, float]:
        return self._inner.span

    def run_to(self, time: float) -> None:
        self._go_on(time - self.time, self._inner.run_to, time)

    def play(self, seconds: float) -> None:
        self._go_on(seconds, self._inner.play, seconds)

    def step(self) -> None:
        before = self.time
        self._try(self._inner.step)
        self._go_on(self._show.fade if self._failed else max(self.time - before, 0), lambda: None)

    def seek(self, time: float) -> None:
        self._try(self._inner.seek, time)

    def poll_files(self) -> bool:
        return not self._failed and self._inner.poll_files()

    def close(self) -> None:
        self._inner.close()

    def refresh(self, watched: int | None, paused: bool) -> None:
        self._paused = paused
        self._try(self._inner.refresh, watched, paused)
        inner, frame = self._inner, self.frame
        # A frame is for the moment that the picture will have reached after `lag`.
        brightness = self._brightness_at(self._clock + inner.lag)
        is_still = self._failed or not inner.lag  # and not just between two ticks
        if inner.frame is not self._unfaded or (is_still and brightness != frame.brightness):
            self._unfaded = frame = inner.frame
            frame = frame if brightness == 1 else replace(frame, brightness=brightness)
        vars(self).update({name: getattr(inner, name) for name in DESCRIBED if name != "span"})
        self.frame, self.cuts, self.camera = frame, self._cuts, self._camera
        self.status = (f"{self._name}, scene {self._number + 1} of {len(self._scenes)}",)
        if self._all_fail:
            self.problem = f"No scene can be played.\n{self._failures[self._number]}"

    @command
    def next_scene(self) -> None:
        """Fade to the next scene now, or while paused cut to it."""
        if self._paused:
            self._change()
            self._begins = -math.inf
        else:
            self._fade_out()

    def _pass_on(self, name: str, *arguments: Any) -> None:
        if handler := self._inner.commands().get(name):  # A recording cannot be scattered.
            handler(*arguments)

    def _go_on(self, seconds: float, action: Callable[..., None], *arguments: Any) -> None:
        self._try(action, *arguments)
        self._clock += seconds
        if self._clock > self._ends - 1e-9:
            self._change()

    def _try(self, action: Callable[..., None], *arguments: Any) -> None:
        """After a failure, the scene's last picture fades out."""
        try:
            if not self._failed:
                action(*arguments)
        except FAILURES as error:
            if self._inner.recover():
                log.warning("%s", message_of(error))
                return
            self._failed = True
            self._note_failure(self._number, error)
            self._fade_out()

    def _fade_out(self) -> None:
        self._ends = min(self._ends, self._clock + min(self._fade, self._clock - self._begins))

    def _change(self) -> None:
        """Go on to the next scene that opens, or else wait in the dark."""
        self._inner.close()
        if not self._failed:
            self._failures.pop(self._number, None)
        count, has_waited = len(self._scenes), self._begins == math.inf
        following = ((self._number + on) % count for on in range(1, count + 1))
        if (self._all_fail and not has_waited) or not any(map(self._open, following)):
            self._failed, self._begins, self._ends = True, math.inf, self._clock + RETRY

    @property
    def _all_fail(self) -> bool:
        return self._failed and len(self._failures) == len(self._scenes)

    def _open(self, number: int) -> bool:
        scene = self._scenes[number]
        try:
            self._inner = scene.open(self._cursor)
        except FAILURES as error:
            self._note_failure(number, error)
            return False
        self._number, self._camera, self._failed = number, scene.entry.camera, False
        self._clock = self._begins = 0.0
        self._ends = scene.entry.duration or self._show.duration or scene.length
        self._fade, self._cuts = min(self._show.fade, self._ends / 2), self._cuts + 1
        return True

    def _note_failure(self, number: int, error: BaseException) -> None:
        """The same failure, lap after lap, is logged once."""
        why, name = message_of(error), self._scenes[number].name
        if why != self._failures.get(number):
            log.warning("Skipping scene %d of %s, %s: %s", number + 1, self._name, name, why)
        self._failures[number] = why

    def _brightness_at(self, clock: float) -> float:
        inside = min(clock - self._begins, self._ends - clock)
        share = min(max(inside / self._fade, 0.0), 1.0) if self._fade else self._begins <= clock
        return float(share * share * (3 - 2 * share))
