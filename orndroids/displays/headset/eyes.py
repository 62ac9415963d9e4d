"""What a headset reports for one picture, and the view through each of its eyes."""

from dataclasses import dataclass, field

import numpy as np

from orndroids.displays.cube.hand import Hand
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.projection import FAR, NEAR
from orndroids.render.view import Array, View, Viewport, frustum


@dataclass(frozen=True, eq=False)
class Eye:
    """A place and a turn in the room. Unturned, it looks along −z.

    `fov` is the angles in radians to the left, right, bottom and top of its picture, of which the
    left and the bottom are usually negative.
    """

    position: Array
    rotation: Array
    fov: tuple[float, float, float, float]

    def view(self, to_room: Array, viewport: Viewport) -> View:
        """The world, which `to_room` places in the room, as this eye sees it."""
        view = np.eye(4)
        view[:3, :3] = self.rotation
        view[3, :3] = -self.position @ self.rotation
        left, right, bottom, top = NEAR * np.tan(self.fov)
        return View(to_room @ view, frustum(left, right, bottom, top, NEAR, FAR), viewport)

    def covering(self, size: tuple[int, int]) -> Viewport:
        """Where its picture lies, undistorted, if it just fills a window with its middle."""
        left, right, bottom, top = np.tan(self.fov)
        span = np.abs([right - left, top - bottom])
        width, height = np.rint(span * (size / span).max()).astype(int).tolist()
        return (size[0] - width) // 2, (size[1] - height) // 2, width, height


@dataclass(frozen=True, eq=False)
class Tracking:
    """The wearer, as the runtime expects them to be when the next picture is seen."""

    head: Head
    eyes: tuple[Eye, ...]  # left, then right
    hands: dict[str, Hand] = field(default_factory=dict)
