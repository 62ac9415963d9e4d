"""Domes, warps and blends, proved with pixels."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from PIL import Image

from orndroids.render import Renderer, Target, headless_context
from orndroids.rooms.cube.packet import FramePacket, Loopback
from orndroids.rooms.cube.painter import WallPainter
from orndroids.rooms.cube.projection import wall_views
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.cube.unfolding import Unfolded
from orndroids.rooms.person import Head
from orndroids.rooms.walls import parse_layout
from tests.rooms.cube.flocks import flock
from tests.rooms.cube.test_pixels import find_marker, marker_at

ORIGIN = Head(np.zeros(3))
SKY = FramePacket(flock(0, theme="light"), 0.0, RoomTransform(np.array([0, 0, -9]), 0, 1), ORIGIN)
PATTERN = replace(SKY, test_pattern=True)


@pytest.fixture(scope="module")
def pictures():
    """What each of a room's projectors is sent, as [y, x] with y up."""
    with headless_context() as ctx:
        renderer, target = Renderer(ctx), Target(ctx, (1, 1))

        def draw(room, packet, size, side=0):
            layout = parse_layout(json.dumps({"head": [0, 0, 0]} | room))
            painter = WallPainter(renderer, layout)
            renderer.upload(packet.frame)
            target.resize(size)
            for wall in layout.walls:
                target.framebuffer.clear()
                painter.draw([(wall, target.viewport)], target, packet, side, size)
                yield np.asarray(target.read(), int)[::-1]

        yield draw


def wall(left, bottom, width, height, **more):
    corners = (left, bottom, -2), (left + width, bottom, -2), (left, bottom + height, -2)
    return dict(zip(("lower_left", "lower_right", "upper_left"), corners, strict=True)) | more


def mesh(path, rows):
    lines = [" ".join(map(str, node)) for row in rows for node in row]
    path.write_text("\n".join(["2", f"{len(rows[0])} {len(rows)}", *lines]))
    return str(path)


@pytest.mark.parametrize(
    ("dome", "eye", "point", "pixel"),
    [
        ({}, (0, 0, 0), (0, 5, 0), (150, 100)),
        ({}, (0, 0, 0), (0, 4, -4), (150, 50)),
        ({}, (0, 0, 0), (4, 4, 0), (200, 100)),
        ({"tilt": 30}, (0, 0, 0), (0, 0, -5), (150, 100 / 3)),
        ({"aperture": 300}, (0, 0, 0), (0, -4, 3), (150, 100 + 143.13 / 1.5)),
        ({"crop": {"top": 0.25}}, (0, 0, 0), (0, 5, 0), (150, 400 / 3)),
        # Straight up from half way to the rim, the dome is 30° from its zenith.
        ({}, (1, 0, 0), (1, 5, 0), (150 + 100 / 3, 100)),
        ({"centre": [0, 0, 1]}, (0, 0, 0), (0, 5, 0), (150, 200 / 3)),
    ],
    ids=range(8),
)
def test_a_dome_shows_a_marker_where_it_is_seen(pictures, dome, eye, point, pixel):
    room = {"domes": [{"radius": 2} | dome]}
    packet = marker_at(np.array(point, float), 0.12, Head(np.array(eye, float)))
    (picture,) = pictures(room, packet, (300, 200))
    assert find_marker(picture) == pytest.approx(pixel, abs=1)
    assert not picture[0, 60].any()
    assert picture[100, 150].any()
    if "crop" not in dome:  # The cursor and the inspector agree with the picture.
        layout = parse_layout(json.dumps(room))
        (view,) = wall_views(layout, [(layout.walls[0], (50, 0, 200, 200))], packet)
        assert view.project(np.zeros(3))[:2] == pytest.approx(pixel, abs=0.01)
        start, way = view.ray(pixel)
        assert start + way * view.project(np.zeros(3))[2] == pytest.approx(np.zeros(3), abs=0.02)


@pytest.mark.parametrize(("height", "parallax"), [(1, -6.37), (2, 0), (8, 4.77)])
def test_a_dome_has_no_parallax_on_its_surface(pictures, height, parallax):
    room = {"domes": [{"radius": 2}], "eye_separation": 0.2}
    packet = marker_at(np.array([0, height, 0.0]), 0.04 * height, ORIGIN)
    left, right = (find_marker(*pictures(room, packet, (200, 200), side)) for side in (-1, 1))
    assert right - left == pytest.approx((parallax, 0), abs=0.4)


def test_a_dome_is_unfolded_beside_flat_walls():
    layout = parse_layout(json.dumps({"walls": [wall(-1, 0, 2, 2)], "domes": [{"radius": 1}]}))
    (_, flat), (dome, round_) = Unfolded(layout).placed((410, 200))
    assert (flat, round_) == ((0, 0, 200, 200), (210, 0, 200, 200))
    assert dome.dome


def test_a_mesh_moves_the_picture_and_leaves_out_negative_cells(pictures, tmp_path):
    # Mirrored, into the upper half of a window twice as wide as high. The last cell is not drawn.
    columns = (-2, 1, 1), (0, 0, 1), (2, 0, -1)
    path = mesh(tmp_path / "m", [[(x, v, u, v, i) for x, u, i in columns] for v in (0, 1)])
    packet = marker_at(np.array([0.5, -0.25, -2]), 0.08, ORIGIN)
    (picture,) = pictures({"walls": [wall(-1, -1, 2, 2, mesh=path)]}, packet, (400, 200))
    assert find_marker(picture) == pytest.approx((50, 137.5), abs=0.5)
    assert picture[100:, :200].any(axis=2).all()
    assert not picture[:100].any()
    assert not picture[:, 200:].any()


def test_the_real_mirror_mesh_puts_a_marker_on_its_nodes(pictures, samples):
    path = samples / "walls" / "sgct_standard_16x9.data"
    for x, y, u, v, _ in np.loadtxt(path, skiprows=2)[[1030, 2570, 3550]]:
        across, angle = np.array([u, v]) - 0.5, np.pi * np.hypot(u - 0.5, v - 0.5)
        point = np.insert(across / np.hypot(*across) * np.sin(angle), 1, np.cos(angle))
        room = {"domes": [{"radius": 2, "mesh": str(path)}]}
        (picture,) = pictures(room, marker_at(5 * point, 0.12, ORIGIN), (320, 180))
        assert find_marker(picture) == pytest.approx((160 + 90 * x, 90 + 90 * y), abs=1)


@pytest.mark.parametrize("gamma", [1.8, 2.2, 2.6])
@pytest.mark.parametrize("how", ["soft edges", "mask", "corrected mask", "mesh"])
def test_four_overlapping_projectors_give_the_light_of_one(pictures, tmp_path, how, gamma):
    """Each is 120 by 80 pixels, and they overlap by 40 across and 20 up."""
    walls = []
    for column, row in product((0, 1), repeat=2):
        order, name = np.s_[:: 1 - 2 * row, :: 1 - 2 * column], tmp_path / f"{column}{row}.png"
        blend = {"soft_edges": {("right", "left")[column]: 1 / 3, ("top", "bottom")[row]: 1 / 4}}
        if "mask" in how:
            ramps = [
                np.clip((np.arange(n)[::-1] + 0.5) / w, 0, 1) for n, w in ((80, 20), (120, 40))
            ]
            share = np.outer(*ramps)[order] ** (1 / gamma if "corrected" in how else 1)
            Image.fromarray(np.rint(65535 * share[::-1]).astype(np.uint16)).save(name)
            blend = {"mask": str(name), "gamma_corrected": "corrected" in how}
        if how == "mesh":
            v, u = np.mgrid[0:1:17j, 0:1:25j]
            share = (np.minimum(3 - 3 * u, 1) * np.minimum(4 - 4 * v, 1))[order]
            blend = {"mesh": mesh(name, np.dstack([3 * u - 1.5, 2 * v - 1, u, v, share]))}
        walls.append(wall(-2 + 1.6 * column, 0.2 + 1.2 * row, 2.4, 1.6, **blend))
    light = np.zeros((140, 200, 3))
    sent = pictures({"walls": walls, "gamma": gamma}, SKY, (120, 80))
    for (column, row), picture in zip(product((0, 1), repeat=2), sent, strict=True):
        light[60 * row :, 80 * column :][:80, :120] += picture**gamma
        assert picture[79 * (1 - row), 119 * (1 - column)].max() ** gamma < 0.01 * 255**gamma
    (whole,) = pictures({"walls": [wall(-2, 0.2, 4, 2.8)]}, SKY, (200, 140))
    assert np.abs(light / whole**gamma - 1).max() < 0.02


def test_two_projectors_share_a_dome(pictures):
    halves = [
        {"radius": 2, "crop": {side: 0.4}, "soft_edges": {side: 1 / 3}}
        for side in ("right", "left")
    ]
    left, right = pictures({"domes": halves}, SKY, (120, 200))
    (whole,) = pictures({"domes": [{"radius": 2}]}, SKY, (200, 200))
    light = left[3:-3, 80:] ** 2.2 + right[3:-3, :40] ** 2.2
    assert np.abs(light / whole[3:-3, 80:120] ** 2.2 - 1)[3:-3].max() < 0.02


def test_the_pattern_carries_on_across_projectors_and_names_them(pictures):
    walls = [wall(-2, -1, 2.4, 2, name="one"), wall(-0.4, -1, 2.4, 2, name="two")]
    one, two = pictures({"walls": walls}, Loopback()(PATTERN), (240, 200))
    assert np.abs(one[:, 175:] - two[:, 15:80])[100:].max() <= 8
    assert (one[60:90, 70:170] != two[60:90, 70:170]).any()
    assert {0, 128, 255} <= set(one[63, 66:174, 0]) | set(one[68, 66:174, 0])
    # Lines lie at whole multiples of 0.2 m, which is 20 pixels.
    bright = np.flatnonzero(one[150, :, 2] > 200)
    assert set(np.rint((bright + 0.5) / 20).astype(int)) >= set(range(1, 10))
    assert (np.abs((bright + 10.5) % 20 - 10) < 1).all()


def test_the_dome_s_pattern_has_a_ring_every_ten_degrees(pictures):
    (picture,) = pictures({"domes": [{"radius": 2}]}, PATTERN, (360, 360))
    radii = np.arange(15, 175)
    x, y = (180 + np.outer((np.sin(0.09), np.cos(0.09)), radii)).astype(int)
    lined = radii[np.abs(picture[y, x] - 128).max(axis=1) > 20]
    assert set(np.rint(lined[lined > 30] / 20)) == set(range(2, 9))
    assert (np.abs((lined[lined > 30] + 10) % 20 - 10) <= 2).all()


def test_the_pattern_labels_the_eye_whose_view_it_is(pictures):
    def labelled(side, packet=PATTERN, **keys):
        """Which halves of the card have more writing than they have in mono."""
        (mono,) = pictures({"walls": [wall(-2, -1, 4, 2)]}, PATTERN, (400, 200))
        (seen,) = pictures({"walls": [wall(-2, -1, 4, 2, **keys)]}, packet, (400, 200), side)
        return [bool(half.max() > 100) for half in np.hsplit(seen - mono, 2)]

    left, right = [True, False], [False, True]
    assert (labelled(-1), labelled(1), labelled(0, eye="right")) == (left, right, right)
    assert labelled(-1, replace(PATTERN, swap_eyes=True)) == right
