"""Far birds against a bright sky, each hiding just as much light as its outline covers."""

from collections.abc import Callable
from typing import Any

import moderngl

from orndroids.core.frame import Stage
from orndroids.render.bodies import BodyPass
from orndroids.render.extent import Extent
from orndroids.render.instances import Instances
from orndroids.render.resources import OVER, GLResources
from orndroids.render.view import View

_SMALLEST_BODY = 14.0  # pixels. A smaller mesh would sparkle, even when multisampled.
_INTO_LAYER: Any = (*OVER[:2], moderngl.ZERO, moderngl.ONE_MINUS_SRC_ALPHA)


class SilhouettePass(BodyPass):
    """Draws birds. The far ones are blended in a layer of floats.

    In the picture's own eight bits, faint birds would be lost.
    `occluders` draws whatever else can hide a bird.
    """

    def __init__(
        self,
        ctx: moderngl.Context,
        instances: Instances,
        cheap: bool,
        occluders: Callable[[dict[str, Any]], None],
    ) -> None:
        super().__init__(ctx, instances, cheap)
        self._occluders = occluders
        program = self.program("silhouette.vert", "silhouette.frag")
        self._points = instances.vertex_array(program, self._seen)
        self._composite = self.whole_picture("silhouette_layer.frag")
        self._storage = self.own(GLResources(ctx))
        self._size = 0, 0

    def prepare(self, view: View, stage: Stage, extent: Extent, uniforms: dict[str, Any]) -> None:
        self._uniforms = uniforms | {"u_contrast": stage.look.contrast}
        super().prepare(view, stage, extent, self._uniforms)

    def draw(self, view: View) -> None:
        if not self._instances.count:
            return
        picture = self.ctx.fbo
        self._make_layer(picture.size)
        self._layer.viewport, self._layer.color_mask = view.viewport, (True,) * 4
        self._layer.clear(alpha=1.0, viewport=view.viewport)
        self._layer.color_mask = (False,) * 4
        self._layer.use()
        self._occluders(self._uniforms)
        self._draw_bodies(self._opaque)
        picture.use()
        super().draw(view)

    def _smallest_body(self) -> float:
        return max(super()._smallest_body(), _SMALLEST_BODY)

    def _draw_points(self, view: View, count: int) -> None:
        if not count:
            return
        ctx, picture = self.ctx, self.ctx.fbo
        self._layer.color_mask = (True,) * 4
        self._layer.use()
        ctx.blend_func = _INTO_LAYER
        super()._draw_points(view, count)

        picture.use()
        self._light.use(0)
        ctx.disable(moderngl.DEPTH_TEST)
        ctx.blend_func = ctx.ONE, ctx.ONE_MINUS_SRC_ALPHA
        self._composite.render()
        ctx.enable(moderngl.DEPTH_TEST)
        ctx.blend_func = OVER

    def _make_layer(self, size: tuple[int, int]) -> None:
        if size != self._size:
            self._storage.release()
            ctx, own = self.ctx, self._storage.own
            self._light = own(ctx.texture(size, 4, dtype="nu2"))
            self._light.filter = moderngl.NEAREST, moderngl.NEAREST
            self._layer = own(ctx.framebuffer([self._light], own(ctx.depth_renderbuffer(size))))
            self._size = size
