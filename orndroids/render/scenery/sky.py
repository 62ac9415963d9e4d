"""The sky, with its clouds, stars and hills. It is painted once, and then looked up."""

from functools import cache
from typing import Any

import moderngl
import numpy as np

from orndroids.base.look import Look
from orndroids.render.gl.meshes import dome
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.scenery.noise import PIXELS, as_texels, noise
from orndroids.render.themes import THEMES

_UNITS = {"u_sky": 3, "u_noise": 4, "u_ridges": 5}
_MAP_PIXELS = 1024
_RIDGE_POINTS = 2048
_HILL_SIDES = 32
_STARS = 1200


class Sky(GLResources):
    """The upper half of the globe around the eye."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        mesh, program = dome(4, rings=2), self.program("scenery/sky.vert", "scenery/sky.frag")
        self._dome = self.mesh_array(program, mesh.vertices, mesh.triangles, "3f 24x", "in_vertex")
        self._stars = self.bare_array("scenery/star.vert", "scenery/speck.frag")
        self._hills = self.bare_array("scenery/hills.vert", "scenery/hills.frag", SIDES=_HILL_SIDES)
        self._noise = self.own(ctx.texture((PIXELS, PIXELS), 2, _clouds_and_ripples()))
        self._noise.build_mipmaps()
        self._noise.filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._ridges = self.own(ctx.texture((_RIDGE_POINTS, 1), 3, _ridges(), dtype="f4"))
        self._maps: dict[tuple[str, bool], moderngl.Texture] = {}

    def use(self, look: Look, uniforms: dict[str, Any]) -> dict[str, Any]:
        """Bind the sky's textures, and give the uniforms by which shaders read them."""
        self._noise.use(_UNITS["u_noise"])
        self._ridges.use(_UNITS["u_ridges"])
        key = look.theme, look.ground
        if key not in self._maps:
            self._maps[key] = self._paint(uniforms | _UNITS)
        self._maps[key].use(_UNITS["u_sky"])
        return _UNITS

    def draw(self, look: Look, uniforms: dict[str, Any]) -> None:
        """Paint over all that is above the horizon, after `use`."""
        for array in self._dome, self._stars, self._hills:
            set_uniforms(array.program, **uniforms)
        self._dome.render()
        self.ctx.enable_only(moderngl.BLEND)
        if THEMES[look.theme].stars:
            self._stars.render(vertices=6 * _STARS)
        if look.ground:
            self._hills.render(moderngl.TRIANGLE_STRIP, 2 * _HILL_SIDES + 2)
        self.ctx.enable_only(moderngl.NOTHING)

    def _paint(self, uniforms: dict[str, Any]) -> moderngl.Texture:
        """The map that shaders/scenery/sky_map.glsl describes."""
        ctx, scratch = self.ctx, GLResources(self.ctx)
        texture = self.own(ctx.texture((_MAP_PIXELS, _MAP_PIXELS), 4))
        texture.repeat_x = texture.repeat_y = False
        painter = scratch.whole_picture("scenery/sky_paint.frag")
        set_uniforms(painter.program, **uniforms)
        picture = ctx.fbo
        scratch.own(ctx.framebuffer([texture])).use()
        painter.render()
        picture.use()
        scratch.release()
        return texture


@cache
def _clouds_and_ripples() -> bytes:
    return as_texels(0.5 + 0.15 * noise(7, 2, 0.95), 0.5 + 0.16 * noise(8, 22, 1.3))


@cache
def _ridges() -> bytes:
    """The heights of three ranges round the horizon, from 0 to 1. The far one has sharp peaks."""
    waves = np.arange(_RIDGE_POINTS // 2 + 1)
    phases = np.random.default_rng(3).random((2, 3, len(waves)))
    spectrum = np.exp(2j * np.pi * phases) * (waves > 0) / (60 + waves**2) ** 0.8
    lines = np.fft.irfft(spectrum)
    rolling, crags = lines / lines.std(axis=-1, keepdims=True)
    heights = np.exp(0.25 * rolling - 0.3 * np.abs(crags))
    heights *= [[0.98], [0.62], [0.28]] / heights.max(axis=1, keepdims=True)
    return heights.T.astype("f4").tobytes()
