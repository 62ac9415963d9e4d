"""Frames made by hand, so that drawing is tested apart from the simulation."""

import numpy as np

from orndroids.base.frame import Frame, Stage, TribeStyle
from orndroids.base.look import Look

PLAIN = {"trails": 0, "fog": 0, "ground": False, "origin": False}


def stage_of(tribes=1, size=36.0, edges="soft", length=1.2, look=None, **more):
    styles = tuple(TribeStyle(f"tribe {n}", length=length, max_speed=6.0) for n in range(tribes))
    return Stage(styles, size, edges, look=Look(**(look or {})), **more)


def frame_of(position, velocity=(6.0, 0.0, 0.0), stage=None, time=0.0, **columns):
    position = np.array(position, np.float32).reshape(-1, 3)
    velocity = np.broadcast_to(np.float32(velocity), position.shape).copy()
    speed = np.linalg.norm(velocity, axis=1, keepdims=True)
    stage = stage or stage_of(look=PLAIN)
    ids = np.arange(len(position))
    given = {
        "heading": np.where(speed > 0, velocity / np.maximum(speed, 1e-9), np.float32([1, 0, 0])),
        "acceleration": np.zeros_like(position),
        "tribe": ids % len(stage.tribes),
        "id": ids,
        "state": np.zeros_like(ids),
        "state_names": ("flock",),
    } | columns
    return Frame(position, velocity, tick=round(time * 60), time=time, stage=stage, **given)


def tribes_circling(count, time=0.0, tribes=5, **look):
    """Balls of Orns, spaced like the default scene's, each on a circle of its own."""
    rng = np.random.default_rng(1)
    size = 36 * (max(count, 25) / 400) ** (1 / 3)
    tribe = np.arange(count) % tribes
    spot = rng.normal(size=(count, 3))
    spot *= (rng.random((count, 1)) ** (1 / 3) * size / 9) / np.linalg.norm(spot, axis=1)[:, None]
    first = rng.normal(size=(tribes, 3))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    second = np.cross(first, rng.normal(size=(tribes, 3)) * 0.4 + (0, 1, 0))
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    radius = size * 0.27
    angle = 5 * time / radius
    out = (first * np.cos(angle) + second * np.sin(angle))[tribe]
    ahead = (second * np.cos(angle) - first * np.sin(angle))[tribe]
    velocity = 5 * ahead + rng.normal(size=(count, 3)) * 0.4
    stage = stage_of(tribes, size, look=look)
    acceleration = (-out * 25 / radius).astype(np.float32)
    return frame_of(out * radius + spot, velocity, stage, time, acceleration=acceleration)
