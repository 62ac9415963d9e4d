"""The last pass before a projector: its warp mesh, blend mask and soft edges."""

from collections.abc import Callable

import moderngl
import numpy as np

from orndroids.displays.cube.projection import fitted
from orndroids.displays.cube.walls.layout import Wall
from orndroids.displays.cube.walls.mask import mask_levels
from orndroids.displays.cube.walls.warp_mesh import drawn_cells, mesh_nodes
from orndroids.render import Target
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import Viewport

_UNWARPED = np.array([[(2 * u - 1, 2 * v - 1, u, v, 1) for u in (0, 1)] for v in (0, 1)], "f4")
_MAX_SIDE = 4096  # of a picture that is enlarged for a mesh that shows only a part of it


class Correction(GLResources):
    """Has a wall's picture drawn aside, and lays it in a viewport as its projector needs it."""

    def __init__(self, ctx: moderngl.Context, wall: Wall) -> None:
        super().__init__(ctx)
        self._wall, projector = wall, wall.projector
        vertices = drawn_cells(mesh_nodes(projector.mesh) if projector.mesh else _UNWARPED)
        self._spans = np.maximum(np.ptp(vertices.reshape(-1, 5), axis=0), 1e-3)
        content = [(self.own(ctx.buffer(vertices)), "2f 2f 1f", "in_place", "in_texel", "in_level")]
        self._mesh = self.own(ctx.vertex_array(self.program("warp.vert", "warp.frag"), content))
        levels = mask_levels(projector.mask) if projector.mask else np.full((1, 1, 3), 255, "u1")
        dtype = "f1" if levels.itemsize == 1 else "nu2"
        self._mask = self.own(ctx.texture(levels.shape[1::-1], 3, levels, dtype=dtype))
        self._mask.repeat_x = self._mask.repeat_y = False
        self._picture = self.own(Target(ctx, (1, 1)))
        set_uniforms(
            self._mesh.program,
            u_mask=1,
            u_soft_edges=projector.soft_edges,
            u_gamma=projector.gamma,
            u_mask_gamma=1.0 if projector.gamma_corrected else projector.gamma,
        )

    def draw(
        self, paint: Callable[[Target], None], target: Target, viewport: Viewport, aspect: float
    ) -> None:
        """`paint` fills a picture. `aspect` is the viewport's, before stereo squeezes it."""
        pixels = np.array(viewport[2:])
        if self._wall.projector.mesh:
            middle, scale = np.zeros(2), np.array([1 / aspect, 1])
            # As many pixels to the metre as the projector has, in whichever direction has more.
            needed = pixels * (scale * self._spans[:2] / 2) / self._spans[2:4]
            size = (needed / self._wall.size).max() * np.array(self._wall.size)
            size *= min(1, max(_MAX_SIDE, *pixels) / size.max())
        else:
            x, y, *sides = fitted(self._wall, viewport)
            size = np.array(sides)
            middle, scale = (
                (2 * np.subtract((x, y), viewport[:2]) + size) / pixels - 1,
                size / pixels,
            )
        self._picture.resize((round(size[0]), round(size[1])), target.wanted_samples)
        paint(self._picture)
        self._picture.texture.use(0)
        self._mask.use(1)
        target.use(viewport)
        self.ctx.enable_only(moderngl.NOTHING)
        set_uniforms(self._mesh.program, u_middle=middle, u_scale=scale)
        self._mesh.render(moderngl.TRIANGLES)
