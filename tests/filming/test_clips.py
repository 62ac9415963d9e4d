"""Motion blur, settling before the timeline, and what stays out of clips."""

import numpy as np
import pytest
from PIL import Image

from orndroids import Scene, Simulation, record
from orndroids.filming.footage import Footage
from orndroids.scene.opening import Opener

SIZE = "--size 96x64"
# One fast red Orn that flies straight along x, before a camera that stands still.
DART = """
world = { edges = "wrap", size = 40 }
look = { origin = false, trails = 0, fog = 0 }
tribes = [{ count = 1, colour = "#ff2000", length = 3, motion.max_speed = 240, brain = "still" }]
brains.still = { start = "on", states.on = {} }
timeline = [{ at = 0, camera = { position = [0, 12, 14], fov = 60 } }]
"""


def linear(pixels):
    """Premultiplied linear light, and alpha."""
    levels = np.asarray(Image.open(pixels).convert("RGBA")) / 255
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    return np.dstack([light[..., :3] * levels[..., 3:], levels[..., 3]])


@pytest.mark.parametrize(
    "flags", ["--camera chase", "--camera chase --transparent", "--projection equirect"]
)
def test_blur_is_the_mean_light_of_a_faster_clip(render, flags):
    scene = f"classic --steps 30 {SIZE} {flags} --set look.trails=0"
    render(f"{scene} -o sharp.png --fps 240 --seconds 0.05")
    render(f"{scene} -o blurred.png --fps 10 --motion-blur")
    sharp = [linear(f"sharp-{index:05}.png") for index in range(12)]
    assert np.abs(linear("blurred.png") - np.mean(sharp, axis=0)).max() < 0.012
    assert np.abs(linear("blurred.png") - sharp[0]).max() > 0.1


def dart_pictures(tmp_path, x, changes=None, **flags):
    """The dart's redness in each column, sharp and then blurred."""
    (tmp_path / "dart.toml").write_text(DART)
    found = []
    for blur in False, True:
        sim = Simulation(Opener().scene(tmp_path / "dart.toml").changed(changes or {}))
        sim.place([[x, 0, 0]], [[240, 0, 0]])
        record(sim, tmp_path / "a.png", size=(192, 64), motion_blur=blur, **flags)
        found.append(linear(tmp_path / "a.png"))
    return found


def red_columns(light):
    return np.flatnonzero((light[..., 0] > 0.02 + 1.5 * light[..., 2]).any(axis=0))


def test_it_trails_along_the_flight_and_not_across_a_wrapping_world(tmp_path):
    sharp, blurred = map(red_columns, dart_pictures(tmp_path, 0))
    assert blurred.max() > sharp.max() + 4 and blurred.min() >= sharp.min()
    _, wrapped = map(red_columns, dart_pictures(tmp_path, 18))
    assert len(wrapped) and not (abs(wrapped - 96) < 35).any()


@pytest.mark.parametrize(
    "cue",
    [
        {"set": {"look.theme": "light"}},
        {"camera": {"position": [0, 12, -14]}},
        {"scatter": True},
    ],
    ids=["look", "camera", "scatter"],
)
def test_nothing_is_blurred_across_a_cut(tmp_path, cue):
    camera = {"camera": {"position": [0, 12, 14]}}
    timeline = [{"at": 0} | camera, {"at": 1 / 60} | camera, {"at": 1 / 60} | cue]
    if "camera" not in cue:
        del timeline[1]
    pictures = []
    for blur in False, True:
        sim = Simulation(Scene(numB=30, timeline=timeline))
        record(sim, tmp_path / "a.png", size=(96, 64), motion_blur=blur)
        pictures.append(linear(tmp_path / "a.png"))
    assert np.abs(pictures[0] - pictures[1]).max() < 0.01


def test_a_camera_that_wraps_with_its_orn_cuts(tmp_path):
    sharp, blurred = dart_pictures(tmp_path, 19.9, camera="chase")
    assert np.abs(sharp - blurred).max() < 0.01


def test_a_newborn_is_not_drawn_out_from_anywhere(tmp_path):
    def bear(sim):
        sim.spawn(0, (10, 0, 0))

    _, blurred = dart_pictures(tmp_path, -14, before_tick=bear)
    columns = red_columns(blurred)
    assert (columns > 115).any() and not (abs(columns - 96) < 15).any()


FILM = """
numB = 12
numTribes = 1
globals.claps = 0
brain = "b"
timeline = [
  { at = 0, set = { "cohesion.weight" = 9 }, send = "clap", scatter = true, caption = "One" },
  { at = 0, over = 2, ease = "linear", set = { "look.zoom" = 3 } },
  { at = 1, caption = "Two" },
  { at = 7, LAST },
]
[brains.b]
start = "a"
states.a = { steering = ["flock"], transitions = [{ to = "b", on = "clap" }] }
states.b.on_enter = [{ kind = "add", variable = "claps", amount = "1 / 12" }]
states.b.transitions = [{ to = "a", after = 0.1 }]
"""


@pytest.mark.parametrize("last", ["loop = true", 'caption = "End"'])
def test_the_timeline_waits_while_the_scene_settles(tmp_path, last):
    (tmp_path / "film.toml").write_text(FILM.replace("LAST", last))
    footage = Footage(Opener(), str(tmp_path / "film.toml"), settle=1.5)
    start, seconds = footage.clip_span(0, None)
    player = footage.player(start, for_pictures=True)
    times = -0.5, 0, 1, 7.5
    before, first, second, later = (each.frame for each in player.states_at(np.add(start, times)))
    assert (seconds, first.tick, before.captions) == (7, 90, ())
    assert (first.captions, first.stage.look.zoom) == (("One",), 1)
    assert (second.captions, second.stage.look.zoom) == (("Two",), pytest.approx(2))
    assert later.captions == (("One",) if "loop" in last else ("End",))
    claps = [round(frame.globals["claps"]) for frame in (before, second, later)]
    assert claps == [0, 1, 1]  # A second lap's scatter sets it back, before its own clap.

    if "loop" not in last:  # A loop's clock is put forward, and the currents go by the clock.
        plain = Simulation(player.state.scene.changed({"timeline": [], "cohesion.weight": 9}))
        plain.step(90)
        assert np.array_equal(first.position[first.id.argsort()], plain.frame().position)


def test_with_no_timeline_settling_is_flying_and_a_recording_is_refused(render, tmp_path):
    render(f"classic -o a.png --settle 0.5 --steps 6 {SIZE}")
    render(f"classic -o b.png --steps 36 {SIZE}")
    assert np.array_equal(Image.open("a.png"), Image.open("b.png"))
    assert "--settle: must be from 0" in render("classic -o a.png --settle nan", 2)
    record(Simulation("classic"), "a.gsd", seconds=0.1)
    assert "Use --steps" in render("a.gsd -o a.png --settle 1", 2)


def test_a_cut_out_of_a_flat_world_has_nothing_but_its_orns(render):
    render("flat -o a.png --numB 5 --steps 0 --transparent --size 320x180 --set look.origin=false")
    rows, columns = np.nonzero(np.asarray(Image.open("a.png"))[..., 3])
    assert len(rows) and np.ptp(columns) < 150
