"""What colour each Orn is, and the legend that says why."""

import colorsys
import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from orndroids.base.colours import srgb
from orndroids.base.columns import SLOT_COLOUR
from orndroids.base.frame import Frame, Stage
from orndroids.base.look import COLOURINGS
from orndroids.render.rows import id_order, lengths_of
from orndroids.render.themes import THEMES

Numbers = NDArray[np.float64]
Rgb = tuple[float, float, float]

_SAMPLE = 2048  # Orns enough to find a number's range
_SPAN_SECONDS = 15.0  # A scale remembers the values of the present span and of the one before.

_RAMP_STEPS = 64
_FURTHER = 118  # colours beyond a theme's own, before they come round again
_COMPASS = ("#38c8ff", "#7a52ff", "#f2386a", "#12b886", "#38c8ff")
_UNKNOWN = "#808488"
_OPAQUE = np.uint32(0xFF000000)
_COMPASS_LABELS = {
    "none": ("+z", "+x", "−z", "−x"),
    "xy": ("+y", "+x", "−y", "−x"),
    "xz": ("south", "east", "north", "west"),  # Level tracks may call these axes something else.
}


class NumberScale:
    """The range over which Orns are coloured by a number, with round ends.

    It widens at once and narrows slowly, so that values near a round number make no flicker.
    """

    def __init__(self) -> None:
        self._name, self._time = "", 0.0
        self._seen: dict[float, list[float]] = {}  # the least and most in each span of time

    def follow(self, frame: Frame) -> None:
        """Note a frame's values. Going back in time, or to another number, starts afresh."""
        name, now = frame.stage.look.colour_by, frame.time // _SPAN_SECONDS
        if name != self._name or frame.time < self._time:
            self._seen = {}
        self._name, self._time = name, frame.time
        if frame.stage.look.colours_by_number and name in frame.extra:
            bounds = self._seen.get(now, []) + _bounds(frame)
            if bounds:
                bounds = [min(bounds), max(bounds)]
            self._seen = {now - 1: self._seen.get(now - 1, []), now: bounds}

    def ticks(self, frame: Frame) -> Numbers:
        """Evenly spaced round numbers that span the frame's values, and those lately followed."""
        name = frame.stage.look.colour_by
        if frame.extra[name].dtype == bool and frame.extra[name].ndim == 1:
            return np.arange(2.0)
        bounds = _bounds(frame)
        is_trait = "." in name  # such as body.length
        if name == self._name and not is_trait:
            bounds += [bound for span in self._seen.values() for bound in span]
        return _round_ticks(min(bounds, default=0), max(bounds, default=0), close=is_trait)


def tribe_colours(stage: Stage) -> list[Rgb]:
    """Each tribe's own colour or else the theme's, in sRGB from 0 to 1."""
    return [
        rgb_of(tribe.colour) if tribe.colour else _nth_colour(stage.look.theme, index)
        for index, tribe in enumerate(stage.tribes)
    ]


def state_colours(frame: Frame) -> list[list[Rgb]]:
    """For each tribe, the colour of each of the frame's states.

    A state with none of its own has its tribe's, or the theme's if the look colours by state.
    """
    stage, rows = frame.stage, []
    palette = [_nth_colour(stage.look.theme, n) for n in range(len(frame.state_names))]
    for tribe, plain in zip(stage.tribes, tribe_colours(stage), strict=True):
        own = {name: rgb_of(colour) for name, colour in tribe.states if colour}
        usual = palette if stage.look.colour_by == "state" else [plain] * len(palette)
        rows.append(list(map(own.get, frame.state_names, usual)))
    return rows


def orn_colours(frame: Frame, scale: NumberScale) -> NDArray[np.uint32]:
    """A colour for each Orn, as packed RGBA bytes. That of its slot in a formation comes first."""
    colours = _usual_colours(frame, scale)
    slots = frame.extra.get(SLOT_COLOUR.name)
    if slots is None or slots.ndim != 1:
        return colours
    if slots.dtype != np.uint32:  # A text recording gives floats, and NaN before the first slot.
        slots = np.nan_to_num(slots.astype(float)).clip(0, 2**32 - 1).astype(np.uint32)
    return np.where(slots > 0, slots | _OPAQUE, colours)


def _usual_colours(frame: Frame, scale: NumberScale) -> NDArray[np.uint32]:
    stage = frame.stage
    match colouring(frame):
        case "state" if stage.tribes and frame.state_names:
            table = _packed(np.reshape(state_colours(frame), (-1, 3)))
            cells = frame.tribe.astype(np.intp) * len(frame.state_names) + frame.state.clip(0)
            return table.take(cells, mode="clip")
        case "tribe" | "state":
            colours = tribe_colours(stage) or [_nth_colour(stage.look.theme, 0)]
            return _packed(np.array(colours)).take(frame.tribe, mode="clip")
        case "speed":
            stops = THEMES[stage.look.theme].slow_to_fast
            return _ramp(stops, np.minimum(lengths_of(frame.velocity) / _top_speed(stage), 1))
        case "heading":
            ahead = frame.heading[:, 1 if stage.plane == "xy" else 2]
            return _ramp(_COMPASS, np.arctan2(frame.heading[:, 0], ahead) / (2 * np.pi) % 1)
        case _:
            values, ticks = _numbers(frame), scale.ticks(frame)
            fraction = (values.clip(ticks[0], ticks[-1]) - ticks[0]) / (ticks[-1] - ticks[0])
            ramp = _ramp(THEMES[stage.look.theme].slow_to_fast, np.nan_to_num(fraction))
            return np.where(np.isnan(values), _packed(srgb(_UNKNOWN)[None]), ramp)


def colouring(frame: Frame) -> str:
    """What the colours show: what the look asks for, or tribes if the frame lacks that.

    States that have colours of their own show in place of their tribes.
    """
    look = frame.stage.look
    if look.colour_by == "tribe" or (look.colours_by_number and look.colour_by not in frame.extra):
        return "state" if any(tribe.states for tribe in frame.stage.tribes) else "tribe"
    return look.colour_by


def legend(frame: Frame, scale: NumberScale | None = None) -> list[tuple[str, Rgb]]:
    """A label for each colour in use. A number's are those of the renderer's `scale`."""
    stage = frame.stage
    match colouring(frame):
        case "tribe":
            names = [tribe.name for tribe in stage.tribes]
            return list(zip(names, tribe_colours(stage), strict=True))
        case "state":
            return _state_legend(frame)
        case "speed":
            stops = THEMES[stage.look.theme].slow_to_fast
            speeds = np.linspace(0, _top_speed(stage), len(stops))
            return [(f"{s:.3g} /s", rgb_of(c)) for s, c in zip(speeds, stops, strict=True)]
        case "heading":
            ways = _COMPASS_LABELS[stage.plane]
            return [(way, rgb_of(colour)) for way, colour in zip(ways, _COMPASS, strict=False)]
        case _:
            return _number_legend(frame, (scale or NumberScale()).ticks(frame))


def legend_title(frame: Frame) -> str:
    """The name of the number that the colours show. Other legends need no title."""
    name = colouring(frame)
    return "" if name in COLOURINGS else name


def _state_legend(frame: Frame) -> list[tuple[str, Rgb]]:
    """An entry for each state's colour, and for each tribe that shows its own in some state."""
    stage, entries = frame.stage, []
    for tribe, colours in zip(stage.tribes, state_colours(frame), strict=True):
        own = dict(tribe.states)
        plain = [name for name in own or frame.state_names if not own.get(name)]
        # A lone tribe's only plain state says more than the tribe's name does.
        by_name = stage.look.colour_by == "state" or len(plain) == len(stage.tribes) == 1
        for name, colour in zip(frame.state_names, colours, strict=True):
            if own.get(name) or name in plain:
                entries.append((name if by_name or own.get(name) else tribe.name, colour))
    return list(dict.fromkeys(entries))


def _numbers(frame: Frame) -> Numbers:
    """(N,) the `extra` that the look colours by. A vector gives its length."""
    values = frame.extra[frame.stage.look.colour_by].astype(float)
    if values.ndim > 1:
        return np.sqrt(np.square(values).sum(axis=tuple(range(1, values.ndim))))
    return values


def _bounds(frame: Frame) -> list[float]:
    """The 2nd and 98th percentiles of the finite values, or nothing if there are none."""
    values = _numbers(frame).take(id_order(frame.id))
    values = values[np.isfinite(values)].clip(-1e300, 1e300)
    if not len(values):
        return []
    odd_stride = (len(values) // _SAMPLE) | 1
    sample = np.sort(values[::odd_stride])
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    # Where nearly all are alike, the few that differ are what there is to see.
    return [low, high] if low < high else [values.min(), values.max()]


def _round_ticks(low: float, high: float, close: bool) -> Numbers:
    """Round ticks that start at 0 or straddle it, or else that hug the values.

    They hug them if `close` is set, or if the values lie in a narrow band far from 0.
    """
    largest = max(-low, high)
    if high - low > 1e-6 * largest and (close or high - low < largest / 3):
        step = _round_up((high - low) / 5)
        first, last = math.floor(low / step + 1e-4), math.ceil(high / step - 1e-4)
        return (step * np.arange(first, last + 1)).astype(np.float64)
    top = _round_up(largest or 1)
    if low < 0 < high:
        return np.linspace(-top, top, 5)
    start = -top if low < 0 else 0.0
    count = 5 if f"{top:e}".startswith("2") else 6  # Quarters of 2 are round, as fifths of 5 are.
    return np.linspace(start, start + top, count)


def _round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, allowing for float32's rounding."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-300)))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= value * (1 - 1e-6))


def _number_legend(frame: Frame, ticks: Numbers) -> list[tuple[str, Rgb]]:
    labels = [f"{tick + 0:.8g}".replace("-", "−") for tick in ticks]  # Adding 0 turns -0 into 0.
    if frame.extra[frame.stage.look.colour_by].dtype == bool and len(ticks) == 2:
        labels = ["false", "true"]
    ramp = _ramp(THEMES[frame.stage.look.theme].slow_to_fast, np.linspace(0, 1, len(ticks)))
    colours = [(r / 255, g / 255, b / 255) for r, g, b, _ in ramp[:, None].view(np.uint8).tolist()]
    entries = list(zip(labels, colours, strict=True))
    if np.isnan(_numbers(frame)).any():
        entries.append(("unknown", rgb_of(_UNKNOWN)))
    return entries


def _top_speed(stage: Stage) -> float:
    return max((tribe.max_speed for tribe in stage.tribes), default=0.0) or 1.0


def rgb_of(colour: str) -> Rgb:
    red, green, blue = srgb(colour).tolist()
    return red, green, blue


def _nth_colour(theme: str, index: int) -> Rgb:
    palette = THEMES[theme].tribes
    if index < len(palette):
        return rgb_of(palette[index])
    return _further_colours(theme)[(index - len(palette)) % _FURTHER]


@cache
def _further_colours(theme: str) -> list[Rgb]:
    """More tribes' colours, each as far as can be from those before. Yellow is left for beaks."""
    taken = np.array([srgb(colour) for colour in THEMES[theme].tribes])
    brightest = float(taken.max(axis=1).mean())
    choices = [
        colorsys.hsv_to_rgb(hue, saturation, brightest * value)
        for hue in np.linspace(0.3, 0.97, 30).tolist()
        for saturation in (0.25, 0.5, 0.75, 1)
        for value in (1, 0.8, 0.62)
    ]
    gaps = np.linalg.norm(np.array(choices)[:, None] - taken, axis=2).min(axis=1)
    chosen = []
    for _ in range(_FURTHER):
        chosen.append(choices[gaps.argmax()])
        gaps = np.minimum(gaps, np.linalg.norm(np.subtract(choices, chosen[-1]), axis=1))
    return chosen


def _ramp(stops: tuple[str, ...], fraction: NDArray[np.floating]) -> NDArray[np.uint32]:
    """Packed colours at fractions from 0 to 1 of the way along evenly spaced stops."""
    at = np.linspace(0, len(stops) - 1, _RAMP_STEPS + 1)
    channels = np.array([srgb(stop) for stop in stops]).T
    ramp = np.column_stack([np.interp(at, range(len(stops)), channel) for channel in channels])
    return _packed(ramp).take(np.rint(fraction * _RAMP_STEPS).astype(np.intp), mode="clip")


def _packed(colours: NDArray[np.float64]) -> NDArray[np.uint32]:
    """(N,) RGBA bytes as whole numbers, from (N, 3) colours from 0 to 1."""
    rgba = np.full((len(colours), 4), 255, np.uint8)
    rgba[:, :3] = np.rint(colours * 255)
    return rgba.view(np.uint32)[:, 0]
