"""The tables that `measure` makes, by name."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.lab.measures import SHAPE_SIZES, shape
from orndroids.lab.series import Selection, estimate_mean
from orndroids.lab.tables.columns import Columns, from_rows, length, stacked
from orndroids.lab.tables.leaders import leaders, mean_leads
from orndroids.lab.tables.pairs import correlation, neighbours
from orndroids.lab.tables.samples import QUANTITIES, distributions, frame_samples, samples

# A row for each individual.


_MEANS = [f"{name}{ending}" for name in QUANTITIES for ending in ("", "_margin")]
COLUMNS = ("id", "name", "tribe", "frames", "first", "last", *_MEANS, "lead")


def individuals(chosen: Selection) -> Columns:
    """When each was seen, the mean of each quantity with its margin, and how early it turns."""
    table, lead = samples(chosen), mean_leads(leaders(chosen))
    order = np.argsort(table["id"], kind="stable")
    ids, starts = np.unique(table["id"][order], return_index=True)
    tribes: dict[int, int] = {}
    for _, frame in chosen:
        tribes.update(zip(frame.id.tolist(), frame.tribe.tolist(), strict=True))
    rows = []
    for who, own in zip(ids.tolist(), np.split(order, starts[1:]), strict=False):
        first, last = table["time"][own[[0, -1]]]
        tribe = chosen.stage.tribes[tribes[who] if chosen.tribe is None else chosen.tribe]
        row = {"id": who, "name": chosen.name_of(who), "tribe": tribe.name, "frames": len(own)}
        for name in QUANTITIES:
            found = estimate_mean(table[name][own])
            row |= {name: found.mean, f"{name}_margin": found.margin}
        rows.append(row | {"first": first, "last": last, "lead": lead.get(who)})
    return from_rows(rows, COLUMNS)


def frames(chosen: Selection) -> Columns:
    """A row of the measures for each frame."""
    return from_rows(
        [{"frame": at, "time": each.frame.time, **each.values()} for at, each in chosen.members()]
    )


def shapes(chosen: Selection) -> Columns:
    """A row of the group's heading and principal axes for each frame."""
    return from_rows(
        [{"frame": at, "time": each.frame.time, **shape(each)} for at, each in chosen.members()]
    )


def frames_in_full(chosen: Selection) -> Columns:
    """The table of frames, with the group's shape and its members' mean turning rate."""
    rates = (rows["turning_rate"] for rows in frame_samples(chosen))
    turning = [np.nanmean(each) if np.isfinite(each).any() else np.nan for each in rates]
    sizes = {name: column for name, column in shapes(chosen).items() if name in SHAPE_SIZES}
    return frames(chosen) | {"turning_rate": np.array(turning)} | sizes


def means(chosen: Selection) -> Columns:
    """A row for each measure: its mean over the frames, and how uncertain that is."""
    _, _, *series = frames_in_full(chosen).items()
    return from_rows([{"measure": name, **estimate_mean(at)._asdict()} for name, at in series])


TABLES: dict[str, Callable[[Selection], Columns]] = {
    "frames": frames,
    "means": means,
    "shape": shapes,
    "distributions": distributions,
    "correlation": correlation,
    "neighbours": neighbours,
    "leaders": leaders,
    "individuals": individuals,
    "samples": samples,
}
_NEEDS = {
    "correlation": "three individuals whose velocities differ",
    "neighbours": "two individuals in different places, and a heading",
    "leaders": "two individuals that turn alike, together in 12 frames or more",
}


def table_name(given: str) -> str:
    """The name as TABLES has it."""
    name = given.strip().lower().replace("neighbors", "neighbours")
    if name not in TABLES:
        raise InputError(f'--table: "{given}" is unknown. {suggest(given, TABLES)}')
    return name


def make_table(name: str, chosen: Selection, *, by_tribe: bool = False) -> Columns:
    """A table of the whole flock, or of each tribe taken alone, with a column `tribe`."""
    if by_tribe:
        parts = []
        for index, tribe in enumerate(chosen.stage.tribes):
            part = TABLES[name](replace(chosen, tribe=index))
            parts.append({"tribe": np.full(length(part), tribe.name)} | part)
        table = stacked(parts)
    else:
        table = TABLES[name](chosen)
    if not length(table):
        needs = _NEEDS.get(name, "an individual")
        logging.getLogger("orndroids").warning("The table is empty, since it needs %s.", needs)
    return table
