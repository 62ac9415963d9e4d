"""SGCT's mirroring and interlacing, in the pixels of real windows."""

import json
import sys

import numpy as np

from tests.viewer.window.desktop import difference

WIDTH, HEIGHT = 240, 180
WINDOWS = {
    "plain": {},
    "across": {"mirrorx": True},
    "upward": {"mirrory": True},
    "left": {"eye": "left"},
    "right": {"eye": "right"},
    "rows": {"stereo": "vertical_interlaced"},
    "odd rows": {"stereo": "vertical_interlaced", "height": HEIGHT + 1},
    "odd left": {"eye": "left", "height": HEIGHT + 1},
    "inverted": {"stereo": "vertical_interlaced_inverted"},
    "split": {"stereo": "side_by_side"},
    "split across": {"stereo": "side_by_side", "mirrorx": True},
    "warped": {"mesh": "straight.data"},
    "warped across": {"mesh": "reversed.data", "mirrorx": True},
}
# Each throws the picture on the left half of its window. The second reverses it, as a mirror does.
MESHES = {
    "straight.data": "2\n2 2\n-1.3 -1 0 0 1\n0 -1 1 0 1\n-1.3 1 0 1 1\n0 1 1 1 1",
    "reversed.data": "2\n2 2\n-1.3 -1 1 0 1\n0 -1 0 0 1\n-1.3 1 1 1 1\n0 1 0 1 1",
}


def window(number, name, height=HEIGHT, eye="center", mesh="", **more):
    projection = {"type": "PlanarProjection", "fov": {"hfov": 90, "vfov": 74}, "distance": 1}
    place = [250 * (number % 5), 200 * (number // 5)]
    viewport = {"projection": projection, "eye": eye, "mesh": mesh}
    return {"name": name, "pos": place, "size": [WIDTH, height], "viewports": [viewport], **more}


def test_mirrors_and_rows_are_sgct_s(desktop, tmp_path):
    windows = [window(at, name, **keys) for at, (name, keys) in enumerate(WINDOWS.items())]
    (tmp_path / "room.json").write_text(json.dumps({"nodes": [{"windows": windows}]}))
    for name, text in MESHES.items():
        (tmp_path / name).write_text(text)
    flags = "--walls", "room.json", "--view", "windows", "--paused", "--kiosk"
    app = desktop.start([sys.executable, "-m", "orndroids", "cube", *flags], tmp_path)
    app.attach("paused at tick 0")
    seen = {name: app.attach(f": {name} - ").wait_for_picture() for name in WINDOWS}

    assert difference(seen["plain"], seen["plain"][:, ::-1]) > 0.01
    assert difference(seen["across"], seen["plain"][:, ::-1]) == 0
    assert difference(seen["upward"], seen["plain"][::-1]) == 0
    assert difference(seen["split across"], seen["split"][:, ::-1]) == 0
    assert difference(seen["warped across"], seen["warped"]) < 0.002  # The mirror comes first.

    assert difference(seen["left"], seen["right"]) > 0.005
    bottom_row, next_row = np.s_[::-2], np.s_[-2::-2]
    for name, rows, eye in [
        ("rows", bottom_row, "left"),
        ("rows", next_row, "right"),
        ("odd rows", bottom_row, "odd left"),
        ("inverted", bottom_row, "right"),
    ]:
        assert difference(seen[name][rows], seen[eye][rows]) == 0, name
