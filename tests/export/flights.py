"""A flight worked out by hand, with all that can go wrong between two frames."""

import numpy as np

from orndroids.base.look import Room
from orndroids.export import plan_export, write_export
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.source import FrameSource
from tests.render.frames import frame_of, stage_of

SIZE, LENGTH, FPS = 20.0, 1.2, 10
WRAPS, CIRCLES, DIES, BORN, SCATTERED = 0, 1, 2, 5, 7


def places(time):
    """By id, where each living Orn is and how it moves."""
    turn = 2 * time
    orns = {
        WRAPS: (((8.5 + 6 * time + 10) % SIZE - 10, 0, 0), (6, 0, 0)),
        CIRCLES: (
            (3 * np.cos(turn), 1, 3 * np.sin(turn)),
            (-6 * np.sin(turn), 0, 6 * np.cos(turn)),
        ),
        DIES: ((-5, 4 * time, 0), (0, 4, 0.001)),
        BORN: ((5, -5, 4 * time), (0, 0, 4)),
        SCATTERED: ((2 * time + 7 * (time > 0.75), 5, -4), (2, 0, 0)),
    }
    del orns[DIES if time > 0.45 else BORN]
    return orns


def frame_at(time, **look):
    orns = places(time)
    position, velocity = np.array(list(orns.values()), "f4").transpose(1, 0, 2)
    ids = np.array(list(orns))
    return frame_of(
        position,
        velocity,
        stage_of(2, SIZE, "wrap", LENGTH, look={"colour_by": "state"} | look),
        time,
        id=ids,
        tribe=ids % 2,
        acceleration=(ids == CIRCLES)[:, None] * position * np.float32([-4, 0, -4]),
        state=((ids == WRAPS) & (time > 0.35)).astype(int),
        state_names=("calm", "alarmed"),
    )


class Scripted(FrameSource):
    """Plays a function of time."""

    time, span = 0.0, (0.0, 0.0)

    def __init__(self, frames):
        super().__init__("scripted", frames(0), Room())
        self.frames = frames

    def run_to(self, time):
        self.frame = self.frames(time)

    play = step = seek = None


def export(path, frames=frame_at, seconds=1, **options):
    plan = plan_export(path, len(frames(0).id), seconds, FPS)
    write_export(plan, Player(Scripted(frames)), 0, options.pop("name", "flight"), **options)
    return path


def assert_no_streak(shown_at):
    """Wherever `shown_at(seconds)` puts an Orn, between frames too, it is on one of its paths."""
    for time in np.arange(0, 1, 0.0031):
        ends = places(np.floor(time * FPS) / FPS), places(np.ceil(time * FPS) / FPS)
        for orn, place in shown_at(time).items():
            gaps = [np.linalg.norm(np.subtract(end[orn][0], place)) for end in ends if orn in end]
            assert min(gaps) < 6.01 / FPS, (time, orn)
