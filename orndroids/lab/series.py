"""The measures of a trajectory, frame by frame."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orndroids.core.frame import Frame, Stage
from orndroids.core.version import __version__
from orndroids.lab.measures import MEASURES, Values, measure
from orndroids.lab.selection import Selection
from orndroids.lab.uncertainty import estimate_mean


def summary(stage: Stage, whole: Values, tribes: list[Values]) -> dict[str, Any]:
    """The whole flock's measures, with each tribe's under `tribes`, as `--json` prints them."""
    named = zip(stage.tribes, tribes, strict=True)
    return {**whole, "tribes": [{"name": tribe.name, **values} for tribe, values in named]}


def cell(value: float | None) -> str:
    """A measure in a table: empty where it has no value."""
    return "" if value is None else f"{value:.9g}"


@dataclass(frozen=True)
class Series:
    """The measures of some of a trajectory's frames, whose numbers are `indices`."""

    name: str
    stage: Stage
    individuals: int
    indices: list[int]
    times: list[float]
    whole: list[Values]
    tribes: list[list[Values]]  # by frame, then by tribe

    def means(self) -> dict[str, Any]:
        """What was measured, and each measure's mean over the frames, with its uncertainty."""
        facts = {"frames": len(self.times), "individuals": self.individuals}
        tribes = [_means(tribe) for tribe in zip(*self.tribes, strict=True)]
        means = summary(self.stage, _means(self.whole), tribes)
        return {"version": __version__, **facts, "duration": float(np.ptp(self.times)), **means}

    def rows(self, *, by_tribe: bool) -> list[dict[str, Any]]:
        """A row for each frame, or for each tribe in each frame."""
        labels = [{"tribe": tribe.name} for tribe in self.stage.tribes] if by_tribe else [{}]
        figures = self.tribes if by_tribe else [[whole] for whole in self.whole]
        return [
            {"frame": index, "time": time, **label, **values}
            for index, time, found in zip(self.indices, self.times, figures, strict=True)
            for label, values in zip(labels, found, strict=True)
        ]


def _means(series: Sequence[Values]) -> dict[str, Any]:
    found = {name: estimate_mean(at[name] for at in series)._asdict() for name in series[0]}
    means = {name: estimate.pop("mean") for name, estimate in found.items()}
    return (series[0] if len(series) == 1 else means) | {"uncertainty": found}


def measure_series(
    frames: Sequence[Frame], every: int = 1, skip: float = 0, min_count: int = 0
) -> Series:
    """Measure each `every`-th frame after `skip` seconds that has `min_count` individuals."""
    return series_of(Selection(frames, every, skip, min_count))


def series_of(chosen: Selection) -> Series:
    """Measure the whole flock, and each tribe, in each of the frames."""
    seen: set[int] = set()
    indices, wholes, tribes = [], [], []
    for index, frame in chosen:
        whole, by_tribe = measure(frame)
        seen.update(frame.id.tolist())
        indices.append(index)
        wholes.append(whole)
        tribes.append(by_tribe)
    for name in MEASURES:
        if 0 < (valued := sum(whole[name] is not None for whole in wholes)) < 0.9 * len(wholes):
            message = "%s has a value in only %d of %d frames. Its mean is of those."
            logging.getLogger("orndroids").info(message, name, valued, len(wholes))
    times = chosen.times[indices].tolist()
    return Series(chosen.name, chosen.stage, len(seen), indices, times, wholes, tribes)
