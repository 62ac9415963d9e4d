"""Flying a scene to compare it with the tracks: from a scatter, and from their own frames."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from orndroids.core.frame import Frame
from orndroids.lab.fit.samples import Samples
from orndroids.lab.fit.survey import Survey, means, spread, summarise
from orndroids.lab.members import Doubles
from orndroids.lab.uncertainty import estimate_mean
from orndroids.scene import Scene
from orndroids.simulation import Simulation

# What counts as one unit of error: a difference in the first two, and a ratio's log in the rest.
_DIFFERENCES = {"polarization": 0.1, "milling": 0.1}
_RATIOS = {"speed": 0.1, "nearest_neighbour_distance": 0.1, "radius": 0.15}
_CROSSINGS = 3.5  # of the animals' range, in a flight
_OVERHEAD = 600  # A tick costs as much as this many more Orns.


class Flights:
    def __init__(self, survey: Survey, samples: Samples) -> None:
        self.survey, self.target = survey, means(survey.summary)
        width = 2 * np.quantile(np.linalg.norm(samples.position, axis=1), 0.99)
        spacings = np.clip(_CROSSINGS * width / survey.spacing, 80, 400)
        self.seconds = float(spacings * survey.spacing / survey.speed)
        self._instants = int(np.clip(2000 // survey.counts.sum(), 4, 24))
        self._doubt = {
            name: estimate_mean(series).standard_error or 0
            for name, series in survey.summary.items()
        }

    def coarse(self, scene: Scene) -> Scene:
        """The scene with ticks as long as its speed and the stiffness of its rules allow."""
        if scene.motion.mover != "force" or scene.growth > 1:
            return scene
        spacing, push = self.survey.spacing, scene.separation.weight * scene.separation.radius
        damping = scene.alignment.weight + scene.cruise.weight
        rate = max(3 * self.survey.speed / spacing, 3 * damping, 5 * math.sqrt(push) / spacing)
        return scene.changed({"tick_rate": float(np.clip(rate, 0.1, scene.tick_rate))})

    def cost(self, scene: Scene) -> float:
        """Of one flight, in Orns times ticks."""
        return self.seconds * scene.tick_rate * (scene.numB + _OVERHEAD)

    def settled(self, scene: Scene, hard: bool = False, exact: bool = False) -> dict[str, float]:
        """The mean measures over the second half of a flight from a scatter.

        A `hard` start is the least like the animals: in order if they have none, or the reverse.
        """
        if hard:
            start = "aligned" if self.target.get("polarization", 0) < 0.5 else "clump"
            scene = scene.changed({"world.start": start})
        simulation = Simulation(scene if exact else self.coarse(scene))
        ticks = self.seconds * simulation.scene.tick_rate

        def frames() -> Iterator[Frame]:
            for share in np.linspace(0.5, 1, self._instants):
                simulation.step(round(share * ticks) - simulation.tick)
                yield simulation.frame()

        return means(summarise(frames()))

    def errors(self, found: dict[str, float]) -> dict[str, float]:
        """How far each measure is from the animals', in units that allow for their own doubt."""
        errors = {}
        for name in [name for name in self.target if name in found]:
            wanted, doubt = self.target[name], self._doubt[name]
            if name in _DIFFERENCES:
                errors[name] = (found[name] - wanted) / math.hypot(_DIFFERENCES[name], doubt)
            elif wanted:
                ratio = max(found[name] / wanted, 1e-6)
                errors[name] = math.log(ratio) / math.hypot(_RATIOS[name], doubt / wanted)
        return errors

    def forecast(
        self, scenes: dict[str, Scene], samples: Samples, centre: Doubles, starts: int
    ) -> dict[str, float] | None:
        """How far each scene's Orns end up from the animals whose places they took, on average.

        Chance cannot be foretold, so wander and roving are off. "straight" flies straight on.
        """
        survey, steps = self.survey, len(samples.frames)
        ahead = round(3 * survey.spacing / survey.speed / samples.interval)
        ahead = int(np.clip(ahead, 1, min(10, max(steps // 3, 1))))
        later, earlier = samples.history(ahead)[[0, -1]]
        if not len(later):
            return None
        seconds, velocity = ahead * samples.interval, samples.velocity(0)
        end = np.full_like(samples.position, np.nan)
        end[earlier] = samples.position[later] - centre
        usable = [rows for rows in samples.frames if not np.isnan(end[rows]).all()]
        misses: dict[str, list[Doubles]] = {name: [] for name in (*scenes, "straight")}
        blank = survey.frame(0)
        for rows in (usable[at] for at in spread(range(len(usable)), starts)):
            position, ids = samples.position[rows] - centre, samples.id[rows]
            given: dict[str, Any] = {
                "position": position,
                "velocity": velocity[rows],
                "heading": velocity[rows],
            }
            frame = replace(blank, **given, id=ids, tribe=samples.tribe[rows])
            ends = {"straight": position + velocity[rows] * seconds}
            for name, scene in scenes.items():
                ticks = max(round(seconds * scene.tick_rate), 1)
                calm = {"wander.weight": 0, "roving.weight": 0, "motion.noise": 0}
                if len(ids) >= scene.numTribes:
                    simulation = Simulation(scene.changed(calm), start=frame)
                    simulation.step(ticks)
                    flown = simulation.frame()
                    late = ticks / scene.tick_rate - seconds
                    if np.array_equal(flown.id, ids):
                        ends[name] = flown.position - flown.velocity * late
            for name in misses if len(ends) == len(misses) else ():
                misses[name].append(
                    np.linalg.norm(survey.stage.wrapped(ends[name] - end[rows]), axis=1)
                )
        if not misses["straight"]:
            return None
        return {"seconds": seconds} | {
            name: float(np.nanmean(np.concatenate(each))) for name, each in misses.items()
        }
