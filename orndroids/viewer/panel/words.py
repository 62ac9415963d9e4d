"""Users' text in the panel and its labels, in any script.

ImGui neither joins letters nor writes from right to left. So a line with characters that our own
font lacks is set by render/lettering.py, and shown as an image.
"""

import itertools
from functools import lru_cache

from PIL import Image
from slimgui import imgui

from orndroids.base.text import shorten, width, wrap
from orndroids.render.lettering import REGULAR, Font, in_own_font

TYPE_SIZE = 18.0  # From ascender to descender, which is ImGui's measure.
_EM, _BASELINE = TYPE_SIZE / 1.257, 15.0  # of our font at that size, in points

# The images in the present layout, by texture id. The backend uploads them.
images: dict[int, Image.Image] = {}
_ids = itertools.count(1 << 32)  # clear of OpenGL's own names


def size(text: str) -> tuple[float, float]:
    """The width and height of a line, in points."""
    if in_own_font(text):
        return imgui.calc_text_size(text)
    return round(Font(REGULAR, _EM).length(text)), TYPE_SIZE


def fit(text: str, available: float) -> str:
    """The line, cut short if it is wider than so many points."""
    return _fitted(text, available, imgui.get_io().display_framebuffer_scale[0])


def draw(canvas: imgui.DrawList, corner: tuple[float, float], colour: int, text: str) -> None:
    """Draw a line from its top left corner."""
    if in_own_font(text):
        canvas.add_text(corner, colour, text)
        return
    scale = imgui.get_io().display_framebuffer_scale[0]
    red, green, blue, alpha = colour.to_bytes(4, "little")
    texture, image, (left, baseline) = _image(text, (red, green, blue), scale)
    images[texture] = image
    # On whole pixels, or the type would blur.
    x, y = round(corner[0] * scale) - left, round((corner[1] + _BASELINE) * scale) - baseline
    end = (x + image.width) / scale, (y + image.height) / scale
    canvas.add_image(texture, (x / scale, y / scale), end, col=alpha << 24 | 0xFFFFFF)


def write(text: str, faint: bool = False) -> None:
    """Add a line to the window, as `imgui.text` does."""
    if not in_own_font(text):
        colour = imgui.get_color_u32(imgui.Col.TEXT_DISABLED if faint else imgui.Col.TEXT)
        draw(imgui.get_window_draw_list(), imgui.get_cursor_screen_pos(), colour, text)
        imgui.dummy(size(text))
    elif faint:
        imgui.text_disabled(text)
    else:
        imgui.text(text)


def paragraph(text: str, right: float = 0) -> None:
    """Add lines that are wrapped at so many points from the window's left, or else at its edge."""
    if in_own_font(text):
        imgui.push_text_wrap_pos(right)
        imgui.text(text)
        imgui.pop_text_wrap_pos()
        return
    available = right - imgui.get_cursor_pos_x() if right else imgui.get_content_region_avail()[0]
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 2)
    for line in _wrapped(text, available):
        write(line)
    imgui.pop_style_var()


@lru_cache(maxsize=512)
def _fitted(text: str, available: float, scale: float) -> str:
    """ImGui's measures vary a little with the scale, which is therefore part of the cache's key."""
    shown, most = text, width(text)
    while most > 2 and size(shown)[0] > available:
        most -= 1
        shown = shorten(text, most)
    return shown


@lru_cache(maxsize=8)
def _wrapped(text: str, available: float) -> list[str]:
    return list(wrap(text, Font(REGULAR, _EM).length, available))


@lru_cache(maxsize=256)
def _image(
    text: str, colour: tuple[int, ...], scale: float
) -> tuple[int, Image.Image, tuple[int, int]]:
    """A texture id, a line's picture and its origin. It is coloured here, to spare emoji a tint."""
    image, origin = Font(REGULAR, _EM * scale).picture(text, colour)
    return next(_ids), image, origin
