"""Traits: the settings in force for each Orn, as the records that kernels read.

A number comes from the first of these that has it: the Orn's state, `set_trait`, its tribe and the
scene. A distribution is drawn by id, so it needs no state.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.distribution import Distribution
from orndroids.base.frame import Integers
from orndroids.base.timeline import Track
from orndroids.flock.rules import WHOLE_TRIBE
from orndroids.flock.sums import NeighbourPass
from orndroids.jit.records import Records, TraitRows
from orndroids.orns.table import OWN_TRAIT, Orns

_SEARCHED = "radius", "field_of_view"  # The only numbers that the neighbour pass reads.
RADIUS = "motion.radius"
_OWN_RADIUS = OWN_TRAIT.of(RADIUS).name

Tribes = tuple[int, ...]


class Varying(NamedTuple):
    """A key that may differ from Orn to Orn."""

    limits: tuple[float, float]
    stream: np.uint64
    distributions: dict[int, Distribution]  # By row of the table.
    set_by_state: list[int]  # The rows in which a state overrides it.


class TraitTable:
    """A record of traits for each tribe, and then for each state of a tribe that overrides any.

    It is part of a Model. `tracks` are the timeline's, each with a mask of the rows it changes.
    """

    def __init__(
        self,
        records: Records,
        row_of_state: Integers | None,
        varying: dict[str, Varying],
        relations: np.ndarray,
        tracks: Sequence[tuple[Track, np.ndarray]],
    ) -> None:
        self.records = records
        self.row_of_state = row_of_state  # (tribes, states + 1), where the last is for no state
        self.varying = varying  # By dotted key.
        self._tracks = tracks
        self.scenes_records = records  # Before the tracks change them.
        self._time = 0.0
        self._drawn = _drawn_rows(varying, tracks)

        # Each is (tribes, tribes), and says how the row's tribe treats the column's.
        self.relations = relations
        self.avoids = (relations == "avoid") | (relations == "flee")
        self.joins = relations == "join"
        self._searches: dict[str, list[tuple[Tribes, Tribes]]] = {}

        self.wanders = bool(records["wander"]["enabled"].any())
        self.needs_summary = _looks_at_whole_tribes(records)

    def at(self, time: float) -> "TraitTable":
        """A copy with the tracks' values for a time."""
        table = copy(self)
        table.records, table._time = self.scenes_records.copy(), time
        for track, rows in self._tracks:
            section, key = track.key.split(".")
            values = table.records[section][key]
            values[rows] = track.value(time, values[rows], float)
            if key.endswith(_SEARCHED):
                vars(table).pop("neighbour_pass", None)
        vars(table).pop("ages", None)
        vars(table).pop("_has_radius", None)
        return table

    @cached_property
    def neighbour_pass(self) -> NeighbourPass:
        return NeighbourPass(self.records, self.avoids, self.joins)

    @cached_property
    def ages(self) -> bool:
        """Whether anyone grows hungry or old."""
        life = self.records["life"]
        return bool(life["hunger_rate"].any() or life["lifespan"].any())

    @cached_property
    def _has_radius(self) -> bool:
        return RADIUS in self._drawn or bool(self.records["motion"]["radius"].any())

    def may_be_solid(self, orns: Orns) -> bool:
        """Whether any of these Orns could have a radius."""
        return self._has_radius or _OWN_RADIUS in orns.arrays

    def searches(self, relation: str) -> list[tuple[Tribes, Tribes]]:
        """Pairs of some tribes, and the tribes to which they all have this relation."""
        if relation not in self._searches:
            lookers = defaultdict(list)
            for tribe, related in enumerate(self.relations == relation):
                if related.any():
                    lookers[tuple(np.flatnonzero(related).tolist())].append(tribe)
            self._searches[relation] = [(tuple(who), whom) for whom, who in lookers.items()]
        return self._searches[relation]

    def rows_for(self, orns: Orns) -> Integers:
        """(N,) each Orn's row of the records."""
        if self.row_of_state is None:
            return orns.arrays["tribe"]
        return self.row_of_state[orns.tribe, orns.state]

    def individual_keys(self, orns: Orns) -> list[str]:
        """The keys that differ between Orns of one row."""
        if not orns.special.own_traits:
            return list(self._drawn)
        return [key for key in self.varying if key in self._drawn or OWN_TRAIT.of(key) in orns]

    def for_orns(self, orns: Orns, last: "IndividualTraits") -> TraitRows:
        """Each Orn's traits. Only when some are individual is there a record for every Orn."""
        rows = self.rows_for(orns)
        if not (self._drawn or orns.special.own_traits):
            return tuple.__new__(TraitRows, (self.records, rows))
        keys = self.individual_keys(orns)
        given = [orns.arrays.get(OWN_TRAIT.of(key).name) for key in keys]
        sources = [self, orns.id, *given]
        if kept := last.get(sources, rows):
            return kept
        table = self.records.take(rows)
        for key, own in zip(keys, given, strict=True):
            section, name = key.split(".")
            values = table[section][name]
            for row in self._drawn.get(key, ()):
                who = np.flatnonzero(rows == row)
                values[who] = self._draw(key, row, orns.id[who])
            if own is not None:
                overridden = np.isin(rows, self.varying[key].set_by_state)
                np.copyto(values, own, where=~np.isnan(own) & ~overridden)
        traits = TraitRows(table, np.arange(len(rows), dtype=np.int32))
        last.keep(sources, rows, traits)
        return traits

    def _draw(self, key: str, row: int, ids: Integers) -> Any:
        """The values for some Orns of one row, where distributions have a part in them."""
        section, name = key.split(".")
        varying = self.varying[key]

        def drawn(value: float) -> Any:
            if isinstance(value, Distribution):
                return value.draw(varying.stream, ids).clip(*varying.limits)
            return float(value)

        values = drawn(varying.distributions.get(row, self.scenes_records[section][name][row]))
        for track, rows in self._tracks:
            if track.key == key and rows[row]:
                values = track.value(self._time, values, drawn)
        return values


class IndividualTraits:
    """Scratch: the last table that had a record for every Orn, and what it was made from."""

    _last: tuple[list[Any], Integers, TraitRows] | None = None

    def get(self, sources: list[Any], rows: Integers) -> TraitRows | None:
        if self._last is None:
            return None
        old_sources, old_rows, traits = self._last
        same = len(sources) == len(old_sources) and all(map(is_, sources, old_sources))
        return traits if same and np.array_equal(rows, old_rows) else None

    def keep(self, sources: list[Any], rows: Integers, traits: TraitRows) -> None:
        self._last = sources, rows.copy(), traits


def _drawn_rows(
    varying: dict[str, Varying], tracks: Sequence[tuple[Track, np.ndarray]]
) -> dict[str, set[int]]:
    """By key, the rows that have a distribution, or that a track gives one."""
    found = {key: set(each.distributions) for key, each in varying.items()}
    for track, rows in tracks:
        if any(isinstance(change.value, Distribution) for change in track.changes):
            found[track.key].update(np.flatnonzero(rows).tolist())
    return {key: rows for key, rows in found.items() if rows}


def _looks_at_whole_tribes(records: Records) -> bool:
    for rule in records["cohesion"], records["alignment"]:
        if (rule["enabled"] & (rule["neighbourhood"] == WHOLE_TRIBE)).any():
            return True
    return bool(records["territory"]["enabled"].any() or records["roving"]["enabled"].any())
