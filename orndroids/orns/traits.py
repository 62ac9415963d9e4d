"""The settings in force for each Orn, as the records that kernels read.

A number comes from the first of these that has it: the Orn's state, `set_trait`, its tribe and the
scene. A distribution is drawn by id, so it needs no state.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.distribution import Distribution
from orndroids.base.frame import Integers
from orndroids.base.timeline import Track
from orndroids.flock.sums import WHOLE_TRIBE, NeighbourSums
from orndroids.jit.records import Records, TraitRows
from orndroids.orns.table import Orns
from orndroids.world.space import World

OWN_TRAIT = Column("trait", initial=np.nan)  # One for each key that `set_trait` was given.
_SEARCHED = "radius", "field_of_view"  # The only numbers that the neighbour pass reads.
_UNTRACKED = "_drawn", "avoids", "joins", "needs_summary"  # What no number can change.


class Varying(NamedTuple):
    """A key that may differ from Orn to Orn."""

    limits: tuple[float, float]
    stream: np.uint64
    distributions: dict[int, Distribution]  # By row of the table.
    set_by_state: list[int]  # The rows in which a state overrides it.


@dataclass(frozen=True)
class TraitTable:
    """A record of traits for each tribe, and then for each state of a tribe that overrides any."""

    records: Records
    row_of_state: Integers | None  # (tribes, states + 1), where the last is for no state
    varying: dict[str, Varying]  # By dotted key.
    relations: np.ndarray  # (tribes, tribes) how the row's tribe treats the column's
    world: World
    tracks: Sequence[tuple[Track, np.ndarray]] = ()  # Each with a mask of the rows that it changes.
    own: Records | None = None  # The records before the tracks changed them, at `time`.
    time: float = 0.0
    _last: list[Any] = field(default_factory=list)  # The last `for_orns`, and what it came from.
    _directed: dict[Any, "TraitTable"] = field(default_factory=dict)  # The last `at`.

    def at(self, time: float) -> "TraitTable":
        """The table with its tracks' values for this time. It is made again only as they move."""
        if not self.tracks:
            return self
        moment = tuple(track.in_force(time) for track, _ in self.tracks)
        if moment not in self._directed:
            records = self.records.copy()
            for track, rows in self.tracks:
                section, key = track.key.split(".")
                values = records[section][key]
                values[rows] = track.value(time, values[rows], float)
            table = replace(
                self, records=records, own=self.records, time=time, _last=[], _directed={}
            )
            vars(table).update({name: getattr(self, name) for name in _UNTRACKED})
            if not any(track.key.endswith(_SEARCHED) for track, _ in self.tracks):
                vars(table)["neighbour_sums"] = self.neighbour_sums
            self._directed.clear()
            self._directed[moment] = table
        return self._directed[moment]

    def within(self, world: World) -> "TraitTable":
        """The same table for another world."""
        return replace(self, world=world, _directed={})

    def _draw(self, key: str, row: int, ids: Integers) -> Any:
        """The values for some Orns of one row, where distributions have a part in them."""
        (section, name), varying = key.split("."), self.varying[key]

        def drawn(value: float) -> Any:
            if isinstance(value, Distribution):
                return value.draw(varying.stream, ids).clip(*varying.limits)
            return float(value)

        own = self.records if self.own is None else self.own
        values = drawn(varying.distributions.get(row, own[section][name][row]))
        for track, rows in self.tracks:
            if track.key == key and rows[row]:
                values = track.value(self.time, values, drawn)
        return values

    def rows_for(self, orns: Orns) -> Integers:
        """(N,) each Orn's row of the records."""
        return (
            orns.tribe if self.row_of_state is None else self.row_of_state[orns.tribe, orns.state]
        )

    def individual_keys(self, orns: Orns) -> list[str]:
        """The keys that differ between Orns of one row."""
        if not orns.has_any(OWN_TRAIT):
            return list(self._drawn)
        return [key for key in self.varying if key in self._drawn or OWN_TRAIT.of(key) in orns]

    def for_orns(self, orns: Orns) -> TraitRows:
        """Each Orn's traits. Only when some are individual is there a record for every Orn."""
        rows, keys = self.rows_for(orns), self.individual_keys(orns)
        if not keys:
            return TraitRows(self.records, rows)
        sources = [orns.id, *(orns.arrays.get(OWN_TRAIT.of(key).name) for key in keys)]
        if self._last:
            old_rows, old_sources, result = self._last
            if list(map(id, sources)) == list(map(id, old_sources)) and np.array_equal(
                rows, old_rows
            ):
                return result
        table = self.records.take(rows)
        for key, own in zip(keys, sources[1:], strict=True):
            (section, name), varying = key.split("."), self.varying[key]
            values = table[section][name]
            for row in self._drawn.get(key, ()):
                who = np.flatnonzero(rows == row)
                values[who] = self._draw(key, row, orns.id[who])
            if own is not None:
                np.copyto(values, own, where=~np.isnan(own) & ~np.isin(rows, varying.set_by_state))
        self._last[:] = rows.copy(), sources, TraitRows(table, np.arange(len(rows), dtype=np.int32))
        return self._last[2]

    @cached_property
    def _drawn(self) -> dict[str, set[int]]:
        """By key, the rows that have a distribution, or that a track gives one."""
        found = {key: set(varying.distributions) for key, varying in self.varying.items()}
        for track, rows in self.tracks:
            if any(isinstance(change.value, Distribution) for change in track.changes):
                found[track.key].update(np.flatnonzero(rows).tolist())
        return {key: rows for key, rows in found.items() if rows}

    @cached_property
    def avoids(self) -> np.ndarray:
        """(tribes, tribes) whether the row's tribe keeps clear of the column's."""
        return (self.relations == "avoid") | (self.relations == "flee")

    @cached_property
    def joins(self) -> np.ndarray:
        """(tribes, tribes) whether the row's tribe counts another as tribe-mates."""
        return self.relations == "join"

    @cached_property
    def neighbour_sums(self) -> NeighbourSums:
        return NeighbourSums(self.records, self.avoids, self.joins, self.world)

    @cached_property
    def needs_summary(self) -> bool:
        """Whether any rule looks at tribes as wholes."""
        table = self.records
        return any(
            (table[name]["enabled"] & (table[name]["neighbourhood"] == WHOLE_TRIBE)).any()
            for name in ("cohesion", "alignment")
        ) or any(table[name]["enabled"].any() for name in ("territory", "roving"))

    @cached_property
    def ages(self) -> bool:
        """Whether anyone grows hungry or old."""
        return bool((self.records["life"]["hunger_rate"] + self.records["life"]["lifespan"]).any())
