"""Our own wall file: TOML, or the same keys in JSON as `--describe --json` prints them."""

from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from orndroids.core.errors import InputError
from orndroids.core.frame import Vector
from orndroids.core.look import StereoMode
from orndroids.core.settings import (
    KeyPath,
    Point,
    Settings,
    dotted,
    normalise_key,
    problems,
    setting,
)
from orndroids.displays.cube.walls.layout import (
    EYE_SEPARATION,
    FOOT,
    WHOLE,
    Eye,
    Fractions,
    Layout,
    Output,
    Wall,
    checked_layout,
    geometry,
    number,
    vector,
)

VERSION = 1
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": FOOT, "in": FOOT / 12}


class _WallTable(Settings):
    name: str = setting("", "What messages and pictures call this wall.")
    lower_left: Point
    lower_right: Point
    upper_left: Point
    window: str | None = setting(None, "Its window on the desktop, as WIDTHxHEIGHT+X+Y.")
    monitor: int | None = setting(None, "Fill this monitor instead, counting from 0.", ge=0)
    viewport: Fractions | None = setting(None, "Its part of a window that walls share.")
    eye: Eye = setting("both", "One eye only, where each has a projector of its own.")


class _WallFile(Settings):
    version: int = setting(VERSION, "The format's version.", ge=1)
    units: Literal["m", "cm", "mm", "ft", "in"] = setting("m", "The unit of every length.")
    head: Point | None = setting(None, "Where an untracked head rests.")
    eye_separation: float | None = setting(None, "From pupil to pupil.")
    stereo: Literal["off", StereoMode] = setting("off", "How the walls' windows show two eyes.")
    swap_eyes: bool = setting(False, "Exchange the eyes' pictures.")
    walls: tuple[_WallTable, ...] = ()


def read_native(document: dict[str, Any]) -> Layout:
    """The walls in the file's order. Those with a viewport share a window that they both name."""
    file = _validated(document)
    metres = _METRES[file.units]

    def scaled(point: Point) -> Vector:
        return vector(metres * np.array(point))

    walls: list[Wall] = []
    outputs: dict[object, tuple[int, Output]] = {}
    for index, table in enumerate(file.walls):
        name = table.name.strip() or f"wall {index + 1}"
        output = _output(table, name, file)
        slot, _ = outputs.setdefault(output if table.viewport else index, (len(outputs), output))
        a, b, c = map(scaled, (table.lower_left, table.lower_right, table.upper_left))
        walls.append(Wall(name, a, b, c, slot, table.viewport or WHOLE, table.eye))
    apart = EYE_SEPARATION if file.eye_separation is None else metres * file.eye_separation
    head = scaled(file.head) if file.head else None
    return checked_layout(walls, [output for _, output in outputs.values()], head, round(apart, 9))


def describe(layout: Layout) -> dict[str, Any]:
    """The geometry alone, in metres, in keys that `read_native` reads back."""
    keys = ("name", "lower_left", "lower_right", "upper_left")
    walls = [{key: getattr(wall, key) for key in keys} for wall in layout.walls]
    return {"walls": walls, "eye_separation": layout.eye_separation}


def _output(table: _WallTable, name: str, file: _WallFile) -> Output:
    what = f'wall "{name}": window'
    size, position = geometry(table.window, what) if table.window else (None, None)
    return Output(
        size,
        position,
        fullscreen=table.monitor is not None,
        monitor=table.monitor,
        border=position is None,
        stereo=None if file.stereo == "off" else file.stereo,
        swap_eyes=file.swap_eyes,
    )


def _validated(document: dict[str, Any]) -> _WallFile:
    # The version comes first, since a newer file's keys would only be reported as unknown.
    version = number(_lookup(document, "version") or VERSION, "version")
    if version > VERSION:
        raise InputError(
            f"this is a version {version:g} wall file, and this Orndroids reads up to "
            f"version {VERSION}. Update Orndroids."
        )
    try:
        return _WallFile.model_validate(document)
    except ValidationError as error:
        path, why = problems(error)[0]
        raise InputError(f"{_key_label(document, path)}: {why}") from None


def _key_label(document: dict[str, Any], path: KeyPath) -> str:
    """A key as a message shows it, with a wall's name in place of its number."""
    match path:
        case ("walls", int(index), *rest):
            table = _lookup(document, "walls")[index]
            name = _lookup(table, "name") if isinstance(table, dict) else None
            wall = f'wall "{name}"' if name else f"wall {index + 1}"
            if len(rest) == 2 and isinstance(rest[1], int):
                return f"{wall}: {rest[0]}, number {rest[1] + 1}"
            return f"{wall}: {dotted(tuple(rest))}" if rest else wall
    return dotted(path)


def _lookup(table: dict[str, Any], key: str) -> Any:
    return next((value for name, value in table.items() if normalise_key(name) == key), None)
