"""Clips, and the bodies that are baked from them."""

import numpy as np
import pytest

from orndroids.base.errors import InputError
from orndroids.base.look import BodyModelSettings
from orndroids.formats.meshes.body import load_body
from orndroids.formats.meshes.loading import load_model
from orndroids.formats.meshes.simplify import levels_of_detail, mean_colour
from tests.formats.meshes.makers import BOX, CORNERS, TRIANGLE, Gltf, binary_stl, brick

HALF = 0.5**0.5


def body_of(path, **keys):
    return load_body(BodyModelSettings(model=path, **{f"model_{k}": v for k, v in keys.items()}))


def test_a_skin_blends_its_joints(tmp_path):
    """An arm along x, whose elbow at x = 1 bends by a right angle in a second."""
    file = Gltf()
    joints = file.array([(0, 1, 0, 0)] * 3, "u1")
    weights = file.array([(255, 0, 0, 0), (0, 255, 0, 0), (100, 100, 0, 0)], "u1", normalized=True)
    ignored = {"skin": 0, "translation": [50, 0, 0]}
    arm = [(0, 0, 0), (2, 0, 0), (1, 1, 0)]
    file.shape(arm, node=ignored, attributes={"JOINTS_0": joints, "WEIGHTS_0": weights})
    file["nodes"] += [{"children": [2]}, {"translation": [1, 0, 0]}]
    unbind = np.array([np.eye(4), np.eye(4)])
    unbind[1, 3, 0] = -1
    file.add("skins", joints=[1, 2], inverseBindMatrices=file.array(unbind))
    file.clip("bend", 2, "rotation", [5, 6], [(0, 0, 0, 1), (0, 0, -HALF, -HALF)])
    asset = load_model(file.write(tmp_path / "a.glb"))
    clip, (cosine, sine) = asset.clips["bend"], (3**0.5 / 2, 0.5)
    assert np.allclose(asset.vertices, arm) and clip.seconds == 1
    assert np.allclose(clip.pose(1)[0], [(0, 0, 0), (1, 1, 0), (0.5, 0.5, 0)], atol=1e-6)
    assert np.allclose(clip.pose(1 / 3)[0][1], (1 + cosine, sine, 0), atol=1e-6)


@pytest.mark.parametrize(
    ("interpolation", "values", "weight"),
    [
        ("LINEAR", [0, 1], 0.25),
        ("STEP", [0.5, 1], 0.5),
        # Hermite's basis at a quarter is 27/32, 9/64, 5/32 and -3/64. Tangents count twice.
        ("CUBICSPLINE", [9, 0, 1, 2, 1, 9], 2 * 9 / 64 + 5 / 32 - 2 * 2 * 3 / 64),
    ],
)
def test_morph_targets_follow_their_keys(tmp_path, interpolation, values, weight):
    file = Gltf()
    file.shape(targets=[{"POSITION": file.array([(0, 0, 0), (0, 0, 0), (0, 0, 4)])}])
    file.clip("flap", 0, "weights", [0, 2], values, interpolation)
    vertices, normals = load_model(file.write(tmp_path / "a.glb")).clips["flap"].pose(0.5)
    assert vertices[2] == pytest.approx((0, 1, 4 * weight))
    assert normals[0] == pytest.approx(np.array([0, -4 * weight, 1]) / np.hypot(4 * weight, 1))


def test_the_fox_is_posed_as_three_js_poses_it(samples):
    """The figures are from r188's getVertexPosition, 0.37 of the way through the run."""
    expected = {
        0: (2.937, 32.219, -25.571),
        400: (11.642, 46.739, -22.309),
        900: (0.0, 62.683, -40.164),
        1300: (6.638, 31.043, -60.92),
        1700: (7.498, 40.031, -52.944),
    }
    asset = load_model(samples / "models/Fox.glb")
    corners = asset.clips["Run"].pose(0.4285833)[0][asset.faces.ravel()]
    assert np.allclose(corners[list(expected)], list(expected.values()), atol=1e-3)


def test_the_fox_runs_rests_and_gets_simpler(samples):
    fox = body_of(samples / "models/Fox.glb")
    assert (fox.moving.seconds, fox.resting.seconds) == pytest.approx((1.158, 3.417), abs=1e-3)
    assert 1.3 < fox.stride < 2
    red, green, blue = mean_colour(fox)
    assert red > 0.7 > green > 0.4 > blue
    (_, whole), *simpler = levels_of_detail(fox)
    assert whole is fox and len(simpler[-1][1].faces) < len(fox.faces) / 4
    for details, level in simpler:
        for phase in 0, 0.3, 0.7:
            gaps = fox.moving.at(phase)[::9, None] - level.moving.at(phase)
            assert np.linalg.norm(gaps, axis=2).min(axis=1).max() < 1.5 / details


@pytest.mark.parametrize(
    ("name", "keys", "nose", "top"),
    [
        ("a.glb", {}, (0, 0, 1), (0, 1, 0)),
        ("a.glb", {"forward": "-X"}, (-1, 0, 0), (0, 1, 0)),
        ("a.glb", {"forward": "y"}, (0, 1, 0), (0, 0, 1)),
        ("a.glb", {"up": "z"}, (0, -1, 0), (0, 0, 1)),
        ("a.glb", {"forward": "-z", "up": "x"}, (0, 0, -1), (1, 0, 0)),
        ("a.stl", {}, (0, -1, 0), (0, 0, 1)),
    ],
)
def test_a_body_is_turned_centred_and_sized(tmp_path, name, keys, nose, top):
    face = np.array([np.multiply(nose, 40), np.multiply(top, 20), np.cross(top, nose) * 8]) + 300
    if name == "a.stl":
        (tmp_path / name).write_bytes(binary_stl([face]))
    else:
        (file := Gltf()).shape(face)
        file.write(tmp_path / name)
    body = body_of(tmp_path / name, **keys)
    expected = [(-0.1, -0.25, 0.5), (-0.1, 0.25, -0.5), (0.1, -0.25, -0.5)]
    assert np.allclose(body.moving.vertices[0, body.faces[0]], expected, atol=1e-5)


def test_the_size_is_the_same_for_every_clip_that_stays_near(tmp_path):
    (file := Gltf()).shape(CORNERS, BOX)
    file.clip("stretch", 0, "scale", [0, 1], [(1, 1, 1.5)] * 2)
    file.clip("in centimetres", 0, "scale", [0, 1], [(100, 100, 100)] * 2)
    path = file.write(tmp_path / "a.glb")
    for clip, length in ("none", 1), ("stretch", 1.5), ("in centimetres", 1):
        assert np.ptp(body_of(path, clip=clip).moving.at(0), axis=0).tolist() == [1, 1, length]


def test_a_flat_card_has_a_size(tmp_path):
    (file := Gltf()).shape(TRIANGLE)
    assert body_of(file.write(tmp_path / "a.glb")).half_size.tolist() == [1, 1, 0]


def test_clips_are_chosen_by_name_or_number(tmp_path):
    (file := Gltf()).shape()
    for seconds, name in enumerate(["Death", "Rig|Idle", "Walk", "Rig|Fast_Run"], 2):
        file.clip(name, 0, "translation", [0, seconds], [(0, 0, 0), (0, 1, 0)])
    path = file.write(tmp_path / "a.glb")
    assert body_of(path).resting.seconds == 3
    for clip, seconds in (None, 5), ("walk", 4), ("fast run", 5), (1, 2), ("None", 1):
        assert body_of(path, clip=clip).moving.seconds == seconds
    with pytest.raises(InputError, match=r'no clip "Wlak"\. Did you mean "Walk"'):
        body_of(path, clip="Wlak")


def test_a_clip_that_travels_is_played_on_the_spot(tmp_path):
    (file := Gltf()).shape(CORNERS, BOX)
    file.clip("run", 0, "translation", [0, 1], [(0, 0, 0), (0, 0, 6)])
    body = body_of(file.write(tmp_path / "a.glb"))
    assert body.stride == pytest.approx(3)
    assert np.ptp(body.moving.vertices, axis=0).max() < 1e-5


def test_the_stride_keeps_a_planted_foot_still(tmp_path):
    """The foot goes back a quarter of a length in half of the clip, and returns through the air."""
    (file := Gltf()).shape(np.add(CORNERS, (0, 2, 0)), BOX)
    file.shape(np.multiply(CORNERS, 0.1), BOX)
    steps = [(0, 0, 0.25), (0, 0, -0.25), (0, 0.5, 0), (0, 0, 0.25)]
    file.clip("walk", 1, "translation", [0, 0.5, 0.75, 1], steps)
    assert body_of(file.write(tmp_path / "a.glb")).stride == pytest.approx(0.5, rel=1e-3)
    assert body_of(brick(tmp_path / "b.glb")).stride == 10  # Its own rate, at 5 lengths a second.
