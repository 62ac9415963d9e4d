"""The sky, the ground, and the shadows on it."""

from typing import Any

import moderngl
import numpy as np

from orndroids.render.instances import Instances
from orndroids.render.meshes import dome
from orndroids.render.props import Props
from orndroids.render.resources import GLResources, set_uniforms

_MAP_PIXELS = 512
_MAX_SHADOWS = 2048  # In a larger flock, each shadow is darker and stands for several Orns.
_NOISE_PIXELS = 256


class Backdrop(GLResources):
    """Two halves of an endless globe around the eye, behind everything else."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._sky = self._half("sky.vert", "sky.frag", sides=96)
        self._ground = self._half("ground.vert", "ground.frag", sides=32)
        self._void = self._half("ground.vert", "smooth.frag", sides=32)
        self._clouds = self.own(ctx.texture((_NOISE_PIXELS,) * 2, 1, _clouds()))
        self._shadows = self.own(ctx.texture((_MAP_PIXELS,) * 2, 1))
        self._shadows.repeat_x = self._shadows.repeat_y = False
        self._shadow_map = self.own(ctx.framebuffer([self._shadows]))
        self._blobs = instances.vertex_array(self.program("shadow.vert", "shadow.frag"))

    def _half(self, *files: str, sides: int) -> moderngl.VertexArray:
        mesh, program = dome(sides), self.program(*files)
        content = [(self.own(self.ctx.buffer(mesh.vertices)), "3f 24x", "in_vertex")]
        triangles = self.own(self.ctx.buffer(mesh.triangles))
        return self.own(self.ctx.vertex_array(program, content, triangles))

    def cast_shadows(self, props: Props, uniforms: dict[str, Any]) -> None:
        """Redraw the map of shadows, which every view of this instant shares."""
        if not uniforms["u_shadow"]:
            return
        self._shadow_map.use()
        self._shadow_map.clear()
        self.ctx.enable_only(moderngl.CULL_FACE | moderngl.BLEND | moderngl.PROGRAM_POINT_SIZE)
        props.draw_shadows(uniforms)
        if count := min(self._instances.count, _MAX_SHADOWS):
            each = self._instances.count / count
            set_uniforms(self._blobs.program, **uniforms, u_each=each, u_map_pixels=_MAP_PIXELS)
            self._blobs.render(moderngl.POINTS, 1, instances=count)

    def draw(self, ground: bool, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        self.ctx.enable_only(moderngl.NOTHING)
        lower = self._ground if ground else self._void
        for half, texture in (self._sky, self._clouds), (lower, self._shadows):
            texture.use(0)
            set_uniforms(half.program, **uniforms)
            half.render()


def _clouds() -> bytes:
    """Noise that tiles, made by giving random waves less weight the shorter they are."""
    waves = np.fft.fftfreq(_NOISE_PIXELS, 1 / _NOISE_PIXELS)
    weight = (4 + waves[:, None] ** 2 + waves**2) ** -0.9
    phases = np.random.default_rng(7).random(weight.shape)
    noise = np.fft.ifft2(weight * np.exp(2j * np.pi * phases)).real
    cover = np.clip((noise - noise.mean()) / noise.std() * 0.35 + 0.3, 0, 1)
    return (255 * cover**2 * (3 - 2 * cover)).astype(np.uint8).tobytes()
