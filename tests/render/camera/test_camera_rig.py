"""The five cameras, and picking."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.base.frame import Volume
from orndroids.render import Camera, CameraRig
from orndroids.render.camera.controllers import ChaseController, HandController
from orndroids.render.camera.rig import MODES
from orndroids.render.camera.view import pick
from orndroids.render.rows import take
from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from tests.render.canvas import changed
from tests.render.frames import PLAIN, frame_of, stage_of


def film(cameras, sim, ticks):
    path = []
    for _ in range(ticks):
        sim.step()
        cameras.update(sim.frame(), 1 / 60, watched=7)
        path.append(cameras.camera)
    return path


def test_every_change_of_camera_glides_and_arrives():
    sim, cameras = Simulation("classic"), CameraRig()
    sim.step(600)
    path, ends = film(cameras, sim, 1), {}
    for mode in (*MODES[1:4], "orbit"):
        cameras.choose(mode)
        path += film(cameras, sim, 150)
        ends[mode] = cameras.camera, sim.frame()
    strides = np.linalg.norm(np.diff([camera.eye for camera in path], axis=0), axis=1)
    assert strides.max() < 0.05 * np.linalg.norm(path[0].eye)

    camera, frame = ends["follow"]
    seen = camera.view((0, 0, 100, 100)).project(frame.position[frame.tribe == frame.tribe[7]])
    assert ((seen[:, :2] > 0) & (seen[:, :2] < 100)).all()
    camera, frame = ends["chase"]
    assert camera.view((0, 0, 100, 100)).project(frame.position[7])[:2] == pytest.approx(50, abs=15)
    assert (frame.position[7] - camera.eye) @ frame.heading[7] > 0
    camera, frame = ends["eyes"]
    assert np.linalg.norm(camera.eye - frame.position[7]) < 2
    sight = camera.target - camera.eye
    assert sight @ frame.heading[7] > 0.9 * np.linalg.norm(sight)


def test_the_tour_visits_the_tribes_in_turn_without_a_cut():
    sim, cameras = Simulation("classic"), CameraRig()
    cameras.update(sim.frame(), 0)
    cameras.choose("tour")
    eyes, visited = [], []
    for _ in range(1140):
        cameras.update(sim.frame(), 0.1)
        eyes.append(cameras.camera.eye)
        if cameras.rides_orn and cameras.subject % 3 not in visited:
            visited.append(cameras.subject % 3)
    assert visited == [0, 1, 2]
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 0.15 * sim.frame().stage.size


def test_with_nobody_watched_the_eyes_are_those_of_one_who_sees_its_tribe():
    sim, cameras = Simulation("default"), CameraRig()
    sim.step(900)
    cameras.choose("eyes")
    cameras.update(sim.frame(), 5)
    mates = sim.frame().position[sim.frame().tribe == sim.frame().tribe[0]]
    assert np.mean(cameras.camera.view((0, 0, 100, 100)).project(mates)[:, 2] > 0) > 0.7


@pytest.mark.parametrize("heading", [(0, 1, 0), (0, -1, 0), (0, 0, 1), (1, 1, 1)])
@pytest.mark.parametrize("mode", MODES)
def test_cameras_survive_any_heading_and_the_last_death(mode, heading):
    sim, cameras = Simulation(load_scene("classic", numB=1, numTribes=1)), CameraRig()
    sim.place(velocity=[heading])
    cameras.choose(mode)
    for rows in ([0], [0], []):
        frame = take(sim.frame(), np.array(rows, int))
        for seconds in (0, 2):
            cameras.update(frame, seconds)
            assert np.isfinite(cameras.camera.view((0, 0, 64, 64)).matrix).all()


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_a_chase_keeps_a_level_horizon_through_any_climb_or_dive(plane):
    sim, cameras = (
        Simulation(load_scene("classic", world={"plane": plane})),
        CameraRig(mode="chase"),
    )
    for _ in range(200):
        sim.step(6)
        cameras.update(sim.frame(), 0.1)
        camera = cameras.camera
        ahead = (camera.target - camera.eye) * (1e4, 0, 1e4)
        side = np.cross(ahead, (0, 0.3, 0))
        ends = camera.view((0, 0, 100, 100)).project([ahead - side, ahead + side])[:, 1]
        assert 50 < ends[0] < 100 and ends[0] == pytest.approx(ends[1], abs=0.1)


def test_the_subject_of_a_chase_is_neither_hidden_nor_like_the_rest(canvas):
    def picture(*others):
        frame = frame_of([(0, 0, 0), *others], stage=stage_of(look=PLAIN))
        camera = ChaseController().follow(frame, 0, lag=0, seconds=0, inside=False)
        view = camera.view(canvas.target.viewport)
        canvas.renderer.upload(frame)
        canvas.renderer.draw(view, canvas.target)
        return canvas.pixels(), camera, view

    alone, camera, view = picture()
    assert not changed(alone, picture(0.3 * camera.eye)[0]).any()
    pixels, _, _ = picture((0, 0, 1.2))
    subject, other = (
        pixels[239 - int(y), int(x)].sum() for x, y, _ in view.project([(0, 0, 0), (0, 0, 1.2)])
    )
    assert other < 0.8 * subject


@pytest.mark.parametrize("shape", ["box", "cylinder", "sphere"])
def test_no_obstacle_hides_the_subject_of_a_chase(canvas, shape):
    def picture(*obstacles, chased=True):
        frame = frame_of([(0, 0, 0)], stage=stage_of(look=PLAIN, obstacles=obstacles))
        camera = ChaseController().follow(frame, 0, lag=0, seconds=0, inside=False)
        view = (camera if chased else replace(camera, subject=None)).view(canvas.target.viewport)
        canvas.renderer.upload(frame)
        canvas.renderer.draw(view, canvas.target)
        x, y, _ = view.project((0, 0, 0)).astype(int)
        return canvas.pixels(), np.s_[235 - y : 244 - y, x - 4 : x + 5]

    alone, middle = picture()
    between = Volume(shape, (-1.6, 0.6, 0), (0.7, 0.7, 0.7))
    assert changed(alone, picture(between, chased=False)[0])[middle].all()
    hidden = changed(alone, picture(between)[0])
    assert hidden.any() and not hidden[middle].any()


@pytest.mark.parametrize("mode", ["follow", "chase"])
def test_the_horizon_stays_level_in_a_glide(mode):
    frame, cameras = Simulation("classic").frame(), CameraRig()
    cameras.update(frame, 0)
    cameras.free.orbit(0.4, 0.25)
    for goal in "orbit", mode, "orbit":
        if goal != cameras.mode:
            cameras.choose(goal)
        for _ in range(13):
            cameras.update(frame, 0.1)
            right = cameras.camera.view((0, 0, 100, 100)).view[:3, 0]
            assert right[1] == pytest.approx(0, abs=1e-6)


def test_picking_takes_the_foremost_and_never_one_behind_the_eye():
    sim = Simulation(load_scene("classic", numB=3, **{"world.edges": "open"}))
    sim.place(position=[(0, 0, -5), (0, 0, 5), (0, 0, 30)])
    view = Camera(np.array([0.0, 0, 20]), np.zeros(3)).view((0, 0, 400, 400))
    assert pick(sim.frame(), 0, view, np.array([200, 200]), 20) == 1
    assert pick(sim.frame(), 0, view, np.array([20, 20]), 20) is None


def test_choosing_a_camera_again_moves_the_inspector_to_the_next_tribe():
    frame, cameras = Simulation("classic").frame(), CameraRig(mode="chase")
    assert cameras.update(frame, 0, watched=7) is None
    cameras.choose("chase")
    assert frame.tribe[cameras.update(frame, 0, watched=7)] == (frame.tribe[7] + 1) % 3
    assert cameras.update(frame, 0, watched=7) is None, "while the Player has yet to hear of it"


@pytest.mark.parametrize("preset", ["classic", "flat", "obstacles"])
def test_a_saved_camera_starts_where_it_was_left(preset):
    scene, moved, fresh = load_scene(preset), CameraRig(), CameraRig()
    moved.update(Simulation(scene).frame(), 0)
    assert moved.free.settings() == {}
    moved.free.orbit(1.3, 0.1)
    moved.free.zoom(3)
    moved.free.pan(0.2, -0.1)
    left = moved.free.camera
    saved = Simulation(scene.changed(moved.free.settings())).frame()
    for cameras in (moved, fresh):
        cameras.update(saved, 0)
        assert cameras.camera.eye == pytest.approx(left.eye, abs=0.05)
        assert cameras.camera.target == pytest.approx(left.target, abs=0.05)
        assert cameras.free.settings() == {}


def test_a_camera_taken_by_hand_starts_where_it_was_and_follows_the_mouse():
    taken = Camera(np.array([3.0, 4, 12]), np.array([1.0, 0, 0]), fov=30)
    hand = HandController(taken)
    assert hand.camera.eye == pytest.approx(taken.eye)
    hand.zoom(2)
    hand.orbit(0.1, 0.05)
    assert hand.camera.target == pytest.approx(taken.target)
    distances = [np.linalg.norm(each.eye - each.target) for each in (taken, hand.camera)]
    assert distances[0] / distances[1] == pytest.approx(1.12**2)
    hand.pan(0.2, 0.1)
    assert hand.camera.view((0, 0, 100, 100)).project(taken.target)[:2] == pytest.approx((70, 40))


def test_a_chase_cannot_be_panned_and_keeps_its_distance():
    frame, chase = Simulation("classic").frame(), ChaseController()
    length = frame.stage.tribes[0].length * frame.stage.look.scale
    chase.pan(1, 1)
    chase.orbit(0.3, 9)
    for notches, lengths in (0, 3), (1e6, 2), (-1e6, 60):
        chase.zoom(notches)
        camera = chase.follow(frame, 0, lag=0, seconds=0, inside=False)
        assert np.linalg.norm(camera.eye - frame.position[0]) == pytest.approx(lengths * length)
