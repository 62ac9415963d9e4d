"""A show of one-second scenes as a kiosk under MPI, with good and bad OSC all the while."""

import os
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.rooms.cube.launcher import mpiexec
from tests.rooms.datagrams import message
from tests.soak.memory import ROUNDS, early_and_late, growth, resident_megabytes
from tests.viewer.window.desktop import Desktop

WALLS = """
[[walls]]
name = "north"
lower_left = [-1, -1, -1]
lower_right = [1, -1, -1]
upper_left = [-1, 1, -1]
window = "160x160+0+0"

[[walls]]
name = "east"
lower_left = [1, -1, -1]
lower_right = [1, -1, 1]
upper_left = [1, 1, -1]
window = "160x160+200+0"
"""
SHOW = """
duration = 1
fade = 0.25
scenes = [
    "default",
    "flight.gsd",
    "missing.toml",
    { scene = "classic", set.look.model = "body.obj" },
    { scene = "starlings", set.numB = 500 },
    "sheepdog",
    "sparks.toml",
]
"""
# Births and deaths in every tick, a glow, and a caption that is seldom the same twice.
SPARKS = """
look = { theme = "night", shape = "dot", glow = "1 + sin(x + time)" }
captions = [{ text = "{count(speed > 0)} sparks, {round(100 * time)}" }]
tribes = [{ count = 1, brain = "pad" }, { name = "sparks", count = 0, brain = "spark" }]
brains.pad.start = "firing"
brains.pad.states.firing.on_update = [{ kind = "spawn", tribe = "sparks", count = 5, spread = 180 }]
brains.spark.start = "flying"
brains.spark.states.flying.transitions = [{ to = "out", after = [0.1, 0.5] }]
brains.spark.states.out.on_enter = ["remove"]
"""
BODY = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
MEGABYTES, BLOCKS = 5, 1000  # by which a rank may grow
WARM_UP = 2  # rounds in which every scene gets its largest flock, which is 10,400 sparks


def any_message(rng: random.Random) -> bytes:
    point = [rng.uniform(-9, 9) for _ in range(3)]
    return rng.choice(
        [
            message("set", "look.fog", rng.uniform(0, 1.2)),
            message("set", "numB", rng.choice([rng.uniform(50, 400), 4e6, float("nan")])),
            message("set", f"no{rng.random()}", 1),
            message("send", f"event{rng.random()}"),
            message(rng.choice(["lure", "threat"]), *point[: rng.choice([0, 3])]),
            message("scatter", rng.random() < 0.1),
            rng.randbytes(rng.randrange(2000)),
        ]
    )


def soak_show(seconds: float, seed: int) -> list[str]:
    """The faults found. A crash or a hang raises, with the job's output."""
    rng, readings, changes = random.Random(seed), [], 0
    with (
        Desktop() as desktop,
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as tablet,
    ):
        files = {"walls.toml": WALLS, "show.toml": SHOW, "sparks.toml": SPARKS, "body.obj": BODY}
        for name, text in files.items():
            Path(folder, name).write_text(text)
        record = "-m", "orndroids", "run", "classic", "--steps", "90", "-o", "flight.gsd"
        subprocess.run([sys.executable, *record], cwd=folder, check=True, capture_output=True)
        flags = "--walls", "walls.toml", "--kiosk", "--osc", "0", "--size", "200x120+0+300"
        program = Path(__file__).with_name("rank.py")
        job = desktop.start(mpiexec(3, "-P", program, "cube", "show.toml", *flags), folder)
        job.wait_for(lambda: desktop.windows("fps"), "the show", timeout=600)
        windows = [job.attach(title).window for title in ("north", "east", "fps")]
        ranks = [int(desktop.xdotool("getwindowpid", window)) for window in windows]
        address = "127.0.0.1", int(re.search(r"OSC on 127\.0\.0\.1:(\d+)", job.output)[1])

        def scene_after(number: str) -> str | None:
            for _ in range(10):
                tablet.sendto(any_message(rng), address)
            if len(readings) < WARM_UP:  # Buffers and threads are kept for the largest flock yet.
                tablet.sendto(message("set", "numB", 400), address)
            now = re.search(r"scene (\d)", job.title)[1]
            return None if now == number else now

        def blocks(rank: int) -> int:
            os.kill(rank, signal.SIGUSR1)
            answer = Path(folder, f"{rank}.blocks")
            job.wait_for(answer.exists, "a count of blocks")
            count = int(answer.read_text())
            answer.unlink()
            return count

        number = "1"
        for _ in range(ROUNDS):  # Each ends at the same place in the show.
            end, before = time.monotonic() + seconds / ROUNDS, changes
            megabytes = []
            while changes == before or number != "1" or time.monotonic() < end:
                number = job.wait_for(partial(scene_after, number), "a change of scene")
                changes += 1
                megabytes.append([*map(resident_megabytes, ranks)])
                if changes % 5 == 0:  # Each of the six scenes gets its turn.
                    os.kill(ranks[-1], signal.SIGUSR2)
            # A scene's own arrays come and go. A leak would raise the floor under them.
            floors = map(min, zip(*megabytes, strict=True))
            readings.append([*floors, *map(blocks, ranks)])
            line = "show: walls {:.1f} and {:.1f} MB, rank 0 {:.1f} MB; {:,}, {:,} and {:,} blocks"
            print(line.format(*readings[-1]), flush=True)
        print(f"show: {changes} changes of scene, {len(job.output.splitlines())} lines of log")
        print(f"show: {job.title}")
        job.key("ctrl+q")
        job.finish()
        job_output = job.output
    if "sparks.toml" in job_output:
        return [f"the scene with births did not play:\n{job_output}"]
    limits = [
        (f"{name}'s {unit}", allowed)
        for unit, allowed in (("megabytes", MEGABYTES), ("blocks", BLOCKS))
        for name in ("the north wall", "the east wall", "rank 0")
    ]
    levels = zip(limits, *early_and_late(readings), strict=True)
    return [fault for (what, allowed), *both in levels for fault in growth(what, *both, allowed)]
