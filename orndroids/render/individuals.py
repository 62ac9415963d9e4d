"""What drawing reads from a frame's `extra`: the ways in which one Orn differs from its tribe."""

from typing import get_args

import numpy as np

from orndroids.core.columns import TRAVELLED, WING_FOLD
from orndroids.core.frame import Floats, Frame, Stage
from orndroids.core.look import Shape

SHAPES: tuple[Shape, ...] = get_args(Shape)
LENGTH, TOP_SPEED = "body.length", "motion.max_speed"
# The least and the most that make sense. A recording may hold anything.
_LIMITS = {LENGTH: (1e-9, 1e12), TOP_SPEED: (1e-9, 1e12), WING_FOLD.name: (0, 1)}


def drawn_extra(frame: Frame) -> dict[str, np.ndarray]:
    """Those of a frame's `extra` arrays that its picture depends on."""
    wanted = *_LIMITS, TRAVELLED.name, frame.stage.look.colour_by
    return {name: values for name, values in frame.extra.items() if name in wanted}


def individual(frame: Frame, name: str, usual: Floats) -> Floats:
    """(N,) each Orn's own value of a trait, or the usual one where the frame gives none."""
    values = frame.extra.get(name)
    if values is None or values.ndim != 1:
        return usual
    least, most = _LIMITS[name]
    return np.where((values >= least) & (values <= most), values, usual).astype(np.float32)


def drawn_lengths(frame: Frame) -> Floats:
    """(N,) how long each Orn is drawn."""
    lengths = np.array([tribe.length for tribe in frame.stage.tribes] or [1], np.float32)
    scales = np.array(drawn_scales(frame.stage) or [1], np.float32).take(frame.tribe, mode="clip")
    return individual(frame, LENGTH, lengths.take(frame.tribe, mode="clip")) * scales


def drawn_scales(stage: Stage) -> list[float]:
    """How much larger than life each tribe is drawn."""
    return [stage.look.scale * ((model and model.model_scale) or 1) for model in stage.models]


def lengths_of(vectors: Floats, origin: Floats | None = None) -> Floats:
    """(N,) the lengths of (N, 3) vectors, or their distances from an origin."""
    x, y, z = vectors.T if origin is None else map(np.subtract, vectors.T, origin)
    squares = x * x
    squares += y * y
    squares += z * z
    return np.sqrt(squares, out=squares)
