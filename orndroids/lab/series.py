"""The measures of a trajectory, frame by frame."""

import csv
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.files import replacing
from orndroids.core.frame import Stage
from orndroids.core.version import __version__
from orndroids.lab.console import progress
from orndroids.lab.measures import MEASURES, Values, mean_values, measure
from orndroids.trajectory import Trajectory
from orndroids.trajectory.csv_file import as_text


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

    trajectory: Trajectory
    individuals: int
    indices: list[int]
    whole: list[Values]
    tribes: list[list[Values]]  # by frame, then by tribe

    def means(self) -> dict[str, Any]:
        """What was measured, and each measure's mean over the frames."""
        times = self.trajectory.times[self.indices]
        facts = {"frames": len(times), "individuals": self.individuals}
        tribes = [mean_values(list(tribe)) for tribe in zip(*self.tribes, strict=True)]
        means = summary(self.trajectory.stage, mean_values(self.whole), tribes)
        return {"version": __version__, **facts, "duration": float(np.ptp(times)), **means}

    def write_csv(self, path: Path, *, by_tribe: bool) -> None:
        """A row for each frame, or for each tribe in each frame."""
        names = [as_text(tribe.name) for tribe in self.trajectory.stage.tribes]
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["frame", "time", *["tribe"] * by_tribe, "count", *MEASURES, "version"])
            for index, whole, tribes in zip(self.indices, self.whole, self.tribes, strict=True):
                when = index, repr(float(self.trajectory.times[index]))
                for name, values in zip(names, tribes if by_tribe else [whole], strict=False):
                    figures = map(cell, values.values())
                    table.writerow([*when, *[name] * by_tribe, *figures, __version__])


def measure_series(
    trajectory: Trajectory, every: int = 1, skip: float = 0, min_count: int = 0
) -> Series:
    """Measure each `every`-th frame after `skip` seconds that has `min_count` individuals."""
    first = int(np.searchsorted(trajectory.times, trajectory.times[0] + skip - 1e-9))
    chosen = range(first, len(trajectory), every)
    seen: set[int] = set()
    indices, wholes, tribes = [], [], []
    with progress("Measuring", len(chosen)) as advance:
        for index in chosen:
            frame = trajectory[index]
            if len(frame.id) >= min_count:
                whole, by_tribe = measure(frame)
                seen.update(frame.id.tolist())
                indices.append(index)
                wholes.append(whole)
                tribes.append(by_tribe)
            advance(1)
    if not indices:
        raise InputError(
            f"{trajectory.path}: none of its {len(trajectory)} frames, over "
            f"{np.ptp(trajectory.times):g} s, is left to measure. Lower --skip or --min-count."
        )
    for name in MEASURES:
        if 0 < (valued := sum(whole[name] is not None for whole in wholes)) < 0.9 * len(wholes):
            message = "%s has a value in only %d of %d frames. Its mean is of those."
            logging.getLogger("orndroids").info(message, name, valued, len(wholes))
    return Series(trajectory, len(seen), indices, wholes, tribes)
