"""Flying a fitted scene, to test it against the animals and to tune its curves."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.orientation import unit
from orndroids.lab.compare import Comparison, compare
from orndroids.lab.fit.draft import Draft
from orndroids.lab.fit.learning import Gains, Learned, Learner
from orndroids.lab.fit.survey import SPACING, Means, Survey, evenly_spaced, mean_measures
from orndroids.lab.motion import Samples, in_stretches, make_samples
from orndroids.lab.running import fly
from orndroids.scene import Scene
from orndroids.simulation import Simulation

ROUNDS = 4  # of tuning, each of which is one flight
_TURN = "typical_turn"
# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.15}
_RATIOS = {"speed": 0.1, SPACING: 0.1, "radius": 0.15, _TURN: 0.1}
_RADII_FLOWN = 12  # A flight covers this many of the group's radii, or 80 to 400 spacings.
_MOST_TICKS = 6000
_MOST_COMPARED = 1000  # frames of the tracks
# The measure that each gain is tuned to, and the power of its shortfall that corrects the gain.
_TUNED_TO = {
    "sharpness": (_TURN, -1),
    "pace": ("speed", 1),
    "repulsion": (SPACING, 4),
    "attraction": ("radius", -1),
    "homing": ("radius", -1),
    "matching": ("polarization", 1),
}
_NEAR_ENOUGH = 0.4  # units of error
_GAIN_LIMITS = 0.5, 2


def flown_measures(scene: Scene, survey: Survey, effort: float, centre: ArrayLike = 0) -> Means:
    """The measures of the last three fifths of a flight that starts as the animals did."""
    real = map(survey.frame, evenly_spaced(survey.seen, 48))
    first = next((frame for frame in real if len(frame.id) >= 0.9 * survey.counts.sum()), None)
    if first is not None:
        first = replace(first, position=first.position - np.asarray(centre, "f4"))
    spacings = np.clip(_RADII_FLOWN * survey.means.get("radius", 0) / survey.spacing, 80, 400)
    seconds = spacings * survey.spacing / survey.speed * np.clip(effort, 0.15, 1)
    stride = np.clip(round(survey.interval * survey.block * scene.tick_rate), 1, _MOST_TICKS // 200)
    last = round(min(seconds * scene.tick_rate, _MOST_TICKS) / stride)
    steps = in_stretches(range(last * 2 // 5, last + 1), steps=240, block=1, stretches=24)
    frames = list(fly(Simulation(scene, first), stride * np.array(steps)))
    samples = make_samples(frames, survey.stage, stride / scene.tick_rate, 1)
    return mean_measures(frames[:: len(frames) // 24 or 1]) | {_TURN: _typical_turn(samples)}


def _typical_turn(samples: Samples) -> float:
    """The median turn over one step, plus that over two, as accelerations."""
    now, last = samples.acceleration[samples.history(1)]
    heading = unit(samples.before[samples.history(1)[0]])
    turns = np.linalg.norm(np.cross([now, now + last], heading), axis=2)
    return float(np.median(turns, axis=1).sum()) if turns.size else 0.0


def error_of(found: Means, wanted: Means) -> float:
    """The root mean square of the measures' errors. 1 is about 10% in each."""
    errors = []
    for name in sorted(found.keys() & wanted.keys()):
        if name in _DIFFERENCES:
            errors.append((found[name] - wanted[name]) / _DIFFERENCES[name])
        elif wanted[name]:
            errors.append(math.log(max(found[name] / wanted[name], 1e-6)) / _RATIOS[name])
    return math.hypot(*errors) / math.sqrt(max(len(errors), 1))


def better_gains(
    draft: Draft, learner: Learner, learned: Learned, effort: float, advance: Callable[[], None]
) -> Iterator[Gains]:
    """Ever better gains, with which some curves come nearer to the animals' measures.

    Noise in the tracks weakens the curves, and small errors in them add up over a flight. Each gain
    has a measure of its own, so one flight corrects them all.
    """
    names = ["sharpness", *learner.gain_names(learned)] if effort >= 0.5 else ["sharpness"]
    animals = draft.survey.means | {_TURN: _typical_turn(learner.samples)}
    measures = [_TUNED_TO[name][0] for name in names]
    wanted = {measure: animals[measure] for measure in measures if measure in animals}
    gains: Gains = {}
    least = math.inf
    for _ in range(ROUNDS):
        advance()
        scene = draft.scene(draft.with_curves(learner, learned, gains))
        # The scene is tested on its own seed, so luck on that one must not choose the gains.
        found = flown_measures(scene.changed({"seed": scene.seed ^ 1}), draft.survey, effort)
        flown = dict(gains)
        if (error := error_of(found, wanted)) < least:
            least = error
            yield flown
        for name in names:
            measure, power = _TUNED_TO[name]
            if found.get(measure) and error_of({measure: found[measure]}, wanted) > _NEAR_ENOUGH:
                factor = (wanted[measure] / found[measure]) ** power
                gains[name] = float(np.clip(gains.get(name, 1) * factor, *_GAIN_LIMITS))
        if gains == flown:
            break


def compared(scene: Scene, survey: Survey) -> Comparison:
    """What `compare` says of the tracks and the scene. Only very long work is thinned or cut."""
    interval = np.ptp(survey.tracks.times) / _MOST_COMPARED
    times: dict[str, Any] = {"interval": interval} if interval > max(survey.interval, 0.1) else {}
    if (half := _MOST_TICKS / scene.tick_rate / 2) < 25:
        times |= {"settle": half, "seconds": half}
    return compare(survey.tracks, scene, **times)
