"""Paul Bourke's warp meshes: a type, the columns and rows, then x y u v intensity for each node."""

import io
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.core.files import read_text

MAX_BYTES = 32_000_000
_SLACK = 1e-3  # A node that is rounded just off the picture is still on it.


def read_warp_mesh(path: Path) -> bytes:
    """A file's nodes, checked, for `mesh_nodes`."""
    text = re.sub(r"(?:#|//).*", "", read_text(path, MAX_BYTES)).replace("−", "-")
    lines = [(n, words) for n, line in enumerate(text.split("\n"), 1) if (words := _words(line))]
    head = [word for _, words in lines[:2] for word in words]
    if len(head) != 3 or not all(re.fullmatch(r"\+?[0-9]{1,7}(\.0*)?", word) for word in head):
        raise InputError(
            "only Paul Bourke's format is read, which starts with a line for the type and a line "
            "for the numbers of columns and rows."
        )
    kind, columns, rows = (int(float(word)) for word in head)
    if kind not in (1, 2):
        raise InputError(f"its type is {kind}. Those read are 1 and 2: flat and fisheye pictures.")
    if min(columns, rows) < 2 or len(lines) - 2 != columns * rows:
        raise InputError(
            f"it has {len(lines) - 2} nodes for {columns} columns and {rows} rows. "
            "Give at least 2 of each, and a line for every node."
        )
    nodes = np.array([_node(*line) for line in lines[2:]], "<f4").reshape(rows, columns, 5)
    if not len(drawn_cells(nodes)):
        raise InputError("none of it is drawn. Give u and v from 0 to 1, and intensities from 0.")
    stored = io.BytesIO()
    np.save(stored, nodes)
    return stored.getvalue()


def mesh_nodes(mesh: bytes) -> NDArray[np.float32]:
    """(rows, columns, 5). x spans ± the window's aspect ratio and y ±1; u and v span 0 to 1."""
    return np.load(io.BytesIO(mesh))


def grid_triangles(nodes: NDArray) -> NDArray:
    """(cells, 6, …) the corners of two triangles for each cell of a (rows, columns, …) grid."""
    a, b, c, d = nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 6, nodes.shape[2])


def drawn_cells(nodes: NDArray[np.float32]) -> NDArray[np.float32]:
    """(cells, 6, 5) those whose nodes are all on the picture, with no negative intensity."""
    cells = grid_triangles(nodes)
    used = (np.abs(cells[..., 2:4] - 0.5) <= 0.5 + _SLACK).all(axis=-1) & (cells[..., 4] >= 0)
    return cells[used.all(axis=-1)]


def _words(line: str) -> list[str]:
    """Commas part numbers, unless something else does: then they are decimal commas."""
    words = [word.strip(',"') for word in re.split(r"[\s;\x1a]+", line)]
    if len(words := [word for word in words if word]) == 1 or "." in line:
        return re.findall(r'[^\s;,"\x1a]+', line)
    return [word.replace(",", ".") for word in words]


def _node(line: int, words: list[str]) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != 5 or not all(abs(value) < 1e6 for value in values):
        found = " ".join(words)[:60]
        raise InputError(f'line {line} is "{found}". Write five numbers: x y u v intensity.')
    return values
