"""A scene that would seem to hang is warned of when it is read."""

import re

import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.scene import preset_names
from orndroids.scene.warnings import slow_keys

ROCKS = [{"centre": [5 * at, 0, 0]} for at in range(100)]


def planner(goals):
    """At the limits of 16 facts and 64 steps, with many different situations at once."""
    steps = {
        f"s{at}": {"gives": {f"f{at % 16}": at < 16 or at % 2 == 0}, "cost": 1 + at % 3}
        for at in range(64)
    }
    return {
        "kind": "planner",
        "otherwise": "s0",
        "facts": {f"f{at}": "chance > 0.5" for at in range(16)},
        "goals": [{f"f{at}": at != odd for at in range(16)} for odd in range(-1, goals - 1)],
        "steps": steps,
        "states": {name: {} for name in steps},
    }


@pytest.mark.parametrize(
    ("keys", "blamed"),
    [
        ({"separation": {"radius": 500}}, "separation.radius"),
        ({"dodge": {"radius": 500}}, "dodge.radius"),
        ({"world": {"size": 3, "edges": "wrap"}}, "separation.radius"),
        ({"world": {"start_spacing": 0.01}}, "separation.radius"),
        (
            {"ramps": [{"key": "separation.radius", "start": 500, "seconds": 9}]},
            "separation.radius",
        ),
        (
            {"tribes": [{"cohesion": {"neighbourhood": "radius", "radius": 99}}]},
            "tribes.0.cohesion.radius",
        ),
        (
            {"numTribes": 256, "alignment": {"neighbourhood": "nearest", "nearest": 64}},
            "alignment.nearest",
        ),
        (
            {"numB": 500_000, "brain": "roam", "senses": {"sight": 999, "field_of_view": 9}},
            "senses.sight",
        ),
        ({"obstacles": ROCKS, "steering": ["go_to"]}, "steering.0"),
        ({"obstacles": ROCKS, "lights": [{}] * 64}, "obstacles"),
        ({"brains": {"b": planner(9)}}, "brains.b.goals"),
    ],
)
def test_the_key_at_fault_is_named(keys, blamed):
    found = dict(slow_keys(Scene(**{"numB": 50_000, **keys})))
    assert blamed in [".".join(map(str, key)) for key in found]


def test_the_warning_gives_the_line_and_the_fix(tmp_path, caplog):
    (path := tmp_path / "s.toml").write_text("numB = 50000\n[separation]\nradius = 500\n")
    load_scene(path)
    assert re.search(r"line 3: separation\.radius.*50,000 others\. Lower this", caplog.text)


@pytest.mark.parametrize("preset", preset_names())
def test_presets_are_not_warned_of_at_a_large_count(preset):
    assert not list(
        slow_keys(load_scene(preset, numB=200_000 if preset == "starlings" else 10_000))
    )


def test_a_planner_at_its_limit_serves_every_situation_from_one_search():
    from orndroids.brains.planner import first_steps

    scene = Scene(numB=5000, brain=planner(1))
    first_steps.cache_clear()
    sim = Simulation(scene)
    sim.step(3)
    assert first_steps.cache_info().misses == 1 and not list(slow_keys(scene))
    assert len(set(sim.frame().state)) > 5


@pytest.mark.parametrize(
    "keys",
    [{"steering": [{"kind": "pair", "radius": "far"}]}, {"measures": {"m": "sum_near(1, 500)"}}],
)
def test_a_scenes_own_search_of_everyone_is_warned_of(keys):
    assert list(slow_keys(Scene(numB=50_000, globals={"far": 500}, **keys)))
    assert not list(slow_keys(Scene(numB=500, globals={"far": 500}, **keys)))
