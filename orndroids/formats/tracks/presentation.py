"""How real tracks are shown: level if they are flat, filling the picture, and large enough to see.

Only pictures go by this. Measures and files have the data's own axes.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Plane, Stage, Vector
from orndroids.formats.trajectory import UPRIGHT, Trajectory

_SAMPLES = 20_000  # positions enough to find the outline
_STRAYS = 0.002  # The share of them, on each side, that may lie outside it.

# For the axis that never changes, the rotation of row vectors that turns it to +y. Seen from above,
# x and y, or y and z, then run to the right and up the picture, as on a plot.
_LEVEL = {2: UPRIGHT["z"], 1: UPRIGHT["y"], 0: np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]], "f4")}
# A long lens keeps the far side nearly as large as the near. 89° is as steep as the camera goes.
_FLAT = {"colour_by": "heading", "fog": 0.0, "shadows": False, "field_of_view": 20.0}
_LOOKS: dict[Plane, dict[str, Any]] = {
    "none": {"colour_by": "speed", "fog": 0.1, "field_of_view": 24.0, "elevation": 18.0},
    "xz": _FLAT | {"elevation": 89.0},
    "xy": _FLAT,
}


class Presentation:
    """Turns and centres a trajectory's frames when it is called on them, and fits their stage.

    With `keep_up`, flat tracks are not laid level.
    """

    def __init__(self, trajectory: Trajectory, keep_up: bool = False) -> None:
        stage, frames = trajectory.stage, _sample(trajectory)
        points = np.concatenate([frame.position for frame in frames] or [np.zeros((1, 3), "f4")])
        flat = next((axis for axis in _LEVEL if not np.ptp(points[:, axis])), None)
        self._turn = UPRIGHT["y"]
        if flat is not None and (flat == 1 or not keep_up):
            self._turn, stage = _LEVEL[flat], replace(stage, plane="xz")
        low, high = np.quantile(points, [_STRAYS, 1 - _STRAYS], axis=0)
        self._middle = ((low + high) / 2).astype("f4")
        if stage.lattice:  # A periodic box is about the origin already.
            self._middle[low != high] = 0
        inside = points.clip(low, high) - self._middle
        self.stage = _fitted(stage, frames, inside @ self._turn)

    def __call__(self, frame: Frame) -> Frame:
        turn, stage = self._turn, self.stage
        if frame.stage.lattice:
            stage = replace(stage, lattice=_vectors(frame.stage.periods @ turn))
        vectors = "velocity", "heading", "acceleration"
        turned = {name: getattr(frame, name) @ turn for name in vectors}
        if stage.plane != frame.stage.plane:
            turned["orientation"] = None
        position = (frame.position - self._middle) @ turn
        return replace(frame, **turned, position=position, stage=stage)


def _sample(trajectory: Trajectory) -> list[Frame]:
    """Evenly spaced frames with somebody in them: the smaller the flock, the more."""
    count = np.clip(_SAMPLES // max(len(trajectory[0].id), 1), 8, 200)
    frames = []
    for index in np.unique(np.linspace(0, len(trajectory) - 1, count).astype(int)):
        with suppress(InputError):  # A damaged frame is reported when it is played.
            frames.append(trajectory[index])
    return [frame for frame in frames if len(frame.id)]


def _fitted(stage: Stage, frames: list[Frame], points: NDArray) -> Stage:
    """The stage for these frames, whose (S, 3) positions as they are shown are `points`."""
    crowds = [frame.position for frame in frames if len(frame.id) > 1]
    count = max(map(len, crowds), default=1)
    width = float(np.ptp(points, axis=0).max()) or stage.size
    spacing = _typical([_spacing(crowd) for crowd in crowds], otherwise=width)
    spread = _typical([np.ptp(crowd, axis=0).max() for crowd in crowds], otherwise=width)
    reach = float(np.linalg.norm(points, axis=1).max())
    # The camera goes along with a group that would be a dot on its own route.
    if not stage.lattice and spread < width / 4 and spacing < width / 100:
        width = 2 * spread
    elif stage.edges == "open" and reach:
        stage = replace(stage, size=2 * reach, outline=_outline(points))

    # Bodies pile up sooner in depth than in a plane.
    length = spacing * (0.6 if stage.plane == "none" else 1.4)
    shortest, longest = width / max(50, 2 * count**0.5), width / 24
    length = min(max(length, shortest), longest)
    # Trails are as long as there is room for, so a few animals show their paths.
    speeds = [np.linalg.norm(frame.velocity, axis=1).mean() for frame in frames]
    speed = np.mean(speeds) if speeds else 0
    trails = min(1.6 * width / max(count, 4) ** 0.5 / speed, 600) if speed else 0
    look = _LOOKS[stage.plane] | {"trails": float(f"{trails:.2g}")}
    if len(stage.tribes) > 1:
        look["colour_by"] = "tribe"
    tribes = tuple(replace(tribe, length=length) for tribe in stage.tribes)
    return replace(stage, tribes=tribes, look=stage.look.model_copy(update=look))


def _typical(lengths: list[float], otherwise: float) -> float:
    """The median of some lengths, unless there are none or it is zero."""
    middle = float(np.median(lengths)) if lengths else 0.0
    return middle or otherwise


def _spacing(position: NDArray) -> float:
    """The median distance from a few of (N, 3) points to their nearest."""
    probes = position[:: 1 + len(position) // 16]
    distances = np.linalg.norm(position - probes[:, None], axis=2)
    return float(np.median(np.partition(distances, 1, axis=1)[:, 1]))


def _outline(points: NDArray) -> tuple[Vector, ...]:
    """Those of (S, 3) points that lie furthest out, in directions all round."""
    ways = np.indices((5, 5, 5), "f4").reshape(3, -1).T - 2
    return _vectors(points[np.unique([(points @ way).argmax() for way in ways])])


def _vectors(rows: NDArray) -> tuple[Vector, ...]:
    return tuple(map(tuple, rows.tolist()))
