"""Rough fits of small flights. tests/lab/test_fit_quality.py has whole ones."""

import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest

from orndroids import InputError, Scene, Simulation, fit, load_scene, load_trajectory, record
from tests.lab.noisy import RULES, noisy_rows, weight_errors, weights, write

LOCAL = {"neighbourhood": "radius", "radius": 4}
TRUE = Scene(numB=50, numTribes=1, seed=3, alignment=LOCAL).changed(weights(8, 1.5, 3))
ROUGH = "--effort", 0.01


@pytest.fixture(scope="module")
def rows():
    return noisy_rows(TRUE, 10, 4)


@pytest.fixture(scope="module")
def fitted(rows, tmp_path_factory):
    return fit(write(tmp_path_factory.mktemp("fit") / "birds.csv", rows), effort=0.5)


def test_hidden_weights_and_radii_are_recovered(fitted):
    scene = fitted.scene
    assert np.abs(weight_errors(scene, TRUE)).max() < 0.15
    assert (scene.separation.radius, scene.alignment.radius) == pytest.approx((2, 4), rel=0.1)
    assert (scene.numB, scene.world.plane, scene.alignment.neighbourhood) == (50, "none", "radius")


def test_it_beats_the_baseline_on_the_last_quarter(fitted):
    report = fitted.report
    assert report["unseen_seconds"] == pytest.approx(2.5, abs=0.2)
    for test in ("held_out", "forecast"):
        assert report[test]["fitted"] < 0.85 * report[test]["baseline"]


def test_the_file_is_the_scene_with_comments(fitted, tmp_path):
    fitted.save(path := tmp_path / "birds.toml")
    assert load_scene(path).model_dump() == fitted.scene.model_dump()
    assert path.read_text("utf-8").startswith("# Fitted to birds.csv: 50 at a time, in 3D.")
    assert "Regression: " in path.read_text("utf-8")


def test_sizes_that_the_search_gave_up_are_not_written(fitted, tmp_path, caplog):
    given_up = {"cohesion.neighbourhood": "tribe", "cohesion.radius": 9.0, "alignment.nearest": 3}
    replace(fitted, keys=fitted.keys | given_up).save(path := tmp_path / "birds.toml")
    assert load_scene(path).alignment.radius == fitted.scene.alignment.radius
    assert not caplog.text


def test_the_last_quarter_is_not_seen(rows, tmp_path):
    other = rows.copy()
    late = other[:, 0] > 7.8
    other[late, 3:] = np.roll(other[late, 3:].reshape(-1, 50, 3), 9, axis=0)[::-1].reshape(-1, 3)
    one, two = (fit(write(tmp_path / "t.csv", each), effort=0.01) for each in (rows, other))
    assert weight_errors(one.scene, two.scene) == [0, 0, 0]
    assert two.report["forecast"] != one.report["forecast"]


def test_animals_that_ignore_each_other_get_no_social_rules(orndroids, tmp_path):
    loners = TRUE.changed(weights(0, 0, 0) | {"roving.enabled": False, "world.start": "uniform"})
    write(tmp_path / "t.csv", noisy_rows(loners, 10, 4))
    printed = orndroids("fit", "t.csv", *ROUGH)
    assert [getattr(load_scene("fitted.toml"), rule).weight for rule in RULES] == [0, 0, 0]
    assert "Interaction: not shown" in printed.out and "no social rules" in printed.out
    assert "Regressing the accelerations: 0%" in printed.err


def test_our_own_recording_keeps_its_rules_though_it_shows_no_repulsion(tmp_path):
    true = TRUE.changed(weights(1, 1.5, 3))
    record(Simulation(true), tmp_path / "r.gsd", seconds=10, fps=30)
    result = fit(tmp_path / "r.gsd", effort=0.1)
    assert (result.report["interaction"], result.report["model"]) == ("not shown", "three rules")
    # So weak a separation lets the flock shrink to a knot, in which weights come out low.
    assert min(weight_errors(result.scene, true)) > -0.6 and "rules are kept" in str(result)


def test_couples_hand_in_hand_do_not_fit(orndroids, tmp_path):
    grid = [
        (t, i, 100 * t + 900 * (i // 8), 900 * (i % 8 // 2) + 20 * (i % 2))
        for t in range(5)
        for i in range(24)
    ]
    write(tmp_path / "t.csv", grid, "time,id,x,y")
    report = json.loads(orndroids("fit", "t.csv", "--json", *ROUGH).out)
    assert (report["count"], report["plane"], report["fits"]) == (24, "xz", False)
    assert report["interaction"] == "not shown" and "too short" in " ".join(report["notes"])
    assert load_scene("fitted.toml").cruise.speed == pytest.approx(100, rel=0.25)


def test_one_animal_with_no_id_and_a_gap(rows, orndroids, tmp_path):
    own = rows[rows[:, 1] == 7][:, [0, 3, 4, 5]]
    write(tmp_path / "t.csv", np.delete(own, range(40, 55), axis=0), "time,x,y,z")
    assert "One animal shows nothing" in orndroids("fit", "t.csv", *ROUGH).out
    assert load_scene("fitted.toml").numB == 1


def test_a_starting_scene_keeps_its_keys_and_comments(rows, orndroids, tmp_path):
    write(tmp_path / "t.csv", rows)
    (tmp_path / "s.toml").write_text("[cruise]\nspeed = 3.9  # Timed.\n[separation]\nweight = 1\n")
    orndroids("fit", "t.csv", "--scene", "s.toml", *ROUGH)
    text = (tmp_path / "fitted.toml").read_text("utf-8")
    assert "speed = 3.9  # Timed." in text and tomllib.loads(text)["separation"]["weight"] > 5


def test_an_interrupted_fit_replaces_nothing(rows, orndroids, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("orndroids.lab.fit.flights.fly", interrupt)
    write(tmp_path / "t.csv", rows[:1500])
    (tmp_path / "fitted.toml").write_text("# Mine.")
    assert "interrupted" in orndroids("fit", "t.csv", "--force", *ROUGH, status=130).out
    assert (tmp_path / "fitted.toml").read_text() == "# Mine."
    (other,) = set(tmp_path.glob("*.toml")) - {tmp_path / "fitted.toml"}
    assert load_scene(other).numB == 50


@pytest.mark.parametrize(
    "text, flags, message",
    [
        ("0,0,0,0\n0,1,1,1\n", (), "t.csv: a fit needs 3 frames or more, and it has 2"),
        ("0,0,1,1\n0,1,1,1\n0,2,1,1\n", (), "t.csv: nothing moves"),
        ("0,0,0,0\n", ("-o", "old.toml"), "old.toml: this file exists"),
        ("0,0,0,0\n", ("-o", "new.csv"), "end it in .toml"),
        ("0,0,0,0\n", ("-o", "old.toml", "--scene", "old.toml", "--force"), "old.toml"),
    ],
    ids=["two frames", "still", "output exists", "no scene", "output is the input"],
)
def test_bad_input_is_refused(text, flags, message, orndroids, tmp_path):
    (tmp_path / "t.csv").write_text("id,time,x,y\n" + text)
    (tmp_path / "old.toml").write_text("# Mine.")
    assert message in orndroids("fit", "t.csv", *flags, status=2).err
    assert [path.read_text() for path in tmp_path.glob("*.toml")] == ["# Mine."]


def test_a_simulation_starts_from_a_frame_of_tracks(tmp_path):
    rows = [(i, t, 10 * i + 2 * t, 5 * i) for t in range(3) for i in (3, 8, 9)]
    tracks = load_trajectory(write(tmp_path / "t.csv", rows, "id,time,x,y"))
    idle = Scene(numTribes=1, world={"plane": "xz", "edges": "open"})
    idle = idle.changed({f"{rule}.weight": 0 for rule in (*RULES, "cruise", "wander", "roving")})
    sim = Simulation(idle, start=tracks[1])
    assert sim.frame().id.tolist() == tracks[1].id.tolist()
    assert np.diff(sim.frame().position, axis=0) == pytest.approx(
        np.array([[50, 0, -25], [10, 0, -5]]), abs=1e-4
    )
    first = sim.frame().position
    sim.step(60)
    assert sim.frame().position - first == pytest.approx(np.tile([2, 0, 0], (3, 1)), abs=1e-3)
    with pytest.raises(InputError, match=r"one frame, such as tracks\[0\]"):
        Simulation(idle, start=tracks)
