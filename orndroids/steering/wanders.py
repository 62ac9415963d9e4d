"""Two ways to wander. A third, `roam`, is the state machine in brains/machine.py."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats
from orndroids.base.orientation import unit
from orndroids.base.settings import Point, Seconds, Span, setting
from orndroids.flock.rules import MAX_WEIGHT, WanderCircle
from orndroids.flock.wander import Wandering, circle_wander
from orndroids.jit.records import record_of
from orndroids.jit.threads import parallel_for
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour, blank_forces
from orndroids.steering.flock import wander_target
from orndroids.world.space import FLAT_AXIS

# Each use of a behaviour has its own copy of these columns.
CIRCLE_TARGET = Column("circle_target", shape=(3,))
DECISION_DUE = Column("decision_due", np.float64, resets="scatter")  # seconds
COURSE = Column("course", shape=(3,))


class CircleWander(WanderCircle, Behaviour):
    """Follow a target that drifts round a circle held ahead, as the `wander` rule does.

    Examples
    --------
    >>> scene = Scene(steering=["cruise", CircleWander(weight=8, radius=2)])
    """

    weight: float = setting(6.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)

    def force(self, group: Group) -> Floats:
        targets = group.writable(CIRCLE_TARGET.of(group.owner))
        forces = blank_forces(group)
        parallel_for(
            circle_wander,  # The `wander` rule's own kernel.
            len(group),
            group.rows,
            group.bodies,
            record_of(WanderCircle, self),
            Wandering(targets, group.stream(self.kind + group.owner)),
            group.world.record,
            forces,
        )
        return forces

    def add_attention(self, orn: Group, attention: Attention) -> None:
        column = CIRCLE_TARGET.of(orn.owner)
        attention.wander_target = wander_target(orn, column, self.distance, self.radius)


def _at_most_a_half_turn(angles: tuple[float, float]) -> tuple[float, float]:
    if angles[1] > 180:
        raise ValueError("a turn is at most 180 degrees, to either side.")
    return angles


TurnAngles = Annotated[Span, AfterValidator(_at_most_a_half_turn)]  # Least and most, in degrees.


class TimedWander(Behaviour):
    """At random moments, decide to hold steady or to turn by a random angle.

    Examples
    --------
    >>> scene = Scene(steering=[TimedWander(interval=(1, 3), angle=(10, 40))])
    """

    interval: Span = setting((0.5, 2.0), "Least and most time between decisions.", unit="s")
    angle: TurnAngles = setting((20.0, 70.0), "Least and most turn, to either side.", unit="°")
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
            low, high = self.interval
            draw = deciding.random(f"interval{group.owner}")
            deciding.set(due, group.time + low + (high - low) * draw)
            deciding.set(course, self._new_courses(deciding))
        desired = group.get(course) * group.trait("cruise", "speed")[:, None]
        return (desired - group.velocity) / max(self.smoothing, group.dt)

    def _new_courses(self, group: Group) -> np.ndarray:
        """(n, 3) unit vectors: straight on, or turned by a random angle."""
        flat_axis = group.world.flat_axis
        if flat_axis is None:
            flat_axis = FLAT_AXIS.get(self.plane)
        forward = group.heading.astype(float)
        if self.preset_velocity and any(self.preset_velocity):
            at_rest = np.linalg.norm(group.velocity, axis=1) < 1e-4
            forward[at_rest] = self.preset_velocity
        if flat_axis is not None:
            forward[:, flat_axis] = 0

        # A tiny random part gives a forward to one that faces straight out of the plane.
        nudge = rng.directions(group.stream(f"forward{group.owner}"), group.id, flat_axis)
        forward = unit(forward + 1e-9 * nudge)
        side = rng.directions(group.stream(f"side{group.owner}"), group.id, flat_axis)
        side = unit(side - forward * np.sum(side * forward, axis=1, keepdims=True))
        low, high = np.radians(self.angle)
        angle = low + (high - low) * group.random(f"angle{group.owner}")
        angle[group.random(f"turn{group.owner}") < self.steady] = 0
        return forward * np.cos(angle)[:, None] + side * np.sin(angle)[:, None]
