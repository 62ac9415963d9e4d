"""How far a body travels in one turn of its clip."""

import numpy as np

from orndroids.core.frame import Floats

_USUAL_SPEED = 5  # Lengths a second at which a clip that takes no steps plays at its own rate.
_SOLE = 0.02  # lengths above the ground


def stride_of(vertices: Floats, seconds: float, travel: float, ground: float) -> float:
    """The stride in lengths, from a loop's (K, V, 3) vertices in the body's axes.

    It is the clip's own `travel` if it has any, or else whatever keeps the feet from sliding.
    """
    if travel > 0.1:
        return travel
    following = np.roll(vertices, -1, axis=0)
    level = max(ground, vertices[..., 1].min())
    planted = np.maximum(vertices, following)[..., 1] < level + _SOLE
    backward = (vertices - following)[planted, 2] * len(vertices)
    if len(backward) and np.percentile(backward, 30) > 0.1:
        return float(np.median(backward))
    return _USUAL_SPEED * seconds
