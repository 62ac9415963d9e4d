"""Syzygy's configuration, the Cube's own: screens by centre, normal, up and size, in feet."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from orndroids.core.errors import InputError
from orndroids.cube.walls.layout import (
    FOOT,
    WHOLE,
    Array,
    Fractions,
    Layout,
    Output,
    Wall,
    checked_layout,
    number,
    unit,
    vector,
)
from orndroids.cube.walls.markup import is_on

_EYE_SPACING = re.compile(r"^[ \t]*\S+[ \t]+SZG_HEAD[ \t]+eye_spacing[ \t]+(\S+)", re.I | re.M)
_VIEW_MODES = {"anaglyph": "anaglyph", "walleyed": "side-by-side", "overunder": "top-bottom"}


def read_syzygy(root: Element) -> Layout:
    """Every screen that is fixed to the room, in the window that first shows it."""
    parents = {child: parent for parent in root.iter() for child in parent}
    uses: dict[str, Element] = {}
    for screen in root.iter("szg_screen"):
        uses.setdefault(screen.get("usenamed", ""), screen)
    walls: list[Wall] = []
    outputs: list[Output] = []
    slots: dict[Element, int] = {}
    head = None
    for screen in root.iter("szg_screen"):
        if "usenamed" in screen.attrib or is_on(_value(screen, "headmounted")):
            continue
        param = _enclosing(screen, "param", parents)
        label = None if param is None else param.findtext("name")
        name = (label or "").strip() or f"screen {len(walls) + 1}"
        wall = _wall(screen, name)
        shown = uses.get(name, screen)
        window = _enclosing(shown, "szg_window", parents)
        slot = slots.setdefault(screen if window is None else window, len(outputs))
        if slot == len(outputs):
            outputs.append(Output() if window is None else _output(window, name))
        viewport = _viewport(_enclosing(shown, "szg_viewport", parents), name)
        walls.append(replace(wall, output=slot, viewport=viewport))
        if head is None and screen.find("fixedheadpos") is not None:
            head = vector(FOOT * _numbers(screen, "fixedheadpos", "x y z", name))
    spacing = _EYE_SPACING.search("\n".join(block.text or "" for block in root.iter("assign")))
    apart = FOOT * (number(spacing[1], "SZG_HEAD eye_spacing") if spacing else 0.2)
    return checked_layout(walls, outputs, head, round(apart, 9))


def _wall(screen: Element, name: str) -> Wall:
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
    return Wall(name, a, b, c)


def _output(window: Element, name: str) -> Output:
    def pair(tag: str, keys: str) -> tuple[int, int] | None:
        if window.find(tag) is None:
            return None
        first, second = _numbers(window, tag, keys, name)
        return int(first), int(second)

    views = window.find("szg_viewport_list")
    stereo = None if views is None else _VIEW_MODES.get(views.get("viewmode", "").lower())
    return Output(
        pair("size", "width height"),
        pair("position", "x y"),
        fullscreen=is_on(_value(window, "fullscreen")),
        border=is_on(_value(window, "decorate") or "true"),
        stereo="quad-buffer" if is_on(_value(window, "stereo")) else stereo,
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


def _enclosing(element: Element, tag: str, parents: dict[Element, Element]) -> Element | None:
    for _ in range(12):  # Syzygy nests no deeper.
        element = parents.get(element, element)
        if element.tag == tag:
            return element
    return None
