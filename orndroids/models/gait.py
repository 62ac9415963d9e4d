"""Where each Orn is in its model's clips. It follows from a frame alone."""

import numpy as np

from orndroids.core.columns import TRAVELLED
from orndroids.core.frame import Floats, Frame, Integers
from orndroids.core.model_settings import ModelSettings
from orndroids.models.body import Body

_GOLDEN = (5**0.5 - 1) / 2


def stride(body: Body, settings: ModelSettings) -> float:
    """Body lengths travelled in one turn of the moving clip."""
    return (settings.model_stride or body.stride) * (settings.model_scale or 1)


def phases(frame: Frame, rows: Integers, body: Body, settings: ModelSettings) -> Floats:
    """(n,) how far through `body.moving` some Orns are, from 0 to 1.

    A recording that did not keep the distance travelled plays the clip at its own rate.
    """
    turns = frame.time / body.moving.seconds
    if (travelled := frame.extra.get(TRAVELLED.name)) is not None and travelled.ndim == 1:
        turns = np.nan_to_num(travelled[rows], posinf=0, neginf=0) / stride(body, settings)
    return ((frame.id[rows] * _GOLDEN + turns) % 1).astype(np.float32)
