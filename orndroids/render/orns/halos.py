"""The halos of Orns that glow. They stand in the world, so that views which meet have no seam."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.themes import Theme

# Both take premultiplied colours. The first adds light, and nears white without ever clipping.
_SCREEN: Any = (moderngl.ONE, moderngl.ONE_MINUS_SRC_COLOR, *OVER[2:])
_TINT: Any = (moderngl.ONE, *OVER[1:])


@contextmanager
def adding_light(ctx: moderngl.Context, theme: Theme) -> Iterator[None]:
    """Blend halos among the depths that are drawn. They tint a sky that is too pale to brighten."""
    ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
    ctx.blend_func, ctx.fbo.depth_mask = _SCREEN if theme.is_dark else _TINT, False
    yield
    ctx.blend_func, ctx.fbo.depth_mask = OVER, True


class Halos(GLResources):
    """Draws a square that faces the eye for each Orn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances

    def draw(self, uniforms: dict[str, Any], mirror: bool) -> None:
        """Draw them within `adding_light`, and their reflections if the ground is a `mirror`."""
        squares = self.once(self.bare_array, "orns/halo.vert", "orns/halo.frag")
        rows = self._instances.first(self._instances.count)
        for reflected in (True, False) if mirror else (False,):
            set_uniforms(squares.program, **uniforms, u_reflected=reflected)
            self._instances.draw_instances(squares, rows, moderngl.TRIANGLE_STRIP, 4)
