"""The shade that a large flock casts on itself, which gives it form."""

from typing import Any

import moderngl
import numpy as np

from orndroids.core.frame import Frame
from orndroids.render.extent import Extent, body_length
from orndroids.render.resources import GLResources
from orndroids.render.rows import id_order

_CELLS = 24  # along each side of a box around the action
_SAMPLE = 8192
_FEWEST = 1000  # A smaller flock lets nearly all the light through.
_UNIT = 1  # of textures


class Shade(GLResources):
    """A coarse map of how much light comes down through the Orns overhead."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._texture = self.own(ctx.texture3d((_CELLS,) * 3, 1))
        self._texture.repeat_x = self._texture.repeat_y = self._texture.repeat_z = False
        self._box = np.zeros(4)

    def upload(self, frame: Frame, extent: Extent) -> None:
        """Map the light for a frame."""
        count, stage = len(frame.position), frame.stage
        if count < _FEWEST or not stage.look.shadows or stage.plane != "none":
            self._box = np.zeros(4)
            return
        corner, width = extent.centre - extent.radius, 2 * extent.radius
        sample = frame.position.take(id_order(frame.id)[:_SAMPLE], axis=0)
        cells = np.floor((sample - corner) * (_CELLS / width))
        x, y, z = cells[((cells >= 0) & (cells < _CELLS)).all(axis=1)].astype(np.intp).T
        crowd = np.bincount((z * _CELLS + y) * _CELLS + x, minlength=_CELLS**3).astype("f4")
        crowd = _blurred(crowd.reshape((_CELLS,) * 3))
        overhead = np.cumsum(crowd[:, ::-1], axis=1)[:, ::-1] - crowd / 2
        cover = (body_length(stage) * _CELLS / width) ** 2 * count / min(count, _SAMPLE)
        self._texture.write((255 / (1 + 0.2 * cover * overhead)).astype(np.uint8).tobytes())
        self._box = np.append(corner, 1 / width)

    def use(self) -> dict[str, Any]:
        """Bind the map, and give the uniforms by which shaders/orn.glsl reads it."""
        self._texture.use(_UNIT)
        return {"u_light_map": _UNIT, "u_light_box": self._box}


def _blurred(grid: np.ndarray) -> np.ndarray:
    """Smoothed, so that an Orn passing from cell to cell makes no flicker."""
    near = (2 * np.eye(_CELLS) + np.eye(_CELLS, k=1) + np.eye(_CELLS, k=-1)).astype("f4") / 4
    for _ in range(3):
        grid = np.moveaxis(grid @ near, 2, 0)
    return grid
