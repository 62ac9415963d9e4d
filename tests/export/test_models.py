"""Users' bodies and obstacles, in glTF and USD."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image
from pxr import Usd, UsdGeom, UsdUtils

from orndroids.base.frame import Volume
from orndroids.formats.meshes.body import load_body, phases
from tests.export.flights import FPS, export
from tests.export.readers import Glb
from tests.formats.meshes.makers import Gltf, brick
from tests.render.frames import frame_of, stage_of

PIXELS = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (9, 9, 9)]]


@pytest.fixture
def frames(tmp_path):
    """A textured triangle that flaps, and a brick that rises by one unit a second."""
    file = Gltf()
    uv = {"TEXCOORD_0": file.array([(0, 0), (1, 0), (0, 1)])}
    flap = [{"POSITION": file.array([(0, 0, 0), (0, 0, 0), (0, 0, 1)])}]
    file.shape(attributes=uv, targets=flap, material=file.material(PIXELS))
    file.clip("flap", 0, "weights", [0, 0.5, 1], [0, 1, 0])
    stage = stage_of(length=1, look={"model": file.write(tmp_path / "wing.glb"), "origin": False})
    stone = brick(tmp_path / "stone.glb")

    def frame_at(time):
        obstacle = Volume("mesh", (5, max(time - 0.2, 0), 0), (1, 2, 3), file=stone)
        return frame_of([(6 * time, 0, 0)], stage=replace(stage, obstacles=(obstacle,)), time=time)

    return frame_at


def posed(frame):
    """The body's vertices as the renderer plays them, with the nose turned from +z to +x."""
    (settings,) = frame.stage.models
    body = load_body(settings)
    x, y, z = body.moving.at(phases(frame, np.array([0]), body, settings)[0]).T
    return np.column_stack([z, y, -x])


def test_gltf_plays_the_clip_and_moves_the_obstacle(frames, tmp_path):
    glb = Glb(path := export(tmp_path / "x.glb", frames))
    (primitive,) = glb["meshes"][glb["nodes"][glb.orns[0]]["mesh"]]["primitives"]
    rest = glb.array(primitive["attributes"]["POSITION"])
    targets = np.array([glb.array(each["POSITION"]) for each in primitive["targets"]])
    for time in 0.1, 0.4, 0.8:
        shown = rest + np.tensordot(glb.at((glb.orns[0], "weights"), time), targets, 1)
        assert np.allclose(shown, posed(frames(time)), atol=0.01)

    meshes = {len(each.faces): each for each in trimesh.load(path).dump()}
    assert np.array(meshes[1].visual.material.baseColorTexture)[0, 0, :3].tolist() == [255, 0, 0]
    assert np.allclose(meshes[12].bounds, [(4, -2, -3), (6, 2, 3)], atol=1e-5)
    (stone,) = (
        index for index, node in enumerate(glb["nodes"]) if node["name"] == "obstacle_0_stone"
    )
    assert glb.at((stone, "translation"), 0.7) == pytest.approx([5, 0.5, 0])


def test_usd_plays_the_clip_and_moves_the_obstacle(frames, tmp_path):
    stage = Usd.Stage.Open(path := str(export(tmp_path / "a @b.usdc", frames)))
    orns = UsdGeom.PointInstancer(stage.GetPrimAtPath("/Flight/Orns"))
    for code in 1, 4, 8:
        prototype = orns.GetPrototypesRel().GetTargets()[orns.GetProtoIndicesAttr().Get(code)[0]]
        mesh = UsdGeom.Mesh(stage.GetPrimAtPath(prototype).GetChildren()[0])
        # It has the nearest of twelve poses, and the tip goes 4 units in a turn.
        assert np.allclose(mesh.GetPointsAttr().Get(), posed(frames(code / FPS)), atol=4 / 24)
    _, (texture,), missing = UsdUtils.ComputeAllDependencies(path)
    assert not missing and Image.open(texture).getpixel((0, 0))[:3] == (255, 0, 0)

    stone = UsdGeom.Imageable(stage.GetPrimAtPath("/Flight/Scenery/obstacle_0_stone"))
    for code, rise in (1, 0), (7, 0.5):
        box = stone.ComputeWorldBound(code, "default").ComputeAlignedRange()
        assert np.allclose([box.min, box.max], [(4, rise - 2, -3), (6, rise + 2, 3)], atol=1e-5)
