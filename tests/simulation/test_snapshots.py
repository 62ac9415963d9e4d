"""Snapshots resume bit for bit, and damaged ones are refused."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orndroids import Behaviour, InputError, Simulation, load_scene
from tests.simulation.flocks import NEAREST, frames, same

KEPT = Path(__file__).parents[1] / "formats" / "snapshot-v1.npz"
PRESETS = ["default", "wanders", "sentries", "foragers", "ecosystem", "starlings", "couzin-torus"]


@pytest.mark.parametrize("preset", [*PRESETS, pytest.param(NEAREST, id="nearest")])
def test_a_saved_run_goes_on_exactly(preset, tmp_path):
    counts = {"numB": 2500} if preset in ("default", "starlings", NEAREST) else {}
    sim = Simulation(load_scene(preset, **counts))
    sim.step(100)
    sim.scatter()
    sim.send("anything")
    sim.save(tmp_path / "kept état.snap")
    snapshot = sim.snapshot()
    expected = next(frames(sim, 1, 100))
    assert same(next(frames(Simulation.load(tmp_path / "kept état.snap"), 1, 100)), expected)
    for _ in range(2):
        sim.restore(snapshot)
        assert same(next(frames(sim, 1, 100)), expected)


def test_version_1_opens_whole():
    sim = Simulation.load(KEPT)
    frame, stored = sim.frame(), np.load(KEPT)
    assert (frame.tick, sim.scene.seed, len(frame.id)) == (90, 4, 14)
    assert np.array_equal(frame.position, stored["column0"])
    assert "patrol" in frame.state_names
    assert next(frames(sim, 1, 10)).tick == 100


def test_version_1_goes_on_as_it_did_with_every_kind_of_column():
    """The expected positions are those that Orndroids 1.0.0 reached from this file."""
    sim = Simulation.load(KEPT.with_name("snapshot-v1-brains.npz"))
    expected = np.load(KEPT.with_name("snapshot-v1-brains-later.npy"))
    assert sim.orn(0).sense("hunger") > 0
    np.testing.assert_allclose(next(frames(sim, 1, 20)).position, expected, atol=1e-3)


def test_version_2_opens_whole():
    sim, stored = Simulation.load(path := KEPT.with_name("snapshot-v2.npz")), np.load(path)
    assert np.array_equal(sim.frame().position, stored["column0"])
    assert np.array_equal(sim.frame().orientation, stored["column4"])
    assert next(frames(sim, 1, 10)).tick == 70


class Stubborn(Behaviour):
    def force(self, group):
        group.remember("way", group.recall("way", 3) + 0.1)
        return group.recall("way", 3)


def rewritten(path, change):
    arrays = dict(np.load(KEPT))
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def test_a_newer_version_is_refused_by_name(tmp_path):
    path = rewritten(tmp_path / "new.npz", lambda header, _: header.update(version=7))
    with pytest.raises(InputError, match=r"new\.npz.*format 7"):
        Simulation.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays["column4"].fill(9),
        lambda _, arrays: arrays["column5"].fill(99),
        lambda _, arrays: arrays["column0"].fill(np.nan),
        lambda _, arrays: arrays.update(column1=arrays["column1"][:3]),
        lambda _, arrays: arrays.update(column1=np.array([{}] * 14)),
        lambda header, _: header["now"].update(tick=-1),
    ],
)
def test_parts_that_disagree_are_refused(change, tmp_path):
    with pytest.raises(InputError, match="damaged"):
        Simulation.load(rewritten(tmp_path / "odd.npz", change))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1), st.binary(max_size=8), st.booleans())
def test_any_damage_gives_a_result_or_our_error(tmp_path, where, junk, cut):
    data = KEPT.read_bytes()
    at = int(where * len(data))
    (path := tmp_path / "damaged").write_bytes(
        data[:at] + junk + data[at + len(junk) :] * (not cut)
    )
    try:
        assert Simulation.load(path).tick == 90
    except InputError as error:
        assert str(path) in str(error)
