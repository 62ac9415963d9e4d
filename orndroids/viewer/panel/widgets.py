"""The panel's theme, and the few kinds of row that it is made of."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from slimgui import imgui, implot

from orndroids.base.text import printable, shorten
from orndroids.render.lettering import REGULAR, SEMIBOLD
from orndroids.viewer.panel import words
from orndroids.viewer.window import style
from orndroids.viewer.window.style import Rgba

LABEL_WIDTH = 104.0
COLUMN_WIDTH, COLUMN_ROWS = 150.0, 10  # A list with headings starts a new column after so many.
DARK, LEGIBLE = 0.35, 0.62  # Lightnesses: a dot needs the first, and words the second.
_CLEAR: Rgba = (0, 0, 0, 0)
_FILLED, _HANDLE, _KNOB = (0.14, 0.24, 0.42), (0.36, 0.55, 0.88), (0.62, 0.77, 1.0)
_CARD_FLAGS = (
    imgui.WindowFlags.NO_TITLE_BAR
    | imgui.WindowFlags.NO_MOVE
    | imgui.WindowFlags.ALWAYS_AUTO_RESIZE
    | imgui.WindowFlags.NO_FOCUS_ON_APPEARING
    | imgui.WindowFlags.NO_NAV
)


# The theme and colours.


def apply_theme() -> imgui.Font:
    """Set up the current context, and return the font for headings."""
    fonts, theme, colour = imgui.get_io().fonts, imgui.get_style(), imgui.Col
    fonts.add_font_from_memory_ttf(REGULAR.read_bytes(), words.TYPE_SIZE)  # the default
    heading = fonts.add_font_from_memory_ttf(SEMIBOLD.read_bytes(), words.TYPE_SIZE)
    theme.window_padding, theme.frame_padding = (12, 10), (8, 3)
    theme.item_spacing, theme.item_inner_spacing = (6, 5), (6, 4)
    theme.window_rounding, theme.popup_rounding = style.ROUNDING, 6
    theme.frame_rounding = theme.grab_rounding = theme.scrollbar_rounding = 5
    theme.window_border_size = theme.popup_border_size = 0
    theme.scrollbar_size, theme.grab_min_size, theme.indent_spacing = 9, 2, 10
    theme.separator_text_border_size, theme.separator_text_padding = 1, (0, 2)
    theme.hover_delay_short = 0.35
    rest, hovered, active = ((0.7, 0.8, 1.0, alpha) for alpha in (0.1, 0.18, 0.26))
    for shade, parts in (
        (style.INK, [colour.TEXT]),
        (style.FAINT, [colour.TEXT_DISABLED]),
        (style.CARD, [colour.WINDOW_BG]),
        ((0.1, 0.125, 0.18, 1.0), [colour.POPUP_BG]),
        (style.ACCENT, [colour.CHECK_MARK]),
        (_CLEAR, [colour.SLIDER_GRAB, colour.SLIDER_GRAB_ACTIVE]),
        (_CLEAR, [colour.SCROLLBAR_BG, colour.HEADER, colour.NAV_CURSOR]),
        (rest, [colour.FRAME_BG, colour.BUTTON, colour.SEPARATOR, colour.CHECKBOX_SELECTED_BG]),
        (hovered, [colour.FRAME_BG_HOVERED, colour.BUTTON_HOVERED, colour.HEADER_HOVERED]),
        (active, [colour.FRAME_BG_ACTIVE, colour.BUTTON_ACTIVE, colour.HEADER_ACTIVE]),
        (active, [colour.SCROLLBAR_GRAB]),
    ):
        for part in parts:
            theme.colors[part] = shade
    plots = implot.get_style()
    plots.plot_padding, plots.plot_border_size, plots.plot_min_size = (0, 0), 0, (20, 20)
    plots.colors[implot.Col.FRAME_BG], plots.colors[implot.Col.PLOT_BG] = _CLEAR, rest
    return heading


def legible(colour: Sequence[float]) -> Rgba:
    """A colour for text or a line on a card, lightened until it shows there."""
    lightness = _lightness(colour)
    white = (LEGIBLE - lightness) / (1 - lightness) if lightness < LEGIBLE else 0.0
    return _with_opacity([channel + white * (1 - channel) for channel in colour])


def packed_colour(colour: Sequence[float], opacity: float = 1.0) -> int:
    """A colour as the 32-bit integer that ImGui's draw lists take."""
    return imgui.get_color_u32(_with_opacity(colour, opacity))


def _with_opacity(colour: Sequence[float], opacity: float = 1.0) -> Rgba:
    """An RGB or RGBA colour at another opacity."""
    return colour[0], colour[1], colour[2], opacity


def _lightness(colour: Sequence[float]) -> float:
    return 0.21 * colour[0] + 0.72 * colour[1] + 0.07 * colour[2]


# Layout and text.


@contextmanager
def card(
    name: str,
    corner: tuple[float, float],
    width: float | None,
    tallest: float | None = None,
    drop: float = 0,
) -> Iterator[None]:
    """A window of a width, or as wide as it needs, held to a corner: (0, 0) is the top left.

    It stands `drop` points lower.
    """
    across, down = imgui.get_io().display_size
    free = across - 2 * style.MARGIN, down - 2 * style.MARGIN
    place = style.MARGIN + corner[0] * free[0], style.MARGIN + corner[1] * free[1] + drop
    imgui.set_next_window_pos(place, pivot=corner)
    largest = width or max(free[0], 1), max(tallest or free[1], 1)
    imgui.set_next_window_size_constraints((width or 0, 0), largest)
    imgui.begin(name, flags=_CARD_FLAGS)
    try:
        yield
    finally:
        imgui.end()


def section(name: str, unfolded: set[str], heading: imgui.Font) -> bool:
    """A `fold` that stands out while it is open."""
    is_open = name in unfolded
    imgui.push_font(heading if is_open else None, 0)
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 5 if is_open else 1)
    is_open = fold(name, unfolded, style.ACCENT if is_open else style.INK)
    imgui.pop_style_var()
    imgui.pop_font()
    return is_open


def fold(name: str, unfolded: set[str], colour: Rgba = style.INK, width: float = 0) -> bool:
    """A heading that opens and closes, by default a whole row wide. Returns whether it is open."""
    (x, y), height = imgui.get_cursor_screen_pos(), imgui.get_frame_height() - 3
    if imgui.selectable(f"##{name}", False, imgui.SelectableFlags.NONE, (width, height))[0]:
        unfolded ^= {name}
    middle = y + height / 2 + 1
    top = middle - imgui.get_text_line_height() / 2
    imgui.get_window_draw_list().add_text((x, top), packed_colour(colour), name)
    _chevron(imgui.get_item_rect_max()[0] - 16, middle, down=name in unfolded)
    return name in unfolded


def label(text: str, sentence: str = "", width: float = LABEL_WIDTH) -> None:
    """Start a row, whose control will fill the rest of it."""
    left = imgui.get_cursor_pos_x()
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(text)
    tooltip(sentence)
    imgui.same_line(left + max(width, imgui.calc_text_size(text)[0] + 8))
    imgui.set_next_item_width(-1)


def value_row(name: str, value: str, sentence: str = "") -> None:
    """A row with a name on the left and a value on the right. A long name is cut short."""
    width = words.size(value)[0]
    shown = words.fit(shorten(name, 60), imgui.get_content_region_avail()[0] - width - 10)
    words.write(shown, faint=True)
    if not sentence and shown != name:
        sentence = shorten(name, 200)
    tooltip(sentence)
    align_right(width)
    words.write(value)


def tooltip(sentence: str) -> None:
    """Give the last item a tooltip."""
    if sentence and not imgui.is_item_active() and imgui.begin_item_tooltip():
        words.paragraph(sentence, 300)
        imgui.end_tooltip()


def align_right(width: float) -> None:
    """Put the next item, of this width, at the end of the last one's row."""
    imgui.same_line()
    spare = imgui.get_content_region_avail()[0] - width
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))


def bar(share: float, colour: Sequence[float], indent: float = -3) -> None:
    """A faint bar behind the next row, as long as a share of it."""
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
    if share > 0:
        end = x + indent + 2 + (width - indent) * min(share, 1), y + 19
        imgui.get_window_draw_list().add_rect_filled(
            (x + indent, y), end, packed_colour(colour, 0.2), 3
        )


def swatch(colour: Sequence[float]) -> None:
    """A dot of colour at the start of a line. A dark one is ringed, or it would vanish."""
    (x, y), height = imgui.get_cursor_screen_pos(), imgui.get_text_line_height()
    canvas, middle = imgui.get_window_draw_list(), (x + 5, y + height / 2 + 1)
    if _lightness(colour) < DARK:
        canvas.add_circle_filled(middle, 6.5, packed_colour(style.INK))
    canvas.add_circle_filled(middle, 5, packed_colour(colour))
    imgui.dummy((11, height))
    imgui.same_line()


def format_number(value: float) -> str:
    """A reading, to three figures or to the nearest whole number."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 100 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value + 0.0:.3g}"  # Adding zero turns -0 into 0.


# Controls.


def button(text: str, size: tuple[float, float], lit: bool) -> bool:
    """A button, which has the accent's colour while it is `lit`."""
    if not lit:
        return imgui.button(text, size)
    shades = {
        imgui.Col.BUTTON: _with_opacity(style.ACCENT, 0.92),
        imgui.Col.BUTTON_HOVERED: style.ACCENT,
        imgui.Col.BUTTON_ACTIVE: style.INK,
        imgui.Col.TEXT: _with_opacity(style.CARD),
    }
    for part, shade in shades.items():
        imgui.push_style_color(part, shade)
    pressed = imgui.button(text, size)
    imgui.pop_style_color(len(shades))
    return pressed


def button_size(in_row: int) -> tuple[float, float]:
    """The size of each of several buttons that share a row."""
    gaps = imgui.get_style().item_spacing[0] * (in_row - 1)
    return (imgui.get_content_region_avail()[0] - gaps) / in_row, 0


def choice(
    name: str,
    shown: str,
    options: Sequence[str],
    describe: Callable[[str], str] | None = None,
    headings: Mapping[str, str] | None = None,
) -> str | None:
    """A drop-down list. Returns an option in the frame in which it is chosen.

    `headings` go above the options that they are keyed by, and a long list is split at them.
    """
    chosen = None
    (x, y), canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
    right, bottom = x + imgui.calc_item_width(), y + imgui.get_frame_height()
    _chevron(right - 13, (y + bottom) / 2, down=True)
    flags = imgui.ComboFlags.HEIGHT_LARGEST | imgui.ComboFlags.NO_ARROW_BUTTON
    is_open = imgui.begin_combo(f"##{name}", "", flags)
    # The words are not given as labels, of which ImGui hides whatever follows a "##".
    pad_x, pad_y = imgui.get_style().frame_padding
    canvas.push_clip_rect((x, y), (right, bottom), True)
    words.draw(canvas, (x + pad_x, y + pad_y), packed_colour(style.INK), shorten(shown, 21))
    canvas.pop_clip_rect()
    if is_open:
        plain, size = imgui.SelectableFlags.NONE, (COLUMN_WIDTH if headings else 0, 0)
        first_in_column = 0
        imgui.begin_group()
        for index, option in enumerate(options):
            if headings and option in headings:
                if index - first_in_column >= COLUMN_ROWS:
                    imgui.end_group()
                    imgui.same_line()
                    imgui.begin_group()
                    first_in_column = index
                imgui.spacing()
                imgui.text_disabled(headings[option])
            left = imgui.get_cursor_pos_x()
            imgui.push_id(index)
            if imgui.selectable(f"##{printable(option)}", False, plain, size)[0]:
                chosen = option
            imgui.pop_id()
            if describe and imgui.is_item_hovered():
                tooltip(describe(option))
            imgui.same_line(0, 0)
            imgui.set_cursor_pos_x(left)
            imgui.push_style_color(imgui.Col.TEXT, style.ACCENT if option == shown else style.INK)
            words.write(printable(option))
            imgui.pop_style_color()
        imgui.end_group()
        imgui.end_combo()
    return chosen


def slider(
    name: str, value: float, span: Sequence[float], shown: str = "", logarithmic: bool = False
) -> float | None:
    """A bar filled as far as the value. Returns a new value in frames when the user moves it."""
    scale, unscale = (math.log, math.exp) if logarithmic else (float, float)
    low, high = map(scale, span)
    # ImGui is given only a share of the bar, since its float32 could not hold every value.
    share = min(max((scale(value) - low) / (high - low), 0.0), 1.0) if high > low else 1.0
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.calc_item_width()
    canvas, bottom = imgui.get_window_draw_list(), y + imgui.get_frame_height()
    end = x + 3 + (width - 6) * share
    rounded = imgui.DrawFlags.ROUND_CORNERS_LEFT
    if shown:  # The bar and its handle run along the bottom, clear of the digits.
        corner = x + 2, bottom - 3
        canvas.add_rect_filled(corner, (end + 1, bottom), packed_colour(_HANDLE), 5, rounded)
        canvas.add_circle_filled((end, bottom - 0.5), 3, packed_colour(_KNOB))
    else:
        canvas.add_rect_filled((x, y), (end + 1, bottom), packed_colour(_FILLED), 5, rounded)
        canvas.add_rect_filled((end - 1, y + 1), (end + 1, bottom - 1), packed_colour(_HANDLE), 1)
    flags = imgui.SliderFlags.NO_INPUT | imgui.SliderFlags.NO_ROUND_TO_FORMAT
    moved, share = imgui.slider_float(f"##{name}", share, 0, 1, shown.replace("%", "%%"), flags)
    return unscale(low + share * (high - low)) if moved else None


def _chevron(x: float, y: float, down: bool) -> None:
    steps = ((-4, -2), (0, 2), (4, -2))
    points = [(x + a, y + b) if down else (x + b, y + a) for a, b in steps]
    imgui.get_window_draw_list().add_polyline(
        points, packed_colour(style.FAINT), imgui.DrawFlags.NONE, 1.5
    )
