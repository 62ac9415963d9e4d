"""Fitting a scene to tracks, in four stages.

1. `survey` reads the tracks' count, plane, scales and group measures, and holds out their end.
2. `estimate` regresses their accelerations on the engine's rules, with `search` and `regression`.
3. `refinement` adjusts the scene until its flock has the animals' group measures.
4. The scene is tested on the time that was held out, and `result` reports on it.
"""

from os import PathLike
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.formats.opening import load_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import slow_progress
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, significant
from orndroids.lab.fit.estimate import CLEAR_EVIDENCE, Regressed, regress
from orndroids.lab.fit.refinement import Flights, Refinement
from orndroids.lab.fit.regression import forecast
from orndroids.lab.fit.result import Fit
from orndroids.lab.fit.survey import (
    MATCHED,
    MeasureSeries,
    Survey,
    evenly_spaced,
    means,
    measure_frames,
)
from orndroids.scene import Scene, load_scene
from orndroids.scene.reading import scene_text

# At an effort of 1, the most that the regression takes, and the most that the refinement flies.
_MOST_ROWS = 32_000
_MOST_STEPS = 400
_MOST_FLIGHTS = 150
_MOST_WORK = 1.5e8  # Orns times ticks


def fit(
    tracks: Trajectory | str | Path, scene: Scene | str | Path | None = None, *, effort: float = 1.0
) -> Fit:
    """Find a scene whose flock behaves like some tracks.

    The last quarter of the tracks is held out, to test the scene on. After Ctrl-C, the best scene
    so far is returned.

    Parameters
    ----------
    tracks
        What `load_trajectory` gives, or a file's path. It needs 3 frames or more.
    scene
        A Scene, a preset's name or a TOML file to start from. The count, the plane and the three
        rules' weights and radii are fitted, and its other keys are kept.
    effort
        How long to search, above 0 and at most 100. 0.05 gives a rough fit in seconds.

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
    if isinstance(tracks, str | PathLike):
        tracks = load_trajectory(tracks)
    if not isinstance(tracks, Trajectory):
        raise InputError(
            f"fit takes a path or what load_trajectory gave, not {type(tracks).__name__}."
        )
    if isinstance(scene, str | PathLike):
        start_text = scene_text(scene)
        scene = load_scene(scene)
    else:
        start_text = None
    survey = Survey(tracks, scene)
    draft = Draft(survey, scene)

    most_rows = round(_MOST_ROWS * min(effort, 4))
    most_steps = round(_MOST_STEPS * np.clip(effort, 0.25, 4))
    samples = survey.samples(survey.seen, most_rows, most_steps)
    with slow_progress("Regressing the accelerations", 500 if effort >= 0.5 else 80) as advance:
        regressed = regress(draft, samples, effort, advance)

    flights = Flights(survey, samples)
    guess = draft.first_guess(samples)
    budget = _budget(flights, draft.scene(guess), effort)
    result = Fit(draft, regressed, regressed.keys, start_text)
    with slow_progress("Matching the group's measures", budget) as advance:
        refinement = Refinement(draft, flights, regressed.keys, guess, advance)
        try:
            _refine(refinement, regressed, budget)
        except KeyboardInterrupt:
            result.interrupted = True
    result.keys = {key: significant(value) for key, value in refinement.best.items()}
    try:
        if not result.interrupted:
            _validate(result, flights, guess, effort)
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _refine(refinement: Refinement, regressed: Regressed, budget: int) -> None:
    """Change no more than the measures call for, and the social rules last."""
    flights, draft = refinement.flights, refinement.draft

    def worst_error() -> float:
        scene = draft.scene(refinement.best)
        errors: list[float] = []
        for seed in range(2 if budget > 20 else 1):
            flown = flights.fly(scene.changed({"seed": seed}))
            errors += flights.errors(means(flown)).values()
        return max(abs(error) for error in errors)

    clear = regressed.evidence is not None and regressed.evidence > CLEAR_EVIDENCE
    if budget < 2 or worst_error() <= (1.5 if clear else 1):
        return
    has_social_rules = any(regressed.keys.get(f"{rule}.weight", 1) for rule in SOCIAL)
    if clear or not has_social_rules:
        refinement.run(budget // 3, social=False)
        budget -= budget // 3
        if worst_error() <= (3 if clear else 2) or draft.survey.counts.max() < 2:
            return
    refinement.run(budget, social=True)


def _validate(result: Fit, flights: Flights, guess: Keys, effort: float) -> None:
    """Test the scene, and a baseline with no social rules, on the time that was held out."""
    survey, draft, regressed = flights.survey, result.draft, result.regressed
    exact = flights.cost(result.scene) <= 0.1 * effort * _MOST_WORK
    seeds = 3 if exact else 1
    budget = _budget(flights, result.scene, effort) // 10
    unseen = means(measure_frames(map(survey.frame, evenly_spaced(survey.unseen, 24))))
    with slow_progress("Testing on the time left out", budget + 2 * seeds + 1) as advance:
        # A baseline left at the wrong speed would be too easy to beat.
        baseline = Refinement(draft, flights, regressed.baseline, guess, advance)
        baseline.run(budget, social=False)

        measures = {"seen": flights.target, "unseen": unseen}
        for name, scene in {"fitted": result.scene, "baseline": draft.scene(baseline.best)}.items():
            pooled: MeasureSeries = {key: [] for key in MATCHED}
            for seed in range(seeds):
                seeded = scene.changed({"seed": scene.seed + 2000 * (seed + 1)})
                for key, series in flights.fly(seeded, exact=exact and name == "fitted").items():
                    pooled[key] += series
                advance()
            measures[name] = means(pooled)
            errors = list(flights.errors(measures[name], unseen).values())
            if unseen and errors:
                result.held_out[name] = float(np.sqrt(np.mean(np.square(errors))))
        result.measures = measures
        result.errors = flights.errors(measures["fitted"])

        if len(survey.unseen) >= 4 * survey.block:
            scenes = {
                "fitted": draft.scene(result.keys),
                "regression": draft.scene(regressed.keys),
                "baseline": draft.scene(regressed.baseline),
            }
            samples = survey.samples(survey.unseen, round(_MOST_ROWS * min(effort, 1)), _MOST_STEPS)
            result.forecast = forecast(scenes, survey, samples, regressed.centre)


def _budget(flights: Flights, scene: Scene, effort: float) -> int:
    """How many flights the refinement may make."""
    affordable = _MOST_WORK / flights.cost(flights.coarse(scene))
    return round(effort * min(_MOST_FLIGHTS, affordable))
