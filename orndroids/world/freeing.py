"""Keeping Orns out of meshes where no face bars their way."""

import numpy as np

from orndroids.core.frame import Floats
from orndroids.kernels.arguments import Kinematics
from orndroids.kernels.convex import SKIN
from orndroids.world.space import World

_WAYS = np.vstack([np.eye(3), -np.eye(3)]).astype(np.float32)
_GAP = 0.1  # units beyond the surface
_ROUNDS = 64


def free_from_meshes(world: World, position: Floats) -> None:
    """Move each buried point, in place, along an axis to the nearest open air in the world."""
    rows = np.flatnonzero(world.clearance(position) < SKIN / 2)
    ways = _WAYS[(_WAYS * world.free).any(axis=1)]
    # Along each way, how far it is to the next surface, which may only lead into another obstacle.
    exits = np.column_stack([world.cast(position[rows], way) for way in ways]) + _GAP
    for _ in range(_ROUNDS):
        exits[np.isinf(exits).all(axis=1)] = _GAP  # It only grazes an edge.
        nearest = exits.argmin(axis=1)
        reach = exits[np.arange(len(rows)), nearest]
        tried = world.shortest(position[rows] + ways[nearest] * reach[:, None])
        beyond = world.soft & (np.linalg.norm(tried, axis=1) >= world.radius)
        is_free = ~beyond & (world.clearance(tried) > SKIN)
        position[rows[is_free]] = tried[is_free]
        further = np.where(beyond, np.inf, world.cast(tried, ways[nearest]))
        # A ray gets nowhere from inside a convex obstacle.
        exits[np.arange(len(rows)), nearest] += np.where(further > 0, further, reach) + _GAP
        if not len(rows := rows[~is_free]):
            break
        exits = exits[~is_free]


def turn_back_from_meshes(world: World, before: Floats, after: Kinematics) -> None:
    """Undo each step that got into a mesh and crossed no face: by a hole, or by wrapping round."""
    rows = np.flatnonzero(world.is_in_mesh(after.position))
    rows = rows[~world.is_in_mesh(before[rows])]
    after.position[rows] = before[rows]
    after.velocity[rows] *= -1
    after.heading[rows] *= -1
