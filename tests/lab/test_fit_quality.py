"""Whole fits, at the usual effort. With -s they print the figures of validation.md."""

import time
from functools import cache

import numpy as np
import pytest

from orndroids import Simulation, compare, fit, load_scene, load_trajectory
from orndroids.lab.measures import Measures
from orndroids.lab.running import fly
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
    assert (report["model"], report["interaction"]) == ("three rules", "shown")
    assert np.abs(errors).max() <= 0.15
    assert report["forecast"]["fitted"] < report["forecast"]["baseline"]


def stretch(rows, name):
    """Some rows of id, time, x and y, and how many of their seconds make one of the film's."""
    seconds = rows[:, 1] - rows[:, 1].min()
    return {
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


def order_of(frames):
    """The mean milling and polarization."""
    return np.mean([(each.milling, each.polarization) for each in map(Measures, frames)], axis=0)


def flight(scene, seconds, start=None, **changes):
    """A frame at each tick."""
    sim = Simulation(scene.changed(changes), start)
    return list(fly(sim, range(round(seconds * scene.tick_rate) + 1)))


def milling_from_a_scatter(scene, seed, second=1):
    """The mean over the ten seconds up to 150."""
    ticks = [round(time * second * scene.tick_rate) for time in range(140, 151)]
    return order_of(fly(Simulation(scene.changed({"seed": seed})), ticks))[0]


@pytest.fixture(params=["sunbleak_mill.csv", "sunbleak_later.csv.gz"])
def fish(request, samples):
    return fitted_once(samples / "tracks" / request.param)


@cache
def fitted_once(path):
    tracks, began = load_trajectory(path), time.process_time()
    result = fit(tracks)
    print(f"\n{path.name}: {time.process_time() - began:.0f} s of CPU\n{result}")
    return tracks, result


def test_real_fish_get_curves_and_the_outline_of_their_tank(fish):
    _, result = fish
    report = result.report
    assert (report["model"], report["interaction"], report["edges"]) == ("curves", "shown", "open")
    radii = np.linalg.norm(report["arena"], axis=1)
    assert radii.max() > 1.15 * radii.min()  # It is not round.
    assert report["forecast"]["fitted"] < report["forecast"]["baseline"]
    seen, flown = report["measures"]["seen"], report["measures"]["fitted"]
    assert flown["milling"] == pytest.approx(seen["milling"], abs=0.1)
    assert flown["speed"] == pytest.approx(seen["speed"], rel=0.06)
    assert points_gained(report, "speeding") >= 1.5


def points_gained(report, part):
    shares = report["explained"][part]
    return 100 * (shares["fitted"] - shares["baseline"])


@pytest.mark.slow
def test_the_social_curves_explain_unseen_turning(fish):
    gains = [points_gained(fish[1].report, part) for part in ("speeding", "turning")]
    print("gained in speeding and turning:", np.round(gains, 2))
    assert gains[1] >= 2.5


@pytest.mark.slow
def test_from_their_first_frame_the_curves_fly_like_the_fish(fish):
    tracks, result = fish
    milling, orders = order_of(tracks)[0], []
    for seed in range(5):
        frames = flight(result.scene, 60, tracks[0], seed=seed)
        orders.append(order_of(frames[::5]))
    overlap = compare(tracks, frames).overlap
    alone = order_of(flight(result.scene, 60, tracks[0], **{"steering.0.social": 0})[300::5])
    print(order_of(tracks).round(3), np.round(orders, 3).tolist(), overlap, alone.round(3))
    assert np.abs(np.array(orders)[:, 0] - milling).max() <= 0.1
    assert np.max(orders, axis=0)[1] <= 0.15
    assert overlap["speed"] >= 0.85 and overlap["spacing"] >= 0.8 and overlap["turning_rate"] >= 0.9
    assert alone[0] < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("fish", ["sunbleak_mill.csv"], indirect=True)
def test_from_a_scatter_the_curves_mill(fish):
    millings = [milling_from_a_scatter(fish[1].scene, seed) for seed in range(71, 81)]
    print(np.round(millings, 2))
    assert np.sum(np.array(millings) >= 0.8) >= 8


STRETCHES = "first half", "second half, mirrored", "middle, in pixels at half speed"
STRETCHES += "every other frame, in metres", "a third of the fish"


@pytest.mark.slow
@pytest.mark.parametrize("name", STRETCHES)
def test_a_scene_fitted_to_part_of_a_real_mill_mills(name, samples, tmp_path):
    film = np.loadtxt(samples / "tracks/sunbleak_mill.csv", delimiter=",", skiprows=1)
    rows, second = stretch(film, name)
    result = fit(write(tmp_path / "fish.csv", rows, "id,time,x,y"))
    report = result.report
    seen, flown = report["measures"]["seen"], report["measures"]["fitted"]
    ratios = [flown[key] / seen[key] - 1 for key in ("speed", "nearest_neighbour_distance")]
    millings = [milling_from_a_scatter(result.scene, seed, second) for seed in (71, 72, 73)]
    print(f"\n{name}:", report["notes"][0], report["model"], flown, np.round(ratios + millings, 2))
    print(report["held_out"])
    assert flown["milling"] >= 0.6 and flown["polarization"] <= 0.3
    assert np.abs(ratios).max() <= 0.25
    assert report["held_out"]["fitted"] < report["held_out"]["baseline"]
    assert min(millings) >= 0.6
