"""`sheet`, `turn_wave` and `roll_wave`, away from the preset that they were made for."""

import numpy as np
import pytest

from orndroids import Behaviour, Simulation, load_scene
from orndroids.base.orientation import roll_of
from orndroids.scene import RULES
from orndroids.steering import TurnWave
from orndroids.steering.cells import cells_of
from orndroids.steering.sheet import fit_patches
from orndroids.steering.waves import ARRIVED, MESSAGE, STARTED, TURN

NO_RULES = {f"{rule}.enabled": False for rule in RULES}


def flock(count, steering, **changes):
    keys = {"numTribes": 1, "tick_rate": 30, "world.edges": "open"} | changes
    return Simulation(load_scene("default", numB=count, steering=steering, **keys))


def look(sim, work):
    """What `work` makes of everyone, in order of id, in the next tick."""
    found = []

    class _Probe(Behaviour):
        def force(self, group):
            found.append(work(group.take(np.argsort(group.id))))
            return np.zeros((len(group), 3))

    sim.apply(sim.scene.changed({"steering": [*sim.scene.steering, _Probe()]}))
    sim.step()
    return found[0]


@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_patches_equal_brute_force(edges):
    sim = flock(700, [], numTribes=2, **{"world.edges": edges, "world.size": 32})
    random = np.random.default_rng(0)
    position = random.uniform(-16, 16, (700, 3))
    position[:, 1] = 0.3 * position[:, 1] / 16 + 3 * np.sin(position[:, 0] * np.pi / 16)
    sim.place(position=position, velocity=random.normal(size=(700, 3)))
    frame = sim.frame()

    def fit(group):
        cells = cells_of(group, 3.0)
        _, patches = fit_patches(group.bodies, cells, group.world.record)
        of = cells.of[group.rows]
        return cells.size, cells.centre[of], *(column[of] for column in patches)

    size, centre, count, velocity, offset, normal = look(sim, fit)
    assert np.abs(frame.stage.wrapped(frame.position - centre)).max() <= size / 2 + 1e-4
    for orn in range(0, 700, 7):
        steps = np.rint(frame.stage.wrapped(centre - centre[orn]) / size)
        near = (np.abs(steps).max(axis=1) <= 1) & (frame.tribe == frame.tribe[orn])
        weight = 0.5 ** np.sum(steps[near] ** 2, axis=1)
        offsets = frame.stage.wrapped(frame.position[near] - centre[orn])
        assert count[orn, 0] == weight.sum()
        assert offset[orn] == pytest.approx(np.average(offsets, 0, weight), abs=1e-4)
        assert velocity[orn] == pytest.approx(np.average(frame.velocity[near], 0, weight), abs=1e-4)
        variances, axes = np.linalg.eigh(np.cov(offsets.T, aweights=weight, ddof=0))
        if variances[1] > 0.3 * size**2:
            assert abs(normal[orn] @ axes[:, 0]) > 0.99


def test_a_ball_of_fish_spreads_into_a_sheet_of_the_thickness_and_density_asked_for():
    sheet = {"kind": "sheet", "spacing": 0.5, "thickness": 1, "reach": 1.5, "billow": 0}
    keys = {"world.start": "aligned", "world.start_spacing": 0.5, "separation.radius": 0.45}
    keys |= {f"{rule}.enabled": False for rule in ("cohesion", "roving")}
    sim = flock(2000, [sheet | {"elongation": 3, "flatten": 20}], **keys)
    sim.step(450)
    thickness, width, length = np.sqrt(np.linalg.eigvalsh(np.cov(sim.frame().position.T)))
    assert 12**0.5 * thickness == pytest.approx(1, rel=0.4)
    assert 4 * np.pi * width * length == pytest.approx(2000 * 0.5**3 / 1, rel=0.3)
    assert length / width == pytest.approx(3, rel=0.3)


def line_of_orns(gap=0, interval=100):
    """300 Orns at rest along 60 units of x, and the x of each."""
    turns = TurnWave(weight=0, speed=20, interval=interval, reach=2)
    sim, position = flock(300, [turns], **NO_RULES), np.zeros((300, 3))
    position[:, 0] = np.linspace(0, 60, 300) + gap * (np.arange(300) >= 150)
    sim.place(position=position, velocity=0 * position)
    return sim, position[:, 0]


def test_a_turn_starts_at_the_border_and_is_copied_at_its_speed():
    sim, x = line_of_orns()
    sim.step(120)
    waves = look(sim, lambda group: group.get(TURN))
    first = waves[:, ARRIVED].argmin()
    assert min(first, 299 - first) <= 3
    assert (waves[:, STARTED] == 0).all()
    assert waves[:, ARRIVED] == pytest.approx(np.abs(x - x[first]) / 20, rel=0.02, abs=0.01)
    assert not np.ptp(waves[:, MESSAGE:], axis=0).any()


def test_a_wave_does_not_cross_a_split():
    sim, _ = line_of_orns(gap=8)
    sim.step(150)
    assert np.count_nonzero(look(sim, lambda group: group.get(TURN))[:, STARTED] == 0) == 150


def test_a_turn_that_stops_at_a_split_does_not_hold_up_the_next():
    sim, _ = line_of_orns(gap=8, interval=0.5)
    sim.step(100)
    assert 1.5 < look(sim, lambda group: group.get(TURN))[:, STARTED].max() < 3


@pytest.mark.parametrize(
    "world",
    [
        {"plane": "xz"},
        {"plane": "xy"},
        {"edges": "wrap", "size": 60},
        {"edges": "soft", "size": 90},
    ],
    ids=str,
)
def test_each_tribe_wheels_as_one_about_its_roost_in_any_world(world):
    keys = {f"world.{key}": value for key, value in world.items()} | NO_RULES
    steering = ["sheet", {"kind": "turn_wave", "interval": [1, 2], "radius": 5}, "roll_wave"]
    sim, headings = flock(120, steering, numTribes=2, **keys | {"tick_rate": 15}), []
    for _ in range(12):
        sim.step(30)
        frame = sim.frame()
        headings.append([frame.heading[frame.tribe == tribe].mean(axis=0) for tribe in (0, 1)])
        assert np.linalg.norm(frame.position, axis=1).mean() < 30
    assert np.linalg.norm(headings[3:], axis=2).mean() > 0.85
    assert np.linalg.norm(np.mean(headings, axis=0), axis=1).max() < 0.5


def test_a_threat_sends_one_roll_outward_which_passes():
    rolls = {"kind": "roll_wave", "speed": 12, "within": 2, "weight": 0, "lifetime": 100}
    sim, position = flock(200, [rolls], **NO_RULES, **{"cursor.threat": 0}), np.zeros((200, 3))
    position[:, 2] = np.linspace(0, 24, 200)
    sim.place(position=position, velocity=np.tile([0.01, 0, 0], (200, 1)))
    sim.beckon((0, 0, -1), threat=True)
    sim.step()
    sim.beckon(None)
    angles = []
    for _ in range(100):
        sim.step()
        angles.append(np.abs(np.degrees(roll_of(sim.frame().orientation, "none"))))
    assert np.max(angles, axis=0) == pytest.approx(65, abs=10)
    peak = (np.argmax(angles, axis=0) + 1) / 30
    assert peak == pytest.approx(position[:, 2] / 12 + 0.55 / 2, abs=0.06)
    assert angles[-1].max() < 1


def test_one_orn_and_a_heap_on_one_spot_fly_on():
    for count in (1, 50):
        sim = flock(count, ["sheet", "turn_wave", "roll_wave"])
        sim.place(position=np.zeros((count, 3)), velocity=np.zeros((count, 3)))
        sim.step(60)
        assert 2 < np.linalg.norm(sim.frame().velocity, axis=1).mean() < 6.5
