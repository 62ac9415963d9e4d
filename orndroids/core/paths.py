"""Settings that name files: relative to the scene file as written, and absolute once read."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from orndroids.core.errors import OrndroidsError

_base: ContextVar[tuple[Path, Collection[str]] | None] = ContextVar("base", default=None)
_allowed: ContextVar[Callable[[str], bool] | None] = ContextVar("allowed", default=None)
_LEVELS_UP = 2


@contextmanager
def relative_to(folder: Path, typed: Collection[str] = ()) -> Iterator[None]:
    """Within this, every `File` setting is read and written relative to a folder.

    Those that were `typed` in a command are looked for in the current folder first. Outside it,
    all are read from the current folder, and written in full.
    """
    token = _base.set((Path(os.path.realpath(folder)), typed))
    try:
        yield
    finally:
        _base.reset(token)


@contextmanager
def only_files(allowed: Callable[[str], bool]) -> Iterator[None]:
    """Within this, a `File` setting that is not `allowed` raises before the disk is touched."""
    token = _allowed.set(allowed)
    try:
        yield
    finally:
        _allowed.reset(token)


def located(name: str) -> str:
    """The full path of a file that is named in another."""
    if (allowed := _allowed.get()) and not allowed(name):
        # Not a ValueError, which a validator might catch in order to try the value another way.
        raise OrndroidsError("a file cannot be named from a distance.")
    folder, typed = _base.get() or (Path(), ())
    if "\0" in name or "://" in name:
        raise ValueError("must be a file on this computer. Download it, and give its path.")
    written = PureWindowsPath(os.path.expanduser(name))  # noqa: PTH111  It takes either slash.
    places = [Path()] * (name in typed) + [folder]
    found = [place / each for place in places for each in (name, written.as_posix())]
    usual = found[1]
    if written.anchor:
        # A recording or a snapshot holds the full path, and may have moved along with the file.
        endings = [Path(*written.parts[-count:]) for count in range(len(written.parts) - 1, 0, -1)]
        near = folder, *folder.parents[:_LEVELS_UP]
        found += [place / ending for place in near for ending in endings[-8:]] * bool(_base.get())
    return os.path.abspath(next(filter(os.path.isfile, found), usual))  # noqa: PTH100


def _written(path: str) -> str:
    if base := _base.get():
        with suppress(ValueError):  # It is on another drive.
            if Path(os.path.commonpath([path, base[0]])).name:
                return Path(os.path.relpath(path, base[0])).as_posix()
    return path


def _as_text(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


# Whether the file is there is for its user to check, so that a recording opens without it.
File = Annotated[
    str,
    Field(min_length=1, max_length=4096),
    BeforeValidator(_as_text),
    AfterValidator(located),
    PlainSerializer(_written),
]
