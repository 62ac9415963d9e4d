"""Scene files as people write them, right and wrong."""

import codecs
import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from orndroids import Scene, SceneError, Simulation, Tribe, load_scene
from orndroids.scene import preset_names
from orndroids.scene.reading import scene_text
from orndroids.simulation.contacts import NoRoom
from tests.flock.test_flight import assert_within_limits
from tests.simulation.flocks import frames

CLEAN = "numB = 500\nnumTribes = 4\n[dodge]\nenabled = false\n"
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    def read(text, **changes):
        path = tmp_path / "mon scène.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_scene(path, **changes)

    return read


@pytest.mark.parametrize(
    "text",
    [
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        ("# été\n" + CLEAN).encode("cp1252"),
        CLEAN.replace(" ", "\t"),
        CLEAN.upper(),
        CLEAN.replace("numB", "numb").replace("numTribes", "num_tribes"),
        *(CLEAN.replace("500", same) for same in ('"500"', "500.0", "5e2", "5_00", '"5e2"')),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == Scene(numB=500, numTribes=4, dodge={"enabled": False})


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("numB = 0", 1, "numB: must be greater than or equal to 1"),
        ("seed = 1\nnumB = -5", 2, "numB"),
        ("numB = 2\nnumTribes = 3", 2, "Lower numTribes or raise numB"),
        ("\nnumB = 2", 2, "5 tribes need 5 Orns"),
        ("numB = nan", 1, "numB"),
        ("numB = 2.5", 1, "whole number"),
        ("numB = true", 1, "not true"),
        ('numB = "many"', 1, "whole number"),
        ('numB = "1,000"', 1, "whole number"),
        ("numB = 10000000000", 1, "5000000"),
        ("# numTribe\n\nnumTribe = 3", 3, 'Did you mean "numTribes"'),
        ("numB = 5\nnum_b = 6", 2, "twice"),
        ("numB = 5\nnumB = 6", 2, "twice"),
        ("numB = 1,000", 1, "no separators"),
        ("seed = 1\nnumB: 500", 2, '"=" in place of ":"'),
        ("numB = “500”", 1, "straight quotes"),
        ("[world]\nedges = wrap", 2, "in quotes"),
        ('[world]\nedges = "warp"', 2, 'Did you mean "wrap"'),
        ("[cohesion]\nweight = 1\n[dodge]\nweight = inf", 4, "dodge.weight: must be a finite"),
        ("[dodge]\nradius = 1\nnumB = 50", 3, "above the first [table]"),
        ("dodge = false", 1, "enabled"),
        ("[[tribes]]\ncount = 3\n[[tribes]]\ncount = -1", 4, "tribes.1.count"),
        ('[[tribes]]\ncolour = "bleu"', 2, "not a colour"),
        ('[[tribes]]\nname = "a"\n[[tribes]]\nrelations.b = "flee"', 4, "no other tribe"),
        ("obstacles = [\n  {},\n  { radius = -1 },\n]", 3, "obstacles.1.radius"),
        ("numB = 9\n[[tribes]]\ncount = 3", 1, "add up to 3, not 9"),
        ("numTribes = 1\n[[tribes]]\n[[tribes]]", 1, "2 tribes are listed"),
        ('version = "4"', 1, "scene format 4"),
        (
            "obstacles = [{ size = [9, 9, 9] }]",
            1,
            "a sphere has only centre, radius, rotation and colour",
        ),
        ('world.edges = "wrap"\nobstacles = [{ shape = "ground" }]', 2, "Use a box"),
        ("hologram = 1\nversion = 4", 2, "scene format 4"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_fix(read, text, line, words):
    with pytest.raises(SceneError, match=rf"mon scène\.toml, line {line}: .*{re.escape(words)}"):
        read(text)


def test_choices_are_read_in_any_case_wherever_they_stand():
    scene = Scene(
        tribes=[{"shape": "Bird", "relations": {"b": "FLEE"}}, {"name": "b"}],
        steering=[{"kind": "Flock", "rules": ["Dodge"]}, {"kind": "Cruise", "weight": 2}],
        ramps=[{"key": "Alignment.Radius", "start": 1, "seconds": 1}],
    )
    assert (scene.tribes[0].shape, scene.tribes[0].relations) == ("bird", {"b": "flee"})
    assert [(b.rules, b.weight) for b in scene.steering] == [(("dodge",), 1), (("cruise",), 2)]
    assert scene.ramps[0].key == "alignment.radius"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("alignment.radius = 9", 'alignment.neighbourhood = "radius"'),
        ('brains.m = { start = "a", states.a = {} }', 'Add brain = "m"'),
    ],
)
def test_a_key_that_can_have_no_effect_is_a_warning(read, caplog, text, words):
    read(text)
    assert "line 1" in caplog.text and words in caplog.text


def test_a_fault_in_an_override_is_not_blamed_on_a_line(read):
    with pytest.raises(SceneError, match="as overridden: numB"):
        read(CLEAN, numB=0)


def test_overrides_win_in_any_spelling(read):
    scene = read(CLEAN.upper(), numB=7, **{"dodge.radius": 2})
    assert (scene.numB, scene.dodge.radius, scene.dodge.enabled) == (7, 2, False)


def test_a_missing_scene_gets_a_suggestion():
    with pytest.raises(SceneError, match='Did you mean "classic"'):
        load_scene("clasic")
    with pytest.raises(SceneError, match=r"nowhere\.toml: cannot be read"):
        load_scene("nowhere.toml")


def test_omitted_keys_equal_the_default_presets(read):
    assert read("") == load_scene("default") == Scene() and Scene().seed == 0


@pytest.mark.parametrize(
    ("keys", "counts"),
    [
        ({"numB": 25, "numTribes": 3}, (9, 8, 8)),
        ({"tribes": [Tribe(count=3), Tribe(count=4)]}, (3, 4)),
        ({"numB": 7, "numTribes": 2, "tribes": [Tribe(count=3), Tribe(count=4)]}, (3, 4)),
        ({"numB": 10, "tribes": [Tribe(), Tribe(count=1), Tribe()]}, (5, 1, 4)),
        ({"numB": 10, "numTribes": 3, "tribes": [Tribe(count=3)]}, (3, 4, 3)),
    ],
)
def test_counts(keys, counts):
    assert Scene(**keys).counts == counts
    tribe = Simulation(Scene(**keys)).frame().tribe.tolist()
    assert tuple(map(tribe.count, range(len(counts)))) == counts


@pytest.mark.parametrize("preset", preset_names())
def test_a_preset_survives_json(preset, caplog):
    scene = load_scene(preset)
    again = Scene(**json.loads(json.dumps(scene.model_dump(mode="json"))))
    assert again.model_dump() == scene.model_dump()
    assert scene_text(preset).startswith("# ") and not caplog.text


def test_the_limits_that_the_manual_states():
    def nested(levels):
        brains = {}
        for n in range(levels + 1):
            ask = {"ask": "hunger > 1", "yes": f"b{n + 1}" if n < levels else "z", "no": "z"}
            brains[f"b{n}"] = {
                "kind": "tree",
                "start": "q",
                "questions": {"q": ask},
                "states": {"z": {}},
            }
        return {"brain": "b0", "brains": brains}

    def patrol(count):
        return {"steering": [{"kind": "patrol", "waypoints": [(0, 0, 0)] * count}]}

    def ramps(count):
        return {"ramps": [{"key": "cohesion.weight", "start": 0, "seconds": 1e9}] * count}

    for keys, limit in ((nested, 8), (patrol, 1000), (ramps, 64)):
        Scene(**keys(limit))
        with pytest.raises(SceneError, match=rf"(at most|limit is) {limit:,}\b"):
            Scene(**keys(limit + 1))


def test_version_1_opens_whole():
    scene = load_scene(Path(__file__).parents[1] / "formats" / "scene-v1.toml")
    doves, hawks = scene.all_tribes
    assert (scene.counts, scene.seed, scene.world.plane) == ((28, 2), 7, "xz")
    assert (doves.colour, hawks.relations) == ("#008080", {"doves": "chase"})
    assert [scene.traits_of(tribe).cohesion.weight for tribe in (doves, hawks)] == [3, 0.5]
    assert next(frames(Simulation(scene), 1, 60)).state_names == ("calm", "fleeing", "flocking")


@reuses_folder
@given(st.binary(max_size=20), st.integers(0, 2500), st.integers(0, 9))
def test_any_bytes_give_a_scene_or_our_error(read, junk, at, cut):
    data = scene_text("sentries").encode()
    for text in (junk, data[:at] + junk + data[at + cut :]):
        try:
            assert read(text).numB > 0
        except SceneError as error:
            assert "mon scène.toml" in str(error)


def any_value(schema):
    if choices := schema.get("enum") or schema.get("anyOf", [{}])[0].get("examples"):
        return st.sampled_from(choices)
    if schema.get("type") == "boolean":
        return st.booleans()
    number = schema.get("anyOf", [schema])[0]
    low, high = number.get("minimum", 1e-4), number["maximum"]
    return st.integers(low, high) if number["type"] == "integer" else st.floats(low, high)


def any_table(name):
    keys = type(getattr(Scene(), name)).model_json_schema()["properties"]
    keys.pop("neighbours", None)
    return st.fixed_dictionaries({}, optional={key: any_value(keys[key]) for key in keys})


POINTS = st.tuples(*[st.floats(-30, 30)] * 3)
SHAPES = st.sampled_from(["sphere", "box", "cylinder", "ground"])
KINDS = st.sampled_from(["seek", "flee", "go_to", "circle_wander", "timed_wander", "roost", "wind"])
TABLES = "world motion cohesion separation alignment dodge territory cruise wander roving boundary"


@settings(max_examples=300)
@example(
    {"numB": 5, "tick_rate": 0.1, "motion": {"mover": "walk"}, "obstacles": [{"shape": "ground"}]}
)
@given(
    st.fixed_dictionaries(
        {"numB": st.integers(4, 70), "numTribes": st.integers(1, 4)},
        optional={
            "tick_rate": st.floats(0.1, 1e4),
            "brain": st.just("roam"),
            "steering": st.lists(KINDS, max_size=2),
            "obstacles": st.lists(
                st.fixed_dictionaries({"shape": SHAPES, "centre": POINTS}), max_size=3
            ),
            **{name: any_table(name) for name in TABLES.split()},
        },
    )
)
def test_any_valid_scene_stays_finite_slow_enough_and_inside(keys):
    grounded = any(obstacle["shape"] == "ground" for obstacle in keys.get("obstacles", ()))
    assume(not (grounded and keys.get("world", {}).get("edges") == "wrap"))
    try:
        sim = Simulation(Scene(**keys))
    except NoRoom:  # Right only for a world whose size was given.
        assert any(keys.get("world", {}).get(key) for key in ("size", "neighbours"))
        return
    for frame in frames(sim, 3, every=4):
        assert_within_limits(frame)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (f"obstacles = [{'{},' * 101}]", "obstacles: this has 101 entries, and the limit is 100."),
        ('tribes = [{ name = "" }]', "name: this is empty."),
        ("tribes = [{ home = [1, 2, 3, 4] }]", "home: this has 4 entries, and the limit is 3."),
        ("numB = 40O", '"40O" is not a number.'),
        ("tick_rate = 60 Hz  # fast", '"60 Hz" is not a number.'),
        ("world = { size = 1.5km }", '"1.5km" is not a number.'),
        ("look.pan = [1, 2l, 3]", '"2l" is not a number.'),
    ],
    ids=lambda value: value[:20],
)
def test_lengths_and_mistyped_numbers_get_plain_sentences(text, sentence, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SceneError) as refusal:
        load_scene(tmp_path / "s.toml")
    assert "s.toml, line 1: " in str(refusal.value) and sentence in str(refusal.value)


@pytest.mark.parametrize("name", ["Möwe", "5°", "é", "“a” – €", "±×÷§", "鸟群", "سرب 🐦"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_short_file_with_a_few_symbols_is_decoded_rightly(name, encoding, tmp_path):
    data = f'tribes = [{{ name = "{name}" }}]'.encode(encoding, "replace")
    (tmp_path / "s.toml").write_bytes(data)
    assert load_scene(tmp_path / "s.toml").tribes[0].name == data.decode(encoding).split('"')[1]


@pytest.mark.parametrize(
    ("family", "name", "text", "note"),
    [
        (
            "Behaviour",
            "Flow",
            'steering = [{ kind = "flow", velocity = [1, 0, 0] }]',
            'your Flow, write "my_flow"',
        ),
        ("Behaviour", "School", 'steering = ["school"]', 'your School, write "my_school"'),
        ("Behaviour", "Cohesion", 'steering = ["cohesion"]', 'write "my_cohesion"'),
        ("Behaviour", "Wind", 'steering = [{ kind = "wind", mine = 2 }]', 'write "my_wind"'),
        ("Sensor", "Speed", 'captions = ["{speed}"]', 'your Speed, write "my_speed"'),
        ("Sensor", "Light", 'captions = ["{light}"]', 'your Light, write "my_light"'),
        ("Mover", "Constant", 'motion.mover = "constant"', 'write "my_constant"'),
    ],
)
def test_a_users_class_never_replaces_a_built_in(family, name, text, note, command, tmp_path):
    plugin = f"from orndroids import {family}\nclass {name}({family}):\n    mine: int = 1\n"
    (tmp_path / "p.py").write_text(plugin)
    (tmp_path / "s.toml").write_text(f"numB = 5\n{text}")
    status = 2 if "mine" in text else 0
    # The user's class has no method, so flying it would fail.
    done = command("run", "s.toml", "--steps", 2, "--plugin", "p.py", status=status)
    (line,) = (line for line in done.stderr.splitlines() if "s.toml, line 2" in line)
    assert "means the built-in" in line and note in line


def test_a_lists_only_entry_is_wrong_and_not_also_missing():
    with pytest.raises(SceneError, match="waypoints") as refusal:
        Scene().changed({"steering": [{"kind": "patrol", "waypoints": [[0, 0]]}]})
    assert "at least 1" not in str(refusal.value)
