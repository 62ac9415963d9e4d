"""A row for each individual."""

import numpy as np

from orndroids.lab.selection import Selection
from orndroids.lab.tables.columns import Columns, from_rows
from orndroids.lab.tables.leaders import leaders, mean_leads
from orndroids.lab.tables.samples import QUANTITIES, samples
from orndroids.lab.uncertainty import estimate_mean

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
