"""The flock as the shaders read it: its columns, and feeding them to a draw."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import moderngl
import numpy as np

from orndroids.base.columns import SLOT_COLOUR, WING_FOLD
from orndroids.base.frame import Floats, Frame
from orndroids.base.look import Shape
from orndroids.render.gl.resources import GLResources, set_uniforms
from orndroids.render.orns.colours import NumberScale, colouring, orn_colours
from orndroids.render.rows import (
    LENGTH,
    SHAPES,
    TOP_SPEED,
    Rows,
    clearances,
    drawn_lengths,
    drawn_scales,
    glow_of,
    id_order,
    individual,
    lengths_of,
    rows_among,
    same,
)

if TYPE_CHECKING:
    from orndroids.render.orns.body_models import BodyModel, BodyModelLoader

# Each column's attribute format. shaders/orns/orn.glsl reads them as in_NAME.
FORMATS = {
    "position": "3f",
    "position_before": "3f",
    "orientation": "4f",
    "orientation_before": "4f",
    "velocity": "3f",
    "build": "4f",  # length, top speed, shape and the fold of its wings
    "id": "1f",
    "colour": "4f1",
    "glow": "1f",
    "gait": "2f",  # only where there are models or legs
}

# In body lengths: four times as far as body.vert swings a foot, so that feet do not slide.
STRIDES = {"walker": 0.68, "dog": 0.68, "person": 0.8, "insect": 0.44}
# By shape, with a last 0 for every body model.
_STRIDES_PER_LENGTH = np.array([1 / STRIDES.get(shape, np.inf) for shape in SHAPES] + [0], "f4")

_MOVING = "position", "orientation"  # These are drawn between the last frame and this one.


class _FlockBuffers(GLResources):
    """The flock's `columns` on the GPU. An array must not be changed once it has been sent."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self.columns: dict[str, np.ndarray] = {}
        self._buffers = {name: self._buffer() for name in FORMATS if name != "gait"}
        self._picked = self._buffer()

    def _buffer(self) -> moderngl.Buffer:
        return self.own(self.ctx.buffer(reserve=4, dynamic=True))

    def replace(self, columns: dict[str, np.ndarray]) -> None:
        """Send those arrays that the GPU does not have yet."""
        buffers = self._buffers
        held = {name: self.columns.get(name) for name in buffers}
        for name in _MOVING:
            before = f"{name}_before"
            if columns[before] is held[name]:  # The last frame's buffer only changes its name.
                buffers[before], buffers[name] = buffers[name], buffers[before]
                held[before], held[name] = held[name], held[before]
        for name, buffer in buffers.items():
            if columns[name] is not held[name]:
                _fill(buffer, columns[name])
        self.columns = columns

    def draw_points(self, array: moderngl.VertexArray, count: int) -> None:
        """Draw a point for each of the first `count` rows in the array's index buffer."""
        for name, location in self._attributes(array):
            array.bind(
                location, "f", self._buffers[name], FORMATS[name], stride=self._row_bytes(name)
            )
        array.render(moderngl.POINTS, count)

    def draw_instances(
        self,
        array: moderngl.VertexArray,
        rows: Rows,
        mode: int = moderngl.TRIANGLES,
        vertices: int = -1,
    ) -> None:
        """Draw an instance for each of some rows, in their order."""
        attributes = list(self._attributes(array))
        offset = 0
        # Fresh storage, so that there is no wait for the GPU to finish with the last rows.
        self._picked.orphan(
            max(len(rows), 1) * sum(self._row_bytes(name) for name, _ in attributes)
        )
        for name, location in attributes:
            values, width = self.columns[name].take(rows, axis=0), self._row_bytes(name)
            self._picked.write(values, offset)
            array.bind(
                location, "f", self._picked, FORMATS[name], offset=offset, stride=width, divisor=1
            )
            offset += values.nbytes
        array.render(mode, vertices, instances=len(rows))

    def _row_bytes(self, name: str) -> int:
        column = self.columns[name]
        return column.itemsize * (column.shape[1] if column.ndim > 1 else 1)

    def _attributes(self, array: moderngl.VertexArray) -> Iterator[tuple[str, int]]:
        for name in self.columns:
            if attribute := array.program.get(f"in_{name}", None):
                yield name, attribute.location  # type: ignore[union-attr]


def _fill(buffer: moderngl.Buffer, values: np.ndarray) -> None:
    """Write an array at the start of a buffer, whose size follows with some room to spare."""
    if not values.nbytes <= buffer.size <= 2 * values.nbytes + 1024:
        buffer.orphan(values.nbytes + values.nbytes // 32 * 4 + 512)
    buffer.write(values)


class _Strides:
    """How far each walker and insect is through its stride, by the ground that it has covered.

    It is counted from the frames that are drawn, so that it works for any recording.
    """

    def __init__(self) -> None:
        self._phases: np.ndarray | None = None

    def wanted(self, shapes: list[Shape]) -> bool:
        """Whether any of a frame's shapes has legs. If none has, the count starts afresh."""
        if STRIDES.keys().isdisjoint(shapes):
            self._phases = None
            return False
        return True

    def fill(
        self, columns: dict[str, np.ndarray], rows: Rows | None, jumped: np.ndarray, elapsed: float
    ) -> None:
        """Write their rows of the gait column. `rows` maps to the last frame's, if those differ."""
        length, _, shape, _ = columns["build"].T
        per_length = _STRIDES_PER_LENGTH.take(shape.astype(int), mode="clip")
        gained = lengths_of(columns["velocity"]) / length * per_length * np.float32(elapsed)
        phases = columns["id"] * np.float32(0.618034)  # Each Orn starts out of step with the rest.
        if self._phases is not None and not jumped.all():
            last = self._phases if rows is None else self._phases[rows]
            phases = np.where(jumped, phases, last + gained)
        self._phases = phases % 1
        gaits = np.column_stack([self._phases, gained])
        np.copyto(columns["gait"], gaits, where=per_length[:, None] > 0)


class Instances(_FlockBuffers):
    """The flock's columns for the newest frame and the one before, whose rows may be in any order.

    Positions, velocities and orientations are the frame's own arrays. The other columns are made
    again only when their sources have changed.
    """

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self.count = 0
        self.frame: Frame | None = None
        self.elapsed = 0.0  # seconds between the two frames
        self.reach = 0.0, 0.0  # as u_reach in shaders/orns/orn.glsl
        self.shapes: list[Shape] = []
        self.body_models: list[BodyModel] = []  # numbered on from the shapes
        self.shortest = self.longest = self.fastest = 1.0
        self.folding = False  # whether the frame says how far wings are folded
        self.scale = NumberScale()
        self._missing: set[str] = set()  # what frames could not be coloured by
        self._cache: dict[str, tuple[list[Any], np.ndarray]] = {}
        self._born = np.zeros(0, bool)
        self._strides = _Strides()

    def upload(self, frame: Frame) -> None:
        """Send a frame."""
        stage = frame.stage
        last = self.frame if self.count else None
        shapes = [SHAPES.index(tribe.shape or stage.look.shape) for tribe in stage.tribes]
        self.body_models = self._loader.load(stage) if any(stage.models) else []
        for number, body_model in enumerate(self.body_models, len(SHAPES)):
            for tribe in body_model.tribes:
                shapes[tribe] = number
        self.shapes = [shape for number, shape in enumerate(SHAPES) if number in shapes]
        self.frame, self.count = frame, len(frame.position)
        self.elapsed = max(frame.time - last.time, 0.0) if last else 0.0
        longest_move = stage.size / 2 if stage.edges == "wrap" else 1e15
        self.reach = 2 * self.elapsed, longest_move

        columns = self._own_columns(frame, shapes)
        striding = self._strides.wanted(self.shapes)
        if self.body_models or striding:
            columns["gait"] = np.zeros((self.count, 2), "f4")
        if self.body_models:
            columns |= {name: columns[name].copy() for name in ("position", "build", "colour")}
        for body_model in self.body_models:
            body_model.fill(frame, columns, self.elapsed)
        if any(gaps := clearances(stage)):
            _, _, shape, folded = columns["build"].T
            standing = np.where(shape == SHAPES.index("person"), 1, folded)
            columns["position"] = columns["position"].copy()
            columns["position"][:, 1] -= standing * np.take(gaps, frame.tribe, mode="clip")
        rows = None  # Each Orn's row in the last frame, if that differs from its row now.
        if last and not same(frame.id, last.id):
            rows = rows_among(frame.id, last.id)
        self.replace(columns | self._columns_before(columns, frame, last, rows))
        if striding:
            self._strides.fill(self.columns, rows, self.jumped(slice(None)), self.elapsed)

    def forget(self) -> None:
        """Take the next frame's Orns as new ones, so that they have no trails and no past."""
        self.frame, self.count = None, 0
        self.scale = NumberScale()

    def first(self, most: int) -> Rows:
        """The rows of the Orns with the lowest ids, which can stand for a large flock."""
        assert self.frame
        return id_order(self.frame.id)[:most]

    def draw_shadows(
        self, array: moderngl.VertexArray, most: int, map_pixels: int, uniforms: dict[str, Any]
    ) -> None:
        """Draw a blob on a shadow map for at most `most` Orns, darkened to stand for them all."""
        rows = self.first(most)
        if len(rows):
            each = self.count / len(rows)
            set_uniforms(array.program, **uniforms, u_each=each, u_map_pixels=map_pixels)
            self.draw_instances(array, rows, moderngl.POINTS, 1)

    def jumped(self, rows: Rows | slice) -> np.ndarray:
        """Whether some Orns were born, wrapped, scattered or rewound, as the shaders find too."""
        columns = self.columns
        moved = lengths_of(columns["position"][rows] - columns["position_before"][rows])
        speed = np.maximum(lengths_of(columns["velocity"][rows]), columns["build"][rows, 1])
        seconds, longest_move = self.reach
        return self._born[rows] | (moved > np.minimum(speed * seconds, longest_move))

    @cached_property
    def _loader(self) -> "BodyModelLoader":
        from orndroids.render.orns.body_models import BodyModelLoader

        return BodyModelLoader()

    def _own_columns(self, frame: Frame, shapes: list[int]) -> dict[str, np.ndarray]:
        """The columns that follow from this frame alone."""
        self._check_colouring(frame)
        self.scale.follow(frame)
        colour_sources = [frame.stage, frame.state_names, frame.extra.get(SLOT_COLOUR.name)]
        match colouring(frame):
            case "tribe":
                colour_sources += [frame.tribe, None]
            case "state":
                colour_sources += [frame.tribe, frame.state]
            case _:
                colour_sources += [frame, None]
        build_sources = [frame.stage, shapes, frame.tribe]
        build_sources += [frame.extra.get(name) for name in (LENGTH, TOP_SPEED, WING_FOLD.name)]
        glow = frame.stage.look.glow
        glow_sources = [frame if isinstance(glow, str) else glow, len(frame.id)]
        return {
            "position": np.ascontiguousarray(frame.position, "f4"),
            "orientation": np.ascontiguousarray(frame.orientation, "f4"),
            "velocity": np.ascontiguousarray(frame.velocity, "f4"),
            "id": self._cached("id", [frame.id], lambda: (frame.id & 0xFFF).astype("f4")),
            "build": self._cached("build", build_sources, lambda: self._builds(frame, shapes)),
            "colour": self._cached(
                "colour", colour_sources, lambda: orn_colours(frame, self.scale)
            ),
            "glow": self._cached("glow", glow_sources, lambda: glow_of(frame)),
        }

    def _cached(self, name: str, sources: list[Any], make: Callable[[], np.ndarray]) -> np.ndarray:
        """A column, which is made again only if its `sources` have changed."""
        last_sources, column = self._cache.get(name, ([], None))
        if column is None or not all(map(_equal, sources, last_sources)):
            column = make()
        self._cache[name] = sources, column
        return column

    def _builds(self, frame: Frame, shapes: list[int]) -> Floats:
        """(N, 4) the column of builds. Notes their extremes, which choose levels of detail."""
        stage = frame.stage
        builds = [
            (tribe.length * scale, tribe.max_speed or 1, shape, 0)
            for tribe, scale, shape in zip(stage.tribes, drawn_scales(stage), shapes, strict=True)
        ]
        kinds = np.array(builds or [(1, 1, 0, 0)], "f4")
        build = kinds.take(frame.tribe, axis=0, mode="clip")
        if len(build) and (LENGTH in frame.extra or TOP_SPEED in frame.extra):
            build[:, 0] = drawn_lengths(frame)
            build[:, 1] = individual(frame, TOP_SPEED, build[:, 1])
            kinds = build
        self.shortest, self.longest = float(kinds[:, 0].min()), float(kinds[:, 0].max())
        self.fastest = float(kinds[:, 1].max())
        self.folding = WING_FOLD.name in frame.extra
        if self.folding:
            build[:, 3] = individual(frame, WING_FOLD.name, build[:, 3])
        return build

    def _check_colouring(self, frame: Frame) -> None:
        wanted = frame.stage.look.colour_by
        if wanted not in ("tribe", colouring(frame)) and wanted not in self._missing:
            self._missing.add(wanted)
            has = f" It has {', '.join(frame.extra)}." if frame.extra else ""
            logging.getLogger("orndroids").warning(
                f'look.colour_by: this flight has no "{wanted}", so colours show tribes.{has}'
            )

    def _columns_before(
        self, now: dict[str, np.ndarray], frame: Frame, last: Frame | None, rows: Rows | None
    ) -> dict[str, np.ndarray]:
        """Where each Orn was in the last frame, or where it is now if it is new."""
        earlier = self.columns if last else now
        before = {name: earlier[name] for name in _MOVING}
        self._born = np.broadcast_to(not last, self.count)
        if last and rows is not None:
            self._born = last.id.take(rows) != frame.id
            born = np.flatnonzero(self._born)
            for name in _MOVING:
                before[name] = before[name].take(rows, axis=0)
                before[name][born] = now[name][born]
        return {f"{name}_before": values for name, values in before.items()}


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return same(one, other)
    return one is other or one == other
