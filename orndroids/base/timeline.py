"""Values and a camera as functions of time. They keep no state, so any time can be asked for."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

SLACK = 1e-9  # Seconds by which a tick's time may fall short of a cue's, through rounding.
Pose = NDArray[np.float64]  # (3, 3): the eye, its target, and the field of view and two zeros.
Ease = Literal["smooth", "linear", "in", "out"]
Plain = bool | int | float | str | tuple[float, ...] | None  # What a recording can store.
Progress = tuple[tuple[int, float], ...]  # Some changes, by index, and how far each has got.


def smoothstep(share: float) -> float:
    """An ease from 0 to 1 that starts and stops gently. It rests outside that range."""
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


_CURVES: dict[Ease, Callable[[float], float]] = {
    "smooth": smoothstep,
    "linear": lambda x: x,
    "in": lambda x: x * x,
    "out": lambda x: x * (2 - x),
}
_START = attrgetter("at")
_COLOUR = re.compile("#[0-9a-f]{6}")


# Values.


def mix(start: Any, end: Any, share: float) -> Any:
    """The number, array, vector or colour that is `share` of the way. All else is `end` at once."""
    kinds = type(start), type(end)
    if kinds == (int, int):
        return round(start + (end - start) * share)
    if all(kind in (int, float, np.ndarray) for kind in kinds):
        return start * (1 - share) + end * share
    if kinds == (tuple, tuple) and len(start) == len(end):
        return tuple(mix(a, b, share) for a, b in zip(start, end, strict=True))
    if kinds == (str, str) and _COLOUR.fullmatch(start) and _COLOUR.fullmatch(end):
        first, last = tuple(bytes.fromhex(start[1:])), tuple(bytes.fromhex(end[1:]))
        return "#" + bytes(mix(first, last, share)).hex()
    return end


def looped(time: float, loop: float | None) -> float:
    """The place in a timeline that starts again every `loop` seconds."""
    return time - loop * ((time + SLACK) // loop) if loop else time


@dataclass(frozen=True)
class Change:
    """A move to `value` that starts `at` a time. A ramp moves from `value` to the scene's own."""

    at: float
    over: float
    value: Plain
    ease: Ease = "smooth"
    start: Plain = None  # Stands in for a setting that is omitted, such as a theme's colour.
    is_ramp: bool = False

    def progress(self, time: float) -> float:
        """From 0 to 1, once it has begun."""
        if not self.over or time >= self.at + self.over:
            return 1.0
        return _CURVES[self.ease](max(time - self.at, 0.0) / self.over)


@dataclass(frozen=True)
class Track:
    """The changes to one dotted key, in order. Each eases from whatever those before it give."""

    key: str
    first: Plain
    changes: tuple[Change, ...]
    loop: float | None = None

    def in_force(self, time: float) -> Progress:
        """The index and the progress of each change that shapes the value at a time."""
        time, found = looped(time, self.loop), []
        begun = bisect_right(self.changes, time + SLACK, key=_START)
        for index in reversed(range(begun)):
            change = self.changes[index]
            progress = change.progress(time)
            found.append((index, progress))
            if progress == 1 and not change.is_ramp:  # It hides all those before it.
                break
        return tuple(reversed(found))

    def value(self, time: float, own: Any, read: Callable[[Any], Any] = lambda given: given) -> Any:
        """The value at a time, given the scene's `own`. Changes' values go through `read`."""
        value = own
        for index, progress in self.in_force(time):
            change = self.changes[index]
            if change.is_ramp:
                value = mix(read(change.value), own, progress) if progress < 1 else value
            elif progress < 1:
                value = mix(change.start if value is None else value, read(change.value), progress)
            else:
                value = read(change.value)
        return value


def with_value(data: Any, steps: list[str], value: Any) -> Any:
    """Settings, a dataclass or a tuple with the value at a path replaced, and left unchecked."""
    if not steps:
        return data if data == value else value
    step, *rest = steps
    old = data[int(step)] if isinstance(data, tuple) else getattr(data, step)
    new = with_value(old, rest, value)
    if new is old:
        return data
    if isinstance(data, tuple):
        return (*data[: int(step)], new, *data[int(step) + 1 :])
    if isinstance(data, BaseModel):
        return data.model_copy(update={step: new})
    return replace(data, **{step: new})


# The camera: a cubic Hermite spline through keyframes.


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
    keys = _with_nearby_laps(list(keyframes), loop) if loop else list(keyframes)
    # A tick's switches show at once, so a cut that comes with them must not lag.
    cuts = (b.time for a, b in pairwise(keys) if a.time == b.time and b.time <= time + SLACK)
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


def _with_nearby_laps(keys: list[Keyframe], loop: float) -> list[Keyframe]:
    """The keyframes, with as many from the laps before and after as the spline needs."""
    first, last = keys[0], keys[-1]
    closed = last.time - first.time == loop and replace(first, time=last.time) == last
    lap = keys[:-1] if closed else keys
    earlier = [replace(key, time=key.time - loop) for key in lap[-3:]]
    later = [replace(key, time=key.time + loop) for key in lap[:2]]
    return earlier + lap + later


def _tangent(arriving: Pose, leaving: Pose) -> Pose:
    """Van Leer's mean of two velocities. It is zero beside a rest, so the path cannot overshoot."""
    a = np.linalg.norm(arriving, axis=1, keepdims=True)
    b = np.linalg.norm(leaving, axis=1, keepdims=True)
    return (arriving * b + leaving * a) / np.maximum(a + b, 1e-30)


# What frames and recordings carry.


@dataclass(frozen=True)
class Timeline:
    """What a scene's timeline does to the picture alone. A track's key is a path in the Stage."""

    tracks: tuple[Track, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    loop: float | None = None  # seconds
