"""Motion blur: the instants at which a picture's shutter is open, and the mean of their light."""

import numpy as np
from PIL import Image

from orndroids.base.colours import to_linear, to_srgb

# In frames after a picture's time. The shutter is open for half of each, as a film camera's is.
SHUTTER = np.linspace(0, 0.5, 12, endpoint=False).tolist()

_LEVELS = np.arange(256, dtype=np.float32) / 255
_LINEAR = to_linear(_LEVELS)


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
        light[:] = to_srgb(light)
        return Image.fromarray(np.rint(255 * mean).astype(np.uint8))


def _light_of(picture: Image.Image) -> np.ndarray:
    """(height, width, 3) linear colours, or with alpha, premultiplied."""
    pixels = np.asarray(picture)
    light = _LINEAR[pixels]
    if picture.mode == "RGBA":
        light[..., 3] = _LEVELS[pixels[..., 3]]
        light[..., :3] *= light[..., 3:]
    return light
