"""Values and a camera as functions of time. They keep no state, so any time can be asked for."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from orndroids.core.camera_path import SLACK, Keyframe

Ease = Literal["smooth", "linear", "in", "out"]
Plain = bool | int | float | str | tuple[float, ...] | None  # What a recording can store.

_CURVES: dict[Ease, Callable[[float], float]] = {
    "smooth": lambda x: x * x * (3 - 2 * x),
    "linear": lambda x: x,
    "in": lambda x: x * x,
    "out": lambda x: x * (2 - x),
}
_COLOUR = re.compile("#[0-9a-f]{6}")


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
        channels = (tuple(bytes.fromhex(colour[1:])) for colour in (start, end))
        return "#" + bytes(mix(next(channels), next(channels), share)).hex()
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

    def in_force(self, time: float) -> tuple[tuple[int, float], ...]:
        """The index and the progress of each change that shapes the value at a time."""
        time, found = looped(time, self.loop), []
        for index in reversed(range(bisect_right(self.changes, time + SLACK, key=_start))):
            found.append((index, progress := self.changes[index].progress(time)))
            if progress == 1 and not self.changes[index].is_ramp:
                break
        return tuple(reversed(found))

    def value(self, time: float, own: Any, read: Callable[[Any], Any] = lambda given: given) -> Any:
        """What becomes of the scene's `own` value. Each change's value goes through `read`."""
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


def _start(change: Change) -> float:
    return change.at


@dataclass(frozen=True)
class Timeline:
    """What a scene's timeline does to the picture alone. A track's key is a path in the Stage."""

    tracks: tuple[Track, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    loop: float | None = None  # seconds


def with_value(data: Any, steps: list[str], value: Any) -> Any:
    """Settings, a dataclass or a tuple with the value at a path replaced, and left unchecked."""
    if not steps:
        return data if data == value else value
    step, *rest = steps
    old = data[int(step)] if isinstance(data, tuple) else getattr(data, step)
    if (new := with_value(old, rest, value)) is old:
        return data
    if isinstance(data, tuple):
        return (*data[: int(step)], new, *data[int(step) + 1 :])
    if isinstance(data, BaseModel):
        return data.model_copy(update={step: new})
    return replace(data, **{step: new})
