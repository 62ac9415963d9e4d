"""A recorded flight, played round and round."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.look import Look
from orndroids.trajectory import Trajectory
from orndroids.viewer.player import Player

log = logging.getLogger("orndroids")


class Replay(Player):
    """Plays a trajectory. Only its look can be changed."""

    def __init__(self, trajectory: Trajectory, look: Look) -> None:
        self._stage = replace(trajectory.stage, look=look)
        super().__init__(trajectory.path.name, replace(trajectory[0], stage=self._stage))
        self._trajectory = trajectory
        self._time = self._shown = self.span[0]

    @property
    def span(self) -> tuple[float, float]:
        return float(self._trajectory.times[0]), float(self._trajectory.times[-1])

    def step(self) -> None:
        times = self._trajectory.times
        self.seek(times[np.searchsorted(times, self._time, side="right") % len(times)])

    def seek(self, seconds: float) -> None:
        self.paused = True
        self._time = float(np.clip(seconds, *self.span))

    def skip(self, seconds: float) -> None:
        self.seek(self._time + seconds)

    def edit(self, changes: dict[str, Any]) -> None:
        try:
            self._stage = replace(self._stage, look=self._stage.look.changed(changes))
        except InputError as error:
            log.warning("%s", error)

    def advance(self, seconds: float) -> None:
        first, last = self.span
        if not self.paused:
            later = min(self._time + seconds * self.speed, last)
            self._time = first if self._time == last else later
        if self._time == self._shown and self.frame.stage is self._stage:
            return
        self._shown = self._time
        try:
            self.frame = replace(self._trajectory.at(self._time), stage=self._stage)
        except InputError as error:  # The frames before the damage can still be watched.
            self.frame = replace(self.frame, stage=self._stage)
            self.paused = True
            self.complain(error)
        else:
            self.problem = ""
            self.gauges.record(self.frame)
