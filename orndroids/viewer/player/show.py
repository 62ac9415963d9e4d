"""A show as a frame source: its scenes in turn, with fades, skipping any that fails."""

import ctypes
import logging
import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from orndroids.base.errors import InputError
from orndroids.base.files import file_stamp
from orndroids.base.frame import Frame
from orndroids.base.timeline import smoothstep
from orndroids.scene import Scene
from orndroids.scene.opening import Opener
from orndroids.scene.show import DURATION, Show, ShowEntry
from orndroids.simulation import Simulation
from orndroids.simulation.rehearsal import rehearse
from orndroids.viewer.player.live import LiveSource, WorldCursor
from orndroids.viewer.player.live_scene import SceneFile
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

RETRY = 5.0  # Seconds between tries, while no scene will play.

log = logging.getLogger("orndroids")


class ShowSource(FrameSource):
    """Plays one scene's source at a time. It raises InputError if no scene can be played.

    Its clock counts the seconds that it is asked to play, so a slow scene ends on time too.
    """

    # Of the scene that is playing. Times are on the clock, which starts again with each scene.
    _playing: FrameSource
    _failed: bool
    _clock: float
    _begins: float  # When its fade in starts: -inf for no fade, and inf to stay dark.
    _ends: float
    _fade: float

    def __init__(self, show: Show, name: str, opener: Opener) -> None:
        self._show, self._name = show, name
        self._cursor = WorldCursor()
        self._scenes = [_PreparedScene(entry, opener.for_entry(entry)) for entry in show.scenes]
        self._failures: dict[int, str] = {}  # The last message that was logged, by scene number.
        self._number = -1
        self._chosen: int | None = None  # The scene to play next, out of its turn.
        self._cuts = 0
        self._paused = False
        self._unfaded: Frame | None = None  # The scene's frame that ours was made from.

        # Every scene is opened now, so that none has to load or compile in front of an audience.
        playable = [number for number in range(len(self._scenes)) if self._open(number)]
        if not playable or not self._open(playable[0]):
            raise InputError(f"{name}: none of its scenes can be played. Fix those named above.")
        self._begins = -math.inf  # The first is seen at once, even if it starts paused.
        self.state = self._playing.state
        previews = [frame for number in playable for frame in self._scenes[number].previews]
        self.previews = [replace(frame, brightness=0.0) for frame in previews]

    def commands(self) -> Commands:
        forwarded = {name: partial(self._forward, name) for name in command_names(LiveSource)}
        own = {name: getattr(self, name) for name in ("next_scene", "go_to_scene", "restart")}
        return forwarded | commands_of(self._cursor) | own

    @property
    def time(self) -> float:
        return self._playing.time

    def run_to(self, time: float) -> None:
        seconds = time - self.time
        self._try(self._playing.run_to, time)
        self._advance_clock(seconds)

    def play(self, seconds: float) -> None:
        self._try(self._playing.play, seconds)
        self._advance_clock(seconds)

    def step(self) -> None:
        before = self.time
        self._try(self._playing.step)
        self._advance_clock(self._show.fade if self._failed else max(self.time - before, 0))

    def seek(self, time: float) -> None:
        self._try(self._playing.seek, time)

    def poll_files(self) -> bool:
        return not self._failed and self._playing.poll_files()

    def close(self) -> None:
        self._playing.close()

    def refresh(self, watched: int | None, paused: bool) -> None:
        self._paused = paused
        self._try(self._playing.refresh, watched, paused)
        problem = self._playing.state.problem
        if self._all_have_failed:
            problem = f"No scene can be played.\n{self._failures[self._number]}"
        self.state = replace(
            self._playing.state,
            frame=self._faded_frame(),
            problem=problem,
            cuts=self._cuts,
            camera=self._scenes[self._number].entry.camera,
            status=(f"{self._name}, scene {self._number + 1} of {len(self._scenes)}",),
        )

    @command
    def next_scene(self) -> None:
        """Fade to the next scene now, or cut to it while paused."""
        if self._paused:
            self._change_scene()
            self._begins = -math.inf
        else:
            self._fade_out()

    @command
    def go_to_scene(self, number: int) -> None:
        """As `next_scene`, but to the scene of this number. The first is 1."""
        if not 1 <= number <= len(self._scenes):
            raise InputError(f"{self._name} has scenes 1 to {len(self._scenes)}, and no {number}.")
        self._chosen = number - 1
        self.next_scene()

    @command
    def restart(self) -> None:
        """Begin the present scene's turn again, with no fade."""
        self._playing.close()
        if self._open(self._number):
            self._begins = -math.inf

    def _forward(self, name: str, *arguments: Any) -> None:
        if handler := self._playing.commands().get(name):  # A recording has only some commands.
            handler(*arguments)

    def _advance_clock(self, seconds: float) -> None:
        self._clock += seconds
        if self._clock > self._ends - 1e-9:
            self._change_scene()

    def _try(self, action: Callable[..., None], *arguments: Any) -> None:
        """Call the scene, unless it has failed. After a failure, its last picture fades out."""
        if self._failed:
            return
        try:
            action(*arguments)
        except FAILURES as error:
            if self._playing.recover():
                log.warning("%s", message_of(error))
                return
            self._failed = True
            self._log_failure(self._number, error)
            self._fade_out()

    def _change_scene(self) -> None:
        """Go on to the next scene that opens, or else wait in the dark and try again."""
        self._playing.close()
        _return_freed_memory()
        if not self._failed:
            self._failures.pop(self._number, None)
        first = self._number + 1 if self._chosen is None else self._chosen
        self._chosen = None
        has_waited = self._begins == math.inf
        if has_waited or not self._all_have_failed:
            count = len(self._scenes)
            for ahead in range(count):
                if self._open((first + ahead) % count):
                    return
        self._failed = True
        self._begins, self._ends = math.inf, self._clock + RETRY

    @property
    def _all_have_failed(self) -> bool:
        return self._failed and len(self._failures) == len(self._scenes)

    def _open(self, number: int) -> bool:
        """Start a scene, and return whether it could be opened."""
        scene = self._scenes[number]
        try:
            self._playing = scene.start(self._cursor)
        except FAILURES as error:
            self._log_failure(number, error)
            return False
        self._number, self._failed = number, False
        self._cuts += 1
        self._clock = self._begins = 0.0
        self._ends = scene.entry.duration or self._show.duration or scene.length
        self._fade = min(self._show.fade, self._ends / 2)
        return True

    def _log_failure(self, number: int, error: BaseException) -> None:
        """A failure that comes again in every lap is logged only once."""
        why, name = message_of(error), self._scenes[number].name
        if why != self._failures.get(number):
            log.warning("Skipping scene %d of %s, %s: %s", number + 1, self._name, name, why)
        self._failures[number] = why

    def _fade_out(self) -> None:
        """End the scene early. A fade in that is still under way is reversed."""
        self._ends = min(self._ends, self._clock + min(self._fade, self._clock - self._begins))

    def _faded_frame(self) -> Frame:
        """The scene's frame at the fade's brightness: the same object while neither changes."""
        frame, lag = self._playing.frame, self._playing.state.lag
        # A frame is for the moment that the picture will have reached after `lag`.
        brightness = self._brightness_at(self._clock + lag)
        is_between_ticks = lag > 0 and not self._failed
        if frame is self._unfaded and (is_between_ticks or brightness == self.frame.brightness):
            return self.frame
        self._unfaded = frame
        return frame if brightness == 1 else replace(frame, brightness=brightness)

    def _brightness_at(self, clock: float) -> float:
        if not self._fade:
            return 1.0 if clock >= self._begins else 0.0
        to_nearer_end = min(clock - self._begins, self._ends - clock)
        return float(smoothstep(to_nearer_end / self._fade))


def _return_freed_memory() -> None:
    """glibc keeps the gaps that scenes leave in its heap, and so seems to grow from lap to lap."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class _PreparedScene:
    """One entry of a show, loaded and compiled once, and played from its start at every turn."""

    def __init__(self, entry: ShowEntry, opener: Opener) -> None:
        self.entry, self.name = entry, Path(entry.scene).name
        self.length = DURATION  # Seconds to play for, unless the show says.
        self.previews: list[Frame] = []
        self._opener = opener
        self._start: Callable[[WorldCursor], FrameSource] | None = None
        self._stamp: object = None

    def start(self, cursor: WorldCursor) -> FrameSource:
        """The flight at its start. It is loaded the first time, and after its file has changed."""
        stamp = file_stamp(Path(self.entry.scene))
        if self._start is None or stamp != self._stamp:
            self._start = None  # If loading fails, the next turn tries again.
            opened = self._opener.scene_or_recording(self.entry.scene)
            if isinstance(opened, Scene):
                self._start = self._prepare_scene(opened)
            else:
                self._start = self._prepare_recording(RecordedSource.of(opened, self._opener))
            self._stamp = stamp
        return self._start(cursor)

    def _prepare_scene(self, scene: Scene) -> Callable[[WorldCursor], FrameSource]:
        sim = Simulation(scene)
        sim.step(round(self.entry.start * scene.tick_rate))
        snapshot = sim.snapshot()
        self.previews = rehearse(scene)

        def start(cursor: WorldCursor) -> FrameSource:
            sim.restore(snapshot)
            sim.watch(None)
            return LiveSource(sim, self.name, SceneFile.of(self.entry.scene, scene), cursor)

        return start

    def _prepare_recording(self, source: RecordedSource) -> Callable[[WorldCursor], FrameSource]:
        first, last = source.span
        source.run_to(first + self.entry.start)
        self.length = last - source.time if source.time < last else DURATION
        self.previews = [source.frame]
        return lambda cursor: source.copy()
