"""The colours of each theme. In the default one, only beaks are yellow and the origin orange."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

BEAK = "#ffe600"
ORIGIN = "#ff8000"

# The first five stay apart for eyes that lack any one kind of cone.
_VIVID = (
    *("#38c8ff", "#f2386a", "#f4f6ff", "#7a52ff", "#12b886"),
    *("#ff9ee0", "#8cf06e", "#1f6fe8", "#d62ee0", "#8ffff0"),
)
_INKS = (
    *("#2f9fe0", "#c2184a", "#23262e", "#4a2bc4", "#14a06e"),
    *("#e070c0", "#4f7a12", "#0b5a78", "#9c1fb0", "#858c99"),
)
_SILHOUETTES = (
    *("#14101c", "#5c1020", "#0c2c58", "#0c4034", "#48186c"),
    *("#4c3420", "#74285c", "#3c4858", "#344c0c", "#08546c"),
)


@dataclass(frozen=True)
class Theme:
    """Colours are sRGB."""

    zenith: str
    horizon: str
    glow: str  # added low in the sky, to one side
    cloud: str
    ground: str
    grid: float  # how much lighter than the ground its lines are
    fog: str
    solid: str
    food: str
    tribes: tuple[str, ...]
    beak: str = BEAK
    daylight: float = 1.0  # how brightly bodies are lit
    shadow: float = 0.6  # the most light that a shadow takes


THEMES = {
    "default": Theme(
        zenith="#070f2b",
        horizon="#2f5486",
        glow="#142c30",
        cloud="#4a6fa5",
        ground="#182a48",
        grid=0.75,
        fog="#233f6b",
        solid="#7d8fad",
        food="#5fe08a",
        tribes=_VIVID,
    ),
    "dusk": Theme(
        zenith="#3d4a86",
        horizon="#e9a08f",
        glow="#403a1c",
        cloud="#e6a0a8",
        ground="#4a3550",
        grid=0,
        fog="#9a7490",
        solid="#4a3c58",
        food="#b8e986",
        tribes=_SILHOUETTES,
        beak="#3a2a20",
        daylight=0.8,
        shadow=0.45,
    ),
    "deep-sea": Theme(
        zenith="#1f93b4",
        horizon="#07405e",
        glow="#02161c",
        cloud="#3fb4cc",
        ground="#0a3448",
        grid=0,
        fog="#07405e",
        solid="#4f7f8c",
        food="#7ff0b0",
        tribes=_VIVID,
    ),
    "light": Theme(
        zenith="#ffffff",
        horizon="#ffffff",
        glow="#000000",
        cloud="#ffffff",
        ground="#ffffff",
        grid=-0.14,
        fog="#ffffff",
        solid="#b9c0cc",
        food="#3aa655",
        tribes=_INKS,
        beak="#f5cf00",
        shadow=0.22,
    ),
}


def srgb(colour: str) -> NDArray[np.float64]:
    """A colour written #rrggbb, as three numbers from 0 to 1."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
