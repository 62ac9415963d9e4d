"""A window that is left to visitors and to OSC."""

import re
import socket

import numpy as np

from orndroids.viewer.window.bindings import BINDINGS, bindings_for
from tests.rooms.datagrams import message

EVERY_COMMAND = {"send_event", *(each.command for rows in BINDINGS.values() for each in rows)}


def test_a_kiosk_has_the_click_the_gamepad_and_the_scenes_keys():
    bound = bindings_for(EVERY_COMMAND, {"c": "clap"}, kiosk=True)
    keys = {name: each.command for name, (each, _) in bound.items() if not name.startswith("pad ")}
    assert keys == {"click": "scatter", "ctrl+q": "quit", "c": "send_event"}
    assert "pad left y-" in bound and "pad start" not in bound


def test_a_kiosk_shows_only_the_scene_and_obeys_a_click_osc_and_one_way_out(open_viewer, tmp_path):
    viewer = open_viewer("classic", "--kiosk", "--osc", "0", size="600x360")
    before = viewer.still()
    viewer.key("Escape", "ctrl+c", "Tab", "h", "space", "s", "r", "3", "ctrl+s", "F11")
    viewer.drag((300, 200), (400, 100))
    viewer.click(300, 200, 4)
    port = int(re.search(r"OSC on 127\.0\.0\.1:(\d+)", viewer.output)[1])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as tablet:
        tablet.sendto(message("set", "numB", -1), ("127.0.0.1", port))  # It would give a notice.
        viewer.wait_for_title(f"OSC on port {port}, 1 dropped")
        assert np.array_equal(viewer.still(), before)
        assert not viewer.state.controls and not any(tmp_path.iterdir())
        viewer.click(300, 200)
        viewer.wait_for_change(before)
        tablet.sendto(message("set", "numB", 12.0), ("127.0.0.1", port))
        viewer.wait_for_title("12 Orns")
    viewer.key("ctrl+q")
    viewer.finish()


def test_osc_takes_a_room_home(open_viewer):
    viewer = open_viewer("cube", "classic", "--osc", "0", size="400x240")
    home = viewer.settle().eye
    viewer.key("z")
    viewer.until(lambda state: state.eye != home)
    port = int(re.search(r"OSC on 127\.0\.0\.1:(\d+)", viewer.output)[1])
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as tablet:
        tablet.sendto(message("home", 1.0), ("127.0.0.1", port))
    viewer.until(lambda state: np.allclose(state.eye, home))
    viewer.quit()
