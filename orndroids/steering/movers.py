"""Movers, which turn a steering force into a velocity, and the `[motion]` table."""

import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import field_validator

from orndroids.base.columns import WING_FOLD
from orndroids.base.distribution import VariedSettings
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers
from orndroids.base.registry import AnyOf, Registered
from orndroids.base.settings import setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Records, TraitRows
from orndroids.jit.simd import Vec, lane, load, store
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    JUST_UNDER,
    across,
    dot,
    flattened,
    jitter,
    limited,
    random_direction,
    to_the_right,
    traits_of,
    unit,
)
from orndroids.orns.group import Group
from orndroids.senses.sensors import gap_below, is_near_ground

Noise = Literal["gaussian", "uniform"]
_GAUSSIAN = 0  # Its place in Noise, as kernels read it.
_CONSTANT = "mover", "constant"
_FOLDING_SECONDS = 0.06
_STEEPEST = 1.0  # The tangent of the steepest slope that a walker keeps to.
_LEVEL = np.array([1, 0, 1], np.float32)


class Mover(Registered):
    """How a body answers its steering. Subclass it, declare any settings, and write `velocity`.

    The engine then applies `motion.max_speed`, moves the Orns, and keeps them in the world. A scene
    chooses one with `motion.mover`, by the class's name in snake_case or as an instance.

    Attributes
    ----------
    start_speed : (float, float)
        The range of speeds at a scatter, as shares of `max_speed`.
    walks : bool
        Whether it keeps to a surface, so that routes must go round obstacles and not over them.
    limits_force : bool
        Whether it applies `max_force` itself, which saves the engine a pass.

    Examples
    --------
    >>> class Treacle(Mover):
    ...     drag: float = 2.0
    ...     def velocity(self, group, force):
    ...         return force / self.drag
    >>> Simulation(load_scene("classic").changed({"motion.mover": "treacle"})).step()
    """

    start_speed: ClassVar[tuple[float, float]] = (0.4, 1.0)
    walks: ClassVar[bool] = False
    limits_force: ClassVar[bool] = False

    def velocity(self, group: Group, force: Floats) -> ArrayLike:
        """The velocity for this tick.

        Parameters
        ----------
        group : Group
            The n Orns that have this mover.
        force : (n, 3) floats
            Their steering, in units/s², within `max_force` unless the mover `limits_force`.

        Returns
        -------
        (n, 3) floats
            In units/s.
        """
        name = type(self).__name__
        raise InputError(f"The mover {name} needs a velocity(self, group, force) method.")


class Motion(VariedSettings):
    """The limits of flight."""

    mover: Annotated[Mover | str, AnyOf(Mover, names=True)] = setting(
        "force", "How steering becomes movement."
    )
    max_speed: float = setting(
        6.5,
        "The top speed. Omitted, it grows with large tribes.",
        unit="units/s",
        slider=(0.5, 20),
        ge=1e-4,
        le=1e4,
        varies=True,
    )
    max_force: float = setting(
        40.0,
        "The most that steering adds up to. Omitted, it grows with large tribes.",
        unit="units/s²",
        slider=(1, 100),
        gt=0,
        le=1e6,
        varies=True,
    )
    radius: float = setting(
        0.0,
        "The radius of its solid body, which nothing else can enter. 0 is not solid.",
        unit="units",
        slider=(0, 2),
        ge=0,
        le=1e3,
        varies=True,
    )
    turn_rate: float = setting(
        180.0,
        "The constant mover's fastest turn.",
        unit="°/s",
        slider=(0, 720),
        ge=0,
        le=1e6,
        varies=True,
        only_with=_CONSTANT,
    )
    noise: float = setting(
        0.0,
        "The constant mover's error each tick, before turn_rate limits the turn.",
        unit="°",
        slider=(0, 180),
        ge=0,
        le=360,
        varies=True,
        only_with=_CONSTANT,
    )
    noise_shape: Noise = setting(
        "gaussian", "Whether noise is a standard deviation or a limit.", only_with=_CONSTANT
    )

    @field_validator("mover")
    @classmethod
    def _respell_mover(cls, given: Any) -> Any:
        return Mover.parse(given).kind if isinstance(given, str) else given


class Force(Mover):
    """Accelerate along the force, by semi-implicit Euler."""

    limits_force: ClassVar[bool] = True

    def velocity(self, group: Group, force: Floats) -> Floats:
        rows, result = group.rows, np.empty(force.shape, np.float32)
        table, index = group.traits
        velocity = group.bodies.velocity
        parallel_for(
            _accelerate, len(rows), rows, velocity, table, index, force, group.worlds, result
        )
        return result


@kernel
def _accelerate(
    start: int,
    stop: int,
    rows: Integers,
    velocity: Floats,
    table: Records,
    index: Integers,
    forces: Floats,
    worlds: Records,
    result: Floats,
) -> None:
    """The velocity after a tick of the force, within the limits of force and speed."""
    traits, world = TraitRows(table, index), worlds[0]
    for place in range(start, stop):
        motion = traits_of(traits, rows[place]).motion
        force = limited(flattened(load(forces, place), world), motion.max_force)
        moving = load(velocity, rows[place]) + force * world.dt
        store(result, place, limited(moving, motion.max_speed * JUST_UNDER))


class Constant(Mover):
    """Fly at `max_speed`, and turn toward the force, with noise, no faster than `turn_rate`."""

    start_speed: ClassVar[tuple[float, float]] = (1.0, 1.0)
    limits_force: ClassVar[bool] = True  # Only its direction counts.

    def velocity(self, group: Group, force: Floats) -> Floats:
        rows, result = group.rows, np.empty(force.shape, np.float32)
        world, stream = group.world.record, group.stream("noise")
        parallel_for(
            _turn, len(rows), rows, group.bodies, group.traits, force, world, stream, result
        )
        return result


@inline
def _turned(heading: Vec, toward: Vec, angle: float, world: Record) -> Vec:
    """A heading, turned by an angle in radians toward another direction."""
    side = across(toward, heading)
    side = unit(side) if dot(side, side) > 1e-10 else to_the_right(heading, world)
    return unit(heading * math.cos(angle) + side * math.sin(angle))


@kernel
def _turn(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    forces: Floats,
    world: Record,
    stream: np.uint64,
    result: Floats,
) -> None:
    """Top speed along the force, plus noise, within the turn limit. One at rest needs a force."""
    for place in range(start, stop):
        row, force = rows[place], flattened(load(forces, place), world)
        motion, heading = traits_of(traits, row).motion, load(bodies.heading, row)
        wish = unit(force) if dot(force, force) > 1e-12 else heading
        if motion.noise:
            draws = jitter(~stream, bodies.id[row])
            size = lane(draws, 0)
            if motion.noise_shape == _GAUSSIAN:  # By the Box–Muller transform.
                size = math.sqrt(-2 * math.log(abs(size))) * math.cos(math.pi * lane(draws, 1))
            side = random_direction(stream, bodies.id[row], world)
            wish = _turned(wish, side, math.radians(motion.noise) * size, world)
        most = math.radians(motion.turn_rate) * world.dt
        if most < math.pi and dot(wish, heading) < math.cos(most):
            wish = _turned(heading, wish, most, world)
        moving = load(bodies.velocity, row)
        if dot(moving, moving) or dot(force, force):
            moving = wish * (motion.max_speed * JUST_UNDER)
        store(result, place, moving)


class Walk(Force):
    """Keep to the surface below, with wings folded, and fall from its edge."""

    walks: ClassVar[bool] = True
    limits_force: ClassVar[bool] = False

    gravity: float = setting(
        20.0, "How fast it gains speed in a fall.", unit="units/s²", ge=0, le=1e4
    )

    def velocity(self, group: Group, force: Floats) -> Floats:
        velocity = super().velocity(group, force * _LEVEL) * _LEVEL
        ahead = group.position + velocity * group.dt
        level_speed = np.hypot(velocity[:, 0], velocity[:, 2])
        if group.world.obstacles.meshes:
            # A level step up a slope may end under a mesh's surface, from where no ray finds it.
            rise = level_speed * (_STEEPEST * group.dt)
            ahead[:, 1] += rise
            gap = gap_below(group, ahead) - rise
        else:
            gap = gap_below(group, ahead)
        grounded = is_near_ground(group, gap)

        falling = np.minimum(group.velocity[:, 1], 0) - self.gravity * group.dt
        descent = np.where(grounded, np.minimum(falling, -_STEEPEST * level_speed), falling)
        climb = np.clip(-gap / group.dt, descent, _STEEPEST * np.maximum(level_speed, 1))
        # With nothing below, it keeps its height; and rounding must not tip one who stands still.
        velocity[:, 1] = np.where(np.isfinite(gap) & (np.abs(gap) > 2e-3), climb, 0)
        fold_wings(group.where(grounded))
        return velocity


def fold_wings(group: Group) -> None:
    """Fold them a little further. They spread again by themselves once this stops."""
    kept = max(0.5 ** (group.dt / WING_FOLD.half_life), 1e-6)  # A very long tick would give 0.
    folded = group.get(WING_FOLD) / kept + group.dt / _FOLDING_SECONDS / 4
    group.set(WING_FOLD, np.minimum(folded, 1))
