"""Fitting a scene to tracks.

1. `survey` reads the tracks' scales and group measures, and holds out their end.
2. `interaction` tests whether the animals respond to each other. If not, nothing social is fitted.
3. `estimate` regresses their accelerations on the three rules, with `search` and `regression`, and
   `learning` regresses them on curves. The rules are the answer if they `forecast` as well.
4. The scene is tested on the time that was held out and in `flights`, and `result` reports on it.
"""

from os import PathLike
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.formats.opening import load_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import slow_progress
from orndroids.lab.fit import flights
from orndroids.lab.fit.draft import Draft, Keys
from orndroids.lab.fit.estimate import Regressed, regress
from orndroids.lab.fit.forecast import mean_squares, rules_errors
from orndroids.lab.fit.interaction import find_interaction
from orndroids.lab.fit.learning import Learner, usable_rows
from orndroids.lab.fit.regression import FEWEST_ROWS
from orndroids.lab.fit.result import Fit
from orndroids.lab.fit.survey import Survey, evenly_spaced, mean_measures
from orndroids.scene import Scene, load_scene
from orndroids.scene.reading import scene_text
from orndroids.steering.curves import LAGS

# At an effort of 1, the most that the rules are fitted to. Curves are cheaper, and get more.
_MOST_ROWS = 32_000
_MOST_STEPS = 400
_MORE_FOR_CURVES = 3


def fit(
    tracks: Trajectory | str | Path, scene: Scene | str | Path | None = None, *, effort: float = 1.0
) -> Fit:
    """Learn how some animals steer, as a scene: with the three rules, or else with curves.

    The last quarter of the tracks is held out, to test the scene on. After Ctrl-C in the flights
    that tune and test it, the best scene so far is returned.

    Parameters
    ----------
    tracks
        What `load_trajectory` gives, or anything that it takes. It needs 3 frames or more.
    scene
        A Scene, a preset's name or a TOML file to start from. The count, the plane and the three
        rules' weights and radii are fitted, and its other keys are kept.
    effort
        How much work to do, above 0 and at most 100. 0.05 gives a rough fit in seconds.

    Returns
    -------
    Fit
        The scene, in the tracks' units of length and in seconds, and a report on it.

    Examples
    --------
    >>> result = fit("fish.csv", effort=0.05)  # doctest: +SKIP
    >>> result.save("fish.toml")  # doctest: +SKIP
    """
    if not (isinstance(effort, int | float) and 0 < effort <= 100):
        raise InputError(f"effort must be above 0 and at most 100, not {effort!r}.")
    if not isinstance(tracks, Trajectory):
        tracks = load_trajectory(tracks)
    start_text = None
    if isinstance(scene, str | PathLike):
        start_text, scene = scene_text(scene), load_scene(scene)
    survey = Survey(tracks, scene)
    draft, interaction = Draft(survey, scene), find_interaction(tracks)

    most = np.array([_MOST_ROWS * min(effort, 4), _MOST_STEPS * np.clip(effort, 0.25, 4)])
    samples = survey.samples(survey.seen, *most)
    with slow_progress("Regressing the accelerations", 500 if effort >= 0.5 else 80) as advance:
        regressed = regress(draft, samples, effort, interaction.shown, advance)
    result = Fit(draft, interaction, regressed, regressed.keys, regressed.baseline, start_text)
    samples = survey.samples(survey.seen, *most * _MORE_FOR_CURVES)
    if usable_rows(samples).shape[1] >= FEWEST_ROWS and draft.start.motion.mover == "force":
        result.learner = learner = Learner(samples, survey.free, survey.spacing, interaction.shown)
        if draft.has_curves or (draft.allows_curves and not _rules_do_as_well(result)):
            result.regressed = Regressed({}, {})
            result.baseline = draft.with_curves(learner, learner.baseline)
            result.keys, result.gains = draft.with_curves(learner, learner.curves), {}
    try:
        _tune(result, effort)
        _test_forecast(result, most * _MORE_FOR_CURVES)
        _test_flights(result, effort)
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _rules_do_as_well(result: Fit) -> bool:
    """Whether the three rules forecast the time that was seen as well as the curves."""
    learner, scene = result.learner, result.draft.scene(result.keys)
    assert learner
    errors = rules_errors(scene, result.regressed.centre, learner.samples, learner.samples)
    return bool(mean_squares(errors).sum() <= learner.curves.error.sum())


def _tune(result: Fit, effort: float) -> None:
    """With no wall, small errors in the curves add up, so scale them until the group holds."""
    learner, draft = result.learner, result.draft
    if not learner or result.gains is None or learner.corners is not None:
        return
    if effort < 0.5 or not result.interaction.shown:
        return
    with slow_progress("Tuning the gains", 25) as advance:

        def error(gains: Keys) -> float:
            advance()
            scene = draft.scene(draft.with_curves(learner, learner.scaled(gains)))
            flown = flights.flown_measures(scene, draft.survey, np.zeros(3), effort)
            return flights.error_of(flown, draft.survey.means)

        for gains in flights.better_gains(error):
            result.keys, result.gains = draft.with_curves(learner, learner.scaled(gains)), gains


def _test_forecast(result: Fit, most: np.ndarray) -> None:
    """Forecast the time that was held out, with the scene and with its baseline."""
    survey, learner = result.draft.survey, result.learner
    # The first forecast needs a few steps of the past.
    first = max(survey.unseen.start - (LAGS + 2) * survey.block, 0)
    samples = survey.samples(range(first, survey.unseen.stop), *most)
    rows = usable_rows(samples)[0]
    if not learner or not survey.unseen or len(rows) < FEWEST_ROWS:
        return
    if result.gains is not None:
        errors = learner.errors(samples, learner.scaled(result.gains), learner.baseline)
    else:
        scenes = map(result.draft.scene, (result.keys, result.baseline))
        centre = result.regressed.centre
        errors = [rules_errors(scene, centre, learner.samples, samples) for scene in scenes]
    truth = samples.in_own_frame(samples.acceleration[rows], rows)
    errors.append(truth - truth.mean(axis=0))
    result.squares = dict(
        zip(("fitted", "baseline", "whole"), map(mean_squares, errors), strict=True)
    )


def _test_flights(result: Fit, effort: float) -> None:
    """Fly the scene and its baseline as the animals began, and compare it from a scatter."""
    survey = result.draft.survey
    unseen = mean_measures(map(survey.frame, evenly_spaced(survey.unseen, 24)))
    measures = {"seen": survey.means, "unseen": unseen}
    with slow_progress("Flying the scene", 3) as advance:
        for name, keys in {"fitted": result.keys, "baseline": result.baseline}.items():
            advance()
            scene = result.draft.scene(keys)
            measures[name] = flights.flown_measures(scene, survey, result.regressed.centre, effort)
    result.measures = measures
    result.comparison = flights.compared(result.scene, survey)
