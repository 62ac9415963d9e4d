"""Drawing the Orns: whole bodies near the eye, and a point each further off."""

from typing import Any

import moderngl
import numpy as np

from orndroids.frame import Stage
from orndroids.render.context import largest_picture
from orndroids.render.extent import Extent
from orndroids.render.instances import SHAPES, Instances
from orndroids.render.meshes import VERTEX_FORMAT, orn_mesh
from orndroids.render.programs import Owner, set_uniforms
from orndroids.render.view import View

_POSED = ("posed_centre", "posed_forward", "posed_up", "posed_colour", "posed_fog")
_POSED_BYTES = 4 * 17
_INDEX_BYTES = 4
_CROSSFADE = 0.88  # Bodies are whole within this much of the distance at which they end.

# Drivers drop a point whose centre is outside the viewport, which would show along the edge
# between two walls. So points get a viewport this much larger all round, and a scissor trims it.
_MARGIN = 24  # pixels


class Flock(Owner):
    """The GPU chooses which Orns a view needs, so Python's work is the same for any number."""

    def __init__(self, ctx: moderngl.Context, instances: Instances, light: bool) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._light = light
        self._largest = largest_picture(ctx)
        self._written = ctx.query(primitives=True)
        self._seen = self.own(ctx.buffer(reserve=_INDEX_BYTES, dynamic=True))
        self._posed = self.own(ctx.buffer(reserve=_POSED_BYTES, dynamic=True))
        cull = self.program("cull.vert", "cull.geom", varyings=("seen",))
        sift = self.program("sift.vert", "sift.geom", varyings=_POSED)
        self._cull = instances.vertex_array(cull, instances.buffer)
        self._sift = instances.vertex_array(sift, self._seen)
        self._points = instances.vertex_array(self.program("point.vert", "point.frag"), self._seen)
        program = self.program("body.vert", "tint.frag")
        self._bodies = {}
        for shape in SHAPES:
            mesh = orn_mesh(shape)
            content = [
                (self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT),
                (self._posed, "4f 4f 4f 4f 1f/i", *_POSED),
            ]
            triangles = self.own(ctx.buffer(mesh.triangles))
            self._bodies[shape] = self.own(ctx.vertex_array(program, content, triangles))

    def draw(self, view: View, stage: Stage, extent: Extent, uniforms: dict[str, Any]) -> None:
        """Draw from far to near, so that soft edges blend properly."""
        instances = self._instances
        if not instances.count:
            return
        # An Orn turns into a point at so many of its own lengths from the eye.
        limit = 1e12 if stage.look.full_detail else view.pixels_per_radian / self._smallest_body()
        uniforms = uniforms | {"u_detail": (limit * _CROSSFADE, limit)}
        shortest = min(tribe.length for tribe in stage.tribes) * stage.look.scale
        instances.face(view.eye)
        _make_room(self._seen, instances.count * _INDEX_BYTES)
        first_body, _ = instances.split(limit * instances.longest)
        _, points = instances.split(limit * _CROSSFADE * shortest)

        reach = instances.longest + abs(view.swivel)
        set_uniforms(self._cull.program, **uniforms, u_sides=view.sides, u_reach=reach)
        # Culling would only add work to a view that holds most of the flock.
        cull = (view.sides @ (*extent.centre, 1)).min() < extent.radius / 2
        self._draw_points(view, self._list_seen(0, points, cull), uniforms)
        self._draw_bodies(self._list_seen(first_body, instances.count - first_body, cull), uniforms)

    def _smallest_body(self) -> float:
        """The length in pixels below which an Orn is a point. Bodies are dear in software."""
        return float(np.interp(self._instances.count, (1000, 5000), (10, 24))) if self._light else 7

    def _list_seen(self, first: int, count: int, cull: bool) -> int:
        """Index a stretch of the order, or its Orns that are in view. Returns how many."""
        if cull:
            return self._capture(self._cull, self._seen, first, count)
        order = self._instances.buffer
        self.ctx.copy_buffer(self._seen, order, count * _INDEX_BYTES, first * _INDEX_BYTES)
        return count

    def _capture(
        self, array: moderngl.VertexArray, into: moderngl.Buffer, first: int, count: int
    ) -> int:
        with self._written:
            array.transform(into, moderngl.POINTS, count, first=first)
        return self._written.primitives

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

    def _draw_bodies(self, count: int, uniforms: dict[str, Any]) -> None:
        _make_room(self._posed, count * _POSED_BYTES)
        for shape in self._instances.shapes:
            body = self._bodies[shape]
            for program in self._sift.program, body.program:
                set_uniforms(program, **uniforms, u_shape=SHAPES.index(shape))
            body.render(instances=self._capture(self._sift, self._posed, 0, count))


def _make_room(buffer: moderngl.Buffer, size: int) -> None:
    if buffer.size < size:
        buffer.orphan(2 * size)  # still whole words, as transform feedback demands
