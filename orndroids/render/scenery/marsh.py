"""The backdrop of the marsh theme: an evening sky, water that reflects it, and what grows there."""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from orndroids.base.colours import srgb
from orndroids.base.frame import Stage
from orndroids.render.camera.ground import standing_distance
from orndroids.render.camera.view import Array
from orndroids.render.gl.meshes import grid
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.scenery.marsh_layout import (
    WIRE_RADIUS,
    MarshLayout,
    at_both_ends,
    plant_pictures,
    tiling_noise,
)

# By degrees of elevation: the clear sky toward the sun, 40°, 90° and 180° from it.
_BEARINGS = 0, 40, 90, 180
_CLEAR_SKY = {
    0.0: ("#cf8662", "#b0857e", "#8b7f92", "#666f90"),
    1.5: ("#f2a263", "#d69b7e", "#a88c94", "#6f7598"),
    4.0: ("#fbc283", "#e8b590", "#c3a09b", "#8d83a3"),
    8.0: ("#f0d1a8", "#dcc1ab", "#c0abaa", "#b496a8"),
    13.0: ("#cdc5bb", "#bebab9", "#aaa7b4", "#a899b2"),
    20.0: ("#a4b0c1", "#9ba8bd", "#8f9bb6", "#8b91b3"),
    32.0: ("#849cbb", "#7e96b7", "#758bb0", "#6e80aa"),
    55.0: ("#607ca9", "#5e7aa7", "#5a75a3", "#5670a0"),
    90.0: ("#4d6999",) * 4,
}
_TABLE_PIXELS = 64

_PICTURE_PIXELS = 512
# Texture units. The flock's shade has unit 1.
_UNITS = {"u_clouds": 0, "u_sky": 2, "u_land": 3, "u_plants": 4, "u_ripples": 5}
_SORTING_STEP = 8.0  # metres that the eye may move before plants are sorted again
_STROKE = "4f 4f", "in_start", "in_end"


class Marsh(GLResources):
    """True to size, in metres. Like the other backdrops it writes no depths, and hides no Orn."""

    def __init__(self, ctx: moderngl.Context, cheap: bool) -> None:
        super().__init__(ctx)
        mesh = grid(64)
        content = [(self.own(ctx.buffer(mesh.vertices)), "2f 28x", "in_place")]
        triangles = self.own(ctx.buffer(mesh.triangles))
        self._sky_and_water = []
        for water in 0, 1:
            program = self.program("scenery/marsh_sky.vert", "scenery/marsh_sky.frag", WATER=water)
            self._sky_and_water.append(self.own(ctx.vertex_array(program, content, triangles)))
        self._card_program = self.program("scenery/marsh_plant.vert", "scenery/marsh_plant.frag")
        self._stroke_program = self.program(
            "scenery/marsh_stroke.vert", "scenery/marsh_stroke.frag"
        )
        table, pictures = _sky_table(), plant_pictures()
        self._tops = np.array([strokes[:, 5].max() + 0.03 for strokes in pictures])
        self._textures = {
            "u_clouds": _texture(self, _clouds()),
            "u_ripples": _texture(self, 0.5 + 0.17 * tiling_noise(512, 0.55, 1)),
            "u_sky": self.own(ctx.texture(table.shape[:2], 3, table, dtype="f4")),
            "u_plants": self._paint_plants(pictures),
        }
        for name in "u_ripples", "u_plants":
            self._textures[name].build_mipmaps()
            if cheap:
                self._textures[name].filter = moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR
        self._placed = self.own(GLResources(ctx))
        self._standing = 0.0

    def _paint_plants(self, pictures: list[Array]) -> moderngl.Texture:
        """A texture of the plants' pictures side by side, holding each pixel's coverage."""
        ctx, scratch = self.ctx, GLResources(self.ctx)
        texture = self.own(ctx.texture((len(pictures) * _PICTURE_PIXELS, _PICTURE_PIXELS), 1))
        texture.repeat_x = texture.repeat_y = False
        one_right = at_both_ends(1, 0, 0, 0)
        strokes = [each + (n + 0.5) * one_right for n, each in enumerate(pictures)]
        matrix = np.diag([2 / len(pictures), 2, 0, 1])
        matrix[3, :2] = -1
        far = 1e4  # so far away that the view is flat
        program = scratch.program("scenery/marsh_stroke.vert", "scenery/marsh_stroke.frag", PLAIN=1)
        set_uniforms(
            program, u_matrix=matrix, u_eye=(0, 0, far), u_pixels_per_radian=far * _PICTURE_PIXELS
        )
        before, canvas = ctx.fbo, scratch.own(ctx.framebuffer([texture]))
        canvas.clear()
        canvas.use()
        ctx.enable_only(moderngl.BLEND)
        _quads(scratch, program, np.vstack(strokes), *_STROKE).render()
        before.use()
        scratch.release()
        return texture

    def _lay_out(self, standing: float) -> None:
        self._placed.release()
        self._standing, self._sorted_from = standing, np.full(2, np.nan)
        layout = MarshLayout(standing)
        self._map_reach, self._plants = layout.map_reach, layout.cards()
        texture = self._textures["u_land"] = _texture(self._placed, 0.5 + layout.land / 4)
        texture.repeat_x = texture.repeat_y = False
        columns = "4f 2f", "in_card", "in_picture"
        rows = np.column_stack([self._plants, self._tops[self._plants[:, 4].astype(int)]])
        self._cards = _quads(self._placed, self._card_program, rows, *columns)
        pylons = layout.pylons()
        # Ripples wipe out the reflections of wires.
        reflections = pylons[pylons[:, 3] > WIRE_RADIUS] * at_both_ends(1, -1, 1, 0.7)
        strokes = np.vstack([pylons, reflections])
        self._pylons = _quads(self._placed, self._stroke_program, strokes, *_STROKE)

    def draw(self, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        if (standing := standing_distance(stage)) != self._standing:
            self._lay_out(standing)
        self._sort(uniforms["u_eye"])
        for name, texture in self._textures.items():
            texture.use(_UNITS[name])
        uniforms = uniforms | _UNITS
        uniforms |= {"u_map_reach": self._map_reach, "u_pictures": len(self._tops)}
        self.ctx.enable_only(moderngl.NOTHING)
        for array in self._sky_and_water:
            set_uniforms(array.program, **uniforms)
            array.render()
        self.ctx.enable_only(moderngl.BLEND)
        for array in self._pylons, self._cards:
            set_uniforms(array.program, **uniforms)
            array.render()

    def _sort(self, eye: Array) -> None:
        """Far plants first. The eye is snapped, so that every wall has the same order."""
        place = np.floor(eye[::2] / _SORTING_STEP + 0.382) * _SORTING_STEP
        if not np.array_equal(place, self._sorted_from):
            self._sorted_from = place
            x, z = (self._plants[:, :2] - place).T
            order = np.argsort(-np.hypot(x, z))
            self._cards.index_buffer.write(_corners(order))


def _texture(owner: GLResources, values: Array) -> moderngl.Texture:
    """A square texture of values from 0 to 1."""
    pixels = np.atleast_3d(np.rint(255 * values.clip(0, 1))).astype(np.uint8)
    return owner.own(owner.ctx.texture(pixels.shape[:2], pixels.shape[2], pixels.tobytes()))


def _quads(
    owner: GLResources, program: moderngl.Program, rows: Array, *attributes: str
) -> moderngl.VertexArray:
    """Four vertices for each row. In software, that is much faster than instances."""
    vertices = rows.astype("f4").repeat(4, axis=0)
    return owner.mesh_array(program, vertices, _corners(np.arange(len(rows))), *attributes)


def _corners(quads: np.ndarray) -> np.ndarray:
    """The indices of two triangles for each of some quads."""
    return (4 * quads[:, None] + (0, 1, 2, 2, 1, 3)).astype("u4")


# The sky a few minutes after sunset, and its clouds, as textures.


def _sky_table() -> NDArray[np.float32]:
    """(64, 64, 3) sRGB, by the root of the elevation's sine and by the angle from the sun."""
    colours = np.array([[srgb(colour) for colour in row] for row in _CLEAR_SKY.values()])
    up = _smooth_weights(np.sqrt(np.sin(np.radians(list(_CLEAR_SKY)))), 0.025)
    around = _smooth_weights(np.array(_BEARINGS) / 180, 0.07)
    return np.einsum("ie,jb,ebc->ijc", up, around, colours).astype("f4", order="C")


def _smooth_weights(knots: NDArray, blur: float) -> NDArray:
    """Each knot's weight at each pixel. Straight lines between knots would show as bands."""
    places = np.linspace(0, 1, _TABLE_PIXELS)
    straight = np.array([np.interp(places, knots, each) for each in np.eye(len(knots))]).T
    near = np.exp(-0.5 * ((places[:, None] - places) / blur) ** 2)
    return near @ straight / near.sum(axis=1, keepdims=True)


def _clouds() -> NDArray:
    """(512, 512, 2) that tile, from 0 to 1: the cover of cloud, and its sunlit part."""
    cloud = tiling_noise(512, 0.98, 11)
    cover = _smoothstep(cloud, 0.25, 2.0)
    # The sun is under the clouds, and catches the edges that face it.
    facing = _smoothstep(cloud - np.roll(cloud, 5, axis=0), -0.2, 1.0)
    lit = _smoothstep(cloud, -0.3, 1.1) * facing * (1 - 0.6 * cover)
    return np.dstack([cover, lit])


def _smoothstep(values: NDArray, low: float, high: float) -> NDArray:
    share = ((values - low) / (high - low)).clip(0, 1)
    return share**2 * (3 - 2 * share)
