"""Making room for Orns that have been put somewhere, and have not flown there."""

from orndroids.base.columns import ORIENTATION, POSITION, VELOCITY
from orndroids.base.frame import Integers
from orndroids.base.orientation import from_heading
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.orns.data import Data
from orndroids.orns.group import Group
from orndroids.simulation.model import Model
from orndroids.world import obstacles
from orndroids.world.space import free_from_meshes


def make_room(model: Model, data: Data, rows: Integers) -> None:
    """Bring the Orns in some rows into the world, and out of its obstacles."""
    group, world = Group(data, rows), model.world
    group.set(POSITION, world.shortest(group.position * world.free))
    group.set(VELOCITY, group.velocity * world.free)
    if world.shapes:
        columns = [data.orns.columns[name] for name in Kinematics._fields]
        placed = Kinematics(*map(group.get, columns))
        parallel_for(obstacles.lift_out, len(rows), placed, world.convex, world.record)
        if world.obstacles.meshes:
            free_from_meshes(world, placed.position)
        for column, values in zip(columns, placed, strict=True):
            group.set(column, values)
        group.set(ORIENTATION, from_heading(placed.heading, world.settings.plane))


def fit_to_world(model: Model, data: Data) -> None:
    """Bring everyone into the world's plane, and into its cube if it wraps."""
    orns, world = data.orns, model.world
    orns[POSITION] = world.shortest(orns.position * world.free)
    orns[VELOCITY] = orns.velocity * world.free


def follow_obstacles(model: Model, data: Data, old: Model) -> None:
    """A convex obstacle pushes out whoever is in it at every tick, but a mesh only bars the way."""
    if model.world.obstacles.meshes:
        free_from_meshes(model.world, data.orns.writable(POSITION))
