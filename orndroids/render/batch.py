"""Copies of one mesh, drawn in one call."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from orndroids.render.meshes import VERTEX_FORMAT, Mesh
from orndroids.render.resources import GLResources
from orndroids.render.themes import srgb

_ROW = ("3f 3f 4f 4f/i", "in_centre", "in_half_size", "in_colour", "in_rotation")


def row(
    centre: Any, half_size: Any, colour: str, glow: float = 0.0, rotation: Any = (0, 0, 0, 1)
) -> list[float]:
    """One copy, as shaders/batch.glsl reads it."""
    return [*centre, *half_size, *srgb(colour), glow, *rotation]


class Batch(GLResources):
    """A mesh, a `row` for each copy of it, and the programs that can draw them."""

    def __init__(self, owner: GLResources, mesh: Mesh, *programs: moderngl.Program) -> None:
        super().__init__(ctx := owner.ctx)
        self._count = 0
        self._rows = self.own(ctx.buffer(reserve=56, dynamic=True))
        content = [(self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT), (self._rows, *_ROW)]
        triangles = self.own(ctx.buffer(mesh.triangles))
        self._arrays = {
            program.glo: self.own(ctx.vertex_array(program, content, triangles, skip_errors=True))
            for program in programs
        }
        owner.own(self)

    def fill(self, rows: ArrayLike) -> None:
        """Replace the copies."""
        rows = np.asarray(rows, np.float32)
        self._count = len(rows)
        if self._count:
            self._rows.orphan(rows.nbytes)
            self._rows.write(rows)

    def draw(self, program: moderngl.Program) -> None:
        """Draw every copy."""
        if self._count:
            self._arrays[program.glo].render(instances=self._count)
