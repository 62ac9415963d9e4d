"""Choosing the frames of a trajectory that are measured."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame, Stage
from orndroids.lab.console import progress
from orndroids.lab.measures import Measures
from orndroids.lab.members import Doubles
from orndroids.trajectory import Trajectory

KEPT_ROWS = 1_000_000  # about 100 MB
PROBES = 100


@dataclass(frozen=True)
class Selection:
    """Each `every`-th frame after `skip` seconds that has `min_count` individuals."""

    frames: Sequence[Frame]
    every: int = 1
    skip: float = 0
    min_count: int = 0
    tribe: int | None = None  # whose members are measured, or everyone
    max_delay: float | None = None  # the seconds over which a follower is looked for
    # A table may go through the frames several times, so the first of them are read only once.
    _kept: dict[int, Frame] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.every, int | np.integer) or self.every < 1:
            raise InputError(f"every: must be a whole number from 1, not {self.every!r}.")
        if self.max_delay is not None and not self.max_delay > 0:
            raise InputError(f"--max-delay: must be above 0 seconds, not {self.max_delay}.")
        if not len(self.frames):
            raise InputError("There is no frame to measure.")

    @cached_property
    def name(self) -> str:
        """The file's name, if the frames are a file's."""
        return self.frames.path.name if isinstance(self.frames, Trajectory) else "frames"

    @cached_property
    def stage(self) -> Stage:
        return self.frames.stage if isinstance(self.frames, Trajectory) else self.frames[0].stage

    @cached_property
    def times(self) -> Doubles:
        """Of all the frames, in seconds."""
        if isinstance(self.frames, Trajectory):
            return self.frames.times
        return np.array([frame.time for frame in self.frames])

    @cached_property
    def indices(self) -> range:
        """The frames' numbers, whatever their counts."""
        late = np.flatnonzero(self.times >= self.times[0] + self.skip - 1e-9)
        return range(late[0] if len(late) else len(self.times), len(self.times), self.every)

    @cached_property
    def interval(self) -> float:
        """The usual seconds from one chosen frame to the next, or 0 if there is only one."""
        steps = np.diff(self.times[self.indices])
        return float(np.median(steps)) if len(steps) else 0.0

    def name_of(self, individual: int) -> str:
        """What its file calls the individual with this id."""
        names = self.frames.names if isinstance(self.frames, Trajectory) else {}
        return names.get(individual, str(individual))

    def members(self) -> Iterator[tuple[int, Measures]]:
        """Each frame's number, and the tribe or the whole flock in it."""
        return ((index, Measures(frame, self.tribe)) for index, frame in self)

    def typical(self, measure: Callable[[Measures], Any], fewest: int) -> float:
        """The median of a function, over some of the frames that have `fewest` members; or 0."""
        found, due = [], 0.0
        for at, (_, members) in enumerate(self.members()):
            if at >= due and members.count >= fewest:
                found.append(float(measure(members)))
                due = at + len(self.indices) / PROBES
        return float(np.median(found or [0.0]))

    def __iter__(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's number and the frame, read one at a time."""
        found, kept = False, 0
        with progress("Measuring", len(self.indices)) as advance:
            for index in self.indices:
                frame = self._kept.get(index) or self.frames[index]
                if (kept := kept + len(frame.id) + 50) < KEPT_ROWS and not frame.scents:
                    self._kept[index] = frame
                if len(frame.stage.tribes) != len(self.stage.tribes):
                    raise InputError(f"Frame {index} has other tribes. Measure each part alone.")
                if len(frame.id) >= self.min_count:
                    found = True
                    yield index, frame
                advance(1)
        if not found:
            raise InputError(
                f"{self.name}: none of its {len(self.times)} frames, over "
                f"{np.ptp(self.times):g} s, is left to measure. Lower --skip or --min-count."
            )
