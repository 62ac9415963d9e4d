"""Along the bottom: the timeline and the legend."""

from slimgui import imgui

from orndroids.render.colours import Rgb
from orndroids.viewer.panel.widgets import align_right, plain, slider, swatch
from orndroids.viewer.player import Player

MOST_ENTRIES = 12


def timeline(player: Player) -> None:
    """Play or pause, and a bar to scrub along."""
    if imgui.button("Play###Play" if player.paused else "Pause###Play", (60, 0)):
        player.toggle_pause()
    first, last = player.span
    now = player.frame.time
    imgui.same_line()
    clock = f"{now:.1f} of {last:.1f} s" if last < 1e5 else f"{now - first:.1f} s"
    imgui.set_next_item_width(-116)
    if (sought := slider("timeline", now, (first, last))) is not None:
        player.seek(sought)
    align_right(imgui.calc_text_size(clock)[0])
    imgui.text_disabled(clock)


def legend(entries: list[tuple[str, Rgb]]) -> None:
    """What the colours mean."""
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 1)
    shown = entries if len(entries) <= MOST_ENTRIES else entries[: MOST_ENTRIES - 1]
    for name, colour in shown:
        swatch(colour)
        imgui.text(plain(name, 20))
    if hidden := len(entries) - len(shown):
        imgui.text_disabled(f"and {hidden} more")
    imgui.pop_style_var()
