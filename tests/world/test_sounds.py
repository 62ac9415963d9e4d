"""No limit changes what is heard, or how a scent spreads, in silence."""

import numpy as np
import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.base.errors import notify_once

# Loudness, carry and half-life, and the chance of a call in each tick.
VOICES = {
    "near": (1.0, 0.8, 0.1, 0.5),
    "far": (0.3, 9.0, 0.03, 0.05),
    "long": (2.0, 2.0, 3.0, 0.02),
}


def chorus(count, world):
    """Three tribes that call all the time, each Orn keeping what it last heard."""
    tribes = []
    for name, (loudness, carry, half_life, chance) in VOICES.items():
        call = {"kind": "call", "loudness": loudness, "carry": carry, "half_life": half_life}
        note = {"kind": "set", "variable": "heard", "to": "sound"}
        onward = [{"to": "calling", "when": f"chance < {chance}"}, {"to": "quiet", "when": "true"}]
        states = {
            "quiet": {"steering": ["flock"], "on_update": [note], "transitions": onward},
            "calling": {"steering": ["flock"], "on_update": [note, call], "transitions": onward},
        }
        tribes.append({"name": name, "brain": {"start": "quiet", "states": states}})
    return Scene(numB=count, world=world, tribes=tribes, variables={"heard": 0})


@pytest.mark.parametrize(
    ("count", "world"),
    [
        (30, {}),
        (900, {}),
        (900, {"plane": "xz", "edges": "wrap", "size": 25, "start": "uniform"}),
        (2400, {"edges": "wrap", "size": 30, "start": "uniform"}),
    ],
)
def test_each_orn_hears_the_loudest_of_all_calls_that_were_made(count, world):
    sim, calls = Simulation(chorus(count, world)), []
    voices = np.array(list(VOICES.values()))[:, :3]
    for tick in range(25):
        before = sim.frame()
        sim.step()
        after = sim.frame()
        calling = np.array(after.state_names)[after.state] == "calling"
        rows = before.position[calling], voices[before.tribe[calling]], np.full(calling.sum(), tick)
        calls.append(np.column_stack(rows))
    heard = np.vstack(calls[:-1])  # The last tick's calls are heard in the next.
    places, (loudness, carry, half_life, made) = heard[:, :3], heard[:, 3:].T
    loudness = loudness * 0.5 ** ((tick - made) / 60 / half_life)
    loudness[loudness <= 0.01] = 0
    listeners = slice(None, None, count // 30)
    offsets = before.stage.wrapped(places - before.position[listeners, None])
    levels = loudness / (1 + (offsets**2).sum(axis=2) / carry**2)
    assert len(places) > 4 * count
    np.testing.assert_allclose(sim.variable("heard")[listeners], levels.max(axis=1), rtol=1e-4)


def test_a_crowd_that_never_stops_calling_keeps_few_sounds():
    states = {"a": {"steering": ["flock"], "on_update": ["call"]}}
    sim = Simulation(Scene(numB=1000, brain={"start": "a", "states": states}))
    quiet = sim.snapshot().nbytes
    sim.step(120)
    assert 1000 <= (sim.snapshot().nbytes - quiet) / 48 < 12_000  # of 120,000 that are audible


def share_infected(count, size, seed):
    cough = {"kind": "call", "carry": 0.6, "half_life": 0.05}
    catching = ["time < 0.04 and chance < 0.05", "sound > 0.1 and chance < dt * 2"]
    states = {
        "well": {"transitions": [{"to": "sick", "when": when} for when in catching]},
        "sick": {"on_update": [cough]},
    }
    world = {"plane": "xz", "edges": "wrap", "size": size, "start": "uniform"}
    keys = {"numTribes": 1, "tick_rate": 20, "steering": ["cruise", "wander"], "seed": seed}
    sim = Simulation(
        Scene(numB=count, world=world, brain={"start": "well", "states": states}, **keys)
    )
    sim.step(70)
    frame = sim.frame()
    return np.mean(frame.state == frame.state_names.index("sick"))


def test_an_epidemic_by_sound_spreads_alike_in_a_small_world_and_a_large_one():
    small = np.mean([share_infected(300, 49, seed) for seed in range(16)])
    assert 0.3 < small < 0.9
    assert share_infected(4800, 196, 0) == pytest.approx(small, abs=0.08)


def test_a_call_too_quiet_to_be_heard_gets_a_warning(tmp_path, caplog):
    text = 'brain = { start = "a", states.a.on_update = [{ kind = "call", loudness = 0.005 }] }'
    (tmp_path / "s.toml").write_text(text)
    load_scene(tmp_path / "s.toml")
    assert "loudness: a sound of 0.01 or less is not heard" in caplog.text


def scented(spread, edges="wrap"):
    lay = {"kind": "lay", "scent": "musk"}
    states = {
        "a": {"on_update": [lay, "stop"], "transitions": [{"to": "b", "after": 0.02}]},
        "b": {},
    }
    world = {"plane": "xz", "edges": edges, "size": 64}
    scents = {"musk": {"spread": spread, "half_life": 1e9}}
    brain = {"start": "a", "states": states}
    return Simulation(Scene(numB=1, numTribes=1, world=world, scents=scents, brain=brain))


@pytest.mark.parametrize("spread", [10, 60, 200, 500])
def test_a_scent_spreads_at_its_own_rate_however_fast(spread):
    def variance():
        along_x = sim.frame().scents["musk"].sum(axis=(1, 2), dtype=float)
        x = np.arange(128) / 2
        return np.cov(x, aweights=along_x, ddof=0)

    sim = scented(spread)
    sim.step(2)
    first = variance()
    sim.step(2)
    assert variance() - first == pytest.approx(2 * spread * 2 / 60, rel=0.02)


def test_scent_that_is_laid_beyond_an_open_worlds_grid_gets_a_notice(caplog):
    notify_once.cache_clear()
    sim = scented(1, "open")
    sim.place([[100, 0, 0]])
    sim.step()
    assert "beyond world.size is lost" in caplog.text


def test_births_that_stop_at_the_usual_limit_get_a_notice(caplog):
    notify_once.cache_clear()
    brain = {"start": "a", "states": {"a": {"on_update": ["breed"]}}}
    life = {"birth_rate": 30, "maturity": 0, "birth_cost": 0}
    sim = Simulation(Scene(numB=9000, numTribes=1, brain=brain, life=life))
    sim.step(3)
    assert len(sim.frame().id) == 10_000
    assert "no more are born beyond 10,000. Set life.max_population" in caplog.text
