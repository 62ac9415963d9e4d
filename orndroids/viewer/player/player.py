"""The one Player behind the window, the walls and a video file, and the thread that runs it."""

import logging
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from orndroids.viewer.player.source import (
    FAILURES,
    Commands,
    FrameSource,
    SourceState,
    command,
    commands_of,
    message_of,
)

SLOWEST, FASTEST = 1 / 16, 8.0
EVERY_FRAME = "hover", "lure", "visit"  # Commands that a display may send in every frame.
MOST_OWED = 0.1  # Seconds. A thread that falls further behind drops the rest.
# Between its kernels a tick waits this long for the GIL, many times. Python's own wait is 5 ms.
SWITCH_INTERVAL = 0.0002

log = logging.getLogger("orndroids")


@dataclass(frozen=True, eq=False, kw_only=True)
class PlayerState(SourceState):
    """All that displays and the panel may read: the source's state, and how it is being played."""

    paused: bool
    speed: float  # simulated seconds in a real one
    watched: int | None  # the id of the Orn under inspection
    homes: int = 0  # goes up whenever the display is asked to go home


class Input(Protocol):
    """A sender of commands that is polled on the Player's own thread, before each advance."""

    @property
    def status(self) -> str:
        """A few words for the title bar."""

    def poll(self, state: PlayerState, commands: Commands) -> None:
        """Call any of `commands`. They act at once, and raise their errors to the caller."""


class Player:
    """Plays a source, applies commands between its ticks, and publishes `state`.

    Any thread may `send` and read `state` while another is in `advance`.
    """

    def __init__(self, source: FrameSource, paused: bool = False) -> None:
        self._source = source
        self._paused, self._speed = paused, 1.0
        self._halted = False  # It was paused by an error, and not by the user.
        self._watched: int | None = None
        self._cuts, self._homes = source.state.cuts, 0
        self.inputs: list[Input] = []
        self._queue: deque[tuple[str, tuple[Any, ...]]] = deque()
        self._handlers = source.commands() | commands_of(self)
        self.commands: Commands = {name: partial(self.send, name) for name in self._handlers}
        self.previews = source.previews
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
        self._apply_queued()
        if not self._paused:
            self._pause_on_error(self._source.play, seconds * self._speed)
        self._pause_on_error(self._source.refresh, self._watched, self._paused)
        self._publish()

    def run_to(self, time: float) -> None:
        """Go on to exactly a simulated time, for offline rendering. Errors are raised."""
        self._source.run_to(time)
        self._source.refresh(self._watched, self._paused)
        self._publish()

    def states_at(self, times: Iterable[float]) -> Iterator[PlayerState]:
        """Run to each simulated time in turn, and yield the state there."""
        for time in times:
            self.run_to(time)
            yield self.state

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
        """Pause, and move by `seconds`: back if it is negative."""
        self.seek(self._source.time + seconds)

    @command
    def set_speed(self, speed: float) -> None:
        """Set the simulated seconds that pass in a real one."""
        self._speed = min(max(speed, SLOWEST), FASTEST)

    @command
    def change_speed(self, factor: float) -> None:
        """Play faster or slower."""
        self.set_speed(self._speed * factor)

    @command
    def watch(self, id: int | None) -> None:
        """Inspect one Orn, or none."""
        self._watched = id

    @command
    def home(self) -> None:
        """Ask the display to put its camera back where the scene starts it."""
        self._homes += 1

    def _apply_queued(self) -> None:
        for _ in range(len(self._queue)):  # Those that arrive meanwhile wait for the next advance.
            name, arguments = self._queue.popleft()
            try:
                if not self._is_superseded(name, arguments):
                    self._handlers[name](*arguments)
            except FAILURES as error:
                log.warning("%s", message_of(error))

    def _is_superseded(self, name: str, arguments: tuple[Any, ...]) -> bool:
        """Whether the next command in the queue seeks again, or edits the same keys again.

        A dragged slider can send faster than a large flock changes, and its last value will do.
        """
        if name not in ("seek", "edit"):
            return False
        for next_name, next_arguments in self._queue.copy():
            if next_name in EVERY_FRAME:
                continue
            if next_name != name:
                return False
            return name == "seek" or set(arguments[0]) == set(next_arguments[0])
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
        state = self._source.state
        if state.cuts != self._cuts:  # In the new scene, the id would mean another Orn.
            self._cuts, self._watched = state.cuts, None
        if self.inputs:
            state = replace(state, status=(*state.status, *(each.status for each in self.inputs)))
        self.state = PlayerState(
            **vars(state),
            paused=self._paused,
            speed=self._speed,
            watched=self._watched,
            homes=self._homes,
        )


@contextmanager
def sharing_the_gil() -> Iterator[None]:
    """Switch threads more often within the block, so that a tick waits less for the GIL."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class PlayerThread:
    """Makes a Player on a thread of its own, and advances it there, one call at a time.

    So a slow tick or a compile never stops the window.
    """

    player: Player  # from when `idle` is first true

    def __init__(self, make: Callable[[], Player]) -> None:
        self._executor = ThreadPoolExecutor(1, "orndroids-player")
        self._jobs: deque[Future[None]] = deque()
        self._jobs.append(self._executor.submit(self._make_player, make))
        self._lock = threading.Lock()
        self._owed: float | None = None  # seconds for the queued advance, if there is one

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
                self._owed = 0.0
                self._jobs.append(self._executor.submit(self._play_owed))
            self._owed = min(self._owed + seconds, MOST_OWED)

    def close(self, timeout: float | None) -> bool:
        """Apply any commands that still wait, and end. False if that outlasts `timeout`."""
        with self._lock:
            if self._owed is not None:
                self._owed = 0.0
        if hasattr(self, "player"):
            self.advance(0)
            self._jobs.append(self._executor.submit(self.player.close))
        self._executor.shutdown(wait=False)
        return not wait(self._jobs, timeout).not_done

    def _make_player(self, make: Callable[[], Player]) -> None:
        self.player = make()

    def _play_owed(self) -> None:
        with self._lock:
            seconds, self._owed = self._owed, None
        self.player.advance(seconds or 0.0)
