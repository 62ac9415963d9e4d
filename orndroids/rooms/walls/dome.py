"""The shape of a dome, and where each place in its fisheye picture lies in the room."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.base.frame import Vector
from orndroids.rooms.rotation import yaw_pitch_roll

Sides = tuple[float, float, float, float]
SIDE_NAMES = ("left", "bottom", "right", "top")
NO_SIDES: Sides = (0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class DomeShape:
    """Part of a sphere. Its picture is a dome master: zenith in the middle, front at the bottom."""

    centre: Vector
    radius: float
    tilt: float = 0.0  # degrees by which the zenith leans forward
    aperture: float = 180.0  # degrees from rim to rim
    crop: Sides = NO_SIDES  # fractions of the dome master that the picture leaves out

    @cached_property
    def rotation(self) -> NDArray[np.float64]:
        """From the dome's axes, in which y is the zenith and −z the front, to the room's."""
        return yaw_pitch_roll(0, -self.tilt)

    @cached_property
    def window(self) -> NDArray[np.float64]:
        """The picture's lower left and upper right, (2, 2), where the rim has a radius of 1."""
        return (1 - 2 * np.reshape(self.crop, (2, 2))) * [[-1], [1]]

    def flat_corners(self) -> NDArray[np.float64]:
        """The lower left, lower right and upper left of the picture, laid flat at the zenith."""
        (left, bottom), (right, top) = self.window
        corners = np.array([(left, 1, bottom), (right, 1, bottom), (left, 1, top)])
        return self.centre + self.radius * corners @ self.rotation.T

    def points(self, places: ArrayLike) -> NDArray[np.float64]:
        """Where (..., 2) places in the window's units lie in the room."""
        x, z = np.moveaxis(np.asarray(places, float), -1, 0)
        half = np.radians(self.aperture / 2)
        angle = half * np.hypot(x, z)
        level = half * np.sinc(angle / np.pi)
        directions = np.stack([x * level, np.cos(angle), z * level], axis=-1)
        return self.centre + self.radius * directions @ self.rotation.T

    @cached_property
    def grid(self) -> NDArray[np.float64]:
        """Places that cover the picture, (rings, spokes, 2), from the zenith to the outline."""
        turn = np.linspace(0, 2 * np.pi, 49)
        circle = np.column_stack([np.sin(turn), np.cos(turn)])
        return np.clip(np.linspace(0, 1, 17)[:, None, None] * circle, *self.window)

    def error(self) -> str | None:
        """Why it cannot be drawn, if it cannot."""
        if not self.radius >= 0.1:
            return f"its radius is {self.radius:g} m, and must be at least 0.1 m. Check the unit."
        if not -90 <= self.tilt <= 90:
            return f"its tilt must be from -90 to 90 degrees, not {self.tilt:g}."
        if not 10 <= self.aperture <= 360:
            return f"its aperture must be from 10 to 360 degrees, not {self.aperture:g}."
        if min(self.crop) < 0 or np.diff(self.window, axis=0).min() < 0.1:
            return "its crop must be fractions from 0 to 1 that leave a twentieth of the picture."
        return None
