"""The command line. Commands import what they need when they run, so `--help` is instant."""

import gc
import io
import logging
import os
import sys

from cyclopts import App, CycloptsError, Parameter

from orndroids.cli import cube, lab, pictures, scenes, viewing
from orndroids.core.errors import InputError, OrndroidsError
from orndroids.core.version import __version__

app = App(
    name="orndroids",
    help="Watch tribes of Orns flock. SCENE is a preset's name or a TOML file.",
    help_format="plaintext",
    version=f"orndroids {__version__}",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for _module in (viewing, scenes, pictures, lab, cube):
    _module.register(app)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        viewing.refuse_mistyped_command(app, arguments)
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (CycloptsError, InputError) as error:
        return _complain(error, 2)
    except BrokenPipeError:
        # Python flushes again on the way out, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MemoryError:
        return _complain("out of memory. Try a smaller numB or picture.", 1)
    except KeyboardInterrupt:
        return _complain("interrupted.", 1)
    except Exception as error:
        from orndroids.scene.plugins import plugin_fault

        if fault := plugin_fault(error):
            return _complain(fault, 2)
        if isinstance(error, OrndroidsError | OSError):
            return _complain(error, 1)
        raise
    return 0


def _printable(message: str) -> str:
    """Messages quote users' files, whose control characters must not reach the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in message)


class _Notices(logging.StreamHandler):
    def format(self, record: logging.LogRecord) -> str:
        return _printable(record.getMessage())


def _complain(message: object, status: int) -> int:
    print(_printable(f"orndroids: {message}"), file=sys.stderr)
    return status


def main() -> None:
    """The `orndroids` command. Notices go to standard error, through the package's logger."""
    gc.set_threshold(400_000)  # Imports make many objects that last, and sweeping them is wasted.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For terminals that are not UTF-8.
    notices = logging.getLogger("orndroids")
    notices.addHandler(_Notices())
    notices.setLevel(logging.INFO)
    sys.exit(run(sys.argv[1:]))
