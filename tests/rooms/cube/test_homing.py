"""Nobody gets lost."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.base.frame import Volume
from orndroids.base.look import Room
from orndroids.render.camera.rig import MODES
from orndroids.render.rows import take
from orndroids.rooms.person import ACTIONS, Hand, Head, yaw_pitch_roll
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.rooms.cube.flocks import flock
from tests.rooms.cube.visiting import room_of

STEP = 0.25  # seconds
ROOMS = "cube", "three walls", "headset"
FLOCK = flock(60)


def shows_orns(room, frame):
    """Whether a wall has an Orn that is more than a speck: within two widths of the world."""
    near = np.linalg.norm(frame.position - room.eye, axis=1) < 2 * frame.stage.size
    return (near & room.shows(frame.position)).any()


def longest_empty(seen):
    """The most seconds between two looks that found an Orn."""
    return STEP * np.diff(np.flatnonzero([True, *seen, True])).max()


def pointing(yaw=0, pitch=0, stick=(0, 1), held=()):
    return Hand(np.array([0.2, 1.3, -0.3]), yaw_pitch_roll(yaw, pitch), frozenset(held), stick)


def random_visit(scene, name, seed, tick_rate):
    """Ten minutes of flying and pressing. Returns whether each look found an Orn, and the eyes."""
    player = Player(LiveSource(Simulation(load_scene(scene, seed=seed, tick_rate=tick_rate))))
    room, random = room_of(name, dict(player.commands)), np.random.default_rng(seed)
    seen, eyes, left, homes = [], [], 0, 0
    for _ in range(round(600 / STEP)):
        if (left := left - STEP) <= 0:
            left, growth = random.uniform(0.5, 15), random.choice([-1, 0, 0, 0, 0, 1])
            stick = random.choice([-1, 0, 0, 0, 0.4, 1]), random.choice([-1, 0, 1, 1, 1])
            held = [action for action in ACTIONS if random.random() < 0.1]
            room.hand = pointing(random.uniform(-180, 180), random.uniform(-90, 90), stick, held)
        for _ in range(3):
            player.advance(STEP / 3)
        if player.state.homes != homes:
            homes = player.state.homes
            room.cameras.restart()
        room.frame(player.state, STEP)
        room.navigator.navigate("grow", growth, STEP)
        seen.append(shows_orns(room, player.state.frame))
        eyes.append(room.eye / player.state.frame.stage.size)
    return seen, eyes


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("scene", "name", "seed", "tick_rate"),
    [
        ("classic", "three walls", 1, 12),  # Ticks are most of the cost.
        ("couzin-parallel", "headset", 2, 12),
        *(slow("classic", name, 3, 60) for name in ("cube", "cave", "desk")),
        *(slow(scene, "three walls", 4, 60) for scene in ("default", "sheepdog", "geese")),
        *(slow("couzin-parallel", name, 5, 60) for name in ("cube", "three walls")),
        slow("geese", "headset", 6, 60),
    ],
)
def test_a_random_visitor_never_empties_the_walls_for_five_seconds(scene, name, seed, tick_rate):
    seen, eyes = random_visit(scene, name, seed, tick_rate)
    assert longest_empty(seen) <= 5
    assert np.ptp(eyes, axis=0).max() > 1, "the visitor must get about"


def watch(room, seconds, frame_at=lambda time: FLOCK, paused=False):
    """Show made-up frames. Returns whether each look found an Orn, and the eyes."""
    seen, eyes = [], []
    for time in np.arange(0, seconds, STEP):
        state = SimpleNamespace(frame=frame_at(time), lag=0.0, room=Room(), paused=paused)
        vars(state).update(watched=None, reads_cursor=False, scene=None, tick_seconds=0)
        room.frame(state, STEP)
        seen.append(shows_orns(room, state.frame))
        eyes.append(room.eye)
    return seen, np.array(eyes)


@pytest.mark.parametrize("name", ROOMS)
@pytest.mark.parametrize("way", [(0, 0), (180, 0), (90, 0), (0, 90), (0, -90)])
def test_a_held_stick_slows_to_a_stop_with_the_flock_in_sight(name, way):
    room = room_of(name)
    room.hand = pointing(*way)
    seen, eyes = watch(room, 30)
    speeds = np.linalg.norm(np.diff(eyes, axis=0), axis=1) * room.navigator.transform.scale / STEP
    assert all(seen)
    assert speeds[0] == pytest.approx(2, abs=0.1) and speeds[-1] < 0.1


@pytest.mark.parametrize("name", ROOMS)
def test_nobody_flies_under_the_ground(name):
    stage = replace(FLOCK.stage, obstacles=(Volume("ground", (0, -6, 0), (1, 1, 1)),))
    room = room_of(name)
    room.hand = pointing(0, -80)
    _, eyes = watch(room, 10, lambda time: replace(FLOCK, stage=stage))
    assert -6 < eyes[:, 1].min() < -3


def test_the_ground_gives_way_to_a_crouching_head_and_comes_back():
    stage = replace(FLOCK.stage, obstacles=(Volume("ground", (0, -2, 0), (1, 1, 1)),))
    room, heights = room_of("three walls"), []
    for metres in 1.65, 1.6, 0.2, 1.65:
        room.navigator.head = Head(np.array([0, metres, 0]))
        heights.append(watch(room, 1, lambda time: replace(FLOCK, stage=stage))[1][-1, 1])
    standing, nodding, crouching, risen = np.add(heights, 2) * room.navigator.transform.scale
    assert standing < 1.45, "the world must be a tabletop"
    assert (nodding, crouching, risen) == pytest.approx((standing - 0.05, 0.1, standing))


@pytest.mark.parametrize("name", [*ROOMS, "desk"])
@pytest.mark.parametrize("edges", ["open", "soft"])
@pytest.mark.parametrize("parts", [1, 2])
def test_the_room_keeps_with_a_flock_that_leaves_or_splits(name, edges, parts):
    start = flock(60, edges=edges)
    ways = np.array([(0, 0.6, 0.8), (0, -0.6, -0.8)])[start.id % parts]

    def frame_at(time):
        return replace(start, position=start.position / 3 + 6 * time * ways)

    assert longest_empty(watch(room_of(name), 40, frame_at)[0]) <= 5


@pytest.mark.parametrize("name", ROOMS)
def test_with_no_orns_the_room_keeps_near_their_world(name):
    room = room_of(name)
    room.hand = pointing(150, 20)
    _, eyes = watch(room, 40, lambda time: take(FLOCK, np.arange(0)))
    assert np.linalg.norm(eyes, axis=1).max() < 2 * FLOCK.stage.size


def test_an_idle_room_drifts_home_unless_it_is_paused_or_the_wand_is_waved():
    room = room_of("cube")
    watch(room, 1)
    home = room.packet.transform.to_room()
    room.navigator.move((2, 1, 3), turn=170, growth=2)
    _, eyes = watch(room, 45, paused=True)
    for yaw in 0, 20, 0:
        room.hand = pointing(yaw, stick=(0, 0))
        np.testing.assert_allclose(watch(room, 20)[1][-1], eyes[0])
    _, eyes = watch(room, 22)
    np.testing.assert_allclose(room.packet.transform.to_room(), home, atol=1e-9)
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < np.ptp(eyes, axis=0).max() / 10
    assert room.navigator.settings() == {}


def test_the_wands_home_button_acts_once():
    presses = []
    room = room_of("cube", {"home": lambda: presses.append(1)})
    room.hand = pointing(held=["home"])
    watch(room, 1)
    assert presses == [1]


@pytest.mark.parametrize("mode", MODES)
def test_a_headset_stays_still_whatever_the_camera_and_however_long_it_is_idle(mode):
    frame = Simulation(load_scene("film", numB=30)).frame()
    room = room_of("headset")
    watch(room, 1, lambda time: frame)
    room.cameras.cut(frame, mode)
    room.navigator.move((1, 0, 0))
    if mode != "orbit":
        room.cameras.choose(mode)
    _, eyes = watch(room, 45, lambda time: replace(frame, time=time))
    assert not np.ptp(eyes, axis=0).any()


def test_a_headset_goes_home_and_after_a_flock_only_in_the_dark():
    room, start, brightness = room_of("headset"), flock(60, edges="open"), []

    def frame_at(time):
        brightness.append(room.cameras.brightness)  # of the frame before
        if time == 2:
            room.cameras.choose("orbit")
        return replace(start, position=start.position + np.array([5 * time, 0, 0]))

    _, eyes = watch(room, 40, frame_at)
    jumps = np.flatnonzero(np.diff(eyes, axis=0).any(axis=1))
    assert 2 <= len(jumps) <= 4 and jumps[0] * STEP < 2.5
    assert not np.array(brightness)[jumps + 2].any()
