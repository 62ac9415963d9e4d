"""The backdrop of the marsh theme: an evening sky, water that reflects it, and what grows there."""

from typing import Any

import moderngl
import numpy as np

from orndroids.core.frame import Stage
from orndroids.render.evening_sky import NOISE_PIXELS, noise_pixels, sky_table
from orndroids.render.ground_camera import standing_distance
from orndroids.render.marsh_layout import MarshLayout, plant_pictures
from orndroids.render.meshes import grid
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import Array

_PICTURE_PIXELS = 512
_UNITS = {"u_noise": 0, "u_sky": 2, "u_land": 3, "u_plants": 4}  # Unit 1 is the flock's shade.
_SORTING_STEP = 8.0  # metres that the eye may move before plants are sorted again
_STROKE = "4f 4f", "in_start", "in_end"


class Marsh(GLResources):
    """Of true size, in metres. Like the other backdrops it has no depths, and hides no Orn."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        mesh = grid(64)
        content = [(self.own(ctx.buffer(mesh.vertices)), "2f 28x", "in_place")]
        triangles = self.own(ctx.buffer(mesh.triangles))
        self._halves = [
            self.own(ctx.vertex_array(program, content, triangles))
            for water in (0, 1)
            for program in [
                self.program("marsh_sky.vert", "marsh_sky.frag", varyings=(), WATER=water)
            ]
        ]
        self._card_program = self.program("marsh_plant.vert", "marsh_plant.frag")
        self._stroke_program = self.program("marsh_stroke.vert", "marsh_stroke.frag")
        table = sky_table()
        self._textures = {
            "u_noise": self.own(ctx.texture((NOISE_PIXELS,) * 2, 4, noise_pixels())),
            "u_sky": self.own(ctx.texture(table.shape[:2], 3, table, dtype="f4")),
            "u_plants": self._paint_plants(),
        }
        self._textures["u_noise"].build_mipmaps()
        self._placed = self.own(GLResources(ctx))
        self._standing = 0.0

    def _paint_plants(self) -> moderngl.Texture:
        """How much of each pixel is covered, in the plants' pictures."""
        ctx, pictures, scratch = self.ctx, plant_pictures(), GLResources(self.ctx)
        texture = self.own(ctx.texture((len(pictures) * _PICTURE_PIXELS, _PICTURE_PIXELS), 1))
        texture.repeat_x = texture.repeat_y = False
        strokes = [each + (n + 0.5) * np.tile([1, 0, 0, 0], 2) for n, each in enumerate(pictures)]
        matrix = np.diag([2 / len(pictures), 2, 0, 1])
        matrix[3, :2] = -1
        far = 1e4  # so far away that the view is flat
        program = scratch.program("marsh_stroke.vert", "marsh_stroke.frag", varyings=(), PLAIN=1)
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
        texture.build_mipmaps()
        return texture

    def _lay_out(self, standing: float) -> None:
        self._placed.release()
        self._standing, self._sorted_from = standing, np.full(2, np.nan)
        layout = MarshLayout(standing)
        self._map_reach, self._plants = layout.map_reach, layout.cards()
        land = np.rint(255 * (0.5 + layout.land / 4).clip(0, 1)).astype(np.uint8)
        texture = self._textures["u_land"] = self._placed.own(self.ctx.texture(land.shape, 1, land))
        texture.repeat_x = texture.repeat_y = False
        columns = "4f 1f", "in_card", "in_picture"
        self._cards = _quads(self._placed, self._card_program, self._plants, *columns)
        pylons = layout.pylons()
        reflections = pylons * np.tile([1, -1, 1, 0.5], 2)
        strokes = np.vstack([pylons, reflections])
        self._pylons = _quads(self._placed, self._stroke_program, strokes, *_STROKE)

    def draw(self, stage: Stage, uniforms: dict[str, Any]) -> None:
        """Paint over the whole viewport."""
        if (standing := standing_distance(stage)) != self._standing:
            self._lay_out(standing)
        self._sort(uniforms["u_eye"])
        for name, texture in self._textures.items():
            texture.use(_UNITS[name])
        uniforms = uniforms | _UNITS | {"u_map_reach": self._map_reach}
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
