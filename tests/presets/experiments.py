"""The published experiments, flown on the presets. The tests and remake.py share them."""

import math

from orndroids import Simulation, load_scene
from orndroids.lab.measures import Measures, mean_values
from orndroids.lab.running import last_frames

SEEDS = range(5)

# For each of Couzin's states: the test in words, and as a function of polarization and milling.
STATES = {
    "swarm": ("p < 0.35, m < 0.35", lambda p, m: p < 0.35 and m < 0.35),
    "torus": ("p < 0.35, m > 0.7", lambda p, m: p < 0.35 and m > 0.7),
    "parallel": ("p > 0.85, m < 0.2", lambda p, m: p > 0.85 and m < 0.2),
}


def order(sim, steps, average):
    """Polarization and milling, over the last `average` of `steps` more ticks."""
    frames = last_frames(sim, steps, average)
    means = mean_values([Measures(frame).values(("polarization", "milling")) for frame in frames])
    return means["polarization"], means["milling"]


def zones(orientation, attraction=14):
    """The keys that set Couzin's two outer radii."""
    inner = {"alignment.radius": orientation, "cohesion.inner_radius": orientation}
    return inner | {"cohesion.radius": attraction}


def couzin(state, seed, **changes):
    """Polarization and milling over the last 500 steps of 3,000."""
    scene = load_scene(f"couzin-{state}", seed=seed, **changes)
    return order(Simulation(scene), 3000, 500)


def hysteresis(seed, radii):
    """Polarization and milling of one group, after 2,000 steps at each orientation radius."""
    sim, found = Simulation(load_scene("couzin-torus", seed=seed)), []
    for radius in radii:
        sim.apply(sim.scene.changed(zones(radius)))
        found.append(order(sim, 2000, 500))
    return found


def vicsek(eta, seed, count=400, steps=3000, **changes):
    """Polarization over the second half of a run, with noise uniform in ±η/2 radians."""
    changes["motion.noise"] = math.degrees(eta / 2)
    sim = Simulation(load_scene("vicsek", numB=count, seed=seed, **changes))
    return order(sim, steps, steps // 2)[0]
