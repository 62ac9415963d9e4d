"""The person, in pictures and in exports."""

import numpy as np
import pytest
import trimesh
from pxr import Usd, UsdGeom
from scipy.spatial.transform import Rotation

from orndroids import Scene, Simulation
from orndroids.render.camera.view import pick
from tests.export.flights import FPS, export
from tests.export.readers import Glb
from tests.render.canvas import changed, span
from tests.render.frames import PLAIN, frame_of, stage_of

LOOK = PLAIN | {"shape": "person", "theme": "light"}
STAGE = stage_of(edges="open", length=0.5, plane="xz", look=LOOK)
FLOOR, STRIDE = -0.3, 1.36


def body(pixels):
    return pixels.min(axis=-1) < 225


def walked(canvas, speed, distance):
    canvas.renderer.upload(frame_of([]))
    times = np.linspace(0, distance / (speed or 1), 3)
    frames = (frame_of((0, 0, 0), (speed, 0, 0), STAGE, time) for time in times)
    return canvas.draw(*frames, eye=(0, 0.5, 4), at=(0, 0.5, 0))


@pytest.mark.parametrize("away", [20, 150])
def test_it_is_upright_and_of_human_size_near_and_far_even_in_a_turn(canvas, away):
    turning = frame_of((0, 0, 0), (0, 0, 0), STAGE, acceleration=np.float32([[0, 0, 9]]))
    mask = body(canvas.draw(turning, eye=(away, 0.5, 0), at=(0, 0.5, 0)))
    pixels = canvas.view.pixels_per_radian / away
    assert span(mask) == pytest.approx((0.53 * pixels, 1.7 * pixels), abs=2)


def test_it_strides_by_the_ground_covered_and_stands_still_at_rest(canvas):
    apart = walked(canvas, 1, STRIDE / 4)
    assert changed(apart, walked(canvas, 3, 1.25 * STRIDE)).sum() < 5
    feet = span(body(apart)[180:])[0] * 4 / canvas.view.pixels_per_radian
    assert feet == pytest.approx(STRIDE / 2 + 0.2, abs=0.06)  # a step and a shoe
    assert not changed(walked(canvas, 0, 0.1), walked(canvas, 0, 0.4)).any()


def test_a_click_on_the_head_picks_it(canvas):
    frame = frame_of([(0, 0, 0), (0, 0, -3)], stage=STAGE)
    canvas.draw(frame, eye=(0, 3, 9))
    assert pick(frame, 0, canvas.view, canvas.view.project((0, 1.0, 0))[:2], 5) == 0


@pytest.mark.parametrize("radius", [0, 0.25])
def test_its_feet_are_on_the_ground_of_a_3d_world(canvas, radius, tmp_path):
    scene = Scene(
        numB=1,
        numTribes=1,
        tribes=[{"length": 0.5}],
        obstacles=[{"shape": "ground", "centre": [0, -2, 0]}],
        motion={"mover": "walk", "radius": radius},
        look=LOOK,
    )
    sim = Simulation(scene)
    sim.step(240)
    sim.place(velocity=[(0, 0, 0)])
    frame = sim.frame()
    at = frame.position[0] * (1, 0, 1) + (0, -2, 0)
    mask = body(canvas.draw(frame, eye=np.add(at, (0, 0, 6)), at=at))
    assert np.flatnonzero(mask.any(axis=1)).max() == pytest.approx(119.5, abs=1.5)

    path = export(tmp_path / "a.glb", lambda time: frame_of(frame.position, 0, frame.stage, time))
    assert trimesh.load(path).bounds[:, 1] == pytest.approx((-2, -0.3), abs=0.04)


def turning(time):
    """One walks at a stride a second and would bank, and one stands."""
    velocity, lean = [(STRIDE, 0, 0), (0, 0, 0)], np.float32([(0, 0, 9)] * 2)
    return frame_of([(STRIDE * time, 0, 0), (0, 0, 2)], velocity, STAGE, time, acceleration=lean)


def test_in_gltf_it_is_upright_and_strides(tmp_path):
    glb = Glb(export(tmp_path / "a.glb", turning))
    turns = list(glb.shown(0.5, "rotation").values())
    assert Rotation.from_quat(turns).apply((0, 1, 0))[:, 1] == pytest.approx(1)
    start, half, whole = (glb.at((glb.orns[0], "weights"), time) for time in (0, 0.5, 1))
    assert (start.argmax(), half.argmax(), whole.argmax()) == (0, 6, 0)
    assert not glb.at((glb.orns[1], "weights"), 0.5).any()


def test_in_usd_it_strides(tmp_path):
    stage = Usd.Stage.Open(str(export(tmp_path / "a.usda", turning)))
    orns = UsdGeom.PointInstancer(stage.GetPrimAtPath("/Flight/Orns"))
    walking, standing = np.transpose([orns.GetProtoIndicesAttr().Get(code) for code in range(FPS)])
    assert len(set(walking)) >= 10 and len(set(standing)) == 1
