"""Cards and captures, with no window."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from orndroids.viewer.window import capture, cards
from orndroids.viewer.window.bindings import BINDINGS, help_rows

HELP = cards.table_card(help_rows({b.command for rows in BINDINGS.values() for b in rows}))


@settings(max_examples=25)
@given(st.text(max_size=60), st.integers(1, 80), st.sampled_from([40, 300, 680]))
def test_any_message_fits_its_card(text, repeats, widest):
    image = cards.typeset(cards.Card(text * repeats), 1.0, widest)
    assert image.width <= max(widest, 64)
    assert image.height <= (cards.MOST_LINES + 1) * cards.LINE


def noise():
    return Image.effect_noise((64, 48), 60).convert("RGB")


def test_captures_in_one_second_never_share_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(capture.time, "strftime", lambda _: "shot")
    (tmp_path / "shot.png").write_text("mine")
    camera = capture.Capture()
    camera.screenshot()
    camera.screenshot()
    camera.take(noise, 0)
    assert {path.name for path in tmp_path.iterdir()} == {"shot.png", "shot-2.png", "shot-3.png"}
    assert (tmp_path / "shot.png").read_text() == "mine"


@pytest.mark.parametrize("frame_seconds", [1 / 144, 1 / 30, 0.1])
def test_a_clip_runs_at_true_speed_on_any_machine(tmp_path, monkeypatch, frame_seconds):
    av = pytest.importorskip("av")
    monkeypatch.chdir(tmp_path)
    camera, flown = capture.Capture(), 0.0
    camera.toggle_clip()
    camera.take(noise, 0)
    while flown < 1 - 1e-6:
        flown += (seconds := camera.paced(frame_seconds))
        camera.take(noise, seconds)
    camera.toggle_clip()
    with av.open(str(next(tmp_path.glob("*.mp4")))) as video:
        assert sum(1 for _ in video.decode(video=0)) == 31


def test_a_full_disk_costs_only_the_capture(tmp_path, monkeypatch, caplog):
    resource = pytest.importorskip("resource")
    monkeypatch.chdir(tmp_path)
    camera, limits = capture.Capture(), resource.getrlimit(resource.RLIMIT_FSIZE)
    camera.screenshot()
    camera.toggle_clip()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        for _ in range(5):
            camera.take(noise, 1 / 20)
        camera.stop_clip()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [record.levelname for record in caplog.records] == ["WARNING"] * 2
    assert "Saved" not in caplog.text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("room", [(276, 700), (680, 250), (-20, 1)])
def test_the_keys_shrink_to_fit_a_small_window(room):
    whole, small = cards.typeset(HELP, 2, 1400, 720), cards.typeset(HELP, 2, *room)
    share = max(min(2 * np.divide(room, whole.size)), 0)
    assert share < 1
    assert small.size == pytest.approx(np.multiply(whole.size, share), abs=2)
