"""The room seen from outside: the pictures on its walls, its frame, and the viewer in it."""

import math
from collections.abc import Callable

import moderngl
import numpy as np

from orndroids.displays.cube.hand import STYLES, Wand
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.packet import FramePacket
from orndroids.displays.cube.rotation import yaw_pitch_roll
from orndroids.displays.cube.walls.layout import Array, Layout, Wall
from orndroids.displays.cube.walls.warp_mesh import grid_triangles
from orndroids.displays.cube.wands import COLOURS, HANDLE
from orndroids.render import Camera, Target, View
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import Viewport, unit

_FOV = 32.0
_GLASS = 0.1  # A wall seen from behind lets the eye into the room.
_FRAME = (0.62, 0.7, 0.85, 0.75)
_SIGHT = (1.0, 0.78, 0.28, 0.22)
_SKIN = (0.95, 0.93, 0.9, 1.0)
_CLOTHES = (0.62, 0.68, 0.8, 1.0)
_VISOR = (1.0, 0.72, 0.2, 1.0)

# A stroke is its start and end, a radius in metres (0 for a thin line), and a colour.
Stroke = tuple[Array, Array, float, tuple[float, float, float, float]]


class Outside(GLResources):
    """Draws the room, and is the controller of a camera that orbits its middle."""

    move_head: Callable[[Array], None]  # What a pan calls, with metres along the floor.

    def __init__(self, ctx: moderngl.Context, layout: Layout) -> None:
        super().__init__(ctx)
        self._layout = layout
        self.yaw, self.pitch, self.closeness = -28.0, -20.0, 1.0
        if any(wall.dome for wall in layout.walls):  # Its picture is on its underside.
            self.pitch = 12.0
        self._quads = self.own(ctx.buffer(reserve=20, dynamic=True))
        content = [(self._quads, "3f 2f", "in_position", "in_texel")]
        program = self.program("room_wall.vert", "room_wall.frag")
        self._walls = self.own(ctx.vertex_array(program, content))
        self._strokes = self.own(ctx.buffer(reserve=36, dynamic=True))
        strokes = [(self._strokes, "2f 2f 1f 4f/i", "in_start", "in_end", "in_radius", "in_paint")]
        program = self.program("room_stroke.vert", "room_stroke.frag")
        self._pen = self.own(ctx.vertex_array(program, strokes))

    def orbit(self, dx: float, dy: float) -> None:
        """Turn the room by a drag to the right and down, in heights of the picture."""
        self.yaw += 200 * dx
        self.pitch = min(max(self.pitch - 200 * dy, -89), 89)

    def zoom(self, notches: float) -> None:
        """Move closer, but never into the room."""
        self.closeness = min(max(self.closeness * 1.1 ** min(notches, 99), 0.3), 2.0)

    def pan(self, dx: float, dy: float) -> None:
        """Move the head across the floor by a drag."""
        span = np.linalg.norm(np.diff(self._layout.bounds, axis=0)) / self.closeness
        self.move_head(yaw_pitch_roll(self.yaw) @ (dx, 0, dy) * span * 1.5)

    def draw(
        self,
        target: Target,
        viewport: Viewport,
        unfolded: Target,
        placed: list[tuple[Wall, Viewport]],
        packet: FramePacket,
        side: int,
    ) -> None:
        """Draw over a cleared viewport, taking the walls' pictures from the unfolded ones."""
        low, high = self._layout.bounds
        # A wide pane has room to spare for a wide, low room.
        snug = 0.5 / np.clip(viewport[2] / max(viewport[3], 1) / 2, 1, 1.5)
        distance = (
            snug * np.linalg.norm(high - low) / math.sin(math.radians(_FOV / 2)) / self.closeness
        )
        eye = (low + high) / 2 + yaw_pitch_roll(self.yaw, self.pitch) @ (0, 0, distance)
        view = Camera(eye, (low + high) / 2, fov=_FOV).view(viewport, side)

        unfolded.texture.use(0)
        target.use(viewport)
        vertices = np.vstack([_triangles(*each, unfolded.size) for each in placed]).astype("f4")
        self._quads.orphan(vertices.nbytes)
        self._quads.write(vertices)
        self.ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self.ctx.enable_only(moderngl.BLEND | moderngl.CULL_FACE | moderngl.DEPTH_TEST)
        for hidden, opacity in ("back", 1.0), ("front", _GLASS):
            self.ctx.cull_face = hidden
            set_uniforms(self._walls.program, u_matrix=view.matrix, u_opacity=opacity)
            self._walls.render(moderngl.TRIANGLES, len(vertices))
        self.ctx.cull_face = "back"
        self.ctx.enable_only(moderngl.BLEND)
        wands = [stroke for wand in packet.wands for stroke in _wand(wand, self._layout.reach)]
        self._draw_strokes(view, [*self._lines(packet.head), *self._figure(packet.head), *wands])

    def _lines(self, head: Head) -> list[Stroke]:
        """The walls' edges, and lines of sight to the corners of the room."""
        edges, corners = {}, {}
        for wall in self._layout.walls:
            outline = wall.surface[-1, :-1, :3] if wall.dome else wall.corners
            for start, end in zip(outline, np.roll(outline, 1, axis=0), strict=True):
                edges[tuple((start + end).round(3))] = (start, end, 0.0, _FRAME)
            for corner in outline[:: len(outline) // 4]:
                corners[tuple(corner.round(3))] = (head.position, corner, 0.0, _SIGHT)
        return [*edges.values(), *corners.values()]

    def _figure(self, head: Head) -> list[Stroke]:
        """A head in stereo glasses, with a body where the room is tall enough to stand in."""

        def at(*offset: float) -> Array:
            return head.position + head.rotation @ offset

        skull = at(0, 0, 0.07)
        strokes: list[Stroke] = [
            (skull, at(0, -0.03, 0.06), 0.085, _SKIN),
            (at(-0.065, 0, -0.01), at(0.065, 0, -0.01), 0.024, _VISOR),
            *((at(x, 0.005, 0), at(x, 0.005, 0.1), 0.008, _VISOR) for x in (-0.085, 0.085)),
        ]
        floor = self._layout.bounds[0, 1]
        height = skull[1] - floor
        if 1.1 < self._layout.head[1] - floor < 2 and height > 0.6:
            across, down = head.rotation[:, 0] * (1, 0, 1), np.array([0, -height, 0])
            strokes.append((skull + 0.17 * down, skull + 0.42 * down, 0.15, _CLOTHES))
            for side in across, -across:
                arm = skull + 0.16 * down + 0.18 * side, skull + 0.48 * down + 0.25 * side
                leg = skull + 0.5 * down + 0.08 * side, skull + 0.97 * down + 0.11 * side
                strokes += [(*arm, 0.045, _CLOTHES), (*leg, 0.065, _CLOTHES)]
        return strokes

    def _draw_strokes(self, view: View, strokes: list[Stroke]) -> None:
        starts, ends, radii, paints = map(np.array, zip(*strokes, strict=True))
        starts, ends = view.project(starts), view.project(ends)
        depth = (starts[:, 2] + ends[:, 2]) / 2
        radii = np.maximum(radii * view.pixels_per_radian / np.maximum(depth, 1e-3), 0.6)
        rows = np.column_stack([starts[:, :2], ends[:, :2], radii, paints])
        order = np.argsort(-depth)
        rows = rows[order][np.minimum(starts[:, 2], ends[:, 2])[order] > 0].astype("f4")
        if len(rows):
            self._strokes.orphan(rows.nbytes)
            self._strokes.write(rows)
            set_uniforms(self._pen.program, u_viewport=view.viewport)
            self._pen.render(moderngl.TRIANGLE_STRIP, 4, instances=len(rows))


def _triangles(wall: Wall, viewport: Viewport, size: tuple[int, int]) -> Array:
    """Their corners. Texels stop half a pixel in, so that no neighbour bleeds over."""
    vertices = grid_triangles(wall.surface).reshape(-1, 5)
    texels = vertices[:, 3:] * np.subtract(viewport[2:], 1) + viewport[:2] + 0.5
    return np.column_stack([vertices[:, :3], texels / size])


def _wand(wand: Wand, reach: float) -> list[Stroke]:
    """A wand, and as much of its ray as shows where it points."""
    style, start = STYLES[wand.style], np.array(wand.start)
    if style == "picked":
        return []
    along, paint = unit(wand.tip - start, np.zeros(3)), (*COLOURS[style], 1.0)
    end = start + along * min(math.dist(wand.start, wand.tip), reach)
    return [(start - HANDLE[0] * along, start, 1.5 * HANDLE[1], paint), (start, end, 0.005, paint)]
