"""Formations: their settings, and their slots for any number of Orns."""

import math
import zlib
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Plane
from orndroids.base.orientation import rotate
from orndroids.base.paths import File
from orndroids.base.settings import KeyProblem, Length, Point, Reference, Settings, setting
from orndroids.world.places import Angles, quaternion_of

if TYPE_CHECKING:
    from orndroids.formats.figures import Figure

MAX_SLOTS = 20_000
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_FREE_AXES = {"none": (1, 1, 1), "xz": (1, 0, 1), "xy": (1, 1, 0)}
_Text = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]


class Layout(NamedTuple):
    """A formation's slots before they are scaled, turned and moved. The nearest two are 1 apart."""

    points: Floats  # (m, 3)
    colours: np.ndarray | None  # (m,) packed as in the column SLOT_COLOUR
    checksum: int
    width: float  # The longest side of their box.


class Formation(Settings):
    """A figure for the behaviour `form`. Give one of text, file and shape."""

    text: _Text | None = setting(None, "In any script. It may have several lines.")
    file: File | None = setting(
        None, "A picture, a model, or a CSV of x, y, z whose points are used as they are."
    )
    shape: Literal["sphere", "grid", "ring"] | None = setting(
        None, "A grid and a ring lie level. In a plane, a sphere is a disc."
    )
    centre: Point = setting((0.0, 0.0, 0.0), "Its middle, or a CSV's origin.", unit="units")
    spacing: Length = setting(2.0, "The gap between slots. A CSV ignores it.", unit="units")
    size: Length | None = setting(None, "Instead of spacing: its longest side.", unit="units")
    rotation: Angles = setting(
        (0.0, 0.0, 0.0), "About x, then y, then z. One number turns it about y.", unit="°"
    )
    colours: bool = setting(False, "Give the Orns the colours of the picture, model or emoji.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("text", "file", "shape") if getattr(self, key) is not None]
        if len(given) != 1:
            message = 'a formation has one of text, file and shape, such as text = "ORN".'
            raise KeyProblem(tuple(given[1:2]), message)
        if self.size is not None and self.spacing != type(self).model_fields["spacing"].default:
            raise KeyProblem(("size",), "spacing sets the size too. Keep one of them.")
        try:
            figure = self.figure
        except InputError as error:
            raise KeyProblem((given[0],), str(error)) from None
        if figure and figure.is_table and len(figure.points) > MAX_SLOTS:
            message = f"it has {len(figure.points):,} points, and the limit is {MAX_SLOTS:,}."
            raise KeyProblem(("file",), f"{self.file}: {message} Remove some.")
        return self

    @cached_property
    def figure(self) -> "Figure | None":
        """What its text or its file shows. A file is read once, so a flight can outlast it."""
        if self.shape:
            return None
        from orndroids.formats.figures import file_figure, text_figure

        return file_figure(self.file, self.colours) if self.file else text_figure(str(self.text))

    def layout(self, count: int, plane: Plane) -> Layout:
        """A slot for each of `count` Orns in a plane, up to the limit. A table has its own."""
        is_table = self.figure and self.figure.is_table
        return _layout(self.figure or self.shape, 0 if is_table else min(count, MAX_SLOTS), plane)

    def slots(self, layout: Layout, plane: Plane) -> Floats:
        """(m, 3) where a layout's slots are, before a world wraps them."""
        scale = 1.0 if self.figure and self.figure.is_table else self.spacing
        if self.size and layout.width:
            scale = self.size / layout.width
        points = layout.points * np.float32(scale)
        if any(self.rotation):
            points = rotate(quaternion_of(self.rotation, plane), points)
        return points + np.multiply(self.centre, _FREE_AXES[plane], dtype=np.float32)

    def world_size(self, count: int, plane: Plane) -> float:
        """The width of a world that holds it with room to spare."""
        slots = self.slots(self.layout(count, plane), plane)
        return 2.4 * float(np.linalg.norm(slots, axis=1).max())


class _FormationReference(Reference):
    role = "formation"


FormationName = Annotated[str, AfterValidator(lambda name: _FormationReference(name))]


@lru_cache(maxsize=64)
def _layout(source: "Figure | str", count: int, plane: Plane) -> Layout:
    colours = None
    if isinstance(source, str):
        points = _with_unit_spacing(_shape(source, count, plane))
    else:
        points = source.points
        if source.is_drawing and plane == "xz":
            points = _laid_down(points)
        points = points * _FREE_AXES[plane]
        if source.is_table:
            points = np.unique(points + 0.0, axis=0)  # Adding 0 turns -0.0 into 0.0.
        else:
            points, colours = _spread_over(source, points, count, plane)
            points = _with_unit_spacing(points - (points.min(axis=0) + points.max(axis=0)) / 2)
    points = points.astype(np.float32)
    width = float(np.ptp(points, axis=0).max())
    return Layout(points, colours, zlib.crc32(points.tobytes()), width)


def _laid_down(drawing: np.ndarray) -> np.ndarray:
    """A drawing in the level plane, with its top toward -z, where it reads from above."""
    return drawing[:, [0, 2, 1]] * (1, 1, -1)


def _with_unit_spacing(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import KDTree

    least = KDTree(points).query(points, k=[2])[0].min()  # Infinite for one point.
    return points / (least or 1)


def _shape(name: str, count: int, plane: Plane) -> np.ndarray:
    number = np.arange(count)
    if name == "sphere" and plane == "none":  # A Fibonacci spiral, kept off the crowded poles.
        height = 1 - 2 * (number + 1.33) / (count + 1.66)
        radius, angle = np.sqrt(1 - height**2), number * _GOLDEN_ANGLE
        return np.column_stack([radius * np.cos(angle), height, radius * np.sin(angle)])
    if name == "grid":
        y, x = np.divmod(number, math.ceil(math.sqrt(count)))
        x, y = x - x.max() / 2, y.max() / 2 - y
    elif name == "ring":
        x, y = np.cos(2 * np.pi * number / count), np.sin(2 * np.pi * number / count)
    else:
        radius, angle = np.sqrt(number + 0.5), number * _GOLDEN_ANGLE
        x, y = radius * np.cos(angle), radius * np.sin(angle)
    drawing = np.column_stack([x, y, np.zeros(count)])
    return drawing if plane == "xy" else _laid_down(drawing)


# Spreading slots evenly over a figure.


def _spread_over(
    figure: "Figure", points: np.ndarray, count: int, plane: Plane
) -> tuple[np.ndarray, np.ndarray | None]:
    """`count` slots among a figure's `points`, and their packed colours."""
    from scipy.spatial import KDTree

    random, wanted = np.random.default_rng(0), min(max(40 * count, 4000), 80_000)
    rows = np.arange(len(points))
    if plane != "none" and not figure.is_drawing:
        rows = _front_of(figure.points, plane)
    rows = rows[np.linspace(0, len(rows), wanted, endpoint=False).astype(int)]
    # Jitter fills each pixel, and parts the samples that one point of a model gives.
    width = figure.pixel or 1e-3 * np.ptp(points, axis=0).max() or 1
    across = _FREE_AXES["xy" if figure.is_drawing and plane == "none" else plane]
    samples = points[rows] + random.uniform(-width / 2, width / 2, (wanted, 3)) * across

    # A k-d tree's order keeps near points together, so even steps through it spread well.
    tree = KDTree(samples, leafsize=2)
    slots = samples[tree.indices[((np.arange(count) + 0.5) * wanted / count).astype(int)]]
    for _ in range(min(400_000 // wanted, 20)):  # Lloyd's algorithm.
        _, nearest = KDTree(slots).query(samples)
        shares = np.bincount(nearest, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(nearest, axis, count) for axis in samples.T])
        slots = np.where(shares, sums / np.maximum(shares, 1), slots)
    slots = _pushed_apart(slots)
    if figure.colours is None:
        return slots, None
    colours = figure.colours[rows[tree.query(slots)[1]]]
    rgba = np.column_stack([colours, np.full(count, 255, np.uint8)])
    return slots, rgba.view(np.uint32).ravel()


def _front_of(points: np.ndarray, plane: Plane) -> np.ndarray:
    """The rows of a model's points that a plane's camera would see: one to each small square."""
    side = np.ptp(points, axis=0).max() / 256
    squares = np.floor((points - points.min(axis=0)) / side * _FREE_AXES[plane])
    front_first = np.argsort(-points[:, 1 if plane == "xz" else 2], kind="stable")
    _, first = np.unique(squares[front_first] @ (1 << 20, 1 << 10, 1), return_index=True)
    return front_first[first]


def _pushed_apart(slots: np.ndarray) -> np.ndarray:
    """Slots of which none is much nearer to another than most are, since that sets the scale."""
    from scipy.spatial import KDTree

    if len(slots) < 2:
        return slots
    tree = KDTree(slots)
    usual = np.median(tree.query(slots, k=[2])[0])
    first, second = tree.query_pairs(1.8 * usual, output_type="ndarray").T
    for _ in range(30):
        apart = slots[first] - slots[second]
        distance = np.linalg.norm(apart, axis=1, keepdims=True)
        push = 0.4 * apart * np.maximum(usual / np.maximum(distance, 1e-6 * usual) - 1, 0)
        for axis, part in enumerate(push.T):
            slots[:, axis] += np.bincount(first, part, len(slots))
            slots[:, axis] -= np.bincount(second, part, len(slots))
    return slots
