"""Drawing the Orns whose bodies are users' model files. It is imported only for such a scene."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from orndroids.formats.meshes.body import Body
from orndroids.formats.meshes.simplify import levels_of_detail, mean_colour
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.level_of_detail import NearOrns, Span
from orndroids.render.rows import SHAPES, Rows

_FRAMES_UNIT, _TEXTURE_UNIT = 6, 7
_ROW_TEXELS = 2048  # the width of the texture that holds the baked frames

_FULL_DETAIL_PIXELS = 128  # A body that is at least this long is never simplified.
_COARSER_SHADOWS = 3
_HIGHEST_SHADOW = 5  # lengths above the ground: model_shadow.vert has faded it out by then


@dataclass(frozen=True)
class _DetailLevel:
    """One level of detail of a body or of its shadow."""

    details: float  # its length, in units of the smallest detail that it keeps
    array: moderngl.VertexArray
    textures: dict[int, moderngl.Texture]  # by unit
    counts: tuple[int, int, int]  # of vertices, moving frames and resting frames
    two_sided: bool

    def draw(self, instances: Instances, rows: Rows, uniforms: dict[str, Any]) -> None:
        ctx = self.array.ctx
        for unit, texture in self.textures.items():
            texture.use(unit)
        units = {"u_frames": _FRAMES_UNIT, "u_texture": _TEXTURE_UNIT}
        set_uniforms(self.array.program, **uniforms, **units, u_counts=self.counts)
        if self.two_sided:
            ctx.disable(moderngl.CULL_FACE)
        instances.draw_instances(self.array, rows)
        ctx.enable(moderngl.CULL_FACE)


class _DetailLevels(GLResources):
    """The levels of a body and of its shadow, finest first.

    Their programs are the `owner`'s, so that reloading a file compiles nothing.
    """

    def __init__(self, owner: GLResources, body: Body) -> None:
        super().__init__(owner.ctx)
        self._owner = owner
        self.bodies: list[_DetailLevel] = []
        self.shadows: list[_DetailLevel] = []
        for details, level in levels_of_detail(body):
            self._add(details, level)

    def _add(self, details: float, body: Body) -> None:
        ctx = self.ctx
        textures = {_FRAMES_UNIT: self.own(_frames_texture(ctx, body))}
        if body.texture is not None:
            textures[_TEXTURE_UNIT] = self.own(_texture(ctx, body.texture))
        paints = {"in_paint": body.colours, "in_uv": body.uv}
        content = [
            (self.own(ctx.buffer(each.astype("f4", "C"))), f"{each.shape[1]}f", name)
            for name, each in paints.items()
        ]
        faces = self.own(ctx.buffer(body.faces))
        counts = len(body.colours), len(body.moving.vertices), len(body.resting.vertices)
        textured = body.texture is not None
        defined = {"TEXTURED": int(textured), "HOLES": int(body.has_holes), "ROW": _ROW_TEXELS}
        for levels, name in (self.bodies, "model"), (self.shadows, "model_shadow"):
            program = self._owner.program(f"orns/{name}.vert", f"orns/{name}.frag", **defined)
            used = [attribute for attribute in content if program.get(attribute[-1], None)]
            array = self.own(ctx.vertex_array(program, used, faces))
            levels.append(_DetailLevel(details, array, textures, counts, body.two_sided))


def _frames_texture(ctx: moderngl.Context, body: Body) -> moderngl.Texture:
    """A texel for each vertex of each frame: its place, and its normal as a number's bytes."""
    vertices = np.vstack([body.moving.vertices, body.resting.vertices]).reshape(-1, 3)
    normals = np.vstack([body.moving.normals, body.resting.normals]).reshape(-1, 3)
    rows = math.ceil(len(vertices) / _ROW_TEXELS)
    texels = np.zeros((rows * _ROW_TEXELS, 4), "f4")
    texels[: len(vertices), :3] = vertices
    texels[: len(vertices), 3] = np.rint(normals * 127 + 127) @ np.array([1, 256, 65536], "f4")
    texture = ctx.texture((_ROW_TEXELS, rows), 4, texels, dtype="f4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture


def _texture(ctx: moderngl.Context, pixels: np.ndarray) -> moderngl.Texture:
    height, width, _ = pixels.shape
    texture = ctx.texture((width, height), 4, pixels)
    texture.build_mipmaps()
    return texture


class BodyModelPass(GLResources):
    """The part of a `BodyPass` that draws body models and their sharp shadows."""

    def __init__(self, instances: Instances, cheap: bool) -> None:
        super().__init__(instances.ctx)
        self._instances = instances
        # In pixels: the largest detail that may be lost, and the smallest body with a sharp shadow.
        self._detail, self._smallest_shadow = (4.0, 40.0) if cheap else (1.0, 6.0)
        self._uploaded: dict[Body, _DetailLevels] = {}

    def prepare(self, near_orns: NearOrns, uniforms: dict[str, Any], full_detail: bool) -> None:
        """Take a view's Orns and uniforms, and keep on the GPU just the bodies that are in use."""
        self._near_orns, self._full_detail = near_orns, full_detail
        reach = uniforms["u_pixels_per_radian"] / self._smallest_shadow
        self._uniforms = uniforms | {"u_shadow_reach": reach}
        used = {each.body for each in self._instances.body_models}
        for body in self._uploaded.keys() - used:
            self.free(self._uploaded.pop(body))
        for body in used - self._uploaded.keys():
            self._uploaded[body] = self.own(_DetailLevels(self, body))

    def draw(self, span: Span, opaque: bool) -> None:
        """Draw the bodies within a span, and then their shadows, which leaves blending on."""
        for level, rows, uniforms in self._draws((span,), opaque, shadows=False):
            level.draw(self._instances, rows, uniforms)
        self.ctx.enable(moderngl.BLEND)
        if self._uniforms["u_body_shadow"]:
            shadowed = 0.0, self._uniforms["u_shadow_reach"]
            for level, rows, uniforms in self._draws((span, shadowed), opaque, shadows=True):
                columns = self._instances.columns
                height = columns["position"][rows, 1] - uniforms["u_floor"]
                low = height < _HIGHEST_SHADOW * columns["build"][rows, 0]
                level.draw(self._instances, rows[low], uniforms)

    def _draws(
        self, spans: tuple[Span, ...], opaque: bool, shadows: bool
    ) -> Iterator[tuple[_DetailLevel, Rows, dict[str, Any]]]:
        """Each Orn is drawn at the coarsest level that its size on the screen allows."""
        frame = self._instances.frame
        assert frame
        coarser = _COARSER_SHADOWS if shadows else 1
        for number, body_model in enumerate(self._instances.body_models, len(SHAPES)):
            body = body_model.body
            levels = self._uploaded[body].shadows if shadows else self._uploaded[body].bodies
            if self._full_detail:
                levels = levels[:1]
            uniforms: dict[str, Any] = self._uniforms | {
                "u_tint": body_model.tint(frame),
                "u_mean": mean_colour(body) ** 2.2,
                "u_resting_seconds": body.resting.seconds,
            }
            starts = [0.0]  # in body lengths from the eye
            for level in levels[1:]:
                pixels = min(level.details * self._detail, _FULL_DETAIL_PIXELS) * coarser
                starts.append(uniforms["u_pixels_per_radian"] / pixels)
            ends = [*starts[1:], 1e30]
            for level, start, end in zip(levels, starts, ends, strict=True):
                if picked := self._near_orns.pick(number, (*spans, (start, end)), opaque):
                    yield level, picked.rows, uniforms | picked.uniforms
