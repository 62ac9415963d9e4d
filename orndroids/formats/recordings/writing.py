"""Streaming frames to GSD, CSV or XYZ, so that a kill loses neither them nor an older file."""

import json
import logging
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import real_path
from orndroids.base.frame import Frame, scene_numbers
from orndroids.base.outputs import streaming
from orndroids.base.paths import map_files, stored_in, written_path
from orndroids.formats.metadata import Metadata, Rows
from orndroids.formats.recordings.gsd import GsdWriter
from orndroids.formats.recordings.xyz import xyz_text
from orndroids.formats.tracks.own_csv import as_text, names_a_role
from orndroids.formats.trajectory import escaped, formatted_rows, number_format, scalar_extra

log = logging.getLogger("orndroids")


FLUSH_SECONDS = 0.2  # GSD's flush waits for the disk, which is too slow for every small frame.
_CSV_HEADER = "tick,time,id,tribe,state,x,y,z,vx,vy,vz,hx,hy,hz,orndroids"


@contextmanager
def write_trajectory(
    path: Path, scene: dict[str, Any] | None = None
) -> Iterator[Callable[..., None]]:
    """Yield a function that appends a frame, in the format that the name's ending chooses.

    With `skip=True` the frame is not stored, and only lets GSD count laps of a wrapping world.

    The file is written as `streaming` says. `scene` is a scene's keys, with its files' full paths.
    """
    check_format(path)
    folder = path.absolute().parent
    writer: GsdWriter | _TextWriter | None = None
    flushed = -FLUSH_SECONDS

    def append(frame: Frame, *, skip: bool = False) -> None:
        nonlocal writer, flushed
        if skip:
            if isinstance(writer, GsdWriter):
                writer.follow(frame)
            return
        with stored_in(folder):
            if writer is None:
                writer = _WRITERS[path.suffix.lower()](draft, _metadata(frame, scene))
            writer.write(frame)
        if time.monotonic() - flushed >= FLUSH_SECONDS:
            writer.flush()
            flushed = time.monotonic()

    try:
        with streaming(path) as draft:
            try:
                yield append
            finally:
                if writer:
                    writer.close()
    except BaseException as error:
        if writer and draft.is_file():
            log.warning("The frames written so far are in %s.", draft)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            why = error.strerror or error
            raise OrndroidsError(f"{path}: cannot be written: {why}.") from error
        raise


def check_format(path: Path) -> None:
    """Refuse a name whose ending is no format's."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: end the name in .gsd, .csv or .xyz, which chooses the format.")


def _metadata(first: Frame, scene: dict[str, Any] | None) -> Metadata:
    return Metadata(
        version=__version__,
        seed=scene.get("seed") if scene else None,
        scene=map_files(scene, written_path),
        stage=first.stage,
        states=first.state_names,
    )


class _TextWriter:
    """Writes extended XYZ, unbuffered. A frame that did not fit is cut off on closing."""

    def __init__(self, path: Path, metadata: Metadata) -> None:
        self._path, self._file = path, path.open("wb", buffering=0)
        self._metadata: Metadata | None = metadata  # until the first frame is written
        self._whole_bytes = 0

    def _text(self, frame: Frame) -> str:
        return xyz_text(frame, self._metadata)

    def write(self, frame: Frame) -> None:
        data = rest = memoryview(self._text(frame).encode())
        while rest:
            rest = rest[self._file.write(rest) :]
        self._whole_bytes += len(data)
        self._metadata = None

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        with self._file, suppress(OSError):  # A pipe cannot be truncated.
            self._file.truncate(self._whole_bytes)


class _CsvWriter(_TextWriter):
    """Writes CSV. It adds a column when a frame has a new `extra`, as when a bird first perches."""

    _extra: tuple[str, ...] = ()

    def _text(self, frame: Frame) -> str:
        new = [name for name in _further_columns(frame) if name not in self._extra]
        if self._metadata:
            self._extra = tuple(new)
        elif new and self._path.is_file():  # A pipe cannot be rewritten.
            self._file.close()  # Windows cannot replace an open file.
            try:
                _add_columns(real_path(self._path), new)
            finally:
                self._file = self._path.open("ab", buffering=0)
                self._whole_bytes = self._file.tell()
            self._extra += tuple(new)
        return _csv_text(frame, self._metadata, self._extra)


_WRITERS: dict[str, type[GsdWriter | _TextWriter]] = {
    ".gsd": GsdWriter,
    ".csv": _CsvWriter,
    ".xyz": _TextWriter,
    ".extxyz": _TextWriter,
}


# CSV, which spreadsheets open as it is, and which is read back as a table of tracks


def _csv_text(frame: Frame, metadata: Metadata | None, extra: Sequence[str]) -> str:
    """One frame's rows, with columns for the `extra` named.

    Its first row holds its count as JSON. The first frame is given the `metadata`, and a header.
    """
    stored = metadata.as_json(with_scene=False) if metadata else {}
    stored["count"] = len(frame.id)
    first_cell = _quoted(json.dumps(stored, separators=(",", ":")))
    header = f"{_CSV_HEADER}{_headings(extra)}\n" if metadata else ""
    if not len(frame.id):  # Its one row has no id and no position.
        numbers = scene_numbers(frame)
        cells = [frame.tick, frame.time, *[""] * 12, first_cell]
        cells += [numbers.get(name, "") for name in extra]
        return header + ",".join(map(str, cells)) + "\n"

    description = np.full(len(frame.id), "", object)
    description[0] = first_cell
    tribes = np.array([_quoted(as_text(tribe.name)) for tribe in frame.stage.tribes], object)
    states = np.array([_quoted(as_text(name)) for name in frame.state_names], object)

    columns = [frame.id.astype(object), tribes[frame.tribe], states[frame.state]]
    columns += [frame.position, frame.velocity, frame.heading, description]
    row_format = f"{frame.tick},{frame.time!r},%d,%s,%s" + ",%.9g" * 9 + ",%s"
    scalars = _further_columns(frame)
    for name in extra:
        row_format += ","
        if name in scalars:
            row_format += number_format(scalars[name])
            columns.append(scalars[name])
    return header + formatted_rows(row_format, columns)


def _further_columns(frame: Frame) -> Rows:
    """A frame's `extra`, and the scene's numbers, which are the same in each of its rows."""
    numbers = scene_numbers(frame).items()
    return scalar_extra(frame) | {name: np.full(len(frame.id), value) for name, value in numbers}


def _add_columns(path: Path, names: list[str]) -> None:
    """Give the rows written so far empty cells under new headings. A kill loses nothing."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        wider = Path(folder, path.name)
        added, in_quotes = _headings(names).encode(), False
        with path.open("rb") as old, wider.open("wb") as new:
            for line in old:
                if line.count(b'"') % 2:  # A name may hold a line break.
                    in_quotes = not in_quotes
                if in_quotes:
                    new.write(line)
                else:
                    new.write(line[:-1] + added + b"\n")
                    added = b"," * len(names)
        shutil.copymode(path, wider)
        wider.replace(path)


def _headings(extra: Sequence[str]) -> str:
    """The header's cells for these of a frame's `extra`, each after a comma."""
    text = ""
    for name in extra:
        cell = as_text(escaped(name, names_a_role))
        text += "," + (cell if re.fullmatch(r"[\w.]+", cell) else _quoted(cell))
    return text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
