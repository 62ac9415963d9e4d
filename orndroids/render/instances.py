"""The flock on the GPU: every column in one buffer, written once a frame."""

import logging
from functools import cached_property
from typing import TYPE_CHECKING, get_args

import moderngl
import numpy as np
from numpy.typing import NDArray

from orndroids.core.columns import WING_FOLD
from orndroids.core.frame import Floats, Frame, Integers
from orndroids.core.look import Shape
from orndroids.render.colours import colouring, orn_colours
from orndroids.render.extent import body_length
from orndroids.render.individuals import LENGTH, TOP_SPEED, drawn_lengths, drawn_scales, individual
from orndroids.render.number_scale import NumberScale
from orndroids.render.resources import GLResources
from orndroids.render.view import Array

if TYPE_CHECKING:
    from orndroids.render.model_tribes import ModelTribes, TribeModel

SHAPES: tuple[Shape, ...] = get_args(Shape)

# Each column's type, width and attribute format. shaders/orn.glsl reads them as in_NAME.
_COLUMNS = {
    "order": ("u4", (2,), ""),  # first, so that the buffer serves as its own index
    "position": ("f4", (3,), "3f"),
    "position_before": ("f4", (3,), "3f"),
    "orientation": ("f4", (4,), "4f"),
    "orientation_before": ("f4", (4,), "4f"),
    "build": ("f4", (4,), "4f"),  # length, top speed, shape and the fold of its wings
    "speed": ("f4", (), "1f"),
    "id": ("f4", (), "1f"),
    "colour": ("u4", (), "4f1"),
    "model": ("f4", (2,), "2f"),  # last, since only scenes with models send it
}
_RANKS = 65535  # Sixteen-bit keys sort in linear time.


class Instances(GLResources):
    """The newest frame beside the one before, and its rows from far to near and back again."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self.count = 0
        self.frame: Frame | None = None
        self.elapsed = 0.0  # seconds between the two frames
        self.rows_before: NDArray[np.intp] | None = None  # None: the same Orns in the same rows
        self.jumped = np.zeros(0, bool)  # born, wrapped, scattered or rewound
        self.shapes: list[Shape] = []
        self.models: list[TribeModel] = []  # numbered on from the shapes
        self.shortest = self.longest = self._fastest = 1.0
        self.folding = False  # whether the frame says how far wings are folded
        self.scale = NumberScale()
        self._missing: set[str] = set()  # what frames could not be coloured by
        self.buffer = self.own(ctx.buffer(reserve=4, dynamic=True))
        self._arrays: list[tuple[moderngl.VertexArray, int]] = []
        self._eye: Array | None = None
        self._sorted_from, self._slack = np.zeros(3), -1.0
        self._reserve(64)

    def vertex_array(
        self, program: moderngl.Program, order: moderngl.Buffer | None = None
    ) -> moderngl.VertexArray:
        """Feed a program an Orn per vertex in an `order`, or else an Orn per instance."""
        divisor = int(order is None)
        array = self.own(self.ctx.vertex_array(program, [], index_buffer=order))
        self._arrays.append((array, divisor))
        self._bind(array, divisor)
        return array

    def _bind(self, array: moderngl.VertexArray, divisor: int) -> None:
        for name, (_, _, layout) in _COLUMNS.items():
            if attribute := array.program.get(f"in_{name}", None):
                offset = self._table.dtype.fields[name][1]  # type: ignore[index]
                array.bind(
                    attribute.location,  # type: ignore[union-attr]
                    "f",
                    self.buffer,
                    layout,
                    offset=offset,
                    stride=self._table[name].strides[0],
                    divisor=divisor,
                )

    def _reserve(self, rows: int) -> None:
        columns = [(name, kind, (rows, *width)) for name, (kind, width, _) in _COLUMNS.items()]
        self._table = np.zeros((), columns)
        self.buffer.orphan(self._table.nbytes)
        for array, divisor in self._arrays:
            self._bind(array, divisor)

    def column(self, name: str) -> Floats:
        """One column of the newest frame, valid until the next upload."""
        return self._table[name][: self.count]

    def upload(self, frame: Frame) -> None:
        """Send a frame, ordered for the eye that last looked."""
        stage, count = frame.stage, len(frame.position)
        shapes = [SHAPES.index(tribe.shape or stage.look.shape) for tribe in stage.tribes]
        self.models = self._model_tribes.of(stage) if any(stage.models) else []
        for number, model in enumerate(self.models, len(SHAPES)):
            shapes = [number if n in model.tribes else own for n, own in enumerate(shapes)]
        build = self._builds(frame, shapes)
        self._check_colouring(frame)
        self.scale.follow(frame)
        speed = _lengths(frame.velocity)
        columns: dict[str, np.ndarray] = {
            "position": frame.position,
            "orientation": frame.orientation,
            "build": build,
            "speed": speed,
            "id": frame.id & 0xFFF,
            "colour": orn_colours(frame, speed, self.scale),
        }
        if self.models:
            columns |= {"position": frame.position.copy(), "model": np.zeros((count, 2), "f4")}
        for model in self.models:
            model.fill(frame, columns, self._since_last(frame))
        columns |= self._previous(frame, columns["position"], np.maximum(speed, build[:, 1]))
        if not count <= len(self._table["order"]) <= 2 * count + 64:
            self._reserve(count + count // 8 + 32)
        self.frame, self.count = frame, count
        self.shapes = [shape for number, shape in enumerate(SHAPES) if number in shapes]
        for name, values in columns.items():
            self.column(name)[:] = values
        self._slack = -1.0
        if self._eye is not None:
            self._sort(frame, self._eye)
        unsent = 0 if self.models else self._table["model"].nbytes
        self.buffer.write(self._table.reshape(1).view(np.uint8)[: self._table.nbytes - unsent])

    @cached_property
    def _model_tribes(self) -> "ModelTribes":
        from orndroids.render.model_tribes import ModelTribes

        return ModelTribes()

    def _since_last(self, frame: Frame) -> float:
        return max(frame.time - self.frame.time, 0.0) if self.frame and self.count else 0.0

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
        self._fastest, self.folding = float(kinds[:, 1].max()), WING_FOLD.name in frame.extra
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

    def _previous(self, frame: Frame, now: Floats, fastest: Floats) -> dict[str, np.ndarray]:
        """Where each Orn was in the last frame, or where it is now if it did not fly here."""
        last, self.elapsed = self.frame, self._since_last(frame)
        if last is None or not self.count:
            self.rows_before, self.jumped = None, np.ones(len(frame.id), bool)
            return {"position_before": now, "orientation_before": frame.orientation}
        rows = self.rows_before = _rows_of(frame.id, last.id)
        position, orientation, speed = (
            self.column(name).copy() if rows is None else self.column(name)[rows]
            for name in ("position", "orientation", "speed")
        )
        reach = np.maximum(fastest, speed) * np.float32(2 * self.elapsed)
        if frame.stage.edges == "wrap":
            reach = np.minimum(reach, frame.stage.size / 2)
        self.jumped = _lengths(now - position) > reach
        if rows is not None:
            self.jumped |= last.id[rows] != frame.id
        fresh = np.flatnonzero(self.jumped)
        position[fresh], orientation[fresh] = now[fresh], frame.orientation[fresh]
        return {"position_before": position, "orientation_before": orientation}

    def face(self, eye: Array) -> None:
        """Order the Orns for an eye, unless the upload's order is near enough."""
        self._eye = eye
        if self.frame and np.linalg.norm(eye - self._sorted_from) > self._slack:
            self._sort(self.frame, eye)
            self.buffer.write(self._table["order"])

    def _sort(self, frame: Frame, eye: Array) -> None:
        # Snapped, so that eyes which differ only by rounding give the very same picture.
        length = body_length(frame.stage)
        self._sorted_from = np.floor(eye / length + 0.382) * length
        distance = _lengths(self.column("position") - self._sorted_from.astype("f4"))
        self._furthest = max(float(distance.max(initial=0)), length)
        rank = (_RANKS - distance * np.float32(_RANKS / self._furthest)).clip(0).astype(np.uint16)
        order = np.argsort(rank, kind="stable")
        self._table["order"].reshape(-1)[: 2 * self.count] = np.concatenate([order, order[::-1]])
        self._ranks = rank[order]
        self._slack = max(3 * length, 0.1 * float(distance.min(initial=self._furthest)))

    def split(self, distance: float) -> tuple[int, int]:
        """Two places in the order: all before the first are beyond `distance` from the eye, and
        all from the second on are within it."""
        margin = self._slack + 2 * self._fastest * self.elapsed + 2 * self._furthest / _RANKS
        bounds = 1 - np.array([distance + margin, distance - margin]) / self._furthest
        beyond, within = (bounds.clip(0, 1) * _RANKS).astype(np.uint16)
        return int(self._ranks.searchsorted(beyond)), int(self._ranks.searchsorted(within, "right"))


def _lengths(vectors: Floats) -> Floats:
    x, y, z = vectors.T
    return np.sqrt(x * x + y * y + z * z)


def _rows_of(ids: Integers, among: Integers) -> NDArray[np.intp] | None:
    if np.array_equal(ids, among):
        return None
    return np.searchsorted(among, ids).clip(max=len(among) - 1)
