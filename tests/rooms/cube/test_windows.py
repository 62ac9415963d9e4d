"""`orndroids cube` in real windows, with real keys, clicks and datagrams."""

import re
import sys
import time

import numpy as np
import pytest

from orndroids import load_scene
from orndroids.cli import run
from tests.rooms.cube.devices import opentrack, send
from tests.viewer.driver import ProbedViewer
from tests.viewer.window.desktop import difference

SMALL = ("--size", "800x500+0+0", "--paused", "--numB", "60")
UNFOLDED, OUTSIDE = np.s_[:430, :470], np.s_[:430, 490:]
TWO_WALLS_AND_ONE = """
head = [0, 0, 0]
[[walls]]
name = "left half"
lower_left = [-2, -1, -2]
lower_right = [0, -1, -2]
upper_left = [-2, 1, -2]
window = "400x200+30+40"
viewport = [0, 0, 0.5, 1]
[[walls]]
name = "right half"
lower_left = [0, -1, -2]
lower_right = [2, -1, -2]
upper_left = [0, 1, -2]
window = "400x200+30+40"
viewport = [0.5, 0, 0.5, 1]
[[walls]]
name = "whole"
lower_left = [-2, -1, -2]
lower_right = [2, -1, -2]
upper_left = [-2, 1, -2]
window = "400x200+500+300"
"""
# The real command without the mouse's wand, whose coming and going would pass for any change.
NO_WAND = """
from orndroids.cli import main
from orndroids.rooms.cube import display as desk_hands
desk_hands.MOUSE_SECONDS = 0
main()
"""


def flying(desktop, *arguments, **options):
    app = desktop.launch("cube", *arguments, **options)
    app.wait_for_title("fps")
    return app


def orange(pixels):
    """The middle of the origin's sphere, as x and y from the top left, or None."""
    red, green, blue = np.moveaxis(pixels.astype(int), 2, 0)
    found = np.argwhere((red > 150) & (green > 0.3 * red) & (green < 0.65 * red) & (blue < 60))
    return found.mean(axis=0)[::-1] + 0.5 if len(found) else None


@pytest.fixture
def room(tmp_path):
    """The origin's sphere, behind two half walls in one window and a whole one in another."""
    (tmp_path / "walls.toml").write_text(TWO_WALLS_AND_ONE)
    scene = "--set", "room.start=[0, 0, 30]", "--set", "room.orn_length=0.2", "--numB", "5"
    return *scene, "--walls", tmp_path / "walls.toml", "--view", "windows", "--paused"


def test_the_laptop_view_answers_keys_and_the_mouse(desktop):
    app = desktop.start([sys.executable, "-c", NO_WAND, "cube", *SMALL]).attach("fps")
    app.key("Tab")
    app.click(790, 490, button=3)  # which ends the hint
    home = app.wait_for_picture(
        lambda seen: seen[OUTSIDE].std() > 9 and seen[:60].max() < 30 and seen[450:].max() < 30
    )

    def changes(act, *panes):
        act()
        seen = app.wait_for_picture(
            lambda seen: all(difference(seen[p], home[p]) > 0.002 for p in panes)
        )
        app.key("1")
        return seen

    def is_still():
        before = app.pixels()
        time.sleep(0.4)
        return difference(app.pixels(), before) == 0

    def hold(key):
        with app.holding(key):
            app.wait_for_change(home)
        app.wait_for(is_still, "the flight to stop")  # A key's last frame could come after "1".

    for act in (
        *(lambda key=key: hold(key) for key in ("w", "e", "Shift_L+Right")),
        lambda: app.drag((200, 200), (260, 200)),
        lambda: app.click(200, 200, button=4),
        lambda: app.drag((600, 200), (640, 220), button=3),
    ):
        changes(act, UNFOLDED, OUTSIDE)
        app.wait_for_picture(lambda seen: difference(seen, home) == 0, "the way home")

    orbited = changes(lambda: app.drag((600, 200), (700, 220)), OUTSIDE)
    assert difference(orbited[UNFOLDED], home[UNFOLDED]) == 0, "a drag must not scatter"
    scattered = changes(lambda: app.click(200, 200), UNFOLDED)
    app.key("p")
    app.wait_for_change(scattered, 0.2)
    app.resize(30, 20)
    app.key("period")
    app.wait_for_title("paused at tick 1")
    app.quit()


def test_windows_open_where_their_file_says_and_follow_a_tracked_head(desktop, room):
    app = flying(desktop, *room, "--tracker", "opentrack", "--listen", "0", title="whole")
    assert app.box == (500, 300, 900, 500)
    whole = app.wait_for_picture(lambda seen: orange(seen) is not None)
    app.wait_for(lambda: difference(desktop.pixels((30, 40, 430, 240)), whole) < 0.001)

    port = int(re.search(r"waiting on port (\d+)", app.title)[1])
    send(address := ("127.0.0.1", port), b"junk", moved := opentrack(-90, 30))
    app.wait_for_title("opentrack lost, 1 junk dropped")
    # The sphere is 30 units away, at 0.2 m to an Orn, and the wall is 2 m away at 100 px/m.
    depth = 30 * 0.2 / load_scene("default").stage.tribes[0].length
    shift = 100 * np.array([0.9, -0.3]) * (1 - 2 / depth)
    there = pytest.approx(np.add((200, 100), shift), abs=1)
    app.wait_for(lambda: send(address, moved) or orange(app.pixels()) == there, "the shift")
    app.quit()


def test_stereo_on_the_walls_and_a_swap_of_eyes(desktop, room):
    app = flying(desktop, *room, "--stereo", "top-bottom", title="whole")

    def parallax(seen):
        left, right = orange(seen[:100]), orange(seen[100:])
        return 0 if left is None or right is None else right[0] - left[0]

    app.wait_for_picture(lambda seen: 3 < parallax(seen) < 6.5, "uncrossed parallax")
    app.key("x")
    app.wait_for_picture(lambda seen: -6.5 < parallax(seen) < -3, "crossed parallax")
    with app.holding("equal"):  # The world grows about the head, so only two eyes can tell.
        app.wait_for_picture(lambda seen: parallax(seen) < -5.5, "a more distant sphere")
    app.quit()


def test_a_trajectory_plays_in_the_room(desktop, tmp_path):
    rows = [f"{n},{t},{n % 5 + t},{n // 5},{n % 3}" for n in range(20) for t in range(4)]
    (tmp_path / "birds.csv").write_text("\n".join(["id,time,x,y,z", *rows]))
    app = flying(
        desktop,
        tmp_path / "birds.csv",
        "--size=400x250",
        "--paused",
        "--walls=desk",
        "--stereo=anaglyph",
    )
    assert "20 Orns" in app.title
    start = app.wait_for_picture()
    app.key("space")
    app.wait_for_change(start)
    app.quit()


def test_a_driver_without_quad_buffers_is_explained(desktop, process):
    flags = "--view", "windows", "--stereo", "quad-buffer"
    done = process("cube", *flags, status=1, env={"DISPLAY": desktop.display})
    assert "no quad-buffer stereo" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="others always have a display")
def test_with_no_display_it_says_so(command):
    assert "no display" in command("cube", status=1).stderr


@pytest.mark.parametrize(
    ("flag", "message"), [("--listen=4242", "add --tracker"), ("--size=0x9", "--size must be 1 to")]
)
def test_refusals(flag, message, capsys):
    assert run(["cube", flag]) == 2
    assert message in capsys.readouterr().err


def test_the_laptop_view_has_all_that_the_viewer_has(desktop, tmp_path):
    pytest.importorskip("slimgui")
    (path := tmp_path / "mine.toml").write_text("# Mine.\nnumB = 40\n")
    # Above the flock, or the lure would land on whichever Orn lay under the cursor.
    flags = "--paused", "--size=1100x600", "--set=room.start=[0, 6, 0]", "--set=room.orn_length=0.5"
    app = ProbedViewer(desktop, "cube", path.name, *flags, cwd=tmp_path)
    app.click(*app.spot("numB typed"))
    app.key("3", "0", "Return")
    start = app.until(lambda state: state.count == 30)

    orn = max(range(30), key=lambda row: start.on_screen[row][2])
    app.click(*start.on_screen[orn][:2], 3)
    assert {f"Orn {orn}", "neighbours"} <= set(app.settle().texts)

    def after_holding(key, x):
        app.move(x, 300)
        app.key("Left")
        assert app.settle().position == start.position
        with app.holding(key):
            app.settle()  # Steps that came in the same frame would go before the lure.
            app.key(*["period"] * 30)
            flown = app.until(lambda state: state.tick == 30)
        return np.mean(flown.position, axis=0)

    undisturbed = after_holding("Shift_L", 585)
    assert after_holding("l", 585)[0] > undisturbed[0] + 0.1, "the right wall lies along +x"
    assert after_holding("t", 463)[2] > undisturbed[2] + 0.1, "the front wall lies along -z"

    plain = app.still()
    app.key("h")
    assert difference(app.still(), plain) > 0.1
    app.key("h", "s", "v")
    app.until(lambda state: state.clip)
    app.key("e", "v", "x")
    app.wait_for_title("eyes swapped")
    app.key("ctrl+s")
    app.wait_for_output("Saved the settings to mine.toml")
    assert path.read_text().startswith("# Mine.\nnumB = 30\n")
    assert load_scene(path).room.yaw > 0
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".mp4", ".png", ".toml"]

    path.write_text("numB = 55\n")
    app.wait_for_title("55 Orns")
    app.press("preset")
    app.press("classic")
    app.press("preset")
    assert app.press("mine.toml").count == 55
    app.quit()
