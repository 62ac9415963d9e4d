"""Drawing wands into every view of a renderer."""

from collections.abc import Iterable, Iterator

import moderngl
import numpy as np

from orndroids.base.orientation import unit
from orndroids.render import Renderer, Target, View
from orndroids.render.gl.resources import OVER, GLResources, set_uniforms
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.person import STYLES, Wand
from orndroids.rooms.walls.projector import grid_triangles

COLOURS = {
    "idle": (0.75, 0.87, 1.0),
    "lure": (0.3, 0.95, 0.5),
    "threat": (1.0, 0.3, 0.26),
    "scatter": (1.0, 0.62, 0.2),
    "pick": (1.0, 0.9, 0.35),
    "home": (0.45, 0.6, 1.0),
    "event": (0.85, 0.55, 1.0),
    "picked": (1.0, 0.9, 0.35),
}
HANDLE = (0.14, 0.016)  # Metres behind the hand's point, and in radius.
_GRIP = (0.2, 0.22, 0.27)
_RAY = 0.002  # metres in radius
_HALO = 6.0  # The size of the lure and the threat, in sizes of the ray's tip.
_AROUND, _RINGS = 32, 8  # A capsule's sides, and the bands in each of its caps.
_SOLID, _GLOW, _BUBBLE = range(3)  # as in wand.frag


class WandPass(GLResources):
    """Once made, it draws what was last `place`d after all else in each of a renderer's views."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__(renderer.ctx)
        self._rows = np.zeros((0, 12), "f4")
        renderer.own(self)
        renderer.overlay = self._draw

    def place(self, wands: Iterable[Wand], transform: RoomTransform) -> None:
        """Set the wands to draw, in a room that stands somewhere in the world."""
        self._to_world = np.linalg.inv(transform.to_room())
        rows = [row for wand in wands for row in _capsules(wand)]
        rows.sort(key=lambda row: row[-1])  # by finish, so that solids are drawn first
        self._rows = np.array(rows, "f4")
        if rows:
            self._array = self.once(self._build)
            self._instances.orphan(self._rows.nbytes)
            self._instances.write(self._rows)

    def _build(self) -> moderngl.VertexArray:
        self._instances = self.own(self.ctx.buffer(reserve=48, dynamic=True))
        names = "in_start", "in_end", "in_radius", "in_paint", "in_finish"
        content = [
            (self.own(self.ctx.buffer(_capsule_mesh())), "3f 1f", "in_normal", "in_half"),
            (self._instances, "3f 3f 1f 4f 1f/i", *names),
        ]
        return self.own(
            self.ctx.vertex_array(self.program("rooms/wand.vert", "rooms/wand.frag"), content)
        )

    def _draw(self, view: View, target: Target) -> None:
        if not len(self._rows):
            return
        # In the room's metres, since float32 is too coarse for a wand far out in a large world.
        eye = np.append(view.eye, 1) @ np.linalg.inv(self._to_world)
        set_uniforms(
            self._array.program,
            u_matrix=self._to_world @ view.matrix,
            u_eye=eye[:3],
            u_pixels_per_radian=view.pixels_per_radian,
        )
        self.ctx.blend_func = OVER
        self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND)
        self._array.render(moderngl.TRIANGLES, instances=len(self._rows))
        self.ctx.enable_only(moderngl.NOTHING)


def _capsules(wand: Wand) -> Iterator[tuple[float, ...]]:
    style = STYLES[wand.style]
    colour, start, tip = COLOURS[style], np.array(wand.start), np.array(wand.tip)
    if style == "picked":
        yield _capsule(tip, tip, wand.radius, colour, 0.9, _BUBBLE)
        return
    along = unit(tip - start, shortest=1e-6)
    length, radius = HANDLE
    yield _capsule(start - length * along, start - 0.02 * along, radius, _GRIP, 1, _SOLID)
    yield _capsule(start, start, 1.25 * radius, colour, 1, _SOLID)
    if style == "idle":
        yield _capsule(start, tip, _RAY, colour, 0.55, _GLOW)
    else:
        yield _capsule(start, tip, 2 * _RAY, colour, 0.9, _GLOW)
    yield _capsule(tip, tip, wand.radius, colour, 1, _SOLID)
    if style in ("lure", "threat"):
        yield _capsule(tip, tip, _HALO * wand.radius, colour, 0.9, _BUBBLE)


def _capsule(
    start: np.ndarray,
    end: np.ndarray,
    radius: float,
    colour: tuple[float, float, float],
    opacity: float,
    finish: int,
) -> tuple[float, ...]:
    """One instance's row. With both ends at one place, it is a ball."""
    return *start, *end, radius, *colour, opacity, finish


def _capsule_mesh() -> np.ndarray:
    """Triangles of a unit ball that is cut at z = 0, with each corner's half: 0 or 1."""
    quarter = np.linspace(0, np.pi / 2, _RINGS + 1)
    latitude = np.append(quarter - np.pi / 2, quarter)[:, None]
    longitude = np.linspace(0, 2 * np.pi, _AROUND + 1)
    half = np.repeat([0, 1], _RINGS + 1)[:, None]
    x = np.cos(latitude) * np.cos(longitude)
    y = np.cos(latitude) * np.sin(longitude)
    grid = np.stack(np.broadcast_arrays(x, y, np.sin(latitude), half), axis=-1)
    return grid_triangles(grid).astype("f4")
