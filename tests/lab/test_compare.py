"""`compare`: differences that are known, and the doubts that it must raise."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from orndroids import InputError, Simulation, compare, load_scene, load_trajectory, record
from tests.formats.frames import frame_of, recorded
from tests.lab.test_tables import circling, followers

RADII = np.linspace(2, 5, 7)


def test_twice_the_speed_at_another_frame_rate():
    slow, fast = (
        circling(RADII, RADII, range(0, 120, 2)),
        circling(RADII, 2 * RADII, range(0, 120, 6)),
    )
    found = compare(slow, fast)
    table = found.to_dataframe()
    assert [*table.difference[["speed", "turning_rate"]]] == approx([3.5, np.degrees(1)], rel=1e-4)
    assert [*table.index[table.differs]] == ["speed", "turning_rate", "spacings_per_second"]
    assert found.differing == [*table.index[table.differs]]
    assert (found.overlap["spacing"], found.overlap["turning_rate"]) == approx((1, 0))
    assert [found.to_dict()[side]["interval"] for side in "ab"] == approx([0.1, 0.1])


def test_other_units_are_suspected(monkeypatch):
    metres = circling(RADII, RADII, range(0, 60, 6))
    small = [replace(f, position=100 * f.position, velocity=100 * f.velocity) for f in metres]
    found = compare(metres, small, names=["<b>", "cm"])
    assert "100.0 times the other, so the units may differ" in found.notes[0]
    assert not found.to_dataframe().differs["spacings_per_second"]
    monkeypatch.setattr("orndroids.lab.compare.save_page", lambda *_: None)  # Drawing is slow.
    assert "&lt;b&gt;" in found._repr_html_() and "<b>" not in found._repr_html_()


def test_a_flock_abreast_is_not_drawn_head_on():
    wall = frame_of([(0, y, z) for y in range(4) for z in range(5)], (1, 0, 0))
    arrows = compare([wall], [wall]).figure.axes[0].collections[0]
    assert np.hypot(arrows.U, arrows.V) == approx(1)


def test_a_scene_is_the_same_as_its_own_recording(orndroids):
    sim = Simulation(load_scene("classic"))
    sim.step(30)
    assert "a.gsd" in record(sim, "a.gsd", seconds=1, fps=30)._repr_html_()
    assert (len(load_trajectory("a.gsd")), sim.tick) == (31, 90)
    words = "compare", "classic", "a.gsd", "--settle", 0.5, "--seconds", 1, "--json"
    found = json.loads(orndroids(*words).out)
    assert (found["a"]["kind"], found["b"]["kind"]) == ("scene", "recording")
    assert found["a"]["frames"] == 31 and found["a"]["polarization"] > 0
    assert {each["difference"] or 0 for each in found["measures"].values()} == {0}
    assert not any("units" in note for note in found["notes"])


def test_flags_for_tracks_leave_our_own_recording_as_it_is(orndroids):
    recorded(Path("ours.csv"), circling(RADII, RADII, range(0, 30, 6)))
    Path("rooks.csv").write_text("bird,n,E,N\na,0,0,0\na,1,3,0\nb,0,0,4\nb,1,3,4\n")
    words = "compare", "rooks.csv", "ours.csv", "--columns", "frame=n,x=E,y=N", "--rate", 10
    found = json.loads(orndroids(*words, "--json").out)
    assert (found["a"]["speed"], found["b"]["speed"]) == approx((30, 3.5))
    assert "are not scenes" in orndroids(*words, "--numB", 5, status=2).err


def test_tracks_against_a_scene_in_a_table_and_a_figure(orndroids):
    followers(Path("a.csv"), {"a": 0, "b": 0.3, "c": 0.5})
    words = "compare", "a.csv", "classic", "--settle", 1, "--seconds", 2, "--plot", "a.png"
    printed = orndroids(*words, "--names", "Rooks", "Model").out
    assert all(words in printed for words in ("'Rooks' (tracks)", "units may differ", "is flat"))
    colours = {colour[:3] for _, colour in Image.open("a.png").getcolors(10**6)}
    assert {(0, 0x72, 0xB2), (0xD5, 0x5E, 0)} <= colours
    empty = compare([frame_of([])], [frame_of([[0, 0, 0]])], plot="b.png")
    assert json.dumps(empty.to_dict(), allow_nan=False) and "unknown" in str(empty)


@pytest.mark.parametrize(
    "options", [{"seconds": 0}, {"settle": float("nan")}, {"names": "abc"}, {"plot": "a.doc"}]
)
def test_wrong_arguments_are_refused(options):
    with pytest.raises(InputError):
        compare("classic", "classic", **options)


@pytest.mark.parametrize("fps", [10, 30])
def test_a_flight_is_the_same_as_its_positions_alone(fps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sim = Simulation("classic")
    record(sim, "flight.gsd", seconds=10, fps=fps)
    table = load_trajectory("flight.gsd").to_dataframe()
    table[["id", "time", "x", "y", "z"]].to_csv("positions.csv", index=False)
    for flight in "flight.gsd", "classic":
        found = compare("positions.csv", flight, settle=0, seconds=10)
        assert found.overlap == approx(dict.fromkeys(found.overlap, 1), abs=0.005)
        assert any("found from positions" in note for note in found.notes)


def test_it_gives_the_notice_that_measure_gives(orndroids, caplog):
    caplog.set_level("INFO", "orndroids")
    frames = circling(RADII, RADII, range(0, 60, 6))
    recorded(Path("a.gsd"), [*frames, *(frame_of([[0, 0, 0]], tick=t) for t in range(60, 90, 6))])
    notice = "nearest_neighbour_distance has a value in only 10 of 15 frames"
    for words in ["measure"], ["measure", "--table", "means"], ["compare", "a.gsd"]:
        caplog.clear()
        orndroids(*words, "a.gsd")
        assert notice in caplog.text
    assert f"B: a.gsd: {notice}" in caplog.text


def test_margins_stay_within_a_measures_range(orndroids):
    """Two headings part slowly, so polarization never settles, and its plain margin is over 1."""
    angles = np.linspace(0, 3, 30)
    parting = [
        frame_of([[0, 0, 0], [1, 0, 0]], [[1, 0, 0], [np.cos(a), np.sin(a), 0]], tick=6 * at)
        for at, a in enumerate(angles)
    ]
    mean = np.cos(angles / 2).mean()
    found = compare(parting, parting)
    estimate = found.to_dict()["a"]["uncertainty"]["polarization"]
    assert [estimate[key] for key in ("low", "high", "margin")] == approx([0, 1, mean])
    assert found.to_dict()["measures"]["polarization"]["margin"] <= 1
    row = next(line for line in str(found).splitlines() if line.startswith("polarization"))
    assert [*map(float, row.split()[1:])] == approx([mean, 0, 1] * 2 + [0, -0.9, 0.9], abs=0.1)
    assert row.split()[2:4] == ["0", "1"]
    low, high = orndroids("measure", recorded(Path("a.gsd"), parting)).out.splitlines()[4:6]
    assert (low.split()[:4], high.split()[:3]) == (["95%", "from", "2", "0"], ["to", "2", "1"])


def test_a_flock_fifty_times_as_wide_is_drawn_fifty_times_as_wide():
    small, wide = (circling(size * RADII, size * RADII, range(0, 60, 6)) for size in (1, 50))
    arrows_a, map_a, arrows_b, map_b = compare(small, wide).figure.axes[:4]
    assert arrows_a.get_xlim() == arrows_b.get_xlim() and map_a.get_xlim() == map_b.get_xlim()
    assert map_a.images[0].get_clim() == map_b.images[0].get_clim()
    widths = [np.ptp(axes.collections[0].X) for axes in (arrows_a, arrows_b)]
    assert widths[1] == approx(50 * widths[0], rel=1e-4)
