"""The view through a dome, whose picture is an angular fisheye."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from orndroids.render.view import Array, View, unit


@dataclass(frozen=True, eq=False, kw_only=True)
class FisheyeView(View):
    """Its `view` leads to axes at the eye in which y is the zenith and −z the dome's front.

    Its `projection` is that of one face of a cube. Depths are distances from the eye.
    """

    rim: float  # radians from the zenith
    window: Array  # the viewport's lower left and upper right, (2, 2); the rim's radius is 1
    off_centre: Array  # from the dome's centre to the eye, in radii

    @property
    def diameter(self) -> int:
        """Pixels from rim to rim."""
        return round((2 * np.array(self.viewport[2:]) / np.diff(self.window, axis=0)).max())

    @property
    def looks_down(self) -> bool:
        """Whether any of the picture is in the lowest face of a cube round the eye."""
        x, y, z = self.off_centre
        return bool(y - np.cos(self.rim) > (np.sin(self.rim) - np.hypot(x, z)) / np.sqrt(2))

    def project(self, points: ArrayLike) -> Array:
        offsets = np.asarray(points, float) @ self.view[:3, :3] + self.view[3, :3]
        distance = np.maximum(np.linalg.norm(offsets, axis=-1, keepdims=True), 1e-12)
        along = (offsets / distance) @ self.off_centre[:, None]
        reach = np.sqrt(np.maximum(along**2 + 1 - self.off_centre @ self.off_centre, 0)) - along
        on_dome = self.off_centre + reach * offsets / distance
        level = np.maximum(np.linalg.norm(on_dome[..., ::2], axis=-1, keepdims=True), 1e-12)
        radius = np.arctan2(level, on_dome[..., 1:2]) / self.rim
        across = (on_dome[..., ::2] / level * radius - self.window[0]) / np.ptp(self.window, axis=0)
        depth = np.where(radius <= 1, distance, -distance) / np.linalg.norm(self.view[0, :3])
        return np.concatenate([self.viewport[:2] + across * self.viewport[2:], depth], axis=-1)

    def ray(self, pixel: tuple[float, float]) -> tuple[Array, Array]:
        across = np.subtract(pixel, self.viewport[:2]) / self.viewport[2:]
        place = self.window[0] + across * np.ptp(self.window, axis=0)
        angle = self.rim * min(float(np.hypot(*place)), 1 - 1e-6)
        x, z = unit(place, np.zeros(2)) * np.sin(angle)
        return self.eye, unit(self.view[:3, :3] @ ((x, np.cos(angle), z) - self.off_centre))
