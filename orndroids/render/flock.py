"""Drawing the Orns: whole bodies near the eye, and a point each further off."""

from typing import Any

import moderngl

from orndroids.frame import Stage
from orndroids.render.context import largest_picture
from orndroids.render.instances import SHAPES, Instances
from orndroids.render.meshes import VERTEX_FORMAT, orn_mesh
from orndroids.render.programs import Owner, set_uniforms
from orndroids.render.view import View

_POSED = ("posed_centre", "posed_forward", "posed_up", "posed_colour")
_POSED_BYTES = 16 * len(_POSED)
_CROSSFADE = 0.85  # Bodies are whole within this much of the distance at which they end.

# Drivers drop a point whose centre is outside the viewport, which would show along the edge
# between two walls. So points get a viewport this much larger all round, and a scissor trims it.
_MARGIN = 16  # pixels


class Flock(Owner):
    """For each view, the GPU sifts out the near Orns in sight and draws them as instances."""

    def __init__(self, ctx: moderngl.Context, instances: Instances, point_pixels: float) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._point_pixels = point_pixels
        self._largest = largest_picture(ctx)
        self._points = instances.vertex_array(self.program("point.vert", "point.frag"))
        self._sift = instances.vertex_array(self.program("sift.vert", "sift.geom", varyings=_POSED))
        self._sifted = ctx.query(primitives=True)
        self._posed = self.own(ctx.buffer(reserve=_POSED_BYTES, dynamic=True))
        program = self.program("body.vert", "tint.frag")
        self._bodies = {}
        for shape in SHAPES:
            mesh = orn_mesh(shape)
            content = [
                (self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT),
                (self._posed, "4f 4f 4f 4f/i", *_POSED),
            ]
            triangles = self.own(ctx.buffer(mesh.triangles))
            self._bodies[shape] = self.own(ctx.vertex_array(program, content, triangles))

    def draw(self, view: View, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Draw from far to near, so that soft edges blend properly."""
        instances = self._instances
        if not instances.count:
            return
        # An Orn turns into a point at so many of its own lengths from the eye.
        limit = 1e12 if stage.look.full_detail else view.pixels_per_radian / self._point_pixels
        uniforms = uniforms | {"u_detail": (limit * _CROSSFADE, limit)}
        shortest = min(tribe.length for tribe in stage.tribes) * stage.look.scale
        instances.face(view.eye)
        first_body, _ = instances.split(limit * instances.longest)
        _, points = instances.split(limit * _CROSSFADE * shortest)

        self._draw_points(view, points, uniforms)
        self._draw_bodies(first_body, uniforms)

    def _draw_points(self, view: View, count: int, uniforms: dict[str, Any]) -> None:
        x, y, width, height = view.viewport
        pad = min(_MARGIN, (self._largest - max(width, height)) // 2)
        set_uniforms(self._points.program, **uniforms, u_pixels=(width, height), u_margin=pad)
        picture = self.ctx.fbo
        picture.viewport = x - pad, y - pad, width + 2 * pad, height + 2 * pad
        picture.scissor, picture.depth_mask = view.viewport, False
        self._points.render(moderngl.POINTS, count)
        picture.scissor, picture.depth_mask = None, True  # type: ignore[assignment]
        picture.viewport = view.viewport

    def _draw_bodies(self, first: int, uniforms: dict[str, Any]) -> None:
        count = self._instances.count - first
        if self._posed.size < count * _POSED_BYTES:
            self._posed.orphan(2 * count * _POSED_BYTES)
        for shape in self._instances.shapes:
            body = self._bodies[shape]
            for program in self._sift.program, body.program:
                set_uniforms(program, **uniforms, u_shape=SHAPES.index(shape))
            with self._sifted:
                self._sift.transform(self._posed, moderngl.POINTS, count, first=first)
            body.render(instances=self._sifted.primitives)
