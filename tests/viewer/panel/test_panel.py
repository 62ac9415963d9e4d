"""The panel, inspector, timeline and captures, driven in the real window."""

import signal
import tomllib

import numpy as np
import pytest
from PIL import Image

from orndroids.base.colours import srgb
from orndroids.render.themes import THEMES
from orndroids.scene import RULES, load_scene, preset_names
from tests.render.canvas import orange
from tests.viewer.window.desktop import difference

pytest.importorskip("slimgui")

SCENE = "# My own words.\nnumB = 24  # few\nnumTribes = 2\n"
BRAIN = """
numB = 3
numTribes = 1
brain = "mine"
[separation]
field_of_view = 200
[brains.mine]
start = "one"
states.one = { steering = ["flock"], transitions = [{ to = "two", after = 3 }] }
states.two = { steering = ["flock"], transitions = [{ to = "one", after = 6 }] }
"""


def test_the_panel_changes_and_saves_the_scene(open_viewer, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(SCENE)
    viewer = open_viewer("view", path, size="900x720")
    start = viewer.settle()
    assert {"preset", "numB", "numTribes", "Scatter"} <= start.controls.keys()
    assert max(bottom for _, top, _, bottom in start.controls.values() if top < 600) < 380
    assert [name for name in start.controls if name.endswith(".solo")] == [
        f"{rule}.solo" for rule in RULES[:3]
    ]

    viewer.click(*viewer.spot("numB typed"))
    viewer.key("4", "5", "Return")
    typed = viewer.until(lambda state: state.count == 45)
    assert typed.position[:24] == start.position
    viewer.click(*viewer.spot("numB typed"))
    viewer.key("9", "r", "Escape")
    assert viewer.settle().position == typed.position, "keys in a text box are only text"
    assert viewer.press("numTribes", 0.5).scene["numTribes"] == 7

    unfolded = viewer.press("Other rules")
    assert {f"{rule}.enabled" for rule in RULES} <= unfolded.controls.keys()
    assert not viewer.press("wander.enabled").scene["wander"]["enabled"]
    viewer.press("Cohesion")
    viewer.move(*viewer.spot("cohesion.weight"))
    viewer.until(lambda state: "In a scene file: cohesion.weight" in "".join(state.texts))
    viewer.drag(viewer.spot("cohesion.weight"), (600, 300))
    dragged = viewer.settle()
    assert dragged.scene["cohesion"]["weight"] > start.scene["cohesion"]["weight"]
    assert (dragged.position, dragged.eye) == (typed.position, unfolded.eye)

    viewer.press("Save")
    saved = tomllib.loads(text := path.read_text())
    assert text.startswith("# My own words.\nnumB = 45  # few\n")
    assert saved["cohesion"] == {"weight": dragged.scene["cohesion"]["weight"]}

    viewer.press("Other rules")
    viewer.press("Cohesion")
    viewer.press("Look")
    dark = viewer.pixels()[:, 300:].mean()
    viewer.press("look.theme")
    viewer.press("light")
    assert viewer.pixels()[:, 300:].mean() > dark + 80
    assert "tribe 7" in viewer.state.texts
    assert "tribe 7" not in viewer.press("look.legend").texts
    assert "tribe 7" in viewer.press("look.legend").texts
    viewer.press("look.colour_by")
    assert "tribe 7" not in viewer.press("speed").texts

    viewer.press("preset")
    viewer.click(700, 100)
    assert viewer.settle().position == typed.position, "a click that closes a list"
    viewer.press("preset")
    viewer.press("classic")
    viewer.wait_for_title("25 Orns, 3 tribes")
    viewer.quit()
    assert [file.name for file in tmp_path.iterdir()] == ["mine.toml"]


def test_rewind_plots_lures_and_captures(open_viewer, tmp_path):
    av = pytest.importorskip("av")
    viewer = open_viewer("classic")
    start, first = viewer.state, viewer.still()[:440, 280:780]
    viewer.key("Up", "Up", "space")
    viewer.until(lambda state: state.time > 2)
    viewer.key("space")
    end = viewer.settle()
    assert viewer.press("timeline", 0.5).time == pytest.approx(end.time / 2, abs=0.15)
    viewer.key(*["Right"] * int(end.time))
    assert viewer.settle().position == end.position
    viewer.drag(viewer.spot("timeline"), (5, 300))
    assert viewer.settle().position == start.position
    # A notice may lie over the picture until it fades.
    viewer.wait_for_picture(lambda seen: difference(seen[:440, 280:780], first) < 0.001)

    def across_after_holding(key, x):
        viewer.key(*["Left"] * 3)
        viewer.move(x, 280)
        with viewer.holding(key):
            viewer.key(*["period"] * 45)
            flown = viewer.until(lambda state: state.tick == 45)
        return np.mean(flown.position, axis=0)[0]  # in the world, since the camera follows

    # The flock is at 582, in the middle of what the panel leaves.
    undisturbed = across_after_holding("Shift_L", 450)
    assert across_after_holding("l", 800) > undisturbed + 0.15
    assert across_after_holding("t", 632) < undisturbed - 0.15

    texts = viewer.press("Measures").texts
    assert 0 < float(texts[texts.index("Polarization") + 1]) <= 1
    assert {"Purity", "Populations", "Regrouped in"} <= set(texts)
    viewer.press("Measures")
    assert {"Tick time", "Frame time"} <= set(viewer.press("Time").texts)
    assert viewer.press("Step").tick == 46

    viewer.key("Tab", "s", "F12")
    viewer.settle()
    shots = [np.asarray(Image.open(path)) for path in tmp_path.glob("*.png")]
    assert len(shots) == 2
    viewer.wait_for_picture(lambda seen: np.array_equal(shots[0][:400], seen[:400]))

    viewer.key("v")
    viewer.until(lambda state: state.clip)
    viewer.key("space")
    filmed = round(30 * viewer.until(lambda state: state.tick > 70).clip)
    viewer.resize(701, 433)
    viewer.until(lambda state: state.pixels[0] == 701)
    viewer.key("v")
    viewer.wait_for_output("seconds.")
    with av.open(str(next(tmp_path.glob("*.mp4")))) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) >= filmed
    compressed, flown = difference(frames[0], shots[0]), difference(frames[0], frames[filmed - 1])
    assert compressed < min(0.05, flown / 2)  # Compression blurs the colours at bodies' edges.
    viewer.quit()


def test_a_right_click_inspects_an_orn(open_viewer, tmp_path):
    (tmp_path / "orndroids.toml").write_text(BRAIN)
    viewer = open_viewer("--set", "look.capture_overlays=true", size="1000x640")
    plain, start = viewer.still(), viewer.state
    x, y, _ = start.on_screen[2]
    viewer.click(x, y, 3)
    state = viewer.settle()
    assert (state.watched, state.position) == (2, start.position)
    assert {"Orn 2", "neighbours", "field of view", "200°"} <= set(state.texts)
    about = np.s_[round(y) - 40 : round(y) + 40, round(x) - 40 : round(x) + 40]
    assert difference(viewer.pixels()[about], plain[about]) > 0.02
    viewer.key("s")
    viewer.wait_for_output("Saved")
    shot = np.asarray(Image.open(next(tmp_path.glob("*.png"))))
    assert difference(shot[:500], viewer.pixels()[:500]) < 0.002, "it keeps the marks and cards"

    def lit_node():
        amber = np.abs(viewer.pixels()[:, 740:].astype(int) - (255, 199, 71)).max(axis=2) < 4
        return np.flatnonzero(amber.sum(axis=1) > 30).mean()

    def shown(state):
        return state.texts[state.texts.index("State") + 1]

    before, was = lit_node(), shown(state)
    viewer.key("Up", "Up", "Up", "space")
    viewer.until(lambda state: shown(state) != was and "Last fired" in state.texts)
    viewer.key("space")
    now = viewer.settle()
    assert (abs(lit_node() - before) > 20) == (shown(now) != was)

    assert viewer.press("Close").watched is None
    plain = viewer.pixels()[:500]
    viewer.key("o")
    assert difference(viewer.still()[:500], plain) > 0.001
    viewer.key("3")
    viewer.until(lambda state: np.linalg.norm(np.subtract(state.eye, state.position[0])) < 12)
    viewer.quit()


def test_replay_has_a_timeline(open_viewer, tmp_path):
    rows = [f"{t},{n},{0.01 * t},{0.02 * n},0" for t in range(11) for n in range(2 + (t > 5))]
    (tmp_path / "tracks.csv").write_text("\n".join(["time,id,x,y,z", *rows]))
    viewer = open_viewer("replay", "tracks.csv", "--set", "look.theme=light")
    start, first = viewer.state, viewer.still()
    assert (start.span, start.count) == ([0, 10], 2)
    assert first[:, 300:].mean() > 180
    later = viewer.press("timeline", 0.8)
    assert later.time == pytest.approx(8, abs=0.25)
    assert later.position[0][0] - start.position[0][0] == pytest.approx(0.01 * later.time, abs=1e-6)
    viewer.wait_for_title("3 Orns")
    viewer.click(*later.on_screen[1][:2], 3)
    assert "Position" in viewer.settle().texts
    viewer.click(500, 60)
    viewer.key("Left", "period")
    assert viewer.settle().time == int(later.time)
    viewer.key("Right", "Right", "Right", "space")
    viewer.until(lambda state: state.time < 5, "the replay to come round")
    viewer.key("Escape")
    viewer.until(lambda state: state.watched is None, "the inspector to close")
    viewer.quit()


def test_every_tribes_colour_can_be_read_on_a_card():
    from orndroids.viewer.panel.widgets import legible
    from orndroids.viewer.window.style import CARD

    def luminance(colour):
        return np.array(colour[:3]) ** 2.2 @ (0.2126, 0.7152, 0.0722) + 0.05

    colours = [srgb(colour) for theme in THEMES.values() for colour in theme.tribes]
    # The contrast that WCAG asks of text.
    assert min(luminance(legible(colour)) for colour in colours) / luminance(CARD) > 4.5


def test_no_two_rules_share_an_arrows_colour():
    from orndroids.viewer.panel.inspector import PALETTE

    assert len(set(PALETTE)) > len(RULES)


def test_a_small_window_keeps_its_timeline_and_takes_a_count_with_a_comma(open_viewer):
    blank = "--set", "look.theme=light", "--set", "look.ground=false"  # Tab slides the picture.
    viewer = open_viewer("classic", *blank, size="600x400")
    viewer.press("Other rules")
    left, top, _, bottom = viewer.state.controls["Play"]
    assert left < viewer.state.controls["Save"][2], "the timeline runs under the main card"
    # Between the two cards lies a strip of the picture, which hiding them does not change.
    strip = np.s_[round(top) - 20 : round(top) - 13, 20:130]  # left of the hint
    shown = viewer.still()
    viewer.key("Tab")
    hidden = viewer.still()
    assert difference(shown[strip], hidden[strip]) == 0
    assert difference(shown[round(top) : round(bottom)], hidden[round(top) : round(bottom)]) > 0.1

    viewer.key("Tab")
    viewer.click(*viewer.spot("numB typed"))
    viewer.key("1", "comma", "2", "0", "0", "Return")
    viewer.until(lambda state: state.count == 1200)
    viewer.quit()


def test_at_a_low_frame_rate_keys_after_typing_act_in_the_same_frame(open_viewer):
    viewer = open_viewer("classic")
    box = viewer.spot("numB typed")
    viewer.process.send_signal(signal.SIGSTOP)  # So that all of these arrive in one frame.
    viewer.click(*box)
    viewer.key("1", "2", "0", "Return", "period", "period", "Up")
    viewer.process.send_signal(signal.SIGCONT)
    state = viewer.settle()
    assert (state.count, state.tick, state.speed) == (120, 2, 2)
    viewer.key("super+c", "ctrl+s", "Escape")
    viewer.finish()
    assert "Saved the settings" in viewer.output, "a save just before quitting"


def test_a_scenes_own_measures_are_plotted_with_nothing_opened(open_viewer, tmp_path):
    path = tmp_path / "mine.toml"
    measures = 'measures = { two = "count(is_two)", twice = "2 * count(true)", none = "1 / 0" }'
    path.write_text(
        measures + BRAIN.replace("states.two = {", 'states.two = { colour = "#00ff00",')
    )
    viewer = open_viewer("view", path, size="900x600")
    viewer.settle()
    viewer.key("space")
    texts = viewer.until(lambda state: state.time > 1).texts
    assert [texts[texts.index(name) + 1] for name in ("twice", "none")] == ["6", "–"]
    red, green, blue = np.moveaxis(viewer.pixels()[50:185, -254:-20].astype(int), 2, 0)
    assert (green > 60 + np.maximum(red, blue)).any(), "the state's line, in its colour"


def test_states_that_the_scenes_measures_show_are_not_listed_again(open_viewer, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('measures = { one = "count(is_one)", two = "count(is_two)" }' + BRAIN)
    viewer = open_viewer("view", path)
    state = viewer.settle()
    assert state.texts.count("two") == 1 and "States" not in state.controls
    viewer.click(*state.on_screen[0][:2], 3)  # The inspector takes the measures' place.
    assert "States" in viewer.settle().controls


def test_the_flock_is_framed_beside_the_panel_but_centred_in_a_screenshot(open_viewer, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'numB = 50\nworld = { plane = "xz", edges = "wrap", start = "uniform", size = 60 }\n'
    )
    viewer = open_viewer("view", path)
    state = viewer.settle()
    across = np.array(state.on_screen)[:, 0]
    assert state.controls["Save"][2] < across.min() < 400 and 760 < across.max() < 900

    viewer.key("s")
    viewer.wait_for_output("Saved")
    shot = np.asarray(Image.open(next(tmp_path.glob("*.png"))), int)
    _, columns = np.nonzero(orange(shot))
    assert np.median(columns) == pytest.approx(450, abs=4), "the sphere, at the world's middle"
    assert viewer.settle().on_screen == state.on_screen


def test_the_scene_menu_shows_every_preset_at_once_in_groups(open_viewer):
    viewer = open_viewer("classic")
    state = viewer.press("preset")
    assert {"For everyone", "For students", "For animators"} <= set(state.texts)
    boxes = np.array([state.controls[name] for name in preset_names()])
    assert (boxes[:, :2] >= 0).all() and (boxes[:, 2:] <= (900, 560)).all()
    viewer.press("vicsek")
    viewer.until(lambda state: state.count == load_scene("vicsek").numB)
