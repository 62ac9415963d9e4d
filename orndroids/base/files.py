"""The bundled shaders and presets, and reading users' text files in any common encoding."""

import errno
import hashlib
import os
import stat
from functools import lru_cache
from pathlib import Path

import charset_normalizer

from orndroids.base.errors import InputError

# A wheel has the shaders and presets inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

SHADERS = _ROOT / "shaders"
PRESETS = _ROOT / "configs"
SHOWS = PRESETS / "shows"
AUDIENCES = (
    "everyone",
    "students",
    "game programmers",
    "animators",
    "researchers",
    "operators of displays",
)

Stamp = tuple[int, ...] | None

# Where several can read a file, the lowest number wins. Left to itself, charset-normalizer takes a
# short UTF-8 "5°" for "5Â°".
_ENCODINGS = {
    "utf_8": 0,
    "utf_16": 0,
    "utf_32": 0,
    "cp1252": 1,
    "latin_1": 2,
    "utf_16_le": 3,
    "utf_16_be": 3,
}
_MOST_MESS = 3.0  # Rules out only a reading that is full of NULs, and never one for its symbols.


def presets_by_audience() -> dict[str, dict[str, str]]:
    """Each preset's first line, by name. It is for everyone, unless that ends "(For WHOM.)"."""
    found: dict[str, dict[str, str]] = {audience: {} for audience in AUDIENCES}
    for path in sorted(PRESETS.glob("*.toml"), key=lambda path: (path.stem != "default", path)):
        first_line = path.read_text("utf-8").splitlines()[0]
        description, _, audience = first_line.removeprefix("# ").partition(" (For ")
        found.setdefault(audience.removesuffix(".)") or "everyone", {})[path.stem] = description
    return found


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, UTF-16, UTF-32 or Windows-1252 bytes.

    Bytes that are no text at all give one replacement character.
    """
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=_MOST_MESS, preemptive_behaviour=False
    )
    text = str(min(readings, key=lambda each: _ENCODINGS[each.encoding], default="\ufffd"))
    del readings  # Each holds a copy of the text, which may be large.
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, max_bytes: int) -> str:
    """A user's text file, refused if it is missing, unreadable or larger than `max_bytes`."""
    real_path(path)
    too_large = InputError(f"{path}: larger than the limit of {max_bytes / 1e6:g} MB.")
    try:
        if path.stat().st_size > max_bytes:
            raise too_large
        with path.open("rb") as file:
            data = file.read() if path.is_file() else file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from error
    if len(data) > max_bytes:
        raise too_large
    return decode(data)


def real_path(path: Path) -> Path:
    """The absolute path with links followed, which need not exist. A loop is an InputError."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        looped = error.errno == errno.ELOOP or getattr(error, "winerror", None) == 1921
        why = "its symbolic links form a loop" if looped else error.strerror
        raise InputError(f"{path}: {why}. Check the path.") from error
    return Path(os.path.realpath(path))


def file_stamp(path: Path) -> Stamp:
    """Something that changes when a file is saved. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(path: Path) -> str:
    """A checksum of a file's contents, or "" if it cannot be read."""
    try:
        return _digest(path, file_stamp(path))
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=1024)
def _digest(path: Path, _stamp: Stamp) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
