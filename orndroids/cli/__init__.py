"""The command line. Commands import what they need when they run, so `--help` is instant."""

import errno
import gc
import io
import logging
import os
import re
import sys
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from orndroids.base import __version__
from orndroids.base.errors import InputError, OrndroidsError
from orndroids.cli import compare, cube, export, fit, lab, pictures, scenes, sweep, viewing

# How `--help` shows a flag: in a user's words, and not Python's.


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


app = App(
    name="orndroids",
    help="Watch tribes of Orns flock. SCENE is a preset's name or a TOML file.",
    help_format="plaintext",
    help_formatter=HelpFormatter(),
    version=f"orndroids {__version__}",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _module in (viewing, scenes, pictures, export, lab, compare, fit, sweep, cube):
    _module.register(app)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        viewing.refuse_mistyped_command(app, arguments)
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
    gc.set_threshold(400_000)  # Imports make many objects that last, and sweeping them is wasted.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Looking for them is slow.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected output is a file for other programs, whatever the system's code page.
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")
    notices = logging.getLogger("orndroids")
    notices.addHandler(_NoticeHandler())
    notices.setLevel(logging.INFO)
    sys.exit(run(sys.argv[1:]))
