"""Loading a model file of any format, and keeping it until the file changes."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.files import Stamp, file_stamp, real_path
from orndroids.formats.meshes.asset import Asset
from orndroids.formats.meshes.folder import ASSET_LIMITS, Folder, MeshLimits

MODEL_SUFFIXES = ".glb", ".gltf", ".obj", ".stl"
_CACHE_SIZE = 16
# An asset or the text of its error, and the stamps of the files that it was read from.
_cache: dict[tuple[Path, MeshLimits], tuple[Asset | str, dict[Path, Stamp]]] = {}
_lock = threading.Lock()


def load_model(path: str | Path, limits: MeshLimits = ASSET_LIMITS) -> Asset:
    """The mesh in a glTF, GLB, OBJ or STL file: the same object until one of its files changes.

    An InputError names the file and says what is wrong with it.
    """
    path = Path(path)
    real = real_path(path)
    with _lock:
        asset, stamps = _cache.pop((real, limits), (None, {}))
        if asset is None or _have_changed(stamps):
            folder = Folder(real, limits)
            stamps = folder.stamps
            try:
                with naming_file(path):
                    asset = _read(path, folder)
            except InputError as error:  # This is cached too, since a viewer asks every frame.
                asset = str(error)
        _cache[real, limits] = asset, stamps
        if len(_cache) > _CACHE_SIZE:
            del _cache[next(iter(_cache))]
    if isinstance(asset, str):
        raise InputError(asset)
    return asset


def files_of_model(path: Path) -> list[Path]:
    """A model file, and its buffers, materials and textures, as far as it can be read."""
    if path.suffix.lower() not in MODEL_SUFFIXES:
        return [path]
    real = real_path(path)
    with _lock:
        known = [stamps for (file, _), (_, stamps) in _cache.items() if file == real]
    for stamps in known:  # A body is loaded under limits of its own.
        if not _have_changed(stamps):
            return list(stamps)
    folder = Folder(real)
    with suppress(InputError), naming_file(path):
        _read(path, folder)
    return list(folder.stamps)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file's contents into an InputError that names it."""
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


def _have_changed(stamps: dict[Path, Stamp]) -> bool:
    return any(file_stamp(file) != then for file, then in stamps.items())


def _read(path: Path, folder: Folder) -> Asset:
    if not folder.file.is_file():
        raise InputError("there is no such model file. Check the path.")
    if path.suffix.lower() not in MODEL_SUFFIXES:
        raise InputError("a model must be .glb, .gltf, .obj or .stl. Export it as one of those.")
    data = folder.read(folder.file)
    if not data.strip():
        raise InputError("the file is empty. Export it again.")
    if data.startswith((b"\x1f\x8b", b"PK\3\4")):
        raise InputError("it is compressed with gzip or zip. Unpack it first.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError("it is only a Git LFS pointer. Fetch the model with: git lfs pull")

    from orndroids.formats.meshes.gltf import read_gltf
    from orndroids.formats.meshes.obj import read_obj, read_stl

    readers = {".glb": read_gltf, ".gltf": read_gltf, ".obj": read_obj, ".stl": read_stl}
    return readers[path.suffix.lower()](data, folder)
