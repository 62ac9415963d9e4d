"""A session's states, and losing it."""

import pytest

from orndroids.rooms.headset import link as link_module
from orndroids.rooms.headset.link import HeadsetError, Link
from tests.rooms.headset.stand_in import PUT_ON, TAKEN_OFF, StandIn

FRAME = ["wait", "track", "show"]


def session_in(*states):
    session = StandIn(*states)
    session.wearer = None
    return session


def frame(link):
    seconds = link.wait()
    link.track()
    link.show(None)
    return seconds


def test_frames_run_only_between_ready_and_stopping():
    session = session_in("idle")
    link = Link(session, None)
    assert (frame(link), link.status, session.calls) == (None, "headset off", [])
    for _ in range(2):
        session.due, session.calls = list(PUT_ON), []
        assert (frame(link), link.status) == (0, "headset on")
        session.due += TAKEN_OFF
        assert (frame(link), link.status) == (None, "headset off")
        assert session.calls == ["begin", *FRAME, "end"]
        session.time += 600  # The time away is not played.


def test_a_hidden_session_keeps_the_runtimes_pace():
    session = session_in(*PUT_ON, "visible", "synchronized")
    link = Link(session, None)
    frame(link)
    assert (frame(link), link.status) == (pytest.approx(1 / 90), "headset off")
    session.time += 1 / 90  # a missed frame
    assert frame(link) == pytest.approx(2 / 90)


def test_drawing_outside_a_frame_leaves_the_runtime_alone():
    session = session_in(*PUT_ON)
    link = Link(session, None)
    frame(link)
    assert link.track() is None
    link.show(None)
    assert session.calls == ["begin", *FRAME]


def test_the_runtimes_menu_can_quit():
    link = Link(session_in(*PUT_ON, *TAKEN_OFF, "exiting"), None)
    frame(link)
    assert link.exiting


@pytest.mark.parametrize("failing", ["begin", *FRAME, "loss_pending"])
def test_a_lost_runtime_is_said_once_and_tried_until_it_is_back(failing, monkeypatch, caplog):
    now, tries, second = [0.0], [], session_in(*PUT_ON)
    monkeypatch.setattr(link_module, "monotonic", lambda: now[0])

    def reconnect():
        tries.append(now[0])
        if len(tries) < 3:
            raise HeadsetError("no runtime")
        return second

    first = session_in(*PUT_ON, *["loss_pending"] * (failing == "loss_pending"))
    first.failing = failing
    link = Link(first, reconnect)
    for now[0] in range(9):
        frame(link)
        assert link.status == "headset lost"
    assert first.calls[-1] == "close" and first.calls.count("close") == 1
    now[0] = 9
    frame(link)
    assert (link.status, tries, second.calls) == ("headset on", [3, 6, 9], ["begin", *FRAME])
    assert caplog.text.count("The headset was lost") == 1
