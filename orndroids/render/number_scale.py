"""The scale along which Orns are coloured by a number: round, and steady from frame to frame."""

import math

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.render.rows import id_order

Numbers = NDArray[np.float64]

_SAMPLE = 2048
_SPAN = 15.0  # seconds; a scale remembers the values of this span of time and of the one before


class NumberScale:
    """Widens at once and narrows slowly, so that values near a round number make no flicker."""

    def __init__(self) -> None:
        self._name, self._time = "", 0.0
        self._seen: dict[float, list[float]] = {}  # the least and most in each span of time

    def follow(self, frame: Frame) -> None:
        """Note a frame's values. Going back in time, or to another number, starts afresh."""
        name, now = frame.stage.look.colour_by, frame.time // _SPAN
        if name != self._name or frame.time < self._time:
            self._seen = {}
        self._name, self._time = name, frame.time
        if frame.stage.look.colours_by_number and name in frame.extra:
            both = [*self._seen.get(now, []), *_bounds(frame)]
            self._seen = {
                now - 1: self._seen.get(now - 1, []),
                now: both and [min(both), max(both)],
            }

    def ticks(self, frame: Frame) -> Numbers:
        """Evenly spaced round numbers that span the frame's values, and those lately followed."""
        name = frame.stage.look.colour_by
        if frame.extra[name].dtype == bool and frame.extra[name].ndim == 1:
            return np.arange(2.0)
        bounds, is_trait = _bounds(frame), "." in name
        if name == self._name and not is_trait:
            bounds += [bound for span in self._seen.values() for bound in span]
        return _round_ticks(min(bounds, default=0), max(bounds, default=0), close=is_trait)


def numbers(frame: Frame) -> Numbers:
    """(N,) the `extra` that the look colours by. A vector gives its length."""
    values = frame.extra[frame.stage.look.colour_by].astype(float)
    if values.ndim > 1:
        return np.sqrt(np.square(values).sum(axis=tuple(range(1, values.ndim))))
    return values


def _bounds(frame: Frame) -> list[float]:
    """The least and the most of any finite numbers, but for a fiftieth at each end."""
    values = numbers(frame).take(id_order(frame.id))
    values = values[np.isfinite(values)].clip(-1e300, 1e300)
    if not len(values):
        return []
    sample = np.sort(values[:: (len(values) // _SAMPLE) | 1])
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    # Where nearly all are alike, the few that differ are what there is to see.
    return [low, high] if low < high else [values.min(), values.max()]


def _round_ticks(low: float, high: float, close: bool) -> Numbers:
    """A generous range from 0 or about it, unless a `close` one is asked for or shows far more."""
    largest = max(-low, high)
    if high - low > 1e-6 * largest and (close or high - low < largest / 3):
        step = _round_up((high - low) / 5)
        first, last = math.floor(low / step + 1e-4), math.ceil(high / step - 1e-4)
        return (step * np.arange(first, last + 1)).astype(np.float64)
    top = _round_up(largest or 1)
    if low < 0 < high:
        return np.linspace(-top, top, 5)
    start = -top if low < 0 else 0.0
    return np.linspace(start, start + top, 5 if f"{top:e}"[0] == "2" else 6)


def _round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, allowing for float32's rounding."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-300)))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= value * (1 - 1e-6))
