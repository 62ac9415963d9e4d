"""The walls' pictures, proved with pixels. The marker is the orange sphere at the origin."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from orndroids.render import Renderer, Target, headless_context
from orndroids.render.scenery.props import origin_radius
from orndroids.rooms.cube.packet import FramePacket, Loopback
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.wands import WandPass
from orndroids.rooms.person import STYLES, Head, Wand, yaw_pitch_roll
from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.layout import Wall
from tests.rooms.cube.flocks import flock

SIDE = 200  # pixels
CUBE = load_layout("cube")
FRONT = CUBE.walls[0]
HEAD = Head(np.array([0.6, 1.1, -0.45]))
EMPTY = flock(0, ground=False)

CORNERS = np.unique(np.vstack([wall.corners for wall in CUBE.walls]).round(6), axis=0)
EDGES = [(a, b) for a, b in combinations(CORNERS, 2) if (a != b).sum() == 1]


@pytest.fixture(scope="module")
def picture():
    """A wall's picture as [y, x], with y up."""
    with headless_context() as ctx:
        renderer, target = Renderer(ctx), Target(ctx, (SIDE, SIDE))

        wands = WandPass(renderer)

        def draw(wall, packet, side=0, samples=4, width=SIDE, halo=False):
            # A marker is measured without its halo, which is many times as wide.
            renderer.overrides = {} if halo else {"u_lamp_halo": 0.0}
            target.resize((width, SIDE), samples)
            renderer.upload(packet.frame)
            wands.place(packet.wands, packet.transform)
            (view,) = wall_views(CUBE, [(wall, target.viewport)], packet, side)
            renderer.draw(view, target)
            return np.asarray(target.read(), int)[::-1]

        yield draw


def marker_at(point, radius, head=HEAD):
    """A packet whose marker is at a point of the room, with a radius in metres."""
    transform = RoomTransform(np.zeros(3), 25.0, radius / origin_radius(EMPTY.stage))
    return FramePacket(EMPTY, 0.0, replace(transform, origin=-transform.to_world(point)), head)


def find_marker(pixels):
    weight = np.maximum(pixels[..., 0] - pixels[..., 2], 0)
    assert weight.any(), "the marker is not on this wall"
    rows, columns = np.indices(weight.shape) + 0.5
    return np.array([np.average(columns, weights=weight), np.average(rows, weights=weight)])


def pixel_of(wall, point):
    """Where a point of a wall is in its picture, by measuring along its sides."""
    sides = np.subtract([wall.lower_right, wall.upper_left], wall.lower_left)
    return SIDE * sides @ (point - wall.lower_left) / (sides**2).sum(axis=1)


def sharing(*points):
    return [wall for wall in CUBE.walls if all(abs(wall.distance(at)) < 1e-5 for at in points)]


@pytest.mark.parametrize("beyond", [0.6, 1, 7], ids=["in the room", "on the wall", "far off"])
def test_a_marker_on_an_edge_or_corner_is_at_that_spot_on_each_wall(picture, beyond):
    spots = [(0.3 * a + 0.7 * b, 2) for a, b in EDGES] + [(corner, 3) for corner in CORNERS]
    assert len(spots) == 20
    for spot, count in spots:
        assert len(sharing(spot)) == count
        for wall in sharing(spot):
            # About a pixel in radius along the direction in which a slanting view stretches it.
            slant = np.linalg.norm(spot - HEAD.position) / wall.distance(HEAD.position)
            radius = 1.3 * beyond * wall.size[0] / SIDE / slant
            packet = marker_at(HEAD.position + beyond * (spot - HEAD.position), radius)
            found = find_marker(picture(wall, packet))
            assert np.abs(found - pixel_of(wall, spot)).max() < 1, (wall.name, spot)


# The ground's lines are smoothed over a pixel, which covers more ground on a wall seen at a slant.
@pytest.mark.parametrize(("ground", "levels"), [(False, 2), (True, 16)])
@pytest.mark.parametrize("theme", ["default", "dusk", "night"])
def test_light_and_fog_show_no_seam(picture, theme, ground, levels):
    frame = flock(
        1500, glow=0.5 * (theme == "night"), theme=theme, fog=1.0, full_detail=True, ground=ground
    )
    packet = FramePacket(frame, 0.0, RoomTransform(np.array([1.0, -6, 4]), 25.0, 0.3), HEAD)

    def along(wall, a, b):
        """The row of pixels centred on an edge, from the wall slid to put it in the picture."""
        start, end = pixel_of(wall, a).round(), pixel_of(wall, b).round()
        outward = np.where(start == end, np.sign(start - 1), 0)
        slide = outward / 2 * wall.size[0] / SIDE @ wall.axes[:2]
        slid = Wall("", *map(tuple, wall.corners[[0, 1, 3]] + slide))
        pixels = picture(slid, packet, samples=0, halo=True)
        places = start + (np.arange(SIDE) + 0.5)[:, None] / SIDE * (end - start)
        x, y = places.astype(int).clip(0, SIDE - 1).T
        return pixels[y, x]

    for a, b in EDGES:
        one, other = (along(wall, a, b) for wall in sharing(a, b))
        assert np.ptp(one, axis=0).max() > 60, "no Orn crosses this edge"
        # A pixel's centre that lies on an outline may fall either way.
        assert (np.abs(one - other).max(axis=1) > levels).sum() <= 2
        assert np.abs(np.median(one - other, axis=0)).max() <= 1


def parallax(picture, depth, head=HEAD, wall=FRONT, **changes):
    """The right eye's pixel less the left's, for a marker so far behind the wall."""
    point = wall.corners.mean(axis=0) - depth * wall.axes[2]
    packet = replace(marker_at(point, 0.03 * (1 + depth), head), **changes)
    left, right = (find_marker(picture(wall, packet, side)) for side in (-1, 1))
    return right - left


@pytest.mark.parametrize("depth", [-0.4, 0, 2])
def test_parallax_is_none_on_the_wall_uncrossed_behind_and_crossed_before(picture, depth):
    metres = CUBE.eye_separation * depth / (depth + FRONT.distance(HEAD.position))
    expected = np.array([metres * SIDE / FRONT.size[0], 0])
    assert parallax(picture, depth) == pytest.approx(expected, abs=0.25)
    assert parallax(picture, depth, swap_eyes=True) == pytest.approx(-expected, abs=0.25)


def test_the_eyes_turn_with_the_head(picture):
    facing_rear = Head(HEAD.position, yaw_pitch_roll(180))
    assert parallax(picture, 3, facing_rear, CUBE.walls[3])[0] > 2
    lying_on_the_right = Head(HEAD.position, yaw_pitch_roll(0, 0, 90))
    across, up = parallax(picture, 3, lying_on_the_right)
    assert abs(across) < 0.25
    assert up < -2


def test_a_wall_for_one_eye_always_shows_that_eye(picture):
    packet = marker_at(np.array([0, 1.5, -5]), 0.2)
    assert (picture(replace(FRONT, eye="right"), packet) == picture(FRONT, packet, 1)).all()


@pytest.mark.parametrize("depth", [0, -1e-9, -2])
def test_an_eye_on_or_behind_a_wall_still_gets_a_picture(picture, depth):
    head = Head(FRONT.corners[0] + (0, 1, depth))
    packet = FramePacket(flock(300), 0.0, RoomTransform(np.zeros(3), 0.0, 0.3), head)
    assert all(picture(wall, packet, side).any() for wall in CUBE.walls for side in (-1, 1))


@pytest.mark.parametrize("count", [5, 400])
@pytest.mark.parametrize("back", [0, 60], ids=["among the flock", "far from it"])
def test_two_half_walls_show_what_the_whole_one_does(picture, count, back):
    frame, head = flock(count, size=8 * count ** (1 / 3)), Head(np.array([0, 1.5, 0]))
    packet = FramePacket(frame, 0.0, RoomTransform(np.array([0, -5, 4.0 + back]), 0.0, 0.3), head)
    a, b, _, c = FRONT.corners
    half = (b - a) / 2
    halves = [Wall("", *map(tuple, (a + at, a + half + at, c + at))) for at in (0 * half, half)]
    whole = picture(FRONT, packet, samples=0)
    joined = np.hstack([picture(wall, packet, samples=0, width=SIDE // 2) for wall in halves])
    assert (np.abs(joined - whole).max(axis=2) > 8).sum() <= 8


@pytest.mark.parametrize("colour_by", ["tribe", "speed", "heading", "state"])
def test_a_packet_s_rounding_cannot_be_seen(picture, colour_by):
    frame = flock(1500, shape="bird", colour_by=colour_by)
    packet = FramePacket(frame, 0.0, RoomTransform(np.array([1.0, -6, 4]), 25.0, 0.3), HEAD)
    difference = np.abs(picture(FRONT, packet) - picture(FRONT, Loopback()(packet))).max(axis=2)
    assert (difference > 8).mean() < 0.001


@pytest.mark.parametrize(("style", "channel"), [("lure", 1), ("threat", 0)])
def test_a_wands_ray_crosses_a_seam_at_one_spot_and_is_hidden_by_what_is_nearer(
    picture, style, channel
):
    def coloured(wall, packet):
        pixels = picture(wall, packet)
        others = np.delete(pixels, channel, axis=2)
        plain = (pixels[..., channel] > 1.3 * others.max(axis=2)) & (others.min(axis=2) > 45)
        return np.argwhere(plain)[:, ::-1] + 0.5

    seam = np.add(FRONT.lower_right, (0, 1.4, 0))
    start, tip = (tuple(seam + way * np.array([0.6, 0.1, 0.6])) for way in (-1, 1))
    wands = (Wand(start, tip, 0.02, STYLES.index(style)),)
    packet = replace(marker_at(np.array([0, 0, 50]), 0.1), wands=wands)
    for wall in sharing(seam):
        assert np.linalg.norm(coloured(wall, packet) - pixel_of(wall, seam), axis=1).min() < 1.5
        behind = replace(marker_at((seam + HEAD.position) / 2, 0.1), wands=wands)
        assert np.linalg.norm(coloured(wall, behind) - pixel_of(wall, seam), axis=1).min() > 5
