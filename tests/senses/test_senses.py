"""Sensors against brute force, and the conditions that read them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orndroids import Scene, SceneError
from tests.brains.test_brains import at_heights, goes, machine
from tests.simulation.flocks import bare


def readings(sim, sensor):
    return np.array([sim.orn(number).sense(sensor) for number in sim.frame().id])


@pytest.mark.parametrize("edges", ["open", "wrap"])
@pytest.mark.parametrize("plane", ["none", "xz"])
@pytest.mark.parametrize(("sight", "view"), [(1.5, 360), (4, 100), (50, 20)])
def test_the_nearest_in_sight_is_what_brute_force_finds(edges, plane, sight, view):
    sim = bare(
        600,
        2,
        tribes=[{"relations": {"b": "flee"}}, {"name": "b", "relations": {"tribe 1": "chase"}}],
        senses={"sight": sight, "field_of_view": view},
        world={"edges": edges, "plane": plane, "size": 16, "start": "uniform"},
        food={"count": 300},
    )
    frame = sim.frame()
    me, other = frame.tribe[:, None], frame.tribe[None]
    sought = {
        "threat": (frame.position, (me == 0) & (other == 1)),
        "prey": (frame.position, (me == 1) & (other == 0)),
        "mate": (frame.position, (me == other) & ~np.eye(600, dtype=bool)),
        "food": (frame.food, True),
    }
    for what, (points, wanted) in sought.items():
        offset = points[None] - frame.position[:, None].astype(float)
        offset -= 16 * np.rint(offset / 16) * (edges == "wrap")
        distance = np.linalg.norm(offset, axis=2)
        ahead = np.einsum("ijk,ik->ij", offset, frame.heading)
        seen = (
            wanted & (distance < sight) & (ahead >= distance * np.cos(np.radians(view / 2)) - 1e-6)
        )
        expected = np.where(seen, distance, np.inf).min(axis=1)
        assert np.isfinite(expected).any()
        np.testing.assert_allclose(readings(sim, f"{what}_distance"), expected, rtol=1e-4)


@pytest.mark.parametrize("shape", ["sphere", "box", "cylinder"])
def test_an_obstacle_hides_the_nearer_mate_and_shades_a_light(shape):
    light = {"position": [-3, 0, 0], "brightness": 2, "carry": 4}
    keys = {"obstacles": [{"shape": shape}], "lights": [light], "senses": {"field_of_view": 360}}
    sim = bare(3, **keys)
    sim.place(position=[[-3, 0, 0], [3, 0, 0], [-3, 0, 8]])
    assert readings(sim, "mate_distance")[0] == 8
    assert readings(sim, "light") == pytest.approx([2, 0, 0.4])


def test_a_call_fades_with_distance_and_time():
    call = {"kind": "call", "loudness": 2, "carry": 5, "half_life": 0.5}
    sim = bare(3, brain=machine(a=goes("b", when="height == 0"), b={"on_enter": [call]}))
    at_heights(sim, 0, 5, 15)
    first = readings(sim, "sound")
    assert first == pytest.approx([2, 1, 0.2], rel=0.03)
    sim.step(30)
    assert readings(sim, "sound") == pytest.approx(first / 2, rel=1e-4)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("height > 1", "aabb"),
        ("0 < height <= 2", "abba"),
        ("not (height == 1 or height >= 3)", "baba"),
        ("height * 2 - 1 > 2 and not sees_threat", "aabb"),
        ("-height < -2", "aaab"),
        ("Height > 2 AND True", "aaab"),
        ("1 / height > 2", "baaa"),
        ("threat_distance > 1e9", "bbbb"),
        ("false", "aaaa"),
    ],
)
def test_conditions(condition, expected):
    sim = bare(4, brain=machine(a=goes("b", when=condition), b={}))
    assert "".join(at_heights(sim, 0, 1, 2, 3)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "open('made', 'w')",
        "hunger.real",
        "[1][0]",
        "9 ** 9 ** 9",
        "'a'",
        "lambda: 1",
        "hunger = 1",
        "(" * 299,
        "-" * 290 + "1",
        "",
    ],
)
def test_a_condition_is_never_run_as_python(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SceneError, match="when"):
        Scene(brain=machine(a=goes("a", when=text)))
    assert not list(tmp_path.iterdir())


WORDS = "height hunger sees_food and or not ( ) < >= == + - * / 0 1e400 2.5 true , . ' [ \0".split()  # noqa: SIM905


@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join))
def test_any_text_is_a_condition_that_runs_or_is_refused(text):
    try:
        sim = bare(1, brain=machine(a=goes("b", when=text), b={}))
    except ValueError as error:
        assert "condition" in str(error) or "sensor" in str(error)
    else:
        assert at_heights(sim, 0)[0] in "ab"


def test_too_many_calls_at_once_favour_no_direction():
    sim = bare(
        400,
        brain=machine(a={"on_enter": ["stop", "call"]}),
        world={"start": "uniform", "size": 200},
    )
    sim.step()
    heard = sim.frame().position[readings(sim, "sound") > 0.9]
    assert len(heard) >= 64 and np.abs(heard.mean(axis=0)).max() < 15


@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_the_nearest_of_a_tribe_is_found_however_far_off(edges):
    sim = bare(400, 2, tribes=[{"name": "a"}, {"name": "b"}], world={"edges": edges, "size": 200})
    is_b = sim.frame().tribe == 1
    position = np.random.default_rng(0).normal(size=(400, 3)) + np.outer(is_b, [60, -90, 120])
    sim.place(position=position)
    frame = sim.frame()
    offsets = frame.stage.wrapped(frame.position[None, is_b] - frame.position[~is_b, None])
    expected = np.linalg.norm(offsets, axis=2).min(axis=1)
    np.testing.assert_allclose(readings(sim, "b_distance")[~is_b], expected, rtol=1e-5)
