"""Formations, judged by where the Orns come to rest and by how they get there."""

import gzip

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist, squareform

from orndroids import InputError, Scene, SceneError, Simulation, load_scene, record
from tests.brains.test_brains import goes, machine, names
from tests.simulation.flocks import frames, same, speed

GROUND = {"shape": "ground", "centre": [0, -8, 0]}
GRID = {"shape": "grid", "spacing": 3}


def form(name="a", **keys):
    return [{"kind": "form", "formation": name, **keys}]


def forming(count, formation, **keys):
    """A scene with no brain, whose flock's rules therefore pull against the formation."""
    keys.setdefault("steering", form())
    return Simulation(Scene(numB=count, formations={"a": formation}, **keys))


def rested(sim, seconds=12):
    sim.step(round(seconds * sim.scene.tick_rate))
    assert speed(sim.frame()).max() < 0.01
    return sim.frame().position


def started_in(formation, count, **keys):
    """The positions of Orns that start in a formation's slots."""
    scene = Scene(numB=count, formations={"a": formation}, tribes=[{"spawn": "a"}], **keys)
    return Simulation(scene).frame().position


def square(side, spacing=3):
    x, z = np.divmod(np.arange(side * side), side)
    return (np.c_[x, 0 * x, z] - [(side - 1) / 2, 0, (side - 1) / 2]) * spacing


def fill(position, slots):
    """Whether each slot has an Orn within 0.1."""
    return cdist(position, slots).min(axis=0).max() < 0.1


def gaps(position):
    return (squareform(pdist(position)) + 1e9 * np.eye(len(position))).min(axis=1)


def pieces(position):
    return connected_components(squareform(pdist(position) < 1.7 * gaps(position).min()))[0]


def table(tmp_path, points):
    np.savetxt(tmp_path / "points.csv", points, delimiter=",", header="x,y,z", comments="")
    return {"file": tmp_path / "points.csv"}


# Getting there.


@pytest.mark.parametrize("edges", ["soft", "wrap", "open"])
@pytest.mark.parametrize(("plane", "across"), [("none", 1), ("xz", 1), ("xy", 2)])
def test_they_rest_in_a_ring_in_any_world(edges, plane, across):
    centre = np.array([12, 0, 0])  # A wrapping world's face cuts it.
    ring = {"shape": "ring", "centre": centre.tolist()}
    world = {"edges": edges, "plane": plane, "size": 30 if edges == "wrap" else 50}
    sim = forming(24, ring, world=world)
    offsets = rested(sim, 8) - centre
    if edges == "wrap":
        offsets -= 30 * np.rint(offsets / 30)
    assert_allclose(np.linalg.norm(offsets, axis=1), 1 / np.sin(np.pi / 24), atol=0.01)
    assert_allclose(gaps(offsets), 2, atol=0.01)
    assert np.abs(offsets[:, across]).max() < 0.01
    heading = sim.frame().heading
    assert_allclose(next(frames(sim, 1, 30)).heading, heading, atol=1e-3)


@pytest.mark.parametrize("motion", [{}, {"max_force": 4}, {"max_speed": {"uniform": [5, 9]}}])
def test_500_go_from_a_grid_to_a_sphere_at_least_cost_and_their_paths_do_not_cross(motion):
    formations = {"pad": GRID, "a": {"shape": "sphere", "spacing": 3, "centre": [0, 25, 0]}}
    keys = {"tribes": [{"spawn": "pad"}], "steering": form(), "motion": motion}
    sim = Simulation(Scene(numB=500, formations=formations, **keys))
    start = sim.frame().position
    assert min(pdist(frame.position).min() for frame in frames(sim, 60, 12)) > 3 / 2**0.5
    end = rested(sim, 25 if "max_force" in motion else 5)
    assert np.ptp(np.linalg.norm(end - [0, 25, 0], axis=1)) < 0.01
    costs = cdist(start, end, "sqeuclidean")
    assert costs.trace() < 1.001 * costs[linear_sum_assignment(costs)].sum()


@pytest.mark.parametrize("rate", [5, 240])
def test_any_tick_rate_will_do(rate):
    assert fill(rested(forming(16, GRID, tick_rate=rate)), square(4))


def test_walkers_lay_a_word_on_the_ground_and_go_round_a_wall_to_it():
    wall = {"shape": "box", "centre": [0, -7, 14], "size": [14, 4, 1]}
    word = {"text": "HI", "centre": [0, 5, 0], "size": 16}
    keys = {"motion": {"mover": "walk"}, "obstacles": [GROUND, wall], "world": {"size": 70}}
    sim = forming(40, word, **keys)
    sim.place(position=square(7, 1)[:40] + np.array([0, -7.7, 22]), velocity=np.zeros((40, 3)))
    position = rested(sim, 20)
    assert np.ptp(position[:, 1]) < 0.01
    assert fill(position * [1, 0, 1], started_in(word, 40, world={"plane": "xz"}))


def test_solid_orns_get_to_their_slots_past_a_pillar():
    pillar = {"shape": "cylinder", "centre": [12, 0, 0], "radius": 3, "height": 30}
    keys = {"obstacles": [pillar], "motion": {"radius": 0.5}, "world": {"size": 80}}
    sim = forming(25, GRID | {"centre": [25, 0, 0]}, **keys)
    assert fill(rested(sim, 20), square(5) + np.array([25, 0, 0]))


@pytest.mark.parametrize("radius", [0, 0.5])
def test_fliers_rest_on_the_ground_where_their_slots_are_in_it(radius):
    keys = {"obstacles": [GROUND], "motion": {"radius": radius}}
    sim = forming(16, GRID | {"centre": [0, -8, 0]}, **keys)
    assert fill(rested(sim, 6), square(4) + np.array([0, radius - 8, 0]))


def test_tribes_and_states_share_one_formation():
    steps = machine(a={"steering": form(), **goes("b", after=[1, 5])}, b={"steering": form()})
    tribes = [{"brain": steps}, {"steering": form(pace=0.5)}]
    assert fill(rested(forming(36, GRID, tribes=tribes, steering=[])), square(6))


def test_after_a_click_or_being_moved_they_form_again_by_the_nearest_slots():
    sim = forming(25, GRID)
    rested(sim, 6)
    sim.scatter()
    assert fill(rested(sim, 6), square(5))
    sim.place(position=sim.frame().position * [-1, 1, -1] + [0, 9, 0])
    above = sim.frame().position
    assert_allclose(rested(sim, 6), above - [0, 9, 0], atol=0.1)


# Changes.


def test_the_timeline_changes_the_text_and_carries_the_word_along():
    timeline = [
        {"at": 8, "set": {"formations.a.text": "L"}},
        {"at": 18, "over": 10, "ease": "linear", "set": {"formations.a.centre": [20, 0, 0]}},
    ]
    sim = forming(80, {"text": "III"}, timeline=timeline)
    assert pieces(rested(sim, 7.9)) == 3
    assert speed(next(frames(sim, 1, 12))).max() < 6.5  # The world does not close in on them.
    letter = rested(sim, 9.8)
    assert pieces(letter) == 1 and fill(letter, started_in({"text": "L"}, 80))
    assert_allclose(next(frames(sim, 1, 306)).position, letter + np.array([10, 0, 0]), atol=0.1)
    assert_allclose(rested(sim, 9), letter + np.array([20, 0, 0]), atol=0.01)


def test_an_edit_of_the_scene_or_of_its_file_is_followed(tmp_path):
    sim = forming(16, table(tmp_path, square(4)), world={"size": 70})
    rested(sim, 6)
    sim.apply(sim.scene.changed({"formations.a.centre": [0, 20, 0], "formations.a.rotation": 90}))
    assert min(pdist(frame.position).min() for frame in frames(sim, 60, 4)) > 2
    assert fill(rested(sim, 5), square(4) + np.array([0, 20, 0]))
    line = np.outer(np.arange(16), [1, 0, 0])
    formation = table(tmp_path, line)
    sim.apply(Scene(numB=16, formations={"a": formation}, steering=form(), world={"size": 70}))
    formation["file"].unlink()
    assert fill(rested(sim, 9), line)


def test_a_figure_closes_up_and_grows_as_orns_die_and_are_spawned_on_the_way():
    sim = forming(49, GRID, numTribes=1)
    sim.step(40)
    sim.remove(range(13))
    before = rested(sim, 6)
    assert fill(before, square(6))
    sim.remove([20])  # So small a gap is left.
    assert_allclose(rested(sim, 2), np.delete(before, 7, axis=0), atol=1e-3)
    for number in range(29):
        sim.spawn(0, [[number - 14, 12, 0]])
        sim.step(7)
    assert fill(rested(sim, 8), square(8))


def test_spare_orns_keep_clear_and_one_takes_a_slot_that_comes_free(tmp_path):
    sim = forming(30, table(tmp_path, square(4)))
    for _ in range(2):
        frame = next(frames(sim, 1, 600))
        distance = cdist(frame.position, square(4)).min(axis=1)
        assert fill(frame.position, square(4)) and np.sum(distance < 1.5) == 16
        assert distance.max() < 20
        sim.remove(frame.id[distance < 0.1][:3])


def test_with_spare_slots_each_takes_a_near_one(tmp_path):
    sim = forming(9, table(tmp_path, square(9)))
    sim.place(position=square(3) + np.array([3.5, 4, 0]))
    assert_allclose(rested(sim, 5), square(3) + np.array([3, 0, 0]), atol=0.01)


def test_a_snapshot_in_mid_flight_goes_on_alike_though_rows_are_sorted(tmp_path):
    sim = forming(2100, {"shape": "sphere"}, timeline=[{"at": 1.2, "set": {"numB": 2000}}])
    sim.step(50)
    sim.save(tmp_path / "flight.snapshot")
    twin = Simulation.load(tmp_path / "flight.snapshot")
    assert same(next(frames(sim, 1, 90)), next(frames(twin, 1, 90)))


# Figures.


def test_text_reads_from_the_front_or_from_above_and_a_world_grows_to_hold_it():
    upright = started_in({"text": "L", "centre": [0, 20, 0]}, 100) - [0, 20, 0]
    level = started_in({"text": "L"}, 100, world={"plane": "xz"})
    for right, up in upright[:, :2].T, (level[:, 0], -level[:, 2]):
        assert right[up > 0].max() < 0 < right[up < 0].max()
        assert abs(up.min() + up.max()) < 0.01
    assert gaps(upright).min() == pytest.approx(2, abs=1e-3) and np.median(gaps(upright)) < 2.2
    wide = forming(400, {"text": "ORN", "centre": [0, 20, 0]})
    assert pieces(rested(wide, 16)) == 3


def test_lines_size_and_rotation():
    position = started_in({"text": "H\n\nH", "size": 30, "rotation": 90}, 150)
    assert pieces(position) == 2
    assert_allclose(np.ptp(position, axis=0)[:2], [0, 30], atol=1e-3)


def test_another_script_is_drawn_in_its_own_letters():
    from orndroids.base.shaping import font_files

    if not any("CJK" in path.name for path in font_files()):
        pytest.skip("No Chinese font is installed.")
    assert pieces(started_in({"text": "三"}, 150)) == 3


def logo(background, left, right, mode="RGBA"):
    """Two squares, of which the left is twice as wide."""
    image = Image.new("RGBA", (200, 100), background)
    ImageDraw.Draw(image).rectangle([10, 10, 89, 89], left)
    ImageDraw.Draw(image).rectangle([150, 10, 189, 49], right)
    return image.convert(mode)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("dark.png", logo("white", "black", "navy", "RGB")),
        ("light.jpg", logo("black", "white", "yellow", "RGB")),
        ("clear.png", logo((0, 0, 0, 0), "black", "white")),
        ("palette.GIF", logo("skyblue", "red", "black", "P")),
        ("cropped.png", logo("white", "black", "black", "1").crop((9, 10, 191, 95))),
        ("deep.png", Image.fromarray(np.uint16(logo("white", "black", "grey", "L")) * 257)),
    ],
)
def test_a_picture_gives_what_stands_out_from_its_background(tmp_path, name, image):
    image.save(tmp_path / name)
    x, y, z = started_in({"file": tmp_path / name, "size": 180}, 300).T
    is_left = x < -5
    assert is_left.mean() == pytest.approx(0.8, abs=0.03) and not z.any()
    assert x[~is_left].min() > 47 and y[~is_left].min() > -3


def colours_of(frame):
    return frame.extra["slot_colour"].view(np.uint8).reshape(-1, 4)


def test_they_take_a_pictures_colours_until_they_leave(tmp_path):
    logo("white", "red", "blue").save(tmp_path / "logo.png")
    brain = machine(a={"steering": form(), **goes("b", on="go", when="x > 5")}, b={})
    picture = {"file": tmp_path / "logo.png", "colours": True, "size": 36}
    sim = forming(60, picture, brain=brain, steering=[])
    is_right = rested(sim, 8)[:, 0] > 5
    assert (
        colours_of(sim.frame()) == np.where(is_right[:, None], [0, 0, 255, 255], [255, 0, 0, 255])
    ).all()
    sim.send("go")
    assert np.array_equal(colours_of(next(frames(sim, 1))).any(axis=1), ~is_right)


def test_a_picture_with_no_background_is_formed_whole_in_its_colours(tmp_path):
    flag = Image.new("RGB", (3, 2), "white")
    flag.paste("green", (0, 0, 1, 2))
    flag.paste("red", (2, 0, 3, 2))
    flag.save(tmp_path / "flag.png")
    sim = forming(90, {"file": tmp_path / "flag.png", "colours": True})
    _, counts = np.unique(colours_of(next(frames(sim, 1, 2))), axis=0, return_counts=True)
    assert_allclose(counts, [30, 30, 30], atol=5)


def test_a_model_gives_its_surface_and_its_colours_or_in_a_plane_its_outline(tmp_path):
    box = trimesh.creation.box([2, 1, 1])
    box.visual.vertex_colors = [0, 255, 0, 255]
    box.export(tmp_path / "box.glb")
    model = {"file": tmp_path / "box.glb", "size": 40, "colours": True}
    outward = np.abs(started_in(model, 300) / [20, 10, 10]).max(axis=1)
    assert outward.min() > 0.8 and outward.max() < 1.1
    flat = started_in(model, 300, world={"plane": "xy"})
    assert np.mean(np.abs(flat[:, 0]) < 10) == pytest.approx(0.5, abs=0.06)
    assert (colours_of(next(frames(forming(20, model), 1, 2))) == [0, 255, 0, 255]).all()


@pytest.mark.parametrize(
    "text",
    [
        b"1.5,2,3\n-4,5,6.25",
        b"1.5,2,3,\n-4,5,6.25,\n",
        b"\xef\xbb\xbfX;Y;Z\r\n1,5;2;3\r\n-4;5;6,25\r\n;;\r\n",
        b'# slots\nName,z [m],y [m],x [m],Red\n"one, first",3,2,1.5,0\ntwo,6.25,5,-4,0\n',
        b"  1.5e0  2 3\n\n-4\t5 6.25\n",
        "x\ty\tz\n1.5\t2\t3\n−4\t5\t6.25\n1.5\t2\t3\n".encode("utf-16"),
    ],
)
def test_a_table_as_people_save_it_is_used_as_it_is(tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text)
    position = started_in({"file": tmp_path / "points.csv", "spacing": 5}, 2)
    assert sorted(position.tolist()) == [[-4, 5, 6.25], [1.5, 2, 3]]


def test_a_table_of_x_and_y_is_a_drawing_which_a_level_world_lays_down(tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n1,2\n3,4\n")
    drawing = {"file": tmp_path / "points.csv", "centre": [10, 0, 0]}
    assert started_in(drawing, 2).tolist() == [[11, 2, 0], [13, 4, 0]]
    assert started_in(drawing, 2, world={"plane": "xz"}).tolist() == [[11, 0, -2], [13, 0, -4]]


@pytest.mark.parametrize(
    ("formation", "contents", "message"),
    [
        ({}, None, "formations.a: a formation has one of text, file and shape"),
        ({"text": "A", "shape": "ring"}, None, "formations.a.shape: a formation has one of"),
        ({"text": " \n"}, None, "formations.a.text: it has nothing to see"),
        ({"text": "A" * 201}, None, "the limit is 200"),
        ({"shape": "ring", "size": 9, "spacing": 3}, None, "Keep one of them"),
        ({"file": "a.png"}, None, "formations.a.file: .*a.png: there is no such picture"),
        ({"file": "a.csv"}, None, "a.csv: cannot be read"),
        ({"file": "a.svg"}, b"<svg/>", "a formation is a picture"),
        ({"file": "a.png"}, b"hello", "it is not a picture"),
        ({"file": "a.csv"}, b"x,y,z\n1,2,3\n4,,6\n", 'line 3: y is ""'),
        ({"file": "a.csv"}, b"x,y,z\n1,2,3\n4,five,6\n", 'line 3: y is "five"'),
        ({"file": "a.csv"}, b"#DIV/0!,2,3\n4,5,6\n7,8,9\n", "a spreadsheet's error"),
        ({"file": "a.csv"}, b"1,2,3,4\n5,6,7,8\n", "Head them x, y and z"),
        ({"file": "a.csv"}, b"1,2,3\n" * 20_001, "20,001 points, and the limit is 20,000"),
        ({"file": "a.csv"}, gzip.compress(b"1,2,3\n" * 9), "it is compressed"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_formation_is_refused_by_its_key(tmp_path, formation, contents, message):
    if "file" in formation:
        formation = {"file": tmp_path / formation["file"]}
    if contents:
        formation["file"].write_bytes(contents)
    with pytest.raises(SceneError, match=message):
        forming(5, formation)


def test_an_unknown_name_is_refused_and_a_small_world_gets_a_notice(caplog):
    with pytest.raises(SceneError, match='Did you mean "word"'):
        Scene(formations={"word": GRID}, steering=form("wrod"))
    forming(100, GRID, world={"size": 20}).step(2)
    assert 'The formation "a" does not fit' in caplog.text


def test_a_file_is_found_beside_its_scene_and_no_output_replaces_it(tmp_path):
    path = table(tmp_path, square(2))["file"]
    (tmp_path / "scene.toml").write_text('formations.a.file = "points.csv"')
    with pytest.raises(InputError, match=r"points\.csv"):
        record(Simulation(load_scene(tmp_path / "scene.toml")), path, seconds=0.1, force=True)
    assert path.read_text().startswith("x,y,z")


# The preset.


def test_a_new_text_file_or_shape_takes_the_place_of_the_last():
    cues = [
        {"at": 0.1, "set": {"formations.f": {"shape": "ring"}}},
        {"at": 8, "over": 1, "set": {"formations.f.text": "II"}},
    ]
    keys = {"formations": {"f": {"text": "O"}}, "steering": [{"kind": "form", "formation": "f"}]}
    scene = Scene(numB=40, timeline=cues, **keys)
    assert scene.changed({"formations.f.shape": "grid"}).formations["f"].text is None
    sim = Simulation(scene)
    ring = next(frames(sim, 1, 470)).position
    assert np.linalg.norm(ring, axis=1) == pytest.approx(1 / np.sin(np.pi / 40), abs=0.1)
    assert pieces(next(frames(sim, 1, 600)).position) == 2


def test_the_drones_fly_their_show_3_m_apart_and_fly_it_again_after_a_click():
    sim, seen = Simulation("drones"), {}
    pad = sim.frame().position
    assert len(pad) == 500 and np.ptp(pad[:, 1]) == 0 and np.ptp(gaps(pad)) < 1e-3
    for frame in frames(sim, round(10 * sim.scene.schedule.loop), 6):
        assert pdist(frame.position).min() >= 3
        (state,) = set(names(sim))
        seen[state] = frame
    globe = seen["globe"].position
    assert np.ptp(np.linalg.norm(globe - globe.mean(axis=0), axis=1)) < 0.5
    assert pieces(seen["word"].position) == 3 and speed(seen["word"]).max() < 0.01
    assert speed(seen["free"]).mean() > 10
    assert fill(seen["parked"].position, pad) and speed(seen["parked"]).max() < 0.05

    sim.step(180)
    sim.scatter()
    globe = next(frames(sim, 1, 700)).position
    assert np.ptp(np.linalg.norm(globe - globe.mean(axis=0), axis=1)) < 0.5
