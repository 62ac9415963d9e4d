"""A user's model on the GPU: its baked frames in a texture, at each level of detail."""

from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from orndroids.models import Body
from orndroids.models.simplify import levels_of_detail
from orndroids.render.instances import Instances
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.rows import Rows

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
            self._linked[key] = self.program(f"{name}.vert", f"{name}.frag", **defined)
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
