"""The test pattern for lining projectors up: grids that carry on across them, names and greys."""

import moderngl
import numpy as np
from PIL import Image, ImageDraw

from orndroids.displays.cube.walls.layout import Layout, Wall
from orndroids.render import Target
from orndroids.render.lettering import SEMIBOLD, Font
from orndroids.render.resources import GLResources, set_uniforms
from orndroids.render.view import Viewport

GREYS = (0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100)  # per cent of the full signal
_SPACINGS = np.outer(10.0 ** np.arange(-2, 4), (1, 2, 5)).ravel()  # metres
_CARD = (780, 210)
_BLACK, _SILVER, _WHITE = (0, 0, 0), (192, 192, 192), (255, 255, 255)


class Pattern(GLResources):
    """The grids depend only on the place in the room, so any two pictures of it must agree."""

    def __init__(self, ctx: moderngl.Context, layout: Layout) -> None:
        super().__init__(ctx)
        self._head = layout.head
        wanted = np.median([min(wall.size) for wall in layout.walls]) / 8
        self._spacing = float(_SPACINGS[np.abs(np.log(_SPACINGS / wanted)).argmin()])
        self._grids = self.whole_picture("pattern.frag")
        self._copy = self.whole_picture("copy.frag")
        self._cards: dict[str, moderngl.Texture] = {}

    def draw_grids(self, wall: Wall, target: Target, viewport: Viewport) -> None:
        """Draw in place of the wall's picture."""
        program, dome = self._grids.program, wall.dome
        set_uniforms(program, u_is_dome=bool(dome), u_spacing=self._spacing, u_head=self._head)
        set_uniforms(program, u_corners=wall.corners[[0, 1, 3]])
        if dome:
            set_uniforms(program, u_window=dome.window, u_rim=np.radians(dome.aperture / 2))
        target.use(viewport)
        self.ctx.enable_only(moderngl.NOTHING)
        self._grids.render()

    def draw_card(self, wall: Wall, target: Target, viewport: Viewport) -> None:
        """Draw the wall's name and the grey levels, a little under the viewport's middle."""
        if wall.name not in self._cards:
            words = "lines every 10°" if wall.dome else f"squares of {self._spacing:g} m"
            card = _card(wall.name, words).transpose(Image.Transpose.FLIP_TOP_BOTTOM)
            self._cards[wall.name] = self.own(self.ctx.texture(_CARD, 3, card.tobytes()))
            self._cards[wall.name].build_mipmaps()
            self._cards[wall.name].repeat_x = self._cards[wall.name].repeat_y = False
        x, y, width, height = viewport
        wide = round(min(0.45 * width, 0.7 * height))
        high = wide * _CARD[1] // _CARD[0]
        self._cards[wall.name].use(0)
        target.use((x + (width - wide) // 2, y + round(0.45 * height) - high, wide, high))
        self._copy.render()


def _card(name: str, words: str) -> Image.Image:
    card, (width, height) = Image.new("RGB", _CARD), _CARD
    pen, small = ImageDraw.Draw(card), Font(SEMIBOLD, 26)
    size = min(72, 72 * (width - 40) / max(Font(SEMIBOLD, 72).length(name), 1))
    Font(SEMIBOLD, size).draw(card, (width / 2, 48), name, _WHITE, "mm")
    small.draw(card, (width / 2, 108), words, _SILVER, "mm")
    step = width // len(GREYS)
    for index, percent in enumerate(GREYS):
        pen.rectangle((index * step, 135, (index + 1) * step, height), (round(2.55 * percent),) * 3)
        ink = _BLACK if percent > 50 else _WHITE
        small.draw(card, ((index + 0.5) * step, 192), str(percent), ink, "mm")
    return card
