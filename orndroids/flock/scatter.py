"""The scatter, which is what a click does, and also how a flight starts.

Every Orn keeps its id, its tribe and its state, and gets a new random position, heading and speed.
The tribes then have to find each other again.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from orndroids.base import rng
from orndroids.base.columns import HEADING, ORIENTATION, POSITION, VELOCITY
from orndroids.base.frame import Floats
from orndroids.base.orientation import from_heading
from orndroids.jit.vectors import JUST_UNDER

if TYPE_CHECKING:
    from orndroids.orns.data import Data
    from orndroids.orns.group import Group
    from orndroids.simulation.model import Model

SOLID_SPACING = 2.4  # Radii. Bodies that are strewn as densely as a grid of this pitch part easily.


def scatter(model: "Model", data: "Data", everyone: "Group") -> None:
    """Throw everyone about, and start the scene's variables, globals and scents again."""
    orns, state = data.orns, data.state
    state.scatters += 1
    state.globals = {}
    state.scents = model.scents.blank()
    for column in model.variables.values():
        orns[column] = column.blank(len(orns))
    orns.reset([column for column in orns.columns.values() if column.resets == "scatter"])
    throw(model, everyone, state.scatters)


def throw(model: "Model", group: "Group", scatters: int) -> None:
    """Draw some Orns' positions and velocities. Each count of `scatters` has its own draws."""
    purpose = f"scatter {scatters}"
    stream = group.stream(f"{purpose} place")
    group.set(POSITION, _positions(group, stream))
    for number, tribe in enumerate(model.scene.tribes):
        if tribe.spawn in model.world.places and len(members := group.where(group.tribe == number)):
            place = model.world.places[tribe.spawn]
            members.set(POSITION, model.world.within(place, stream, members.id))

    heading = _headings(group, purpose)
    group.set(HEADING, heading)
    group.set(ORIENTATION, from_heading(heading, model.world.settings.plane))
    group.set(VELOCITY, heading * _speeds(model, group, purpose)[:, None])
    _start_in_formations(model, group)


def _start_in_formations(model: "Model", group: "Group") -> None:
    """Tribes whose `spawn` is a formation start at rest in its slots, as far as those go."""
    plane = model.world.settings.plane
    for name, formation in model.scene.formations.items():
        tribes = [number for number, tribe in enumerate(model.scene.tribes) if tribe.spawn == name]
        members = group.where(np.isin(group.tribe, tribes))
        if len(members) and name not in model.world.places:
            slots = formation.slots(formation.layout(len(members), plane), plane)
            members = members.take(np.argsort(members.id)[: len(slots)])
            members.position = slots[np.arange(len(members)) * len(slots) // len(members)]
            members.velocity = 0


def _positions(group: "Group", stream: np.uint64) -> Floats:
    """(n, 3) all over the world, or in one ball or disc that is big enough for everyone."""
    world, settings = group.world, group.world.settings
    if settings.start == "uniform":
        return world.anywhere(stream, group.id)
    room = max(len(group.bodies.id), 1) / math.pi
    spacings = math.cbrt(0.75 * room) if world.dimensions == 3 else room**0.5
    body = float(group.trait("motion", "radius").mean(dtype=float)) if len(group) else 0.0
    spacing = max(settings.start_spacing, SOLID_SPACING * body)
    radius, squash = spacing * spacings, 1.0
    if settings.start == "sheet" and world.dimensions == 3:  # Six Orns deep at its middle.
        squash = min(3 * spacing / radius, 1)
    radius /= squash**0.5  # Flattening the ball widens it, so that it keeps its volume.
    if world.soft:
        radius = min(radius, 0.85 * world.radius)
    return world.in_ball(stream, group.id, radius) * np.array([1, squash**1.5, 1], np.float32)


def _headings(group: "Group", purpose: str) -> Floats:
    """(n, 3) any way at all, or else close to one level way that they all share."""
    heading, world = group.random_directions(f"{purpose} heading"), group.world
    if world.settings.start in ("aligned", "sheet"):
        shared = rng.directions(group.stream(purpose), np.zeros(1, int), world.flat_axis or 1)
        heading = shared + 0.2 * heading
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    return heading


def _speeds(model: "Model", group: "Group", purpose: str) -> np.ndarray:
    """(n,) from each Orn's mover's range of shares of its top speed."""
    share, movers = group.random(purpose), group.trait("motion", "mover")
    for number, mover in model.movers.items():
        low, high = mover.start_speed
        share[movers == number] = low + (high - low) * share[movers == number]
    return share * group.trait("motion", "max_speed") * JUST_UNDER
