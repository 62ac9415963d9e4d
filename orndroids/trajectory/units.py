"""The units that a column's name states, and the frame rate that a comment states."""

import logging
import re

DEFAULT_RATE = 30.0  # frames per second


def _by_spelling(sizes: dict[str, float]) -> dict[str, float]:
    return {n + s: size for names, size in sizes.items() for n in names.split() for s in ("", "s")}


SECONDS = _by_spelling(
    {
        "ns nsec nanosecond": 1e-9,
        "us μs usec μsec microsecond": 1e-6,
        "ms msec milli millisec millisecond": 1e-3,
        "s sec second": 1.0,
        "min minute": 60.0,
        "h hr hour": 3600.0,
        "day": 86400.0,
    }
)
METRES = {"um": 1e-6, "μm": 1e-6, "micron": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3}
METRES |= {"ft": 0.3048, "feet": 0.3048}
FRAMES = _by_spelling({"frame tick step": 1.0})
LENGTHS = {*METRES, "px", "pixel", "pixels"}
UNITS = {*SECONDS, *LENGTHS, "mps", "per", "deg", "degrees"}

_RATE = r"(\d{1,7}(?:[.,]\d+)?)(?:/([1-9]\d{0,6}))?"
_RATE_NAME = r"fps|frames? per second|frames?/s(?:ec)?"
_STATED_RATES = (
    rf"(?:frame|sampl(?:e|ing))[ _-]?(?:rate|frequency)(?: ?[(\[]\w+[)\]])?[^\w\n]{{0,6}}{_RATE}",
    rf"\b(?:{_RATE_NAME})[ \"]*[:=,;\t][^\w\n]{{0,4}}{_RATE}",
    rf"(?<![\d.]){_RATE} ?(?:{_RATE_NAME})\b",
    rf"\b(?:{_RATE_NAME}) +{_RATE}",
    rf"\b(?:recorded|sampled|filmed|tracked|captured) at {_RATE} ?hz\b",
    rf"^(?:trajectories|objects|segments)\W+{_RATE}\b",  # Vicon's first two lines.
)


def words(name: str) -> list[str]:
    """A name's words, in lower case and without punctuation."""
    return re.findall(r"[^\W_]+", name.casefold())  # Which also makes the two mus one.


def unit_of(name: str) -> str:
    """The last word of a name such as `time (ms)`, which is where a unit stands."""
    return "".join(words(name)[-1:])


def is_per_second(velocity: str, position: str) -> bool:
    """Whether a velocity's name allows that it is in the unit of a position's name, per second."""
    lengths = [{*words(name)} & LENGTHS for name in (velocity, position)]
    other_time = {*words(velocity)} & {*FRAMES, "ms", "min", "h", "hr", "day"}
    return not other_time and (lengths[0] == lengths[1] or not all(lengths))


def stated_rate(comments: str) -> float | None:
    """The frames per second that comments state, if they do."""
    for pattern in _STATED_RATES:
        for number, divisor in re.findall(pattern, comments.lower()):
            if (rate := float(number.replace(",", ".")) / int(divisor or 1)) > 1e-6:
                return rate
    return None


def frame_rate(given: float | None, comments: str = "") -> float:
    """Frames per second: the user's, or else what the comments state, or else the default."""
    log = logging.getLogger("orndroids")
    if given:
        return given
    if rate := stated_rate(comments):
        log.info("The file states %g frames a second. --rate changes that.", rate)
        return rate
    log.info("With no times in the file, frames are taken as 30 a second. --rate changes that.")
    return DEFAULT_RATE
