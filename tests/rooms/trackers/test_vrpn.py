"""The VRPN client, against a server on loopback and a real server's bytes."""

import socket
import struct
import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orndroids.base.errors import InputError
from orndroids.rooms import trackers
from orndroids.rooms.trackers import Tracker, TrackerOptions, parse_server, vrpn
from tests.rooms.cube import devices
from tests.rooms.cube.devices import Server, analog, button, greeting, message, pose

REST = (0.0, 1.5, 0.0)
LEFT = (0, 0, 0.5**0.5, 0.5**0.5)  # A quarter turn about z.


@pytest.fixture
def server():
    with closing(Server()) as server:
        yield server


@pytest.fixture
def connect(server, monkeypatch):
    """Make a tracker for the server. However slow the machine, nothing times out."""
    monkeypatch.setattr(vrpn, "RETRY", 0.001)
    for module, name in (vrpn, "SILENCE"), (vrpn, "LOST_AFTER"), (trackers, "LOST_AFTER"):
        monkeypatch.setattr(module, name, 600)
    monkeypatch.setattr(trackers, "HOLD", 600)
    with ExitStack() as stack:

        def make(name="Room", host="127.0.0.1", **options):
            options = TrackerOptions(connect=f"{name}@{host}:{server.port}", **options)
            return stack.enter_context(closing(Tracker("vrpn", REST, options)))

        yield make


def until(tracker, condition):
    deadline = time.monotonic() + 60
    while tracker.poll() and not condition():
        assert time.monotonic() < deadline, tracker.status
        time.sleep(0.001)


def tell(server, tracker, *messages):
    """Send messages and then one of junk, whose count shows that all have been read."""
    before = tracker.source.junk
    server.client.sendall(b"".join(messages) + message(999, 999, b""))
    until(tracker, lambda: tracker.source.junk > before)


def greeted(server, tracker, *names):
    until(tracker, server.accept)
    server.client.sendall(greeting(*names))
    return tracker


@pytest.fixture
def capture(samples):
    return (samples / "devices" / "vrpn_capture.bin").read_bytes()


@pytest.mark.parametrize("piece", [10**6, 1])
def test_a_real_servers_bytes_whole_and_one_at_a_time(server, connect, capture, piece, caplog):
    server.socket.listen()  # or the first try may be refused, and logged
    tracker = connect("DTrack")
    until(tracker, server.accept)
    for at in range(0, len(capture), piece):
        server.client.sendall(capture[at : at + piece])
        if at < 4000 or at % 61 == 0:
            tracker.poll()
    tell(server, tracker)
    np.testing.assert_allclose(tracker.head.position, (0.1, 1.7, -0.2))
    # It faces the left wall, so the right eye is towards the front.
    np.testing.assert_allclose(tracker.head.eye(1, 0.06), (0.1, 1.7, -0.23), atol=1e-6)
    hand = tracker.hand
    np.testing.assert_allclose(hand.position, (-0.048603, -0.38922, 0.122146), atol=1e-6)
    np.testing.assert_allclose(hand.direction, (-1, 0, 0), atol=1e-6)
    assert (hand.held, hand.stick) == ({"lure", "scatter"}, (0.5, -1))
    assert tracker.status == "vrpn tracking, wand in sight, 1 junk dropped"  # from `tell`
    assert not caplog.text


def test_every_split_of_a_real_servers_bytes_gives_the_same_messages(capture):
    whole, messages = list(vrpn.MessageStream().feed(capture)), vrpn.MessageStream()
    assert [each for byte in capture for each in messages.feed(bytes([byte]))] == whole
    kinds = [each[:2] for each in whole]
    assert kinds.count(("Spin", "vrpn_Tracker Pos_Quat")) == 142
    assert kinds.count(("DTrack", "vrpn_Tracker Pos_Quat")) == 2 * 147
    assert kinds.count(("Button0", "vrpn_Button Change")) == 12


def test_the_head_wand_buttons_and_stick_may_each_be_a_device(server, connect):
    options = {"wand": "Wand:2", "wand_buttons": "Pad: threat=0, pick=5", "wand_stick": "Dial:-2,0"}
    tracker = connect("Head", tracker_body=3, tracker_axes="x,y,z", wand_axis="x", **options)
    greeted(server, tracker, "Pad", "Head", "Dial", "Wand")
    wanted = pose(1, 3, (1, 2, 3)), pose(3, 2, (4, 5, 6), LEFT), analog(2, 0.25, 9, 0.5)
    others = pose(1, 0, (9, 9, 9)), pose(3, 3, (9, 9, 9)), button(3, 5, 1), analog(3, 1, 1, 1)
    tell(server, tracker, *wanted, message(0, devices.STATES, struct.pack(">3i", 2, 1, 0)), *others)
    assert (*tracker.head.position, *tracker.hand.position) == (1, 2, 3, 4, 5, 6)
    np.testing.assert_allclose(tracker.hand.direction, (0, 1, 0), atol=1e-6)
    assert (tracker.hand.held, tracker.hand.stick) == ({"threat"}, (-0.5, 0.25))


def test_a_press_within_one_frame_counts_once(server, connect):
    tracker = greeted(server, connect(), "Room")
    tell(server, tracker, pose(0, 1, REST))
    tell(server, tracker, button(0, 2, 1), button(0, 2, 0))
    assert tracker.hand.held == {"scatter"}
    tracker.poll()
    assert not tracker.hand.held


def test_bad_messages_are_counted_and_change_nothing(server, connect):
    tracker = greeted(server, connect(), "Room")
    tell(server, tracker, pose(0, 0, (1, 2, 3)), pose(0, 1, REST), analog(0, 0.5, 0.5))
    bad = [
        pose(0, 0, (np.nan, 0, 0)),
        pose(0, 0, (1e9, 0, 0)),
        pose(0, 0, REST, (0, 0, 0, 0)),
        pose(0, 1, REST, (0, np.inf, 0, 1)),
        message(0, devices.POSE, bytes(9)),
        analog(0, np.nan, 1),
        message(0, devices.ANALOG, struct.pack(">2d", np.nan, 1)),
        message(0, devices.STATES, struct.pack(">2i", 2**30, 1)),
        message(0, devices.STATES, b""),
        button(0, 2**30, 1),
        message(2**30, -1, b"\0\0\0\1x"),
    ]
    for each in bad:
        before = tracker.source.junk
        server.client.sendall(each)
        until(tracker, lambda before=before: tracker.source.junk > before)
    assert tracker.source.junk == 1 + len(bad)
    assert (*tracker.head.position, *tracker.hand.stick, *tracker.hand.held) == (1, 3, -2, 0.5, 0.5)


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (b"", "it closed the connection"),
        (struct.pack(">6i", 2**31 - 1, *[0] * 5), "impossible length"),
        (bytes(24), "impossible length"),
    ],
    ids=["closed", "huge", "empty"],
)
def test_it_lets_go_and_connects_again_by_itself(server, connect, fault, why, caplog):
    tracker = connect()
    until(tracker, lambda: "Trying again" in caplog.text)  # The server is not up yet.
    assert tracker.status == f"vrpn connecting to 127.0.0.1:{server.port}"
    greeted(server, tracker, "Room")
    tell(server, tracker, pose(0, 1, REST), button(0, 0, 1), analog(0, 1, 1))
    server.client.sendall(fault or pose(0, 0, REST)[:50])
    if not fault:
        server.hang_up()
    until(tracker, lambda: tracker.hand.stick == (0, 0) and not tracker.hand.held)
    greeted(server, tracker, "Other", "Room")  # Its numbers have changed.
    tell(server, tracker, pose(1, 0, (1, 2, 3)))
    assert tracker.head.position.tolist() == [1, 3, -2]
    assert tracker.source.junk == 2 + bool(fault)
    assert why in caplog.text


def test_a_server_that_hangs_lets_go_of_the_stick_and_is_called_again(server, connect, monkeypatch):
    tracker = greeted(server, connect(), "Room")
    tell(server, tracker, pose(0, 1, REST), analog(0, 1, 1))
    monkeypatch.setattr(vrpn, "LOST_AFTER", -1)
    until(tracker, lambda: tracker.hand.stick == (0, 0))
    monkeypatch.setattr(vrpn, "SILENCE", -1)
    until(tracker, server.accept)


def test_another_kind_of_server_and_a_wrong_name_are_explained(server, connect, caplog):
    tracker = connect("Hed")
    until(tracker, server.accept)
    server.client.sendall(b"SSH-2.0")
    until(tracker, lambda: "it does not speak VRPN 7" in caplog.text)
    tell(server, greeted(server, tracker, "VRPN Control", "Head", "Wand"))
    assert "has no device 'Hed'. It has 'Head', 'Wand'." in caplog.text
    assert tracker.status == "vrpn waiting for Hed sensor 0, 2 junk dropped"


def test_frames_go_on_while_a_name_is_looked_up(server, connect, monkeypatch):
    asked, answer, look_up = threading.Event(), threading.Event(), socket.getaddrinfo

    def slow(host, *more):
        asked.set()
        assert answer.wait(60)
        return look_up("127.0.0.1", *more)

    monkeypatch.setattr(socket, "getaddrinfo", slow)
    tracker = connect(host="localhost")
    until(tracker, asked.is_set)
    assert tracker.poll().position.tolist() == list(REST)
    answer.set()
    until(tracker, server.accept)


def test_a_servers_requests_to_connect_elsewhere_or_to_log_are_ignored(
    server, connect, monkeypatch, tmp_path
):
    tracker = greeted(server, connect(), "Room")
    monkeypatch.setattr(socket, "socket", None)  # So that to make one would fail.
    log = str(tmp_path / "log").encode() + b"\0"
    requests = message(server.port, -3, b"127.0.0.1\0"), message(3, -4, bytes(8) + 2 * log)
    tell(server, tracker, *requests, pose(0, 0, (1, 2, 3)))
    assert tracker.head.position.tolist() == [1, 3, -2]
    assert not list(tmp_path.iterdir())


def test_servers_as_people_write_them():
    assert parse_server("Head0@localhost") == ("Head0", "localhost", 3883)
    assert parse_server(" My head@tcp://127.0.0.1:9 ") == ("My head", "127.0.0.1", 9)
    assert parse_server("A@[::1]:4000") == ("A", "::1", 4000)
    for wrong in "", "localhost", "A@", "@b", "A@b:0", "A@b:70000", "A@b..c", "A@file://b", "A@b:²":
        with pytest.raises(InputError, match="--connect"):
            parse_server(wrong)


@st.composite
def damaged(draw):
    data = (
        greeting("Room") + pose(0, 0, REST) + pose(0, 1, REST) + analog(0, 1, 1) + button(0, 0, 1)
    )
    at, splice = draw(st.integers(0, len(data))), draw(st.binary(min_size=1, max_size=8))
    return data[:at] + splice + data[at + draw(st.sampled_from([0, len(splice)])) :]


@settings(max_examples=100)
@given(damaged())
def test_any_bytes_give_sound_poses_or_junk(data):
    link = SimpleNamespace(receive=lambda: data, drop=len, heard=np.inf, is_open=True, name="")
    with patch.object(vrpn, "Connection", return_value=link):
        tracker = Tracker("vrpn", REST, TrackerOptions(connect="Room@localhost"))
    assert np.isfinite(tracker.poll().eye(1, 0.06)).all()
    assert not tracker.hand or np.isfinite([*tracker.hand.direction, *tracker.hand.stick]).all()
