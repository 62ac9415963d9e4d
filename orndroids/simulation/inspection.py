"""One Orn at a time: as a live object, and with the reasons for what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.brains.graph import BrainGraph
from orndroids.core.errors import InputError
from orndroids.core.frame import Floats, Integers
from orndroids.sensors.readings import SENSORS
from orndroids.simulation.plan import Plan
from orndroids.steering.group import Group
from orndroids.steering.rules import WanderCircle
from orndroids.steering.wanders import CircleWander


def _vector(name: str) -> Any:
    def read(orn: "Orn") -> Floats:
        vector = getattr(orn._group(), name)[0]
        vector.flags.writeable = False  # Writing to one part of this copy would change nothing.
        return vector

    def write(orn: "Orn", value: ArrayLike) -> None:
        group = orn._group()
        setattr(group, name, value)
        group.around.forget()

    return property(read, write, doc="(3,). Assign a whole vector to change it.")


class Orn:
    """One Orn, read from the simulation at each use."""

    position: Floats = _vector("position")
    velocity: Floats = _vector("velocity")
    heading: Floats = _vector("heading")

    def __init__(self, plan: Callable[[], Plan], id: int) -> None:
        self._plan, self.id = plan, id
        self._group()

    def _group(self) -> Group:
        around = self._plan().around
        if (row := around.orns.row_of(self.id)) is None:
            raise NoSuchOrn(f"No living Orn has the id {self.id}. See frame().id.")
        return Group(around, np.array([row]))

    @property
    def alive(self) -> bool:
        return self._plan().around.orns.row_of(self.id) is not None

    @property
    def tribe(self) -> int:
        return int(self._group().tribe[0])

    @property
    def state(self) -> str:
        plan, group = self._plan(), self._group()
        return plan.state_names[plan.name_of_slot[group.orns.state[group.rows[0]]]]

    def sense(self, sensor: str) -> float:
        """A reading, such as "hunger"."""
        return float(self._group().sense(sensor)[0])

    def __repr__(self) -> str:
        return f"<Orn {self.id}: {f'tribe {self.tribe}, {self.state}' if self.alive else 'dead'}>"


class NoSuchOrn(InputError, IndexError):
    """An id that nobody living has."""


@dataclass(frozen=True)
class Inspection:
    """All that bears on one Orn."""

    id: int
    tribe: int
    state: str
    position: Floats
    velocity: Floats
    heading: Floats
    neighbours: Integers  # The ids of those whom a local rule counts.
    radii: dict[str, float]
    field_of_view: float  # In degrees.
    forces: dict[str, Floats]  # As applied in the last tick, after the budget.
    wander_target: Floats | None
    senses: dict[str, float]
    graph: BrainGraph
    lit: frozenset[str]  # The graph's nodes that lead to its state.
    fired: str  # Why it entered that state.


def inspect(plan: Plan, row: int, forces: dict[str, Floats]) -> Inspection:
    around, scene = plan.around, plan.scene
    orn = Orn(lambda: plan, int(around.orns.id[row]))
    traits, mind = scene.traits_of(scene.all_tribes[orn.tribe]), plan.mind_of(orn.tribe)
    rules = {name: getattr(traits, name) for name in ("cohesion", "separation", "alignment")}
    local = {
        name: rule
        for name, rule in rules.items()
        if rule.enabled and (rule.neighbourhood != "tribe" or name == "separation")
    }
    by_radius = {name: rule for name, rule in local.items() if rule.neighbourhood != "nearest"}
    radii = {name: rule.radius for name, rule in by_radius.items()}
    views = [rule.field_of_view for rule in by_radius.values()]
    if traits.dodge.enabled and scene.numTribes > 1:
        radii["dodge"] = traits.dodge.radius
    senses = _senses(plan, orn)
    if any(name in senses for name in ("food_distance", "threat_distance", "prey_distance")):
        radii["sight"] = traits.senses.sight
        views.append(traits.senses.field_of_view)
    return Inspection(
        *(orn.id, orn.tribe, orn.state, orn.position, orn.velocity, orn.heading),
        _neighbours(plan, orn, list(local.values()), radii.get("dodge", 0)),
        radii,
        min(views, default=360.0),
        dict(forces),
        _wander_target(plan, row, traits.wander if "wander" in forces else None),
        senses,
        mind.wiring.brain.graph(mind.library),
        *mind.explain(row),
    )


def _senses(plan: Plan, orn: Orn) -> dict[str, float]:
    """The readings that mean something in this scene."""
    around = plan.around
    relations, living = around.relations[orn.tribe], "wounds" in around.orns.columns
    relevant = {
        **dict.fromkeys(("speed", "time_in_state"), True),
        **dict.fromkeys(("hunger", "health", "age"), living),
        "food_distance": len(around.food),
        "threat_distance": "flee" in relations,
        "prey_distance": "chase" in relations,
        "light": around.lights,
        "sound": len(around.now.sounds),
    }
    return {name: orn.sense(name) for name in SENSORS if relevant.get(name)}


def _neighbours(plan: Plan, orn: Orn, rules: list[Any], dodge: float) -> Integers:
    orns = plan.around.orns
    offsets = plan.world.shortest(orns.position - orn.position)
    distance = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    mates = (orns.tribe == orn.tribe) & (orns.id != orn.id)
    counted = plan.around.avoids[orn.tribe].take(orns.tribe) & (distance < dodge)
    for rule in rules:
        within = mates & (distance >= getattr(rule, "inner_radius", 0))
        if rule.neighbourhood != "nearest":
            least = np.cos(np.radians(rule.field_of_view) / 2) * distance
            in_view = (offsets @ orn.heading >= least) | (rule.field_of_view == 360)
            counted |= within & (distance <= rule.radius) & in_view
        elif mates.any():
            last = min(rule.nearest, np.count_nonzero(mates)) - 1
            counted |= within & (distance <= np.partition(distance[mates], last)[last])
    return np.sort(orns.id[counted])


def _wander_target(plan: Plan, row: int, rule: WanderCircle | None) -> Floats | None:
    orns, column = plan.around.orns, "wander"
    for behaviour in plan.slots[orns.state[row]].stack.behaviours:
        if isinstance(behaviour, CircleWander):
            rule, column = behaviour, CircleWander.kind
    if rule is None or column not in orns.columns:
        return None
    ahead = orns.position[row] + orns.heading[row] * rule.distance
    return ahead + orns.columns[column][row] * rule.radius
