"""What each individual does in each frame, and the distributions of that."""

from collections.abc import Iterator

import numpy as np

from orndroids.lab.measures import Doubles, Members
from orndroids.lab.series import NOT_NEGATIVE, UNLIMITED, Limits, Selection
from orndroids.lab.tables.columns import Columns, stacked

DISTRIBUTED = ("speed", "spacing", "turning_rate")
QUANTITIES: dict[str, Limits] = {
    **dict.fromkeys((*DISTRIBUTED, "centre_distance"), NOT_NEGATIVE),
    "ahead": UNLIMITED,
    "alignment": (-1, 1),
}
BINS = 40
_MOST_POOLED = 2_000_000  # A distribution is of an even sample of about this many, at most.


def frame_samples(chosen: Selection) -> Iterator[Columns]:
    """For each frame, a row for each member."""
    before = None
    for index, now in chosen.members():
        unknown = np.full(now.count, np.nan)
        speed = np.linalg.norm(now.velocity, axis=1)
        forwards = np.full(3, np.nan) if now.mean_heading is None else now.mean_heading
        in_company = now.count > 1
        yield {
            "frame": np.full(now.count, index),
            "time": np.full(now.count, now.frame.time),
            "id": now.id,
            "speed": np.where(now.has_velocity, speed, np.nan),
            "spacing": now.nearest[0] if in_company else unknown,
            "turning_rate": _turning_rates(before, now, chosen.interval) if before else unknown,
            "centre_distance": np.linalg.norm(now.offsets, axis=1) if in_company else unknown,
            "ahead": now.offsets @ forwards if in_company else unknown,
            "alignment": np.where(now.has_heading & in_company, now.heading @ forwards, np.nan),
        }
        before = now


def _turning_rates(before: Members, now: Members, interval: float) -> Doubles:
    """Degrees a second since the frame before, for those whose heading is known in both."""
    rates = np.full(now.count, np.nan)
    seconds = now.frame.time - before.frame.time
    if 0 < seconds <= 1.5 * interval:
        _, then, here = np.intersect1d(before.id, now.id, assume_unique=True, return_indices=True)
        old, new = before.heading[then], now.heading[here]
        angle = np.arctan2(np.linalg.norm(np.cross(old, new), axis=1), (old * new).sum(axis=1))
        known = before.has_heading[then] & now.has_heading[here]
        rates[here[known]] = np.degrees(angle[known]) / seconds
    return rates


def samples(chosen: Selection) -> Columns:
    """A row for each individual in each frame."""
    return stacked(list(frame_samples(chosen)))


def pooled(chosen: Selection) -> dict[str, Doubles]:
    """The known speeds, spacings and turning rates of everyone, in no order."""
    found: dict[str, list[Doubles]] = {name: [] for name in DISTRIBUTED}
    for at, rows in enumerate(frame_samples(chosen)):
        stride = 1 + len(rows["id"]) * len(chosen.indices) // _MOST_POOLED
        for name, parts in found.items():
            values = rows[name][at % stride :: stride]
            parts.append(values[np.isfinite(values)])
    return {name: np.concatenate(parts) for name, parts in found.items()}


def bin_edges(*sets: Doubles) -> Doubles:
    """Even bins from 0 that hold all but the tail of each set, and then one for any rest."""
    top, most = 0.0, 0.0
    for values in sets:
        if len(values):
            nearly_all, bulk = np.quantile(values, [0.99, 0.9])
            top = max(top, min(nearly_all, 2 * bulk))
            most = max(most, values.max())
    if top == 0:
        top = most or 1
    # The slack puts a constant, such as a fixed speed, in the middle of a bin.
    edges = np.linspace(0, top * BINS / (BINS - 2.5), BINS + 1)
    return np.append(edges, most) if most > edges[-1] else edges


def density(values: Doubles, edges: Doubles) -> Doubles:
    """The histogram with an area of 1, or zeros if there are no values."""
    return np.histogram(values, edges)[0] / max(1, len(values)) / np.diff(edges)


def distributions(chosen: Selection) -> Columns:
    """A row for each bin of each quantity. Its `density` has an area of 1."""
    parts = []
    for name, values in pooled(chosen).items():
        edges = bin_edges(values)
        counts = np.histogram(values, edges)[0]
        bins = {
            "quantity": np.full(len(counts), name),
            "low": edges[:-1],
            "high": edges[1:],
            "samples": counts,
            "density": density(values, edges),
        }
        if not len(values):
            bins = {key: column[:0] for key, column in bins.items()}
        parts.append(bins)
    return stacked(parts)
