"""Recordings of what a frame has beyond its columns: `extra`, scents, captions and places."""

import csv
import io
import json
from dataclasses import replace

import ase.io
import gsd.fl
import gsd.hoomd
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from orndroids.base.errors import InputError
from orndroids.base.frame import Volume
from orndroids.formats.metadata import Metadata, parse_metadata
from orndroids.formats.opening import load_trajectory
from tests.formats.frames import FORMATS, flight, frame_of, recorded

NAMES = "motion.max_speed", "Load", "x", "t", "id", "date", "pos", "Z", "extra.x", "=a, b:é"


def with_extra(frames, names=NAMES):
    """The values follow from each Orn's id, and wings first fold in the third frame."""
    for at, frame in enumerate(frames):
        extra = {name: np.float32(frame.id / 7 + n + at) for n, name in enumerate(names)}
        extra |= {"odd": np.float32([np.inf, -np.inf, np.nan])[frame.id % 3]}
        extra |= {"big": frame.id + 2**40, "laden": frame.id % 2 == 0, "goal": frame.position}
        if at >= 2:
            extra["wing_fold"] = np.full(len(frame.id), at - 2, np.float32)
        yield replace(frame, extra=extra, captions=(f"{at} of <b>30</b> 鳥",) * (at % 2))


@pytest.mark.parametrize("ending", FORMATS)
def test_extra_comes_back_exactly_whatever_its_name(tmp_path, ending):
    flown = list(with_extra(flight(plane="xz")))
    read = load_trajectory(recorded(tmp_path / f"a.{ending}", flown))
    for got, frame in zip(read, flown, strict=True):
        expected = {n: each for n, each in frame.extra.items() if n != "goal" or ending == "gsd"}
        if ending == "csv":
            expected.setdefault("wing_fold", np.full(len(frame.id), np.nan))
        assert_equal(got.extra, expected)
        assert_array_equal(got.position, frame.position)
        assert (got.time, got.tribe.tolist()) == (frame.time, frame.tribe.tolist())
        if ending == "gsd":
            assert (got.captions, got.extra["laden"].dtype) == (frame.captions, bool)
    assert [path.name for path in tmp_path.iterdir()] == [f"a.{ending}"]


def test_other_programs_read_the_extra(tmp_path):
    *_, last = flown = list(with_extra(flight()))
    paths = {ending: recorded(tmp_path / f"a.{ending}", flown) for ending in FORMATS}
    with paths["csv"].open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[14:19] == ["orndroids", "motion.max_speed", "Load", "extra.x", "extra.t"]
    assert {len(row) for row in rows} == {len(header)} and "'=a, b:é" in header
    assert (header[-1], rows[0][-1], rows[-1][-1]) == ("wing_fold", "", "1")
    with gsd.hoomd.open(paths["gsd"]) as frames:
        from_gsd = frames[-1].log["particles/extra/motion.max_speed"]
    from_xyz = ase.io.read(paths["xyz"], -1).arrays["motion.max_speed"]
    for found in from_gsd, from_xyz, [row[15] for row in rows[-len(last.id) :]]:
        assert_array_equal(np.float32(found), last.extra["motion.max_speed"])


def test_a_csv_saved_by_a_spreadsheet_keeps_its_extra(tmp_path):
    flown = [frame_of(np.eye(3), tick=tick) for tick in range(2)]
    flown = [replace(frame, extra={"load": np.float32([0.5, 1, 2.25])}) for frame in flown]
    header, *rows = csv.reader(io.StringIO(recorded(tmp_path / "a.csv", flown).read_text()))
    rows = [[cell if "{" in cell else cell.replace(".", ",") for cell in row] for row in rows]
    with (tmp_path / "b.csv").open("w", newline="") as file:
        table = [[*header, "notes"], *([*row, "seen"] for row in rows[::-1])]
        csv.writer(file, delimiter=";").writerows([row[-2], *row[:-2], row[-1]] for row in table)
    assert_equal(load_trajectory(tmp_path / "b.csv")[1].extra, {"load": [0.5, 1, 2.25]})


@pytest.mark.parametrize("ending", ["gsd", "xyz"])
def test_a_frame_of_no_orns_keeps_its_extra(tmp_path, ending):
    frames = [frame_of(np.eye(3)[:count], tick=at) for at, count in enumerate((3, 0, 2))]
    frames = [replace(frame, extra={"load": frame.position[:, 0]}) for frame in frames]
    read = load_trajectory(recorded(tmp_path / f"a.{ending}", frames))
    assert [frame.extra["load"].tolist() for frame in read] == [[1, 0, 0], [], [1, 0]]


def test_an_xyz_cut_within_its_last_number_loses_that_frame(tmp_path):
    path = recorded(tmp_path / "a.xyz", list(with_extra(flight()))[:2])
    path.write_bytes(path.read_bytes()[:-1])
    assert len(load_trajectory(path)) == 1


def test_between_frames_wings_and_scents_are_interpolated_and_variables_held(tmp_path):
    flown = [
        replace(frame, scents={"musk": np.full((4, 4, 4), 2.0**at, np.float32)})
        for at, frame in enumerate(with_extra(flight()))
    ]
    read = load_trajectory(recorded(tmp_path / "a.gsd", flown))
    between = read.at(0.75 * flown[2].time + 0.25 * flown[3].time)
    assert_allclose(between.extra["wing_fold"], [0] + [0.25] * 7)  # The first is about to die.
    assert_array_equal(between.extra["Load"], flown[2].extra["Load"])
    assert_allclose(between.scents["musk"], 5, rtol=1e-6)
    assert read.at(1.5 * flown[1].time).captions == flown[1].captions


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9])
def test_scents_are_kept_within_a_twentieth_and_take_little_room(tmp_path, scale):
    squares = (np.square(np.indices((48,) * 3) - np.reshape([9, 20, 30], (3, 1, 1, 1)))).sum(0)
    levels = np.float32(scale * np.exp(-squares / 20))
    scents = {"musk": levels, "none": 0 * levels}
    path = recorded(tmp_path / "a.gsd", [replace(f, scents=scents) for f in flight()])
    got = load_trajectory(path)[3].scents
    assert_allclose(got["musk"], levels, rtol=0.045, atol=scale * 1e-9)
    assert not got["none"].any() and path.stat().st_size < 4 * levels.nbytes / 10


@pytest.mark.parametrize(
    "change",
    [
        {"grid": [9999, 9999, 9999]},
        {"grid": [8, 1, 8]},
        {"grid": [4, 4, 1]},
        {"scents": {"other": 0}},
        {"extra": {"Load": [False, [7]]}},
        {"captions": 3},
    ],
)
def test_damaged_contents_are_refused_by_name(tmp_path, change):
    scents = {"musk": np.ones((4, 1, 4), np.float32)}
    path = recorded(
        tmp_path / "a.gsd", [replace(next(with_extra(flight(plane="xz"))), scents=scents)]
    )
    with (
        gsd.fl.open(str(path), "r") as old,
        gsd.fl.open(str(tmp_path / "b.gsd"), "w", "test", "hoomd", [1, 4]) as new,
    ):
        for name in old.find_matching_chunk_names(""):
            data = old.read_chunk(0, name)
            if name == "orndroids/contents":
                data = np.frombuffer(json.dumps(json.loads(bytes(data)) | change).encode(), "u1")
            new.write_chunk(name, data.copy())
        new.end_frame()
    with pytest.raises(InputError, match=r"b\.gsd: .*damaged"):
        load_trajectory(tmp_path / "b.gsd")[0]


PEN = Volume("box", (1, 2, 3), (4, 5, 6), (0, 0.6, 0, 0.8), "#008080", "pen")
FURNISHED = replace(flight()[0].stage, obstacles=(PEN,), places=(PEN,), scents=(("musk", None),))


@pytest.mark.parametrize("ending", FORMATS)
def test_places_and_turned_obstacles_come_back(tmp_path, ending):
    frames = [replace(frame, stage=FURNISHED) for frame in flight()]
    assert load_trajectory(recorded(tmp_path / f"a.{ending}", frames)).stage == FURNISHED


@pytest.mark.parametrize(
    ("key", "change", "why"),
    [
        ("obstacles", {"colour": "teal"}, "#rrggbb"),
        ("places", {"colour": "#12"}, "#rrggbb"),
        ("obstacles", {"rotation": [0, 0, 0, 0]}, "quaternion"),
        ("places", {"rotation": [0, float("nan"), 0, 1]}, "rotation"),
        ("places", {"shape": "ground"}, "a place must be"),
        ("places", {"half_size": [1, 0, 1]}, "must have a size"),
        ("obstacles", {"centre": [1e300, 0, 1]}, "within reach"),
        ("scents", None, "#rrggbb"),
    ],
)
def test_a_stage_that_cannot_be_drawn_is_refused(tmp_path, key, change, why):
    stored = Metadata(stage=FURNISHED, states=("a",)).as_json(with_scene=False)
    stored["stage"][key][0] = stored["stage"][key][0] | change if change else ["musk", "red"]
    with pytest.raises(InputError, match=why):
        parse_metadata(tmp_path / "a.gsd", stored)
