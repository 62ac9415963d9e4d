"""A table's reading is checked against its data: it is corrected, or a flag is asked for."""

import logging

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from orndroids.base.errors import InputError
from orndroids.lab.series import Selection, series_of


def text(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows), ""])


def measured(tracks, *names):
    found = series_of(Selection(tracks)).means()
    return [found[name] for name in names or ("individuals", "speed")]


def walkers(count=6, frames=300, seed=0):
    """Animals that wind about at 2 a frame, with a row for each in each frame."""
    random = np.random.default_rng(seed)
    angle = random.normal(0, 0.1, (frames, count)).cumsum(axis=0) + random.uniform(0, 7, count)
    x, y = (2 * way(angle).cumsum(axis=0) for way in (np.cos, np.sin))
    frame, track = np.indices((frames, count))
    columns = {"frame": frame, "track": track, "x": x + 150 * track, "y": y + 90 * (track % 2)}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def csv(table):
    return table.to_csv(index=False)


# Ids


@pytest.mark.parametrize("frames", [300, 5000])
def test_one_swap_shows_which_column_follows_the_animals(read, frames):
    table = walkers(frames=frames)
    table.insert(0, "id", table.track.where(table.frame < 200, 5 - table.track))
    tracks = read(csv(table), rate=1)
    assert tracks[-1].id.tolist() == list(range(6))
    expected = table[["x", "y"]][-6:].to_numpy()
    assert_allclose(np.diff(tracks[-1].position[:, :2], axis=0), np.diff(expected, axis=0), 1e-4)


def test_a_detections_number_that_passes_to_a_newcomer_is_no_track(read):
    table = walkers(count=1)
    table["id"] = 1
    table.loc[150:, ["track", "x"]] += [1, 400]
    assert measured(read(csv(table), rate=1)) == approx([2, 2], rel=0.01)


def test_fragments_do_not_displace_the_id_that_joins_them(read):
    table = walkers().rename(columns={"track": "id"})
    table["tracklet"] = 100 * table.id + table.frame // 50
    assert measured(read(csv(table), rate=1)) == approx([6, 2], rel=0.01)


def test_a_label_that_changes_along_a_track_is_no_id(read):
    table = walkers(count=1).rename(columns={"track": "id"})
    table["label"] = np.where(table.frame // 20 % 2, "walks", "sniffs")
    assert measured(read(csv(table), rate=1)) == approx([1, 2], rel=0.01)


def test_a_bird_that_keeps_returning_to_its_mate_swaps_with_nobody(read):
    rows = [("sitter", t, t % 3, 0) for t in range(99)]
    rows += [("forager", t, (1, 500, 501)[t % 3] * (t < 98), 1) for t in range(99)]
    assert measured(read(text("bird,t,x,y", rows)))[0] == 2


def test_two_columns_that_differ_only_at_a_crossing_need_a_choice(read):
    rows = [
        (who, who if t < 5 else 1 - who, t, t, (t - 4.5) * (who - 0.5))
        for t in range(10)
        for who in (0, 1)
    ]
    with pytest.raises(InputError, match=r'"id" and "track" give different .* --columns id=id'):
        read(text("id,track,t,x,y", rows))
    assert measured(read(text("id,track,t,x,y", rows), columns="id=id"))[1] == approx(1.25**0.5)


def test_a_lone_column_that_numbers_detections_is_refused(read):
    table = walkers()
    table["id"] = (table.pop("track") + table.frame // 10) % 6
    with pytest.raises(InputError, match=r"line \d+: individuals swap places .* give id=id"):
        read(csv(table))
    assert measured(read(csv(table), columns="id=id"))[0] == 6


def test_a_crowd_that_moves_further_than_its_spacing_has_no_swaps(read):
    ring = [
        (who, t, 9 * np.cos((who + t) / 30 * 2 * np.pi), 9 * np.sin((who + t) / 30 * 2 * np.pi))
        for t in range(20)
        for who in range(30)
    ]
    assert measured(read(text("id,t,x,y", ring)), "individuals", "milling") == approx([30, 1], 0.01)


def test_ids_that_are_never_repeated_are_noticed(read, caplog):
    read(text("id,frame,x,y", [(n, n // 2, n, 0) for n in range(8)]))
    assert "detections, not tracks" in caplog.text


# Trials


def trials():
    """In each, three animals go one way, with ids and times that start again."""
    return [
        (session, trial, who, t / 10, way * t, who)
        for session, trial, way in (("May", 1, 1), ("May", 2, -2), ("June", 1, 3))
        for t in range(10)
        for who in range(3)
    ]


def test_trials_are_not_pooled_unasked(read):
    table = text("session,Trial no,id,time,x,y", trials())
    with pytest.raises(InputError, match=r"3 trials .*June/1, May/1, May/2.* trial=June/1"):
        read(table)
    names = "individuals", "speed", "polarization"
    assert measured(read(table, columns={"trial": "may/2"}), *names) == approx([3, 20, 1])
    pooled = read(table, columns="trial=all")
    assert measured(pooled, *names) == approx([9, 20, 1 / 3])
    assert pooled.names[8] == "May/2/2"
    with pytest.raises(InputError, match=r'no row has "July/1" as its session/Trial no'):
        read(table, columns="trial=July/1")


@pytest.mark.parametrize("name", ["filename", "File", "video_path", "source_file", "clip_id"])
def test_rows_from_several_files_are_trials(read, name):
    table = walkers().assign(**{name: lambda rows: rows.track // 3})
    with pytest.raises(InputError, match=rf"{name} shows 2 trials.* trial=0"):
        read(csv(table))
    assert measured(read(csv(table), columns="trial=1")) == approx([3, 60], rel=0.01)


def test_a_picture_for_each_frame_is_no_trial(read):
    table = walkers().assign(filename=lambda rows: rows.frame.astype(str) + ".png")
    assert measured(read(csv(table))) == approx([6, 60], rel=0.01)
    table["trial"] = table.track // 3
    assert measured(read(csv(table), columns="trial=1")) == approx([3, 60], rel=0.01)


def test_any_column_can_choose_the_trial(read):
    table = text("month,n,id,time,x,y", trials())
    with pytest.raises(InputError, match="trial=COLUMN:VALUE"):
        read(table)
    assert measured(read(table, columns="trial=month:June")) == approx([3, 30])


def test_a_trial_is_only_a_label_on_one_running_clock_or_when_told(read):
    assert measured(read(text("trial,t,x,y", [(t // 5, t, t, 0) for t in range(10)]))) == [1, 1]
    tanks = text("tank,id,t,x,y", [(who, who, t, t, who) for t in range(5) for who in (0, 1)])
    assert measured(read(tanks, columns="trial=")) == [2, 1]
    assert measured(read(tanks, columns="id=tank")) == [2, 1]


def test_two_films_with_the_same_ids_are_not_divisions(read):
    films = pd.concat([walkers(frames=30), walkers(frames=30).assign(x=lambda t: 750 - t.x)])
    with pytest.raises(InputError, match="two places at once"):
        read(csv(films.set_axis(["FRAME", "TRACK_ID", "POSITION_X", "POSITION_Y"], axis=1)))


# Repeated rows, and slips


def test_a_few_repeated_rows_are_left_out_with_a_notice(read, caplog):
    table = walkers()
    wrong = table.loc[[0, 700, 706, 1799]].assign(x=lambda rows: rows.x + 40)
    tracks = read(csv(pd.concat([wrong[:3], table, table[50:53], wrong[3:]])))
    for frame, clean in zip(tracks, read(csv(table)), strict=True):
        assert_allclose(frame.position, clean.position)
    assert "repeated rows are left out: 3" in caplog.text
    assert "another position are left out: 4, from line 2" in caplog.text


def test_two_animals_under_one_id_are_refused_among_many(read):
    table = walkers(count=30, frames=20).replace({"track": {8: 7}})
    with pytest.raises(InputError, match=r"line 10: .* two places at once, here and on line 9"):
        read(csv(table))


def test_one_wild_fix_is_left_out_and_other_jumps_are_reported(read, caplog):
    table = walkers(count=1)
    table.loc[100, "x"] += 5000
    assert measured(read(csv(table), rate=1)) == approx([1, 2], rel=0.01)
    assert "off their tracks are left out: 1, the first on line 102" in caplog.text
    table.loc[101:110, "x"] += 5000
    assert len(read(csv(table))) == 300 and "comes from 2 jumps" in caplog.text


@pytest.mark.parametrize("fixed", [-1, "track"])
def test_positions_that_never_change_are_not_taken_unasked(read, fixed):
    table = walkers().rename(columns={"x": "bb_left", "y": "bb_top"})
    table["x"] = table["y"] = table.get(fixed, fixed)
    with pytest.raises(InputError, match=r"no position ever changes.* x=NAME,y=NAME"):
        read(csv(table))
    assert measured(read(csv(table), columns="x=bb_left,y=bb_top")) == approx([6, 60], rel=0.01)
    assert measured(read(csv(table), columns="x=x,y=y")) == [6, 0]


# Velocities and clocks


@pytest.mark.parametrize(("unit", "digits"), [("ms", 3), ("us", 6), ("ns", 9)])
def test_a_huge_time_is_advised_the_unit_that_makes_it_a_date(read, unit, digits):
    rows = [((1_700_000_000 + n) * 10**digits, 100 * n, 0) for n in range(5)]
    with pytest.raises(InputError, match=rf"as `time \({unit}\)`"):
        read(text("time,x,y", rows))
    assert measured(read(text(f"time ({unit}),x,y", rows))) == approx([1, 100])


def with_velocities(scale=(1, 1), rate=25):
    table = walkers()
    table["time"] = table.frame / rate
    for axis, factor in zip("xy", scale, strict=True):
        table[f"v{axis}"] = table.groupby("track")[axis].transform(np.gradient) * rate * factor
    return table


@pytest.mark.parametrize(
    "scale", [(1 / 25, 1 / 25), (10, 10), (1.2, 1.2), (1, -1), (-1, -1), (0, 0)]
)
def test_velocities_that_the_positions_contradict_are_not_used(read, scale, caplog):
    frame = read(csv(with_velocities(scale)))[100]
    assert_allclose(frame.velocity[:, :2], with_velocities()[["vx", "vy"]][600:606], atol=1e-3)
    assert "velocities disagree" in caplog.text


def test_velocities_that_the_user_names_are_kept(read):
    tracks = read(csv(with_velocities((10, 10))), columns="vx=vx,vy=vy")
    assert measured(tracks) == approx([6, 500], rel=0.01)


@pytest.mark.parametrize("change", ["noisy", "sparse", "wrapped"])
def test_velocities_that_are_better_than_the_positions_are_kept(read, change):
    table = with_velocities()
    if change == "noisy":
        table[["x", "y"]] += np.random.default_rng(1).normal(0, 3, (len(table), 2))
    elif change == "sparse":
        table = table[table.frame % 60 == 0]
    else:
        table[["x", "y"]] %= 200
    assert_allclose(read(csv(table))[0].velocity[:, :2], table[["vx", "vy"]][:6], rtol=1e-6)


@pytest.mark.parametrize("rate", [1, 24, 50])
def test_a_rate_that_replaces_the_times_scales_the_velocities(read, rate):
    assert measured(read(csv(with_velocities()), rate=rate)) == approx([6, 2 * rate], rel=0.01)


def test_velocities_that_show_another_frame_rate_ask_for_it(read):
    table = csv(with_velocities(rate=100).drop(columns="time"))
    with pytest.raises(InputError, match=r"at (99\.9|100) frames a second.* --rate"):
        read(table)
    assert measured(read(table, rate=100)) == approx([6, 200], rel=0.01)
    per_frame = csv(with_velocities(rate=1).drop(columns="time"))
    assert measured(read(per_frame)) == approx([6, 60], rel=0.01)


def test_times_that_run_against_the_frames_are_refused(read):
    """A spreadsheet has made 0.1 into 00.01."""
    rows = [(f, f"{f / 30:05.2f}" if f % 3 else f"00.{f // 3:02}", f, 0) for f in range(19)]
    with pytest.raises(InputError, match=r"Time goes back while Frame goes on.*--rate"):
        read(text("Frame,Time,X,Y", rows))
    assert measured(read(text("Frame,Time,X,Y", rows), rate=30)) == approx([1, 30])
    films = [(t % 10, t, t, 0) for t in range(30)]
    assert measured(read(text("Frame,Time,X,Y", films))) == [1, 1]


def test_an_empty_column_is_no_time(read):
    with pytest.raises(InputError, match="cannot tell which column is time"):
        read(csv(walkers().drop(columns="frame").assign(time="")))


def test_two_clocks_at_different_paces_need_a_choice(read):
    def table(step):
        return text("t,datetime,x,y", [(step * n, f"12:00:{n / 4}", n, 0) for n in range(9)])

    with pytest.raises(InputError, match=r"t counts 1e\+03 for each second .* time=datetime"):
        read(table(250))
    assert measured(read(table(250), columns="time=datetime")) == [1, 4]
    assert measured(read(table(0.25))) == [1, 4]


# Degrees


def northward(time="2024-05-31 12:00:{:02}", header="t_,x_,y_"):
    return text(header, [(time.format(n), -73.9, 42.7 + n / 10_000) for n in range(20)])


def test_dated_degrees_are_degrees_under_any_name(read, caplog):
    assert measured(read(northward())) == approx([1, 11.1195], rel=1e-4)
    assert "look like degrees" in caplog.text
    assert measured(read(northward(), columns="x=x_,y=y_")) == approx([1, 1e-4])
    assert measured(read(northward(header="t,x (cm),y (cm)"))) == approx([1, 1e-4])


def test_what_may_be_degrees_needs_a_choice(read):
    with pytest.raises(InputError, match=r"lon=x_,lat=y_.* x=x_,y=y_"):
        read(northward("{}"))
    assert measured(read(northward("{}"), columns="lon=x_,lat=y_"))[1] == approx(11.1195, rel=1e-4)


def test_a_slow_animal_in_a_small_arena_is_not_on_the_globe(read):
    rows = [(f"2024-05-31 12:00:{n:02}", 0.4, 0.3 + n / 10_000) for n in range(20)]
    assert measured(read(text("t,x,y", rows))) == approx([1, 1e-4])


# Bodies


def points(offsets, table=None):
    """By name, the (frames, 2) places of points that lie ahead of an animal by some distance."""
    place = (walkers(count=1) if table is None else table)[["x", "y"]].to_numpy()
    way = np.gradient(place, axis=0) / 2
    return {name: place + ahead * way for name, ahead in offsets.items()}


def wide(places):
    return csv(
        pd.DataFrame({f"{n}_{a}": p[:, at] for n, p in places.items() for at, a in enumerate("xy")})
    )


def deeplabcut(places):
    columns = {
        ("net", name, axis): values
        for name, place in places.items()
        for axis, values in (("x", place[:, 0]), ("y", place[:, 1]), ("likelihood", 1))
    }
    return pd.DataFrame(columns).rename_axis(columns=["scorer", "bodyparts", "coords"]).to_csv()


@pytest.mark.parametrize("shape", ["wide", "long"])
def test_a_body_does_not_jump_when_parts_go_missing(read, shape):
    places = points({"nose": 20, "neck": 10, "hip": -5, "tail": -25})
    truth = np.mean(list(places.values()), axis=0)
    lost = np.random.default_rng(2).random((4, 300)) < 0.2
    lost[:, lost.all(axis=0)] = False
    for place, gaps in zip(places.values(), lost, strict=True):
        place[gaps] = np.nan
    rows = [(t, name, *at) for name, place in places.items() for t, at in enumerate(place)]
    tracks = read(deeplabcut(places) if shape == "wide" else text("frame,keypoint,x,y", rows))
    error = np.array([frame.position[0, :2] for frame in tracks]) - truth
    # The mean of those that are seen would be 4 out, on average.
    assert np.linalg.norm(error - np.median(error, axis=0), axis=1).mean() < 0.3
    assert measured(tracks) == approx([1, 60], rel=0.03)


def test_an_arenas_corners_are_not_part_of_the_body(read, caplog):
    jitter = np.random.default_rng(3).normal(0, 1, (2, 300, 2))
    places = {"tl": jitter[0], "br": jitter[1] + 500} | points({"a": 3, "b": -3})
    places["a"][:10] = places["b"][:10] = np.nan  # The animal has not been put in yet.
    assert measured(read(deeplabcut(places))) == approx([1, 60], rel=0.01)
    assert "landmarks: tl, br" in caplog.text
    assert measured(read(deeplabcut(places), columns="part=all"))[1] < 45
    del places["b"]
    with pytest.raises(InputError, match=r"only a travels.* part=a\."):
        read(deeplabcut(places))


def test_what_never_moves_or_is_no_place_is_no_animal(read):
    ada = points({"Ada": 0})
    others = {"feeder": np.full((300, 2), 7), "Ada_rotation": ada["Ada"] / 9}
    assert measured(read(wide(ada | others))) == approx([1, 60], rel=0.01)
    rows = [(t, 0, 0.6, 0, 0.8, 2 * t, 1, 0) for t in range(5)]
    assert measured(read(text("t,q.x,q.y,q.z,q.w,Ada.x,Ada.y,Ada.z", rows))) == [1, 2]


def test_points_that_turn_as_one_need_a_choice(read):
    table = wide(points({"rostrum": 5, "telson": -5}))
    with pytest.raises(InputError, match=r"rostrum, telson.* like parts of one body.* part=all"):
        read(table)
    assert measured(read(table, columns="part=all")) == approx([1, 60], rel=0.01)
    assert measured(read(table, columns="part="))[0] == 2


def test_body_parts_that_wander_apart_need_a_choice(read, caplog):
    caplog.set_level(logging.INFO, "orndroids")
    places = {}
    for seed, name in enumerate(["m1", "m2"]):
        mouse = walkers(count=1, frames=3000, seed=seed)
        mouse[["x", "y"]] = np.abs(mouse[["x", "y"]] % 400 - 200)  # It bounces off the walls.
        places |= points({f"{name}_head": 3, f"{name}_tail": -3}, mouse)
    with pytest.raises(InputError, match=r"like several animals.* part= for several"):
        read(deeplabcut(places))
    tracks = read(deeplabcut(places), columns="part=")
    assert measured(tracks[::10]) == approx([2, 60], rel=0.02)
    assert "2 individuals, as the mean of head, tail" in caplog.text


def two_animals(offsets, name):
    """The points of two animals that go their own ways, named by a pattern of part and number."""
    table, places = walkers(count=2), {}
    for who in (0, 1):
        own = points(offsets, table[table.track == who])
        places |= {name.format(part, who + 1): place for part, place in own.items()}
    return places


@pytest.mark.parametrize("shape", [wide, deeplabcut])
@pytest.mark.parametrize("name", ["{}_{}", "{}{}"])
@pytest.mark.parametrize("offsets", [{"Nose": 3, "Ear_left": -3}, {"head": 0}])
def test_sets_of_parts_that_move_apart_need_a_choice(read, shape, name, offsets):
    table = shape(two_animals(offsets, name))
    with pytest.raises(InputError, match=r"like several animals.* part= for several"):
        read(table)
    assert measured(read(table, columns="part=")) == approx([2, 60], rel=0.01)


def test_sets_of_parts_with_a_row_each_can_be_several_animals(read):
    places = two_animals({"nose": 3, "tail": -3}, "{}_{}")
    rows = [(t, name, *at) for name, place in places.items() for t, at in enumerate(place)]
    table = text("frame,keypoint,x,y", rows)
    with pytest.raises(InputError, match="like several animals"):
        read(table)
    assert measured(read(table, columns="part=")) == approx([2, 60], rel=0.01)


def test_numbered_parts_of_one_body_stay_one_animal(read):
    offsets = {"leg_1": 4, "leg_2": 1, "wing_1": -1, "wing_2": -4}
    assert measured(read(wide(points(offsets)))) == approx([1, 60], rel=0.01)


def test_two_cameras_views_are_noticed(read, caplog):
    read(deeplabcut(points({"nose_top": 4, "tail_top": 1, "nose_side": -1, "tail_side": -4})))
    assert "several cameras' views (side, top)" in caplog.text


@pytest.mark.parametrize("names", [("1", "2"), ("min", "max"), ("tl", "tr", "br", "bl")])
def test_the_corners_of_a_box_need_a_choice(read, names):
    centre = points({"centre": 0})["centre"]
    half = np.random.default_rng(4).uniform(8, 14, centre.shape)
    ways = [(-1, -1), (1, 1)] if len(names) == 2 else [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    table = wide({name: centre + half * way for name, way in zip(names, ways, strict=True)})
    with pytest.raises(InputError, match=r"corners of a box.* part=all"):
        read(table)
    assert measured(read(table, columns="part=all")) == approx([1, 60], rel=0.01)


@pytest.mark.parametrize("change", ["none", "noise", "lag"])
def test_a_track_and_its_filtered_copy_need_a_choice(read, change):
    random = np.random.default_rng(5)
    path = points({"path": 0})["path"][np.cumsum(np.arange(150) // 25 % 2 + 1)]
    copies = {
        "none": path,
        "noise": path + random.normal(0, 0.3, path.shape),
        "lag": pd.DataFrame(path).ewm(alpha=0.3).mean().to_numpy(),
    }
    table = wide({"measured": path, "kalman": copies[change]})
    with pytest.raises(InputError, match=r"measured, kalman.* two versions.* part=NAME"):
        read(table)
    assert measured(read(table, columns="part=kalman"))[0] == 1


def test_two_animals_side_by_side_or_in_two_arenas_are_two(read):
    t = np.arange(300.0)
    ada, bob = (
        np.column_stack([2 * t, 0 * t]),
        np.column_stack([2 * t + np.sin(t / 20) / 2, 3 + 0 * t]),
    )
    assert measured(read(wide({"Ada": ada, "Bob": bob})))[0] == 2
    first = 50 * np.column_stack([np.cos(t / 20), np.sin(t / 20)])
    second = 50 * np.column_stack([np.cos(t / 13), np.sin(t / 9)]) + 200
    assert measured(read(wide({"1": first, "2": second})))[0] == 2


def test_a_part_is_named_without_the_word_position(read):
    places = points({"Centre position": 0, "Head position": 3})
    with pytest.raises(InputError, match=r"no body part.*centre") as refusal:
        read(wide(places), columns="part=centr")
    assert "ition" not in str(refusal.value).partition("no body part")[2]
    assert measured(read(wide(places), columns="part=centre")) == approx([1, 60], rel=0.01)
