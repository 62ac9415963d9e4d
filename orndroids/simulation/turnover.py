"""Adding, removing and converting Orns, for actions, births, deaths and users' programs alike."""

from collections.abc import Iterable

import numpy as np

from orndroids.base.columns import HEADING, NO_STATE, POSITION, STATE, VELOCITY
from orndroids.base.distribution import Distribution
from orndroids.base.errors import notify_once
from orndroids.base.frame import Integers
from orndroids.brains.actions import write_variable
from orndroids.orns import requests
from orndroids.orns.data import NO_NEWCOMERS, Data
from orndroids.orns.group import Group
from orndroids.orns.requests import CONVERTED_TO, REMOVED, VITALS
from orndroids.senses.sensors import BORN, HUNGER
from orndroids.simulation.contacts import NoRoom
from orndroids.simulation.model import Model
from orndroids.simulation.placing import admit_those_that_fit, make_room


def settle_requests(model: Model, data: Data) -> bool:
    """Convert, remove and then add the Orns that were asked for. True if any may need a state."""
    orns, newcomers = data.orns, data.state.newcomers
    converts = CONVERTED_TO.name in orns.arrays
    if converts:
        (rows,) = (orns[CONVERTED_TO] >= 0).nonzero()
        convert(model, data, rows, orns[CONVERTED_TO][rows])
    if REMOVED.name in orns.arrays:
        remove(model, data, orns[REMOVED].nonzero()[0])
    if not len(newcomers):
        return converts
    data.state.newcomers = NO_NEWCOMERS
    in_turn = newcomers[np.argsort(newcomers[:, requests.TURN], kind="stable")]
    count = len(orns)
    try:
        spawn(model, data, in_turn, "action")
    except NoRoom:
        remove(model, data, admit_those_that_fit(data, np.arange(count, len(orns))))
        notify_once("motion.radius: no Orns are born or spawned while there is no room for them.")
    return len(orns) > count or converts


def remove(model: Model, data: Data, rows: Integers) -> None:
    data.orns.keep(np.delete(np.arange(len(data.orns)), rows))
    data.traits_changed()


def convert(model: Model, data: Data, rows: Integers, tribes: Integers) -> None:
    """Move Orns into `tribes`. Each loses its state, unless its brain stays the same."""
    orns = data.orns
    for old, new in set(zip(orns.tribe[rows].tolist(), tribes.tolist(), strict=True)):
        moved = rows[(orns.tribe[rows] == old) & (tribes == new)]
        before, after = model.runner_of(old).index, model.runner_of(new).index
        if before.brain == after.brain:
            orns.writable(STATE)[moved] += after.span.start - before.span.start
        else:
            orns.writable(STATE)[moved] = NO_STATE
    orns.set_tribes(rows, tribes)
    data.traits_changed()


def spawn(model: Model, data: Data, newcomers: np.ndarray, origin: requests.Origin) -> Integers:
    """Add those of the requested `newcomers` for whom their tribes have room. Returns their ids."""
    tribes = newcomers[:, requests.TRIBE].astype(int)
    places = requests.those_with_room(data, tribes, origin)
    if not len(places):
        return np.zeros(0, np.int64)
    added, newcomers = add(model, data, tribes[places]), newcomers[places]
    heading = newcomers[:, requests.HEADING]
    if (aimless := ~heading.any(axis=1)).any():
        heading[aimless] = added.where(aimless).random_directions("newcomer")
    added.set(HEADING, heading)
    added.roll = 0
    added.set(POSITION, newcomers[:, requests.POSITION])
    added.set(VELOCITY, newcomers[:, requests.VELOCITY])
    names, values = (*VITALS, *model.variables), newcomers[:, requests.VALUES]
    given = ~np.isnan(values)
    for column in given.any(axis=0).nonzero()[0]:
        whose = given[:, column]
        write_variable(added.where(whose), names[column], values[whose, column])
    make_room(model, data, added.rows)
    return added.id


def add(model: Model, data: Data, tribes: Integers) -> Group:
    """Add an Orn to each of `tribes`, with its age, appetite and variables, but no place yet."""
    added = Group(data, data.orns.add(tribes))
    data.traits_changed()
    draw_variables(model, data, added, model.variables)
    if added.tick:
        added.set(BORN, added.tick)
    # Appetites start apart, or a tribe would all turn hungry on the same tick.
    gets_hungry = model.traits.scenes_records["life"]["hunger_rate"].take(added.tribe) > 0
    if gets_hungry.any():
        added.set(HUNGER, np.where(gets_hungry, added.random("appetite") / 2, 0))
    return added


def draw_variables(model: Model, data: Data, group: Group, names: Iterable[str]) -> None:
    """Draw those variables that start from a distribution. Each scatter has its own draws."""
    for name in names:
        first = model.scene.variables[name]
        if isinstance(first, Distribution):
            stream = group.stream(f"variable {name}", data.state.scatters)
            group.remember(name, first.draw(stream, group.id))
