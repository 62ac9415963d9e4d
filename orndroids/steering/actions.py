"""What a state can do besides steering: on entry, on every tick, or on exit."""

from typing import Annotated

import numpy as np

from orndroids.core.columns import Column
from orndroids.core.errors import InputError
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import Length, setting
from orndroids.sensors.readings import WOUNDS
from orndroids.tick.group import Group

# Who means to do each in this tick. All are settled together, after everyone has moved.
EATING, ATTACKING, BREEDING, DAMAGED = (
    Column(name, bool, resets="tick") for name in ("eating", "attacking", "breeding", "damaged")
)


class Action(Registered):
    """Something done to a group. Subclass it, declare any settings as fields, and write `act`."""

    def act(self, group: Group) -> None:
        raise InputError(f"The action {type(self).__name__} needs an act(self, group) method.")


AnyAction = Annotated[Action, AnyOf(Action)]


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


class Call(Action):
    """Make a sound, which fades with distance and with time."""

    loudness: float = setting(1.0, "The reading beside the caller, at first.", gt=0, le=1e6)
    carry: Length = setting(6.0, "The distance at which it halves.", unit="units")
    half_life: float = setting(0.5, "The time in which it halves.", unit="s", ge=1e-3, le=1e6)

    def act(self, group: Group) -> None:
        group.call(self.loudness, self.carry, self.half_life)


class Send(Action):
    """Send an event to everyone, as `sim.send` does, unless it is already on its way."""

    event: str = setting(..., "Its name.")

    def act(self, group: Group) -> None:
        group.send(self.event)


class TakeDamage(Action):
    """Lose health."""

    amount: float = setting(0.1, "Each time, out of 1.", ge=0, le=1)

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
