"""What the manual of 1.1 showed, on which users' programs and files may rely.

A name may be added here, and never taken away. The lists are frozen: they do not follow today's
docs or schema, and they are checked through public names only. The window's keys and OSC are in
test_compatibility_window.py.
"""

import csv
import gzip
import inspect
import json
import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import gsd.fl
import numpy as np
import pytest
from PIL import Image
from pytest import approx

import orndroids
from orndroids import Scene, Simulation, load_scene, load_trajectory

FORMATS = Path(__file__).with_name("formats")
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def missing(promised, found):
    """Those of the promised names, parted by spaces, that are not among those found."""
    return [name for name in promised.split() if name not in found]


# Python

EXPORTS = {
    "orndroids": "Action Behaviour Column Frame Group InputError Mover OrndroidsError Scene"
    " SceneError Sensor Simulation State Tribe __version__ compare fit load_scene load_trajectory"
    " measure record show sweep",
    "orndroids.brains": "Machine Planner Table Tree",
    "orndroids.steering": "Arrive AvoidObstacles CircleWander Evade Flee Flock Flow Follow"
    " FollowScent GoTo Land Orbit Patrol Pursue RollWave Roost School Seek Sheet TimedWander"
    " TurnWave Wind",
}
# `name=...` is optional, with a default that is not promised.
CALLS = {
    "orndroids": """
        load_scene(source="default", /, **changes)
        Simulation(scene="default", start=None)
        Column(name, dtype=..., shape=(), initial=0, resets="never", exported=False)
        show(subject="default", *, window=None)
        record(sim, path=None, *, seconds=None, fps=None, size=None)
        load_trajectory(path, columns=None, up="y", rate=None)
        measure(source, table=None, *, by_tribe=False, every=1, skip=0, min_count=0)
        measure(source, *, max_delay=None, plot=None)
        compare(a, b, *, plot=None, names=None, settle=30, seconds=None, interval=None)
        compare(a, b, *, skip=0, min_count=0)
        fit(tracks, scene=None, *, effort=1)
        sweep(scene="default", vary=None, seeds=3, steps=1200, measures=None)
        sweep(*, average=None, by_tribe=False, workers=None)
    """,
    "Simulation": """
        step(ticks=1)
        frame()
        orn(id)
        scatter()
        place(position=None, velocity=None)
        send(event)
        visit(point, radius=1.0)
        beckon(point, threat=False)
        hover(point)
        trait(section, key)
        set_trait(section, key, values)
        variable(name)
        set_variable(name, values)
        apply(scene)
        watch(id)
        inspect()
        snapshot()
        restore(snapshot)
        save(path)
        load(path)
    """,
    "Scene": "changed(changes)",
    "Frame": "to_dataframe()",
    "Group": """
        in_state(name)
        sense(sensor)
        offset_to(what)
        neighbours(radius=None, nearest=None, tribes="own")
        smell(scent)
        lay(scent, amount)
        trait(section, key)
        random(purpose)
        random_directions(purpose)
        recall(name, width=None)
        remember(name, values)
        get(column)
        set(column, values)
        set_global(name, value)
        coast()
        send(event)
        call(loudness, carry, half_life)
        where(mask)
    """,
    "Behaviour": "force(group)",
    "Sensor": "read(group)",
    "Action": "act(group)",
    "Mover": "velocity(group, force)",
    "State": """
        accepts(group)
        enter(group)
        update(group)
        exit(group)
        next(group)
    """,
}
MEASURES = (
    "count polarization milling speed nearest_neighbour_distance groups purity"
    " correlation_length extent"
)
MARGINS = "standard_error margin independent_frames"
CSV_COLUMNS = "tick time id tribe state x y z vx vy vz hx hy hz"
TABLES = {
    "means": f"measure mean {MARGINS}",
    "shape": "frame time major middle minor axis_angle heading_x heading_y heading_z major_x"
    " major_y major_z middle_x middle_y middle_z minor_x minor_y minor_z",
    "distributions": "quantity low high samples density",
    "correlation": "distance correlation margin pairs",
    "neighbours": "view ahead right above density",
    "leaders": "leader follower delay margin correlation frames leader_name follower_name",
    "samples": "frame time id speed spacing turning_rate centre_distance ahead alignment",
    "individuals": "id name tribe frames first last speed spacing turning_rate centre_distance"
    " ahead alignment speed_margin spacing_margin turning_rate_margin centre_distance_margin"
    " ahead_margin alignment_margin lead",
}


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "flight.gsd"
    scene = load_scene("classic", variables={"load": 2}, scents={"musk": {}})
    orndroids.record(Simulation(scene), path, seconds=3, fps=10)
    return path


@pytest.mark.parametrize("name", EXPORTS)
def test_exported_names(name):
    module = import_module(name)
    assert not missing(EXPORTS[name], module.__all__)
    assert all(getattr(module, exported) for exported in EXPORTS[name].split())


def assert_takes(function, promise):
    """Every call that fits the promised signature fits the function's, and means the same."""
    names = {}
    exec(f"def {promise}: pass", names)
    promised = inspect.signature(names[promise.partition("(")[0]]).parameters
    taken = dict(inspect.signature(function).parameters)
    taken.pop("self", None)
    for place, (name, old) in enumerate(promised.items()):
        assert name in taken, promise
        if old.kind != old.KEYWORD_ONLY:
            assert list(taken)[place] == name, promise
            assert taken[name].kind in (old.kind, old.POSITIONAL_OR_KEYWORD), promise
        if old.default not in (old.empty, ...):
            assert taken[name].default == old.default, promise
    for name, new in taken.items():
        if new.default is new.empty and new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD):
            assert name in promised and promised[name].default is new.empty, promise


@pytest.mark.parametrize("name", CALLS)
def test_functions_and_methods_with_their_arguments(name):
    owner = orndroids if name == "orndroids" else getattr(orndroids, name)
    for line in CALLS[name].strip().splitlines():
        promise = line.strip()
        assert_takes(getattr(owner, promise.partition("(")[0]), promise)


def test_errors():
    assert issubclass(orndroids.SceneError, orndroids.InputError)
    assert issubclass(orndroids.InputError, ValueError)
    assert issubclass(orndroids.InputError, orndroids.OrndroidsError)
    with pytest.raises(orndroids.SceneError):
        load_scene(numB=0)


def test_the_attributes_of_a_simulation_a_frame_and_an_orn():
    tribes = [orndroids.Tribe(count=5)]
    more = {"variables": {"load": 2}, "scents": {"musk": {}}, "captions": ["Hello"]}
    sim = Simulation(Scene(tribes=tribes, food={"count": 4}, **more))
    sim.watch(1)
    sim.step(30)
    assert (sim.tick, sim.time, sim.scene.numB, sim.scene.tick_rate) == (30, 0.5, 5, 60)
    assert not missing("forces neighbours senses state", dir(sim.inspect()))
    assert sim.trait("body", "length") == approx([1.2] * 5)

    frame = sim.frame()
    for name in ("position", "velocity", "heading", "acceleration"):
        assert (getattr(frame, name).shape, getattr(frame, name).dtype) == ((5, 3), np.float32)
    assert (frame.orientation.shape, frame.food.shape) == ((5, 4), (4, 3))
    assert (frame.id.tolist(), frame.tribe.tolist()) == ([0, 1, 2, 3, 4], [0] * 5)
    assert (frame.tick, frame.time, list(frame.captions)) == (30, 0.5, ["Hello"])
    assert frame.extra["load"].tolist() == [2] * 5
    assert frame.scents["musk"].ndim == 3
    assert frame.stage.look.theme == "default"
    assert not missing(CSV_COLUMNS, frame.to_dataframe().columns)

    orn = sim.orn(1)
    assert (orn.tribe, orn.state, orn.alive) == (0, frame.state_names[frame.state[1]], True)
    assert orn.sense("speed") == approx(np.linalg.norm(frame.velocity[1]))
    orn.position, orn.velocity, orn.heading = (1, 2, 3), (0, 0, 2), (0, 0, 1)
    assert [*orn.position, *orn.velocity, *orn.heading] == approx([1, 2, 3, 0, 0, 2, 0, 0, 1])


def test_the_attributes_of_a_group_and_its_neighbours():
    seen = {}

    class Survey(orndroids.Action):
        def act(self, group):
            seen["count"] = len(group)
            for name in ("position", "velocity", "heading", "roll", "tribe", "id"):
                seen[name] = getattr(group, name).shape
            seen["clock"] = group.time, group.tick, group.dt, group.event, group.globals["store"]
            head = group.visitor
            seen["visitor"] = *head.position, *head.velocity, head.radius
            for tribes in ("own", "mates", "others", ["doves"], "all"):
                near = group.neighbours(nearest=2, tribes=tribes)
            for name in ("owner", "id", "tribe", "distance", "offset", "velocity", "heading"):
                seen[f"near.{name}"] = getattr(near, name).shape
            ones = np.ones(10)
            seen["near"] = [*near.count, *near.sum(ones), *near.mean(ones)]
            group.position, group.heading = group.position, group.heading
            group.velocity, group.roll = 0, 10

    brain = {"start": "a", "states": {"a": {"on_update": [Survey()]}}}
    tribes = [{"name": "doves", "count": 5}]
    sim = Simulation(Scene(tribes=tribes, brain=brain, globals={"store": 7}))
    sim.visit((0, 50, 0), 2)
    sim.send("clap")
    sim.step()
    assert seen == {
        "count": 5,
        **dict.fromkeys(["position", "velocity", "heading"], (5, 3)),
        **dict.fromkeys(["roll", "tribe", "id"], (5,)),
        "clock": (0, 0, approx(1 / 60), "clap", 7),
        "visitor": (0, 50, 0, 0, 0, 0, 2),
        **dict.fromkeys(["near.owner", "near.id", "near.tribe", "near.distance"], (10,)),
        **dict.fromkeys(["near.offset", "near.velocity", "near.heading"], (10, 3)),
        "near": [2] * 10 + [1] * 5,
    }


def test_the_results_of_the_lab(recording, tmp_path):
    tracks = load_trajectory(recording)
    assert len(tracks) == len(tracks.times) == 31
    assert not missing(CSV_COLUMNS, tracks.to_dataframe().columns)
    assert not missing(MEASURES, orndroids.measure(tracks[-1]))
    assert not missing(MEASURES, orndroids.measure(tracks).columns)
    for table, columns in TABLES.items():
        assert not missing(columns, orndroids.measure(tracks, table, every=3).columns), table
    means = orndroids.measure(tracks, "means", every=3).measure.tolist()
    assert not missing(f"{MEASURES} turning_rate major middle minor axis_angle", means)
    quantities = orndroids.measure(tracks, "distributions", every=3).quantity.tolist()
    assert not missing("speed spacing turning_rate", quantities)
    assert not missing("top side", orndroids.measure(tracks[:2], "neighbours").view.tolist())

    compared = orndroids.compare(tracks, recording, interval=0.5)
    assert "polarization" in str(compared)
    assert compared.to_dataframe().difference["speed"] == 0
    assert compared.to_dict()["measures"]["speed"]["difference"] == 0
    assert "figure" in dir(compared)

    fitted = orndroids.fit(tracks, effort=0.01)
    fitted.save(tmp_path / "fitted.toml")
    assert load_scene(tmp_path / "fitted.toml").numB == fitted.scene.numB == 25
    assert not missing("parameters measures held_out forecast fits notes", fitted.report)
    assert "settled" in fitted.report["parameters"]["cohesion.weight"]


def test_a_notebooks_live_view():
    sim = Simulation("classic")
    view = orndroids.show(sim, window=False)
    try:
        view.command("toggle_pause")
        view.get_frame()
        tick = sim.tick
        view.command("step")
        view.get_frame()
        assert sim.tick == tick + 1
        assert view.get_frame() is None  # It is paused, so there is no new picture.
    finally:
        view.close()


# The command line

SCENE = "--numB --numTribes --seed --set --plugin"
TRACKS = "--columns --up --rate"
WINDOW = "--size --stereo --swap-eyes --fullscreen --paused --osc --kiosk"
FLAGS = {
    "view": f"{SCENE} {TRACKS} {WINDOW}",
    "replay": f"{SCENE} {TRACKS} {WINDOW}",
    "init": f"{SCENE} -o --output --force --full",
    "presets": "",
    "doctor": "",
    "check": f"{SCENE} --json",
    "graph": f"{SCENE} --format",
    "run": f"{SCENE} -o --output --steps --every --json",
    "render": f"{SCENE} {TRACKS} -o --output --steps --seconds --fps --size --stereo --swap-eyes"
    " --camera --projection --walls --tilt --aperture --transparent --inspect",
    "export": f"{SCENE} {TRACKS} -o --output --steps --seconds --fps --camera",
    "measure": f"{TRACKS} -o --output --json --plot --by-tribe --skip --every --min-count --table"
    " --max-delay",
    "compare": f"{SCENE} {TRACKS} --json --plot --names --settle --seconds --interval --skip"
    " --min-count",
    "sweep": f"{SCENE} -o --output --vary --seeds --steps --average --measure --plot --workers"
    " --mpi --force --by-tribe",
    "fit": f"{TRACKS} -o --output --scene --effort --plugin --force --json",
    "cube": f"{SCENE} {TRACKS} {WINDOW} --walls --describe --json --view --patience --headset"
    " --test-pattern --tracker --listen --connect --tracker-axes --tracker-body --tracker-offset"
    " --wand --wand-axis --wand-buttons --wand-stick",
}
STEREO = "anaglyph side-by-side top-bottom interlaced quad-buffer"
CAMERAS = "orbit follow chase eyes tour timeline"
FLAG_CHOICES = {
    "view": {"--stereo": STEREO},
    "replay": {"--stereo": STEREO},
    "graph": {"--format": "mermaid dot"},
    "render": {
        "--stereo": STEREO,
        "--camera": CAMERAS,
        "--projection": "equirect cubemap fisheye cube",
    },
    "export": {"--camera": CAMERAS},
    "cube": {
        "--stereo": f"{STEREO} off",
        "--view": "both unfolded outside windows",
        "--tracker": "opentrack dtrack vrpn",
    },
}
PRESETS = (
    "default ants aquarium bees classic couzin-parallel couzin-swarm couzin-torus crowd ecosystem"
    " film flat foragers geese herbivores informed-leaders obstacles pigeons predators roam"
    " sentries sheepdog starlings ten-tribes three-rules vicsek wanders"
)
ROOMS = {"cube": 6, "cave": 4, "desk": 3, "dome": 0}  # With their numbers of flat walls.
EXTRAS = "all video plot pandas mpi notebook models usd headset"
# For each command and flag, the endings of its files with some bytes from the start of each.
OUTPUTS = {
    "render classic --steps 0 --size 64x64 -o": {".png": b"PNG"},
    "render classic --seconds 0.1 --size 64x64 -o": {
        ".gif": b"GIF",
        ".webp": b"WEBP",
        ".mp4": b"ftyp",
        ".webm": b"webm",
    },
    "export classic --seconds 0 -o": {
        ".html": b"html",
        ".glb": b"glTF",
        ".usdc": b"PXR-USDC",
        ".usd": b"PXR-USDC",
        ".usda": b"#usda",
    },
    "measure RECORDING --every 10 --plot": {".png": b"PNG", ".svg": b"<?xml", ".pdf": b"%PDF"},
}


@pytest.mark.parametrize("name", FLAGS)
def test_commands_with_their_flags_and_choices(name, command):
    shown = command(name, "--help", env={"COLUMNS": "1000"}).stdout
    assert f"orndroids {name}" in shown
    # A flag counts where it heads a row, and not where another's sentence mentions it.
    rows = re.findall(r"(?m)^\W*? (--[\w-]+)(?: (-\w)\b)?(.*)", shown)
    assert not missing(FLAGS[name], [flag for row in rows for flag in row[:2]])
    meanings = {flag: meaning for flag, _, meaning in rows}
    for flag, choices in FLAG_CHOICES.get(name, {}).items():
        assert not missing(choices, re.findall(r"[\w-]+", meanings[flag].partition("choices")[2]))


def test_presets_rooms_and_the_show(command):
    listed = [line.split()[0] for line in command("presets").stdout.splitlines() if line]
    assert not missing(PRESETS, listed)
    assert all(load_scene(name).numB > 0 for name in PRESETS.split())
    for room, count in ROOMS.items():
        described = json.loads(command("cube", "--walls", room, "--describe", "--json").stdout)
        assert len(described["walls"]) == count
    assert tomllib.loads(command("check", "showcase").stdout)["scenes"]


def test_extras():
    project = tomllib.loads((FORMATS.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    assert not missing(EXTRAS, project["optional-dependencies"])


@pytest.mark.parametrize("line", OUTPUTS)
def test_the_endings_of_outputs(line, command, recording, tmp_path):
    words = [recording if word == "RECORDING" else word for word in line.split()]
    for ending, signature in OUTPUTS[line].items():
        command(*words, f"made{ending}")
        assert signature in (tmp_path / f"made{ending}").read_bytes()[:64]


def test_the_keys_of_json_and_of_tables(command, recording, tmp_path):
    flown = json.loads(command("run", "classic", "--steps", 2, "--json").stdout)
    about = "scene version seed numB numTribes steps tick time tribes states globals"
    assert not missing(f"{about} {MEASURES}", flown)
    assert not missing(f"name states {MEASURES}", flown["tribes"][0])

    measured = json.loads(command("measure", recording, "--every", 5, "--json").stdout)
    assert not missing(f"frames individuals duration uncertainty {MEASURES}", measured)
    assert not missing(MARGINS, measured["uncertainty"]["speed"])
    for table, columns in TABLES.items():
        command("measure", recording, "--every", 5, "--table", table, "-o", f"{table}.csv")
        header = (tmp_path / f"{table}.csv").read_text("utf-8").splitlines()[0]
        assert not missing(columns, header.split(",")), table

    both = recording, recording
    compared = json.loads(command("compare", *both, "--interval", 0.5, "--json").stdout)
    assert not missing("a b measures overlap notes", compared)
    assert not missing(f"uncertainty {MEASURES}", compared["a"])
    assert not missing("difference margin differs", compared["measures"]["speed"])


def test_the_columns_of_a_sweep(command, tmp_path):
    keys = "--vary", "dodge.weight=0:1:2", "--vary", "cohesion.weight+alignment.weight=1,2"
    flags = "--seeds", 1, "--steps", 2, "--workers", 1, "--by-tribe"
    command("sweep", "classic", *keys, *flags, "-o", "s.csv")
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text("utf-8").splitlines()))
    assert len(rows) == 4 and (tmp_path / "s.png").exists()
    about = "dodge.weight seed error steps average command run version format"
    assert not missing(f"{about} {MEASURES}", rows[0])
    assert "tribe 1.speed" in rows[0]


def test_the_names_inside_recordings_and_exports(command, recording, tmp_path):
    with gsd.fl.open(recording, "r") as file:
        chunks = file.find_matching_chunk_names("")
    promised = {
        "particles/": "position velocity orientation typeid types",
        "log/": "time",
        "log/particles/": "id state heading acceleration extra/load",
        "log/orndroids/": "format version seed scene stage states",
        "orndroids/": "contents scents/musk",
    }
    for folder, names in promised.items():
        assert not missing(names, [chunk.removeprefix(folder) for chunk in chunks])
    command("run", "crowd", "--numB", 25, "--steps", 90, "--every", 90, "-o", "wraps.gsd")
    with gsd.fl.open(tmp_path / "wraps.gsd", "r") as file:
        assert file.find_matching_chunk_names("particles/image")

    def written(*words):
        command(*words)
        return (tmp_path / words[-1]).read_bytes().decode(errors="replace")

    scene = "classic", "--set", "motion.max_speed={uniform=[4,8]}", "--steps", 1, "-o"
    header = written("run", *scene, "a.csv").splitlines()[0].split(",")
    assert header[:15] == [*CSV_COLUMNS.split(), "orndroids"] and "motion.max_speed" in header
    words = re.findall(r"\w+", written("run", *scene, "a.xyz").splitlines()[1])
    assert not missing("species pos velo id tribe heading state Time Orndroids", words)
    nodes = re.findall(r'"name": ?"(.*?)"', written("export", *scene, "a.glb"))
    assert {"Orn 24", "Camera"} <= set(nodes)
    prims = re.findall(r'def (\w+) "(\w+)"', text := written("export", *scene, "a.usda"))
    assert {("Xform", "Flight"), ("PointInstancer", "Orns"), ("Camera", "Camera")} <= set(prims)
    assert not missing("ids velocities", re.findall(r"\w+", text))


# Scenes. Their keys are in formats/scene-v2-every-key.toml.

RULES = "cohesion separation alignment dodge territory cruise wander roving boundary"
SHAPES = "arrow bird fish walker insect"
SCENE_CHOICES = {
    "world.edges": "soft wrap open",
    "world.plane": "none xz xy",
    "world.start": "clump uniform aligned sheet",
    "motion.mover": "force constant walk",
    "motion.noise_shape": "gaussian uniform",
    "cohesion.neighbourhood": "tribe radius nearest",
    "separation.neighbourhood": "tribe radius nearest",
    "alignment.neighbourhood": "tribe radius nearest",
    "look.theme": "default dusk marsh deep-sea meadow light",
    "look.shape": SHAPES,
    "look.colour_by": "tribe state speed heading load hunger motion.max_speed body.length",
    "brain": "roam",
    "tribes.0.shape": SHAPES,
    "tribes.0.relations.hawks": "avoid chase flee ignore join",
    "obstacles.0.shape": "sphere box cylinder ground",
    "places.barn.shape": "sphere box cylinder",
    "timeline.0.ease": "smooth linear in out",
    "timeline.0.camera.look_at": "flock hawks",
    "steering.0.target": "food threat prey mate sound light home cursor lure cursor_threat visitor"
    " barn hawks",
    "steering.1.formation": "loose v line abreast",
    "steering.2.on": "ground obstacles anything barn",
    "steering.3.plane": "automatic none xy xz",
    "steering.4": RULES,
}
CHOOSING = {
    "numB": 10,
    "variables": {"load": 1},
    "globals": {"store": 1},
    "scents": {"musk": {}},
    "places": {"barn": {}},
    "obstacles": [{}],
    "tribes": [{"name": "doves"}, {"name": "hawks"}],
    "timeline": [{"at": 1, "camera": {"position": [0, 0, 9]}}],
    "steering": ["seek", {"kind": "follow", "leader": "hawks"}, "land", "timed_wander", "wind"],
}
SENSORS = (
    "hunger health hurt ate age time_in_state time speed height x y z altitude grounded"
    " neighbour_count dt chance light sound home_distance sees_food food_distance sees_threat"
    " threat_distance sees_prey prey_distance sees_mate mate_distance sees_lure lure_distance"
    " sees_cursor cursor_distance sees_visitor visitor_distance"
    " load store musk in_barn barn_distance is_hawks sees_hawks hawks_distance is_resting"
)
EXPRESSIONS = {
    "(1 + 2) * 3 - 8 / 4": 7,
    "abs(-2) + sqrt(9) + exp(0) + sin(0) + cos(0)": 7,
    "min(1, 2) + max(1, 2)": 3,
    "count(true) + total(2) + mean(3)": 33,
    "count(1 < 2 and 2 <= 2 and 2 == 2 and 1 != 2 and not (1 > 2 or 1 >= 2 or false))": 10,
}


@pytest.mark.parametrize("key", SCENE_CHOICES)
def test_the_choices_of_scene_keys(key):
    scene, choices = Scene(**CHOOSING), SCENE_CHOICES[key].split()
    chosen = {scene.changed({key: choice}).model_dump_json() for choice in choices}
    assert len(chosen) == len(choices)


def test_the_names_that_scenes_bring_with_them(command, tmp_path):
    assert not missing("idle moving rotating", Simulation(Scene(brain="roam")).frame().state_names)
    (tmp_path / "body.obj").write_text(TETRAHEDRON)
    look = {"model": tmp_path / "body.obj", "model_forward": "-x"}
    sim = Simulation(Scene(numB=5, look=look, world={"plane": "xz"}, motion={"mover": "walk"}))
    sim.step()
    assert not missing("lengths_travelled wing_fold", sim.frame().extra)

    (tmp_path / "mine.py").write_text(
        "import orndroids\n"
        "class Wind(orndroids.Behaviour):\n"
        "    chill: float = 3\n"
        "    def force(self, group): return group.velocity * 0\n"
    )
    flags = "--plugin", "mine.py", "--set", "steering=['my_wind']", "--json"
    assert json.loads(command("check", "classic", *flags).stdout)["steering"][0]["chill"] == 3


def test_a_world_may_be_sized_by_its_neighbours():
    """This key cannot be in a scene that gives `world.size`."""
    sizes = [Simulation(Scene(world={"neighbours": n})).frame().stage.size for n in (2, 16)]
    assert sizes[0] == approx(2 * sizes[1])


def test_sensors_and_expressions():
    brain = {"start": "resting", "states": {"resting": {}}}
    captions = [f"{{{expression}}}" for expression in EXPRESSIONS]
    sim = Simulation(Scene(**CHOOSING | {"steering": [], "brain": brain, "captions": captions}))
    sim.step(2)
    readings = {name: sim.orn(0).sense(name) for name in SENSORS.split()}
    assert not np.isnan([*readings.values()]).any()
    assert [readings[axis] for axis in "xyz"] == approx(sim.orn(0).position)
    assert [float(caption) for caption in sim.frame().captions] == [*EXPRESSIONS.values()]


# Tables of tracks. Each header is for the rows of `two_animals`.

HEADERS = [
    *(f"{name},time,x,y" for name in ("id", "name", "label", "track", "individual", "animal")),
    *(f"{name},time,x,y" for name in ("object", "particle", "person", "bird", "fish_id")),
    *(f"id,{name},x,y" for name in ("t", "seconds", "timestamp", "frame", "tick", "step")),
    "id,time,pos_x,pos_y",
    "id,time,position_x,position_y",
    "id,time,centroid_x,centroid_y",
    "id,time,XSplined,YSplined",
]
TIME_UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "days": 86400}


def two_animals(folder, header, more="", step=1):
    """They are 4 apart, and go 3 along x in each step of time."""
    rows = [f"{i},{t * step},{5 + 3 * t},{5 + 4 * i}{more}" for t in range(9) for i in (1, 2)]
    path = folder / "tracks.csv"
    path.write_text("\n".join([header, *rows]))
    return path


@pytest.mark.parametrize("header", HEADERS)
def test_the_names_of_columns(header, tmp_path):
    rate = 1 if header.split(",")[1] in ("frame", "tick", "step") else None
    found = orndroids.measure(load_trajectory(two_animals(tmp_path, header), rate=rate)[4])
    assert (found["count"], found["speed"], found["extent"]) == approx((2, 3, 4))


@pytest.mark.parametrize(
    "header",
    [
        "x1,y1,x2,y2",
        "X_Arena0_Ind0,Y_Arena0_Ind0,X_Arena0_Ind1,Y_Arena0_Ind1",
        "Ada_x,Ada_y,Bo_x,Bo_y",
        "x,y,x,y",
    ],
)
def test_the_names_of_columns_for_each_individual(header, tmp_path):
    rows = [f"{5 + 3 * t},9,{5 + 3 * t},13" for t in range(9)]
    text = "\n".join(["# framerate: 2", header, *rows])
    (tmp_path / "wide.csv.gz").write_bytes(gzip.compress(text.encode()))
    found = orndroids.measure(load_trajectory(tmp_path / "wide.csv.gz")[4])
    assert (found["count"], found["speed"], found["extent"]) == approx((2, 6, 4))


def test_an_array_of_tracks(tmp_path):
    np.save(tmp_path / "a.npy", [[[3.0 * t, 9], [3.0 * t, 13]] for t in range(9)])
    found = orndroids.measure(load_trajectory(tmp_path / "a.npy", rate=2)[4])
    assert (found["count"], found["speed"], found["extent"]) == approx((2, 6, 4))


@pytest.mark.parametrize("unit", TIME_UNITS)
def test_the_units_of_time(unit, tmp_path):
    path = two_animals(tmp_path, f"id,time_{unit},x,y", step=60 / TIME_UNITS[unit])
    assert load_trajectory(path).times[1] == approx(60)


def test_the_roles_of_columns(tmp_path):
    roles = "id time x y z vx vy vz hx hy hz tribe state"
    path = two_animals(tmp_path, ",".join(letters := "abcdefgijklmn"), ",1,3,0,0,0,1,0,rook,calm")
    for columns in (dict(zip(roles.split(), letters, strict=True)), None):
        frame = load_trajectory(path, columns)[4]
        assert [*frame.velocity[0], *frame.heading[0]] == approx([3, 0, 0, 0, 1, 0])
        assert (frame.stage.tribes[0].name, frame.state_names) == ("rook", ("calm",))
        path.write_text(path.read_text().replace(",".join(letters), roles.replace(" ", ",")))
    for up in ("x", "y", "z", "-x", "-y", "-z"):
        assert load_trajectory(path, up=up)[4].velocity[0, 1] == {"x": 3, "-x": -3}.get(up, 0)


@pytest.mark.parametrize(
    "names",
    [
        "vel_x,vel_y,heading_x,heading_y,species,behaviour",
        "VXSplined,VYSplined,hx,hy,group,state",
        "vx,vy,hx,hy,flock,state",
    ],
)
def test_the_other_names_of_optional_columns(names, tmp_path):
    path = two_animals(tmp_path, f"id,time,x,y,{names}", ",3.03,0,0,1,rook,calm")
    frame = load_trajectory(path)[4]
    assert [*frame.velocity[0], *frame.heading[0]] == approx([3.03, 0, 0, 0, 1, 0])
    assert (frame.stage.tribes[0].name, frame.state_names) == ("rook", ("calm",))


@pytest.mark.parametrize(
    "names",
    [
        "lon,lat,alt",
        "longitude,latitude,altitude",
        "location-long,location-lat,height-above-msl",
        "lon,lat,height-above-ellipsoid",
        "lon,lat,height",
        "lon,lat,elevation",
    ],
)
def test_the_names_of_places_on_the_earth(names, tmp_path):
    rows = [f"1,2024-05-31,12:00:0{t},10,{t / 10_000},{2 * t},true" for t in range(9)]
    (tmp_path / "gps.csv").write_text("\n".join([f"id,date,time,{names},visible", *rows]))
    velocity = load_trajectory(tmp_path / "gps.csv")[4].velocity[0]
    assert velocity == approx([0, 2, -11.12], abs=0.02)


def test_the_roles_for_body_parts(tmp_path):
    header = "scorer" + ",net" * 6, "bodyparts" + ",snout" * 3 + ",tail" * 3
    rows = [f"{t},{5 + 3 * t},5,1,{5 + t},5,0.8" for t in range(9)]
    path = tmp_path / "pose.csv"
    path.write_text("\n".join([*header, "coords" + ",x,y,likelihood" * 2, *rows]))
    for columns, speed in (("part=all", 2), ("part=tail", 1), ("likelihood=0.9", 3)):
        assert load_trajectory(path, columns, rate=1)[4].velocity[0, 0] == approx(speed)
    paces = {"snout": 3, "tail": 1}
    rows = [f"1,{t},{part},{5 + pace * t},5" for t in range(9) for part, pace in paces.items()]
    path.write_text("\n".join(["id,time,keypoint,x,y", *rows]))
    assert load_trajectory(path, "part=snout")[4].velocity[0, 0] == approx(3)


# Formats. The folder holds a file of each version of each, as the release of that time wrote it.

SCENES = ["scene-v1.toml", "scene-v2.toml", "scene-v2-every-key.toml", "scene-v3.toml"]
# Each snapshot's tick, seed, counts in tribes, and first Orn's place then and 20 ticks later.
SNAPSHOTS = {
    "snapshot-v1.npz": (90, 4, [11, 3], [-1.8007, 0, 11.9116], [-2.5764, 0, 11.3052]),
    "snapshot-v1-brains.npz": (60, 0, [6] * 3, [3.704, 3.282, -1.259], [4.6058, 4.1118, -2.1215]),
    "snapshot-v2.npz": (60, 0, [6] * 3, [3.704, 3.282, -1.259], [4.3555, 3.5612, -1.0505]),
}
# Whether each is flat. All hold the same flight otherwise.
TRAJECTORIES = {
    "trajectory-1.gsd": False,
    "trajectory-1.csv": False,
    "trajectory-1.xyz": False,
    "trajectory-1-flat.gsd": True,
    "trajectory-2.gsd": True,
    "trajectory-2.csv": True,
    "trajectory-2.xyz": True,
    "trajectory-3.gsd": True,
    "trajectory-3.csv": True,
    "trajectory-3.xyz": True,
}
# The release that wrote each table, and the flags that it was given.
SWEEPS = {
    "sweep-1.csv": ("1.0.0", "--vary alignment.weight=0,1,2 --steps 120"),
    "sweep-2.csv": (
        "1.1.0",
        "--vary numB=6,9 --vary numTribes=1,2 --vary world.edges=wrap,soft --steps 4"
        " --by-tribe --plugin mine.py --measure top --measure minor",
    ),
}
# These have tests of their own, or are read along with another.
OTHERS = ["walls-v1.toml", "walls-v2.toml", "walls-v2.data", "show-v1.toml"]
OTHERS += ["snapshot-v1-brains-later.npy"]


def test_every_file_of_a_format_is_opened_here():
    listed = [*SCENES, *SNAPSHOTS, *TRAJECTORIES, *SWEEPS, *OTHERS]
    stored = [path for path in FORMATS.iterdir() if path.is_file() and path.suffix != ".py"]
    assert sorted(path.name for path in stored) == sorted(listed)


# How `check` writes what these files abbreviate.
IN_FULL = {"teal": "#008080", "flock": {"kind": "flock"}}


def assert_holds(found, given, key=""):
    """All that a file gives is in force, whatever else is."""
    if isinstance(given, str) and found != given:
        given = IN_FULL.get(given, given)
    if isinstance(given, dict):
        for name, value in given.items():
            assert name in found, f"{key}.{name}"
            assert_holds(found[name], value, f"{key}.{name}")
    elif isinstance(given, list):
        assert len(found) == len(given), key
        for place, value in enumerate(given):
            assert_holds(found[place], value, f"{key}.{place}")
    elif key.endswith((".model", ".file", ".texture")):
        assert Path(found).name == given
    else:
        assert found == given, key


@pytest.mark.parametrize("name", SCENES)
def test_scenes_open_with_every_value(name, command, tmp_path):
    shutil.copy(FORMATS / name, tmp_path)
    (tmp_path / "body.obj").write_text(TETRAHEDRON)
    Image.linear_gradient("L").resize((8, 8)).save(tmp_path / "hills.png")
    given = tomllib.loads((FORMATS / name).read_text("utf-8"))
    del given["version"]
    if name == "scene-v2.toml":
        given["obstacles"][0]["rotation"] = [0, 30, 0]
        given["captions"] = [{"text": given["captions"][0]}]
    assert_holds(json.loads(command("check", name, "--json").stdout), given)


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_snapshots_open_and_fly_on(name):
    class Stubborn(orndroids.Behaviour):
        """Two of them were saved with this."""

        def force(self, group):
            group.remember("way", group.recall("way", 3) + 0.1)
            return group.recall("way", 3)

    tick, seed, counts, place, later_place = SNAPSHOTS[name]
    sim = Simulation.load(FORMATS / name)
    frame = sim.frame()
    assert (frame.tick, sim.scene.seed, np.bincount(frame.tribe).tolist()) == (tick, seed, counts)
    assert frame.position[0] == approx(place, abs=1e-3)
    assert np.array_equal(frame.position, np.load(FORMATS / name)["column0"])
    sim.step(20)
    assert sim.frame().position[0] == approx(later_place, abs=1e-3)
    if name == "snapshot-v1-brains.npz":
        later = np.load(FORMATS / "snapshot-v1-brains-later.npy")
        assert sim.frame().position == approx(later, abs=1e-3)


@pytest.mark.parametrize("name", TRAJECTORIES)
def test_trajectories_open(name):
    tracks, kept = load_trajectory(FORMATS / name), np.array([1, not TRAJECTORIES[name], 1])
    assert list(tracks.times) == approx([0, 7 / 60, 14 / 60, 21 / 60])
    assert [len(frame.id) for frame in tracks] == [6, 7, 8, 9]
    assert tracks[0].position[0] == approx(kept * [0.236432493, 9.00927353, -7.11680794])
    last = tracks[-1]
    assert last.position[-1] == approx(kept * [-1.9672755, -4.095315, 6.9399676])
    assert last.velocity[-1] == approx(kept * [-1.1731586, 0.63775116, 1.317326])
    assert (last.tick, last.id.tolist()) == (21, list(range(3, 12)))
    assert [last.state_names[state] for state in last.state[:2]] == ["-flee", "flock"]
    names = [last.stage.tribes[tribe].name for tribe in last.tribe[:5]]
    assert names == ["'quoted", "two\nlines", "=1+1", 'a,"b"', "mésange 鳥 100%"]
    if tracks.metadata.format >= 3:
        assert last.measures == approx({"sick": 0.75, "none": np.nan}, nan_ok=True)
        assert (last.globals, last.stage.look.glow) == ({"score": 30}, 0.5)
        assert last.stage.tribes[0].states[1] == ("-flee", "#dc143c")


@pytest.mark.parametrize("name", SWEEPS)
def test_sweeps_are_recognised_and_kept_and_their_commands_still_fly(name, command, tmp_path):
    shutil.copy(FORMATS / name, tmp_path)
    (tmp_path / "mine.py").write_text("def top(frame):\n    return frame.position[:, 1].max()\n")
    release, flags = SWEEPS[name]
    refusal = command("sweep", "classic", *flags.split(), "--seeds", 1, "-o", name, status=2).stderr
    assert release in refusal and "--force" in refusal
    assert (tmp_path / name).read_bytes() == (FORMATS / name).read_bytes()

    row = list(csv.DictReader((FORMATS / name).read_text("utf-8").splitlines()))[-1]
    scene = row["command"].split()[2:]
    steps, average = int(row["steps"]), int(row["average"])
    command("run", *scene, "--steps", steps, "-o", "again.gsd")
    frames = list(load_trajectory(tmp_path / "again.gsd"))[-average:]
    speed = np.mean([np.linalg.norm(frame.velocity, axis=1) for frame in frames])
    assert speed == approx(float(row["speed"]), rel=0.01)


@pytest.mark.parametrize("name", ["walls-v1.toml", "walls-v2.toml"])
def test_walls_open(name, command):
    given = tomllib.loads((FORMATS / name).read_text("utf-8"))
    found = json.loads(command("cube", "--walls", FORMATS / name, "--describe", "--json").stdout)
    assert len(found["walls"]) == len(given["walls"])
    for wall, written in zip(found["walls"], given["walls"], strict=True):
        assert wall["name"] == written["name"]
        for corner in ("lower_left", "lower_right", "upper_left"):
            assert wall[corner] == approx(np.divide(written[corner], 100))
    text = command("cube", "--walls", FORMATS / name, "--describe").stdout
    if name == "walls-v1.toml":
        assert found["eye_separation"] == approx(0.062)
        assert "(0.000, 1.600, 0.500)" in text
    else:
        dome = {"centre": [0, 1, 0], "radius": 2.5, "tilt": 90, "aperture": 200}
        assert_holds(found["domes"], [dome | {"name": "ceiling", "crop": {"top": 0.25}}])
        assert "soft edges; gamma 2.4" in text and "warp mesh; gamma 2" in text


@pytest.mark.parametrize(
    ("units", "metres"), {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}.items()
)
def test_the_keys_of_walls_that_those_files_lack(units, metres, command, tmp_path):
    Image.new("L", (4, 4), 128).save(tmp_path / "mask.png")
    sides = "{ left = 0.1, bottom = 0.1, right = 0.1, top = 0.1 }"
    (tmp_path / "room.toml").write_text(f"""
        units = "{units}"
        [[walls]]
        lower_left = [-50, -50, -100]
        lower_right = [50, -50, -100]
        upper_left = [-50, 50, -100]
        eye = "right"
        mask = "mask.png"
        soft_edges = {sides}
        [[domes]]
        radius = 200
        crop = {sides}
        eye = "both"
        window = "400x400+0+0"
        viewport = [0, 0, 1, 1]
        [[domes]]
        radius = 200
        monitor = 0
    """)
    found = json.loads(command("cube", "--walls", "room.toml", "--describe", "--json").stdout)
    assert found["domes"][0]["radius"] == approx(200 * metres)
    assert "mask" in command("cube", "--walls", "room.toml", "--describe").stdout


def test_a_show_opens(command, tmp_path):
    show = tomllib.loads(command("check", FORMATS / "show-v1.toml").stdout)
    first, second, third = show["scenes"]
    assert (show["duration"], show["fade"]) == (20, 0.5)
    assert (first["scene"], first["camera"]) == ("classic", "tour")
    assert first["set"] == {"numB": 12, "look.theme": "dusk"}
    assert (second["duration"], second["start"]) == (7.5, 0.5)
    names = [Path(entry["scene"]).name for entry in (second, third)]
    assert names == ["scene-v2.toml", "trajectory-2.gsd"]

    entries = [f'{{ scene = "classic", camera = "{camera}" }}' for camera in CAMERAS.split()]
    (tmp_path / "show.toml").write_text(f"scenes = [{', '.join(entries)}]")
    show = tomllib.loads(command("check", "show.toml").stdout)
    assert [entry["camera"] for entry in show["scenes"]] == CAMERAS.split()
