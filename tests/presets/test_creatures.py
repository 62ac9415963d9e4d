"""The presets that are built from general pieces alone, each by its outcome."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from orndroids import Simulation, load_scene
from orndroids.base.files import PRESETS
from tests.simulation.crowds import least_gap
from tests.simulation.flocks import frames

each_seed = pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))]
)


def states(frame):
    return np.array(frame.state_names)[frame.state]


@pytest.mark.parametrize(
    "name", ["sheepdog", "bees", "pigeons", "geese", "ants", "crossing", "three-rules"]
)
def test_each_is_short_and_warns_of_nothing(name, caplog):
    assert len((PRESETS / f"{name}.toml").read_text("utf-8").splitlines()) <= 40
    assert load_scene(name).numB > 1 and not caplog.text


def herd(sim, seconds=150):
    """Play as a shepherd does: fetch the stray, then stand behind the flock. Returns the time."""
    pen = np.array(sim.scene.places["pen"].centre)
    gate = pen - [9, 0, 0]
    for frame in frames(sim, seconds * 10, every=6):
        loose = frame.position[(frame.tribe == 0) & (states(frame) != "penned")]
        if not len(loose):
            return frame.time
        centre, dog = loose.mean(axis=0), frame.position[frame.tribe == 1][0]
        stray = loose[np.argmax(np.linalg.norm(loose - centre, axis=1))]
        goal = pen if abs(centre[2]) < 5 and centre[0] < pen[0] else gate - [4, 0, 0]
        driven, toward = (stray, centre) if np.linalg.norm(stray - centre) > 9 else (centre, goal)
        behind = np.arctan2(*(driven - toward)[::2])
        bearing = np.arctan2(*(dog - driven)[::2])
        turn = (behind - bearing + np.pi) % (2 * np.pi) - np.pi
        bearing += np.clip(turn, -0.6, 0.6)  # Round the flock, and not through it.
        reach = 7 if abs(turn) < 0.5 else 12
        sim.hover(driven + reach * np.array([np.sin(bearing), 0, np.cos(bearing)]))
    return None


@each_seed
def test_sheepdog_is_won_by_a_scripted_cursor(seed):
    sim = Simulation(load_scene("sheepdog", seed=seed))
    assert herd(sim) is not None
    assert sim.frame().captions[0] == "30 of 30 penned" and "play again" in sim.frame().captions[1]
    sim.scatter()
    assert next(frames(sim, 1, 2)).captions[0] == "0 of 30 penned"


@each_seed
def test_with_no_cursor_the_sheep_stay_out(seed):
    sim = Simulation(load_scene("sheepdog", seed=seed))
    assert {frame.captions[0] for frame in frames(sim, 60, every=60)} == {"0 of 30 penned"}


@each_seed
def test_bees_keep_bringing_nectar_from_every_bed(seed):
    sim, honey, visited = Simulation(load_scene("bees", seed=seed)), [], set()
    beds = {name: place.centre for name, place in sim.scene.places.items() if name != "hive"}
    for frame in frames(sim, 4, every=600):
        honey.append(sim.variable("honey"))
        nearest = cKDTree(frame.position).query(list(beds.values()))[0]
        visited |= {name for name, distance in zip(beds, nearest, strict=True) if distance < 4}
    assert (np.diff(honey) > 60).all() and visited == beds.keys()
    assert sim.variable("nectar").max() <= 4


@each_seed
@pytest.mark.parametrize("fright", ["clap", "cursor"])
def test_pigeons_perch_go_up_in_a_wave_and_settle_again(seed, fright):
    sim = Simulation(load_scene("pigeons", seed=seed))
    before = next(frames(sim, 1, 1200))
    assert set(states(before)) == {"perched"}
    assert 0.2 < np.mean(before.position[:, 1] > -7.5) < 0.8
    source = before.position[np.argmin(before.position[:, 0])]
    sim.send(sim.scene.keys["c"]) if fright == "clap" else sim.hover(source)
    up = np.array([states(frame) == "climbing" for frame in frames(sim, 80, every=3)])
    left, times = up.any(axis=0), up.argmax(axis=0) / 20
    first = before.position[left][np.argmin(times[left])]
    distances = np.linalg.norm(before.position - first, axis=1)
    assert left.mean() > 0.9 and np.ptp(times[left]) > 0.7
    assert np.corrcoef(distances[left], times[left])[0, 1] > 0.6
    sim.hover(None)
    assert np.mean(states(next(frames(sim, 1, 1000))) == "perched") > 0.95


@each_seed
def test_geese_form_a_v_and_hold_it_through_turns(seed):
    sim, bearings = Simulation(load_scene("geese", seed=seed)), []
    sim.step(600)
    for frame in frames(sim, 80, every=60):
        offsets = frame.position[frame.tribe == 0] - frame.position[frame.tribe == 1]
        ahead = frame.heading[frame.tribe == 1][0]
        axis = -offsets.mean(axis=0) / np.linalg.norm(offsets.mean(axis=0))
        assert axis @ ahead > np.cos(np.radians(20))  # In a turn, the V trails along the path.
        behind, aside = -offsets @ axis, offsets @ np.cross(axis, [0, 1, 0])
        off_arm = np.abs(aside) * np.cos(np.radians(35)) - behind * np.sin(np.radians(35))
        assert np.count_nonzero(aside > 0) == 7 and np.abs(off_arm).max() < 1.2  # Half a spacing.
        assert np.corrcoef(behind, np.abs(aside))[0, 1] > 0.9
        bearings.append(np.arctan2(ahead[0], ahead[2]))
    assert np.abs(np.diff(np.unwrap(bearings))).sum() > 2 * np.pi


def neighbourliness(frame):
    """The agreement of neighbours' headings, a close gap, and the distance to the eighth."""
    places = frame.position[:, ::2].astype(float) % 60
    distance, index = cKDTree(places, boxsize=60).query(places, 9)
    agreement = np.sum(frame.heading[:, None] * frame.heading[index[:, 1:]], axis=2).mean()
    return agreement, np.percentile(distance[:, 1], 20), np.median(distance[:, 8])


@each_seed
def test_each_rule_alone_does_its_own_job_and_only_all_three_flock(seed):
    found = {}
    for key in "01234":
        sim = Simulation(load_scene("three-rules", seed=seed))
        sim.send(sim.scene.keys[key])
        sim.step(600)
        flight = list(frames(sim, 3, 150))  # Streams that meet disagree for a moment.
        found[key] = np.median([neighbourliness(frame) for frame in flight], axis=0)
        assert len(flight[0].captions) == 2
    (_, gap, spread), separated, aligned, gathered, flocked = found.values()
    assert max(found[key][0] for key in "013") < 0.35 and min(aligned[0], flocked[0]) > 0.85
    assert separated[1] > 1.5 * gap and gathered[1] < 0.4 * gap and gathered[2] < 0.4 * spread
    assert flocked[1] > 2 * gathered[1] and flocked[2] < 0.65 * spread


def share_by_the_short_way(**changes):
    """Of the ants that pass the rock from 60 to 80 seconds; and the loads carried by then."""
    sim = Simulation(load_scene("ants", **changes))
    sim.step(1800)
    places = np.array([frame.position for frame in frames(sim, 120, every=5)])
    passing = places[1:, :, 0] * places[:-1, :, 0] < 0
    return np.mean(places[1:, :, 2][passing] > 0), sim.variable("trips")


@each_seed
def test_ants_settle_on_the_shorter_way(seed):
    share, trips = share_by_the_short_way(seed=seed)
    assert share > 0.9 and trips > 300


def test_without_their_scent_the_ants_use_both_ways():
    deaf = {f"brains.ant.states.{name}.steering.0.weight": 0 for name in ("searching", "carrying")}
    share, trips = share_by_the_short_way(**deaf)
    assert share < 0.75 and trips < 200


def lane_order(frame):
    """Rex and Löwen's: 1 if all in line with each walker go its way, and near 0 if mixed."""
    across, way = frame.position[:, 2], np.where(frame.tribe == 0, 1, -1)
    in_line = np.abs(across[:, None] - across) < 0.375
    np.fill_diagonal(in_line, False)
    return np.mean((in_line @ way / np.maximum(in_line.sum(axis=1), 1)) ** 2)


@pytest.mark.parametrize(
    "seed", [1, 2, 3, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 11))]
)
def test_lanes_form_where_two_streams_cross(seed):
    sim = Simulation(load_scene("crossing", seed=seed))
    assert lane_order(sim.frame()) < 0.2
    sim.step(1800)
    flight = list(frames(sim, 10, every=60))
    assert np.mean([lane_order(frame) for frame in flight]) > 0.75
    for frame in flight:
        onward = frame.velocity[:, 0] * np.where(frame.tribe == 0, 1, -1)
        assert onward.mean() > 1.1 and np.abs(frame.position[:, 2]).max() < 5.26


@pytest.mark.parametrize(
    "name",
    ["pigeons", "sheepdog", "herbivores", "ants", "foragers", "sentries", "ecosystem"],
)
def test_those_that_walk_or_perch_are_solid(name):
    sim = Simulation(name)
    for frame in frames(sim, 40, every=15):
        radius = sim.trait("motion", "radius")
        assert radius.min() > 0 and least_gap(frame.position, radius) >= 0.9


@pytest.mark.parametrize("name", ["pigeons", "bees", "ants"])
def test_a_click_starts_the_count_afresh(name):
    sim = Simulation(name)
    assert not next(frames(sim, 1, 700)).captions[0].startswith("0 ")
    sim.scatter()
    frame = next(frames(sim, 1, 3))
    assert int(frame.captions[0].split()[0]) <= (10 if name == "pigeons" else 0)
