"""Meshes, masks and SGCT's domes: what is read, and the warning for all that is not applied."""

import json

import numpy as np
import pytest
from PIL import Image
from pydantic import TypeAdapter

from orndroids.base.errors import InputError
from orndroids.rooms.walls import load_layout, parse_layout
from orndroids.rooms.walls.layout import DomeShape, Layout, warn_if_uncorrected
from orndroids.rooms.walls.projector import drawn_cells, mask_levels, mesh_nodes
from tests.rooms.walls.test_walls import FILES, TEXTS

MESH = "2\n2 2\n-1.5 -1 0 0 1\n1.5 -1 1 0 0.5\n-1.5 1 0 1 1\n1.5 1 1 1 1\n"
RAMP = np.array([[0, 100, 255]], np.uint8)


@pytest.fixture
def sgct(tmp_path):
    """Load a file of one viewport, from a folder that is not the current one."""

    def load(projection=(), window=(), **viewport):
        viewport["projection"] = {"type": "FisheyeProjection", **dict(projection)}
        nodes = [{"windows": [{"viewports": [viewport], **dict(window)}]}]
        (tmp_path / "dome.json").write_text(json.dumps({"nodes": nodes}))
        return load_layout(tmp_path / "dome.json")

    return load


def test_sgct_s_fisheye_is_a_dome(sgct, caplog):
    assert sgct().walls[0].dome == DomeShape((0, 0, 0), 7.4)
    given = {"fov": 165, "tilt": 27, "diameter": 10, "quality": "2k", "crop": {"top": 0.25}}
    assert sgct(given).walls[0].dome == DomeShape((0, 0, 0), 5, 27, 165, (0, 0, 0, 0.25))
    warn_if_uncorrected(sgct())
    assert not caplog.text


def test_the_real_mirror_mesh(sgct, samples, caplog):
    path = samples / "walls" / "sgct_standard_16x9.data"
    nodes = mesh_nodes(sgct(mesh=str(path)).walls[0].projector.mesh)
    np.testing.assert_allclose(nodes, np.loadtxt(path, skiprows=2).reshape(60, 100, 5), rtol=1e-6)
    assert len(drawn_cells(nodes)) == 59 * 99
    assert not caplog.text


@pytest.mark.parametrize(
    "text",
    [
        MESH.replace(" ", "\t").replace("\n", "\r\n"),
        MESH.replace(" ", ","),
        MESH.replace(" ", ", "),
        MESH.replace(".", ","),
        MESH.replace(".", ",").replace(" ", ";"),
        "\ufeff# made by hand\n\n" + MESH.replace("\n", "  # a node\n\n").replace("0.5", "5E-01"),
    ],
    ids=range(6),
)
def test_meshes_as_people_save_them(sgct, tmp_path, text):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "é.data").write_bytes(text.encode())
    nodes = mesh_nodes(sgct(mesh="meshes\\é.data").walls[0].projector.mesh)
    assert nodes.ravel().tolist() == list(map(float, MESH.split()[3:]))


@pytest.mark.parametrize(
    ("key", "text", "why"),
    [
        ("mesh", None, "there is no file"),
        ("mesh", "v 0 0 0\nv 1 0 0\n", "only Paul Bourke's format"),
        ("mesh", "", "only Paul Bourke's format"),
        ("mesh", "4" + MESH[1:], "its type is 4"),
        ("mesh", MESH[:-12], "it has 3 nodes for 2 columns and 2 rows"),
        ("mesh", MESH.replace("0.5", "nan"), 'line 4 is "1.5 -1 1 0 nan"'),
        ("mesh", MESH.replace("0.5", "-1"), "none of it is drawn"),
        ("blendmask", None, "there is no file"),
        ("blendmask", MESH, "it cannot be read as a picture"),
    ],
    ids=range(9),
)
def test_a_mesh_or_mask_that_is_no_use_is_refused(sgct, tmp_path, key, text, why):
    if text is not None:
        (tmp_path / "x.data").write_text(text)
    with pytest.raises(InputError, match=f'wall "node 1 window 1": its .* "x.data": {why}'):
        sgct(**{key: "x.data"})


@pytest.mark.parametrize("key", ["mesh", "blacklevelmask", "overlay", "user"])
def test_what_we_lack_gets_a_warning(sgct, tmp_path, caplog, key):
    (tmp_path / "x.obj").write_text("v 0 0 0\nv 1 0 0\n")
    assert not sgct(**{key: "x.obj"}).walls[0].projector.corrections
    (warning,) = caplog.messages
    assert f'{key} "x.obj"' in warning
    assert "is not applied" in warning


def test_other_programs_corrections_get_warnings(sgct, caplog):
    sgct({"type": "SphericalMirrorProjection", "geometry": {"top": "top.obj"}})
    sgct({"offset": {"x": 0, "y": 0.2, "z": 0}}, {"mpcdi": "room.mpcdi"}, mesh="\x1b.obj")
    assert "\x1b" not in "".join(caplog.messages)
    parse_layout(TEXTS["paraview"].replace("Geometry=", 'WarpMesh="a.obj" Geometry='))
    parse_layout(TEXTS["syzygy"].replace("<dim ", '<blend_mask value="a.png"/><dim '))
    names = "geometry", "offset", "warp mesh", "room.mpcdi", "warpmesh", "blend_mask"
    assert all(name in each for name, each in zip(names, caplog.messages, strict=True))


def test_a_view_without_the_corrections_says_so(caplog):
    warn_if_uncorrected(load_layout(FILES["domes"]))
    assert "--view windows" in caplog.text


@pytest.mark.parametrize(
    "pixels",
    [
        RAMP,
        RAMP * np.uint16(257),
        np.dstack([RAMP] * 3),
        np.dstack([0 * RAMP, 255 - RAMP]),
        np.dstack([0 * RAMP + 255, RAMP]),
    ],
    ids=["grey", "16 bits", "colour", "black layer", "white layer"],
)
def test_masks_as_people_save_them_travel_without_their_files(sgct, tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    (tmp_path / "mesh.data").write_text(MESH)
    layout, as_json = sgct(blendmask="mask.png", mesh="mesh.data"), TypeAdapter(Layout)
    sent = as_json.dump_json(layout)
    assert b"mask.png" not in sent
    assert as_json.validate_json(sent) == layout
    levels = mask_levels(layout.walls[0].projector.mask)
    np.testing.assert_allclose(levels / np.iinfo(levels.dtype).max, np.dstack([RAMP / 255] * 3))
