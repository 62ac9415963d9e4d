"""ParaView's .pvx: a <Machine> per wall, by its lower left, lower right and upper right."""

from xml.etree.ElementTree import Element

import numpy as np

from orndroids.core.errors import InputError
from orndroids.displays.cube.walls.layout import (
    EYE_SEPARATION,
    Array,
    Eye,
    Layout,
    Output,
    Wall,
    checked_layout,
    geometry,
    number,
    vector,
)
from orndroids.displays.cube.walls.markup import is_on

_EYES: dict[str, Eye] = {"left": "left", "right": "right"}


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
        a, b, c = (_corner(machine, name, key) for key in ("LowerLeft", "LowerRight", "UpperRight"))
        eye = _EYES.get(machine.get("stereotype", "").lower(), "both")
        walls.append(Wall(name, vector(a), vector(b), vector(a + c - b), len(outputs), eye=eye))
        outputs.append(_output(machine, name))
    eyes = root.find(".//eyeseparation")
    apart = EYE_SEPARATION if eyes is None else number(eyes.get("value"), "EyeSeparation's Value")
    return checked_layout(walls, outputs, eye_separation=apart)


def _corner(machine: Element, name: str, key: str) -> Array:
    what, text = f'wall "{name}": {key}', machine.get(key.lower())
    if text is None:
        raise InputError(f'{what} is missing. Add it, as {key}="x y z".')
    parts = text.replace(", ", " ").split()
    if len(parts) != 3:
        raise InputError(f'{what} is "{text[:60]}". Write three numbers with spaces between them.')
    return np.array([number(part, what) for part in parts])


def _output(machine: Element, name: str) -> Output:
    place = machine.get("geometry")
    size, position = geometry(place, f'wall "{name}": Geometry') if place else (None, None)
    fullscreen, border = is_on(machine.get("fullscreen")), is_on(machine.get("showborders"))
    return Output(size, position, fullscreen, border=border)
