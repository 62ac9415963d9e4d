"""Groups of walkers with known rules, moved by plain NumPy and not by the engine."""

from dataclasses import replace

import numpy as np

from orndroids.base.frame import Frame, Stage, TribeStyle
from tests.formats.frames import frame_of

CONTROLS = ("goal", "current", "eddies")  # What walkers who never see each other can share.
_TICK = 0.02  # seconds


def frames_of(positions, rate, **stage) -> list[Frame]:
    """Frames of (frames, individuals, 2 or 3) positions, whose velocities mean nothing."""
    missing = 3 - np.shape(positions)[2]
    positions = np.pad(positions, ((0, 0), (0, 0), (0, missing))).astype(np.float32)
    stage = {"size": 100, "plane": "xy" if missing else "none"} | stage
    first = frame_of(positions[0], stage=Stage((TribeStyle("walkers"),), **stage))
    return [replace(first, position=each, time=at / rate) for at, each in enumerate(positions)]


def walk(kind: str, seed: int, *, repulsion: float = 0, alignment: float = 0) -> list[Frame]:
    """A group whose count, dimensions, noise, frame rate and duration all come from the seed.

    Each relaxes toward the velocity that the goal or the current gives it, with a lasting whim of
    its own. It may also push away from those within 0.5, and align with its 6 nearest.
    """
    random = np.random.default_rng([seed, CONTROLS.index(kind)])
    count = int(random.choice([5, 10, 20, 40, 80]))
    axes = int(random.choice([2, 2, 3]))
    every = int(random.choice([1, 2, 5, 10]))
    seconds = random.uniform(20, 60)
    tracking_error = random.choice([0, 0.001, 0.005, 0.02])
    relaxation, unrest = random.uniform(0.5, 3), random.uniform(0.2, 1.5)
    memory = random.choice([0.02, 0.3, 1.5])  # seconds for which a whim lasts
    width = 0.6 * count ** (1 / axes)
    wanted = _goal(random, axes) if kind == "goal" else _current(random, axes, width, kind)

    position = random.uniform(-width, width, (count, axes)) / 2
    velocity, whim = wanted(position, 0), np.zeros_like(position)
    frames = []
    for tick in range(round(seconds / _TICK)):
        kicks = random.normal(size=position.shape) * np.sqrt(2 * _TICK / memory)
        whim += kicks - whim * _TICK / memory
        force = relaxation * (wanted(position, tick * _TICK) - velocity) + unrest * whim
        if repulsion or alignment:
            force += _social(position, velocity, repulsion, alignment)
        velocity = velocity + force * _TICK
        position = position + velocity * _TICK
        if tick % every == 0:
            frames.append(position)
    noise = random.normal(0, tracking_error, np.shape(frames))
    return frames_of(frames + noise, 1 / (every * _TICK))


def _wandering(random, axes):
    """A smooth function of time, of about unit length."""
    rates, phases = random.uniform(0.05, 0.6, (3, axes)), random.uniform(0, 7, (3, axes))
    return lambda time: np.sin(rates * time + phases).sum(axis=0) / 2


def _goal(random, axes):
    """All head for one moving point: at their own speeds, or faster the further they are."""
    path, reach = _wandering(random, axes), random.uniform(1, 8)
    is_spring, softness = random.random() < 0.3, random.choice([0.01, 0.5])
    paces = 1 + random.choice([0, 0.15]) * random.normal(size=(80, 1))

    def wanted(position, time):
        offset = reach * path(time) - position
        distance = np.linalg.norm(offset, axis=1, keepdims=True)
        return paces[: len(position)] * offset / (2 if is_spring else distance + softness)

    return wanted


def _current(random, axes, width, kind):
    """All are carried by one changing flow. Its eddies are transverse waves, which drift."""
    drift = _wandering(random, axes)
    waves = random.normal(size=(6, axes))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    pushes = random.normal(size=(6, axes))
    pushes -= waves * (pushes * waves).sum(axis=1, keepdims=True)
    pushes *= random.uniform(0.1, 0.5) if kind == "eddies" else 0
    waves *= 2 * np.pi / (width * random.uniform(0.5, 3) * random.uniform(0.7, 1.4, (6, 1)))
    rates, phases = random.normal(0, 0.3, 6), random.uniform(0, 7, 6)

    def wanted(position, time):
        return drift(time) + np.sin(position @ waves.T + rates * time + phases) @ pushes

    return wanted


def _social(position, velocity, repulsion, alignment):
    offsets = position - position[:, None]
    distance = np.linalg.norm(offsets, axis=2)
    np.fill_diagonal(distance, np.inf)
    push = -np.einsum("ij,ijk->ik", (1 - distance / 0.5).clip(0) / distance, offsets)
    nearest = np.argsort(distance, axis=1)[:, : min(6, len(position) - 1)]
    return repulsion * push + alignment * (velocity[nearest].mean(axis=1) - velocity)
