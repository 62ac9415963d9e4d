"""Keeping a tribe to one thin sheet that folds, as starlings and herring do."""

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import Length, setting
from orndroids.kernels import moments, sheets
from orndroids.kernels.moments import SUMS, Patches
from orndroids.kernels.records import record_of
from orndroids.kernels.threads import parallel_for
from orndroids.steering.behaviour import MAX_WEIGHT, blank_forces
from orndroids.steering.coarse import _Coarse
from orndroids.tick.group import Group


def _strength(default: float, sentence: str, unit: str) -> float:
    return setting(default, sentence, unit=unit, ge=0, le=MAX_WEIGHT)


class Sheet(_Coarse):
    """Fly as one thin sheet, of even density and with a sharp rim, which slow currents fold."""

    spacing: Length = setting(1.35, "Each Orn has a cube this wide.", unit="units")
    thickness: Length = setting(4.5, "Of the sheet.", unit="units")
    elongation: float = setting(1.7, "Its resting length, over its width.", ge=1, le=100)
    match: float = _strength(3.0, "How fast it matches its neighbours' velocity.", "1/s")
    flatten: float = _strength(5.0, "The pull into its neighbours' plane.", "1/s²")
    tension: float = _strength(0.65, "How hard it evens out their density.", "1/s²")
    gather: float = _strength(5.0, "The pull toward a level sheet of resting size.", "units/s²")
    billow: float = _strength(3.5, "The push of each current.", "units/s²")
    wavelength: float = setting(1.1, "Of the currents, in widths of the sheet.", ge=0.01, le=100)
    period: float = setting(8.0, "How long each current lasts.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        forces, rule = blank_forces(group), record_of(Sheet, self)
        shared = self.cells(group), *group.once(id(self), self._fit), rule, group.world.record
        parallel_for(sheets.keep_to_sheet, len(group), group.rows, group.bodies, *shared, forces)
        return forces

    def _fit(self, everyone: Group) -> tuple[Patches, Floats]:
        """Each cell's neighbourhood, and the (C, 3) force that its Orns share."""
        cells, world, rule = self.cells(everyone), everyone.world.record, record_of(Sheet, self)
        count = len(cells.centre)
        sums, (*columns, pulls) = np.zeros((count * SUMS, 3), "f4"), np.empty((5, count, 3), "f4")
        patches, currents = Patches(*columns), (everyone.time, everyone.stream("billow", tick=0))
        moments.sum_moments(everyone.bodies, cells, world, sums)
        parallel_for(moments.fit_patches, count, cells, sums, world, patches, grain=1024)
        for tribe in np.bincount(cells.tribe).nonzero()[0]:
            own = (cells.tribe == tribe).nonzero()[0]
            sheets.shape_tribe(own, cells, sums, patches, rule, *currents, world, pulls)
        return patches, pulls
