"""The geometry, in numbers: frustums, the unfolded walls and the room's place in the world."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from orndroids.base.look import Room
from orndroids.render import View
from orndroids.rooms.cube.navigator import Navigator
from orndroids.rooms.cube.projection import off_axis, wall_views
from orndroids.rooms.cube.unfolding import Unfolded, unfold
from orndroids.rooms.person import Head, yaw_pitch_roll
from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.layout import Output, Wall, checked_layout
from tests.rooms.cube.flocks import flock

CUBE = load_layout("cube")


def navigating(layout, frame, room):
    navigator = Navigator(layout, room)
    navigator.follow(frame, 0)
    return navigator


def in_room(transform, points):
    matrix = transform.to_room()
    return np.asarray(points) @ matrix[:3, :3] + matrix[3, :3]


def test_kooimas_worked_example():
    wall = Wall("far", (-1.5, -0.75, -18), (1.5, -0.75, -18), (-1.5, 0.75, -18))
    _, projection = off_axis(wall, np.array([-1.25, 0, 0]))
    corners = np.array([[-1, -1, 0, 1], [1, 1, 0, 1]]) @ np.linalg.inv(projection)
    bounds = corners[:, :2] / -corners[:, 2:3]
    np.testing.assert_allclose(bounds * 18, [[-0.25, -0.75], [2.75, 0.75]])


def test_any_walls_corners_land_on_its_viewports_from_any_eye():
    random = np.random.default_rng(5)
    for _ in range(200):
        right, up, normal = yaw_pitch_roll(*random.uniform(-180, 180, 3))
        corner, (width, height) = random.uniform(-5, 5, 3), random.uniform(0.2, 6, 2)
        leaning = up + random.uniform(-0.015, 0.015) * right
        wall = Wall(
            "", tuple(corner), tuple(corner + width * right), tuple(corner + height * leaning)
        )
        eye = corner + random.uniform([-9, -9, 0.01], 9) @ [right, up, normal]
        view = View(*off_axis(wall, eye), (10, 20, 300, 200))
        expected = [(10, 20), (310, 20), (310, 220), (10, 220)]
        np.testing.assert_allclose(view.project(wall.corners)[:, :2], expected, atol=1e-6)
        np.testing.assert_allclose(view.eye, eye, atol=1e-9)


def test_the_cube_unfolds_into_a_cross():
    placed = {wall.name: viewport for wall, viewport in Unfolded(CUBE).placed((400, 300))}
    cells = {"left": (0, 1), "front": (1, 1), "right": (2, 1), "rear": (3, 1)}
    cells |= {"top": (1, 2), "bottom": (1, 0)}
    assert placed == {name: (100 * x, 100 * y, 100, 100) for name, (x, y) in cells.items()}
    # The ceiling's projector is turned, but on the page its picture carries on from the front's.
    assert unfold(CUBE)[4].wall.lower_left == CUBE.walls[0].upper_left


def test_tiles_keep_their_places_and_repeated_walls_lie_apart():
    places = [(0, 0), (1.1, 0), (0.5, 1.2), (0, 0), (0, 0)]
    walls = [Wall("", (x, y, -2), (x + 1, y, -2), (x, y + 1, -2)) for x, y in places]
    boxes = np.array([leaf.box for leaf in unfold(checked_layout(walls, [Output()]))])
    np.testing.assert_allclose(boxes[:3, :2], places[:3], atol=1e-9)
    for one, other in combinations(boxes, 2):
        assert (np.minimum(one[2:], other[2:]) <= np.maximum(one[:2], other[:2])).any()


@pytest.mark.parametrize("size", [0.01, 36, 5000])
@pytest.mark.parametrize("room", ["cube", "cave", "desk"])
def test_a_flock_of_any_size_starts_just_beyond_the_walls(room, size):
    layout, frame = load_layout(room), flock(2000, size)
    offsets = in_room(navigating(layout, frame, Room()).transform, frame.position) - layout.head
    wall = min(wall.distance(layout.head) for wall in layout.walls)
    assert wall < np.median(np.linalg.norm(offsets, axis=1)) < 2.5 * wall
    behind = (offsets[:, 2] > 0).mean()
    assert behind == 0 if room == "desk" else behind > 0.05


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
@pytest.mark.parametrize("room", ["cube", "cave", "desk"])
def test_a_good_share_of_any_world_starts_on_the_walls(room, plane):
    layout, frame = load_layout(room), flock(2000)
    flat = frame.position * [plane == "none" or axis in plane for axis in "xyz"]
    frame = replace(frame, position=flat, stage=replace(frame.stage, plane=plane))
    placed = [(wall, (0, 0, 1, 1)) for wall in layout.walls]
    seen = np.zeros(2000, bool)
    navigator = navigating(layout, frame, Room())
    for view in wall_views(layout, placed, navigator.packet(frame, navigator.camera)):
        x, y, depth = view.project(flat).T
        seen |= (depth > 0) & (np.abs(x - 0.5) < 0.5) & (np.abs(y - 0.5) < 0.5)
    assert seen.mean() > {"cube": 0.999, "cave": 0.7, "desk": 0.33}[room]


def test_the_scene_sets_an_orns_length_and_the_start():
    frame = flock(10, length=2.0)
    transform = navigating(CUBE, frame, Room(orn_length=0.1, start=(5, 6, 7))).transform
    tail, nose = in_room(transform, [(5, 6, 7), (7, 6, 7)])
    np.testing.assert_allclose([tail, nose - tail], [CUBE.head, (0.1, 0, 0)], atol=1e-9)


def test_flying_goes_where_the_head_faces_and_turns_about_it():
    navigator = navigating(CUBE, flock(10), Room(orn_length=0.5, start=(0, 0, 0)))
    navigator.move(turn=90, growth=2)
    np.testing.assert_allclose(
        in_room(navigator.transform, (3, 0, 0)) - CUBE.head, (0, 0, -3), atol=1e-9
    )
    navigator.head = Head(navigator.head.position, yaw_pitch_roll(90, 40))  # facing the right wall
    navigator.move((0, 0, -1))
    np.testing.assert_allclose(
        in_room(navigator.transform, (0, 0, 0)) - CUBE.head, (-1, 0, 0), atol=1e-9
    )


def test_the_room_keeps_up_with_a_flock_in_an_open_world():
    navigator = navigating(CUBE, flock(50, edges="open"), Room())
    for tick in range(1, 200):
        frame = flock(50, edges="open", centre=(tick / 2, 0, 0), time=tick / 10)
        navigator.follow(frame, 0.1)
    packet = navigator.packet(frame, navigator.camera)
    assert np.linalg.norm(in_room(packet.transform, frame.position).mean(axis=0) - CUBE.head) < 3


def test_a_saved_room_starts_where_it_was_left():
    frame = flock(10, length=2.0)
    flown = navigating(CUBE, frame, Room())
    assert flown.settings() == {}
    flown.move((1, 2, -3), turn=-400, growth=1.7)
    room = Room(**{key.removeprefix("room."): value for key, value in flown.settings().items()})
    fresh = navigating(CUBE, frame, room)
    for transform in (fresh.transform, flown.packet(frame, flown.camera).transform):
        np.testing.assert_allclose(transform.to_room(), flown.transform.to_room(), atol=5e-3)
