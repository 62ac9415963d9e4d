"""Telling a file's format, and opening it whether or not it is compressed."""

import gzip
import io
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import BinaryIO

from orndroids.base.errors import InputError

MAX_BYTES = 500_000_000  # of a file that is read whole
HDF5, WORKBOOK = "HDF5", "a workbook"
_OTHERS = (  # name, first bytes, endings
    ("a LAMMPS dump", b"ITEM: ", ".lammpstrj .dump"),
    (HDF5, b"\x89HDF", ".h5 .hdf5 .slp .nwb"),
    ("a MATLAB file", b"MATLAB ", ".mat"),
    (WORKBOOK, b"\xd0\xcf\x11\xe0", ".xls .xlsx .xlsm .xlsb .ods"),
    ("a ZIP or .npz archive", b"PK\3\4", ".zip"),
    ("Parquet", b"PAR1", ".parquet"),
    ("a pickle", (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"), ".pkl .pickle"),
    ("XML", b"<?xml", ".xml .gpx .kml"),
    ("JSON", (b'{"', b"{\n", b"{\r", b"[{", b"[\n", b"[["), ".geojson"),
    ("a molecular dynamics file", (), ".dcd .xtc .trr .pdb .gro .traj"),
    ("C3D", (), ".c3d"),
    ("compressed with other than gzip", (b"BZh9", b"\xfd7zXZ", b"(\xb5/\xfd"), ".bz2 .xz .zst"),
)
OTHER_FORMATS = {each: name for name, _, endings in _OTHERS for each in endings.split()}


def ending(path: Path) -> str:
    """The suffix in lower case, without any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_readable(path: Path, accepted: Collection[str] = ()) -> str | None:
    """Refuse a file that cannot be opened, or whose other format is not `accepted`. Return that."""
    start = b""
    try:
        if path.is_file() or path.is_dir() or not path.exists():  # A pipe can be read only once.
            with path.open("rb") as file:
                start = file.read(8)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    by_contents = next((name for name, first, _ in _OTHERS if start.startswith(first)), None)
    name = OTHER_FORMATS.get(ending(path), by_contents)
    if ending(path) == ".xls":  # Some programs give this ending to a table of text.
        name = name if by_contents else None
    if name and name not in accepted:
        raise InputError(
            f"{path}: this is {name}, a format that Orndroids does not read. Export it as "
            "CSV, or load it in Python and give the table or the array to load_trajectory."
        )
    return name


def read_bytes(path: Path) -> bytes:
    """A whole file, decompressed if it is gzip."""
    too_large = InputError(f"{path}: larger than the limit of {MAX_BYTES / 1e6:g} MB.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        data = io.BytesIO()
        try:
            while block := stream.read(1 << 20):
                data.write(block)
                if data.tell() > MAX_BYTES:
                    raise too_large
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: its gzip data is damaged. Copy it again.") from error
    return data.getvalue()


def opener(path: Path, convert: Callable[[bytes], bytes] | None = None) -> Callable[[], BinaryIO]:
    """A function that opens the file. One that is compressed or converted is held in memory."""
    if not convert and path.suffix.lower() != ".gz":
        return lambda: path.open("rb")
    data = read_bytes(path)
    if convert:
        data = convert(data)
    return lambda: io.BytesIO(data)
