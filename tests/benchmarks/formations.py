"""Formations: the cost of a matching beside SciPy's optimum, and the time that it takes."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from orndroids.steering.matching import match
from orndroids.world.formations import Formation

FORMATIONS = {
    "a grid": Formation(shape="grid"),
    "a sphere": Formation(shape="sphere"),
    "a word": Formation(text="ORN"),
}
MOVES = [
    ("a cloud", "a word"),
    ("a grid", "a sphere"),
    ("a grid", "a word"),
    ("a sphere", "a word"),
]


def points_of(name: str, count: int) -> np.ndarray:
    """In no order, as Orns are."""
    random = np.random.default_rng(0)
    if name == "a cloud":
        return random.normal(size=(count, 3)) * count ** (1 / 3)
    formation = FORMATIONS[name]
    return random.permutation(formation.slots(formation.layout(count, "none"), "none"))


def rows() -> Iterator[tuple[str, str, str, bool | None]]:
    match(points_of("a cloud", 1000), points_of("a grid", 1000))  # This compiles the kernels.
    for start, end in MOVES:
        points, slots = points_of(start, 500), points_of(end, 500)
        costs = cdist(points, slots, "sqeuclidean")
        ours = costs[np.arange(500), match(points, slots)].sum()
        ratio = ours / costs[linear_sum_assignment(costs)].sum()
        work = f"The cost of matching 500, from {start} to {end}, against SciPy's optimum"
        yield work, f"{ratio:.4f} times", "at most 1.02 times", bool(ratio <= 1.02)
    for start, end in MOVES:
        points, slots = points_of(start, 10_000), points_of(end, 10_000)
        began = time.process_time()
        match(points, slots)
        seconds = time.process_time() - began
        yield (
            f"Matching 10,000, from {start} to {end}",
            f"{seconds:.2f} s",
            "under 2 s",
            seconds < 2,
        )
