"""The real command against Monado's simulated headset. `make headset` runs these."""

import sys

import numpy as np
import pytest

from tests.render.canvas import middle, orange, span
from tests.rooms.headset.monado import MISSING, Monado
from tests.viewer.driver import ProbedViewer

pytestmark = pytest.mark.skipif(
    bool(MISSING), reason=f"no OpenXR runtime: needs {', '.join(MISSING)}. Run: make headset"
)

# A unit is 0.1 m, so the sphere is 0.104 m in radius, 0.5 m ahead and 0.1 m above the eyes.
PLACED = "world.size=40", "look.scale=0.1", "room.orn_length=0.012", "room.start=[0, -1, 5]"
FOCAL = 160 / np.tan(np.radians(85 / 2))  # Pixels: each lens is 320 wide, and takes in 85°.
TALLER = (360 / 0.07) / (320 / 0.065)  # Its screen's pixels are not square.
EYES_APART = 0.063


@pytest.fixture
def monado(desktop):
    return Monado(desktop)


def wear(monado, *arguments, window="480x360+700+0"):
    """Khronos's validation layer checks each call, and prints what is wrong."""
    env = monado.env | {"XR_ENABLE_API_LAYERS": "XR_APILAYER_LUNARG_core_validation"}
    settings = [word for each in PLACED for word in ("--set", each)]
    command = "cube", "--headset", "--numTribes", "1", "--size", window, *settings, *arguments
    app = ProbedViewer(monado.desktop, *command, cwd=None, env=env)
    app.wait_for_title("headset on")
    app.wait_for(lambda: all(orange(lens).any() for lens in monado.lenses()), "the sphere")
    return app


def lure_green(pixels):
    red, green, blue = np.moveaxis(pixels, -1, 0)
    return (green > 150) & (red < 0.5 * green) & (blue < 0.7 * green)


def facing(state):
    x, y, z = np.subtract(state.target, state.eye)
    assert y == pytest.approx(0, abs=1e-9)
    return np.degrees(np.arctan2(x, -z))


def leave(app):
    """Quit, and return the lines that it printed, but for the validation layer's greetings."""
    app.desktop.xdotool("windowfocus", app.window)
    app.quit()
    return [line for line in app.output.splitlines() if "[VALID_DEBUG|" not in line]


def test_each_eye_sees_the_world_from_its_own_place_in_the_windows_colours(monado):
    monado.start()
    app = wear(monado, "--numB", "1", "--paused")
    app.key("Tab")
    mirror = app.still().astype(int)
    left, right = monado.lenses()
    # An off-axis sphere's outline is centred further out, by d² / (d² − r²).
    per_metre = FOCAL * 0.5 / (0.5**2 - 0.104**2)
    for lens, side in (left, 1), (right, -1):
        expected = 160 + side * per_metre * EYES_APART / 2, 180 - TALLER * per_metre * 0.1
        np.testing.assert_allclose(middle(orange(lens)), expected, atol=2)
    # The mirror is the left lens, 1.5 times as large. A wrong gamma would be off by 40 or more.
    zoom = 1.5 / np.array([1, TALLER])
    np.testing.assert_allclose(span(orange(mirror)), zoom * span(orange(left)), atol=4)
    for x, y in (170, 140), (60, 100), (60, 230):  # the sphere, the sky and the ground
        column, row = np.rint(zoom * (x, y - 180) + (0, 180)).astype(int)
        np.testing.assert_allclose(left[y, x], mirror[row, column], atol=4)

    with monado.pressing("head up"):
        app.wait_for(lambda: not orange(monado.lenses()[0][:150]).any(), "the sphere to sink")
    assert facing(app.settle()) == 0
    assert leave(app) == []


def test_a_prompt_reaches_both_eyes_at_the_wall_s_depth_and_stays_in_the_room(monado, tmp_path):
    # The prompt is shown only if the runtime has said which controller has the button.
    (scene := tmp_path / "signed.toml").write_text(
        "look.theme = 'light'\ncaptions = [{ prompt = true, text = '[scatter] scatters' }]"
    )
    monado.start()
    app = wear(monado, scene, "--set", "room.start=[0, 1, 5]", "--numB", "1", "--paused")

    def cards():
        return [lens[40:240, 40:280].max(axis=2) < 60 for lens in monado.lenses()]

    app.wait_for(lambda: all(card.sum() > 500 for card in cards()), "the sign")
    app.settle()
    left, right = (middle(card) for card in cards())
    assert left[0] - right[0] == pytest.approx(FOCAL * EYES_APART / 1.524, abs=1)
    assert left[1] == pytest.approx(right[1], abs=0.5)
    for lens, card in zip(monado.lenses(), cards(), strict=True):
        rows, columns = np.nonzero(card)
        inside = lens[40:, 40:][
            rows.min() + 3 : rows.max() - 2, columns.min() + 3 : columns.max() - 2
        ]
        assert 0.03 < (inside.min(axis=2) > 110).mean() < 0.4, "no letters"
    with monado.pressing("head up"):
        app.wait_for(lambda: not cards()[0][: round(left[1]) + 10].any(), "the sign to sink")
    assert leave(app) == []


def test_the_controllers_lure_scatter_turn_and_fly(monado):
    monado.start()
    app = wear(monado, "--numB", "12", "--paused")
    assert not lure_green(monado.lenses()[1]).any()
    with monado.pressing("trigger"):
        app.wait_for(lambda: lure_green(monado.lenses()[1]).sum() > 20, "the lure")
    before = app.settle()
    with monado.pressing("menu"):
        app.until(lambda state: state.position != before.position, "a scatter")
    for turns in 1, 2:
        with monado.pressing("stick right"):
            app.until(lambda state, least=30 * turns - 29: facing(state) > least, "a turn")
            assert facing(app.settle()) == pytest.approx(30 * turns)
        app.settle()
    with monado.pressing("stick forward"):
        flown = app.until(lambda state: state.eye[0] > 2, "flight")
    x, _, z = np.subtract(flown.eye, before.eye)
    assert np.degrees(np.arctan2(x, -z)) == pytest.approx(60, abs=2)
    assert leave(app) == []


def test_the_flock_flies_on_while_the_headset_is_away(monado):
    monado.start()
    app = wear(monado, "--numB", "12")

    def flies_on(status):
        app.wait_for_title(status)
        tick = app.state.tick
        app.until(lambda state: state.tick > tick + 10, "more ticks")
        app.wait_for_picture(lambda seen: orange(seen.astype(int)).any(), "the mirror")

    other = wear(monado, "--numB", "1", window="160x120+1200+0")  # It takes the headset over.
    flies_on("headset off")
    other.end()
    flies_on("headset on")
    monado.service.process.kill()
    flies_on("headset lost")
    monado.start()
    flies_on("headset on")
    app.wait_for(lambda: all(orange(lens).any() for lens in monado.lenses()), "the sphere")
    said = "\n".join(leave(app))
    assert said.count("The headset was lost") == 1
    assert "VALID_ERROR" not in said


def test_a_runtime_that_is_not_running_gets_one_line(monado):
    command = sys.executable, "-m", "orndroids", "cube", "--headset"
    app = monado.desktop.start(command, env=monado.env)
    app.finish(1)
    assert app.output.startswith("orndroids: no OpenXR runtime is running. Start ")
    assert app.output.count("\n") == 1
