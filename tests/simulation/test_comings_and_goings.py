"""All that shows or stores a flight follows one that starts empty, fills, turns and empties."""

import json
from itertools import pairwise

import numpy as np
import pytest
from pxr import Usd, UsdGeom

from orndroids import Simulation, load_trajectory
from orndroids.rooms.cube.packet import FrameCodec
from tests.export.readers import Glb, Page
from tests.viewer.player.players import fly, player_of

RATE, TICKS = 20, 44
SCENE = """
tick_rate = 20
world = { edges = "wrap", size = 30 }
look.trails = 0.5
variables = { size = { uniform = [1, 2] } }
captions = ["{count(true)} at {speed}"]
measures = { mean_size = "mean(size)" }
tribes = [
  { name = "nobody", count = 0 },
  { name = "red", count = 0, brain = "parent" },
  { name = "blue", count = 0, brain = "brief" },
]
timeline = [
  { at = 0.2, set = { "tribes.red.count" = 3 } },
  { at = 1.3, set = { "tribes.red.count" = 4 } },
]

[brains.parent]
start = "young"
states.young.transitions = [{ to = "old", after = [0.1, 0.3] }]
states.old.on_enter = [
  { kind = "spawn", tribe = "blue", count = 2, spread = 90 },
  { kind = "convert", tribe = "blue" },
]

[brains.brief]
start = "here"
states.here.transitions = [{ to = "gone", after = [0.1, 0.3] }]
states.gone.on_enter = ["remove"]
"""


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "turnover.toml").write_text(SCENE)
    return tmp_path / "turnover.toml"


@pytest.fixture
def live(scene):
    sim = Simulation(scene)
    frames = [sim.frame()]
    for _ in range(TICKS):
        sim.step()
        frames.append(sim.frame())
    counts = [len(frame.id) for frame in frames]
    assert counts[0] == counts[22] == counts[-1] == 0 and min(counts[10], counts[32]) > 3
    return frames


def members(frame):
    """By id, each Orn's tribe and state."""
    tribes = [frame.stage.tribes[tribe].name for tribe in frame.tribe]
    states = [frame.state_names[state] for state in frame.state]
    return dict(zip(frame.id.tolist(), zip(tribes, states, strict=True), strict=True))


@pytest.mark.parametrize("ending", ["gsd", "csv", "xyz"])
def test_a_recording_has_every_frame_as_it_was(command, scene, live, ending):
    path = scene.with_suffix(f".{ending}")
    command("run", scene, "--steps", TICKS, "-o", path)
    recording = load_trajectory(path)
    assert [frame.tick for frame in recording] == list(range(TICKS + 1))
    for recorded, frame in zip(recording, live, strict=True):
        assert members(recorded) == members(frame)
        assert np.allclose(recorded.position, frame.position, atol=1e-5)
        assert np.allclose(recorded.extra.get("size", []), frame.extra["size"])
    for before, after in pairwise(live):
        between = recording.at((before.time + after.time) / 2)
        assert {*before.id} & {*after.id} <= {*between.id} <= {*before.id, *after.id}
    assert json.loads(command("measure", path, "--json").stdout)
    command("render", path, "-o", "replay.gif", "--size", "64x64", "--seconds", 2, "--fps", 5)


def test_walls_get_every_frame_as_it_was(live):
    sender, receiver = FrameCodec(), FrameCodec()
    for frame in live:
        wall = receiver.decode(sender.encode(frame))
        for name in ("id", "tribe", "position"):
            assert np.array_equal(getattr(wall, name), getattr(frame, name))


def export(command, scene, ending):
    path = scene.with_suffix(ending)
    command("export", scene, "-o", path, "--seconds", TICKS / RATE, "--fps", RATE)
    return path


def test_gltf_shows_each_orn_once_and_under_its_present_tribe(command, scene, live):
    glb = Glb(export(command, scene, ".glb"))
    tribes = [node for node in glb["nodes"] if "children" in node and node["name"] != "Scenery"]
    for frame in live:
        shown = sorted(
            (int(glb["nodes"][orn]["name"][4:]), tribe["name"], orn)
            for tribe in tribes
            for orn in tribe["children"]
            if glb.at((orn, "scale"), frame.time).all()
        )
        assert [each[:2] for each in shown] == [(id, it[0]) for id, it in members(frame).items()]
        places = [glb.at((orn, "translation"), frame.time) for _, _, orn in shown]
        assert np.allclose(np.reshape(places, (-1, 3)), frame.position, atol=1e-3)


def test_usd_has_the_living_with_a_prototype_for_each_tribe(command, scene, live):
    stage = Usd.Stage.Open(str(export(command, scene, ".usdc")))
    orns, pairs = UsdGeom.PointInstancer(stage.GetPrimAtPath("/Flight/Orns")), set()
    for code, frame in enumerate(live):
        assert list(orns.GetIdsAttr().Get(code)) == frame.id.tolist()
        places = np.reshape(orns.GetPositionsAttr().Get(code), (-1, 3))
        assert np.allclose(places, frame.position, atol=1e-4)
        pairs.update(zip(frame.tribe, orns.GetProtoIndicesAttr().Get(code), strict=True))
    assert len(pairs) == len({prototype for _, prototype in pairs}) == 2


def test_the_web_page_has_the_living(command, scene, live):
    page = Page(export(command, scene, ".html"))
    assert len(page.flight["frames"]) == len(live)
    for (places, _), frame in zip(page.frames("in_position"), live, strict=True):
        assert np.allclose(places.reshape(-1, 3), frame.position, atol=0.02)


@pytest.mark.parametrize("camera", ["orbit", "follow", "chase", "eyes", "tour"])
def test_every_camera_films_it(command, scene, camera):
    small = "--size", "64x64", "--seconds", 2.2, "--fps", 5
    command("render", scene, "-o", "clip.gif", "--camera", camera, *small)


def test_a_run_that_ends_empty_is_measured(command, scene):
    measures = json.loads(command("run", scene, "--steps", TICKS, "--json").stdout)
    assert measures["count"] == 0


def test_rewinding_brings_back_the_removed_and_a_restart_forgets_the_past(scene, live):
    player = player_of(scene)
    player.send("watch", 1)
    fly(player, 2.2)
    for time in (1.6, 0.5, 1.1):
        player.send("seek", time)
        player.advance(0)
        frame = player.state.frame
        assert frame.time == pytest.approx(time, abs=0.06)
        assert members(frame) == members(live[frame.tick])
    player.send("edit", {"look.fog": 0.5})
    player.send("restart")
    player.advance(0)
    state = player.state
    assert (state.frame.tick, state.span, state.scene.look.fog) == (0, (0, 0), 0.5)
    assert state.paused and [reading.time for reading in state.measures.recent] == [0]
    player.send("toggle_pause")
    frame = fly(player, 0.5).state.frame
    assert frame.tick > 5 and members(frame) == members(live[frame.tick])
    assert not player.state.problem
