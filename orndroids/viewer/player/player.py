"""The one Player behind the window, the walls and a video file."""

import logging
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from orndroids.base.frame import Frame
from orndroids.base.look import CameraMode, Room
from orndroids.viewer.player.source import (
    FAILURES,
    Commands,
    FrameSource,
    MeasureLog,
    Pane,
    command,
    commands_of,
    message_of,
)

if TYPE_CHECKING:
    from orndroids.scene import Scene
    from orndroids.simulation import Inspection


SLOWEST, FASTEST = 1 / 16, 8.0
EVERY_FRAME = "hover", "lure", "visit"  # Commands that a display may send without end.

log = logging.getLogger("orndroids")


@dataclass(frozen=True, eq=False)
class PlayerState:
    """All that displays and the panel may read. Nothing in it changes once it is published."""

    paused: bool
    speed: float  # simulated seconds in a real one
    watched: int | None  # the id of the Orn under inspection
    frame: Frame  # in any order of rows, and the same object for as long as nothing changes
    lag: float  # simulated seconds by which the picture trails the frame
    span: tuple[float, float]  # the times that "seek" can reach
    panes: tuple[Pane, ...]  # none, or two flocks side by side, of which one has `frame`
    name: str
    room: Room
    problem: str  # an error that stays on the screen until it is fixed
    measures: MeasureLog
    scene: "Scene | None"  # None for a recording
    solo: str | None  # the rule that alone steers, whatever the scene says
    rules: frozenset[str]  # those that steer any Orn at this instant
    globals: Mapping[str, float]
    inspection: "Inspection | None"
    tick_seconds: float  # real time that a tick takes, smoothed
    reads_cursor: bool  # whether "hover" can make any difference
    files: tuple[Path, ...]  # the user's own scene files
    save_path: Path | None  # None: "save" writes a new file
    cuts: int  # goes up whenever a show starts a scene
    camera: CameraMode | None  # the one that the show wants for this scene
    status: tuple[str, ...]  # words for the title bar


DESCRIBED = tuple(field.name for field in fields(PlayerState)[3:])
"""The fields that are the source's attributes of the same names."""


class Input(Protocol):
    """A sender of commands that is polled on the Player's own thread, before each advance."""

    @property
    def status(self) -> str:
        """A few words for the title bar."""

    def poll(self, state: PlayerState, commands: Commands) -> None:
        """These `commands` act at once, on what `state` describes, and raise their errors."""


class Player:
    """Plays a source, applies commands between its ticks, and publishes `state`.

    Any thread may `send` and read `state` while another is in `advance`.
    """

    def __init__(self, source: FrameSource, paused: bool = False) -> None:
        self._source = source
        self._paused, self._speed = paused, 1.0
        self._halted = False  # It was paused by an error, and not by the user.
        self._watched: int | None = None
        self._cuts = source.cuts
        self.inputs: list[Input] = []
        self._queue: deque[tuple[str, tuple[Any, ...]]] = deque()
        self._handlers = source.commands() | commands_of(self)
        self.commands: Commands = {name: partial(self.send, name) for name in self._handlers}
        self.previews = source.previews  # Black frames to draw first, so that shaders are compiled.
        source.refresh(None, paused)
        self._publish()

    def send(self, name: str, *arguments: Any) -> None:
        """Queue one of `commands` for the next `advance`."""
        self._queue.append((name, arguments))

    def advance(self, seconds: float) -> None:
        """Apply the queued commands, let real `seconds` pass, and publish the result."""
        for each in self.inputs:
            each.poll(self.state, self._handlers)
        if self._source.poll_files() and self._halted:
            self._paused = self._halted = False
        for _ in range(len(self._queue)):
            name, arguments = self._queue.popleft()
            try:
                if not self._superseded(name, arguments):
                    self._handlers[name](*arguments)
            except FAILURES as error:
                log.warning("%s", message_of(error))
        if not self._paused:
            self._pause_on_error(self._source.play, seconds * self._speed)
        self._pause_on_error(self._source.refresh, self._watched, self._paused)
        self._publish()

    def run_to(self, time: float) -> None:
        """Go on to exactly a simulated time, for offline rendering. Errors are raised."""
        self._source.run_to(time)
        self._source.refresh(self._watched, self._paused)
        self._publish()

    def close(self) -> None:
        """Call once it has advanced for the last time."""
        self._source.close()

    @command
    def toggle_pause(self) -> None:
        """Pause, or go on."""
        self._paused, self._halted = not self._paused, False

    @command
    def step(self) -> None:
        """Pause, one frame further on."""
        self._paused = True
        self._pause_on_error(self._source.step)

    @command
    def seek(self, time: float) -> None:
        """Pause at a simulated time."""
        self._paused = True
        self._pause_on_error(self._source.seek, time)

    @command
    def skip(self, seconds: float) -> None:
        """Pause, so many seconds forward or back."""
        self.seek(self._source.time + seconds)

    @command
    def set_speed(self, speed: float) -> None:
        """Play so many simulated seconds in a real one."""
        self._speed = min(max(speed, SLOWEST), FASTEST)

    @command
    def change_speed(self, factor: float) -> None:
        """Play faster or slower."""
        self.set_speed(self._speed * factor)

    @command
    def watch(self, id: int | None) -> None:
        """Inspect one Orn, or none."""
        self._watched = id

    def _superseded(self, name: str, arguments: tuple[Any, ...]) -> bool:
        """A dragged slider can send faster than a large flock changes. Its last value will do."""
        if name not in ("seek", "edit"):
            return False
        for later, its in self._queue.copy():
            if later not in EVERY_FRAME:
                return later == name and (name == "seek" or {*arguments[0]} == {*its[0]})
        return False

    def _pause_on_error(self, action: Callable[..., None], *arguments: Any) -> None:
        # After a failing behaviour or a damaged frame, what came before can still be watched.
        try:
            action(*arguments)
        except FAILURES as error:
            self._source.report(error)
            if not self._source.recover() and not self._paused:
                self._paused = self._halted = True

    def _publish(self) -> None:
        source = self._source
        if source.cuts != self._cuts:  # The id would mean another Orn.
            self._cuts, self._watched = source.cuts, None
        described = {name: getattr(source, name) for name in DESCRIBED}
        described["status"] += tuple(each.status for each in self.inputs)
        self.state = PlayerState(self._paused, self._speed, self._watched, **described)


# Running a Player beside the drawing, so that a slow tick or a compile never stops a window.


MOST_OWED = 0.1  # Seconds. Time beyond this is dropped rather than caught up.
# Between its kernels a tick waits this long for the GIL, many times. Python's own wait is 5 ms.
SWITCH_INTERVAL = 0.0002


@contextmanager
def sharing_the_gil() -> Iterator[None]:
    """Within the block, a thread that comes back from C soon has its turn."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class PlayerThread:
    """Makes a Player on a thread of its own, and advances it there, one call at a time."""

    player: Player  # from when `idle` is first true

    def __init__(self, make: Callable[[], Player]) -> None:
        self._executor = ThreadPoolExecutor(1, "orndroids-player")
        self._jobs: deque[Future[None]] = deque()
        self._jobs.append(self._executor.submit(lambda: setattr(self, "player", make())))
        self._lock = threading.Lock()
        self._owed: float | None = None  # the seconds of a call that waits for its turn

    def idle(self, timeout: float | None) -> bool:
        """Wait up to `timeout` seconds for all calls to end. Their exceptions are raised here."""
        wait(self._jobs, timeout)
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return not self._jobs

    def advance(self, seconds: float) -> None:
        """Start `player.advance`, and return at once.

        While one is under way, the seconds add up for the next, which follows it with no gap.
        """
        with self._lock:
            if self._owed is None:
                self._jobs.append(self._executor.submit(self._play_owed))
            self._owed = min((self._owed or 0.0) + seconds, MOST_OWED)

    def close(self, timeout: float | None) -> bool:
        """Apply any commands that still wait, and end. False if that outlasts `timeout`."""
        with self._lock:
            self._owed = self._owed and 0.0
        if hasattr(self, "player"):
            self.advance(0)
            self._jobs.append(self._executor.submit(self.player.close))
        self._executor.shutdown(wait=False)
        return not wait(self._jobs, timeout).not_done

    def _play_owed(self) -> None:
        with self._lock:
            seconds, self._owed = self._owed, None
        self.player.advance(seconds or 0.0)
