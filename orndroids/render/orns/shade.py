"""The shade that a flock casts on itself: a coarse 3D map of the light that gets in."""

from typing import Any

import moderngl
import numpy as np

from orndroids.base.frame import Floats, Frame
from orndroids.render.camera.framing import Extent, body_length
from orndroids.render.camera.view import Array
from orndroids.render.gl.resources import GLResources
from orndroids.render.rows import id_order

_CELLS = 24  # along each side of the map, which is a box round the action with its y to the sun
_SAMPLE = 3072
_FEWEST = 50  # A smaller flock lets nearly all the light through.
_UNIT = 1  # its texture unit

_PADDED = _CELLS + 2
_SAME = np.eye(_CELLS, dtype="f4")
_ADJACENT = np.eye(_CELLS, k=1, dtype="f4") + np.eye(_CELLS, k=-1, dtype="f4")
_BLUR = np.pad((2 * _SAME + _ADJACENT) / 4, ((0, 0), (1, 1)))  # along one axis, less the padding
# Adds up the cells toward the sun, from the next but one.
_SUNWARD = np.triu(np.ones_like(_SAME), 2)
_CORNERS = np.add.outer(np.add.outer((0, _PADDED**2), (0, _PADDED)), (0, 1)).reshape(8, 1)


class Shade(GLResources):
    """Each cell holds the share of the sun that reaches it, and the share of all other light."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._texture = self.own(ctx.texture3d((_CELLS,) * 3, 2))
        self._texture.repeat_x = self._texture.repeat_y = self._texture.repeat_z = False
        self._to_map = np.eye(4)
        self._shaded = False

    def upload(self, frame: Frame, extent: Extent, sun: Array) -> None:
        """Map the light for a frame."""
        count, stage = len(frame.position), frame.stage
        self._shaded = count >= _FEWEST and stage.look.shadows and stage.plane == "none"
        if not self._shaded:
            return
        width = 2 * extent.radius
        self._to_map = _sunward_box(extent.centre, width, sun)
        sample = frame.position.take(id_order(frame.id)[:_SAMPLE], axis=0)
        places = self._to_map[:3, :3].T @ sample.T + self._to_map[3, :3, None]
        # The share of a cell's face that one of the sample covers, with those that it stands for.
        cover = (body_length(stage) * _CELLS / width) ** 2 * count / len(sample)
        cover *= min(400 / count, 1) ** 0.15  # or all but a large flock's skin would be dull
        depth = _crowding(places.astype("f4")) * np.float32(cover)
        light = np.empty((*depth.shape, 2), np.uint8)
        light[..., 0] = 255 / (1 + np.square(1.5 * (_SUNWARD @ depth)))
        light[..., 1] = 35 + 220 / (1 + np.square(2.6 * depth))
        self._texture.write(light)

    def use(self) -> dict[str, Any]:
        """Bind the map, and give the uniforms by which shaders/orns/orn.glsl reads it."""
        self._texture.use(_UNIT)
        return {"u_light_map": _UNIT, "u_to_light_map": self._to_map, "u_shaded": self._shaded}


def _sunward_box(centre: Array, width: float, sun: Array) -> Array:
    """The matrix from the world to a box that runs from 0 to 1, and has its y toward the sun."""
    x, y, z = sun
    across = np.array([y, -x, 0]) / np.hypot(x, y)
    ahead = np.array([-x * z, -y * z, x * x + y * y]) / np.hypot(x, y)
    matrix = np.eye(4)
    matrix[:3, :3] = np.column_stack([across, sun, ahead]) / width
    matrix[3, :3] = 0.5 - centre @ matrix[:3, :3]
    return matrix


def _crowding(places: Floats) -> Floats:
    """How many of (3, K) places are in each cell, by z, y and x, smoothed.

    Each is shared among the eight nearest cells, so that one which moves makes no flicker.
    Those outside the box fall in a layer of cells around it.
    """
    cells = (places * _CELLS + 0.5).clip(0, _CELLS + 0.999)
    x, y, z = lower = cells.astype(np.intp)
    upper_share = cells - lower.astype("f4")
    along_x, along_y, along_z = np.stack([1 - upper_share, upper_share], axis=1)
    shares = along_z[:, None, None] * along_y[:, None] * along_x
    indices = (z * _PADDED + y) * _PADDED + x + _CORNERS
    crowd = np.bincount(indices.ravel(), shares.ravel(), _PADDED**3).astype("f4")
    crowd = (_BLUR @ crowd.reshape(_PADDED, -1)).reshape(-1, _PADDED) @ _BLUR.T
    return _BLUR @ crowd.reshape(_CELLS, _PADDED, _CELLS)
