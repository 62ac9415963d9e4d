"""A simulation as a frame source: fixed ticks, rewinding, and its scene file."""

import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter, thread_time
from typing import Any

from numpy.typing import ArrayLike

from orndroids.base.errors import OrndroidsError
from orndroids.base.registry import Registered
from orndroids.base.settings import MAX_LENGTH, normalise_key
from orndroids.base.timeline import looped
from orndroids.scene import Scene, load_scene
from orndroids.scene.keys import walk
from orndroids.senses.sensors import Sensor
from orndroids.simulation import Inspection, Simulation, Snapshot
from orndroids.steering.movers import Mover
from orndroids.viewer.player.edits import UnsavedWork
from orndroids.viewer.player.live_scene import LiveScene, SceneFile
from orndroids.viewer.player.source import (
    FAILURES,
    Commands,
    FrameSource,
    MeasureLog,
    command,
    commands_of,
)

# The user's cursor and head in a simulation's world.


class WorldCursor:
    """Where the user's devices point. It is placed before each tick, since a rewind moves it.

    Each device gives a name for itself as the `holder`, and lets go only of what it holds. The
    world has one cursor: of several, the one that was pressed last has it.
    """

    def __init__(self) -> None:
        self._points: dict[str, ArrayLike] = {}
        self._lures: dict[str, tuple[ArrayLike, bool]] = {}
        self._head: tuple[ArrayLike | None, float] | None = None
        self._has_hovered = self._has_lured = False

    @command
    def hover(self, point: ArrayLike | None, holder: str = "cursor") -> None:
        """Put the cursor at a point of the world, or with None take it away."""
        _hold(self._points, holder, point)
        self._has_hovered = True

    @command
    def lure(self, point: ArrayLike | None, threat: bool = False, holder: str = "cursor") -> None:
        """Put the lure or the threat at a point of the world, or with None let go."""
        _hold(self._lures, holder, None if point is None else (point, threat))
        self._has_lured = True

    @command
    def visit(self, point: ArrayLike | None, radius: float) -> None:
        """Put the visitor's head at a point of the world, or with None take it away."""
        self._head = point, min(radius, MAX_LENGTH)

    def place(self, sim: Simulation) -> None:
        """Hovering alone leaves a program's own lure or threat where it is."""
        if self._head:
            sim.visit(*self._head)
        if self._lures:
            sim.beckon(*next(reversed(self._lures.values())))
        elif self._has_lured or (self._has_hovered and sim.snapshot().state.cursor_mode == "idle"):
            sim.hover(next(reversed(self._points.values()), None))


def _hold(held: dict[str, Any], holder: str, value: object) -> None:
    if value is None:
        held.pop(holder, None)
    else:
        held[holder] = value


def reads_cursor(scene: Scene) -> bool:
    """Whether a scene names the cursor, or uses a class of the user's, which might look for it."""
    named = Sensor.kinds | Mover.kinds
    words = ["cursor", *(normalise_key(kind) for kind in named if not named[kind].is_built_in())]
    return any(
        any(word in normalise_key(value) for word in words)
        if isinstance(value, str)
        else isinstance(value, Registered) and not value.is_built_in()
        for _, value in walk(scene)
    )


# The last half minute of a flight, for rewinding.


SECONDS = 30.0
MOST_BYTES = 256_000_000
FINEST, COARSEST = 0.1, 0.5  # Seconds between snapshots: coarser first, and then fewer.


class History:
    """Snapshots by simulated time. Flying on from an earlier one forgets those after it."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes = most_bytes
        self._kept: deque[tuple[float, Snapshot]] = deque()
        self._latest, self._interval = -math.inf, FINEST
        self.nbytes = 0

    def span(self, now: float) -> tuple[float, float]:
        """The earliest and latest times that can be returned to."""
        return (self._kept[0][0], max(now, self._kept[-1][0])) if self._kept else (now, now)

    def follow(self, sim: Simulation) -> None:
        """Call before each tick. It takes a snapshot when one is due."""
        if not 0 <= sim.time - self._latest < self._interval - 1e-9:
            self.keep(sim)

    def keep(self, sim: Simulation) -> None:
        """Make the simulation's present the latest packet."""
        while self._kept and self._kept[-1][0] >= sim.time:
            self.nbytes -= self._kept.pop()[1].nbytes
        self._latest, snapshot = sim.time, sim.snapshot()
        self._kept.append((sim.time, snapshot))
        self.nbytes += snapshot.nbytes
        self._interval = min(max(SECONDS * snapshot.nbytes / self._most_bytes, FINEST), COARSEST)
        while self._kept and (
            self.nbytes > self._most_bytes or self._kept[0][0] < sim.time - SECONDS - FINEST
        ):
            self.nbytes -= self._kept.popleft()[1].nbytes

    def nearest(self, seconds: float) -> Snapshot | None:
        """The snapshot closest to a time."""
        if not self._kept:
            return None
        return min(self._kept, key=lambda kept: abs(kept[0] - seconds))[1]


# One `play` may spend a third of the time that it plays, within these limits in seconds. Ticks that
# would not fit are dropped, since they would make the next frame late too. It counts this thread's
# processor time, since waiting for the drawing to release the GIL is no reason to slow the flock.
TICK_BUDGET = 0.012, 0.03

log = logging.getLogger("orndroids")


class LiveSource(FrameSource):
    """Plays a simulation. `file` is watched and saved to; it need not be where `sim` came from."""

    def __init__(
        self,
        sim: Simulation,
        name: str = "scene",
        file: SceneFile | None = None,
        cursor: WorldCursor | None = None,
    ) -> None:
        super().__init__(name, sim.shared_frame(), sim.room)
        self._file = file or SceneFile(None)
        self._cursor = cursor or WorldCursor()
        self._live = LiveScene(sim, self._file)
        self._start(sim)

    def commands(self) -> Commands:
        return commands_of(self, self._cursor)

    def _start(self, sim: Simulation) -> None:
        self._sim, self._history, self._first_time, self.lag = sim, History(), sim.time, 0.0
        self._live.start(sim)
        self.measures = MeasureLog(scattered_at=sim.time)
        self._watched: int | None = None
        self._rewound = False  # The present is one of the history's own snapshots.
        self._stale = True  # The simulation has changed since `frame` was taken.

    @property
    def time(self) -> float:
        return self._sim.time - self.lag

    @property
    def span(self) -> tuple[float, float]:
        return self._history.span(self._sim.time)

    def run_to(self, time: float) -> None:
        if ticks := self._ticks_to(time):
            self._stale = True
            self._sim.step(ticks)
        # Nothing is earlier than the frame that we started with.
        self.lag = max(self._sim.time - max(time, self._first_time), 0.0)

    def play(self, seconds: float) -> None:
        time, started, (least, most) = self.time + seconds, thread_time(), TICK_BUDGET
        for done in range(1, self._ticks_to(time) + 1):
            self.step()
            if (thread_time() - started) * (done + 1) / done > min(max(seconds / 3, least), most):
                break
        self.lag = max(self._sim.time - time, 0.0)

    def step(self) -> None:
        if self._rewound:
            self._history.keep(self._sim)
        self._history.follow(self._sim)
        self._rewound, self._stale = False, True
        self._cursor.place(self._sim)
        started = perf_counter()
        with self._live.guarded(is_tick=True):
            self._sim.step()
        seconds = min(perf_counter() - started, 2 * self.tick_seconds + 0.01)  # not a compile's
        self.tick_seconds += 0.1 * (seconds - self.tick_seconds)

    def seek(self, time: float) -> None:
        if not self._rewound:
            self._history.keep(self._sim)
        self._rewound, self._stale, self.lag = True, True, 0.0
        if snapshot := self._history.nearest(time):
            scene = self._sim.scene
            self._sim.restore(snapshot)
            # The Orns go back, but the settings stay as the panel and the file show them.
            if scene is not snapshot.scene:
                self._sim.apply(scene)

    def refresh(self, watched: int | None, paused: bool) -> None:
        if paused:
            self.lag = 0.0
        if watched != self._watched:
            self._watched, self._stale = watched, True
            self._sim.watch(watched)
        self.files, self.save_path = self._file.known, self._file.destination
        if self._stale or self.scene is not self._live.scene:
            scene, self.solo, self._stale = self._live.scene, self._live.solo, False
            if scene is not self.scene:
                self.scene, self.reads_cursor = scene, reads_cursor(scene)
            self.room, self.rules = self._sim.room, self._sim.rules_in_force()
            self.globals = {name: float(self._sim.variable(name)) for name in scene.globals}
            self.inspection = None  # A plugin's sensor may fail in either of these.
            with self._live.guarded(is_tick=False):
                self.frame = self._sim.shared_frame()
                self.inspection = self._inspect(paused)
            if not self._rewound:  # Scrubbing keeps the readings ahead, until we fly on.
                self.measures = self.measures.recorded(self.frame)

    def poll_files(self) -> bool:
        try:
            if not self._live.poll():
                return False
            self.problem = ""
        except OrndroidsError as error:
            self.report(error)
        if self._file.path and self._file.is_playing:
            self.name = self._file.path.name
        self._stale = True
        return not self.problem

    def close(self) -> None:
        self._live.leave()

    def recover(self) -> bool:
        if undone := self._live.undo_reload():
            self.problem += "\nThe code from before that save is flying."
            self._stale = True
        return undone

    @command
    def edit(self, changes: dict[str, Any]) -> None:
        """Change the scene's settings, by their dotted keys."""
        self._live.edit(changes)
        self._stale = True
        for key in filter(lambda key: self._live.scene.schedule.holds(key, self.time), changes):
            log.info("The timeline has set %s, so this acts only before it does.", key)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        self._live.try_edit(changes, undone, self.tick_seconds)
        self._stale = True

    @command
    def add_keyframe(self, position: list[float], look_at: list[float], fov: float) -> None:
        """Have the timeline's camera be here at this time."""
        at = round(looped(self.time, self._live.scene.schedule.loop), 2) + 0.0
        self._live.add_keyframe((at, position, look_at, fov))
        self._stale = True
        log.info("Added a keyframe at %g s. 6 shows the timeline's camera, and Ctrl-S saves.", at)

    @command
    def set_solo(self, rule: str | None) -> None:
        """Have one rule alone steer, or with None all that the scene says."""
        self._live.apply(self._live.scene, rule)
        self._stale = True

    @command
    def scatter(self) -> None:
        """Throw every Orn into one mixed clump."""
        self._sim.scatter()
        self.measures, self._stale = self.measures.scattered(self._sim.time), True

    @command
    def catch_up(self) -> None:
        """Show what a program has done to the simulation meanwhile."""
        if self._sim.scene is not self._live.scene and not self._live.solo:
            self._live.start(self._sim)
        self._stale = True

    @command
    def send_event(self, event: str) -> None:
        """Send an event to every brain."""
        self._sim.send(event)

    @command
    def open(self, source: str | Path) -> None:
        """Start afresh with a preset, by its name, or a scene file, by its Path."""
        sim = Simulation(load_scene(source))
        self._live.leave()
        self._start(sim)
        self._file.opened(source, self._sim.scene)
        self.name, self.problem = Path(source).name, ""

    @command
    def save(self, camera: dict[str, Any] | None = None) -> None:
        """Write the changed settings, with any keys that place the camera, to the scene file."""
        scene = self._live.scene.changed(camera) if camera else self._live.scene
        self.name, self.problem = self._file.save(scene).name, ""
        if self._live.solo:
            log.info("Solo is not saved: the file has all the rules.")
        if camera:
            self.edit(camera)
        self._live.unsaved = UnsavedWork()

    def _ticks_to(self, time: float) -> int:
        """How many ticks lead to the first frame that is not before `time`."""
        return max(math.ceil((time - self._sim.time) * self._sim.scene.tick_rate - 1e-6), 0)

    def _inspect(self, paused: bool) -> Inspection | None:
        inspection = self._sim.inspect()
        if inspection is None or inspection.forces or not paused or self.problem:
            return inspection
        # Nobody watched the last tick, so try the next one, note its forces, and undo it.
        present = self._sim.snapshot()
        with suppress(*FAILURES):
            self._sim.step()
            inspection = replace(inspection, forces=(self._sim.inspect() or inspection).forces)
        self._sim.restore(present)
        return inspection
