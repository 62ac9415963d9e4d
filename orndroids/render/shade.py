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

_PADDED = _CELLS + 2
# Smooths along one axis, so that an Orn passing from cell to cell makes no flicker.
_BLUR = ((2 * np.eye(_CELLS) + np.eye(_CELLS, k=1) + np.eye(_CELLS, k=-1)) / 4).astype("f4")
_BLUR = np.pad(_BLUR, ((0, 0), (1, 1)))
# The same along y, and then adds up all the cells above and half of its own.
_OVERHEAD = (np.triu(np.ones((_CELLS, _CELLS))) - np.eye(_CELLS) / 2).astype("f4") @ _BLUR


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
        cells = (sample.T.copy() - corner.astype("f4")[:, None]) * np.float32(_CELLS / width)
        # Those outside the box fall in a layer of cells around it.
        x, y, z = (cells + 1).clip(0, _CELLS + 1).astype(np.intp)
        crowd = np.bincount((z * _PADDED + y) * _PADDED + x, minlength=_PADDED**3).astype("f4")
        crowd = (_BLUR @ crowd.reshape(_PADDED, -1)).reshape(-1, _PADDED) @ _BLUR.T
        overhead = _OVERHEAD @ crowd.reshape(_CELLS, _PADDED, _CELLS)
        cover = (body_length(stage) * _CELLS / width) ** 2 * count / min(count, _SAMPLE)
        self._texture.write(
            (255 / (1 + np.float32(0.2 * cover) * overhead)).astype(np.uint8).tobytes()
        )
        self._box = np.append(corner, 1 / width)

    def use(self) -> dict[str, Any]:
        """Bind the map, and give the uniforms by which shaders/orn.glsl reads it."""
        self._texture.use(_UNIT)
        return {"u_light_map": _UNIT, "u_light_box": self._box}
