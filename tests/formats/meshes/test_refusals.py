"""Models that cannot be used, and references that must not be followed."""

import gzip
import os
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.look import BodyModelSettings
from orndroids.formats.meshes.body import load_body
from orndroids.formats.meshes.folder import MAX_BYTES
from orndroids.formats.meshes.loading import load_model
from tests.formats.meshes.makers import TRIANGLE, Gltf, binary_stl, brick, png

OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"
ASSIMP = Path("/usr/share/assimp/models")


def refusal(path):
    with pytest.raises(InputError) as caught:
        load_model(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("missing.glb", None, "no such model file"),
        ("empty.glb", b"", "is empty"),
        ("points.obj", b"v 0 0 0\nv 1 0 0\n", "no triangles"),
        ("flat.obj", b"v 0 0 0\nf 1 1 1\n", "no triangles"),
        ("none.stl", binary_stl(np.zeros((0, 3, 3))), "no triangles"),
        ("cut.stl", binary_stl([TRIANGLE] * 2)[:-9], "cut short"),
        ("nan.stl", binary_stl([[(np.nan, 0, 0), (1, 0, 0), (0, 1, 0)]]), "not numbers"),
        ("fox.fbx", b"Kaydara", ".glb, .gltf, .obj or .stl"),
        ("packed.obj", gzip.compress(OBJ.encode(), mtime=0), "Unpack it"),
        ("pointer.glb", b"version https://git-lfs", "git lfs pull"),
        ("page.glb", b"<html>", "damaged"),
        ("typo.gltf", b'{\n"asset": oops}', "line 2, column 10"),
        ("deep.gltf", b"[" * 100_000, "damaged"),
        ("old.gltf", b'{"asset": {"version": "1.0"}}', "only glTF 2.0"),
    ],
    ids=lambda value: value if isinstance(value, str) and value[1:].count(".") == 1 else "",
)
def test_files_that_are_no_model(tmp_path, name, data, words):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    assert words in refusal(tmp_path / name)


def many_copies(file):
    file.shape(TRIANGLE, [0, 1, 2] * 20_000)
    file["nodes"] += [{"mesh": 1}] * 60


def many_instances(file):
    copies = {"attributes": {"SCALE": file.array(np.ones((60, 3)))}}
    node = {"extensions": {"EXT_mesh_gpu_instancing": copies}}
    file.shape(TRIANGLE, [0, 1, 2] * 20_000, node)


def all_clear(file):
    (primitive,) = file["meshes"][0]["primitives"]
    primitive["material"] = file.material(colour=(1, 1, 1, 0), alphaMode="MASK")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda f: f.update(extensionsRequired=["KHR_draco_mesh_compression"]), "Draco"),
        (lambda f: f.update(extensionsRequired=["EXT_meshopt_compression"]), "meshopt"),
        (lambda f: f.update(extensionsRequired=["KHR_texture_basisu"]), "KTX2"),
        (lambda f: f["accessors"][0].update(count=10**12), "3,000,000 vertices"),
        (lambda f: f["accessors"][0].update(count=4), "cut short"),
        (many_copies, "1,000,000 triangles"),
        (many_instances, "1,000,000 triangles"),
        (all_clear, "all of it is transparent"),
        (lambda f: f.update(extensionsRequired=["EXT_made_up"]), "the extension EXT_made_up"),
        (lambda f: f["nodes"].extend([{"children": [0]}] * 2), "share a child"),
        (lambda f: f.shape(TRIANGLE, [0, 1, 3]), "vertices that it does not have"),
        (
            lambda f: f.shape(
                attributes={"TEXCOORD_0": f.array([(0, 0)] * 3)},
                material=f.material(np.zeros((1, 8193, 3))),
            ),
            "8,192 pixels",
        ),
    ],
)
def test_gltf_that_is_compressed_too_large_or_wrong(tmp_path, spoil, words):
    (file := Gltf()).shape()
    spoil(file)
    assert words in refusal(file.write(tmp_path / "a.glb"))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.stl").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "200 MB" in refusal(tmp_path / "a.stl")


def test_a_body_has_a_lower_limit(tmp_path):
    (file := Gltf()).shape(TRIANGLE, [0, 1, 2] * 200_001)
    with pytest.raises(InputError, match="200,000 triangles for a body"):
        load_body(BodyModelSettings(model=file.write(tmp_path / "a.glb")))


def test_damage_anywhere_is_refused_or_harmless(tmp_path):
    whole, rng = brick(tmp_path / "a.glb").read_bytes(), np.random.default_rng(0)
    digits = [at for at, byte in enumerate(whole) if chr(byte).isdigit() or at > len(whole) - 220]
    for trial in range(50):
        data = bytearray(whole[: rng.integers(len(whole))] if trial < 10 else whole)
        for at in rng.choice(digits, 2) if trial >= 10 else ():
            data[at] = rng.choice(list(b"0123456789\xff\x7f"))
        (path := tmp_path / f"{trial}.glb").write_bytes(data)
        try:
            body = load_body(BodyModelSettings(model=path))
        except InputError as error:
            assert str(path) in str(error)
        else:
            assert np.isfinite(body.moving.vertices).all() and body.stride > 0


def test_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh.exchange.obj", None)
    (tmp_path / "a.obj").write_text(OBJ)
    with pytest.raises(OrndroidsError, match=r'pip install ".\[models\]"'):
        load_model(tmp_path / "a.obj")


@pytest.fixture
def listener():
    """A port on this machine, which nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "way",
    ["../", "..\\", "%2e%2e/", "in/../../", "{folder}/", "file://{folder}/", "{http}/", "link/"],
)
def test_references_stay_in_the_folder(tmp_path, listener, caplog, way):
    (inside := tmp_path / "model" / "in").mkdir(parents=True)
    home, way = inside.parent, way.format(folder=tmp_path, http=listener)
    (home / "link").symlink_to(tmp_path)
    file = Gltf()
    file.shape(attributes={"TEXCOORD_0": file.array([(0, 0)] * 3)}, material=file.material([[0]]))
    files = {"a.bin": file.binary, "a.png": png([[0]]), "a.mtl": b"newmtl a\nKd 1 0 0"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)

    file["images"] = [{"uri": f"{way}a.png"}]
    (home / "own.mtl").write_text(f"newmtl a\nmap_Kd {way}a.png")
    for name, library in ("a.obj", f"{way}a.mtl"), ("b.obj", "own.mtl"):
        (home / name).write_text(f"mtllib {library}\n{OBJ}")
    models = home / "a.obj", home / "b.obj", file.write(home / "a.glb")
    assert "not in its folder" in refusal(file.write(home / "a.gltf", f"{way}a.bin"))
    assert not any(load_model(path).coloured for path in models)
    assert caplog.text.count("not in its folder") == 3

    for name, data in files.items():  # The advice works, at once.
        (home / name).write_bytes(data)
    assert all(load_model(path).coloured for path in (*models, home / "a.gltf"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_not_waited_for(tmp_path):
    (file := Gltf()).shape()
    for name in "a.bin", "b.glb":
        os.mkfifo(tmp_path / name)
    assert "not in its folder" in refusal(file.write(tmp_path / "a.gltf", "a.bin"))
    assert "no such model file" in refusal(tmp_path / "b.glb")


@pytest.mark.skipif(not ASSIMP.is_dir(), reason="Debian's assimp-testmodels is not installed")
def test_other_programs_files_load_or_are_refused_by_name():
    paths = [p for p in ASSIMP.rglob("*") if p.suffix.lower() in (".glb", ".gltf", ".obj", ".stl")]
    loaded = set()
    for path in paths:
        try:
            load_body(BodyModelSettings(model=path))
            loaded.add(path.name)
        except InputError as error:
            assert str(path) in str(error)
    assert {"spider.obj", "box_UTF16BE.obj", "3DSMaxExport.STL", "simple_skin.gltf"} <= loaded
    assert not {"BoxWithInfinites.glb", "2CylinderEngine.gltf", "empty.obj"} & loaded
