"""The panel's main card."""

import re
from functools import partial
from pathlib import Path

from slimgui import imgui

from orndroids.core.look import CameraMode
from orndroids.playback.commands import Send
from orndroids.playback.player import FASTEST, SLOWEST, PlayerState
from orndroids.render.camera_rig import MODES
from orndroids.scene import RULES, Scene, preset_names
from orndroids.scene.reading import scene_text
from orndroids.ui import style
from orndroids.ui.panel import plots, sliders
from orndroids.ui.panel.widgets import (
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

SHORT_LABEL = 52.0
MOST_ORNS, MOST_TRIBES = 100_000, 50  # on the sliders; larger counts can be typed
_WHOLE = re.compile(r"\s*(\d{1,18}|\d{1,3}(,\d{3}){1,5})\s*")  # 1000, or 1,000
CAMERA_NAMES = dict(
    zip(MODES, ("Whole flock", "Follow a tribe", "Chase an Orn", "Orn's eyes", "Tour"), strict=True)
)


class MainCard:
    """The scene and its counts, and everything else folded away."""

    def __init__(self, send: Send, heading: imgui.Font) -> None:
        self._send, self._heading = send, heading
        self.unfolded: set[str] = set()  # The headings that are open.

    def fill(self, state: PlayerState, camera: CameraMode, outlines: bool, rate: float) -> None:
        """Lay out the card's rows."""
        scene, send, edit = state.scene, self._send, partial(self._send, "edit")
        imgui.align_text_to_frame_padding()
        imgui.push_font(self._heading, 21)
        imgui.text("Orndroids")
        imgui.pop_font()
        align_right(44)
        if imgui.button("Keys", (44, 0)):
            send("toggle_help")
        if scene:
            _scene(state, scene, send)
        else:
            imgui.text_disabled(plain(state.name, 32))
        if scene and self._section("Rules"):
            for name in RULES:
                sliders.rule(name, getattr(scene, name), edit, self.unfolded)
        if scene and self._section("World"):
            sliders.table("world", scene.world, edit)
            sliders.table("motion", scene.motion, edit)
        if self._section("Look"):
            _camera(camera, outlines, send)
            sliders.table("look", state.frame.stage.look, edit)
        if self._section("Measures"):
            plots.measures(state)
        if self._section("Time"):
            _time(state, rate, send)

    def _section(self, name: str) -> bool:
        is_open = name in self.unfolded
        imgui.push_font(self._heading if is_open else None, 0)
        imgui.push_style_var_y(imgui.StyleVar.ITEM_SPACING, 5 if is_open else 1)
        is_open = fold(name, self.unfolded, style.ACCENT if is_open else style.INK)
        imgui.pop_style_var()
        imgui.pop_font()
        return is_open


def _scene(state: PlayerState, scene: Scene, send: Send) -> None:
    listed = max(1, len(scene.tribes))
    label("Scene", "Start your own scene, or one of the bundled ones.", SHORT_LABEL)
    scenes = {path.name: path for path in state.files} | {name: name for name in preset_names()}
    if chosen := choice("preset", state.name, list(scenes), lambda name: _summary(scenes[name])):
        send("open", scenes[chosen])
    label("Orns", "numB: how many Orns. Those already flying stay.", SHORT_LABEL)
    if (orns := _count("numB", scene.numB, (listed, MOST_ORNS))) is not None:
        too_few = isinstance(orns, int) and 0 < orns < scene.numTribes
        send("edit", {"numB": orns} | ({"numTribes": orns} if too_few else {}))
    label("Tribes", "numTribes: how many tribes the Orns are dealt to.", SHORT_LABEL)
    span = listed, max(listed, min(MOST_TRIBES, scene.numB))
    if (tribes := _count("numTribes", scene.numTribes, span)) is not None:
        send("edit", {"numTribes": tribes})

    size = button_width(3)
    for part, opacity in ((imgui.Col.BUTTON, 0.92), (imgui.Col.BUTTON_HOVERED, 1.0)):
        imgui.push_style_color(part, faded(style.ACCENT, opacity))
    imgui.push_style_color(imgui.Col.BUTTON_ACTIVE, style.INK)
    imgui.push_style_color(imgui.Col.TEXT, faded(style.CARD))
    if imgui.button("Scatter", size):
        send("scatter")
    imgui.pop_style_color(4)
    imgui.same_line()
    if imgui.button("Play###Pause" if state.paused else "Pause###Pause", size):
        send("toggle_pause")
    imgui.same_line()
    if imgui.button("Save", size):
        send("save")
    explain(f"Write your changes and the camera to {state.save_path or 'a new file'}.")


def _summary(source: str | Path) -> str:
    if isinstance(source, Path):
        return f"Your own file, {source}."
    return scene_text(source).partition("\n")[0].removeprefix("# ")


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


def _camera(mode: CameraMode, outlines: bool, send: Send) -> None:
    label("Camera", "Keys 1 to 5. Choose one again for the next tribe.")
    names = list(CAMERA_NAMES.values())
    if chosen := choice("camera", CAMERA_NAMES[mode], names):
        send("camera", MODES[names.index(chosen)])
    label("Outlines", "Outline each tribe and give its size.")
    if imgui.checkbox("##outlines", outlines)[0]:
        send("toggle_outlines")


def _time(state: PlayerState, frame_rate: float, send: Send) -> None:
    size = button_width(2)
    if imgui.button("Rewind", size):
        send("skip", -1.0)
    explain("Go back a second. The timeline goes further.")
    imgui.same_line()
    if imgui.button("Step", size):
        send("step")
    label("Speed", "Simulated seconds in each real one.", SHORT_LABEL)
    shown = f"×{state.speed:.2g}"
    if speed := slider("speed", state.speed, (SLOWEST, FASTEST), shown, logarithmic=True):
        send("set_speed", 1.0 if abs(speed - 1) < 0.08 else speed)
    figure("Tick", f"{state.frame.tick}")
    if state.scene:
        figure("Tick time", f"{1000 * state.tick_seconds:.2f} ms")
    figure("Frame time", f"{1000 / frame_rate:.1f} ms")
