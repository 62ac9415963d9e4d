"""The tables that `measure` makes. Each is a function of a Selection, listed in TABLES."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.measures import SHAPE_SIZES
from orndroids.lab.measures import shape
from orndroids.lab.series import Selection, estimate_mean, limits_of, note_missing_values
from orndroids.lab.tables.columns import Columns, from_rows, row_count, stacked
from orndroids.lab.tables.forces import forces
from orndroids.lab.tables.leaders import leaders, mean_leads
from orndroids.lab.tables.pairs import correlation, neighbours
from orndroids.lab.tables.samples import QUANTITIES, distributions, frame_samples, samples

# What a table needs if it is not to be empty.
_NEEDS = {
    "correlation": "three individuals whose velocities differ",
    "neighbours": "two individuals in different places, and a heading",
    "forces": "two individuals that move, together for three frames or more",
    "leaders": "two individuals that turn alike, together in 12 frames or more",
}
_MEANS = [f"{name}{ending}" for name in QUANTITIES for ending in ("", "_margin")]
_INDIVIDUAL_COLUMNS = ("id", "name", "tribe", "frames", "first", "last", *_MEANS, "lead")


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
    turning = []
    for rows in frame_samples(chosen):
        rates = rows["turning_rate"]
        turning.append(np.nanmean(rates) if np.isfinite(rates).any() else np.nan)
    sizes = {name: column for name, column in shapes(chosen).items() if name in SHAPE_SIZES}
    return frames(chosen) | {"turning_rate": np.array(turning)} | sizes


def means(chosen: Selection) -> Columns:
    """A row for each measure: its mean over the frames, and how uncertain that is."""
    own = from_rows([each.own_values() for _, each in chosen.members()])
    rows = []
    table = frames_in_full(chosen)
    note_missing_values(table)
    for name, column in (table | own).items():
        if name not in ("frame", "time"):
            rows.append({"measure": name, **estimate_mean(column, limits_of(name))._asdict()})
    return from_rows(rows)


def individuals(chosen: Selection) -> Columns:
    """A row for each individual: when it was seen, its means, and how early it turns."""
    table = samples(chosen)
    leads = mean_leads(leaders(chosen))
    tribe_of: dict[int, int] = {}
    for _, frame in chosen:
        tribe_of.update(zip(frame.id.tolist(), frame.tribe.tolist(), strict=True))
    by_id = np.argsort(table["id"], kind="stable")
    ids, starts = np.unique(table["id"][by_id], return_index=True)
    rows = []
    for individual, own in zip(ids.tolist(), np.split(by_id, starts[1:]), strict=False):
        tribe = tribe_of[individual] if chosen.tribe is None else chosen.tribe
        row = {
            "id": individual,
            "name": chosen.name_of(individual),
            "tribe": chosen.stage.tribes[tribe].name,
            "frames": len(own),
            "first": table["time"][own[0]],
            "last": table["time"][own[-1]],
            "lead": leads.get(individual),
        }
        for name, limits in QUANTITIES.items():
            estimate = estimate_mean(table[name][own], limits)
            row |= {name: estimate.mean, f"{name}_margin": estimate.margin}
        rows.append(row)
    return from_rows(rows, _INDIVIDUAL_COLUMNS)


TABLES: dict[str, Callable[[Selection], Columns]] = {
    "frames": frames,
    "means": means,
    "shape": shapes,
    "distributions": distributions,
    "correlation": correlation,
    "neighbours": neighbours,
    "forces": forces,
    "leaders": leaders,
    "individuals": individuals,
    "samples": samples,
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
            parts.append({"tribe": np.full(row_count(part), tribe.name)} | part)
        table = stacked(parts)
    else:
        table = TABLES[name](chosen)
    if not row_count(table):
        needs = _NEEDS.get(name, "an individual")
        logging.getLogger("orndroids").warning("The table is empty, since it needs %s.", needs)
    return table
