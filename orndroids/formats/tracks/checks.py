"""Checking a table's reading against its data.

What the data settle is corrected, with a notice. Where two readings remain, the error names the
flag that chooses.
"""

import logging

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Rows
from orndroids.formats.tracks.frames import Tracks
from orndroids.formats.tracks.header import DEFAULT_RATE, LENGTHS, last_word
from orndroids.formats.tracks.roles import ColumnRoles
from orndroids.formats.tracks.samples import (
    ENOUGH_SAMPLES,
    FEWEST_SAMPLES,
    JUMP,
    cosine,
    in_blocks,
    median,
    same_track,
    some_of,
    speeds_between,
)
from orndroids.formats.tracks.table import Table
from orndroids.formats.tracks.times import Clock

log = logging.getLogger("orndroids")


_FASTEST_DEGREES = 1e-3  # a second, which is about 110 m/s


def check_time_order(table: Table, rows: Rows, columns: dict[str, int]) -> None:
    """Refuse sorted rows whose times often run against both their frames and the file's order."""
    if "time" not in columns or "frame" not in columns:
        return
    joined = same_track(rows)
    against = joined & (rows["tick"][1:] < rows["tick"][:-1])
    if against.sum() > 0.01 * joined.sum() and (np.diff(rows["row"])[against] < 0).all():
        place = table.place(rows["row"][:-1][against].min())
        time, frame = (table.names[columns[role]] for role in ("time", "frame"))
        raise InputError(
            f"{table.path}, {place}: {time} goes back while {frame} goes on. Give --rate to go "
            "by the frames, or --columns frame= to go by the times."
        )


def check_movement(table: Table, tracks: Tracks, roles: ColumnRoles) -> None:
    """Refuse positions that never change, if other columns could be the tracks.

    They are then likely to be placeholders, or fixed places such as nests.
    """
    used = len(roles.columns) + len(roles.ids) + sum(len(point.columns) for point in roles.points)
    if len(table.names) - used < 2 or np.count_nonzero(tracks.followed) < FEWEST_SAMPLES:
        return
    for values in tracks.position.T:
        if (tracks.followed[:-1] & (values[1:] != values[:-1])).any():
            return
    x, y = (table.names[roles.points[0].columns[axis]] for axis in "xy")
    raise InputError(
        f"{table.where}: no position ever changes, so {x} and {y} may not be the tracks. Name "
        f"those with --columns x=NAME,y=NAME, or give x={x},y={y} to keep these."
    )


def are_degrees(table: Table, tracks: Tracks, clock: Clock, axes: dict[str, int]) -> bool:
    """Whether an x and y with no unit are longitude and latitude.

    They may be if they fit the globe, have decimals, and hardly change. They are if they are also
    dated, and far from 0 for the ground that they cover. With only one of those signs, it asks.
    """
    x, y = (table.names[axes[axis]] for axis in "xy")
    flat = tracks.position[:, :2]
    low, high = flat.min(axis=0), flat.max(axis=0)
    reach, at = np.maximum(-low, high), some_of(tracks.followed)
    if last_word(x) in LENGTHS or (reach > (360, 90)).any() or reach.max() < 3 or not len(at):
        return False
    steps = np.linalg.norm(flat[at + 1] - flat[at], axis=1)
    fast = np.quantile(steps / (tracks.time[at + 1] - tracks.time[at]), 0.95)
    if not 0 < fast < _FASTEST_DEGREES or np.array_equal(flat[at].round(2), flat[at]):
        return False
    is_far = reach.max() > 10 * (high - low).max()
    if is_far and clock.is_dated:
        log.warning(
            f"{table.path}: {x} and {y} look like degrees, and are read as longitude and "
            f"latitude. If they are lengths, give --columns x={x},y={y}"
        )
        return True
    if is_far or clock.is_dated:
        raise InputError(
            f"{table.where}: {x} and {y} look like degrees. If they are, give --columns "
            f"lon={x},lat={y}. If they are lengths, give x={x},y={y}"
        )
    return False


def check_velocities(table: Table, tracks: Tracks, clock: Clock, chosen: bool) -> None:
    """Drop the file's velocities if its positions contradict them, unless the user chose them."""
    at, velocity = some_of(tracks.continues), tracks.columns["velocity"]
    before = velocity[tracks.row[at]].astype(float)
    after = velocity[tracks.row[at + 1]].astype(float)
    span = tracks.time[at + 1] - tracks.time[at]
    moved = (tracks.position[at + 1] - tracks.position[at]) / span[:, None]
    speeds = np.linalg.norm(moved, axis=1)
    if not speeds.any():
        return
    # Jumps, such as those across a periodic box, say nothing of velocity.
    usable = speeds <= JUMP * np.quantile(speeds[speeds > 0], 0.75)
    usable &= ~np.isnan(before + after).any(axis=1)
    before, after, moved = before[usable], after[usable], moved[usable]
    if not moved.any():
        return
    stated = (before + after) / 2
    # Noise in the positions does not bias this slope, so smoothed velocities pass.
    slope = np.nan_to_num(np.vdot(moved, stated) / np.vdot(stated, stated))
    agreement, persistence = cosine(moved, stated), cosine(before, after)
    # The more that velocities change between samples, the less the positions can show of them.
    tolerance = 1.1 + 2 * (1 - persistence)
    testable = persistence > 0.8 or agreement > 0.7 or not stated.any()
    if slope < tolerance and (slope > 1 / tolerance or not testable):
        return
    rate = DEFAULT_RATE / slope
    if clock.is_assumed and agreement > 0.7 and not 1 / tolerance < rate < tolerance:
        raise InputError(
            f"{table.path}: it has no times, and its velocities fit its positions at {rate:.3g} "
            f"frames a second, not the usual {DEFAULT_RATE:g}. Give the true rate with --rate."
        )
    if chosen:
        log.warning("%s: the velocities that you chose disagree with its positions.", table.path)
        return
    del tracks.columns["velocity"]
    log.warning(
        "%s: its velocities disagree with its positions, and are worked out from those instead. "
        "--columns vx=NAME,vy=NAME keeps them.",
        table.path,
    )


def without_spikes(table: Table, tracks: Tracks) -> Tracks:
    """Without lone samples that a track goes to and returns from far faster than any other step."""
    speeds, position = _speeds(tracks), tracks.position
    if np.count_nonzero(speeds) < ENOUGH_SAMPLES:
        return tracks
    slower = np.minimum(speeds, np.roll(speeds, 1))  # of the steps to a sample and from it
    at = np.flatnonzero(slower > JUMP * np.median(speeds[some_of(speeds > 0)]))
    away = np.linalg.norm(position[at] - position[at - 1], axis=1)
    across = np.linalg.norm(position[at + 1] - position[at - 1], axis=1)
    at = at[away > JUMP * across]
    speeds[at] = speeds[at - 1] = 0
    at = at[slower[at] > JUMP * speeds.max()]
    if not len(at):
        return tracks
    message = "%s: lone samples far off their tracks are left out: %d, the first on %s."
    log.warning(message, table.path, len(at), _place(table, tracks, at[0]))
    return tracks.without(at)


def check_steps(table: Table, tracks: Tracks, guessed_id: int | None) -> None:
    """Refuse a column of ids that mostly travel by swapping places. Warn of other jumps."""
    speeds = _speeds(tracks)
    if not tracks.followed.any() and np.ptp(tracks.time):
        log.warning("%s: no id is on two rows, so these are detections, not tracks.", table.path)
    if not speeds.any():
        return
    if guessed_id is not None:
        # Steps are drawn by their speed, so the share of swaps is their share of the mean speed.
        some = some_of(speeds > 0, 200_000)
        total = np.cumsum(speeds[some], dtype=float)
        drawn = some[np.searchsorted(total, np.linspace(0.01, 0.99, 50) * total[-1])]
        swaps = [at for at in drawn if _is_swap(tracks, at)]
        if 2 * len(swaps) > len(drawn):
            name = table.names[guessed_id]
            raise InputError(
                f"{table.path}, {_place(table, tracks, swaps[0] + 1)}: individuals swap places "
                f"here and elsewhere, so {name} may only number each frame's detections. Name the "
                f"column of tracks with --columns id=NAME, or give id={name} to keep this one."
            )
    jumps = speeds > JUMP * np.quantile(speeds[some_of(speeds > 0)], 0.95)
    share = speeds.sum(where=jumps, dtype=float) / speeds.sum(dtype=float)
    if share > 0.2:
        log.warning(
            "%s: %.0f%% of the mean speed comes from %d jumps, the largest on %s. They may be "
            "the tracker's mistakes.",
            table.path,
            100 * share,
            jumps.sum(),
            _place(table, tracks, speeds.argmax() + 1),
        )


def _is_swap(tracks: Tracks, at: np.integer) -> bool:
    """Whether the step from a sample is abrupt, and ends on a place that another has just left."""
    position = tracks.position
    step = position[at + 1] - position[at]
    length = np.linalg.norm(step)
    beside = [other for other in (at - 1, at + 1) if tracks.continues[other]]
    changes = [np.linalg.norm(position[other + 1] - position[other] - step) for other in beside]
    if not median(np.array(changes)) > length / 2:
        return False
    others = np.flatnonzero(tracks.time == tracks.time[at])
    if len(others) < 2:
        return False
    distances = np.linalg.norm(position[others] - position[at + 1], axis=1)
    nearest, second = np.partition(distances, 1)[:2]
    other = others[distances.argmin()]
    if tracks.continues[other]:
        others_step = np.linalg.norm(position[other + 1] - position[other])
        if others_step <= JUMP * nearest:
            return False  # They only met.
    return bool(JUMP * nearest < length and 4 * nearest < second)


def _speeds(tracks: Tracks) -> NDArray[np.float32]:
    """(S,) the speed from each sample to the next, or 0 at a gap or an end."""

    def block(at: NDArray[np.intp]) -> NDArray[np.float32]:
        speeds = speeds_between(tracks.position, tracks.time, at, tracks.next_sample(at))
        return np.nan_to_num(speeds, posinf=0)

    return in_blocks(block, len(tracks.id))


def _place(table: Table, tracks: Tracks, sample: np.integer) -> str:
    return table.place(tracks.columns["row"][tracks.row[sample]])
