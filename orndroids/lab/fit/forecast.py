"""How well curves and the three rules each forecast an animal's next change of velocity."""

import numpy as np

from orndroids.lab.fit.draft import SOCIAL
from orndroids.lab.fit.learning import usable_rows
from orndroids.lab.fit.regression import Forces
from orndroids.lab.measures import Doubles
from orndroids.lab.motion import Samples
from orndroids.scene import Scene
from orndroids.steering.curves import LAGS


def rules_errors(scene: Scene, centre: Doubles, seen: Samples, tested: Samples) -> Doubles:
    """(rows, 3) a scene's errors ahead, to the right and above, in the `usable_rows` of `tested`.

    Curves remember an animal's last few accelerations. So the rules may use their own last few
    errors, in the proportions that suit the samples that were `seen`.
    """
    learning, errors = (_lagged_errors(scene, centre, samples) for samples in (seen, tested))
    for axes in (slice(1), slice(1, 3)):
        now, *earlier = learning[..., axes].reshape(LAGS + 1, -1)
        shares = np.linalg.lstsq(np.transpose(earlier), now)[0]
        errors[0, :, axes] -= np.tensordot(shares, errors[1:, :, axes], 1)
    return errors[0]


def _lagged_errors(scene: Scene, centre: Doubles, samples: Samples) -> Doubles:
    """(LAGS + 1, rows, 3) what the rules leave of each acceleration and of those before it."""
    forces = Forces(samples)
    velocity = forces.velocity.copy()
    for rule in (*SOCIAL, "dodge", "cruise", "boundary"):
        table = getattr(scene, rule)
        if table.enabled and table.weight:
            velocity += samples.interval * table.weight * forces.of(rule, scene, centre)
    top = np.mean(scene.motion.max_speed)
    velocity *= top / np.linalg.norm(velocity, axis=1, keepdims=True).clip(top)
    left = (samples.after - velocity) / samples.interval
    history = usable_rows(samples)
    return np.array([samples.in_own_frame(left[rows], history[0]) for rows in history])


def mean_squares(errors: Doubles) -> Doubles:
    """(2,) of the errors in speeding and in turning."""
    return np.array([np.mean(errors[:, 0] ** 2), np.mean((errors[:, 1:] ** 2).sum(axis=1))])
