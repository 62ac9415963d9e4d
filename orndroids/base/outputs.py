"""The rules that every output follows.

- It never replaces a file that its job reads.
- A table, a recording, a snapshot or a fit replaces only one of its own kind, unless it is forced.
- While it is unfinished, it replaces nothing.
- A file that grows as its job runs has one writer at a time.
"""

import codecs
import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, Literal

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import real_path

Kind = Literal["recording", "table of measures", "snapshot", "fitted scene"]

# How each kind of file that we write begins.
_BEGINNINGS: dict[Kind, bytes] = {
    "recording": rb"tick,time,id,tribe,state,x,y,z,vx,vy,vz,hx,hy,hz,orndroids\b"
    rb'|\d+\r?\nProperties=[^\n]* Orndroids="'
    rb"|\xdfe\xdfe\xdfe\xdfe.{40}orndroids ",
    "table of measures": rb"[\w,]*,(polarization|standard_error|axis_angle|density|correlation"
    rb"|turning_rate|speeding),([^\n]*,)?version\r?\n",
    "fitted scene": rb"# Fitted to ",
    "snapshot": rb"PK\x03\x04.{26}header\.npy",
}
_BEGINNING_BYTES = 65_536

# Inputs that no command's arguments or scene name, such as a folder's or a plugin's files.
indirect_inputs: set[Path] = set()


def check_output(
    path: Path, *inputs: Path | str | None, kind: Kind | None = None, force: bool = False
) -> None:
    """Refuse, before any work starts, an output that cannot be written or would destroy work.

    `inputs` are the files that the job reads. With a `kind`, a file that holds anything else is
    replaced only with `force`.
    """
    real_path(path)
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Give a file's name.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: no permission to write here. Choose another place.")
    if _is_among(path, *inputs):
        raise InputError(f"{path}: the output would replace its own input. Name another file.")
    if kind and not force and _holds_work(path) and not is_of_kind(path, kind):
        way_out = "delete it first" if kind == "snapshot" else "replace it with --force"
        raise InputError(
            f"{path}: this file is not a {kind} from Orndroids, and would be lost. "
            f"Name another file, or {way_out}."
        )


def _is_among(path: Path, *inputs: Path | str | None) -> bool:
    """Whether a file is one of these inputs or of the indirect ones, under any name."""
    if not path.is_file():
        return False
    sources = [source for source in (*inputs, *indirect_inputs) if source]
    return any(path.samefile(source) for source in filter(os.path.isfile, sources))


def _holds_work(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_of_kind(path: Path, kind: Kind) -> bool:
    """Whether a file begins as ours of that kind do."""
    with path.open("rb") as file:
        beginning = file.read(_BEGINNING_BYTES).removeprefix(codecs.BOM_UTF8)
    return bool(re.match(_BEGINNINGS[kind], beginning, re.DOTALL))


def unused_path(path: Path) -> Path:
    """`path` if nothing is there, or else the first free one of name-2.ext, name-3.ext…"""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def unfinished_path(path: Path, is_taken: Callable[[Path], bool] = _holds_work) -> Path:
    """Where work that may not be whole goes: `path` if it is free, or else name.partial.ext."""
    if not is_taken(path):
        return path
    names = (path.with_stem(f"{path.stem}.partial{number or ''}") for number in count())
    return next(name for name in names if not is_taken(name))


def write_text(path: Path, text: str) -> None:
    """Write UTF-8, whole or not at all, with the line ends and BOM of the file it replaces."""
    with replacing(path) as draft:
        old = path.read_bytes() if path.is_file() else b""
        newline = "\n"
        if b"\r" in old:
            newline = "\r\n" if b"\n" in old else "\r"
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        draft.write_text(text, encoding, newline=newline)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with the same suffix, and delete what is left there."""
    target = real_path(path)
    draft = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{path.suffix}")
    try:
        yield draft
    except OSError as error:
        raise OrndroidsError(f"{path}: cannot be written: {error.strerror or error}.") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    with drafting(path) as draft:
        yield draft
        put_in_place(draft, path)


def put_in_place(draft: Path, path: Path) -> None:
    """Move a finished file to `path`.

    If that cannot be replaced, as on Windows while it is open, the new file is kept beside it, and
    the OrndroidsError says where.
    """
    target = real_path(path)  # Write through a link rather than over it.
    if target.exists() and not target.is_file():  # A device or a pipe must stay what it is.
        target.write_bytes(draft.read_bytes())
        return
    if _is_among(target):  # A plugin may have read it since the job began.
        fault = "the output would replace its own input."
    else:
        with suppress(OSError):  # It may be new, or on a disk that has no permissions.
            shutil.copymode(target, draft)
        try:
            draft.replace(target)
            return
        except OSError as error:
            if not draft.exists():
                raise
            fault = f"cannot be written: {error.strerror or error}. Is it open in another program?"
    kept = draft.rename(unused_path(target))
    raise OrndroidsError(f"{path}: {fault} The new file is kept as {kept}")


@contextmanager
def streaming(path: Path, *, extend: bool = False) -> Iterator[Path]:
    """Yield where to write a file bit by bit, so that a kill loses neither it nor an older one.

    That is `path` if it is free, or if the job is to `extend` it. Otherwise it is name.partial.ext,
    which replaces `path` if the block succeeds. Another job that is writing `path` is an error.
    """
    with locked(path):
        draft = path if extend else unfinished_path(path)
        yield draft
        if draft != path and draft.exists():
            put_in_place(draft, path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only job that writes a file. The lock ends with its process, however that ends."""
    from filelock import FileLock, Timeout

    target = real_path(path)
    if (target.exists() and not target.is_file()) or not os.access(target.parent, os.W_OK):
        yield  # A pipe or a device needs no lock, and a closed folder can hold none.
        return
    lock_file = target.with_name(f".{target.name}.lock")
    try:
        lock = FileLock(lock_file).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{path}: another job is writing this file. Wait for it, or name another file."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # On Windows, the lock removes its own file.
                lock_file.unlink()


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """Within this, `kill` and a closed terminal act as Ctrl-C does, so that outputs get finished.

    A signal that is ignored, as under `nohup`, or that the program handles, is left alone.
    """
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []

    def interrupt(received: int, frame: Any) -> None:
        signal.signal(received, signal.SIG_IGN)  # A closing terminal sends its signal twice.
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler):  # A background job ignores Ctrl-C.
            raise KeyboardInterrupt
        handler(signal.SIGINT, frame)

    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
