"""One Orn as a live object."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core.columns import STATE
from orndroids.core.errors import InputError, suggest
from orndroids.core.frame import Floats
from orndroids.simulation.model import Model
from orndroids.tick.context import Tick
from orndroids.tick.group import Group

_ASSIGNABLE = "position", "velocity", "heading"


class NoSuchOrn(InputError, IndexError):
    """An id that nobody living has."""


class NotAssignable(InputError, AttributeError):
    """An attribute that an Orn lacks, or that cannot be set."""


def _vector(name: str) -> Any:
    def read(orn: "Orn") -> Floats:
        vector = getattr(orn._group(), name)[0]
        vector.flags.writeable = False  # Writing to one part of this copy would change nothing.
        return vector

    return property(read, doc="(3,). Assign a whole vector to change it.")


class Orn:
    """One Orn, read from the simulation at each use."""

    id: int
    position: Floats = _vector("position")
    velocity: Floats = _vector("velocity")
    heading: Floats = _vector("heading")
    _present: Callable[[], tuple[Model, Tick]]
    _change: Callable[[Callable[[Tick], Any]], Any]

    def __init__(self, present: Callable[[], tuple[Model, Tick]], change: Any, id: int) -> None:
        vars(self).update(_present=present, _change=change, id=id)
        self._group()

    def __setattr__(self, name: str, value: ArrayLike) -> None:
        if name not in _ASSIGNABLE:
            raise NotAssignable(f'An Orn\'s "{name}" cannot be set. {suggest(name, _ASSIGNABLE)}')
        self._change(lambda tick: setattr(self._group(tick), name, value))

    def _group(self, tick: Tick | None = None) -> Group:
        tick = tick or self._present()[1]
        if np.ndim(self.id) or (row := tick.orns.row_of(self.id)) is None:
            raise NoSuchOrn(f"No living Orn has the id {self.id!r}. See frame().id.")
        return Group(tick, np.array([row]))

    @property
    def alive(self) -> bool:
        return self._present()[1].orns.row_of(self.id) is not None

    @property
    def tribe(self) -> int:
        return int(self._group().tribe[0])

    @property
    def state(self) -> str:
        model = self._present()[0]
        return model.state_names[model.name_of_state[self._group().get(STATE)[0]]]

    def sense(self, sensor: str) -> float:
        """A reading, such as "hunger"."""
        return float(self._group().sense(sensor)[0])

    def __repr__(self) -> str:
        return f"<Orn {self.id}: {f'tribe {self.tribe}, {self.state}' if self.alive else 'dead'}>"
