"""Along the bottom: the timeline and the legend."""

from slimgui import imgui

from orndroids.render.colours import Rgb
from orndroids.viewer.panel.widgets import plain, swatch
from orndroids.viewer.player import Player

MOST_ENTRIES = 12


def timeline(player: Player) -> None:
    """Play or pause, and a bar to scrub along."""
    if imgui.button("Play###Play" if player.paused else "Pause###Play", (60, 0)):
        player.toggle_pause()
    first, last = player.span
    now = player.frame.time
    imgui.same_line()
    imgui.set_next_item_width(-104)
    # As a share of the span, since float32 cannot hold a tracker's clock.
    share = (now - first) / (last - first) if last > first else 1.0
    flags = imgui.SliderFlags.NO_INPUT | imgui.SliderFlags.NO_ROUND_TO_FORMAT
    moved, share = imgui.slider_float("##timeline", share, 0, 1, "", flags)
    if moved:
        player.seek(first + share * (last - first))
    imgui.same_line()
    imgui.text_disabled(f"{now - first:.1f} / {last - first:.1f} s")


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
