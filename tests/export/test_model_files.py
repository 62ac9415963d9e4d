"""What an export keeps of users' model files: their colours, and none of their folders."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from pxr import Usd, UsdGeom, UsdShade

from orndroids.base.frame import Volume
from tests.export.flights import export
from tests.export.readers import Glb, Page
from tests.formats.meshes.makers import BLUE, GREEN, RED, Gltf, picture, sampled
from tests.render.frames import frame_of, stage_of


def palette_model(path):
    """Two neighbours in a palette, a plain red triangle, and one that cannot be seen."""
    file, palette = Gltf(), np.tile([GREEN, BLUE], (1, 128, 1))
    material = file.material(palette, {"wrapS": 33071})
    for x, texel in enumerate((0, 255)):
        file.swatch(x, material, ((texel + 0.5) / 256, 0.5))
    file.swatch(2, file.material(colour=(1, 0, 0)))
    file.swatch(3, file.material(colour=(0, 0, 0, 0), alphaMode="MASK"))
    return file.write(path)


def flight_with(model, **look):
    stone = Volume("mesh", (5, 0, 0), (1, 1, 1), file=str(model))
    stage = stage_of(look={"model": model, "origin": False} | look, obstacles=(stone,))
    return lambda time: frame_of([(time, 0, 0)], stage=stage, time=time)


def face_colours(glb, node):
    (primitive,) = glb["meshes"][node["mesh"]]["primitives"]
    paint = glb["materials"][primitive["material"]]["pbrMetallicRoughness"]
    image = glb["images"][glb["textures"][paint["baseColorTexture"]["index"]]["source"]]
    start = glb["bufferViews"][image["bufferView"]]["byteOffset"]
    texture = np.asarray(Image.open(io.BytesIO(glb.binary[start:])))
    corners = glb.array(primitive["indices"])[::3, 0]
    uv, shades = (glb.array(primitive["attributes"][n])[corners] for n in ("TEXCOORD_0", "COLOR_0"))
    return sampled(texture, uv) * shades * paint["baseColorFactor"][:3]


def test_gltf_has_each_materials_colours(tmp_path):
    glb = Glb(export(tmp_path / "x.glb", flight_with(palette_model(tmp_path / "a.glb"))))
    nodes = {node["name"]: node for node in glb["nodes"]}
    for name in "Orn 0", "obstacle_0_a":
        assert np.allclose(face_colours(glb, nodes[name]), [GREEN, BLUE, RED], atol=0.1)


def test_usd_has_each_materials_colours(tmp_path):
    path = export(tmp_path / "x.usda", flight_with(palette_model(tmp_path / "a.glb")))
    stage = Usd.Stage.Open(str(path))
    for name in "Orns/Prototypes/a_0", "Scenery/obstacle_0_a":
        mesh = UsdGeom.Mesh(stage.GetPrimAtPath(f"/Flight/{name}/surface_0"))
        corners = np.array(mesh.GetFaceVertexIndicesAttr().Get())[::3]
        uv = np.array(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").Get())[corners] * (1, -1)
        colours = np.zeros((3, 3))
        for subset in UsdGeom.Subset.GetAllGeomSubsets(mesh):
            material, _ = UsdShade.MaterialBindingAPI(subset).ComputeBoundMaterial()
            shader = UsdShade.Shader(material.GetPrim().GetChild("UVTexture"))
            texture = np.asarray(Image.open(shader.GetInput("file").Get().resolvedPath))
            faces = list(subset.GetIndicesAttr().Get())
            colours[faces] = sampled(texture, uv[faces]) * list(shader.GetInput("scale").Get())[:3]
        assert np.allclose(colours, [GREEN, BLUE, RED], atol=0.1)


def test_a_tint_dyes_plain_and_textured_parts_alike(tmp_path):
    frames = flight_with(palette_model(tmp_path / "a.glb"), model_tint=1)
    glb = Glb(export(tmp_path / "x.glb", frames))
    colours = face_colours(glb, glb["nodes"][glb.orns[0]])
    hues = colours / colours.sum(axis=1, keepdims=True)
    assert np.allclose(hues, hues[0], atol=0.01)


@pytest.mark.parametrize("name", ["x.glb", "x.usda", "x.usdc", "x.html"])
def test_an_export_names_no_folder(tmp_path, command, name):
    (home := tmp_path / "private_place").mkdir()
    (public := tmp_path / "public").mkdir()
    secret = str(home / "fur.jpg")
    (home / "fur.jpg").write_bytes(picture(Image.new("RGB", (8, 8)), "JPEG", comment=secret))
    file = Gltf()
    file.swatch(0, file.material([[RED]]))
    file.clip(secret, 0, "translation", [0, 1], [(0, 0, 0), (0, 1, 0)])
    file["images"] = [{"uri": secret}]
    for kind in "nodes", "meshes", "materials", "textures", "images":
        file[kind][0] |= {"name": secret, "extras": {"source": secret}}
    file["asset"]["generator"] = secret
    file.write(home / "bird.glb")
    (home / "rock.mtl").write_text(f"newmtl {secret}\nmap_Kd {secret}")
    (home / "rock.obj").write_text(
        f"mtllib {home / 'rock.mtl'}\no {secret}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
        f"usemtl {secret}\nf 1/1 2/1 3/1"
    )
    (home / "scene.toml").write_text(
        f"numB = 5\nlook.model = {json.dumps(str(home / 'bird.glb'))}\nobstacles = [\n"
        '{ shape = "mesh", file = "rock.obj" },\n'
        '{ shape = "heightmap", file = "fur.jpg", texture = "fur.jpg", centre = [0, -9, 0] }]'
    )
    command("export", home / "scene.toml", "-o", public / name, "--seconds", "0.1")

    contents = b"".join(path.read_bytes() for path in public.iterdir())
    if name.endswith(".html"):  # These two are compressed.
        page = Page(public / name)
        contents += json.dumps(page.flight).encode() + b"".join(page.blobs)
    elif name.endswith(".usdc"):
        stage = Usd.Stage.Open(str(public / name))
        contents += stage.GetRootLayer().ExportToString().encode()
    assert (b"scene" if name.endswith(".html") else b"obstacle_0_rock") in contents
    assert b"private_place" not in contents
    assert tmp_path.name.encode() not in contents
