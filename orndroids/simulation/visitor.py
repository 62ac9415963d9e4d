"""Keeping Orns out of the space round a visitor's head, when swerving has not been enough."""

import math

import numpy as np

from orndroids.base.frame import Floats
from orndroids.orns.data import Data, VisitorHead
from orndroids.orns.group import Group, everyone
from orndroids.steering.visitor import directions, dots, least_gaps, nearby
from orndroids.world.convex import SKIN
from orndroids.world.space import World

_SMOOTHING_SECONDS = 0.15  # Of the head's velocity: it is placed once a frame, and not each tick.
_JUMP = 4.0  # A head that moves so many radii in a tick has jumped, and sweeps nobody along.
_AXES = np.vstack([np.eye(3), -np.eye(3)])


def make_way(data: Data, before: Floats, scale: float) -> None:
    """Slide aside each Orn whose step from (N, 3) `before` came too near the head.

    The head's own step counts too, so nobody crosses it between ticks, however fast either goes.
    """
    head, dt = data.state.visitor, data.model.dt
    assert head
    moved = np.subtract(head.position, head.last_position)
    if head.radius and math.hypot(*moved) > _JUMP * head.radius:
        moved, head = 0 * moved, head._replace(velocity=(0, 0, 0))
    share = 1 - math.exp(-dt / _SMOOTHING_SECONDS)
    velocity = head.velocity + share * (moved / dt - head.velocity)
    data.state.visitor = VisitorHead(
        head.position, head.radius, head.position, tuple(velocity.tolist())
    )
    if not head.radius:
        return

    near = nearby(everyone(data), scale, 1, dt, math.hypot(*moved) / dt)
    if not len(near):
        return
    gaps, end = least_gaps(near, scale), near.position - head.position
    step = data.model.world.shortest(near.position - before[near.rows]) - moved
    met, contact = _first_contact(end - step, step, gaps)
    if met.any():
        _slide(near.where(met), end[met], contact[met], gaps[met])


def _first_contact(
    start: np.ndarray, step: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which steps meet a ball about the origin, and where: at once, if they start in it."""
    along, length = dots(start, step), dots(step, step) + 1e-30
    closest = start + step * np.clip(-along / length, 0, 1)[:, None]
    root = np.sqrt(np.maximum(along**2 - length * (dots(start, start) - radii**2), 0))
    contact = start + step * np.clip((-along - root) / length, 0, 1)[:, None]
    return dots(closest, closest) < radii**2, contact


def _slide(group: Group, end: np.ndarray, contact: np.ndarray, radii: np.ndarray) -> None:
    """Move them out to the plane that touches the ball where they met it, or else another way."""
    world, position = group.world, group.position
    # A flat world cuts the ball in a smaller circle.
    radii = np.sqrt(np.maximum(radii**2 - dots(end * (1 - world.free), end), 0))
    outward = directions(group, contact, radii + 1e-6)
    axes = [np.broadcast_to(axis, outward.shape) for axis in _AXES if axis @ world.free]
    ways = np.stack([outward, *axes])  # (ways, n, 3)
    pushes = np.maximum(radii - np.einsum("wij,ij->wi", ways, end), 0)
    costs = np.where(_is_clear(world, position, ways, pushes), pushes, np.inf)
    costs[0, np.isfinite(costs[0])] = -1  # Straight out is best, if it is clear.
    best = costs.argmin(axis=0), np.arange(len(group))
    push = np.where(np.isfinite(costs[best]), pushes[best], 0)
    group.position = position + ways[best] * push[:, None]


def _is_clear(world: World, position: Floats, ways: np.ndarray, pushes: np.ndarray) -> np.ndarray:
    """(ways, n) whether each push stays in the world and short of every obstacle."""
    ends = np.linalg.norm(position + ways * pushes[..., None], axis=-1)
    clear_for = world.cast(np.tile(position, (len(ways), 1)), ways.reshape(-1, 3), SKIN / 2)
    edge = world.radius if world.soft else np.inf
    return (clear_for.reshape(pushes.shape) > pushes) & (ends < edge)
