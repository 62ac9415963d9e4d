"""Drawing the Orns: whole bodies near the eye, and a point each further off."""

from functools import cached_property, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import moderngl
import numpy as np

from orndroids.core.frame import Stage
from orndroids.core.look import Shape
from orndroids.render.context import largest_picture
from orndroids.render.extent import Extent
from orndroids.render.instances import SHAPES, Instances
from orndroids.render.meshes import VERTEX_FORMAT, orn_mesh, standing_bird
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import View

if TYPE_CHECKING:
    from orndroids.render.model_pass import ModelPass, Posed

_Level = tuple[Shape, bool]  # and whether it is near
_Instanced = tuple[dict[_Level, int], "Posed | None"]
_POSED = ("posed_centre", "posed_forward", "posed_up", "posed_colour", "posed_fog_fold")
_POSED_FORMAT, _POSED_BYTES = "4f 4f 4f 4f 2f/i", 4 * 18
_INDEX_BYTES = 4
_MODEL_REACH = 4  # lengths, for wings and for shadows
_CROSSFADE = 0.88  # Bodies are opaque within this much of the distance at which they end.
_NEAR = 6  # So many times as large as the smallest, a body is finer and is lit at each pixel.

# Drivers drop a point whose centre is outside the viewport, which would show along the edge
# between two walls. So points get a viewport this much larger all round, and a scissor trims it.
_MARGIN = 24  # pixels


class BodyPass(GLResources):
    """For each view, `prepare` and then `draw`.

    The GPU chooses which Orns the view needs, so Python's work is the same for any number.
    """

    def __init__(self, ctx: moderngl.Context, instances: Instances, cheap: bool) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._cheap = cheap
        self._largest = largest_picture(ctx)
        self._written = ctx.query(primitives=True)
        self._seen = self.own(ctx.buffer(reserve=_INDEX_BYTES, dynamic=True))
        cull = self.program("cull.vert", "cull.geom", varyings=("seen",))
        lod = self.program("lod.vert", "lod.geom", varyings=_POSED)
        self._cull = instances.vertex_array(cull, instances.buffer)
        self._lod = instances.vertex_array(lod, self._seen)
        self._points = instances.vertex_array(self.program("point.vert", "point.frag"), self._seen)
        levels = product(SHAPES, (False, True))
        self._posed = {level: self.own(ctx.buffer(reserve=_POSED_BYTES)) for level in levels}
        self._bodies: dict[tuple[Shape, bool, bool], moderngl.VertexArray] = {}

    @cached_property
    def _models(self) -> "ModelPass":
        from orndroids.render.model_pass import ModelPass

        layout = _POSED_FORMAT, *_POSED
        return self.own(ModelPass(self._instances, self._seen, layout, self._cheap))

    def _body(self, shape: Shape, near: bool) -> moderngl.VertexArray:
        """What draws a shape, compiled when first needed. Only wings that fold pay for it."""
        key = shape, near, self._instances.folding
        if key not in self._bodies:
            self._bodies[key] = self._body_array(*key)
        return self._bodies[key]

    def _body_array(self, shape: Shape, near: bool, folding: bool) -> moderngl.VertexArray:
        mesh, ctx = orn_mesh(shape, near), self.ctx
        content: list[tuple[Any, ...]] = [(self._posed[shape, near], _POSED_FORMAT, *_POSED)]
        if folding and shape == "bird":
            mesh, standing = standing_bird(near)
            vertices = self.own(ctx.buffer(standing.vertices))
            content.append((vertices, "3f 3f 12x", "in_standing_vertex", "in_standing_normal"))
        content.append((self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT))
        defined = {"SHAPE": SHAPES.index(shape), "FOLDING": int(folding), "NEAR": int(near)}
        fragment = "body.frag" if near else "tint.frag"
        program = self.program("body.vert", fragment, varyings=(), **defined)
        return self.own(ctx.vertex_array(program, content, self.own(ctx.buffer(mesh.triangles))))

    def prepare(self, view: View, stage: Stage, extent: Extent, uniforms: dict[str, Any]) -> None:
        """Pose the opaque bodies. Counting them waits for all drawing, so it comes first."""
        instances, count = self._instances, self._instances.count
        if not count:
            return
        # An Orn turns into a point at so many of its own lengths from the eye.
        limit = 1e12 if stage.look.full_detail else view.pixels_per_radian / self._smallest_body()
        instances.face(view.eye)
        self._first_body, _ = instances.split(limit * instances.longest)
        _, self._first_opaque = instances.split(limit * _CROSSFADE * instances.shortest)
        # Culling would only add work to a view that holds most of the flock.
        self._culling = (view.sides @ (*extent.centre, 1)).min() < extent.radius / 2
        smallest_near = _NEAR * self._smallest_body()
        near = view.pixels_per_radian / smallest_near
        self._ranges = {False: (0.0, 1e30)}  # of each level, in lengths from the eye
        if self._culling or instances.split(near * instances.longest)[0] < count:
            self._ranges = {True: (0.0, near), False: (near, 1e30)}

        uniforms = uniforms | {
            "u_detail": (limit * _CROSSFADE, limit),
            "u_smallest_near": smallest_near,
            "u_sides": view.sides,
            "u_reach": instances.longest * (_MODEL_REACH if instances.models else 1)
            + abs(view.eye_offset),
        }
        bodies = [self._body(*level) for level in product(instances.shapes, self._ranges)]
        for array in self._cull, self._lod, self._points, *bodies:
            set_uniforms(array.program, **uniforms)
        if instances.models:
            self._models.prepare(uniforms, stage.look.full_detail)
        _make_room(self._seen, count * _INDEX_BYTES)
        self._opaque = self._pose(self._list_seen(count, count - self._first_opaque))

    def draw(self, view: View) -> None:
        """What is opaque goes from near to far, to hide the most; what blends, from far to near."""
        if not self._instances.count:
            return
        self.ctx.disable(moderngl.BLEND)
        self._draw_bodies(self._opaque)
        self.ctx.enable(moderngl.BLEND)
        fading = self._pose(
            self._list_seen(self._first_body, self._first_opaque - self._first_body)
        )
        self._draw_points(view, self._list_seen(0, self._first_opaque))
        self._draw_bodies(fading)

    def _smallest_body(self) -> float:
        """The length in pixels below which an Orn is a point. Bodies are slow in software."""
        return float(np.interp(self._instances.count, (1000, 5000), (10, 24))) if self._cheap else 7

    def _list_seen(self, first: int, count: int) -> int:
        """Index a stretch of the order, or its Orns that are in view. Returns how many."""
        if self._culling:
            return self._capture(self._cull, self._seen, first, count)
        order = self._instances.buffer
        self.ctx.copy_buffer(self._seen, order, count * _INDEX_BYTES, first * _INDEX_BYTES)
        return count

    def _pose(self, count: int) -> _Instanced:
        """Make instances of the indexed Orns that have bodies, of each shape and each model."""
        posed = {}
        for shape, near in product(self._instances.shapes, self._ranges):
            set_uniforms(self._lod.program, u_shape=SHAPES.index(shape), u_range=self._ranges[near])
            posed[shape, near] = self._pose_into(count, self._lod, self._posed[shape, near])
        if self._instances.models and count:
            return posed, self._models.pose(partial(self._pose_into, count))
        return posed, None

    def _pose_into(self, count: int, lod: moderngl.VertexArray, into: moderngl.Buffer) -> int:
        _make_room(into, count * _POSED_BYTES)
        return self._capture(lod, into, 0, count)

    def _capture(
        self, array: moderngl.VertexArray, into: moderngl.Buffer, first: int, count: int
    ) -> int:
        with self._written:
            array.transform(into, moderngl.POINTS, count, first=first)
        return self._written.primitives

    def _draw_bodies(self, posed: _Instanced) -> None:
        shapes, models = posed
        for level, count in shapes.items():
            self._body(*level).render(instances=count)
        if models:
            self._models.draw(models)

    def _draw_points(self, view: View, count: int) -> None:
        x, y, width, height = view.viewport
        pad = min(_MARGIN, (self._largest - max(width, height)) // 2)
        set_uniforms(self._points.program, u_pixels=(width, height), u_margin=pad)
        picture = self.ctx.fbo
        picture.viewport = x - pad, y - pad, width + 2 * pad, height + 2 * pad
        picture.scissor, picture.depth_mask = view.viewport, False
        self._points.render(moderngl.POINTS, count)
        picture.scissor, picture.depth_mask = None, True  # type: ignore[assignment]
        picture.viewport = view.viewport


def _make_room(buffer: moderngl.Buffer, size: int) -> None:
    if buffer.size < size:
        buffer.orphan(2 * size)  # still whole words, as transform feedback demands
