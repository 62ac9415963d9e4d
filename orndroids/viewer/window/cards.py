"""Text on rounded cards over the picture, which needs no panel library."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import moderngl
import numpy as np
from PIL import Image, ImageDraw

from orndroids.base.text import truncate, wrap
from orndroids.render.gl.resources import OVER, GLResources
from orndroids.render.lettering import REGULAR, SEMIBOLD, Font
from orndroids.viewer.window import style
from orndroids.viewer.window.style import Rgba

VERTEX = np.dtype([("place", "f4", 2), ("texel", "f4", 2), ("tint", "u1", 4)])
Box = tuple[float, float, float, float]  # left, top, right, bottom, in points

TYPE_SIZE = 15  # points
LINE = 21  # points from one line to the next
PADDING = (16, 9)  # points across and down
MOST_LINES, MOST_CHARACTERS = 8, 900
WIDEST_TEXT = 680  # points
TABLE_ROWS = 16
_STACK_GAP = 6  # points
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32).tobytes()


@dataclass(frozen=True)
class Card:
    """A paragraph, or columns of (term, meaning) rows in which a bare term is a heading."""

    content: str | tuple[tuple[tuple[str, str], ...], ...]
    fill: Rgba = style.CARD
    size: float = 1.0  # as a multiple of the usual
    centred: bool = False


@dataclass(frozen=True)
class CardStack:
    """Cards above one another, centred, with the stack's own `pivot` (0 top, 1 bottom) at `y`."""

    cards: list[tuple[Card, float]]  # with opacity
    y: float
    pivot: float
    clear: tuple[float, float] = (0, 0)  # points at the window's left and right to keep out of
    middle: float = 0.5  # as a share of the window's width


class Cards:
    """Draws cards, and keeps a texture for each while it stays on the screen."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._overlay = Overlay(ctx)
        self.boxes: list[Box] = []  # Of the cards that were drawn last.
        self._textures: dict[tuple[Card, float, float, float], moderngl.Texture] = {}

    def draw(self, stacks: list[CardStack], screen: moderngl.Framebuffer, scale: float) -> None:
        """Draw over the screen, at `scale` pixels to the point."""
        width, height = (side / scale for side in screen.viewport[2:])
        stale, self._textures = self._textures, {}
        self.boxes = []
        self._overlay.begin(screen, scale)
        for stack in stacks:
            left = stack.clear[0] + style.MARGIN
            right = width - stack.clear[1] - style.MARGIN
            textures = []
            for card, _ in stack.cards:
                key = card, scale * card.size, (right - left) / card.size, height
                if key in stale:
                    self._textures[key] = stale.pop(key)
                elif key not in self._textures:
                    self._textures[key] = self._upload(typeset(*key))
                textures.append(self._textures[key])

            steps = [texture.height / scale + _STACK_GAP for texture in textures]
            y = stack.y - stack.pivot * (sum(steps) - _STACK_GAP)
            for texture, step, (_, opacity) in zip(textures, steps, stack.cards, strict=True):
                card_width = texture.width / scale
                x = max(min(stack.middle * width - card_width / 2, right - card_width), left)
                self._place(texture, (x, y), scale, opacity)
                self.boxes.append((x, y, x + card_width, y + texture.height / scale))
                y += step
        self._overlay.end()
        for texture in stale.values():
            texture.release()

    def _upload(self, image: Image.Image) -> moderngl.Texture:
        return self._overlay.ctx.texture(image.size, 4, image.tobytes())

    def _place(
        self, texture: moderngl.Texture, corner: tuple[float, float], scale: float, opacity: float
    ) -> None:
        quad = np.zeros(4, VERTEX)
        # On whole pixels, or the type would blur.
        quad["place"] = (np.round(np.multiply(corner, scale)) + _CORNERS * texture.size) / scale
        quad["texel"], quad["tint"] = _CORNERS, _colour_bytes((1, 1, 1, opacity))
        self._overlay.load(quad.tobytes(), _TWO_TRIANGLES)
        self._overlay.draw(texture, 0, 6, (*quad["place"][0], *quad["place"][2]))


class Overlay:
    """Flat, textured triangles over the picture, for cards and the panel alike.

    Call `begin` on a framebuffer, `load` and `draw` any number of times, then `end`.
    """

    def __init__(self, ctx: moderngl.Context, index_bytes: int = 4) -> None:
        self.ctx = ctx
        self._program = GLResources(ctx).program("post/overlay.vert", "post/overlay.frag")
        self._vertices = ctx.buffer(reserve=VERTEX.itemsize, dynamic=True)
        self._indices = ctx.buffer(reserve=index_bytes, dynamic=True)
        self._mesh = ctx.vertex_array(
            self._program,
            [(self._vertices, "2f 2f 4f1", "place", "texel", "tint")],
            self._indices,
            index_bytes,
        )

    def begin(self, screen: moderngl.Framebuffer, scale: float) -> None:
        """Get ready to draw over the whole of the screen's viewport."""
        self._screen, self._scale = screen, scale
        _, _, width, self._height = screen.viewport
        self._program["window_size"] = (width / scale, self._height / scale)
        self.ctx.enable_only(moderngl.BLEND)
        self.ctx.blend_func = OVER

    def load(self, vertices: bytes, indices: bytes) -> None:
        """Replace the triangles."""
        for buffer, data in ((self._vertices, vertices), (self._indices, indices)):
            buffer.orphan(len(data))
            buffer.write(data)

    def draw(self, texture: moderngl.Texture, first: int, count: int, clip: Box) -> None:
        """Draw `count` of the loaded indices."""
        left, top, right, bottom = (round(edge * self._scale) for edge in clip)
        if right > left and bottom > top:
            self._screen.scissor = (left, self._height - bottom, right - left, bottom - top)
            texture.use(0)
            self._mesh.render(moderngl.TRIANGLES, count, first)

    def end(self) -> None:
        """Undo what `begin` and `draw` changed."""
        self._screen.scissor = self._screen.viewport
        self.ctx.disable(moderngl.BLEND)


def table_card(sections: list[list[tuple[str, str]]]) -> Card:
    """Sections of rows, packed into columns without splitting any section."""
    columns: list[list[tuple[str, str]]] = []
    for rows in sections:
        if columns and len(columns[-1]) + len(rows) < TABLE_ROWS:
            columns[-1] += [("", ""), *rows]
        else:
            columns.append(list(rows))
    return Card(tuple(map(tuple, columns)))


def typeset(card: Card, scale: float, widest: float, tallest: float = 1e4) -> Image.Image:
    """The card as an RGBA picture, `scale` pixels to the point, or fewer where it would not fit."""
    pad_x, pad_y = (round(pad * scale) for pad in PADDING)
    if isinstance(card.content, str):
        text_width = min(widest, WIDEST_TEXT) * scale - 2 * pad_x
        runs = _paragraph_runs(card.content, scale, text_width, card.centred)
    else:
        runs = _table_runs(card.content, scale)
        pad_x, pad_y = 2 * pad_x, 2 * pad_y
    width = round(max(run.x + run.font.length(run.text) for run in runs)) + 2 * pad_x
    height = round((max(run.row for run in runs) + 1) * LINE * scale) + 2 * pad_y

    fill = _colour_bytes(card.fill)
    image = Image.new("RGB", (width, height), fill[:3])
    # Pillow does not smooth shapes, so the outline is drawn large and reduced.
    outline = Image.new("L", (3 * width, 3 * height))
    box = 0, 0, 3 * width - 1, 3 * height - 1
    ImageDraw.Draw(outline).rounded_rectangle(box, 3 * style.ROUNDING * scale, fill[3])
    image.putalpha(outline.reduce(3))
    for run in runs:
        place = pad_x + run.x, pad_y + (run.row + 0.5) * LINE * scale
        run.font.draw(image, place, run.text, _colour_bytes(run.colour)[:3], "lm")
    if not isinstance(card.content, str):  # A table cannot be wrapped, so it shrinks.
        image.thumbnail((max(widest * scale, 1), max(tallest * scale, 1)), Image.Resampling.LANCZOS)
    return image


class _TextRun(NamedTuple):
    x: float  # pixels
    row: int
    text: str
    font: Font
    colour: Rgba


def _paragraph_runs(text: str, scale: float, width: float, centred: bool) -> list[_TextRun]:
    font = Font(REGULAR, TYPE_SIZE * scale)
    wrapped = wrap(truncate(text, MOST_CHARACTERS), font.length, width)
    lines = list(islice(wrapped, MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = ["…"]
    longest = max(font.length(line) for line in lines)
    runs = []
    for row, line in enumerate(lines):
        indent = (longest - font.length(line)) / 2 if centred else 0.0
        runs.append(_TextRun(indent, row, line, font, style.INK))
    return runs


def _table_runs(columns: tuple[tuple[tuple[str, str], ...], ...], scale: float) -> list[_TextRun]:
    regular, bold = Font(REGULAR, TYPE_SIZE * scale), Font(SEMIBOLD, TYPE_SIZE * scale)
    runs = []
    left = 0.0
    for rows in columns:
        tab = left + max(bold.length(term) for term, _ in rows) + 16 * scale
        for row, (term, meaning) in enumerate(rows):
            runs.append(_TextRun(left, row, term, bold, style.INK if meaning else style.ACCENT))
            runs.append(_TextRun(tab, row, meaning, regular, style.FAINT))
        left = tab + max(regular.length(meaning) for _, meaning in rows) + 40 * scale
    return runs


def _colour_bytes(colour: Rgba) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in colour)
