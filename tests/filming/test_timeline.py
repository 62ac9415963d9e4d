"""Every kind of picture obeys the timeline, shown by a light placed by hand."""

import numpy as np
import pytest

from orndroids import Scene, Simulation
from orndroids.filming.offline import open_renderer
from orndroids.filming.shot import plan_shot
from orndroids.render import CameraRig
from orndroids.render.panorama import Dome
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.packet import PacketCodec
from orndroids.rooms.walls import load_layout
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.render.canvas import middle

LIGHT = [40, 30, 0]


def scene_of(look_at):
    return Scene(
        numB=1,
        numTribes=1,
        world={"size": 100},
        lights=[{"position": LIGHT}],
        look={"trails": 0, "ground": False, "fog": 0},
        timeline=[
            {"at": 0, "camera": {"position": [0, 0, 9]}},
            {"at": 0, "over": 0.1, "set": {"look.scale": 0.1}},
            {"at": 0.1, "camera": {"position": [20, 30, 0], "look_at": look_at}},
        ],
    )


@pytest.mark.parametrize(
    "projection, dome, look_at, wanted",
    [
        ("perspective", None, LIGHT, (60, 60)),
        ("equirect", None, [21, 29, 0], (120, 30)),
        ("equirect", None, [20, 30, -1], (180, 60)),
        ("fisheye", Dome(30), LIGHT, (60, 100)),
        ("fisheye", Dome(90, 60), LIGHT, (60, 60)),
        ("fisheye", Dome(0, 270), [20, 30, -1], (100, 60)),
    ],
    ids=["flat", "pitched", "turned", "tilted", "upright", "wide"],
)
def test_the_light_is_where_the_camera_puts_it(projection, dome, look_at, wanted, tmp_path):
    size = 120 * (1 + (projection == "equirect")), 120
    shot = plan_shot(tmp_path / "a.png", size=size, projection=projection, dome=dome)
    with open_renderer(shot) as renderer:
        (picture,) = renderer.pictures(Player(LiveSource(Simulation(scene_of(look_at)))), 0.1)
    assert middle(np.asarray(picture).min(axis=-1) > 200) == pytest.approx(wanted, abs=1)


def test_the_other_ranks_get_the_directed_look_and_place():
    sim, navigator = Simulation(scene_of(LIGHT)), Navigator(load_layout("cube"), Scene().room)
    rig, leader, wall = CameraRig(navigator), PacketCodec(), PacketCodec()
    for scale in (0.55, 0.1):
        sim.step(3)
        rig.update(frame := sim.frame(), 0.05)
        packet = wall.unpack(*leader.pack(navigator.packet(frame, rig.camera)))
        assert packet.frame.stage.look.scale == pytest.approx(scale)
    assert packet.transform.to_world(packet.head.position) == pytest.approx([20, 30, 0])
    assert packet.transform.yaw == pytest.approx(90)
