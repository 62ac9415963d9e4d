"""What a state can do besides steering: on entry, on every tick, or on exit.

The first line of each action's docstring is shown in docs/reference/keys.md.
"""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator

from orndroids.base.columns import Column
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats
from orndroids.base.registry import AnyOf, Registered
from orndroids.base.settings import Length, Reference, setting
from orndroids.orns.group import Group, Spawners
from orndroids.orns.requests import VITALS
from orndroids.orns.table import MAX_ORNS
from orndroids.senses.expressions import Amount, evaluate, finite_or_zero
from orndroids.senses.sensors import HUNGER, WOUNDS, gap_below, is_near_ground
from orndroids.steering.landing import HORIZONTAL
from orndroids.steering.movers import fold_wings
from orndroids.world.places import PlaceName
from orndroids.world.scent import ScentName

# Who means to do each in this tick. ecology.py settles them all, after everyone has moved.
EATING = Column("eating", bool, resets="tick")
ATTACKING = Column("attacking", bool, resets="tick")
BREEDING = Column("breeding", bool, resets="tick")
DAMAGED = Column("damaged", bool, resets="tick")

_SETTLING = 0.08  # Seconds in which a perching Orn sinks most of the way to its surface.


class Action(Registered):
    """Something done to a group. Subclass it, declare any settings as fields, and write `act`.

    A state lists actions in `on_enter`, `on_update` and `on_exit`. Scene files know one by its
    class's name in snake_case.

    Examples
    --------
    >>> class Jump(Action):
    ...     speed: float = 3.0
    ...
    ...     def act(self, group):
    ...         group.velocity = group.velocity + (0, self.speed, 0)
    >>> startled = State(on_enter=[Jump(speed=5)])
    """

    def act(self, group: Group) -> None:
        """Change the Orns, or the world.

        Parameters
        ----------
        group
            The Orns that are entering the state, are in it, or are leaving it.

        Examples
        --------
        >>> class Count(Action):
        ...     def act(self, group):
        ...         group.remember("times", group.recall("times") + 1)
        >>> Count().act(group)
        >>> float(group.recall("times")[0])
        1.0
        """
        raise InputError(f"The action {type(self).__name__} needs an act(self, group) method.")


AnyAction = Annotated[Action, AnyOf(Action)]


# Moving.


class Stop(Action):
    """Stand still for this tick, whatever the steering, and keep the heading."""

    def act(self, group: Group) -> None:
        group.velocity = 0
        group.coast()


class GoStraight(Action):
    """Set off along the heading at cruising speed."""

    def act(self, group: Group) -> None:
        group.velocity = group.heading * group.trait("cruise", "speed")[:, None]


class TurnRandomly(Action):
    """Face a new random direction."""

    def act(self, group: Group) -> None:
        group.heading = group.random_directions(self.kind)


class Perch(Action):
    """Stand still and level, with wings folded, if at a surface. It belongs in `on_update`."""

    def act(self, group: Group) -> None:
        position = group.position
        gap = gap_below(group, position)
        near = is_near_ground(group, gap)
        group = group.where(near)
        if not len(group):
            return
        position, gap = position[near], gap[near]
        position[:, 1] -= np.where(np.abs(gap) > 2e-3, gap, 0) * min(group.dt / _SETTLING, 1)
        group.position = position
        group.velocity = 0
        _level_out(group)
        group.coast()
        fold_wings(group)


class TakeOff(Action):
    """Spring up and forward. It belongs in `on_enter`."""

    pace: float = setting(0.6, "Its speed, as a share of max_speed.", gt=0, le=1)
    climb: float = setting(50.0, "The angle at which it rises.", unit="°", ge=0, le=89)

    def act(self, group: Group) -> None:
        _level_out(group)
        group.heading = group.heading + np.array([0, math.tan(math.radians(self.climb)), 0])
        group.velocity = group.heading * self.pace * group.trait("motion", "max_speed")[:, None]


def _level_out(group: Group) -> None:
    # The tiny part gives a heading to one that faces straight up or down.
    group.heading = group.heading * HORIZONTAL + (1e-6, 0, 0)


# Signalling.


class Call(Action):
    """Make a sound, which fades with distance and with time."""

    loudness: float = setting(1.0, "The reading beside the caller, at first.", gt=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which it halves.", unit="units")
    half_life: float = setting(0.5, "The time in which it halves.", unit="s", ge=1e-3, le=1e6)

    def act(self, group: Group) -> None:
        group.call(self.loudness, self.carry, self.half_life)


class Send(Action):
    """Send an event to everyone, as `sim.send` does, unless it is already on its way."""

    event: str = setting(..., "The event's name.")

    def act(self, group: Group) -> None:
        group.send(self.event)


class Lay(Action):
    """Leave a scent behind."""

    scent: ScentName = setting(..., "A name in `scents`.")
    rate: Amount = setting("1", "The amount: a number or an expression.", unit="1/s")

    def act(self, group: Group) -> None:
        group.lay(self.scent, finite_or_zero(evaluate(self.rate, group)) * group.dt)


# Living.


class TakeDamage(Action):
    """Lose health."""

    amount: float = setting(0.1, "The health lost each time, out of 1.", ge=0, le=1)

    def act(self, group: Group) -> None:
        group.set(WOUNDS, group.get(WOUNDS) + np.float32(self.amount))
        group.set(DAMAGED, True)


class Eat(Action):
    """Eat the nearest morsel in sight, if within reach. Of several Orns, the nearest gets it."""

    def act(self, group: Group) -> None:
        group.set(EATING, True)


class Attack(Action):
    """Bite the nearest prey in sight, if within reach. The nearest biter eats a kill."""

    def act(self, group: Group) -> None:
        group.set(ATTACKING, True)


class Breed(Action):
    """Give birth at the tribe's birth rate, if grown and fed."""

    def act(self, group: Group) -> None:
        group.set(BREEDING, True)


# Changing variables.


class _VariableReference(Reference):
    role = "variable"


VariableName = Annotated[str, AfterValidator(lambda name: _VariableReference(name))]
_VARIABLE_NAMES = "A name in `variables` or `globals`, or health or hunger."


def read_variable(group: Group, name: str) -> np.ndarray:
    """(n,) the present values of a variable, of health or of hunger."""
    if name not in VITALS:
        return group.recall(name)
    return group.get(HUNGER) if name == "hunger" else 1 - group.get(WOUNDS)


def write_variable(group: Group, name: str, values: ArrayLike) -> None:
    """Set a variable, health or hunger. Those two stay from 0 to 1, and ignore NaN."""
    if name not in VITALS:
        group.remember(name, values)
        return
    shares = np.where(np.isnan(values), read_variable(group, name), np.clip(values, 0, 1))
    if name == "hunger":
        group.set(HUNGER, shares)
    else:
        group.set(WOUNDS, 1 - shares)


class Set(Action):
    """Give a variable a value. A global takes that of the Orn with the lowest id."""

    variable: VariableName = setting(..., _VARIABLE_NAMES)
    to: Amount = setting(..., "A number or an expression.")

    def act(self, group: Group) -> None:
        values = evaluate(self.to, group, self.variable)
        if self.variable in group.globals:
            group.set_global(self.variable, values[np.argmin(group.id)])
        else:
            write_variable(group, self.variable, values)


class Add(Action):
    """Add to a variable. A global gets the sum over all who do so."""

    variable: VariableName = setting(..., _VARIABLE_NAMES)
    amount: Amount = setting("1", "A number or an expression. With `* dt`, it is a rate.")

    def act(self, group: Group) -> None:
        amounts = evaluate(self.amount, group, self.variable)
        if self.variable in group.globals:
            total = np.sum(amounts, dtype=float)
            group.set_global(self.variable, group.globals[self.variable] + total)
        else:
            write_variable(group, self.variable, read_variable(group, self.variable) + amounts)


# Coming and going.


class _TribeReference(Reference):
    role = "tribe"


class _NewcomersVariable(Reference):
    role = "variable of an Orn"


TribeName = Annotated[str, AfterValidator(lambda name: _TribeReference(name))]
_OwnVariableName = Annotated[str, AfterValidator(lambda name: _NewcomersVariable(name))]


class Spawn(Action):
    """Add new Orns at the end of the tick, up to their tribe's `life.max_population`."""

    tribe: TribeName | None = setting(None, "The new Orns' tribe. Omitted: the spawner's.")
    count: Amount = setting("1", "How many. A fraction is a chance, so `5 * dt` is 5 a second.")
    at: PlaceName | None = setting(None, "Anywhere in this place. Omitted: at the spawner.")
    ahead: Amount = setting("0", "How far ahead of that point each one starts.", unit="units")
    speed: Amount | None = setting(None, "Their speed. Omitted: the spawner's.", unit="units/s")
    spread: float = setting(
        0.0, "The most that each faces away from the spawner's heading.", unit="°", ge=0, le=180
    )
    variables: dict[_OwnVariableName, Amount] = setting(
        {}, 'First values, as the spawner reads them: { size = "size" } is inherited.'
    )

    def act(self, group: Group) -> None:
        wanted = np.fmax(self._read(group, "count", self.count), 0.0)  # NaN is none.
        counts = (np.minimum(wanted, MAX_ORNS) + group.random(self._purpose)).astype(int)
        limits = group.trait_table.records["life"]["max_population"]
        for own in np.unique(group.tribe[counts > 0]):
            (places,) = ((group.tribe == own) & (counts > 0)).nonzero()
            places = places[np.argsort(group.id[places])]
            tribe = self.tribe or group.tribe_names[own]
            # One more than can ever fit is enough to bring the notice, however many are asked for.
            most = limits[group.tribe_names.index(tribe)] + 1
            granted = np.diff(np.minimum(np.cumsum(counts[places]), most), prepend=0)
            self._spawn(Spawners.of(group.take(places), granted), tribe)

    def _spawn(self, spawners: Spawners, tribe: str) -> None:
        position, velocity, heading = spawners.position, spawners.velocity, spawners.heading
        if self.at:
            position = spawners.points_in(self.at, f"{self._purpose} place")
        if self.spread:
            heading = self._spread_out(spawners)
        if self.speed or self.spread:
            speeds = np.linalg.norm(velocity, axis=1)
            if self.speed:
                speeds = finite_or_zero(self._read(spawners, "speed", self.speed))
            # The tiny speed gives its heading to one that starts at rest.
            velocity = heading * np.where(speeds == 0, 1e-9, speeds)[:, None]
        ahead = finite_or_zero(self._read(spawners, "ahead", self.ahead))
        variables = {name: self._read(spawners, name, to) for name, to in self.variables.items()}
        spawners.spawn(tribe, position + heading * ahead[:, None], velocity, variables)

    def _spread_out(self, spawners: Spawners) -> Floats:
        """(n, 3) directions that fill a cone round each heading evenly, or a fan in a plane."""
        heading, widest = spawners.heading, math.radians(self.spread)
        share = spawners.random(f"{self._purpose} angle")[:, None]
        if spawners.world.flat_axis is None:
            angle = np.arccos(1 - share * (1 - math.cos(widest)))
        else:
            angle = share * widest
        aside = spawners.random_directions(f"{self._purpose} side")
        aside = np.cross(np.cross(heading, aside), heading)
        aside /= np.linalg.norm(aside, axis=1, keepdims=True) + 1e-20
        return heading * np.cos(angle) + aside * np.sin(angle)

    def _read(self, group: Group, key: str, amount: str) -> np.ndarray:
        return evaluate(amount, group, f"{self._purpose} {key}")

    @cached_property
    def _purpose(self) -> str:
        """Gives it random draws that differ from those of a state's other spawns."""
        return f"spawn {self.model_dump_json(exclude_defaults=True)}"


class Remove(Action):
    """Leave the simulation at the end of the tick."""

    def act(self, group: Group) -> None:
        group.remove()


class Convert(Action):
    """Join another tribe at the end of the tick, with the same id and variables."""

    tribe: TribeName = setting(..., "The tribe to join.")

    def act(self, group: Group) -> None:
        group.convert(self.tribe)
