"""The backdrop of the marsh theme: an evening sky, water that reflects it, and what grows there."""

from typing import Any

import moderngl
import numpy as np

from orndroids.core.frame import Stage
from orndroids.render.evening_sky import clouds, sky_table
from orndroids.render.ground_camera import standing_distance
from orndroids.render.marsh_layout import MarshLayout, plant_pictures, tiling_noise
from orndroids.render.meshes import grid
from orndroids.render.pylons import WIRE_RADIUS
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import Array

_PICTURE_PIXELS = 512
_UNITS = {"u_clouds": 0, "u_sky": 2, "u_land": 3, "u_plants": 4, "u_ripples": 5}  # 1 is taken
_SORTING_STEP = 8.0  # metres that the eye may move before plants are sorted again
_STROKE = "4f 4f", "in_start", "in_end"


class Marsh(GLResources):
    """Of true size, in metres. Like the other backdrops it has no depths, and hides no Orn."""

    def __init__(self, ctx: moderngl.Context, cheap: bool) -> None:
        super().__init__(ctx)
        mesh = grid(64)
        content = [(self.own(ctx.buffer(mesh.vertices)), "2f 28x", "in_place")]
        triangles = self.own(ctx.buffer(mesh.triangles))
        self._halves = [
            self.own(ctx.vertex_array(program, content, triangles))
            for water in (0, 1)
            for program in [self.program("marsh_sky.vert", "marsh_sky.frag", WATER=water)]
        ]
        self._card_program = self.program("marsh_plant.vert", "marsh_plant.frag")
        self._stroke_program = self.program("marsh_stroke.vert", "marsh_stroke.frag")
        table, pictures = sky_table(), plant_pictures()
        self._tops = np.array([strokes[:, 5].max() + 0.03 for strokes in pictures])
        self._textures = {
            "u_clouds": _texture(self, clouds()),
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
        """How much of each pixel is covered, in the plants' pictures."""
        ctx, scratch = self.ctx, GLResources(self.ctx)
        texture = self.own(ctx.texture((len(pictures) * _PICTURE_PIXELS, _PICTURE_PIXELS), 1))
        texture.repeat_x = texture.repeat_y = False
        strokes = [each + (n + 0.5) * np.tile([1, 0, 0, 0], 2) for n, each in enumerate(pictures)]
        matrix = np.diag([2 / len(pictures), 2, 0, 1])
        matrix[3, :2] = -1
        far = 1e4  # so far away that the view is flat
        program = scratch.program("marsh_stroke.vert", "marsh_stroke.frag", PLAIN=1)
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
        reflections = pylons[pylons[:, 3] > WIRE_RADIUS] * np.tile([1, -1, 1, 0.7], 2)
        strokes = np.vstack([pylons, reflections])
        self._pylons = _quads(self._placed, self._stroke_program, strokes, *_STROKE)

    def draw(self, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        if (standing := standing_distance(stage)) != self._standing:
            self._lay_out(standing)
        self._sort(uniforms["u_eye"])
        for name, texture in self._textures.items():
            texture.use(_UNITS[name])
        uniforms = (
            uniforms | _UNITS | {"u_map_reach": self._map_reach, "u_pictures": len(self._tops)}
        )
        for arrays, flags in (self._halves, 0), ((self._pylons, self._cards), moderngl.BLEND):
            self.ctx.enable_only(flags)
            for array in arrays:
                set_uniforms(array.program, **uniforms)
                array.render()

    def _sort(self, eye: Array) -> None:
        """Far plants first. The eye is snapped, so that every wall has the same order."""
        place = np.floor(eye[::2] / _SORTING_STEP + 0.382) * _SORTING_STEP
        if not np.array_equal(place, self._sorted_from):
            self._sorted_from = place
            order = np.argsort(-np.hypot(*(self._plants[:, :2] - place).T))
            self._cards.index_buffer.write(_corners(order))


def _texture(owner: GLResources, values: Array) -> moderngl.Texture:
    """A square texture of values from 0 to 1."""
    pixels = np.atleast_3d(np.rint(255 * values.clip(0, 1))).astype(np.uint8)
    return owner.own(owner.ctx.texture(pixels.shape[:2], pixels.shape[2], pixels.tobytes()))


def _quads(
    owner: GLResources, program: moderngl.Program, rows: Array, *attributes: str
) -> moderngl.VertexArray:
    """Four vertices for each row. In software, that is much faster than instances."""
    ctx = owner.ctx
    vertices = owner.own(ctx.buffer(rows.astype("f4").repeat(4, axis=0)))
    corners = owner.own(ctx.buffer(_corners(np.arange(len(rows)))))
    return owner.own(ctx.vertex_array(program, [(vertices, *attributes)], corners))


def _corners(quads: np.ndarray) -> np.ndarray:
    return (4 * quads[:, None] + (0, 1, 2, 2, 1, 3)).astype("u4")
