"""Random rooms, and what a fine grid says of the ways through them. NumPy and SciPy alone."""

from itertools import product

import numpy as np
from scipy import ndimage, sparse, spatial
from scipy.spatial.transform import Rotation

from orndroids import Scene, Simulation

HALF = 16  # of a room's width
GOAL = ["goal_x", "goal_y", "goal_z"]
KINDS = "plane", "upright", "walk", "space", "wrap"


class Room:
    """Overlapping, turned boxes, spheres and cylinders, in one of the `KINDS` of world."""

    def __init__(self, kind, seed):
        self.kind, self.draws = kind, np.random.default_rng([seed, KINDS.index(kind)])
        self.free = np.array({"upright": [1, 1, 0], "space": [1, 1, 1]}.get(kind, [1, 0, 1]))
        self.shapes = [self._shape() for _ in range(self.draws.integers(8, 15))]
        self.cell = 0.75 if kind == "space" else 0.25
        edge = HALF if kind == "wrap" else HALF + 6
        axes = [np.arange(-edge, edge, self.cell) if free else [0] for free in self.free]
        if kind == "space":
            axes[1] = np.arange(0.75, 13, self.cell)
        self.grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        self.room = self.clearance(self.grid.reshape(-1, 3)).reshape(self.grid.shape[:3])

    def _shape(self):
        uniform, shape = self.draws.uniform, self.draws.choice(["box", "box", "sphere", "cylinder"])
        centre = uniform(-12, 12, 3) * self.free
        turn = {"upright": [0, 0, 1], "space": uniform(size=3) < [0.3, 1, 0.3]}
        rotation = uniform(0, 180, 3) * turn.get(self.kind, [0, 1, 0])
        if self.kind == "space":
            centre[1] = uniform(0, 5)
        keys = {"radius": uniform(1, 3.5)}
        if shape == "box":
            keys = {"size": [uniform(0.8, 2), uniform(4, 12), uniform(4, 14)]}
        if shape == "cylinder":
            keys["height"] = uniform(3, 10)
        return {
            "shape": str(shape),
            "centre": centre.tolist(),
            "rotation": rotation.tolist(),
            **keys,
        }

    def offsets(self, offsets):
        return (offsets + HALF) % (2 * HALF) - HALF if self.kind == "wrap" else offsets

    def clearance(self, points):
        least = points[:, 1] if self.kind == "space" else np.full(len(points), np.inf)
        for each in self.shapes:
            turn = Rotation.from_euler("xyz", each["rotation"], degrees=True).as_matrix()
            local = self.offsets((points - each["centre"]) * self.free) @ turn
            if each["shape"] == "box":
                beyond = abs(local) - np.divide(each["size"], 2)
            elif each["shape"] == "cylinder":
                across = np.hypot(local[:, 0], local[:, 2]) - each["radius"]
                beyond = np.column_stack([across, abs(local[:, 1]) - each["height"] / 2])
            else:
                beyond = np.linalg.norm(local, axis=1, keepdims=True) - each["radius"]
            outside = np.linalg.norm(np.maximum(beyond, 0), axis=1)
            least = np.minimum(least, outside + np.minimum(beyond.max(axis=1), 0))
        return least

    def joined_cells(self, count, spare):
        """The numbers of some cells that a flood fill joins, with room to spare all the way."""
        labels, _ = ndimage.label(self.room > spare)
        largest = np.bincount(labels[labels > 0]).argmax()
        is_central = abs(self.grid).max(axis=-1) < HALF - 1
        return self.draws.choice(np.flatnonzero((labels == largest) & is_central), count, False)

    def points(self, cells):
        return self.grid.reshape(-1, 3)[cells]

    def onto_surfaces(self, points):
        """The points, with those that are near a surface moved onto it."""
        gap = self.clearance(points)
        slope = np.column_stack([self.clearance(points + 1e-4 * way) - gap for way in np.eye(3)])
        return points - slope / 1e-4 * np.where(gap < 1.5, gap, 0)[:, None]

    def shortest_ways(self, goals):
        """(goals, cells) by Dijkstra's method, in steps of so many directions that few bend."""
        span, shape = (2 if self.kind == "space" else 3), self.room.shape
        number, is_open = np.arange(self.room.size).reshape(shape), self.room > 0.1
        places = np.indices(shape)
        links = []
        for step in product(*(range(-span * free, span * free + 1) for free in self.free)):
            if step > (0, 0, 0) and np.gcd.reduce(step) == 1:
                usable = is_open.copy()
                for share in (0.34, 0.66, 1):
                    usable &= np.roll(
                        is_open, -np.rint(np.multiply(step, share)).astype(int), (0, 1, 2)
                    )
                for axis in range(3) if self.kind != "wrap" else ():
                    usable &= (places[axis] + step[axis]) // shape[axis] == 0
                ends = np.roll(number, np.negative(step), (0, 1, 2))[usable]
                links.append(
                    (np.full(len(ends), np.linalg.norm(step) * self.cell), number[usable], ends)
                )
        lengths, starts, ends = map(np.concatenate, zip(*links, strict=True))
        graph = sparse.csr_array((lengths, (starts, ends)), (number.size, number.size))
        return sparse.csgraph.dijkstra(graph, directed=False, indices=goals)

    def simulation(self, starts, goals, **motion):
        """Orns at rest at their starts, each told to go to its own goal."""
        world = {
            "plane": {"upright": "xy", "space": "none", "walk": "none"}.get(self.kind, "xz"),
            "edges": "wrap" if self.kind == "wrap" else "open",
            "size": 2 * HALF,
        }
        ground = [{"shape": "ground"}] if self.kind in ("space", "walk") else []
        if self.kind == "walk":
            motion, starts = {"mover": "walk", **motion}, np.add(starts, [0, 0.3, 0])
        go_to = {"kind": "go_to", "target": GOAL, "slowing": 3}
        sim = with_goals(goals, go_to, world=world, obstacles=self.shapes + ground, motion=motion)
        sim.place(position=starts, velocity=0 * starts)
        return sim


def with_goals(goals, behaviour, **keys):
    """An Orn for each goal, which it holds in the variables of `GOAL`."""
    sim = alone_with([behaviour], len(goals), variables=dict.fromkeys(GOAL, 0), **keys)
    for name, values in zip(GOAL, np.transpose(goals), strict=True):
        sim.set_variable(name, values)
    return sim


def alone_with(steering, count=1, **keys):
    """Orns with nothing but some steering, and their reflexes."""
    brain = {"start": "go", "states": {"go": {"steering": steering}}}
    keys["world"] = {"edges": "open", "size": 60, **keys.get("world", {})}
    return Simulation(Scene(numB=count, numTribes=1, brain=brain, **keys))


def arrivals(kind, seed, count=40, radius=0.0, seconds=20):
    """Whether each Orn is at rest on its goal in the end. Some goals are on surfaces."""
    room = Room(kind, seed)
    starts, goals = np.split(room.points(room.joined_cells(2 * count, 0.5 + radius)), 2)
    goals = room.onto_surfaces(goals)
    if radius:  # Two solid bodies cannot share a goal.
        has_room = np.sort(spatial.distance.cdist(goals, goals))[:, 1] > 4 * radius
        starts, goals = starts[has_room], goals[has_room]
    sim = room.simulation(starts, goals, radius=radius)
    sim.step(60 * seconds)
    frame = sim.frame()
    misses = np.linalg.norm(room.offsets(frame.position - goals) * room.free, axis=1)
    return (misses < 0.15 + 2 * radius) & (np.linalg.norm(frame.velocity, axis=1) < 0.02)


def detours(kind, seed, count=60):
    """(count,) the length of each Orn's flight to its goal, over that of the shortest way."""
    room = Room(kind, seed)
    cells = room.joined_cells(count + 4, 0.5)
    which = np.arange(count) % 4
    shortest = room.shortest_ways(cells[:4])[which, cells[4:]]
    here, goals = room.points(cells[4:]), room.points(cells[which])
    sim, flown = room.simulation(here, goals), 0
    for _ in range(300):
        sim.step(3)
        before, here = here, sim.frame().position
        flown += np.linalg.norm(room.offsets(here - before) * room.free, axis=1)
    left = np.linalg.norm(room.offsets(here - goals) * room.free, axis=1)
    return np.where(left < 0.5, flown + left, np.inf) / shortest
