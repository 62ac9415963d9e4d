"""Rooms that are wrong, `check` on wall files, and SGCT's hidden windows."""

import json

import pytest

from orndroids.base.errors import InputError
from orndroids.base.files import PRESETS
from orndroids.rooms.walls import is_room, load_layout, parse_layout
from orndroids.rooms.walls.native import describe
from tests.rooms.walls.test_walls import FILES, SQUARE, planar

WALL = {"name": "front", "lower_left": [-2, 0, -2], "lower_right": [2, 0, -2]}
WALL["upper_left"] = [-2, 3, -2]


def turned_round(wall):
    corners = zip(wall["upper_left"], wall["lower_right"], wall["lower_left"], strict=True)
    return wall | {
        "lower_left": wall["lower_right"],
        "lower_right": wall["lower_left"],
        "upper_left": [up + right - left for up, right, left in corners],
    }


@pytest.mark.parametrize("room", ["cube", "cave", "desk"])
def test_each_wall_that_faces_away_is_named(room, caplog):
    layout = load_layout(room)
    walls = describe(layout)["walls"]
    parse_layout(json.dumps({"walls": walls}))
    assert not caplog.text
    for wrong in walls:
        file = {"walls": [turned_round(wall) if wall is wrong else wall for wall in walls]}
        message = f'wall "{wrong["name"]}" faces away'
        with pytest.raises(InputError, match=message):
            parse_layout(json.dumps(file | {"head": layout.head}))
        caplog.clear()
        parse_layout(json.dumps(file))  # With no head, it is only a guess.
        assert [text[: len(message)] for text in caplog.messages] == [message]


@pytest.mark.parametrize(
    ("wall", "stereo", "is_stretched"),
    [
        ({"window": "400x300"}, "off", False),
        ({"window": "410x300"}, "off", False),
        ({"window": "640x200"}, "off", True),
        ({"window": "300x400"}, "off", True),
        ({"window": "800x300"}, "off", True),
        ({"window": "800x300", "viewport": [0, 0, 0.5, 1]}, "off", False),
        ({"window": "800x300"}, "side-by-side", False),
        ({"window": "400x300"}, "side-by-side", False),
        ({"window": "400x600"}, "top-bottom", False),
        ({"window": "800x300"}, "top-bottom", True),
    ],
)
def test_a_window_of_another_shape_is_named(wall, stereo, is_stretched, caplog):
    parse_layout(json.dumps({"walls": [WALL | wall], "stereo": stereo}))
    assert ('wall "front" is 4 by 3 m' in caplog.text) == is_stretched


def test_check_takes_every_format_and_the_built_in_rooms(command):
    for room in [*FILES.values(), "cave"]:
        described = json.loads(command("check", room, "--json").stdout)
        assert described == json.loads(json.dumps(describe(load_layout(room))))
    assert not any(is_room(str(path)) for path in PRESETS.glob("*.toml"))


def test_check_refuses_a_missing_mesh(command, tmp_path):
    (room := tmp_path / "room.toml").write_text("[[domes]]\nradius = 3\nmesh = 'typo.data'")
    assert '"typo.data": there is no file' in command("check", room, status=2).stderr


def sgct(*windows, **more):
    window = json.loads(planar(fov=SQUARE))["nodes"][0]["windows"][0]
    nodes = [{"windows": [window | each for each in windows]}]
    return parse_layout(json.dumps({"nodes": nodes} | more))


def test_a_hidden_window_is_seen_only_where_it_is_copied(caplog):
    hidden = {"name": "a", "hidden": True}
    assert [wall.name for wall in sgct(hidden, {"name": "b", "hidden": False}).walls] == ["b"]
    copy = {"name": "c", "draw3d": False, "blitwindowid": 0, "viewports": [{}]}
    assert [(wall.name, wall.lower_left) for wall in sgct(hidden, copy).walls] == [
        ("c", (-10, -10, -10))
    ]
    assert not caplog.text
    with pytest.raises(InputError, match="none of its windows shows"):
        sgct(hidden)


def test_whatever_else_sgct_has_is_named_once(caplog):
    sgct({"res": [9, 9]}, {"res": [9, 9], "msaa": 4}, scene={"scale": 2}, users=[{}, {}])
    (warning,) = caplog.messages
    assert [warning.count(name) for name in ("res", "msaa", "scene", "any user")] == [1] * 4
