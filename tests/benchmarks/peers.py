"""Other ways to do a tick's work. Each gives forces, which must agree with ours."""

import ctypes
import math
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from orndroids import Behaviour, Simulation
from orndroids.scene import RULES
from tests.simulation.flocks import accelerations

THREE_RULES = ("cohesion", "separation", "alignment")


class ThreeRules(Behaviour):
    """The rules of `crowd`, as a user would write them."""

    cohesion: float
    separation: float
    alignment: float

    def force(self, group):
        near = group.neighbours(radius=1.0)
        apart = near.sum(near.offset * ((near.distance - 1) / near.distance**2)[:, None])
        match = near.mean(near.velocity) - group.velocity * (near.count > 0)[:, None]
        return (
            self.cohesion * near.mean(near.offset)
            + self.separation * apart
            + self.alignment * match
        )


def check_agreement(peer, frame, scene, rules=THREE_RULES):
    """Compare with our forces from just these rules, with the limits lifted."""
    only = {f"{rule}.enabled": rule in rules for rule in RULES}
    lifted = {"motion.max_speed": 1e4, "motion.max_force": 1e6, "numB": len(frame.id)}
    sim = Simulation(scene.changed(only | lifted))
    ours, theirs = accelerations(sim, frame.position, frame.velocity), peer(frame, scene)
    # A neighbour right on the radius may fall either side of it in float32.
    agreeing = np.isclose(ours, theirs, rtol=1e-2, atol=1e-2).all(axis=1).mean()
    assert agreeing > 0.999 and np.abs(ours).mean() > 0.1, f"{peer.__name__}: {agreeing:.2%} agree"


def compiled(source, built, *flags):
    flags = "-O3", "-march=native", "-fopenmp", *flags
    subprocess.run(["gcc", *flags, source, "-o", built, "-lm"], check=True)
    return built


@cache
def _c_library():
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("cell_list.c")
        return ctypes.CDLL(compiled(source, f"{folder}/cell_list.so", "-shared", "-fPIC"))


def c_cell_list(frame, scene):
    weights = np.array([getattr(scene, rule).weight for rule in THREE_RULES], np.float32)
    forces = np.empty_like(frame.position)
    arrays = frame.position, frame.velocity, frame.tribe, weights, forces
    pointers = (array.ctypes.data_as(ctypes.c_void_p) for array in arrays)
    _c_library().sum_forces(len(forces), ctypes.c_float(frame.stage.size), *pointers)
    return forces


def scipy_pairs(frame, scene):
    size, count = frame.stage.size, len(frame.id)
    tree = cKDTree(frame.position.astype(float) % size, boxsize=size, balanced_tree=False)
    one, other = tree.query_pairs(1, output_type="ndarray").T
    mates = frame.tribe[one] == frame.tribe[other]
    one, other = one[mates], other[mates]
    offset = frame.position[other] - frame.position[one]
    offset -= size * np.rint(offset / size)
    distance = np.linalg.norm(offset, axis=1, keepdims=True)

    def summed(pairwise):
        columns = [np.bincount(one, p, count) - np.bincount(other, p, count) for p in pairwise.T]
        return np.stack(columns, axis=1)

    flow = frame.velocity[other] - frame.velocity[one]
    social = summed(scene.cohesion.weight * offset + scene.alignment.weight * flow)
    neighbours = np.bincount(one, minlength=count) + np.bincount(other, minlength=count)
    apart = summed(offset * (1 - distance) / distance**2)
    return social / np.maximum(neighbours, 1)[:, None] - scene.separation.weight * apart


def scipy_nearest(frame, scene):
    tree = cKDTree(frame.position, balanced_tree=False)
    distance, index = (part[:, 1:] for part in tree.query(frame.position, 8, workers=-1))
    offset = frame.position[index] - frame.position[:, None]
    pull = offset.mean(axis=1) / scene.cohesion.spacing
    pull /= np.maximum(np.linalg.norm(pull, axis=1, keepdims=True), 1)
    push = np.maximum(scene.separation.radius - distance, 0) / distance**2
    return (
        scene.cohesion.weight * pull
        - scene.separation.weight * np.einsum("ij,ijk->ik", push.astype(np.float32), offset)
        + scene.alignment.weight * (frame.velocity[index].mean(axis=1) - frame.velocity)
    )


def python_loop(frame, scene):
    """The three rules and a dodge check, which is less than our tick does."""
    orns = list(
        zip(frame.position.tolist(), frame.velocity.tolist(), frame.tribe.tolist(), strict=True)
    )
    spacing, radius, forces = scene.cohesion.spacing, scene.separation.radius, []
    weights = [getattr(scene, rule).weight for rule in THREE_RULES]
    dodge_radius = scene.dodge.radius
    for (x, y, z), velocity, tribe in orns:
        count = cx = cy = cz = vx = vy = vz = sx = sy = sz = strangers = 0
        for (ox, oy, oz), (ux, uy, uz), other in orns:
            dx, dy, dz = ox - x, oy - y, oz - z
            distance = math.sqrt(dx * dx + dy * dy + dz * dz)
            if other != tribe:
                strangers += distance < dodge_radius
                continue
            count, cx, cy, cz = count + 1, cx + dx, cy + dy, cz + dz
            vx, vy, vz = vx + ux, vy + uy, vz + uz
            if 0 < distance < radius:
                push = (radius - distance) / distance**2
                sx, sy, sz = sx - push * dx, sy - push * dy, sz - push * dz
        away = math.hypot(cx, cy, cz) / count
        comfort = spacing * (0.75 * count / math.pi) ** (1 / 3)
        pull = min(max((away - comfort) / (2 * spacing), 0), 1) / (away * count or 1)
        sums = zip((cx, cy, cz), (sx, sy, sz), (vx, vy, vz), velocity, strict=True)
        forces.append(
            [
                weights[0] * c * pull + weights[1] * s + weights[2] * (v / count - own)
                for c, s, v, own in sums
            ]
        )
    return forces


def mesa_boids(count):
    """Mesa's own example, which is 2D and has its own rules, at 20 neighbours each."""
    from mesa.examples.basic.boid_flockers.model import BoidFlockers

    side = math.sqrt(count * math.pi * 10**2 / 20)
    return BoidFlockers(population_size=count, width=side, height=side, vision=10, seed=0)
