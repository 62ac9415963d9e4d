"""The pixels of textures and height maps, from pictures of any mode."""

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import SAMPLEFORMAT, TiffImageFile

_UNSIGNED = (1,)  # TIFF's sample format
_NATIVE_ORDER = {"I;16BS": "I;16NS", "I;32BS": "I;32NS", "F;32BF": "F;32NF"}


def grey_values(image: Image.Image) -> np.ndarray | None:
    """The numbers in a grey picture of more than 8 bits, in their own type. None for any other."""
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode not in ("I", "F"):
        return None
    if not isinstance(image, TiffImageFile):
        return np.asarray(image)
    for index, tile in enumerate(image.tile):
        # libtiff has already swapped the bytes of a big-endian file, and Pillow would swap again.
        if tile.codec_name == "libtiff" and isinstance(tile.args, tuple):
            layout, *rest = tile.args
            image.tile[index] = tile._replace(args=(_NATIVE_ORDER.get(layout, layout), *rest))
    unsigned = image.tag_v2.get(SAMPLEFORMAT, _UNSIGNED) == _UNSIGNED  # Pillow's all have signs.
    return np.asarray(image).view(np.uint32) if unsigned else np.asarray(image)


def as_rgba(image: Image.Image, longest: int) -> Image.Image:
    """A picture in 8 bits with alpha, scaled down along any side that is over `longest`."""
    size = min(image.width, longest), min(image.height, longest)
    image.draft(None, size)
    if (values := grey_values(image)) is None:
        return resized(image.convert("RGBA"), size)
    # Pillow would clip these at 255. Only 16 bits have an agreed white.
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0).clip(0)
    white = 65535
    if values.dtype != np.uint16:
        top = levels.max()
        white = next((each for each in (1, 255, 65535) if top <= 2 * each), top)
    grey = Image.fromarray(np.rint(levels.clip(max=white) * (255 / white)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return resized(grey.convert("RGBA"), size)


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Each channel by itself: Pillow would blacken clear pixels, which opaque materials show."""
    if image.size == size:
        return image
    channels = [each.resize(size, Image.Resampling.HAMMING) for each in image.split()]
    return Image.merge(image.mode, channels)


def with_holes(image: Image.Image, alpha: Image.Image, cutoff: float) -> Image.Image:
    """A copy that is clear wherever a grey picture is under a fraction, and solid elsewhere."""
    image = image.copy()
    image.putalpha(resized(alpha, image.size).point(lambda level: 255 * (level >= 255 * cutoff)))
    return image
