"""A live simulation, paced in real time and changed only between ticks."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from orndroids.core.errors import OrndroidsError
from orndroids.scene import Scene, load_scene
from orndroids.simulation import Inspection, Simulation
from orndroids.viewer.gauges import Gauges
from orndroids.viewer.history import History
from orndroids.viewer.player import Player
from orndroids.viewer.scene_file import SceneFile
from orndroids.window import Pacer

log = logging.getLogger("orndroids")


class Flight(Player):
    """Plays a simulation, keeps its history, and follows its scene file."""

    def __init__(self, sim: Simulation, source: str | Path, file: SceneFile) -> None:
        super().__init__(Path(source).name, sim.frame())
        self.sim = sim
        self.file = file
        self.inspection: Inspection | None = None
        self.tick_seconds = 0.0  # Real time that a tick takes, smoothed.
        self._pacer = Pacer()
        self._history = History()
        self._requests: deque[Callable[[], None]] = deque()
        self._beckoning: tuple[ArrayLike | None, bool] = (None, False)
        self._watched: int | None = None
        self._rewound = False  # The present is one of the history's own snapshots.
        self._sought: float | None = None
        self.gauges.scattered(sim.time)

    @property
    def span(self) -> tuple[float, float]:
        return self._history.span(self.frame.time)

    def step(self) -> None:
        self.paused = True
        self._requests.append(self._tick)

    def seek(self, seconds: float) -> None:
        self.paused = True
        self._sought = seconds
        self._requests.append(partial(self._rewind, seconds))

    def skip(self, seconds: float) -> None:
        # Several presses within one frame add up.
        self.seek((self.frame.time if self._sought is None else self._sought) + seconds)

    def edit(self, changes: dict[str, Any]) -> None:
        self._requests.append(lambda: self._apply(self.sim.scene.changed(changes)))

    def scatter(self) -> None:
        """Throw every Orn into one mixed clump."""
        self._requests.append(self._scatter)

    def open_preset(self, name: str) -> None:
        """Start afresh with a bundled scene."""
        self._requests.append(partial(self._restart, name))

    def save(self) -> None:
        """Write the settings in force to the scene file."""
        self._requests.append(self._save)

    def beckon(self, point: ArrayLike | None, threat: bool) -> None:
        """Put the lure or the threat somewhere, or with None take it away."""
        self._beckoning = point, threat

    def advance(self, seconds: float) -> None:
        changed = self._follow_file() | bool(self._requests)
        if self.picked != self._watched:
            self._watched, changed = self.picked, True
            self.sim.watch(self.picked)
        while self._requests:
            try:
                self._requests.popleft()()
            except (OrndroidsError, OSError) as error:
                log.warning("%s", error)
        self._sought = None
        rate = self.sim.scene.tick_rate
        if self.paused:
            self._pacer.blend = 1.0
        else:
            for _ in self._pacer.due(seconds * self.speed, rate):
                changed = True
                self._tick()
                if self.paused:
                    break
        self.lag = (1 - self._pacer.blend) / rate
        if changed:
            self.frame = self.sim.frame()
            self.inspection = self._inspect()
            if not self._rewound:  # Scrubbing keeps the readings ahead, until we fly on.
                self.gauges.record(self.frame)

    def _tick(self) -> None:
        if self._rewound:
            self._history.keep(self.sim)
        self._history.follow(self.sim)
        self._rewound = False
        point, threat = self._beckoning
        self.sim.beckon(point, threat=threat)
        started = time.perf_counter()
        try:
            self.sim.step()
        except OrndroidsError as error:  # A user's own behaviour failed. They can still rewind.
            self.paused = True
            self.complain(error)
        seconds = time.perf_counter() - started
        self.tick_seconds += 0.1 * (min(seconds, 2 * self.tick_seconds + 0.01) - self.tick_seconds)

    def _inspect(self) -> Inspection | None:
        inspection = self.sim.inspect()
        if inspection is None or inspection.forces or not self.paused or self.problem:
            return inspection
        # Nobody watched the last tick, so try the next one, note its forces, and undo it.
        present = self.sim.snapshot()
        with suppress(OrndroidsError):
            self.sim.step()
            inspection = replace(inspection, forces=(self.sim.inspect() or inspection).forces)
        self.sim.restore(present)
        return inspection

    def _rewind(self, seconds: float) -> None:
        if not self._rewound:
            self._history.keep(self.sim)
        self._rewound = True
        if snapshot := self._history.nearest(seconds):
            scene = self.sim.scene
            self.sim.restore(snapshot)
            # The Orns go back, but the settings stay as the panel and the file show them.
            self._apply(scene)

    def _scatter(self) -> None:
        self.sim.scatter()
        self.gauges.scattered(self.sim.time)

    def _apply(self, scene: Scene) -> None:
        if scene is not self.sim.scene:
            self.sim.apply(scene)

    def _restart(self, preset: str) -> None:
        self.sim = Simulation(load_scene(preset))
        self.name, self.picked, self.problem = preset, None, ""
        self._history, self.gauges = History(), Gauges()
        self._rewound = False
        self.gauges.scattered(self.sim.time)

    def _save(self) -> None:
        self.file.save(self.sim.scene)
        self.name, self.problem = self.file.destination.name, ""

    def _follow_file(self) -> bool:
        try:
            if (scene := self.file.saved_scene()) is None:
                return False
            self._apply(scene)
        except OrndroidsError as error:
            self.complain(error)
            return False
        self.name, self.problem = self.file.path.name if self.file.path else self.name, ""
        log.info("Applied %s.", self.file.path)
        return True
