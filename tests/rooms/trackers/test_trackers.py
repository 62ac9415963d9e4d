"""Trackers of the head and the wand, with real datagrams over loopback."""

import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.rooms import trackers
from orndroids.rooms.listening import parse_address
from orndroids.rooms.person import Head, yaw_pitch_roll
from orndroids.rooms.trackers import Tracker, TrackerOptions
from orndroids.rooms.trackers.datagrams import read_dtrack, read_opentrack
from orndroids.rooms.trackers.report import JunkPacket
from tests.rooms.cube.devices import QUARTER, dtrack, flystick, opentrack, send

REST = (0.0, 1.5, 0.0)
BOTH = dtrack(("0 1.0", "100 0 1700"), flysticks=[flystick("5 0.25 -1.00")])


@pytest.fixture
def clock(monkeypatch):
    """The trackers' time, which stands still unless a test moves it."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(trackers, "time", clock)
    return clock


@pytest.fixture
def listen(clock):
    with ExitStack() as stack:
        yield lambda protocol, **options: stack.enter_context(
            closing(Tracker(protocol, REST, TrackerOptions(**{"listen": "0"} | options)))
        )


def hear(tracker, *packets):
    """Send packets and then one of junk, whose count shows that all have arrived."""
    before = tracker.source.junk + sum(packet.startswith(b"junk") for packet in packets)
    send(tracker.source.address, *packets, b"junk")
    deadline = time.monotonic() + 30
    while tracker.source.junk <= before:
        assert time.monotonic() < deadline
        tracker.poll()
    return tracker.head


def test_opentrack_moves_the_head_from_its_rest(listen):
    tracker = listen("opentrack")
    assert tracker.source.address[0] == "127.0.0.1"
    assert "waiting" in tracker.status
    head = hear(tracker, opentrack(x=99), opentrack(x=10, y=20, z=30, yaw=90))
    np.testing.assert_allclose(head.position, (-0.1, 1.7, 0.3))
    # Facing the right wall, the right eye is towards the rear.
    np.testing.assert_allclose(head.eye(1, 0.06), (-0.1, 1.7, 0.33))


def test_axes_and_offset_are_settings(listen):
    tracker = listen("opentrack", tracker_axes="Z, -x, +y", tracker_offset="1,2,3")
    np.testing.assert_allclose(hear(tracker, opentrack(10, 20, 30)).position, (1.3, 1.9, 3.2))


def test_dtrack_stands_a_z_up_room_upright(listen):
    tracker = listen("dtrack", tracker_body=1)
    head = hear(tracker, dtrack(("0 1.000", "9 9 9"), ("1 1.000", "100 500 1700")))
    np.testing.assert_allclose(head.position, (0.1, 1.7, -0.5))
    # Facing the left wall, the right eye is towards the front.
    np.testing.assert_allclose(head.eye(1, 0.06), (0.1, 1.7, -0.53))


def test_junk_is_counted_and_lost_tracking_holds_the_pose(listen, clock):
    tracker = listen("dtrack")
    hear(tracker, dtrack(("0 1.0", "100 0 1700")))
    head = hear(tracker, dtrack(("0 -1.000", "0 0 0")), dtrack(), b"junk" * 15000, b"junk\xff")
    np.testing.assert_allclose(head.position, (0.1, 1.7, 0))
    assert tracker.status == "dtrack tracking, 4 junk dropped"
    clock.now = 0.6
    tracker.poll()
    assert tracker.status == "dtrack lost, 4 junk dropped"


def test_lost_tracking_eases_back_to_the_resting_head(listen, clock):
    tracker = listen("dtrack")
    hear(tracker, packet := dtrack(("0 1.0", "1000 0 1700")))
    heads = []
    for clock.now in np.linspace(0, 4, 241):
        heads.append(tracker.poll())
    for at, x, yaw in (90, 1, -90), (150, 0.5, -45), (210, 0, 0), (240, 0, 0):
        np.testing.assert_allclose(heads[at].position, (x, 1.5 + 0.2 * x, 0), atol=1e-9)
        np.testing.assert_allclose(heads[at].rotation, yaw_pitch_roll(yaw), atol=1e-9)
    speeds = -60 * np.diff([head.position[0] for head in heads])
    assert np.abs(np.diff(speeds)).max() < 0.03, "it starts and stops gently"
    assert hear(tracker, packet).position[0] == 1


@pytest.mark.parametrize("degrees", [0, 1e-7, 60, -179.99, 180])
def test_half_of_a_turn_twice_is_the_turn(degrees):
    tilt = yaw_pitch_roll(20, 30, 40)
    turn = tilt @ yaw_pitch_roll(degrees) @ tilt.T
    half = Head(np.zeros(3)).toward(Head(np.zeros(3), turn), 0.5).rotation
    np.testing.assert_allclose(half @ half, turn, atol=1e-7)
    assert np.trace(half) > 1 - 1e-6, "it goes the short way round"


def test_a_flystick_is_a_hand(listen):
    tracker = listen("dtrack", wand="1", tracker_offset="0,0,1")
    hear(
        tracker,
        dtrack(flysticks=[flystick("2 1 1"), flystick("5 0.25 -1", "1 1 6 2", turn=QUARTER)]),
    )
    np.testing.assert_allclose(
        [tracker.hand.position, tracker.hand.direction], [(0.2, 1.2, 0.5), (-1, 0, 0)]
    )
    assert (tracker.hand.held, tracker.hand.stick) == ({"lure", "scatter"}, (0.25, -1))


def test_buttons_and_axes_are_settings(listen):
    tracker = listen("dtrack", wand_buttons="Threat=31, pick=33, lure=0", wand_stick="-2,0")
    hear(tracker, dtrack(flysticks=[flystick(f"{2**31 + 2} 2 0.5 0 1", "0 1 40 3")]))
    assert (tracker.hand.held, tracker.hand.stick) == ({"threat", "pick"}, (-1, 0.5))
    hear(tracker := listen("dtrack", wand="none"), BOTH)
    assert tracker.hand is None


def test_a_flystick_out_of_sight_still_works_and_a_silent_one_lets_go(listen, clock):
    tracker = listen("dtrack")
    unseen = dtrack(flysticks=[flystick("1 0 1", "0 -1.000 6 2", "0 0 0", "0 " * 9)])
    hear(tracker, BOTH)
    hear(tracker, unseen)
    tracker.poll()
    assert (*tracker.hand.position, *tracker.hand.held) == (0.2, 1.2, -0.5, "lure")
    clock.now = 10
    hear(tracker, unseen)
    assert (*tracker.hand.stick, *tracker.hand.held) == (0, 1, "lure")
    assert tracker.hand.direction[2] < -0.95, "it points where the head faces"
    assert "wand lost" in tracker.status
    clock.now = 11
    tracker.poll()
    assert tracker.hand is None


@pytest.mark.parametrize(
    "packet", [b"", opentrack()[:47], opentrack(np.nan), opentrack(yaw=np.inf)]
)
def test_opentrack_junk(packet):
    with pytest.raises(JunkPacket):
        read_opentrack(packet, np.eye(3))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(b"1700", b"nan"), (b"1700", b""), (b"6d 1", b"6d 2"), (b"-1 0", b"7 0")],
        *[(b"1200", b"inf"), (b"0.25", b"nan"), (b"6 2]", b"6 3]"), (b"6 2]", b"9e6 2]")],
        *[(b"6df2 2 1", b"6df2 2 2"), (b"[1 0 0", b"[-1 0 0")],
    ],
)
def test_dtrack_junk(old, new):
    with pytest.raises(JunkPacket):
        read_dtrack(BOTH.replace(old, new), np.eye(3), 0)


def test_addresses_are_loopback_unless_given_and_never_looked_up():
    assert parse_address("", 4242) == parse_address("localhost", 4242) == ("127.0.0.1", 4242)
    assert parse_address("5001", 4242) == ("127.0.0.1", 5001)
    assert parse_address("0.0.0.0:5001", 4242) == ("0.0.0.0", 5001)
    for wrong in ("tracker.invalid", "70000", "127.0.0.1:port", "²"):
        with pytest.raises(InputError, match="--listen"):
            parse_address(wrong, 4242)


@pytest.mark.parametrize(
    ("protocol", "flag", "text", "message"),
    [
        ("dtrack", "tracker_axes", "x,x,y", "--tracker-axes"),
        ("dtrack", "tracker_axes", "x,y,z,w", "--tracker-axes"),
        ("dtrack", "tracker_offset", "1,2", "--tracker-offset"),
        ("dtrack", "wand", "-1", "--wand is"),
        ("dtrack", "wand", "Wand0", "for --tracker vrpn"),
        ("dtrack", "wand_axis", "up", "--wand-axis"),
        ("dtrack", "wand_buttons", "lur=0", '--wand-buttons.*"lure"'),
        ("dtrack", "wand_buttons", "lure=0,pick=0", "two actions"),
        ("dtrack", "wand_buttons", "0=lure", "like lure=0"),
        ("dtrack", "wand_stick", "0", "--wand-stick"),
        ("dtrack", "wand_stick", "Pad@localhost:0,1", "Only --connect"),
        ("dtrack", "connect", "A@localhost", "for --tracker vrpn"),
        ("opentrack", "wand", "1", "no wand"),
        ("vrpn", "listen", "3883", "Use --connect"),
        ("vrpn", "listen", "", "needs --connect"),
    ],
)
def test_wrong_settings_name_their_flag(listen, protocol, flag, text, message):
    with pytest.raises(InputError, match=message):
        listen(protocol, **{flag: text})


def test_a_port_in_use_is_explained(listen):
    port = listen("dtrack").source.address[1]
    with pytest.raises(OrndroidsError, match=f"127.0.0.1:{port}.*--listen"):
        listen("dtrack", listen=str(port))


@st.composite
def damaged_dtrack(draw):
    packet = BOTH
    at = draw(st.integers(0, len(packet)))
    splice = st.binary(max_size=3) | st.sampled_from([b"e999", b"[", b"]", b"\n", b"nan "])
    return packet[:at] + draw(splice) + packet[at + draw(st.integers(0, 3)) :]


@settings(max_examples=400)
@given(st.binary() | st.binary(min_size=48, max_size=48) | damaged_dtrack())
def test_any_bytes_give_a_pose_or_junk(packet):
    for read in (read_opentrack, lambda *given: read_dtrack(*given, body=0)):
        try:
            head, wand, _ = read(packet, np.eye(3))
        except JunkPacket:
            continue
        assert all(np.isfinite(pose.eye(1, 0.065)).all() for pose in (head, wand) if pose)
