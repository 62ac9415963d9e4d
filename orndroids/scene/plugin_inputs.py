"""Noting the files that plugins read: their own, the user's modules that they import, and data.

Python reports every file that it opens to an audit hook. Those that a library opens in C go unseen.
"""

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from orndroids.core.outputs import indirect_inputs

_WRITING = os.O_WRONLY | os.O_RDWR
_KERNEL_CACHES = ".nbi", ".nbc"
_read_by: dict[Path, set[str]] = {}


def watch_plugin(plugin: Path) -> None:
    """From now on, note what the code in this file reads."""
    if not _read_by:
        sys.addaudithook(_on_event)
    _read_by.setdefault(plugin, {str(plugin)})
    indirect_inputs.add(plugin)


def files_read_by(plugins: Iterable[Path]) -> list[Path]:
    """The files that some plugins have read so far in this process, with their own, in order."""
    return [Path(file) for plugin in plugins for file in sorted(_read_by.get(plugin, ()))]


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int) or arguments[2] & _WRITING:
        return
    callers, frame = set(), sys._getframe().f_back
    while frame:
        callers.add(frame.f_code.co_filename)
        frame = frame.f_back
    for plugin, files in list(_read_by.items()):
        if not callers.isdisjoint(files) and (path := _users_file(arguments[0], plugin)):
            files.add(str(path))
            indirect_inputs.add(path)


def _users_file(opened: str | bytes, plugin: Path) -> Path | None:
    """The file that was opened. None if it is a library's, the system's or a cache."""
    name = os.path.abspath(os.fsdecode(opened))  # noqa: PTH100  As tracebacks have it.
    if name.endswith(".pyc"):
        with suppress(ValueError):
            name = importlib.util.source_from_cache(name)
    path = Path(name)
    installed = Path(__file__).parents[1], sysconfig.get_path("stdlib"), "/proc", "/sys"
    folders = set(path.parent.parts) - set(plugin.parts)
    if (
        any(path.is_relative_to(str(folder)) for folder in installed)
        or any(folder.startswith(".") or folder.endswith("-packages") for folder in folders)
        or path.suffix in _KERNEL_CACHES
    ):
        return None
    return path if os.path.isfile(name) else None  # noqa: PTH113  It may be too long to be a name.
