"""How far each walker and insect is through its stride, which goes by the ground that it covers."""

import numpy as np

from orndroids.core.look import Shape
from orndroids.render.individuals import SHAPES, lengths_of
from orndroids.render.rows import Rows

# In body lengths: four times as far as shaders/body.vert swings a foot, so that feet do not slide.
STRIDES = {"walker": 0.68, "insect": 0.44}
_PER_LENGTH = np.array([*(1 / STRIDES.get(shape, np.inf) for shape in SHAPES), 0], "f4")


class Strides:
    """Counted from the frames that are drawn, so that it works for any recording."""

    def __init__(self) -> None:
        self._phases: np.ndarray | None = None

    def wanted(self, shapes: list[Shape]) -> bool:
        """Whether any of a frame's shapes has legs. If none has, the count starts afresh."""
        if STRIDES.keys().isdisjoint(shapes):
            self._phases = None
            return False
        return True

    def fill(
        self, columns: dict[str, np.ndarray], rows: Rows | None, jumped: np.ndarray, elapsed: float
    ) -> None:
        """Write their rows of the gaits. `rows` are the Orns' in the last frame, if they differ."""
        length, _, shape, _ = columns["build"].T
        per_length = _PER_LENGTH.take(shape.astype(int), mode="clip")
        gained = lengths_of(columns["velocity"]) / length * per_length * np.float32(elapsed)
        phases = columns["id"] * np.float32(0.618034)
        if (last := self._phases) is not None and not jumped.all():
            phases = np.where(jumped, phases, (last if rows is None else last[rows]) + gained)
        self._phases = phases % 1
        gaits = np.column_stack([self._phases, gained])
        np.copyto(columns["gait"], gaits, where=per_length[:, None] > 0)
