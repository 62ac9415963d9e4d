"""The halos of Orns that glow. They stand in the world, so that views which meet have no seam."""

from functools import cached_property
from typing import Any

import moderngl

from orndroids.base.look import Look
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.themes import THEMES

# Both take premultiplied colours. The first adds light, and nears white without ever clipping.
_SCREEN: Any = (moderngl.ONE, moderngl.ONE_MINUS_SRC_COLOR, *OVER[2:])
_STAIN: Any = (moderngl.ONE, *OVER[1:])


class Halos(GLResources):
    """Draws a square that faces the eye for each, among the depths that are already drawn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances

    @cached_property
    def _of_orns(self) -> moderngl.VertexArray:
        return self.bare_array("orns/halo.vert", "orns/halo.frag")

    def draw(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Light cannot brighten a pale sky, so there a halo tints it instead."""
        if not look.glow:
            return
        instances = self._instances
        rows = instances.first(instances.count)
        self.ctx.blend_func = _SCREEN if THEMES[look.theme].is_dark else _STAIN
        self.ctx.fbo.depth_mask = False
        set_uniforms(self._of_orns.program, **uniforms)
        instances.draw_instances(self._of_orns, rows, moderngl.TRIANGLE_STRIP, 4)
        self.ctx.fbo.depth_mask = True
        self.ctx.blend_func = OVER
