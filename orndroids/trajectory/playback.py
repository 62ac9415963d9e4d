"""A recorded flock, whatever file it came from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.core.frame import Floats, Frame, Stage
from orndroids.trajectory.about import About

MAX_MAGNITUDE = 1e15  # Squares of anything larger overflow float32.

Rows = dict[str, NDArray]
"""Columns by name, a row per individual: `position`, `velocity`, and others of Frame's arrays."""


@dataclass(frozen=True)
class Source:
    """What each format's reader provides."""

    times: NDArray[np.float64]
    ticks: NDArray[np.integer]
    rows: Callable[[int], Rows]
    about: About


class Trajectory:
    """A sequence of Frames, read as they are asked for."""

    def __init__(self, path: Path, source: Source) -> None:
        if not len(source.times):
            raise InputError(f"{path}: it holds no whole frame. Record it again.")
        if not (np.abs(source.times) < MAX_MAGNITUDE).all() or (np.diff(source.times) <= 0).any():
            raise InputError(f"{path}: its frames' times do not rise. Record it again.")
        self.path = path
        self.times = source.times  # seconds
        self.about = source.about
        self.stage: Stage = source.about.stage
        self._source = source
        self._recent = lru_cache(maxsize=4)(self.__getitem__)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        index = range(len(self))[index]
        try:
            return self._frame(index, self._source.rows(index))
        except InputError:
            raise
        except (ValueError, KeyError) as error:
            raise InputError(
                f"{self.path}: frame {index} is damaged ({error}). Record it again."
            ) from error

    def at(self, seconds: float) -> Frame:
        """The flock at any time: interpolated between frames, and held before and after them."""
        index = max(0, int(np.searchsorted(self.times, seconds, side="right")) - 1)
        before = self._recent(index)
        if index + 1 == len(self) or seconds <= before.time:
            return before
        after = self._recent(index + 1)
        share = float((seconds - before.time) / (after.time - before.time))
        _, here, there = np.intersect1d(before.id, after.id, return_indices=True)

        def between(name: str, period: float | None = None) -> Floats:
            column = getattr(before, name).copy()
            change = getattr(after, name)[there] - column[here]
            column[here] += share * _wrapped(change, period)
            return _wrapped(column, period)

        return replace(
            before,
            position=between("position", self.stage.size if self.stage.edges == "wrap" else None),
            velocity=between("velocity"),
            acceleration=between("acceleration"),
            heading=unit(between("heading"), before.heading),
            tick=round(before.tick + share * (after.tick - before.tick)),
            time=float(seconds),
        )

    def _frame(self, index: int, rows: Rows) -> Frame:
        count = len(rows["position"])
        ids = _whole(rows.get("id", np.arange(count)), count, "id", 2**62)
        order = np.argsort(ids, kind="stable")
        still, first = np.zeros((count, 3)), np.zeros(count, np.int32)
        position, velocity, acceleration = (
            _vectors(rows.get(name, still), count, name)[order]
            for name in ("position", "velocity", "acceleration")
        )
        heading = _vectors(rows.get("heading", still), count, "heading")[order]
        food = rows.get("food", still[:0])
        return Frame(
            position=position,
            velocity=velocity,
            heading=unit(heading, unit(velocity, _any_way(ids[order], self.stage))),
            acceleration=acceleration,
            tribe=_whole(rows.get("tribe", first), count, "tribe", len(self.stage.tribes))[order],
            id=ids[order],
            state=_whole(rows.get("state", first), count, "state", len(self.about.states))[order],
            state_names=self.about.states,
            tick=int(self._source.ticks[index]),
            time=float(self.times[index]),
            stage=self.stage,
            food=_vectors(food, len(food), "food"),
        )


def unit(vectors: NDArray, otherwise: NDArray) -> Floats:
    """Each row at length one, or `otherwise`'s row where it has no direction."""
    length = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
    return np.where(length > 0, vectors / np.where(length > 0, length, 1), otherwise).astype("f4")


def _any_way(ids: NDArray, stage: Stage) -> NDArray:
    """Headings for those never seen to move, spread so that they add no polarization."""
    angle = ids * np.pi * (3 - np.sqrt(5))
    axes = [np.cos(angle), np.sin(angle)]
    axes.insert(2 if stage.plane == "xy" else 1, np.zeros(len(ids)))
    return np.stack(axes, axis=1)


def _wrapped(offsets: Floats, period: float | None) -> Floats:
    if period is None:
        return offsets
    return (offsets - period * np.round(offsets / period)).astype(np.float32)


def _vectors(column: NDArray, count: int, name: str) -> Floats:
    if column.size != 3 * count or not (np.abs(column) < MAX_MAGNITUDE).all():
        raise ValueError(f"{name} is not three finite numbers each")
    return column.reshape(count, 3).astype(np.float32)


def _whole(column: NDArray, count: int, name: str, limit: int) -> NDArray[np.int64]:
    if column.shape != (count,) or not ((column >= 0) & (column < limit)).all():
        raise ValueError(f"{name} is out of range")
    return column.astype(np.int64)
