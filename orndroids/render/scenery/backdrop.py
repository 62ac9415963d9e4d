"""The sky and the ground, or the sea, and the shadows that fall on them."""

from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from orndroids.base.look import Look
from orndroids.render.gl.meshes import Mesh
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.orns.shapes import dome, sphere
from orndroids.render.scenery.props import Props
from orndroids.render.themes import THEMES

# The backdrop's textures, which tile and are the same on every machine.


PIXELS = 256
_CELLS = 9  # of the caustics, along each side

Image = NDArray[np.float64]


def clouds() -> bytes:
    """How overcast the sky is."""
    cover = np.clip(_noise(7, longest=2, slope=0.9) * 0.35 + 0.3, 0, 1)
    return (255 * cover**2 * (3 - 2 * cover)).astype(np.uint8).tobytes()


def detail() -> bytes:
    """RGBA: caustics, a smooth swell, a rough grain, and scattered dots."""
    swell, grain = 0.5 + 0.17 * _noise(1, 7, 2.2), 0.5 + 0.17 * _noise(2, 12, 0.5)
    dots = 2 * (_noise(3, 70, 2) - 2.5)
    channels = np.stack([_caustics(), swell, grain, dots], axis=-1)
    return (255 * channels.clip(0, 1)).astype(np.uint8).tobytes()


def _noise(seed: int, longest: float, slope: float) -> Image:
    """Random waves with a deviation of 1. Past `longest` to a side, the shorter weigh less."""
    waves = np.fft.fftfreq(PIXELS, 1 / PIXELS)
    weight = (longest**2 + waves[:, None] ** 2 + waves**2) ** -slope
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.ifft2(weight * np.exp(2j * np.pi * phases)).real
    return (noise - noise.mean()) / noise.std()


def _caustics() -> Image:
    """A net of bright lines: the borders of Voronoi cells, bent by noise."""
    bend = np.stack([_noise(seed, 9, 3) for seed in (4, 5)], axis=-1)
    place = np.moveaxis(np.mgrid[:PIXELS, :PIXELS], 0, -1) * (_CELLS / PIXELS) + 0.11 * bend
    around = np.mgrid[-1:2, -1:2].reshape(2, 9).T
    cells = np.floor(place).astype(int)[:, :, None] + around
    centres = np.random.default_rng(6).uniform(0.1, 0.9, (_CELLS, _CELLS, 2))
    offsets = cells + centres[cells[..., 0] % _CELLS, cells[..., 1] % _CELLS] - place[:, :, None]
    distances = np.sort(np.linalg.norm(offsets, axis=-1))
    return 1 / (1 + 11 * (distances[..., 1] - distances[..., 0])) * (0.45 + 0.8 * distances[..., 0])


SPECKS = 1500  # of six vertices each, which speck.vert makes from nothing but their numbers
_MAP_PIXELS = 512
_MAX_SHADOWS = 2048  # In a larger flock, each shadow is darker and stands for several Orns.
_DETAIL_UNIT = 2  # of textures


class Layer(NamedTuple):
    """A part of the globe. It reads the clouds or the shadows, and perhaps the map of detail."""

    vertex_shader: str
    fragment_shader: str

    def mesh(self) -> Mesh:
        """Directions from the eye. The sea's has a side for each shaft of light."""
        if self.vertex_shader == "scenery/sea.vert":
            return sphere(240, rings=24)
        return dome(96 if self.vertex_shader == "scenery/sky.vert" else 32)


_SKY = Layer("scenery/sky.vert", "scenery/sky.frag")


def layers(look: Look) -> tuple[Layer, ...]:
    """What covers the globe."""
    kind = THEMES[look.theme].backdrop
    if kind == "sea":
        return (Layer("scenery/sea.vert", "scenery/sea.frag"),)
    ground = "scenery/grass.frag" if kind == "grass" else "scenery/ground.frag"
    return _SKY, Layer("scenery/ground.vert", ground if look.ground else "post/smooth.frag")


class Backdrop(GLResources):
    """An endless globe around the eye, behind everything else. Parts are made when first drawn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._layers: dict[Layer, moderngl.VertexArray] = {}
        self._specks: moderngl.VertexArray | None = None
        self._detail: moderngl.Texture | None = None
        self._clouds = self.own(ctx.texture((PIXELS,) * 2, 1, clouds()))
        self._shadows = self.own(ctx.texture((_MAP_PIXELS,) * 2, 1))
        self._shadows.repeat_x = self._shadows.repeat_y = False
        self._shadow_map = self.own(ctx.framebuffer([self._shadows]))
        self._blobs = self.bare_array("orns/shadow.vert", "orns/shadow.frag")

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
            rows = self._instances.first(count)
            self._instances.draw_instances(self._blobs, rows, moderngl.POINTS, 1)

    def draw(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        self.ctx.enable_only(moderngl.NOTHING)
        for layer in layers(look):
            array = self._array(layer)
            if array.program.get("u_detail_map", None):
                self._use_detail()
            (self._clouds if layer == _SKY else self._shadows).use(0)
            set_uniforms(array.program, **uniforms, u_detail_map=_DETAIL_UNIT)
            array.render()

    def draw_specks(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Blend in what drifts in the sea, among the depths that are already drawn."""
        if THEMES[look.theme].backdrop != "sea":
            return
        if not self._specks:
            self._specks = self.bare_array("scenery/speck.vert", "scenery/speck.frag")
        set_uniforms(self._specks.program, **uniforms)
        self.ctx.fbo.depth_mask = False
        self._specks.render(vertices=6 * SPECKS)
        self.ctx.fbo.depth_mask = True

    def _array(self, layer: Layer) -> moderngl.VertexArray:
        if layer not in self._layers:
            mesh, program, ctx = layer.mesh(), self.program(*layer), self.ctx
            content = [(self.own(ctx.buffer(mesh.vertices)), "3f 24x", "in_vertex")]
            triangles = self.own(ctx.buffer(mesh.triangles))
            self._layers[layer] = self.own(ctx.vertex_array(program, content, triangles))
        return self._layers[layer]

    def _use_detail(self) -> None:
        if not self._detail:
            self._detail = self.own(self.ctx.texture((PIXELS,) * 2, 4, detail()))
            self._detail.build_mipmaps()
            # Blending two levels would take a fifth of the sea's time in software.
            self._detail.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._detail.use(_DETAIL_UNIT)
