"""A room on a laptop: its walls unfolded, beside a view of it from outside."""

from typing import Literal

import moderngl
from font_source_sans_pro import font_files_ttf
from PIL import Image, ImageDraw, ImageFont

from orndroids.core.look import StereoMode
from orndroids.cube.moment import Moment
from orndroids.cube.outside import Outside
from orndroids.cube.screens import Screen
from orndroids.cube.unfolded import PAGE, Unfolded
from orndroids.cube.walls.layout import Layout
from orndroids.render import Target, default_samples
from orndroids.render.programs import Owner
from orndroids.render.view import Viewport
from orndroids.window import Window

Panes = Literal["both", "unfolded", "outside"]

_MARGIN, _FOOTER = 16, 52  # points
_UNFOLDED_SHARE = 0.6
_INK, _FAINT = (237, 242, 250), (140, 153, 178)
_HINTS = (
    (
        *(("Click", "scatter"), ("W A S D", "fly"), ("Q E", "turn"), ("Z X", "sink, rise")),
        *(("− +", "scale"), ("H", "home"), ("Space", "pause"), ("Tab", "view")),
    ),
    (
        ("Arrows, Page Up, Page Down", "move the head"),
        ("Drag", "turn"),
        ("Right-drag the room", "move the head"),
    ),
)


class Preview(Screen):
    """The walls are drawn once, unfolded, and the outside view wears that picture."""

    def __init__(
        self, window: Window, layout: Layout, panes: Panes, stereo: StereoMode | None
    ) -> None:
        super().__init__(window, stereo, samples=0)
        self.panes = panes
        self.outside = Outside(window.ctx, layout)
        self._unfolded = Unfolded(layout)
        self._walls = Target(window.ctx, (1, 1))
        self._write = Owner(window.ctx).whole_picture("room_writing.frag")
        self._writing = window.ctx.texture((1, 1), 4)
        self._written: object = None

    def next_panes(self) -> None:
        """Show both, then the unfolded walls alone, then the outside alone."""
        order: list[Panes] = ["both", "unfolded", "outside", "both"]
        self.panes = order[order.index(self.panes) + 1]

    def is_outside(self, place: tuple[float, float]) -> bool:
        """Whether a place in the window, in points from the top left, is in the outside view."""
        _, (left, bottom, _, height) = self._viewports(self.window.pixels)
        x, y = place[0] * self.window.scale, self.window.pixels[1] - place[1] * self.window.scale
        return self.panes == "outside" or (
            self.panes == "both" and x > left and y < bottom + height
        )

    def paint(self, moment: Moment, side: int, picture: Target) -> None:
        flat, outside = self._viewports(picture.size)
        # Alone, the outside view shows each wall about twice as large as the net would.
        finer = 2 if self.panes == "outside" else 1
        size = finer * flat[2], finer * flat[3]
        samples = default_samples(self.window.ctx, size, len(moment.frame.position))
        self._walls.resize(size, samples)
        self._unfolded.draw(self.renderer, self._walls, moment, side)
        picture.framebuffer.clear(*PAGE, 1.0)
        if self.panes != "outside":
            picture.use(flat)
            self._walls.present(picture.framebuffer)
        if self.panes != "unfolded":
            placed = self._unfolded.placed(self._walls.size)
            own_side = -side if moment.swap_eyes else side
            self.outside.draw(picture, outside, self._walls, placed, moment.head, own_side)

        ctx = self.window.ctx
        if self._written != (picture.size, self.panes, self.window.scale):
            self._written = (picture.size, self.panes, self.window.scale)
            self._writing.release()
            self._writing = ctx.texture(picture.size, 4, self._words(picture.size, flat).tobytes())
        self._writing.use(0)
        picture.use()
        ctx.enable_only(moderngl.BLEND)
        self._write.render()

    def _viewports(self, size: tuple[int, int]) -> tuple[Viewport, Viewport]:
        margin, footer = (round(points * self.window.scale) for points in (_MARGIN, _FOOTER))
        width, height = max(size[0] - 2 * margin, 2), max(size[1] - footer - 2 * margin, 1)
        whole = (margin, footer + margin, width, height)
        if self.panes != "both":
            return whole, whole
        tall = round(width * self._unfolded.size[1] / self._unfolded.size[0])
        if tall < height / 2:  # A long row of walls goes above, and not beside.
            below = height - tall
            return (margin, whole[1] + below, width, max(tall, 1)), (*whole[:3], below)
        split = round(width * _UNFOLDED_SHARE)
        return (*whole[:2], split, height), (margin + split, whole[1], width - split, height)

    def _words(self, size: tuple[int, int], flat: Viewport) -> Image.Image:
        """The walls' names and the hints, on a clear sheet."""
        scale = self.window.scale
        font = ImageFont.truetype(font_files_ttf["SourceSansProSemibold"], 14 * scale)
        sheet = Image.new("RGBA", size, (*_INK, 0))
        pen = ImageDraw.Draw(sheet)
        for wall, (x, y, width, height) in self._unfolded.placed(flat[2:]):
            if self.panes == "outside":
                break
            left, top = flat[0] + x, size[1] - flat[1] - y - height
            pen.rectangle((left, top, left + width, top + height), outline=(*_INK, 46))
            name = wall.name
            if font.getlength(name) < width - 16 * scale and height > 40 * scale:
                tag = (left, top, left + font.getlength(name) + 14 * scale, top + 23 * scale)
                pen.rectangle(tag, (11, 13, 19, 150))
                pen.text((left + 7 * scale, top + 2 * scale), name, _INK, font)
        for row, hints in enumerate(_HINTS):
            spans = [span for key, does in hints for span in ((key, _INK, 6), (does, _FAINT, 22))]
            widths = [font.getlength(text) + gap * scale for text, _, gap in spans]
            x_at = max((size[0] - sum(widths) + 22 * scale) / 2, _MARGIN * scale)
            for (text, ink, _), wide in zip(spans, widths, strict=True):
                pen.text((x_at, size[1] - (_FOOTER + 2 - 22 * row) * scale), text, ink, font)
                x_at += wide
        return sheet
