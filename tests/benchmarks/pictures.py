"""What `orndroids.picture` costs beside a frame of a clip, in the processor time of one run."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from orndroids import Simulation, load_scene, picture
from orndroids.filming.offline import open_renderer
from orndroids.filming.shot import plan_shot
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player

SIZE, ROUNDS, CALLS = (84, 84), 7, 20


def milliseconds(count: int) -> tuple[float, float]:
    """Of a tick and a picture, and of a tick and a clip's frame that is not encoded or saved."""
    scene = load_scene("default", numB=count, **{"look.trails": 0})  # A picture has none.
    pictured, filmed = Simulation(scene), Simulation(scene)
    for sim in pictured, filmed:
        sim.step(300)

    def tick_and_picture() -> None:
        pictured.step()
        picture(pictured, SIZE)

    with open_renderer(plan_shot(Path("clip.png"), 60, scene.tick_rate, SIZE)) as renderer:
        clip = renderer.pictures(Player(LiveSource(filmed)), filmed.time)
        times = np.zeros((ROUNDS, 2))
        for row in times:
            for index, work in enumerate((tick_and_picture, clip.__next__)):
                start = time.process_time()
                for _ in range(CALLS):
                    work()
                row[index] = time.process_time() - start
    ours, clips = 1e3 * times.min(axis=0) / CALLS
    return ours, clips


def rows() -> Iterator[tuple[str, str, str, bool | None]]:
    for count in 25, 400:
        ours, clips = milliseconds(count)
        yield (
            f"a tick and an 84×84 `picture` of {count} Orns",
            f"{ours:.1f} ms, {ours / clips:.2f}× a frame of a clip",
            "≤ 1.5×",
            bool(ours <= 1.5 * clips),
        )
