"""Flying a scene from a scatter, to compare its group measures with the animals'."""

import math
from collections.abc import Iterator

import numpy as np

from orndroids.core.frame import Frame
from orndroids.lab.fit.samples import Samples
from orndroids.lab.fit.survey import Means, Summary, Survey, means, summarise
from orndroids.lab.uncertainty import estimate_mean
from orndroids.scene import Scene
from orndroids.simulation import Simulation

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
