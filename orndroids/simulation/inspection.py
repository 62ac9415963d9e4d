"""One Orn: as a live object, and the reasons for what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.columns import STATE
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import normalise_key
from orndroids.brains.brain import BrainGraph
from orndroids.orns.data import Tick
from orndroids.orns.group import Group
from orndroids.scene.keys import references
from orndroids.senses.sensors import WOUNDS
from orndroids.simulation.model import Model
from orndroids.steering import Flock
from orndroids.steering.behaviour import Attention

# One Orn as a live object.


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


@dataclass(frozen=True)
class Inspection:
    """All that bears on one Orn."""

    id: int
    tribe: int
    state: str
    position: Floats
    velocity: Floats
    heading: Floats
    neighbours: Integers  # The ids of those whom its behaviours count.
    radii: dict[str, float]  # As they are in force.
    field_of_view: float  # In degrees.
    forces: dict[str, Floats]  # As applied in the last tick, after the budget.
    wander_target: Floats | None
    senses: dict[str, float]  # A bool where the sensor gives truth values.
    graph: BrainGraph
    lit: frozenset[str]  # The graph's nodes that lead to its state.
    fired: str  # Why it entered that state.


def inspect(model: Model, now: Tick, row: int, forces: dict[str, Floats]) -> Inspection:
    orn, attention = Group(now, np.array([row])), Attention()
    tribe, state = int(orn.tribe[0]), int(orn.get(STATE)[0])
    for behaviour, owner in model.states[state].stack.behaviours:
        behaviour.add_attention(orn.owned_by(owner), attention)
    senses = {name: orn.sense(name)[0].item() for name in _relevant_sensors(model, now, tribe)}
    if any(name in senses for name in ("food_distance", "threat_distance", "prey_distance")):
        attention.radii["sight"] = float(orn.trait("senses", "sight")[0])
        view = float(orn.trait("senses", "field_of_view")[0])
        attention.field_of_view = min(attention.field_of_view, view)
    runner = model.runner_of(tribe)
    return Inspection(
        *(int(orn.id[0]), tribe, model.state_names[model.name_of_state[state]]),
        *(orn.position[0], orn.velocity[0], orn.heading[0]),
        np.array(sorted(attention.neighbours), np.int64),
        attention.radii,
        attention.field_of_view,
        dict(forces),
        attention.wander_target,
        senses,
        runner.brain.graph(runner.library),
        *runner.explain(orn),
    )


def _relevant_sensors(model: Model, now: Tick, tribe: int) -> list[str]:
    """Those that its brain tests, and any others whose readings mean something in this scene."""
    constants = model.constants
    relevant = {
        **dict.fromkeys(("hunger", "health", "age"), WOUNDS in now.orns),
        **dict.fromkeys(("time_in_state", "speed"), True),
        "light": len(constants.lights),
        "sound": len(now.state.sounds),
        "food_distance": len(constants.food),
        "threat_distance": "flee" in constants.traits.relations[tribe],
        "prey_distance": "chase" in constants.traits.relations[tribe],
    }
    indexes = [model.runner_of(tribe).index]
    for index in indexes:
        indexes += index.inner.values()
    tested = [name for i in indexes for _, name, role in references(i.brain) if role == "sensor"]
    names = [
        *tested,
        *model.scene.variables,
        *model.scene.scents,
        *(name for name, means in relevant.items() if means),
    ]
    return list({normalise_key(name): name for name in names}.values())


def rules_in_force(model: Model, now: Tick) -> frozenset[str]:
    """The rules that some Orn's state steers by, and that are switched on and have a weight."""
    table = now.trait_table
    found: set[str] = set()
    for runner in model.runners:
        tribes = list(runner.tribes)
        for number, bound in runner.states.items():
            flocks = [each for each, _ in bound.stack.behaviours if isinstance(each, Flock)]
            rules = {rule for flock in flocks if flock.weight for rule in flock.rules} - found
            if not rules or (len(runner.states) > 1 and number not in now.orns.state):
                continue
            rows = tribes if table.row_of_state is None else table.row_of_state[tribes, number]
            for rule in rules:
                settings = table.records[rule]
                if (settings["enabled"] * settings["weight"])[rows].any():
                    found.add(rule)
    return frozenset(found)
