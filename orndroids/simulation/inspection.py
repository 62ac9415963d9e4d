"""The reasons for what one Orn does, as its brain and behaviours give them."""

from dataclasses import dataclass

import numpy as np

from orndroids.brains.graph import BrainGraph
from orndroids.core.columns import STATE
from orndroids.core.frame import Floats, Integers
from orndroids.core.settings import normalise_key
from orndroids.scene.references import references
from orndroids.sensors.readings import WOUNDS
from orndroids.simulation.model import Model
from orndroids.steering import Flock
from orndroids.steering.behaviour import Attention
from orndroids.tick.context import Tick
from orndroids.tick.group import Group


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
