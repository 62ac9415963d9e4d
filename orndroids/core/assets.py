"""Where the bundled shaders and presets are, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

SHADERS = _ROOT / "shaders"
PRESETS = _ROOT / "configs"
SHOWS = PRESETS / "shows"
