"""Tracks as researchers hold them. Every source here holds the same three animals."""

import datetime
import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import orndroids
from orndroids import InputError, OrndroidsError, load_trajectory

NAMES = ["Ada", "V", "X"]  # The last two would be no animals' names in a wide table's header.
TIMES = np.arange(40) / 10
NOON = pd.Timestamp("2024-05-31 12:00")


def place(who, time):
    """Each circles a centre of its own, at its own pace."""
    angle = np.asarray(time) * (0.3 + 0.1 * who) + who
    return np.stack([50 + 9 * who + 4 * np.cos(angle), 70 - 5 * who + 4 * np.sin(angle)], axis=-1)


TRUTH = np.stack([place(who, TIMES) for who in range(3)], axis=1)
TRUTH[:4, 1] = TRUTH[20:25, 2] = np.nan


def rows_of(who, times=None):
    positions = TRUTH[:, who] if times is None else place(who, times)
    times = TIMES if times is None else times
    return pd.DataFrame({"time": times, "x": positions[:, 0], "y": positions[:, 1]}).dropna()


LONG = pd.concat([rows_of(who).assign(bird=name) for who, name in enumerate(NAMES)])
DATED = LONG.assign(time=NOON + pd.to_timedelta(LONG.time, "s"))
WIDE = LONG.pivot(index="time", columns="bird")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_true(tracks, names=None):
    assert_allclose(tracks.times - tracks.times[0], TIMES, atol=1e-5)
    centred = TRUTH - (np.nanmin(TRUTH, axis=(0, 1)) + np.nanmax(TRUTH, axis=(0, 1))) / 2
    for frame, expected in zip(tracks, centred, strict=True):
        assert_allclose(frame.position[:, :2], expected[~np.isnan(expected[:, 0])], atol=1e-4)
    if names:
        assert list(tracks.names.values()) == names


# In memory


def with_parts(**levels):
    """Wide columns, with a head and a tail on either side of each animal."""
    table = pd.concat({"head": WIDE + 0.5, "tail": WIDE - 0.5}, axis=1)
    return table.reorder_levels([2, 0, 1], axis=1).rename_axis(**levels)


DATAFRAMES = {
    "long": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0),
    "indexed": LONG.set_index(["bird", "time"]),
    "index and column": LONG.set_index("time", drop=False),
    "nullable": LONG.convert_dtypes().astype({"bird": "category"}),
    "text": LONG.astype(str),
    "dates": DATED,
    "dates under another name": DATED.rename(columns={"time": "fixed_at"}),
    "time zone": DATED.assign(time=DATED.time.dt.tz_localize("Europe/Oslo")),
    "time index": DATED.set_index("time").rename_axis(None),
    "date and time": DATED.assign(date=DATED.time.dt.normalize(), time=DATED.time.dt.time),
    "durations": LONG.assign(time=pd.to_timedelta(LONG.time, "s")),
    "concatenated": pd.concat({name: rows_of(who) for who, name in enumerate(NAMES)}),
    "pivoted": WIDE,
    "pivoted, with a column of times": WIDE.reset_index(),
    "pivoted and unnamed": WIDE.swaplevel(axis=1).rename_axis(index=None, columns=[None, None]),
    "body parts": with_parts(columns=[None] * 3),
}


@pytest.mark.parametrize("shape", DATAFRAMES)
def test_a_dataframe(shape):
    table = DATAFRAMES[shape]
    before = table.copy()
    assert_true(load_trajectory(table), NAMES)
    pd.testing.assert_frame_equal(table, before)


def test_dataframes_that_number_their_frames():
    flat = pd.DataFrame(TRUTH.reshape(40, 6), columns=["x1", "y1", "x2", "y2", "x3", "y3"])
    assert_true(load_trajectory(flat, rate=10))
    assert_true(load_trajectory(WIDE.reset_index(drop=True), rate=10))
    assert_true(load_trajectory([rows_of(who)[["x", "y"]] for who in range(3)], rate=10))
    # Rows that were filtered out leave a gap in time.
    assert load_trajectory(flat.drop([5, 6]), rate=10).times[-1] == approx(3.9)
    assert load_trajectory(WIDE.reset_index(drop=True).drop([5]), rate=10).times[-1] == approx(3.9)


def test_deeplabcuts_dataframe_keeps_its_likelihoods():
    table = with_parts(columns=["individuals", "bodyparts", "coords"]).reset_index(drop=True)
    for name in NAMES:
        for part in "head", "tail":
            table[name, part, "likelihood"] = 0.9
    table = table.sort_index(axis=1, level=[0, 1], sort_remaining=False)
    table.iloc[9, :3] = 500, 500, 0.1
    assert_true(load_trajectory(pd.concat({"me": table}, axis=1, names=["scorer"]), rate=10))


def test_our_own_dataframe_comes_back():
    recorded = load_trajectory(Path(__file__).parents[1] / "trajectory-3.gsd")
    again = load_trajectory(recorded.to_dataframe())
    assert_allclose(again.times, recorded.times)
    assert_allclose(again[-1].position, recorded[-1].position)
    assert again[-1].tribe.tolist() == recorded[-1].tribe.tolist()


def test_an_array_is_checked_like_a_table(caplog):
    assert_true(load_trajectory(TRUTH, rate=10))
    assert_true(load_trajectory(np.ma.masked_equal(np.nan_to_num(TRUTH, nan=7), 7), rate=10))
    spiked = TRUTH.copy()
    spiked[9, 0] = 9000
    assert len(load_trajectory(spiked)[9].id) == 2
    assert "first on frame 9" in caplog.text and "30 a second" in caplog.text
    assert spiked[9, 0, 0] == 9000


def test_a_list_of_frames_is_an_array():
    for frames in list(TRUTH), TRUTH.tolist():
        assert_true(load_trajectory(frames, rate=10))
    with pytest.raises(InputError, match="holds no tracks"):
        load_trajectory([TRUTH[0], TRUTH[1, :2]])


def test_an_array_with_individuals_first_is_suspected(caplog):
    load_trajectory(TRUTH[5:7], rate=10)
    assert "swapaxes" not in caplog.text
    load_trajectory(TRUTH.swapaxes(0, 1), rate=10)
    assert "swapaxes" in caplog.text


def test_columns_that_pandas_numbered_from_0():
    unnamed = LONG.set_axis(range(4), axis=1)
    assert_true(load_trajectory(unnamed, {"time": 0, "x": 1, "y": 2, "id": 3}), NAMES)


def test_a_pivot_that_was_saved_keeps_its_times():
    wide = WIDE.rename(columns={"V": "Bo", "X": "Cy"})
    for table in wide, wide.swaplevel(axis=1).sort_index(axis=1):
        table.to_csv("wide.csv")
        table.to_excel("wide.xlsx")
        assert_true(load_trajectory("wide.csv"))
        assert_true(load_trajectory("wide.xlsx"))


def test_workbooks_of_bare_positions_are_named_after_their_files():
    for who, name in enumerate(NAMES):
        pd.DataFrame(place(who, TIMES), columns=["x", "y"]).to_excel(f"{name}.xlsx", index=False)
    tracks = load_trajectory("*.xlsx", rate=10)
    assert list(tracks.names.values()) == NAMES
    assert_allclose(np.diff(tracks[30].position[:, :2].T), np.diff(TRUTH[30].T), rtol=1e-5)
    assert_allclose(tracks.times, TIMES)


def test_measure_and_compare_take_them():
    speed = orndroids.measure(load_trajectory(LONG)).speed.mean()
    assert speed == approx(1.6, abs=0.05)
    assert orndroids.measure(WIDE).speed.mean() == approx(speed)
    assert orndroids.measure(TRUTH).speed.mean() == approx(3 * speed)
    found = orndroids.compare(LONG, sorted(write_group().iterdir())).to_dict()
    assert found["measures"]["speed"]["difference"] == approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TRUTH[0], r"shape \(3, 2\)"),
        (LONG[:0], "empty"),
        (LONG.drop(columns="time"), "which column is time"),
        (rows_of(0).rename(columns={"time": "when"}), "which column is time"),
        (LONG.astype(str).replace(str(TRUTH[3, 0, 0]), "lost"), 'row 3: x is "lost"'),
        (pd.concat([LONG.assign(trial=1), LONG.assign(trial=2)]), "2 trials"),
        ({"x": [1]}, "This dict holds no tracks"),
        ([], "This list holds no tracks"),
    ],
)
def test_what_is_doubtful_in_memory_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        load_trajectory(given)


def test_a_stimulus_is_no_animal():
    table = rows_of(0).add_prefix("fish_").rename(columns={"fish_time": "time"})
    tracks = load_trajectory(table.assign(stimulus_x=TIMES, stimulus_y=1))
    assert np.linalg.norm(tracks[5].velocity, axis=1) == approx([1.2], abs=0.01)


# A file for each animal


def write_group(names=("fish2", "fish9", "fish10"), change=lambda who, rows: rows):
    for who, name in enumerate(names):
        path = Path("school", f"{name}.csv")
        path.parent.mkdir(exist_ok=True, parents=True)
        change(who % 3, rows_of(who % 3)).to_csv(path, index=False)
    return Path("school")


def test_a_folder_a_pattern_and_a_list(caplog):
    folder = write_group()
    (folder / "notes.txt").write_text("Fed at noon.\n")
    (folder / "README.txt").write_text("The columns are\ntime x y\n")
    (folder / "._fish2.csv").write_bytes(b"\0" * 9)
    (folder / "lengths.csv").write_text("fish,length,mass\n2,3,4\n")
    for given in folder, "school/fish*.csv", "sch*/fish*", folder.glob("fish*"):
        assert_true(load_trajectory(given), ["fish2", "fish9", "fish10"])
    assert "left out: lengths, notes" in caplog.text and "as one group" in caplog.text
    assert_true(load_trajectory(f"{folder.rename('May [wet]')}/fish*.csv"))


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda who, rows: rows.assign(id=1), None),
        (lambda who, rows: rows.assign(id=range(len(rows))), None),
        (lambda who, rows: rows.assign(name=NAMES[who]), NAMES),
        (lambda who, rows: rows.iloc[:, ::-1].rename(columns=str.upper) if who else rows, None),
        (lambda who, rows: rows.assign(**{f"note {who}": "a"}), None),
    ],
)
def test_the_files_may_differ(change, names):
    assert_true(load_trajectory(write_group(change=change)), names or ["fish2", "fish9", "fish10"])


def test_one_file_saved_again_elsewhere_and_a_folder_for_each_animal():
    write_group(["Ada/track", "Bea/track", "Cy/track"])
    rows_of(1).to_csv("school/Bea/track.csv", sep=";", decimal=",", encoding="utf-16")
    assert_true(load_trajectory("school/*/track.csv"))


def test_one_file_with_its_dates_written_another_way():
    def dated(who, rows):
        form = "%d/%m/%Y" if who else "%Y-%m-%d"
        time = NOON + pd.to_timedelta(rows.time, "s")
        return rows.assign(time=time.dt.strftime(f"{form} %H:%M:%S.%f"))

    assert_true(load_trajectory(write_group(change=dated)))


def test_loggers_with_their_own_starts_rates_and_time_zones():
    clocks = np.arange(0, 9, 0.1), np.arange(1.03, 9, 0.1), np.arange(0.52, 9, 0.5)

    def logged(who, _):
        rows = rows_of(who, clocks[who])
        time = (NOON + pd.to_timedelta(rows.time, "s")).dt.tz_localize("UTC")
        return rows.assign(
            time=time.dt.tz_convert(datetime.timezone(datetime.timedelta(hours=who)))
        )

    tracks = load_trajectory(write_group(change=logged))
    assert [len(tracks.at(time).id) for time in (0.2, 0.8)] == [1, 2]
    for frame in tracks[15:80]:
        expected = np.array([place(who, frame.time) for who in range(3)])
        assert_allclose(
            frame.position[1:, :2] - frame.position[0, :2], expected[1:] - expected[0], atol=0.04
        )


@pytest.mark.parametrize(
    ("names", "choice"),
    [
        ([f"trial{trial}_{name}" for trial in (1, 2) for name in "abc"], "2"),
        ([f"{day}_fish{who}" for day in ("mon", "tue") for who in range(3)], "tue"),
        ([f"{day}/{name}" for day in ("mon", "tue") for name in NAMES], "tue"),
    ],
)
def test_trials_are_known_by_their_names(names, choice):
    write_group(names)
    with pytest.raises(InputError, match=r"separate trials.*trial=all"):
        load_trajectory("school/**/*.csv")
    assert_true(load_trajectory("school/**/*.csv", f"trial={choice}"))
    assert len(load_trajectory("school/**/*.csv", "trial=all")[9].id) == 6


def test_trials_are_known_by_their_contents():
    folder = write_group(change=lambda who, rows: rows.assign(time=rows.time + 99 * who))
    with pytest.raises(InputError, match="times do not overlap"):
        load_trajectory(folder)
    write_group(change=lambda who, rows: rows.assign(tank=who))
    with pytest.raises(InputError, match="3 trials"):
        load_trajectory(folder)
    for whole in LONG, pd.DataFrame(TRUTH.reshape(40, 6), columns=list("xyxyxy")):
        write_group(change=lambda who, rows, whole=whole: whole)
        with pytest.raises(InputError, match="several individuals"):
            load_trajectory(folder)
        assert_true(load_trajectory(folder, "trial=fish9", rate=10))
    write_group(change=lambda who, rows: LONG[LONG.time // 1.5 == who])
    assert_true(load_trajectory(folder, "trial="), NAMES)
    assert len(load_trajectory(folder, "trial=all").names) == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename(columns={"x": "x (mm)"}), 'no column "x'),
        (lambda rows: rows.assign(z=1), 'fish2.csv: it has no column "z"'),
        (lambda rows: rows.assign(x="lost"), 'fish9.csv, line 2: x is "lost"'),
    ],
)
def test_a_fault_names_its_file(change, message):
    write_group(change=lambda who, rows: change(rows) if who == 1 else rows)
    with pytest.raises(InputError, match=message):
        load_trajectory("school")


def test_the_commands_take_a_group(command):
    files = sorted(map(str, write_group().iterdir()))
    for given in ["school"], ["school/*.csv"], files:
        assert json.loads(command("measure", *given, "--json").stdout)["individuals"] == 3
        assert json.loads(command("check", *given, "--json").stdout)["frames"] == 40
    compared = json.loads(command("compare", "school", "school/f*", "--json").stdout)
    assert compared["measures"]["speed"]["difference"] == 0
    assert "double quotes" in command("compare", *files, status=2).stderr
    assert "no files of tracks" in command("measure", "school/*.tsv", status=2).stderr
    assert '"classic" is not a file' in command("replay", files[0], "classic", status=2).stderr
    command("export", *files, "-o", "a.glb")
    command("render", *files, "-o", "files.png", "--size", "64x64")
    command("render", "school", "-o", "folder.png", "--size", "64x64")
    assert Path("files.png").read_bytes() == Path("folder.png").read_bytes()
    Path("shows").mkdir()
    Path("shows/show.toml").write_text('scenes = ["../school", "../school/*.csv", "../school/f*"]')
    command("check", "shows/show.toml")
    shutil.copytree("school", "classic")  # A preset keeps its name.
    assert json.loads(command("check", "classic", "--json").stdout)["numB"] == 25


@pytest.mark.parametrize("given", ["school", "school/*.csv"])
def test_no_output_replaces_a_groups_file(command, given):
    before = {path: path.read_bytes() for path in write_group().iterdir()}
    said = command("measure", given, "-o", "school/fish9.csv", "--force", status=2).stderr
    assert "its own input" in said
    assert {path: path.read_bytes() for path in Path("school").iterdir()} == before
    for table in "samples", "individuals", "frames":  # Measures beside the tracks are not read.
        command("measure", given, "--table", table, "-o", "school/measures.csv")


# Workbooks


def write_workbook(sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def cells(table):
    return [list(table.columns), *table.to_numpy(object).tolist()]


def test_a_workbook_of_one_table_or_a_sheet_for_each_animal():
    titled = [["Rooks,\nover the field"], [], *cells(DATED)]
    assert_true(load_trajectory(write_workbook({"Notes": [["Windy"]], "Data": titled})), NAMES)
    sheets = {name: cells(rows_of(who)) for who, name in enumerate(NAMES)}
    assert_true(load_trajectory(write_workbook(sheets)), NAMES)
    sheets["V"][3][1] = "lost"
    with pytest.raises(InputError, match=r'a.xlsx \(V\), line 4: x is "lost"'):
        load_trajectory(write_workbook(sheets))
    LONG.to_csv("text.xls", sep="\t")
    assert_true(load_trajectory("text.xls"), NAMES)


def test_ethovisions_arenas_are_trials():
    def sheet(arena, who):
        about = [["Number of header lines:", "8"], ["Trial name", "Trial     1"], ["Trial ID", "0"]]
        about += [["Arena name", arena], ["Subject name", f"Subject {who}"], [" "]]
        about += [["Trial time", "Recording time", "X center", "Y center"], ["s", "s", "cm", "cm"]]
        places = np.where(np.isnan(TRUTH[:, who]), "-", TRUTH[:, who].astype(object))
        return about + [[time, time, *xy] for time, xy in zip(TIMES, places, strict=True)]

    arenas = "Left", "Right"
    write_workbook({f"Track-{a}-Subject {who}": sheet(a, who) for a in arenas for who in range(3)})
    with pytest.raises(InputError, match=r"separate trials.*left, right"):
        load_trajectory("a.xlsx")
    assert_true(load_trajectory("a.xlsx", "trial=Right"))


# HDF5

POSES = np.stack([TRUTH + 0.5, TRUTH - 0.5], axis=2)  # frames, tracks, nodes, xy


@pytest.mark.parametrize("dims", [None, ["frame", "track", "node", "xy"]])
def test_sleaps_analysis_file(dims):
    with h5py.File("a.h5", "w") as file:
        file["tracks"] = POSES if dims else POSES.transpose(1, 3, 2, 0)
        file["track_names"], file["node_names"] = NAMES, ["a", "b"]
        if dims:
            file["tracks"].attrs["dims"] = json.dumps(dims)
    assert_true(load_trajectory("a.h5", rate=10), NAMES)


def test_sleaps_labels_with_a_correction():
    frame, track = np.nonzero(~np.isnan(TRUTH[:, :, 0]))
    predicted = POSES[frame, track]
    predicted[0] += 1  # A user has put this one right.

    def points(xy):
        return np.rec.fromarrays(
            [*xy.reshape(-1, 2).T, np.ones(xy.size // 2, bool)], names="x,y,visible"
        )

    instances = [(1, *each, 2 * at) for at, each in enumerate(zip(frame, track, strict=True))]
    with h5py.File("a.slp", "w") as file:
        described = {"nodes": [{"name": "a"}, {"name": "b"}]}
        described["skeletons"] = [{"nodes": [{"id": 1}, {"id": 0}]}]
        file.create_group("metadata").attrs["json"] = json.dumps(described)
        file["frames"] = np.rec.fromarrays([range(40), [0] * 40], names="frame_idx,video")
        fields = "instance_type,frame_id,track,point_id_start"
        file["instances"] = np.rec.fromrecords([*instances, (0, 0, 0, 0)], names=fields)
        file["points"], file["pred_points"] = points(POSES[0, 0]), points(predicted)
        file["tracks_json"] = [json.dumps([0, name]) for name in NAMES]
        file["videos_json"] = ['{"backend": {"fps": 10.0}}']
    assert_true(load_trajectory("a.slp"), NAMES)


def test_idtrackerais_file_and_other_hdf5():
    with h5py.File("a.h5", "w") as file:
        file["trajectories"] = TRUTH
    with pytest.raises(InputError, match=r"holds trajectories.*\n.*h5py.File.*\n.*load_trajectory"):
        load_trajectory("a.h5")
    with h5py.File("a.h5", "a") as file:
        file.attrs.update(frames_per_second=10, identities_labels=NAMES)
    assert_true(load_trajectory("a.h5"), NAMES)
    with h5py.File("a.h5", "a") as file:
        del file["trajectories"]
        file.create_dataset("trajectories", (10**9, 3, 2), float, chunks=True)
    with pytest.raises(InputError, match="limit of 500 MB"):
        load_trajectory("a.h5")


@pytest.mark.parametrize(("name", "library"), [("a.xlsx", "python_calamine"), ("a.h5", "h5py")])
def test_a_damaged_file_and_a_missing_extra(name, library, monkeypatch):
    Path(name).write_bytes(Path(write_workbook({"a": cells(LONG)})).read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        load_trajectory(name)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(OrndroidsError, match=rf'{name}.*"tracks" extra'):
        load_trajectory(name)
