"""The ball that holds the action, which the camera frames and the fog and ground go by."""

import math

import numpy as np

from orndroids.core.frame import Frame, Stage, Volume
from orndroids.render.rows import id_order
from orndroids.render.themes import THEMES

_SAMPLE = 1024  # Orns enough to place a flock of any size.
_EASE = 1.5  # seconds


class Extent:
    """A bounded world stays put. In an open one, the ball follows the flock smoothly."""

    def __init__(self) -> None:
        self.centre = np.zeros(3)
        self.radius = 1.0
        self._world: tuple[object, ...] | None = None

    def follow(self, frame: Frame, seconds: float) -> None:
        """Catch up with `frame` for that long. A new world is taken at once."""
        stage = frame.stage
        world = (stage.size, stage.edges, stage.plane)
        roams = stage.edges == "open" and not stage.outline
        if roams and len(frame.position):
            centre, radius = _flock_ball(frame)
        elif roams and world == self._world:
            return
        else:
            centre, radius = np.zeros(3), stage.size / 2
        if world != self._world:
            self.centre, self.radius, self._world = centre, radius, world
        self.radius += (radius - self.radius) * -math.expm1(-seconds / _EASE)
        if seconds > 0:
            # The further the flock is ahead, the quicker the chase, so that none outruns it.
            urgency = 1 + (8 * np.linalg.norm(centre - self.centre) / self.radius) ** 2
            gained = -math.expm1(-seconds * urgency / _EASE)
            self.centre = self.centre + (centre - self.centre) * gained


def body_length(stage: Stage) -> float:
    """How long the commonest kind of Orn is drawn."""
    lengths = sorted(tribe.length for tribe in stage.tribes) or [stage.size / 30]
    return lengths[(len(lengths) - 1) // 2] * stage.look.scale


def grid_cell(stage: Stage) -> float:
    """How far apart the ground's lines are."""
    return stage.size / 8


def ground_obstacle(stage: Stage) -> Volume | None:
    """The highest obstacle whose shape is "ground"."""
    grounds = (each for each in stage.obstacles if each.shape == "ground")
    return max(grounds, key=lambda each: each.centre[1], default=None)


def ground_level(stage: Stage, extent: Extent) -> float:
    """The y at which the ground is drawn. It follows a free flock, unless things stand on it."""
    if ground := ground_obstacle(stage):
        return ground.centre[1]
    if stage.plane == "xz":
        return float(extent.centre[1]) - 0.6 * body_length(stage)
    if stage.edges == "open" and (stage.look.from_ground or THEMES[stage.look.theme].marsh):
        return -min(12 + 0.12 * stage.size, stage.size / 2)
    return float(extent.centre[1]) - extent.radius * (1.0 if stage.edges == "wrap" else 0.85)


def _flock_ball(frame: Frame) -> tuple[np.ndarray, float]:
    sample = frame.position[id_order(frame.id)[:: 1 + len(frame.id) // _SAMPLE]].astype(float)
    centre = np.quantile(sample, [0.05, 0.5, 0.95], axis=0).mean(axis=0)
    reach = np.quantile(np.linalg.norm(sample - centre, axis=1), 0.95)
    return centre, max(1.4 * float(reach), 6 * body_length(frame.stage))
