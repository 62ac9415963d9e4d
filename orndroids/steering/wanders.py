"""Two ways to wander. The third, roam, is a state machine among the brains."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from orndroids.core import rng
from orndroids.core.frame import Floats
from orndroids.core.settings import Point, Seconds, Span, setting
from orndroids.kernels import flocking
from orndroids.kernels.records import tabulate
from orndroids.kernels.threads import share
from orndroids.steering.behaviour import MAX_WEIGHT, Behaviour, blank_forces
from orndroids.steering.group import Group
from orndroids.steering.rules import WanderCircle
from orndroids.world import FLAT_AXIS


class CircleWander(WanderCircle, Behaviour):
    """Follow a target that drifts round a circle held ahead, as the `wander` rule does."""

    weight: float = setting(6.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)

    def force(self, group: Group) -> Floats:
        around, orns, forces = group.around, group.orns, blank_forces(group)
        columns = group.rows, orns.heading, orns.id, orns.column(CircleWander.kind, shape=(3,))
        rule, stream = tabulate(WanderCircle, [self])[0], around.stream(self.kind)
        share(
            flocking.circle_wander, len(group), *columns, rule, around.world.record, stream, forces
        )
        return forces


def _at_most_a_half_turn(angles: tuple[float, float]) -> tuple[float, float]:
    if angles[1] > 180:
        raise ValueError("a turn is at most 180 degrees, to either side.")
    return angles


class TimedWander(Behaviour):
    """At random moments, decide to hold steady or to turn by a random angle."""

    interval: Span = setting((0.5, 2.0), "Least and most time between decisions.", unit="s")
    angle: Annotated[Span, AfterValidator(_at_most_a_half_turn)] = setting(
        (20.0, 70.0), "Least and most turn, to either side.", unit="°"
    )
    steady: float = setting(0.3, "The chance that a decision is to hold steady.", ge=0, le=1)
    plane: Literal["automatic", "none", "xy", "xz"] = setting(
        "automatic", "The plane to turn in: the world's, none (3D), or one of its own."
    )
    preset_velocity: Point | None = setting(
        None, "Gives an Orn at rest its forward direction. Omitted: its heading does."
    )
    smoothing: Seconds = setting(0.4, "How long a turn takes. 0 is as sharp as it can.", unit="s")

    def force(self, group: Group) -> Floats:
        due = group.orns.column("wander decision", np.float64)
        course = group.orns.column("wander course", shape=(3,))
        deciding = group.where(due[group.rows] <= group.time + group.dt / 2)
        if len(deciding):
            low, high = self.interval
            due[deciding.rows] = group.time + low + (high - low) * deciding.random("interval")
            course[deciding.rows] = self._decide(deciding)
        wished = course.take(group.rows, axis=0) * group.trait("cruise", "speed")[:, None]
        return (wished - group.velocity) / max(self.smoothing, group.dt)

    def _decide(self, group: Group) -> np.ndarray:
        flat = FLAT_AXIS.get(self.plane) if group.around.world.flat_axis is None else None
        flat = flat or group.around.world.flat_axis
        forward = group.heading.astype(float)
        if self.preset_velocity and any(self.preset_velocity):
            forward[group.sense("speed") < 1e-4] = self.preset_velocity
        if flat:
            forward[:, flat] = 0

        # A random vector gives the side to turn to, and a forward for one who faces off the plane.
        anyway, side = (
            rng.directions(group.around.stream(purpose), group.id, flat)
            for purpose in ("forward", "side")
        )
        forward = _unit(forward + 1e-9 * anyway)
        side = _unit(side - forward * np.sum(side * forward, axis=1, keepdims=True))
        low, high = np.radians(self.angle)
        angle = (low + (high - low) * group.random("angle")) * (group.random("turn") >= self.steady)
        return forward * np.cos(angle)[:, None] + side * np.sin(angle)[:, None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
