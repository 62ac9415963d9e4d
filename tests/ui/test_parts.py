"""Cameras, picking, cards, captures and the worker, with no window."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from orndroids.render import Camera
from orndroids.scene import load_scene
from orndroids.simulation import Simulation
from orndroids.ui import capture, cards, worker
from orndroids.ui.cameras import MODES, Cameras
from orndroids.ui.controls import HELP
from orndroids.render.picking import pick, take


def player_of(sim):
    return SimpleNamespace(frame=sim.frame(), lag=0.0, picked=None)


def film(cameras, player, sim, ticks):
    poses = []
    for _ in range(ticks):
        sim.step()
        player.frame = sim.frame()
        cameras.update(player, 1 / 60)
        poses.append(cameras.pose)
    return poses


def test_every_change_of_camera_glides_and_arrives():
    sim, cameras = Simulation("classic"), Cameras()
    sim.step(600)
    player = player_of(sim)
    player.picked = 7
    poses, ends = film(cameras, player, sim, 1), {}
    for mode in (*MODES[1:4], "orbit"):
        cameras.choose(mode)
        poses += film(cameras, player, sim, 150)
        ends[mode] = cameras.pose, player.frame
    strides = np.linalg.norm(np.diff([pose.eye for pose in poses], axis=0), axis=1)
    assert strides.max() < 0.05 * np.linalg.norm(poses[0].eye)

    pose, frame = ends["tribe"]
    seen = pose.view((0, 0, 100, 100)).project(frame.position[frame.tribe == frame.tribe[7]])
    assert ((seen[:, :2] > 0) & (seen[:, :2] < 100)).all()
    pose, frame = ends["chase"]
    assert pose.view((0, 0, 100, 100)).project(frame.position[7])[:2] == pytest.approx(50, abs=12)
    assert (frame.position[7] - pose.eye) @ frame.heading[7] > 0
    pose, frame = ends["eyes"]
    assert np.linalg.norm(pose.eye - frame.position[7]) < 2
    sight = pose.target - pose.eye
    assert sight @ frame.heading[7] > 0.9 * np.linalg.norm(sight)


def test_the_tour_visits_the_tribes_in_turn_without_a_cut():
    sim, cameras = Simulation("classic"), Cameras()
    player = player_of(sim)
    cameras.update(player, 0)
    cameras.choose("tour")
    eyes, visited = [], []
    for _ in range(1140):
        cameras.update(player, 0.1)
        eyes.append(cameras.pose.eye)
        if cameras._shot == "chase" and cameras._subject % 3 not in visited:
            visited.append(cameras._subject % 3)
    assert visited == [0, 1, 2]
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 0.12 * np.linalg.norm(eyes[0])


def test_with_nobody_picked_the_eyes_are_those_of_one_who_sees_its_tribe():
    sim, cameras = Simulation("default"), Cameras()
    sim.step(900)
    player = player_of(sim)
    cameras.choose("eyes")
    cameras.update(player, 5)
    mates = player.frame.position[player.frame.tribe == player.frame.tribe[0]]
    assert np.mean(cameras.pose.view((0, 0, 100, 100)).project(mates)[:, 2] > 0) > 0.7


@pytest.mark.parametrize("heading", [(0, 1, 0), (0, -1, 0), (0, 0, 1), (1, 1, 1)])
@pytest.mark.parametrize("mode", MODES)
def test_cameras_survive_any_heading_and_the_last_death(mode, heading):
    sim, cameras = Simulation(load_scene("classic", numB=1, numTribes=1)), Cameras()
    sim.place(velocity=[heading])
    player = player_of(sim)
    cameras.choose(mode)
    for rows in ([0], [0], []):
        player.frame = take(sim.frame(), np.array(rows, int))
        for seconds in (0, 2):
            cameras.update(player, seconds)
            assert np.isfinite(cameras.pose.view((0, 0, 64, 64)).matrix).all()


def test_picking_takes_the_foremost_and_never_one_behind_the_eye():
    sim = Simulation(load_scene("classic", numB=3, **{"world.edges": "open"}))
    sim.place(position=[(0, 0, -5), (0, 0, 5), (0, 0, 30)])
    view = Camera(np.array([0.0, 0, 20]), np.zeros(3)).view((0, 0, 400, 400))
    assert pick(sim.frame(), 0, view, np.array([200, 200]), 20) == 1
    assert pick(sim.frame(), 0, view, np.array([20, 20]), 20) is None


@settings(max_examples=25)
@given(st.text(max_size=60), st.integers(1, 80), st.sampled_from([40, 300, 680]))
def test_any_message_fits_its_card(text, repeats, widest):
    image = cards.typeset(cards.Card(text * repeats), 1.0, widest)
    assert image.width <= max(widest, 64)
    assert image.height <= (cards.MOST_LINES + 1) * cards.LINE


def test_a_slow_job_leaves_the_caller_free_to_abandon_it():
    gate = threading.Event()

    def abandon(_waited):
        raise worker.Abandoned

    helper = worker.Worker(abandon)
    with pytest.raises(worker.Abandoned):
        helper.run(gate.wait)
    assert helper.busy
    gate.set()
    helper.finish()
    assert not helper.busy


PICTURE = SimpleNamespace(read=lambda: Image.effect_noise((64, 48), 60).convert("RGB"))


def test_captures_in_one_second_never_share_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(capture.time, "strftime", lambda _: "shot")
    (tmp_path / "shot.png").write_text("mine")
    camera = capture.Capture()
    camera.request_screenshot()
    camera.request_screenshot()
    camera.take(PICTURE, 0)
    assert {path.name for path in tmp_path.iterdir()} == {"shot.png", "shot-2.png", "shot-3.png"}
    assert (tmp_path / "shot.png").read_text() == "mine"


@pytest.mark.parametrize("frame_seconds", [1 / 144, 1 / 30, 0.1])
def test_a_clip_runs_at_true_speed_on_any_machine(tmp_path, monkeypatch, frame_seconds):
    av = pytest.importorskip("av")
    monkeypatch.chdir(tmp_path)
    camera, flown = capture.Capture(), 0.0
    camera.toggle_clip()
    camera.take(PICTURE, 0)
    while flown < 1 - 1e-6:
        flown += (seconds := camera.paced(frame_seconds))
        camera.take(PICTURE, seconds)
    camera.toggle_clip()
    with av.open(str(next(tmp_path.glob("*.mp4")))) as video:
        assert sum(1 for _ in video.decode(video=0)) == 31


def test_a_full_disk_costs_only_the_capture(tmp_path, monkeypatch, caplog):
    resource = pytest.importorskip("resource")
    monkeypatch.chdir(tmp_path)
    camera, limits = capture.Capture(), resource.getrlimit(resource.RLIMIT_FSIZE)
    camera.request_screenshot()
    camera.toggle_clip()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        for _ in range(5):
            camera.take(PICTURE, 1 / 20)
        camera.stop_clip()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2
    assert "Saved" not in caplog.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("room", [(276, 700), (680, 250), (-20, 1)])
def test_the_keys_shrink_to_fit_a_small_window(room):
    whole, small = cards.typeset(HELP, 2, 680, 720), cards.typeset(HELP, 2, *room)
    share = max(min(2 * np.divide(room, whole.size)), 0)
    assert share < 1
    assert small.size == pytest.approx(np.multiply(whole.size, share), abs=2)
