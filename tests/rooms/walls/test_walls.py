"""The four wall formats, against corners worked out by hand."""

import json
import re
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orndroids.base.errors import InputError
from orndroids.base.files import decode
from orndroids.rooms.cube.screens import arranged
from orndroids.rooms.cube.unfolding import unfold
from orndroids.rooms.walls import MAX_BYTES, load_layout, parse_layout
from orndroids.rooms.walls.layout import MAX_WALLS, DomeShape, Output
from orndroids.rooms.walls.native import describe
from orndroids.rooms.walls.projector import Projector, mesh_nodes

HERE = Path(__file__).parent
FILES = {
    "toml": HERE.parents[1] / "formats" / "walls-v1.toml",
    "paraview": HERE / "walls" / "corner.pvx",
    "sgct": HERE / "walls" / "corner.json",
    "syzygy": HERE / "walls" / "corner.txt",
}
FILES["domes"] = FILES["toml"].with_stem("walls-v2")
TEXTS = {kind: path.read_text() for kind, path in FILES.items()}

h, H = 4.93 * 0.3048, 9.86 * 0.3048
THE_CUBE = {
    "front": [(-h, 0, -h), (h, 0, -h), (-h, H, -h)],
    "right": [(h, 0, -h), (h, 0, h), (h, H, -h)],
    "left": [(-h, 0, h), (-h, 0, -h), (-h, H, h)],
    "rear": [(h, 0, h), (-h, 0, h), (h, H, h)],
    "top": [(h, H, -h), (h, H, h), (-h, H, -h)],
    "bottom": [(-h, 0, h), (h, 0, h), (-h, 0, -h)],
}


def assert_corners(layout, expected, unit=1.0):
    found = [(wall.lower_left, wall.lower_right, wall.upper_left) for wall in layout.walls]
    np.testing.assert_allclose(found, unit * np.array(expected, float), atol=1e-6)


def planar(**projection):
    viewport = {"projection": {"type": "PlanarProjection", **projection}}
    return json.dumps({"nodes": [{"windows": [{"viewports": [viewport]}]}]})


def test_describe_prints_the_cube_in_metres_with_no_display(command):
    described = json.loads(command("cube", "--describe", "--json").stdout)
    assert list(described) == ["walls", "eye_separation"]
    assert described["eye_separation"] == pytest.approx(0.06096)
    assert [wall.pop("name") for wall in described["walls"]] == list(THE_CUBE)
    for wall, corners in zip(described["walls"], THE_CUBE.values(), strict=True):
        assert list(wall) == ["lower_left", "lower_right", "upper_left"]
        np.testing.assert_allclose(list(wall.values()), corners)


def test_describe_keeps_names_as_text(command, tmp_path):
    path = tmp_path / "mur écran.TOML"
    path.write_text(TEXTS["toml"].replace('"side"', r'"[bold]\u001b[2J"'))
    table = command("cube", "--walls", path, "--describe").stdout
    assert "[bold]" in table
    assert "\x1b" not in table


@pytest.mark.parametrize(("room", "count"), [("cube", 6), ("CAVE", 4), ("desk", 3), ("dome", 1)])
def test_built_in_rooms_face_their_head(room, count):
    layout = load_layout(room)
    assert len(layout.walls) == len(layout.outputs) == count
    assert min(wall.distance(layout.head) for wall in layout.walls) > 0.5


def test_version_1_of_our_format():
    layout = load_layout(FILES["toml"])
    front, side = [(-1, 0, -1), (1, 0, -1), (-1, 2.5, -1)], [(1, 0, -1), (1, 0, 1), (1, 2.5, -1)]
    assert_corners(layout, [front, side, [(-1, 0, 1), (1, 0, 1), (-1, 0, -1)]])
    assert (layout.head, layout.eye_separation) == ((0, 1.6, 0.5), 0.062)
    assert [(w.output, w.eye) for w in layout.walls] == [(0, "both"), (0, "both"), (1, "left")]
    assert layout.walls[1].viewport == (0.5, 0, 0.5, 1)
    assert layout.outputs[0] == Output((800, 500), (10, 20), stereo="side-by-side", swap_eyes=True)
    assert (layout.outputs[1].fullscreen, layout.outputs[1].monitor) == (True, 1)


def test_version_2_of_our_format():
    layout = load_layout(FILES["domes"])
    left, dome = layout.walls
    assert left.projector == Projector(soft_edges=(0, 0, 0.2, 0), gamma=2.4)
    assert dome.dome == DomeShape((0, 1, 0), 2.5, 90, 200, (0, 0, 0, 0.25))
    assert (dome.projector.gamma, dome.projector.gamma_corrected) == (2, True)
    assert mesh_nodes(dome.projector.mesh)[0, 1].tolist() == [2, -1, 1, 0, 0.5]
    assert layout.head == (0, 1, 0)
    again = parse_layout(json.dumps(describe(layout)))
    assert [(w.name, w.dome, w.upper_left) for w in again.walls] == [
        (w.name, w.dome, w.upper_left) for w in layout.walls
    ]


def test_paraview_keeps_repeated_names_and_skips_the_client():
    layout = load_layout(FILES["paraview"])
    front, left = (
        [(-1, -1, -2), (1, -1, -2), (-1, 0.5, -2)],
        [(-1, -1, 0), (-1, -1, -2), (-1, 0.5, 0)],
    )
    assert_corners(layout, [front, left])
    assert [(w.name, w.eye) for w in layout.walls] == [
        ("wall.invalid", e) for e in ("both", "right")
    ]
    assert layout.outputs == (
        Output((640, 480), (0, 30)),
        Output((640, 480), (-640, 30), border=True),
    )
    assert (layout.head, layout.eye_separation) == ((0, 0, 0), 0.07)


def test_sgct_has_a_wall_per_viewport():
    layout = load_layout(FILES["sgct"])
    front, right = [(-2, -1, -2), (2, -1, -2), (-2, 2, -2)], [(2, -2, -2), (2, -2, 2), (2, 2, -2)]
    assert_corners(layout, [front, right])
    assert layout.outputs == (Output((800, 400), (40, 50), stereo="top-bottom", swap_eyes=True),)
    assert layout.walls[1].viewport == (0.5, 0, 0.5, 1)
    assert (layout.head, layout.eye_separation) == ((0, 0.5, 0.25), 0.061)


SQUARE = {"hfov": 90, "vfov": 90}


@pytest.mark.parametrize(
    ("projection", "corners"),
    [
        ({}, [(-10, -10, -10), (10, -10, -10), (-10, 10, -10)]),
        (
            {"fov": {"Left": 45, "right": 0, "down": 0, "up": 45}, "distance": 2},
            [(-2, 0, -2), (0, 0, -2), (-2, 2, -2)],
        ),
        ({"distance": 1, "orientation": {"pitch": 90}}, [(-1, 1, -1), (1, 1, -1), (-1, 1, 1)]),
        ({"distance": 1, "orientation": {"roll": 90}}, [(-1, 1, -1), (-1, -1, -1), (1, 1, -1)]),
        (
            {"distance": 1, "orientation": {"yaw": 90, "pitch": 90}},
            [(1, 1, -1), (1, 1, 1), (-1, 1, -1)],
        ),
        (
            {"distance": 1, "orientation": {"x": 0, "y": 1, "z": 0, "w": 1}, "offset": [0, 1, 0]},
            [(-1, 0, 1), (-1, 0, -1), (-1, 2, 1)],
        ),
    ],
)
def test_sgct_planar_projections(projection, corners):
    assert_corners(parse_layout(planar(**{"fov": SQUARE} | projection)), [corners])


def test_syzygy_turns_tiles_and_skips_the_visor():
    layout = load_layout(FILES["syzygy"])
    ceiling = [(2.5, 10, -5), (2.5, 10, 5), (-2.5, 10, -5)]
    assert_corners(layout, [ceiling, [(0, 0, -5), (5, 0, -5), (0, 2.5, -5)]], unit=0.3048)
    assert [wall.name for wall in layout.walls] == ["ceiling", "tile_window"]
    assert layout.outputs[1] == Output((600, 300), (20, 40), border=True, stereo="quad-buffer")
    assert (layout.head, layout.eye_separation) == ((0, 1.524, 0.3048), 0.0762)


def test_sgct_skips_a_control_window_and_reads_a_texture_mapped_plane():
    document = json.loads(planar(fov=SQUARE, type="TextureMappedProjection"))
    document["nodes"][0]["windows"].insert(0, {"draw3D": False, "viewports": [{}]})
    layout = parse_layout(json.dumps(document))
    assert_corners(layout, [[(-10, -10, -10), (10, -10, -10), (-10, 10, -10)]])
    assert len(layout.outputs) == 1


@pytest.mark.parametrize(
    "text", ["config\n{\n wall { top_left [ 0 1 0 ] }\n}", "<Display/>", '{"a": 1}', "numB = 5"]
)
def test_another_format_is_called_unknown(text):
    with pytest.raises(InputError, match=r"Unknown format.*Syzygy.*ParaView.*SGCT"):
        parse_layout(text)


def test_real_files(samples):
    folder = samples / "walls"
    cube = load_layout(folder / "syzygy_cube.txt")
    assert_corners(cube, list(THE_CUBE.values()))
    assert {output.stereo for output in cube.outputs} == {"quad-buffer"}

    tiles = load_layout(folder / "paraview_kitware_wall_old.pvx")
    assert [wall.name for wall in tiles.walls] == [f"Amber{n}" for n in range(1, 7)]
    assert tiles.walls[0].distance(tiles.head) > 0.5

    mistyped = folder / "paraview_left_right_floor.pvx"
    with pytest.raises(InputError, match=r'wall "Floor": LowerRight .*"0/05"'):
        load_layout(mistyped)
    assert len(parse_layout(mistyped.read_text().replace("0/05", "0.05")).walls) == 3

    television = load_layout(folder / "sgct_3DTV.json")
    assert_corners(television, [[(-1.7156, -0.965, 0), (1.7156, -0.965, 0), (-1.7156, 0.965, 0)]])
    assert (television.head, television.outputs[0].stereo) == ((0, 0, 4), "side-by-side")


@pytest.mark.parametrize("kind", FILES)
def test_files_as_people_save_them(kind, tmp_path, monkeypatch):
    shutil.copy(FILES["domes"].with_suffix(".data"), tmp_path)
    monkeypatch.delattr(socket, "getaddrinfo")  # The files name hosts, which are only text.
    monkeypatch.delattr(socket, "socket")
    text, clean, path = TEXTS[kind], load_layout(FILES[kind]), tmp_path / "MY WALLS.Dat"
    assert describe(parse_layout(json.dumps(describe(clean)))) == describe(clean)
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be"):
        path.write_bytes(("\n" + text).replace("\n", " \r\n").replace("  ", "\t").encode(encoding))
        assert load_layout(path) == clean
    monkeypatch.chdir(tmp_path)  # Text has no folder of its own, and a mesh must be found.
    shutil.copy(FILES["domes"].with_suffix(".data"), "WALLS-V2.DATA")
    assert parse_layout(f"```text\n{text}```\n".replace(" ", "\xa0")).outputs == clean.outputs
    shouted = parse_layout(text.upper().replace("TRUE", "true").replace("FALSE", "false"))
    assert shouted.outputs == clean.outputs
    np.testing.assert_equal([w.corners for w in shouted.walls], [w.corners for w in clean.walls])


def test_a_stereo_mode_that_we_lack_is_named_unless_another_is_chosen():
    layout = parse_layout(TEXTS["sgct"].replace("top_bottom_inverted", "checkerboard"))
    with pytest.raises(InputError, match=r'wall "front viewport 1.*"checkerboard"'):
        arranged(layout, None, fullscreen=False)
    assert arranged(layout, "anaglyph", fullscreen=False).outputs[0].stereo == "anaglyph"
    assert arranged(layout, "off", fullscreen=False).outputs[0].stereo is None


def test_json_may_have_comments_and_trailing_commas():
    edited = TEXTS["sgct"].replace('"version": 1,', '"a": "//,]", /* old */ // "new"')
    assert parse_layout(edited.replace("}]\n}", "},],\n}")) == load_layout(FILES["sgct"])


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("toml", "upper_left = [100, 250, -100]", "", 'wall "side": upper_left: this is missing'),
        ("toml", "[100, 250, -100]", "[100, 250, -50]", 'wall "side": it is skewed.* 78.7°'),
        ("toml", "[100, 250, -100]", "[100, 0, -100]", 'wall "side": it is collapsed'),
        ("toml", "[100, 250, -100]", "[100, 0, 300]", 'wall "side": .* on one line'),
        ("toml", "[100, 250, -100]", "[100, nan, -100]", 'wall "side": upper_left, number 2'),
        ("toml", "[100, 250, -100]", "[100, 2,5, -100]", 'wall "side": upper_left: .*3'),
        ("toml", "monitor", "moniter", 'wall "floor": moniter: .*Did you mean "monitor"'),
        ("toml", "version = 1", "version = 3\nnovelty = 1", "version 3 wall file"),
        ("toml", '"cm"', "“cm”", "line 2: .*straight quotes"),
        ("toml", "6.2", "620", "eyes are 6.2 m apart"),
        ("toml", "800x500", "99999x500", 'wall "front": window must be 1 to 16384'),
        ("toml", "[0.5, 0, 0.5, 1]", "[400, 0, 400, 500]", 'wall "side": its viewport'),
        ("domes", "radius = 250", "", 'dome "ceiling": radius: this is missing'),
        ("domes", "radius = 250", "radius = 3", 'dome "ceiling": its radius is 0.03 m'),
        ("domes", "tilt = 90", "tilt = 100", 'dome "ceiling": its tilt must be from -90'),
        ("domes", "aperture = 200", "aperture = 3.14", "its aperture must be from 10"),
        ("domes", "top = 0.25", "top = 0.99", "its crop must"),
        ("domes", "right = 0.2", "right = 20", 'wall "left": soft_edges.right: must be less'),
        ("domes", "right = 0.2", "right = 0.6, left = 0.6", "soft_edges: two opposite sides"),
        ("domes", "gamma = 2.4", "gamma = 0.45", "gamma: must be greater"),
        ("paraview", 'LowerRight="1 -1 -2"', "", 'wall "wall.invalid": LowerRight is missing'),
        ("paraview", '"1 -1 -2"', '"1,5 -1 -2"', 'LowerRight holds "1,5"'),
        ("paraview", "640x480+0+30", "large", 'wall "wall.invalid": Geometry is "large"'),
        ("paraview", "</Process>\n</pvx>", "</pvx>", "line 11: mismatched tag"),
        ("paraview", "<pvx>", '<!DOCTYPE p [<!ENTITY a "b">]><pvx>', "entities, which are never"),
        ("sgct", "PlanarProjection", "CubemapProjection", 'front viewport 2": .*"CubemapProj'),
        ("sgct", '"upperLeft"', '"upper"', 'wall "front viewport 1": upperleft is missing'),
        ("sgct", '"hfov": 90', '"hfov": 180', 'wall "front viewport 2": fov reaches 90°'),
        ("sgct", '"yaw": 90,', '"yaw": 90, "Yaw": 0,', '"Yaw" is given twice'),
        ("sgct", '"version": 1,', '"version": 1', "line 3: Expecting ','"),
        ("syzygy", '<dim width="10" height="5" />', "", 'wall "ceiling": <dim> is missing'),
        ("syzygy", 'x="-1" y="0"', 'x="0" y="1"', 'wall "ceiling": its <normal> and <up>'),
    ],
)
def test_faults_are_named(kind, old, new, message, tmp_path):
    assert old in TEXTS[kind]
    shutil.copy(FILES["domes"].with_suffix(".data"), tmp_path)
    path = tmp_path / "room"
    path.write_text(TEXTS[kind].replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=f"room: .*{message}"):
        load_layout(path)


def test_limits_and_unknown_rooms(tmp_path):
    wall = {"lower_left": [0, 0, 0], "lower_right": [1, 0, 0], "upper_left": [0, 1, 0]}
    with pytest.raises(InputError, match=f"the limit is {MAX_WALLS}"):
        parse_layout(json.dumps({"walls": [wall] * (MAX_WALLS + 1)}))
    (tmp_path / "big.json").write_bytes(b" " * (MAX_BYTES + 1))
    with pytest.raises(InputError, match="larger than the limit"):
        load_layout(tmp_path / "big.json")
    with pytest.raises(InputError, match='Did you mean "desk"'):
        load_layout("dsk")


@pytest.mark.parametrize(
    "start",
    ['{"a":', "a=[", "<a>", "<!--", "<comment>", "<!DOCTYPE", '{"\\"', "{/*", "{,   ", "a."],
)
def test_endless_openings_are_refused(start):
    with pytest.raises(InputError):
        parse_layout(start * 50_000)


SPLICES = st.sampled_from(
    [
        *("", "0", "-0", "1e-320", "1e308", "9" * 5000, "nan", "-inf", "null", "true", "[]", "{}"),
        *('""', '"x"', "[1, 2]", "&#0;", "&a;", "\\ud800", "\0", "<szg_screen/>", "\n[[walls]]\n"),
    ]
)


@st.composite
def damaged_files(draw):
    pieces = re.findall(r"-?[\d.]+|\w+|\s+|.", draw(st.sampled_from(sorted(TEXTS.values()))))
    numbers = [at for at, piece in enumerate(pieces) if piece[-1].isdigit()]
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(numbers) | st.integers(0, len(pieces) - 1))
        pieces[at] = draw(SPLICES | st.text(max_size=3))
    return "".join(pieces).encode()


@settings(max_examples=600)
@given(damaged_files() | damaged_files().map(lambda data: data[: len(data) // 2]) | st.binary())
def test_any_bytes_give_a_room_or_our_error(data):
    try:
        layout = parse_layout(decode(data))
    except InputError:
        return
    json.dumps(describe(layout), allow_nan=False, ensure_ascii=False).encode()
    assert np.isfinite([leaf.box for leaf in unfold(layout)]).all()
