import numpy as np
import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.render.camera.framing import Extent, lowest_eye
from orndroids.render.scenery.props import origin_radius
from orndroids.scene import preset_names
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.rooms.cube.occupancy import occupancy
from tests.rooms.cube.visiting import room_of


@pytest.mark.parametrize(("count", "others"), [(25, 0.5), (400, 0.7)])
def test_the_default_scene_keeps_orns_on_the_walls(count, others):
    shares = np.array([occupancy(count, seed) for seed in (11, 12, 13)])
    assert shares[:, 0].min() >= 0.9
    assert shares.mean(axis=0).min() >= others


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_starts_well_from_inside(preset):
    player = Player(LiveSource(Simulation(load_scene(preset))))
    rooms = {name: room_of(name) for name in ("cube", "three walls", "headset")}
    for seconds in 0, 1:  # and once the first clump has opened
        player.run_to(seconds)
        frame = player.state.frame
        for name, room in rooms.items():
            room.frame(player.state, seconds)
            ahead = frame.position[room.ahead(frame.position)]
            assert len(ahead) > 0.1 * len(frame.id), name
            assert room.eye[1] > lowest_eye(frame.stage, extent_of(frame), room.eye, True), name
            if preset in ("starlings", "geese"):  # Dark birds need the sky behind them.
                assert (ahead[:, 1] > room.eye[1]).mean() > 0.9, name
            if frame.stage.look.origin and room.cameras.mode == "orbit":
                distance = np.linalg.norm(room.eye)
                width = 2 * np.degrees(np.arcsin(origin_radius(frame.stage) / distance))
                aside = np.degrees(np.arccos(room.eye[2] / distance))
                assert width < (20 if name == "cube" else 12), name
                assert aside > width / 2 + 10, f"{name}: the sphere would hide the lure"


def extent_of(frame):
    extent = Extent()
    extent.follow(frame, 0)
    return extent


@pytest.mark.parametrize("name", ["cube", "three walls", "headset", "desk"])
@pytest.mark.parametrize("corner", [(0, 0, 20), (-18, 0, 12), (0, 20, 0), (0, -15, 10)])
def test_a_flock_that_starts_in_a_corner_of_its_world_is_ahead(name, corner):
    places = {"nest": {"centre": corner, "radius": 3}}
    scene = Scene(numB=20, world={"size": 60}, places=places, tribes=[{"spawn": "nest"}])
    room, state = room_of(name), Player(LiveSource(Simulation(scene))).state
    room.frame(state, 0)
    assert room.ahead(state.frame.position).mean() > 0.15
