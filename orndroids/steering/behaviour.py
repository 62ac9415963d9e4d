"""The contract of a behaviour."""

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
    """A way to steer. Subclass it, declare any settings as annotated fields, and write `force`."""

    # The reflexes, of "obstacles" and "boundary", that a state which has it goes without.
    replaces_reflexes: ClassVar[tuple[str, ...]] = ()

    weight: float = setting(1.0, "Multiplies its force.", ge=0, le=MAX_WEIGHT)
    priority: int = setting(
        0, "Higher priorities spend the force budget first. Equals add up.", ge=-100, le=100
    )

    def force(self, group: Group) -> np.ndarray:
        """An (n, 3) acceleration in units/s², before `weight`."""
        raise InputError(f"The behaviour {type(self).__name__} needs a force(self, group) method.")

    def applies_to(self, group: Group) -> bool:
        """Whether there is anything to do in this tick. If not, `force` is not called."""
        return True

    def add_attention(self, orn: Group, attention: Attention) -> None:
        """Add what it attends to for a group of one Orn."""

    @classmethod
    def shorthands(cls) -> dict[str, dict[str, Any]]:
        return {rule: {"kind": "flock", "rules": [rule]} for rule in RULES}


AnyBehaviour = Annotated[Behaviour, AnyOf(Behaviour)]


def blank_forces(group: Group) -> Floats:
    """(n, 3) room for a kernel's result."""
    return np.empty((len(group.rows), 3), np.float32)
