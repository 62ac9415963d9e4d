"""Two ways to wander. The third, roam, is a state machine among the brains."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.settings import Point, Seconds, Span, setting
from orndroids.flock.rules import MAX_WEIGHT, WanderCircle
from orndroids.flock.wander import Wandering, circle_wander
from orndroids.jit.records import record_of
from orndroids.jit.threads import parallel_for
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour, blank_forces
from orndroids.steering.flock import wander_target
from orndroids.world.space import FLAT_AXIS

# Each use of a behaviour has its own.
CIRCLE_TARGET = Column("circle_target", shape=(3,))
DECISION_DUE = Column("decision_due", np.float64, resets="scatter")  # seconds
COURSE = Column("course", shape=(3,))


class CircleWander(WanderCircle, Behaviour):
    """Follow a target that drifts round a circle held ahead, as the `wander` rule does."""

    weight: float = setting(6.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)

    def force(self, group: Group) -> Floats:
        targets, forces = group.writable(CIRCLE_TARGET.of(group.owner)), blank_forces(group)
        wandering = Wandering(targets, group.stream(self.kind + group.owner))
        state = (
            group.rows,
            group.bodies,
            record_of(WanderCircle, self),
            wandering,
            group.world.record,
        )
        parallel_for(circle_wander, len(group), *state, forces)
        return forces

    def add_attention(self, orn: Group, attention: Attention) -> None:
        column = CIRCLE_TARGET.of(orn.owner)
        attention.wander_target = wander_target(orn, column, self.distance, self.radius)


def at_most_a_half_turn(angles: tuple[float, float]) -> tuple[float, float]:
    if angles[1] > 180:
        raise ValueError("a turn is at most 180 degrees, to either side.")
    return angles


class TimedWander(Behaviour):
    """At random moments, decide to hold steady or to turn by a random angle."""

    interval: Span = setting((0.5, 2.0), "Least and most time between decisions.", unit="s")
    angle: Annotated[Span, AfterValidator(at_most_a_half_turn)] = setting(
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
        due, course = DECISION_DUE.of(group.owner), COURSE.of(group.owner)
        deciding = group.where(group.get(due) <= group.time + group.dt / 2)
        if len(deciding):
            (low, high), draw = self.interval, deciding.random(f"interval{group.owner}")
            deciding.set(due, group.time + low + (high - low) * draw)
            deciding.set(course, self._decide(deciding))
        wished = group.get(course) * group.trait("cruise", "speed")[:, None]
        return (wished - group.velocity) / max(self.smoothing, group.dt)

    def _decide(self, group: Group) -> np.ndarray:
        flat = FLAT_AXIS.get(self.plane) if group.world.flat_axis is None else None
        flat = flat or group.world.flat_axis
        forward = group.heading.astype(float)
        if self.preset_velocity and any(self.preset_velocity):
            forward[np.linalg.norm(group.velocity, axis=1) < 1e-4] = self.preset_velocity
        if flat:
            forward[:, flat] = 0

        # A random vector gives the side to turn to, and a forward for one who faces off the plane.
        anyway, side = (
            rng.directions(group.stream(purpose + group.owner), group.id, flat)
            for purpose in ("forward", "side")
        )
        forward = _unit(forward + 1e-9 * anyway)
        side = _unit(side - forward * np.sum(side * forward, axis=1, keepdims=True))
        low, high = np.radians(self.angle)
        size, turns = (group.random(purpose + group.owner) for purpose in ("angle", "turn"))
        angle = (low + (high - low) * size) * (turns >= self.steady)
        return forward * np.cos(angle)[:, None] + side * np.sin(angle)[:, None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
