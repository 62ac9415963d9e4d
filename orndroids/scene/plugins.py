"""Loading and reloading plugins: Python files that run only when the user names them."""

import importlib.util
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from orndroids.base.errors import InputError
from orndroids.base.files import real_path
from orndroids.base.outputs import indirect_inputs
from orndroids.base.registry import Registered

_PREFIX = "orndroids_plugin_"
# By family and kind, the classes that no plugin defined. They come back if a plugin drops the name.
_kinds_without_plugins: dict[tuple[type[Registered], str], Any] = {}
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL
_KERNEL_CACHES = ".nbi", ".nbc"
_read_by: dict[Path, set[str]] = {}


def load_plugin(path: Path) -> None:
    """Run a file once, so that the behaviours and states that it defines can be named in scenes."""
    path = real_path(path)
    name = _PREFIX + path.as_posix().encode(errors="replace").hex()
    if name in sys.modules:
        return
    if not path.is_file():
        raise InputError(f"{path}: there is no such plugin file. Check the path.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # So that it can import the files beside it.
    _kinds_without_plugins.update(
        {key: kind for key, kind in _kinds().items() if not _is_from_plugin(kind)}
    )
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = str(path)
    _watch(path)
    vars(module)["print"] = partial(print, file=sys.stderr)  # Standard output may be JSON.
    try:
        # Python's cached bytecode would miss a second save within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        fault = f"{path}{line}: {type(error).__name__}: {getattr(error, 'msg', error)}"
        raise InputError(plugin_error(error) or fault) from error


def plugin_error(error: BaseException) -> str | None:
    """An error's message with the plugin's file and line. None if it did not come from a plugin."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").startswith(_PREFIX):
            place = f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_qualname}"
            return f"{place}: {type(error).__name__}: {error}"
    return None


@dataclass(frozen=True)
class PluginCode:
    """The plugins as they were at one time: their modules, and their classes by family and kind."""

    modules: dict[str, ModuleType]
    kinds: dict[tuple[type[Registered], str], Any]

    @classmethod
    def in_use(cls) -> "PluginCode":
        """The plugins as they are."""
        modules = {name: m for name, m in sys.modules.copy().items() if name.startswith(_PREFIX)}
        return cls(modules, {key: kind for key, kind in _kinds().items() if _is_from_plugin(kind)})

    @property
    def paths(self) -> list[Path]:
        """Their files, in the order of loading."""
        return [Path(str(module.__file__)) for module in self.modules.values()]

    def use(self) -> None:
        """Put these in the place of all the plugins that are loaded."""
        present = self.in_use()
        for name in present.modules:
            del sys.modules[name]
        sys.modules.update(self.modules)
        for family, kind in present.kinds | self.kinds:
            member = self.kinds.get((family, kind)) or _kinds_without_plugins.get((family, kind))
            if member:
                family.kinds[kind] = member
            else:
                del family.kinds[kind]


def reload_plugins(paths: list[Path]) -> None:
    """Forget every plugin and its classes, and run these files afresh."""
    PluginCode({}, {}).use()
    for path in paths:
        load_plugin(path)


def _kinds() -> dict[tuple[type[Registered], str], Any]:
    families = Registered.__subclasses__()
    return {(family, kind): member for family in families for kind, member in family.kinds.items()}


def _is_from_plugin(member: type) -> bool:
    return member.__module__.startswith(_PREFIX)


# The files that plugins read: their own, the user's modules that they import, and data. Python
# reports each file that it opens to an audit hook. Those that a library opens in C go unseen.


def _watch(plugin: Path) -> None:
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
    callers = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())}
    for plugin, files in list(_read_by.items()):
        if not callers.isdisjoint(files) and (path := _users_file(arguments[0], plugin)):
            files.add(str(path))
            indirect_inputs.add(path)


def _users_file(opened: str | bytes, plugin: Path) -> Path | None:
    """The file that was opened. None if it is a library's, the system's or a kernel's cache."""
    name = os.path.abspath(os.fsdecode(opened))  # noqa: PTH100  As tracebacks have it.
    if name.endswith(".pyc"):
        with suppress(ValueError):
            name = importlib.util.source_from_cache(name)
    path = Path(name)
    installed = Path(__file__).parents[1], sysconfig.get_path("stdlib"), "/proc", "/sys"
    folders = set(path.parent.parts) - set(plugin.parts)
    if (
        any(path.is_relative_to(str(folder)) for folder in installed)
        or any(folder.endswith("-packages") for folder in folders)
        or path.suffix in _KERNEL_CACHES
    ):
        return None
    return path if os.path.isfile(name) else None  # noqa: PTH113  It may be too long to be a name.
