"""OSC, sent to a Player on loopback."""

import builtins
import math
import os
import random
import re
import socket
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from orndroids import Behaviour, InputError, OrndroidsError, Scene, Simulation
from orndroids.base.paths import File
from orndroids.cli import run
from orndroids.cli.options import NO_TRACK_FLAGS
from orndroids.rooms import osc
from orndroids.rooms.osc import OscInput
from orndroids.scene.opening import Opener
from orndroids.scene.show import Show
from orndroids.viewer.player import edits as remote_guard
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.show import ShowSource
from tests.rooms.datagrams import bundle, message
from tests.viewer.player.conftest import unhurried  # noqa: F401
from tests.viewer.player.players import fly, player_of

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"


class TouchyByOsc(Behaviour):
    broken: bool = False
    seconds: float = 0.0
    table: File | None = None
    log: Path | None = None

    def force(self, group):
        if self.broken:
            raise RuntimeError("it snapped")
        clock[0] += self.seconds
        return np.zeros((len(group), 3))


clock = [0.0]


class Tablet:
    def __init__(self, player):
        self.player, self.input = player, OscInput("0")
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        player.inputs.append(self.input)

    def raw(self, *datagrams):
        for datagram in datagrams:
            self.socket.sendto(datagram, self.input.address)
        self.player.advance(1 / 60)
        return self.player.state

    def __call__(self, address, *arguments):
        return self.raw(message(address, *arguments))

    def close(self):
        self.socket.close()
        self.input.close()


@pytest.fixture
def connect(monkeypatch, request):
    monkeypatch.setattr(osc, "REST", 0)
    monkeypatch.setattr(osc, "BUDGET", 1e9)

    def tablet(player=None, **keys):
        request.addfinalizer((made := Tablet(player or player_of(**keys))).close)
        return made

    return tablet


def value_of(scene, key):
    for step in key.split("."):
        scene = scene[int(step)] if step.isdigit() else getattr(scene, step)
    return scene


@pytest.mark.parametrize(
    ("key", "sent", "wanted"),
    [
        ("cohesion.weight", [0.1], 0.1),
        ("cohesion.weight", [2], 2.0),
        ("cohesion.weight", ["2.5"], 2.5),
        ("cohesion.weight", [True], 1.0),
        ("numB", [40.6], 41),
        ("cohesion.enabled", [0.0], False),
        ("look.ground", [0.2], False),
        ("look.ground", [False], False),
        ("look.theme", ["deep sea"], "deep-sea"),
        ("look.pan", [0.1, 2, -0.3], (0.1, 2, -0.3)),
        ("look.pan", [[1, 2, 3]], (1, 2, 3)),
        ("look.elevation", [None], None),
        ("tribes.0.count", [3.2], 3),
        ("tribes.0.colour", [1.0, 0.0, 0.2], "#ff0033"),
        ("tribes.0.name", ["7"], "7"),
    ],
)
def test_values_as_controllers_send_them(connect, key, sent, wanted):
    tablet = connect(tribes=[{}])
    assert value_of(tablet("set", key, *sent).scene, key) == wanted
    assert tablet.input.dropped == 0


def test_keys_in_the_address_colours_and_symbols(connect):
    tablet = connect(tribes=[{}])
    assert tablet("set/cohesion/weight", 0.5).scene.cohesion.weight == 0.5
    assert tablet("set/look.fog", 0.25).scene.look.fog == 0.25
    colour = b"/orndroids/set\0\0,Sr\0tribes.0.colour\0\xff\x80\x00\xff"
    assert tablet.raw(colour).scene.tribes[0].colour == "#ff8000"


def test_a_bundle_sets_keys_that_need_each_other_and_one_bad_value_spoils_nothing(connect):
    tablet = connect()
    together = bundle(message("set", "numTribes", 30), bundle(message("set", "numB", 60)))
    assert len(tablet.raw(together).frame.stage.tribes) == 30
    values = ("look.fog", 0.5), ("cohesion.weight", math.nan), ("numB", 70.2), ("look.fog", 0.75)
    scene = tablet.raw(bundle(*(message("set", *each) for each in values))).scene
    assert (scene.look.fog, scene.numB, tablet.input.dropped) == (0.75, 70, 1)


def test_buttons_act_when_pressed_and_not_when_let_go(connect):
    tablet, heard = connect(), []
    commands = {name: lambda *a, n=name: heard.append((n, *a)) for name in tablet.player.commands}
    impulse = b"/orndroids/scatter\0\0,I\0\0"
    for each in (
        *(message("scatter", *sent) for sent in ([1.0], [0.0], [], [False])),
        *(message("send", "clap", *sent) for sent in ([], [1], [0])),
        *(message("send/go", 1.0), message("send/go", 0.0), impulse),
    ):
        tablet.socket.sendto(each, tablet.input.address)
        tablet.input.poll(tablet.player.state, commands)
    clap, go, scatter = ("send_event", "clap"), ("send_event", "go"), ("scatter",)
    assert heard == [scatter, scatter, clap, clap, go, scatter]
    assert tablet.input.dropped == 0


@pytest.mark.parametrize(
    ("button", "call"),
    [
        (("scatter",), ("scatter",)),
        (("next",), ("next_scene",)),
        (("pause",), ("toggle_pause",)),
        (("home",), ("home",)),
        (("scene/3",), ("go_to_scene", 3)),
        (("scene", 3.0), ("go_to_scene", 3)),
        (("send", "clap"), ("send_event", "clap")),
    ],
)
def test_no_buttons_release_does_anything(connect, button, call):
    tablet, heard = connect(), []
    commands = {call[0]: lambda *arguments: heard.append((call[0], *arguments))}
    releases = [message(*button, value) for value in (0, 0.0, False)] + [message(button[0], 0)]
    for each in message(*button), message(*button, 1.0), *releases:
        tablet.socket.sendto(each, tablet.input.address)
        tablet.input.poll(tablet.player.state, commands)
    assert (heard, tablet.input.dropped) == ([call, call], 0)


def test_staff_steer_a_show(connect, caplog):
    scenes = [{"scene": "classic", "set": {"numB": count}} for count in (5, 6, 7)]
    tablet = connect(Player(ShowSource(Show(scenes=scenes, fade=0.1), "show", Opener())))

    def count_after(*sent):
        tablet(*sent)
        return len(fly(tablet.player, 0.25).state.frame.id)

    assert [count_after("scene", number) for number in (3, 0, 2.0, 4, 1.5, -1)] == [
        7,
        7,
        6,
        6,
        6,
        6,
    ]
    assert tablet.input.dropped == 3 and "show has scenes 1 to 3, and no 4" in caplog.text
    assert [count_after("next") for _ in range(2)] == [7, 5]
    assert tablet("pause", 1).paused and tablet("pause", 0).paused
    assert count_after("scene/3", 1) == 7
    assert tablet.raw(message("pause"), message("pause")).paused
    assert not tablet("pause").paused
    assert tablet("home").homes == 1


def test_a_pad_that_never_lets_go_does_not_hold_the_next_scene(connect):
    sensing = {"numB": 5, "captions": ["{count(cursor_distance < 500)}"]}
    show = Show(scenes=[{"scene": "classic", "set": sensing}] * 2, fade=0)
    tablet = connect(Player(ShowSource(show, "show", Opener())))

    def lured_after(*sent):
        tablet(*sent)
        return int(*fly(tablet.player, 0.25).state.frame.captions)

    assert lured_after("lure", 1.0, 0.5) == 5
    assert lured_after("next") == 0
    assert lured_after("lure", 0.0, 0.5) == 5


@pytest.mark.parametrize(("plane", "wanted"), [("xz", (10, 0, -20)), ("none", (10, 20, 0))])
def test_a_pad_moves_the_lure_across_the_world(connect, plane, wanted):
    sim = Simulation(Scene(numB=5, world={"size": 40, "plane": plane}))
    tablet = connect(Player(LiveSource(sim)))

    def lure_after(*sent):
        tablet(*sent)
        return sim.snapshot().state.cursor

    assert lure_after("lure", 0.75, 1.0) == lure_after("lure/z", 1) == wanted
    assert lure_after("lure", 0.0, 0.0)[0] == -20  # a corner, and not a release
    assert lure_after("lure/z", 0) is None
    assert tablet.input.dropped == 0


def test_an_event_reaches_the_brains(connect):
    states = {"a": {"transitions": [{"to": "b", "on": "clap"}]}, "b": {}}
    frame = connect(brain={"start": "a", "states": states})("send", "clap").frame
    assert {frame.state_names[state] for state in frame.state} == {"b"}


def test_the_lure_draws_the_flock_and_the_threat_drives_it_off_until_let_go(connect):
    def distance(*sent):
        tablet = connect()
        tablet.raw(*sent)
        position = fly(tablet.player, 1.5).state.frame.position
        return np.linalg.norm(position - (3, 0, 0), axis=1).mean()

    lure, threat, free = message("lure", 3, 0.0, 0), message("threat", 3, 0, 0), distance()
    assert distance(lure) < free < distance(threat)
    assert distance(lure, message("lure")) == distance(threat, message("threat", 0)) == free


@pytest.mark.parametrize(
    "sent",
    [
        ("set", "numB", 5_000_000),
        ("set", "numB", math.inf),
        ("set", "numB", -1),
        ("set", "food.count", 1_000_000),
        ("set", "timeline", "[{ at = 1, set = { numB = 4000000 } }]"),
        ("set", "look.fog", 1.3),
        ("set", "cohesion.wieght", 1),
        ("set", "numB"),
        ("set", 1, 2),
        ("set", "steering", '["os.system"]'),
        ("set", "plugin", "evil.py"),
        ("lure", math.nan, 0, 0),
        ("lure", 1e30, 0, 0),
        ("lure", "a", "b", "c"),
        ("threat", 1, 2),
        ("send", "x" * 500),
        ("save",),
        ("next",),
        ("scene", math.inf),
        ("pause", "now"),
        ("open", "default"),
    ],
    ids=lambda sent: str(sent)[:40],
)
def test_a_bad_message_is_counted_and_changes_nothing(connect, sent, caplog):
    tablet = connect()
    before, state = tablet.player.state, tablet(*sent)
    assert state.scene is before.scene and state.frame.tick == 1
    assert state.status == (f"OSC on port {tablet.input.address[1]}, 1 dropped",)
    assert len(caplog.messages) == 1 and not any(Path().iterdir())


def test_a_radius_is_refused_only_where_it_would_freeze_the_flock(connect):
    assert connect()("set", "separation.radius", 1e5).scene.separation.radius == 1e5
    tablet = connect(numB=12_000)
    tablet.player.send("toggle_pause")
    assert tablet("set", "separation.radius", 1e5).scene.separation.radius < 10
    assert tablet("set", "numB", 20).scene.numB == 20


@pytest.mark.parametrize("change", [("broken", 1), ("seconds", 9.0)])
def test_a_change_that_breaks_or_slows_the_ticks_is_taken_back(connect, change, monkeypatch):
    monkeypatch.setattr(remote_guard, "thread_time", lambda: clock[0])
    tablet = connect(steering=["touchy_by_osc"])
    good = tablet("set", "look.fog", 1).scene
    tablet("set", f"steering.0.{change[0]}", change[1])
    state = fly(tablet.player, 0.25).state
    assert (state.scene, state.paused, state.problem) == (good, False, "")
    assert state.frame.tick > 12 and tablet.input.dropped == 1


def test_junk_is_counted_and_logs_little(connect, caplog):
    tablet, rng, good = connect(), random.Random(0), message("set", "look.pan", 0.5, 1, "2")
    junk = [b"", b"/other", bundle(), bundle(good)[:-3], bundle() + struct.pack(">i", -4)]
    junk += [good.replace(b"sfis", b"sfiZ"), good.replace(b"pan", b"\xff\xfe\xfd"), good[:-6]]
    junk += [message("set", "look.fog", b"blob"), message("send", "x" * 9000)]
    deep = good
    for _ in range(2000):
        deep = bundle(deep)
    scene = tablet.raw(*junk, deep).scene
    assert (scene.look.pan, tablet.input.dropped) == ((0, 0, 0), len(junk) + 1)
    for _ in range(20):
        damaged = (
            bytes(rng.choice([b] * 30 + [rng.randrange(256)]) for b in bundle(good))
            for _ in range(20)
        )
        state = tablet.raw(*damaged)
    assert not state.paused and state.frame.tick == 21
    assert len(caplog.records) <= 10


def test_a_flood_is_bounded_and_the_last_value_stands(connect):
    tablet = connect()
    tablet.raw(bundle(*(message("set", "look.fog", n / 1000) for n in range(1001))))
    assert tablet.player.state.scene.look.fog == 1
    assert tablet.input.dropped == 1001 - osc.MOST_MESSAGES
    before = tablet.input.dropped
    state = tablet.raw(bundle(message("set", "numB", 9), *[message("/noise", 1)] * 1000))
    assert (state.scene.numB, tablet.input.dropped) == (9, before + 1000)
    tablet.player.send("toggle_pause")
    tablet.raw()
    for _ in range(3):
        tablet.raw(bundle(*[message("send", "clap")] * 100))
    assert tablet.input.dropped == before + 1000 + 300 - osc.MOST_EVENTS


def text_keys(schema, node, path=()):
    """The path to every key of the scene's JSON schema that holds text, through lists and maps."""
    if "$ref" in node:
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    if node.get("type") == "string":
        yield path
    for option in node.get("anyOf", ()):
        yield from text_keys(schema, option, path)
    for name, child in node.get("properties", {}).items():
        yield from text_keys(schema, child, (*path, name))
    for step, child in ((0, node.get("items")), ("a", node.get("additionalProperties"))):
        if isinstance(child, dict):
            yield from text_keys(schema, child, (*path, step))


def as_toml(path, value):
    for step in reversed(path):
        value = f"[{value}]" if step == 0 else f"{{ {step} = {value} }}"
    return value


@pytest.fixture
def touched(monkeypatch):
    """The names of the files called "secret" that anything opens or looks for."""
    Path("secret.obj").write_text(TRIANGLE)
    Image.new("L", (4, 4)).save("secret.png")
    names = []

    def noting(call):
        return lambda path, *a, **k: (
            names.extend(re.findall(r"secret\.\w+", str(path))) or call(path, *a, **k)
        )

    for owner, name in ((os, "stat"), (os, "lstat"), (os, "open"), (builtins, "open")):
        monkeypatch.setattr(owner, name, noting(getattr(owner, name)))
    return names


def test_no_key_by_any_route_makes_it_touch_a_file(connect, touched):
    tablet = connect(numB=4, tribes=[{}], obstacles=[{"centre": [9, 0, 0]}])
    tablet.player.send("toggle_pause")
    schema = Scene.model_json_schema()
    paths = dict.fromkeys(text_keys(schema, schema))
    assert {("look", "model"), ("tribes", 0, "model"), ("obstacles", 0, "texture")} <= paths.keys()
    for path in paths:
        key = ".".join(map(str, path))
        tablet("set", key, "secret.obj")
        tablet("set", path[0], as_toml(path[1:], '"secret.obj"'))
        tablet("set", "timeline", f'[{{ at = 0, set = {{ "{key}" = "secret.obj" }} }}]')
    assert not touched


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("look.model", "secret.obj"),
        ("Look.MODEL", "'secret.obj'"),
        ("look", "{ model = 'secret.obj' }"),
        ("tribes", "[{ model = 'secret.obj' }]"),
        ("obstacles", "[{ shape = 'mesh', file = 'secret.obj' }]"),
        ("obstacles", "[{ shape = 'heightmap', file = 'secret.png' }]"),
        ("obstacles.0.file", "secret.obj"),
        ("timeline", "[{ at = 9, set.look.model = 'secret.obj' }]"),
        ("timeline", "[{ at = 9, set.obstacles = [{ shape = 'mesh', file = 'secret.obj' }] }]"),
        ("steering", "[{ kind = 'touchy_by_osc', table = 'secret.obj' }]"),
        ("steering", "[{ kind = 'touchy_by_osc', log = 'secret.obj' }]"),
        (
            "brain",
            "{ start='a', states.a.steering = [{ kind='touchy_by_osc', table='secret.obj' }] }",
        ),
        ("obstacles.0.file", "OWN"),
    ],
)
def test_a_file_is_refused_and_the_scenes_own_still_work(connect, touched, key, value, caplog):
    Path("own.obj").write_text(TRIANGLE)
    keys = {"look.model": "own.obj", "obstacles": [{}], "captions": ["secret.obj"]}
    tablet = connect(numB=4, **keys)
    before = tablet.player.state.scene
    assert tablet("set", key, value.replace("OWN", before.look.model)).scene is before
    assert "files cannot be set over OSC" in caplog.text and not touched
    look = tablet("set", "look.fog", 1).scene.look
    assert (look.fog, look.model) == (1, before.look.model)


def test_a_recording_takes_its_look_but_no_file(connect, touched):
    assert run(["run", "classic", "--steps", "9", "-o", "flight.gsd"]) == 0
    tablet = connect(Player(NO_TRACK_FLAGS.play("flight.gsd", {})))
    assert tablet("set", "look.ground", 0.1).frame.stage.look.ground is False
    tablet.raw(
        message("set", "look.model", "secret.obj"), message("scatter"), message("set", "numB", 3)
    )
    assert tablet.input.dropped == 3 and not touched


def test_it_listens_on_loopback_and_explains_a_wrong_or_taken_port():
    with closing(OscInput("0")) as first:
        assert first.address[0] == "127.0.0.1"
        with pytest.raises(OrndroidsError, match=r"cannot listen for OSC .* --osc"):
            OscInput(f"127.0.0.1:{first.address[1]}")
    with pytest.raises(InputError, match='--osc is "99999"'):
        OscInput("99999")
