"""Following leaders, flows and scents."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Simulation
from tests.brains.test_brains import machine
from tests.senses.test_senses import readings
from tests.simulation.flocks import accelerations, bare, frames, same


def led(formation, plane, count=6):
    """The followers' offsets behind and to the right of a leader that has been circling."""
    circling = {"mover": "constant", "max_speed": 4, "turn_rate": 12}
    leader = {"name": "chief", "count": 1, "motion": circling, "steering": [{"kind": "seek"}]}
    follow = {"kind": "follow", "leader": "chief", "formation": formation, "angle": 60}
    band = {"steering": [follow], "motion": {"max_speed": 9, "max_force": 40}}
    sim = bare(
        count + 1, 2, tribes=[leader, band], world={"plane": plane}, separation={"radius": 1}
    )
    sim.orn(0).position, sim.orn(0).heading = [0, 0, 19], [1, 0, 0]
    if plane == "xy":
        sim.orn(0).position = [0, 19, 0]
    frame = next(frames(sim, 1, 1500))
    offsets, ahead = frame.position[1:] - frame.position[0], frame.heading[0]
    return np.c_[-offsets @ ahead, offsets @ np.cross(ahead, np.eye(3)[1 + (plane == "xy")])]


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
@pytest.mark.parametrize(
    ("formation", "slots"),
    [
        ("v", [(3**0.5 * n, side * n) for n in (1, 2, 3) for side in (1, -1)]),
        ("line", [(2 * n, 0) for n in range(1, 7)]),
        ("abreast", [(0, side * 2 * n) for n in (1, 2, 3) for side in (1, -1)]),
    ],
)
def test_a_formation_holds_through_a_turn(formation, slots, plane):
    """A slot lies along the chord of the leader's circle, whose radius is 19."""
    got, slots = led(formation, plane) @ [1, 1j], np.array(slots) @ [1, 1j]
    inward = -1 if plane != "xy" else 1
    expected = slots * np.exp(inward * 1j * (slots.real / (2 * 19) + 0.06))
    assert np.abs(got[:, None] - expected).min(axis=0).max() < 0.4  # Someone is in each.


@pytest.mark.parametrize("plane", ["none", "xz"])
def test_a_loose_following_stays_close_behind(plane):
    behind, aside = led("loose", plane, 30).T
    assert behind.min() > 0 and behind.max() < 14 and np.abs(aside).max() < 7


def test_a_flow_is_matched_and_a_singularity_is_calm():
    flow = {"kind": "flow", "velocity": ["-z", 2, "1 / x"], "weight": 3}
    got = accelerations(bare(2, steering=[flow]), [[2, 0, 5], [0, 0, 0]], [[1, 0, 0], [0, 0, 0]])
    assert_allclose(got, [[-18, 6, 1.5], [0, 6, 0]], atol=1e-3)


def puffed(plane, edges="soft", at=(0, 0, 0), **keys):
    """One Orn that has laid 1 unit of scent."""
    lay = {"kind": "lay", "scent": "musk", "rate": "60 * (time == 0)"}
    sim = bare(
        1,
        brain=machine(a={"on_update": ["stop", lay]}),
        world={"plane": plane, "size": 48, "edges": edges},
        **{"scents": {"musk": {"half_life": 2, "spread": 1.5}}} | keys,
    )
    sim.place(position=[at])
    return sim


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
@pytest.mark.parametrize("rate", [20, 60])
def test_a_scent_spreads_and_fades_as_the_diffusion_equation_says(plane, rate):
    sim, dimensions = puffed(plane, tick_rate=rate), 3 if plane == "none" else 2
    levels = next(frames(sim, 1, 4 * rate)).scents["musk"]
    cell, along_x = 48 / len(levels), levels.sum(axis=(1, 2))
    amount = 60 / rate * 0.25
    assert levels.sum() * cell**dimensions == pytest.approx(amount, rel=0.03)
    assert np.cov(np.arange(len(levels)) * cell, aweights=along_x, bias=True) == pytest.approx(
        12, rel=0.06
    )
    assert readings(sim, "musk") == pytest.approx(
        amount / (24 * np.pi) ** (dimensions / 2), rel=0.08
    )


def test_a_scent_crosses_a_wrapping_face_but_no_wall():
    wall = {"shape": "box", "centre": [20, 0, 0], "size": [1, 1, 99]}
    along_x = (
        next(frames(puffed("xz", "wrap", (23.5, 0, 0), obstacles=[wall]), 1, 60))
        .scents["musk"]
        .sum((1, 2))
    )
    assert along_x[1] > 0.3 * along_x.max() and not along_x[64:116].any()


def test_a_scent_survives_saving_and_a_change_of_scene(tmp_path):
    sim = puffed("xz")
    sim.step(30)
    sim.save(tmp_path / "kept")
    twin = Simulation.load(tmp_path / "kept")
    twin.apply(twin.scene.changed({"scents": {"other": {}, **twin.scene.scents}}))
    one, other = (next(frames(each, 1, 30)) for each in (sim, twin))
    assert same(one, other) and np.array_equal(one.scents["musk"], other.scents["musk"])


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_followers_gather_at_a_scents_source(plane):
    source = {
        "count": 1,
        "brain": machine(a={"on_update": ["stop", {"kind": "lay", "scent": "musk", "rate": 500}]}),
    }
    distances = []
    for weight in (0, 40):
        hounds = {
            "steering": [
                {"kind": "follow_scent", "scent": "musk", "weight": weight, "threshold": 1e-4}
            ]
        }
        sim = bare(
            61,
            2,
            tribes=[source, hounds],
            scents={"musk": {"spread": 6, "half_life": 1}},
            world={"plane": plane, "size": 30, "edges": "wrap", "start": "uniform"},
            motion={"max_speed": 3},
            cruise={"speed": 3},
            tick_rate=20,
        )
        sim.orn(0).position = [0, 0, 0]
        distances.append(np.median(np.linalg.norm(next(frames(sim, 1, 400)).position, axis=1)))
    assert distances[1] < 0.4 * distances[0]
