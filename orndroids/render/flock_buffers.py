"""The flock's columns on the GPU: all the Orns as points, or some of them as instances."""

from collections.abc import Iterator

import moderngl
import numpy as np

from orndroids.render.resources import GLResources
from orndroids.render.rows import Rows

# Each column's attribute format. shaders/orn.glsl reads them as in_NAME.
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
