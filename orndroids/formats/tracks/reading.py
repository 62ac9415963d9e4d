"""Reading tracks from a table, whatever it came from."""

import logging
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Metadata, Rows
from orndroids.formats.tracks import checks, identity
from orndroids.formats.tracks.bodies import (
    centre_bodies,
    check_grouping,
    drop_landmarks,
    parts_side_by_side,
)
from orndroids.formats.tracks.frames import Tracks, gather, tracks_reader
from orndroids.formats.tracks.group import GroupTable
from orndroids.formats.tracks.header import (
    METRES,
    is_per_second,
    last_word,
    parse_choices,
)
from orndroids.formats.tracks.own_csv import (
    extra_columns,
    read_extra,
    read_metadata,
    take_empty_frames,
    whole_frames,
    with_empty_frames,
)
from orndroids.formats.tracks.points import Point, as_several_bodies, is_chosen
from orndroids.formats.tracks.roles import ColumnRoles, read_roles
from orndroids.formats.tracks.samples import (
    NOBODY,
    erase_lost,
    is_placed,
    is_seen,
    keep,
    track_order,
)
from orndroids.formats.tracks.table import Table, decimal_mark, read_numbers
from orndroids.formats.tracks.times import Clock, check_clocks_agree, numeric_times, read_times
from orndroids.formats.trajectory import FrameReader, ReadOptions

log = logging.getLogger("orndroids")


_LIKELIHOOD = 0.6  # DeepLabCut's own default
_EARTH_RADIUS = 6_371_008.8  # metres, the mean


def read_table(table: Table, options: ReadOptions) -> FrameReader:
    """Read the whole table, check that reading against the data, and sort it into frames."""
    return _Reader(table, options).read()


class _Reader:
    """Reads one table, step by step. Each step changes the `rows`, which samples.py describes."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.path, self.options = table, table.path, options
        self.choices = parse_choices(options.columns) | table.implied
        extra = extra_columns(table)
        self.trial_columns, self.trial = identity.find_trials(table, self.choices)
        self.roles = read_roles(table, self.choices, [*extra, *self.trial_columns])
        if isinstance(table, GroupTable):  # A logger's `id` may only count its fixes.
            ids = [at for at in self.roles.ids if not table.numbers_rows(at)]
            self.roles = replace(self.roles, ids=ids)
        self.columns = dict(self.roles.columns)
        # Our own recordings are as they say, and need no checks.
        self.own = read_metadata(table, self.columns.get("orndroids"))
        self.rows = {"row": np.arange(len(table.lines), dtype=np.int32)} | read_extra(table, extra)
        self.names: identity.Names = {}
        self.parts: list[str] = []  # if each has its own row

    def read(self) -> FrameReader:
        clock = self._read_numbers()
        if not self.own:
            return self._read_tracks(clock)
        empty = take_empty_frames(self.table, self.columns["orndroids"], self.rows)
        reader = FrameReader(np.zeros(0), np.zeros(0, int), lambda index: {}, self.own)
        if len(self.rows["row"]):
            reader = self._read_tracks(clock)
        return with_empty_frames(reader, empty)

    def _read_tracks(self, clock: Clock) -> FrameReader:
        table, rows = self.table, self.rows
        self._drop_unplaced()
        self._read_individuals()
        if self.own:
            keep(rows, whole_frames(table, self.columns["orndroids"], self.own, rows))
        metadata = self.own if self.options.up == "y" else None  # Its stage cannot be turned.
        tribes, states = self._read_tribes_and_states(metadata)
        table.cells.clear()

        self._sort_into_tracks()
        points = self._choose_points()
        if not metadata:
            _announce(table, self.roles, self.columns, points)
        tracks = self._gather(points)
        if not (self.own or self.choices.get("x") or self.choices.get("lon")):
            checks.check_movement(table, tracks, self.roles)
        geographic = self._project_degrees(tracks, clock)
        if not self.own:
            tracks = checks.without_spikes(table, tracks)
            if "velocity" in tracks.columns:
                checks.check_velocities(table, tracks, clock, chosen="vx" in self.choices)
            guessed_id = None if geographic or "id" in self.choices else self.columns.get("id")
            checks.check_steps(table, tracks, guessed_id)
        del tracks.columns["row"]

        up = "z" if geographic else self.options.up
        reader = tracks_reader(self.path, tracks, up, metadata, tribes, states)
        present = np.sort(tracks.id[~tracks.followed]).tolist() if self.names else []
        return replace(reader, names={each: self.names[each] for each in present})

    def _read_numbers(self) -> Clock:
        """Give the rows their times and positions, and any velocities and headings."""
        table, rows, columns, points = self.table, self.rows, self.columns, self.roles.points
        numeric = [at for role, at in columns.items() if re.fullmatch("[vh][xyz]", role)]
        numeric += numeric_times(table, columns)
        numeric += [at for point in points for at in point.columns.values()]
        mark = decimal_mark(table, numeric)
        times, clock = read_times(table, columns, mark, self.options.rate)
        rows |= times
        if self.roles.other_times and not self.options.rate:
            check_clocks_agree(table, columns["time"], rows["time"], self.roles.other_times)

        def read_vectors(axes: Collection[int], out: NDArray) -> None:
            """Read each axis in the unit of x. An altitude beside degrees is read in metres."""
            units = [METRES.get(last_word(table.names[at])) for at in axes]
            base = 1.0 if self.roles.geographic else units[0]
            for axis, (at, unit) in enumerate(zip(axes, units, strict=True)):
                out[:, axis] = read_numbers(table, at, mark)
                if unit and base:
                    out[:, axis] *= unit / base

        axes = points[0].columns
        for name, prefix in ("velocity", "v"), ("heading", "h"):
            if self.roles.geographic or any(prefix + axis not in columns for axis in axes):
                continue
            given = [columns[prefix + axis] for axis in axes]
            # Velocities in other units, such as pixels a frame, are derived afresh.
            if is_per_second(table.names[given[0]], table.names[axes["x"]]):
                rows[name] = np.empty((len(table.lines), len(axes)), np.float32)
                read_vectors(given, rows[name])
        if "velocity" in rows:
            rows["velocity"] *= clock.speedup
        rows["position"] = position = np.empty((len(table.lines), len(points), len(axes)))
        for at, point in enumerate(points):
            read_vectors(point.columns.values(), position[:, at])
            position[np.isnan(position[:, at]).any(axis=1), at] = np.nan
        return clock

    def _drop_unplaced(self) -> None:
        """Leave out the rows with no time or position, and the points that the tracker doubts."""
        table, rows = self.table, self.rows
        if "visible" in self.columns:  # Movebank's mark for an outlier.
            labels, which = table.distinct(self.columns["visible"])
            hidden = np.array([label.strip().lower() == "false" for label in labels])
            rows["position"][hidden[which]] = np.nan
        rows["position"][np.isnan(rows["time"])] = np.nan
        self._report_lacking(~is_seen(rows), "a time or a position")
        _erase_unlikely(table, rows, self.roles.points, self.choices.get("likelihood"))
        keep(rows, is_placed(rows))

    def _report_lacking(self, lacking: NDArray[np.bool_], what: str) -> None:
        """Warn of the (rows, points) samples that lack something, and refuse if all do."""
        if lacking.all():
            raise InputError(f"{self.path}: no row has an id, time and position. Check --columns.")
        if lacking.any():
            place = self.table.place(self.rows["row"][lacking.any(axis=1).argmax()])
            message = "%s: samples that lack %s are left out: %d, from %s."
            log.warning(message, self.path, what, np.count_nonzero(lacking), place)

    def _read_individuals(self) -> None:
        """Keep the chosen trial and body part, and give the rows their ids."""
        table, rows = self.table, self.rows
        trials = []
        if self.trial_columns and (self.trial or not self.own):
            trials = identity.choose_trial(table, rows, self.trial_columns, self.trial)
        if "keypoint" in self.columns and len(self.roles.points) == 1:
            self.parts, which = table.distinct(self.columns["keypoint"])
            rows["part"] = which[rows["row"]]
            chosen = is_chosen(table.where, self.parts, self.choices.get("part"))
            keep(rows, chosen[rows["part"]])
            if not len(rows["row"]):
                raise InputError(f"{self.path}: that body part is never seen. Choose another.")
        rows["id"] = np.zeros(len(rows["row"]), np.int8)
        if self.roles.ids:
            self.columns["id"], self.names = identity.read_ids(table, rows, self.roles.ids)
            self._report_lacking(rows["id"][:, None] == NOBODY, "an id")
            keep(rows, rows["id"] != NOBODY)
        if isinstance(table, GroupTable):
            self.names = table.tell_apart(rows, self.names, self.roles.points)
        if trials:
            self.names = identity.separate_trials(rows, self.names, trials)

    def _read_tribes_and_states(
        self, metadata: Metadata | None
    ) -> tuple[Sequence[str], Sequence[str]]:
        """Give the rows any `tribe` and `state` as an index, and return the names of each."""
        names: dict[str, Sequence[str]] = {"tribe": ["tracks"], "state": ["moving"]}
        if metadata:
            names["tribe"] = [tribe.name for tribe in metadata.stage.tribes]
            names["state"] = metadata.states
        for role in ("tribe", "state"):
            if role in self.columns:
                known = names[role] if metadata else None
                self.rows[role], names[role] = identity.read_names(
                    self.table, self.columns[role], self.rows["row"], role, known
                )
        return names["tribe"], names["state"]

    def _sort_into_tracks(self) -> None:
        """Sort the rows, and leave each individual one for each of its instants."""
        table, rows, divides = self.table, self.rows, self.roles.layout.divides
        # Among a lineage's cells, sorting by place brings a row and its copy together.
        keep(rows, track_order(rows, by_place=divides))
        if not self.own:
            checks.check_time_order(table, rows, self.columns)
            erase_lost(self.path, rows)
            keep(rows, is_placed(rows))
        identity.drop_copies(table, rows)
        if divides and "id" in self.columns:
            identity.split_divisions(table, rows, self.names)
        identity.settle_clashes(table, rows, [] if self.roles.ids else self.roles.empty_ids)

    def _choose_points(self) -> list[Point]:
        """The points of the rows that belong to animals."""
        table, rows, points = self.table, self.rows, self.roles.points
        if "part" in rows:
            points = parts_side_by_side(table, rows, self.parts)
            if self.choices.get("part") == "" and not self.roles.ids:
                points = as_several_bodies(points)
        if len(points) > 1 and "part" not in self.choices:
            points = drop_landmarks(table, rows, points)
            if "id" not in self.choices and not self.roles.ids:
                check_grouping(table, rows, points)
        if len({point.individual for point in points}) > 1 and rows["id"].any():
            raise InputError(
                f"{self.path}: trial=all needs a row for each individual, and this table has "
                "columns for each. Choose one trial."
            )
        return points

    def _gather(self, points: list[Point]) -> Tracks:
        """The tracks of the bodies' centres. A wide table's individuals get their ids here."""
        individuals = centre_bodies(self.rows, points)
        if len(individuals) == 1:
            return gather(self.rows)
        ids = identity.point_ids(individuals)
        self.names = dict(zip(ids.tolist(), individuals, strict=True))
        return gather(self.rows, ids)

    def _project_degrees(self, tracks: Tracks, clock: Clock) -> bool:
        """Turn any degrees into metres east and north, and say whether there were any."""
        table, geographic = self.table, self.roles.geographic
        if not (self.own or geographic or self.choices.get("x")):
            geographic = checks.are_degrees(table, tracks, clock, self.roles.points[0].columns)
        if not geographic:
            return False
        degrees = tracks.position[:, :2]
        outside = (np.abs(degrees) > (360, 90)).any(axis=1)
        if outside.any():
            place = table.place(tracks.columns["row"][tracks.row[outside]].min())
            raise InputError(
                f"{self.path}, {place}: this is no longitude and latitude in degrees. "
                "If they are lengths, head their columns x and y."
            )
        for name in "velocity", "heading":
            tracks.columns.pop(name, None)
        stretch = _project(degrees)
        if stretch > 0.01:
            log.warning(
                "%s: so much of the Earth is not flat: lengths far out are up to %.0f%% too long.",
                self.path,
                100 * stretch,
            )
        return True


def _erase_unlikely(table: Table, rows: Rows, points: list[Point], choice: str | None) -> None:
    """Erase the points under the likelihood of `--columns likelihood=`."""
    cutoff = np.nan
    with suppress(ValueError):
        cutoff = _LIKELIHOOD if choice is None else float(choice or 0)
    if not 0 <= cutoff <= 1:
        raise InputError(f'--columns: likelihood must be a number from 0 to 1, not "{choice}".')
    columns = {
        at: point.likelihood for at, point in enumerate(points) if point.likelihood is not None
    }
    if not columns:
        if choice:
            raise InputError(f"{table.where}: it has no likelihoods. Leave out likelihood=.")
        return
    mark, seen = decimal_mark(table, list(columns.values())), np.count_nonzero(is_seen(rows))
    for at, column in columns.items():
        rows["position"][read_numbers(table, column, mark) < cutoff, at] = np.nan
    erased = seen - np.count_nonzero(is_seen(rows))
    remedy = "--columns likelihood=0 keeps them."
    if erased == seen:
        raise InputError(f"{table.path}: all its points have likelihoods under {cutoff}. {remedy}")
    if erased:
        message = "%s: points with a likelihood under %g are left out: %d of %d. %s"
        log.warning(message, table.path, cutoff, erased, seen, remedy)


def _announce(
    table: Table, roles: ColumnRoles, columns: dict[str, int], points: list[Point]
) -> None:
    """Say which columns were chosen."""
    axes = points[0].columns or roles.points[0].columns
    axis_roles = ("lon", "lat", "alt") if roles.geographic else "xyz"
    first = "id", "time", "date", "frame"
    ordered: dict[str, int] = {role: columns[role] for role in first if role in columns}
    ordered.update(zip(axis_roles, axes.values(), strict=False))
    ordered.update(columns)
    text = ", ".join(f"{role}={table.names[at]}" for role, at in ordered.items())
    individuals = len({point.individual for point in points})
    if individuals > 1:
        text += f", and likewise for {individuals} individuals"
    parts = list(dict.fromkeys(point.part or "?" for point in points))
    if len(parts) > 1:
        more = f" and {len(parts) - 20} more" if len(parts) > 20 else ""
        text += f", as the mean of {', '.join(parts[:20])}{more} (--columns part=NAME takes one)"
    whose = f"{roles.layout.tracker}'s " if roles.layout.tracker else ""
    flat = "" if "z" in axes else ", and no z"
    printable = repr(text)[1:-1]  # A header may hold control characters.
    log.info("%s: %scolumns %s%s.", table.path, whose, printable, flat)


def _project(degrees: NDArray) -> float:
    """Turn (N, 2) longitudes and latitudes into metres east and north of their centre, in place.

    This is the azimuthal equidistant projection of a sphere. The result is the most by which it
    stretches a length, as a fraction.
    """
    blocks = np.array_split(degrees, 1 + len(degrees) // 50_000)  # Views, to save memory.
    x, y, z = np.sum([_on_sphere(block).sum(axis=0) for block in blocks], axis=0)
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    most = 1.0
    for block in blocks:
        points = _on_sphere(block)
        flat = points @ np.column_stack([east, np.cross(up, east)])
        stretch = 1 / np.sinc(np.arctan2(np.hypot(*flat.T), points @ up) / np.pi)
        block[:] = _EARTH_RADIUS * flat * stretch[:, None]
        most = max(most, float(stretch.max()))
    return most - 1


def _on_sphere(degrees: NDArray) -> NDArray[np.float64]:
    """(N, 2) longitudes and latitudes as (N, 3) points on a sphere of radius 1."""
    lon, lat = np.radians(degrees, dtype=float).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
