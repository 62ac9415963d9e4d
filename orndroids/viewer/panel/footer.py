"""Along the bottom: the timeline and the legend."""

from slimgui import imgui

from orndroids.base.text import shorten
from orndroids.render.orns.colours import Rgb
from orndroids.viewer.panel import words
from orndroids.viewer.panel.widgets import align_right, slider, swatch
from orndroids.viewer.player.player import PlayerState
from orndroids.viewer.player.source import Send

MOST_ENTRIES = 12


def timeline(state: PlayerState, send: Send) -> None:
    """Play or pause, and a bar to scrub along."""
    if imgui.button("Play###Play" if state.paused else "Pause###Play", (60, 0)):
        send("toggle_pause")
    first, last = state.span
    now = state.frame.time
    imgui.same_line()
    clock = f"{now:.1f} of {last:.1f} s" if last < 1e5 else f"{now - first:.1f} s"
    imgui.set_next_item_width(-116)
    if (sought := slider("timeline", now, (first, last))) is not None:
        send("seek", sought)
    align_right(imgui.calc_text_size(clock)[0])
    imgui.text_disabled(clock)


def legend_height(entries: list[tuple[str, Rgb]], title: str) -> float:
    """The points that its card takes."""
    rows = min(len(entries), MOST_ENTRIES) + bool(title)
    return rows * (imgui.get_text_line_height() + 1) + 2 * imgui.get_style().window_padding[1]


def legend(entries: list[tuple[str, Rgb]], title: str) -> None:
    """What the colours mean."""
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 1)
    if title:
        words.write(shorten(title, 24))
    shown = entries if len(entries) <= MOST_ENTRIES else entries[: MOST_ENTRIES - 1]
    for name, colour in shown:
        swatch(colour)
        words.write(shorten(name, 20))
    if hidden := len(entries) - len(shown):
        imgui.text_disabled(f"and {hidden} more")
    imgui.pop_style_var()
