"""The shortest ways round and over obstacles, by A* through a visibility graph of corners.

A link between two corners is tested when a search first needs it, and remembered. So there is
little to do again when an obstacle moves.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline, subroutine
from orndroids.jit.records import Record
from orndroids.jit.simd import Vec, load, vec
from orndroids.jit.vectors import across, dot, f32, flattened, length, shortest, unit
from orndroids.world.convex import first_hit, surface
from orndroids.world.corners import MARGINS, find_corners
from orndroids.world.meshes import mesh_contact, mesh_hit
from orndroids.world.obstacles import Obstacles, is_clear
from orndroids.world.space import World

STANDOFF = MARGINS[0]  # Between a surface and a body at the nearest that it aims to be.
SHALLOW = 1.0  # A goal that is buried less deep than this counts as being on the surface.
_LINK_MARGIN = 0.02
_SQUEEZE = 0.98  # Of its radius, that a body needs to see past a wall that it is pressed against.
_MOST_ROADMAPS = 16  # A scene has one for each radius, to fly and to walk.
_UNTESTED, _CLEAR, _BLOCKED = range(3)  # of a link
_UNTRIED, _HIDDEN, _REACHED = range(3)  # of a corner, in a search

# By `World.geometry_key`, since every slider and rewind makes a new World.
_roadmaps: dict[tuple[object, ...], "Roadmap"] = {}


class Roadmap(NamedTuple):
    """The corners among some obstacles for a body of one radius, and which see which."""

    obstacles: Obstacles
    radius: float
    corners: Floats  # (C, 3)
    links: np.ndarray  # (C, C). Threads that test the same link write the same answer.


class Search(NamedTuple):
    """One thread's scratch, with (C,) arrays."""

    cost: Floats  # The length of the best way so far from the start.
    estimate: Floats  # That, and the distance to the goal.
    previous: Integers  # The corner before it on that way, or -1.
    status: Integers
    reached: Integers  # The corners that have been reached, in order.


def roadmap_of(world: World, radius: float) -> Roadmap:
    """The world's roadmap for a radius, which is made once."""
    key = *world.geometry_key, radius
    roadmap = _roadmaps.get(key)
    if roadmap is None:
        for old in list(_roadmaps)[:-_MOST_ROADMAPS]:
            _roadmaps.pop(old, None)
        corners = find_corners(world, radius)
        links = np.zeros((len(corners), len(corners)), np.int8)
        roadmap = _roadmaps[key] = Roadmap(world.obstacles, radius, corners, links)
    return roadmap


def new_search(roadmap: Roadmap) -> Search:
    count = len(roadmap.corners)
    return Search(*np.empty((2, count), np.float32), *np.empty((3, count), np.int32))


# Straight lines.


@subroutine
def is_open(obstacles: Obstacles, origin: Vec, offset: Vec, radius: float, world: Record) -> bool:
    """Whether a body can go along a straight line."""
    if not is_clear(obstacles, origin, offset, radius * _SQUEEZE, world):
        return False
    # In a world that wraps, a ray meets only the copy of an obstacle that is nearest its start.
    end = shortest(origin + offset, world)
    return not world.period or is_clear(obstacles, end, -offset, radius * _SQUEEZE, world)


@subroutine
def cast(
    obstacles: Obstacles, origin: Vec, offset: Vec, padding: float, world: Record
) -> tuple[float, Vec]:
    """How far a body gets along an offset, and the normal of what stops it, or else zero."""
    way = unit(offset)
    gone, which = first_hit(obstacles.convex, origin, way, length(offset), padding, world)
    # A padded ray may give up beside a mesh, so a bare one sets the limit.
    bare, normal = mesh_hit(obstacles.meshes, origin, way, gone + padding, 0.0, world)
    if dot(normal, normal) != 0:
        gone = min(gone, max(bare + padding / dot(way, normal), 0))
    nearer, facing = mesh_hit(obstacles.meshes, origin, way, gone, padding, world)
    if dot(facing, facing) != 0:
        gone, normal = nearer, facing
    if which >= 0 and dot(normal, normal) == 0:
        normal = surface(obstacles.convex[which], origin + way * gone, world)[1]
    return gone, normal


@inline
def lifted(obstacles: Obstacles, here: Vec, offset: Vec, radius: float, world: Record) -> Vec:
    """The offset to a goal, moved to where a body fits if the goal is in or beside an obstacle."""
    gap, moved = radius + STANDOFF, offset
    for _ in range(8):  # A push out of one obstacle may lead into another.
        push, away = mesh_contact(obstacles.meshes, here + moved, vec(0, 0, 0), gap, world)
        moved += away * push
        fits = push < 1e-3
        for obstacle in obstacles.convex:
            distance, normal = surface(obstacle, here + moved, world)
            if distance < 0:  # From the very middle, the way out is toward the Orn.
                normal = surface(obstacle, here + moved - unit(offset) * 1e-3, world)[1]
            if distance < gap - 1e-3:
                moved += normal * (gap - distance)
                fits = False
        if fits:
            return moved
    return offset


# Searching.


@subroutine
def find_route(
    here: Vec, goal: Vec, roadmap: Roadmap, search: Search, world: Record
) -> tuple[bool, int, int]:
    """Whether there is a way, its last corner or -1, and how many corners the search reached."""
    obstacles, radius, corners, _ = roadmap
    cost, estimate, previous, status, reached = search
    if is_open(obstacles, here, shortest(goal - here, world), radius, world):
        return True, -1, 0
    # Every corner is taken to be in view of the start, until it is the most promising.
    for corner in range(len(corners)):
        point = load(corners, corner)
        cost[corner] = length(shortest(point - here, world))
        estimate[corner] = cost[corner] + length(shortest(goal - point, world))
        previous[corner], status[corner] = -1, _UNTRIED
    count = 0
    while True:
        best, least = -1, f32(math.inf)
        for corner in range(len(corners)):
            if estimate[corner] < least:
                best, least = corner, estimate[corner]
        if best < 0:
            return False, -1, count
        point = load(corners, best)
        if status[best] == _UNTRIED and not is_open(
            obstacles, here, shortest(point - here, world), radius, world
        ):
            cost[best], estimate[best], status[best] = math.inf, math.inf, _HIDDEN
            for earlier in range(count):
                _try_link(reached[earlier], best, goal, roadmap, search, world)
            continue
        estimate[best], status[best], reached[count] = math.inf, _REACHED, best
        count += 1
        if is_open(obstacles, point, shortest(goal - point, world), radius, world):
            return True, best, count
        for corner in range(len(corners)):
            if status[corner] == _HIDDEN:
                _try_link(best, corner, goal, roadmap, search, world)


@inline
def _try_link(
    source: int, corner: int, goal: Vec, roadmap: Roadmap, search: Search, world: Record
) -> None:
    """Reach a corner from another, if they see each other and that is its shortest way so far."""
    obstacles, radius, corners, links = roadmap
    low, high = min(source, corner), max(source, corner)
    offset = shortest(load(corners, high) - load(corners, low), world)
    cost = search.cost[source] + length(offset)
    if cost >= search.cost[corner]:
        return
    if links[low, high] == _UNTESTED:
        clear = is_open(obstacles, load(corners, low), offset, radius + _LINK_MARGIN, world)
        links[low, high] = _CLEAR if clear else _BLOCKED
    if links[low, high] == _CLEAR:
        search.cost[corner], search.previous[corner] = cost, source
        search.estimate[corner] = cost + length(shortest(goal - load(corners, corner), world))


@inline
def nearest_reachable(
    here: Vec, goal: Vec, roadmap: Roadmap, reached: Integers, world: Record
) -> Vec:
    """The point nearest a goal that can be got to from here, or from the corners reached."""
    best = _slide(here, goal, roadmap, world)
    least = length(shortest(goal - best, world))
    for corner in reached:
        point = _slide(load(roadmap.corners, corner), goal, roadmap, world)
        distance = length(shortest(goal - point, world))
        if distance < least - STANDOFF:  # Of two that are as good, it keeps to the first.
            best, least = point, distance
    return best


@subroutine
def _slide(point: Vec, goal: Vec, roadmap: Roadmap, world: Record) -> Vec:
    """Where a body comes to rest that is pulled toward a goal, and slides along what it meets."""
    padding, normal = roadmap.radius + STANDOFF, vec(0, 0, 0)
    for _ in range(16):
        offset = shortest(goal - point, world)
        was_sliding = dot(normal, normal) != 0
        if was_sliding:  # A little outward, or rounding would have it meet the same surface.
            offset = flattened(across(offset, normal), world)
            offset += normal * (1e-3 * length(offset))
        gone, normal = cast(roadmap.obstacles, point, offset, padding, world)
        point = shortest(point + unit(offset) * gone, world)
        if was_sliding:
            if gone < 0.01:
                break
            normal = vec(0, 0, 0)
    return point
