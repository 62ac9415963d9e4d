"""Our own wall file: TOML, or the same keys in JSON as `--describe --json` prints them."""

from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
from pydantic import ValidationError, model_validator

from orndroids.base.errors import InputError
from orndroids.base.frame import Vector
from orndroids.base.look import StereoMode
from orndroids.base.settings import (
    KeyPath,
    Point,
    Settings,
    dotted,
    normalise_key,
    problems,
    setting,
)
from orndroids.rooms.walls.layout import (
    EYE_SEPARATION,
    FOOT,
    WHOLE,
    DomeShape,
    Fractions,
    Layout,
    Output,
    Wall,
    WallEye,
    checked_layout,
    parse_geometry,
    parse_number,
    rounded_vector,
)
from orndroids.rooms.walls.projector import GAMMA, SIDE_NAMES, Projector, Sides, projector_files

VERSION = 2
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": FOOT, "in": FOOT / 12}


class _SidesTable(Settings):
    """How much of a picture, at each of its sides."""

    left: float = setting(0.0, "A fraction of the width.", ge=0, le=1)
    bottom: float = setting(0.0, "A fraction of the height.", ge=0, le=1)
    right: float = setting(0.0, "A fraction of the width.", ge=0, le=1)
    top: float = setting(0.0, "A fraction of the height.", ge=0, le=1)

    @model_validator(mode="after")
    def _fit(self) -> Self:
        if max(self.left + self.right, self.bottom + self.top) > 1 + 1e-6:
            raise ValueError(
                "two opposite sides add up to more than 1, which is the whole picture."
            )
        return self

    @property
    def sides(self) -> Sides:
        return self.left, self.bottom, self.right, self.top


class _ScreenTable(Settings):
    name: str = setting("", "What messages and pictures call it. Omitted: its number.")
    window: str | None = setting(
        None, "WIDTHxHEIGHT+X+Y in pixels, from the desktop's top left. Omitted: a small window."
    )
    monitor: int | None = setting(None, "Fill this monitor instead, counting from 0.", ge=0)
    viewport: Fractions | None = setting(
        None, "[left, bottom, width, height], in fractions of a window that walls share."
    )
    eye: WallEye = setting("both", "One eye only, where each has a projector of its own.")
    mesh: str | None = setting(None, "A warp mesh, in Paul Bourke's format.")
    mask: str | None = setting(None, "A picture of the share of light that each pixel gives.")
    soft_edges: _SidesTable = setting({}, "How far in its picture fades.", validate_default=True)
    gamma: float | None = setting(None, "Its projector's. Omitted: the file's.", ge=1, le=4)
    gamma_corrected: bool = setting(False, "The mask and the mesh already allow for gamma.")


class _WallTable(_ScreenTable):
    """A flat screen, by three corners as a visitor sees them."""

    lower_left: Point = setting(..., "Its lower left corner.")
    lower_right: Point = setting(..., "Its lower right corner.")
    upper_left: Point = setting(..., "Its upper left corner.")


class _DomeTable(_ScreenTable):
    """Part of a sphere. Its picture is an angular fisheye, round in a window of any shape."""

    radius: float = setting(..., "Of its sphere. At least 0.1 m.")
    centre: Point = setting((0, 0, 0), "The centre of its sphere, and the default `head`.")
    tilt: float = setting(0.0, "Degrees by which its zenith leans forward, from −90 to 90.")
    aperture: float = setting(180.0, "Degrees from rim to rim, from 10 to 360.")
    crop: _SidesTable = setting({}, "What the picture leaves out.", validate_default=True)


class _WallFile(Settings):
    """A room of screens. The y axis points up, and an untracked head faces −z."""

    version: int = setting(VERSION, "The format's version.", ge=1)
    units: Literal["m", "cm", "mm", "ft", "in"] = setting("m", "The unit of every length.")
    head: Point | None = setting(None, "Where an untracked head rests. Omitted: with a good view.")
    eye_separation: float | None = setting(None, "From pupil to pupil. Omitted: 0.065 m.")
    stereo: Literal["off", StereoMode] = setting("off", "How the walls' windows show two eyes.")
    swap_eyes: bool = setting(False, "Exchange the eyes' pictures.")
    gamma: float = setting(GAMMA, "The projectors' light is the signal to this power.", ge=1, le=4)
    walls: tuple[_WallTable, ...] = setting((), "The flat screens, in the order of their ranks.")
    domes: tuple[_DomeTable, ...] = setting((), "The domes, whose ranks come after the walls'.")


def read_native(document: dict[str, Any]) -> Layout:
    """The walls in order, then the domes. Those with a viewport share a window that both name."""
    file = _validated(document)
    metres = _METRES[file.units]

    def scaled(point: Point) -> Vector:
        return rounded_vector(metres * np.array(point))

    walls: list[Wall] = []
    outputs: list[Output] = []
    shared: dict[Output, int] = {}  # the index of each window that has viewports
    tables: list[_WallTable | _DomeTable] = [*file.walls, *file.domes]
    for index, table in enumerate(tables):
        if isinstance(table, _DomeTable):
            kind, count = "dome", index - len(file.walls) + 1
            centre, radius = scaled(table.centre), round(metres * table.radius, 9)
            dome = DomeShape(centre, radius, table.tilt, table.aperture, table.crop.sides)
            corners = dome.flat_corners()
        else:
            kind, count = "wall", index + 1
            dome = None
            corners = scaled(table.lower_left), scaled(table.lower_right), scaled(table.upper_left)
        name = table.name.strip() or f"{kind} {count}"
        what = f'{kind} "{name}"'

        output = _output(table, what, file)
        slot = shared.setdefault(output, len(outputs)) if table.viewport else len(outputs)
        if slot == len(outputs):
            outputs.append(output)
        mesh, mask = projector_files(table.mesh, table.mask, what)
        gamma = table.gamma or file.gamma
        projector = Projector(mesh, mask, table.soft_edges.sides, gamma, table.gamma_corrected)
        viewport = table.viewport or WHOLE
        walls.append(Wall(name, *corners, slot, viewport, table.eye, dome, projector))

    separation = EYE_SEPARATION if file.eye_separation is None else metres * file.eye_separation
    head = scaled(file.head) if file.head else None
    return checked_layout(walls, outputs, head, round(separation, 9))


def describe(layout: Layout) -> dict[str, Any]:
    """The geometry alone, in metres, in keys that `read_native` reads back."""
    walls, domes = [], []
    for wall in layout.walls:
        if wall.dome:
            crop = dict(zip(SIDE_NAMES, wall.dome.crop, strict=True))
            domes.append({"name": wall.name, **asdict(wall.dome), "crop": crop})
        else:
            keys = ("name", "lower_left", "lower_right", "upper_left")
            walls.append({key: getattr(wall, key) for key in keys})
    described = {"walls": walls, "eye_separation": layout.eye_separation}
    if domes:
        described["domes"] = domes
    return described


def _output(table: _ScreenTable, what: str, file: _WallFile) -> Output:
    size, position = (
        parse_geometry(table.window, f"{what}: window") if table.window else (None, None)
    )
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
    version = parse_number(_lookup(document, "version") or VERSION, "version")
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
        case ("walls" | "domes" as kind, int(index), *rest):
            table = _lookup(document, kind)[index]
            name = _lookup(table, "name") if isinstance(table, dict) else None
            noun = kind.removesuffix("s")
            wall = f'{noun} "{name}"' if name else f"{noun} {index + 1}"
            if len(rest) == 2 and isinstance(rest[1], int):
                return f"{wall}: {rest[0]}, number {rest[1] + 1}"
            return f"{wall}: {dotted(tuple(rest))}" if rest else wall
    return dotted(path)


def _lookup(table: dict[str, Any], key: str) -> Any:
    return next((value for name, value in table.items() if normalise_key(name) == key), None)
