"""Each Orn's course among obstacles: along its own route to a goal, or out of a corner.

An Orn keeps the next few corners of its route. It plans again only when it loses sight of the
next one, or now and then while its goal or the obstacles are moving.
"""

import math
from typing import NamedTuple
from zlib import crc32

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, TraitRows
from orndroids.jit.simd import Vec, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import dot, length, shortest, traits_of, unit
from orndroids.orns.group import Group
from orndroids.world.convex import surface
from orndroids.world.corners import MARGINS
from orndroids.world.obstacles import Obstacles
from orndroids.world.routes import (
    Roadmap,
    Search,
    cast,
    find_route,
    is_open,
    nearest_reachable,
    new_search,
    roadmap_of,
)
from orndroids.world.space import World

NO_GOAL, STRAIGHT, DETOUR, CUT_OFF = range(4)  # The kinds of course.

_KEPT = 4  # corners of a route
_GOAL, _END, _LAST_SEEN, _CORNERS = range(4)  # The places of a route's points.
_POINTS = _CORNERS + _KEPT
_COLUMNS = (
    Column("route_kind", np.int8, initial=STRAIGHT, resets="scatter"),
    Column("route_points", shape=(3 * _POINTS,)),
    Column("route_corners", np.int32),
    Column("route_geometry", np.uint32),
)
_REVIEW_SECONDS = 0.5
_REVIEWED_TOGETHER = 64  # So that a small flock needs a roadmap in few of its ticks.
_MOST_RADII = 4  # With more than this, radii are rounded up to share roadmaps.
_BERTH = 0.2  # The gap by which a body likes to clear a corner that it cuts.

_CORNERED_SECONDS = 0.5  # An Orn with less room than this to flee looks for a way out.
_ESCAPE_SECONDS = 3.0  # How far along each way out it looks.
_RESOLVE_SECONDS = 0.3  # Of its present travel, which count in favour of keeping on.


class Courses(NamedTuple):
    """Where each of n Orns is to go next."""

    kind: Integers
    offset: Floats  # (n, 3) to the next corner, or to the end
    beyond: Floats  # The length of the route after that.
    bend: Floats  # 1 less the cosine of the turn there.
    shortfall: Floats  # From the end to the goal, where a body does not fit or cannot get there.


class _Routes(NamedTuple):
    """The route columns of all N Orns."""

    kind: Integers
    points: Floats  # (N × _POINTS, 3)
    corners: Integers  # How many are left, which may be more than are kept.
    geometry: Integers  # A checksum of the obstacles that it was planned among.


def blank_courses(count: int) -> Courses:
    numbers = np.zeros((3, count), np.float32)
    offsets = np.zeros((count, 3), np.float32)
    return Courses(np.zeros(count, np.int8), offsets, numbers[0], numbers[1], numbers[2])


# Following a route.


def follow_routes(
    group: Group, bodies: Bodies, world: World, courses: Courses, takes_detours: bool
) -> None:
    """Turn courses that lead straight to the goals, in place, into ones round the obstacles.

    Unless it `takes_detours`, that is only for those who are cut off from their goals.
    """
    kind, points, corners, geometry = (group.writable(each.of(group.owner)) for each in _COLUMNS)
    routes = _Routes(kind, points.reshape(-1, 3), corners, geometry)
    convex, meshes = world.obstacles
    checksum = crc32(convex.tobytes() + (meshes.records.tobytes() if meshes else b""))
    period = max(round(_REVIEW_SECONDS / group.dt), 1)
    shared = group.rows, bodies, courses, routes, world.record

    needs_plan = np.ones(len(group), bool)
    checks = group.traits, world.obstacles, checksum, group.tick, period, needs_plan
    parallel_for(_check_routes, len(group), *shared, *checks, grain=1024)
    if needs_plan.any():
        radii = _shared_radii(group.trait("motion", "radius"))
        for radius in np.unique(radii[needs_plan]).tolist():
            places = np.flatnonzero(needs_plan & (radii == radius))
            roadmap = roadmap_of(world, radius)
            parallel_for(_plan_some, len(places), roadmap, places, *shared, grain=32)
        geometry[group.rows[needs_plan]] = checksum
    parallel_for(_set_courses, len(group), *shared, takes_detours)


def _shared_radii(radii: Floats) -> Floats:
    if len(np.unique(radii)) <= _MOST_RADII:
        return radii
    step = radii.max() / _MOST_RADII
    return np.ceil(radii / step) * step


def _plan_some(start: int, stop: int, roadmap: Roadmap, *arguments: object) -> None:
    _plan(start, stop, new_search(roadmap), roadmap, *arguments)


@inline
def _point_ahead(routes: _Routes, row: int, number: int) -> Vec:
    """One of the corners that an Orn has yet to pass, or after those the end of its route."""
    is_corner = number < min(routes.corners[row], _KEPT)
    return load(routes.points, row * _POINTS + (_CORNERS + number if is_corner else _END))


@kernel
def _check_routes(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    courses: Courses,
    routes: _Routes,
    world: Record,
    traits: TraitRows,
    obstacles: Obstacles,
    geometry: int,
    tick: int,
    period: int,
    needs_plan: np.ndarray,
) -> None:
    """Drop the routes that are of no more use and the corners passed, and see who needs a plan."""
    points = routes.points
    for place in range(start, stop):
        row = rows[place]
        first, motion = row * _POINTS, traits_of(traits, row).motion
        here, direct = load(bodies.position, row), load(courses.offset, place)
        goal_moved = length(shortest(here + direct - load(points, first + _GOAL), world))
        stride = length(shortest(here - load(points, first + _LAST_SEEN), world))
        store(points, first + _LAST_SEEN, here)
        if (
            courses.kind[place] == NO_GOAL
            or goal_moved > length(direct) / 4 + 0.01
            or stride > 2 * motion.max_speed * world.dt + motion.radius + 0.5
        ):
            routes.kind[row] = STRAIGHT
        if routes.kind[row] == STRAIGHT:
            routes.corners[row] = 0
        if routes.kind[row] != CUT_OFF:
            store(points, first + _END, here + direct)
        needs_plan[place] = False
        if courses.kind[place] == NO_GOAL:
            continue

        ahead = shortest(_point_ahead(routes, row, 0) - here, world)
        is_stale = goal_moved > 0.01 or routes.geometry[row] != geometry
        is_due = (tick + bodies.id[row] // _REVIEWED_TOGETHER) % period == 0
        if routes.corners[row] > 0:
            onward = shortest(_point_ahead(routes, row, 1) - here, world)
            is_there = length(ahead) < 2 * MARGINS[-1] + motion.radius
            berth = 0.0 if is_there or dot(ahead, onward - ahead) < 0 else _BERTH
            if is_open(obstacles, here, onward, motion.radius + berth, world):
                needs_plan[place] = routes.corners[row] > _KEPT
                routes.corners[row] -= 1
                for at in range(first + _CORNERS, first + _POINTS - 1):
                    store(points, at, load(points, at + 1))
                continue
            is_due |= length(ahead) < MARGINS[-1]
        if is_stale and is_due and (routes.corners[row] > 0 or routes.kind[row] == CUT_OFF):
            needs_plan[place] = True
        elif not is_open(obstacles, here, ahead, float(motion.radius), world):
            # A walker on top of a wall is inside its footprint, and has no route to follow.
            needs_plan[place] = not _is_buried(obstacles, here, world)


@inline
def _is_buried(obstacles: Obstacles, point: Vec, world: Record) -> bool:
    buried = False
    for obstacle in obstacles.convex:
        buried |= surface(obstacle, point, world)[0] < 0
    return buried


@kernel
def _plan(
    start: int,
    stop: int,
    search: Search,
    roadmap: Roadmap,
    places: Integers,
    rows: Integers,
    bodies: Bodies,
    courses: Courses,
    routes: _Routes,
    world: Record,
) -> None:
    """Give some Orns a route to their goals, or else to the nearest point that they can get to."""
    for place in places[start:stop]:
        row = rows[place]
        first, here = row * _POINTS, load(bodies.position, row)
        goal = here + load(courses.offset, place)
        found, last, reached = find_route(here, goal, roadmap, search, world)
        routes.kind[row] = DETOUR if found else CUT_OFF
        end = goal
        if not found:
            end = nearest_reachable(here, goal, roadmap, search.reached[:reached], world)
            found, last, _ = find_route(here, end, roadmap, search, world)
        store(routes.points, first + _GOAL, goal)
        store(routes.points, first + _END, end if found else here)

        # The search leads backward, so each corner goes in front of those that are stored.
        routes.corners[row] = 0
        while last >= 0:
            for at in range(first + _POINTS - 1, first + _CORNERS, -1):
                store(routes.points, at, load(routes.points, at - 1))
            store(routes.points, first + _CORNERS, load(roadmap.corners, last))
            routes.corners[row] += 1
            last = search.previous[last]


@kernel
def _set_courses(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    courses: Courses,
    routes: _Routes,
    world: Record,
    takes_detours: bool,
) -> None:
    for place in range(start, stop):
        row = rows[place]
        if routes.kind[row] == STRAIGHT or (routes.kind[row] == DETOUR and not takes_detours):
            continue
        here, point = load(bodies.position, row), _point_ahead(routes, row, 0)
        ahead = shortest(point - here, world)
        for number in range(min(routes.corners[row], _KEPT)):
            leg = shortest(_point_ahead(routes, row, number + 1) - point, world)
            point += leg
            courses.beyond[place] += length(leg)
            if number == 0:
                courses.bend[place] = 1 - dot(unit(ahead), unit(leg))
        if routes.kind[row] == CUT_OFF:
            goal = here + load(courses.offset, place)
            courses.shortfall[place] += length(shortest(goal - point, world))
        courses.kind[place] = routes.kind[row]
        store(courses.offset, place, ahead)


# Getting out of a corner.


def _directions(flat_axis: int | None) -> Floats:
    """Unit vectors all round a circle, or a sphere."""
    angles = np.arange(24) * 2 * math.pi / 24
    ring = np.column_stack([np.cos(angles), np.zeros(len(angles)), np.sin(angles)])
    if flat_axis is None:
        up = np.array([0, 1, 0])
        slanted = [0.7071 * (ring[::3] + sign * up) for sign in (-1, 1)]
        ring = np.vstack([ring, *slanted, up, -up])
    return np.ascontiguousarray(ring[:, [0, 2, 1]] if flat_axis == 2 else ring, np.float32)


_WAYS_OUT = {flat_axis: _directions(flat_axis) for flat_axis in (None, 1, 2)}


def find_escapes(group: Group, bodies: Bodies, world: World, courses: Courses) -> None:
    """Give a `DETOUR` along the best way out to those who cannot flee straight from an offset."""
    orns, ways = (group.rows, bodies, group.traits), _WAYS_OUT[world.flat_axis]
    parallel_for(_find_escapes, len(group), *orns, world.obstacles, ways, world.record, courses)


@kernel
def _find_escapes(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    obstacles: Obstacles,
    ways: Floats,
    world: Record,
    courses: Courses,
) -> None:
    """The best way is the one that ends far from the threat, and does not pass close by it."""
    for place in range(start, stop):
        if courses.kind[place] == NO_GOAL:
            continue
        row = rows[place]
        here, threat = load(bodies.position, row), load(courses.offset, place)
        motion = traits_of(traits, row).motion
        radius, room = float(motion.radius), motion.max_speed * _CORNERED_SECONDS
        if is_open(obstacles, here, unit(threat) * -room, radius, world):
            continue
        best, escape = -math.inf, vec(0, 0, 0)
        for number in range(len(ways)):
            way, furthest = load(ways, number), motion.max_speed * _ESCAPE_SECONDS
            run, _ = cast(obstacles, here, way * furthest, radius, world)
            if world.soft:  # Where the ray leaves the world's ball.
                outward, inside = dot(here, way), world.radius**2 - dot(here, here)
                run = min(run, math.sqrt(max(outward**2 + inside, 0)) - outward)
            closest = way * min(max(dot(threat, way), 0), run)
            score = length(way * run - threat) + length(closest - threat)
            score += dot(way, load(bodies.velocity, row)) * _RESOLVE_SECONDS
            if score > best:
                best, escape = score, way * run
        if length(escape) > room / 2:  # Or else it is safest where it is.
            courses.kind[place] = DETOUR
            store(courses.offset, place, escape * 0.9)
