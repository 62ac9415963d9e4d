"""Making room for Orns that have been put somewhere, and have not flown there."""

from orndroids.base.columns import ORIENTATION, POSITION, VELOCITY
from orndroids.base.orientation import from_heading
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.orns.data import Data
from orndroids.simulation.model import Model
from orndroids.simulation.step import assign_first_states, sort_rows
from orndroids.world import obstacles
from orndroids.world.space import free_from_meshes


def after_placing(model: Model, data: Data) -> None:
    """Lift Orns that were put somewhere out of any obstacle, and give them states."""
    fit_to_world(model, data)
    orns, world = data.orns, model.world
    if world.shapes:
        placed = Kinematics(*(orns.writable(orns.columns[name]) for name in Kinematics._fields))
        parallel_for(obstacles.lift_out, len(orns), placed, world.convex, world.record)
        leave_meshes(model, data)
        orns[ORIENTATION] = from_heading(orns.heading, world.settings.plane)
    sort_rows(data)
    assign_first_states(model, data)


def fit_to_world(model: Model, data: Data) -> None:
    """Bring everyone into the world's plane, and into its cube if it wraps."""
    orns, world = data.orns, model.world
    orns[POSITION] = world.shortest(orns.position * world.free)
    orns[VELOCITY] = orns.velocity * world.free


def leave_meshes(model: Model, data: Data) -> None:
    """A convex obstacle pushes out whoever is in it at every tick, but a mesh only bars the way."""
    if model.world.obstacles.meshes:
        free_from_meshes(model.world, data.orns.writable(POSITION))
