"""What the leader broadcasts comes out as it went in."""

from dataclasses import fields, replace

import numpy as np

from orndroids.core.frame import Volume
from orndroids.displays.cube.head import Head
from orndroids.displays.cube.packet import BYTES_PER_ORN, HEADER, FramePacket, PacketCodec
from orndroids.displays.cube.room_transform import RoomTransform
from orndroids.displays.cube.rotation import yaw_pitch_roll
from tests.displays.cube.flocks import flock


def packet_of(frame):
    head = Head(np.array([0.1, 1.7, 0.3]), yaw_pitch_roll(10, 20, 30))
    return FramePacket(frame, 0.3, RoomTransform(np.array([1.0, 2, 3]), 40.0, 0.25), head, True)


def contents(thing):
    return {field.name: getattr(thing, field.name) for field in fields(thing)}


def test_a_changing_flock_crosses_exactly():
    busy = flock(7, theme="dusk", time=2.5)
    stage = replace(
        busy.stage, obstacles=(Volume("box", (0.1, 2, 3), (1, 1, 1)),), lights=((0, 1, 2),)
    )
    busy = replace(
        busy, stage=stage, id=busy.id + 2**40, food=busy.position[::2], state_names=("é",)
    )
    packer, unpacker = PacketCodec(), PacketCodec()
    for frame in (flock(5), flock(0), busy, busy, flock(301, time=3.0)):
        sent = packet_of(frame)
        header, body = packer.pack(sent)
        assert header.view(HEADER)[0]["body_bytes"] == len(body)
        got = unpacker.unpack(header, body)
        for part in ("frame", "transform", "head"):
            np.testing.assert_equal(contents(getattr(got, part)), contents(getattr(sent, part)))
        assert (got.lag, got.swap_eyes) == (0.3, True)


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
        np.testing.assert_equal(contents(got), contents(replace(frame, extra=used)))
        assert got.extra[name].dtype == used[name].dtype
    assert not unpacker.unpack(*packer.pack(packet_of(flock(3)))).frame.scents


def test_only_what_is_new_is_sent():
    packer, unpacker = PacketCodec(), PacketCodec()
    packet = packet_of(flock(1000))
    first = unpacker.unpack(*packer.pack(packet))
    header, body = packer.pack(packet)
    assert not len(body)
    assert unpacker.unpack(header, body).frame is first.frame
    assert len(packer.pack(packet_of(flock(1000, time=1.0)))[1]) // 1000 == BYTES_PER_ORN == 80
