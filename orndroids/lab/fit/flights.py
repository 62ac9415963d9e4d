"""Flying a fitted scene, to test it against the animals and to tune its curves."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.orientation import unit
from orndroids.lab.compare import Comparison, compare
from orndroids.lab.fit.draft import Draft
from orndroids.lab.fit.learning import Gains, Learner
from orndroids.lab.fit.survey import SPACING, Means, Survey, evenly_spaced, mean_measures
from orndroids.lab.motion import Samples, make_samples
from orndroids.lab.running import fly
from orndroids.scene import Scene
from orndroids.simulation import Simulation
from orndroids.steering.curves import OF_TRIBE

# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.15}
_RATIOS = {"speed": 0.1, SPACING: 0.1, "radius": 0.15}
_RADII_FLOWN = 12  # A flight covers this many of the group's radii, or 80 to 400 spacings.
_MOST_TICKS = 6000
_MOST_COMPARED = 1000  # frames of the tracks
_SHARPNESSES = 1, 1.15, 1.3, 1.45, 1.6
_FACTORS = 1.6, 1.3  # by which a gain is raised or lowered, in each round
_GOOD_ERROR = 0.5
_WORTH_A_GAIN = 0.85  # A change must lower the error to this share, or it may be only luck.


def _started(scene: Scene, survey: Survey, centre: ArrayLike = 0) -> Simulation:
    """A simulation that starts from the first frame to have about the usual count."""
    frames = map(survey.frame, evenly_spaced(survey.seen, 48))
    first = next((f for f in frames if len(f.id) >= 0.9 * survey.counts.sum()), None)
    if first is None:
        return Simulation(scene)
    return Simulation(scene, replace(first, position=first.position - np.asarray(centre, "f4")))


def flown_measures(scene: Scene, survey: Survey, effort: float, centre: ArrayLike = 0) -> Means:
    """The measures of the last three fifths of a flight that starts as the animals did."""
    spacings = np.clip(_RADII_FLOWN * survey.means.get("radius", 0) / survey.spacing, 80, 400)
    seconds = spacings * survey.spacing / survey.speed * np.clip(effort, 0.15, 1)
    ticks = min(seconds * scene.tick_rate, _MOST_TICKS) * np.linspace(0.4, 1, 24)
    return mean_measures(fly(_started(scene, survey, centre), sorted({round(t) for t in ticks})))


def error_of(found: Means, wanted: Means) -> float:
    """The root mean square of the measures' errors. 1 is about 10% in each."""
    errors = []
    for name in sorted(found.keys() & wanted.keys()):
        if name in _DIFFERENCES:
            errors.append((found[name] - wanted[name]) / _DIFFERENCES[name])
        elif wanted[name]:
            errors.append(math.log(max(found[name] / wanted[name], 1e-6)) / _RATIOS[name])
    return math.hypot(*errors) / math.sqrt(max(len(errors), 1))


def best_sharpness(draft: Draft, learner: Learner) -> float:
    """The power of the noise in turning that makes small turns as common as the animals'.

    Animals that glide between bursts hardly turn for most of the time. Curves act all the time, so
    with the plain residuals as its noise an Orn would always be turning.
    """
    wanted = _typical_turn(learner.samples)

    def misfit(sharpness: float) -> float:
        scene = draft.scene(draft.with_curves(learner, {"sharpness": sharpness}))
        stride = np.clip(round(learner.samples.interval * scene.tick_rate), 1, _MOST_TICKS // 200)
        ticks = range(10 * stride, (10 + np.clip(4000 // scene.numB, 15, 100)) * stride, stride)
        frames = fly(_started(scene, draft.survey), ticks)
        flown = make_samples(frames, draft.survey.stage, stride / scene.tick_rate, 1)
        return abs(_typical_turn(flown) - wanted)

    return min(_SHARPNESSES, key=misfit)


def _typical_turn(samples: Samples) -> float:
    """The median turn over one step, plus that over two, as accelerations."""
    now, last = samples.acceleration[samples.history(1)]
    heading = unit(samples.before[samples.history(1)[0]])
    turns = np.linalg.norm(np.cross([now, now + last], heading), axis=2)
    return float(np.median(turns, axis=1).sum()) if turns.size else 0.0


def better_gains(draft: Draft, learner: Learner, gains: Gains, effort: float) -> Iterator[Gains]:
    """Ever better gains, for as long as the flock misses the animals' measures.

    Noise in the tracks weakens the curves, and small errors in them add up over a flight. A wall
    holds a flock together, so then only its spacing is tuned, which settles quickly.
    """
    names, wanted = ["toward", "match", *OF_TRIBE, "noise"], draft.survey.means
    if learner.corners is not None:
        names, wanted, effort = ["toward"], {SPACING: draft.survey.spacing}, effort / 4

    def error(gains: Gains) -> float:
        scene = draft.scene(draft.with_curves(learner, gains))
        return error_of(flown_measures(scene, draft.survey, effort), wanted)

    least = error(gains)
    for factor, name in product(_FACTORS, names):
        for step in (factor, 1 / factor) if least > _GOOD_ERROR else ():
            tried = gains | {name: gains.get(name, 1) * step}
            if (found := error(tried)) < _WORTH_A_GAIN * least:
                gains, least = tried, found
                yield gains
                break


def compared(scene: Scene, survey: Survey) -> Comparison:
    """What `compare` says of the tracks and the scene. Only very long work is thinned or cut."""
    interval = np.ptp(survey.tracks.times) / _MOST_COMPARED
    times: dict[str, Any] = {"interval": interval} if interval > max(survey.interval, 0.1) else {}
    if (half := _MOST_TICKS / scene.tick_rate / 2) < 25:
        times |= {"settle": half, "seconds": half}
    return compare(survey.tracks, scene, **times)
