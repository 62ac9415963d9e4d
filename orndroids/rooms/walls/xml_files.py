"""Wall files in XML: ParaView's .pvx, and Syzygy's configuration, which is the Cube's own."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.orientation import unit
from orndroids.render.camera.view import Array
from orndroids.rooms.walls.layout import (
    EYE_SEPARATION,
    FOOT,
    MAX_WALLS,
    ONE_EYE,
    WHOLE,
    Corners,
    Fractions,
    Layout,
    Output,
    Wall,
    WallEye,
    checked_layout,
    parse_geometry,
    parse_number,
    rounded_corners,
    rounded_vector,
)

# Syzygy's own reader skips the last three as raw text, so they often hold "<" and "&".
_NOT_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<(comment|pforth)\s*>.*?(?:</\1\s*>|\Z)", re.I | re.S
)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)")
_TAG = re.compile(r"</?[A-Za-z_][\w.-]*")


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


def parse_markup(text: str) -> Element:
    """The document under one added root, with tags and attribute names in lower case.

    It is lenient: any letter case, bare ampersands, and loose text among the tags.
    """
    text = _NOT_MARKUP.sub(lambda skipped: "\n" * skipped[0].count("\n"), text)
    if re.search("<!ENTITY", text, re.I):
        raise InputError("it defines XML entities, which are never expanded. Write values in full.")
    text = re.sub(r"<!DOCTYPE[^<>]*>", lambda found: "\n" * found[0].count("\n"), text, flags=re.I)
    text = _TAG.sub(lambda tag: tag[0].lower(), _BARE_AMPERSAND.sub("&amp;", text))
    try:
        root = ElementTree.fromstring(f"<file>{text.rstrip(chr(26))}</file>")  # DOS's end mark
    except ElementTree.ParseError as error:
        line = error.position[0]
        hint = 'Use straight quotes (").' if re.search("=[“”‘’]", text) else "Fix the XML there."
        raise InputError(f"line {line}: {ErrorString(error.code)}. {hint}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        attributes = {name.lower(): value.strip() for name, value in element.attrib.items()}
        if len(attributes) < len(element.attrib):
            raise InputError(f"a <{element.tag}> has one attribute in two spellings. Keep one.")
        element.attrib = attributes
    return root


def _is_on(value: str | None) -> bool:
    """Whether an attribute's value means true."""
    return (value or "").lower() in ("1", "true", "yes", "on")


# ParaView's .pvx: a <Machine> per wall, by its lower left, lower right and upper right.


def read_paraview(root: Element) -> Layout:
    """Every machine that draws, in the file's order. Its name is never used as an address."""
    not_drawing = {
        machine
        for process in root.findall("*/process")
        if process.get("type", "").lower() in ("client", "data-server", "dataserver")
        for machine in process.findall("machine")
    }
    walls: list[Wall] = []
    outputs: list[Output] = []
    for machine in root.iter("machine"):
        if machine in not_drawing:
            continue
        name = machine.get("name") or f"machine {len(walls) + 1}"
        lower_left = _corner(machine, name, "LowerLeft")
        lower_right = _corner(machine, name, "LowerRight")
        upper_left = lower_left + _corner(machine, name, "UpperRight") - lower_right
        corners = rounded_corners(lower_left, lower_right, upper_left)
        eye = ONE_EYE.get(machine.get("stereotype", "").lower(), "both")
        walls.append(Wall(name, *corners, len(outputs), eye=eye))
        outputs.append(_machine_output(machine, name))
    eyes = root.find(".//eyeseparation")
    separation = (
        EYE_SEPARATION if eyes is None else parse_number(eyes.get("value"), "EyeSeparation's Value")
    )
    return checked_layout(walls, outputs, eye_separation=separation)


def _corner(machine: Element, name: str, key: str) -> Array:
    what, text = f'wall "{name}": {key}', machine.get(key.lower())
    if text is None:
        raise InputError(f'{what} is missing. Add it, as {key}="x y z".')
    parts = text.replace(", ", " ").split()
    if len(parts) != 3:
        raise InputError(f'{what} is "{text[:60]}". Write three numbers with spaces between them.')
    return np.array([parse_number(part, what) for part in parts])


def _machine_output(machine: Element, name: str) -> Output:
    place = machine.get("geometry")
    size, position = parse_geometry(place, f'wall "{name}": Geometry') if place else (None, None)
    fullscreen, border = _is_on(machine.get("fullscreen")), _is_on(machine.get("showborders"))
    return Output(size, position, fullscreen, border=border)


# Syzygy: a <szg_screen> per wall, in feet, which viewports and windows use by name.


def read_syzygy(root: Element) -> Layout:
    """Every screen that is fixed to the room, in the first window that shows it to each eye."""
    find_uses = _use_finder(root)
    walls: list[Wall] = []
    outputs: dict[Element, Output] = {}
    head = None
    for screen in root.iter("szg_screen"):
        if "usenamed" in screen.attrib or _is_on(_value(screen, "headmounted")):
            continue
        if len(walls) > MAX_WALLS:
            break  # The layout is refused.
        uses = list(islice(find_uses(screen, {}, 0), _MAX_USES))
        name = _name(uses[0].get("param")) or f"screen {len(walls) + 1}"
        for eye, use in _first_uses(uses, name).items():
            window = use.get("szg_window", screen)
            outputs.setdefault(window, _screen_output(use, name))
            viewport = _viewport(use.get("szg_viewport"), name)
            wall = Wall(name, *_corners(screen, name), list(outputs).index(window), viewport, eye)
            if twin := next((other for other in walls if _overlaid(other, wall)), None):
                walls[walls.index(twin)] = replace(twin, eye="both")
                outputs[window] = _in_stereo(outputs[window], use["szg_viewport"], eye)
            else:
                walls.append(wall)
        if head is None and screen.find("fixedheadpos") is not None:
            head = rounded_vector(FOOT * _numbers(screen, "fixedheadpos", "x y z", name))
    spacing = _EYE_SPACING.search("\n".join(block.text or "" for block in root.iter("assign")))
    separation = FOOT * (parse_number(spacing[1], "SZG_HEAD eye_spacing") if spacing else 0.2)
    return checked_layout(walls, list(outputs.values()), head, round(separation, 9))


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


def _first_uses(uses: list[Ancestors], name: str) -> dict[WallEye, Ancestors]:
    """A screen's first use if that is for both eyes, or else its first use for each eye."""
    in_windows = [use for use in uses if "szg_window" in use]
    by_eye: dict[WallEye, Ancestors] = {}
    for use in in_windows or uses:
        eye = _eye(use, name)
        if not by_eye or (eye != "both" and "both" not in by_eye):
            by_eye.setdefault(eye, use)
    return by_eye


def _name(param: Element | None) -> str:
    return "" if param is None else param.findtext("name", "").strip()


def _eye(use: Ancestors, name: str) -> WallEye:
    """A viewport's <eyesign> is negative for the left eye."""
    if "szg_viewport" not in use or use["szg_viewport"].find("eyesign") is None:
        return "both"
    (sign,) = _numbers(use["szg_viewport"], "eyesign", "value", name)
    if sign == 0:
        return "both"
    return "left" if sign < 0 else "right"


def _overlaid(a: Wall, b: Wall) -> bool:
    """Whether two walls are the two eyes' pictures of one screen, in the same pixels."""
    return {a.eye, b.eye} == {"left", "right"} and replace(a, name=b.name, eye=b.eye) == b


def _in_stereo(output: Output, viewport: Element, eye: WallEye) -> Output:
    """The output for overlaid eyes, kept apart by colour masks or else by quad buffers."""
    mask = viewport.find("colormask")
    if mask is not None and not all(_is_on(mask.get(channel)) for channel in "rgb"):
        is_red = _is_on(mask.get("r"))
        return replace(output, stereo="anaglyph", swap_eyes=is_red != (eye == "left"))
    buffer = (_value(viewport, "ogldrawbuf") or eye).lower()
    return replace(output, stereo="quad-buffer", swap_eyes=("right" in buffer) != (eye == "right"))


def _corners(screen: Element, name: str) -> Corners:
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
        tile = _numbers(screen, "tile", "tilex tiley", name)
        tiles = _numbers(screen, "tile", "numtilesx numtilesy", name)
        sides /= np.maximum(tiles, 1)[:, None]
        corner = corner + tile @ sides
    lower_right, upper_left = FOOT * (corner + sides)
    return rounded_corners(FOOT * corner, lower_right, upper_left)


def _screen_output(use: Ancestors, name: str) -> Output:
    if (window := use.get("szg_window")) is None:
        return Output()

    def pair(tag: str, keys: str) -> tuple[int, int] | None:
        if window.find(tag) is None:
            return None
        first, second = _numbers(window, tag, keys, name)
        return int(first), int(second)

    mode = use.get("szg_viewport_list", window).get("viewmode", "").lower()
    stereo, swap_eyes = _VIEW_MODES.get(mode, (mode[:40], False))
    if _is_on(_value(window, "stereo")):
        stereo, swap_eyes = "quad-buffer", False
    return Output(
        pair("size", "width height"),
        pair("position", "x y"),
        fullscreen=_is_on(_value(window, "fullscreen")),
        border=_is_on(_value(window, "decorate") or "true"),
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
    return np.array([parse_number(element.get(key), f"{what} {key}") for key in keys.split()])


def _value(parent: Element, tag: str) -> str | None:
    element = parent.find(tag)
    return None if element is None else element.get("value")
