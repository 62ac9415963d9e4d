"""Syzygy's configuration, the Cube's own: screens by centre, normal, up and size, in feet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from xml.etree.ElementTree import Element

import numpy as np

from orndroids.core.errors import InputError
from orndroids.core.frame import Vector
from orndroids.displays.cube.walls.layout import (
    FOOT,
    MAX_WALLS,
    WHOLE,
    Array,
    Eye,
    Fractions,
    Layout,
    Output,
    Wall,
    checked_layout,
    number,
    unit,
    vector,
)
from orndroids.displays.cube.walls.markup import is_on

_EYE_SPACING = re.compile(r"^[ \t]*\S+[ \t]+SZG_HEAD[ \t]+eye_spacing[ \t]+(\S+)", re.I | re.M)
# A stereo mode, and whether its eyes are the other way round from ours.
_VIEW_MODES = {
    "": (None, False),
    "normal": (None, False),
    "custom": (None, False),
    "anaglyph": ("anaglyph", False),
    "walleyed": ("side-by-side", False),
    "crosseyed": ("side-by-side", True),
    "overunder": ("top-bottom", True),
}
_MAX_DEPTH, _MAX_USES = 24, 64  # So that names that refer to each other in a circle end.

Ancestors = dict[str, Element]  # The elements that enclose a screen where it is shown, by tag.


def read_syzygy(root: Element) -> Layout:
    """Every screen that is fixed to the room, in the first window that shows it to each eye."""
    find_uses = _use_finder(root)
    walls: list[Wall] = []
    outputs: dict[Element, Output] = {}
    head = None
    for screen in root.iter("szg_screen"):
        if "usenamed" in screen.attrib or is_on(_value(screen, "headmounted")):
            continue
        if len(walls) > MAX_WALLS:
            break  # The layout is refused.
        uses = list(islice(find_uses(screen, {}, 0), _MAX_USES))
        name = _name(uses[0].get("param")) or f"screen {len(walls) + 1}"
        by_eye: dict[Eye, Ancestors] = {}
        for use in [use for use in uses if "szg_window" in use] or uses:
            eye = _eye(use, name)
            if not by_eye or "both" not in (eye, *by_eye):
                by_eye.setdefault(eye, use)
        for eye, use in by_eye.items():
            window = use.get("szg_window", screen)
            outputs.setdefault(window, _output(use, name))
            place = list(outputs).index(window), _viewport(use.get("szg_viewport"), name)
            wall = Wall(name, *_corners(screen, name), *place, eye)
            if twin := next((other for other in walls if _overlaid(other, wall)), None):
                walls[walls.index(twin)] = replace(twin, eye="both")
                outputs[window] = _in_stereo(outputs[window], use["szg_viewport"], eye)
            else:
                walls.append(wall)
        if head is None and screen.find("fixedheadpos") is not None:
            head = vector(FOOT * _numbers(screen, "fixedheadpos", "x y z", name))
    spacing = _EYE_SPACING.search("\n".join(block.text or "" for block in root.iter("assign")))
    apart = FOOT * (number(spacing[1], "SZG_HEAD eye_spacing") if spacing else 0.2)
    return checked_layout(walls, list(outputs.values()), head, round(apart, 9))


def _use_finder(root: Element) -> Callable[[Element, Ancestors, int], Iterator[Ancestors]]:
    """A function that yields an element's ancestors, once for each way that it is used."""
    parents = {child: [parent] for parent in root.iter() for child in parent}
    users: dict[str, list[Element]] = {}
    for element in root.iterfind(".//*[@usenamed]"):
        users.setdefault(element.attrib["usenamed"], []).append(element)
    parents |= {param: users.get(_name(param), []) for param in root.iter("param")}

    def find(element: Element, ancestors: Ancestors, depth: int) -> Iterator[Ancestors]:
        ancestors = {element.tag: element} | ancestors
        if depth == _MAX_DEPTH or not parents.get(element):
            yield ancestors
            return
        for parent in parents[element]:
            yield from find(parent, ancestors, depth + 1)

    return find


def _name(param: Element | None) -> str:
    return "" if param is None else param.findtext("name", "").strip()


def _eye(use: Ancestors, name: str) -> Eye:
    """A viewport's <eyesign> is negative for the left eye."""
    if "szg_viewport" not in use or use["szg_viewport"].find("eyesign") is None:
        return "both"
    (sign,) = _numbers(use["szg_viewport"], "eyesign", "value", name)
    return "left" if sign < 0 else "right" if sign > 0 else "both"


def _overlaid(a: Wall, b: Wall) -> bool:
    """Whether two walls are the two eyes' pictures of one screen, in the same pixels."""
    return {a.eye, b.eye} == {"left", "right"} and replace(a, name=b.name, eye=b.eye) == b


def _in_stereo(output: Output, viewport: Element, eye: Eye) -> Output:
    """Overlaid eyes are kept apart by colour masks, or else by OpenGL's left and right buffers."""
    mask = viewport.find("colormask")
    if mask is not None and not all(is_on(mask.get(channel)) for channel in "rgb"):
        return replace(output, stereo="anaglyph", swap_eyes=is_on(mask.get("r")) != (eye == "left"))
    buffer = (_value(viewport, "ogldrawbuf") or eye).lower()
    return replace(output, stereo="quad-buffer", swap_eyes=("right" in buffer) != (eye == "right"))


def _corners(screen: Element, name: str) -> tuple[Vector, Vector, Vector]:
    centre, away, up = (_numbers(screen, tag, "x y z", name) for tag in ("center", "normal", "up"))
    size = _numbers(screen, "dim", "width height", name)
    if np.linalg.norm(np.cross(away, up)) < 1e-9:
        raise InputError(f'wall "{name}": its <normal> and <up> must be two different directions.')
    if size.min() <= 0:
        raise InputError(f'wall "{name}": it is collapsed. Give <dim> a width and height above 0.')
    right = unit(np.cross(away, up))
    sides = size[:, None] * np.array([right, unit(np.cross(right, away))])
    corner = centre - sides.sum(axis=0) / 2
    if screen.find("tile") is not None:
        tile, tiles = _numbers(screen, "tile", "tilex tiley numtilesx numtilesy", name).reshape(
            2, 2
        )
        sides /= np.maximum(tiles, 1)[:, None]
        corner = corner + tile @ sides
    a, b, c = (vector(FOOT * point) for point in (corner, *(corner + sides)))
    return a, b, c


def _output(use: Ancestors, name: str) -> Output:
    if (window := use.get("szg_window")) is None:
        return Output()

    def pair(tag: str, keys: str) -> tuple[int, int] | None:
        if window.find(tag) is None:
            return None
        first, second = _numbers(window, tag, keys, name)
        return int(first), int(second)

    mode = use.get("szg_viewport_list", window).get("viewmode", "").lower()
    stereo, swap_eyes = _VIEW_MODES.get(mode, (mode[:40], False))
    if is_on(_value(window, "stereo")):
        stereo, swap_eyes = "quad-buffer", False
    return Output(
        pair("size", "width height"),
        pair("position", "x y"),
        fullscreen=is_on(_value(window, "fullscreen")),
        border=is_on(_value(window, "decorate") or "true"),
        stereo=stereo,
        swap_eyes=swap_eyes,
    )


def _viewport(viewport: Element | None, name: str) -> Fractions:
    if viewport is None or viewport.find("coords") is None:
        return WHOLE
    return tuple(_numbers(viewport, "coords", "left bottom width height", name).tolist())


def _numbers(parent: Element, tag: str, keys: str, name: str) -> Array:
    what, element = f'wall "{name}": <{tag}>', parent.find(tag)
    if element is None:
        raise InputError(f"{what} is missing. Add it, with {', '.join(keys.split())}.")
    return np.array([number(element.get(key), f"{what} {key}") for key in keys.split()])


def _value(parent: Element, tag: str) -> str | None:
    element = parent.find(tag)
    return None if element is None else element.get("value")
