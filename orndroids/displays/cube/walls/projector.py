"""What is done to a wall's picture on its way to a projector: a warp, a mask and soft edges."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from orndroids.core.errors import InputError
from orndroids.core.outputs import indirect_inputs
from orndroids.core.paths import File
from orndroids.displays.cube.walls.dome import NO_SIDES, Sides
from orndroids.displays.cube.walls.mask import read_mask
from orndroids.displays.cube.walls.warp_mesh import read_warp_mesh

GAMMA = 2.2
CORRECTION_KEY = re.compile("warp|mesh|mask|blend|mpcdi|overlay")  # in other programs' files


@dataclass(frozen=True)
class Projector:
    """It holds its files' contents, since under MPI only the leader has the files."""

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    mesh: bytes | None = None  # for `mesh_nodes`
    mask: bytes | None = None  # for `mask_levels`
    soft_edges: Sides = NO_SIDES  # fractions of the picture over which its light fades
    gamma: float = GAMMA  # Its light is the signal to this power.
    gamma_corrected: bool = False  # whether the mask and the mesh scale the signal, not the light

    @property
    def corrections(self) -> list[str]:
        """The names of those that it has. With none, a picture goes straight to it."""
        has = {"warp mesh": self.mesh, "blend mask": self.mask, "soft edges": any(self.soft_edges)}
        return [name for name, present in has.items() if present]


def projector_files(mesh: object, mask: object, what: str) -> tuple[bytes | None, bytes | None]:
    """The contents of a mesh and a mask, by their names. One that is no use leaves a warning."""
    return (
        _contents(read_warp_mesh, mesh, f"{what}: its warp mesh"),
        _contents(read_mask, mask, f"{what}: its blend mask"),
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
    warn_not_applied(f'{what} "{str(name)[:200]}"', why)
    return None
