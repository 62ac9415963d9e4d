"""Remake the pictures of rooms in the docs: python -m tests.rooms.cube.screenshot [NAME …]"""

import re
import socket
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from orndroids import Simulation, load_scene
from orndroids.render import headless_context
from orndroids.rooms.headset.display import HeadsetDisplay
from orndroids.rooms.headset.link import Link
from orndroids.rooms.headset.profiles import control_names
from orndroids.rooms.person import Hand, yaw_pitch_roll
from orndroids.rooms.walls import load_layout
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.rooms.cube import devices
from tests.rooms.headset.stand_in import PUT_ON, StandIn, wearer
from tests.viewer.window.desktop import Desktop

DOCS = Path(__file__).parents[3] / "docs"


@contextmanager
def launched(*arguments, cwd=None, title="Orndroids"):
    with Desktop() as desktop:
        app = desktop.launch("cube", "--paused", "--seed", "2", *arguments, cwd=cwd, title=title)
        app.wait_for_title("paused at tick")
        yield app


def step(app, ticks):
    app.desktop.xdotool("key", "--repeat", ticks, "--delay", 4, "period")
    app.wait_for_title(f"paused at tick {ticks}")
    time.sleep(15)  # for the hint to go


def laptop(room):
    with launched("--walls", room) as app:
        step(app, 900)
        return app.pixels()


@contextmanager
def tracked(buttons, yaw):
    """The flags for a DTrack that sees a head, and a wand that points up by 22°."""
    with socket.socket(type=socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.1", 0))
        port, done = spare.getsockname()[1], threading.Event()
    turn = " ".join(f"{value:.4f}" for value in yaw_pitch_roll(yaw, 22).T.ravel())
    wand = devices.flystick(f"{buttons} 0.00 0.00", place="350 1250 50", turn=turn)
    head = f"6d 1 [0 1.000][0 1650 400 0 0 0][{devices.UNTURNED}]"
    packet = f"fr 1\r\n{head}\r\n6df2 1 1 {wand}\r\n".encode()

    def report():
        while not done.wait(0.05):
            devices.send(("127.0.0.1", port), packet)

    threading.Thread(target=report, daemon=True).start()
    yield "--tracker", "dtrack", "--listen", port, "--tracker-axes", "x,y,z"
    done.set()


def wand():
    view = "--walls", "cave", "--view", "outside", "--size", "960x640"
    scene = "--numB", "150", "--set", "look.theme=meadow", "--set", "look.origin=false"
    with tracked(buttons=1, yaw=-5) as flags, launched(*scene, *view, *flags) as app:
        app.key("Tab")
        app.click(480, 320, button=4)  # The wheel comes closer.
        step(app, 300)
        return app.pixels()


def kiosk():
    """Three walls side by side, as their projectors get them."""
    corners = [(-2, 2), (-2, -2), (2, -2), (2, 2)]
    walls = "".join(
        f"[[walls]]\nlower_left = [{x}, 0, {z}]\nupper_left = [{x}, 3, {z}]\n"
        f"lower_right = [{next_x}, 0, {next_z}]\nwindow = '480x360+{480 * at}+0'\n"
        for at, ((x, z), (next_x, next_z)) in enumerate(pairwise(corners))
    )
    with tempfile.TemporaryDirectory() as folder, tracked(buttons=0, yaw=30) as flags:
        Path(folder, "room.toml").write_text(f"head = [0, 1.65, 0]\n{walls}")
        Path(folder, "show.toml").write_text(
            "scenes = [{ scene = 'pigeons', start = 7, set.room.start = [0, -4, 9] }]"
        )
        view = "--walls", "room.toml", "--view", "windows", "--kiosk"
        with launched("show.toml", *view, *flags, cwd=folder, title="wall 1") as app:
            time.sleep(10)
            return app.desktop.pixels((0, 0, 1440, 360))


def pattern():
    """The guide's two overlapping projectors."""
    page = (DOCS / "guide/projectors.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wide.toml").write_text(re.search(r"(?s)# wide.toml\n.*?(?=```)", page)[0])
        view = "--walls", "wide.toml", "--view", "windows", "--kiosk"
        with launched(*view, "--test-pattern", cwd=folder, title="left") as app:
            time.sleep(10)
            return app.desktop.pixels((0, 0, 1000, 300))


def headset():
    """Both eyes, by way of the stand-in for a runtime."""
    session, eyes = StandIn(*PUT_ON), []
    hand = Hand(np.array([0.18, 1.5, -0.4]), yaw_pitch_roll(-8, 6), frozenset(["lure"]))
    controls = control_names("oculus/touch_controller", "right")
    session.wearer = replace(wearer(right=hand), controls=controls)
    captions = [{"prompt": True, "text": "Hold [lure] to call them"}]
    player = Player(LiveSource(Simulation(load_scene("aquarium", seed=2, captions=captions))))
    player.run_to(6)

    def show(both, paint):
        eyes.extend(np.asarray(paint(eye, (440, 440)).read()) for eye in both)

    session.show = show
    with headless_context() as ctx:
        window = SimpleNamespace(ctx=ctx, pixels=(120, 80), minimised=False, make_current=list)
        link = Link(session, None)
        display = HeadsetDisplay(window, load_layout("cube"), link)
        link.wait()
        display.follow(player.state, 0)
        display.draw(player.state, 0)
    return np.hstack(eyes)


PICTURES = {
    "cube-laptop": lambda: laptop("cube"),
    "dome-laptop": lambda: laptop("dome"),
    "wand": wand,
    "kiosk": kiosk,
    "test-pattern": pattern,
    "headset": headset,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        Image.fromarray(PICTURES[name]()).save(DOCS / f"images/{name}.webp", quality=84)
