"""Fitting a scene to tracks: a regression on their accelerations, and then on group measures."""

from os import PathLike
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.formats.opening import open_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import slow_progress
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, rounded
from orndroids.lab.fit.estimate import CLEAR, Regressed, regress
from orndroids.lab.fit.refinement import Flights, Refinement
from orndroids.lab.fit.regression import forecast
from orndroids.lab.fit.result import Fit
from orndroids.lab.fit.survey import MATCHED, Summary, Survey, means, spread, summarise
from orndroids.scene import Scene, load_scene
from orndroids.scene.reading import scene_text

_ROWS, _STEPS = 32_000, 400  # The most that the regression takes.
_FLIGHTS, _WORK = 150, 1.5e8  # The most for the refinement: flights, and Orns times ticks.


def fit(
    tracks: Trajectory | str | Path, scene: Scene | str | Path | None = None, *, effort: float = 1.0
) -> Fit:
    """Find a scene whose flock behaves like some tracks.

    `scene` is one to start from. `effort` scales the search: 0.05 gives a rough fit in seconds.
    An interruption returns the best so far.
    """
    if not (isinstance(effort, int | float) and 0 < effort <= 100):
        raise InputError(f"effort must be above 0 and at most 100, not {effort!r}.")
    if isinstance(tracks, str | PathLike):
        tracks = open_trajectory(tracks)
    if not isinstance(tracks, Trajectory):
        raise InputError(
            f"fit takes a path or what load_trajectory gave, not {type(tracks).__name__}."
        )
    text = scene_text(scene) if isinstance(scene, str | PathLike) else None
    start = load_scene(scene) if isinstance(scene, str | PathLike) else scene
    survey = Survey(tracks, start)
    draft = Draft(survey, start)
    share = min(effort, 4)
    samples = survey.samples(survey.seen, round(_ROWS * share), round(_STEPS * max(share, 0.25)))
    with slow_progress("Regressing the accelerations", 500 if effort >= 0.5 else 80) as advance:
        regressed = regress(draft, samples, effort, advance)

    flights, guess = Flights(survey, samples), draft.first_guess(samples)
    budget = _budget(flights, draft.scene(guess), effort)
    result = Fit(draft, regressed, regressed.keys, text)
    with slow_progress("Matching the group's measures", budget) as advance:
        refinement = Refinement(draft, flights, regressed.keys, guess, advance)
        try:
            _refine(refinement, regressed, budget)
        except KeyboardInterrupt:
            result.interrupted = True
    result.keys = {key: rounded(value) for key, value in refinement.best.items()}
    try:
        if not result.interrupted:
            _test(result, flights, guess, effort)
    except KeyboardInterrupt:
        result.interrupted = True
    return result


def _refine(refinement: Refinement, regressed: Regressed, budget: int) -> None:
    """Change no more than the measures call for, and the social rules last."""
    flights, draft = refinement.flights, refinement.draft

    def worst() -> float:
        scene = draft.scene(refinement.best)
        flown = [
            means(flights.fly(scene.changed({"seed": seed}))) for seed in range(1 + (budget > 20))
        ]
        return max(abs(error) for found in flown for error in flights.errors(found).values())

    clear = (regressed.evidence or 0) > CLEAR
    if budget < 2 or worst() <= (1.5 if clear else 1):
        return
    if clear or not any(regressed.keys.get(f"{rule}.weight", 1) for rule in SOCIAL):
        refinement.run(False, budget // 3)
        budget -= budget // 3
        if worst() <= (3 if clear else 2) or draft.survey.counts.max() < 2:
            return
    refinement.run(True, budget)


def _test(result: Fit, flights: Flights, guess: Keys, effort: float) -> None:
    """Compare the scene, and one with no social rules, with the time that the fit did not see."""
    survey, draft, regressed = flights.survey, result.draft, result.regressed
    exact = flights.cost(result.scene) <= 0.1 * effort * _WORK
    seeds, budget = 3 if exact else 1, _budget(flights, result.scene, effort) // 10
    unseen = means(summarise(map(survey.frame, spread(survey.unseen, 24))))
    with slow_progress("Testing on the time left out", budget + 2 * seeds + 1) as advance:
        rival = Refinement(draft, flights, regressed.baseline, guess, advance)
        rival.run(False, budget)  # A baseline left at the wrong speed would be too easy to beat.
        measures = {"seen": flights.target, "unseen": unseen}
        for name, scene in {"fitted": result.scene, "baseline": draft.scene(rival.best)}.items():
            flown: Summary = {key: [] for key in MATCHED}
            for seed in range(seeds):
                seeded = scene.changed({"seed": scene.seed + 2000 * (seed + 1)})
                for key, series in flights.fly(seeded, exact=exact and name == "fitted").items():
                    flown[key] += series
                advance()
            measures[name] = means(flown)
            if unseen and (errors := flights.errors(measures[name], unseen)):
                result.held_out[name] = float(np.sqrt(np.mean(np.square([*errors.values()]))))
        result.measures, result.errors = measures, flights.errors(measures["fitted"])
        if len(survey.unseen) >= 4 * survey.block:
            rules = {"fitted": result.keys, "regression": regressed.keys}
            scenes = {
                k: draft.scene(v) for k, v in (rules | {"baseline": regressed.baseline}).items()
            }
            samples = survey.samples(survey.unseen, round(_ROWS * min(effort, 1)), _STEPS)
            result.forecast = forecast(scenes, survey, samples, regressed.centre)


def _budget(flights: Flights, scene: Scene, effort: float) -> int:
    return round(effort * min(_FLIGHTS, _WORK / flights.cost(flights.coarse(scene))))
