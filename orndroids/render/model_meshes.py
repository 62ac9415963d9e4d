"""A user's model on the GPU: its baked frames in a texture, at each level of detail."""

from typing import Any

import moderngl
import numpy as np

from orndroids.models import Body
from orndroids.models.simplify import levels_of_detail, mean_colour
from orndroids.render.resources import GLResources, set_uniforms

_FRAMES_UNIT, _TEXTURE_UNIT = 6, 7
_ROW = 2048  # texels in a row of the frames' texture


class ModelMesh(GLResources):
    """One level of detail. It draws the instances in `posed`, and their shadows."""

    def __init__(self, owner: "ModelLevels", body: Body, posed: tuple[Any, ...]) -> None:
        super().__init__(ctx := owner.ctx)
        self.posed = self.own(ctx.buffer(reserve=4))
        self._two_sided = body.two_sided
        self._frames = self.own(_frames_texture(ctx, body))
        self._texture = None if body.texture is None else self.own(_texture(ctx, body.texture))
        self._uniforms = {
            "u_frames": _FRAMES_UNIT,
            "u_texture": _TEXTURE_UNIT,
            "u_counts": (len(body.colours), len(body.moving.vertices), len(body.resting.vertices)),
        }
        paint = self.own(ctx.buffer(np.hstack([body.colours, body.uv])))
        content = [(self.posed, *posed), (paint, "3f 2f", "in_paint", "in_uv")]
        faces = self.own(ctx.buffer(body.faces))
        defined = {
            "TEXTURED": int(body.texture is not None),
            "HOLES": int(body.has_holes),
            "ROW": _ROW,
        }
        self._body, self._shadow = (
            self.own(ctx.vertex_array(program, _used(program, content), faces))
            for program in (owner.shared(name, **defined) for name in ("model", "model_shadow"))
        )

    def draw(self, count: int, uniforms: dict[str, Any], shadow: bool) -> None:
        """Draw the bodies, or else their shadows."""
        array = self._shadow if shadow else self._body
        self._frames.use(_FRAMES_UNIT)
        if self._texture:
            self._texture.use(_TEXTURE_UNIT)
        set_uniforms(array.program, **uniforms, **self._uniforms)
        if self._two_sided:
            self.ctx.disable(moderngl.CULL_FACE)
        array.render(instances=count)
        self.ctx.enable(moderngl.CULL_FACE)


class ModelLevels(GLResources):
    """Every level of a body, finest first, each with how many details fit along its length."""

    def __init__(self, ctx: moderngl.Context, body: Body, posed: tuple[Any, ...]) -> None:
        super().__init__(ctx)
        self._programs: dict[Any, moderngl.Program] = {}
        self.mean_light = mean_colour(body) ** 2.2
        self.levels = [
            (details, self.own(ModelMesh(self, level, posed)))
            for details, level in levels_of_detail(body)
        ]

    def shared(self, name: str, **defined: int) -> moderngl.Program:
        """A program that several levels may use."""
        key = name, *defined.values()
        if key not in self._programs:
            self._programs[key] = self.program(
                f"{name}.vert", f"{name}.frag", varyings=(), **defined
            )
        return self._programs[key]


def _used(program: moderngl.Program, content: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Skip the floats that a program does not read. moderngl would bind them to gl_VertexID."""
    used = []
    for buffer, layout, *names in content:
        formats, slash, divisor = layout.partition("/")
        if kept := [name for name in names if program.get(name, None)]:
            pairs = zip(formats.split(), names, strict=True)
            formats = " ".join(each if name in kept else f"{each[0]}x4" for each, name in pairs)
            used.append((buffer, formats + slash + divisor, *kept))
    return used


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
