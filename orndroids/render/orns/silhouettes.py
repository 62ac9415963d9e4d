"""Far birds against a bright sky, each hiding just as much light as its outline covers."""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np

from orndroids.base.frame import Floats, Stage
from orndroids.render.camera.framing import Extent
from orndroids.render.camera.view import View
from orndroids.render.gl.context import driver_errors
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.render.orns.bodies import BodyPass
from orndroids.render.orns.instances import Instances
from orndroids.render.rows import Rows, sample_of
from orndroids.render.themes import THEMES

_SMALLEST_BODY = 14.0  # pixels. A smaller mesh would sparkle, even when multisampled.
_INTO_LAYER: Any = (*OVER[:2], moderngl.ZERO, moderngl.ONE_MINUS_SRC_ALPHA)


class SilhouettePass(BodyPass):
    """Draws birds, blending the far ones in a 16-bit layer: in 8 bits, faint ones would be lost.

    `occluders` draws whatever else can hide a bird. Without `water`, the marsh reflects none.
    """

    _POINT_SHADERS = "orns/silhouette.vert", "orns/silhouette.frag"

    def __init__(
        self,
        ctx: moderngl.Context,
        instances: Instances,
        live: bool,
        occluders: Callable[[dict[str, Any]], None],
        water: bool,
    ) -> None:
        super().__init__(ctx, instances, live)
        self._occluders, self._water = occluders, water
        self._composite = self.whole_picture("orns/silhouette_layer.frag")
        self._storage = self.own(GLResources(ctx))
        self._size = 0, 0

    def prepare(self, view: View, stage: Stage, extent: Extent, uniforms: dict[str, Any]) -> None:
        self._reflection = None
        if self._water and THEMES[stage.look.theme].marsh and stage.look.ground:
            assert self._instances.frame
            birds = self._instances.frame.position[sample_of(self._instances.frame, 256)]
            self._reflection = _reflection(view, birds, uniforms["u_floor"], 0.05 * extent.radius)
        super().prepare(view, stage, extent, uniforms | {"u_contrast": stage.look.contrast})

    def draw(self, view: View) -> None:
        if not self._instances.count:
            return
        picture = self.ctx.fbo
        self._make_layer(picture.size)
        self._layer.viewport = view.viewport
        self._layer.color_mask = (True,) * 4
        self._layer.clear(alpha=1.0, viewport=view.viewport)
        # First the layer gets the depths of all that can hide a far bird.
        self._layer.color_mask = (False,) * 4
        self._layer.use()
        self._occluders(self._uniforms)
        self._draw_bodies(opaque=True)
        picture.use()
        super().draw(view)

    def _smallest_body(self) -> float:
        return max(super()._smallest_body(), _SMALLEST_BODY)

    def _draw_points(self, view: View, rows: Rows, count: int) -> None:
        if not (count or self._reflection or view.replayed):
            return
        ctx, picture = self.ctx, self.ctx.fbo
        self._layer.color_mask = (True,) * 4
        self._layer.use()
        ctx.blend_func = _INTO_LAYER
        set_uniforms(self._points.program, u_opacity=1.0)
        super()._draw_points(view, rows, count)
        if self._reflection:
            set_uniforms(self._points.program, **self._reflection)
            # Birds out of view may be reflected into it.
            super()._draw_points(view, self._order.rows, self._instances.count)

        picture.use()
        self._light.use(0)
        ctx.disable(moderngl.DEPTH_TEST)
        ctx.blend_func = ctx.ONE, ctx.ONE_MINUS_SRC_ALPHA
        self._composite.render()
        ctx.enable(moderngl.DEPTH_TEST)
        ctx.blend_func = OVER

    @driver_errors()
    def _make_layer(self, size: tuple[int, int]) -> None:
        if size != self._size:
            self._storage.release()
            ctx, own = self.ctx, self._storage.own
            self._light = own(ctx.texture(size, 4, dtype="nu2"))
            self._light.filter = moderngl.NEAREST, moderngl.NEAREST
            self._layer = own(ctx.framebuffer([self._light], own(ctx.depth_renderbuffer(size))))
            self._size = size


def _reflection(view: View, birds: Floats, level: float, margin: float) -> dict[str, Any] | None:
    """The uniforms that mirror the flock in water, if one of `birds` is nearly in view there."""
    mirror = np.diag([1.0, -1, 1, 1])
    mirror[3, 1] = 2 * level
    inside = (np.insert(birds, 3, 1, axis=1) @ mirror @ view.sides.T).min(axis=1)
    if view.eye[1] < level or not (inside > -margin).any():
        return None
    return {
        "u_matrix": mirror @ view.matrix,
        "u_eye": ((*view.eye, 1) @ mirror)[:3],
        "u_detail": (0.0, 1e-6),
        "u_opacity": 0.5,
    }
