"""Still flocks to look at, which need no simulation."""

import numpy as np

from orndroids.base.frame import Frame, Stage, TribeStyle
from orndroids.base.look import Look


def flock(count, size=36.0, *, length=1.0, edges="soft", centre=(0, 0, 0), time=0.0, **look):
    """Orns of five tribes, spread evenly through three quarters of the world's radius."""
    random = np.random.default_rng(count)
    place, heading = random.normal(size=(2, count, 3))
    place, heading = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (place, heading)
    )
    place *= 0.375 * size * np.cbrt(random.random((count, 1)))
    tribes = tuple(TribeStyle(f"tribe {n}", length=length, max_speed=6.0) for n in range(5))
    return Frame(
        position=(place + centre).astype("f4"),
        velocity=5 * heading.astype("f4"),
        heading=heading.astype("f4"),
        acceleration=random.normal(size=(count, 3)).astype("f4"),
        tribe=np.arange(count) % 5,
        id=np.arange(count),
        state=np.zeros(count, int),
        state_names=("flying",),
        tick=round(60 * time),
        time=time,
        stage=Stage(tribes, size, edges, look=Look(**look)),
    )
