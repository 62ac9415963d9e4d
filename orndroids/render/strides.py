"""How far each walker and insect is through its stride, which goes by the ground that it covers."""

from typing import Any

import moderngl
import numpy as np

from orndroids.render.instances import SHAPES, Instances
from orndroids.render.resources import GLResources

# In body lengths: four times as far as shaders/body.vert swings a foot, so that feet do not slide.
STRIDES = {"walker": 0.68, "insect": 0.44}
_PER_LENGTH = np.array([1 / STRIDES.get(shape, np.inf) for shape in SHAPES], "f4")
_WIDTH = 1024  # of the texture, as shaders/lod.vert reads it
_UNIT = 8  # of textures


class Strides(GLResources):
    """A texel for each Orn: its phase at time 0, and its strides a second.

    It is counted from the frames that are drawn, and so works for any recording. Legs move
    smoothly however seldom the texels are sent, which an exported page relies on.
    """

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._texture: moderngl.Texture | None = None
        self._phases: np.ndarray | None = None

    def advance(self, clock: float) -> None:
        """Catch up with the instances' new frame, at which the shaders' time is `clock`."""
        orns = self._instances
        if not orns.count or STRIDES.keys().isdisjoint(orns.shapes):
            self._phases = None
            return
        length, _, shape, _ = orns.column("build").T
        rate = orns.column("speed") / length * _PER_LENGTH.take(shape.astype(int), mode="clip")
        phases = orns.column("id") * np.float32(0.618034)
        if (last := self._phases) is not None:
            last = last if orns.rows_before is None else last[orns.rows_before]
            phases = np.where(orns.jumped, phases, last + rate * orns.elapsed)
        self._phases = phases % 1

        texels = np.zeros((orns.count // _WIDTH + 1, _WIDTH, 2), "f4")
        texels.reshape(-1, 2)[: orns.count] = np.column_stack([(phases - rate * clock) % 1, rate])
        if not self._texture or self._texture.height != len(texels):
            self.release()
            self._texture = self.own(self.ctx.texture((_WIDTH, len(texels)), 2, dtype="f4"))
            self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._texture.write(texels)

    def use(self) -> dict[str, Any]:
        """Bind the texture, and give the uniforms by which shaders/lod.vert reads it."""
        if self._texture:
            self._texture.use(_UNIT)
        return {"u_strides": _UNIT, "u_striding": self._phases is not None}
