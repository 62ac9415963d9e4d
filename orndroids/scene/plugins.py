"""Loading plugins: Python files that run only when the user names them."""

import sys
import traceback
from functools import partial
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from orndroids.core.errors import InputError
from orndroids.core.files import real_path

_PREFIX = "orndroids_plugin_"


def load_plugin(path: Path) -> None:
    """Run a file once, so that the behaviours and states that it defines can be named in scenes."""
    path = real_path(path)
    name = _PREFIX + path.as_posix().encode(errors="replace").hex()
    if name in sys.modules:
        return
    if not path.is_file():
        raise InputError(f"{path}: there is no such plugin file. Check the path.")
    sys.path.append(str(path.parent))  # So that it can import the files beside it.
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    sys.modules[name] = module = module_from_spec(spec)
    vars(module)["print"] = partial(print, file=sys.stderr)  # Standard output may be JSON.
    try:
        loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        raise InputError(plugin_error(error) or f"{path}: {error}") from error


def plugin_error(error: Exception) -> str | None:
    """An error's message with the plugin's file and line. None if it did not come from a plugin."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_globals.get("__name__", "").startswith(_PREFIX):
            place = f"{frame.f_code.co_filename}, line {line}, in {frame.f_code.co_qualname}"
            return f"{place}: {type(error).__name__}: {error}"
    return None
