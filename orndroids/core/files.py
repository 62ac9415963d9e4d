"""Reading text in any common encoding, and replacing files atomically."""

import codecs
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import charset_normalizer

from orndroids.core.errors import InputError, OrndroidsError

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


def decode(data: bytes) -> str:
    """Text with plain newlines, from UTF-8, UTF-16, UTF-32 or Windows-1252 bytes.

    Bytes that are no text at all give one replacement character.
    """
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=_MOST_MESS, preemptive_behaviour=False
    )
    text = str(min(readings, key=lambda each: _ENCODINGS[each.encoding], default="\ufffd"))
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


def check_output(path: Path, *inputs: Path | str | None) -> None:
    """Refuse, before any work starts, an output that cannot be written or is an input."""
    real_path(path)
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give a file's name.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write here. Choose another place.")
    for source in inputs:
        if source and path.exists() and Path(source).exists() and path.samefile(source):
            raise InputError(f"{path}: the output would replace its own input. Name another file.")


def unused_path(path: Path) -> Path:
    """`path` if nothing is there, or else the first free one of name-2.ext, name-3.ext…"""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, whole or not at all, with the line ends and BOM of the file it replaces."""
    with replacing(path) as draft:
        old = path.read_bytes() if path.is_file() else b""
        newline = "\n" if b"\r" not in old else "\r\n" if b"\n" in old else "\r"
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        draft.write_text(text, encoding, newline=newline)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds.

    If `path` cannot be replaced, as on Windows while it is open, the finished file is kept beside
    it, and the OrndroidsError says where.
    """
    target = real_path(path)  # Write through a link rather than over it.
    draft = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{path.suffix}")
    kept = None
    try:
        yield draft
        if target.exists() and not target.is_file():  # A device or a pipe must stay what it is.
            target.write_bytes(draft.read_bytes())
            return
        with suppress(OSError):  # It may be new, or on a disk that has no permissions.
            shutil.copymode(target, draft)
        kept = draft if draft.exists() else None
        draft.replace(target)
    except OSError as error:
        message = f"{path}: cannot be written: {error.strerror or error}."
        if kept:
            with suppress(OSError):
                kept = draft.rename(unused_path(target))
            message += f" Is it open in another program? The new file is kept as {kept}"
        raise OrndroidsError(message) from error
    finally:
        if not kept and os.path.lexists(draft):
            draft.unlink()
