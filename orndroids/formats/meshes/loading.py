"""Loading a model file of any format, once."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.files import real_path
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.folder import ANY_MODEL, Folder, Limits, Stamp, stamp
from orndroids.formats.meshes.gltf import read_gltf
from orndroids.formats.meshes.obj import read_obj, read_stl

_READERS = {".glb": read_gltf, ".gltf": read_gltf, ".obj": read_obj, ".stl": read_stl}
_KEPT = 16
_cache: dict[tuple[Path, Limits], tuple[Asset | str, dict[Path, Stamp]]] = {}
_lock = threading.Lock()


def load_model(path: str | Path, limits: Limits = ANY_MODEL) -> Asset:
    """The model in a glTF, GLB, OBJ or STL file: the same object until one of its files changes.

    An InputError names the file and says what is wrong with it.
    """
    path = Path(path)
    real = real_path(path)
    with _lock:
        asset, stamps = _cache.pop((real, limits), (None, {}))
        if asset is None or any(stamp(file) != then for file, then in stamps.items()):
            folder = Folder(real, limits)
            stamps = folder.stamps
            try:
                with blaming(path):
                    asset = _read(path, folder)
            except InputError as error:  # Kept too, since a viewer asks again and again.
                asset = str(error)
        _cache[real, limits] = asset, stamps
        if len(_cache) > _KEPT:
            del _cache[next(iter(_cache))]
    if isinstance(asset, str):
        raise InputError(asset)
    return asset


def files_of_model(path: Path) -> list[Path]:
    """A model's own file, and its buffers, materials and textures, as far as it can be read."""
    if path.suffix.lower() not in _READERS:
        return [path]
    real = real_path(path)
    with _lock:
        known = [stamps for (file, _), (_, stamps) in _cache.items() if file == real]
    for stamps in known:  # A body is loaded under limits of its own.
        if all(stamp(file) == then for file, then in stamps.items()):
            return list(stamps)
    folder = Folder(real)
    with suppress(InputError), blaming(path):
        _read(path, folder)
    return list(folder.stamps)


def _read(path: Path, folder: Folder) -> Asset:
    if not folder.model.is_file():
        raise InputError("there is no such model file. Check the path.")
    if path.suffix.lower() not in _READERS:
        raise InputError("a model must be .glb, .gltf, .obj or .stl. Export it as one of those.")
    data = folder.read(folder.model)
    if not data.strip():
        raise InputError("the file is empty. Export it again.")
    if data.startswith((b"\x1f\x8b", b"PK\3\4")):
        raise InputError("it is compressed with gzip or zip. Unpack it first.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError("it is only a Git LFS pointer. Fetch the model with: git lfs pull")
    return _READERS[path.suffix.lower()](data, folder)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a model's contents into an InputError that names its file."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        struct.error,
    ) as error:
        kind = path.suffix[1:].upper().replace("GLTF", "glTF")
        raise InputError(f"{path}: it is damaged, or is not {kind}. Export it again.") from error
