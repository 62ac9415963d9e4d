"""Each of `measure`'s tables against a case whose answer is known."""

import json
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from orndroids import InputError, load_trajectory, measure
from orndroids.base.frame import Stage, TribeStyle
from orndroids.lab.tables import TABLES
from tests.formats.frames import flight, frame_of, recorded

ONE = (TribeStyle("one"),)


def circling(radii, speeds, ticks):
    """Each on its own circle round the y axis, turning at speed / radius."""
    frames = []
    for tick in ticks:
        angle = speeds / radii * tick / 60
        out = np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)])
        velocity = np.cross(out, [0, 1, 0]) * speeds[:, None]
        frames.append(frame_of(out * radii[:, None], velocity, tick=tick))
    return frames


def test_the_axes_of_a_turned_box_even_across_a_wrapped_face():
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * [3, 2, 1]
    turn = Rotation.from_euler("xyz", [20, 30, 40], degrees=True)
    heading = turn.apply([np.cos(0.5), np.sin(0.5), 0])
    stage = Stage(ONE, 30, "wrap")
    frame = frame_of(stage.wrapped(turn.apply(corners) + 14), 2 * heading, stage=stage)
    row = measure(frame, "shape").iloc[0]
    assert [*row["major":"axis_angle"]] == approx([3, 2, 1, np.degrees(0.5)], rel=1e-5)
    found = row["heading_x":"middle_z"].to_numpy().reshape(3, 3)
    assert found == approx(np.array([heading, *turn.apply(np.eye(3)[:2])]), abs=1e-5)


def test_a_ring_that_mills_has_no_heading_and_no_major_axis():
    out = np.array([[1, 0, 0], [0, 0, 1], [-1, 0, 0], [0, 0, -1]])
    row = measure(frame_of(out, np.cross(out, [0, 1, 0])), "shape").iloc[0]
    assert row[["heading_x", "major_x", "axis_angle"]].isna().all()
    assert (row.minor, row.minor_y) == (0, 1)


def test_individuals_on_circles_and_a_gap_in_which_no_turn_is_measured():
    radii, speeds = np.array([1.0, 3, 8]), np.array([2.0, 6, 16])
    frames = circling(radii, speeds, [*range(0, 60, 6), *range(600, 660, 6)])
    table = measure(frames, "individuals")
    assert [*table.speed] == approx(speeds) and [*table.spacing] == approx([2, 2, 5])
    assert [*table.turning_rate] == approx([np.degrees(2)] * 3, rel=1e-5)
    assert [*table.centre_distance] == approx([3, 1, 4], rel=1e-5)
    assert [*table.alignment] == approx([1, 1, 1]) and [*table.frames] == [20] * 3
    assert measure(frames, "samples").turning_rate.isna().sum() == 2 * 3


def test_the_distributions_of_an_ideal_gas():
    random, stage = np.random.default_rng(0), Stage(ONE, 10, "wrap")
    draws = ((random.uniform(-5, 5, (1000, 3)), random.normal(size=(1000, 3))) for _ in range(30))
    frames = [frame_of(*draw, tick=60 * at, stage=stage) for at, draw in enumerate(draws)]
    exact = {  # Maxwell's, Hertz's at a density of 1, and the angle between random directions.
        "speed": lambda v: np.sqrt(2 / np.pi) * v**2 * np.exp(-(v**2) / 2),
        "spacing": lambda r: 4 * np.pi * r**2 * np.exp(-4 / 3 * np.pi * r**3),
        "turning_rate": lambda a: np.sin(np.radians(a)) * np.pi / 360,
    }
    for name, bins in measure(frames, "distributions").groupby("quantity"):
        expected = exact[name]((bins.low + bins.high) / 2)[:40]
        assert [*bins.density[:40]] == approx([*expected], abs=0.1 * expected.max()), name
        assert bins.density @ (bins.high - bins.low) == approx(1)
    cells = measure(frames, "neighbours").groupby("view").density
    assert [*cells.mean()] == approx([1, 1], rel=0.03)
    assert (cells.std() < 0.2).all()


def test_the_correlation_of_a_wave_in_a_periodic_box_is_a_cosine():
    random, stage = np.random.default_rng(0), Stage(ONE, 20, "wrap")
    frames = []
    for tick in range(8):
        x = random.uniform(-10, 10, 300)
        velocity = np.column_stack([5 + 0 * x, np.cos(x * np.pi / 5), np.sin(x * np.pi / 5)])
        frames.append(frame_of(np.outer(x, [1, 0, 0]), velocity * (1 + tick), stage=stage))
    table = measure(frames, "correlation")
    assert 9.5 < table.distance.max() <= 10 and (table.margin < 0.05).all()
    assert [*table.correlation] == approx([*np.cos(table.distance * np.pi / 5)], abs=0.03)


def test_a_large_flocks_sample_has_both_of_two_tribes_that_were_dealt_in_turn():
    tribe = np.arange(2000) % 2
    place = np.random.default_rng(0).uniform(0, 1, (2000, 3)) + np.outer(tribe, [10, 0, 0])
    frame = frame_of(place, np.outer(2 * tribe - 1, [0, 1, 0]))
    frame = replace(frame, tribe=tribe, stage=Stage((*ONE, TribeStyle("two")), 50))
    assert measure(frame)["extent"] == approx(11, abs=0.15)
    table = measure(frame, "correlation")
    assert [*table.correlation] == approx([*np.where(table.distance < 5, 1, -1)])
    assert table.correlation.min() < 0


@pytest.mark.parametrize(
    ("plane", "heading", "right"),
    [("xy", (0, 1, 0), (1, 0, 0)), ("xz", (1, 0, 0), (0, 0, 1)), ("none", (0, 0, -1), (1, 0, 0))],
)
def test_the_map_puts_a_neighbour_ahead_and_to_the_right(plane, heading, right):
    place = 3 * np.array(heading) + 4 * np.array(right)
    frame = frame_of([(0, 0, 0), place], heading, stage=Stage(ONE, 50, plane=plane))
    table = measure(replace(frame, unknown_heading=np.array([1])), "neighbours")
    (found,) = table[table.density > 0].itertuples()
    assert (found.view, found.ahead, found.right) == ("top", approx(3, abs=0.5), approx(4, abs=0.5))
    assert found.density * (30 / 31) ** 2 * (5 if plane == "none" else 1) == approx(1)


def test_the_side_view_shows_who_is_above():
    frame = frame_of([(0, 0, 0), (-3, 4, 0)])
    table = measure(replace(frame, unknown_heading=np.array([1])), "neighbours")
    (found,) = table[table.density > 0].itertuples()
    assert (found.view, round(found.ahead), round(found.above)) == ("side", -3, 4)


def followers(path, delays, wobble=0.0):
    """Tracks at 10 Hz of birds that fly one winding course late, with a tenth of them lost."""
    random, time = np.random.default_rng(0), np.arange(200) / 10
    rows = []
    for at, (name, delay) in enumerate(delays.items()):
        angle = np.sin(1.3 * (time - delay)) + 0.6 * np.sin(2.1 * (time - delay) + 1)
        angle = random.normal(size=200) * wobble + angle * (not wobble)
        velocity = np.column_stack([np.cos(angle), np.sin(angle)])
        place = velocity.cumsum(axis=0) / 10 + [0, 2 * at]
        table = pd.DataFrame(np.c_[time, place, velocity], columns=["time", "x", "y", "vx", "vy"])
        rows.append(table.assign(bird=name)[random.random(200) > 0.1])
    pd.concat(rows).to_csv(path, index=False)
    return load_trajectory(path)


def test_who_turns_first_is_found_by_name_between_frames_and_through_gaps(tmp_path):
    tracks = followers(tmp_path / "a.csv", {"Zed": 0, "Ada": 0.75, "Max": 0.3})
    pairs = measure(tracks, "leaders").set_index(["leader_name", "follower_name"])
    expected = {("Zed", "Ada"): 0.75, ("Zed", "Max"): 0.3, ("Max", "Ada"): 0.45}
    assert dict(pairs.delay) == approx(expected, abs=0.02)
    assert (pairs.margin < 0.1).all() and (pairs.correlation > 0.99).all()
    leads = measure(tracks, "individuals").set_index("name").lead
    assert dict(leads) == approx({"Zed": 0.525, "Max": 0.075, "Ada": -0.6}, abs=0.02)
    assert ("Zed", "Ada") not in measure(tracks, "leaders", max_delay=0.6).set_index(
        ["leader_name", "follower_name"]
    ).index


def test_birds_that_only_wobble_have_few_delays_beyond_their_margins(tmp_path):
    tracks = followers(tmp_path / "a.csv", dict.fromkeys("abcdefghij", 0), wobble=0.2)
    pairs = measure(tracks, "leaders")
    assert len(pairs) > 30 and (pairs.delay > pairs.margin).mean() < 0.1


def test_of_pairs_that_wander_alone_under_one_in_twenty_seem_to_follow():
    random = np.random.default_rng(0)
    courses = lfilter([1], [1, -0.9], random.normal(size=(150, 20, 3)) * [1, 1, 0], axis=0)[50:]
    frames = [frame_of(random.normal(size=(20, 3)), v, tick=6 * t) for t, v in enumerate(courses)]
    pairs = measure(frames, "leaders")
    assert (pairs.delay > pairs.margin).sum() < 0.05 * 190


@pytest.mark.parametrize("name", TABLES)
def test_the_command_gives_each_table_of_tribes_that_come_and_go(orndroids, name):
    tracks = load_trajectory(recorded(Path("a.gsd"), flight(frames=5)))
    words = "measure", "a.gsd", "--table", name, "--by-tribe", "-o", "t.csv", "--json"
    printed = json.loads(orndroids(*words).out)
    table, stored = measure(tracks, name, by_tribe=True), pd.read_csv("t.csv")
    stored = stored.rename(columns={"'-flee": "-flee"})  # In a file, no name is a formula.
    assert list(stored) == [*table, "version"] and "tribe" in table
    numbers = [*table.select_dtypes("number")]
    np.testing.assert_allclose(stored[numbers].astype(float), table[numbers], rtol=1e-8)
    assert name == "frames" or len(printed) == len(table)


@pytest.mark.parametrize("name", TABLES)
def test_nobody_one_at_rest_and_all_in_one_spot(name):
    still = replace(frame_of([[1, 2, 3]]), unknown_velocity=[0], unknown_heading=[0])
    for frame in (frame_of([]), still, frame_of(np.zeros((4, 3)))):
        table = measure([replace(frame, time=float(at)) for at in range(14)], name)
        assert not np.isinf(table.select_dtypes("number")).any(axis=None)


@pytest.mark.parametrize(
    "name",
    ["neighbours", "forces", "shape", "distributions", "correlation", "leaders", "individuals"],
)
def test_a_table_is_printed_and_plotted(orndroids, name):
    followers(Path("a.csv"), {"$x$": 0, "[red]": 0.3, "c": 0.5})
    printed = orndroids("measure", "a.csv", "--table", name, "--plot", "a.png", "--every", 2).out
    assert name != "individuals" or "[red]" in printed
    assert len(Image.open("a.png").getcolors(10**6)) > 50
    measure([frame_of([])], name, by_tribe=True, plot="empty.png")
    assert Path("empty.png").exists()


def test_what_cannot_be_measured_is_refused():
    for source, options, message in (
        ([frame_of([])], {"table": "individual"}, 'Did you mean "individuals"'),
        ([frame_of([])], {"table": "means", "plot": "a.png"}, "has no figure"),
        ([frame_of([])], {"every": 0}, "whole number"),
        ([], {}, "no frame"),
        (3.5, {}, "is not frames"),
        ([frame_of([])], {"smooth": -1}, "0 or more seconds"),
    ):
        with pytest.raises(InputError, match=message):
            measure(source, **options)


def test_real_fish_keep_a_body_clear_and_real_mosquitoes_follow_only_by_chance(samples):
    fish = load_trajectory(samples / "tracks" / "sunbleak_mill.csv")
    cells = measure(fish, "neighbours").set_index(["ahead", "right"]).density
    cells = cells.to_numpy().reshape(31, 31)
    assert cells[15, 15] < cells[18, 15] < 0.7 * cells[15, 18]  # A fish is longer than it is wide.
    curve = measure(fish, "correlation", every=5)
    assert np.interp(0, -curve.correlation[:30], curve.distance[:30]) == approx(52, abs=3)
    swarm = load_trajectory(samples / "tracks" / "mosquito_swarm.csv")
    met = Counter(pair for frame in swarm[::5] for pair in combinations(frame.id, 2))
    pairs = measure(swarm, "leaders", every=5)
    assert (pairs.delay > pairs.margin).sum() < 0.05 * sum(n >= 12 for n in met.values())
