"""Fitting a scene to tracks.

1. `survey` reads the tracks' scales and group measures, and holds out their end.
2. `interaction` tests whether the animals respond to each other. If not, nothing social is fitted.
3. `estimate` regresses their accelerations on the three rules, with `search` and `regression`, and
   `learning` regresses them on curves. The rules are the answer if they `forecast` as well.
4. The scene is tested on the time that was held out and in `flights`, and `result` reports on it.
"""

import math
from os import PathLike
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.formats.opening import TrackSource, load_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import slow_progress
from orndroids.lab.fit import flights
from orndroids.lab.fit.draft import Draft
from orndroids.lab.fit.estimate import Regressed, regress
from orndroids.lab.fit.forecast import mean_squares, rules_errors
from orndroids.lab.fit.interaction import find_interaction
from orndroids.lab.fit.learning import Learner, usable_rows
from orndroids.lab.fit.regression import FEWEST_ROWS
from orndroids.lab.fit.result import Fit
from orndroids.lab.fit.survey import MATCHED, Survey, evenly_spaced, mean_measures
from orndroids.scene import Scene, load_scene
from orndroids.scene.reading import scene_text
from orndroids.steering.curves import LAGS, PARTS

# At an effort of 1, the most that the rules are fitted to. Curves are cheaper, and get more.
_MOST_ROWS = 32_000
_MOST_STEPS = 400
_MORE_FOR_CURVES = 3
# The three rules' mean square error, as a share of the curves'.
_CLEARLY_BETTER = 0.9
_PLAINLY_BETTER = 0.75  # than curves with nothing social, which no shared goal or current gives
_FLIES_ALIKE = 2.2  # The largest error in the flight of rules whose forecast leaves a doubt.


def fit(
    tracks: "Trajectory | TrackSource",
    scene: Scene | str | Path | None = None,
    *,
    effort: float = 1.0,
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
        regressed = regress(draft, samples, effort, advance)
    if not scene:
        regressed.drop_unproven_wall()
    result = Fit(draft, interaction, regressed, regressed.keys, regressed.baseline, start_text)
    samples = survey.samples(survey.seen, *most * _MORE_FOR_CURVES)
    if usable_rows(samples).shape[1] >= FEWEST_ROWS and draft.start.motion.mover == "force":
        result.learner = Learner(samples, survey.free, survey.spacing, interaction.shown)
    _choose_model(result, effort)
    try:
        if result.learner and result.gains is not None:
            _tune(result, result.learner, effort)
        _test_forecast(result, most * _MORE_FOR_CURVES)
        _test_flights(result, effort)
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _choose_model(result: Fit, effort: float) -> None:
    """Keep the three rules if they explain the tracks as well. If not, take curves, or none."""
    draft, learner, survey = result.draft, result.learner, result.draft.survey
    # The test of interaction sees only repulsion, but our own recordings are known to have rules.
    is_ours = survey.tracks.metadata.version is not None
    may_be_social, keeps_rules = result.interaction.shown or is_ours, True
    if learner:
        scene, seen, centre = draft.scene(result.keys), learner.samples, result.regressed.centre
        errors = mean_squares(rules_errors(scene, centre, seen, seen))
        share = errors.sum() / max(learner.curves.error.sum(), 1e-30)
        may_be_social |= share < _PLAINLY_BETTER
        keeps_rules = may_be_social and (share <= 1 or is_ours)
        is_in_doubt = result.interaction.shown and share > (1 if is_ours else _CLEARLY_BETTER)
        if keeps_rules and is_in_doubt and draft.allows_curves:
            flown = flights.flown_measures(scene, survey, effort, centre)
            keeps_rules = flights.error_of(flown, survey.means) < _FLIES_ALIKE
    if learner and (draft.has_curves or (draft.allows_curves and not keeps_rules)):
        result.regressed, result.gains = Regressed({}, {}), {}
        result.keys = draft.with_curves(learner, learner.curves, {})
    elif not may_be_social and result.regressed.evidence is not None:
        result.keys = result.baseline
        result.regressed = Regressed(result.keys, result.keys)


def _tune(result: Fit, learner: Learner, effort: float) -> None:
    """Give the scene and its baseline each the gains that suit it."""
    draft, curves, baseline = result.draft, learner.curves, learner.baseline
    with slow_progress("Tuning the curves", 2 * flights.ROUNDS) as advance:
        for gains in flights.better_gains(draft, learner, curves, effort, advance):
            result.gains, result.keys = gains, draft.with_curves(learner, curves, gains)
        if baseline is not curves:
            *_, gains = flights.better_gains(draft, learner, baseline, effort, advance)
    result.baseline_gains, result.baseline = gains, draft.with_curves(learner, baseline, gains)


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
        learned = learner.curves, learner.baseline
        tuned = map(learner.scaled, learned, (result.gains, result.baseline_gains))
        fitted, baseline, *untuned = learner.errors(samples, *tuned, *learned)
    else:
        fitted, baseline = (
            rules_errors(
                result.draft.scene(keys), result.regressed.centre, learner.samples, samples
            )
            for keys in (result.keys, result.baseline)
        )
        untuned = [fitted, baseline]
    truth = samples.in_own_frame(samples.acceleration[rows], rows)
    result.forecast = {
        name: math.sqrt(mean_squares(errors).sum() / survey.free.sum())
        for name, errors in {"fitted": fitted, "baseline": baseline}.items()
    }
    variance = mean_squares(truth - truth.mean(axis=0)).clip(1e-30)
    shares = [(1 - mean_squares(errors) / variance).tolist() for errors in untuned]
    result.explained = {
        part: {"fitted": ours, "baseline": plain}
        for part, ours, plain in zip(PARTS, *shares, strict=True)
    }


def _test_flights(result: Fit, effort: float) -> None:
    """Fly the scene and its baseline as the animals began, and compare it from a scatter."""
    survey = result.draft.survey
    unseen = mean_measures(map(survey.frame, evenly_spaced(survey.unseen, 24)))
    measures = {"seen": survey.means, "unseen": unseen}
    with slow_progress("Flying the scene", 3) as advance:
        for name, keys in {"fitted": result.keys, "baseline": result.baseline}.items():
            advance()
            scene = result.draft.scene(keys)
            flown = flights.flown_measures(scene, survey, effort, result.regressed.centre)
            measures[name] = {key: flown[key] for key in MATCHED if key in flown}
    result.measures = measures
    result.comparison = flights.compared(result.scene, survey)
