"""Motion blur: the instants at which a picture's shutter is open, and the mean of their light."""

from itertools import pairwise

import numpy as np
from PIL import Image

from orndroids.base.frame import Frame
from orndroids.base.timeline import SLACK, Timeline, looped
from orndroids.render import Camera
from orndroids.render.rows import lengths_of, rows_among

# In frames after a picture's time. The shutter is open for half of each, as a film camera's is.
SHUTTER = np.linspace(0, 0.5, 12, endpoint=False).tolist()

_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)


class Exposure:
    """Pictures added up in linear light. A transparent one's colours count by their opacity."""

    def __init__(self, first: Image.Image) -> None:
        self._light, self._count = _light_of(first), 1

    def add(self, picture: Image.Image) -> None:
        self._light += _light_of(picture)
        self._count += 1

    def picture(self) -> Image.Image:
        """Their mean."""
        mean = self._light / self._count
        light, alpha = mean[..., :3], mean[..., 3:]
        if alpha.size:
            light /= np.maximum(alpha, 1e-9)
        light[:] = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
        return Image.fromarray(np.rint(255 * mean).astype(np.uint8))


def _light_of(picture: Image.Image) -> np.ndarray:
    """(height, width, 3) linear colours, or with alpha, premultiplied."""
    pixels = np.asarray(picture)
    light = _LINEAR[pixels]
    if picture.mode == "RGBA":
        light[..., 3] = _LEVELS[pixels[..., 3]]
        light[..., :3] *= light[..., 3:]
    return light


def is_cut(before: Frame, after: Frame, first: Camera, second: Camera) -> bool:
    """Whether two instants, with their cameras, are of different shots and must not be mixed."""
    stage, leap = after.stage, second.eye - first.eye
    # A camera that rides on an Orn goes through the face of a wrapping world with it.
    if not np.allclose(stage.wrapped(leap), leap):
        return True
    if after is before:
        return False
    return _timeline_cuts(stage.timeline, before.time, after.time) or _was_scattered(before, after)


def _timeline_cuts(timeline: Timeline, after: float, until: float) -> bool:
    """Whether the camera or the look switches at once, after one time and by another."""
    after, until = looped(after, timeline.loop), looped(until, timeline.loop)
    cuts = [b.time for a, b in pairwise(timeline.keyframes) if a.time == b.time]
    for track in timeline.tracks:
        cuts += [each.at for each in track.changes if not each.over or isinstance(each.value, str)]
    return until < after or any(after + SLACK < cut <= until + SLACK for cut in cuts)


def _was_scattered(before: Frame, after: Frame) -> bool:
    """Whether most Orns are further on than they could have flown."""
    if not (len(before.id) and len(after.id)):
        return False
    rows = rows_among(after.id, before.id)
    moved = lengths_of(after.stage.wrapped(after.position - before.position[rows]))
    top_speed = max(tribe.max_speed for tribe in after.stage.tribes)
    reach = 2 * np.maximum(lengths_of(after.velocity), top_speed) * (after.time - before.time)
    jumped = (moved > reach)[before.id[rows] == after.id]
    return bool(2 * np.count_nonzero(jumped) > len(jumped))
