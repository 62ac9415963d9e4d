"""Samples of motion, the table of forces and smoothing, against paths that are known."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.signal import savgol_filter

from orndroids import compare, measure
from orndroids.lab.series import Selection
from tests.formats.frames import frame_of
from tests.lab.walkers import frames_of


def test_differences_look_back_and_stop_at_gaps_and_jumps():
    time = np.arange(30) / 10
    x = time**2 + 100 * (time > 1.95)
    frames = frames_of(np.stack([x, 0 * x], axis=1)[:, None], 10)
    samples = Selection(frames[:10] + frames[11:]).samples()
    known = np.isfinite(samples.before[:, 0])
    assert samples.step[~known].tolist() == [0, 11, 20]
    assert samples.before[known, 0] == approx(2 * time[samples.step[known]] - 0.1, abs=1e-3)
    rows = samples.history(3)[0]
    assert samples.step[rows].tolist() == [4, 5, 6, 7, 8, 15, 16, 17, 18, 24, 25, 26, 27, 28]
    assert samples.acceleration[rows, 0] == approx(2, abs=0.01)


def test_the_nearest_are_found_across_a_wrapping_edge():
    points = np.random.default_rng(0).uniform(-5, 5, (1, 6, 3))
    others, offsets = Selection(frames_of(points, 10, size=10, edges="wrap")).samples().nearest(7)
    apart = (points[0] - points[0, :, None] + 5) % 10 - 5
    order = np.argsort(np.linalg.norm(apart, axis=2))[:, 1:]
    assert (others[:, :5] == order).all() and (others[:, 5:] == -1).all()
    assert offsets[:, :5] == approx(np.take_along_axis(apart, order[..., None], 1), abs=1e-5)


def springs(axes):
    """Pairs far apart, in which each accelerates by 0.3 times the offset to the other."""
    random = np.random.default_rng(1)
    offset, closing = random.normal(size=(2, 500, axes)) * [[[1]], [[0.5]]]
    angle = np.sqrt(0.6) * np.arange(12)[:, None, None] / 10
    half = (offset * np.cos(angle) + closing * np.sin(angle)) / 2
    course = random.normal(size=(500, axes))
    centre = 20 * np.arange(500)[:, None] * np.eye(axes)[0]
    centre = centre + 8 * angle * course / np.linalg.norm(course, axis=1, keepdims=True)
    return frames_of(np.concatenate([centre - half, centre + half], axis=1), 10)


@pytest.mark.parametrize("axes", [2, 3])
def test_a_spring_is_mapped_at_its_true_strength(axes):
    table = measure(springs(axes), "forces").dropna(subset="speeding")
    maps = [("top", "ahead", "speeding"), ("top", "right", "turning")]
    maps += [("side", "ahead", "speeding"), ("side", "above", "climbing")] * (axes == 3)
    assert ("climbing" in table) == (axes == 3)
    for view, place, response in maps:
        cells = table[table.view == view]
        assert np.polyfit(cells[place], cells[response], 1)[0] == approx(0.3, rel=0.1)


@pytest.mark.parametrize("plane", ["xy", "xz"])
def test_a_clockwise_circuit_is_a_right_turn_at_a_steady_speed(plane):
    angle = np.arange(100)[:, None] / 10 + [0, 0.3]
    points = np.stack([np.sin(angle), np.cos(angle), 0 * angle], axis=2) * 4
    if plane == "xz":  # From above, with x to the right, z points down the page.
        points = points[..., [0, 2, 1]] * [1, 1, -1]
    table = measure(frames_of(points, 10, plane=plane), "forces").dropna()
    assert table.samples.tolist() == [98, 98] and table.right[table.ahead > 0].item() > 0
    assert [*table.turning, *table.speeding] == approx([4, 4, 0, 0], abs=0.02)


def test_forces_are_never_smoothed(caplog):
    frames = springs(2)
    assert measure(frames, "forces", smooth=0.5).equals(measure(frames, "forces"))
    assert "without smoothing" in caplog.text


def test_smoothing_is_scipys_on_each_unbroken_track(monkeypatch):
    monkeypatch.setattr("orndroids.lab.smoothing._BATCH_ROWS", 0)  # Batches must leave no seams.
    path = np.random.default_rng(2).normal(1, 1, (90, 2, 3)).cumsum(axis=0)
    frames = frames_of(path, 20, size=30, edges="wrap")
    frames = [replace(frame, position=frame.stage.wrapped(frame.position)) for frame in frames]
    frames[40] = replace(frame_of(frames[40].position[:1], stage=frames[0].stage), time=2.0)
    smoothed = [frame for _, frame in Selection(frames, smooth=0.3)]
    for who, part in (0, slice(None)), (1, slice(40)), (1, slice(41, None)):
        position = savgol_filter(path[part, who], 7, 2, axis=0)
        velocity = savgol_filter(path[part, who], 7, 2, 1, 0.05, axis=0)
        error = [frame.position[who] for frame in smoothed[part]] - position
        assert frames[0].stage.wrapped(error) == approx(0, abs=1e-4)
        assert np.array([f.velocity[who] for f in smoothed[part]]) == approx(velocity, abs=1e-3)


def test_smoothing_recovers_the_speed_and_order_that_noise_hides(orndroids, caplog):
    noise = np.random.default_rng(3).normal(0, 0.05, (200, 5, 2))
    rows = [
        f"{who},{at / 50},{at / 50 + x},{who + y}"
        for at, frame in enumerate(noise)
        for who, (x, y) in enumerate(frame)
    ]
    Path("a.csv").write_text("\n".join(["id,time,x,y", *rows]))
    raw = json.loads(orndroids("measure", "a.csv", "--json").out)
    assert raw["speed"] > 2 and raw["polarization"] < 0.7
    smooth = json.loads(orndroids("measure", "a.csv", "--smooth", 0.5, "--json").out)
    assert (smooth["speed"], smooth["polarization"]) == approx((1, 1), abs=0.03)
    both = json.loads(orndroids("compare", "a.csv", "a.csv", "--smooth", 0.5, "--json").out)
    assert (both["a"]["speed"], both["b"]["speed"]) == approx((1, 1), abs=0.03)
    assert measure("a.csv", smooth=0.001).equals(measure("a.csv"))
    assert "is not smoothed" in caplog.text


def test_smoothing_keeps_a_bodys_heading_and_an_animal_at_rest():
    sideways = np.float32([[0, 1, 0], [0, 1, 0]])
    path = np.arange(20)[:, None, None] * [[1, 0], [0, 0]] + [[0, 0], [0.3, 7.1]]
    frames = [replace(frame, heading=sideways) for frame in frames_of(path, 10)]
    for _, frame in Selection(frames, smooth=0.5):
        assert frame.heading == approx(sideways)
        assert frame.velocity == approx(np.array([[10, 0, 0], [0, 0, 0]]), abs=1e-5)
    assert compare(frames, frames, smooth=0.5).a.means["speed"].mean == approx(5)
