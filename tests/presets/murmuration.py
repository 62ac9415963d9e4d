"""Measuring a flight of `starlings` from its tracks alone, as field studies do."""

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from orndroids import Simulation, load_scene
from orndroids.base.orientation import roll_of
from orndroids.lab.measures import LINK_NEIGHBOURS, LINK_SPACINGS, Measures


def limits(count):
    """The least and most that each measure may be."""
    everyone = {
        "polarization": (0.94 if count <= 2000 else 0.90, 1),
        "together": (0.8, 1),
        "spacing": (0.7, 1.5),
        "speed": (9, 12),
        "vertical": (0, 0.25),
        "turn_speed": (10, 40),
        "roll_speed": (10, 40),
    }
    axes = {"width": (0.7 * 2.8, 1.3 * 2.8), "length": (0.7 * 5.6, 1.3 * 5.6)}
    return everyone | axes if count == 2000 else everyone


def misses(found, count):
    return {
        key: found[key]
        for key, (low, high) in limits(count).items()
        if not low <= found[key] <= high
    }


def instant(frame):
    """The starlings' measures in one frame. The axes are over the shortest."""
    birds = frame.tribe == 0
    position, heading = frame.position[birds], frame.heading[birds].mean(axis=0)
    distance, other = KDTree(position).query(position, LINK_NEIGHBOURS + 1)
    spacing = np.median(distance[:, 1])
    row, rank = np.nonzero(distance <= LINK_SPACINGS * spacing)
    links = coo_array((np.ones(len(row)), (row, other[row, rank])), (len(position),) * 2)
    largest = np.bincount(connected_components(links, directed=False)[1]).max()
    thickness, width, length = np.sqrt(np.linalg.eigvalsh(np.cov(position.T)))
    return {
        "polarization": np.linalg.norm(heading),
        "together": largest >= 0.9 * len(position),
        "spacing": spacing,
        "speed": np.linalg.norm(frame.velocity[birds], axis=1).mean(),
        "vertical": abs(heading[1]) / np.linalg.norm(heading),
        "width": width / thickness,
        "length": length / thickness,
    }


def relative_correlation_length(frame):
    """The starlings' correlation length, over their extent."""
    flock = Measures(frame).tribe(0)
    return (flock.correlation_length or np.nan) / flock.extent


def front_speed(position, signal, dt, lag, least):
    """The median speed at which sudden changes in a (ticks, birds, k) signal cross the flock.

    A change is a peak, above `least`, in the second difference over `lag` seconds. Round each of a
    sample of them, the neighbours' times of change are fitted to their places. The gradient is
    one over the speed.
    """
    lag, window = round(lag / dt), round(0.6 / dt)
    bend = signal[2 * lag :] - 2 * signal[lag:-lag] + signal[: -2 * lag]
    size, position, speeds = np.linalg.norm(bend, axis=2), position[lag:], []
    peaks = (size > least) & (size == maximum_filter1d(size, 2 * window + 1, axis=0))
    changes = np.argwhere(peaks[window:-window]) + np.array([window, 0])
    for tick, bird in changes[:: len(changes) // 300 + 1]:
        offsets = position[tick] - position[tick, bird]
        near = np.flatnonzero(np.linalg.norm(offsets, axis=1) < 8)
        during = slice(tick - window, tick + window + 1)
        alike = peaks[during, near] & (bend[during, near] @ bend[tick, bird] > 0)
        when, who = np.nonzero(alike)
        if len(who) >= 12:
            places = np.column_stack([offsets[near[who]], np.ones(len(who))])
            slowness = np.linalg.lstsq(places, when * dt)[0][:3]
            speeds.append(1 / (np.linalg.norm(slowness) + 1e-9))
    return np.median(speeds) if speeds else np.nan


def flight(count, seed, start=20, stop=80, correlation=False):
    """The means from one second to another, with the falcon stooping throughout."""
    sim = Simulation(load_scene("starlings", numB=count, seed=seed))
    rate, series, tracks = round(sim.scene.tick_rate), [], []
    sim.step(start * rate)
    for tick in range((stop - start) * rate):
        sim.step()
        frame = sim.frame()
        rows = np.flatnonzero(frame.tribe == 0)[: max(2000, count // 15)]  # Enough to fit fronts.
        roll = np.degrees(roll_of(frame.orientation[rows], "none"))
        tracks.append(np.column_stack([frame.position[rows], frame.velocity[rows], roll]))
        if tick % rate == 0:
            series.append(instant(frame))
            if correlation:
                series[-1]["correlation"] = relative_correlation_length(frame)
    position, velocity, roll = np.split(np.array(tracks), [3, 6], axis=2)
    return {key: float(np.nanmean([each[key] for each in series])) for key in series[0]} | {
        "turn_speed": float(front_speed(position, velocity, 1 / rate, 0.6, 2.5)),
        "roll_speed": float(front_speed(position, roll, 1 / rate, 0.3, 60)),
    }


def control(count, seed, start=20, stop=80):
    """The mean relative correlation length of birds that only cruise and wander, each alone."""
    off = {"separation.enabled": False, "tribes.0.steering": [], "tribes.0.relations": {}}
    sim, found = Simulation(load_scene("starlings", numB=count, seed=seed, **off)), []
    rate = round(sim.scene.tick_rate)
    sim.step(start * rate)
    for _ in range(start, stop, 6):
        sim.step(6 * rate)
        found.append(relative_correlation_length(sim.frame()))
    return float(np.nanmean(found))
