"""Adjusting a scene until its flock, flown from a scatter, has the animals' group measures."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import differential_evolution

from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, value_in
from orndroids.lab.fit.survey import Means, MeasureSeries, Samples, Survey, means, measure_frames
from orndroids.lab.measures import Doubles
from orndroids.lab.running import fly
from orndroids.lab.series import estimate_mean
from orndroids.scene import Scene
from orndroids.simulation import Simulation

# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.15}
_RATIOS = {"speed": 0.1, "nearest_neighbour_distance": 0.1, "radius": 0.15}
_CROSSINGS = 3.5  # of the animals' range, in a flight
_OVERHEAD = 600  # A tick costs as much as this many more Orns.

# The factor by which the search may raise or lower each key.
_INDIVIDUAL_FACTORS = {
    "cruise.speed": 1.25,
    "cruise.weight": 2.5,
    "wander.weight": 2.0,
    "roving.weight": 2.0,
    "boundary.weight": 2.5,
    "boundary.margin": 1.5,
    "motion.noise": 3.0,
}
_ALL_FACTORS = {
    **_INDIVIDUAL_FACTORS,
    **{f"{rule}.weight": 3.0 for rule in SOCIAL},
    **{f"{rule}.radius": 1.7 for rule in SOCIAL},
    "cohesion.spacing": 1.7,
}
_POPULATION = 8
_FINALISTS = 3  # The best few are flown again,
_FINAL_SEEDS = 4  # each on up to this many new seeds.
_GOOD_SCORE = 4.5  # The search stops at this, when every error is about 0.8.
_PENALTY = 0.05  # for leaving the regression's values


class Flights:
    """Flies scenes from a scatter, and compares their group measures with the animals'."""

    def __init__(self, survey: Survey, samples: Samples) -> None:
        self.survey = survey
        self.target = survey.means
        width = 2 * np.quantile(np.linalg.norm(samples.position, axis=1), 0.99)
        spacings = np.clip(_CROSSINGS * width / survey.spacing, 80, 400)
        self.seconds = float(spacings * survey.spacing / survey.speed)
        self._instants = int(np.clip(6000 // survey.counts.sum(), 4, 24))
        self._standard_errors = {
            name: estimate_mean(series).standard_error or 0
            for name, series in survey.series.items()
        }
        # These must simply match.
        self._standard_errors |= {"speed": 0, "nearest_neighbour_distance": 0}

    def coarse(self, scene: Scene) -> Scene:
        """The scene with ticks as long as its speed and the stiffness of its rules allow."""
        if scene.motion.mover != "force" or scene.growth > 1:
            return scene
        spacing, push = self.survey.spacing, scene.separation.weight * scene.separation.radius
        damping = scene.alignment.weight + scene.cruise.weight
        rate = max(3 * self.survey.speed / spacing, 3 * damping, 5 * math.sqrt(push) / spacing)
        rate = max(rate, 3 * scene.wander.weight / self.survey.speed)
        return scene.changed({"tick_rate": float(np.clip(rate, 0.1, scene.tick_rate))})

    def cost(self, scene: Scene) -> float:
        """The work of one flight, in Orns times ticks."""
        return self.seconds * scene.tick_rate * (scene.numB + _OVERHEAD)

    def fly(self, scene: Scene, hard: bool = False, exact: bool = False) -> MeasureSeries:
        """The measures over the last three fifths of a flight from a scatter.

        A `hard` start is the least like the animals: in order if they have none, or the reverse.
        Unless it is `exact`, the flight takes the long ticks of `coarse`.
        """
        if hard:
            start = "aligned" if self.target.get("polarization", 0) < 0.5 else "clump"
            scene = scene.changed({"world.start": start})
        sim = Simulation(scene if exact else self.coarse(scene))
        length = self.seconds * sim.scene.tick_rate
        ticks = [round(share * length) for share in np.linspace(0.4, 1, self._instants)]
        return measure_frames(fly(sim, ticks))

    def misfit(self, flown: MeasureSeries) -> float:
        """A robust sum of the errors in each half of the time, so that a passing match fails."""
        middle = self._instants // 2
        errors: list[float] = []
        for half in (slice(None, middle), slice(middle, None)):
            part = {name: series[half] for name, series in flown.items()}
            errors += self.errors(means(part)).values()
        return sum(math.hypot(1, error) - 1 for error in errors)

    def errors(self, found: Means, target: Means | None = None) -> Means:
        """How far each measure is from the animals', in units that allow for their uncertainty."""
        target = target or self.target
        errors = {}
        for name in self.target:
            if name not in found or name not in target:
                continue
            wanted, noise = target[name], self._standard_errors[name]
            if name in _DIFFERENCES:
                errors[name] = (found[name] - wanted) / math.hypot(_DIFFERENCES[name], noise)
            elif wanted:
                ratio = max(found[name] / wanted, 1e-6)
                errors[name] = math.log(ratio) / math.hypot(_RATIOS[name], noise / wanted)
        return errors


class _OutOfFlights(Exception):
    """Ends a search when its budget is spent."""


class _Trial(NamedTuple):
    score: float  # Lower is better.
    number: int  # Breaks ties, so that `keys` are never compared.
    keys: Keys


class Refinement:
    """The search for keys. `best` is always the best so far, and so survives an interruption."""

    def __init__(
        self, draft: Draft, flights: Flights, keys: Keys, guess: Keys, advance: Callable[[], None]
    ) -> None:
        self.draft, self.flights = draft, flights
        self.best = keys
        self._regressed, self._guess, self._advance = keys, guess, advance
        self._trials: list[_Trial] = []
        self._flights_left = 0

    def run(self, budget: int, *, social: bool) -> None:
        """Pick the best of a few starts, and search round it, in no more than `budget` flights.

        Only with `social` may the three rules change.
        """
        final_seeds = min(budget // (8 * _FINALISTS), _FINAL_SEEDS)
        self._trials = []
        self._flights_left = budget - 2 * _FINALISTS * final_seeds
        starts = self._starts(social)
        with suppress(_OutOfFlights):
            for keys in starts:
                self._try(keys)
            self._evolve(_ALL_FACTORS if social else _INDIVIDUAL_FACTORS)
        if final_seeds:  # The best of many trials was probably lucky in its seed.
            best_start = min(self._trials[: len(starts)])
            others = [trial for trial in sorted(self._trials) if trial is not best_start]
            finalists = [trial.keys for trial in [best_start, *others][:_FINALISTS]]
            self.best = min(finalists, key=lambda keys: self._final_score(keys, final_seeds))

    def _final_score(self, keys: Keys, seeds: int) -> float:
        scores = []
        for seed in range(1000, 1000 + seeds):
            scores.append(self._score(keys, seed, hard=False))
            scores.append(self._score(keys, seed, hard=True))
        return sum(scores)

    def _starts(self, social: bool) -> list[Keys]:
        """The keys as they are, and some other kinds of flock that might suit the animals."""
        own, guess = self.best, self._guess
        cruising = own | {key: guess[key] for key in ("cruise.speed", "cruise.weight")}
        if not social or "separation.weight" not in guess:
            return [own, cruising]
        usual = cruising | {f"{rule}.neighbourhood": "tribe" for rule in ("cohesion", "alignment")}
        usual |= {key: value for key, value in guess.items() if key.split(".")[0] in SOCIAL}
        starts = [cruising, usual, own]
        if "radius" not in self.flights.target:
            return starts
        if self.flights.target.get("polarization", 1) < 0.5:
            starts.insert(0, usual | self._swarm())
        if guess.get("world.start") == "uniform":
            starts = [usual | self._gas(sound) for sound in (3.2, 2.4, 1.2)] + starts
        return starts

    def _swarm(self) -> Keys:
        """Rules under which Orns do not align, and each swings round the middle like a midge."""
        survey, median_radius = self.draft.survey, self.flights.target["radius"]
        spacings = (survey.counts.mean() / 4) ** (1 / survey.free.sum())
        return {
            "alignment.weight": 0.0,
            "separation.weight": 0.2 * self._guess["separation.weight"],
            "separation.radius": survey.spacing,
            "cohesion.weight": 1.3 * survey.speed**2 / median_radius,
            "cohesion.spacing": float(0.4 * median_radius / spacings),
            "cruise.weight": 2 * survey.speed / median_radius,
            "roving.enabled": False,
        }

    def _gas(self, sound: float) -> Keys:
        """Rules under which a flock fills its arena as a gas does, pressing on the walls.

        `sound` is the speed of sound in it, over the animals' speed. Unless that is well above 1,
        the flock sloshes from wall to wall.
        """
        survey, median_radius = self.draft.survey, self.flights.target["radius"]
        dimensions, count = survey.free.sum(), survey.counts.mean()
        filled = median_radius * 2 ** (
            1 / dimensions
        )  # The radius of an even ball with that median.
        reach = float(
            np.clip(0.36 * sound * median_radius, 2 * survey.spacing, 20 * survey.spacing)
        )
        pressure = (sound * survey.speed) ** 2
        neighbours = count * min(reach / filled, 1) ** dimensions
        radius = self.draft.scene(self._guess).stage.size / 2
        margin = max(1 - 0.75 * filled / radius, 0.1)
        wall = 32 * pressure / filled**2 * margin * radius
        return {
            "separation.radius": reach,
            "separation.weight": float(6 * pressure / neighbours / reach),
            "cohesion.weight": 0.0,
            "alignment.radius": max(0.33 * median_radius, 2.5 * survey.spacing),
            "alignment.weight": 0.6 * self._guess["alignment.weight"],
            "roving.enabled": False,
            "world.size": 2 * radius,
            "boundary.margin": float(margin),
            "boundary.weight": float(wall),
            "motion.max_force": max(self.best["motion.max_force"], float(wall)),
        }

    def _evolve(self, factors: dict[str, float]) -> None:
        """Differential evolution of the best keys, each within its factor of where it is."""
        start, scene = self.best, self.draft.scene(self.best)
        free = self.draft.free(factors)
        factors = {key: factor for key, factor in free.items() if value_in(scene, key)}
        if not factors:
            return

        def score(powers: Doubles) -> float:
            keys = {}
            for (key, factor), power in zip(factors.items(), powers, strict=True):
                keys[key] = value_in(scene, key) * factor**power
            if "boundary.margin" in keys:
                keys["boundary.margin"] = min(keys["boundary.margin"], 1)
            if "separation.radius" in keys and "separation.weight" in keys:
                # The push at a given distance grows with the radius, unless the weight falls.
                keys["separation.weight"] *= scene.separation.radius / keys["separation.radius"]
            return self._try(start | {key: float(value) for key, value in keys.items()})

        first = np.random.default_rng(0).normal(0, 0.3, (_POPULATION, len(factors))).clip(-1, 1)
        first[0] = 0
        differential_evolution(
            score,
            bounds=[(-1, 1)] * len(factors),
            init=first,
            seed=0,
            polish=False,
            tol=0,
            mutation=(0.5, 1),
            maxiter=10**6,
            callback=lambda *_, **__: min(self._trials).score < _GOOD_SCORE,
        )

    def _try(self, keys: Keys) -> float:
        """Score some keys, from the scene's own start and from a hard one, on a new seed."""
        regressed = self._regressed
        ratios = [keys[key] / regressed[key] for key in _ALL_FACTORS if regressed.get(key)]
        score = _PENALTY * sum(math.log1p(math.log(max(ratio, 0.01)) ** 2) for ratio in ratios)
        number = len(self._trials)
        for hard in (False, True):
            if self._flights_left <= 0:
                raise _OutOfFlights
            self._flights_left -= 1
            flown = self._score(keys, number, hard)
            score += flown
            if self._trials and flown > 2 * min(self._trials).score + 2:
                score += flown / 2  # It is not worth a second flight.
                break
        self._trials.append(_Trial(score, number, keys))
        self.best = min(self._trials).keys
        return score

    def _score(self, keys: Keys, seed: int, hard: bool) -> float:
        """The misfit of one flight. A hard start counts half."""
        self._advance()
        flown = self.flights.fly(self.draft.scene(keys).changed({"seed": seed}), hard=hard)
        return self.flights.misfit(flown) / (2 if hard else 1)
