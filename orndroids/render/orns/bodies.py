"""Drawing the Orns: a mesh for each near one, and a point for each far one."""

from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import moderngl
import numpy as np

from orndroids.base.frame import Stage
from orndroids.base.look import Shape
from orndroids.render.camera.framing import Extent
from orndroids.render.camera.view import View
from orndroids.render.gl.context import is_software, largest_picture
from orndroids.render.gl.meshes import VERTEX_FORMAT
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.level_of_detail import DepthOrder, NearOrns, in_view
from orndroids.render.orns.shapes import orn_mesh, standing_bird
from orndroids.render.rows import BIRDS, SHAPES, Rows

if TYPE_CHECKING:
    from orndroids.render.orns.body_model_pass import BodyModelPass

# Body lengths outside a view within which wings and legs, or a body model's shadow, may still show.
_REACH, _MODEL_REACH = 1.3, 4
_CROSSFADE = 0.88  # Bodies are opaque up to this share of the distance at which they become points.
_NEAR = 6  # A body this many times the smallest size gets a finer mesh, lit at each pixel.
_THINNED_FROM = 20_000  # Orns. So many form balls whose far sides can be left out.

# Drivers drop a point whose centre is outside the viewport, which would show along the edge
# between two walls. So points get a viewport this much larger all round, and a scissor trims it.
_MARGIN = 24  # pixels


class BodyPass(GLResources):
    """Draws the flock. For each view, call `prepare` and then `draw`.

    Points come straight from the whole flock's buffers, so Python's work grows only with the number
    of Orns that are near enough for bodies.
    """

    _POINT_SHADERS = "orns/point.vert", "orns/point.frag"

    def __init__(self, ctx: moderngl.Context, instances: Instances, live: bool) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._order = DepthOrder(instances, live)
        self._software = is_software(ctx)
        self._cheap = live and self._software
        self._largest = largest_picture(ctx)
        self._index = self.own(ctx.buffer(reserve=4, dynamic=True))
        self._indexed: Rows | None = None
        self._thinned = False

    @cached_property
    def _body_models(self) -> "BodyModelPass":
        from orndroids.render.orns.body_model_pass import BodyModelPass

        return self.own(BodyModelPass(self._instances, self._cheap))

    @property
    def _points(self) -> moderngl.VertexArray:
        """The points' vertex array. A flock of one shape gets a program without the others."""
        shapes = self._instances.shapes
        only = shapes[0] if len(shapes) == 1 and not self._instances.body_models else None
        return self.once(self._point_array, only, "dot" in shapes, self._thinned)

    def _point_array(self, only: Shape | None, dots: bool, thinned: bool) -> moderngl.VertexArray:
        defined = {"SHAPE": SHAPES.index(only), "FOLDING": 1, "SHADED": 1} if only else {}
        defined |= {"DOTS": int(dots), "THINNED": int(thinned)}
        program = self.program(*self._POINT_SHADERS, **defined)
        return self.own(self.ctx.vertex_array(program, [], self._index))

    def _body(self, shape: Shape, near: bool) -> moderngl.VertexArray:
        """A shape's vertex array, compiled when first needed, with only the features in use."""
        shaded = self._uniforms["u_shaded"]
        return self.once(self._body_array, shape, near, self._instances.folding, shaded)

    def _body_array(
        self, shape: Shape, near: bool, folding: bool, shaded: bool
    ) -> moderngl.VertexArray:
        mesh, ctx = orn_mesh(shape, near), self.ctx
        content: list[tuple[Any, ...]] = []
        if folding and shape in BIRDS:
            mesh, standing = standing_bird(shape, near)
            vertices = self.own(ctx.buffer(standing.vertices))
            content.append((vertices, "3f 3f 12x", "in_standing_vertex", "in_standing_normal"))
        content.append((self.own(ctx.buffer(mesh.vertices)), *VERTEX_FORMAT))
        defined = {"FOLDING": int(folding), "NEAR": int(near), "SHADED": int(shaded)}
        fragment = "orns/body.frag" if near else "common/tint.frag"
        program = self.program("orns/body.vert", fragment, SHAPE=SHAPES.index(shape), **defined)
        return self.own(ctx.vertex_array(program, content, self.own(ctx.buffer(mesh.triangles))))

    def prepare(self, view: View, stage: Stage, extent: Extent, uniforms: dict[str, Any]) -> None:
        """Choose the Orns that need bodies."""
        instances = self._instances
        if not instances.count:
            return
        # In its own lengths from the eye, an Orn is fine up to `near`, and a point beyond `limit`.
        limit = 1e12 if stage.look.full_detail else view.pixels_per_radian / self._smallest_body()
        smallest_near = _NEAR * self._smallest_body()
        if self._cheap:  # A fine mesh costs as much as ten others.
            smallest_near = max(smallest_near, np.interp(instances.count, (100, 300), (60, 90)))
        near = view.pixels_per_radian / smallest_near
        self._near_span, self._far_span = (0.0, near), (near, limit)
        self._opaque_span = 0.0, limit * _CROSSFADE
        self._fading_span = limit * _CROSSFADE, limit
        self._uniforms: dict[str, Any] = uniforms | {
            "u_detail": self._fading_span,
            "u_smallest_near": smallest_near,
        }
        forms_balls = instances.count >= _THINNED_FROM and stage.edges != "wrap"
        self._thinned = forms_balls and uniforms["u_shaded"]
        self._reach = np.inf  # Culling would only add work to a view that holds most of the flock.
        if (view.sides @ (*extent.centre, 1)).min() < extent.radius / 2:
            self._reach = instances.longest * (_MODEL_REACH if instances.body_models else _REACH)
            behind = instances.fastest * instances.reach[0] * uniforms["u_lag"]
            self._reach += abs(view.eye_offset) + behind

        # A show draws each of its scenes once in black, before it starts.
        is_black = instances.frame is not None and instances.frame.brightness == 0
        self._is_rehearsing = is_black and not view.replayed

        self._order.face(view.eye)
        self._near_orns = NearOrns(instances, self._order, view, limit, self._reach)
        if instances.body_models:
            self._body_models.prepare(self._near_orns, self._uniforms, stage.look.full_detail)

    def draw(self, view: View) -> None:
        """Draw the opaque bodies, the points, and the bodies that are fading into points."""
        if not self._instances.count:
            return
        self.ctx.disable(moderngl.BLEND)
        self._draw_bodies(opaque=True)
        self.ctx.enable(moderngl.BLEND)
        # Points are left out for the Orns that surely have opaque bodies, which come last.
        rows = self._order.rows
        _, count = self._order.split(self._opaque_span[1] * self._instances.shortest)
        if self._software and self._reach < np.inf:  # A GPU drops the points out of view sooner.
            rows = rows[:count][in_view(self._order.places(0)[:, :count], view, self._reach)]
            count = len(rows)
        set_uniforms(self._points.program, **self._uniforms)
        self._draw_points(view, rows, count)
        self._draw_bodies(opaque=False)

    def _smallest_body(self) -> float:
        """The length in pixels below which an Orn is a point. Bodies are slow in software."""
        if not self._cheap:
            return float(np.interp(self._instances.count, (_THINNED_FROM, 40_000), (7, 11)))
        return float(np.interp(self._instances.count, (1000, 5000), (10, 24)))

    def _draw_bodies(self, opaque: bool) -> None:
        span = self._opaque_span if opaque else self._fading_span
        for shape, near in product(self._instances.shapes, (True, False)):
            level = self._near_span if near else self._far_span
            picked = self._near_orns.pick(SHAPES.index(shape), (span, level), opaque)
            if picked:
                array = self._body(shape, near)
                set_uniforms(array.program, **self._uniforms, **picked.uniforms)
                self._instances.draw_instances(array, picked.rows)
            elif self._is_rehearsing:
                self._rehearse(self._body(shape, near))
        if self._instances.body_models:
            self._body_models.draw(span, opaque)

    def _rehearse(self, array: moderngl.VertexArray) -> None:
        """Draw a body into no pixels, so that the driver compiles it now, and not in mid-show."""
        self.ctx.fbo.scissor = 0, 0, 0, 0
        set_uniforms(array.program, **self._uniforms)
        self._instances.draw_instances(array, np.zeros(1, np.intp))
        self.ctx.fbo.scissor = None  # type: ignore[assignment]

    def _draw_points(self, view: View, rows: Rows, count: int) -> None:
        """Draw the first `count` of some rows."""
        if not count and not view.replayed:
            return
        if rows is not self._indexed:
            self._index.orphan(4 * max(len(rows), 1))  # An earlier view may still be reading it.
            self._index.write(rows.astype(np.uint32))
            self._indexed = rows
        x, y, width, height = view.viewport
        pad = min(_MARGIN, (self._largest - max(width, height)) // 2)
        set_uniforms(self._points.program, u_pixels=(width, height), u_margin=pad)
        picture = self.ctx.fbo
        picture.viewport = x - pad, y - pad, width + 2 * pad, height + 2 * pad
        picture.scissor, picture.depth_mask = view.viewport, False
        self._instances.draw_points(self._points, count)
        picture.scissor, picture.depth_mask = None, True  # type: ignore[assignment]
        picture.viewport = view.viewport
