"""Streaming frames to a file, so that a kill loses neither them nor an older file."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import real_path
from orndroids.base.frame import Frame
from orndroids.base.outputs import streaming
from orndroids.base.paths import map_files, stored_in, written_path
from orndroids.formats.metadata import Metadata
from orndroids.formats.recordings.csv import add_columns, csv_text
from orndroids.formats.recordings.gsd import GsdWriter
from orndroids.formats.recordings.xyz import xyz_text
from orndroids.formats.trajectory import scalar_extra

log = logging.getLogger("orndroids")

FLUSH_SECONDS = 0.2  # GSD's flush waits for the disk, which is too slow for every small frame.


class _TextWriter:
    """Hands the system one whole frame at a time, and takes back one that did not fit."""

    def __init__(self, path: Path, metadata: Metadata) -> None:
        self._path, self._file = path, path.open("wb", buffering=0)
        self._metadata: Metadata | None = metadata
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
        """Nothing is held back."""

    def close(self) -> None:
        with self._file, suppress(OSError):  # A pipe cannot be truncated.
            self._file.truncate(self._whole_bytes)


class _CsvWriter(_TextWriter):
    """Adds a column when a frame first has one of the `extra`, as when a bird first perches."""

    _extra: tuple[str, ...] = ()

    def _text(self, frame: Frame) -> str:
        new = [name for name in scalar_extra(frame) if name not in self._extra]
        if self._metadata:
            self._extra = tuple(new)
        elif new and self._path.is_file():  # A pipe's header has gone.
            self._file.close()  # Windows cannot replace an open file.
            try:
                add_columns(real_path(self._path), new)
            finally:
                self._file = self._path.open("ab", buffering=0)
                self._whole_bytes = self._file.tell()
            self._extra += tuple(new)
        return csv_text(frame, self._metadata, self._extra)


_WRITERS: dict[str, type[GsdWriter | _TextWriter]] = {
    ".gsd": GsdWriter,
    ".csv": _CsvWriter,
    ".xyz": _TextWriter,
    ".extxyz": _TextWriter,
}


def check_format(path: Path) -> None:
    """Refuse a name whose ending is no format's."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: end the name in .gsd, .csv or .xyz, which chooses the format.")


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
            writer = writer or _WRITERS[path.suffix.lower()](draft, _metadata(frame, scene))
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


def _metadata(first: Frame, scene: dict[str, Any] | None) -> Metadata:
    return Metadata(
        version=__version__,
        seed=scene.get("seed") if scene else None,
        scene=map_files(scene, written_path),
        stage=first.stage,
        states=first.state_names,
    )
