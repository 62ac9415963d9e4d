"""A room on a laptop: its walls unfolded, beside a view of it from outside."""

import math
from collections.abc import Callable
from typing import Literal

import moderngl
import numpy as np
from PIL import Image, ImageDraw

from orndroids.base.frame import Viewport
from orndroids.base.look import StereoMode
from orndroids.base.orientation import unit
from orndroids.render import Camera, Target, View, default_samples
from orndroids.render.camera.view import Array
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.lettering import SEMIBOLD, Font
from orndroids.rooms.cube.packet import FramePacket
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.cube.unfolding import PAGE, Unfolded
from orndroids.rooms.cube.wands import COLOURS, HANDLE, WandPass
from orndroids.rooms.person import STYLES, Head, Wand, yaw_pitch_roll
from orndroids.rooms.walls.layout import Layout, Wall
from orndroids.rooms.walls.projector import grid_triangles
from orndroids.viewer.player.source import command
from orndroids.viewer.window import CursorMove, Window
from orndroids.viewer.window.display import Screen

_FOV = 32.0
_BACK_OPACITY = 0.1  # A wall seen from behind lets the eye into the room.
_FRAME = (0.62, 0.7, 0.85, 0.75)
_SIGHT_LINE = (1.0, 0.78, 0.28, 0.22)
_SKIN = (0.95, 0.93, 0.9, 1.0)
_CLOTHES = (0.62, 0.68, 0.8, 1.0)
_VISOR = (1.0, 0.72, 0.2, 1.0)

# A stroke is its start and end, a radius in metres (0 for a thin line), and a colour.
_Stroke = tuple[Array, Array, float, tuple[float, float, float, float]]

PreviewPanes = Literal["both", "unfolded", "outside"]

_MARGIN = 16  # points
_UNFOLDED_SHARE = 0.6
_INK = (237, 242, 250)


class Preview(Screen):
    """The walls are drawn once, unfolded, and the outside view uses that picture as a texture."""

    def __init__(
        self, window: Window, layout: Layout, panes: PreviewPanes, stereo: StereoMode | None
    ) -> None:
        super().__init__(window, stereo, samples=0)
        self.panes = panes
        self.covered = 0.0  # The points at the left that are kept clear for the panel.
        self.outside = OutsideView(window.ctx, layout)
        self._unfolded = Unfolded(layout)
        self._painter = WallPainter(self.presenter.renderer, layout)
        self._wands = WandPass(self.presenter.renderer)
        self._walls = Target(window.ctx, (1, 1))
        self._label_pass = GLResources(window.ctx).whole_picture("rooms/room_labels.frag")
        self._labels = window.ctx.texture((1, 1), 4)
        self._labels_key: object = None

    @command
    def next_panes(self) -> None:
        """Show both, then the unfolded walls alone, then the outside alone."""
        order: list[PreviewPanes] = ["both", "unfolded", "outside", "both"]
        self.panes = order[order.index(self.panes) + 1]

    def is_outside(self, place: CursorMove) -> bool:
        """Whether a place in the window is in the outside view."""
        _, (left, bottom, _, height) = self._viewports(self.window.pixels)
        x, y = place.x * self.window.scale, self.window.pixels[1] - place.y * self.window.scale
        return self.panes == "outside" or (
            self.panes == "both" and x > left and y < bottom + height
        )

    def draw(self, packet: FramePacket) -> None:
        """Draw the picture for the next `present`."""
        if not self.begin(packet.frame):
            return
        self._wands.place(packet.wands, packet.transform)
        flat, _ = self._viewports(self.presenter.eye_size)
        left, bottom, _, _ = flat
        walls = [] if self.panes == "outside" else self._unfolded.placed(flat[2:])
        placed = [(wall, (left + x, bottom + y, w, h)) for wall, (x, y, w, h) in walls]
        self.views = list(wall_views(self._unfolded.layout, placed, packet))
        orbit = self.outside.yaw, self.outside.pitch, self.outside.closeness
        key = packet.view_fields(), self.panes, flat, orbit
        self.presenter.draw(lambda side, target: self._paint(packet, side, target), key=key)

    def _paint(self, packet: FramePacket, side: int, picture: Target) -> None:
        flat, outside = self._viewports(picture.size)
        # Alone, the outside view shows each wall about twice as large as the unfolded walls do.
        finer = 2 if self.panes == "outside" else 1
        size = finer * flat[2], finer * flat[3]
        samples = default_samples(self.window.ctx, size, len(packet.frame.position))
        self._walls.resize(size, samples)
        self._unfolded.draw(self._painter, self._walls, packet, side)
        picture.framebuffer.clear(*PAGE, 1.0)
        if self.panes != "outside":
            picture.use(flat)
            self._walls.present(lambda: picture.framebuffer)
        if self.panes != "unfolded":
            placed = self._unfolded.placed(self._walls.size)
            own_side = -side if packet.swap_eyes else side
            self.outside.draw(picture, outside, self._walls, placed, packet, own_side)

        ctx = self.window.ctx
        key = picture.size, self.panes, flat
        if key != self._labels_key:
            self._labels_key = key
            self._labels.release()
            sheet = self._label_sheet(picture.size, flat)
            self._labels = ctx.texture(picture.size, 4, sheet.tobytes())
        self._labels.use(0)
        picture.use()
        ctx.enable_only(moderngl.BLEND)
        self._label_pass.render()

    def _viewports(self, size: tuple[int, int]) -> tuple[Viewport, Viewport]:
        """The unfolded walls' part of a picture of this size, and the outside view's."""
        margin = round(_MARGIN * self.window.scale)
        left = margin + (0 if self.split else round(self.covered * self.window.scale))
        width, height = max(size[0] - left - margin, 2), max(size[1] - 2 * margin, 1)
        whole = (left, margin, width, height)
        if self.panes != "both":
            return whole, whole
        tall = round(width * self._unfolded.size[1] / self._unfolded.size[0])
        if tall < height / 2:  # A long row of walls goes above, and not beside.
            below = height - tall
            return (left, margin + below, width, max(tall, 1)), (left, margin, width, below)
        split = round(width * _UNFOLDED_SHARE)
        return (left, margin, split, height), (left + split, margin, width - split, height)

    def _label_sheet(self, size: tuple[int, int], flat: Viewport) -> Image.Image:
        """The walls' names and outlines, on a transparent image."""
        scale = self.window.scale
        font = Font(SEMIBOLD, 14 * scale)
        sheet = Image.new("RGBA", size, (*_INK, 0))
        if self.panes == "outside":
            return sheet
        pen = ImageDraw.Draw(sheet)
        for wall, (x, y, width, height) in self._unfolded.placed(flat[2:]):
            left, top = flat[0] + x, size[1] - flat[1] - y - height
            pen.rectangle((left, top, left + width, top + height), outline=(*_INK, 46))
            length = font.length(wall.name)
            if length < width - 16 * scale and height > 40 * scale:
                tag = (left, top, left + length + 14 * scale, top + 23 * scale)
                pen.rectangle(tag, (11, 13, 19, 150))
                font.draw(sheet, (left + 7 * scale, top + 2 * scale), wall.name, _INK, "la")
        return sheet


class OutsideView(GLResources):
    """The room from outside: its walls' pictures, its frame and the viewer in it.

    It is also the controller of its own camera, which orbits the room's middle.
    """

    move_head: Callable[[Array], None]  # What a pan calls, with metres along the floor.

    def __init__(self, ctx: moderngl.Context, layout: Layout) -> None:
        super().__init__(ctx)
        self._layout = layout
        self.yaw, self.pitch, self.closeness = -28.0, -20.0, 1.0
        if any(wall.dome for wall in layout.walls):  # Its picture is on its underside.
            self.pitch = 12.0
        self._quads = self.own(ctx.buffer(reserve=20, dynamic=True))
        content = [(self._quads, "3f 2f", "in_position", "in_texel")]
        program = self.program("rooms/room_wall.vert", "rooms/room_wall.frag")
        self._walls = self.own(ctx.vertex_array(program, content))
        self._strokes = self.own(ctx.buffer(reserve=36, dynamic=True))
        strokes = [(self._strokes, "2f 2f 1f 4f/i", "in_start", "in_end", "in_radius", "in_paint")]
        program = self.program("rooms/room_stroke.vert", "rooms/room_stroke.frag")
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
        # In a wide pane, a wide and low room still fits from closer.
        aspect = viewport[2] / max(viewport[3], 1)
        radius = 0.5 / np.clip(aspect / 2, 1, 1.5) * np.linalg.norm(high - low)
        distance = radius / math.sin(math.radians(_FOV / 2)) / self.closeness
        eye = (low + high) / 2 + yaw_pitch_roll(self.yaw, self.pitch) @ (0, 0, distance)
        view = Camera(eye, (low + high) / 2, fov=_FOV).view(viewport, side)

        unfolded.texture.use(0)
        target.use(viewport)
        triangles = [_wall_triangles(wall, box, unfolded.size) for wall, box in placed]
        vertices = np.vstack(triangles).astype("f4")
        self._quads.orphan(vertices.nbytes)
        self._quads.write(vertices)
        self.ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        self.ctx.enable_only(moderngl.BLEND | moderngl.CULL_FACE | moderngl.DEPTH_TEST)
        for hidden, opacity in ("back", 1.0), ("front", _BACK_OPACITY):
            self.ctx.cull_face = hidden
            set_uniforms(self._walls.program, u_matrix=view.matrix, u_opacity=opacity)
            self._walls.render(moderngl.TRIANGLES, len(vertices))
        self.ctx.cull_face = "back"
        self.ctx.enable_only(moderngl.BLEND)
        strokes = self._lines(packet.head) + self._figure(packet.head)
        for wand in packet.wands:
            strokes += _wand_strokes(wand, self._layout.reach)
        self._draw_strokes(view, strokes)

    def _lines(self, head: Head) -> list[_Stroke]:
        """The walls' edges, and lines of sight to the corners of the room."""
        edges, corners = {}, {}  # by place, so that what two walls share is drawn once
        for wall in self._layout.walls:
            outline = wall.surface[-1, :-1, :3] if wall.dome else wall.corners
            for start, end in zip(outline, np.roll(outline, 1, axis=0), strict=True):
                edges[tuple((start + end).round(3))] = (start, end, 0.0, _FRAME)
            for corner in outline[:: len(outline) // 4]:
                corners[tuple(corner.round(3))] = (head.position, corner, 0.0, _SIGHT_LINE)
        return [*edges.values(), *corners.values()]

    def _figure(self, head: Head) -> list[_Stroke]:
        """A head in stereo glasses, with a body where the room is tall enough to stand in."""

        def at(*offset: float) -> Array:
            return head.position + head.rotation @ offset

        skull = at(0, 0, 0.07)
        strokes: list[_Stroke] = [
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

    def _draw_strokes(self, view: View, strokes: list[_Stroke]) -> None:
        starts, ends, radii, paints = map(np.array, zip(*strokes, strict=True))
        starts, ends = view.project(starts), view.project(ends)
        depth = (starts[:, 2] + ends[:, 2]) / 2
        radii = np.maximum(radii * view.pixels_per_radian / np.maximum(depth, 1e-3), 0.6)
        rows = np.column_stack([starts[:, :2], ends[:, :2], radii, paints])
        in_front = np.minimum(starts[:, 2], ends[:, 2]) > 0
        far_to_near = np.argsort(-depth)
        rows = rows[far_to_near[in_front[far_to_near]]].astype("f4")
        if len(rows):
            self._strokes.orphan(rows.nbytes)
            self._strokes.write(rows)
            set_uniforms(self._pen.program, u_viewport=view.viewport)
            self._pen.render(moderngl.TRIANGLE_STRIP, 4, instances=len(rows))


def _wall_triangles(wall: Wall, viewport: Viewport, size: tuple[int, int]) -> Array:
    """(N, 5) places and texels. Texels stop half a pixel in, so that no neighbour bleeds over."""
    vertices = grid_triangles(wall.surface).reshape(-1, 5)
    texels = vertices[:, 3:] * np.subtract(viewport[2:], 1) + viewport[:2] + 0.5
    return np.column_stack([vertices[:, :3], texels / size])


def _wand_strokes(wand: Wand, reach: float) -> list[_Stroke]:
    """A wand, and as much of its ray as shows where it points."""
    style, start = STYLES[wand.style], np.array(wand.start)
    if style == "picked":
        return []
    along, paint = unit(wand.tip - start, shortest=1e-6), (*COLOURS[style], 1.0)
    end = start + along * min(math.dist(wand.start, wand.tip), reach)
    return [(start - HANDLE[0] * along, start, 1.5 * HANDLE[1], paint), (start, end, 0.005, paint)]
