"""A room on a laptop: its walls unfolded, beside a view of it from outside."""

from typing import Literal

import moderngl
from PIL import Image, ImageDraw

from orndroids.core.look import StereoMode
from orndroids.displays.cube.outside import Outside
from orndroids.displays.cube.packet import FramePacket
from orndroids.displays.cube.painter import WallPainter
from orndroids.displays.cube.projection import wall_views
from orndroids.displays.cube.unfolding import PAGE, Unfolded
from orndroids.displays.cube.walls.layout import Layout
from orndroids.displays.cube.wands import WandPass
from orndroids.playback.commands import command
from orndroids.render import Target, default_samples
from orndroids.render.lettering import SEMIBOLD, Font
from orndroids.render.resources import GLResources
from orndroids.render.view import Viewport
from orndroids.ui.screen import Screen
from orndroids.ui.window import CursorMove, Window

Panes = Literal["both", "unfolded", "outside"]

_MARGIN = 16  # points
_UNFOLDED_SHARE = 0.6
_INK = (237, 242, 250)


class Preview(Screen):
    """The walls are drawn once, unfolded, and the outside view uses that picture as a texture."""

    def __init__(
        self, window: Window, layout: Layout, panes: Panes, stereo: StereoMode | None
    ) -> None:
        super().__init__(window, stereo, samples=0)
        self.panes = panes
        self.covered = 0.0  # The points at the left that are kept clear for the panel.
        self.outside = Outside(window.ctx, layout)
        self._unfolded = Unfolded(layout)
        self._painter = WallPainter(self.presenter.renderer, layout)
        self._wands = WandPass(self.presenter.renderer)
        self._walls = Target(window.ctx, (1, 1))
        self._label_pass = GLResources(window.ctx).whole_picture("room_labels.frag")
        self._labels = window.ctx.texture((1, 1), 4)
        self._labelled: object = None

    @command
    def next_panes(self) -> None:
        """Show both, then the unfolded walls alone, then the outside alone."""
        order: list[Panes] = ["both", "unfolded", "outside", "both"]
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
        left, bottom, _, _ = flat = self._viewports(self.presenter.eye_size)[0]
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
        if self._labelled != (labelled := (picture.size, self.panes, flat)):
            self._labelled = labelled
            self._labels.release()
            self._labels = ctx.texture(picture.size, 4, self._names(picture.size, flat).tobytes())
        self._labels.use(0)
        picture.use()
        ctx.enable_only(moderngl.BLEND)
        self._label_pass.render()

    def _viewports(self, size: tuple[int, int]) -> tuple[Viewport, Viewport]:
        margin = round(_MARGIN * self.window.scale)
        left = margin + (0 if self.split else round(self.covered * self.window.scale))
        width, height = max(size[0] - left - margin, 2), max(size[1] - 2 * margin, 1)
        whole = (left, margin, width, height)
        if self.panes != "both":
            return whole, whole
        tall = round(width * self._unfolded.size[1] / self._unfolded.size[0])
        if tall < height / 2:  # A long row of walls goes above, and not beside.
            below = height - tall
            return (left, margin + below, width, max(tall, 1)), (*whole[:3], below)
        split = round(width * _UNFOLDED_SHARE)
        return (*whole[:2], split, height), (left + split, margin, width - split, height)

    def _names(self, size: tuple[int, int], flat: Viewport) -> Image.Image:
        """The walls' names and outlines, on a transparent image."""
        scale = self.window.scale
        font = Font(SEMIBOLD, 14 * scale)
        sheet = Image.new("RGBA", size, (*_INK, 0))
        pen = ImageDraw.Draw(sheet)
        for wall, (x, y, width, height) in self._unfolded.placed(flat[2:]):
            if self.panes == "outside":
                break
            left, top = flat[0] + x, size[1] - flat[1] - y - height
            pen.rectangle((left, top, left + width, top + height), outline=(*_INK, 46))
            length = font.length(wall.name)
            if length < width - 16 * scale and height > 40 * scale:
                tag = (left, top, left + length + 14 * scale, top + 23 * scale)
                pen.rectangle(tag, (11, 13, 19, 150))
                font.draw(sheet, (left + 7 * scale, top + 2 * scale), wall.name, _INK, "la")
        return sheet
