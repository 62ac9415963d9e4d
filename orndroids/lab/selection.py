"""Choosing the frames of a trajectory that are measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Frame, Stage
from orndroids.lab.console import progress
from orndroids.lab.members import Doubles
from orndroids.trajectory import Trajectory


@dataclass(frozen=True)
class Selection:
    """Each `every`-th frame after `skip` seconds that has `min_count` individuals."""

    frames: Sequence[Frame]
    every: int = 1
    skip: float = 0
    min_count: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.every, int | np.integer) or self.every < 1:
            raise InputError(f"every: must be a whole number from 1, not {self.every!r}.")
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

    def __iter__(self) -> Iterator[tuple[int, Frame]]:
        """Each frame's number and the frame, read one at a time."""
        found = False
        with progress("Measuring", len(self.indices)) as advance:
            for index in self.indices:
                frame = self.frames[index]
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
