"""Drawing the Orns that have users' models for bodies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from orndroids.formats.meshes.body import Body
from orndroids.formats.meshes.simplify import levels_of_detail, mean_colour
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.level_of_detail import Selection, Span
from orndroids.render.rows import SHAPES, Rows

# A user's model on the GPU: its baked frames in a texture, at each level of detail.


_FRAMES_UNIT, _TEXTURE_UNIT = 6, 7
_ROW = 2048  # texels in a row of the frames' texture


@dataclass(frozen=True)
class Level:
    """One level of detail of a body or of its shadow."""

    details: float  # how many fit along its length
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


class ModelPrograms(GLResources):
    """Kept apart from the bodies, so that a model which comes back compiles nothing."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._linked: dict[tuple[str, bool, bool], moderngl.Program] = {}

    def of(self, name: str, body: Body) -> moderngl.Program:
        """The program of that name which suits a body."""
        key = name, body.texture is not None, body.has_holes
        if key not in self._linked:
            defined = {"TEXTURED": int(key[1]), "HOLES": int(key[2]), "ROW": _ROW}
            self._linked[key] = self.program(f"orns/{name}.vert", f"orns/{name}.frag", **defined)
        return self._linked[key]


class ModelMeshes(GLResources):
    """The levels of a body and of its shadow, finest first."""

    def __init__(self, programs: ModelPrograms, body: Body) -> None:
        super().__init__(programs.ctx)
        self._programs = programs
        self.bodies: list[Level] = []
        self.shadows: list[Level] = []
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
        for levels, name in (self.bodies, "model"), (self.shadows, "model_shadow"):
            program = self._programs.of(name, body)
            used = [each for each in content if program.get(each[2], None)]
            array = self.own(ctx.vertex_array(program, used, faces))
            levels.append(Level(details, array, textures, counts, body.two_sided))


def _frames_texture(ctx: moderngl.Context, body: Body) -> moderngl.Texture:
    """A texel for each vertex of each frame: its place, and its normal as a number's bytes."""
    vertices, normals = (
        np.vstack([getattr(loop, name).reshape(-1, 3) for loop in (body.moving, body.resting)])
        for name in ("vertices", "normals")
    )
    texels = np.zeros((-(-len(vertices) // _ROW) * _ROW, 4), "f4")
    texels[: len(vertices), :3] = vertices
    texels[: len(vertices), 3] = np.rint(normals * 127 + 127) @ np.array([1, 256, 65536], "f4")
    texture = ctx.texture((_ROW, len(texels) // _ROW), 4, texels, dtype="f4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    return texture


def _texture(ctx: moderngl.Context, pixels: np.ndarray) -> moderngl.Texture:
    texture = ctx.texture(pixels.shape[1::-1], 4, pixels)
    texture.build_mipmaps()
    return texture


_WHOLE = 128  # pixels long, from which a body is never simplified
_COARSER_SHADOWS = 3
_HIGHEST_SHADOW = 5  # lengths above the ground: model_shadow.vert has faded it out by then


class ModelPass(GLResources):
    """The part of a `BodyPass` that only scenes with models need."""

    def __init__(self, instances: Instances, cheap: bool) -> None:
        super().__init__(instances.ctx)
        self._instances = instances
        # In pixels: the largest detail that may be lost, and the smallest body with a sharp shadow.
        self._detail, self._smallest_shadow = (4.0, 40.0) if cheap else (1.0, 6.0)
        self._programs = self.own(ModelPrograms(self.ctx))
        self._uploaded: dict[Body, ModelMeshes] = {}

    def prepare(self, selection: Selection, uniforms: dict[str, Any], full_detail: bool) -> None:
        """Take a view's Orns and uniforms, and keep on the GPU just the bodies that are in use."""
        self._selection, self._full_detail = selection, full_detail
        reach = uniforms["u_pixels_per_radian"] / self._smallest_shadow
        self._uniforms = uniforms | {"u_shadow_reach": reach}
        used = {model.body for model in self._instances.models}
        for body in self._uploaded.keys() - used:
            self._uploaded.pop(body).release()
        for body in used - self._uploaded.keys():
            self._uploaded[body] = ModelMeshes(self._programs, body)

    def draw(self, span: Span, opaque: bool) -> None:
        """Draw the bodies within a span, and then their shadows, which leaves blending on."""
        for level, rows, uniforms in self._draws(False, opaque, span):
            level.draw(self._instances, rows, uniforms)
        self.ctx.enable(moderngl.BLEND)
        if self._uniforms["u_body_shadow"]:
            shadowed = 0.0, self._uniforms["u_shadow_reach"]
            for level, rows, uniforms in self._draws(True, opaque, span, shadowed):
                columns = self._instances.columns
                height = columns["position"][rows, 1] - uniforms["u_floor"]
                low = height < _HIGHEST_SHADOW * columns["build"][rows, 0]
                level.draw(self._instances, rows[low], uniforms)

    def _draws(
        self, shadows: bool, opaque: bool, *spans: Span
    ) -> Iterator[tuple[Level, Rows, dict[str, Any]]]:
        """Each Orn is drawn at the coarsest level that its size on the screen allows."""
        frame, coarser = self._instances.frame, _COARSER_SHADOWS if shadows else 1
        assert frame
        for number, model in enumerate(self._instances.models, len(SHAPES)):
            body, meshes = model.body, self._uploaded[model.body]
            levels = (meshes.shadows if shadows else meshes.bodies)[: self._full_detail or None]
            uniforms: dict[str, Any] = self._uniforms | {
                "u_tint": model.tint(frame),
                "u_mean": mean_colour(body) ** 2.2,
                "u_resting_seconds": body.resting.seconds,
            }
            sizes = (min(level.details * self._detail, _WHOLE) * coarser for level in levels[1:])
            starts = [0.0, *(uniforms["u_pixels_per_radian"] / size for size in sizes)]
            for level, start, end in zip(levels, starts, [*starts[1:], 1e30], strict=True):
                if picked := self._selection.pick(number, (*spans, (start, end)), opaque):
                    yield level, picked.rows, uniforms | picked.uniforms

    def release(self) -> None:
        while self._uploaded:
            self._uploaded.popitem()[1].release()
        super().release()
