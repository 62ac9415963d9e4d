"""How well scenes predict each animal's next acceleration, in time that the fit did not see."""

import numpy as np

from orndroids.lab.fit.draft import SOCIAL
from orndroids.lab.fit.forces import Forces
from orndroids.lab.fit.regression import FEWEST_ROWS, Regression
from orndroids.lab.fit.samples import Samples
from orndroids.lab.fit.shared import SharedForces
from orndroids.lab.fit.survey import Survey
from orndroids.lab.members import Doubles
from orndroids.scene import Scene


def forecast(
    scenes: dict[str, Scene], survey: Survey, samples: Samples, centre: Doubles
) -> dict[str, float] | None:
    """The typical error along one axis, in units/s², of each scene. One is the "baseline".

    As in the regression, each may also use the animal's own past, and a push that its tribe shares.
    """
    if samples.history(0).size < FEWEST_ROWS or scenes["baseline"].motion.mover != "force":
        return None
    forces = Forces(samples)
    left = {name: samples.acceleration - _force(s, forces, centre) for name, s in scenes.items()}
    shared = SharedForces(samples, survey.stage, survey.free, scenes["fitted"].cohesion.spacing)
    plain = Regression(shared)
    plain.set("", left["baseline"])
    regression, errors = Regression(shared, plain.trust(plain.solve([]))), {}
    for name, residual in left.items():
        regression.set("", residual)
        errors[name] = regression.typical_error(regression.solve([]))
    return errors


def _force(scene: Scene, forces: Forces, centre: Doubles) -> Doubles:
    total = np.zeros_like(forces.velocity)
    for rule in (*SOCIAL, "dodge", "cruise", "boundary"):
        if (table := getattr(scene, rule)).enabled and table.weight:
            total += table.weight * forces.of(rule, scene, centre)
    return total
