"""The colours of each theme. In the default one, only beaks are yellow and the origin orange."""

from dataclasses import dataclass, replace
from typing import Literal

from orndroids.base.colours import srgb

BEAK = "#ffe600"
ORIGIN = "#ff8000"

# The first five stay distinct with any one kind of colour blindness.
_VIVID = (
    *("#10d8ff", "#ff5470", "#fcfffa", "#b46cff", "#8ae62c"),
    *("#ffa0d8", "#10a08c", "#e02ee0", "#7cffe6", "#c01824"),
)
_INKS = (
    *("#1484d8", "#bd1736", "#1d1f26", "#632bd9", "#1cb42c"),
    *("#e070c0", "#4f6a12", "#008878", "#981070", "#94949c"),
)
_SILHOUETTES = (
    *("#14101c", "#5c1020", "#0c2c58", "#0c4034", "#48186c"),
    *("#4c3420", "#74285c", "#3c4858", "#344c0c", "#08546c"),
)
# For grass: none is green, and the first four could be animals' coats.
_COATS = (
    *("#38261e", "#dc2c30", "#faf4e6", "#f0a038", "#2458e0"),
    *("#ff98d0", "#68d8ff", "#8c30c0", "#8c5428", "#9c9cb4"),
)
# From slow to fast for a pale sky, against which the dark end stands out.
_DARKENING = ("#28b4c8", "#2864dc", "#a01c8c", "#38081c")


@dataclass(frozen=True)
class Theme:
    """The sky, ground, light and palettes of a scene. Colours are sRGB."""

    zenith: str
    horizon: str
    glow: str  # added low in the sky, to one side
    cloud: str
    ground: str
    grid: float  # how much lighter than the ground its lines are, or how marked its grass
    fog: str
    obstacle: str
    food: str
    tribes: tuple[str, ...]
    beak: str = BEAK
    key: str = "#f0e6d6"  # the sun's light
    sunshine: float = 1.3  # how strong that is
    fill: str = "#b4bcc8"  # the sky's
    rim: str = "#686c74"  # from the glow, along outlines
    lamp: float = 0.04  # how much the sphere's light shows beside those
    afterglow: str = "#000000"  # a band of light on the horizon
    overcast: float = 0.45  # from 0 for a clear sky to 1
    stars: float = 0.0  # how bright they are
    places: tuple[str, ...] = ("#dce4ff", "#ffb0cc", "#b4ec90", "#b8a8ff", "#7fe8e0")
    scents: tuple[str, ...] = ("#20d8a0", "#e858d0", "#8878ff", "#ff6860")
    scent_core: float = 0.45  # how much the strongest scent pales, or below 0 darkens
    slow_to_fast: tuple[str, ...] = ("#3b3bd0", "#b43ce0", "#ff5c8a", "#ffd9e8")
    pool: float = 0.0  # how much lighter the ground is under the flock
    haze: float = 0.12  # how far below the horizon the ground half clears, in radians
    hills: float = 0.05  # their height, in radians
    backdrop: Literal["plain", "lake", "grass", "sea"] = "plain"
    sun: tuple[float, float, float] = (-0.3, 0.86, 0.41)  # behind, so that shadows fall into view
    elevation: float = 9.0  # degrees, from which a flock looks best
    fogginess: float = 1.0  # A pale fog shows on dark bodies much sooner than a dark one.
    daylight: float = 1.0  # how brightly bodies are lit
    shadow: float = 0.6  # the most light that a shadow takes
    silhouettes: bool = False  # whether far birds are blended in linear light
    marsh: bool = False  # whether marsh.py paints the sky and the ground

    @property
    def is_dark(self) -> bool:
        """Whether light that is added to its sky would show."""
        return bool(srgb(self.horizon).mean() < 0.6)


THEMES = {
    "default": Theme(
        zenith="#040a26",
        horizon="#1860a8",
        glow="#0c0800",
        cloud="#141c48",
        ground="#0e1a3c",
        grid=0.5,
        fog="#0c2454",
        obstacle="#7d8fad",
        food="#7ce8a0",
        tribes=_VIVID,
        key="#fff0dc",
        sunshine=2.2,
        fill="#b4c4ec",
        rim="#ffa890",
        lamp=1,
        afterglow="#ff9a40",
        overcast=0.47,
        stars=0.8,
        pool=0.9,
        hills=0.075,
        backdrop="lake",
        sun=(-0.68, 0.62, 0.39),
        fogginess=0.6,
    ),
    "dusk": Theme(
        zenith="#5062a8",
        horizon="#ee9f8e",
        glow="#12442a",
        cloud="#f2aca6",
        ground="#5c4668",
        grid=0,
        fog="#9a7490",
        obstacle="#4a3c58",
        food="#b8e986",
        tribes=_SILHOUETTES,
        beak="#3a2a20",
        places=("#c8fff0", "#fffcf4", "#c0e4ff", "#e0ffb8", "#f4e0ff"),
        scents=("#70f0d8", "#ffe8a0", "#90b8ff", "#ff78c0"),
        slow_to_fast=_DARKENING,
        rim="#ffc0a0",
        hills=0.04,
        backdrop="lake",
        elevation=-11,
        fogginess=0.1,
        daylight=0.55,
        shadow=0.45,
        silhouettes=True,
    ),
    "deep-sea": Theme(
        zenith="#1685bc",
        horizon="#043c68",
        glow="#000000",
        cloud="#c4f4ff",
        ground="#66aab4",
        grid=0,
        fog="#043c68",
        obstacle="#33626c",
        food="#7ff0b0",
        tribes=(_VIVID[2], _VIVID[1], _VIVID[0], *_VIVID[3:]),  # silver first, to show in blue
        backdrop="sea",
        sun=(0.2, 0.92, -0.33),  # ahead, so that its shafts fan out from the top of the picture
        elevation=2,
        shadow=0.45,
    ),
    "meadow": Theme(
        zenith="#3f86dc",
        horizon="#cfe4f0",
        glow="#140c00",
        cloud="#ffffff",
        ground="#6c9c44",
        grid=1,
        fog="#cfe4f0",
        obstacle="#b4aa98",
        food="#ffdc3c",
        tribes=_COATS,
        places=("#ffe070", "#ff90b8", "#60b0ff", "#b890ff", "#ffa060"),
        scents=("#58b0ff", "#ffc040", "#ff78c8", "#b890ff"),
        slow_to_fast=_DARKENING[1:],
        hills=0.06,
        haze=0.035,
        backdrop="grass",
        fogginess=0.1,
        daylight=1.05,
        shadow=0.5,
    ),
    "night": Theme(
        zenith="#020410",
        horizon="#0d1a38",
        glow="#000000",
        cloud="#101830",
        ground="#050916",
        grid=0,
        fog="#0a1226",
        obstacle="#55627c",
        food="#7ce8a0",
        tribes=_VIVID,
        key="#b8c8ff",
        fill="#a8b4e0",
        lamp=0.6,
        afterglow="#30405c",
        overcast=0.3,
        stars=1,
        hills=0.06,
        backdrop="lake",
        daylight=0.1,
        shadow=0,
    ),
    "light": Theme(
        zenith="#ffffff",
        horizon="#ffffff",
        glow="#000000",
        cloud="#ffffff",
        ground="#ffffff",
        grid=-0.14,
        fog="#ffffff",
        obstacle="#b9c0cc",
        food="#3aa655",
        tribes=_INKS,
        beak="#f5cf00",
        places=("#485878", "#b84878", "#58881c", "#6458c0", "#108888"),
        scents=("#38c8a0", "#f080c8", "#9890f8", "#f8a058"),
        scent_core=-0.15,
        slow_to_fast=_DARKENING,
        fogginess=0.2,
        shadow=0.22,
    ),
}
THEMES["marsh"] = replace(
    THEMES["dusk"],
    zenith="#6884ae",
    horizon="#e2c0a4",
    glow="#1c0c00",
    cloud="#c8a8a8",
    ground="#4c4c5c",
    fog="#a8949c",
    beak="#14101c",
    daylight=0.3,
    shadow=0,
    marsh=True,
)
