"""The settings in force for each Orn, as the records that kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from orndroids.kernels.arguments import Records
from orndroids.kernels.sums import WHOLE_TRIBE
from orndroids.world.space import World
from orndroids.world.sums import NeighbourSums


class Ramp(Protocol):
    key: str
    start: float
    seconds: float


@dataclass(frozen=True)
class TraitTable:
    """A record of traits for each tribe, and what follows from them."""

    records: Records
    avoids: np.ndarray  # (tribes, tribes) whether the row's tribe keeps clear of the column's
    world: World
    ramps: Sequence[Ramp] = ()

    def at(self, time: float) -> "TraitTable":
        """The table with its ramps at their values for this time."""
        if not self.ramps or not (running := [ramp for ramp in self.ramps if time < ramp.seconds]):
            return self
        records = self.records.copy()
        for ramp in running:
            (section, key), along = ramp.key.split("."), time / ramp.seconds
            records[section][key] = self.records[section][key] * along + ramp.start * (1 - along)
        return TraitTable(records, self.avoids, self.world)

    @cached_property
    def neighbour_sums(self) -> NeighbourSums:
        return NeighbourSums(self.records, self.avoids, self.world)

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
