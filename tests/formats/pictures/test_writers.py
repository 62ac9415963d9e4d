"""Clips are read back with the libraries that players use."""

import gc
import logging
import sys
import weakref

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.formats.pictures import clips
from orndroids.formats.pictures.clips import open_clip

CLIPS = (".gif", ".webp", ".mp4", ".webm")


def card(index, size=(64, 48)):
    return Image.new("RGB", size, (10 * index, 128, 250 - 10 * index))


def read_back(path):
    """The frames as arrays, and the clip's length in seconds."""
    if path.suffix in (".mp4", ".webm"):
        with av.open(str(path.absolute())) as file:
            frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
            return frames, file.duration / av.time_base
    with Image.open(path) as file:
        pairs = [
            (np.array(frame.convert("RGB")), frame.info["duration"])
            for frame in ImageSequence.Iterator(file)
        ]
    return [frame for frame, _ in pairs], sum(duration for _, duration in pairs) / 1000


@pytest.mark.parametrize("suffix", CLIPS)
def test_a_clip_has_every_frame_in_true_colour_and_time(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    path = tmp_path.relative_to(tmp_path) / f"étourneaux à 12:30{suffix}"
    with open_clip(path, (64, 48), 30) as clip:
        for index in range(24):
            clip.write(card(index))
    frames, seconds = read_back(path)
    assert seconds == pytest.approx(0.8, abs=0.005)
    assert np.abs(np.array(frames, int) - [np.array(card(n)) for n in range(24)]).max() < 8
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


@pytest.mark.parametrize(("name", "first"), [("a.png", "a-00000.png"), ("a%03d.png", "a000.png")])
def test_pngs_are_numbered(tmp_path, name, first):
    with open_clip(tmp_path / name, (64, 48), 30) as clip:
        for index in range(3):
            clip.write(card(index))
    files = sorted(tmp_path.iterdir())
    assert files[0].name == first
    assert [Image.open(file).tobytes() for file in files] == [card(n).tobytes() for n in range(3)]


@pytest.mark.parametrize("suffix", CLIPS)
def test_an_odd_size_works_or_is_rounded_with_a_notice(tmp_path, caplog, suffix):
    with caplog.at_level(logging.INFO), open_clip(tmp_path / f"a{suffix}", (65, 47), 25) as c:
        c.write(card(0, (65, 47)))
        c.write(card(9, (200, 30)))  # as when a window is resized
    shapes = {frame.shape for frame in read_back(tmp_path / f"a{suffix}")[0]}
    assert shapes == {(48, 66, 3) if "rounded up to 66x48" in caplog.text else (47, 65, 3)}


@pytest.mark.parametrize("suffix", CLIPS)
def test_ctrl_c_keeps_the_frames_so_far(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with pytest.raises(KeyboardInterrupt), open_clip(path, (64, 48), 25) as clip:
        for index in range(5):
            clip.write(card(index))
        raise KeyboardInterrupt
    assert len(read_back(path)[0]) == 5


@pytest.mark.parametrize("suffix", CLIPS)
def test_a_failed_or_empty_clip_leaves_the_old_file_alone(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text("precious")
    with open_clip(path, (64, 48), 25):
        pass
    with pytest.raises(InputError), open_clip(path, (64, 48), 25) as clip:
        clip.write(card(0))
        raise InputError("a damaged frame")
    assert path.read_text() == "precious"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".mp4", ".png"])
def test_streamed_formats_hold_no_pictures(tmp_path, suffix):
    held = []
    with open_clip(tmp_path / f"a{suffix}", (64, 48), 25) as clip:
        for index in range(5):
            picture = card(index)
            held.append(weakref.ref(picture))
            clip.write(picture)
        del picture
        gc.collect()
        assert not any(reference() for reference in held)


def test_a_gif_of_unknown_length_stops_at_the_limit_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(clips, "MAX_HELD_PIXELS", 64 * 48 * 3)
    with open_clip(tmp_path / "a.gif", (64, 48), 25) as clip:
        for index in range(9):
            clip.write(card(index))
    assert len(read_back(tmp_path / "a.gif")[0]) == 3
    assert caplog.text.count("ends at 3 frames") == 1


def test_a_missing_extra_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(OrndroidsError, match=r'pip install "\.\[video\]"'):
        open_clip(tmp_path / "a.mp4", (64, 48), 25).__enter__()
    assert not list(tmp_path.iterdir())
