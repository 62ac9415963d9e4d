"""A camera's keyframes, and the cubic Hermite spline through them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

SLACK = 1e-9  # Seconds by which a tick's time may fall short of a cue's, through rounding.
Pose = NDArray[np.float64]  # (3, 3): the eye, its target, and the field of view and two zeros.


@dataclass(frozen=True)
class Keyframe:
    """Where the camera is at a time. With no position, it is the ordinary camera."""

    time: float
    position: tuple[float, float, float] | None = None
    look_at: tuple[float, float, float] | str = (0.0, 0.0, 0.0)  # or a tribe's name, or "flock"
    fov: float = 40.0
    follow: bool = False  # Whether the position is measured from what it looks at.


def pose_at(
    keyframes: Sequence[Keyframe],
    loop: float | None,
    time: float,
    lag: float,
    pose: Callable[[Keyframe], Pose],
) -> Pose:
    """The pose `lag` seconds before a time within the loop. `pose` says where a keyframe is now.

    The camera rests before the first keyframe and after the last, unless a loop joins the two.
    Two keyframes at one time are a cut.
    """
    keys = list(keyframes)
    if loop:
        first, last = keys[0], keys[-1]
        closed = last.time - first.time == loop and replace(first, time=last.time) == last
        lap = keys[:-1] if closed else keys
        keys = [replace(key, time=key.time - loop) for key in lap[-3:]] + lap
        keys += [replace(key, time=key.time + loop) for key in lap[:2]]
    # A tick's switches show at once, so a cut that comes with them must not lag.
    cuts = (b.time for a, b in pairwise(keys) if a.time == b.time <= time + SLACK)
    time = max([time - lag, *cuts])
    after = bisect_right([key.time for key in keys], time + SLACK)
    if after in (0, len(keys)):
        return pose(keys[max(after - 1, 0)])
    near = {at: pose(keys[at]) for at in range(max(after - 2, 0), min(after + 2, len(keys)))}

    def velocity(start: int) -> Pose:
        """The mean from one keyframe to the next. The camera carries its speed into a cut."""
        if start < 0 or start + 1 == len(keys):
            return np.zeros((3, 3))
        seconds = keys[start + 1].time - keys[start].time
        return (near[start + 1] - near[start]) / seconds if seconds else velocity(after - 1)

    before, mean, later = map(velocity, (after - 2, after - 1, after))
    seconds = keys[after].time - keys[after - 1].time
    x = max(time - keys[after - 1].time, 0.0) / seconds
    bend = (1 - x) * (_tangent(before, mean) - mean) - x * (_tangent(mean, later) - mean)
    return near[after - 1] + seconds * x * (mean + (1 - x) * bend)


def _tangent(arriving: Pose, leaving: Pose) -> Pose:
    """Van Leer's mean of two velocities. It is zero beside a rest, so the path cannot overshoot."""
    a, b = (np.linalg.norm(each, axis=1, keepdims=True) for each in (arriving, leaving))
    return (arriving * b + leaving * a) / np.maximum(a + b, 1e-30)
