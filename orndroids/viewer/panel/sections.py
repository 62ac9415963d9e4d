"""The main card: the scene and its counts, and everything else folded away."""

import re
from typing import TYPE_CHECKING

from slimgui import imgui

from orndroids.scene import RULES, preset_names
from orndroids.scene.reading import scene_text
from orndroids.viewer import style
from orndroids.viewer.cameras import MODES, Cameras
from orndroids.viewer.flight import Flight
from orndroids.viewer.panel import plots, sliders
from orndroids.viewer.panel.widgets import (
    align_right,
    button_width,
    choice,
    explain,
    faded,
    figure,
    fold,
    label,
    plain,
    slider,
)
from orndroids.viewer.player import FASTEST, SLOWEST, Player

if TYPE_CHECKING:
    from orndroids.viewer.loop import Viewer
    from orndroids.viewer.panel import Panel

SHORT_LABEL = 52.0
MOST_ORNS, MOST_TRIBES = 100_000, 50  # on the sliders; larger counts can be typed
_WHOLE = re.compile(r"\s*(\d{1,18}|\d{1,3}(,\d{3}){1,5})\s*")  # 1000, or 1,000
CAMERA_NAMES = dict(
    zip(MODES, ("Whole flock", "Follow a tribe", "Chase an Orn", "Orn's eyes", "Tour"), strict=True)
)


def main_card(viewer: "Viewer", panel: "Panel") -> None:
    """Fill the card."""
    player = viewer.player
    flight = player if isinstance(player, Flight) else None
    imgui.align_text_to_frame_padding()
    imgui.push_font(panel.heading, 21)
    imgui.text("Orndroids")
    imgui.pop_font()
    align_right(44)
    if imgui.button("Keys", (44, 0)):
        viewer.help_shown = not viewer.help_shown
    if flight:
        _scene(flight)
    else:
        imgui.text_disabled(plain(player.name, 32))
    if flight and _section("Rules", panel):
        for name in RULES:
            sliders.rule(name, getattr(flight.sim.scene, name), flight.edit, panel.unfolded)
    if flight and _section("World", panel):
        sliders.table("world", flight.sim.scene.world, flight.edit)
        sliders.table("motion", flight.sim.scene.motion, flight.edit)
    if _section("Look", panel):
        _camera(viewer.cameras, panel)
        sliders.table("look", player.frame.stage.look, player.edit)
    if _section("Measures", panel):
        plots.measures(player)
    if _section("Time", panel):
        _time(player, viewer.clock.rate)


def _section(name: str, panel: "Panel") -> bool:
    is_open = name in panel.unfolded
    imgui.push_font(panel.heading if is_open else None, 0)
    imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 5 if is_open else 1)
    is_open = fold(name, panel.unfolded, style.ACCENT if is_open else style.INK)
    imgui.pop_style_var()
    imgui.pop_font()
    return is_open


def _scene(flight: Flight) -> None:
    scene = flight.sim.scene
    listed = max(1, len(scene.tribes))
    label("Scene", "Start one of the bundled scenes.", SHORT_LABEL)
    if preset := choice("preset", flight.name, preset_names(), _summary):
        flight.open_preset(preset)
    label("Orns", "numB: how many Orns. Those already flying stay.", SHORT_LABEL)
    if (orns := _count("numB", scene.numB, (listed, MOST_ORNS))) is not None:
        too_few = isinstance(orns, int) and 0 < orns < scene.numTribes
        flight.edit({"numB": orns} | ({"numTribes": orns} if too_few else {}))
    label("Tribes", "numTribes: how many tribes the Orns are dealt to.", SHORT_LABEL)
    span = listed, max(listed, min(MOST_TRIBES, scene.numB))
    if (tribes := _count("numTribes", scene.numTribes, span)) is not None:
        flight.edit({"numTribes": tribes})

    size = button_width(3)
    for part, opacity in ((imgui.Col.BUTTON, 0.92), (imgui.Col.BUTTON_HOVERED, 1.0)):
        imgui.push_style_color(part, faded(style.ACCENT, opacity))
    imgui.push_style_color(imgui.Col.BUTTON_ACTIVE, style.INK)
    imgui.push_style_color(imgui.Col.TEXT, faded(style.CARD))
    if imgui.button("Scatter", size):
        flight.scatter()
    imgui.pop_style_color(4)
    imgui.same_line()
    if imgui.button("Play###Pause" if flight.paused else "Pause###Pause", size):
        flight.toggle_pause()
    imgui.same_line()
    if imgui.button("Save", size):
        flight.save()
    explain(f"Write these settings to {flight.file.destination}, keeping its comments.")


def _summary(preset: str) -> str:
    return scene_text(preset).partition("\n")[0].removeprefix("# ")


def _count(key: str, count: int, span: tuple[int, int]) -> int | str | None:
    """A slider and a box to type in. What is typed is left for the scene to judge."""
    imgui.set_next_item_width(-68)
    slid = slider(key, count, span, logarithmic=True)
    imgui.same_line()
    imgui.set_next_item_width(-1)
    _, typed = imgui.input_text(f"##{key} typed", str(count), imgui.InputTextFlags.AUTO_SELECT_ALL)
    if imgui.is_item_deactivated_after_edit():
        return int(typed.replace(",", "")) if _WHOLE.fullmatch(typed) else typed
    rounded = count if slid is None else round(float(f"{slid:.2g}"))
    return None if rounded == count else rounded


def _camera(cameras: Cameras, panel: "Panel") -> None:
    label("Camera", "Keys 1 to 5. Choose one again for the next tribe.")
    names = list(CAMERA_NAMES.values())
    if chosen := choice("camera", CAMERA_NAMES[cameras.mode], names):
        cameras.choose(MODES[names.index(chosen)])
    label("Outlines", "Outline each tribe and give its size.")
    panel.outlines = imgui.checkbox("##outlines", panel.outlines)[1]


def _time(player: Player, frame_rate: float) -> None:
    size = button_width(2)
    if imgui.button("Rewind", size):
        player.skip(-1.0)
    explain("Go back a second. The timeline goes further.")
    imgui.same_line()
    if imgui.button("Step", size):
        player.step()
    label("Speed", "Simulated seconds in each real one.", SHORT_LABEL)
    shown = f"×{player.speed:.2g}"
    if speed := slider("speed", player.speed, (SLOWEST, FASTEST), shown, logarithmic=True):
        player.speed = 1.0 if abs(speed - 1) < 0.08 else speed
    figure("Tick", f"{player.frame.tick}")
    if isinstance(player, Flight):
        figure("Tick time", f"{1000 * player.tick_seconds:.2f} ms")
    figure("Frame time", f"{1000 / frame_rate:.1f} ms")
