"""The flock as the shaders read it: its columns, and feeding them to a draw."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import moderngl
import numpy as np

from orndroids.base.columns import WING_FOLD
from orndroids.base.frame import Floats, Frame
from orndroids.base.look import Shape
from orndroids.render.gl.resources import GLResources
from orndroids.render.orns.colours import NumberScale, colouring, orn_colours
from orndroids.render.rows import (
    LENGTH,
    SHAPES,
    TOP_SPEED,
    Rows,
    drawn_lengths,
    drawn_scales,
    id_order,
    individual,
    lengths_of,
    rows_among,
    same,
)

if TYPE_CHECKING:
    from orndroids.render.orns.model_tribes import ModelTribes, TribeModel


# The flock's columns on the GPU: all the Orns as points, or some of them as instances.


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
    "gait": "2f",  # only where there are models or legs
}


class FlockBuffers(GLResources):
    """Holds `columns`, which nothing may change once they have been drawn."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self.columns: dict[str, np.ndarray] = {}
        self._buffers = {name: self._buffer() for name in FORMATS if name != "gait"}
        self._picked = self._buffer()

    def _buffer(self) -> moderngl.Buffer:
        return self.own(self.ctx.buffer(reserve=4, dynamic=True))

    def replace(self, columns: dict[str, np.ndarray]) -> None:
        """Send those arrays that the GPU does not have yet, under any name."""
        buffers, held = self._buffers, {name: self.columns.get(name) for name in self._buffers}
        for name, values in columns.items():
            if name.endswith("_before") and values is held[now := name.removesuffix("_before")]:
                buffers[name], buffers[now] = buffers[now], buffers[name]
                held[name], held[now] = held[now], held[name]
        for name, buffer in buffers.items():
            if columns[name] is not held[name]:
                _fill(buffer, columns[name])
        self.columns = columns

    def draw_points(self, array: moderngl.VertexArray, count: int) -> None:
        """Draw a point for each of the first `count` rows in the array's index buffer."""
        for name, location in self._attributes(array):
            array.bind(location, "f", self._buffers[name], FORMATS[name], stride=self._width(name))
        array.render(moderngl.POINTS, count)

    def draw_instances(
        self,
        array: moderngl.VertexArray,
        rows: Rows,
        mode: int = moderngl.TRIANGLES,
        vertices: int = -1,
    ) -> None:
        """Draw an instance for each of some rows, in their order."""
        attributes, offset = list(self._attributes(array)), 0
        # Fresh storage, so that there is no wait for the GPU to finish with the last rows.
        self._picked.orphan(max(len(rows), 1) * sum(self._width(name) for name, _ in attributes))
        for name, location in attributes:
            values, width = self.columns[name].take(rows, axis=0), self._width(name)
            self._picked.write(values, offset)
            array.bind(
                location, "f", self._picked, FORMATS[name], offset=offset, stride=width, divisor=1
            )
            offset += values.nbytes
        array.render(mode, vertices, instances=len(rows))

    def _width(self, name: str) -> int:
        """In bytes."""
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


# How far each walker and insect is through its stride, which goes by the ground that it covers.


# In body lengths: four times as far as body.vert swings a foot, so that feet do not slide.
STRIDES = {"walker": 0.68, "insect": 0.44}
_PER_LENGTH = np.array([*(1 / STRIDES.get(shape, np.inf) for shape in SHAPES), 0], "f4")


class Strides:
    """Counted from the frames that are drawn, so that it works for any recording."""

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
        """Write their rows of the gaits. `rows` are the Orns' in the last frame, if they differ."""
        length, _, shape, _ = columns["build"].T
        per_length = _PER_LENGTH.take(shape.astype(int), mode="clip")
        gained = lengths_of(columns["velocity"]) / length * per_length * np.float32(elapsed)
        phases = columns["id"] * np.float32(0.618034)
        if (last := self._phases) is not None and not jumped.all():
            phases = np.where(jumped, phases, (last if rows is None else last[rows]) + gained)
        self._phases = phases % 1
        gaits = np.column_stack([self._phases, gained])
        np.copyto(columns["gait"], gaits, where=per_length[:, None] > 0)


_MOVING = "position", "orientation"  # These are drawn between the last frame and this one.


class Instances(FlockBuffers):
    """The newest frame beside the one before. Its rows may be in any order.

    Positions, velocities and orientations are the frame's own arrays. The other columns are made
    again only when what they follow from has changed.
    """

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self.count = 0
        self.frame: Frame | None = None
        self.elapsed = 0.0  # seconds between the two frames
        self.reach = 0.0, 0.0  # as u_reach in shaders/orns/orn.glsl
        self.shapes: list[Shape] = []
        self.models: list[TribeModel] = []  # numbered on from the shapes
        self.shortest = self.longest = self.fastest = 1.0
        self.folding = False  # whether the frame says how far wings are folded
        self.scale = NumberScale()
        self._missing: set[str] = set()  # what frames could not be coloured by
        self._made: dict[str, tuple[tuple[Any, ...], np.ndarray]] = {}
        self._born = np.zeros(0, bool)
        self._strides = Strides()

    def upload(self, frame: Frame) -> None:
        """Send a frame."""
        stage, last = frame.stage, self.frame if self.count else None
        shapes = [SHAPES.index(tribe.shape or stage.look.shape) for tribe in stage.tribes]
        self.models = self._model_tribes.of(stage) if any(stage.models) else []
        for number, model in enumerate(self.models, len(SHAPES)):
            shapes = [number if n in model.tribes else own for n, own in enumerate(shapes)]
        self.shapes = [shape for number, shape in enumerate(SHAPES) if number in shapes]
        self.frame, self.count = frame, len(frame.position)
        self.elapsed = max(frame.time - last.time, 0.0) if last else 0.0
        self.reach = 2 * self.elapsed, stage.size / 2 if stage.edges == "wrap" else 1e15

        columns = self._own_columns(frame, shapes)
        striding = self._strides.wanted(self.shapes)
        if self.models or striding:
            columns["gait"] = np.zeros((self.count, 2), "f4")
        if self.models:
            columns |= {name: columns[name].copy() for name in ("position", "build", "colour")}
        for model in self.models:
            model.fill(frame, columns, self.elapsed)
        rows = None if not last or same(frame.id, last.id) else rows_among(frame.id, last.id)
        self.replace(columns | self._columns_before(columns, frame, last, rows))
        if striding:
            self._strides.fill(self.columns, rows, self.jumped(slice(None)), self.elapsed)

    def first(self, most: int) -> Rows:
        """The rows of the Orns with the lowest ids, which can stand for a large flock."""
        assert self.frame
        return id_order(self.frame.id)[:most]

    def jumped(self, rows: Rows | slice) -> np.ndarray:
        """Whether some Orns were born, wrapped, scattered or rewound, as the shaders find too."""
        now, before, velocity, build = (
            self.columns[name][rows]
            for name in ("position", "position_before", "velocity", "build")
        )
        reach = np.maximum(lengths_of(velocity), build[:, 1]) * self.reach[0]
        return self._born[rows] | (lengths_of(now - before) > np.minimum(reach, self.reach[1]))

    @cached_property
    def _model_tribes(self) -> "ModelTribes":
        from orndroids.render.orns.model_tribes import ModelTribes

        return ModelTribes()

    def _own_columns(self, frame: Frame, shapes: list[int]) -> dict[str, np.ndarray]:
        self._check_colouring(frame)
        self.scale.follow(frame)
        stage, shown = frame.stage, colouring(frame)
        coloured = getattr(frame, shown) if shown in ("tribe", "state") else frame
        traits = (frame.extra.get(name) for name in (LENGTH, TOP_SPEED, WING_FOLD.name))
        moving = {
            name: np.ascontiguousarray(getattr(frame, name), "f4")
            for name in (*_MOVING, "velocity")
        }
        return moving | {
            "id": self._kept("id", lambda: (frame.id & 0xFFF).astype("f4"), frame.id),
            "build": self._kept(
                "build", lambda: self._builds(frame, shapes), stage, shapes, frame.tribe, *traits
            ),
            "colour": self._kept(
                "colour", lambda: orn_colours(frame, self.scale), stage, frame.state_names, coloured
            ),
        }

    def _kept(self, name: str, make: Callable[[], np.ndarray], *sources: Any) -> np.ndarray:
        """A column, as it was last made if its `sources` are as they were."""
        if name not in self._made or not all(map(_equal, sources, self._made[name][0])):
            column = make()
        else:
            column = self._made[name][1]
        self._made[name] = sources, column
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
        self.fastest, self.folding = float(kinds[:, 1].max()), WING_FOLD.name in frame.extra
        if self.folding:
            build[:, 3] = individual(frame, WING_FOLD.name, build[:, 3])
        return build

    def _check_colouring(self, frame: Frame) -> None:
        wanted = frame.stage.look.colour_by
        if colouring(frame) != wanted and wanted not in self._missing:
            self._missing.add(wanted)
            has = f" It has {', '.join(frame.extra)}." if frame.extra else ""
            logging.getLogger("orndroids").warning(
                f'look.colour_by: this flight has no "{wanted}", so colours show tribes.{has}'
            )

    def _columns_before(
        self, now: dict[str, np.ndarray], frame: Frame, last: Frame | None, rows: Rows | None
    ) -> dict[str, np.ndarray]:
        """Where each Orn was in the last frame, or where it is now if it is new."""
        before = {name: (self.columns if last else now)[name] for name in _MOVING}
        self._born = np.broadcast_to(not last, self.count)
        if last and rows is not None:
            self._born = last.id.take(rows) != frame.id
            born = np.flatnonzero(self._born)
            for name in _MOVING:
                before[name] = before[name].take(rows, axis=0)
                before[name][born] = now[name][born]
        return {f"{name}_before": values for name, values in before.items()}


def _equal(one: Any, other: Any) -> bool:
    arrays = isinstance(one, np.ndarray) or isinstance(other, np.ndarray)
    return same(one, other) if arrays else one is other or one == other
