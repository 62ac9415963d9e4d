"""Adjusting a scene until its flock, flown from a scatter, has the animals' group measures."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from scipy.optimize import differential_evolution

from orndroids.base.frame import Frame
from orndroids.lab.fit.draft import SOCIAL, Draft, Keys, value_in
from orndroids.lab.fit.survey import Means, Samples, Summary, Survey, means, summarise
from orndroids.lab.measures import Doubles
from orndroids.lab.series import estimate_mean
from orndroids.scene import Scene
from orndroids.simulation import Simulation

# Flying a scene from a scatter, to compare its group measures with the animals'.


# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.15}
_RATIOS = {"speed": 0.1, "nearest_neighbour_distance": 0.1, "radius": 0.15}
_CROSSINGS = 3.5  # of the animals' range, in a flight
_OVERHEAD = 600  # A tick costs as much as this many more Orns.


class Flights:
    def __init__(self, survey: Survey, samples: Samples) -> None:
        self.survey, self.target = survey, means(survey.summary)
        self.distances = np.linalg.norm(samples.position, axis=1)  # From the middle.
        width = 2 * np.quantile(self.distances, 0.99)
        spacings = np.clip(_CROSSINGS * width / survey.spacing, 80, 400)
        self.seconds = float(spacings * survey.spacing / survey.speed)
        self._instants = int(np.clip(6000 // survey.counts.sum(), 4, 24))
        self._doubt = {
            name: estimate_mean(series).standard_error or 0
            for name, series in survey.summary.items()
        }
        self._doubt |= {"speed": 0, "nearest_neighbour_distance": 0}  # These must simply match.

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
        """Of one flight, in Orns times ticks."""
        return self.seconds * scene.tick_rate * (scene.numB + _OVERHEAD)

    def fly(self, scene: Scene, hard: bool = False, exact: bool = False) -> Summary:
        """The measures over the last three fifths of a flight from a scatter.

        A `hard` start is the least like the animals: in order if they have none, or the reverse.
        """
        if hard:
            start = "aligned" if self.target.get("polarization", 0) < 0.5 else "clump"
            scene = scene.changed({"world.start": start})
        simulation = Simulation(scene if exact else self.coarse(scene))
        ticks = self.seconds * simulation.scene.tick_rate

        def frames() -> Iterator[Frame]:
            for share in np.linspace(0.4, 1, self._instants):
                simulation.step(round(share * ticks) - simulation.tick)
                yield simulation.frame()

        return summarise(frames())

    def misfit(self, summary: Summary) -> float:
        """Of each half of the time in turn, so that passing through the right state is no match."""
        middle = self._instants // 2
        halves = ({k: v[half] for k, v in summary.items()} for half in np.s_[:middle, middle:])
        errors = [error for half in halves for error in self.errors(means(half)).values()]
        return sum(math.hypot(1, error) - 1 for error in errors)

    def errors(self, found: Means, target: Means | None = None) -> Means:
        """How far each measure is from the animals', in units that allow for their own doubt."""
        errors, target = {}, target or self.target
        for name in [name for name in self.target if name in found and name in target]:
            wanted, doubt = target[name], self._doubt[name]
            if name in _DIFFERENCES:
                errors[name] = (found[name] - wanted) / math.hypot(_DIFFERENCES[name], doubt)
            elif wanted:
                ratio = max(found[name] / wanted, 1e-6)
                errors[name] = math.log(ratio) / math.hypot(_RATIOS[name], doubt / wanted)
        return errors


# The factor by which the search may raise or lower each key.
_OWN = {"cruise.speed": 1.25, "cruise.weight": 2.5, "wander.weight": 2.0, "roving.weight": 2.0}
_OWN |= {"boundary.weight": 2.5, "boundary.margin": 1.5, "motion.noise": 3.0}
_SOCIAL = {f"{rule}.weight": 3.0 for rule in SOCIAL} | {f"{rule}.radius": 1.7 for rule in SOCIAL}
_SOCIAL |= {"cohesion.spacing": 1.7}
_POPULATION = 8
_FINALISTS, _HEATS = 3, 4  # The best few are flown again, each on this many new seeds.
_GOOD = 4.5  # A score at which the search stops: every error is then about 0.8.
_PULL = 0.05  # of the regression's values, against the measures


class _Spent(Exception):
    """No flights are left."""


class Refinement:
    """`best` is the best keys so far, and so survives an interruption."""

    def __init__(
        self, draft: Draft, flights: Flights, keys: Keys, guess: Keys, tell: Callable[[], None]
    ) -> None:
        self.draft, self.flights, self.best, self._tell = draft, flights, keys, tell
        self._regressed, self._guess = keys, guess
        self._tried: list[tuple[float, int, Keys]] = []
        self._left = 0

    def run(self, social: bool, budget: int) -> None:
        """Pick the best of a few starts, and search round it, in no more than `budget` flights."""
        heats = min(budget // (8 * _FINALISTS), _HEATS)
        self._tried, self._left = [], budget - 2 * _FINALISTS * heats
        starts = self._starts(social)
        with suppress(_Spent):
            for keys in starts:
                self._try(keys)
            self._evolve(_OWN | _SOCIAL if social else _OWN)
        if heats:  # The best of many tries was probably lucky in its seed.
            first = min(self._tried[: len(starts)])
            others = [tried for tried in sorted(self._tried) if tried is not first]
            finalists = [keys for _, _, keys in (first, *others)][:_FINALISTS]
            seeds = [(1000 + heat, hard) for heat in range(heats) for hard in (False, True)]
            self.best = min(finalists, key=lambda keys: sum(self._fly(keys, *s) for s in seeds))

    def _starts(self, social: bool) -> list[Keys]:
        own, guess = self.best, self._guess
        brisk = own | {key: guess[key] for key in ("cruise.speed", "cruise.weight")}
        if not social or "separation.weight" not in guess:
            return [own, brisk]
        usual = brisk | {f"{rule}.neighbourhood": "tribe" for rule in ("cohesion", "alignment")}
        usual |= {key: value for key, value in guess.items() if key.split(".")[0] in SOCIAL}
        starts = [brisk, usual, own]
        if "radius" not in self.flights.target:
            return starts
        if self.flights.target.get("polarization", 1) < 0.5:
            starts.insert(0, usual | self._swarm())
        if guess.get("world.start") == "uniform":
            starts[:0] = [usual | self._gas(sound) for sound in (3.2, 2.4, 1.2)]
        return starts

    def _swarm(self) -> Keys:
        """Rules under which Orns do not align, and each swings round the middle like a midge."""
        survey, middling = self.draft.survey, self.flights.target["radius"]
        room = (survey.counts.mean() / 4) ** (1 / survey.free.sum())
        return {
            "alignment.weight": 0.0,
            "separation.weight": 0.2 * self._guess["separation.weight"],
            "separation.radius": survey.spacing,
            "cohesion.weight": 1.3 * survey.speed**2 / middling,
            "cohesion.spacing": float(0.4 * middling / room),
            "cruise.weight": 2 * survey.speed / middling,
            "roving.enabled": False,
        }

    def _gas(self, sound: float) -> Keys:
        """Rules under which a flock fills its arena as a gas does, pressing on the walls.

        `sound` is the speed of sound in it, over the animals' speed. Unless that is well above 1,
        the flock sloshes from wall to wall.
        """
        survey, middling = self.draft.survey, self.flights.target["radius"]
        dimensions, count = survey.free.sum(), survey.counts.mean()
        filled = middling * 2 ** (1 / dimensions)  # The radius of an even ball with that median.
        reach = float(np.clip(0.36 * sound * middling, 2 * survey.spacing, 20 * survey.spacing))
        pressure, near = (sound * survey.speed) ** 2, count * min(reach / filled, 1) ** dimensions
        radius = self.draft.scene(self._guess).stage.size / 2
        margin = max(1 - 0.75 * filled / radius, 0.1)
        wall = 32 * pressure / filled**2 * margin * radius
        return {
            "separation.radius": reach,
            "separation.weight": float(6 * pressure / near / reach),
            "cohesion.weight": 0.0,
            "alignment.radius": max(0.33 * middling, 2.5 * survey.spacing),
            "alignment.weight": 0.6 * self._guess["alignment.weight"],
            "roving.enabled": False,
            "world.size": 2 * radius,
            "boundary.margin": float(margin),
            "boundary.weight": float(wall),
            "motion.max_force": max(self.best["motion.max_force"], float(wall)),
        }

    def _evolve(self, factors: dict[str, float]) -> None:
        start, scene = self.best, self.draft.scene(self.best)
        factors = {k: f for k, f in self.draft.free(factors).items() if value_in(scene, k)}
        if not factors:
            return

        def misfit(x: Doubles) -> float:
            keys = {
                k: value_in(scene, k) * f**p for (k, f), p in zip(factors.items(), x, strict=True)
            }
            if "boundary.margin" in keys:
                keys["boundary.margin"] = min(keys["boundary.margin"], 1)
            if "separation.radius" in keys and "separation.weight" in keys:
                # The push at a given distance grows with the radius, unless the weight falls.
                keys["separation.weight"] *= scene.separation.radius / keys["separation.radius"]
            return self._try(start | {key: float(value) for key, value in keys.items()})

        first = np.random.default_rng(0).normal(0, 0.3, (_POPULATION, len(factors))).clip(-1, 1)
        first[0] = 0
        options = {"seed": 0, "polish": False, "tol": 0, "mutation": (0.5, 1), "maxiter": 10**6}
        options["callback"] = lambda *_, **__: min(self._tried)[0] < _GOOD
        differential_evolution(misfit, [(-1, 1)] * len(factors), init=first, **options)

    def _try(self, keys: Keys) -> float:
        """The misfit from the scene's own start and from a hard one, on a seed of its own."""
        was = self._regressed
        moved = (keys[key] / was[key] for key in _OWN | _SOCIAL if was.get(key))
        score = _PULL * sum(math.log1p(math.log(max(ratio, 0.01)) ** 2) for ratio in moved)
        for hard in (False, True):
            if self._left <= 0:
                raise _Spent
            self._left -= 1
            score += (flown := self._fly(keys, len(self._tried), hard))
            if self._tried and flown > 2 * min(self._tried)[0] + 2:  # Not worth a second flight.
                score += flown / 2
                break
        self._tried.append((score, len(self._tried), keys))
        self.best = min(self._tried)[2]
        return score

    def _fly(self, keys: Keys, seed: int, hard: bool) -> float:
        self._tell()
        summary = self.flights.fly(self.draft.scene(keys).changed({"seed": seed}), hard=hard)
        return self.flights.misfit(summary) / (2 if hard else 1)
