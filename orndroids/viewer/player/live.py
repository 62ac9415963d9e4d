"""A simulation as a frame source: ticks paced to real time, rewinding, and the user's cursor."""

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
from orndroids.lab.running import BeforeTick, fly_to
from orndroids.scene import Scene, load_scene
from orndroids.scene.keys import walk
from orndroids.senses.sensors import Sensor
from orndroids.simulation import Inspection, Simulation, Snapshot
from orndroids.simulation.precompile import rehearse_in_background
from orndroids.steering.movers import Mover
from orndroids.viewer.player.edits import NewKeyframe, UnsavedWork
from orndroids.viewer.player.live_scene import LiveScene, SceneFile
from orndroids.viewer.player.readings import MeasureLog
from orndroids.viewer.player.source import FAILURES, Commands, FrameSource, command, commands_of

# One `play` may spend a third of the time that it plays, within these limits in seconds. Ticks that
# would not fit are dropped, since they would make the next frame late too. It counts this thread's
# processor time, since waiting for the drawing to release the GIL is no reason to slow the flock.
TICK_BUDGET = 0.012, 0.03

# Of the history that rewinding uses. A large flock's snapshots are further apart, and then fewer.
HISTORY_SECONDS = 30.0
HISTORY_BYTES = 256_000_000
SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.1, 0.5  # seconds between snapshots

log = logging.getLogger("orndroids")


class LiveSource(FrameSource):
    """Plays a simulation. `file` is watched and saved to; it need not be where `sim` came from.

    `before_tick` is called with `sim` before each tick, until another scene is opened.
    """

    def __init__(
        self,
        sim: Simulation,
        name: str = "scene",
        file: SceneFile | None = None,
        cursor: "WorldCursor | None" = None,
        before_tick: BeforeTick | None = None,
    ) -> None:
        super().__init__(name, sim.shared_frame(), sim.room)
        self._file = file or SceneFile(None)
        self._cursor = cursor or WorldCursor()
        self._live = LiveScene(sim, self._file)
        self._tick_seconds = 0.0
        self._before_tick = before_tick
        self._start(sim)

    def _start(self, sim: Simulation) -> None:
        self._sim = sim
        self._watched: int | None = None
        self._live.start(sim)
        self._forget_the_past()

    def _forget_the_past(self) -> None:
        self._history = History()
        self._first_time = self._sim.time
        self._rewound = False  # The present is one of the history's own snapshots.
        self._stale = True  # The simulation has changed since `frame` was taken.
        self.update_state(lag=0.0, measures=MeasureLog(scattered_at=self._sim.time))

    def commands(self) -> Commands:
        return commands_of(self, self._cursor)

    @property
    def time(self) -> float:
        return self._sim.time - self.state.lag

    def run_to(self, time: float) -> None:
        if ticks := self._ticks_to(time):
            self._stale = True
            fly_to(self._sim, self._sim.tick + ticks, before_tick=self._before_tick)
        self._show_time(max(time, self._first_time))  # No frame is earlier than our first.

    def play(self, seconds: float) -> None:
        time, started = self.time + seconds, thread_time()
        least, most = TICK_BUDGET
        budget = min(max(seconds / 3, least), most)
        for done in range(1, self._ticks_to(time) + 1):
            self.step()
            seconds_per_tick = (thread_time() - started) / done
            if seconds_per_tick * (done + 1) > budget:
                break
        self._show_time(time)
        if self._tick_seconds:  # The flock is flying.
            rehearse_in_background(self._sim.scene)

    def step(self) -> None:
        if self._rewound:
            self._history.keep(self._sim)
        self._history.follow(self._sim)
        self._rewound, self._stale = False, True
        self._cursor.place(self._sim)
        if self._before_tick:
            self._before_tick(self._sim)
            self.catch_up()
        started = perf_counter()
        with self._live.guarded(is_tick=True):
            self._sim.step()
        # The limit keeps a tick that had to compile from swamping the average.
        seconds = min(perf_counter() - started, 2 * self._tick_seconds + 0.01)
        self._tick_seconds += 0.1 * (seconds - self._tick_seconds)

    def seek(self, time: float) -> None:
        if not self._rewound:
            self._history.keep(self._sim)
        self._rewound = self._stale = True
        self.update_state(lag=0.0)
        if snapshot := self._history.nearest(time):
            scene = self._sim.scene
            self._sim.restore(snapshot)
            # The Orns go back, but the settings stay as the panel and the file show them.
            if scene is not snapshot.scene:
                self._sim.apply(scene)

    def refresh(self, watched: int | None, paused: bool) -> None:
        if watched != self._watched:
            self._watched, self._stale = watched, True
            self._sim.watch(watched)
        self.update_state(
            lag=0.0 if paused else self.state.lag,
            span=self._history.span(self._sim.time),
            tick_seconds=self._tick_seconds,
            files=self._file.known,
            save_path=self._file.destination,
        )
        if self._stale or self.state.scene is not self._live.scene:
            self._stale = False
            self._read_simulation(paused)

    def poll_files(self) -> bool:
        try:
            if not self._live.poll():
                return False
            self.update_state(problem="")
        except OrndroidsError as error:
            self.report(error)
        if self._file.path and self._file.is_playing:
            self.update_state(name=self._file.path.name)
        self._stale = True
        return not self.state.problem

    def close(self) -> None:
        self._live.leave()

    def recover(self) -> bool:
        if not self._live.undo_reload():
            return False
        problem = f"{self.state.problem}\nThe code from before that save is flying."
        self.update_state(problem=problem)
        self._stale = True
        return True

    @command
    def edit(self, changes: dict[str, Any]) -> None:
        """Change the scene's settings, by their dotted keys."""
        self._live.edit(changes)
        self._stale = True
        for key in changes:
            if self._live.scene.schedule.holds(key, self.time):
                log.info("The timeline has set %s, so this acts only before it does.", key)

    @command
    def try_edit(self, changes: dict[str, Any], undone: Callable[[str], None]) -> None:
        self._live.try_edit(changes, undone, self._tick_seconds)
        self._stale = True

    @command
    def add_keyframe(self, position: list[float], look_at: list[float], fov: float) -> None:
        """Add a keyframe of the timeline's camera, at the present time."""
        at = round(looped(self.time, self._live.scene.schedule.loop), 2) + 0.0  # never -0.0
        self._live.add_keyframe(NewKeyframe(at, position, look_at, fov))
        self._stale = True
        log.info("Added a keyframe at %g s. 6 shows the timeline's camera, and Ctrl-S saves.", at)

    @command
    def set_solo(self, rule: str | None) -> None:
        """Steer by one rule alone, or with None by the whole scene again."""
        self._live.apply(self._live.scene, rule)
        self._stale = True

    @command
    def scatter(self) -> None:
        """Throw every Orn into one mixed clump."""
        self._sim.scatter()
        self.update_state(measures=self.state.measures.scattered(self._sim.time))
        self._stale = True

    @command
    def restart(self) -> None:
        """Begin the flight again, with the settings as they are now."""
        self._sim.restart()
        self._forget_the_past()

    @command
    def catch_up(self) -> None:
        """Show the changes that other code, such as a notebook's cell, made to the simulation."""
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
        self._before_tick = None
        self._start(sim)
        self._file.opened(source, sim.scene)
        self.update_state(name=Path(source).name, problem="")

    @command
    def save(self, camera: dict[str, Any] | None = None) -> None:
        """Write the changed settings, with any keys that place the camera, to the scene file."""
        scene = self._live.scene.changed(camera) if camera else self._live.scene
        path = self._file.save(scene)
        self.update_state(name=path.name, problem="")
        if self._live.solo:
            log.info("Solo is not saved: the file has all the rules.")
        if camera:
            self.edit(camera)
        self._live.unsaved = UnsavedWork()

    def _ticks_to(self, time: float) -> int:
        """How many ticks lead to the first frame that is not before `time`."""
        return max(math.ceil((time - self._sim.time) * self._sim.scene.tick_rate - 1e-6), 0)

    def _show_time(self, time: float) -> None:
        """Have the picture show this time, or the simulation's if that has not got so far."""
        self.update_state(lag=max(self._sim.time - time, 0.0))

    def _read_simulation(self, paused: bool) -> None:
        """Put the simulation's present frame, and all that goes with it, into the state."""
        sim, scene = self._sim, self._live.scene
        if scene is not self.state.scene:
            self.update_state(scene=scene, reads_cursor=reads_cursor(scene))
        self.update_state(
            solo=self._live.solo,
            room=sim.room,
            rules=sim.rules_in_force(),
            inspection=None,
        )
        with self._live.guarded(is_tick=False):  # A plugin's sensor may fail in either line.
            self.frame = sim.shared_frame()
            self.update_state(inspection=self._inspect(paused))
        if not self._rewound:  # Scrubbing keeps the later readings, until we fly on.
            self.update_state(measures=self.state.measures.recorded(self.frame))

    def _inspect(self, paused: bool) -> Inspection | None:
        inspection = self._sim.inspect()
        if inspection is None or inspection.forces or not paused or self.state.problem:
            return inspection
        # Nobody watched the last tick, so try the next one, note its forces, and undo it.
        present = self._sim.snapshot()
        with suppress(*FAILURES):
            self._sim.step()
            if following := self._sim.inspect():
                inspection = replace(inspection, forces=following.forces)
        self._sim.restore(present)
        return inspection


class History:
    """Snapshots of the last half minute. Flying on from an earlier one forgets those after it."""

    def __init__(self, most_bytes: int = HISTORY_BYTES) -> None:
        self._most_bytes = most_bytes
        self._kept: deque[Snapshot] = deque()
        self._latest = -math.inf  # When the last snapshot was taken, even if it was too large.
        self._interval = SHORTEST_INTERVAL
        self.nbytes = 0

    def span(self, now: float) -> tuple[float, float]:
        """The earliest and latest times that can be returned to."""
        if not self._kept:
            return now, now
        return self._kept[0].time, max(now, self._kept[-1].time)

    def follow(self, sim: Simulation) -> None:
        """Call before each tick. It takes a snapshot when one is due."""
        if not 0 <= sim.time - self._latest < self._interval - 1e-9:
            self.keep(sim)

    def keep(self, sim: Simulation) -> None:
        """Take a snapshot now, and forget any that are later, too old, or beyond the memory."""
        now, snapshot = sim.time, sim.snapshot()
        while self._kept and self._kept[-1].time >= now:
            self.nbytes -= self._kept.pop().nbytes
        self._kept.append(snapshot)
        self._latest = now
        self.nbytes += snapshot.nbytes

        affordable = HISTORY_SECONDS * snapshot.nbytes / self._most_bytes
        self._interval = min(max(affordable, SHORTEST_INTERVAL), LONGEST_INTERVAL)
        oldest = now - HISTORY_SECONDS - SHORTEST_INTERVAL
        while self._kept and (self.nbytes > self._most_bytes or self._kept[0].time < oldest):
            self.nbytes -= self._kept.popleft().nbytes

    def nearest(self, time: float) -> Snapshot | None:
        """The snapshot closest to a time."""
        return min(self._kept, key=lambda snapshot: abs(snapshot.time - time), default=None)


class WorldCursor:
    """Where the user's devices point. It is placed before each tick, since a rewind moves it.

    Each device gives a name for itself as the `holder`, and lets go only of what it holds. The
    world has one cursor: of several devices, the one that was pressed last has it.
    """

    def __init__(self) -> None:
        self._points: dict[str, ArrayLike] = {}
        self._lures: dict[str, tuple[ArrayLike, bool]] = {}  # with whether each is a threat
        self._head: tuple[ArrayLike | None, float] | None = None
        self._has_hovered = self._has_lured = False

    @command
    def hover(self, point: ArrayLike | None, holder: str = "cursor") -> None:
        """Put the cursor at a point of the world, or with None take it away."""
        self._has_hovered = True
        if point is None:
            self._points.pop(holder, None)
        else:
            self._points[holder] = point

    @command
    def lure(self, point: ArrayLike | None, threat: bool = False, holder: str = "cursor") -> None:
        """Put the lure or the threat at a point of the world, or with None let go."""
        self._has_lured = True
        if point is None:
            self._lures.pop(holder, None)
        else:
            self._lures[holder] = point, threat

    @command
    def visit(self, point: ArrayLike | None, radius: float) -> None:
        """Put the visitor's head at a point of the world, or with None take it away."""
        self._head = point, min(radius, MAX_LENGTH)

    def place(self, sim: Simulation) -> None:
        """Put the cursor and the head in a simulation."""
        if self._head:
            sim.visit(*self._head)
        if self._lures:
            point, threat = list(self._lures.values())[-1]
            sim.beckon(point, threat)
        # Hovering alone must not take away a lure or a threat that a program has set.
        elif self._has_lured or (self._has_hovered and sim.snapshot().state.cursor_mode == "idle"):
            points = list(self._points.values())
            sim.hover(points[-1] if points else None)


def reads_cursor(scene: Scene) -> bool:
    """Whether a scene names the cursor, or uses a class of the user's, which might look for it."""
    words = ["cursor"]
    for kind, registered in (Sensor.kinds | Mover.kinds).items():
        if not registered.is_built_in():
            words.append(normalise_key(kind))
    for _, value in walk(scene):
        if isinstance(value, str) and any(word in normalise_key(value) for word in words):
            return True
        if isinstance(value, Registered) and not value.is_built_in():
            return True
    return False
