"""Looking at the data between ticks: as a Frame, as one live Orn, and as that Orn's reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.columns import FRAME_COLUMNS, STATE
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Frame, Integers
from orndroids.base.look import GLOW
from orndroids.base.settings import normalise_key
from orndroids.brains.brain import BrainGraph
from orndroids.orns.data import Data
from orndroids.orns.group import Group, everyone, everyone_by_id
from orndroids.scene.keys import references
from orndroids.senses.expressions import evaluate, finite_or_zero
from orndroids.senses.measures import overall
from orndroids.senses.sensors import WOUNDS
from orndroids.simulation.model import trait_key
from orndroids.steering import Flock
from orndroids.steering.behaviour import Attention

_ASSIGNABLE = "position", "velocity", "heading"
_SENSORS_OF_SIGHT = "food_distance", "threat_distance", "prey_distance"


# Frames.


def frame_of(data: Data, shared: bool = False) -> Frame:
    """The data as arrays of its own in order of id, or `shared` with it and in its own order."""
    model, orns = data.model, data.orns
    group = everyone(data) if shared else everyone_by_id(data)
    exported: dict[str, Any] = {}
    for name, column in orns.columns.items():
        if column.exported:
            exported[name] = orns[column] if shared else group.get(column)
    core = {column.name: exported.pop(column.name) for column in FRAME_COLUMNS}
    if not np.array_equal(model.name_of_state, np.arange(len(model.name_of_state))):
        core["state"] = model.name_of_state.take(core["state"])
    captions = model.schedule.captions_at(data.time) + model.scene.captions
    return Frame(
        **core,
        state_names=model.state_names,
        tick=data.state.tick,
        time=data.time,
        stage=model.stage,
        food=model.food[data.state.ripe_at <= data.time],
        extra=_extra(data, group, exported),
        scents=dict(zip(model.scents.names, data.state.scents.copy(), strict=True)),
        captions=tuple(filter(None, (each.shown(group, model.scene.keys) for each in captions))),
        measures={name: overall(text, group) for name, text in model.scene.measures.items()},
        globals={name: float(value) for name, value in group.globals.items()},
    )


def _extra(data: Data, group: Group, exported: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Exported columns, the scene's variables, individual traits and what the look shows."""
    model, look = data.model, data.model.stage.look
    extra = exported | {name: group.recall(name) for name in model.variables}
    for key in model.traits.individual_keys(data.orns):
        extra[key] = group.trait(*key.split("."))
    name = look.colour_by
    if look.colours_by_number and name not in extra:
        dotted = trait_key(name)
        extra[name] = group.trait(*dotted.split(".")) if dotted else group.sense(name)
    if isinstance(look.glow, str):
        extra[GLOW] = finite_or_zero(evaluate(look.glow, group, GLOW)).astype(np.float32)
    return extra


# One Orn.


class NoSuchOrn(InputError, IndexError):
    """An id that nobody living has."""


class NotAssignable(InputError, AttributeError):
    """An attribute that an Orn lacks, or that cannot be set."""


class Orn:
    """One Orn, read from the simulation at each use. `Simulation.orn` gives one.

    To change its `position`, `velocity` or `heading`, assign a whole vector. Once it has died,
    all but `id` and `alive` raise an InputError.

    Examples
    --------
    >>> orn = sim.orn(0)
    >>> orn.position = [1, 2, 3]
    >>> orn.position.tolist(), orn.tribe, orn.state
    ([1.0, 2.0, 3.0], 0, 'flocking')
    """

    id: int
    _present: Callable[[], Data]
    _change: Callable[..., Any]

    def __init__(self, present: Callable[[], Data], change: Callable[..., Any], id: int) -> None:
        vars(self).update(_present=present, _change=change, id=id)
        self._group()

    def __setattr__(self, name: str, value: ArrayLike) -> None:
        if name not in _ASSIGNABLE:
            raise NotAssignable(f'An Orn\'s "{name}" cannot be set. {suggest(name, _ASSIGNABLE)}')
        self._change(lambda model, data: setattr(self._group(data), name, value))

    def __repr__(self) -> str:
        if not self.alive:
            return f"<Orn {self.id}: dead>"
        return f"<Orn {self.id}: tribe {self.tribe}, {self.state}>"

    def _group(self, data: Data | None = None) -> Group:
        data = data or self._present()
        row = None if np.ndim(self.id) else data.orns.row_of(self.id)
        if row is None:
            raise NoSuchOrn(f"No living Orn has the id {self.id!r}. See frame().id.")
        return Group(data, np.array([row]))

    @property
    def position(self) -> Floats:
        """(3,) where it is, in units."""
        return _read_only(self._group().position[0])

    @property
    def velocity(self) -> Floats:
        """(3,) its velocity, in units/s."""
        return _read_only(self._group().velocity[0])

    @property
    def heading(self) -> Floats:
        """(3,) the unit vector along which it faces, which it keeps at rest."""
        return _read_only(self._group().heading[0])

    @property
    def alive(self) -> bool:
        """Whether it is still in the simulation."""
        return self._present().orns.row_of(self.id) is not None

    @property
    def tribe(self) -> int:
        """Its tribe, numbered from 0."""
        return int(self._group().tribe[0])

    @property
    def state(self) -> str:
        """The name of its brain's state."""
        model = self._present().model
        return model.state_names[model.name_of_state[self._group().get(STATE)[0]]]

    def sense(self, sensor: str) -> float:
        """Its reading of the `sensor` with this name. Truth values read as 0 and 1.

        Examples
        --------
        >>> sim.orn(0).sense("health")
        1.0
        """
        return float(self._group().sense(sensor)[0])


def _read_only(vector: Floats) -> Floats:
    vector.flags.writeable = False  # Writing to one part of this copy would change nothing.
    return vector


# The reasons for what an Orn does.


@dataclass(frozen=True)
class Inspection:
    """All that bears on one Orn. `Simulation.inspect` gives one.

    Attributes
    ----------
    id, tribe : int
    state : str
        The name of its brain's state.
    position, velocity, heading : (3,) floats
        In units, in units/s, and as a unit vector.
    neighbours : (k,) ints
        The ids of those whom its behaviours count.
    radii : dict of float
        How far each of its rules and senses reaches, in units.
    field_of_view : float
        The narrowest of theirs, in degrees.
    forces : dict of (3,) floats
        Each rule's and behaviour's force in the last tick, in units/s², as the budget left it.
    wander_target : (3,) floats or None
        The point that its wander turns it to.
    senses : dict of float or bool
        The readings of the sensors that matter to it.
    graph : BrainGraph
        Its brain's nodes and edges.
    lit : frozenset of str
        The graph's nodes that lead to its state.
    fired : str
        Why it entered that state.

    Examples
    --------
    >>> sim.watch(0)
    >>> sim.step()
    >>> seen = sim.inspect()
    >>> seen.radii["separation"], seen.forces["separation"].shape
    (2.0, (3,))
    """

    id: int
    tribe: int
    state: str
    position: Floats
    velocity: Floats
    heading: Floats
    neighbours: Integers
    radii: dict[str, float]
    field_of_view: float
    forces: dict[str, Floats]
    wander_target: Floats | None
    senses: dict[str, float]
    graph: BrainGraph
    lit: frozenset[str]
    fired: str


def inspect(data: Data, row: int, forces: dict[str, Floats]) -> Inspection:
    model, orn = data.model, Group(data, np.array([row]))
    tribe, state = int(orn.tribe[0]), int(orn.get(STATE)[0])
    attention = Attention()
    for behaviour, owner in model.states[state].stack.behaviours:
        behaviour.add_attention(orn.owned_by(owner), attention)
    senses = {name: orn.sense(name)[0].item() for name in _relevant_sensors(data, tribe)}
    if any(name in senses for name in _SENSORS_OF_SIGHT):
        attention.radii["sight"] = float(orn.trait("senses", "sight")[0])
        view = float(orn.trait("senses", "field_of_view")[0])
        attention.field_of_view = min(attention.field_of_view, view)
    runner = model.runner_of(tribe)
    lit, fired = runner.explain(orn)
    return Inspection(
        id=int(orn.id[0]),
        tribe=tribe,
        state=model.state_names[model.name_of_state[state]],
        position=orn.position[0],
        velocity=orn.velocity[0],
        heading=orn.heading[0],
        neighbours=np.array(sorted(attention.neighbours), np.int64),
        radii=attention.radii,
        field_of_view=attention.field_of_view,
        forces=dict(forces),
        wander_target=attention.wander_target,
        senses=senses,
        graph=runner.brain.graph(runner.library),
        lit=lit,
        fired=fired,
    )


def _relevant_sensors(data: Data, tribe: int) -> list[str]:
    """Those that its brain tests, and any others whose readings mean something in this scene."""
    model = data.model
    names, indexes = [], [model.runner_of(tribe).index]
    while indexes:
        index = indexes.pop(0)
        names += [name for _, name, role in references(index.brain) if role == "sensor"]
        indexes += index.inner.values()
    names += [*model.scene.variables, *model.scene.scents]
    if WOUNDS in data.orns:
        names += ["hunger", "health", "age"]
    names += ["time_in_state", "speed"]
    has_subject = {
        "light": len(model.lights) > 0,
        "sound": len(data.state.sounds) > 0,
        "food_distance": len(model.food) > 0,
        "threat_distance": "flee" in model.traits.relations[tribe],
        "prey_distance": "chase" in model.traits.relations[tribe],
    }
    names += [name for name, has in has_subject.items() if has]
    return list({normalise_key(name): name for name in names}.values())


def rules_in_force(data: Data) -> frozenset[str]:
    """The rules that some Orn's state steers by, and that are switched on and have a weight."""
    table = data.model.traits
    found: set[str] = set()
    for runner in data.model.runners:
        tribes = list(runner.tribes)
        for number, bound in runner.states.items():
            rules: set[str] = set()
            for behaviour, _ in bound.stack.behaviours:
                if isinstance(behaviour, Flock) and behaviour.weight:
                    rules.update(behaviour.rules)
            if rules <= found or (len(runner.states) > 1 and number not in data.orns.state):
                continue
            rows = tribes if table.row_of_state is None else table.row_of_state[tribes, number]
            for rule in rules - found:
                settings = table.records[rule]
                if np.logical_and(settings["enabled"], settings["weight"])[rows].any():
                    found.add(rule)
    return frozenset(found)
