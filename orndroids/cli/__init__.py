"""The command line. Commands import what they need when they run, so `--help` is instant."""

import difflib
import errno
import gc
import io
import logging
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import PRESETS
from orndroids.cli import cube, doctor, lab, pictures, scenes, viewing

# By who needs them, in the order of `--help`.
COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "everyone": (viewing.view, scenes.presets, scenes.init, doctor.doctor),
    "students and game programmers": (scenes.check, scenes.graph),
    "animators": (pictures.render, pictures.export),
    "researchers": (lab.run, viewing.replay, lab.measure, lab.compare, lab.fit, lab.sweep),
    "operators of displays": (cube.cube,),
}

# `--help` calls a flag's value by a user's word, and not by its Python type.
_PLACEHOLDERS = {"STR": "VALUE", "INT": "N", "FLOAT": "NUMBER", "PATH": "FILE", "CHOICE": "VALUE"}
_UNSHOWN_DEFAULTS = "()", '""', "False"


class _HelpFormatter:
    """cyclopts's own formatter, with tidied entries. That is imported only when help is printed."""

    def __call__(self, console: Any, options: Any, panel: Any) -> None:
        from cyclopts.help import DefaultFormatter

        entries = [_tidied(entry) for entry in panel.entries]
        DefaultFormatter()(console, options, panel.copy(entries=entries))

    def render_usage(self, console: Any, options: Any, usage: Any) -> None:
        from cyclopts.help import DefaultFormatter

        usage.plain = _in_plain_words(usage.plain)
        DefaultFormatter().render_usage(console, options, usage)


def _in_plain_words(text: str) -> str:
    types = "|".join(_PLACEHOLDERS)
    return re.sub(rf"\b({types})\b\.*", lambda match: _PLACEHOLDERS[match[1]], text)


def _tidied(entry: Any) -> Any:
    text = getattr(entry.description, "primary_renderable", None)
    if text is not None:  # Let the terminal wrap the lines, and not the docstring.
        text.plain = " ".join(text.plain.split())
    default = None if entry.default in _UNSHOWN_DEFAULTS else entry.default
    if default and default.startswith("("):  # a tuple of names
        default = ", ".join(re.findall(r"'(.*?)'", default))
    metavar = _in_plain_words(entry.metavar) if entry.metavar else entry.metavar
    return entry.copy(default=default, metavar=metavar)


app = App(
    name="orndroids",
    help="Watch tribes of Orns flock. SCENE is a preset's name or a TOML file.",
    help_format="plaintext",
    help_formatter=_HelpFormatter(),
    version=f"orndroids {__version__}",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.default(viewing.view)
for _audience, _commands in COMMANDS.items():
    _group = Group.create_ordered(f"For {_audience}")
    for _place, _command in enumerate(_commands):
        app.command(_command, group=_group, sort_key=_place)
app["--help"].group = app["--version"].group = Group.create_ordered("Help")


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        _refuse_mistyped_command(arguments)
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (CycloptsError, InputError) as error:
        return _fail(error, 2)
    except MemoryError:
        return _fail("out of memory. Try a smaller numB or picture.", 1)
    except KeyboardInterrupt:
        return 130  # 128 + SIGINT, as shells report it.
    except Exception as error:
        from orndroids.scene.plugins import plugin_error

        if _is_closed_pipe(error):
            # Python flushes again on the way out, and would report the same pipe.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        if message := plugin_error(error):
            return _fail(message, 2)
        if isinstance(error, OrndroidsError | OSError):
            return _fail(error, 1)
        raise
    return 0


def _refuse_mistyped_command(arguments: list[str]) -> None:
    """The first word is a scene unless it is a command, so a typo would be taken for a scene."""
    if not arguments:
        return
    word = arguments[0]
    if word.startswith("-") or "." in word or word in app or os.path.lexists(word):
        return
    commands = [name for name in app if not name.startswith("-")]
    presets = [path.stem for path in PRESETS.glob("*.toml")]
    close = difflib.get_close_matches(word.lower(), commands + presets, n=1)
    if close and close[0] in commands:
        raise InputError(f'"{word}" is not a command, preset or file. Did you mean "{close[0]}"?')


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument, with no file's name."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _printable(message: str) -> str:
    """Messages quote users' files, whose control characters must not reach the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)


class _NoticeHandler(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        return _printable(record.getMessage())


def _fail(message: object, status: int) -> int:
    print(_printable(f"orndroids: {message}"), file=sys.stderr)
    return status


def main() -> None:
    """The `orndroids` command. Notices go to standard error, through the package's logger."""
    gc.set_threshold(400_000)  # Imports make many lasting objects, not worth collecting.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them is slow.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output is a file for other programs, whatever the system's code page.
            keeps_encoding = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            encoding = None if keeps_encoding else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    notices = logging.getLogger("orndroids")
    notices.addHandler(_NoticeHandler())
    notices.setLevel(logging.INFO)
    sys.exit(run(sys.argv[1:]))
