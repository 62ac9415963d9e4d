"""Off-axis projection: each wall is a window on the world, for an eye anywhere in the room."""

from collections.abc import Iterable, Iterator

import numpy as np

from orndroids.base.frame import Viewport
from orndroids.render.camera.view import Array, View, frustum, view_matrix
from orndroids.render.panorama import FisheyeView
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.walls.layout import DomeShape, Layout, Wall

NEAR, FAR = 0.05, 20_000.0  # metres
CLOSEST = 0.005  # An eye on a wall, or behind it, is taken to be this far in front.

_SIDES = {"left": -1, "right": 1}


def off_axis(wall: Wall, eye: Array) -> tuple[Array, Array]:
    """Kooima's view and projection matrices, for row vectors in the room."""
    depth = max(wall.distance(eye), CLOSEST)
    eye = eye + (depth - wall.distance(eye)) * wall.axes[2]

    lower_left, lower_right, _, upper_left = (wall.corners - eye) @ wall.axes.T
    # A wall that was measured leans a little. Undoing that keeps its corners on its neighbours'.
    shear = np.eye(4)
    shear[1, 0] = -(upper_left[0] - lower_left[0]) / (upper_left[1] - lower_left[1])
    left, right = np.array([lower_left[0], lower_right[0]]) + shear[1, 0] * lower_left[1]
    left, right, bottom, top = np.array([left, right, lower_left[1], upper_left[1]]) * NEAR / depth
    return view_matrix(eye, wall.axes.T), shear @ frustum(left, right, bottom, top, NEAR, FAR)


def wall_views(
    layout: Layout, placed: Iterable[tuple[Wall, Viewport]], packet: FramePacket, side: int = 0
) -> Iterator[View]:
    """The world through each wall, for the left eye (−1), the right (1) or between them (0)."""
    to_room = packet.transform.to_room()
    for wall, viewport in placed:
        if min(viewport[2:]) < 1:
            continue
        eye = packet.head.eye(eye_side(wall, packet, side), layout.eye_separation)
        if wall.dome:
            yield _through_dome(wall.dome, eye, to_room, viewport)
            continue
        view, projection = off_axis(wall, eye)
        # From the room and not the eye, so that an Orn has the same detail on both sides of a seam.
        per_metre = np.sqrt(np.prod(np.divide(viewport[2:], wall.size)))
        yield View(to_room @ view, projection, viewport, float(per_metre * layout.reach))


def eye_side(wall: Wall, packet: FramePacket, side: int) -> int:
    """The eye whose view a wall shows in one side's picture, once any swap is made."""
    own_side = _SIDES.get(wall.eye, side)
    return -own_side if packet.swap_eyes else own_side


def _through_dome(dome: DomeShape, eye: Array, to_room: Array, viewport: Viewport) -> FisheyeView:
    off_centre = (eye - dome.centre) @ dome.rotation / dome.radius
    off_centre /= max(1, np.linalg.norm(off_centre) / (1 - CLOSEST / dome.radius))  # Stay inside.
    rim = np.radians(dome.aperture / 2)
    pixels_per_radian = viewport[3] / np.ptp(dome.window[:, 1]) / rim
    return FisheyeView(
        to_room @ view_matrix(eye, dome.rotation),
        frustum(-NEAR, NEAR, -NEAR, NEAR, NEAR, FAR),
        viewport,
        float(pixels_per_radian),
        rim=rim,
        window=dome.window,
        off_centre=off_centre,
    )


def fitted_viewport(wall: Wall, viewport: Viewport) -> Viewport:
    """The part of a viewport that a picture takes: all, but for a dome's, which stays round."""
    if not wall.dome:
        return viewport
    corner, size = np.array(viewport[:2]), np.array(viewport[2:])
    picture = (size / wall.size).min() * np.array(wall.size)
    margin = np.floor((size - picture) / 2 + 1e-6)
    return pixel_box(np.concatenate([corner + margin, corner + size - margin]))


def pixel_box(box: Array) -> Viewport:
    """A viewport from left, bottom, right and top. Boxes that touch still touch when rounded."""
    left, bottom, right, top = np.floor(box + 0.5 + 1e-4).astype(int).tolist()
    return left, bottom, right - left, top - bottom
