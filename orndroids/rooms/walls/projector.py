"""What is done to a wall's picture on its way to a projector: a warp, a mask and soft edges."""

import io
import logging
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import ConfigDict, TypeAdapter, ValidationError

from orndroids.base.errors import InputError
from orndroids.base.files import read_text
from orndroids.base.outputs import indirect_inputs
from orndroids.base.paths import File

Sides = tuple[float, float, float, float]
SIDE_NAMES = ("left", "bottom", "right", "top")
NO_SIDES: Sides = (0.0, 0.0, 0.0, 0.0)

MAX_MASK_BYTES = 200_000_000
MAX_MASK_SIDE = 8192
_MASK_FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "TGA", "PPM")

MAX_MESH_BYTES = 32_000_000
_SLACK = 1e-3  # A node that is rounded just off the picture is still on it.

GAMMA = 2.2


@dataclass(frozen=True)
class Projector:
    """A projector's corrections, with its files' contents, since under MPI only rank 0 has them."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    mesh: bytes | None = None  # for `mesh_nodes`
    mask: bytes | None = None  # for `mask_levels`
    soft_edges: Sides = NO_SIDES  # fractions of the picture over which its light fades
    gamma: float = GAMMA  # Its light is the signal to this power.
    gamma_corrected: bool = False  # whether the mask and the mesh scale the signal, not the light

    @property
    def corrections(self) -> list[str]:
        """The names of the corrections that it has."""
        has = {"warp mesh": self.mesh, "blend mask": self.mask, "soft edges": any(self.soft_edges)}
        return [name for name, present in has.items() if present]


def projector_files(mesh: object, mask: object, what: str) -> tuple[bytes | None, bytes | None]:
    """The contents of a mesh and a mask, by their names. InputError if one is no use."""
    return (
        _contents(_read_warp_mesh, mesh, f"{what}: its warp mesh"),
        _contents(_read_mask, mask, f"{what}: its blend mask"),
    )


def warn_not_applied(what: str, why: str) -> None:
    """Say that something in a wall file will not be in the picture."""
    message = "".join(filter(str.isprintable, f"{what} is not applied: {why}"))
    logging.getLogger("orndroids").warning("%s", message)


def _contents(read: Callable[[Path], bytes], name: object, what: str) -> bytes | None:
    if name in (None, ""):
        return None
    try:
        path = Path(TypeAdapter(File).validate_python(name))
        if path.is_file():
            indirect_inputs.add(path)
            return read(path)
        why = f"there is no file {path}. Give its path from the wall file's folder."
    except (InputError, OSError) as error:
        why = str(error)
    except ValidationError:
        why = "give the path of a file on this computer."
    raise InputError(f'{what} "{str(name)[:200]}": {why}')


# Blend masks: pictures that say how much of a projector's light each of its pixels gives.


def _read_mask(path: Path) -> bytes:
    """A picture's file, checked, for `mask_levels`."""
    if path.stat().st_size > MAX_MASK_BYTES:
        raise InputError(
            f"it is larger than the limit of {MAX_MASK_BYTES / 1e6:g} MB. Save it as PNG."
        )
    mask = path.read_bytes()
    try:
        mask_levels(mask)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        raise InputError("it cannot be read as a picture. Save it as PNG.") from None
    return mask


def mask_levels(mask: bytes) -> NDArray[np.uint8 | np.uint16]:
    """(height, width, 3) red, green and blue, top row first, in the file's own 8 or 16 bits."""
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(mask), formats=_MASK_FORMATS)
    if max(image.size) > MAX_MASK_SIDE:
        raise InputError(
            f"it is larger than the limit of {MAX_MASK_SIDE:,} pixels a side. Scale it down."
        )
    if image.mode.startswith(("I", "F")):  # grey in 16 or 32 bits, or in floats
        grey = np.nan_to_num(np.asarray(image) * (65535 if image.mode == "F" else 1))
        return np.repeat(grey.clip(0, 65535).round().astype(np.uint16)[..., None], 3, axis=2)
    pixels = np.asarray(image.convert("RGBA"))
    colours, alpha = pixels[..., :3], pixels[..., 3:]
    # A paint program's layer of one colour fades by opacity: black hides, and white shows.
    if alpha.min() < 255:
        visible = colours[alpha[..., 0] > 0]
        if (visible == visible[:1]).all():
            is_black = not visible[:1].any()
            return np.repeat(255 - alpha if is_black else alpha, 3, axis=2)
    return np.ascontiguousarray(colours)


# Paul Bourke's warp meshes: a type, the columns and rows, then x y u v intensity for each node.


def _read_warp_mesh(path: Path) -> bytes:
    """A file's nodes, checked, for `mesh_nodes`."""
    text = re.sub(r"(?:#|//).*", "", read_text(path, MAX_MESH_BYTES)).replace("−", "-")
    lines = []
    for line_number, line in enumerate(text.split("\n"), 1):
        if words := _words(line):
            lines.append((line_number, words))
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
    return _stored(nodes)


def reflected(mesh: bytes, mirror: tuple[bool, bool]) -> bytes:
    """The mesh that, before a mirror, does what `mesh` does after one."""
    nodes = mesh_nodes(mesh)
    for axis in np.flatnonzero(mirror):
        nodes[..., axis] *= -1
        nodes[..., 2 + axis] = 1 - nodes[..., 2 + axis]
    return _stored(nodes)


def _stored(nodes: NDArray[np.float32]) -> bytes:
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
    """A line's numbers. Commas separate them, unless something else does: then they are decimal."""
    words = [word.strip(',"') for word in re.split(r"[\s;\x1a]+", line)]
    words = [word for word in words if word]
    if len(words) == 1 or "." in line:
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
