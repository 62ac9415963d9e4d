"""A room of screens and domes, from any kind of file. Lengths are metres, and y is up."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.errors import InputError
from orndroids.base.frame import Vector
from orndroids.base.orientation import unit
from orndroids.render.camera.view import Array
from orndroids.rooms.person import yaw_pitch_roll
from orndroids.rooms.walls.projector import NO_SIDES, Projector, Sides, warn_not_applied

MAX_WALLS = 256
MAX_NAME = 200
MAX_METRES = 10_000.0
MAX_PIXELS = 16_384
MAX_SKEW = 1.0  # degrees; enough for corners measured with a tape
MIN_SIDE = 0.001
MAX_STRETCH = 1.05  # of a picture's shape, from its wall's
EYE_SEPARATION = 0.065
FOOT = 0.3048

WallEye = Literal["both", "left", "right"]
ONE_EYE: dict[str, WallEye] = {"left": "left", "right": "right"}
Corners = tuple[Vector, Vector, Vector]
Fractions = tuple[float, float, float, float]
WHOLE: Fractions = (0.0, 0.0, 1.0, 1.0)

# Names are shown in terminals and title bars, so control characters are removed.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

log = logging.getLogger("orndroids")


@dataclass(frozen=True)
class Output:
    """A window on the desktop, which shows one wall or several. Pixels; None is the default."""

    size: tuple[int, int] | None = None
    position: tuple[int, int] | None = None
    fullscreen: bool = False
    monitor: int | None = None
    border: bool = False
    stereo: str | None = None
    swap_eyes: bool = False
    mirror: tuple[bool, bool] = (False, False)  # left to right, and top to bottom
    rows_from_bottom: bool = False  # Interlacing starts there, and not at the top.


@dataclass(frozen=True)
class DomeShape:
    """Part of a sphere. Its picture is a dome master: zenith in the middle, front at the bottom."""

    centre: Vector
    radius: float
    tilt: float = 0.0  # degrees by which the zenith leans forward
    aperture: float = 180.0  # degrees from rim to rim
    crop: Sides = NO_SIDES  # fractions of the dome master that the picture leaves out

    @cached_property
    def rotation(self) -> Array:
        """From the dome's axes, in which y is the zenith and −z the front, to the room's."""
        return yaw_pitch_roll(0, -self.tilt)

    @cached_property
    def window(self) -> Array:
        """The picture's lower left and upper right, (2, 2), where the rim has a radius of 1."""
        return (1 - 2 * np.reshape(self.crop, (2, 2))) * [[-1], [1]]

    def flat_corners(self) -> Corners:
        """The lower left, lower right and upper left of the picture, laid flat at the zenith."""
        (left, bottom), (right, top) = self.window
        corners = np.array([(left, 1, bottom), (right, 1, bottom), (left, 1, top)])
        return rounded_corners(*(self.centre + self.radius * corners @ self.rotation.T))

    def points(self, places: ArrayLike) -> Array:
        """Where (..., 2) places in the window's units lie in the room."""
        x, z = np.moveaxis(np.asarray(places, float), -1, 0)
        half = np.radians(self.aperture / 2)
        angle = half * np.hypot(x, z)
        level = half * np.sinc(angle / np.pi)  # sin(angle) / hypot(x, z), even at the zenith
        directions = np.stack([x * level, np.cos(angle), z * level], axis=-1)
        return self.centre + self.radius * directions @ self.rotation.T

    @cached_property
    def grid(self) -> Array:
        """Places that cover the picture, (rings, spokes, 2), from the zenith to the outline."""
        turn = np.linspace(0, 2 * np.pi, 49)
        circle = np.column_stack([np.sin(turn), np.cos(turn)])
        return np.clip(np.linspace(0, 1, 17)[:, None, None] * circle, *self.window)

    def error(self) -> str | None:
        """Why it cannot be drawn, if it cannot."""
        if not self.radius >= 0.1:
            return f"its radius is {self.radius:g} m, and must be at least 0.1 m. Check the unit."
        if not -90 <= self.tilt <= 90:
            return f"its tilt must be from -90 to 90 degrees, not {self.tilt:g}."
        if not 10 <= self.aperture <= 360:
            return f"its aperture must be from 10 to 360 degrees, not {self.aperture:g}."
        if min(self.crop) < 0 or np.diff(self.window, axis=0).min() < 0.1:
            return "its crop must be fractions from 0 to 1 that leave a twentieth of the picture."
        return None


@dataclass(frozen=True)
class Wall:
    """A screen, by three corners as the viewer sees them, and where its picture goes.

    A dome's corners are those of its picture, laid flat at its zenith.
    """

    name: str
    lower_left: Vector
    lower_right: Vector
    upper_left: Vector
    output: int = 0  # into Layout.outputs
    viewport: Fractions = WHOLE  # left, bottom, width and height within that output
    eye: WallEye = "both"  # one eye only, where each has a projector of its own
    dome: DomeShape | None = None
    projector: Projector = field(default_factory=Projector)

    @cached_property
    def corners(self) -> Array:
        """Positions in metres, (4, 3), anticlockwise from the lower left."""
        a, b, c = np.array([self.lower_left, self.lower_right, self.upper_left], float)
        return np.array([a, b, b + c - a, c])

    @cached_property
    def size(self) -> tuple[float, float]:
        """Width and height, in metres."""
        return (
            math.dist(self.lower_left, self.lower_right),
            math.dist(self.lower_left, self.upper_left),
        )

    @cached_property
    def axes(self) -> Array:
        """Unit vectors as rows, (3, 3): right, up, and the normal, which points at the viewer."""
        across, upward = self.corners[[1, 3]] - self.corners[0]
        right, normal = unit(across), unit(np.cross(across, upward))
        return np.array([right, np.cross(normal, right), normal])

    @cached_property
    def surface(self) -> Array:
        """A grid over the screen, (rows, columns, 5): places in the room, then in the picture."""
        if not self.dome:
            grid = np.column_stack([self.corners, [(0, 0), (1, 0), (1, 1), (0, 1)]])
            return grid[[[0, 1], [3, 2]], :]
        places, (low, high) = self.dome.grid, self.dome.window
        return np.dstack([self.dome.points(places), (places - low) / (high - low)])

    @property
    def points(self) -> Array:
        """The surface's places in the room, (N, 3)."""
        return self.surface[..., :3].reshape(-1, 3)

    @property
    def middle(self) -> Array:
        """Where a viewer looks: on a dome, well in front of the zenith."""
        return self.dome.points((0, -0.4)) if self.dome else self.corners.mean(axis=0)

    def distance(self, point: ArrayLike) -> float:
        """How far a point is in front of the wall's plane."""
        return float((np.asarray(point) - self.corners[0]) @ self.axes[2])


@dataclass(frozen=True)
class Layout:
    """The walls of a room, the windows that show them, and where an untracked head rests."""

    walls: tuple[Wall, ...]
    outputs: tuple[Output, ...]
    head: Vector
    eye_separation: float

    def walls_of(self, output: int) -> list[Wall]:
        """The walls that one window shows."""
        return [wall for wall in self.walls if wall.output == output]

    def name_of(self, output: int) -> str:
        """What to call a window."""
        return ", ".join(wall.name for wall in self.walls_of(output))

    @cached_property
    def reach(self) -> float:
        """The median distance from the untracked head to a wall, in metres."""
        return max(float(np.median([abs(wall.distance(self.head)) for wall in self.walls])), 0.1)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and highest corner of a box around the walls and the head, (2, 3)."""
        points = np.vstack([self.head, *(wall.points for wall in self.walls)])
        return np.array([points.min(axis=0), points.max(axis=0)])


def checked_layout(
    walls: Sequence[Wall],
    outputs: Sequence[Output],
    head: Vector | None = None,
    eye_separation: float = EYE_SEPARATION,
) -> Layout:
    """A Layout, or an InputError that names the wall that cannot be drawn."""
    if not walls:
        raise InputError("it holds no walls. Add at least one, with three corners, or a dome.")
    if len(walls) > MAX_WALLS:
        raise InputError(f"it holds too many walls: the limit is {MAX_WALLS}.")
    walls = [replace(wall, name=_UNPRINTABLE.sub("", wall.name)[:MAX_NAME]) for wall in walls]
    for wall in walls:
        error = _shape_error(wall) or _viewport_error(wall.viewport, outputs[wall.output])
        if error:
            kind = "dome" if wall.dome else "wall"
            raise InputError(f'{kind} "{wall.name}": {error}')
    if head is not None and not np.abs(head).max() <= MAX_METRES:
        raise InputError(f"the head is more than {MAX_METRES:g} m away. Check its position.")
    if not 0 <= eye_separation <= 1:
        raise InputError(
            f"the eyes are {eye_separation:g} m apart, and must be 0 to 1 m. Check the unit."
        )
    _check_facing(walls, head)
    for wall in walls:
        if (output := outputs[wall.output]).size and not output.fullscreen:
            warn_if_stretched(wall, output.size, output.stereo)
    return Layout(tuple(walls), tuple(outputs), head or _default_head(walls), eye_separation)


def _check_facing(walls: Sequence[Wall], head: Vector | None) -> None:
    """Refuse a wall that has its back to the file's head. Where the head is a guess, only warn."""
    # A whole step back could lead round to the front of a wall that faces out of the room.
    place = head or _default_head(walls, step_back=0.25)
    for wall in walls:
        if wall.dome or (distance := wall.distance(place)) > -MIN_SIDE:
            continue
        fault = (
            f'wall "{wall.name}" faces away from the head, which rests {-distance:.2g} m behind '
            "it. Exchange its left and right, as seen from inside the room, or move the head."
        )
        if head and distance < -0.05 * min(wall.size):  # A tracked head may rest on the floor.
            raise InputError(fault)
        log.warning("%s", fault)


def warn_if_stretched(wall: Wall, window: tuple[int, int], stereo: str | None) -> None:
    """Warn if a wall's part of a window of so many pixels has another shape than the wall."""
    if wall.dome or wall.projector.mesh:
        return
    width, height = np.multiply(window, wall.viewport[2:])
    shape = wall.size[0] / wall.size[1]
    # A split window may be squeezed, as for a television, or give each eye a whole projector.
    doubled = shape * {"side-by-side": 2, "top-bottom": 0.5}.get(stereo or "", 1)
    fitting = height * np.array([shape, doubled])
    if ((width > MAX_STRETCH * fitting) | (fitting > MAX_STRETCH * width)).all():
        log.warning(
            "%s",
            f'wall "{wall.name}" is {wall.size[0]:.3g} by {wall.size[1]:.3g} m, but its picture is '
            f"{width:.0f}x{height:.0f} pixels, and will look stretched. "
            f"Check its corners, or make the picture {height * shape:.0f}x{height:.0f}.",
        )


def warn_if_uncorrected(layout: Layout) -> None:
    """For a view that shows what a visitor sees, and not what the projectors are sent."""
    if any(wall.projector.corrections for wall in layout.walls):
        why = "this view shows the screens as a visitor sees them. Use `cube --view windows`."
        warn_not_applied("The projectors' warping or blending", why)


def _shape_error(wall: Wall) -> str | None:
    if wall.dome and (error := wall.dome.error()):
        return error
    if not np.abs([wall.lower_left, wall.lower_right, wall.upper_left]).max() <= MAX_METRES:
        return f"a corner is more than {MAX_METRES:g} m from the origin. Check the unit."
    if min(wall.size) < MIN_SIDE:
        side = "width" if wall.size[0] < MIN_SIDE else "height"
        return f"it is collapsed: its {side} is under 1 mm. Give three different corners."
    across, upward = wall.corners[[1, 3]] - wall.corners[0]
    angle = math.degrees(math.acos(np.clip(unit(across) @ unit(upward), -1, 1)))
    if abs(angle - 90) > 90 - MAX_SKEW:
        return "it is collapsed: its corners lie on one line. Give three corners of a rectangle."
    if abs(angle - 90) > MAX_SKEW:
        return f"it is skewed: its sides meet at {angle:.1f}°, not 90°. Check its corners."
    return None


def _viewport_error(viewport: Fractions, output: Output) -> str | None:
    left, bottom, width, height = viewport
    if (
        min(left, bottom) < 0
        or min(width, height) <= 0
        or max(left + width, bottom + height) > 1.01
    ):
        return (
            f"its viewport {list(viewport)} leaves its window. "
            "Give left, bottom, width and height as fractions from 0 to 1."
        )
    if output.size and not all(1 <= side <= MAX_PIXELS for side in output.size):
        return f"its window must be 1 to {MAX_PIXELS} pixels wide and high."
    if output.position and max(map(abs, output.position)) > 2 * MAX_PIXELS:
        return f"its window must start within {2 * MAX_PIXELS} pixels of the desktop's corner."
    return None


def _default_head(walls: Sequence[Wall], step_back: float = 0.8) -> Vector:
    """For files that name no head: the origin if it has a good view, or else a step back."""
    for wall in walls:
        if wall.dome:
            return wall.dome.centre
    corners = np.vstack([wall.corners for wall in walls])
    low, high = corners.min(axis=0), corners.max(axis=0)
    span = (high - low).max()
    facing = np.mean([wall.axes[2] for wall in walls], axis=0)
    for place in (np.zeros(3), (low + high) / 2):
        if min(wall.distance(place) for wall in walls) >= 0.2 * span:
            return rounded_vector(place)
    return rounded_vector((low + high) / 2 + step_back * span * facing)


# For the readers of wall files.


def rounded_corners(*corners: Array) -> Corners:
    """A wall's lower left, lower right and upper left, each as a `rounded_vector`."""
    lower_left, lower_right, upper_left = map(rounded_vector, corners)
    return lower_left, lower_right, upper_left


def rounded_vector(point: ArrayLike) -> Vector:
    """A tuple of three floats, rounded to a nanometre to remove rounding error."""
    x, y, z = (round(float(value), 9) + 0.0 for value in np.asarray(point))  # -0 + 0 is 0.
    return x, y, z


def parse_number(value: object, what: str) -> float:
    """A finite number, from a number or its text. `what` names it in the error."""
    if value is None:
        raise InputError(f"{what} is missing. Add it.")
    text = str(value).strip().replace("−", "-")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if abs(number) < 1e12:
        return number
    raise InputError(f'{what} holds "{text[:40]}", which is no usable number. Write it like -1.25.')


def parse_geometry(text: str, what: str) -> tuple[tuple[int, int], tuple[int, int] | None]:
    """A window's size and position, from X11's WIDTHxHEIGHT+X+Y."""
    offset = r"(\+-?\d{1,9}|-\d{1,9})"
    pattern = rf"(\d{{1,9}})[x×](\d{{1,9}})(?:{offset}{offset})?"
    if not (match := re.fullmatch(pattern, "".join(text.lower().split()))):
        raise InputError(f'{what} is "{text[:40]}". Write it like "1920x1080+0+0".')
    width, height, *corner = (int(part.lstrip("+")) for part in match.groups() if part)
    if not (0 < width <= MAX_PIXELS and 0 < height <= MAX_PIXELS):
        raise InputError(f"{what} must be 1 to {MAX_PIXELS} pixels wide and high.")
    position = (corner[0], corner[1]) if corner else None
    return (width, height), position
