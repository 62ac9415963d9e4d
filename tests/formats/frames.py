"""Frames made by hand, for tests that need no simulation."""

import gsd.hoomd
import numpy as np

from orndroids.base.frame import Frame, Stage, TribeStyle
from orndroids.formats.recordings.writing import write_trajectory

FORMATS = ("gsd", "csv", "xyz")
AWKWARD_NAMES = ("=1+1", 'a,"b"', "mésange 鳥 100%", "'quoted", "two\nlines")


def frame_of(position, velocity=None, *, tribe=None, ids=None, tick=0, stage=None, state=None):
    position = np.array(position, np.float32).reshape(-1, 3)
    count = len(position)
    velocity = np.broadcast_to(np.float32([1, 0, 0] if velocity is None else velocity), (count, 3))
    tribe = np.zeros(count, int) if tribe is None else np.array(tribe)
    tribes = tuple(TribeStyle(f"tribe {at}") for at in range(tribe.max(initial=0) + 1))
    return Frame(
        position=position,
        velocity=velocity.copy(),
        heading=velocity / np.linalg.norm(velocity, axis=1, keepdims=True),
        acceleration=0.5 * velocity,
        tribe=tribe,
        id=np.arange(count) if ids is None else np.array(ids),
        state=np.zeros(count, int) if state is None else state,
        state_names=("flock", "-flee"),
        tick=tick,
        time=tick / 60,
        stage=stage or Stage(tribes, 100.0),
    )


def flight(edges="wrap", frames=4, plane="none"):
    """Orns with awkward names, of whom one dies and two are born in each frame."""
    tribes = tuple(TribeStyle(name, "#3fa7ff", "bird", 1.2, 6.0) for name in AWKWARD_NAMES)
    random = np.random.default_rng(1)
    axes = np.array([plane == "none" or axis in plane for axis in "xyz"])
    ids = [np.arange(at, 6 + 2 * at) for at in range(frames)]
    return [
        frame_of(
            random.uniform(-10, 10, (len(alive), 3)) * axes,
            random.normal(size=(len(alive), 3)) * axes,
            tribe=alive % len(tribes),
            ids=alive,
            state=alive % 2,
            tick=7 * at,
            stage=Stage(tribes, 20.0, edges, plane),
        )
        for at, alive in enumerate(ids)
    ]


def recorded(path, frames):
    with write_trajectory(path, {"numB": 6, "seed": 5}) as write:
        for frame in frames:
            write(frame)
    return path


def hoomd_file(path, positions, box=None, **particles):
    """A GSD file as the gsd package writes it, with a frame for each array of positions."""
    with gsd.hoomd.open(path, "w") as file:
        for position in positions:
            frame = gsd.hoomd.Frame()
            frame.configuration.box = box
            frame.particles.N, frame.particles.position = len(position), position
            for name, values in particles.items():
                setattr(frame.particles, name, values[: len(position)])
            file.append(frame)
    return path
