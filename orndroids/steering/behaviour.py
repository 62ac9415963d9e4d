"""The base class of every behaviour."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats
from orndroids.base.registry import AnyOf, Registered
from orndroids.base.settings import setting
from orndroids.flock.rules import MAX_WEIGHT, RULES
from orndroids.orns.group import Group


@dataclass
class Attention:
    """What one Orn's behaviours attend to, which the inspector draws."""

    neighbours: set[int] = field(default_factory=set)  # ids
    radii: dict[str, float] = field(default_factory=dict)
    field_of_view: float = 360.0  # degrees
    wander_target: Floats | None = None


class Behaviour(Registered):
    """A way to steer. Subclass it, declare any settings as annotated fields, and write `force`.

    Scene files know it by its class's name in snake_case.

    Examples
    --------
    >>> class Drag(Behaviour):
    ...     rate: float = 0.5
    ...
    ...     def force(self, group):
    ...         return -self.rate * group.velocity
    >>> scene = Scene(steering=["flock", Drag(rate=2)])
    >>> scene == Scene(steering=["flock", {"kind": "drag", "rate": 2}])
    True
    """

    # The reflexes, of "obstacles" and "boundary", that are left out of a state which has it.
    replaces_reflexes: ClassVar[tuple[str, ...]] = ()

    weight: float = setting(1.0, "Multiplies its force.", ge=0, le=MAX_WEIGHT)
    priority: int = setting(
        0, "Higher priorities use up max_force first. Equal ones add up.", ge=-100, le=100
    )

    def force(self, group: Group) -> np.ndarray:
        """The steering force on each Orn. It is called once a tick for each state that has it.

        Parameters
        ----------
        group
            The n Orns to steer.

        Returns
        -------
        ndarray
            (n, 3) accelerations in units/s², before `weight` multiplies them.

        Examples
        --------
        >>> Wind(push=(2, 0, 0)).force(group)[0].tolist()
        [2.0, 0.0, 0.0]
        """
        raise InputError(f"The behaviour {type(self).__name__} needs a force(self, group) method.")

    def applies_to(self, group: Group) -> bool:
        """Whether there is anything to do in this tick. If not, `force` is not called.

        Parameters
        ----------
        group
            The Orns that `force` would be given.

        Examples
        --------
        >>> Seek(target="lure").applies_to(group)  # Nobody is holding the lure.
        False
        """
        return True

    def add_attention(self, orn: Group, attention: Attention) -> None:
        """Tell the inspector what to draw round the Orn that it is watching.

        Parameters
        ----------
        orn
            A group of that one Orn.
        attention
            Add to its `neighbours`, a set of ids, and its `radii`, named lengths in units.

        Examples
        --------
        >>> class Shy(Behaviour):
        ...     def add_attention(self, orn, attention):
        ...         attention.radii["personal space"] = 2.0
        """

    @classmethod
    def shorthands(cls) -> dict[str, dict[str, Any]]:
        """Each rule's name, which stands for a `flock` of that rule alone.

        Examples
        --------
        >>> Behaviour.shorthands()["cohesion"]
        {'kind': 'flock', 'rules': ['cohesion']}
        """
        return {rule: {"kind": "flock", "rules": [rule]} for rule in RULES}


AnyBehaviour = Annotated[Behaviour, AnyOf(Behaviour)]


def blank_forces(group: Group) -> Floats:
    """An (n, 3) array for a kernel to fill."""
    return np.empty((len(group.rows), 3), np.float32)
