"""One instant of a flock: all that drawing, measuring and saving ever see."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import import_extra
from orndroids.base.look import BodyModelSettings, Look, Shape
from orndroids.base.orientation import banked
from orndroids.base.paths import File
from orndroids.base.timeline import Timeline, with_value

if TYPE_CHECKING:
    from pandas import DataFrame


Floats = NDArray[np.float32]
Integers = NDArray[np.integer]
Vector = tuple[float, float, float]
Viewport = tuple[int, int, int, int]  # x, y, width and height in pixels, from the bottom left
Edges = Literal["soft", "wrap", "open"]
Plane = Literal["none", "xz", "xy"]
NUMBER_TABLES = "measures", "globals"  # A frame's fields that hold numbers of the whole scene.
# A standing Orn's middle is above the surface by this share of its length, plus this gap in units.
STANDING_SHARE, STANDING_GAP = 0.16, 0.03
SOLID_GAP = 0.01  # A solid one stands higher if it must, to leave this under its ball.


@dataclass(frozen=True)
class TribeStyle:
    """What a picture needs to know of a tribe. None leaves the choice to the look."""

    name: str
    colour: str | None = None  # "#rrggbb"
    shape: Shape | None = None
    length: float = 1.0  # of a body
    max_speed: float = 1.0
    model: BodyModelSettings | None = None  # its own keys; `Stage.models` has those in force
    # The name and colour of each of its states, if any of them has a colour.
    states: tuple[tuple[str, str | None], ...] = ()
    radius: float = 0.0  # of a solid body


@dataclass(frozen=True)
class Volume:
    """An obstacle or a place. A cylinder's axis is y. The ground is all below its centre.

    The contents of a mesh's or a height map's `file` are stretched to fill the box.
    """

    shape: Literal["sphere", "box", "cylinder", "ground", "mesh", "heightmap"]
    centre: Vector
    half_size: Vector  # along x, y and z, so a radius for round shapes
    rotation: tuple[float, float, float, float] = (0, 0, 0, 1)  # a quaternion x, y, z, w
    colour: str | None = None  # "#rrggbb"
    name: str = ""
    file: File | None = None
    texture: File | None = None  # a picture laid over a height map
    hollow: bool = False  # whether a mesh is only its faces, with air inside


@dataclass(frozen=True)
class Stage:
    """What stays the same from frame to frame, unless a timeline changes it. The y axis points up.

    The world is centred on the origin and `size` across: a ball when its edges are soft, a cube
    when they wrap. An open world has no edge, and `size` is only the scale of the action.
    """

    tribes: tuple[TribeStyle, ...]
    size: float
    edges: Edges = "open"
    plane: Plane = "none"
    obstacles: tuple[Volume, ...] = ()
    lights: tuple[Vector, ...] = ()
    look: Look = field(default_factory=Look)
    # Another program's periodic box: the one to three vectors along which it repeats.
    lattice: tuple[Vector, ...] = ()
    places: tuple[Volume, ...] = ()
    scents: tuple[tuple[str, str | None], ...] = ()  # each one's name and colour
    timeline: Timeline = field(default_factory=Timeline)
    # The outermost places that real tracks reach. The camera holds them all, and stays put.
    outline: tuple[Vector, ...] = ()

    def at(self, time: float) -> "Stage":
        """The stage as its timeline has it at a time. It is this one if nothing differs."""
        stage = self
        for track in self.timeline.tracks:
            stage = with_value(stage, track.key.split("."), track.value(time, track.first))
        return stage

    @cached_property
    def models(self) -> tuple[BodyModelSettings | None, ...]:
        """Each tribe's model, or None for a built-in shape."""
        models = []
        for tribe in self.tribes:
            own = tribe.model or BodyModelSettings.model_construct()
            wanted = own.model or (self.look.model and not tribe.shape)
            models.append(own.over(self.look) if wanted else None)
        return tuple(models)

    @property
    def periods(self) -> NDArray[np.float64]:
        """(K, 3) vectors along which the world repeats. K is 0 unless it wraps."""
        if self.edges == "wrap" and not self.lattice:
            return self.size * np.eye(3)
        return np.array(self.lattice, float).reshape(-1, 3)

    def wrapped(self, offsets: NDArray) -> NDArray:
        """(N, 3) offsets the short way round, or positions moved into the periodic box."""
        if self.lattice:
            laps = np.round(offsets @ np.linalg.pinv(self.periods))
            return (offsets - laps @ self.periods).astype(offsets.dtype)
        if self.edges == "wrap":
            return offsets - self.size * np.round(offsets / self.size)
        return offsets


@dataclass(frozen=True, eq=False)
class Frame:
    """One instant of a flock, with a row for each of its N Orns, in order of id.

    `Simulation.frame` gives one, and a trajectory is a sequence of them. It owns its arrays.

    Attributes
    ----------
    position, velocity, acceleration
        (N, 3) float32, in units, units/s and units/s², with y up. The acceleration is smoothed.
    heading
        (N, 3) unit vectors. An Orn at rest keeps its heading.
    orientation
        (N, 4) quaternions x, y, z, w, which turn +x to the heading and +y to the body's up.
    id, tribe, state
        (N,) integers. An id is never reused, and `state_names[state[i]]` is a state's name.
    tick, time
        The ticks and the simulated seconds since the start.
    food
        (M, 3) positions of the ripe morsels.
    extra
        Further (N, …) arrays by name: variables, exported columns, traits that differ from Orn to
        Orn (such as "body.length"), and whatever `look.colour_by` names.
    scents
        By name, (x, y, z) levels on a grid over the cube that is `stage.size` across.
    measures, globals
        The scene's own, by name. A measure that has no value is NaN.
    captions
        The lines of text that a window shows. Files leave out those that are prompts.
    stage
        The world, the tribes' names and colours, the obstacles and the look.

    Examples
    --------
    >>> frame = Simulation("classic").frame()
    >>> frame.position.shape, np.bincount(frame.tribe).tolist()
    ((25, 3), [9, 8, 8])
    """

    # A frame that the viewer draws is the exception: it shares a simulation's arrays, in any order.
    position: Floats
    velocity: Floats
    heading: Floats
    acceleration: Floats
    tribe: Integers
    id: Integers
    state: Integers
    state_names: tuple[str, ...]
    tick: int
    time: float
    stage: Stage
    food: Floats = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    orientation: Floats = None  # type: ignore[assignment]  # Omitted: banked by the acceleration.
    # Ids of tracked animals whose velocity, or heading, the data does not give. Their rows hold
    # finite stand-ins to draw, which measures leave out.
    unknown_velocity: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    unknown_heading: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    extra: dict[str, np.ndarray] = field(default_factory=dict)
    scents: dict[str, Floats] = field(default_factory=dict)
    captions: tuple[str, ...] = ()
    measures: dict[str, float] = field(default_factory=dict)
    globals: dict[str, float] = field(default_factory=dict)
    brightness: float = 1.0  # Of the whole picture, which a show fades. 0 is black.

    def __post_init__(self) -> None:
        if self.orientation is None:
            top_speeds = np.array([tribe.max_speed or 1 for tribe in self.stage.tribes] or [1])
            lean = self.acceleration / top_speeds.take(self.tribe, mode="clip")[:, None]
            object.__setattr__(self, "orientation", banked(self.heading, lean, self.stage.plane))

    def to_dataframe(self) -> "DataFrame":
        """The frame as a pandas DataFrame. It needs the extra "pandas".

        Returns
        -------
        A row for each Orn, with the columns of a CSV recording. What is unknown is NaN.

        Examples
        --------
        >>> frame.to_dataframe()[["x", "y", "z"]].shape
        (25, 3)
        """
        return frames_as_dataframe([self])


def scene_numbers(frame: Frame) -> dict[str, float]:
    """Its measures and globals, by the names that files give them, such as "globals.score"."""
    return {
        f"{table}.{name}": value
        for table in NUMBER_TABLES
        for name, value in getattr(frame, table).items()
    }


def import_pandas() -> ModuleType:
    """pandas, or an error that says how to install it."""
    return import_extra("pandas", "pandas", "A DataFrame")


def frames_as_dataframe(frames: Iterable["Frame"], description: str = "") -> "DataFrame":
    """A row for each Orn in each frame. The first holds `description`, under `orndroids`."""
    pandas = import_pandas()
    parts = [_columns(frame) for frame in frames]
    table = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        # An extra number may be missing from some frames.
        pieces = [part.get(name, np.full(len(part["id"]), np.nan)) for part in parts]
        table[name] = np.concatenate(pieces)
    table["orndroids"][:1] = description
    return pandas.DataFrame(table)


def _columns(frame: "Frame") -> dict[str, np.ndarray]:
    count = len(frame.id)
    columns = {
        "tick": np.full(count, frame.tick),
        "time": np.full(count, frame.time),
        "id": frame.id.astype(np.int64),
        "tribe": np.array([tribe.name for tribe in frame.stage.tribes], object)[frame.tribe],
        "state": np.array(frame.state_names, object)[frame.state],
    }
    for prefix, vectors, unknown in (
        ("", frame.position, []),
        ("v", frame.velocity, frame.unknown_velocity),
        ("h", frame.heading, frame.unknown_heading),
    ):
        known = np.where(np.isin(frame.id, unknown)[:, None], np.nan, vectors)
        columns |= {prefix + axis: values for axis, values in zip("xyz", known.T, strict=True)}
    columns["orndroids"] = np.full(count, "", object)
    for name, values in frame.extra.items():
        if values.ndim == 1 and values.dtype.kind in "biuf":
            columns[f"extra.{name}" if name in columns else name] = values
    return columns | {name: np.full(count, value) for name, value in scene_numbers(frame).items()}
