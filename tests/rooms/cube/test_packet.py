"""What the leader broadcasts is small, and draws as the frame that it came from."""

from dataclasses import fields, replace

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.base.frame import Volume
from orndroids.render.rows import take
from orndroids.rooms.cube.packet import HEADER, FramePacket, Loopback, PacketCodec
from orndroids.rooms.cube.room_transform import RoomTransform
from orndroids.rooms.person import Head, Wand, yaw_pitch_roll
from tests.rooms.cube.flocks import flock

WANDS = Wand((0.1, 1, 0), (0.3, 1, -2), 0.02, 0), Wand((-1, -1, -1), (-1, -1, -1), 0.2, 5)


def packet_of(frame):
    head = Head(np.array([0.1, 1.7, 0.3]), yaw_pitch_roll(10, 20, 30))
    room = RoomTransform(np.array([1.0, 2, 3]), 40.0, 0.25)
    return FramePacket(frame, 0.3, room, head, True, WANDS)


def contents(thing):
    return {field.name: getattr(thing, field.name) for field in fields(thing)}


def assert_crossed(got, sent):
    np.testing.assert_allclose(got.orientation, sent.orientation, atol=1.6e-5)
    np.testing.assert_allclose(got.velocity, sent.velocity, rtol=2**-8)
    exact = "position tribe id food extra scents stage state_names tick time"
    for name in exact.split():
        np.testing.assert_equal(getattr(got, name), getattr(sent, name), name)


def test_a_changing_flock_crosses():
    busy = flock(7, theme="dusk", time=2.5)
    stage = replace(
        busy.stage, obstacles=(Volume("box", (0.1, 2, 3), (1, 1, 1)),), lights=((0, 1, 2),)
    )
    busy = replace(
        busy, stage=stage, id=busy.id + 2**40, food=busy.position[::2], state_names=("é",)
    )
    packer, unpacker = PacketCodec(), PacketCodec()
    shuffled = take(busy, np.array([0, 3, 1, 2, 6, 5, 4]))
    far = replace(
        busy, position=busy.position + 1e6, velocity=busy.velocity * 1e7, id=127 - busy.id
    )
    for frame in (flock(5), flock(0), busy, busy, shuffled, far, flock(301, time=3.0)):
        sent = packet_of(frame)
        header, body = packer.pack(sent)
        assert header.view(HEADER)[0]["body_bytes"] == len(body)
        got = unpacker.unpack(header, body)
        assert_crossed(got.frame, frame)
        for part in ("transform", "head"):
            np.testing.assert_equal(contents(getattr(got, part)), contents(getattr(sent, part)))
        assert (got.lag, got.swap_eyes, got.wands) == (0.3, True, WANDS)


def test_scents_and_the_extra_that_drawing_uses_cross_and_no_others():
    packer, unpacker, random = PacketCodec(), PacketCodec(), np.random.default_rng(0)
    for count, name, kind in (
        (7, "laden", bool),
        (9, "laden", bool),
        (0, "goal", "3f8"),
        (3, "é", "i2"),
    ):
        frame = flock(count, colour_by=name)
        used = {key: random.random(count, "f4") for key in ("body.length", "wing_fold")}
        used[name] = np.ones(count, kind)
        scents = {each: random.random((5, 1, 5), "f4") for each in ("home", "food")}
        frame = replace(frame, extra=used | {"unseen": frame.position}, scents=scents)
        got = unpacker.unpack(*packer.pack(packet_of(frame))).frame
        assert_crossed(got, replace(frame, extra=used))
        assert got.extra[name].dtype == used[name].dtype
    assert not unpacker.unpack(*packer.pack(packet_of(flock(3)))).frame.scents


def test_only_what_is_new_is_sent():
    packer, unpacker = PacketCodec(), PacketCodec()
    packet = packet_of(flock(1000))
    first = unpacker.unpack(*packer.pack(packet))
    header, body = packer.pack(packet)
    assert not len(body)
    assert unpacker.unpack(header, body).frame is first.frame


@pytest.mark.parametrize("column", ["heading", "state"])
def test_a_column_crosses_from_the_moment_that_it_gives_the_colours(column):
    loopback = Loopback()
    loopback(packet_of(flock(300)))
    frame = replace(flock(300, colour_by=column), state=np.arange(300) - 1)
    got = loopback(packet_of(frame)).frame
    np.testing.assert_allclose(getattr(got, column), getattr(frame, column), atol=1.6e-5)


def test_a_flight_costs_under_30_bytes_an_orn_though_its_rows_are_sorted_anew():
    sim, packer, sizes = Simulation(load_scene("default", numB=1000)), PacketCodec(), []
    for tick in range(64):
        sim.step()
        rows = np.random.default_rng(tick // 32).permutation(1000)
        sizes.append(sum(map(len, packer.pack(packet_of(take(sim.frame(), rows))))))
    assert np.median(sizes) // 1000 == 26
    assert max(sizes[1:]) < 30 * 1000
