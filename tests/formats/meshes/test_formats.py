"""What each format's geometry, colours and textures come out as."""

import numpy as np
import pytest

from orndroids.formats.meshes.asset import face_normals
from orndroids.formats.meshes.loading import load_model
from tests.formats.meshes.makers import (
    BLUE,
    BOX,
    CORNERS,
    GREEN,
    QUADS,
    RED,
    TRIANGLE,
    WHITE,
    Gltf,
    binary_stl,
    painted,
    png,
)

CHEQUER = np.kron([[RED, GREEN], [BLUE, WHITE]], np.ones((32, 32, 1)))


def triangles(asset):
    return asset.vertices[asset.faces]


def area(asset):
    return np.linalg.norm(face_normals(asset.vertices, asset.faces), axis=1).sum() / 2


@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_nodes_place_their_meshes(tmp_path, name):
    file, half = Gltf(), 0.5**0.5
    file.shape(node={"scale": [2, 3, 1], "rotation": [0, 0, half, half]})
    file.add("nodes", children=[0], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1])
    file.shape()  # It is in no scene.
    file.add("scenes", nodes=[1])
    asset = load_model(file.write(tmp_path / name))
    assert np.allclose(triangles(asset), [[(10, 0, 0), (10, 2, 0), (7, 0, 0)]], atol=1e-5)
    assert not asset.coloured


@pytest.mark.parametrize("given", [False, True])
def test_a_mirrored_and_stretched_mesh_still_faces_out(tmp_path, given):
    file = Gltf()
    normals = {"NORMAL": file.array([[3**-0.5] * 3] * 3)} if given else {}
    file.shape(np.eye(3), node={"scale": [-2, 1, 1]}, attributes=normals)
    asset = load_model(file.write(tmp_path / "a.glb"))
    assert np.allclose(asset.normals, np.array([-1, 2, 2]) / 3, atol=1e-6)
    assert np.allclose(face_normals(asset.vertices, asset.faces), [-1, 2, 2])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans(tmp_path, mode, order):
    file = Gltf()
    file.shape([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], order, mode=mode)
    asset = load_model(file.write(tmp_path / "a.glb"))
    assert np.allclose(face_normals(asset.vertices, asset.faces), [(0, 0, 1)] * 2)


def test_instances_are_placed_within_their_node_and_move_with_it(tmp_path):
    file, half = Gltf(), 0.5**0.5
    copies = {
        "TRANSLATION": file.array([(10, 0, 0), (20, 0, 0), (30, 0, 0)]),
        "ROTATION": file.array([(0, 0, 0, 1), (0, 0, half, half), (0, 0, 0, 1)]),
        "SCALE": file.array([(1, 1, 1), (2, 1, 1), (-1, 1, 1)]),
    }
    node = {"scale": [2, 2, 2], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": copies}}}
    attributes = {"NORMAL": file.array([(0, 0, 1)] * 3), "TEXCOORD_0": file.array([(0.2, 0.7)] * 3)}
    file.shape(node=node, attributes=attributes, material=file.material(CHEQUER))
    file.clip("rise", 0, "translation", [0, 1], [(0, 0, 0), (0, 8, 0)])
    file["extensionsRequired"] = ["EXT_mesh_gpu_instancing"]
    asset = load_model(file.write(tmp_path / "a.glb"))
    expected = [
        [(20, 0, 0), (22, 0, 0), (20, 2, 0)],
        [(40, 0, 0), (40, 4, 0), (38, 0, 0)],
        [(60, 2, 0), (58, 0, 0), (60, 0, 0)],  # The mirrored one still faces +z.
    ]
    assert np.allclose(triangles(asset), expected, atol=1e-4)
    assert np.allclose(asset.normals, (0, 0, 1))
    assert painted(asset) == [BLUE] * 3
    assert np.allclose(asset.clips["rise"].pose(0.5)[0] - asset.vertices, (0, 4, 0), atol=1e-4)


def test_whole_numbers_may_have_a_point(tmp_path):
    (file := Gltf()).shape()
    file["accessors"][0].update(count=3.0, bufferView=0.0)
    assert np.array_equal(triangles(load_model(file.write(tmp_path / "a.gltf"))), [TRIANGLE])


def test_a_hidden_node_hides_its_children(tmp_path):
    file = Gltf()
    file.shape(node={"translation": [5, 0, 0]})
    file.shape(node={"children": [0], "extensions": {"KHR_node_visibility": {"visible": False}}})
    file.shape()
    file["extensionsRequired"] = ["KHR_node_visibility", "KHR_lights_punctual"]
    assert np.array_equal(triangles(load_model(file.write(tmp_path / "a.glb"))), [TRIANGLE])


def test_interleaved_quantised_and_sparse_vertices(tmp_path):
    file = Gltf()
    primitive = file.shape()
    rows = np.array([(9, 0, 0, 0), (9, 127, 0, 0), (9, 0, 0, 0)], "i1")
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": file.view(np.array([0, -128, 0], "i1").tobytes())},
    }
    view = file.view(rows.tobytes(), byteStride=4)
    layout = {"byteOffset": 1, "componentType": 5120, "normalized": True, "type": "VEC3"}
    position = file.add("accessors", bufferView=view, count=3, sparse=sparse, **layout)
    primitive["attributes"]["POSITION"] = position
    asset = load_model(file.write(tmp_path / "a.glb"))
    assert triangles(asset).tolist() == [[[0, 0, 0], [1, 0, 0], [0, -1, 0]]]


def test_each_material_keeps_its_colour_texture_and_wrapping(tmp_path):
    file = Gltf()
    repeat, clamp, mirror = (
        file.material(CHEQUER, {"wrapS": wrap, "wrapT": wrap}) for wrap in (10497, 33071, 33648)
    )
    grey, filtered = file.material(colour=[0.214] * 3), file.material(CHEQUER, colour=(1, 0, 1))
    cases = [
        (repeat, (0.25, 0.75), BLUE),
        (repeat, (2.75, -0.75), GREEN),
        (clamp, (2.25, -0.25), GREEN),
        (mirror, (1.75, 1.75), RED),
        (mirror, (1.25, 1.25), WHITE),
        (grey, (0, 0), (127, 127, 127)),  # Factors are in linear light.
        (filtered, (0.75, 0.75), (255, 0, 255)),
    ]
    for place, (material, uv, _) in enumerate(cases):
        attributes = {"TEXCOORD_0": file.array([uv] * 3)}
        file.shape(node={"translation": [place, 0, 0]}, attributes=attributes, material=material)
    assert painted(load_model(file.write(tmp_path / "a.glb"))) == [case[2] for case in cases]


@pytest.mark.parametrize(("mode", "alpha"), [("OPAQUE", 255), ("MASK", 0), ("BLEND", 0)])
def test_alpha_cuts_holes_unless_the_material_is_opaque(tmp_path, mode, alpha):
    file = Gltf()
    material = file.material([[(9, 9, 9, 100), (9, 9, 9, 200)]], alphaMode=mode)
    file.shape(attributes={"TEXCOORD_0": file.array([(0, 0), (1, 0), (0, 1)])}, material=material)
    assert load_model(file.write(tmp_path / "a.glb")).texture[0, :, 3].tolist() == [alpha, 255]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_obj_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "Maps").mkdir()
    (tmp_path / "Maps" / "fur é.PNG").write_bytes(png(CHEQUER))
    materials = "newmtl plain one\n\tKd 0 1 0\nnewmtl fur\nKd 0 0 0\n"
    materials += "map_Kd -bm 0.5 -clamp off C:\\Users\\me\\maps\\fur é.png\n"
    faces = "mtllib my fox.mtl\nv 0 0 0\nv 1 0 0\nv\t0 1 0 # top\nusemtl plain one\n f -3 -2 -1\n"
    faces += "v 5 0 0\nv 6 0 0\nv 5 1 0\nvt .25 .25\nusemtl fur\nf -3/-1 -2/-1 \\\n-1/-1"
    for name, text in ("my fox.mtl", materials), ("a.OBJ", faces):
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert painted(load_model(tmp_path / "a.OBJ")) == [GREEN, BLUE]  # An OBJ's v runs upward.


@pytest.mark.parametrize("start", range(8))
def test_a_concave_face_keeps_its_hollow(tmp_path, start):
    arch = [(0, 0), (1, 0), (1, 2), (2, 2), (2, 0), (3, 0), (3, 3), (0, 3)]
    text = "".join(f"v 7 {y} {x}\n" for x, y in np.roll(arch, start, axis=0))
    (tmp_path / "a.obj").write_text(text + "f 1 2 3 4 5 6 7 8")
    asset = load_model(tmp_path / "a.obj")
    assert area(asset) == pytest.approx(7)
    assert np.allclose(asset.normals, (-1, 0, 0))


def test_made_normals_are_smooth_but_for_creases(tmp_path):
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
    text += "".join("f {} {} {} {}\n".format(*np.add(quad, 1)) for quad in QUADS)
    (tmp_path / "box.obj").write_text(text)
    box = load_model(tmp_path / "box.obj")
    assert np.allclose(np.abs(box.normals).max(axis=1), 1)
    assert np.allclose(np.sum(box.normals * box.vertices, axis=1), 1)

    roof = [[(0, 0, 0), (0, 0, 1), (1, -0.1, 0)], [(0, 0, 1), (0, 0, 0), (-1, -0.1, 0)]]
    (tmp_path / "roof.stl").write_bytes(binary_stl(roof))
    asset = load_model(tmp_path / "roof.stl")
    assert np.allclose(asset.normals[asset.vertices[:, 0] == 0], [(0, 1, 0)] * 2)


def test_stl_in_text_and_in_binary(tmp_path):
    box = np.array(CORNERS)[BOX].reshape(-1, 3, 3)
    facets = ("".join("vertex {} {} {}\n".format(*corner) for corner in face) for face in box)
    text = "".join(f"facet normal 0 0 0\nouter loop\n{each}endloop\nendfacet\n" for each in facets)
    text = f"solid é\n{text}endsolid"
    files = text.encode("cp1252"), text.upper().encode("utf-16")
    for number, data in enumerate((*files, binary_stl(box, header=b"solid") + b"\0\0")):
        (path := tmp_path / f"{number}.stl").write_bytes(data)
        assert np.array_equal(triangles(load_model(path)), box)
        assert not load_model(path).coloured


@pytest.mark.parametrize(
    ("header", "words", "colours"),
    [(b"", [0xFC00, 0], [RED, WHITE]), (b"COLOR=\0\xff\0\xff", [0x1F, 0x8000], [RED, GREEN])],
    ids=["VisCAM", "Materialise"],
)
def test_stl_colours(tmp_path, header, words, colours):
    (tmp_path / "a.stl").write_bytes(binary_stl([TRIANGLE, np.add(TRIANGLE, 1)], words, header))
    assert painted(load_model(tmp_path / "a.stl")) == colours
