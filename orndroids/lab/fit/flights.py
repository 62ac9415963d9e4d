"""Flying a fitted scene, to test it against the animals and to tune an open group's gains."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from orndroids.lab.compare import Comparison, compare
from orndroids.lab.fit.survey import Means, Survey, evenly_spaced, mean_measures
from orndroids.lab.measures import Doubles
from orndroids.lab.running import fly
from orndroids.scene import Scene
from orndroids.simulation import Simulation

# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.15}
_RATIOS = {"speed": 0.1, "nearest_neighbour_distance": 0.1, "radius": 0.15}
_RADII_FLOWN = 12  # A flight covers this many of the group's radii, or 80 to 400 spacings.
_MOST_TICKS = 6000
_MOST_COMPARED = 1000  # frames of the tracks
_GAINED = "toward", "match", "to_tribe", "match_tribe"
_GAIN_FACTORS = 2, 2, 1.4  # One for each round of the search.
_WORTH_A_GAIN = 0.85  # A change must lower the error to this share, or it may be only luck.


def flown_measures(scene: Scene, survey: Survey, centre: Doubles, effort: float) -> Means:
    """The measures of the last three fifths of a flight that starts as the animals did."""
    frames = map(survey.frame, evenly_spaced(survey.seen, 48))
    first = next((f for f in frames if len(f.id) >= 0.9 * survey.counts.sum()), None)
    sim = Simulation(scene, first and replace(first, position=first.position - centre))
    spacings = np.clip(_RADII_FLOWN * survey.means.get("radius", 0) / survey.spacing, 80, 400)
    seconds = spacings * survey.spacing / survey.speed * np.clip(2 * effort, 0.25, 1)
    ticks = min(seconds * scene.tick_rate, _MOST_TICKS) * np.linspace(0.4, 1, 24)
    return mean_measures(fly(sim, np.unique(ticks.round()).astype(int).tolist()))


def error_of(found: Means, wanted: Means) -> float:
    """The root mean square of the measures' errors. 1 is about 10% in each."""
    errors = []
    for name in sorted(found.keys() & wanted.keys()):
        if name in _DIFFERENCES:
            errors.append((found[name] - wanted[name]) / _DIFFERENCES[name])
        elif wanted[name]:
            errors.append(math.log(max(found[name] / wanted[name], 1e-6)) / _RATIOS[name])
    return math.hypot(*errors) / math.sqrt(max(len(errors), 1))


def better_gains(error: Callable[[dict[str, float]], float]) -> Iterator[dict[str, float]]:
    """Ever better multiples of four social curves, for as long as the `error` is above 1."""
    gains = dict.fromkeys(_GAINED, 1.0)
    least = error(gains)
    for factor in _GAIN_FACTORS:
        for name in _GAINED:
            for step in (factor, 1 / factor):
                if least <= 1:
                    return
                tried = gains | {name: gains[name] * step}
                if (found := error(tried)) < _WORTH_A_GAIN * least:
                    gains, least = tried, found
                    yield gains
                    break


def compared(scene: Scene, survey: Survey) -> Comparison:
    """What `compare` says of the tracks and the scene. Only very long work is thinned or cut."""
    interval = np.ptp(survey.tracks.times) / _MOST_COMPARED
    times = {"interval": interval} if interval > max(survey.interval, 0.1) else {}
    if (half := _MOST_TICKS / scene.tick_rate / 2) < 25:
        times |= {"settle": half, "seconds": half}
    return compare(survey.tracks, scene, **times)
