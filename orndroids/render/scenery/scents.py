"""Scents: a glow on the floor of a flat world, or else a haze."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from orndroids.base.colours import srgb
from orndroids.base.frame import Floats, Frame
from orndroids.render.gl.meshes import grid
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.themes import THEMES

_RAYS = 72  # along each side of a face of the world's cube
_CONTRAST = 0.75  # A level 20 times the typical one shows at 0.9, and a twentieth of it at 0.1.
_LAST_TRACES = (-6, -2)  # powers of ten of the whole amount, between which a scent fades from view


class Scents(GLResources):
    """All of a frame's scents in one texture. Compiles each program when it is first needed."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._storage = self.own(GLResources(ctx))
        self._texture: moderngl.Texture | moderngl.Texture3D | None = None
        self._frame: Frame | None = None  # while it is still to be sent
        self._flat = False

    def upload(self, frame: Frame) -> None:
        """Take a frame. Its scents are sent to the GPU only if it is drawn."""
        self._frame = frame

    def _send(self, frame: Frame) -> None:
        self._frame = None
        self._flat = frame.stage.plane != "none"
        if not frame.scents:
            self._storage.release()
            self._texture = None
            return
        texels = _painted(frame)
        x, y, z, _ = texels.shape
        size = (y * z, x) if self._flat else (z, y, x)  # In a plane, y or z is 1.
        if self._texture is None or self._texture.size != size:
            self._storage.release()
            make: Any = self.ctx.texture if self._flat else self.ctx.texture3d
            self._texture = self._storage.own(make(size, 4))
        for axis in "xy" if self._flat else "xyz":
            setattr(self._texture, f"repeat_{axis}", frame.stage.edges == "wrap")
        self._texture.write(texels)

    def _array(self, flat: bool) -> moderngl.VertexArray:
        if flat:
            program = self.program("scenery/scent_glow.vert", "scenery/scent_glow.frag")
            mesh = grid(1)
        else:
            program = self.program("scenery/scent_haze.vert", "common/tint.frag")
            mesh = grid(_RAYS)
        return self.mesh_array(program, mesh.vertices, mesh.triangles, "3f 24x", "in_vertex")

    def draw(self, uniforms: dict[str, Any]) -> None:
        """Blend the scents over the picture."""
        if self._frame:
            self._send(self._frame)
        if not self._texture:
            return
        array = self.once(self._array, self._flat)
        self._texture.use(0)
        set_uniforms(array.program, **uniforms)
        self.ctx.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        array.render(instances=1 if self._flat else 6)
        self.ctx.blend_func = OVER


def exposed(levels: Floats, cell_volume: float) -> Floats:
    """How strongly each level shows, from 0 to 1. The scent's typical level shows at a half.

    That is a geometric mean, weighted by the levels' square roots so that neither one hot spot
    nor a wide, empty world decides it. It moves smoothly with the levels, and so cannot flicker.
    """
    strength = np.zeros(levels.shape, np.float32)
    present = (levels > 1e-30) & (levels < 1e30)
    found = levels[present]
    if not len(found):
        return strength
    logs, weights = np.log(found), np.sqrt(found)
    typical = float((weights * logs).sum() / weights.sum())
    amount = np.log10(found.sum(dtype=float)) + np.log10(cell_volume)
    left = float(np.interp(amount, _LAST_TRACES, (0, 1)))
    strength[present] = left * (0.5 + 0.5 * np.tanh(_CONTRAST / 2 * (logs - typical)))
    return strength


def _painted(frame: Frame) -> NDArray[np.uint8]:
    """(x, y, z, 4) the scents' mixed colour times their strength, and that strength."""
    stage, palette = frame.stage, THEMES[frame.stage.look.theme].scents
    chosen = dict(stage.scents)
    shape = next(iter(frame.scents.values())).shape
    cell_volume = float(np.prod([stage.size / side for side in shape if side > 1]))
    mixed = np.zeros((4, *shape), np.float32)
    strongest = np.zeros(shape, np.float32)
    for index, (name, levels) in enumerate(frame.scents.items()):
        colour = srgb(chosen.get(name) or palette[index % len(palette)])
        strength = exposed(levels, cell_volume)
        mixed += np.array([*colour, 1], "f4").reshape(4, 1, 1, 1) * (strength * strength)
        np.maximum(strongest, strength, out=strongest)
    mixed *= 255 * strongest / (mixed[3] + 1e-12)
    return np.stack(list((mixed + 0.5).astype(np.uint8)), axis=-1)
