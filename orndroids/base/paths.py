"""Settings that name files: relative to the scene file as written, and absolute once read.

Recordings and snapshots get published, so they hold a checksum in the place of each folder's name:
`~/@3fa9c1/rock.obj`. That is enough to find the file again on the computer that wrote them.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path, PurePath, PureWindowsPath
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from orndroids.base.errors import OrndroidsError

_FILE_KEYS = "model", "file", "texture"
_CHECKSUM = re.compile(r"@[0-9a-f]{6}")
_NAMES_NOTHING = re.compile(r"\.\.|~|/|[A-Za-z]:\\")
_LEVELS_UP = 2  # A file that has moved is looked for in this many folders above, too.
_LONGEST_ENDING = 8


class _Base(NamedTuple):
    folder: Path
    typed: Collection[str] = ()
    is_stored: bool = False


_base: ContextVar[_Base | None] = ContextVar("base", default=None)
_allowed: ContextVar[Callable[[str], bool] | None] = ContextVar("allowed", default=None)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def relative_to(folder: Path, typed: Collection[str] = ()) -> AbstractContextManager[None]:
    """Within this, every `File` setting is read and written relative to a folder.

    Those that were `typed` in a command are looked for in the current folder first. Outside it,
    all are read from the current folder, and written in full.
    """
    return _setting(_base, _Base(Path(os.path.realpath(folder)), typed))


def stored_in(folder: Path) -> AbstractContextManager[None]:
    """As `relative_to`, for a recording or a snapshot in that folder.

    No folder is named in writing. In reading, a file that is not in its place is looked for nearby.
    """
    return _setting(_base, _Base(Path(os.path.realpath(folder)), is_stored=True))


def only_files(allowed: Callable[[str], bool]) -> AbstractContextManager[None]:
    """Within this, a `File` setting that is not `allowed` raises before the disk is touched."""
    return _setting(_allowed, allowed)


def located(name: str) -> str:
    """The full path of a file that is named in another."""
    if (allowed := _allowed.get()) and not allowed(name):
        # Not a ValueError, which a validator might catch in order to try the value another way.
        raise OrndroidsError("files cannot be set over OSC.")
    base = _base.get() or _Base(Path())
    if "\0" in name or "://" in name:
        raise ValueError("must be a file on this computer. Download it, and give its path.")
    written = PureWindowsPath(os.path.expanduser(name))  # noqa: PTH111  It takes either slash.
    folders = [Path(), base.folder] if name in base.typed else [base.folder]
    spellings = Path(name), Path(written.as_posix())
    places = [followed(folder / spelling) for folder in folders for spelling in spellings]
    expected = followed(folders[0] / spellings[1])
    if base.is_stored and len(written.parts) > 1 and not any(map(os.path.isfile, places)):
        places = list(_places_near(base.folder, written))
        expected = base.folder / written.name
    return os.path.abspath(next(filter(os.path.isfile, places), expected))  # noqa: PTH100


def _places_near(folder: Path, written: PurePath) -> Iterator[Path]:
    """Where a file may be, if it has moved along with the recording that names it."""
    steps = [step for step in written.parts if step not in (written.anchor, "..")]
    steps = steps[-_LONGEST_ENDING:]
    for near in (folder, *folder.parents[:_LEVELS_UP]):
        for start in range(len(steps)):
            yield followed(near.joinpath(*steps[start:]))


def followed(path: Path) -> Path:
    """The path with each checksum replaced by the name of the folder that has it, if one does."""
    reached = Path()
    for step in path.parts:
        if _CHECKSUM.fullmatch(step):
            with suppress(OSError, StopIteration):
                step = next(each.name for each in reached.iterdir() if _checksum(each.name) == step)
        reached /= step
    return reached


def _checksum(name: str) -> str:
    return "@" + hashlib.sha256(os.fsencode(name)).hexdigest()[:6]


def written_path(path: str) -> str:
    """A full path as the file that is being written holds it. `located` gives it back."""
    if not (base := _base.get()):
        return path
    if base.is_stored:
        return without_folders(path) if Path(path).is_absolute() else path
    with suppress(ValueError):  # It is on another drive.
        if Path(os.path.commonpath([path, base.folder])).name:
            return Path(os.path.relpath(path, base.folder)).as_posix()
    return path


def without_folders(path: str | Path, start: Path | None = None) -> str:
    """A full path with checksums for its folders' names: from `start`, ~ or the root."""
    path, home = Path(path), os.path.expanduser("~")  # noqa: PTH111  There may be no home.
    if start:
        with suppress(ValueError):  # It is on another drive.
            path = Path(os.path.relpath(path, os.path.realpath(start)))
    elif path.is_relative_to(home):
        path = "~" / path.relative_to(home)
    *folders, name = path.parts
    steps = [step if _NAMES_NOTHING.fullmatch(step) else _checksum(step) for step in folders]
    return Path(*steps, name).as_posix()


def map_files(value: Any, convert: Callable[[str], object], key: str = "") -> Any:
    """A copy of unchecked tables and lists, with each file that they name converted."""
    if isinstance(value, Mapping):
        return {name: map_files(held, convert, str(name)) for name, held in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_files(held, convert) for held in value)
    if isinstance(value, str | os.PathLike) and key.rpartition(".")[2].lower() in _FILE_KEYS:
        with suppress(ValueError):  # The setting itself will say what is wrong.
            return convert(os.fspath(value)) if value else value
    return value


def _as_text(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


# Whether the file is there is for its user to check, so that a recording opens without it.
File = Annotated[
    str,
    Field(min_length=1, max_length=4096),
    BeforeValidator(_as_text),
    AfterValidator(located),
    PlainSerializer(written_path),
]
