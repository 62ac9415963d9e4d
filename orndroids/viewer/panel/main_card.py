"""The panel's main card."""

import re
from collections.abc import Collection
from functools import partial

from slimgui import imgui

from orndroids.base.files import presets_by_audience
from orndroids.base.look import COLOURINGS, GLOW, CameraMode
from orndroids.base.text import shorten
from orndroids.render.camera.rig import MODES
from orndroids.scene import RULES, Scene
from orndroids.scene.saving import THREE_RULES
from orndroids.viewer.panel import plots, sliders, widgets, words
from orndroids.viewer.panel.plots import has_state_rows, state_rows
from orndroids.viewer.panel.widgets import (
    align_right,
    button_size,
    choice,
    label,
    slider,
    tooltip,
    value_row,
)
from orndroids.viewer.player.player import FASTEST, SLOWEST, PlayerState
from orndroids.viewer.player.source import Send

SHORT_LABEL = 52.0
MOST_ORNS, MOST_TRIBES = 100_000, 50  # on the sliders; larger counts can be typed
_WHOLE_NUMBER = re.compile(r"\s*(\d{1,18}|\d{1,3}(,\d{3}){1,5})\s*")  # 1000, or 1,000
_CAMERAS = "Whole flock", "Follow a tribe", "Chase an Orn", "Orn's eyes", "Tour", "Timeline"
_GROUPS = presets_by_audience()
_SUMMARIES = {name: line for group in _GROUPS.values() for name, line in group.items()}
_HEADINGS = {next(iter(group)): f"For {audience}" for audience, group in _GROUPS.items() if group}
_CAMERA_NAMES = dict(zip(MODES, _CAMERAS, strict=True))


class MainCard:
    """The scene, its counts and the three rules, with everything else folded away."""

    def __init__(self, send: Send, heading: imgui.Font) -> None:
        self._send, self._heading = send, heading
        self.unfolded: set[str] = {"States"}  # The headings that are open.

    def fill(
        self,
        state: PlayerState,
        camera: CameraMode,
        outlines: bool,
        rate: float,
        brief: bool,
        plotted: Collection[str],
    ) -> None:
        """Lay out the card's rows. A `brief` card ends at its buttons.

        `plotted` names the scene's measures that another card shows.
        """
        scene, send = state.scene, self._send
        imgui.align_text_to_frame_padding()
        imgui.push_font(self._heading, 21)
        imgui.text("Orndroids")
        imgui.pop_font()
        align_right(44)
        if imgui.button("Keys", (44, 0)):
            send("toggle_help")
        if scene:
            _scene_rows(state, scene, send)
        else:
            words.write(shorten(state.name, 32), faint=True)
        if brief:
            return
        if scene:
            for name in THREE_RULES:
                sliders.rule(name, state, send, self.unfolded)
        section = partial(widgets.section, unfolded=self.unfolded, heading=self._heading)
        if scene and section("Other rules"):
            for name in RULES:
                if name not in THREE_RULES:
                    sliders.rule(name, state, send, self.unfolded)
        if scene and section("World"):
            sliders.table("world", scene.world, send)
            sliders.table("motion", scene.motion, send)
            sliders.row(scene, "growth", send)
        if section("Look"):
            _camera_rows(camera, outlines, send)
            sliders.table("look", state.frame.stage.look, send, colour_by=_colourings(state))
        if section("Measures"):
            plots.measure_rows(state)
        if section("Time"):
            _time_rows(state, rate, send)
        if has_state_rows(state, plotted) and section("States"):
            state_rows(state, plotted)


def _colourings(state: PlayerState) -> list[str]:
    """What Orns can be coloured by: the usual four, variables, and traits that vary."""
    names = [name for name, values in state.frame.extra.items() if values.ndim == 1]
    names = [name for name in names if name != GLOW]
    if state.scene:
        names = [*state.scene.variables, *(name for name in names if "." in name)]
    return list(dict.fromkeys([*COLOURINGS, *names, state.frame.stage.look.colour_by]))


def _scene_rows(state: PlayerState, scene: Scene, send: Send) -> None:
    listed = max(1, len(scene.tribes))
    label("Scene", "Start your own scene, or one of the bundled ones.", SHORT_LABEL)
    files = {path.name: path for path in state.files if path.name not in _SUMMARIES}
    summaries = {name: f"Your own file, {path}." for name, path in files.items()} | _SUMMARIES
    if chosen := choice("preset", state.name, list(summaries), summaries.__getitem__, _HEADINGS):
        send("open", files.get(chosen, chosen))
    label("Orns", "numB: how many Orns. Those already flying stay.", SHORT_LABEL)
    if (orns := _count_row("numB", scene.numB, (listed, MOST_ORNS))) is not None:
        changes = {"numB": orns}
        if isinstance(orns, int) and listed <= orns < scene.numTribes:
            changes["numTribes"] = orns
        send("edit", changes)
    label("Tribes", "numTribes: how many tribes the Orns are dealt to.", SHORT_LABEL)
    span = listed, max(listed, min(MOST_TRIBES, scene.numB))
    if (tribes := _count_row("numTribes", scene.numTribes, span)) is not None:
        send("edit", {"numTribes": tribes})

    size = button_size(4)
    _, padding = imgui.get_style().frame_padding
    imgui.push_style_var(imgui.StyleVar.FRAME_PADDING, (0, padding))  # The words only just fit.
    if widgets.button("Scatter", size, lit=True):
        send("scatter")
    imgui.same_line()
    if imgui.button("Restart", size):
        send("restart")
    tooltip("Begin again at time 0, with the settings as they are now. Ctrl-R.")
    imgui.same_line()
    if imgui.button("Play###Pause" if state.paused else "Pause###Pause", size):
        send("toggle_pause")
    imgui.same_line()
    if imgui.button("Save", size):
        send("save")
    tooltip(f"Write your changes and the camera to {state.save_path or 'a new file'}.")
    imgui.pop_style_var()


def _count_row(key: str, count: int, span: tuple[int, int]) -> int | str | None:
    """A slider and a box to type in. Returns a new count, or text for the scene to refuse."""
    imgui.set_next_item_width(-68)
    slid = slider(key, max(count, 1), span, logarithmic=True)  # A scene may start empty.
    imgui.same_line()
    imgui.set_next_item_width(-1)
    _, typed = imgui.input_text(f"##{key} typed", str(count), imgui.InputTextFlags.AUTO_SELECT_ALL)
    if imgui.is_item_deactivated_after_edit():
        return int(typed.replace(",", "")) if _WHOLE_NUMBER.fullmatch(typed) else typed
    if slid is None:
        return None
    rounded = round(float(f"{slid:.2g}"))  # to two significant figures
    return None if rounded == count else rounded


def _camera_rows(mode: CameraMode, outlines: bool, send: Send) -> None:
    label("Camera", "Keys 1 to 6. Choose one again for the next tribe.")
    names = list(_CAMERA_NAMES.values())
    if chosen := choice("camera", _CAMERA_NAMES[mode], names):
        send("camera", MODES[names.index(chosen)])
    label("Outlines", "Outline each tribe and give its size.")
    if imgui.checkbox("##outlines", outlines)[0]:
        send("toggle_outlines")


def _time_rows(state: PlayerState, frame_rate: float, send: Send) -> None:
    size = button_size(2)
    if imgui.button("Rewind", size):
        send("skip", -1.0)
    tooltip("Go back a second. The timeline goes further.")
    imgui.same_line()
    if imgui.button("Step", size):
        send("step")
    label("Speed", "Simulated seconds in each real one.", SHORT_LABEL)
    shown = f"×{state.speed:.2g}"
    if speed := slider("speed", state.speed, (SLOWEST, FASTEST), shown, logarithmic=True):
        send("set_speed", 1.0 if abs(speed - 1) < 0.08 else speed)
    value_row("Tick", f"{state.frame.tick}")
    if state.scene:
        value_row("Tick time", f"{1000 * state.tick_seconds:.2f} ms")
    value_row("Frame time", f"{1000 / frame_rate:.1f} ms")
