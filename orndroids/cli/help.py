"""How `--help` shows a flag: in a user's words, and not Python's."""

import re
from typing import Any

_PLACEHOLDERS = {"STR": "VALUE", "INT": "N", "FLOAT": "NUMBER", "PATH": "FILE", "CHOICE": "VALUE"}
_EMPTY = "()", '""', "False"


class HelpFormatter:
    """cyclopts's own, with tidied entries. It is imported only when help is asked for."""

    def __call__(self, console: Any, options: Any, panel: Any) -> None:
        _default()(console, options, panel.copy(entries=list(map(_tidied, panel.entries))))

    def render_usage(self, console: Any, options: Any, usage: Any) -> None:
        usage.plain = _in_plain_words(usage.plain)
        _default().render_usage(console, options, usage)


def _default() -> Any:
    from cyclopts.help import DefaultFormatter

    return DefaultFormatter()


def _in_plain_words(text: str) -> str:
    return re.sub(rf"\b({'|'.join(_PLACEHOLDERS)})\b\.*", lambda type: _PLACEHOLDERS[type[1]], text)


def _tidied(entry: Any) -> Any:
    text = getattr(entry.description, "primary_renderable", None)
    if text is not None:  # A docstring's line ends are not the terminal's.
        text.plain = " ".join(text.plain.split())
    default = None if entry.default in _EMPTY else entry.default
    if default and default.startswith("("):
        default = ", ".join(re.findall(r"'(.*?)'", default))
    return entry.copy(default=default, metavar=entry.metavar and _in_plain_words(entry.metavar))
