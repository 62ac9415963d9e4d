"""The sky and the ground, or the sea, and the shadows that fall on them."""

from typing import Any, NamedTuple

import moderngl
import numpy as np

from orndroids.base.look import Look
from orndroids.render.camera.view import Array
from orndroids.render.gl.meshes import Mesh, dome, sphere
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.instances import Instances
from orndroids.render.scenery.props import Props
from orndroids.render.themes import THEMES

_TEXTURE_PIXELS = 256
_CAUSTIC_CELLS = 9  # along each side

_SPECKS = 1500  # of six vertices each, which speck.vert makes from nothing but their numbers
_MAP_PIXELS = 512
_MAX_SHADOWS = 2048  # In a larger flock, each shadow is darker and stands for several Orns.
_DETAIL_UNIT = 2  # its texture unit


class _Layer(NamedTuple):
    """A part of the globe. It reads the clouds or the shadows, and perhaps the map of detail."""

    vertex_shader: str
    fragment_shader: str

    def mesh(self) -> Mesh:
        """Directions from the eye. The sea's has a side for each shaft of light."""
        if self.vertex_shader == "scenery/sea.vert":
            return sphere(240, rings=24)
        return dome(96 if self.vertex_shader == "scenery/sky.vert" else 32)


class Backdrop(GLResources):
    """An endless globe around the eye, behind everything else. Parts are made when first drawn."""

    def __init__(self, ctx: moderngl.Context, instances: Instances) -> None:
        super().__init__(ctx)
        self._instances = instances
        self._layers: dict[_Layer, moderngl.VertexArray] = {}
        self._specks: moderngl.VertexArray | None = None
        self._detail: moderngl.Texture | None = None
        self._clouds = self.own(ctx.texture((_TEXTURE_PIXELS,) * 2, 1, _cloud_texture()))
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
        self._instances.draw_shadows(self._blobs, _MAX_SHADOWS, _MAP_PIXELS, uniforms)

    def draw(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        self.ctx.enable_only(moderngl.NOTHING)
        for layer in _layers(look):
            array = self._array(layer)
            if array.program.get("u_detail_map", None):
                self._use_detail()
            texture = self._clouds if layer.vertex_shader == "scenery/sky.vert" else self._shadows
            texture.use(0)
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
        self._specks.render(vertices=6 * _SPECKS)
        self.ctx.fbo.depth_mask = True

    def _array(self, layer: _Layer) -> moderngl.VertexArray:
        if layer not in self._layers:
            program, mesh = self.program(*layer), layer.mesh()
            self._layers[layer] = self.mesh_array(
                program, mesh.vertices, mesh.triangles, "3f 24x", "in_vertex"
            )
        return self._layers[layer]

    def _use_detail(self) -> None:
        if not self._detail:
            self._detail = self.own(self.ctx.texture((_TEXTURE_PIXELS,) * 2, 4, _detail_texture()))
            self._detail.build_mipmaps()
            # Blending two levels would take a fifth of the sea's time in software.
            self._detail.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._detail.use(_DETAIL_UNIT)


def _layers(look: Look) -> tuple[_Layer, ...]:
    """What covers the globe."""
    kind = THEMES[look.theme].backdrop
    if kind == "sea":
        return (_Layer("scenery/sea.vert", "scenery/sea.frag"),)
    if not look.ground:
        ground = "scenery/no_ground.frag"
    elif kind == "grass":
        ground = "scenery/grass.frag"
    else:
        ground = "scenery/ground.frag"
    return _Layer("scenery/sky.vert", "scenery/sky.frag"), _Layer("scenery/ground.vert", ground)


# Textures, which tile and are the same on every machine.


def _cloud_texture() -> bytes:
    """How overcast the sky is."""
    cover = np.clip(_noise(7, longest=2, slope=0.9) * 0.35 + 0.3, 0, 1)
    return (255 * cover**2 * (3 - 2 * cover)).astype(np.uint8).tobytes()


def _detail_texture() -> bytes:
    """RGBA: caustics, a smooth swell, a rough grain, and scattered dots."""
    swell, grain = 0.5 + 0.17 * _noise(1, 7, 2.2), 0.5 + 0.17 * _noise(2, 12, 0.5)
    dots = 2 * (_noise(3, 70, 2) - 2.5)
    channels = np.stack([_caustics(), swell, grain, dots], axis=-1)
    return (255 * channels.clip(0, 1)).astype(np.uint8).tobytes()


def _noise(seed: int, longest: float, slope: float) -> Array:
    """Tiling noise with a deviation of 1. Above `longest` waves to a side, it falls by `slope`."""
    waves = np.fft.fftfreq(_TEXTURE_PIXELS, 1 / _TEXTURE_PIXELS)
    weight = (longest**2 + waves[:, None] ** 2 + waves**2) ** -slope
    phases = np.random.default_rng(seed).random(weight.shape)
    noise = np.fft.ifft2(weight * np.exp(2j * np.pi * phases)).real
    return (noise - noise.mean()) / noise.std()


def _caustics() -> Array:
    """A net of bright lines: the borders of Voronoi cells, bent by noise."""
    bend = np.stack([_noise(seed, 9, 3) for seed in (4, 5)], axis=-1)
    place = (
        np.moveaxis(np.mgrid[:_TEXTURE_PIXELS, :_TEXTURE_PIXELS], 0, -1)
        * (_CAUSTIC_CELLS / _TEXTURE_PIXELS)
        + 0.11 * bend
    )
    around = np.mgrid[-1:2, -1:2].reshape(2, 9).T
    cells = np.floor(place).astype(int)[:, :, None] + around
    centres = np.random.default_rng(6).uniform(0.1, 0.9, (_CAUSTIC_CELLS, _CAUSTIC_CELLS, 2))
    offsets = (
        cells
        + centres[cells[..., 0] % _CAUSTIC_CELLS, cells[..., 1] % _CAUSTIC_CELLS]
        - place[:, :, None]
    )
    distances = np.sort(np.linalg.norm(offsets, axis=-1))
    nearest, second = distances[..., 0], distances[..., 1]
    return 1 / (1 + 11 * (second - nearest)) * (0.45 + 0.8 * nearest)
