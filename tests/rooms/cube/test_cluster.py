"""A computer to each wall, as a real mpiexec job on this machine."""

import ast
import itertools
import json
import re
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image

from orndroids.rooms.walls import load_layout
from orndroids.rooms.walls.native import describe
from tests.rooms.cube.devices import dtrack, flystick, send
from tests.rooms.cube.launcher import MPIEXEC, mpiexec
from tests.viewer.window.desktop import difference

pytestmark = pytest.mark.skipif(MPIEXEC is None, reason="the mpich wheel is not installed")

CUBE = ("-m", "orndroids", "cube", "--numB", "150", "--paused", "--size", "300x200+1290+790")
WALLS = ("front", "right", "left", "rear", "top", "bottom")
ROOM = describe(load_layout("cube"))
ONE_WALL = """
[[walls]]
name = "lonely"
lower_left = [-1, -1, -1]
lower_right = [1, -1, -1]
upper_left = [-1, 1, -1]
"""
# Every kind of thing that a wall draws.
FURNISHED = """
look.colour_by = "load"
motion.max_speed = { uniform = [4, 8] }
obstacles = [{ shape = "box", centre = [9, 0, -9], rotation = 30, colour = "teal" }]
places.pen = { centre = [-5, 0, -8], radius = 3 }
scents.musk = {}
variables.load = 0
tribes = [{ length = { uniform = [0.6, 2] } }, { shape = "bird" }, { shape = "fish" }]
brain = "hen"
brains.hen.start = "a"
brains.hen.states.a.steering = ["flock"]
brains.hen.states.a.on_update = [
    { kind = "lay", scent = "musk" },
    { kind = "add", variable = "load", amount = "x" },
]
"""
# Five ticks each, of which the first and last two and a half are fades.
SHOW = """
duration = 0.083
fade = 1
scenes = [{ scene = "furnished.toml" }, { scene = "day.toml" }]
"""
# The real command, with a tracker that needs no steady stream, which a busy machine would break.
NEVER_LOST = """
from orndroids.cli import main
from orndroids.rooms import trackers
trackers.LOST_AFTER = trackers.HOLD = 1e9
main()
"""
# The real command, with each rank noting the tick, count and theme of every picture that it draws.
LOGGED = """
import os
from orndroids.cli import main
from orndroids.viewer.window.display import Screen
begin, log = Screen.begin, open(f"rank{os.environ['PMI_RANK']}.txt", "w")
def noting(screen, frame):
    log.write(f"{frame.tick, len(frame.id), frame.stage.look.theme}\\n")
    log.flush()
    return begin(screen, frame)
Screen.begin = noting
main()
"""


def visit(app):
    """Step through a show with a tracked head and wand, and yield on each side of its fade."""
    address = "127.0.0.1", int(re.search(r"port (\d+)", title(app, 1, 0))[1])

    presses = itertools.count(1)

    def press(buttons):
        packet = dtrack(("0 1", "300 -200 1600"), flysticks=[flystick(f"{buttons} 0 0")])
        send(address, packet, b"junk")  # The junk's count shows when a frame has used the packet.
        app.wait_for_title(f"{next(presses)} junk dropped")

    def step(scene, tick):
        app.key("period")
        title(app, scene, tick)

    press(0)
    press(4)  # scatter
    step(1, 1)
    press(1)  # lure, from here on
    step(1, 2)
    step(1, 3)
    yield
    step(1, 4)
    for tick in range(3):
        step(2, tick)
    yield


def title(app, scene, tick):
    wanted = re.compile(f"paused at tick {tick} .*scene {scene} of 2.*")
    return app.wait_for(lambda: wanted.search(app.title), wanted.pattern)[0]


def is_showing(app, boxes, pictures):
    return all(map(np.array_equal, map(app.desktop.pixels, boxes), pictures))


@pytest.mark.parametrize("count", [2, 6])
def test_walls_match_one_process_through_wand_presses_and_a_change_of_scene(
    desktop, tmp_path, count
):
    placed = [
        wall | {"window": f"200x200+{210 * number}+0"}
        for number, wall in enumerate(ROOM["walls"])
        if wall["name"] in WALLS[:count]
    ]
    (room := tmp_path / "room.json").write_text(json.dumps({"walls": placed, "head": [0, 1.6, 0]}))
    (tmp_path / "furnished.toml").write_text(FURNISHED)
    (tmp_path / "day.toml").write_text("look.theme = 'light'")
    (show := tmp_path / "show.toml").write_text(SHOW)
    flags = "--walls", room, "--stereo", "side-by-side", "--tracker", "dtrack", "--listen", "0"
    command = "-c", NEVER_LOST, *CUBE[2:], show, *flags
    alone = desktop.start([sys.executable, *command, "--view", "windows"])
    boxes = [alone.attach(wall).box for wall in reversed(WALLS[:count])]
    expected = [list(map(desktop.pixels, boxes)) for _ in visit(alone)]
    alone.quit()
    for walls in expected:
        assert all(picture.std() > 2 for picture in walls)
        assert (np.abs(walls[-1] - np.array([77, 242, 128])).max(axis=2) < 40).any(), "no lure"
    assert len({picture.tobytes() for walls in expected for picture in walls}) == 2 * count

    job = desktop.start(mpiexec(count + 1, *command)).attach("fps")
    for _, walls in zip(visit(job), expected, strict=True):
        job.wait_for(partial(is_showing, job, boxes, walls), "a match")
    job.attach("right").quit()  # Escape on any wall ends the whole job.


PROJECTORS = f"""{ONE_WALL}
window = "240x160+0+0"
mask = "mask.png"
soft_edges = {{ top = 0.3 }}
[[domes]]
name = "mirror"
radius = 2
mesh = "mesh.data"
window = "240x160+300+0"
"""


def play(app):
    """Two ticks, a click, and two more."""
    app.wait_for_title("paused at tick 0")
    for tick in range(1, 5):
        app.key("period")
        app.wait_for_title(f"paused at tick {tick}")
        if tick == 2:
            before = app.pixels()
            app.click(60, 60)
            app.wait_for_change(before)


def test_domes_meshes_masks_and_the_pattern_match_one_process(desktop, tmp_path):
    (tmp_path / "room.toml").write_text(PROJECTORS)
    (tmp_path / "mesh.data").write_text(
        "2\n2 2\n-1 -1 0 0 1\n1.5 -1 1 0 0.2\n-1.5 1 0 1 1\n1 1 1 1 1"
    )
    Image.radial_gradient("L").save(tmp_path / "mask.png")
    flags, box = ("--walls", tmp_path / "room.toml", "--test-pattern"), (0, 0, 540, 160)
    alone = desktop.start([sys.executable, *CUBE, *flags, "--view", "windows"])
    before = alone.attach("mirror").wait_for_picture()
    alone.attach("lonely").wait_for_title("paused at tick 0")
    alone.wait_for_picture()
    pattern = desktop.pixels(box)
    alone.key("g")
    play(alone)
    flock = desktop.pixels(box)
    alone.quit()
    assert difference(flock[:, 300:], before) > 0.5
    assert not flock[80, 120].any()  # the mask's black middle

    job = desktop.start(mpiexec(3, *CUBE, *flags)).attach("fps")
    job.wait_for(lambda: np.array_equal(desktop.pixels(box), pattern), "the pattern")
    job.key("g")
    play(job)
    job.wait_for(lambda: np.array_equal(desktop.pixels(box), flock), "the flock")
    job.quit()


@pytest.fixture
def pair(desktop, tmp_path):
    """Start a job for one wall, whose file can have more lines."""

    def start(*flags, more=""):
        (tmp_path / "wall.toml").write_text(ONE_WALL + more)
        return desktop.start(mpiexec(2, *CUBE, "--walls", tmp_path / "wall.toml", *flags))

    return start


def test_a_save_of_the_scene_file_reaches_every_wall_on_the_same_tick(desktop, tmp_path):
    (scene := tmp_path / "mine.toml").write_text("numB = 30\n")
    (tmp_path / "walls.toml").write_text(2 * (ONE_WALL + 'window = "80x80"\n'))
    flags = "--walls", tmp_path / "walls.toml", "--size", "300x200+600+400"
    job = desktop.start(mpiexec(3, "-c", LOGGED, "cube", scene, *flags), tmp_path)
    job.attach("30 Orns")
    job.wait_for(lambda: all(shown(tmp_path, rank)[-1:] > [(5,)] for rank in range(3)), "flight")
    scene.write_text("numB = 70\nlook.theme = 'light'\n")
    job.wait_for_title("70 Orns")
    job.key("s")  # Rank 0 has the viewer's commands.
    job.wait_for_output("Saved orndroids-")
    job.quit()
    console, *walls = (shown(tmp_path, rank) for rank in range(3))
    assert walls == [console] * 2
    assert list(dict.fromkeys(row[1:] for row in console)) == [(30, "default"), (70, "light")]


def shown(folder, rank):
    path = folder / f"rank{rank}.txt"
    return list(map(ast.literal_eval, path.read_text().splitlines())) if path.exists() else []


def test_the_wrong_number_of_ranks_is_explained_once(pair):
    job = pair(more=ONE_WALL)
    job.finish(2)
    assert job.output.count("needs 3 ranks, and 2 were started") == 1


def test_a_wall_that_fails_ends_the_job_with_its_reason(pair):
    job = pair(more="monitor = 5")
    job.finish(1)
    assert 'rank 1 (wall "lonely") ends the job: there is no monitor 5' in job.output


def test_a_launcher_of_another_mpi_is_noticed(process):
    done = process("cube", status=1, env={"OMPI_COMM_WORLD_SIZE": "7"})
    assert "started 7 ranks, but MPI sees 1" in done.stderr
