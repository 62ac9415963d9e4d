import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import orndroids
from orndroids.base.orientation import roll_of
from tests.export import flights
from tests.export.flights import CIRCLES, FPS, LENGTH, WRAPS, export, frame_at, places
from tests.export.readers import Glb


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return export(tmp_path_factory.mktemp("glb") / "flight.glb")


def test_each_frame_has_the_living_in_their_places_and_banked(path):
    glb = Glb(path)
    for time in np.arange(FPS + 1) / FPS:
        frame, shown = frame_at(time), glb.shown(time)
        assert sorted(shown) == sorted(places(time))
        assert np.allclose([shown[orn] for orn in frame.id], frame.position, atol=1e-4)
        turns = [glb.shown(time, "rotation")[orn] for orn in frame.id]
        assert np.allclose(Rotation.from_quat(turns).apply((1, 0, 0)), frame.heading, atol=1e-3)
        assert abs(roll_of(turns[CIRCLES], "none")) == pytest.approx(np.arctan(1.5), abs=1e-3)
        assert glb.shown(time, "scale")[WRAPS] == pytest.approx(LENGTH)


def test_no_orn_is_seen_crossing_the_world(path):
    flights.assert_no_streak(Glb(path).shown)


def test_a_quaternion_never_flips_between_keys(tmp_path):
    glb = Glb(export(tmp_path / "laps.glb", seconds=4))
    _, turns, _ = glb.tracks[glb.orns[CIRCLES], "rotation"]
    assert np.einsum("ij,ij->i", turns[1:], turns[:-1]).min() > 0.99


def test_colours_are_in_linear_light_and_change_with_the_state(path):
    glb = Glb(path)
    body, _ = glb["meshes"][glb["nodes"][glb.orns[WRAPS]]["mesh"]]["primitives"]
    pointer = f"/materials/{body['material']}/pbrMetallicRoughness/baseColorFactor"
    assert glb["materials"][body["material"]]["name"], "Blender needs one to animate it"
    assert "COLOR_0" not in body["attributes"], "Blender cannot animate a colour over those"
    assert glb.at(pointer, 0.3) == pytest.approx([0.0052, 0.6867, 1, 1], abs=1e-3)
    assert glb.at(pointer, 0.4) == pytest.approx([1, 0.0887, 0.162, 1], abs=1e-3)


def test_another_reader_finds_each_beak_ahead_of_its_orn(path):
    scene, frame = trimesh.load(path), frame_at(0)
    beaks = [
        each.vertices.mean(axis=0)
        for each in scene.dump()
        if tuple(each.visual.material.baseColorFactor[::2]) == (255, 0)
        and each.visual.material.baseColorFactor[1] > 150
        and np.ptp(each.vertices, axis=0).max() > 0
    ]
    # The mean of an arrow's twelve beak vertices is 5/12 of its length ahead.
    for ahead in frame.position + 5 / 12 * LENGTH * frame.heading:
        assert np.linalg.norm(beaks - ahead, axis=1).min() < 1e-3


def test_a_rate_between_ticks_and_a_directed_camera(tmp_path):
    keys = [
        {"at": 0, "camera": {"position": [0, 0, 30], "look_at": [0, 0, 0], "fov": 50}},
        {"at": 1, "camera": {"position": [30, 0, 0], "look_at": [0, 0, 0], "fov": 20}},
    ]
    scene = orndroids.load_scene("classic", timeline=keys)
    sim, twin = orndroids.Simulation(scene), orndroids.Simulation(scene)
    clip = orndroids.record(sim, tmp_path / "x.glb", seconds=1, fps=24)
    assert sim.tick == 60 and "x.glb" in clip._repr_html_()
    glb, ticks = Glb(clip.path), []
    for count in 2, 1:
        twin.step(count)
        ticks.append(twin.frame().position)
    shown = glb.shown(1 / 24)
    assert np.allclose([shown[orn] for orn in twin.frame().id], np.mean(ticks, axis=0), atol=1e-3)

    (camera,) = (index for index, node in enumerate(glb["nodes"]) if "camera" in node)
    assert glb.at((camera, "translation"), 1) == pytest.approx([30, 0, 0], abs=1e-4)
    looking = Rotation.from_quat(glb.at((camera, "rotation"), 1)).apply((0, 0, -1))
    assert looking == pytest.approx([-1, 0, 0], abs=1e-4)
    assert glb.at("/cameras/0/perspective/yfov", 1) == pytest.approx(np.radians(20))
