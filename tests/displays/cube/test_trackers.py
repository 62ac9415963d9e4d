"""Head trackers, with real datagrams over loopback."""

import socket
import struct
import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orndroids.core.errors import InputError, OrndroidsError
from orndroids.displays.cube import trackers
from orndroids.displays.cube.trackers import (
    JunkPacket,
    Tracker,
    parse_address,
    read_dtrack,
    read_opentrack,
)

REST = (0.0, 1.5, 0.0)
# A quarter turn to the left about the tracker's z, which is up, column by column.
QUARTER = "0 1 0 -1 0 0 0 0 1"


def opentrack(x=0, y=0, z=0, yaw=0, pitch=0, roll=0):
    return struct.pack("<6d", x, y, z, yaw, pitch, roll)


def dtrack(*bodies):
    blocks = " ".join(f"[{head}][{place} 0 0 90][{QUARTER}]" for head, place in bodies)
    return f"fr 21\r\nts 39596.02\r\n6dcal 2\r\n6d {len(bodies)} {blocks}\r\n3d 0\r\n\0".encode()


@pytest.fixture
def listen():
    with ExitStack() as stack:
        yield lambda protocol, **options: stack.enter_context(
            closing(Tracker(protocol, REST, "0", **options))
        )


def hear(tracker, *packets):
    """Send packets and then one of junk, whose count shows that all have arrived."""
    before = tracker.junk + sum(packet.startswith(b"junk") for packet in packets)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for packet in (*packets, b"junk"):
            sender.sendto(packet, tracker.address)
    deadline = time.monotonic() + 30
    while tracker.junk <= before:
        assert time.monotonic() < deadline
        tracker.poll()
    return tracker.head


def test_opentrack_moves_the_head_from_its_rest(listen):
    tracker = listen("opentrack")
    assert tracker.address[0] == "127.0.0.1"
    assert "waiting" in tracker.status
    head = hear(tracker, opentrack(x=99), opentrack(x=10, y=20, z=30, yaw=90))
    np.testing.assert_allclose(head.position, (-0.1, 1.7, 0.3))
    # Facing the right wall, the right eye is towards the rear.
    np.testing.assert_allclose(head.eye(1, 0.06), (-0.1, 1.7, 0.33))


def test_axes_and_offset_are_settings(listen):
    tracker = listen("opentrack", axes="Z, -x, +y", offset="1,2,3")
    np.testing.assert_allclose(hear(tracker, opentrack(10, 20, 30)).position, (1.3, 1.9, 3.2))


def test_dtrack_stands_a_z_up_room_upright(listen):
    tracker = listen("dtrack", body=1)
    head = hear(tracker, dtrack(("0 1.000", "9 9 9"), ("1 1.000", "100 500 1700")))
    np.testing.assert_allclose(head.position, (0.1, 1.7, -0.5))
    # Facing the left wall, the right eye is towards the front.
    np.testing.assert_allclose(head.eye(1, 0.06), (0.1, 1.7, -0.53))


def test_junk_is_counted_and_lost_tracking_holds_the_pose(listen, monkeypatch):
    tracker = listen("dtrack")
    hear(tracker, dtrack(("0 1.0", "100 0 1700")))
    head = hear(tracker, dtrack(("0 -1.000", "0 0 0")), dtrack(), b"junk" * 15000, b"junk\xff")
    np.testing.assert_allclose(head.position, (0.1, 1.7, 0))
    monkeypatch.setattr(trackers, "LOST_AFTER", 600)
    assert tracker.status == "dtrack tracking, 4 junk dropped"
    monkeypatch.setattr(trackers, "LOST_AFTER", -1)
    assert tracker.status == "dtrack lost, 4 junk dropped"


@pytest.mark.parametrize(
    "packet", [b"", opentrack()[:47], opentrack(np.nan), opentrack(yaw=np.inf)]
)
def test_opentrack_junk(packet):
    with pytest.raises(JunkPacket):
        read_opentrack(packet, np.eye(3))


@pytest.mark.parametrize(
    ("old", "new"), [(b"1700", b"nan"), (b"1700", b""), (b"6d 1", b"6d 2"), (b"-1 0", b"7 0")]
)
def test_dtrack_junk(old, new):
    with pytest.raises(JunkPacket):
        read_dtrack(dtrack(("0 1.0", "100 0 1700")).replace(old, new), np.eye(3), 0)


def test_addresses_are_loopback_unless_given_and_never_looked_up():
    assert parse_address("", 4242) == parse_address("localhost", 4242) == ("127.0.0.1", 4242)
    assert parse_address("5001", 4242) == ("127.0.0.1", 5001)
    assert parse_address("0.0.0.0:5001", 4242) == ("0.0.0.0", 5001)
    for wrong in ("tracker.invalid", "70000", "127.0.0.1:port", "²"):
        with pytest.raises(InputError, match="--listen"):
            parse_address(wrong, 4242)


@pytest.mark.parametrize("wrong", [{"axes": "x,x,y"}, {"axes": "x,y,z,w"}, {"offset": "1,2"}])
def test_wrong_settings_name_their_flag(listen, wrong):
    with pytest.raises(InputError, match=f"--tracker-{next(iter(wrong))}"):
        listen("dtrack", **wrong)


def test_a_port_in_use_is_explained(listen):
    port = listen("dtrack").address[1]
    with pytest.raises(OrndroidsError, match=f"127.0.0.1:{port}.*--listen"):
        Tracker("dtrack", REST, str(port))


@st.composite
def damaged_dtrack(draw):
    packet = dtrack(("0 1.0", "100 0 1700"))
    at = draw(st.integers(0, len(packet)))
    splice = st.binary(max_size=3) | st.sampled_from([b"e999", b"[", b"]", b"\n", b"nan "])
    return packet[:at] + draw(splice) + packet[at + draw(st.integers(0, 3)) :]


@settings(max_examples=400)
@given(st.binary() | st.binary(min_size=48, max_size=48) | damaged_dtrack())
def test_any_bytes_give_a_pose_or_junk(packet):
    for read in (read_opentrack, lambda *given: read_dtrack(*given, body=0)):
        try:
            head = read(packet, np.eye(3))
        except JunkPacket:
            continue
        assert head is None or np.isfinite(head.eye(1, 0.065)).all()
