"""Whole fits, at the usual effort. With -s they print the figures of docs/guide/fitting.md."""

import json
import time

import numpy as np
import pytest

from orndroids import fit, load_scene
from tests.lab.noisy import noisy_rows, weight_errors, weights, write

ONE = {"numB": 150, "numTribes": 1}
RADII = {"alignment.neighbourhood": "radius", "cohesion.neighbourhood": "radius"}
RADII |= {"cohesion.radius": 6}
NEAREST = {"alignment.neighbourhood": "nearest", "cohesion.neighbourhood": "nearest"}
# A preset, its changes, the hidden weights, and the recording's seconds, ticks a frame and start.
FLIGHTS = {
    "five tribes": ("default", {}, (5, 2.5, 5), (10, 1, 0)),
    "one tribe": ("default", ONE, (9, 1.2, 3), (20, 2, 0)),
    "settled": ("default", ONE, (3, 4, 9), (20, 6, 10)),
    "radii": ("default", ONE | RADII, (8, 1.5, 4), (20, 2, 0)),
    "nearest": ("default", ONE | NEAREST, (5, 2, 3), (20, 3, 0)),
    "flat": ("flat", ONE, (7, 1.5, 4), (20, 2, 0)),
}


def cases():
    """Each flight with and without a starting scene. The ordinary suite runs a cheap one."""
    for name in FLIGHTS:
        for seed, given, how in ((11, False, "alone"), (12, True, "with a scene")):
            marks = () if (name, given) == ("flat", False) else pytest.mark.slow
            yield pytest.param(name, seed, given, marks=marks, id=f"{name}-{how}")


@pytest.mark.parametrize("name, seed, given", list(cases()))
def test_hidden_weights_are_recovered(name, seed, given, tmp_path):
    preset, changes, hidden, recording = FLIGHTS[name]
    start = load_scene(preset).changed(changes | weights(1, 1, 1))
    true = start.changed(weights(*hidden) | {"seed": seed})
    result = fit(write(tmp_path / "t.csv", noisy_rows(true, *recording)), start if given else None)
    errors, report = weight_errors(result.scene, true), result.report
    print(
        f"\n{name}:", *(f"{error:+.0%}" for error in errors), report["held_out"], report["missed"]
    )
    assert np.abs(errors).max() <= 0.15
    assert report["forecast"]["fitted"] < report["forecast"]["baseline"]


def stretch(rows, name):
    """Some rows of id, time, x and y, and how many of their seconds make one of the film's."""
    seconds = rows[:, 1] - rows[:, 1].min()
    return {
        "all": (rows, 1),
        "first half": (rows[seconds < 5], 1),
        "second half, mirrored": (rows[seconds >= 5] * [1, 1, -1, 1], 1),
        "middle, in pixels at half speed": (
            rows[(seconds >= 2) & (seconds < 8)] * [1, 2, 30, 30],
            2,
        ),
        "every other frame, in metres": (
            rows[np.rint(seconds * 10) % 2 == 0] / [1, 1, 100, 100],
            1,
        ),
        "a third of the fish": (rows[rows[:, 0] % 3 == 0], 1),
    }[name]


STRETCHES = "all", "first half", "second half, mirrored", "middle, in pixels at half speed"
STRETCHES += "every other frame, in metres", "a third of the fish"


@pytest.mark.slow
@pytest.mark.parametrize("name", STRETCHES)
def test_a_scene_fitted_to_a_real_mill_mills(name, samples, orndroids, tmp_path):
    film = np.loadtxt(samples / "tracks/sunbleak_mill.csv", delimiter=",", skiprows=1)
    rows, second = stretch(film, name)
    write(tmp_path / "fish.csv", rows, "id,time,x,y")
    fish = json.loads(orndroids("measure", "fish.csv", "--json").out)
    began = time.process_time()
    report = json.loads(orndroids("fit", "fish.csv", "--json").out)
    spent, rate = time.process_time() - began, load_scene("fitted.toml").tick_rate * second
    found = []
    for seed in (71, 72, 73):
        flight = "--steps", round(60 * rate), "--every", round(2 * rate), "-o", f"{seed}.gsd"
        orndroids("run", "fitted.toml", "--seed", seed, *flight)
        m = json.loads(orndroids("measure", f"{seed}.gsd", "--skip", 30 * second, "--json").out)
        ratios = [m[key] / fish[key] - 1 for key in ("speed", "nearest_neighbour_distance")]
        found.append([m["milling"], m["polarization"], *ratios])
    print(f"\n{name}: {spent:.0f} s of CPU", np.round(found, 2).tolist(), report["held_out"])
    milling, polarization, *ratios = np.transpose(found)
    assert milling.min() >= 0.6 and polarization.max() <= 0.3 and np.abs(ratios).max() <= 0.25
    assert report["fits"] and report["held_out"]["fitted"] < report["held_out"]["baseline"]
