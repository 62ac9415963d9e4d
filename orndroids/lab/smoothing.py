"""Smoothing noisy tracks before they are measured, with SciPy's Savitzky–Golay filter.

A smoothed position holds some of the future, so nothing that explains the next move may use it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from orndroids.base.frame import Frame
from orndroids.base.orientation import unit
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import unbroken_tracks

_BATCH_ROWS = 200_000  # About this many are smoothed, and held in memory, at a time.


class Smoother:
    """Gives frames whose tracks are smoothed over an odd `window` of frames, `interval` apart."""

    def __init__(self, frames: Sequence[Frame], interval: float, window: int) -> None:
        self._frames, self._interval, self._window = frames, interval, window
        count = len(frames[len(frames) // 2].id)
        self._length = max(_BATCH_ROWS // (count + 50), 2 * window)  # frames in a batch
        self._batch: dict[int, Frame] = {}

    def frame(self, index: int) -> Frame:
        if index not in self._batch:
            first = index - index % self._length
            # A window more on each side keeps the batch's ends from being taken for a track's.
            stop = min(first + self._length + self._window, len(self._frames))
            span = range(max(first - self._window, 0), stop)
            smoothed = _smoothed([self._frames[at] for at in span], self._interval, self._window)
            self._batch = {
                at: frame
                for at, frame in zip(span, smoothed, strict=True)
                if first <= at < first + self._length
            }
        return self._batch[index]


def differenced(before: Frame, frame: Frame, after: Frame) -> Frame:
    """A frame with central differences for velocities, as tracks have that hold only positions."""
    travel, seconds = np.zeros_like(frame.position), np.zeros((len(frame.id), 1), np.float32)
    for other, sign in (before, -1), (after, 1):
        _, here, there = np.intersect1d(frame.id, other.id, assume_unique=True, return_indices=True)
        travel[here] += sign * frame.stage.wrapped(other.position[there] - frame.position[here])
        seconds[here] += abs(other.time - frame.time)
    velocity = np.divide(travel, seconds, out=frame.velocity.copy(), where=seconds > 0)
    return replace(frame, velocity=velocity, heading=unit(velocity, otherwise=frame.heading))


def _smoothed(frames: list[Frame], interval: float, window: int) -> list[Frame]:
    """The frames with new positions, velocities and headings. What was unknown stays unknown."""
    stage = frames[0].stage
    tracks = unbroken_tracks(frames, stage, interval)
    position = tracks.position
    velocity = np.concatenate([frame.velocity for frame in frames])[tracks.order]
    heading = np.concatenate([frame.heading for frame in frames])[tracks.order]
    unknown = [np.isin(frame.id, frame.unknown_heading) for frame in frames]
    facing = np.where(np.concatenate(unknown)[tracks.order, None], 0, heading)
    for start, stop in pairwise([*np.flatnonzero(~tracks.follows), len(position)]):
        if stop - start < 3:
            continue
        rows = slice(start, stop)
        # Headings that do not lie along the velocity are the body's, and are smoothed themselves.
        sideways = np.abs(np.cross(facing[rows], unit(velocity[rows]))).max() > 1e-3
        step = np.ptp(tracks.time[rows]) / (stop - start - 1)
        travelled = position[rows] - position[start]  # so that one at rest has no speed at all
        velocity[rows] = _filtered(travelled, window, derivative=1) / step
        position[rows] = position[start] + _filtered(travelled, window)
        direction = _filtered(facing[rows], window) if sideways else velocity[rows]
        heading[rows] = unit(direction, otherwise=heading[rows])

    table = np.stack([stage.wrapped(position), velocity, heading]).astype(np.float32)
    ends = np.cumsum([len(frame.id) for frame in frames])
    parts = np.split(table[:, np.argsort(tracks.order)], ends[:-1], axis=1)
    return [
        replace(frame, position=part[0], velocity=part[1], heading=part[2])
        for frame, part in zip(frames, parts, strict=True)
    ]


def _filtered(values: Doubles, window: int, derivative: int = 0) -> Doubles:
    """A parabola's value at each row, fitted to the rows around it; for three rows, a line's."""
    from scipy.signal import savgol_filter

    window = min(window, len(values) - 1 + len(values) % 2)
    return savgol_filter(values, window, 2 if window > 3 else 1, derivative, axis=0)
