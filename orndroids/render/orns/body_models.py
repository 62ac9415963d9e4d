"""Loading the model files that tribes use as bodies, and filling in those Orns' columns.

It is imported only for a scene that has such a file.
"""

import logging
import time
from dataclasses import dataclass

import numpy as np

from orndroids.base.columns import SLOT_COLOUR
from orndroids.base.errors import OrndroidsError
from orndroids.base.frame import STANDING_SHARE, Frame, Integers, Stage
from orndroids.base.look import BodyModelSettings
from orndroids.formats.meshes.body import Body, load_body, phases, stride
from orndroids.formats.meshes.simplify import mean_colour, mean_thickness
from orndroids.render.gl.meshes import FEET
from orndroids.render.orns.colours import colouring
from orndroids.render.rows import lengths_of

POLL_SECONDS = 0.5  # between checks for a changed file


@dataclass(frozen=True, eq=False)
class BodyModel:
    """A body, and the tribes that draw it with the same settings."""

    settings: BodyModelSettings
    body: Body
    tribes: list[int]

    def tint(self, frame: Frame) -> float:
        """How much of its Orn's colour it takes: all, if it has none or the colours show data."""
        if self.settings.model_tint is not None:
            return self.settings.model_tint
        shows_data = colouring(frame) != "tribe" or SLOT_COLOUR.name in frame.extra
        return 0.0 if self.body.coloured and not shows_data else 1.0

    def fill(self, frame: Frame, columns: dict[str, np.ndarray], elapsed: float) -> None:
        """Write its Orns' rows of the columns that `Instances` sends to the GPU."""
        rows = np.flatnonzero(np.isin(frame.tribe, self.tribes))
        build, body, look = columns["build"], self.body, frame.stage.look
        scale = self.settings.model_scale or 1
        speed = lengths_of(frame.velocity[rows])
        turns = speed * scale / build[rows, 0] / stride(body, self.settings)
        columns["gait"][rows, 0] = phases(frame, rows, body, self.settings)
        columns["gait"][rows, 1] = turns * elapsed
        self._colour(frame, rows, columns["colour"])

        # The shaders stand an Orn up for the built-in legs, and for a length that is not scaled.
        lift = body.half_size[1] - FEET
        if frame.stage.plane == "xz":
            build[rows, 3] = 1
        else:
            lift += STANDING_SHARE / look.scale * (1 - 1 / scale)
        columns["position"][rows, 1] += lift * build[rows, 0] * build[rows, 3]

    def _colour(self, frame: Frame, rows: Integers, packed: np.ndarray) -> None:
        """Mix the body's mean colour in, for points and trails. model.vert takes it out again."""
        rgba = packed.view(np.uint8).reshape(-1, 4)
        tint = self.tint(frame)
        levels = np.arange(256)[:, None] / 255
        light = (1 - tint) * mean_colour(self.body) ** 2.2 + tint * levels**2.2
        lookup = np.rint(255 * light ** (1 / 2.2))  # (256, 3)
        rgba[rows, :3] = lookup[rgba[rows, :3], range(3)]
        # The fourth byte holds the body's mean width and height, in four bits each.
        width, height = np.minimum(np.sqrt(mean_thickness(self.body)) * 12, 15).astype(int)
        rgba[rows, 3] = width + 16 * height


class BodyModelLoader:
    """Loads a stage's body models, and loads them again when their files change."""

    def __init__(self) -> None:
        self._bodies: dict[BodyModelSettings, Body | None] = {}
        self._reported: set[str] = set()
        self._next_poll = 0.0

    def load(self, stage: Stage) -> list[BodyModel]:
        """Those that can be drawn. A file that cannot be read is reported once."""
        wanted = [settings for settings in dict.fromkeys(stage.models) if settings]
        if wanted != list(self._bodies) or time.monotonic() > self._next_poll:
            self._bodies = {settings: self._load_one(settings) for settings in wanted}
            self._next_poll = time.monotonic() + POLL_SECONDS
        loaded = []
        for settings, body in self._bodies.items():
            if body:
                tribes = [tribe for tribe, own in enumerate(stage.models) if own == settings]
                loaded.append(BodyModel(settings, body, tribes))
        return loaded

    def _load_one(self, settings: BodyModelSettings) -> Body | None:
        try:
            return load_body(settings)
        except OrndroidsError as error:
            earlier = self._bodies.get(settings)
            if str(error) not in self._reported:
                self._reported.add(str(error))
                instead = "The model is drawn as it was" if earlier else "A plain shape is drawn"
                logging.getLogger("orndroids").warning("%s %s instead.", error, instead)
            return earlier
