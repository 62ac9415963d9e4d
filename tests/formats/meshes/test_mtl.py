"""An OBJ's materials, as exporters write them."""

import numpy as np
import pytest

from orndroids.formats.meshes.folder import Folder
from orndroids.formats.meshes.loading import load_model
from orndroids.formats.meshes.obj import read_obj
from tests.formats.meshes.makers import BLUE, GREEN, RED, WHITE, painted, png


def write(folder, *materials, libraries="a.mtl"):
    """An OBJ with a triangle of each material, all at one place in the lower left of a texture."""
    text = f"mtllib {libraries}\nvt 0.25 0.25\n"
    for x, name in enumerate(materials):
        text += f"v {x} 0 0\nv {x + 1} 0 0\nv {x} 1 0\nusemtl {name}\nf -3/1 -2/1 -1/1\n"
    (folder / "a.obj").write_text(text)
    return folder / "a.obj"


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("a.mtl b.mtl", ["a.mtl", "b.mtl"]),
        ("a.mtl\nmtllib b.mtl # skins", ["a.mtl", "b.mtl"]),
        ("my a.mtl my b.MTL", ["my a.mtl", "my b.MTL"]),
        ('"my a.mtl" "my b.mtl"', ["my a.mtl", "my b.mtl"]),
        (r"my\ a.mtl b.mtl", ["my a.mtl", "b.mtl"]),
        ("a.lib\tb.lib", ["a.lib", "b.lib"]),
    ],
)
def test_every_library_is_read_and_recorded(tmp_path, caplog, line, names):
    first, second = (tmp_path / name for name in names)
    first.write_text("newmtl one\nKd 1 0 0")
    second.write_text("newmtl one\nKd 0 0 0\nnewmtl two\nmap_Kd fur.png\nmap_d mask.png")
    (tmp_path / "fur.png").write_bytes(png([[GREEN]]))
    (tmp_path / "mask.png").write_bytes(png([[WHITE]]))
    folder = Folder(path := write(tmp_path, "one", "two", libraries=line))
    assert painted(read_obj(path.read_bytes(), folder)) == [RED, GREEN]
    assert set(folder.stamps) >= set(tmp_path.iterdir())
    assert not caplog.text


@pytest.mark.parametrize(
    ("line", "colour"),
    [
        ("my -fur 2.png", BLUE),
        ("-s 1 1 1 -o 0 0 0 -mm 0 1 -t 0 0 -bm 1e-3 my -fur 2.png", BLUE),
        ("-blendu off -type sphere -colorspace sRGB -imfchan r -texres 512 my -fur 2.png", BLUE),
        ('"my -fur 2.png" -bm 0.5 # the coat', BLUE),
        ("-o 0.5 my -fur 2.png", WHITE),
        ("-s 1 3 1 my -fur 2.png", RED),
        ("-s 3 3 -o -1 1 my -fur 2.png", GREEN),
        ("-o 1 0 0 -clamp on my -fur 2.png", WHITE),
    ],
)
def test_a_maps_options_are_applied_or_passed_over(tmp_path, caplog, line, colour):
    (tmp_path / "my -fur 2.png").write_bytes(png([[RED, GREEN], [BLUE, WHITE]]))
    (tmp_path / "a.mtl").write_text(f"newmtl a\nmap_Kd {line}")
    assert painted(load_model(write(tmp_path, "a"))) == [colour]
    assert not caplog.text


def test_names_and_colours_as_they_are_spelled(tmp_path, caplog):
    (tmp_path / "a.mtl").write_text(
        "newmtl Material #25\nKd 1,0 0,0 0,0\nnewmtl Material #26\nKd 0 1 0\n"
        "newmtl Fur # the coat\nkd 0 0 255\nnewmtl grey\nKd 0.2 # dark\n"
        "newmtl odd\nKd spectral a.rfl"
    )
    path = write(tmp_path, "Material #25", "Material #26", "fur", "grey # dark", "odd", "gone")
    assert painted(load_model(path)) == [RED, GREEN, BLUE, (51, 51, 51), WHITE, WHITE]
    assert '"Kd spectral a.rfl"' in caplog.text
    assert 'material "gone"' in caplog.text


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ("d 0", False),
        ("Tr 1", False),
        ("d 0.4", True),
        ("d 1\nTr 1", True),
        ("map_d black.png", False),
        ("map_d clear.png", False),
        ("d 0\nmap_d white.png", True),
        ("map_Kd blue.png\nmap_d blue.png", True),  # Its darkness is no hole.
    ],
)
def test_a_transparent_material_is_left_out(tmp_path, lines, shown):
    pixels = {"black": (0, 0, 0), "white": WHITE, "clear": (*WHITE, 0), "blue": BLUE}
    for name, pixel in pixels.items():
        (tmp_path / f"{name}.png").write_bytes(png([[pixel]]))
    (tmp_path / "a.mtl").write_text(f"newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 1\n{lines}")
    assert painted(load_model(write(tmp_path, "a", "b"))) == [RED] + [BLUE] * shown


@pytest.mark.parametrize("lines", ["Kd 1 0 0\nTr 1", "Kd 1 0 0\nd 0", "map_Kd unfilled.png"])
def test_a_model_that_would_vanish_whole_is_opaque(tmp_path, lines):
    (tmp_path / "unfilled.png").write_bytes(png([[(*RED, 0)]]))
    (tmp_path / "a.mtl").write_text(f"newmtl a\n{lines}")
    assert painted(load_model(write(tmp_path, "a"))) == [RED]


def test_an_empty_library_gets_a_notice(tmp_path, caplog):
    (tmp_path / "a.mtl").touch()
    assert not load_model(write(tmp_path, "a")).coloured
    assert '"a.mtl" holds no materials' in caplog.text


def test_faces_of_one_material_may_give_different_things(tmp_path):
    (tmp_path / "a.png").write_bytes(png([[RED]]))
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 0 0 1\nmap_Kd a.png")
    text = "".join(f"v {x} 0 0\nv {x + 1} 0 0\nv {x} 1 0\n" for x in range(5))
    text += "mtllib a.mtl\nvt 0 0\nvn 0 0 1\nf 1 2 3\nusemtl a\n"
    text += "f 4/1 5/1 6/1\nf 7//1 8//1 9//1\nf 10/1/1 11/1/1 12/1/1\nf 13/1/ 14/1/ 15/1/"
    (tmp_path / "a.obj").write_text(text)
    asset = load_model(tmp_path / "a.obj")
    assert painted(asset) == [WHITE, RED, BLUE, RED, RED]
    assert np.allclose(asset.normals, (0, 0, 1))
