"""Crowds of solid Orns, and measures of them, for the tests and the benchmark."""

import numpy as np
from scipy.spatial import cKDTree

from orndroids import Scene, Simulation

SPEED, HOME = 6.5, 0.5  # In the circle swap: the top speed, and how near its goal counts as home.


def least_gap(position, radius, period=None):
    """The least distance between two bodies, as a share of the sum of their radii."""
    points, radius = position.astype(float), np.broadcast_to(radius, len(position))
    if period:
        points %= period
        points %= period  # The first may round up to the period itself.
    pairs = cKDTree(points, boxsize=period).query_pairs(4 * radius.max(), output_type="ndarray")
    offsets = points[pairs[:, 0]] - points[pairs[:, 1]]
    if period:
        offsets -= period * np.rint(offsets / period)
    return (np.linalg.norm(offsets, axis=1) / radius[pairs].sum(axis=1)).min(initial=2)


def only(*steering, **state):
    """A scene's keys for one state that has this steering."""
    return {"brain": {"start": "s", "states": {"s": {"steering": list(steering), **state}}}}


def circle(count, seed=1):
    """Points on a level circle, shaken a little so that the swap is not symmetric."""
    angles = 2 * np.pi * np.arange(count) / count
    points = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    shake = np.random.default_rng(seed).uniform(-0.01, 0.01, (count, 3)) * (1, 0, 1)
    return points * max(15, 2.5 * count / (2 * np.pi)) + shake


def sphere(count):
    """Points about 2.5 apart on a sphere."""
    height = 1 - 2 * (np.arange(count) + 0.5) / count
    angles, ring = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - height**2)
    points = np.column_stack([ring * np.cos(angles), height, ring * np.sin(angles)])
    return points * 2.5 * np.sqrt(count / (4 * np.pi))


def swap(starts, seconds=90, **avoidance):
    """Send bodies 1 wide to the opposite points. Returns when all were home, and the least gap."""
    goal = {"kind": "arrive", "target": ["goal_x", "goal_y", "goal_z"], "slowing": 3}
    sim = Simulation(
        Scene(
            numB=len(starts),
            numTribes=1,
            world={"edges": "open", "plane": "none" if starts[:, 1].any() else "xz"},
            motion={"radius": 0.5, "max_speed": SPEED, "max_force": 40},
            variables={"goal_x": 0, "goal_y": 0, "goal_z": 0},
            **only(goal, {"kind": "avoid_collisions", **avoidance}),
        )
    )
    sim.place(position=starts, velocity=0 * starts)
    for axis, name in enumerate(("goal_x", "goal_y", "goal_z")):
        sim.set_variable(name, -starts[:, axis])

    def step():
        sim.step()
        return sim.frame().position

    return time_to_swap(step, starts, seconds)


def time_to_swap(step, starts, seconds):
    gap = np.inf
    for tick in range(1, 60 * seconds):
        position = step()
        gap = min(gap, least_gap(position, 0.5))
        if np.linalg.norm(position + starts, axis=1).max() < HOME:
            return tick / 60, gap
    return np.inf, gap


def pile(seed=1, count=200, kind="arrive", seconds=25, **keys):
    """Press on one goal. Returns the seconds from arriving to rest for good, and the least gap.

    They have arrived when all are within a body's width of the pile that they will make.
    They are at rest when none moves at 1% of its top speed, or turns at 10° a second.
    """
    scene = Scene(
        numB=count,
        numTribes=1,
        seed=seed,
        world={"plane": "xz", "size": 60, "start": "uniform"},
        motion={"radius": 0.5},
        **only({"kind": kind, "target": [0, 0, 0]}),
    ).changed(keys)
    sim, rate = Simulation(scene), scene.tick_rate
    frames = [sim.step() or sim.frame() for _ in range(round(seconds * rate))]
    position = np.array([frame.position for frame in frames])
    heading = np.array([frame.heading for frame in frames])
    extent = np.linalg.norm(position, axis=2).max(axis=1)
    arrived = np.argmax(extent < extent[-1] + 1)
    speed = np.linalg.norm(np.diff(position, axis=0), axis=2).max(axis=1) * rate
    turning = np.degrees(np.linalg.norm(np.diff(heading, axis=0), axis=2).max(axis=1)) * rate
    last_moved = np.flatnonzero((speed > 0.01 * scene.motion.max_speed) | (turning > 10)).max()
    return (last_moved - arrived) / rate, min(least_gap(each, 0.5) for each in position)


def room(seed=1, count=200):
    """People 0.5 wide, in a room whose door is 1.2 wide."""
    walls = [
        ((-15, 0), (0.3, 15)),
        ((-7.5, 7.5), (15, 0.3)),
        ((-7.5, -7.5), (15, 0.3)),
        ((0, 4.05), (0.3, 6.9)),
        ((0, -4.05), (0.3, 6.9)),
    ]
    return Scene(
        seed=seed,
        world={"plane": "xz", "size": 50},
        motion={"max_speed": 1.4, "max_force": 10, "radius": 0.25},
        separation={"radius": 0.8, "weight": 8},
        places={"room": {"shape": "box", "centre": [-7.5, 0, 0], "size": [14, 1, 14]}},
        obstacles=[
            {"shape": "box", "centre": [x, 0, z], "size": [length, 1, width]}
            for (x, z), (length, width) in walls
        ],
        tribes=[{"count": count, "length": 0.5, "spawn": "room"}],
        **only({"kind": "go_to", "target": [12, 0, 0], "slowing": 1}, "separation"),
    )


def leave(scene, seconds=240):
    """Returns when the last was out, the steady flow in people a second, and the least gap."""
    sim, inside, gap = Simulation(scene), [], np.inf
    while sim.time < seconds and (not inside or inside[-1]):
        sim.step(6)
        position = sim.frame().position
        inside.append(np.count_nonzero(position[:, 0] < 0.15))
        gap = min(gap, least_gap(position, 0.25))
    if inside[-1]:
        return np.inf, 0.0, gap
    early, late = (np.argmax(np.array(inside) <= share * scene.numB) for share in (0.9, 0.1))
    return sim.time, 0.8 * scene.numB / ((late - early) * 6 / scene.tick_rate), gap
