"""What a state can do besides steering: on entry, on every tick, or on exit."""

from typing import Annotated

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.registry import AnyOf, Registered
from orndroids.core.settings import Length, setting
from orndroids.sensors import sounds
from orndroids.steering.group import Group


class Action(Registered):
    """Something done to a group at once."""

    def act(self, group: Group) -> None:
        raise InputError(f"The action {type(self).__name__} needs an act(self, group) method.")


AnyAction = Annotated[Action, AnyOf(Action)]


class Stop(Action):
    """Stand still for this tick, whatever the steering, and keep the heading."""

    def act(self, group: Group) -> None:
        group.orns.velocity[group.rows] = 0
        group.orns.column("standing", bool)[group.rows] = True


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
        made = sounds.made(
            group.position[np.argsort(group.random(self.kind))],
            self.loudness,
            self.carry,
            self.half_life,
        )
        group.around.now.calls = np.vstack([group.around.now.calls, made])


class Send(Action):
    """Send an event to everyone, as `sim.send` does, unless it is already on its way."""

    event: str = setting(..., "Its name.")

    def act(self, group: Group) -> None:
        if self.event not in group.around.now.events:
            group.around.now.events.append(self.event)


class TakeDamage(Action):
    """Lose health."""

    amount: float = setting(0.1, "Each time, out of 1.", ge=0, le=1)

    def act(self, group: Group) -> None:
        group.orns.column("wounds")[group.rows] += np.float32(self.amount)
        group.orns.column("intent to suffer", bool)[group.rows] = True


class _Intent(Action):
    """Settled after everyone has moved, so that rivals are judged together."""

    def act(self, group: Group) -> None:
        group.orns.column(f"intent to {self.kind}", bool)[group.rows] = True


class Eat(_Intent):
    """Eat the nearest morsel in sight, if within reach. Of several Orns, the nearest gets it."""


class Attack(_Intent):
    """Bite the nearest prey in sight, if within reach. The nearest biter eats a kill."""


class Breed(_Intent):
    """Give birth at the tribe's birth rate, if grown and fed."""
